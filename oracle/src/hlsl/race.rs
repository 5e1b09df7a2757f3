//! Finds data races, whatever the order in which invocations happen to run here.
//!
//! Each shared location has a shadow that says who has used it and how: which lanes since the last
//! barrier, and which groups since the dispatch began.

use hlslsmith_hlsl::typed::AtomicOp;

use super::Reason;
use super::rules::Rules;

/// Counts the barriers and group boundaries that order each kind of memory.
#[derive(Default)]
pub struct Phases {
    pub shared: u32,
    pub device: u32,
}

#[derive(Clone, Copy)]
pub enum Use {
    Read,
    Write {
        changes: bool,
    },
    /// Recorded at the first component of a vector or matrix, when only some of it is written.
    WritePart,
    Atomic(Update),
}

/// Atomic updates of one kind commute, unless that kind is `Ordered`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Commuting { op: AtomicOp, signed: bool },
    Ordered,
}

#[derive(Clone, Copy)]
pub struct Actor {
    pub lane: u32,
    /// `None` if no other group can reach the memory.
    pub group: Option<u32>,
    pub phase: u32,
}

/// Nobody, one lane or group, or several.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Users(u32);

impl Users {
    const NOBODY: Self = Self(0);
    const SEVERAL: Self = Self(u32::MAX);

    fn one(id: u32) -> Self {
        Self(id + 1)
    }

    fn besides(self, one: Self) -> bool {
        self != Self::NOBODY && self != one
    }

    fn add(&mut self, one: Self) {
        *self = if self.besides(one) { Self::SEVERAL } else { one };
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    readers: Users,
    writers: Users,
    part_writers: Users,
    updaters: Users,
    update: Option<Update>,
    changed: bool,
}

impl History {
    fn record(&mut self, rules: &mut Rules, me: Users, usage: Use) -> Result<(), Reason> {
        let [read, written, updated] =
            [self.readers, self.writers, self.updaters].map(|users| users.besides(me));
        match usage {
            Use::Read => {
                self.readers.add(me);
                rules.require(!(written && self.changed), Reason::DataRace)?;
                rules.require(!written, Reason::RedundantRace)?;
                rules.require(!updated, Reason::AtomicOrder)
            }
            Use::Write { changes } => {
                self.writers.add(me);
                self.changed |= changes;
                let harmful = updated || written && changes || read && self.changed;
                rules.require(!harmful, Reason::DataRace)?;
                rules.require(!read && !written, Reason::RedundantRace)
            }
            Use::WritePart => {
                self.part_writers.add(me);
                rules.require(self.part_writers == me, Reason::SharedVector)
            }
            Use::Atomic(update) => {
                self.updaters.add(me);
                let mixed = self.update.is_some_and(|earlier| earlier != update);
                let update = *self.update.insert(if mixed { Update::Ordered } else { update });
                rules.require(!written, Reason::DataRace)?;
                rules.require(!(read || updated && update == Update::Ordered), Reason::AtomicOrder)
            }
        }
    }
}

/// The shadows of one memory, made as far as it has been used.
#[derive(Default)]
pub struct Shadows {
    /// With the phase that each is of.
    by_lane: Vec<(u32, History)>,
    by_group: Vec<History>,
}

impl Shadows {
    pub fn record(
        &mut self,
        rules: &mut Rules,
        location: usize,
        actor: Actor,
        usage: Use,
    ) -> Result<(), Reason> {
        let (phase, history) = grown_to(&mut self.by_lane, location);
        if *phase != actor.phase {
            (*phase, *history) = (actor.phase, History::default());
        }
        history.record(rules, Users::one(actor.lane), usage)?;
        actor.group.map_or(Ok(()), |group| {
            grown_to(&mut self.by_group, location).record(rules, Users::one(group), usage)
        })
    }
}

fn grown_to<T: Clone + Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize(index + 1, T::default());
    }
    &mut items[index]
}
