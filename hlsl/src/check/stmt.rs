//! Statements, and the ways in which control can leave them.

use std::collections::HashSet;

use super::structure::integer_scalar;
use super::{Checker, Result, attribute};
use crate::numeric::Scalar;
use crate::syntax::{self, Declaration, Node};
use crate::typed::*;

/// How control can leave a block, other than by `return`.
#[derive(Clone, Copy, Default)]
pub struct Exits {
    pub falls_through: bool,
    breaks: bool,
    continues: bool,
}

impl Exits {
    const ONWARD: Self = Self { falls_through: true, breaks: false, continues: false };

    fn or(self, other: Self) -> Self {
        Self {
            falls_through: self.falls_through || other.falls_through,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
        }
    }
}

impl<'a> Checker<'a> {
    /// Checks statements in the current scope.
    pub(super) fn statements(&mut self, statements: &'a [syntax::Stmt]) -> Result<Block> {
        let mut block = Vec::with_capacity(statements.len());
        for stmt in statements {
            let node = stmt.node;
            let mut kind = self.nested(node, |this| this.statement(stmt))?;
            self.statement_attributes(stmt, &mut kind)?;
            block.push(Stmt { node, kind });
        }
        Ok(block)
    }

    fn scoped(&mut self, statements: &'a [syntax::Stmt]) -> Result<Block> {
        self.in_new_scope(|this| this.statements(statements))
    }

    fn statement_attributes(&mut self, stmt: &'a syntax::Stmt, kind: &mut StmtKind) -> Result<()> {
        let find = |name| attribute(&stmt.attributes, name);
        for (one, other) in [("unroll", "loop"), ("branch", "flatten")] {
            if find(one).is_some() && find(other).is_some() {
                invalid!(stmt.node, "[{one}] and [{other}] exclude each other");
            }
        }
        let misplaced: &[&str] = match kind {
            StmtKind::Loop { .. } => &["branch", "flatten"],
            // Both compilers ignore an attribute on a declaration.
            StmtKind::Declare { .. } => &[],
            StmtKind::If { .. } | StmtKind::Switch { .. } => &["unroll", "loop"],
            _ => &["branch", "flatten", "unroll", "loop"],
        };
        if let Some(name) = misplaced.iter().find(|name| find(name).is_some()) {
            invalid!(stmt.node, "[{name}] does not apply to this statement");
        }
        if let (Some(written), StmtKind::Loop { unroll, .. }) = (find("unroll"), kind) {
            *unroll = self.attribute_counts(written, 0..=1, stmt.node)?.pop();
            if *unroll == Some(0) {
                invalid!(stmt.node, "the count of [unroll] must be positive");
            }
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &'a syntax::Stmt) -> Result<StmtKind> {
        use syntax::StmtKind as Written;
        let node = stmt.node;
        match &stmt.kind {
            Written::Variable(variable) => self.local(variable),
            Written::Declaration(declaration) => self.local_type(declaration, node),
            Written::Expr(expr) => self.expr(expr).map(StmtKind::Expr),
            Written::Block(block) => self.scoped(block).map(StmtKind::Block),
            Written::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            Written::Switch { selector, arms } => {
                self.in_new_scope(|this| this.switch(selector, arms))
            }
            Written::For { init, condition, step, body } => {
                let checked = self.in_new_scope(|this| {
                    this.repeat(init, condition.as_ref(), true, step.as_ref(), body)
                });
                self.end_loop(init);
                checked
            }
            Written::While { condition, body } | Written::DoWhile { body, condition } => {
                let test_first = matches!(stmt.kind, Written::While { .. });
                self.in_new_scope(|this| this.repeat(&[], Some(condition), test_first, None, body))
            }
            Written::Break if self.body.in_loop || self.body.in_switch => Ok(StmtKind::Break),
            Written::Break => invalid!(node, "`break` outside a loop or switch"),
            Written::Continue if self.body.in_loop => Ok(StmtKind::Continue),
            Written::Continue => invalid!(node, "`continue` outside a loop"),
            Written::Discard => self.discard(node),
            Written::Return(value) => self.return_value(value.as_ref(), node),
        }
    }

    fn local_type(&mut self, declaration: &'a Declaration, node: Node) -> Result<StmtKind> {
        if !matches!(
            declaration,
            Declaration::Struct(_) | Declaration::Enum(_) | Declaration::Typedef(_)
        ) {
            invalid!(node, "only variables and types can be declared in a function");
        }
        self.declaration(declaration)?;
        Ok(StmtKind::Block(Vec::new()))
    }

    fn branch(
        &mut self,
        condition: &'a syntax::Expr,
        then: &'a [syntax::Stmt],
        otherwise: &'a [syntax::Stmt],
    ) -> Result<StmtKind> {
        let condition = self.condition(condition)?;
        Ok(StmtKind::If { condition, then: self.scoped(then)?, otherwise: self.scoped(otherwise)? })
    }

    /// The body shares the scope of `init`, whose names it must not declare again.
    fn repeat(
        &mut self,
        init: &'a [syntax::Stmt],
        condition: Option<&'a syntax::Expr>,
        test_first: bool,
        step: Option<&'a syntax::Expr>,
        body: &'a [syntax::Stmt],
    ) -> Result<StmtKind> {
        let init = self.statements(init)?;
        let condition = condition.map(|condition| self.condition(condition)).transpose()?;
        let step = step.map(|step| self.expr(step)).transpose()?;
        let outer = std::mem::replace(&mut self.body.in_loop, true);
        let body = self.statements(body)?;
        self.body.in_loop = outer;
        Ok(StmtKind::Loop { init, condition, test_first, step, body, unroll: None })
    }

    fn switch(
        &mut self,
        selector: &'a syntax::Expr,
        written: &'a [syntax::SwitchArm],
    ) -> Result<StmtKind> {
        let selector = self.expr(selector)?;
        let scalar = match integer_scalar(&selector.ty) {
            Some(scalar) => scalar,
            None if selector.ty == Scalar::Bool.into() => Scalar::Int,
            None => invalid!(selector.node, "a switch needs an integer, not {}", selector.ty),
        };
        let outer = std::mem::replace(&mut self.body.in_switch, true);
        let mut arms: Vec<SwitchArm> = Vec::new();
        let mut labels = HashSet::new();
        for arm in written {
            let node = arm.label.as_ref().map_or(selector.node, |label| label.node);
            let label = arm
                .label
                .as_ref()
                .map(|label| self.label(label, &selector.ty, scalar))
                .transpose()?;
            if !labels.insert(label) {
                invalid!(node, "a label appears twice in one switch");
            }
            let initialises = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Declare { slot, initializer: Some(_), .. } if slot.storage == Storage::Local);
            if arms.last().is_some_and(|previous| previous.body.iter().any(initialises)) {
                invalid!(node, "the jump to this label skips an initialiser");
            }
            arms.push(SwitchArm { label, body: self.statements(&arm.body)? });
        }
        self.body.in_switch = outer;
        Ok(StmtKind::Switch { selector: self.convert(selector, &scalar.into(), false), arms })
    }

    fn label(&mut self, label: &'a syntax::Expr, selector: &Type, scalar: Scalar) -> Result<i128> {
        let label = self.expr(label)?;
        if label.ty != *selector
            && [&label.ty, selector].into_iter().any(super::convert::is_scoped_enum)
        {
            invalid!(label.node, "a label of type {} in a switch on {selector}", label.ty);
        }
        let value = self.integer_value(&label, scalar, "a case label")?;
        // C++ forbids narrowing here, but first widens a 16-bit selector.
        match Constant::Integer(value).fits(scalar) {
            true => Ok(value),
            false if scalar.bits() < 32 => {
                unsupported!(label.node, "a label beyond the range of {scalar}")
            }
            false => invalid!(label.node, "the label {value} is not a value of {scalar}"),
        }
    }

    fn return_value(&mut self, value: Option<&'a syntax::Expr>, node: Node) -> Result<StmtKind> {
        let result = self.body.function.map_or(Type::Void, |id| self.out[id].result.clone());
        match value {
            Some(value) => Ok(StmtKind::Return(Some(self.expr_as(value, &result)?))),
            None if result == Type::Void => Ok(StmtKind::Return(None)),
            None => invalid!(node, "`return` needs a value of type {result}"),
        }
    }

    pub(super) fn exits(&self, block: &[Stmt]) -> Exits {
        let mut exits = Exits::ONWARD;
        for stmt in block {
            if exits.falls_through {
                exits = Exits { falls_through: false, ..exits }.or(self.statement_exits(stmt));
            }
        }
        exits
    }

    fn statement_exits(&self, stmt: &Stmt) -> Exits {
        let known = |condition: &Expr| self.fold(condition).map(Constant::is_true);
        let never = Exits::default();
        match &stmt.kind {
            StmtKind::Declare { .. } | StmtKind::Expr(_) => Exits::ONWARD,
            StmtKind::Return(_) => never,
            StmtKind::Break => Exits { breaks: true, ..never },
            StmtKind::Continue => Exits { continues: true, ..never },
            StmtKind::Block(block) => self.exits(block),
            StmtKind::If { condition, then, otherwise } => match known(condition) {
                Some(taken) => self.exits(if taken { then } else { otherwise }),
                None => self.exits(then).or(self.exits(otherwise)),
            },
            StmtKind::Switch { arms, .. } => {
                let each: Vec<_> = arms.iter().map(|arm| self.exits(&arm.body)).collect();
                let falls_through = arms.iter().all(|arm| arm.label.is_some())
                    || each.last().is_some_and(|last| last.falls_through)
                    || each.iter().any(|arm| arm.breaks);
                Exits {
                    falls_through,
                    breaks: false,
                    continues: each.iter().any(|arm| arm.continues),
                }
            }
            StmtKind::Loop { condition, test_first, body, .. } => {
                let body = self.exits(body);
                let is_tested = *test_first || body.falls_through || body.continues;
                let can_fail = condition.as_ref().is_some_and(|test| known(test) != Some(true));
                Exits { falls_through: body.breaks || (is_tested && can_fail), ..never }
            }
        }
    }
}
