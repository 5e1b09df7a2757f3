//! The `hlslsmith` binary, end to end, on the real compilers and devices.

mod baseline;
mod bad_input;
mod bench;
mod blame;
mod check;
mod endurance;
mod folder;
mod life;
mod merge;
mod pack;
mod seeds;
mod reduce;
mod hunt;
mod support;
