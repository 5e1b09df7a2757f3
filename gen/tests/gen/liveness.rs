//! Programs are defined for their inputs, and those inputs reach nearly all of them.

use hlslsmith_gen::{Generated, Kind, MAX_TRIPS, Profile, bare_frame};
use hlslsmith_hlsl::feature::Pattern;
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::{NodeId, Stmt};
use hlslsmith_oracle::hlsl::{Evaluation, Options, Stop, Tracing, evaluate};
use strum::IntoEnumIterator;

use crate::{checked, valid_programs};

struct Statements(Vec<NodeId>);

impl Visit<'_> for Statements {
    fn stmt(&mut self, stmt: &Stmt) {
        self.0.push(stmt.node.id);
        self.walk_stmt(stmt);
    }
}

/// Runs a program, replacing the inputs that are undefined, unless that does not help.
fn run(generated: &mut Generated) -> Option<Evaluation> {
    let checked = checked(generated);
    let options = Options {
        trace: Tracing::Coverage,
        max_trips: u64::from(MAX_TRIPS) + 1,
        ..Options::default()
    };
    for attempt in 0..5 {
        let evaluation = evaluate(&checked, &generated.pipeline, &options);
        match &evaluation.outcome {
            Ok(_) => return Some(evaluation),
            Err(Stop::Undefined(faults)) => {
                faults.iter().for_each(|fault| generated.replace_inputs(fault.invocation, attempt));
            }
            Err(stop) => panic!("{stop}\n{}", hlslsmith_hlsl::print(&generated.program)),
        }
    }
    None
}

#[track_caller]
pub fn assert_alive(profile: Profile, count: u64, banned: &[Pattern]) {
    let (mut dropped, mut reached, mut statements) = (Vec::new(), 0, 0);
    for (seed, mut generated) in valid_programs(profile, count, banned) {
        if generated.kind != Kind::Comparable {
            continue;
        }
        let Some(Evaluation { trace: Some(trace), loop_iterations, .. }) = run(&mut generated)
        else {
            dropped.push(seed);
            continue;
        };
        assert!(generated.invocations() >= 64);
        assert!(loop_iterations < 40_000, "{profile} seed {seed}: {loop_iterations} iterations");
        let mut all = Statements(Vec::new());
        all.program(&generated.program);
        reached += all.0.iter().filter(|&&id| trace.reached(id)).count();
        statements += all.0.len();
    }
    assert!(dropped.len() as u64 * 10 <= count, "{profile}: seeds {dropped:?} are undefined");
    assert!(reached * 100 >= statements * 85, "{profile}: {reached} of {statements} reached");
}

#[test]
fn every_profile_is_alive() {
    for profile in Profile::iter() {
        assert_alive(profile, 30, &[]);
    }
}

#[test]
fn the_bare_frame_copies_its_inputs() {
    let mut frame = bare_frame();
    let outputs = run(&mut frame).unwrap().outcome.unwrap();
    assert_eq!(outputs.resources[1].data, frame.pipeline.resources[0].buffer.data);
    assert_ne!(outputs.resources[1].data, frame.pipeline.resources[1].buffer.data);
}

#[test]
fn replacing_inputs_changes_only_those_of_one_invocation() {
    let rows = |generated: &Generated| -> Vec<Vec<u8>> {
        let bytes = &generated.pipeline.resources[0].buffer.data[0];
        bytes.chunks(bytes.len() / 64).map(Vec::from).collect()
    };
    let mut frame = bare_frame();
    for attempt in 0..5 {
        let before = rows(&frame);
        frame.replace_inputs(9, attempt);
        let after = rows(&frame);
        let changed: Vec<usize> = (0..64).filter(|&row| before[row] != after[row]).collect();
        assert_eq!(changed, [9], "attempt {attempt}");
        let is_a_copy = after.iter().filter(|&row| *row == after[9]).count() > 1;
        assert_eq!(is_a_copy, attempt >= 3, "attempt {attempt}");
    }
}
