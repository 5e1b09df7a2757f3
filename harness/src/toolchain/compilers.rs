//! The compilers that there are names for, and the build that each name stands for.

use std::path::PathBuf;

use super::{Candidate, Error, Options, SETUP, Use};
use crate::{
    compiler::{Kind, Spec},
    config::{CompilerConfig, Config, Name},
};

/// The built-in names, the defaults first, then those of the file, which may also redefine them.
pub(super) fn candidates(
    options: &Options,
    config: &Config,
) -> Result<Vec<Candidate<(Kind, Spec)>>, Error> {
    let configured = |name: &str| config.compilers.get(&Name(name.into()));
    let candidate = |name: &str, entry: &CompilerConfig, default: bool| {
        let (kind, facts) = (entry.kind, entry.kind.facts());
        // The command line overrides the file for the name that is the kind's own.
        let path = (entry.path.clone().filter(|_| name != kind.name()))
            .or(in_build_tree(kind, options)?)
            .or_else(|| configured(kind.name()).filter(|entry| entry.kind == kind)?.path.clone())
            .or_else(facts.find);
        let spec = path.map(|path| {
            let required = (facts.required_flags)(&path).iter().map(|&flag| flag.into());
            let flags = required.chain(entry.flags.clone()).collect();
            let time_limit = entry.time_limit.or(config.time_limits.compile).map(|limit| limit.0);
            (kind, Spec { name: name.into(), target: entry.target, path, flags, time_limit })
        });
        Ok::<_, Error>(Candidate {
            name: name.into(),
            usage: if entry.default.unwrap_or(default) { Use::ByDefault } else { Use::WhenNamed },
            spec: spec.ok_or_else(|| format!("not found; {SETUP}, or {}", facts.remedy)),
        })
    };
    let of_kind = |kind: Kind| kind.facts().configurations.iter().map(move |it| (kind, it));
    let mut built_in: Vec<_> = Kind::all().flat_map(of_kind).collect();
    built_in.sort_by_key(|(_, it)| !it.default);
    let mut candidates = Vec::new();
    for &(kind, it) in &built_in {
        let (flags, target) = (it.flags.iter().map(|&flag| flag.into()).collect(), it.target);
        let plain =
            CompilerConfig { kind, path: None, flags, target, time_limit: None, default: None };
        candidates.push(candidate(it.name, configured(it.name).unwrap_or(&plain), it.default)?);
    }
    for (Name(name), entry) in &config.compilers {
        if !built_in.iter().any(|(_, it)| it.name == name) {
            candidates.push(candidate(name, entry, false)?);
        }
    }
    Ok(candidates)
}

/// None if the command line names no build of this kind.
fn in_build_tree(kind: Kind, options: &Options) -> Result<Option<PathBuf>, Error> {
    let Some(tree) = &kind.facts().build_tree else { return Ok(None) };
    let given = [("--llvm-build", &options.llvm_build), ("--dxc-dir", &options.dxc_dir)];
    let Some((option, Some(folder))) = given.into_iter().find(|it| it.0 == tree.option) else {
        return Ok(None);
    };
    tree.find(folder).map(Some).ok_or_else(|| {
        let (folder, files) = (folder.display(), tree.files.join(", "));
        Error::Missing(format!(
            "{option} {folder}: it has none of {files}; give the folder that you built in"
        ))
    })
}
