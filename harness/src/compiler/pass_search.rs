//! Which pass of a compiler makes a result wrong.

use super::compilation::Error;

/// What the caller makes of a module. One that is invalid, or does not run, is `CannotTell`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Correctness {
    Right,
    Wrong,
    CannotTell,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PassSearch {
    /// DXC's result is wrong at `-Od` too.
    BeforeOptimisation,
    /// DXC's result is right just before this pass of its optimiser and wrong just after.
    Pass(String),
    /// clang's result is right when any one of these passes is disabled.
    RightWithout(Vec<String>),
    CannotTell,
}

/// Judges the module that some extra flags give.
pub(super) type Trial<'a> = &'a dyn Fn(&[&str]) -> Result<Correctness, Error>;
