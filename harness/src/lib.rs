//! Compilers and Vulkan devices in worker processes.

#![allow(unsafe_code)]

mod cache;
pub mod compiler;
pub mod config;
pub mod device;
pub mod process;
mod scratch;
mod setup;
pub mod spirv;
pub mod toolchain;
mod vulkan;
pub mod worker;

pub use cache::installed;
pub use setup::{SetupError, setup};
pub use worker::worker_main;
