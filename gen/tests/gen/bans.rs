//! What programs are made of, with and without bans.

use std::collections::BTreeSet;

use hlslsmith_gen::{Kind, Profile, bare_frame};
use hlslsmith_hlsl::feature::{Construct, Feature, Pattern};

use crate::liveness::assert_alive;
use crate::{features_of, from_seed, has_matrix_in_loop, lines_of_logic, valid_programs};

fn patterns(texts: &[&str]) -> Vec<Pattern> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

/// Bans a third of what each program would have used, which is far harsher than steering is.
#[test]
fn banned_features_are_avoided() {
    let frame = features_of(&bare_frame());
    let mut leaks = Vec::new();
    for (seed, unsteered) in valid_programs(Profile::All, 100, &[]) {
        let own = &features_of(&unsteered) - &frame;
        let banned: BTreeSet<Feature> =
            own.into_iter().skip(seed as usize % 3).step_by(3).collect();
        let patterns: Vec<Pattern> = banned.iter().copied().map(Pattern::from).collect();
        let steered = from_seed(Profile::All, seed, &patterns);
        if steered.kind != Kind::IllFormed {
            leaks.extend(
                (&features_of(&steered) & &banned).iter().map(|f| format!("seed {seed}: {f}")),
            );
        }
    }
    assert!(leaks.len() <= 2, "{leaks:#?}");
}

#[test]
fn broad_bans_leave_programs_as_large_and_as_alive() {
    let banned = patterns(&[
        "* * wide-square loop",
        "* * wide-oblong loop",
        "* bool vector *",
        "write(run-time-element) * * *",
        "write(run-time-index) * * *",
        "binary(*) * matrix2x2 *",
        "compound(*) * matrix2x2 *",
        "convert-from(float) * matrix2x2 *",
        "splat * * *",
        "exported-helper * * *",
        "return-in(nested-loop) * * *",
        "groupshared * * *",
    ]);
    let [plain, steered] =
        [&[], &banned[..]].map(|banned| valid_programs(Profile::All, 60, banned));
    let [plain_lines, steered_lines] = [&plain, &steered]
        .map(|programs| programs.iter().map(|(_, g)| lines_of_logic(g)).sum::<usize>());
    assert!(steered_lines * 100 >= plain_lines * 92, "{steered_lines} lines against {plain_lines}");
    let looping = steered.iter().filter(|(_, generated)| has_matrix_in_loop(generated)).count();
    assert!(looping * 2 >= steered.len(), "only {looping} use a matrix in a loop");
    assert_alive(Profile::All, 40, &banned);
}

#[test]
fn generation_ends_when_everything_is_banned() {
    let frame = features_of(&bare_frame());
    for (seed, generated) in valid_programs(Profile::All, 5, &[Pattern::default()]) {
        assert_eq!(features_of(&generated), frame, "seed {seed}");
    }
}

#[test]
fn every_plain_construct_is_generated() {
    let mut missing: BTreeSet<String> = Construct::all().iter().map(Construct::to_string).collect();
    missing.retain(|name| !name.contains('('));
    // It is only in ill-formed programs.
    missing.remove("empty-array");
    for profile in [Profile::ControlFlow, Profile::Memory, Profile::Threads] {
        for (_, generated) in valid_programs(profile, 150, &[]) {
            for feature in features_of(&generated) {
                missing.remove(&feature.construct.to_string());
            }
        }
    }
    assert_eq!(missing, BTreeSet::new());
}
