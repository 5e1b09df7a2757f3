//! Expressions.

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use super::{Node, Path, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub node: Node,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    Literal(Literal),
    /// As written between its quotes. It stands in attributes, and in calls of `printf`.
    String(String),
    /// A variable, an enumerator or `this`.
    Name(Path),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// `++` or `--`.
    Step {
        op: StepOp,
        target: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `=`, or with `op` a compound assignment.
    Assign {
        op: Option<BinaryOp>,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `(T)x`.
    Cast {
        ty: Type,
        operand: Box<Expr>,
    },
    /// `T(a, b)`.
    Construct {
        ty: Type,
        arguments: Vec<Expr>,
    },
    /// A call of a function or an intrinsic.
    Call {
        function: Path,
        arguments: Vec<Expr>,
    },
    MethodCall {
        object: Box<Expr>,
        method: Path,
        arguments: Vec<Expr>,
    },
    /// A field, or a vector or matrix swizzle.
    Member {
        object: Box<Expr>,
        name: String,
    },
    Index {
        object: Box<Expr>,
        index: Box<Expr>,
    },
    /// `{ a, b }`, in an initialiser only.
    List(Vec<Expr>),
    /// `sizeof(T)`.
    SizeOfType(Type),
    /// `sizeof x`.
    SizeOf(Box<Expr>),
}

/// Never negative: a minus sign is an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Bool(bool),
    /// `hex` also stands for octal: both may take an unsigned type without a suffix.
    Integer {
        value: u64,
        suffix: IntegerSuffix,
        hex: bool,
    },
    /// `bits` are those of an `f64`, before rounding to the suffix's type.
    Float {
        bits: u64,
        suffix: FloatSuffix,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum IntegerSuffix {
    #[strum(serialize = "")]
    None,
    U,
    L,
    #[strum(to_string = "ul", serialize = "lu")]
    Ul,
    Ll,
    #[strum(to_string = "ull", serialize = "llu")]
    Ull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum FloatSuffix {
    #[strum(serialize = "")]
    None,
    H,
    F,
    L,
}

/// Converts into its spelling, as the other operators do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, IntoStaticStr)]
pub enum UnaryOp {
    #[strum(serialize = "+")]
    Plus,
    #[strum(serialize = "-")]
    Negate,
    #[strum(serialize = "!")]
    Not,
    #[strum(serialize = "~")]
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter)]
pub enum StepOp {
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, IntoStaticStr)]
pub enum BinaryOp {
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    #[strum(serialize = "&")]
    BitAnd,
    #[strum(serialize = "|")]
    BitOr,
    #[strum(serialize = "^")]
    BitXor,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterEqual,
    #[strum(serialize = "&&")]
    LogicalAnd,
    #[strum(serialize = "||")]
    LogicalOr,
    #[strum(serialize = ",")]
    Comma,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Self { node: Node::default(), kind }
    }
}

impl From<Literal> for Expr {
    fn from(literal: Literal) -> Self {
        ExprKind::Literal(literal).into()
    }
}

impl Expr {
    pub fn name(name: impl Into<String>) -> Self {
        ExprKind::Name(Path::new(name)).into()
    }

    /// An unsuffixed integer, for lengths, constant indices and attribute arguments.
    pub fn count(value: u32) -> Self {
        Literal::Integer { value: value.into(), suffix: IntegerSuffix::None, hex: false }.into()
    }

    pub fn uint(value: u32) -> Self {
        Literal::Integer { value: value.into(), suffix: IntegerSuffix::U, hex: false }.into()
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Self {
        ExprKind::Unary { op, operand: Box::new(operand) }.into()
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Self {
        ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }.into()
    }

    pub fn assign(op: Option<BinaryOp>, target: Expr, value: Expr) -> Self {
        ExprKind::Assign { op, target: Box::new(target), value: Box::new(value) }.into()
    }

    pub fn construct(ty: impl Into<Type>, arguments: Vec<Expr>) -> Self {
        ExprKind::Construct { ty: ty.into(), arguments }.into()
    }

    pub fn call(function: impl Into<String>, arguments: Vec<Expr>) -> Self {
        ExprKind::Call { function: Path::new(function), arguments }.into()
    }

    pub fn cast(self, ty: impl Into<Type>) -> Self {
        ExprKind::Cast { ty: ty.into(), operand: Box::new(self) }.into()
    }

    pub fn member(self, name: impl Into<String>) -> Self {
        ExprKind::Member { object: Box::new(self), name: name.into() }.into()
    }

    pub fn at(self, index: Expr) -> Self {
        ExprKind::Index { object: Box::new(self), index: Box::new(index) }.into()
    }
}
