//! Types and names.

use super::lexer::Kind;
use super::names::{self, Meaning};
use super::{Parsed, Parser};
use crate::numeric::Scalar;
use crate::syntax::*;

impl Parser<'_> {
    /// How far off the last name is, if something like `a::b::c` begins at `distance`.
    fn last_name(&self, distance: usize) -> Option<usize> {
        let mut last = distance + usize::from(self.ahead(distance).text == "::");
        while self.is_name(last) && self.ahead(last + 1).text == "::" {
            last += 2;
        }
        self.is_name(last).then_some(last)
    }

    /// What the path that begins at `distance` stands for.
    pub(super) fn meaning(&self, distance: usize) -> Option<Meaning> {
        let last = self.last_name(distance)?;
        Some(self.names.meaning(self.ahead(last).text, last > distance))
    }

    /// How far off the token after a type is, if one begins at `distance`.
    pub(super) fn after_type(&self, distance: usize) -> Option<usize> {
        self.meaning(distance).filter(|&meaning| meaning == Meaning::Type)?;
        let last = self.last_name(distance)?;
        match self.ahead(last + 1).text {
            "<" => self.after_angles(last + 1),
            _ if self.is_unsigned_pair(last) => Some(last + 2),
            _ => Some(last + 1),
        }
    }

    fn after_angles(&self, open: usize) -> Option<usize> {
        let (mut angles, mut parentheses) = (0, 0);
        for distance in open.. {
            match self.ahead(distance).text {
                "" | ";" => break,
                "(" => parentheses += 1,
                ")" => parentheses -= 1,
                _ if parentheses > 0 => {}
                "<" => angles += 1,
                ">" => angles -= 1,
                ">>" => angles -= 2,
                _ => {}
            }
            if angles <= 0 {
                return Some(distance + 1);
            }
        }
        None
    }

    fn is_unsigned_pair(&self, distance: usize) -> bool {
        self.ahead(distance).text == "unsigned"
            && names::numeric(self.ahead(distance + 1).text).is_some()
    }

    /// Whether a variable or a function is declared here. Two names in a row always are, so that
    /// the checker can name a type that nobody knows.
    pub(super) fn at_declaration(&self) -> bool {
        let after = self.after_type(0).or(self.last_name(0).map(|last| last + 1));
        self.at_modifier()
            || self.at("typename")
            || after.is_some_and(|after| self.is_name(after))
            || (self.meaning(0) == Some(Meaning::Value)
                && self.ahead(1).text == "<"
                && self.peek().text.starts_with(char::is_uppercase)
                && self.after_angles(1).is_some_and(|after| self.is_name(after)))
    }

    /// Whether `(T)` or `(T[2])` is next.
    pub(super) fn at_parenthesized_type(&self) -> bool {
        let closes = |after| matches!(self.ahead(after).text, ")" | "[");
        self.at("(")
            && (self.after_type(1).is_some_and(closes)
                || matches!(self.ahead(1).text, "const" | "row_major" | "column_major"))
    }

    pub(super) fn parenthesized_type(&mut self) -> Parsed<Type> {
        self.expect("(")?;
        let ty = self.unnamed_type()?;
        self.expect(")")?;
        Ok(ty)
    }

    /// A type with its lengths and no name before them, as in a cast.
    fn unnamed_type(&mut self) -> Parsed<Type> {
        if self.at_modifier() {
            return Err(self.unsupported(&format!("`{}` in this place", self.peek().text)));
        }
        let element = self.ty()?;
        self.lengths(element)
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.eat("typename");
        if self.at("unsigned") {
            return self.unsigned();
        }
        if self.eat("void") {
            return Ok(Type::Void);
        }
        if let Some(numeric) = names::numeric(self.peek().text) {
            self.advance();
            return Ok(numeric.into());
        }
        if self.peek().kind != Kind::Word && !self.at("::") {
            return Err(self.expected("a type"));
        }
        self.path(true).map(Type::Named)
    }

    fn unsigned(&mut self) -> Parsed<Type> {
        self.advance();
        let Some(signed) = names::numeric(self.peek().text) else {
            return Ok(Scalar::Uint.into());
        };
        let scalar = match signed.scalar {
            Scalar::Int16 => Scalar::Uint16,
            Scalar::Int => Scalar::Uint,
            Scalar::Int64 => Scalar::Uint64,
            Scalar::Min16Int => Scalar::Min16Uint,
            scalar if scalar.is_unsigned_integer() => scalar,
            _ => return Err(self.invalid("only an integer type can be `unsigned`")),
        };
        self.advance();
        Ok(signed.with_scalar(scalar).into())
    }

    /// Makes an array of `element` for each `[n]` that is next.
    pub(super) fn lengths(&mut self, element: Type) -> Parsed<Type> {
        if !self.eat("[") {
            return Ok(element);
        }
        self.nested(|parser| {
            let length = if parser.at("]") { None } else { Some(Box::new(parser.expr()?)) };
            parser.expect("]")?;
            Ok(Type::Array { element: Box::new(parser.lengths(element)?), length })
        })
    }

    /// A name with its scopes and, if it may be a `template`, its arguments.
    pub(super) fn path(&mut self, template: bool) -> Parsed<Path> {
        let mut scopes = Vec::from_iter(self.eat("::").then(String::new));
        while self.is_name(0) && self.ahead(1).text == "::" {
            scopes.push(self.advance().text.into());
            self.advance();
        }
        let name = if self.eat("operator") { self.operator_name()? } else { self.name()?.into() };
        let mut arguments = Vec::new();
        if template && self.eat("<") {
            arguments = self.nested(|parser| parser.separated(">", Self::template_argument))?;
            if self.at("::") {
                return Err(self.unsupported("a member of a template named with `::`"));
            }
        }
        Ok(Path { scopes, name, arguments })
    }

    fn operator_name(&mut self) -> Parsed<String> {
        if self.peek().kind != Kind::Punctuation {
            return Err(self.unsupported("a conversion operator"));
        }
        let symbol = self.advance().text;
        let close = if matches!(symbol, "(" | "[") { self.advance().text } else { "" };
        Ok(format!("operator{symbol}{close}"))
    }

    fn template_argument(&mut self) -> Parsed<TemplateArgument> {
        if let Ok(modifier @ (Modifier::RowMajor | Modifier::ColumnMajor)) =
            self.peek().text.parse()
        {
            self.advance();
            return Ok(TemplateArgument::Oriented(modifier, self.unnamed_type()?));
        }
        let is_type = self.after_type(0).is_some_and(|after| self.ahead(after).text != "(");
        if is_type || self.at_modifier() {
            self.unnamed_type().map(TemplateArgument::Type)
        } else {
            self.operators(Precedence::Sum).map(TemplateArgument::Value)
        }
    }
}
