//! Makes a crash of clang print each frame as a file and an offset, which we name ourselves.
//!
//! LLVM does that for a frame that its symboliser cannot name. A real symboliser takes several
//! times as long as a compile, and so does the search through its exports that LLVM makes
//! without one.

use std::{ffi::OsString, io};

use crate::cache;

/// It is given a line for each frame, and answers with a function and a position.
const NAMES_NOTHING: &[u8] = br"#!/bin/sh
while read -r frame; do printf '??\n??:0:0\n\n'; done
";

/// The driver's handler needs the stack that an overflow has used up. That of a compiler in a
/// process of its own does not.
pub(super) const SURVIVE_OVERFLOW: &[&str] = &["-fno-integrated-cc1"];

pub(super) fn environment() -> io::Result<Vec<(OsString, OsString)>> {
    let symboliser = cache::file_with("symboliser", NAMES_NOTHING)?;
    Ok(vec![("LLVM_SYMBOLIZER_PATH".into(), symboliser.into())])
}
