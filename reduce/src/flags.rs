//! Drops the compiler flags that a reduced case can do without, and lowers its shader model.

use hlslsmith_hlsl::case::{Case, Flags, ResourceKind};
use hlslsmith_hlsl::feature::{Construct, Feature, ShapeClass, features};

use super::Judgement;
use super::judging::Judging;
use super::specimen::Specimen;

/// Those that our front end understands, so that the case gets the right values without them.
/// A layout flag stays while there is a buffer that it could matter to: compilers differ without one.
const OPTIONAL: [&[&str]; 4] =
    [&["-Zpr"], &["-HV", "202x"], &["-enable-16bit-types"], &[Flags::MAXIMAL_RECONVERGENCE]];

pub(super) fn drop_tuning(mut best: Specimen, judging: &mut Judging) -> Specimen {
    let all = best.case.flags.tuning();
    // Most faults need none of them.
    for needless in [&all[..]].into_iter().chain(all.chunks(1)) {
        let mut flags = best.case.flags.clone();
        flags.arguments.retain(|argument| !needless.contains(&argument.as_str()));
        best = with_flags(best, flags, judging);
    }
    best
}

pub(super) fn drop_needless(best: Specimen, judging: &mut Judging) -> Specimen {
    let mut best = drop_tuning(best, judging);
    let arguments = best.case.flags.arguments.clone();
    let is_layout = |flag: &&str| flag.starts_with("-fvk-use-") && flag.ends_with("-layout");
    let layouts =
        arguments.iter().map(String::as_str).filter(is_layout).filter(|_| !has_layout(&best));
    let layouts: Vec<_> = layouts.map(|flag| vec![flag]).collect();
    let optional: Vec<_> = OPTIONAL.into_iter().map(<[_]>::to_vec).chain(layouts).collect();
    // Most faults need none of them, and no newer shader model.
    let flags = lowered(&best, without(&best.case.flags, &optional));
    best = with_flags(best, flags, judging);
    for flag in optional.chunks(1) {
        let flags = without(&best.case.flags, flag);
        best = with_flags(best, flags, judging);
    }
    let flags = lowered(&best, best.case.flags.clone());
    with_flags(best, flags, judging)
}

fn without(flags: &Flags, unwanted: &[Vec<&str>]) -> Flags {
    let mut flags = flags.clone();
    for flag in unwanted {
        if let Some(at) = flags.arguments.windows(flag.len()).position(|words| words == flag) {
            flags.arguments.drain(at..at + flag.len());
        }
    }
    flags
}

/// `flags` with the least shader model that the program can have under them.
fn lowered(specimen: &Specimen, flags: Flags) -> Flags {
    let least = least_shader_model(specimen).max(2 * u8::from(flags.dialect().native_16_bit));
    match flags.minor_version().is_some_and(|minor| minor > least) {
        true => Flags { profile: flags.stage().profile(least), ..flags },
        false => flags,
    }
}

fn with_flags(best: Specimen, flags: Flags, judging: &mut Judging) -> Specimen {
    if flags != best.case.flags
        && !judging.must_stop()
        && let Ok(mut candidate) =
            Specimen::read(&Case { flags, ..best.case.clone() }, judging.goal)
        && candidate.case.expectation == best.case.expectation
        && let Judgement::Same(mismatches) = judging.judge(&candidate.case)
    {
        candidate.mismatches = mismatches;
        return candidate;
    }
    best
}

/// By the language's rules. A compiler's word is not enough, since SPIR-V has no shader models.
fn least_shader_model(specimen: &Specimen) -> u8 {
    let Specimen { program, checked, .. } = specimen;
    let of_waves =
        checked.entry_points.iter().map(|entry| match (entry.wave_size, entry.fixed_wave_size) {
            (None, _) => 0,
            (_, Some(_)) => 6,
            _ => 8,
        });
    let features = features(program, checked).into_iter();
    features
        .map(|(_, feature)| feature.construct.least_shader_model(feature.element))
        .chain(of_waves)
        .fold(0, u8::max)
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
