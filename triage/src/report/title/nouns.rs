//! Variables and other declarations in words, such as "a `row_major uint2x2` in a `cbuffer`".

use std::collections::HashMap;

use hlslsmith_hlsl::feature::{Construct, features};
use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::{Annotation, Expr, ExprKind, NodeId, Program, Variable};
use hlslsmith_hlsl::typed::{Checked, StructType, Type};

use super::message::code;

pub(super) const PLAIN: &str = "a `uint`";
const BIT_FIELDS: &str = "a struct with bit-fields";

pub(super) struct Nouns<'a> {
    checked: &'a Checked,
    variables: HashMap<NodeId, &'a Variable>,
    /// What each declaration is, beyond what its modifiers say.
    constructs: Vec<(NodeId, Construct)>,
}

impl<'a> Visit<'a> for Nouns<'a> {
    fn variable(&mut self, variable: &'a Variable) {
        self.variables.insert(variable.node.id, variable);
    }
}

impl<'a> Nouns<'a> {
    pub fn of(program: &'a Program, checked: &'a Checked) -> Self {
        let constructs =
            features(program, checked).into_iter().map(|(node, it)| (node, it.construct));
        let mut nouns =
            Self { checked, variables: HashMap::new(), constructs: constructs.collect() };
        nouns.program(program);
        nouns
    }

    fn is(&self, variable: &Variable, construct: Construct) -> bool {
        self.constructs.contains(&(variable.node.id, construct))
    }

    fn declaration_of(&self, expr: &Expr) -> Option<&'a Variable> {
        self.variables.get(&self.checked.declaration_of(expr.node.id)?).copied()
    }

    pub fn variable(&self, variable: &Variable) -> String {
        let modifiers: String = variable.modifiers.iter().map(|it| format!("{it} ")).collect();
        let noun = match self.checked.type_of(variable.node.id) {
            _ if variable.annotations.iter().any(|it| matches!(it, Annotation::Bits(_))) => {
                return BIT_FIELDS.into();
            }
            Some(ty) if matches!(ty.innermost(), Type::Resource(_)) => {
                let array = if matches!(ty, Type::Array(_)) { "[]" } else { "" };
                let mut written = &variable.ty;
                while let hlslsmith_hlsl::syntax::Type::Array { element, .. } = written {
                    written = element;
                }
                with_article(&code(&format!("{written}{array}")))
            }
            Some(ty) => of_type(ty, &modifiers),
            None => with_article(&code(&format!("{modifiers}{}", variable.ty))),
        };
        let in_cbuffer = [Construct::Uniform, Construct::StaticInCbuffer];
        match in_cbuffer.into_iter().any(|construct| self.is(variable, construct)) {
            true => noun + " in a `cbuffer`",
            false if self.is(variable, Construct::StaticLocal) => noun + " local",
            false => noun,
        }
    }

    /// The variable or the field that an expression names.
    pub fn place(&self, expr: &Expr) -> Option<String> {
        let variable = self.declaration_of(expr)?;
        let (mut noun, outer) = (self.variable(variable), root(expr));
        let mut role = " member";
        // A plain field says less than what it is a part of.
        if let (PLAIN, ExprKind::Member { .. }, Some(whole)) =
            (&*noun, &expr.kind, self.checked.type_of(outer.node.id))
        {
            let element =
                if let Type::Resource(it) = whole.innermost() { &it.element } else { whole };
            (noun, role) = (of_type(element, ""), "");
        }
        Some(match (&expr.kind, self.checked.type_of(outer.node.id).map(Type::innermost)) {
            (ExprKind::Name(_), _) => noun,
            (_, Some(Type::Resource(resource))) => {
                format!("{noun} in {}", with_article(&code(&resource.kind.to_string())))
            }
            _ if self.declaration_of(outer).is_some_and(|it| self.is(it, Construct::Uniform)) => {
                noun + " in a struct in a `cbuffer`"
            }
            _ if noun == BIT_FIELDS => noun,
            _ => noun + role,
        })
    }

    /// For an expression whose own text would say too little. It may initialise `declared`.
    pub fn in_place_of(&self, expr: &Expr, declared: Option<&Variable>) -> Option<String> {
        let typed = |expr: &Expr| Some(of_type(self.checked.type_of(expr.node.id)?, ""));
        let ty = self.checked.type_of(expr.node.id);
        match &expr.kind {
            ExprKind::List(_) => {
                Some(format!("an initialiser list for {}", self.variable(declared?)))
            }
            ExprKind::Name(_) => self.place(expr),
            ExprKind::Cast { operand, .. } if matches!(ty?.innermost(), Type::Struct(_)) => {
                let from = self.place(operand).or_else(|| typed(operand))?;
                Some(format!("a cast of {from} to {}", typed(expr)?))
            }
            _ => None,
        }
    }

    /// Whether it is a variable or a part of one.
    pub fn is_place(&self, expr: &Expr) -> bool {
        matches!(root(expr).kind, ExprKind::Name(_))
    }

    pub fn is_in_resource(&self, expr: &Expr) -> bool {
        matches!(
            self.checked.type_of(root(expr).node.id).map(Type::innermost),
            Some(Type::Resource(_))
        )
    }

    /// `None` for what says nothing without the code that uses it.
    pub fn declaration(
        &self,
        node: NodeId,
        construct: Construct,
        variable: Option<&Variable>,
    ) -> Option<String> {
        use Construct::*;
        let noun = || variable.map(|variable| self.variable(variable));
        let text = match construct {
            Parameter(_) | ResourceParameter => return Some(noun()? + " parameter"),
            ExportedParameter(_) => return Some(noun()? + " parameter of a non-`static` function"),
            StaticMember => return Some(noun()? + " member"),
            ResourceLocal => return Some(noun()? + " local"),
            StageInput => return Some(noun()? + " input"),
            StageOutput => return Some(noun()? + " output"),
            OutOfLine => "an out-of-line definition",
            Base => "a derived struct",
            SeveralBases => "a struct with several bases",
            Enum => "an `enum`",
            Typedef => "a `typedef`",
            Namespace => "a `namespace`",
            EmptyArray => "an array of length 0",
            UnboundedArray => "an unbounded array of buffers",
            ExportedHelper => "a non-`static` function",
            Method => match self.checked.type_of(node).filter(|ty| ty.components() > 1) {
                Some(result) => {
                    return Some(format!("a method that returns {}", of_type(result, "")));
                }
                None => "a method",
            },
            Template => "a template",
            Prototype => "a prototype",
            EntryPrototype => "a prototype of the entry point",
            DefaultArgument => "a default argument",
            Overload => "an overloaded function",
            ResourceResult => "a function that returns a buffer",
            Field | Resource(_) | Uninitialised | ZeroInitialiser | ConstantInitialiser => {
                return None;
            }
            _ => return noun(),
        };
        Some(text.into())
    }
}

fn root(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Member { object, .. } | ExprKind::Index { object, .. } => root(object),
        _ => expr,
    }
}

/// `modifiers` end in a space. A struct's name says nothing, so its oddest member is named.
pub(super) fn of_type(ty: &Type, modifiers: &str) -> String {
    let Type::Struct(structure) = ty.innermost() else {
        return with_article(&code(&format!("{modifiers}{ty}")));
    };
    let modifiers = if modifiers.is_empty() { String::new() } else { code(modifiers.trim()) + " " };
    match ty {
        Type::Array(_) => with_article(&format!("{modifiers}array of structs")),
        _ if structure.fields.iter().any(|field| field.bits.is_some()) => BIT_FIELDS.into(),
        _ => with_article(&format!("{modifiers}struct{}", oddest_member(structure))),
    }
}

fn oddest_member(structure: &StructType) -> String {
    let oddness = |ty: &&Type| match ty.numeric() {
        Some(it) => 2 * u8::from(it.scalar != Scalar::Uint) + u8::from(it.shape != Shape::Scalar),
        None => 1,
    };
    let types = structure.fields.iter().map(|field| &field.ty);
    match types.filter(|ty| oddness(ty) > 0).max_by_key(oddness) {
        Some(ty) if matches!(ty.innermost(), Type::Struct(_)) => " of structs".into(),
        Some(ty) => format!(" with {}", of_type(ty, "")),
        None => String::new(),
    }
}

pub(super) fn with_article(noun: &str) -> String {
    let word = noun.trim_start_matches(['`', '[']);
    // As it is spoken: "a uint", "an unroll", "an RWBuffer".
    let has_vowel =
        word.starts_with(['a', 'e', 'i', 'o']) || word.starts_with("RW") || word.starts_with("unr");
    format!("{} {noun}", if has_vowel { "an" } else { "a" })
}
