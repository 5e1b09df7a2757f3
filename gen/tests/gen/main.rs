//! Properties of generated programs, judged by the type checker and the interpreter.

mod bans;
mod bytes;
mod language;
mod liveness;

use std::collections::BTreeSet;

use hlslsmith_gen::{Generated, Kind, Mask, Profile, bytes_for_seed, generate};
use hlslsmith_hlsl::feature::{Context, Feature, Pattern, features};
use hlslsmith_hlsl::typed::Checked;
use hlslsmith_hlsl::{check, print};

fn from_seed(profile: Profile, seed: u64, banned: &[Pattern]) -> Generated {
    let mut mask = Mask::for_seed(seed);
    mask.banned = banned.into();
    generate(profile, &bytes_for_seed(seed, Some(&mask)))
}

/// The programs of the first `count` seeds that are meant to be valid.
fn valid_programs(profile: Profile, count: u64, banned: &[Pattern]) -> Vec<(u64, Generated)> {
    let all = (0..count).map(|seed| (seed, from_seed(profile, seed, banned)));
    all.filter(|(_, generated)| generated.kind != Kind::IllFormed).collect()
}

#[track_caller]
fn checked(generated: &Generated) -> Checked {
    check(&generated.program, generated.flags.dialect())
        .unwrap_or_else(|error| panic!("{error}\n{}", print(&generated.program)))
}

fn features_of(generated: &Generated) -> BTreeSet<Feature> {
    features(&generated.program, &checked(generated)).into_iter().map(|found| found.1).collect()
}

fn has_matrix_in_loop(generated: &Generated) -> bool {
    let is_it = |feature: &Feature| feature.shape.is_matrix() && feature.context == Context::Loop;
    features_of(generated).iter().any(is_it)
}

/// Without the lines that only store results.
fn lines_of_logic(generated: &Generated) -> usize {
    print(&generated.program).lines().filter(|line| !line.trim().starts_with("Out[")).count()
}
