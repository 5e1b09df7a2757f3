//! Calls of functions and methods.

use super::overload::{Candidate, Given, agreed};
use super::scope::{Overload, ScopeId, Symbol};
use super::template::Bound;
use super::{Checker, Result, typed};
use crate::numeric::Scalar;
use crate::syntax::{self, Node, Path};
use crate::typed::*;

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        path: &'a Path,
        arguments: &'a [syntax::Expr],
        node: Node,
    ) -> Result<Expr> {
        let symbol = self.lookup(path, node)?;
        let is_type = match symbol {
            Some((ref symbol, _)) => matches!(symbol, Symbol::Type(_) | Symbol::StructTemplate(..)),
            None => path.name == "vector" || path.name == "matrix",
        };
        if is_type {
            let ty = self.named_type(path, node)?.ty;
            return self.construct(ty, arguments, node);
        }
        let arguments = self.exprs(arguments)?;
        self.call_symbol(path, symbol, arguments, node)
    }

    fn call_symbol(
        &mut self,
        path: &'a Path,
        symbol: Option<(Symbol<'a>, ScopeId)>,
        arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        let name = path.name.as_str();
        let (overloads, scope) = match symbol {
            None => return self.builtin(name, arguments, node),
            Some((Symbol::Functions(overloads), scope)) => (overloads, scope),
            Some((Symbol::Value(object, _), _)) if matches!(object.ty, Type::Struct(_)) => {
                return self.overloaded(
                    "()",
                    Expr { node, ..Expr::clone(&object) },
                    arguments,
                    node,
                );
            }
            Some(_) => invalid!(node, "`{name}` is not a function"),
        };
        let explicit = self.template_arguments(path, node)?;
        let best = self.resolve(name, &overloads, &explicit, &arguments, node)?;
        if scope == ScopeId::GLOBAL && name.parse::<Intrinsic>().is_ok() {
            match &best {
                None => return self.builtin(name, arguments, node),
                Some(best) if best.is_exact() => {}
                Some(_) => {
                    unsupported!(node, "an overload of the intrinsic {name} that fits inexactly")
                }
            }
        }
        let function = require_match(best, name, &arguments, node)?;
        let object =
            self.functions[function.0].object.as_ref().map(|_| self.this(node)).transpose()?;
        self.invoke(function, object, arguments, node)
    }

    pub(super) fn method_call(
        &mut self,
        object: &'a syntax::Expr,
        method: &'a Path,
        arguments: &'a [syntax::Expr],
        node: Node,
    ) -> Result<Expr> {
        let (mut object, arguments) = (self.value(object)?, self.exprs(arguments)?);
        let explicit = self.template_arguments(method, node)?;
        if let Type::Resource(buffer) = &object.ty {
            return self.buffer_method(
                &buffer.clone(),
                object,
                &method.name,
                &explicit,
                arguments,
                node,
            );
        }
        if let Some(base) = self.qualifier(method, node)? {
            object = self.as_owner(object, base)?;
        }
        self.call_member(object, &method.name, &explicit, arguments, node)
    }

    /// An operator on a struct, which is a call of its method.
    pub(super) fn overloaded(
        &mut self,
        operator: &str,
        object: Expr,
        arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        self.call_member(object, &format!("operator{operator}"), &[], arguments, node)
    }

    fn call_member(
        &mut self,
        object: Expr,
        name: &str,
        explicit: &[Bound],
        arguments: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        let (Symbol::Functions(overloads), _) = self.struct_member(&object.ty, name, node)? else {
            invalid!(node, "`{name}` is not a method of {}", object.ty)
        };
        let best = self.resolve(name, &overloads, explicit, &arguments, node)?;
        let function = require_match(best, name, &arguments, node)?;
        self.invoke(function, Some(object), arguments, node)
    }

    fn resolve(
        &mut self,
        name: &str,
        overloads: &[Overload<'a>],
        explicit: &[Bound],
        arguments: &[Expr],
        node: Node,
    ) -> Result<Option<Candidate>> {
        let mut functions = Vec::new();
        for &overload in overloads {
            let (function, is_template) = match overload {
                Overload::Function(function) => (explicit.is_empty().then_some(function), false),
                Overload::Template(template, home) => {
                    (self.function_instance(template, home, explicit, arguments)?, true)
                }
            };
            let function = function.filter(|&it| self.takes_as_many(it, arguments.len()));
            functions.extend(function.map(|function| (function, is_template)));
        }
        let rank = |given: &[Given]| -> Vec<_> {
            let candidate = |&(function, is_template): &(FunctionId, bool)| {
                Candidate::new(function, is_template, &self.out[function].parameters, given)
            };
            functions.iter().filter_map(candidate).collect()
        };
        let given =
            |it: &Expr| Given { ty: it.ty.clone(), is_untyped: self.untyped_value(it).is_some() };
        let mut candidates = rank(&arguments.iter().map(given).collect::<Vec<_>>());
        if !candidates.iter().any(|it| self.can_return(it.function, arguments)) {
            return Ok(None);
        }
        let is_float = |ty: &Type| ty.numeric().is_some_and(|it| it.scalar == Scalar::Float);
        let takes_float =
            |it: &Candidate| self.out[it.function].parameters.iter().any(|it| is_float(&it.ty));
        let has_rivals = candidates.len() > 1;
        if has_rivals && self.has_wide_half.get() && candidates.iter().any(takes_float) {
            unsupported!(node, "overloads of `{name}` that may tell a 32-bit `half` from `float`");
        }
        let retyped = |it: &Expr| match (&it.kind, it.ty.numeric()) {
            (ExprKind::Disputed { unless_fits: Some(other), .. }, Some(own)) => {
                Given { ty: own.with_scalar(*other).into(), is_untyped: false }
            }
            _ => given(it),
        };
        let others = rank(&arguments.iter().map(retyped).collect::<Vec<_>>());
        let if_retyped = agreed(&others).map(|best| others[best].function);
        let best = agreed(&candidates).map(|best| candidates.swap_remove(best));
        match best
            .filter(|it| Some(it.function) == if_retyped && self.can_return(it.function, arguments))
        {
            Some(best) => {
                self.out.has_inexact_overload |= has_rivals && !best.is_exact();
                Ok(Some(best))
            }
            None => unsupported!(
                node,
                "a call of `{name}` that is ambiguous or impossible in DXC or clang, or that they resolve differently"
            ),
        }
    }

    fn takes_as_many(&self, function: FunctionId, arguments: usize) -> bool {
        let omitted = self.functions[function.0].defaults.get(arguments..);
        omitted.is_some_and(|omitted| omitted.iter().all(Option::is_some))
    }

    /// Whether each output parameter can be written to its argument.
    fn can_return(&self, function: FunctionId, arguments: &[Expr]) -> bool {
        self.out[function].parameters.iter().zip(arguments).all(|(parameter, argument)| {
            parameter.direction == Direction::In || can_receive(&argument.ty, &parameter.ty)
        })
    }

    fn invoke(
        &mut self,
        function: FunctionId,
        object: Option<Expr>,
        mut given: Vec<Expr>,
        node: Node,
    ) -> Result<Expr> {
        let info = &self.functions[function.0];
        let owner = info.object.clone();
        given.extend(info.defaults[given.len()..].iter().flatten().cloned());
        let object = match object.zip(owner) {
            Some((object, _))
                if object.is_place()
                    && self.require_writable(&object).is_err()
                    && !self.extent(&object.ty).has_resources =>
            {
                unsupported!(node, "a method call on a read-only object, which only DXC accepts")
            }
            Some((object, owner)) => Some(self.coerce(object, &owner)?.into()),
            None => None,
        };
        let mut arguments = Vec::with_capacity(given.len());
        for (index, argument) in given.into_iter().enumerate() {
            let Parameter { ty, direction, .. } = self.out[function].parameters[index].clone();
            arguments.push(self.argument(argument, &ty, direction)?);
        }
        self.record_call(function, node);
        Ok(typed(
            node,
            self.out[function].result.clone(),
            ExprKind::Call { function, object, arguments },
        ))
    }

    pub(super) fn argument(
        &mut self,
        expr: Expr,
        parameter: &Type,
        direction: Direction,
    ) -> Result<Argument> {
        if direction == Direction::In {
            return Ok(Argument { direction, expr: self.coerce(expr, parameter)? });
        }
        self.require_writable(&expr)?;
        if !can_receive(&expr.ty, parameter) {
            invalid!(expr.node, "an output of type {parameter} cannot be written to {}", expr.ty);
        }
        if let ExprKind::Field { bits: Some(_), .. } = expr.kind {
            invalid!(expr.node, "a bit-field cannot be an output argument");
        }
        let expr =
            if let Type::Struct(_) = parameter { self.coerce(expr, parameter)? } else { expr };
        Ok(Argument { direction, expr })
    }
}

/// Whether a place can take the value of an output parameter.
fn can_receive(place: &Type, parameter: &Type) -> bool {
    match (place, parameter) {
        (Type::Numeric(a), Type::Numeric(b)) => a.shape == b.shape,
        _ => super::structure::base_offset(place, parameter).is_some(),
    }
}

fn require_match(
    best: Option<Candidate>,
    name: &str,
    arguments: &[Expr],
    node: Node,
) -> Result<FunctionId> {
    best.map_or_else(|| no_overload(name, arguments, node), |best| Ok(best.function))
}

pub fn no_overload<T>(name: &str, arguments: &[Expr], node: Node) -> Result<T> {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
    invalid!(node, "no `{name}` takes ({})", types.join(", "))
}
