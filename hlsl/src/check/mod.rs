//! The type checker: from a syntax tree to a [`Checked`] program.
//!
//! The reducer relies on it to refuse ill-formed candidates, so it is as strict as the stricter of
//! DXC and clang. What both accept but read differently becomes [`ExprKind::Disputed`].

/// Returns the diagnostic that the program is not HLSL.
macro_rules! invalid {
    ($node:expr, $($message:tt)+) => {
        return Err($crate::diagnostic::Diagnostic::invalid(format!($($message)+), $node.span))
    };
}

/// Returns the diagnostic that the program uses a construct that we lack.
macro_rules! unsupported {
    ($node:expr, $($message:tt)+) => {
        return Err($crate::diagnostic::Diagnostic::unsupported(format!($($message)+), $node.span))
    };
}

mod access;
mod binding;
mod buffer;
mod call;
mod constant;
mod convert;
mod dispute;
mod entry;
mod expr;
mod function;
mod interface;
mod intrinsic;
mod literal;
mod operator;
mod overload;
mod pixel;
mod resource;
mod scope;
mod stmt;
mod structure;
mod template;
mod types;
mod variable;

#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::HashMap;

use crate::case::Dialect;
use crate::diagnostic::Diagnostic;
use crate::syntax::{self, Declaration, Node, NodeId, Program};
use crate::typed::*;
pub use scope::is_beyond_compute;
use scope::{Scope, ScopeId, Symbol};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Levels of expressions, statements, declarations and templates within one another.
const MAX_NESTING: usize = 256;
/// Nodes checked and components laid out. Templates can make both grow exponentially.
const MAX_WORK: usize = 1 << 22;

/// Checks a program whose nodes are numbered (see [`Program::renumber`]).
pub fn check(program: &Program, dialect: Dialect) -> Result<Checked> {
    let mut checker = Checker::new(dialect);
    checker.declarations(&program.declarations)?;
    checker.check_call_graph()?;
    checker.check_static_members_are_defined()?;
    checker.assign_bindings();
    checker.find_stage_entries();
    Ok(checker.out)
}

struct Checker<'a> {
    out: Checked,
    scopes: Vec<Scope<'a>>,
    scope: ScopeId,
    body: function::Body,
    // These four run parallel to the ids of the output.
    variables: Vec<variable::VariableInfo>,
    functions: Vec<function::FunctionInfo<'a>>,
    structs: Vec<structure::StructInfo<'a>>,
    requests: Vec<binding::Request>,
    /// Functions whose bodies are checked once the current declaration is complete.
    queue: Vec<FunctionId>,
    /// Functions that the initialisers of globals call.
    startup_calls: Vec<(FunctionId, Node)>,
    /// Static members that have been declared and not yet defined.
    undefined_members: Vec<&'a syntax::Variable>,
    instances: template::Instances,
    enum_scopes: Vec<(Type, ScopeId)>,
    /// The constant buffer of the globals that are not `static`.
    loose_globals: Option<ResourceId>,
    /// The value that DXC gives to each expression of unsuffixed literals before HLSL 202x.
    untyped: HashMap<NodeId, Constant>,
    /// Whether `half` has been read as `float`, which overloads still tell apart.
    has_wide_half: Cell<bool>,
    nesting: usize,
    work: usize,
}

impl<'a> Checker<'a> {
    fn new(dialect: Dialect) -> Self {
        Self {
            out: Checked {
                dialect,
                functions: Vec::new(),
                entry_points: Vec::new(),
                stage_entries: Vec::new(),
                variables: Vec::new(),
                globals: Vec::new(),
                resources: Vec::new(),
                static_components: 0,
                shared_components: 0,
                has_widened_literal: false,
                has_inexact_overload: false,
                facts: Vec::new(),
            },
            scopes: vec![Scope::default()],
            scope: ScopeId::GLOBAL,
            body: function::Body::default(),
            variables: Vec::new(),
            functions: Vec::new(),
            structs: Vec::new(),
            requests: Vec::new(),
            queue: Vec::new(),
            startup_calls: Vec::new(),
            undefined_members: Vec::new(),
            instances: template::Instances::default(),
            enum_scopes: Vec::new(),
            loose_globals: None,
            untyped: HashMap::new(),
            has_wide_half: Cell::new(false),
            nesting: 0,
            work: 0,
        }
    }

    /// The contents of the program or of a namespace.
    fn declarations(&mut self, declarations: &'a [Declaration]) -> Result<()> {
        for declaration in declarations {
            self.declaration(declaration)?;
            self.check_queued_bodies()?;
        }
        Ok(())
    }

    fn declaration(&mut self, declaration: &'a Declaration) -> Result<()> {
        match declaration {
            Declaration::Variable(variable) => self.global(variable),
            Declaration::Function(function) => self.function(function),
            Declaration::Struct(structure) => self.structure(structure),
            Declaration::Enum(enumeration) => self.enumeration(enumeration),
            Declaration::Typedef(typedef) => self.typedef(typedef),
            Declaration::Namespace(namespace) => self.namespace(namespace),
            Declaration::ConstantBuffer(buffer) => self.constant_buffer(buffer),
        }
    }

    fn namespace(&mut self, namespace: &'a syntax::Namespace) -> Result<()> {
        let syntax::Namespace { node, name, declarations } = namespace;
        let scope = match self.own_symbol(self.scope, name) {
            _ if name.is_empty() => self.scope,
            Some(&Symbol::Namespace(reopened)) => reopened,
            _ => {
                let scope = self.new_scope(self.scope);
                self.declare(name, Symbol::Namespace(scope), *node)?;
                scope
            }
        };
        self.nested(*node, |this| this.within(scope, |this| this.declarations(declarations)))
    }

    /// Every recursion over the input goes through here, which bounds the stack.
    fn nested<T>(&mut self, node: Node, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            unsupported!(node, "nesting deeper than {MAX_NESTING} levels");
        }
        self.spend(1, node)?;
        self.nesting += 1;
        let result = check(self);
        self.nesting -= 1;
        result
    }

    /// Refuses, under an earlier `-HV`, what has another meaning or none there.
    fn require_2021(&self, construct: &str, node: Node) -> Result<()> {
        if self.out.dialect.before_2021 {
            unsupported!(node, "{construct} before HLSL 2021");
        }
        Ok(())
    }

    fn spend(&mut self, work: usize, node: Node) -> Result<()> {
        self.work += work;
        if self.work > MAX_WORK {
            unsupported!(node, "a program that expands to more than {MAX_WORK} nodes");
        }
        Ok(())
    }

    fn facts(&mut self, node: Node) -> &mut Facts {
        let index = node.id.0 as usize;
        if index >= self.out.facts.len() {
            self.out.facts.resize_with(index + 1, Facts::default);
        }
        &mut self.out.facts[index]
    }
}

fn attribute<'a>(attributes: &'a [syntax::Attribute], name: &str) -> Option<&'a syntax::Attribute> {
    attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name))
}

fn typed(node: Node, ty: impl Into<Type>, kind: ExprKind) -> Expr {
    Expr { node, ty: ty.into(), kind }
}
