//! Whatever the text, there is an answer: no panic, no hang, no great allocation.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::llvm::{check_dxil, execute};

fn attempt(text: &str) -> bool {
    let options = Options { max_steps: 5000, ..Options::default() };
    let attempt = std::panic::catch_unwind(|| {
        drop(check_dxil(text));
        execute(text, &pipeline(&[1, 2], Vec::new()), &options).is_ok()
    });
    attempt.unwrap_or_else(|_| panic!("{text}"))
}

const TYPES: [&str; 14] = [
    "i1",
    "i8",
    "i9",
    "i16",
    "i32",
    "i64",
    "i65",
    "half",
    "double",
    "i8*",
    "<3 x i1>",
    "<2 x float>",
    "{}",
    "%R",
];

#[test]
fn instructions_on_the_wrong_types_never_panic() {
    let forms = [
        "add nsw A",
        "mul nuw A",
        "shl nsw A",
        "ashr exact A",
        "sdiv exact A",
        "srem A",
        "fmul A",
        "icmp samesign slt A",
        "fcmp olt A",
        "trunc nsw B to T",
        "sext B to T",
        "fptosi B to T",
        "uitofp B to T",
        "fpext B to T",
        "bitcast B to T",
        "ptrtoint B to T",
        "inttoptr B to T",
        "freeze B",
        "select B, B, B",
        "extractelement B, B",
        "insertelement B, B, B",
        "load T, B",
        "getelementptr T, B, B, B",
        "alloca T, B",
        "atomicrmw add B, B seq_cst",
    ];
    let mut ended = 0;
    for seed in 0..6000 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut line = if seed % 2 == 0 {
            forms.choose(random).unwrap().to_string()
        } else {
            let arguments = ["B", "B", "i32 %x", "i8 1", "%H %u0"];
            let arguments: Vec<_> = (0..random.random_range(0..10))
                .map(|_| *arguments.choose(random).unwrap())
                .collect();
            format!("dx {} T ({})", random.random_range(0..312), arguments.join(", "))
        };
        let constant = |random: &mut SmallRng, ty: &str| {
            let is_integer = ty.starts_with('i') && !ty.ends_with('*');
            if is_integer && random.random() {
                "-1"
            } else {
                ["undef", "zeroinitializer"][random.random_range(0..2)]
            }
        };
        while let Some(at) = line.find(['A', 'B', 'T']) {
            let ty = *TYPES.choose(random).unwrap();
            let (a, b) = (constant(random, ty), constant(random, ty));
            let with = match &line[at..=at] {
                "A" => format!("{ty} {a}, {b}"),
                "B" => format!("{ty} {a}"),
                _ => ty.into(),
            };
            line.replace_range(at..=at, &with);
        }
        let body = format!("%v = {line}; %r = add i32 %x, 1");
        ended += u32::from(attempt(&if seed % 4 < 2 { shader(&body) } else { dxil(&body) }.text()));
    }
    assert!(ended > 300, "only {ended} modules ran to their end");
}

#[test]
fn what_is_too_large_is_refused() {
    let nest = |n| format!("br label %in{n}; in{n}:;");
    let unnest = |n| format!("br i1 false, label %in{n}, label %out{n}; out{n}:;");
    let loops: String = (0..100).map(nest).chain((0..100).rev().map(unnest)).collect();
    for body in [
        "%p = alloca [4000000000 x [4000000000 x i64]]",
        "%v = freeze [4000000000 x {}] undef",
        "%v = mul i65536 1, 1",
        "call void @llvm.memset(ptr null, i8 0, i64 -1, i1 false)",
        &loops,
    ] {
        let body = format!("{body}; %r = add i32 0, 0");
        let globals = "declare void @llvm.memset(ptr, i8, i64, i1)";
        assert_eq!(Shader { globals, ..shader(&body) }.fault(&[0]), FaultKind::Unsupported);
    }
}
