//! Which constructs of the language have run on each compiler, and which its known bugs block.

use std::collections::{BTreeMap, HashMap};

use hlslsmith_hlsl::feature::{Construct, Pattern, ShapeClass};

use crate::signature::trigger::family;
use crate::store::{CompilerTally, Finding, HuntLog, Status, Tally};

pub struct FeatureMap<'a> {
    pub compiler: &'a str,
    pub programs: Tally,
    /// All of [`Construct::all`], in its order, so that a construct which no program held shows too.
    pub constructs: Vec<ConstructUse>,
}

pub struct ConstructUse {
    pub construct: Construct,
    pub programs: Tally,
    /// The patterns of it that steering avoids.
    pub blocked: Vec<Pattern>,
    /// Whether the compiler refuses all its forms by design.
    pub refused: bool,
}

pub fn by_compiler(hunts: &[HuntLog]) -> Vec<FeatureMap<'_>> {
    let mut compilers: BTreeMap<&str, Vec<&CompilerTally>> = BTreeMap::new();
    for (compiler, tally) in hunts.iter().flat_map(|hunt| &hunt.compilers) {
        compilers.entry(compiler).or_default().push(tally);
    }
    let maps = compilers.into_iter().map(|(compiler, tallies)| {
        // Earlier hunts may have avoided bugs that are fixed by now.
        let latest = tallies[tallies.len() - 1];
        let (blocked, refused) = (patterns(&latest.blocked), patterns(&latest.refused));
        let constructs = Construct::all().iter().map(|&construct| {
            let name = construct.to_string();
            ConstructUse {
                construct,
                programs: sum(tallies.iter().filter_map(|tally| tally.constructs.get(&name))),
                blocked: blocked
                    .iter()
                    .copied()
                    .filter(|pattern| pattern.construct == Some(construct))
                    .collect(),
                refused: refused.iter().any(|pattern| pattern.covers(&construct.into())),
            }
        });
        FeatureMap {
            compiler,
            programs: sum(tallies.iter().map(|tally| &tally.programs)),
            constructs: constructs.collect(),
        }
    });
    maps.collect()
}

/// A log of another version may name what this one's vocabulary lacks.
fn patterns(names: &[String]) -> Vec<Pattern> {
    names.iter().filter_map(|name| name.parse().ok()).collect()
}

fn sum<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    tallies.fold(Tally::default(), |total, tally| Tally {
        compiled: total.compiled + tally.compiled,
        executed: total.executed + tally.executed,
    })
}

/// Tells which finding keeps a feature from a compiler. Steering records no such link, so it is
/// the finding whose trigger comes closest, by the likenesses that steering widens a trigger with.
pub(super) struct Blockers<'a> {
    by_family: HashMap<Construct, Vec<Blocker<'a>>>,
}

struct Blocker<'a> {
    finding: &'a Finding,
    /// Of one of its triggers.
    pattern: Pattern,
    is_rarest: bool,
    trigger_length: usize,
}

impl<'a> Blockers<'a> {
    /// Of two that come equally close, the earlier is named.
    pub fn among(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut by_family: HashMap<_, Vec<_>> = HashMap::new();
        let live = findings.filter(|it| it.status != Status::Fixed);
        for finding in live.filter(|it| it.culprit() == it.compiler.name) {
            for trigger in finding.signatures().filter_map(|signature| signature.trigger) {
                let unusual: Vec<_> = trigger.unusual_patterns().collect();
                let trigger_length = trigger.patterns().count();
                for (exact, pattern) in trigger.patterns().zip(trigger.loosened()) {
                    if let Some(construct) = exact.construct.filter(|_| unusual.contains(&exact)) {
                        let is_rarest = trigger.rarest() == Some(exact);
                        let blocker = Blocker { finding, pattern, is_rarest, trigger_length };
                        by_family.entry(family(construct)).or_default().push(blocker);
                    }
                }
            }
        }
        Self { by_family }
    }

    /// Of a pattern that steering avoids.
    pub fn of(&self, compiler: &str, blocked: Pattern) -> Option<&'a Finding> {
        self.closest(compiler, blocked, |it| it.is_rarest)
    }

    /// A finding that needs this very construct, and stops a program before its values are compared.
    pub fn stopping(&self, compiler: &str, construct: Construct) -> Option<&'a Finding> {
        self.closest(compiler, construct.into(), |it| {
            it.pattern.construct == Some(construct) && !it.finding.verdict.needs_execution()
        })
    }

    fn closest(
        &self,
        compiler: &str,
        pattern: Pattern,
        counts: impl Fn(&Blocker) -> bool,
    ) -> Option<&'a Finding> {
        let candidates = self.by_family.get(&family(pattern.construct?))?.iter();
        candidates
            .filter(|it| {
                counts(it) && overlap(it.pattern, pattern) && fails_on(it.finding, compiler)
            })
            .min_by_key(|it| {
                let is_nested = pattern.covers(&it.pattern) || it.pattern.covers(&pattern);
                (it.pattern.construct != pattern.construct, !is_nested, it.trigger_length)
            })
            .map(|it| it.finding)
    }
}

/// A bug that two configurations of a compiler share is listed under one of them.
fn fails_on(finding: &Finding, compiler: &str) -> bool {
    finding.compiler.name == compiler
        || finding.runs.iter().any(|run| {
            run.compiler == compiler
                && (run.verdict, &run.symptom) == (finding.verdict, &finding.symptom)
        })
}

fn overlap(one: Pattern, other: Pattern) -> bool {
    let alike = |(a, b): (ShapeClass, ShapeClass)| a == b || a.is_matrix() && b.is_matrix();
    one.element.zip(other.element).is_none_or(|(a, b)| a == b)
        && one.shape.zip(other.shape).is_none_or(alike)
}
