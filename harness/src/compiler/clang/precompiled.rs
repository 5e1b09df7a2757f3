//! `hlsl.h`, parsed once for each set of flags.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    path::Path,
    sync::{Arc, Mutex},
};

use super::messages::MESSAGES;
use crate::{
    cache,
    compiler::{
        compilation::{CompileFailure, Error},
        job::{Job, OUTPUT_FILE, SOURCE_FILE},
    },
    process::{Finished, Limits},
    scratch::path_for_children,
    text::pattern,
};

/// Each header takes a descriptor and a few megabytes.
const MOST_HEADERS: usize = 64;
const MOST_ERRORS: usize = 4096;

/// clang includes `hlsl.h` by itself. It completes these two types when they are first used, but
/// not if they come from a precompiled header.
const PRELUDE: &[u8] = b"_Static_assert(
    __builtin_hlsl_is_intangible(ByteAddressBuffer) &&
    __builtin_hlsl_is_intangible(RWByteAddressBuffer), \"\");";

#[derive(Default)]
pub(super) struct PrecompiledHeaders {
    by_flags: Mutex<HashMap<Vec<String>, State>>,
    /// The errors that clang has also given without a header.
    true_errors: Mutex<HashSet<String>>,
}

#[derive(Clone)]
enum State {
    /// A header does not pay for a single compile.
    SeenOnce,
    /// The file has no name, so that nothing is left behind however we end.
    Built(Arc<File>),
    Unusable,
}

impl PrecompiledHeaders {
    /// Compiles the source file in `folder` through `run`, with a header where that works.
    pub fn compile(
        &self,
        job: &Job,
        folder: &Path,
        run: impl Fn(&Job) -> Result<Finished, Error>,
    ) -> Result<Finished, Error> {
        let key = front_end_flags(&job.arguments);
        let state = match self.look_up(&key) {
            Some(State::SeenOnce) => self.set(&key, build(job, &key, folder, &run)?),
            known => known.unwrap_or(State::SeenOnce),
        };
        let files = ["-Fo", OUTPUT_FILE, SOURCE_FILE];
        if let State::Built(file) = state {
            let path = path_for_children(&file);
            let include = ["-Xclang", "-include-pch", "-Xclang", &path];
            // A precompiled header can make clang reject a valid source, so no new error is trusted.
            let finished = run(&job.with(&include).with(&files))?;
            if error(&finished)
                .is_none_or(|error| self.true_errors.lock().unwrap().contains(&error))
            {
                return Ok(finished);
            }
            if pattern!("error: .*(?:PCH|precompiled|AST file)").is_match(&finished.stderr) {
                self.set(&key, State::Unusable);
            }
        }
        let finished = run(&job.with(&files))?;
        let mut true_errors = self.true_errors.lock().unwrap();
        if true_errors.len() < MOST_ERRORS {
            true_errors.extend(error(&finished));
        }
        Ok(finished)
    }

    /// None the first time.
    fn look_up(&self, key: &[String]) -> Option<State> {
        let mut by_flags = self.by_flags.lock().unwrap();
        let known = by_flags.get(key).cloned();
        if known.is_none() {
            if by_flags.len() == MOST_HEADERS {
                by_flags.clear();
            }
            by_flags.insert(key.to_vec(), State::SeenOnce);
        }
        known
    }

    fn set(&self, key: &[String], state: State) -> State {
        if let Some(entry) = self.by_flags.lock().unwrap().get_mut(key) {
            *entry = state.clone();
        }
        state
    }
}

/// The first error of a rejection, without the numeric types and the numbers that it names.
fn error(finished: &Finished) -> Option<String> {
    let failure =
        (!finished.succeeded()).then(|| MESSAGES.failure(finished.ending, &finished.stderr));
    let CompileFailure::Rejected { message } = failure? else { return None };
    let numeric = pattern!(
        r" \((aka|vector of) [^)]*\)|\b(bool|u?int|half|float|double)(\d+_t)?[\dx]*\b|\d+"
    );
    Some(numeric.replace_all(&message, "").into_owned())
}

/// Without those that choose what LLVM does and what is written, so that all stages share a header.
fn front_end_flags(mut arguments: &[String]) -> Vec<String> {
    let is_later = |prefix: &str, flag: &str| {
        prefix == "-mllvm"
            || (prefix == "-Xclang"
                && pattern!("^-(?:S$|emit-llvm|disable-llvm-passes)").is_match(flag))
    };
    let mut flags = Vec::new();
    loop {
        arguments = match arguments {
            [prefix, flag, rest @ ..] if is_later(prefix, flag) => rest,
            [flag, rest @ ..] => {
                flags.push(flag.clone());
                rest
            }
            [] => return flags,
        }
    }
}

fn build(
    job: &Job,
    flags: &[String],
    folder: &Path,
    run: impl Fn(&Job) -> Result<Finished, Error>,
) -> Result<State, Error> {
    const HEADER_FILE: &str = "hlsl.pch";
    let job = Job { arguments: flags.into(), limits: Limits::default(), ..job.clone() };
    // The source has to outlive the header.
    let Ok(prelude) = cache::file_with("prelude.hlsl", PRELUDE) else { return Ok(State::Unusable) };
    let emit = ["-Xclang", "-emit-pch", "-Xclang", "-fpch-instantiate-templates"];
    let files = ["-Fo", HEADER_FILE, &prelude.to_string_lossy()];
    let finished = run(&job.with(&emit).with(&files))?;
    let file = File::open(folder.join(HEADER_FILE)).ok().filter(|_| finished.succeeded());
    Ok(file.map_or(State::Unusable, |file| State::Built(Arc::new(file))))
}
