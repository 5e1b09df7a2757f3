//! One program or library of a compiler, as its symbol table describes it.

use std::{collections::HashMap, fs::File, path::Path};

use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, ReadCache,
    RelocationTarget, SectionKind, StringTable, SymbolKind,
    read::elf::{ElfFile64, ElfSymbol64, Sym},
};

use super::Uncoverable;

type Data<'a> = &'a ReadCache<File>;

pub(super) struct Image<'a> {
    elf: ElfFile64<'a, object::Endianness, Data<'a>>,
    /// In order of address, and without overlaps.
    pub functions: Vec<Symbol<'a>>,
    pub objects: Vec<Symbol<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub address: u64,
    pub size: u64,
    /// Mangled, and without the suffix of a part or a copy, such as `.cold` or `.isra.0`.
    pub name: &'a [u8],
    /// The source file, which only a local symbol tells.
    pub file: &'a [u8],
}

/// What the loader puts into a slot of the global offset table.
pub(super) enum Slot<'a> {
    Symbol(&'a [u8]),
    Address(u64),
}

impl<'a> Image<'a> {
    pub fn read<T>(path: &Path, examine: impl FnOnce(&Image) -> T) -> Result<T, Uncoverable> {
        let data = ReadCache::new(File::open(path)?);
        Ok(examine(&Image::parse(path, &data)?))
    }

    fn parse(path: &Path, data: Data<'a>) -> Result<Self, Uncoverable> {
        let elf = ElfFile64::parse(data)?;
        if elf.architecture() != Architecture::X86_64 {
            return Err(Uncoverable::OtherProcessor(path.into()));
        }
        // All at once: a read for each name takes seconds.
        let names = elf.section_by_name(".strtab").map(|it| it.data()).transpose()?.unwrap_or(&[]);
        let names: StringTable = StringTable::new(names);
        let (mut functions, mut objects, mut file) = (Vec::new(), Vec::new(), &[][..]);
        for symbol in elf.symbols() {
            let name = symbol.elf_symbol().name(elf.endian(), names)?;
            if [b"__asan_init", b"__msan_init", b"__tsan_init"].iter().any(|it| name == *it) {
                return Err(Uncoverable::Sanitised(path.into()));
            }
            match symbol.kind() {
                SymbolKind::File => file = name,
                _ if symbol.size() == 0 || !symbol.is_definition() => {}
                SymbolKind::Text => functions.push(Symbol::new(&symbol, name, file)),
                SymbolKind::Data => objects.push(Symbol::new(&symbol, name, file)),
                _ => {}
            }
        }
        if functions.is_empty() {
            return Err(Uncoverable::Stripped(path.into()));
        }
        for symbols in [&mut functions, &mut objects] {
            symbols.sort_by_key(|symbol| (symbol.address, symbol.name));
            symbols.dedup_by(|later, earlier| later.address < earlier.address + earlier.size);
        }
        Ok(Self { elf, functions, objects })
    }

    /// Whether its instructions may hold absolute addresses.
    pub fn is_at_fixed_address(&self) -> bool {
        self.elf.kind() == ObjectKind::Executable
    }

    /// Its code and its constants.
    pub fn memory(&self) -> Memory<'a> {
        use SectionKind::{ReadOnlyData, ReadOnlyString, Text};
        let sections = self
            .elf
            .sections()
            .filter(|it| matches!(it.kind(), Text | ReadOnlyData | ReadOnlyString));
        Memory(sections.filter_map(|it| Some((it.address(), it.data().ok()?))).collect())
    }

    /// By their addresses.
    pub fn slots(&self) -> HashMap<u64, Slot<'a>> {
        let symbols = self.elf.dynamic_symbol_table();
        let slot = |relocation: object::Relocation| match relocation.target() {
            RelocationTarget::Symbol(index) => {
                Some(Slot::Symbol(symbols?.symbol_by_index(index).ok()?.name_bytes().ok()?))
            }
            _ => Some(Slot::Address(relocation.addend() as u64)),
        };
        let relocations = self.elf.dynamic_relocations().into_iter().flatten();
        relocations.filter_map(|(address, relocation)| Some((address, slot(relocation)?))).collect()
    }
}

impl<'a> Symbol<'a> {
    fn new(
        symbol: &ElfSymbol64<'a, '_, object::Endianness, Data<'a>>,
        name: &'a [u8],
        file: &'a [u8],
    ) -> Self {
        let name = name.split(|&byte| byte == b'.').next().unwrap_or(name);
        let file = if symbol.is_local() { file } else { &[] };
        Self { address: symbol.address(), size: symbol.size(), name, file }
    }

    /// The one of `sorted` that holds an address.
    pub fn at(sorted: &[Self], address: u64) -> Option<Self> {
        let before = &sorted[..sorted.partition_point(|it| it.address <= address)];
        before.last().filter(|it| address - it.address < it.size).copied()
    }
}

/// Sections that are never written to, each with its address.
pub(super) struct Memory<'a>(Vec<(u64, &'a [u8])>);

impl<'a> Memory<'a> {
    /// As many as the section has, up to `most`.
    pub fn bytes(&self, address: u64, most: u64) -> &'a [u8] {
        let rest = self.0.iter().find_map(|(start, bytes)| {
            bytes.get(address.checked_sub(*start)? as usize..).filter(|rest| !rest.is_empty())
        });
        rest.map_or(&[], |rest| &rest[..rest.len().min(most as usize)])
    }
}
