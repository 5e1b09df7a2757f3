//! What programs must sometimes have, and what they must never have.

use std::collections::BTreeSet;

use hlslsmith_gen::{Mask, Profile, bytes_for_seed, generate};
use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_hlsl::print;

use crate::{checked, features_of, valid_programs};

fn any_is(features: &BTreeSet<Feature>, pattern: &str) -> bool {
    let pattern: Pattern = pattern.parse().unwrap();
    features.iter().any(|&feature| pattern.matches(feature))
}

#[test]
fn buffers_come_in_every_form() {
    let (mut features, mut source) = (BTreeSet::new(), String::new());
    let (mut has_writable_array, mut has_bit_field) = (false, false);
    for (seed, generated) in valid_programs(Profile::Memory, 500, &[]) {
        features.extend(features_of(&generated));
        source += &print(&generated.program);
        for resource in checked(&generated).resources {
            has_writable_array |=
                resource.ty.kind == ResourceKind::RWStructuredBuffer && resource.count != Some(1);
            let widths = resource.ty.layout.components.iter().filter_map(|it| it.bits);
            let bits: u32 = widths.map(|(_, width)| u32::from(width)).sum();
            assert_eq!(bits % 32, 0, "seed {seed}: a word of bit-fields is not full");
            has_bit_field |= bits > 0;
        }
    }
    assert!(has_writable_array && has_bit_field);
    for text in ["[In[0u] % ", "[NonUniformResourceIndex(", "Load<Struct"] {
        assert!(source.contains(text), "{text}");
    }
    for pattern in ["static-helper * struct *", "exported-helper * struct *"] {
        assert!(any_is(&features, pattern), "{pattern}");
    }
}

#[test]
fn matrix_ops_has_rich_loops_switches_and_copies() {
    let programs = valid_programs(Profile::MatrixOps, 300, &[]);
    let features = programs.iter().flat_map(|(_, generated)| features_of(generated)).collect();
    for pattern in [
        "unconditional-loop",
        "endless-loop",
        "empty-loop",
        "binary(,) * * loop",
        "step(x--) * scalar loop",
        "compound(>>) uint scalar loop",
        "many-arms",
        "negative-label",
        "sparse-labels",
        "stacked-labels",
        "return-in(nested-loop)",
        "constant-call",
        "self-assignment",
        "static-helper * array *",
    ] {
        assert!(any_is(&features, pattern), "{pattern}");
    }
}

#[test]
fn shader_models_are_drawn_up_to_the_newest_that_is_allowed() {
    let profiles = |newest_shader_model| -> BTreeSet<_> {
        let profile = |seed| {
            let mut mask = Mask::for_seed(seed);
            mask.newest_shader_model = newest_shader_model;
            generate(Profile::Threads, &bytes_for_seed(seed, Some(&mask))).flags.minor_version()
        };
        (0..150).map(profile).collect()
    };
    for newest in [6, 9] {
        assert_eq!(profiles(newest), (0..=newest).map(Some).collect());
    }
}

#[test]
fn a_small_share_is_of_other_stages_with_matrices_bools_and_derivatives() {
    let programs = valid_programs(Profile::All, 600, &[]);
    let wrapped: Vec<_> = programs.iter().filter(|(_, it)| !it.pipeline.is_dispatched()).collect();
    assert!((12..=40).contains(&wrapped.len()), "{} of 600", wrapped.len());
    let features = wrapped.iter().flat_map(|(_, generated)| features_of(generated)).collect();
    for pattern in [
        "stage(vertex)",
        "stage(pixel)",
        "stage(hull)",
        "stage(domain)",
        "stage-input bool * *",
        "stage-input * wide-oblong *",
        "stage-output bool * *",
        "stage-output * wide-oblong *",
        "derivative * * loop",
        "intrinsic(WaveReadLaneFirst) * * loop",
    ] {
        assert!(any_is(&features, pattern), "{pattern}");
    }
}
