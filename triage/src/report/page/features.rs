//! One compiler's feature map as the page tells it: first what never ran, and why.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use hlslsmith_hlsl::feature::{Construct, Enclosure, Pattern, ShapeClass};
use hlslsmith_hlsl::syntax::BinaryOp;
use serde::Serialize;

use super::entry::Entry;
use crate::report::feature_map::{self, Blockers, ConstructUse, FeatureMap};
use crate::store::{Finding, HuntLog, Tally};

#[derive(Serialize)]
pub struct Features<'a> {
    compiler: &'a str,
    programs: Tally,
    /// Each with the number of programs that held it and were compared.
    ran: Vec<(String, u64)>,
    /// Constructs that never ran.
    gaps: Vec<Gap>,
    /// The patterns that steering avoids, of constructs that did run.
    avoided: Vec<Gap>,
}

#[derive(Serialize)]
struct Gap {
    #[serde(flatten)]
    cause: Cause,
    names: Vec<String>,
}

#[derive(Clone, Copy, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(tag = "cause", content = "position", rename_all = "kebab-case")]
enum Cause {
    /// By its position among the page's entries.
    Finding(usize),
    /// Steering avoids it, and no finding's trigger is like it.
    Avoided,
    OnlyCompiled,
    NotGenerated,
    Refused,
}

impl<'a> Features<'a> {
    pub fn of_each_compiler(hunts: &'a [HuntLog], entries: &[Entry]) -> Vec<Self> {
        let findings = || entries.iter().map(|entry| entry.finding);
        let blockers = Blockers::among(findings());
        let positions: HashMap<_, _> = findings().map(|it| &it.id).zip(0..).collect();
        let cause = |finding: &Finding| Cause::Finding(positions[&finding.id]);
        let maps = feature_map::by_compiler(hunts);
        maps.into_iter().map(|map| Self::of(map, &blockers, cause)).collect()
    }

    fn of(map: FeatureMap<'a>, blockers: &Blockers, blame: impl Fn(&Finding) -> Cause) -> Self {
        let constructs = map.constructs.iter().filter(|it| is_hlsl(it.construct));
        let (ran, never): (Vec<_>, Vec<_>) = constructs.partition(|it| it.programs.executed > 0);
        let cause = |pattern| blockers.of(map.compiler, pattern).map_or(Cause::Avoided, &blame);
        let why_never = |it: &ConstructUse| match blockers.stopping(map.compiler, it.construct) {
            _ if it.refused => Cause::Refused,
            Some(finding) => blame(finding),
            // A ban on some of its forms does not explain why none ran.
            None if it.blocked.contains(&it.construct.into()) => cause(it.construct.into()),
            None if it.programs.compiled > 0 => Cause::OnlyCompiled,
            None => Cause::NotGenerated,
        };
        let avoided = ran.iter().flat_map(|it| widest(it));
        Self {
            compiler: map.compiler,
            programs: map.programs,
            gaps: gaps(never.iter().map(|it| (why_never(it), it.construct.to_string()))),
            avoided: gaps(avoided.map(|pattern| (cause(pattern), pattern.to_string()))),
            ran: ran.iter().map(|it| (it.construct.to_string(), it.programs.executed)).collect(),
        }
    }
}

/// The vocabulary crosses constructs with details, and a few of the pairs name no valid HLSL 2021.
fn is_hlsl(construct: Construct) -> bool {
    !matches!(
        construct,
        Construct::Break(Enclosure::Branch)
            | Construct::Continue(Enclosure::Branch | Enclosure::Switch)
            | Construct::ConstructFrom(ShapeClass::None)
            | Construct::BinaryWithScalar(BinaryOp::LogicalAnd | BinaryOp::LogicalOr)
    )
}

/// Without the blocked patterns that another covers.
fn widest(construct: &ConstructUse) -> impl Iterator<Item = Pattern> {
    let all = &construct.blocked;
    all.iter().copied().filter(|it| !all.iter().any(|other| other != it && other.covers(it)))
}

/// The finding that blocks the most comes first.
fn gaps(names: impl Iterator<Item = (Cause, String)>) -> Vec<Gap> {
    let mut by_cause: BTreeMap<_, Vec<_>> = BTreeMap::new();
    names.for_each(|(cause, name)| by_cause.entry(cause).or_default().push(name));
    let mut gaps: Vec<_> =
        by_cause.into_iter().map(|(cause, names)| Gap { cause, names }).collect();
    gaps.sort_by_key(|gap| {
        Reverse(matches!(gap.cause, Cause::Finding(_)).then_some(gap.names.len()))
    });
    gaps
}
