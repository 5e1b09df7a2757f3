//! Everything that a worker can be asked to be.

use crate::{
    compiler::Kind,
    spirv::ValidatorLibrary,
    vulkan::{DeviceList, Driver},
    worker::serve_if_asked,
};

/// The whole of the hidden `worker` subcommand.
pub fn worker_main() -> ! {
    serve_if_asked::<ValidatorLibrary>();
    serve_if_asked::<Driver>();
    serve_if_asked::<DeviceList>();
    Kind::serve_if_asked();
    eprintln!("error: `worker` is started by hlslsmith itself, and this is not a service it has");
    std::process::exit(2)
}
