//! Drops the compiler flags that a reduced case can do without.

use hlslsmith_hlsl::case::{Case, ResourceKind};
use hlslsmith_hlsl::feature::{Construct, Feature, ShapeClass, features};

use super::Judgement;
use super::judging::Judging;
use super::specimen::Specimen;

/// Those that our front end understands, so that the case gets the right values without them.
/// A layout flag stays while there is a buffer that it could matter to: compilers differ without one.
const OPTIONAL: [&[&str]; 3] = [&["-Zpr"], &["-HV", "202x"], &["-enable-16bit-types"]];

pub(super) fn drop_needless(mut best: Specimen, judging: &mut Judging) -> Specimen {
    let arguments = best.case.flags.arguments.clone();
    let is_layout = |flag: &&str| flag.starts_with("-fvk-use-") && flag.ends_with("-layout");
    let layouts =
        arguments.iter().map(String::as_str).filter(is_layout).filter(|_| !has_layout(&best));
    let layouts: Vec<_> = layouts.map(|flag| vec![flag]).collect();
    for flag in OPTIONAL.into_iter().map(<[_]>::to_vec).chain(layouts) {
        let mut flags = best.case.flags.clone();
        let Some(at) = flags.arguments.windows(flag.len()).position(|words| words == flag) else {
            continue;
        };
        flags.arguments.drain(at..at + flag.len());
        if !judging.must_stop()
            && let Ok(mut candidate) =
                Specimen::read(&Case { flags, ..best.case.clone() }, judging.goal)
            && candidate.case.expectation == best.case.expectation
            && let Judgement::Same(mismatches) = judging.judge(&candidate.case)
        {
            candidate.mismatches = mismatches;
            best = candidate;
        }
    }
    best
}

/// Whether it has any buffer but those of the frame, which hold plain words.
fn has_layout(specimen: &Specimen) -> bool {
    let is_frame = |feature: &Feature| {
        feature.construct == Construct::Resource(ResourceKind::RWStructuredBuffer)
            && feature.shape == ShapeClass::Scalar
    };
    features(&specimen.program, &specimen.checked).iter().any(|(_, feature)| {
        matches!(feature.construct, Construct::Resource(_) | Construct::Uniform)
            && !is_frame(feature)
    })
}
