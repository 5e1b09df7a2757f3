//! The shader model, the entry points and the resources that a module declares.

use crate::llvm::ir::{FunctionId, GlobalId, Metadata, Module, Op, Value, ValueKind};

/// The stage, such as `cs`, and the version.
pub fn shader_model(module: &Module) -> Option<(&str, [u64; 2])> {
    let [stage, major, minor] = module.tuple(module.named("dx.shaderModel").first()?)? else {
        return None;
    };
    Some((stage.as_str()?, [major.as_u64()?, minor.as_u64()?]))
}

/// The value for a tag, in a list where the two alternate.
fn tagged<'a>(module: &'a Module, list: &'a Metadata, tag: u64) -> Option<&'a Metadata> {
    let mut pairs = module.tuple(list)?.chunks_exact(2);
    pairs.find(|pair| pair[0].as_u64() == Some(tag)).map(|pair| &pair[1])
}

pub struct EntryPoint {
    pub function: FunctionId,
    pub group_size: Vec<u64>,
    /// Empty, or the least size and then perhaps the greatest, where 0 is the least again.
    pub wave_size: Vec<u64>,
}

pub fn entry_point(module: &Module, name: &str) -> Option<EntryPoint> {
    const NUM_THREADS: u64 = 4;
    const WAVE_SIZE: u64 = 11;
    const WAVE_SIZE_RANGE: u64 = 23;
    let mut entries = module.named("dx.entryPoints").iter().filter_map(|it| module.tuple(it));
    let entry = entries.find(|entry| entry.get(1).and_then(Metadata::as_str) == Some(name))?;
    let ValueKind::Function(function) = entry[0].as_value()?.kind else { return None };
    let numbers = |tag| {
        let list = entry.get(4).and_then(|list| module.tuple(tagged(module, list, tag)?));
        list.into_iter().flatten().filter_map(Metadata::as_u64)
    };
    let wave_size = numbers(WAVE_SIZE_RANGE).chain(numbers(WAVE_SIZE)).collect();
    Some(EntryPoint { function, group_size: numbers(NUM_THREADS).collect(), wave_size })
}

/// The letters of registers, in the order in which DXIL numbers the classes of resource.
pub const CLASSES: [char; 4] = ['t', 'u', 'b', 's'];

/// A resource or an array of them, and its registers.
#[derive(Clone, Copy)]
pub struct Range {
    pub class: char,
    pub id: u64,
    /// Only before the last passes, which also choose the registers that the source leaves open.
    pub global: Option<GlobalId>,
    pub space: u64,
    pub first: u64,
    pub count: u64,
    pub shape: Shape,
}

impl Range {
    pub fn has_registers(&self) -> bool {
        self.first < u32::MAX.into() && self.space < u32::MAX.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Typed,
    /// A constant buffer too.
    Raw,
    Structured(u64),
    /// A `tbuffer`, which is read in rows of 16 bytes.
    Rows,
    Other,
}

pub fn ranges(module: &Module) -> Vec<Range> {
    let lists = module.named("dx.resources").first().and_then(|it| module.tuple(it));
    let of_class = |(list, class)| {
        let records = module.tuple(list).into_iter().flatten();
        records.filter_map(move |record| range(module, class, module.tuple(record)?))
    };
    lists.into_iter().flatten().zip(CLASSES).flat_map(of_class).collect()
}

fn range(module: &Module, class: char, record: &[Metadata]) -> Option<Range> {
    const STRIDE: u64 = 1;
    let number = |index: usize| record.get(index)?.as_u64().filter(|&it| it <= u32::MAX.into());
    let shape = match (class, number(6)?) {
        ('b', _) | ('t' | 'u', 11) => Shape::Raw,
        ('t' | 'u', 10) => Shape::Typed,
        ('t' | 'u', 12) => Shape::Structured(tagged(module, record.last()?, STRIDE)?.as_u64()?),
        ('t', 15) => Shape::Rows,
        _ => Shape::Other,
    };
    let global = record[1].as_value().and_then(global);
    let (id, space, first, count) = (number(0)?, number(3)?, number(4)?, number(5)?);
    Some(Range { class, id, global, space, first, count, shape })
}

fn global(value: &Value) -> Option<GlobalId> {
    match &value.kind {
        ValueKind::Global(id) => Some(*id),
        ValueKind::Expression(op, _) if let Op::Cast(_, inner) = &**op => global(inner),
        _ => None,
    }
}
