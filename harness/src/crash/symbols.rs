//! The names of a program's or a library's functions, from its own symbol table.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::SystemTime,
};

use object::{
    Endianness, ReadCache,
    elf::{FileHeader64, SHT_DYNSYM, SHT_SYMTAB, STT_FUNC},
    read::elf::{FileHeader, SectionHeader, Sym},
};

/// A name that is longer is cut, and is then left mangled.
const LONGEST_NAME: usize = 4096;

/// The names stay in the file: LLVM's take tens of megabytes, and a crash needs a few.
pub(super) struct Symbols {
    file: File,
    /// In order of address.
    functions: Vec<Function>,
}

struct Function {
    start: u64,
    size: u64,
    /// Where in the file.
    name: u64,
}

impl Symbols {
    /// Each file is read once, and again when it has been rebuilt.
    pub fn of(path: &Path) -> Option<Arc<Self>> {
        static KNOWN: Mutex<BTreeMap<PathBuf, (SystemTime, Arc<Symbols>)>> =
            Mutex::new(BTreeMap::new());
        let date = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        let mut known = KNOWN.lock().unwrap();
        if known.get(path).is_none_or(|(then, _)| *then != date) {
            let file = File::open(path).ok()?;
            let functions = functions(&file).unwrap_or_default();
            known.insert(path.into(), (date, Arc::new(Self { file, functions })));
        }
        Some(known[path].1.clone())
    }

    /// The signature of the function at an address, as the file itself counts addresses.
    pub fn function_at(&self, address: u64) -> Option<String> {
        let before = &self.functions[..self.functions.partition_point(|it| it.start <= address)];
        let function = before.last().filter(|it| address - it.start < it.size)?;
        let mut bytes = [0; LONGEST_NAME];
        self.file.read_at(&mut bytes, function.name).ok()?;
        // A part or a copy of a function has a suffix, such as `.cold`.
        let name = bytes.split(|&byte| byte == 0 || byte == b'.').next()?;
        let demangled = cpp_demangle::Symbol::new(name).ok().and_then(|it| it.demangle().ok());
        Some(demangled.unwrap_or_else(|| String::from_utf8_lossy(name).into()))
    }
}

/// Whether it is a library that only a program built with AddressSanitizer can load.
pub(crate) fn needs_sanitiser(path: &Path) -> bool {
    let imports_it = |file: File| -> object::Result<bool> {
        let data = &ReadCache::new(file);
        let header = FileHeader64::<Endianness>::parse(data)?;
        let endian = header.endian()?;
        let table = header.sections(endian, data)?.symbols(endian, data, SHT_DYNSYM)?;
        let mut imports = table.iter().filter(|it| it.is_undefined(endian));
        Ok(imports.any(|it| table.symbol_name(endian, it) == Ok(b"__asan_init")))
    };
    File::open(path).is_ok_and(|file| imports_it(file) == Ok(true))
}

/// A stripped file still has the table of what it exports.
fn functions(file: &File) -> object::Result<Vec<Function>> {
    let data = &ReadCache::new(file);
    let header = FileHeader64::<Endianness>::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let mut table = sections.symbols(endian, data, SHT_SYMTAB)?;
    if table.is_empty() {
        table = sections.symbols(endian, data, SHT_DYNSYM)?;
    }
    let names = sections.section(table.string_section())?.sh_offset(endian);
    let defined = table.iter().filter(|it| it.st_type() == STT_FUNC && it.st_size(endian) > 0);
    let mut functions: Vec<_> = defined
        .map(|symbol| Function {
            start: symbol.st_value(endian),
            size: symbol.st_size(endian),
            name: names.saturating_add(symbol.st_name(endian).into()),
        })
        .collect();
    functions.sort_by_key(|function| function.start);
    Ok(functions)
}
