//! clang: its headers, and the ways in which it is kept warm.

mod evidence;
mod fork_server;
mod precompiled;
mod stand_in;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub(super) use self::stand_in::lack_in_headers;
use self::{fork_server::ForkServers, precompiled::PrecompiledHeaders};
use super::{
    Error, Spec, Target,
    arguments::{OUTPUT_FILE, SOURCE_FILE},
    installation::Installation,
    run::Job,
};
use crate::{
    process::{Finished, Stage},
    worker::Warmth,
};

pub(super) struct Clang {
    program: PathBuf,
    stage: Stage,
    /// What every run is given besides the shader's flags.
    arguments: Vec<String>,
    has_stand_in: bool,
    /// None for a wrapper script, which is always run as it is.
    warm: Option<(ForkServers, PrecompiledHeaders)>,
}

impl Clang {
    /// A wrapper script that has not given its version is asked nothing more.
    pub fn open(
        spec: &Spec,
        installation: &mut Installation,
        answers: bool,
    ) -> Result<Self, Error> {
        let mut arguments = vec!["-fno-crash-diagnostics".to_owned(), "-Wno-everything".to_owned()];
        if spec.target == Target::Spirv {
            // Otherwise its exit status would depend on whether it finds a spirv-val.
            arguments.push("-Vd".into());
        }
        let own_headers = if answers { inspect(spec, installation)? } else { None };
        let has_stand_in = own_headers.is_none();
        if let Some(headers) = own_headers {
            installation.add(headers);
        } else {
            let header = stand_in::install()?;
            arguments.extend(["-I".into(), header.with_file_name("").display().to_string()]);
            installation.add([header]);
        }
        let stage = Stage::Compile(spec.name.clone());
        let servers = || (ForkServers::new(&spec.path, &stage), PrecompiledHeaders::default());
        let warm = installation.is_native.then(servers);
        Ok(Self { program: spec.path.clone(), stage, arguments, has_stand_in, warm })
    }

    pub fn has_stand_in(&self) -> bool {
        self.has_stand_in
    }

    /// Compiles the source file in `folder`.
    pub fn run(&self, mut job: Job, folder: &Path) -> Result<Finished, Error> {
        // After the driver's mode, and before any flag that turns a warning back on.
        job.arguments.splice(1..1, self.arguments.iter().cloned());
        let Some((servers, headers)) = self.warm.as_ref().filter(|_| job.warmth == Warmth::Warm)
        else {
            job.arguments.extend(["-Fo", OUTPUT_FILE, SOURCE_FILE].map(String::from));
            return job.run_plainly(&self.program, folder, &self.stage);
        };
        let run = |job: &Job| match servers.run(job, folder)? {
            Some(finished) => Ok(finished),
            None => job.run_plainly(&self.program, folder, &self.stage),
        };
        headers.compile(job, folder, run)
    }
}

/// Checks that the build can do the job, and lists its HLSL headers if it has them.
fn inspect(spec: &Spec, installation: &Installation) -> Result<Option<Vec<PathBuf>>, Error> {
    let lacks = |what, remedy| {
        Err(Error::Unusable(format!("{} has no {what}; {remedy}", spec.path.display())))
    };
    let targets = installation.ask(&spec.path, "-print-targets")?;
    let has_target =
        |name| targets.is_empty() || targets.split_whitespace().any(|word| word == name);
    match spec.target {
        Target::Spirv if !has_target("spirv") => {
            return lacks("SPIR-V target", "build it with SPIRV in LLVM_TARGETS_TO_BUILD");
        }
        Target::Dxil if !has_target("dxil") => {
            let remedy =
                "give --llvm-build a build with DirectX in LLVM_EXPERIMENTAL_TARGETS_TO_BUILD";
            return lacks("DXIL target", remedy);
        }
        _ => {}
    }
    let include =
        Path::new(installation.ask(&spec.path, "-print-resource-dir")?.trim()).join("include");
    if include.join("hlsl.h").exists() {
        let parts = fs::read_dir(include.join("hlsl")).into_iter().flatten().flatten();
        let mut headers: Vec<_> =
            parts.map(|part| part.path()).filter(|path| path.is_file()).collect();
        headers.sort();
        headers.push(include.join("hlsl.h"));
        return Ok(Some(headers));
    }
    let stand_in_fits = spec.target == Target::Spirv && include.join(stand_in::BUILT_ON).exists();
    if installation.is_native && !stand_in_fits {
        return lacks(
            "hlsl.h",
            "build it with -DCLANG_ENABLE_HLSL=ON, and its hlsl-resource-headers",
        );
    }
    Ok(None)
}
