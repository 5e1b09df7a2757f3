//! Which constructs of the language have run on each compiler, and which its known bugs block.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::store::{CompilerTally, HuntLog, Tally};

#[derive(Serialize)]
pub struct FeatureMap<'a> {
    pub compiler: &'a str,
    pub programs: Tally,
    pub constructs: Vec<ConstructUse<'a>>,
}

#[derive(Serialize)]
pub struct ConstructUse<'a> {
    pub name: &'a str,
    pub programs: Tally,
    /// The patterns of it that steering avoids.
    pub blocked: Vec<&'a str>,
}

/// Every map lists the same constructs, so that a gap in one shows.
pub fn by_compiler(hunts: &[HuntLog]) -> Vec<FeatureMap<'_>> {
    let mut compilers: BTreeMap<&str, Vec<&CompilerTally>> = BTreeMap::new();
    let mut names = BTreeSet::new();
    for (compiler, tally) in hunts.iter().flat_map(|hunt| &hunt.compilers) {
        compilers.entry(compiler).or_default().push(tally);
        names.extend(tally.constructs.keys().map(String::as_str));
        names.extend(tally.blocked.iter().map(|pattern| construct_of(pattern)));
    }
    let maps = compilers.into_iter().map(|(compiler, tallies)| {
        // Earlier hunts may have avoided bugs that are fixed by now.
        let blocked = tallies.last().map_or(&[][..], |latest| &latest.blocked);
        let constructs = names.iter().map(|&name| ConstructUse {
            name,
            programs: sum(tallies.iter().filter_map(|tally| tally.constructs.get(name))),
            blocked: blocked
                .iter()
                .map(String::as_str)
                .filter(|pattern| construct_of(pattern) == name)
                .collect(),
        });
        FeatureMap {
            compiler,
            programs: sum(tallies.iter().map(|tally| &tally.programs)),
            constructs: constructs.collect(),
        }
    });
    maps.collect()
}

fn construct_of(pattern: &str) -> &str {
    pattern.split(' ').next().unwrap_or(pattern)
}

fn sum<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    tallies.fold(Tally::default(), |total, tally| Tally {
        compiled: total.compiled + tally.compiled,
        executed: total.executed + tally.executed,
    })
}
