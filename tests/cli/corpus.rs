//! The findings in `corpus/`.

use std::path::Path;

use crate::support::*;

#[test]
fn every_case_is_well_defined_and_the_interpreter_gives_its_expected_values() {
    let project = Project::new();
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let records = Ran::of(project.command("--json eval").arg(corpus)).exits(0).records();
    assert!(!records.is_empty());
    for record in records {
        assert_eq!(record["status"], "agrees", "{record}");
    }
}
