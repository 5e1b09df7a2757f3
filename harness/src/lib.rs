//! Compilers and Vulkan devices in worker processes.
