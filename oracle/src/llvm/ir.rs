//! A module of LLVM IR as a tree, the same for LLVM 3.7 (DXIL) and current LLVM.
//!
//! Names are resolved: every id indexes its table, every local is defined once and used with the
//! type that it has, and every block ends in its only terminator. Nothing more is verified, so the
//! operands of an instruction may not suit it, and a definition need not dominate its uses.

use std::collections::BTreeMap;

use strum::EnumString;

pub use super::types::{DataLayout, StructType, TargetType, Type};

/// An index into `Module::globals`.
pub type GlobalId = usize;
/// An index into `Module::functions`.
pub type FunctionId = usize;
/// An index into `Function::locals`.
pub type LocalId = usize;
/// An index into `Function::blocks`.
pub type BlockId = usize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// Empty if the module names none.
    pub triple: String,
    pub layout: DataLayout,
    pub globals: Vec<Global>,
    /// Definitions and declarations.
    pub functions: Vec<Function>,
    /// `!name = !{..}`, by the name without its `!`.
    pub named_metadata: BTreeMap<String, Vec<Metadata>>,
    /// `!7 = ..`
    pub metadata: BTreeMap<u32, Metadata>,
}

impl Module {
    /// Whether it is of DXC's LLVM 3.7.
    pub fn is_dxil(&self) -> bool {
        self.triple == "dxil-ms-dx"
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// The operands of named metadata, or none if the module has not the name.
    pub fn named(&self, name: &str) -> &[Metadata] {
        self.named_metadata.get(name).map_or(&[], Vec::as_slice)
    }

    /// The operands of a tuple, whether it is written in place or referred to by number.
    pub fn tuple<'a>(&'a self, metadata: &'a Metadata) -> Option<&'a [Metadata]> {
        let node = match metadata {
            Metadata::Node(number) => self.metadata.get(number)?,
            other => other,
        };
        match node {
            Metadata::Tuple(operands) => Some(operands),
            _ => None,
        }
    }
}

/// A global variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Without the `@`, quotes and escapes.
    pub name: String,
    /// The type of its contents.
    pub ty: Type,
    pub address_space: u32,
    pub is_constant: bool,
    pub is_externally_initialized: bool,
    /// None if it is external.
    pub initializer: Option<Value>,
    pub align: Option<u64>,
    pub attachments: Attachments,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Without the `@`, quotes and escapes.
    pub name: String,
    pub result: Type,
    pub result_attributes: Attributes,
    /// Parameter `n` of a definition is local `n`.
    pub parameters: Vec<Parameter>,
    /// With those of its `#n` groups.
    pub attributes: Attributes,
    /// The parameters, and the results of the instructions.
    pub locals: Vec<Local>,
    /// In the order of the text, so the entry is first. A declaration has none.
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub ty: Type,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    /// Without the `%`.
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub name: String,
    /// The last is the terminator.
    pub instructions: Vec<Instruction>,
}

impl Block {
    pub fn successors(&self) -> Vec<BlockId> {
        self.instructions.last().map(|last| last.op.successors()).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// None exactly if `ty` is `void`.
    pub result: Option<LocalId>,
    pub ty: Type,
    pub op: Op,
    pub flags: Flags,
    pub attachments: Attachments,
    /// As it is written, on one line.
    pub text: String,
}

/// An operand or a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: Type,
    pub kind: ValueKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ValueKind {
    Local(LocalId),
    /// The address of a global variable.
    Global(GlobalId),
    Function(FunctionId),
    /// Cut to the width of the type and extended with zeros. Wider than 128 bits is refused.
    Int(u128),
    /// The bits in the format of the type: 16 of a `half`, 32 of a `float`.
    Float(u64),
    /// `zeroinitializer`, `null`, or the token `none`.
    Zero,
    Undef,
    Poison,
    /// A vector (`splat` too), an array or a struct: as many as the type has, each of its type.
    Aggregate(Vec<Value>),
    /// `c"..."`, an array of as many `i8`.
    Bytes(Vec<u8>),
    /// A constant expression, such as `getelementptr (..)` or `bitcast (..)`.
    Expression(Box<Op>, Flags),
    /// An argument of type `metadata`.
    Metadata(Box<Metadata>),
}

impl Value {
    /// The value of an integer constant that fits, read as unsigned.
    pub fn as_u64(&self) -> Option<u64> {
        match (&self.kind, &self.ty) {
            (ValueKind::Int(bits), _) => u64::try_from(*bits).ok(),
            (ValueKind::Zero, Type::Int(_)) => Some(0),
            _ => None,
        }
    }

    /// The value of an integer constant of at most 64 bits, read as signed.
    pub fn as_i64(&self) -> Option<i64> {
        let Type::Int(width @ 1..=64) = self.ty else { return None };
        Some((self.as_u64()? << (64 - width)).cast_signed() >> (64 - width))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Binary(BinaryOp, Value, Value),
    FNeg(Value),
    ICmp(IntPredicate, Value, Value),
    FCmp(FloatPredicate, Value, Value),
    /// To the type of the instruction or constant.
    Cast(CastOp, Value),
    Freeze(Value),
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    Phi(Vec<(Value, BlockId)>),
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        element: Value,
        index: Value,
    },
    /// An element of the mask is None for `poison` or `undef`.
    ShuffleVector {
        left: Value,
        right: Value,
        mask: Vec<Option<u32>>,
    },
    /// The indices are in range.
    ExtractValue {
        aggregate: Value,
        indices: Vec<u32>,
    },
    InsertValue {
        aggregate: Value,
        element: Value,
        indices: Vec<u32>,
    },
    Alloca {
        ty: Type,
        count: Option<Value>,
        align: Option<u64>,
    },
    Load {
        pointer: Value,
        align: Option<u64>,
        atomic: Option<Atomicity>,
    },
    Store {
        value: Value,
        pointer: Value,
        align: Option<u64>,
        atomic: Option<Atomicity>,
    },
    GetElementPtr {
        source: Type,
        pointer: Value,
        indices: Vec<Value>,
    },
    AtomicRmw {
        op: RmwOp,
        pointer: Value,
        value: Value,
        atomic: Atomicity,
    },
    /// It gives `{ T, i1 }`. The ordering is that of success.
    CmpXchg {
        pointer: Value,
        expected: Value,
        new: Value,
        atomic: Atomicity,
    },
    Fence(Atomicity),
    Call(Call),
    Ret(Option<Value>),
    Br(BlockId),
    CondBr {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// The cases are as `ValueKind::Int` has them.
    Switch {
        selector: Value,
        default: BlockId,
        cases: Vec<(u128, BlockId)>,
    },
    Unreachable,
}

impl Op {
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self, Ret(_) | Br(_) | CondBr { .. } | Switch { .. } | Unreachable)
    }

    pub fn operands(&self) -> Vec<&Value> {
        use Op::*;
        match self {
            FNeg(a) | Cast(_, a) | Freeze(a) => vec![a],
            ExtractValue { aggregate: a, .. } | Load { pointer: a, .. } => vec![a],
            CondBr { condition: a, .. } | Switch { selector: a, .. } => vec![a],
            Binary(_, a, b) | ICmp(_, a, b) | FCmp(_, a, b) => vec![a, b],
            ExtractElement { vector: a, index: b }
            | ShuffleVector { left: a, right: b, .. }
            | InsertValue { aggregate: a, element: b, .. }
            | Store { value: a, pointer: b, .. }
            | AtomicRmw { pointer: a, value: b, .. } => vec![a, b],
            Select { condition: a, if_true: b, if_false: c }
            | InsertElement { vector: a, element: b, index: c }
            | CmpXchg { pointer: a, expected: b, new: c, .. } => vec![a, b, c],
            Phi(incoming) => incoming.iter().map(|(value, _)| value).collect(),
            Alloca { count: a, .. } | Ret(a) => a.iter().collect(),
            GetElementPtr { pointer, indices, .. } => {
                [pointer].into_iter().chain(indices).collect()
            }
            Call(call) => [&call.callee].into_iter().chain(&call.arguments).collect(),
            Fence(_) | Br(_) | Unreachable => Vec::new(),
        }
    }

    /// In the order of the text, with repeats.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Br(target) => vec![*target],
            Self::CondBr { if_true, if_false, .. } => vec![*if_true, *if_false],
            Self::Switch { default, cases, .. } => {
                [*default].into_iter().chain(cases.iter().map(|case| case.1)).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Value,
    pub arguments: Vec<Value>,
    /// One for each argument.
    pub argument_attributes: Vec<Attributes>,
    pub result_attributes: Attributes,
    /// With those of its `#n` groups, but not those of the callee.
    pub attributes: Attributes,
    /// Such as `"convergencectrl"(token %0)`.
    pub bundles: Vec<(String, Vec<Value>)>,
}

impl Call {
    /// None if the call is indirect.
    pub fn function(&self) -> Option<FunctionId> {
        match self.callee.kind {
            ValueKind::Function(id) => Some(id),
            _ => None,
        }
    }
}

macro_rules! keywords {
    ($($name:ident as $case:literal { $($variant:ident)* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
        #[strum(serialize_all = $case)]
        pub enum $name { $($variant),* }
    )*};
}

keywords! {
    BinaryOp as "lowercase" {
        Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv FRem
    }
    CastOp as "lowercase" {
        Trunc ZExt SExt FpTrunc FpExt FpToUi FpToSi UiToFp SiToFp
        PtrToInt PtrToAddr IntToPtr BitCast AddrSpaceCast
    }
    IntPredicate as "lowercase" { Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle }
    FloatPredicate as "lowercase" { False Oeq Ogt Oge Olt Ole One Ord Ueq Ugt Uge Ult Ule Une Uno True }
    RmwOp as "snake_case" {
        Xchg Add Sub And Nand Or Xor Max Min Umax Umin Fadd Fsub Fmax Fmin Fmaximum Fminimum
        UincWrap UdecWrap UsubCond UsubSat
    }
    Ordering as "snake_case" { Unordered Monotonic Acquire Release AcqRel SeqCst }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atomicity {
    /// The name in `syncscope(..)`, or `singlethread`. None is the whole system.
    pub scope: Option<String>,
    pub ordering: Ordering,
}

/// The keywords between an opcode and its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub nsw: bool,
    pub nuw: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub nneg: bool,
    pub samesign: bool,
    pub inbounds: bool,
    pub nusw: bool,
    pub volatile: bool,
    pub weak: bool,
    /// `fast` sets this and all that follow.
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    pub arcp: bool,
    pub contract: bool,
    pub afn: bool,
    pub reassoc: bool,
}

/// Those of a function, a parameter, a result or an argument. Linkage, visibility and calling
/// conventions are among them, as keywords.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub Vec<Attribute>);

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    /// Such as `noundef`, or `nofpclass(nan inf)` with the text between its parentheses.
    Keyword(String, String),
    /// `"key"="value"`. The value is empty if there is none.
    Text(String, String),
    /// `byval(T)`, `sret(T)`, `elementtype(T)` and their kin.
    Typed(String, Type),
    /// `range(T low, high)`: from `low` up to but not including `high`, which may wrap.
    Range(u128, u128),
}

impl Attributes {
    pub fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|it| matches!(it, Attribute::Keyword(name, _) if name == keyword))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Text(name, value) if name == key => Some(value.as_str()),
            _ => None,
        })
    }

    pub fn typed(&self, keyword: &str) -> Option<&Type> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Typed(name, ty) if name == keyword => Some(ty),
            _ => None,
        })
    }

    /// The bytes that a pointer is said to have behind it.
    pub fn dereferenceable(&self) -> Option<u64> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Keyword(name, bytes) if name == "dereferenceable" => bytes.parse().ok(),
            _ => None,
        })
    }

    pub fn range(&self) -> Option<(u128, u128)> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Range(low, high) => Some((*low, *high)),
            _ => None,
        })
    }
}

/// Such as `!range !3`, by the name without its `!`.
pub type Attachments = Vec<(String, Metadata)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    Null,
    String(String),
    Value(Value),
    /// A key of `Module::metadata`.
    Node(u32),
    Tuple(Vec<Metadata>),
    /// Debug information, such as `!DILocation(..)`. Its fields are not kept.
    Specialized,
}

impl Metadata {
    pub fn as_value(&self) -> Option<&Value> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_u64(&self) -> Option<u64> {
        self.as_value()?.as_u64()
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }
}
