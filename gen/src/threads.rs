//! Invocations that work together, in the forms that have one answer under any schedule and at any
//! wave size. Barriers and wave operations here stand in the outermost block of `main`.

use hlslsmith_hlsl::case::ResourceKind::{RWByteAddressBuffer, RWStructuredBuffer};
use hlslsmith_hlsl::feature::{Construct, Part, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Declaration, Expr, Modifier, Stmt, Variable};
use hlslsmith_hlsl::typed::Intrinsic::{self, *};
use hlslsmith_hlsl::typed::{AtomicOp, Type};

use crate::expr::{Spelling, literal_of};
use crate::frame::{GROUP_INDEX, UINT, thread_id};
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal, ROOMY, SMALL};
use crate::memory::Storage;
use crate::profile::Switch;
use crate::resource::method_call;
use crate::types::Home;
use crate::variables::{Binding, Residence};

/// Every device has 16 KiB of `groupshared` memory, which this many components of 16 bytes fill.
const MAX_SHARED_COMPONENTS: usize = 1024;

/// The atomics whose final value does not depend on their order, with the matching reduction.
const COMMUTING: [(AtomicOp, Intrinsic); 6] = [
    (AtomicOp::Add, WaveActiveSum),
    (AtomicOp::Xor, WaveActiveBitXor),
    (AtomicOp::Min, WaveActiveMin),
    (AtomicOp::Max, WaveActiveMax),
    (AtomicOp::And, WaveActiveBitAnd),
    (AtomicOp::Or, WaveActiveBitOr),
];

fn lane() -> (Expr, Numeric) {
    (Expr::name(GROUP_INDEX), UINT)
}

impl Generator<'_> {
    pub fn cooperates(&self) -> bool {
        [Switch::Groupshared, Switch::Atomics, Switch::Waves, Switch::DivergentWaves]
            .into_iter()
            .any(|switch| self.is_on(switch))
    }

    fn shared_variable(&mut self, ty: &Type) -> Option<Expr> {
        self.ledger.shared_components += ty.components();
        require(self.is_outermost() && self.ledger.shared_components <= MAX_SHARED_COMPONENTS)?;
        self.permit(Construct::Groupshared, ty)?;
        let name = self.fresh_name("shared");
        let variable = Variable {
            modifiers: vec![Modifier::Groupshared],
            ..Variable::new(self.spell(ty), &name, None)
        };
        self.declarations.push(Declaration::Variable(variable));
        Some(Expr::name(name))
    }

    fn barrier(&mut self) -> Option<Stmt> {
        let barrier =
            self.choices.one_of([GroupBarrierWithSync, GroupBarrierWithSync, AllBarrierWithSync]);
        self.permit(Construct::Intrinsic(barrier), Subject::NONE)?;
        Some(Expr::call(barrier.to_string(), Vec::new()).into())
    }

    /// Fills a place that only this invocation uses for now, and perhaps changes a part of it.
    fn fill(&mut self, place: &Expr, ty: &Type, bits: u32) -> Option<Block> {
        self.permit(Construct::Assign, ty)?;
        let mut block = vec![Expr::assign(None, place.clone(), self.value(ty, bits, 2)?).into()];
        let bound = self.bind(Binding {
            root: place.clone(),
            ..Binding::new("", ty.clone(), bits, Residence::Lasting)
        })?;
        for _ in 0..self.choices.below(3) {
            block.push(self.change(bound)?.into());
        }
        self.variables.truncate(bound);
        Some(block)
    }

    /// `if (lane == k) { .. }`.
    fn by_one_invocation(&mut self, body: impl FnOnce(&mut Self) -> Option<Block>) -> Option<Stmt> {
        let chosen = Expr::uint(self.choices.below(self.frame.group_size));
        let condition = self.operate(BinaryOp::Equal, lane(), (chosen, UINT))?;
        self.guarded(condition, body)
    }

    /// Each invocation writes its own item of a shared array, and then reads another's.
    pub fn exchange(&mut self) -> Option<Block> {
        let (ty, size) = (self.some_type(Home::Memory)?, self.frame.group_size);
        let (array, bits) = (Type::array(ty.clone(), Some(size)), self.some_bits(&ty, ROOMY));
        let shared = self.shared_variable(&array)?;
        self.permit_all(
            vec![Construct::Write(Part::RunTimeIndex), Construct::Read(Part::RunTimeIndex)],
            (&array).into(),
        )?;
        let mut block = self.fill(&shared.clone().at(lane().0), &ty, bits)?;
        let other = if self.choices.percent(50) {
            self.below(size, 1)?
        } else {
            let flipped = Expr::uint(self.choices.between(1, size - 1));
            self.operate(BinaryOp::BitXor, lane(), (flipped, UINT))?
        };
        block
            .extend([self.barrier()?, self.declare(ty, bits, &[], Some(shared.at(other)))?.into()]);
        Some(block)
    }

    /// One invocation writes a shared variable, and then all read it.
    pub fn broadcast(&mut self) -> Option<Block> {
        let ty = self.some_type(Home::Memory)?;
        let (shared, bits) = (self.shared_variable(&ty)?, self.some_bits(&ty, ROOMY));
        let write = self.by_one_invocation(|g| g.fill(&shared, &ty, bits))?;
        Some(vec![write, self.barrier()?, self.declare(ty, bits, &[], Some(shared))?.into()])
    }

    fn interlocked(&mut self, op: AtomicOp, scalar: Scalar, arguments: Vec<Expr>) -> Option<Stmt> {
        self.permit(Construct::Atomic(op), scalar)?;
        Some(Expr::call(format!("Interlocked{op}"), arguments).into())
    }

    /// The operation, and the goal for what each invocation contributes to it.
    fn some_reduction(&mut self) -> ((AtomicOp, Intrinsic), Goal) {
        let (op, reduction) = COMMUTING[self.choices.weighted(&[5, 3, 2, 2, 1, 1]).unwrap_or(0)];
        let is_signed = matches!(op, AtomicOp::Add | AtomicOp::Min | AtomicOp::Max)
            && self.sometimes(Switch::Signed, 50);
        (
            (op, reduction),
            if is_signed { Goal::new(Scalar::Int, ROOMY) } else { Goal::any(Scalar::Uint) },
        )
    }

    /// The only element of a new buffer, which the whole dispatch shares.
    fn total(&mut self, scalar: Scalar) -> Option<Expr> {
        let name = self.fresh_name("Total");
        let storage = Storage {
            is_common: true,
            ..Storage::new(name, RWStructuredBuffer, scalar.into(), SMALL)
        };
        Some(self.resource(storage)?.at(Expr::count(0)))
    }

    pub fn atomic(&mut self) -> Option<Block> {
        require(self.function.call_depth == 0)?;
        let ((op, _), goal) = self.some_reduction();
        let (scalar, value) = (goal.scalar(), self.expr(goal, 2)?);
        match self.choices.below(3) {
            0 => {
                let total = self.total(scalar)?;
                self.permit(Construct::Store(RWStructuredBuffer), scalar)?;
                Some(vec![self.interlocked(op, scalar, vec![total, value])?])
            }
            1 if scalar == Scalar::Uint => self.uncontended(op, value),
            _ => {
                let shared = self.shared_variable(&scalar.into())?;
                let start = literal_of(scalar, self.number(goal));
                let reset = self.by_one_invocation(|g| {
                    g.permit(Construct::Assign, scalar)?;
                    Some(vec![Expr::assign(None, shared.clone(), start).into()])
                })?;
                let update = self.interlocked(op, scalar, vec![shared.clone(), value])?;
                let bits =
                    if goal.is_any() { ANY } else { goal.bits + self.frame.group_size.ilog2() };
                let total = self.declare(scalar.into(), bits, &[], Some(shared))?;
                Some(vec![reset, self.barrier()?, update, self.barrier()?, total.into()])
            }
        }
    }

    /// An atomic on the invocation's own word of a byte-address buffer.
    pub fn byte_atomic(&mut self) -> Option<Block> {
        use AtomicOp::*;
        let op = self.choices.one_of([Add, And, Or, Xor, Min, Max, Exchange, CompareExchange]);
        self.permit_buffer(Construct::Atomic(op), UINT.into())?;
        let mut block = Block::new();
        let buffer = self.buffer_of(RWByteAddressBuffer, &UINT.into(), &mut block)?.0;
        let address =
            self.operate(BinaryOp::Multiply, (thread_id(), UINT), (Expr::uint(4), UINT))?;
        let compare = if op == CompareExchange { Some(self.below(3, 0)?) } else { None };
        let value = self.expr(Goal::any(UINT), 1)?;
        let mut arguments: Vec<_> = [address].into_iter().chain(compare).chain([value]).collect();
        if matches!(op, Exchange | CompareExchange) || self.choices.percent(60) {
            let original = self.declare(UINT.into(), ANY, &[], None)?;
            arguments.push(Expr::name(&original.name.name));
            block.push(original.into());
        }
        block.push(method_call(buffer, &format!("Interlocked{op}"), arguments).into());
        Some(block)
    }

    /// An atomic on a word that no other invocation touches, so that its old value is certain too.
    fn uncontended(&mut self, op: AtomicOp, value: Expr) -> Option<Block> {
        let op = self.choices.one_of([op, op, AtomicOp::Exchange, AtomicOp::CompareExchange]);
        let (word, start) = (self.output_word(None, 1)?, self.below(3, 1)?);
        self.permit(Construct::Assign, UINT)?;
        let original = self.declare(UINT.into(), ANY, &[], None)?;
        let compare = (op == AtomicOp::CompareExchange).then(|| Expr::uint(1));
        let arguments =
            [Some(word.clone()), compare, Some(value), Some(Expr::name(&original.name.name))];
        let update =
            self.interlocked(op, Scalar::Uint, arguments.into_iter().flatten().collect())?;
        Some(vec![Expr::assign(None, word, start).into(), original.into(), update])
    }

    pub fn wave_operation(&mut self) -> Option<Block> {
        require(self.is_outermost())?;
        if self.choices.percent(35) {
            return self.wave_of_uniform();
        }
        // Each wave reduces its own values, and its first lane merges them into a total.
        let ((op, reduction), goal) = self.some_reduction();
        let value = self.expr(goal, 2)?;
        let reduced = self.call_intrinsic(reduction, goal.ty, vec![value])?;
        self.permit(Construct::Local, goal.ty)?;
        self.permit(Construct::Intrinsic(WaveIsFirstLane), Subject::NONE)?;
        // It depends on the wave size, so it stays out of scope.
        let name = self.fresh_name("partial");
        let merge = self.guarded(Expr::call(WaveIsFirstLane.to_string(), Vec::new()), |g| {
            let total = g.total(goal.scalar())?;
            g.permit(Construct::Store(RWStructuredBuffer), goal.ty)?;
            Some(vec![g.interlocked(op, goal.scalar(), vec![total, Expr::name(&name)])?])
        })?;
        Some(vec![Variable::new(goal.ty, name, Some(reduced)).into(), merge])
    }

    /// An operation whose result, for a value that all lanes have, is the same at any wave size.
    fn wave_of_uniform(&mut self) -> Option<Block> {
        let shape = self.some_shape();
        let ty = self.some_numeric_of(shape);
        let intrinsic = self.choices.one_of([
            WaveActiveMin,
            WaveActiveMax,
            WaveActiveBitAnd,
            WaveActiveBitOr,
            WaveReadLaneFirst,
            WaveActiveAllEqual,
        ]);
        let signature = intrinsic.signature();
        require(
            signature.elements.contains(ty.scalar)
                && ty.scalar != Scalar::Bool
                && !ty.scalar.is_min_precision(),
        )?;
        let name = self.fresh_name("Uniform");
        let storage = Storage {
            is_common: true,
            ..Storage::new(name, RWStructuredBuffer, ty.scalar.into(), SMALL)
        };
        let scalar = self.resource(storage)?.at(Expr::count(0));
        self.permit(Construct::Load(RWStructuredBuffer), ty.scalar)?;
        let value =
            self.cast(scalar, Numeric::new(ty.scalar, Shape::Scalar), ty, Spelling::Cast)?;
        let call = self.elementwise(intrinsic, ty, vec![value])?;
        self.keep_result(call, Some(Goal::new(signature.result?.apply(ty), SMALL).into()))
    }
}
