//! Stands in for `hlslsmith` in this crate's tests: as a worker, and as a parent to be killed.

mod faulty;

use std::process::Command;

use hlslsmith_harness::{process, worker};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [mode, script] = &arguments[..]
        && mode == "supervise"
    {
        process::catch_interrupts();
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        let limits = process::Limits::with_cpu(std::time::Duration::from_secs(60));
        print!("{:?}", process::run(command, limits, &process::Activity::Setup));
        return;
    }
    worker::serve_if_asked::<faulty::Faulty>();
    hlslsmith_harness::worker_main()
}
