//! The text of a file that a user wrote.

use std::path::Path;
use std::{fs, io};

/// UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped, and bytes that make no
/// character become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The whole file, [decoded](decode).
pub fn read(path: &Path) -> io::Result<String> {
    Ok(decode(&fs::read(path)?))
}
