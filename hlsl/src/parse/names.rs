//! Which names are types or templates. `(a) - b` and `a < b > (c)` cannot be read without knowing.

use std::collections::HashMap;

use crate::case::ResourceKind;
use crate::numeric::{Numeric, Scalar, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Type,
    FunctionTemplate,
    Value,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// For each name, its declarations from the outermost to the innermost.
    visible: HashMap<&'a str, Vec<Meaning>>,
    /// The names in `visible`, in the order of their declarations.
    declared: Vec<&'a str>,
    /// Members of structs and namespaces, without regard to whose they are.
    members: HashMap<&'a str, Meaning>,
}

/// Where a scope began.
pub(super) struct Scope(usize);

impl<'a> Names<'a> {
    pub(super) fn declare(&mut self, name: &'a str, meaning: Meaning) {
        self.visible.entry(name).or_default().push(meaning);
        self.declared.push(name);
    }

    pub(super) fn open(&self) -> Scope {
        Scope(self.declared.len())
    }

    pub(super) fn close(&mut self, scope: Scope) {
        for name in self.declared.split_off(scope.0) {
            self.visible.get_mut(name).and_then(Vec::pop);
        }
    }

    /// Closes a struct or namespace, whose names can still be reached.
    pub(super) fn close_members(&mut self, scope: Scope) {
        for name in &self.declared[scope.0..] {
            self.members.extend(self.visible[name].last().map(|&meaning| (*name, meaning)));
        }
        self.close(scope);
    }

    /// Whether it is a value that was declared before the last name, which `T a : a` is not.
    pub(super) fn is_value(&self, name: &str) -> bool {
        self.declared.last() != Some(&name)
            && self.visible.get(name).and_then(|it| it.last()) == Some(&Meaning::Value)
    }

    /// `qualified` says that the name follows `::` or `.`.
    pub(super) fn meaning(&self, name: &str, qualified: bool) -> Meaning {
        let visible = self.visible.get(name).and_then(|meanings| meanings.last());
        let member = self.members.get(name);
        let declared = if qualified { member.or(visible) } else { visible.or(member) };
        declared.copied().unwrap_or_else(|| built_in(name))
    }
}

fn built_in(name: &str) -> Meaning {
    match name {
        "void"
        | "unsigned"
        | "vector"
        | "matrix"
        | "int8_t4_packed"
        | "uint8_t4_packed"
        | "AppendStructuredBuffer"
        | "ConsumeStructuredBuffer" => Meaning::Type,
        _ if is_object(name) => Meaning::Type,
        "Load" | "Store" => Meaning::FunctionTemplate,
        _ if numeric(name).is_some() || name.parse::<ResourceKind>().is_ok() => Meaning::Type,
        _ => Meaning::Value,
    }
}

/// Whether it names a built-in type that is neither a number nor a buffer.
fn is_object(name: &str) -> bool {
    let texture =
        ["RW", "RasterizerOrdered", "Feedback"].iter().find_map(|it| name.strip_prefix(it));
    let dimensions = ["Texture1D", "Texture2D", "Texture3D", "TextureCube"];
    dimensions.iter().any(|it| {
        texture
            .unwrap_or(name)
            .strip_prefix(it)
            .is_some_and(|rest| ["", "Array", "MS", "MSArray"].contains(&rest))
    }) || ["SamplerState", "SamplerComparisonState", "RayDesc", "RayQuery"].contains(&name)
}

/// The type that a name such as `uint`, `float16_t3` or `bool2x4` stands for.
pub(super) fn numeric(name: &str) -> Option<Numeric> {
    let (scalar, shape) = match name.as_bytes() {
        [scalar @ .., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (scalar, Shape::Matrix { rows: rows - b'0', columns: columns - b'0' })
        }
        [scalar @ .., length @ b'1'..=b'4'] => (scalar, Shape::Vector(length - b'0')),
        scalar => (scalar, Shape::Scalar),
    };
    let scalar = match &name[..scalar.len()] {
        "int32_t" => Scalar::Int,
        "uint32_t" | "dword" => Scalar::Uint,
        "float16_t" => Scalar::Half,
        "float32_t" => Scalar::Float,
        "float64_t" => Scalar::Double,
        scalar => scalar.parse().ok()?,
    };
    Some(Numeric::new(scalar, shape))
}

/// Words that cannot name anything.
pub(super) fn is_keyword(word: &str) -> bool {
    #[rustfmt::skip]
    const KEYWORDS: [&str; 30] = [
        "break", "case", "cbuffer", "class", "const", "continue", "default", "discard", "do", "else", "enum",
        "false", "for", "groupshared", "if", "in", "inout", "namespace", "operator", "out",
        "return", "sizeof", "static", "struct", "switch", "template", "true", "typedef", "using",
        "while",
    ];
    KEYWORDS.contains(&word) || is_unsupported_keyword(word)
}

/// Words of HLSL, or of its next version, for which the tree has no place.
pub(super) fn is_unsupported_keyword(word: &str) -> bool {
    #[rustfmt::skip]
    const KEYWORDS: [&str; 19] = [
        "_Static_assert", "__decltype", "auto", "constexpr", "decltype", "friend",
        "interface", "long", "private", "protected", "public",
        "reordercoherent", "short", "signed", "static_assert", "static_cast", "tbuffer", "union",
        "volatile",
    ];
    KEYWORDS.contains(&word)
}
