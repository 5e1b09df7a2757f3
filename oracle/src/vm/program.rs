//! A lowered module: steps on single scalars in numbered registers.
//!
//! Shaders cannot recurse, so every result, parameter and variable has registers of its own.

use super::arithmetic::Kernel;
use super::fault::FaultKind;
use super::object::Object;
use super::value::{Value, Width, address, sign_extend};

pub type Register = u32;
/// An index into [`Program::labels`].
pub type Label = u32;
/// An index into [`Program::loops`].
pub type LoopIndex = u32;

/// A register and the width of what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub register: Register,
    pub width: Width,
}

#[derive(Default)]
pub struct Program {
    /// Every invocation starts at the first.
    pub steps: Vec<Step>,
    /// One for each step.
    pub sites: Vec<Site>,
    /// Indices into `steps`.
    pub labels: Vec<u32>,
    pub loops: Vec<Loop>,
    /// The constants, in registers that no step writes.
    pub registers: Vec<Value>,
    /// Workgroup memory as each group finds it.
    pub shared: Vec<Value>,
    pub objects: Vec<Object>,
    /// Each input, and the first of its four registers.
    pub builtins: Vec<(Builtin, Register)>,
    pub group_size: [u32; 3],
    pub function_count: usize,
    pub uses_subgroups: bool,
    /// The least and the greatest subgroup size that the module allows, both powers of two.
    pub subgroup_sizes: Option<[u32; 2]>,
    /// Each four lanes are a square of two by two invocations. The group's sides are even.
    pub square_quads: bool,
    /// The loops were guessed from the branches, so invocations at one barrier may count their
    /// iterations differently.
    pub guessed_loops: bool,
    pub maximal_reconvergence: bool,
    pub relaxed_precision: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Site {
    /// The instruction that the step came from, as the lowering numbers them.
    pub instruction: u32,
    pub innermost_loop: Option<LoopIndex>,
}

pub struct Loop {
    /// The index of its first step. Its steps are contiguous.
    pub start: u32,
    pub parent: Option<LoopIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Registers,
    Workgroup,
    Buffer,
    /// A buffer or an [`Object`], as the pointer says. The width is of whole bytes.
    Any,
}

/// A scalar in memory.
#[derive(Clone, Copy)]
pub struct Place {
    pub space: Space,
    pub pointer: Register,
    pub offset: u32,
    pub width: Width,
}

/// One component of a texel, as the shader sees it.
#[derive(Clone, Copy)]
pub struct Channel {
    pub texel: Register,
    pub index: u8,
    pub width: Width,
    pub float: bool,
}

/// One index of an access chain.
#[derive(Clone, Copy)]
pub struct Subscript {
    pub stride: u64,
    pub length: u32,
    pub index_width: Width,
}

impl Subscript {
    pub fn apply(&self, base: &Value, index: &Value, instruction: u32) -> Value {
        let inexact = base.inexact | index.inexact;
        if !base.is_defined() || base.bits == address::STRAY {
            return *base;
        }
        if !index.is_defined() {
            return *index;
        }
        let index = u32::try_from(sign_extend(index.bits, self.index_width)).ok();
        let distance = index.filter(|&index| index < self.length).map(|index| {
            // Neither factor is above 2^32.
            u64::from(index) * self.stride
        });
        let moved = distance.and_then(|distance| base.bits.checked_add(distance));
        let stays = |moved: &u64| {
            self.stride == address::BUFFER_STRIDE
                || address::split(*moved).0 == address::split(base.bits).0
        };
        match moved.filter(stays) {
            Some(bits) => Value { inexact, ..Value::exact(bits) },
            None => Value { origin: instruction, ..Value::exact(address::STRAY) },
        }
    }
}

/// How a step touches shared memory, for finding races.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// The load or the store of an atomic.
    Atomic(Scope, Update),
}

impl Access {
    /// Beyond its scope, an atomic is a plain load and store.
    pub fn atomic_within(self, needed: Scope) -> Option<Update> {
        match self {
            Self::Atomic(scope, update) if scope >= needed => Some(update),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// A subgroup is no more than this, since it may have one invocation.
    Invocation,
    Workgroup,
    Device,
}

/// Atomics of one kind give the same result in any order, unless that kind is `Ordered`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Load,
    /// Its result is unused.
    Commuting(Commutation),
    Ordered,
}

/// The memory that a barrier or a fence orders among the invocations of a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memories {
    pub workgroup: bool,
    /// With their counters.
    pub buffers: bool,
    pub texel_buffers: bool,
}

impl Memories {
    pub const NONE: Self = Self::of(false, false);
    pub const ALL: Self = Self::of(true, true);

    /// As HLSL divides it: `groupshared`, and device memory.
    pub const fn of(workgroup: bool, device: bool) -> Self {
        Self { workgroup, buffers: device, texel_buffers: device }
    }
}

impl std::ops::BitOr for Memories {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            workgroup: self.workgroup | other.workgroup,
            buffers: self.buffers | other.buffers,
            texel_buffers: self.texel_buffers | other.texel_buffers,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Commutation { Add, And, Or, Xor, SMin, UMin, SMax, UMax, FAdd, FMin, FMax }

/// What an invocation can ask about its place in the dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[rustfmt::skip]
pub enum Builtin {
    GlobalInvocationId, LocalInvocationId, LocalInvocationIndex,
    WorkgroupId, WorkgroupSize, NumWorkgroups,
    /// From here on, each depends on the size of a subgroup.
    #[strum(serialize = "SubgroupSize", serialize = "SubgroupMaxSize")]
    SubgroupSize,
    SubgroupLocalInvocationId, SubgroupId, NumSubgroups,
    SubgroupEqMask, SubgroupLtMask, SubgroupLeMask, SubgroupGtMask, SubgroupGeMask,
}

pub enum Step {
    Move {
        to: Register,
        from: Register,
    },
    Undefine {
        first: Register,
        count: u32,
    },
    Compute {
        to: Register,
        kernel: Kernel,
        operands: [Register; 3],
    },
    Select {
        to: Register,
        condition: Register,
        when_true: Register,
        when_false: Register,
    },
    /// Takes each undefined bit from `fill`.
    Freeze {
        to: Register,
        from: Register,
        fill: u64,
    },
    /// A fault if the condition is false or poison.
    Require {
        condition: Register,
        kind: FaultKind,
        detail: &'static str,
    },
    CheckDivision {
        dividend: Register,
        divisor: Slot,
        signed: bool,
    },

    Index {
        to: Register,
        base: Register,
        index: Register,
        subscript: Subscript,
    },
    /// See [`super::object::offset`].
    Offset {
        to: Register,
        base: Register,
        distance: Register,
        within: bool,
    },
    Load {
        to: Register,
        place: Place,
        access: Access,
    },
    Store {
        from: Register,
        place: Place,
        access: Access,
    },
    /// How many elements fit between a pointer and the end of its buffer or object.
    ArrayLength {
        to: Register,
        pointer: Register,
        stride: u32,
    },
    TexelCount {
        to: Register,
        image: Register,
    },
    TexelAddress {
        to: Register,
        image: Register,
        index: Slot,
    },
    ReadTexel {
        to: Register,
        channel: Channel,
    },
    WriteTexel {
        from: Register,
        channel: Channel,
    },

    Jump(Label),
    Branch {
        condition: Register,
        when_true: Label,
        when_false: Label,
    },
    /// `cases` is sorted.
    Switch {
        selector: Register,
        cases: Box<[(u64, Label)]>,
        default: Label,
    },
    EnterLoop(LoopIndex),
    RepeatLoop(LoopIndex),
    Call(Label),
    /// Ends the invocation if there is no caller.
    Return,
    Unreachable,

    /// Waits for the whole group.
    Barrier(Memories),
    /// A memory barrier that waits for nobody, or the ordering of an atomic.
    Fence(Memories),
    Subgroup {
        to: Register,
        from: Register,
        exchange: Box<Exchange>,
    },
}

/// What a lane receives from the lanes that reach a step together with it.
pub enum Exchange {
    First,
    /// The value of the lane whose index is in this register.
    Lane(Register),
    /// One of the four words with a bit for each lane that has the same bits as this one.
    Matches(u32),
    Fold {
        kernel: Kernel,
        identity: u64,
        span: Span,
    },
}

#[derive(Clone, Copy)]
pub enum Span {
    /// Aligned clusters of this many lanes.
    Cluster(u32),
    Inclusive,
    Exclusive,
    /// The earlier lanes that have a bit in these four words.
    ExclusiveAmong([Register; 4]),
}
