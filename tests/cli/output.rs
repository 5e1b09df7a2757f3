//! Standard output that cannot be written.

use std::fs::File;
use std::io;

use crate::support::*;

const COMMANDS: [&str; 7] = [
    "gen --seed 1",
    "--json gen --seed 1",
    "--json gen --seed 1 --count 2 --out cases",
    "--json eval a.test",
    "--json check --compiler dxc --device cpu a.test",
    "--json findings out",
    "--json report out",
];

fn project() -> Project {
    let project = Project::new();
    project.old_folder("out").write("a.test", product());
    project
}

#[test]
fn output_to_a_full_disk_is_an_error_that_names_the_cause() {
    let project = project();
    for arguments in COMMANDS {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let ran = Ran::of(project.command(arguments).stdout(full));
        assert!(ran.status.is_some_and(|status| status != 0), "{arguments}: {ran:?}");
        assert!(!ran.stderr.contains("panicked"), "{arguments}: {ran:?}");
        assert_mentions(&ran.stderr, &["error", "No space left on device"]);
    }
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let project = project();
    for arguments in COMMANDS {
        let (_, writer) = io::pipe().unwrap();
        let ran = Ran::of(project.command(arguments).stdout(writer)).exits(0);
        assert_eq!(ran.stderr, project.run(arguments).stderr, "{arguments}");
    }
}
