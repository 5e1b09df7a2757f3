//! The compilers that there are names for, and where each is found.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::{Candidate, Error, Options, SETUP, Use};
use crate::{
    cache,
    compiler::{Compiler, Kind, Spec, Target, library_beside},
    config::{CompilerConfig, Config, Name},
};

const BUILT_IN: [(&str, Kind, Target, &[&str]); 9] = [
    ("dxc", Kind::Dxc, Target::Spirv, &[]),
    ("clang", Kind::Clang, Target::Spirv, &[]),
    ("dxc-Od", Kind::Dxc, Target::Spirv, &["-Od"]),
    ("dxc-202x", Kind::Dxc, Target::Spirv, &["-HV", "202x"]),
    ("clang-O1", Kind::Clang, Target::Spirv, &["-O1"]),
    ("glslang", Kind::Glslang, Target::Spirv, &[]),
    ("slang", Kind::Slang, Target::Spirv, &[]),
    ("dxc-dxil", Kind::Dxc, Target::Dxil, &[]),
    ("clang-dxil", Kind::Clang, Target::Dxil, &[]),
];

/// The built-in names, then those of the file, which may also redefine them.
pub(super) fn candidates(
    options: &Options,
    config: &Config,
) -> Result<Vec<Candidate<Spec>>, Error> {
    let builds = Builds {
        clang: options
            .llvm_build
            .as_deref()
            .map(|tree| in_tree("--llvm-build", tree, &CLANG_FILES))
            .transpose()?,
        dxc: options
            .dxc_dir
            .as_deref()
            .map(|tree| in_tree("--dxc-dir", tree, &DXC_FILES))
            .transpose()?,
        config,
    };
    let built_in = BUILT_IN.iter().filter(|(name, ..)| builds.configured(name).is_none());
    let built_in = built_in.map(|&(name, kind, target, flags)| {
        let flags = flags.iter().map(|&flag| flag.into()).collect();
        builds.candidate(
            name,
            &CompilerConfig { kind, path: None, flags, target, time_limit: None, default: None },
        )
    });
    let configured =
        config.compilers.iter().map(|(Name(name), entry)| builds.candidate(name, entry));
    let mut candidates: Vec<_> = built_in.chain(configured).collect();
    candidates.sort_by_key(|c| {
        BUILT_IN.iter().position(|(name, ..)| *name == c.name).unwrap_or(usize::MAX)
    });
    Ok(candidates)
}

/// What the user should know about a compiler before trusting what it shows.
pub(super) fn notes(compiler: &Compiler) -> Vec<String> {
    let is_packaged_dxc =
        cache::installed("dxc").is_some_and(|dxc| compiler.path().starts_with(dxc));
    let is_dxil = compiler.target() == Target::Dxil;
    let notes = [
        (
            is_packaged_dxc,
            "a third party's copy, pinned by hash; for your own, put dxc on PATH or give --dxc-dir",
        ),
        (compiler.is_old_release(), "an old release: check its bugs on a current one"),
        (
            compiler.has_stand_in_header(),
            "has no hlsl.h, so a stand-in is used; for the real one, give --llvm-build",
        ),
        (is_dxil, "runs through a translator to SPIR-V, which has bugs of its own"),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect()
}

const CLANG_FILES: [&str; 4] = ["bin/clang", "bin/clang-dxc", "clang", "clang-dxc"];

/// The library comes first because it can be kept warm.
const DXC_FILES: [&str; 4] = ["lib/libdxcompiler.so", "libdxcompiler.so", "bin/dxc", "dxc"];

fn first_file(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    let file = names.iter().map(|name| folder.join(name)).find(|file| file.is_file())?;
    std::path::absolute(file).ok()
}

fn in_tree(flag: &str, tree: &Path, names: &[&str]) -> Result<PathBuf, Error> {
    first_file(tree, names).ok_or_else(|| {
        let (tree, names) = (tree.display(), names.join(", "));
        Error::Missing(format!(
            "{flag} {tree}: it has none of {names}; give the folder that you built in"
        ))
    })
}

/// The builds that the user has chosen.
struct Builds<'a> {
    clang: Option<PathBuf>,
    dxc: Option<PathBuf>,
    config: &'a Config,
}

impl Builds<'_> {
    fn configured(&self, name: &str) -> Option<&CompilerConfig> {
        self.config.compilers.get(&Name(name.into()))
    }

    fn candidate(&self, name: &str, entry: &CompilerConfig) -> Candidate<Spec> {
        let kind = entry.kind;
        // The command line overrides the file for the names `dxc` and `clang`.
        let own = entry.path.clone().filter(|_| name != kind.name());
        let spec = own.or_else(|| self.default_build(kind)).map(|path| {
            // The Slang that `setup` installs comes without its optimiser.
            let unoptimised =
                cache::installed("slang").is_some_and(|slang| path.starts_with(slang));
            let flags =
                unoptimised.then(|| "-O0".into()).into_iter().chain(entry.flags.clone()).collect();
            let limit = entry.time_limit.or(self.config.time_limits.compile);
            let time_limit = limit.map(|limit| limit.0);
            Spec { name: name.into(), kind, target: entry.target, path, flags, time_limit }
        });
        let default = entry.default.unwrap_or(matches!(name, "dxc" | "clang"));
        Candidate {
            name: name.into(),
            usage: if default { Use::ByDefault } else { Use::WhenNamed },
            spec: spec.ok_or_else(|| format!("not found; {SETUP}, or {}", remedy(kind))),
        }
    }

    fn default_build(&self, kind: Kind) -> Option<PathBuf> {
        let configured =
            || self.configured(kind.name()).filter(|entry| entry.kind == kind)?.path.clone();
        let installed = |part, file| Some(cache::installed(part)?.join(file));
        let on_path = || which::which(kind.program()).ok();
        match kind {
            Kind::Dxc => (self.dxc.clone().or_else(configured))
                .or_else(|| on_path().map(|program| library_beside(&program).unwrap_or(program)))
                .or_else(|| first_file(Path::new(&env::var_os("VULKAN_SDK")?), &DXC_FILES))
                .or_else(|| installed("dxc", "libdxcompiler.so")),
            // A clang on PATH is there for C, and seldom has what HLSL needs.
            Kind::Clang => self
                .clang
                .clone()
                .or_else(configured)
                .or_else(|| installed("conda", "bin/clang-23")),
            Kind::Glslang => {
                configured().or_else(|| installed("conda", "bin/glslang")).or_else(on_path)
            }
            Kind::Slang => configured().or_else(|| installed("slang", "slangc")).or_else(on_path),
        }
    }
}

fn remedy(kind: Kind) -> String {
    match kind {
        Kind::Dxc => "put dxc on PATH, or give --dxc-dir".into(),
        Kind::Clang => "give --llvm-build".into(),
        Kind::Glslang | Kind::Slang => format!("put {} on PATH", kind.program()),
    }
}
