//! Helper functions. Each is written when a call first needs it, so none is dead.

use hlslsmith_hlsl::feature::{Access, Construct, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar};
use hlslsmith_hlsl::syntax::{
    self, Block, Declaration, Expr, ExprKind, Function, Modifier, Namespace, Path, StmtKind,
    TemplateArgument, TemplateParameter, Variable,
};
use hlslsmith_hlsl::typed::{Direction, Type};

use crate::frame::UINT;
use crate::generator::{FunctionState, Generator, require};
use crate::goal::{ANY, Goal, ROOMY, SMALL};
use crate::profile::Switch;
use crate::types::{Home, NamedType};
use crate::variables::{Binding, Residence};

const MAX_HELPERS: usize = 3;
const MAX_CALL_DEPTH: u32 = 2;
const MAX_RESULT_COMPONENTS: usize = 12;

#[derive(Clone)]
pub struct Parameter {
    ty: Type,
    bits: u32,
    direction: Direction,
    default: Option<Expr>,
}

/// What a call gives: a type, and the size of its components as in a [`Goal`].
#[derive(Clone)]
pub struct Returned {
    pub ty: Type,
    pub bits: u32,
}

impl From<Goal> for Returned {
    fn from(goal: Goal) -> Self {
        Self { ty: goal.ty.into(), bits: goal.bits }
    }
}

#[derive(Clone)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Option<Returned>,
    pub is_pure: bool,
}

#[derive(Clone)]
pub struct Helper {
    path: Path,
    signature: Signature,
    /// The most loop iterations that one call runs.
    iterations: u32,
    has_wave_operations: bool,
}

impl Signature {
    pub fn result_subject(&self) -> Subject {
        self.result.as_ref().map_or(Subject::NONE, |result| (&result.ty).into())
    }
}

impl Generator<'_> {
    pub fn pure_call(&mut self, wanted: Returned) -> Option<Expr> {
        // A helper adds to its result as it goes, which needs room, but for a predicate.
        let has_room = wanted.bits >= 2 * SMALL || wanted.ty == Scalar::Bool.into();
        require(has_room && !self.function.is_folding && !self.function.is_indexing)?;
        let fits = |signature: &Signature| {
            let suits = |own: &Returned| own.ty == wanted.ty && own.bits <= wanted.bits;
            signature.is_pure && signature.result.as_ref().is_some_and(suits)
        };
        self.attempt(|g| g.call_again(fits)).map(|call| call.0).or_else(|| {
            let first = wanted.ty.numeric().unwrap_or_else(|| self.some_numeric());
            let parameters = self.input_parameters(first.into())?;
            self.call_new(Signature { parameters, result: Some(wanted), is_pure: true })
        })
    }

    /// A call that may have effects, and so has a statement to itself.
    pub fn call_statement(&mut self) -> Option<Block> {
        require(!self.function.is_pure)?;
        let (call, result) =
            self.attempt(|g| g.call_again(|signature| !signature.is_pure)).or_else(|| {
                let signature = self.some_signature()?;
                let result = signature.result.clone();
                Some((self.call_new(signature)?, result))
            })?;
        self.keep_result(call, result)
    }

    pub fn keep_result(&mut self, call: Expr, result: Option<Returned>) -> Option<Block> {
        Some(vec![match result {
            Some(Returned { ty, bits }) => self.declare(ty, bits, &[], Some(call))?.into(),
            None => call.into(),
        }])
    }

    pub fn some_signature(&mut self) -> Option<Signature> {
        let ty = self.some_numeric();
        let mut parameters = self.input_parameters(ty.into())?;
        let outputs =
            if self.is_on(Switch::OutParameters) { self.choices.one_of([1, 1, 2]) } else { 0 };
        for _ in 0..outputs {
            let output = self.retry(3, Self::output_parameter)?;
            parameters.insert(self.choices.below(parameters.len() as u32) as usize, output);
        }
        let has_result = outputs == 0 || self.choices.percent(40);
        let result = has_result.then(|| {
            if self.sometimes(Switch::Paths, 50) || self.sometimes(Switch::DivergentWaves, 70) {
                return Goal::any(UINT).into();
            }
            self.attempt(Self::aggregate_result)
                .unwrap_or_else(|| Goal::new(ty, self.some_bits(&ty.into(), ROOMY)).into())
        });
        Some(Signature { parameters, result, is_pure: false })
    }

    fn aggregate_result(&mut self) -> Option<Returned> {
        let ty = if self.sometimes(Switch::Copies, 35) {
            self.array_type(Home::Private)?
        } else {
            require(self.sometimes(Switch::Structs, 50))?;
            self.struct_type(Home::Private)?
        };
        (ty.components() <= MAX_RESULT_COMPONENTS).then_some(Returned { ty, bits: ROOMY })
    }

    /// The first is of the given type.
    fn input_parameters(&mut self, first: Type) -> Option<Vec<Parameter>> {
        let mut types = vec![first];
        for _ in 0..self.choices.between(1, 2) {
            let like =
                self.some_variable(Access::Read, |_, _| 1).filter(|_| self.choices.percent(70));
            types.push(match like {
                Some(variable) => self.variables[variable].ty.clone(),
                None => self.some_type(Home::Private)?,
            });
        }
        let parameter = |ty| {
            let limited = self.choices.one_of([SMALL + 1, 2 * SMALL, ROOMY]);
            Parameter {
                bits: self.some_bits(&ty, limited),
                ty,
                direction: Direction::In,
                default: None,
            }
        };
        Some(types.into_iter().map(parameter).collect())
    }

    /// One that some part of the caller's variables can be passed to.
    fn output_parameter(&mut self) -> Option<Parameter> {
        let variable = self.some_variable(Access::Pass, |_, _| 1)?;
        let Binding { mut ty, bits, .. } = self.variables[variable].clone();
        if self.choices.percent(70) {
            self.could(|g| g.writable_part(variable, Access::Pass).map(|(place, _)| ty = place.ty));
        }
        let direction = self.choices.one_of([Direction::Inout, Direction::Inout, Direction::Out]);
        Some(Parameter { ty, bits: bits.max(ROOMY), direction, default: None })
    }

    /// No variable that is passed for writing appears in any other argument.
    pub fn arguments(&mut self, signature: &Signature) -> Option<Vec<Expr>> {
        self.permit(Construct::Call, signature.result_subject())?;
        let reserved = self.ledger.reserved;
        let mut arguments = Vec::new();
        for Parameter { ty, bits, direction, .. } in &signature.parameters {
            arguments.push(if *direction == Direction::In {
                None
            } else {
                Some(self.output_argument(ty, *bits, *direction)?)
            });
        }
        for (argument, Parameter { ty, bits, default, .. }) in
            arguments.iter_mut().zip(&signature.parameters)
        {
            if argument.is_none() && (default.is_none() || self.choices.percent(50)) {
                *argument = Some(match ty {
                    Type::Numeric(numeric) => self.operand(Goal::new(*numeric, *bits), 1)?,
                    _ => self.value(ty, *bits, 1)?,
                });
            }
        }
        self.ledger.reserved = reserved;
        Some(arguments.into_iter().flatten().collect())
    }

    fn output_argument(&mut self, ty: &Type, bits: u32, direction: Direction) -> Option<Expr> {
        let place = self.place_of(ty, Access::Pass, |own| {
            let can_grow = own.residence != Residence::Output && bits != ANY;
            own.bits == bits || own.bits < bits && can_grow
        })?;
        let is_whole = place.ty == self.variables[place.variable].ty;
        require(direction == Direction::Inout || !is_whole || !self.is_unread(place.variable))?;
        self.variables[place.variable].bits = bits;
        self.ledger.reserved |= 1 << place.variable;
        self.wrote(place.variable);
        Some(place.expr)
    }

    fn call_again(
        &mut self,
        fits: impl Fn(&Signature) -> bool,
    ) -> Option<(Expr, Option<Returned>)> {
        let weights: Vec<u32> =
            self.helpers.iter().map(|helper| fits(&helper.signature).into()).collect();
        let Helper { path, signature, iterations, has_wave_operations } =
            self.helpers[self.choices.weighted(&weights)?].clone();
        require(!has_wave_operations || !self.is_in_switch())?;
        self.ledger.divergent_waves += u32::from(has_wave_operations);
        require(self.function.sees_globals && self.choices.percent(70))?;
        self.spend_iterations(iterations)?;
        let arguments = self.arguments(&signature)?;
        Some((ExprKind::Call { function: path, arguments }.into(), signature.result))
    }

    fn call_new(&mut self, mut signature: Signature) -> Option<Expr> {
        require(self.helpers.len() < MAX_HELPERS && self.function.call_depth < MAX_CALL_DEPTH)?;
        require(self.has_room() && self.function.sees_globals)?;
        let kind = if self.sometimes(Switch::Templates, 50) {
            Construct::Template
        } else if self.sometimes(Switch::ExportedHelpers, 70) {
            Construct::ExportedHelper
        } else {
            Construct::StaticHelper
        };
        self.permit_global(kind, signature.result_subject())?;
        if let Some(Returned { ty: ty @ Type::Array(_), .. }) = &signature.result {
            // The lengths of an array have no place in a result's type.
            self.typedef(ty)?;
        }
        let has_prototype = kind != Construct::Template && self.may_declare(Construct::Prototype);
        if let Some(Parameter { ty: Type::Numeric(ty), bits, direction: Direction::In, default }) =
            signature.parameters.last_mut()
            && !has_prototype
            && kind != Construct::Template
            && self.sometimes(Switch::Declarations, 50)
        {
            self.permit_global(Construct::DefaultArgument, *ty)?;
            *default = Some(self.literal(Goal::new(*ty, *bits))?);
        }
        let arguments = self.arguments(&signature)?;
        let before = self.ledger;
        let (mut function, mut path) = self.helper(&signature, kind)?;
        if kind != Construct::Template
            && let Some(namesake) = self.attempt(|g| g.name_to_overload(&signature))
        {
            (function.name, path) = (namesake.clone(), namesake);
        }
        self.publish(function, &mut path, has_prototype);
        self.helpers.push(Helper {
            path: path.clone(),
            signature,
            iterations: (self.ledger.iterations - before.iterations) / self.function.repeats,
            has_wave_operations: self.ledger.divergent_waves > before.divergent_waves,
        });
        Some(ExprKind::Call { function: path, arguments }.into())
    }

    /// That of earlier helpers from which the first parameter tells this one apart. Arguments have
    /// their parameters' exact types, so every compiler's rules choose the same overload.
    fn name_to_overload(&mut self, signature: &Signature) -> Option<Path> {
        require(self.sometimes(Switch::Overloads, 80))?;
        self.permit_global(Construct::Overload, Subject::NONE)?;
        let path = self.choices.pick(&self.helpers)?.path;
        let first = |signature: &Signature| match signature.parameters[0].ty {
            Type::Numeric(ty) => Some(ty),
            _ => None,
        };
        let own = first(signature)?;
        let mut namesakes = self.helpers.iter().filter(|helper| helper.path.name == path.name);
        // DXC sees only the element type and the number of components.
        let key = |ty: Numeric| (ty.scalar, ty.shape.components());
        let is_distinct =
            namesakes.all(|helper| first(&helper.signature).is_some_and(|it| key(it) != key(own)));
        (is_distinct && path == Path::new(&path.name)).then_some(path)
    }

    /// Whether to use a form of declaration that has no type.
    pub fn may_declare(&mut self, construct: Construct) -> bool {
        self.sometimes(Switch::Declarations, 30)
            && self.permit_global(construct, Subject::NONE).is_some()
    }

    fn helper(&mut self, signature: &Signature, kind: Construct) -> Option<(Function, Path)> {
        let mut path = Path::new(self.fresh_name("helper"));
        let generic = signature.parameters[0].ty.clone();
        let is_template = kind == Construct::Template;
        require(!is_template || matches!(generic, Type::Numeric(_)))?;
        let caller = self.enter_function(signature);
        self.function.is_exported = kind == Construct::ExportedHelper;
        if is_template {
            path.arguments.push(TemplateArgument::Type(self.spell(&generic)));
            self.function.generic = Some(NamedType { name: "T".into(), ty: generic });
        }
        let mut function = self.function_body(&path.name, signature)?;
        self.leave_function(caller);
        if is_template {
            function.template.push(TemplateParameter { name: "T".into(), value_type: None });
        }
        if kind != Construct::ExportedHelper {
            function.modifiers.push(Modifier::Static);
        }
        Some((function, path))
    }

    fn publish(&mut self, function: Function, path: &mut Path, has_prototype: bool) {
        let mut declaration = Declaration::Function(function.clone());
        if has_prototype {
            self.late_declarations.push(declaration);
            declaration = Declaration::Function(Function { body: None, ..function });
        } else if self.helpers.iter().all(|helper| helper.path.name != path.name)
            && self.may_declare(Construct::Namespace)
        {
            let name = self.fresh_name("space");
            path.scopes.push(name.clone());
            declaration = Declaration::Namespace(Namespace {
                node: Default::default(),
                name,
                declarations: vec![declaration],
            });
        }
        self.declarations.push(declaration);
    }

    /// Suspends the current function, and gives its state.
    pub fn enter_function(&mut self, signature: &Signature) -> FunctionState {
        let callee = FunctionState {
            repeats: self.function.repeats,
            first_variable: self.variables.len(),
            call_depth: self.function.call_depth + 1,
            result: signature.result.clone(),
            is_pure: signature.is_pure,
            sees_globals: true,
            is_under_switch: self.is_in_switch(),
            ..FunctionState::default()
        };
        std::mem::replace(&mut self.function, callee)
    }

    pub fn leave_function(&mut self, caller: FunctionState) {
        self.variables.truncate(self.function.first_variable);
        self.function = caller;
    }

    /// The function that has just been entered. All that it is given reaches its results.
    pub fn function_body(&mut self, name: &str, signature: &Signature) -> Option<Function> {
        let parameters = signature.parameters.iter().map(|parameter| self.parameter(parameter));
        let parameters = parameters.collect::<Option<Vec<_>>>()?;
        let mut body = Block::new();
        for (declared, parameter) in parameters.iter().zip(&signature.parameters) {
            if parameter.direction == Direction::Out {
                let (name, Parameter { ty, bits, .. }) = (&declared.name.name, parameter);
                self.permit(Construct::Assign, ty)?;
                body.push(Expr::assign(None, Expr::name(name), self.value(ty, *bits, 2)?).into());
                self.bind(Binding::new(name, ty.clone(), *bits, Residence::Output))?;
            }
        }
        let mut returned = None;
        if let Some(Returned { ty, bits }) = &signature.result {
            let value = self.initialiser(ty, *bits, 2)?;
            let result = self.declare(ty.clone(), *bits, &[], Some(value))?;
            self.variables.last_mut()?.residence = Residence::Output;
            returned = Some(Expr::name(&result.name.name));
            body.push(result.into());
        }
        self.ledger.lines += body.len() as u32 + 3;
        if self.sometimes(Switch::Paths, 40) {
            body.extend(self.attempt(Self::path).into_iter().flatten());
        }
        body.extend(self.block_from(self.function.first_variable, 1, 4)?);
        if let Some(value) = returned {
            let waterfall = self.attempt(|g| g.returning_waterfall(value.clone()));
            body.extend(waterfall.unwrap_or_else(|| vec![StmtKind::Return(Some(value)).into()]));
        }
        let result =
            signature.result.as_ref().map_or(syntax::Type::Void, |it| self.spell_here(&it.ty));
        Some(Function::new(result, name, parameters, body))
    }

    /// An `out` parameter comes into scope only once it is assigned.
    fn parameter(
        &mut self,
        Parameter { ty, bits, direction, default }: &Parameter,
    ) -> Option<Variable> {
        self.permit(Construct::Parameter(*direction), ty)?;
        if self.function.is_exported {
            self.permit(Construct::ExportedParameter(*direction), ty)?;
        }
        let name = self.fresh_name("p");
        let mut parameter = Variable::new(self.spell_here(ty), &name, default.clone());
        let residence = match direction {
            Direction::In => self.local_residence(),
            Direction::Inout => Residence::Output,
            Direction::Out => {
                return Some(Variable { modifiers: vec![Modifier::Out], ..parameter });
            }
        };
        if *direction == Direction::Inout {
            parameter.modifiers.push(Modifier::Inout);
        }
        self.bind(Binding::new(&name, ty.clone(), *bits, residence))?;
        Some(parameter)
    }
}
