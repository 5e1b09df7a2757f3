//! Compilers and Vulkan devices in worker processes.

#![allow(unsafe_code)]

pub mod device;
pub mod process;
pub mod spirv;
mod vulkan;
pub mod worker;

pub use worker::worker_main;
