//! What programs must sometimes have, and what they must never have.

use std::collections::BTreeSet;

use hlslsmith_gen::{Profile, bytes_for_seed, generate};
use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::print;

use crate::{Kind, Mask, checked, features_of, valid_programs};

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
fn what_a_compiler_refuses_by_design_is_left_out() {
    let mut features = BTreeSet::new();
    // The types at stake are rare, so most switches are forced on, but not the last: ill-formed.
    for seed in 0..150 {
        let mut bytes = bytes_for_seed(seed, None);
        let switches = Mask::for_seed(seed).join(&[]).len();
        for (position, byte) in bytes[..switches - 1].iter_mut().enumerate() {
            *byte |= if (seed as usize + position).is_multiple_of(5) { 0 } else { 0xFF };
        }
        let generated = generate(Profile::All, &bytes);
        if generated.kind != Kind::IllFormed {
            features.extend(features_of(&generated));
        }
    }
    for scalar in [Scalar::Double, Scalar::Min16Int] {
        assert!(any_is(&features, &format!("binary(*) {scalar} * *")), "no {scalar} was tried");
        for form in ["binary", "binary-with-scalar", "compound", "compound-with-scalar"] {
            assert!(!any_is(&features, &format!("{form}(%) {scalar} * *")), "{form} {scalar}");
        }
    }
    assert!(any_is(&features, "intrinsic(reversebits) uint * *"));
    assert!(!any_is(&features, "intrinsic(reversebits) int * *"));
}
