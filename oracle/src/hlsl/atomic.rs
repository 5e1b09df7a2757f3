//! Atomic operations.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::typed::{AtomicOp, Expr};

use super::inspect::scalar;
use super::machine::{Machine, Run};
use super::number::{self, Cell};
use super::race::{Update, Use};
use super::sequencing::Touch;
use super::stack::Value;

/// Signed addition wraps here: every compiler emits an instruction that is defined to.
fn updated(op: AtomicOp, scalar: Scalar, old: Cell, compare: Cell, value: Cell) -> Cell {
    let (a, b) = (old.bits(scalar), value.bits(scalar));
    match op {
        AtomicOp::Add => Cell::from_bits(scalar, a.wrapping_add(b)),
        AtomicOp::And => Cell::from_bits(scalar, a & b),
        AtomicOp::Or => Cell::from_bits(scalar, a | b),
        AtomicOp::Xor => Cell::from_bits(scalar, a ^ b),
        AtomicOp::Min => number::min(scalar, old, value),
        AtomicOp::Max => number::max(scalar, old, value),
        AtomicOp::CompareExchange if !old.is_same(compare) => old,
        AtomicOp::Exchange | AtomicOp::CompareExchange => value,
    }
}

impl<'a> Machine<'a> {
    pub fn atomic(
        &mut self,
        node: Node,
        op: AtomicOp,
        target: &'a Expr,
        (compare, value): (Option<&'a Expr>, &'a Expr),
        original: Option<&'a Expr>,
    ) -> Run<Value> {
        let (place, [compare, value], output) = self.unsequenced(|machine| {
            let place = machine.place(target)?;
            machine.sequencing.next_operand();
            let operands = match compare {
                Some(compare) => machine.pair(compare, value)?,
                None => [machine.value(value)?; 2],
            };
            machine.sequencing.next_operand();
            Ok((place, operands, original.map(|original| machine.place(original)).transpose()?))
        })?;
        let scalar = scalar(target);
        let update = match op {
            _ if original.is_some() => Update::Ordered,
            AtomicOp::Exchange | AtomicOp::CompareExchange => Update::Ordered,
            AtomicOp::Min | AtomicOp::Max => {
                Update::Commuting { op, signed: scalar.is_signed_integer() }
            }
            _ => Update::Commuting { op, signed: false },
        };
        let old = self.build(node, 1, false, |machine, lane, _| {
            let site = machine.site(&place, lane, 0)?;
            machine.touch(&site, lane, Touch::Write)?;
            machine.share(node, &site, lane, Use::Atomic(update))?;
            let old = machine.read(&site, lane)?;
            let [compare, value] =
                [compare, value].map(|operand| machine.stack.get(operand, lane, 0));
            machine.write(&site, lane, updated(op, scalar, old, compare, value))?;
            Ok(old)
        })?;
        if let Some((output, original)) = output.zip(original) {
            self.write_back(node, &output, &original.ty, old, &target.ty)?;
        }
        Ok(Value::default())
    }
}
