//! Expressions, by precedence climbing.

use strum::IntoEnumIterator;

use super::lexer::Kind;
use super::names::Meaning;
use super::{Parsed, Parser};
use crate::syntax::*;

fn operator<Op: IntoEnumIterator + Into<&'static str> + Copy>(spelling: &str) -> Option<Op> {
    Op::iter().find(|&op| op.into() == spelling)
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parsed<Expr> {
        self.operators(Precedence::Comma)
    }

    /// An expression that ends at a comma.
    pub(super) fn value(&mut self) -> Parsed<Expr> {
        self.operators(Precedence::Assignment)
    }

    pub(super) fn initializer(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        if !self.eat("{") {
            return self.value();
        }
        let elements = self.nested(|parser| parser.separated("}", Self::initializer))?;
        Ok(self.finish(start, ExprKind::List(elements)))
    }

    fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { node: self.node(start), kind }
    }

    /// An expression with no operator looser than `loosest` outside brackets.
    pub(super) fn operators(&mut self, loosest: Precedence) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let mut left = parser.prefixed()?;
            while parser.infix_precedence().is_some_and(|next| next >= loosest) {
                parser.sink()?;
                let kind = parser.infix(Box::new(left))?;
                left = parser.finish(start, kind);
            }
            Ok(left)
        })
    }

    fn infix_precedence(&self) -> Option<Precedence> {
        match self.peek().text {
            "?" | "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "<<=" | ">>=" | "&=" | "|=" | "^=" => {
                Some(Precedence::Assignment)
            }
            ")" | "]" | ";" => None,
            spelling => operator(spelling).map(BinaryOp::precedence),
        }
    }

    fn infix(&mut self, left: Box<Expr>) -> Parsed<ExprKind> {
        let spelling = self.advance().text;
        if let Some(op) = operator::<BinaryOp>(spelling) {
            let right = Box::new(self.operators(op.precedence().tighter())?);
            return Ok(ExprKind::Binary { op, left, right });
        }
        if let Some(op) = spelling.strip_suffix('=') {
            let value = Box::new(self.value()?);
            return Ok(ExprKind::Assign { op: operator(op), target: left, value });
        }
        let then = Box::new(self.expr()?);
        self.expect(":")?;
        Ok(ExprKind::Conditional { condition: left, then, otherwise: Box::new(self.value()?) })
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        match self.prefix_operation()? {
            Some(kind) => Ok(self.finish(start, kind)),
            None => self.postfixed(),
        }
    }

    fn prefix_operation(&mut self) -> Parsed<Option<ExprKind>> {
        let operand = |parser: &mut Self| parser.nested(Self::prefixed).map(Box::new);
        Ok(Some(if let Some(op) = operator(self.peek().text) {
            self.advance();
            ExprKind::Unary { op, operand: operand(self)? }
        } else if let Some(op) = self.step(StepOp::PreIncrement, StepOp::PreDecrement) {
            ExprKind::Step { op, target: operand(self)? }
        } else if self.at_parenthesized_type() {
            ExprKind::Cast { ty: self.parenthesized_type()?, operand: operand(self)? }
        } else if !self.eat("sizeof") {
            return Ok(None);
        } else if self.at_parenthesized_type() {
            ExprKind::SizeOfType(self.parenthesized_type()?)
        } else {
            ExprKind::SizeOf(operand(self)?)
        }))
    }

    fn step(&mut self, up: StepOp, down: StepOp) -> Option<StepOp> {
        self.eat("++").then_some(up).or_else(|| self.eat("--").then_some(down))
    }

    fn postfixed(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        let mut expr = self.primary()?;
        while matches!(self.peek().text, "." | "[" | "(" | "++" | "--") {
            self.sink()?;
            let kind = self.postfix_operation(Box::new(expr))?;
            expr = self.finish(start, kind);
        }
        Ok(expr)
    }

    fn postfix_operation(&mut self, object: Box<Expr>) -> Parsed<ExprKind> {
        if let Some(op) = self.step(StepOp::PostIncrement, StepOp::PostDecrement) {
            return Ok(ExprKind::Step { op, target: object });
        }
        if self.eat("[") {
            let index = Box::new(self.expr()?);
            self.expect("]")?;
            return Ok(ExprKind::Index { object, index });
        }
        if !self.eat(".") {
            return Err(self.unsupported("a call of something other than a name"));
        }
        let template = self.eat("template")
            || self.names.meaning(self.peek().text, true) == Meaning::FunctionTemplate;
        let method = self.path(template)?;
        if self.at("(") {
            Ok(ExprKind::MethodCall { object, method, arguments: self.arguments()? })
        } else if method.scopes.is_empty() && method.arguments.is_empty() {
            Ok(ExprKind::Member { object, name: method.name })
        } else {
            Err(self.unsupported("a field named with `::` or `<>`"))
        }
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.expect("(")?;
        self.separated(")", Self::value)
    }

    pub(super) fn parenthesized(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let expr = self.expr()?;
        self.expect(")")?;
        Ok(expr)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        if self.at("(") {
            return self.parenthesized();
        }
        let start = self.peek().span;
        let kind = match self.meaning(0) {
            Some(meaning) => self.named(meaning),
            None if self.peek().kind == Kind::String => Ok(self.string()),
            None => self.literal().map(ExprKind::Literal),
        }?;
        Ok(self.finish(start, kind))
    }

    fn named(&mut self, meaning: Meaning) -> Parsed<ExprKind> {
        if meaning == Meaning::Type {
            return Ok(ExprKind::Construct { ty: self.ty()?, arguments: self.arguments()? });
        }
        let path = self.path(meaning == Meaning::FunctionTemplate)?;
        if self.at("(") {
            Ok(ExprKind::Call { function: path, arguments: self.arguments()? })
        } else {
            Ok(ExprKind::Name(path))
        }
    }

    /// Strings in a row are one.
    fn string(&mut self) -> ExprKind {
        let mut text = String::new();
        while self.peek().kind == Kind::String {
            let quoted = self.advance().text;
            text += &quoted[1..quoted.len() - 1];
        }
        ExprKind::String(text)
    }

    fn literal(&mut self) -> Parsed<Literal> {
        let token = self.peek();
        let literal = match (token.kind, token.text) {
            (Kind::Integer, text) => integer(text),
            (Kind::Float, _) if self.ahead(1).text == "#" => return Err(self.unsupported("`#INF`")),
            (Kind::Float, text) => float(text),
            (_, "true") => Some(Literal::Bool(true)),
            (_, "false") => Some(Literal::Bool(false)),
            _ => return Err(self.expected("an expression")),
        };
        let literal = literal.ok_or_else(|| self.invalid("this number is malformed or too large"));
        self.advance();
        literal
    }
}

fn integer(text: &str) -> Option<Literal> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', _, ..] => (number, 8),
        _ => (number, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    Some(Literal::Integer { value, suffix: text[number.len()..].parse().ok()?, hex: radix != 10 })
}

fn float(text: &str) -> Option<Literal> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let value = number.parse::<f64>().ok().filter(|value| value.is_finite())?;
    Some(Literal::Float { bits: value.to_bits(), suffix: text[number.len()..].parse().ok()? })
}
