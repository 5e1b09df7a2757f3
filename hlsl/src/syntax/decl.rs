//! Programs and their declarations.

use strum::{Display, EnumString};

use super::{Block, Expr, Node, Path, Type};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub declarations: Vec<Declaration>,
}

/// What may stand in a program, a namespace, a struct or a `cbuffer`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Declaration {
    Variable(Variable),
    Function(Function),
    Struct(Struct),
    Enum(Enum),
    Typedef(Typedef),
    Namespace(Namespace),
    ConstantBuffer(ConstantBuffer),
}

/// `[unroll(4)]`, or with a `namespace` `[[vk::binding(0)]]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub namespace: Option<String>,
    pub name: String,
    pub arguments: Vec<Expr>,
}

impl Attribute {
    pub fn new(name: impl Into<String>, arguments: Vec<Expr>) -> Self {
        Self { namespace: None, name: name.into(), arguments }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Modifier {
    Export,
    Extern,
    Inline,
    Static,
    Groupshared,
    Globallycoherent,
    Uniform,
    Precise,
    In,
    Out,
    Inout,
    Const,
    RowMajor,
    ColumnMajor,
    Snorm,
    Unorm,
    Nointerpolation,
    Noperspective,
    Linear,
    Centroid,
    Sample,
    Point,
    Line,
    Triangle,
    Lineadj,
    Triangleadj,
    Vertices,
    Indices,
    Primitives,
    Payload,
}

impl Modifier {
    /// Whether it is about an entry point's inputs and outputs. Elsewhere the word may be a name.
    pub fn is_for_an_interface(self) -> bool {
        self >= Self::Nointerpolation
    }
}

/// What follows a colon in a declaration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Annotation {
    /// `SV_GroupIndex`.
    Semantic(String),
    /// `register(u1, space2)`.
    Register { class: char, slot: u32, space: u32 },
    /// `register(space2)`, which leaves the register to the compiler.
    Space(u32),
    /// `packoffset(c1.y)` is register 1, component 1.
    PackOffset { register: u32, component: u8 },
    /// The width of a bit-field.
    Bits(Expr),
}

/// A global, local, parameter or field. A parameter's `initializer` is its default argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub node: Node,
    pub attributes: Vec<Attribute>,
    pub modifiers: Vec<Modifier>,
    pub ty: Type,
    /// Scoped only where a static member is defined outside its struct. Empty if unnamed.
    pub name: Path,
    pub annotations: Vec<Annotation>,
    pub initializer: Option<Expr>,
}

impl Variable {
    pub fn new(ty: impl Into<Type>, name: impl Into<String>, initializer: Option<Expr>) -> Self {
        Self {
            node: Node::default(),
            attributes: Vec::new(),
            modifiers: Vec::new(),
            ty: ty.into(),
            name: Path::new(name),
            annotations: Vec::new(),
            initializer,
        }
    }

    pub fn has(&self, modifier: Modifier) -> bool {
        self.modifiers.contains(&modifier)
    }
}

/// A function or a method.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub node: Node,
    pub template: Vec<TemplateParameter>,
    pub attributes: Vec<Attribute>,
    pub modifiers: Vec<Modifier>,
    pub result: Type,
    /// Scoped only where a method is defined outside its struct. `operator+` is a name too.
    pub name: Path,
    pub parameters: Vec<Variable>,
    /// Of the result.
    pub semantic: Option<String>,
    /// `None` in a prototype.
    pub body: Option<Block>,
}

impl Function {
    pub fn new(
        result: Type,
        name: impl Into<String>,
        parameters: Vec<Variable>,
        body: Block,
    ) -> Self {
        Self {
            node: Node::default(),
            template: Vec::new(),
            attributes: Vec::new(),
            modifiers: Vec::new(),
            result,
            name: Path::new(name),
            parameters,
            semantic: None,
            body: Some(body),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TemplateParameter {
    pub name: String,
    /// The type of a value parameter such as `int N`; `None` for `typename T`.
    pub value_type: Option<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub node: Node,
    pub template: Vec<TemplateParameter>,
    /// Spelled `class`, which means the same in HLSL.
    pub class: bool,
    pub name: String,
    pub bases: Vec<Type>,
    pub members: Vec<Declaration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    pub node: Node,
    /// `enum class`.
    pub scoped: bool,
    pub name: String,
    pub underlying: Option<Type>,
    pub enumerators: Vec<Enumerator>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enumerator {
    pub name: String,
    pub value: Option<Expr>,
}

/// `typedef T name;` or `using name = T;`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Typedef {
    pub node: Node,
    pub modifiers: Vec<Modifier>,
    pub ty: Type,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Namespace {
    pub node: Node,
    pub name: String,
    pub declarations: Vec<Declaration>,
}

/// A `cbuffer` block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantBuffer {
    pub node: Node,
    pub attributes: Vec<Attribute>,
    pub name: String,
    pub annotations: Vec<Annotation>,
    pub members: Vec<Declaration>,
}
