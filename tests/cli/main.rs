//! The `hlslsmith` binary, end to end, on the real compilers and devices.

mod bad_input;
mod baseline;
mod bench;
mod blame;
mod by_design;
mod check;
mod corpus;
mod distinct;
mod endurance;
mod focus;
mod folder;
mod front_end;
mod hunt;
mod life;
mod merge;
mod output;
mod pack;
mod reduce;
mod released;
mod scored;
mod seeds;
mod stages;
mod support;
mod toolchains;
mod waves;
mod witnesses;
