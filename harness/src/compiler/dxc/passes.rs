//! The module after each of DXC's passes: those of spirv-opt, and those that work on DXIL.

use std::collections::HashMap;

use regex::Captures;

use super::library::{Library, Request};
use crate::{
    artifact::{Code, Snapshot},
    compiler::{compilation::Error, job::Job},
    spirv::Validator,
    text::pattern,
};

/// Before this pass, the IR has matrices and `dx.hl` calls, which only DXC knows the meaning of.
const LOWERING: &str = "dxilgen";

/// From the log of a compile with `-fspv-print-all`. The optimiser is started several times: to
/// legalise, to optimise and to trim capabilities. None if a listing cannot be assembled.
pub(super) fn of_spirv_opt(log: &str, tools: &Validator) -> Result<Option<Vec<Snapshot>>, Error> {
    let (mut snapshots, mut last_pass, mut last_listing) = (Vec::new(), "", "");
    for section in pattern!(r"(?m)^; IR ").split(log).skip(1) {
        let (banner, rest) = section.split_once('\n').unwrap_or_default();
        // Warnings may follow.
        let listing =
            rest.rfind("OpFunctionEnd").map_or(rest, |at| &rest[..at + "OpFunctionEnd".len()]);
        if listing != last_listing {
            let Some(words) = tools.assemble(listing)? else { return Ok(None) };
            let code = Code::Spirv(words);
            // Assembling numbers the ids anew.
            if snapshots.last().is_none_or(|last: &Snapshot| last.code != code) {
                snapshots.push(Snapshot { pass: last_pass.into(), code });
            }
        }
        last_listing = listing;
        last_pass = banner.strip_prefix("before pass ").unwrap_or(last_pass);
    }
    Ok(Some(snapshots))
}

/// Runs ever longer beginnings of the build's own list of passes on its high-level IR. None if
/// one of them fails, or if the whole list does not give the code of `real`.
pub(super) fn replay(
    library: &Library,
    job: &Job,
    real: &str,
) -> Result<Option<Vec<Snapshot>>, Error> {
    let [high_level, list] =
        [library.compile(&job.with(&["-fcgl"]))?, library.compile(&job.with(&["-Odump"]))?];
    let (Some(module), Some(list)) = (high_level.product(), list.text()) else { return Ok(None) };
    let passes: Vec<&str> = list.lines().filter(|line| line.starts_with('-')).collect();
    let after = |count: usize| {
        // The last two write the resources and the entry point into the metadata, and print.
        let passes = passes[..count].iter().chain(&["-hlsl-dxilemit", "-S"]);
        let passes = passes.map(|&pass| pass.into()).collect();
        Ok::<_, Error>(
            library.call(Request::Optimise { module: module.into(), passes }, job)?.text(),
        )
    };
    let Some(first) = passes.iter().position(|pass| name(pass) == LOWERING) else {
        return Ok(None);
    };
    if after(passes.len())?.is_none_or(|replayed| essence(&replayed) != essence(real)) {
        return Ok(None);
    }
    let (mut snapshots, mut room) = (Vec::<Snapshot>::new(), Snapshot::MOST_BYTES);
    for (index, pass) in passes.iter().enumerate().skip(first) {
        let Some(text) = after(index + 1)?.filter(|text| text.len() <= room) else {
            return Ok(None);
        };
        let (size, code) = (text.len(), Code::LlvmIr(text));
        if snapshots.last().is_none_or(|last| last.code != code) {
            room -= size;
            snapshots
                .push(Snapshot { pass: if index == first { "" } else { name(pass) }.into(), code });
        }
    }
    Ok(Some(snapshots))
}

/// Of an entry in the list, such as `-instcombine,NoSink=0`.
fn name(entry: &str) -> &str {
    entry[1..].split(',').next().unwrap_or_default()
}

/// The variables and functions of a module, without what packing it into a container changes:
/// comments, metadata, and the names of values and blocks.
fn essence(module: &str) -> String {
    let definitions = pattern!(r"(?m)^@.*\n|^define (?s:.*?)\n\}").find_iter(module);
    let code: String = definitions.map(|definition| definition.as_str()).collect();
    let label = pattern!(r#"(?m)\{\n\S+:.*|^(?:; <label>:(\d+)|([\w.$-]+|"[^"]*"):)"#);
    let code = label.replace_all(&code, |label: &Captures| match label.get(1).or(label.get(2)) {
        Some(name) => format!("%{}", name.as_str()),
        None => "{".into(),
    });
    let code = pattern!(r"(?m) *;.*|, ![\w.]+ !\d+| #\d+").replace_all(&code, "");
    let mut numbers = HashMap::new();
    let local = pattern!(r#"%(?:[\w.$-]+|"[^"]*")"#);
    let renumbered = local.replace_all(&code, |name: &Captures| {
        let next = numbers.len();
        format!("%{}", numbers.entry(name[0].to_owned()).or_insert(next))
    });
    renumbered.into()
}

#[test]
fn only_names_comments_and_metadata_are_no_part_of_the_essence() {
    let packed = "define void @main() {\n  %1 = add i32 1, 2  ; Add\n  br label %2\n\n\
        ; <label>:2  ; preds = %0\n  %3 = sub i32 %1, 4, !tbaa !3\n}";
    let replayed = "define void @main() #0 {\nentry:\n  %sum = add i32 1, 2, !dbg !9\n  br label %end\n\n\
        end:\n  %1 = sub i32 %sum, 4\n}";
    assert_eq!(essence(packed), essence(replayed));
    assert_ne!(essence(packed), essence(&replayed.replace("%sum, 4", "4, %sum")));
}
