//! Wave and quad operations, under one arrangement of a group's invocations into waves.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, Node};
use hlslsmith_hlsl::typed::{EntryPoint, Expr, Intrinsic};

use super::machine::{Halt, Machine, Run};
use super::number::{self, Cell, Computed};
use super::rules::Rules;
use super::stack::Value;
use super::{Mode, Reason, Reliance};

/// The sizes that HLSL allows are the powers of two in this range.
const SMALLEST: usize = 4;
const LARGEST: usize = 128;

#[derive(Clone, Copy)]
enum Order {
    Natural,
    Reversed,
    /// Neighbours go to different waves.
    Dealt,
}

#[derive(Clone, Copy)]
pub struct Waves {
    size: usize,
    order: Order,
    /// The first wave operation that was run.
    pub used: Option<Node>,
    /// Even maximal reconvergence leaves it open whether lanes with different selectors share an arm.
    pub in_divergent_switch: bool,
}

impl Waves {
    /// In order of `SV_GroupIndex`, with the size asked for or else one that holds the group.
    pub fn natural(size: Option<u32>, group_size: usize) -> Self {
        let holding = group_size.next_power_of_two().max(32);
        let size = size.map_or(holding, |size| size as usize).clamp(SMALLEST, LARGEST);
        Self { size, order: Order::Natural, used: None, in_divergent_switch: false }
    }

    /// A result counts as independent of the device if it is the same under all of these.
    pub fn trials(fixed: Option<u32>) -> impl Iterator<Item = Self> {
        let fixed = fixed.map(|size| (size as usize).clamp(SMALLEST, LARGEST));
        let sizes = (SMALLEST.ilog2()..=LARGEST.ilog2()).map(|power| (1 << power, Order::Natural));
        let arrangements = sizes.filter(move |_| fixed.is_none()).chain([
            (fixed.unwrap_or(8), Order::Reversed),
            (fixed.unwrap_or(SMALLEST), Order::Dealt),
        ]);
        arrangements.map(|(size, order)| Self {
            size,
            order,
            used: None,
            in_divergent_switch: false,
        })
    }

    /// The group's lanes, wave after wave.
    fn seating(self, group_size: usize) -> Vec<usize> {
        let mut lanes: Vec<_> = (0..group_size).collect();
        match self.order {
            Order::Natural => {}
            Order::Reversed => lanes.reverse(),
            Order::Dealt => lanes.sort_by_key(|lane| lane % group_size.div_ceil(self.size).max(2)),
        }
        lanes
    }
}

/// Whether devices may split a group into waves in different ways, even in the natural order.
pub fn depends_on_device(entry: &EntryPoint) -> bool {
    entry.wave_size.is_none() && entry.threads.iter().product::<u32>() as usize > SMALLEST
}

/// One component of an operand across a wave, by lane index. Inactive lanes have none.
struct Column<'a> {
    cells: &'a [Option<Cell>],
    scalar: Scalar,
}

impl Column<'_> {
    fn active(&self) -> impl Iterator<Item = Cell> {
        self.cells.iter().flatten().copied()
    }

    fn before(&self, me: usize) -> Self {
        Self { cells: &self.cells[..me], ..*self }
    }

    fn at(&self, index: usize) -> Computed {
        self.cells.get(index).copied().flatten().ok_or(Reason::InactiveLane)
    }

    fn count(&self) -> Cell {
        Cell::raw(self.active().filter(|cell| cell.is_true()).count() as u64)
    }

    fn fold(&self, rules: &mut Rules, op: BinaryOp) -> Computed {
        let mut cells = self.active();
        let first =
            cells.next().unwrap_or(Cell::small(self.scalar, (op == BinaryOp::Multiply).into()));
        cells.try_fold(first, |total, cell| rules.binary(op, self.scalar, total, cell))
    }

    fn extreme(&self, pick: fn(Scalar, Cell, Cell) -> Cell) -> Computed {
        self.active().reduce(|a, b| pick(self.scalar, a, b)).ok_or(Reason::InactiveLane)
    }

    fn quad(&self, me: usize, op: BinaryOp, rules: &mut Rules) -> Computed {
        (0..4).try_fold(self.at(me)?, |total, seat| {
            rules.binary(op, self.scalar, total, self.at(me & !3 | seat)?)
        })
    }
}

/// Where a lane sits, and what it asks for.
struct Seat {
    me: usize,
    wave_size: usize,
    component: usize,
    /// The second argument, of the operations that read a given lane.
    source: usize,
}

fn operate(rules: &mut Rules, intrinsic: Intrinsic, column: &Column, seat: Seat) -> Computed {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Equal, Multiply};
    use Intrinsic::*;
    let Seat { me, wave_size, component, source } = seat;
    match intrinsic {
        WaveGetLaneIndex => Ok(Cell::raw(me as u64)),
        WaveGetLaneCount => Ok(Cell::raw(wave_size as u64)),
        WaveIsFirstLane => Ok(Cell::from_bool(column.before(me).active().next().is_none())),
        WaveActiveAnyTrue | WaveActiveBitOr => column.fold(rules, BitOr),
        WaveActiveAllTrue | WaveActiveBitAnd => column.fold(rules, BitAnd),
        WaveActiveBitXor => column.fold(rules, BitXor),
        WaveActiveSum => column.fold(rules, Add),
        WaveActiveProduct => column.fold(rules, Multiply),
        WavePrefixSum => column.before(me).fold(rules, Add),
        WavePrefixProduct => column.before(me).fold(rules, Multiply),
        WaveActiveMin => column.extreme(number::min),
        WaveActiveMax => column.extreme(number::max),
        WaveActiveCountBits => Ok(column.count()),
        WavePrefixCountBits => Ok(column.before(me).count()),
        WaveActiveBallot => {
            let set = |bit: &usize| column.at(32 * component + bit).is_ok_and(Cell::is_true);
            Ok(Cell::raw((0..32).filter(set).map(|bit| 1 << bit).sum()))
        }
        WaveActiveAllEqual => column.active().try_fold(Cell::from_bool(true), |all, cell| {
            let equal = rules.binary(Equal, column.scalar, cell, column.at(me)?)?;
            Ok(Cell::from_bool(all.is_true() && equal.is_true()))
        }),
        WaveReadLaneFirst => column.active().next().ok_or(Reason::InactiveLane),
        WaveReadLaneAt => column.at(source),
        QuadReadAcrossX => column.at(me ^ 1),
        QuadReadAcrossY => column.at(me ^ 2),
        QuadReadAcrossDiagonal => column.at(me ^ 3),
        QuadReadLaneAt if source < 4 => column.at(me & !3 | source),
        QuadReadLaneAt => Err(Reason::InactiveLane),
        QuadAny => column.quad(me, BitOr, rules),
        QuadAll => column.quad(me, BitAnd, rules),
        _ => unreachable!("{intrinsic} is no wave operation"),
    }
}

impl Machine<'_> {
    /// Checks that it is certain which lanes take part in a wave operation.
    fn gather_wave(&mut self, node: Node) -> Run {
        if !self.program.dialect.reconverges {
            return self.gather(node, Reason::DivergentWave);
        }
        if self.alive.len() < self.group_size as u64 {
            return Err(Halt::LaneMissing);
        }
        if self.active != self.alive {
            self.rules.rely_on(Reliance::Reconvergence);
        }
        self.require_of_all(node, !self.waves.in_divergent_switch, Reason::WaveInSwitch);
        Ok(())
    }

    pub fn wave(
        &mut self,
        expr: &Expr,
        intrinsic: Intrinsic,
        operand: Option<&Expr>,
        [value, source, _]: [Value; 3],
    ) -> Run<Value> {
        self.waves.used.get_or_insert(expr.node);
        if self.rules.mode == Mode::Approximate {
            self.require_of_all(expr.node, false, Reason::WaveDependent);
        }
        if !matches!(intrinsic, Intrinsic::WaveGetLaneIndex | Intrinsic::WaveGetLaneCount) {
            self.gather_wave(expr.node)?;
        }
        let scalar =
            operand.and_then(|operand| operand.ty.numeric()).map_or(Scalar::Bool, |n| n.scalar);
        let result = self.allocate(expr.ty.components())?;
        let (wave_size, taking_part) = (self.waves.size, self.active);
        let mut cells = Vec::with_capacity(wave_size);
        for wave in self.waves.seating(self.group_size).chunks(wave_size) {
            for component in 0..result.width {
                // An operation without an operand sees only who is active. A ballot has more
                // components than its operand.
                let read = |value: Value, lane, component: usize| match value.width {
                    0 => Cell::ZERO,
                    width => self.stack.get(value, lane, component.min(width - 1)),
                };
                cells.clear();
                cells.extend(
                    wave.iter().map(|&lane| {
                        taking_part.contains(lane).then(|| read(value, lane, component))
                    }),
                );
                let sources: Vec<_> =
                    wave.iter().map(|&lane| read(source, lane, 0).index()).collect();
                let column = Column { cells: &cells, scalar };
                for (me, &lane) in wave.iter().enumerate() {
                    if self.active.contains(lane) {
                        let seat = Seat { me, wave_size, component, source: sources[me] };
                        match operate(&mut self.rules, intrinsic, &column, seat) {
                            Ok(cell) => self.stack.set(result, lane, component, cell),
                            Err(reason) => self.fault(lane, expr.node, reason),
                        }
                    }
                }
            }
        }
        Ok(result)
    }
}
