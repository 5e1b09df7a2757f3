//! The basic blocks and functions of one image, worked out once for each build.

use std::{
    collections::BTreeMap, fs, io::Write, os::unix::ffi::OsStrExt, path::Path, time::SystemTime,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Uncoverable, blocks::Disassembly, image::Image, names::Name};
use crate::cache;

/// Changes whenever blocks are numbered differently, or what is cached changes its form.
pub(super) const REVISION: u32 = 2;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Table {
    /// Of each block, ascending.
    pub addresses: Vec<u32>,
    /// Those of [`Image::functions`], whose blocks follow one another in `addresses`.
    pub functions: Vec<Function>,
    pub components: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Function {
    pub blocks: u32,
    pub component: u32,
    /// Only if it has to do with HLSL.
    pub name: Option<Box<str>>,
}

impl Table {
    pub fn of(path: &Path) -> Result<Self, Uncoverable> {
        cached(path, "blocks", Self::work_out)
    }

    fn work_out(image: &Image) -> Self {
        let (mut table, mut code, memory) =
            (Self::default(), Disassembly::default(), image.memory());
        let mut components = BTreeMap::new();
        for symbol in &image.functions {
            code.read(memory.bytes(symbol.address, symbol.size), symbol.address);
            let before = table.addresses.len();
            table.addresses.extend(code.blocks().map(|block| block[0].ip32()));
            let Name { function, component, is_of_hlsl } = Name::of(symbol);
            let component = *components.entry(component).or_insert_with_key(|name| {
                table.components.push(name.clone());
                table.components.len() as u32 - 1
            });
            let blocks = (table.addresses.len() - before) as u32;
            table.functions.push(Function {
                blocks,
                component,
                name: is_of_hlsl.then(|| function.into()),
            });
        }
        table
    }
}

/// A rebuild's entry replaces the one before, since a clang's is tens of megabytes.
pub(super) fn cached<T: Serialize + DeserializeOwned>(
    path: &Path,
    name: &str,
    work_out: impl FnOnce(&Image) -> T,
) -> Result<T, Uncoverable> {
    type Stamp = (u32, u64, SystemTime);
    let file = fs::metadata(path)?;
    let stamp: Stamp = (REVISION, file.len(), file.modified()?);
    let entry = cache::entry(path.as_os_str().as_bytes(), name);
    if let Ok(bytes) = fs::read(&entry)
        && let Ok((then, rest)) = postcard::take_from_bytes::<Stamp>(&bytes)
        && then == stamp
        && let Ok(value) = postcard::from_bytes(rest)
    {
        return Ok(value);
    }
    let value = Image::read(path, work_out)?;
    let keep = || -> Option<()> {
        let folder = entry.parent()?;
        fs::create_dir_all(folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        file.write_all(&postcard::to_stdvec(&(stamp, &value)).ok()?).ok()?;
        file.persist(&entry).ok().map(drop)
    };
    // A cache that cannot be written only costs time.
    keep();
    Ok(value)
}
