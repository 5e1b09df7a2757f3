//! Compilers and Vulkan devices in worker processes.

#![allow(unsafe_code)]

pub mod artifact;
mod cache;
pub mod compiler;
pub mod config;
pub mod coverage;
mod crash;
pub mod device;
mod disarm;
pub mod include;
pub mod preprocessor;
pub mod process;
mod scratch;
mod services;
mod setup;
pub mod spirv;
mod text;
pub mod toolchain;
pub mod translator;
mod vulkan;
pub mod worker;

pub use cache::installed;
pub use services::worker_main;
pub use setup::{SetupError, setup};
