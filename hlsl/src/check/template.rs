//! Templates: their arguments, deduction, and one instance for each list of arguments.

use std::collections::HashMap;
use std::rc::Rc;

use super::scope::{ScopeId, Symbol};
use super::types::Qualified;
use super::{Checker, Result, typed};
use crate::numeric::{Scalar, Shape};
use crate::syntax::{self, Node, NodeId, Path, TemplateArgument, TemplateParameter};
use crate::typed::*;

const MAX_INSTANCES: usize = 256;
const MAX_INSTANCE_DEPTH: usize = 16;

/// The argument of one template parameter.
#[derive(Clone, PartialEq)]
pub enum Bound {
    Type(Qualified),
    Value(i128),
}

type Cache<T> = HashMap<(NodeId, ScopeId), Vec<(Vec<Bound>, T)>>;

#[derive(Default)]
pub struct Instances {
    structs: Cache<Type>,
    functions: Cache<FunctionId>,
    depth: usize,
}

fn cached<T: Clone>(
    cache: &Cache<T>,
    node: Node,
    home: ScopeId,
    arguments: &[Bound],
) -> Result<Option<T>> {
    let instances = cache.get(&(node.id, home)).map_or(&[][..], Vec::as_slice);
    let found = instances.iter().find(|(known, _)| known == arguments);
    if found.is_none() && instances.len() == MAX_INSTANCES {
        unsupported!(node, "more than {MAX_INSTANCES} instances of a template");
    }
    Ok(found.map(|(_, instance)| instance.clone()))
}

impl<'a> Checker<'a> {
    pub(super) fn template_arguments(&mut self, path: &'a Path, node: Node) -> Result<Vec<Bound>> {
        path.arguments.iter().map(|argument| self.template_argument(argument, node)).collect()
    }

    /// The parser cannot always tell whether a bare name is a type or a value.
    fn template_argument(&mut self, argument: &'a TemplateArgument, node: Node) -> Result<Bound> {
        let symbol = match bare_name(argument) {
            Some(path) => self.lookup(path, node)?.map(|(symbol, _)| (symbol, path)),
            None => None,
        };
        const WHAT: &str = "a template argument";
        Ok(match (symbol, argument) {
            (Some((Symbol::Value(value, _), _)), TemplateArgument::Type(_)) => {
                Bound::Value(self.integer_value(&value, Scalar::Int64, WHAT)?)
            }
            (Some((Symbol::Type(_), path)), _) => Bound::Type(self.named_type(path, node)?),
            (_, TemplateArgument::Type(ty)) => Bound::Type(self.qualified(ty, &[], node)?),
            (_, TemplateArgument::Oriented(modifier, ty)) => {
                Bound::Type(self.qualified(ty, &[*modifier], node)?)
            }
            (_, TemplateArgument::Value(value)) => {
                Bound::Value(self.integer(value, Scalar::Int64, WHAT)?)
            }
        })
    }

    /// A scope within `home` in which the parameters stand for the arguments.
    pub(super) fn bind_template(
        &mut self,
        parameters: &'a [TemplateParameter],
        arguments: &[Bound],
        home: ScopeId,
        node: Node,
    ) -> Result<ScopeId> {
        if parameters.len() != arguments.len() {
            invalid!(node, "the template takes {} arguments", parameters.len());
        }
        let scope = self.new_scope(home);
        for (parameter, argument) in parameters.iter().zip(arguments) {
            self.within(scope, |this| this.bind(parameter, argument, node))?;
        }
        Ok(scope)
    }

    fn bind(
        &mut self,
        parameter: &'a TemplateParameter,
        argument: &Bound,
        node: Node,
    ) -> Result<()> {
        let name = &parameter.name;
        let symbol = match (&parameter.value_type, argument) {
            (None, Bound::Type(ty)) => Symbol::Type(ty.clone()),
            (Some(ty), &Bound::Value(value)) => {
                let (ty, value) = (self.ty(ty, node)?, Constant::Integer(value));
                let holds = |scalar: Scalar| value.fits(scalar) && !scalar.is_float();
                if !ty.numeric().is_some_and(|n| n.shape == Shape::Scalar && holds(n.scalar)) {
                    invalid!(node, "the argument for `{name}` is not a value of {ty}");
                }
                Symbol::Value(Rc::new(typed(node, ty, ExprKind::Constant(value))), None)
            }
            (None, _) => invalid!(node, "the argument for `{name}` must be a type"),
            (Some(_), _) => invalid!(node, "the argument for `{name}` must be a value"),
        };
        self.declare(name, symbol, node)
    }

    pub(super) fn struct_instance(
        &mut self,
        template: &'a syntax::Struct,
        home: ScopeId,
        arguments: Vec<Bound>,
        node: Node,
    ) -> Result<Type> {
        if let Some(instance) = cached(&self.instances.structs, template.node, home, &arguments)? {
            return Ok(instance);
        }
        if self.instances.depth == MAX_INSTANCE_DEPTH {
            unsupported!(node, "templates instantiated deeper than {MAX_INSTANCE_DEPTH} levels");
        }
        let body = std::mem::take(&mut self.body);
        self.instances.depth += 1;
        let instance = self.define_struct(template, home, arguments);
        self.instances.depth -= 1;
        self.body = body;
        instance
    }

    /// Called before the methods are declared, which may name the instance.
    pub(super) fn remember_instance(&mut self, ty: &Type, id: usize) {
        let info = &self.structs[id];
        let instances = self.instances.structs.entry((info.syntax.node.id, info.home));
        instances.or_default().push((info.arguments.clone(), ty.clone()));
    }

    /// The instance that a call with these arguments would use, if they determine one.
    pub(super) fn function_instance(
        &mut self,
        template: &'a syntax::Function,
        home: ScopeId,
        explicit: &[Bound],
        arguments: &[Expr],
    ) -> Result<Option<FunctionId>> {
        let Some(bound) = self.deduce(template, explicit, arguments) else { return Ok(None) };
        let node = template.node;
        if let Some(instance) = cached(&self.instances.functions, node, home, &bound)? {
            return Ok(Some(instance));
        }
        let scope = self.bind_template(&template.template, &bound, home, node)?;
        let instance = self.within(scope, |this| this.new_function(template, home))?;
        self.instances.functions.entry((node.id, home)).or_default().push((bound, instance));
        Ok(Some(instance))
    }

    fn deduce(
        &self,
        template: &syntax::Function,
        explicit: &[Bound],
        arguments: &[Expr],
    ) -> Option<Vec<Bound>> {
        let mut found = Vec::new();
        for (parameter, argument) in template.parameters.iter().zip(arguments) {
            self.match_type(&parameter.ty, &argument.ty, &mut found);
        }
        let deduced = template.template.get(explicit.len()..)?.iter().map(|parameter| {
            let mut candidates = found.iter().filter(|(name, _)| *name == parameter.name);
            let (_, first) = candidates.next()?;
            candidates.all(|(_, other)| other == first).then(|| first.clone())
        });
        explicit.iter().cloned().map(Some).chain(deduced).collect()
    }

    /// Collects what each bare name in `pattern` would have to be for it to mean `ty`.
    fn match_type<'p>(
        &self,
        pattern: &'p syntax::Type,
        ty: &Type,
        found: &mut Vec<(&'p str, Bound)>,
    ) {
        match (pattern, ty) {
            (syntax::Type::Named(path), _) if path.arguments.is_empty() => {
                found.push((&path.name, Bound::Type(ty.clone().into())));
            }
            (syntax::Type::Named(path), _) => {
                for (pattern, bound) in path.arguments.iter().zip(self.arguments_of(ty)) {
                    match (pattern, bound) {
                        (TemplateArgument::Type(pattern), Bound::Type(bound)) => {
                            self.match_type(pattern, &bound.ty, found);
                        }
                        (_, bound) => found.extend(bare_name(pattern).map(|p| (&*p.name, bound))),
                    }
                }
            }
            (syntax::Type::Array { element, length }, Type::Array(array)) => {
                self.match_type(element, &array.element, found);
                if let Some(syntax::ExprKind::Name(path)) =
                    length.as_ref().map(|length| &length.kind)
                {
                    found.extend(array.length.map(|n| (&*path.name, Bound::Value(n.into()))));
                }
            }
            _ => {}
        }
    }

    /// The arguments of a type, seen as an instance of a template.
    fn arguments_of(&self, ty: &Type) -> Vec<Bound> {
        let element = |ty: Type| Bound::Type(ty.into());
        let extent = |extent: u8| Bound::Value(extent.into());
        match ty {
            Type::Struct(structure) => self.structs[structure.id].arguments.clone(),
            Type::Resource(resource) => vec![element(resource.element.clone())],
            Type::Numeric(numeric) => match numeric.shape {
                Shape::Scalar => Vec::new(),
                Shape::Vector(length) => vec![element(numeric.scalar.into()), extent(length)],
                Shape::Matrix { rows, columns } => {
                    vec![element(numeric.scalar.into()), extent(rows), extent(columns)]
                }
            },
            _ => Vec::new(),
        }
    }
}

fn bare_name(argument: &TemplateArgument) -> Option<&Path> {
    match argument {
        TemplateArgument::Type(syntax::Type::Named(path))
        | TemplateArgument::Value(syntax::Expr { kind: syntax::ExprKind::Name(path), .. }) => {
            Some(path)
        }
        _ => None,
    }
}
