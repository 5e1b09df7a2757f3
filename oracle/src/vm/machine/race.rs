//! Notices when the order in which invocations run could change the result.

use crate::vm::program::Access;

/// Who has touched a location, and how.
#[derive(Clone, Copy, Default)]
enum History {
    #[default]
    Untouched,
    One(u32, Access),
    Several(Access),
}

impl History {
    /// Returns whether the accesses so far conflict.
    fn record(&mut self, who: u32, access: Access) -> bool {
        // Two different kinds of access conflict with everything, as a write does.
        let merged = |earlier| if earlier == access { access } else { Access::Write };
        *self = match *self {
            Self::Untouched => Self::One(who, access),
            Self::One(only, earlier) if only == who => Self::One(who, merged(earlier)),
            Self::One(_, earlier) | Self::Several(earlier) => Self::Several(merged(earlier)),
        };
        matches!(self, Self::Several(Access::Write))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub group: u32,
    /// Advances at each barrier and at the start of each group.
    pub phase: u32,
}

#[derive(Clone, Copy, Default)]
struct Location {
    phase: u32,
    /// Of the invocations of one group, in `phase`.
    invocations: History,
    groups: History,
}

/// The histories of one region of memory.
#[derive(Default)]
pub struct Shadow(Vec<Location>);

impl Shadow {
    /// Returns whether this access races with an earlier one.
    pub fn record(&mut self, index: usize, clock: Clock, invocation: u32, access: Access) -> bool {
        if index >= self.0.len() {
            self.0.resize(index + 1, Location::default());
        }
        let location = &mut self.0[index];
        if location.phase != clock.phase {
            (location.phase, location.invocations) = (clock.phase, History::Untouched);
        }
        location.invocations.record(invocation, access)
            | location.groups.record(clock.group, access)
    }
}
