//! Functions and methods: their declarations, their bodies and the calls between them.

use super::scope::{Overload, ScopeId, Symbol};
use super::types::{is_unsized, require_complete};
use super::{Checker, Result};
use crate::syntax::{self, Modifier, Node};
use crate::typed::*;

const MAX_CALL_DEPTH: usize = 64;

pub struct FunctionInfo<'a> {
    /// The definition once it has been seen, and until then the prototype.
    pub syntax: &'a syntax::Function,
    /// The scope that encloses the parameters.
    scope: ScopeId,
    /// The type of `this`.
    pub object: Option<Type>,
    pub defaults: Vec<Option<Expr>>,
    /// Whether the body is checked, or is to be. In a template that takes a call.
    wanted: bool,
    calls: Vec<(FunctionId, Node)>,
}

/// The state of the function being checked.
#[derive(Default)]
pub struct Body {
    /// `None` in the initialiser of a global and in a default argument.
    pub function: Option<FunctionId>,
    pub frame_components: usize,
    pub in_loop: bool,
    pub in_switch: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn function(&mut self, syntax: &'a syntax::Function) -> Result<()> {
        let (node, name) = (syntax.node, &syntax.name.name);
        let qualifier = self.qualifier(&syntax.name, node)?;
        if !syntax.name.arguments.is_empty() {
            unsupported!(node, "template specialisation");
        }
        if is_operator(name) {
            self.require_2021("an overloaded operator", node)?;
        }
        if !syntax.template.is_empty() {
            self.require_2021("a template", node)?;
            if qualifier.is_some() || syntax.body.is_none() {
                unsupported!(node, "a template declared apart from its definition");
            }
            return self.declare_overload(name, Overload::Template(syntax, self.scope), node);
        }
        let home = qualifier.unwrap_or(self.scope);
        if is_operator(name) && self.owner(home).is_none() {
            unsupported!(node, "an operator that is not a method");
        }
        let new = self.within(home, |this| this.new_function(syntax, home))?;
        let id = match self.earlier_declaration(home, new) {
            Some(earlier) => self.merge_last_function(earlier)?,
            None if qualifier.is_some() => invalid!(node, "no declaration of `{name}` matches"),
            None => self.declare_overload(name, Overload::Function(new), node).map(|()| new)?,
        };
        let in_template = matches!(self.owner(home),
            Some(Type::Struct(owner)) if !self.structs[owner.id].arguments.is_empty());
        if syntax.body.is_some() && !in_template {
            self.want(id);
            self.entry_point(syntax, id)?;
        }
        Ok(())
    }

    /// Resolves a signature in the current scope. `home` is where the function is declared.
    pub(super) fn new_function(
        &mut self,
        syntax: &'a syntax::Function,
        home: ScopeId,
    ) -> Result<FunctionId> {
        let node = syntax.node;
        let result = self.qualified(&syntax.result, &syntax.modifiers, node)?.ty;
        if is_unsized(&result) {
            invalid!(node, "a function cannot return {result}");
        }
        self.facts(node).ty = Some(result.clone());
        let outer = std::mem::take(&mut self.body);
        let parameters: Result<Vec<_>> =
            syntax.parameters.iter().map(|p| self.parameter(p)).collect();
        let frame_components = std::mem::replace(&mut self.body, outer).frame_components;
        let (parameters, defaults) = parameters?.into_iter().unzip();
        let object =
            self.owner(home).filter(|_| !syntax.modifiers.contains(&Modifier::Static)).cloned();
        let scope = self.scope;
        self.functions.push(FunctionInfo {
            syntax,
            scope,
            object,
            defaults,
            wanted: false,
            calls: Vec::new(),
        });
        let name = syntax.name.name.clone();
        self.out.functions.push(Function {
            node,
            name,
            parameters,
            result,
            frame_components,
            body: Vec::new(),
        });
        Ok(FunctionId(self.functions.len() - 1))
    }

    fn parameter(&mut self, syntax: &'a syntax::Variable) -> Result<(Parameter, Option<Expr>)> {
        let node = syntax.node;
        let declared = self.qualified(&syntax.ty, &syntax.modifiers, node)?;
        if is_unsized(&declared.ty) {
            unsupported!(node, "an array parameter without a length");
        }
        if syntax.has(Modifier::Groupshared) {
            unsupported!(node, "a groupshared parameter");
        }
        require_complete(&declared.ty, node)?;
        let direction = Direction::of(syntax);
        if direction != Direction::In && (declared.is_const || syntax.initializer.is_some()) {
            invalid!(node, "an output parameter can be neither const nor have a default");
        }
        let default = syntax.initializer.as_ref();
        let default = default.map(|value| self.initializer(value, &declared.ty)).transpose()?;
        let slot = self.allocate(syntax, &declared, Storage::Local)?;
        Ok((Parameter { slot, ty: declared.ty, direction }, default))
    }

    fn earlier_declaration(&self, home: ScopeId, new: FunctionId) -> Option<FunctionId> {
        let Some(Symbol::Functions(overloads)) = self.own_symbol(home, &self.out[new].name) else {
            return None;
        };
        let key = |id: FunctionId| {
            self.out[id].parameters.iter().map(|p| (&p.ty, p.direction == Direction::In))
        };
        overloads.iter().find_map(|overload| match *overload {
            Overload::Function(earlier) if key(earlier).eq(key(new)) => Some(earlier),
            _ => None,
        })
    }

    /// Folds the newest function into an earlier declaration of it.
    fn merge_last_function(&mut self, id: FunctionId) -> Result<FunctionId> {
        let (Some(info), Some(new)) = (self.functions.pop(), self.out.functions.pop()) else {
            unreachable!("a function was just added");
        };
        let (earlier, old) = (&mut self.functions[id.0], &mut self.out.functions[id.0]);
        let is_static = |syntax: &syntax::Function| syntax.modifiers.contains(&Modifier::Static);
        let directions =
            |f: &Function| f.parameters.iter().map(|p| p.direction).collect::<Vec<_>>();
        if old.result != new.result
            || directions(old) != directions(&new)
            || (is_static(info.syntax) && !is_static(earlier.syntax))
        {
            invalid!(new.node, "`{}` does not match its earlier declaration", new.name);
        }
        for (earlier, default) in earlier.defaults.iter_mut().zip(info.defaults) {
            if default.is_some() && std::mem::replace(earlier, default).is_some() {
                invalid!(new.node, "a default argument of `{}` is given twice", new.name);
            }
        }
        if info.syntax.body.is_some() {
            if earlier.syntax.body.is_some() {
                invalid!(new.node, "`{}` is defined twice", new.name);
            }
            (earlier.syntax, *old) = (info.syntax, new);
        }
        Ok(id)
    }

    fn want(&mut self, id: FunctionId) {
        let info = &mut self.functions[id.0];
        if info.syntax.body.is_some() && !std::mem::replace(&mut info.wanted, true) {
            self.queue.push(id);
        }
    }

    pub(super) fn record_call(&mut self, callee: FunctionId, node: Node) {
        self.want(callee);
        match self.body.function {
            Some(caller) => self.functions[caller.0].calls.push((callee, node)),
            None => self.startup_calls.push((callee, node)),
        }
    }

    pub(super) fn check_queued_bodies(&mut self) -> Result<()> {
        while !self.queue.is_empty() {
            for id in std::mem::take(&mut self.queue) {
                let scope = self.new_scope(self.functions[id.0].scope);
                self.within(scope, |this| this.function_body(id))?;
            }
        }
        Ok(())
    }

    fn function_body(&mut self, id: FunctionId) -> Result<()> {
        let FunctionInfo { syntax, ref defaults, .. } = self.functions[id.0];
        let (node, name) = (syntax.node, &syntax.name.name);
        if !defaults.is_sorted_by_key(Option::is_some) {
            invalid!(node, "the parameters of `{name}` with defaults must come last");
        }
        let frame_components = self.out[id].frame_components;
        self.body = Body { function: Some(id), frame_components, ..Body::default() };
        for (index, parameter) in syntax.parameters.iter().enumerate() {
            self.declare_variable(parameter, self.out[id].parameters[index].slot)?;
        }
        let body = self.statements(syntax.body.as_deref().unwrap_or_default())?;
        if self.out[id].result != Type::Void && self.exits(&body).falls_through {
            invalid!(node, "`{name}` can end without returning a value");
        }
        let function = &mut self.out.functions[id.0];
        function.frame_components = std::mem::take(&mut self.body).frame_components;
        function.body = body;
        Ok(())
    }

    /// Refuses recursion and calls of functions without a body, and says what each call refers to.
    pub(super) fn check_call_graph(&mut self) -> Result<()> {
        let mut heights = vec![None; self.functions.len()];
        for id in (0..self.functions.len()).map(FunctionId) {
            self.call_height(id, &mut Vec::new(), &mut heights)?;
        }
        let calls = self.functions.iter().flat_map(|info| &info.calls).chain(&self.startup_calls);
        for (callee, node) in calls.copied().collect::<Vec<_>>() {
            if self.functions[callee.0].syntax.body.is_none() {
                invalid!(node, "`{}` is called but never defined", self.out[callee].name);
            }
            self.facts(node).declaration = Some(self.out[callee].node.id);
        }
        Ok(())
    }

    /// The length of the longest chain of calls that starts at a function.
    fn call_height(
        &self,
        id: FunctionId,
        callers: &mut Vec<FunctionId>,
        heights: &mut [Option<usize>],
    ) -> Result<usize> {
        let Function { node, name, .. } = &self.out[id];
        if callers.contains(&id) {
            invalid!(node, "`{name}` is recursive");
        }
        if callers.len() + heights[id.0].unwrap_or(0) > MAX_CALL_DEPTH {
            unsupported!(node, "calls nested deeper than {MAX_CALL_DEPTH} levels");
        }
        if let Some(height) = heights[id.0] {
            return Ok(height);
        }
        callers.push(id);
        let mut height = 0;
        for &(callee, _) in &self.functions[id.0].calls {
            height = height.max(self.call_height(callee, callers, heights)? + 1);
        }
        callers.pop();
        heights[id.0] = Some(height);
        Ok(height)
    }
}

fn is_operator(name: &str) -> bool {
    name.strip_prefix("operator")
        .is_some_and(|rest| rest.starts_with(|c: char| c != '_' && !c.is_alphanumeric()))
}
