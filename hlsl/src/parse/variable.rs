//! Variables, and the attributes, modifiers and annotations around a declared name.

use super::lexer::Kind;
use super::names::Meaning;
use super::{Parsed, Parser};
use crate::syntax::*;

/// What the names of one declaration have in common.
#[derive(Clone)]
pub(super) struct Specifiers {
    pub start: Span,
    pub attributes: Vec<Attribute>,
    pub modifiers: Vec<Modifier>,
    pub ty: Type,
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat("[") {
            let doubled = self.eat("[");
            attributes.extend(self.separated("]", Self::attribute)?.into_iter().flatten());
            if doubled {
                self.expect("]")?;
            }
        }
        Ok(attributes)
    }

    /// `None` for a root signature, which every resource that is added or removed would have to be in.
    fn attribute(&mut self) -> Parsed<Option<Attribute>> {
        let Path { mut scopes, name, .. } = self.path(false)?;
        if name.eq_ignore_ascii_case("RootSignature") {
            while !matches!(self.advance().text, ")" | "") {}
            return Ok(None);
        }
        let arguments = if self.at("(") { self.arguments()? } else { Vec::new() };
        Ok(Some(Attribute { namespace: scopes.pop(), name, arguments }))
    }

    pub(super) fn at_modifier(&self) -> bool {
        self.modifier().is_some()
    }

    fn modifier(&self) -> Option<Modifier> {
        let is_a_name =
            |it: &Modifier| it.is_for_an_interface() && self.ahead(1).kind != Kind::Word;
        self.peek().text.parse().ok().filter(|it| !is_a_name(it))
    }

    pub(super) fn modifiers(&mut self, modifiers: &mut Vec<Modifier>) {
        while let Some(modifier) = self.modifier() {
            if !modifiers.contains(&modifier) {
                modifiers.push(modifier);
            }
            self.advance();
        }
    }

    /// Modifiers and a type. A struct or enum that is defined on the spot goes into `defined`.
    pub(super) fn specifiers(
        &mut self,
        attributes: Vec<Attribute>,
        defined: &mut Vec<Declaration>,
    ) -> Parsed<Specifiers> {
        let start = self.peek().span;
        let mut modifiers = Vec::new();
        self.modifiers(&mut modifiers);
        let ty = match self.peek().text {
            "struct" | "class" => self.structure(Vec::new(), defined),
            "enum" => self.enumeration(defined),
            _ => self.ty(),
        }?;
        self.modifiers(&mut modifiers);
        Ok(Specifiers { start, attributes, modifiers, ty })
    }

    /// The name that a declaration introduces.
    pub(super) fn declared_name(&mut self, meaning: Meaning) -> Parsed<Path> {
        if self.is_name(0) && self.ahead(1).text != "::" {
            self.names.declare(self.peek().text, meaning);
        }
        self.path(false)
    }

    /// All that follows the name of a variable.
    pub(super) fn variable(&mut self, specifiers: Specifiers, name: Path) -> Parsed<Variable> {
        let Specifiers { start, attributes, modifiers, ty } = specifiers;
        let ty = self.lengths(ty)?;
        let annotations = self.annotations()?;
        let initializer = if self.eat("=") { Some(self.initializer()?) } else { None };
        let node = self.node(start);
        Ok(Variable { node, attributes, modifiers, ty, name, annotations, initializer })
    }

    /// A name if one is next, as it need not be for a parameter or a bit-field.
    pub(super) fn optional_name(&mut self) -> Parsed<Path> {
        if self.is_name(0) { self.declared_name(Meaning::Value) } else { Ok(Path::new("")) }
    }

    pub(super) fn annotations(&mut self) -> Parsed<Vec<Annotation>> {
        let mut annotations = Vec::new();
        while self.eat(":") {
            annotations.push(if self.eat("register") {
                self.register()?
            } else if self.eat("packoffset") {
                self.pack_offset()?
            } else if self.is_name(0) && !self.names.is_value(self.peek().text) {
                Annotation::Semantic(self.advance().text.into())
            } else {
                Annotation::Bits(self.operators(Precedence::LogicalOr)?)
            });
        }
        Ok(annotations)
    }

    /// The number in a word such as `space2`.
    fn numbered(&mut self, prefix: &str) -> Parsed<u32> {
        let word = self.peek().text.to_ascii_lowercase();
        let number = word.strip_prefix(prefix).and_then(|digits| digits.parse().ok());
        let number = number.ok_or_else(|| self.expected(&format!("`{prefix}` and a number")))?;
        self.advance();
        Ok(number)
    }

    fn register(&mut self) -> Parsed<Annotation> {
        self.expect("(")?;
        let word = self.peek().text.to_ascii_lowercase();
        if word.starts_with("space") {
            let space = self.numbered("space")?;
            return self.expect(")").map(|()| Annotation::Space(space));
        }
        let class = word.chars().next().filter(|class| "bcstu".contains(*class));
        let class = class.ok_or_else(|| self.expected("a register such as `u0`"))?;
        let slot = self.numbered(&class.to_string())?;
        let space = if self.eat(",") { self.numbered("space")? } else { 0 };
        self.expect(")")?;
        Ok(Annotation::Register { class, slot, space })
    }

    fn pack_offset(&mut self) -> Parsed<Annotation> {
        self.expect("(")?;
        let register = self.numbered("c")?;
        let mut component = 0;
        if self.eat(".") {
            let found = (0..).zip(["x", "y", "z", "w", "r", "g", "b", "a"]).find(|c| self.eat(c.1));
            component = found.ok_or_else(|| self.expected("`x`, `y`, `z` or `w`"))?.0 % 4;
        }
        self.expect(")")?;
        Ok(Annotation::PackOffset { register, component })
    }
}
