//! Resources as values, which go through locals, parameters and results, and their counters.

use hlslsmith_hlsl::case::ResourceKind::*;
use hlslsmith_hlsl::feature::{Construct, Subject};
use hlslsmith_hlsl::syntax::{
    self, BinaryOp, Block, Declaration, Expr, ExprKind, Function, Modifier, Path, StmtKind,
    Variable,
};
use hlslsmith_hlsl::typed::{Direction, Type};

use crate::frame::{INVOCATIONS, UINT, thread_id};
use crate::generator::{Generator, require};
use crate::goal::Goal;
use crate::profile::Switch;
use crate::types::Home;

pub fn method_call(object: Expr, name: &str, arguments: Vec<Expr>) -> Expr {
    ExprKind::MethodCall { object: Box::new(object), method: Path::new(name), arguments }.into()
}

fn returning(value: Expr) -> syntax::Stmt {
    StmtKind::Return(Some(value)).into()
}

impl Generator<'_> {
    /// As its declaration spells it, which for an array is the type of one buffer.
    fn type_of_last_resource(&self) -> Option<syntax::Type> {
        let name = &self.buffers.last()?.name;
        self.declarations.iter().rev().find_map(|declaration| match declaration {
            Declaration::Variable(it) if it.name.name == *name => Some(match &it.ty {
                syntax::Type::Array { element, .. } => (**element).clone(),
                ty => ty.clone(),
            }),
            _ => None,
        })
    }

    /// Declares a function that is too plain to be a helper, and gives its name.
    fn plain_function(
        &mut self,
        (result, subject): (syntax::Type, Subject),
        parameters: Vec<Variable>,
        body: Block,
    ) -> Option<String> {
        self.permit_global(Construct::StaticHelper, subject)?;
        self.permit(Construct::Call, subject)?;
        let name = self.fresh_name("access");
        let function = Function::new(result, &name, parameters, body);
        let modifiers = vec![Modifier::Static];
        self.declarations.push(Declaration::Function(Function { modifiers, ..function }));
        Some(name)
    }

    fn resource_parameter(&self, ty: syntax::Type) -> Option<Variable> {
        self.permit_global(Construct::ResourceParameter, Subject::NONE)?;
        self.permit_global(Construct::Parameter(Direction::In), Subject::NONE)?;
        Some(Variable::new(ty, "buffer", None))
    }

    /// Sometimes gives the resource that was declared last by way of locals and functions.
    pub fn hand_on(&mut self, mut resource: Expr, block: &mut Block) -> Option<Expr> {
        let (ty, storage) = (self.type_of_last_resource()?, self.buffers.last()?);
        // An index into an array of resources may name what only `main` can see.
        let mut is_global = storage.count.is_none();
        let is_value = storage.kind != ConstantBuffer && self.is_on(Switch::ResourceValues);
        for _ in 0..if is_value { self.choices.below(4) } else { 0 } {
            let way = self.choices.below(3);
            let result = (ty.clone(), Subject::NONE);
            if way == 0 {
                self.permit_all(vec![Construct::ResourceLocal, Construct::Local], Subject::NONE)?;
                let name = self.fresh_name("alias");
                block.push(Variable::new(ty.clone(), &name, Some(resource)).into());
                (resource, is_global) = (Expr::name(name), false);
                continue;
            }
            self.permit_global(Construct::ResourceResult, Subject::NONE)?;
            resource = if is_global && self.choices.percent(70) {
                Expr::call(self.plain_function(result, vec![], vec![returning(resource)])?, vec![])
            } else {
                let parameter = self.resource_parameter(ty.clone())?;
                let body = vec![returning(Expr::name(&parameter.name.name))];
                Expr::call(self.plain_function(result, vec![parameter], body)?, vec![resource])
            };
        }
        Some(resource)
    }

    /// A load or a store of a whole element, by a function that is given the buffer.
    pub fn access_through_parameter(&mut self) -> Option<Block> {
        let kind = self.choices.one_of([StructuredBuffer, RWStructuredBuffer, ConstantBuffer]);
        let element = if kind == ConstantBuffer || self.sometimes(Switch::Structs, 50) {
            self.struct_type(Home::Memory)?
        } else {
            self.some_type(Home::Memory)?
        };
        require(!matches!(element, Type::Array(_)))?;
        let mut block = Block::new();
        let (resource, contents) = self.buffer_of(kind, &element, &mut block)?;
        let mut parameters = vec![self.resource_parameter(self.type_of_last_resource()?)?];
        let (mut place, mut arguments) = (Expr::name(&parameters[0].name.name), vec![resource]);
        if kind != ConstantBuffer {
            self.permit_global(Construct::Parameter(Direction::In), UINT)?;
            parameters.push(Variable::new(UINT, "index", None));
            arguments.push(thread_id());
            place = place.at(Expr::name("index"));
        }
        let (spelled, subject) = (self.spell(&element), Subject::from(&element));
        let stores = kind.is_writable() && self.choices.percent(60);
        let (result, body, used) = if stores {
            arguments.push(self.storable(kind, &element)?);
            parameters.push(Variable::new(spelled, "value", None));
            let body = vec![Expr::assign(None, place, Expr::name("value")).into()];
            let used = vec![
                Construct::Store(kind),
                Construct::Assign,
                Construct::Parameter(Direction::In),
            ];
            ((syntax::Type::Void, Subject::NONE), body, used)
        } else {
            let copy = Variable::new(spelled.clone(), "copy", Some(place));
            let body = vec![copy.into(), returning(Expr::name("copy"))];
            ((spelled, subject), body, vec![Construct::Load(kind), Construct::Local])
        };
        used.into_iter().try_for_each(|construct| self.permit_global(construct, subject))?;
        let call = Expr::call(self.plain_function(result, parameters, body)?, arguments);
        block.extend(self.keep_result(call, (!stores).then_some(contents))?);
        Some(block)
    }

    /// One invocation counts, so that the order of the counts is certain.
    pub fn counting(&mut self) -> Option<Block> {
        require(self.function.repeats == 1)?;
        let chosen = (Expr::uint(self.choices.below(INVOCATIONS)), UINT);
        let condition = self.operate(BinaryOp::Equal, (thread_id(), UINT), chosen)?;
        let guarded = self.guarded(condition, |g| {
            g.permit_buffer(Construct::Counter, Subject::NONE)?;
            g.permit_all(
                vec![Construct::Store(RWStructuredBuffer), Construct::Assign],
                UINT.into(),
            )?;
            let mut block = Block::new();
            let buffer = g.buffer_of(RWStructuredBuffer, &UINT.into(), &mut block)?.0;
            // Arrays of buffers take their counters in different ways.
            require(g.buffers.last()?.count.is_none())?;
            let counts_up = g.choices.percent(75);
            let method = if counts_up { "IncrementCounter" } else { "DecrementCounter" };
            for _ in 0..g.choices.between(1, 3) {
                let count = method_call(buffer.clone(), method, Vec::new());
                block.push(if counts_up {
                    Expr::assign(None, buffer.clone().at(count), g.expr(Goal::any(UINT), 0)?).into()
                } else {
                    g.output(None, count)?
                });
            }
            Some(block)
        })?;
        Some(vec![guarded])
    }
}
