//! From bytes to programs.

use hlslsmith_gen::{Kind, Mask, Profile, bytes_for_seed, generate};
use hlslsmith_hlsl::feature::{Construct, Pattern};
use hlslsmith_hlsl::{check, parse, print};
use strum::IntoEnumIterator;

use crate::{checked, from_seed, lines_of_logic, valid_programs};

#[test]
fn any_bytes_give_a_full_size_program() {
    let runs = [0, 1, 7, 80, 300, 4000].into_iter().flat_map(|n| [0, b'A'].map(|b| vec![b; n]));
    for bytes in runs.chain([vec![0xFF; 4000]]) {
        for profile in Profile::iter() {
            let generated = generate(profile, &bytes);
            let lines = lines_of_logic(&generated);
            assert!(lines >= 14, "{profile}: {lines} lines from {bytes:?}");
            if generated.kind != Kind::IllFormed {
                checked(&generated);
            }
        }
    }
}

#[test]
fn the_same_bytes_give_the_same_program_and_inputs() {
    for seed in 0..10 {
        let [first, second] = [(); 2].map(|()| from_seed(Profile::All, seed, &[]));
        assert_eq!((first.program, first.pipeline), (second.program, second.pipeline), "{seed}");
    }
}

#[test]
fn programs_read_back_from_their_text() {
    for (seed, generated) in valid_programs(Profile::All, 60, &[]) {
        let text = print(&generated.program);
        let parsed = parse(&text).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(print(&parsed), text, "seed {seed}");
    }
}

#[test]
fn a_changed_byte_leaves_most_of_a_program_as_it_was() {
    let (mut kept, mut total) = (0, 0);
    for seed in 0..40 {
        let mut bytes = bytes_for_seed(seed, None);
        let before = print(&generate(Profile::MatrixOps, &bytes).program);
        let mask_length = Mask::for_seed(seed).join(&[]).len();
        bytes[mask_length + 256 + 8 * seed as usize] ^= 0x55;
        let after = print(&generate(Profile::MatrixOps, &bytes).program);
        kept += before.lines().filter(|line| after.lines().any(|other| other == *line)).count();
        total += before.lines().count();
    }
    assert!(kept * 10 > total * 7, "{kept} of {total} lines were kept");
}

#[test]
fn a_mask_comes_back_from_the_front_of_any_bytes() {
    let mut mask = Mask::for_seed(3);
    for rest in [&b""[..], b"body", b"ban:\x01\x00abcde"] {
        assert_eq!(Mask::split(&mask.join(rest)), (mask.clone(), rest));
    }
    mask.banned = Construct::all().iter().copied().map(Pattern::from).collect();
    mask.banned.push("* min16float enum loop".parse().unwrap());
    assert_eq!(Mask::split(&mask.join(b"body")), (mask, &b"body"[..]));
}

#[test]
fn ill_formed_programs_are_refused() {
    let all = (0..300).map(|seed| (seed, from_seed(Profile::All, seed, &[])));
    let faulty: Vec<_> = all.filter(|(_, generated)| generated.kind == Kind::IllFormed).collect();
    assert!(!faulty.is_empty());
    for (seed, generated) in faulty {
        assert!(check(&generated.program, generated.flags.dialect()).is_err(), "seed {seed}");
    }
}
