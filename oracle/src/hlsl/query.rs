//! The methods of a buffer that are no loads or stores: its dimensions and its counter.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::typed::{AtomicOp, BufferQuery, Expr, Type};

use super::Reason;
use super::machine::{Machine, Run};
use super::number::Cell;
use super::race::{Update, Use};
use super::sequencing::{Location, Touch};
use super::stack::Value;

impl<'a> Machine<'a> {
    pub fn query(
        &mut self,
        node: Node,
        query: BufferQuery,
        buffer: &'a Expr,
        outputs: &'a [Expr],
    ) -> Run<Value> {
        let handle = self.value(buffer)?;
        if query != BufferQuery::Dimensions {
            return self.count(node, query, handle, true);
        }
        self.check_bound(handle)?;
        let Type::Resource(resource) = &buffer.ty else { unreachable!("a buffer is a resource") };
        let stride = if resource.is_byte_addressed() { 1 } else { resource.layout.stride };
        let agreed = resource.layout.disputed.as_ref().is_none_or(|other| other.stride == stride);
        let dimensions = self.build(node, 2, false, |machine, lane, index| {
            let buffer = &machine.buffers[machine.stack.get(handle, lane, 0).index()];
            machine.rules.require(agreed || buffer.texel.is_some(), Reason::DisputedLayout)?;
            let stride =
                buffer.texel.map_or(stride as usize, |texel| texel.channels * texel.channel_size);
            Ok(Cell::raw([buffer.bytes.len() / stride.max(1), stride][index] as u64))
        })?;
        let outputs = self.outputs(outputs.iter())?;
        let values = [0, 1].map(|index| (dimensions.part(index, 1), Scalar::Uint.into()));
        self.deliver(&outputs, values)?;
        Ok(Value::default())
    }

    /// Steps a hidden counter. Its final value is known under contention; the results are not.
    pub fn count(
        &mut self,
        node: Node,
        query: BufferQuery,
        handle: Value,
        used: bool,
    ) -> Run<Value> {
        self.check_bound(handle)?;
        let update = if used {
            Update::Ordered
        } else {
            Update::Commuting { op: AtomicOp::Add, signed: false }
        };
        self.build(node, 1, false, |machine, lane, _| {
            let index = machine.stack.get(handle, lane, 0).index();
            machine.sequencing.touch(Location::Counter { lane, buffer: index }, Touch::Write)?;
            let buffer = &mut machine.buffers[index];
            let actor = buffer.actor(lane, machine.group, machine.phases.device);
            buffer.counter_shadow.record(&mut machine.rules, 0, actor, Use::Atomic(update))?;
            let old = buffer.counter;
            let increments = query == BufferQuery::IncrementCounter;
            buffer.counter = old.wrapping_add_signed(if increments { 1 } else { -1 });
            Ok(Cell::raw(if increments { old } else { buffer.counter }.into()))
        })
    }
}
