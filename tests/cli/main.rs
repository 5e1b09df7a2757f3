//! The `hlslsmith` binary, end to end, on the real compilers and devices.

mod check;
mod support;
