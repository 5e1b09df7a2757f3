//! Notices when the order of invocations could change the result, and when that is a data race.
//!
//! Not every unordered pair of accesses is held against a module. Optimisers load speculatively,
//! and compilers load or store a whole vector for one component. So a store counts only if it
//! changes the location, and a load only if its value matters. That is found by a second run, in
//! which each load that raced in the first gives an undefined value, as it does in LLVM.

use std::collections::HashMap;

use crate::vm::program::{Access, Memories, Scope, Update};

/// Races at further locations go unconfirmed.
const MAX_SUSPECTS: usize = 1 << 16;

/// The invocation and instruction that make an access.
#[derive(Clone, Copy)]
pub struct Author {
    pub index: u32,
    pub global: [u32; 3],
    pub instruction: u32,
}

/// Nobody, one invocation or group, or several.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Users(u16);

impl Users {
    const NOBODY: Self = Self(0);
    const SEVERAL: Self = Self(u16::MAX);

    /// Groups that are 65,534 apart pass for one, which can only hide a race.
    fn one(id: u32) -> Self {
        Self((id % u32::from(u16::MAX - 1)) as u16 + 1)
    }

    fn besides(self, one: Self) -> bool {
        self != Self::NOBODY && self != one
    }

    fn add(&mut self, one: Self) {
        *self = if self.besides(one) { Self::SEVERAL } else { one };
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Load,
    Store { changes: bool },
}

/// The accesses to a location that nothing orders.
#[derive(Clone, Copy, Default)]
struct History {
    loaders: Users,
    storers: Users,
    atomics: Users,
    /// Those of `storers` and of `atomics` that changed the value.
    changers: Users,
    atomic_changers: Users,
    /// `Ordered` if the atomics were of several kinds.
    update: Option<Update>,
}

impl History {
    /// Returns whether the order of the accesses so far could matter.
    fn record(&mut self, me: Users, action: Action, atomic: Option<Update>) -> bool {
        let (users, changers) = match (atomic, action) {
            (Some(_), _) => (&mut self.atomics, &mut self.atomic_changers),
            (None, Action::Load) => (&mut self.loaders, &mut self.changers),
            (None, Action::Store { .. }) => (&mut self.storers, &mut self.changers),
        };
        users.add(me);
        if action == (Action::Store { changes: true }) {
            changers.add(me);
        }
        let [loaded, stored, updated] =
            [self.loaders, self.storers, self.atomics].map(|users| users.besides(me));
        match (atomic, action) {
            (Some(update), _) => {
                let mixed = self.update.is_some_and(|earlier| earlier != update);
                let all = *self.update.insert(if mixed { Update::Ordered } else { update });
                stored || (loaded && update != Update::Load) || (updated && all == Update::Ordered)
            }
            (None, Action::Load) => stored || (updated && self.update != Some(Update::Load)),
            (None, Action::Store { .. }) => loaded || stored || updated,
        }
    }

    /// Whether a load could have seen another value.
    fn is_unsettled(&self, me: Users, is_atomic: bool) -> bool {
        self.changers.besides(me) || (!is_atomic && self.atomic_changers.besides(me))
    }
}

#[derive(Clone, Copy, Default)]
struct Location {
    phase: u32,
    /// Of the invocations of one group, in `phase`.
    invocations: History,
    groups: History,
}

/// What a barrier names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Workgroup,
    Buffer,
    TexelBuffer,
}

/// The histories of one region of memory.
#[derive(Default)]
pub struct Shadow {
    region: usize,
    class: Class,
    locations: Vec<Location>,
}

impl Shadow {
    /// `region` tells it from the others. Workgroup memory is the default, region 0.
    pub fn new(region: usize, class: Class) -> Self {
        Self { region, class, locations: Vec::new() }
    }
}

/// A region, a location in it, and a phase, or None for what happens between groups.
type Key = (usize, usize, Option<u32>);

#[derive(Default)]
pub struct Races {
    group: u32,
    /// By class. Each advances at the barriers that order it, and at the start of each group.
    phases: [u32; 3],
    /// What fences have named since the last barrier.
    pending: Memories,
    /// Whether a fence has run, and whether that or a barrier has ordered buffers.
    has_fenced: bool,
    has_ordered_buffers: bool,
    /// Whether an atomic has shown an invocation who came before it.
    has_signalled: bool,
    /// Where a load may have raced.
    suspects: HashMap<Key, History>,
    is_second_run: bool,
    pub order_matters: bool,
    /// The first store that changed what another invocation had stored.
    pub overwrite: Option<Author>,
}

impl Races {
    /// The state with which to run again, if a load may have raced.
    pub fn for_second_run(self) -> Option<Self> {
        let Self { suspects, .. } = self;
        (!suspects.is_empty()).then(|| Self { suspects, is_second_run: true, ..Self::default() })
    }

    pub fn start_group(&mut self) {
        self.group = self.group.wrapping_add(1);
        self.advance(Memories::ALL);
    }

    /// A fence orders nothing by itself, but the next barrier then orders its memory too. Vulkan's
    /// model asks for a second fence after that barrier; GLSL's idiom has none, and drivers keep it.
    pub fn pass_fence(&mut self, memories: Memories) {
        self.pending = self.pending | memories;
        self.has_fenced = true;
        self.has_ordered_buffers |= memories.buffers | memories.texel_buffers;
    }

    pub fn pass_barrier(&mut self, memories: Memories) {
        self.has_ordered_buffers |= memories.buffers | memories.texel_buffers;
        self.advance(self.pending | memories);
    }

    fn advance(&mut self, Memories { workgroup, buffers, texel_buffers }: Memories) {
        for (phase, is_ordered) in self.phases.iter_mut().zip([workgroup, buffers, texel_buffers]) {
            *phase = phase.wrapping_add(is_ordered.into());
        }
        self.pending = Memories::NONE;
    }

    /// Returns whether the load is to give an undefined value.
    #[inline]
    pub fn load(&mut self, shadow: &mut Shadow, at: usize, access: Access, by: Author) -> bool {
        self.record(shadow, at, Action::Load, access, by)
    }

    #[inline]
    pub fn store(
        &mut self,
        shadow: &mut Shadow,
        at: usize,
        access: Access,
        by: Author,
        changes: bool,
    ) {
        self.record(shadow, at, Action::Store { changes }, access, by);
    }

    #[inline]
    fn record(
        &mut self,
        Shadow { region, class, locations }: &mut Shadow,
        index: usize,
        action: Action,
        access: Access,
        author: Author,
    ) -> bool {
        if index >= locations.len() {
            locations.resize(index + 1, Location::default());
        }
        let (location, phase) = (&mut locations[index], self.phases[*class as usize]);
        if location.phase != phase {
            (location.phase, location.invocations) = (phase, History::default());
        }
        let (group, mut is_unsettled) = (self.group, false);
        let mut within = |scope, history: &mut History, id, phase| {
            let (me, atomic) = (Users::one(id), access.atomic_within(scope));
            let key = (*region, index, phase);
            if history.record(me, action, atomic) {
                self.note_conflict(key, history, me, action, atomic, author);
            }
            is_unsettled |= self.is_second_run
                && self
                    .suspects
                    .get(&key)
                    .is_some_and(|all| all.is_unsettled(me, atomic.is_some()));
        };
        within(Scope::Workgroup, &mut location.invocations, author.index, Some(phase));
        // Each group has workgroup memory of its own.
        if *class != Class::Workgroup {
            within(Scope::Device, &mut location.groups, group, None);
        }
        is_unsettled
    }

    #[cold]
    fn note_conflict(
        &mut self,
        key @ (.., phase): Key,
        history: &History,
        me: Users,
        action: Action,
        atomic: Option<Update>,
        author: Author,
    ) {
        self.order_matters = true;
        self.has_signalled |= atomic.is_some() && history.atomics.besides(me);
        // A fence and an atomic make a lock or a flag. What those order is not followed, so it is
        // not called a race.
        let can_release = if phase.is_some() { self.has_fenced } else { self.has_ordered_buffers };
        if self.is_second_run || (self.has_signalled && can_release) {
            return;
        }
        let overwrites =
            history.storers.besides(me) || (atomic.is_none() && history.atomics.besides(me));
        if overwrites && action == (Action::Store { changes: true }) {
            self.overwrite.get_or_insert(author);
        }
        let has_racing_load = history.changers != Users::NOBODY
            || (history.loaders != Users::NOBODY && history.atomic_changers != Users::NOBODY);
        if has_racing_load && self.suspects.len() < MAX_SUSPECTS {
            self.suspects.insert(key, *history);
        }
    }
}
