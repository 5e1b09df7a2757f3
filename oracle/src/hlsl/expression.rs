//! Expressions, evaluated for their values.

use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::numeric::{Numeric, Scalar};
use hlslsmith_hlsl::syntax::{BinaryOp, Node, StepOp};
use hlslsmith_hlsl::typed::{Component, Constant, Conversion, Expr, ExprKind, Type};

use super::inspect::{self, scalar};
use super::lanes::Lanes;
use super::machine::{Machine, Run};
use super::number::{Cell, Computed};
use super::rules::Rules;
use super::sequencing::Touch;
use super::stack::Value;
use super::{Reason, Reliance, Tracing};

/// What each component of a type is. Only aggregates need a list.
enum Components {
    All(Scalar),
    Each(Vec<Component>),
}

impl Components {
    fn of(ty: &Type) -> Self {
        ty.numeric().map_or_else(|| Self::Each(ty.flatten()), |numeric| Self::All(numeric.scalar))
    }

    #[inline]
    fn get(&self, index: usize) -> Component {
        match self {
            Self::All(scalar) => Component::Scalar(*scalar),
            Self::Each(components) => components[index],
        }
    }
}

#[inline]
fn convert_component(rules: &mut Rules, from: Component, to: Component, cell: Cell) -> Computed {
    use Component::{BitField, Scalar};
    match (from, to) {
        _ if from == to => Ok(cell),
        (Scalar(from) | BitField(from, _), Scalar(to)) => rules.convert(from, to, cell),
        (Scalar(from) | BitField(from, _), BitField(to, bits)) => {
            rules.convert(from, to, cell).map(|cell| rules.cut(to, bits, cell))
        }
        // Such as `(S)0`, where `S` holds a resource.
        _ => Ok(Cell::UNINITIALISED),
    }
}

impl<'a> Machine<'a> {
    /// An expression that is no part of another.
    pub fn full_expression(&mut self, expr: &'a Expr) -> Run<Value> {
        let outer =
            std::mem::replace(&mut self.sequencing.watchful, inspect::has_inner_effects(expr));
        let value = self.value(expr);
        self.sequencing.watchful = outer;
        value
    }

    pub fn value(&mut self, expr: &'a Expr) -> Run<Value> {
        if self.active.is_empty() {
            return self.allocate_for(expr.ty.components(), 1);
        }
        if let Some(reliance) = inspect::reliance(expr) {
            self.rules.rely_on(reliance);
        }
        let value = self.enter(expr.node, |machine| machine.value_of_kind(expr))?;
        if self.options.trace == Tracing::Full {
            self.trace_value(expr, value);
        }
        Ok(value)
    }

    fn value_of_kind(&mut self, expr: &'a Expr) -> Run<Value> {
        use ExprKind::*;
        match &expr.kind {
            Constant(constant) => self.constant(expr, *constant),
            Variable(_)
            | This
            | Resource(_)
            | Element { .. }
            | Bytes { .. }
            | Field { .. }
            | Swizzle { .. }
            | Index { .. } => self.read_place(expr),
            Convert { operand, conversion, .. } => self.value(operand).and_then(|value| {
                self.convert(expr.node, value, &operand.ty, &expr.ty, *conversion)
            }),
            Construct(parts) => self.construct(expr, parts),
            Unary { op, operand } => {
                let (value, scalar) = (self.value(operand)?, scalar(operand));
                self.elementwise(expr.node, [value], |rules, [a]| rules.unary(*op, scalar, a))
            }
            Step { op, target } => self.step(expr.node, *op, target),
            Binary { op, left, right } => self.binary(expr.node, *op, left, right),
            Assign { target, value } => self.assign(expr.node, target, value),
            Compound { op, target, value, operation, target_fits } => {
                self.compound(expr.node, *op, target, value, *operation, *target_fits)
            }
            Conditional { condition, then, otherwise } => {
                let condition = self.value(condition)?;
                self.choose(condition, expr.ty.components(), [Some(then), Some(otherwise)])
            }
            Call { function, object, arguments } => {
                self.call(expr.node, &self.program[*function], object.as_deref(), arguments)
            }
            Intrinsic { intrinsic, arguments } => self.intrinsic(expr, *intrinsic, arguments),
            Atomic { op, target, compare, value, original } => self.atomic(
                expr.node,
                *op,
                target,
                (compare.as_deref(), value),
                original.as_deref(),
            ),
            BufferQuery { query, buffer, outputs } => {
                self.query(expr.node, *query, buffer, outputs)
            }
            Disputed { operand, reason, unless_fits } => {
                self.disputed(operand, reason, *unless_fits)
            }
        }
    }

    /// Two operands in no order.
    pub fn pair(&mut self, first: &'a Expr, second: &'a Expr) -> Run<[Value; 2]> {
        self.unsequenced(|machine| {
            let first = machine.value(first)?;
            machine.sequencing.next_operand();
            Ok([first, machine.value(second)?])
        })
    }

    fn read_place(&mut self, expr: &'a Expr) -> Run<Value> {
        let place = self.place_of_kind(expr)?;
        self.load(expr.node, &place)
    }

    fn constant(&mut self, expr: &Expr, constant: Constant) -> Run<Value> {
        let scalar = scalar(expr);
        self.build(expr.node, 1, true, |machine, _, _| {
            let cell = match constant {
                Constant::Integer(value) => Cell::from_bits(scalar, value as u64),
                Constant::Float(value) => {
                    machine.rules.ordinary(scalar, Cell::from_float(scalar, value))?
                }
            };
            Ok(cell.constant())
        })
    }

    pub fn convert(
        &mut self,
        node: Node,
        value: Value,
        from: &Type,
        to: &Type,
        conversion: Conversion,
    ) -> Run<Value> {
        if from == to {
            return Ok(value);
        }
        let (sources, targets) = (Components::of(from), Components::of(to));
        self.build(node, to.components(), value.is_uniform(), |machine, lane, index| {
            let source = conversion.source(index);
            let cell = machine.stack.get(value, lane, source);
            convert_component(&mut machine.rules, sources.get(source), targets.get(index), cell)
        })
    }

    fn construct(&mut self, expr: &Expr, parts: &'a [Expr]) -> Run<Value> {
        let mut values = Vec::with_capacity(parts.len());
        self.unsequenced(|machine| {
            for part in parts {
                values.push((machine.value(part)?, Components::of(&part.ty)));
                machine.sequencing.next_operand();
            }
            Ok(())
        })?;
        let uniform = values.iter().all(|(value, _)| value.is_uniform());
        let targets = Components::of(&expr.ty);
        // Each lane's components are built in order, so a cursor can follow them through the parts.
        let (mut part, mut start) = (0, 0);
        self.build(expr.node, expr.ty.components(), uniform, |machine, lane, index| {
            if index == 0 {
                (part, start) = (0, 0);
            }
            while index - start == values[part].0.width {
                (part, start) = (part + 1, index);
            }
            let (value, sources) = &values[part];
            let cell = machine.stack.get(*value, lane, index - start);
            convert_component(
                &mut machine.rules,
                sources.get(index - start),
                targets.get(index),
                cell,
            )
        })
    }

    fn binary(&mut self, node: Node, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Run<Value> {
        match op {
            BinaryOp::Comma => self.value(left).and_then(|_| self.value(right)),
            BinaryOp::LogicalAnd => {
                self.value(left).and_then(|v| self.choose(v, 1, [Some(right), None]))
            }
            BinaryOp::LogicalOr => {
                self.value(left).and_then(|v| self.choose(v, 1, [None, Some(right)]))
            }
            _ => {
                let operands = self.pair(left, right)?;
                self.operate(node, op, scalar(left), operands)
            }
        }
    }

    fn operate(
        &mut self,
        node: Node,
        op: BinaryOp,
        scalar: Scalar,
        operands: [Value; 2],
    ) -> Run<Value> {
        self.elementwise(node, operands, |rules, [a, b]| rules.binary(op, scalar, a, b))
    }

    /// Evaluates the first arm where `condition` holds and the second elsewhere. A missing arm
    /// gives the condition itself.
    fn choose(
        &mut self,
        condition: Value,
        width: usize,
        arms: [Option<&'a Expr>; 2],
    ) -> Run<Value> {
        let result = self.allocate(width)?;
        let others = self.keep_where(condition);
        let sides = [self.active, others];
        for (side, arm) in arms.into_iter().enumerate() {
            if let Some(arm) = arm.filter(|_| !sides[1 - side].is_empty()) {
                self.skip(arm, sides[1 - side])?;
            }
            self.active = sides[side] & self.alive;
            let value = arm.map_or(Ok(condition), |arm| self.value(arm))?;
            self.copy(value, result);
        }
        self.active = (sides[0] | sides[1]) & self.alive;
        Ok(result)
    }

    /// Notes that `lanes` do not need `arm`. Before HLSL 2021, DXC evaluates it all the same.
    fn skip(&mut self, arm: &'a Expr, lanes: Lanes) -> Run {
        let is_eager = self.program.dialect.before_2021;
        if is_eager && inspect::is_observable(arm) {
            let construct = "skipping a call or side effect in `&&`, `||` or `?:` before HLSL 2021";
            return Err(Diagnostic::unsupported(construct, arm.node.span).into());
        }
        if inspect::is_unsafe_to_speculate(arm) {
            self.rules.rely_on(Reliance::ShortCircuit);
            if is_eager {
                self.active = lanes & self.alive;
                self.value(arm)?;
            }
        }
        Ok(())
    }

    fn assign(&mut self, node: Node, target: &'a Expr, value: &'a Expr) -> Run<Value> {
        // A side effect of an operator may be delayed past the store; those of a call may not.
        let contested =
            self.sequencing.watchful && (inspect::assigns(value) || inspect::assigns(target));
        let (place, value) = self.unsequenced(|machine| {
            let value = machine.value(value)?;
            machine.sequencing.next_operand();
            let place = machine.place(target)?;
            let value = machine.as_stored(node, &place, &target.ty, value)?;
            if contested {
                machine.sequencing.next_operand();
                machine.store(node, &place, value, Touch::Store);
            }
            Ok((place, value))
        })?;
        if !contested {
            self.store(node, &place, value, Touch::Write);
        }
        Ok(value)
    }

    fn compound(
        &mut self,
        node: Node,
        op: BinaryOp,
        target: &'a Expr,
        value: &'a Expr,
        operation: Numeric,
        target_fits: Option<(Scalar, &'static str)>,
    ) -> Run<Value> {
        let (place, old, value) = self.unsequenced(|machine| {
            let value = machine.value(value)?;
            machine.sequencing.next_operand();
            let place = machine.place(target)?;
            Ok((place, machine.load(target.node, &place)?, value))
        })?;
        let old = target_fits.map_or(Ok(old), |(to, why)| self.fitting(target, old, to, why))?;
        let common = Type::from(operation);
        let old = self.convert(node, old, &target.ty, &common, Conversion::Leading)?;
        let new = self.operate(node, op, operation.scalar, [old, value])?;
        self.write_back(node, &place, &target.ty, new, &common)
    }

    fn step(&mut self, node: Node, op: StepOp, target: &'a Expr) -> Run<Value> {
        let (arithmetic, gives_old) = match op {
            StepOp::PreIncrement => (BinaryOp::Add, false),
            StepOp::PreDecrement => (BinaryOp::Subtract, false),
            StepOp::PostIncrement => (BinaryOp::Add, true),
            StepOp::PostDecrement => (BinaryOp::Subtract, true),
        };
        let (place, scalar) = (self.place(target)?, scalar(target));
        let old = self.load(target.node, &place)?;
        let one = Cell::small(scalar, 1);
        let new =
            self.elementwise(node, [old], |rules, [a]| rules.binary(arithmetic, scalar, a, one))?;
        let new = self.write_back(node, &place, &target.ty, new, &target.ty)?;
        Ok(if gives_old { old } else { new })
    }

    fn disputed(
        &mut self,
        operand: &'a Expr,
        why: &'static str,
        unless_fits: Option<Scalar>,
    ) -> Run<Value> {
        let value = self.value(operand)?;
        let Some(to) = unless_fits else {
            self.fault_all(operand.node, Reason::Disputed(why));
            return Ok(value);
        };
        self.fitting(operand, value, to, why)
    }

    /// Faults where `value`, which is that of `operand`, is no value of the type `to`.
    fn fitting(
        &mut self,
        operand: &Expr,
        value: Value,
        to: Scalar,
        why: &'static str,
    ) -> Run<Value> {
        let from = scalar(operand);
        self.elementwise(operand.node, [value], |_, [cell]| {
            if cell.is_value_of(from, to) { Ok(cell) } else { Err(Reason::Disputed(why)) }
        })
    }

    fn trace_value(&mut self, expr: &Expr, value: Value) {
        use ExprKind::{Convert, Disputed};
        let implicit = matches!(expr.kind, Convert { written: false, .. } | Disputed { .. });
        let Some(trace) = self.trace.as_mut().filter(|_| !implicit && value.width > 0) else {
            return;
        };
        let Some(scalars) =
            expr.ty.flatten().into_iter().map(Component::scalar).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        for lane in self.active.iter() {
            let cells = scalars.iter().zip(self.stack.run(value, lane));
            trace.observe(expr.node.id, cells.map(|(&scalar, cell)| (scalar, cell.bits(scalar))));
        }
    }
}
