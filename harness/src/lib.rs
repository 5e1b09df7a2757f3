//! Compilers and Vulkan devices in worker processes.

#![allow(unsafe_code)]

pub mod process;
pub mod worker;

pub use worker::worker_main;
