//! Finds the passes without which a result is right.

use std::collections::BTreeSet;

use crate::{
    compiler::{
        compilation::Error,
        pass_search::{Correctness, PassSearch, Trial},
    },
    text::pattern,
};

pub(super) fn disable_each(listing: &str, trial: Trial) -> Result<PassSearch, Error> {
    let listed = pattern!(r"running pass \(\d+\) ([\w-]+) on ").captures_iter(listing);
    let passes: BTreeSet<&str> = listed.map(|line| line.extract::<1>().1[0]).collect();
    let mut guilty = Vec::new();
    for pass in passes {
        if trial(&["-mllvm", &format!("-opt-disable={pass}")])? == Correctness::Right {
            guilty.push(pass.into());
        }
    }
    Ok(if guilty.is_empty() { PassSearch::CannotTell } else { PassSearch::RightWithout(guilty) })
}
