//! The features of expressions.

use super::extract::Extractor;
use super::rules::{self, is_constant};
use super::{Access, Construct, Part, ShapeClass, Subject};
use crate::case::ResourceKind::{ByteAddressBuffer, RWByteAddressBuffer};
use crate::numeric::Scalar;
use crate::syntax::{BinaryOp, Expr, ExprKind, Node};
use crate::typed::{AtomicOp, Direction, Intrinsic, Type};

impl Extractor<'_> {
    /// An expression whose value is not used.
    pub fn effect(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Step { op, target } => {
                self.note(expr.node, Construct::Step(*op), self.subject(target.node));
                self.expr(target, Access::Write);
            }
            ExprKind::Assign { op: None, target, value } => {
                let subject = self.subject(target.node);
                self.note(expr.node, Construct::Assign, subject);
                self.note_if(target == value, expr.node, Construct::SelfAssignment, subject);
                self.expr(target, Access::Write);
                self.value_as(value, self.type_of(target.node));
            }
            ExprKind::Assign { op: Some(op), target, value } => {
                self.operator(expr.node, *op, true, target, value);
                self.expr(target, Access::Write);
                self.expr(value, Access::Read);
            }
            _ => self.expr(expr, Access::Read),
        }
    }

    /// An expression that is converted, with no cast, to the type that its place calls for.
    pub fn value_as(&mut self, expr: &Expr, wanted: Option<&Type>) {
        if let ExprKind::List(parts) = &expr.kind {
            let subject = wanted.map_or(Subject::NONE, Subject::from);
            self.note(expr.node, Construct::InitialiserList, subject);
            return self.parts(parts, subject);
        }
        self.expr(expr, Access::Read);
        if let Some(wanted) = wanted {
            self.implicit(expr, wanted);
        }
    }

    fn implicit(&mut self, operand: &Expr, to: &Type) {
        // An unsuffixed literal simply takes the type that is wanted.
        let is_literal = matches!(operand.kind, ExprKind::Literal(_));
        let is_scalar = Subject::from(to).shape == ShapeClass::Scalar;
        if !(is_literal && is_scalar) && self.conversion(operand.node, operand, to) {
            self.note(operand.node, Construct::ImplicitConversion, to.into());
        }
    }

    /// Whether there is any.
    fn conversion(&mut self, node: Node, operand: &Expr, to: &Type) -> bool {
        let Some(from) = self.type_of(operand.node).filter(|&from| from != to) else {
            return false;
        };
        let reshaped =
            !matches!((from, to), (Type::Numeric(a), Type::Numeric(b)) if a.shape == b.shape);
        for construct in rules::conversion(operand, from.into(), to.into(), reshaped) {
            self.note(node, construct, to.into());
        }
        true
    }

    pub fn expr(&mut self, expr: &Expr, access: Access) {
        let (node, subject) = (expr.node, self.subject(expr.node));
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::String(_) => {}
            ExprKind::SizeOfType(_) | ExprKind::SizeOf(_) => {}
            ExprKind::Name(_) => self.name(expr, access),
            ExprKind::Unary { op, operand } => {
                if !matches!(operand.kind, ExprKind::Literal(_)) {
                    self.note(node, Construct::Unary(*op), self.subject(operand.node));
                }
                self.expr(operand, Access::Read);
            }
            ExprKind::Step { .. } | ExprKind::Assign { .. } => {
                self.note(node, Construct::SideEffect, subject);
                self.effect(expr);
            }
            ExprKind::Binary { op: BinaryOp::Comma, left, right } => {
                self.note(node, Construct::Binary(BinaryOp::Comma), subject);
                self.effect(left);
                self.expr(right, Access::Read);
            }
            ExprKind::Binary { op, left, right } => {
                self.operator(node, *op, false, left, right);
                self.expr(left, Access::Read);
                self.expr(right, Access::Read);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.note(node, Construct::Conditional, subject);
                self.value_as(condition, Some(&Scalar::Bool.into()));
                self.value_as(then, self.type_of(node));
                self.value_as(otherwise, self.type_of(node));
            }
            ExprKind::Cast { operand, .. } => self.cast(node, operand),
            ExprKind::Construct { arguments, .. } => match arguments.as_slice() {
                [operand] if subject.shape == ShapeClass::Scalar => self.cast(node, operand),
                parts => {
                    self.note(node, Construct::Constructor, subject);
                    self.parts(parts, subject);
                }
            },
            ExprKind::List(_) => self.value_as(expr, self.type_of(node)),
            ExprKind::Call { function, arguments } => self.call(node, &function.name, arguments),
            ExprKind::MethodCall { object, method, arguments } => {
                self.method_call(node, object, &method.name, arguments);
            }
            ExprKind::Member { object, .. } => self.part(expr, object, None, access),
            ExprKind::Index { object, index } => self.part(expr, object, Some(index), access),
        }
    }

    fn name(&mut self, name: &Expr, access: Access) {
        let declaration = self.checked.declaration_of(name.node.id);
        let depth = declaration.and_then(|declaration| self.depths.get(&declaration));
        if let Some(flow) = depth.and_then(|&depth| self.nesting.flow_since(depth))
            && access != Access::Read
        {
            self.note(name.node, flow, self.subject(name.node));
        }
        let ty = self.type_of(name.node).map(Type::innermost);
        if self.is_exported && matches!(ty, Some(Type::Resource(_))) {
            self.note(name.node, Construct::ResourceInExportedHelper, Subject::NONE);
        }
    }

    fn operator(&mut self, node: Node, op: BinaryOp, assigns: bool, left: &Expr, right: &Expr) {
        let (a, b) = (self.subject(left.node), self.subject(right.node));
        let (construct, subject) = rules::operator(op, assigns, a, b);
        self.note(node, construct, subject);
        let has_literal = [left, right].iter().any(|e| matches!(e.kind, ExprKind::Literal(_)));
        if a.element != b.element && !has_literal {
            self.note(node, Construct::ImplicitConversion, subject);
        }
    }

    fn cast(&mut self, node: Node, operand: &Expr) {
        match self.type_of(node) {
            Some(Type::Void) => {
                self.note(node, Construct::CastToVoid, Subject::NONE);
                return self.effect(operand);
            }
            // `int(-7)` and `(int)0x80000000u` are how constants of some types are spelled.
            Some(to) if Subject::from(to).shape == ShapeClass::Scalar && is_constant(operand) => {}
            Some(to) => _ = self.conversion(node, operand, to),
            None => {}
        }
        self.expr(operand, Access::Read);
    }

    /// The arguments of a constructor or the items of a list.
    fn parts(&mut self, parts: &[Expr], whole: Subject) {
        for part in parts {
            if let ExprKind::List(inner) = &part.kind {
                self.parts(inner, whole);
                continue;
            }
            let subject = self.subject(part.node);
            if subject.shape != ShapeClass::Scalar {
                self.note(part.node, Construct::ConstructFrom(subject.shape), whole);
            }
            if let (Some(Type::Numeric(from)), Some(to)) = (self.type_of(part.node), whole.element)
            {
                self.implicit(part, &from.with_scalar(to).into());
            }
            self.expr(part, Access::Read);
        }
    }

    fn call(&mut self, node: Node, name: &str, arguments: &[Expr]) {
        let checked = self.checked;
        let declaration = checked.declaration_of(node.id);
        let callee = checked.functions.iter().find(|f| Some(f.node.id) == declaration);
        if let Some(callee) = callee {
            self.note(node, Construct::Call, self.subject(node));
            // Each instance of a template has parameter types of its own.
            let instances = checked.functions.iter().filter(|f| f.node.id == callee.node.id);
            let has_one_signature = instances.count() == 1;
            for (argument, parameter) in arguments.iter().zip(&callee.parameters) {
                let is_input = parameter.direction == Direction::In;
                self.expr(argument, if is_input { Access::Read } else { Access::Pass });
                if has_one_signature {
                    self.implicit(argument, &parameter.ty);
                }
            }
        } else if let Some(op) = AtomicOp::of_function(name) {
            let subject = arguments.first().map_or(Subject::NONE, |a| self.subject(a.node));
            self.note(node, Construct::Atomic(op), subject);
            self.arguments(arguments, |position| position == 0);
        } else if let Ok(intrinsic) = name.parse::<Intrinsic>() {
            self.intrinsic(node, intrinsic, arguments);
        } else if name == "clip" || crate::typed::DERIVATIVES.contains(&name) {
            let construct = if name == "clip" { Construct::Discard } else { Construct::Derivative };
            self.note(node, construct, self.subject(node));
            self.arguments(arguments, |_| false);
        } else if let [operand] = arguments {
            self.cast(node, operand);
        } else {
            self.note(node, Construct::Constructor, self.subject(node));
            self.parts(arguments, self.subject(node));
        }
    }

    fn intrinsic(&mut self, node: Node, named: Intrinsic, arguments: &[Expr]) {
        let splits_double = named == Intrinsic::AsUint && arguments.len() == 3;
        let intrinsic = if splits_double { Intrinsic::SplitDouble } else { named };
        let operand = arguments.get(usize::from(intrinsic == Intrinsic::Select));
        let subject = operand.map_or(Subject::NONE, |operand| self.subject(operand.node));
        self.note(node, Construct::Intrinsic(intrinsic), subject);
        self.note_if(rules::is_constant_call(arguments), node, Construct::ConstantCall, subject);
        if let (Intrinsic::Mul, [_, right]) = (intrinsic, arguments) {
            self.note(node, Construct::Intrinsic(intrinsic), self.subject(right.node));
        }
        self.arguments(arguments, |position| position >= intrinsic.signature().parameters.len());
    }

    fn arguments(&mut self, arguments: &[Expr], is_written: impl Fn(usize) -> bool) {
        for (position, argument) in arguments.iter().enumerate() {
            self.expr(argument, if is_written(position) { Access::Pass } else { Access::Read });
        }
    }

    fn method_call(&mut self, node: Node, object: &Expr, name: &str, arguments: &[Expr]) {
        self.expr(object, Access::Read);
        let Some(Type::Resource(resource)) = self.type_of(object.node) else {
            return self.call(node, name, arguments);
        };
        let value = arguments.last().map_or(Subject::NONE, |value| self.subject(value.node));
        if name.starts_with("Load") {
            self.note(node, Construct::Load(resource.kind), self.subject(node));
            let is_raw = matches!(resource.kind, ByteAddressBuffer | RWByteAddressBuffer);
            self.note_if(!is_raw, node, Construct::LoadMethod, self.subject(node));
        } else if name.starts_with("Store") {
            self.note(node, Construct::Store(resource.kind), value);
        } else if let Some(op) = AtomicOp::of_function(name.trim_end_matches("64")) {
            self.note(node, Construct::Atomic(op), value);
        } else if name.ends_with("Counter") {
            self.note(node, Construct::Counter, Subject::NONE);
        }
        self.arguments(arguments, |_| false);
    }

    /// A member of `object`, or with an `index` an item of it.
    fn part(&mut self, expr: &Expr, object: &Expr, index: Option<&Expr>, access: Access) {
        let mut run_time = self.index(index);
        let mut whole = object;
        let part = match (self.type_of(object.node), &object.kind) {
            (Some(Type::Resource(resource)), _) => {
                self.note(expr.node, access.to_buffer(resource.kind), (&resource.element).into());
                return self.expr(object, Access::Read);
            }
            (Some(Type::Numeric(_)), ExprKind::Index { object: matrix, index: row })
                if self.subject(matrix.node).shape.is_matrix() =>
            {
                run_time |= self.index(Some(row));
                whole = matrix;
                if index.is_some() { Part::Element } else { Part::RowSwizzle }
            }
            _ if index.is_some() => Part::Index,
            (Some(Type::Struct(_)), _) => Part::Field,
            _ if self.subject(expr.node).shape == ShapeClass::Scalar => Part::Component,
            _ => Part::Swizzle,
        };
        let construct = access.to_part(part.at_run_time_if(run_time));
        self.note(expr.node, construct, self.subject(whole.node));
        self.expr(whole, access);
    }

    /// Whether it is known only at run time.
    fn index(&mut self, index: Option<&Expr>) -> bool {
        index.inspect(|index| self.expr(index, Access::Read)).is_some_and(|i| !is_constant(i))
    }
}
