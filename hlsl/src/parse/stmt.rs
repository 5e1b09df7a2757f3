//! Statements.

use super::{Parsed, Parser};
use crate::syntax::*;

impl Parser<'_> {
    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let scope = self.names.open();
        let result = read(self);
        self.names.close(scope);
        result
    }

    pub(super) fn block(&mut self) -> Parsed<Block> {
        self.expect("{")?;
        let block = self.scoped(Self::statements)?;
        self.expect("}")?;
        Ok(block)
    }

    fn statements(&mut self) -> Parsed<Block> {
        let mut block = Block::new();
        while !matches!(self.peek().text, "}" | "case" | "default" | "") {
            self.statement(&mut block)?;
        }
        Ok(block)
    }

    /// What a branch or loop governs, braced or not.
    fn body(&mut self) -> Parsed<Block> {
        if self.at("{") {
            return self.block();
        }
        let mut block = Block::new();
        self.scoped(|parser| parser.statement(&mut block))?;
        Ok(block)
    }

    /// Adds nothing for `;`, and two statements for `int a, b;`.
    fn statement(&mut self, block: &mut Block) -> Parsed<()> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let attributes = parser.attributes()?;
            if parser.at_type_declaration() || parser.at_declaration() {
                parser.local_declaration(attributes, block)?;
            } else if !parser.eat(";") {
                let kind = parser.statement_kind()?;
                block.push(Stmt { node: parser.node(start), attributes, kind });
            }
            Ok(())
        })
    }

    fn local_declaration(&mut self, attributes: Vec<Attribute>, block: &mut Block) -> Parsed<()> {
        let start = self.peek().span;
        let mut declarations = Vec::new();
        self.declaration(attributes, &mut declarations)?;
        for declaration in declarations {
            let kind = match declaration {
                Declaration::Variable(variable) => StmtKind::Variable(Box::new(variable)),
                Declaration::Function(_) => {
                    return Err(self.unsupported("a function declared inside another"));
                }
                other => StmtKind::Declaration(Box::new(other)),
            };
            block.push(Stmt { node: self.node(start), attributes: Vec::new(), kind });
        }
        Ok(())
    }

    fn statement_kind(&mut self) -> Parsed<StmtKind> {
        match self.peek().text {
            "{" => self.block().map(StmtKind::Block),
            "if" => self.branch(),
            "switch" => self.switch(),
            "for" => self.scoped(Self::for_loop),
            "while" => self.while_loop(),
            "do" => self.do_loop(),
            _ => self.simple_statement(),
        }
    }

    fn simple_statement(&mut self) -> Parsed<StmtKind> {
        if self.eat("return") {
            return self.optional_expr(";").map(StmtKind::Return);
        }
        let kind = if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("discard") {
            StmtKind::Discard
        } else {
            StmtKind::Expr(self.expr()?)
        };
        self.expect(";")?;
        Ok(kind)
    }

    fn optional_expr(&mut self, end: &str) -> Parsed<Option<Expr>> {
        let expr = if self.at(end) { None } else { Some(self.expr()?) };
        self.expect(end)?;
        Ok(expr)
    }

    /// A keyword and the expression in parentheses after it.
    fn condition(&mut self, keyword: &str) -> Parsed<Expr> {
        self.expect(keyword)?;
        if self.after_type(1).is_some_and(|after| self.is_name(after)) {
            return Err(self.unsupported("a declaration as a condition"));
        }
        self.parenthesized()
    }

    fn branch(&mut self) -> Parsed<StmtKind> {
        let condition = self.condition("if")?;
        let then = self.body()?;
        let otherwise = if self.eat("else") { self.body()? } else { Block::new() };
        Ok(StmtKind::If { condition, then, otherwise })
    }

    fn switch(&mut self) -> Parsed<StmtKind> {
        let selector = self.condition("switch")?;
        self.expect("{")?;
        let arms = self.scoped(|parser| {
            let mut arms = Vec::new();
            while !parser.eat("}") {
                arms.push(SwitchArm { label: parser.label()?, body: parser.statements()? });
            }
            Ok(arms)
        })?;
        Ok(StmtKind::Switch { selector, arms })
    }

    fn label(&mut self) -> Parsed<Option<Expr>> {
        let label = if self.eat("case") {
            Some(self.value()?)
        } else if self.eat("default") {
            None
        } else {
            return Err(self.expected("`case`, `default` or `}`"));
        };
        self.expect(":")?;
        Ok(label)
    }

    fn for_loop(&mut self) -> Parsed<StmtKind> {
        self.advance();
        self.expect("(")?;
        let mut init = Block::new();
        let start = self.peek().span;
        if self.at_declaration() {
            self.local_declaration(Vec::new(), &mut init)?;
        } else if let Some(expr) = self.optional_expr(";")? {
            init.push(Stmt { node: self.node(start), ..expr.into() });
        }
        let (condition, step) = (self.optional_expr(";")?, self.optional_expr(")")?);
        Ok(StmtKind::For { init, condition, step, body: self.body()? })
    }

    fn while_loop(&mut self) -> Parsed<StmtKind> {
        Ok(StmtKind::While { condition: self.condition("while")?, body: self.body()? })
    }

    fn do_loop(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let kind = StmtKind::DoWhile { body: self.body()?, condition: self.condition("while")? };
        self.expect(";")?;
        Ok(kind)
    }
}
