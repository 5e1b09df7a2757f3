//! What a compiler is asked, and what it makes of that.

use std::{io, time::Duration};

use hlslsmith_hlsl::case::Flags;
use serde::{Deserialize, Serialize};

use crate::{
    artifact::{Artifact, Code, Stage},
    coverage::Reach,
    crash::Crash,
    process,
};

/// What is to be compiled.
#[derive(Clone, Copy, Debug)]
pub struct Shader<'a> {
    pub source: &'a str,
    pub flags: &'a Flags,
    pub entry: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// Where to stop, if not at the last of [`Compiler::stages`](super::Compiler::stages).
    pub stage: Option<Stage>,
    /// CPU time, in place of [`Compiler::time_limit`](super::Compiler::time_limit).
    pub time_limit: Option<Duration>,
    /// Runs the plain command in a new process, with nothing kept warm or precompiled.
    pub fresh_process: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compilation {
    /// In the order of their stages. Code that the compiler's own validator refused is among them.
    pub artifacts: Vec<Artifact>,
    pub failure: Option<CompileFailure>,
    /// Everything that the compiler printed.
    pub log: String,
    /// Empty unless the compiler is [covered](super::Compiler::cover) and the worker warm.
    pub reach: Reach,
}

impl Compilation {
    /// The last artifact's code, or why the compile failed.
    pub fn result(&self) -> Result<&Code, &CompileFailure> {
        match &self.failure {
            Some(failure) => Err(failure),
            None => Ok(&self.artifacts.last().expect("a compile yields code or fails").code),
        }
    }
}

/// Messages are one line, without addresses, paths or source positions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompileFailure {
    /// The compiler itself found fault with its output, or that is no module at all.
    Invalid {
        message: String,
    },
    /// The first error.
    Rejected {
        message: String,
    },
    /// A header or a flag is lacking, or the compiler's makers intend the refusal: nobody's bug.
    Unsupported {
        reason: String,
    },
    Crash(Crash),
    Hang {
        /// As the compiler names it.
        pass: Option<String>,
        /// The one on its stack that runs a pass, for a compiler that names none.
        function: Option<String>,
    },
    /// Its output has more bytes than we read.
    TooLarge {
        limit: usize,
    },
}

/// Trouble that says nothing about the shader.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error("{0}")]
    Unusable(String),
    #[error("cannot use a file that a compiler needs: {0}")]
    Io(#[from] io::Error),
}
