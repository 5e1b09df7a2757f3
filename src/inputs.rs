//! The user's files as cases.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hlslsmith_difftest::{Effort, Runner};
use hlslsmith_harness::spirv::{Number, Reflection};
use hlslsmith_hlsl::bare::{self, Slot};
use hlslsmith_hlsl::case::{self, Binding, Case, Pipeline, ReadCase, ReadError};
use hlslsmith_hlsl::numeric::Scalar;
use walkdir::WalkDir;

/// Enough for an element of any structure that reflection cannot describe.
const UNKNOWN_STRIDE: u32 = 256;

/// `paths`, with each folder replaced by the files in it that have one of the `extensions`.
pub fn files(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let file =
                entry.with_context(|| format!("cannot search {}", path.display()))?.into_path();
            if file.is_file() && extensions.iter().any(|wanted| has_extension(&file, wanted)) {
                files.push(file);
            }
        }
        ensure!(
            files.len() > before,
            "{} holds no .{} file",
            path.display(),
            extensions.join(" or .")
        );
    }
    Ok(files)
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// A `.test` file's cases, or for bare HLSL one case with inputs from `seed`. `runner`, if given,
/// supplies the bindings of a shader that our own front end cannot read.
pub fn cases(path: &Path, seed: u64, runner: Option<&Runner>) -> Result<Vec<ReadCase>, ReadError> {
    let text = case::read_text(path)?;
    if case::is_test_file(&text) || has_extension(path, "test") {
        return case::read(&text);
    }
    let mut case = Case::new(&text, bare::flags(&text), Pipeline::new(Vec::new()));
    let pipeline = match hlslsmith_difftest::front_end(&case) {
        Ok((_, checked)) => bare::pipeline_of(&checked, seed),
        Err(_) => match runner.and_then(|runner| reflect(runner, &case)) {
            Some(reflection) => reflected_pipeline(&reflection, seed),
            None => Ok(case.pipeline.clone()),
        },
    };
    case.pipeline = pipeline.map_err(|refusal| ReadError {
        kind: refusal.kind,
        message: refusal.message,
        line: None,
    })?;
    Ok(vec![ReadCase { case, source_line: 1, notes: Vec::new() }])
}

fn reflect(runner: &Runner, case: &Case) -> Option<Reflection> {
    let mut trials = runner
        .toolchain
        .compilers
        .iter()
        .flat_map(|compiler| runner.compile(compiler, case, Effort::Quick));
    trials.find_map(|trial| Some(trial.spirv.as_ref()?.reflection().clone()))
}

fn reflected_pipeline(
    reflection: &Reflection,
    seed: u64,
) -> Result<Pipeline, hlslsmith_hlsl::diagnostic::Diagnostic> {
    let slots = reflection.resources.iter().filter_map(|resource| {
        let element = match resource.number {
            Some(Number::Float) => bare::uniform_element(Scalar::Float, 4),
            Some(Number::Signed) => bare::uniform_element(Scalar::Int, 4),
            Some(Number::Unsigned) => bare::uniform_element(Scalar::Uint, 4),
            None => bare::uniform_element(Scalar::Uint, UNKNOWN_STRIDE),
        };
        let binding =
            Binding { set: resource.set, space: resource.set, ..Binding::slot(resource.binding) };
        Some(Slot {
            name: resource.name.clone(),
            kind: resource.kind?,
            binding: Some(binding),
            count: resource.count,
            element,
        })
    });
    let threads = reflection.entry_points.first().map_or([1; 3], |entry| entry.local_size);
    bare::pipeline("main", threads, &slots.collect::<Vec<_>>(), seed)
}
