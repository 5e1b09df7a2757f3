//! Whatever the words, there is an answer: no panic, no hang, no great allocation.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::control::counting;
use super::*;
use crate::spirv::{features, mutants};

#[test]
fn damaged_modules_never_panic() {
    let globals = "%m2 = TypeMatrix %f32x2 2; %row = TypeArray %f32x2 #3; %S = TypeStruct %m2 %row
        %*S = TypePointer Workgroup %S; %s = Variable %*S Workgroup; %zero = ConstantNull %S
        %empty = TypeStruct; %nothing = ConstantNull %empty";
    let body = "Store %s %zero; ControlBarrier #2 #2 #264; %l = Load %S %s
        %m = CompositeExtract %m2 %l 0; %v = CompositeExtract %f32x2 %l 1 2
        %p = MatrixTimesVector %f32x2 %m %v; %d = ExtInst %f32 %glsl Determinant %m
        %f = ExtInst %f32x2 %glsl Refract %p %v %d; %w = Bitcast %u64 %f; %u = UConvert %u32 %w
        %t = GroupNonUniformIAdd %u32 #3 0 %u; %x = BitFieldInsert %u32 %t %i #3 #4; put %i %x";
    let original = Shader { threads: 2, globals, ..shader(&counting("#1", "#2", body)) }.words();
    let options = Options { max_steps: 2000, ..Options::default() };
    let opcodes: Vec<_> = INSTRUCTION_TABLE.iter().map(|i| i.opcode as u32).take(370).collect();
    let mut ended = 0;
    for seed in 0..4000 {
        let (mut random, mut words) = (SmallRng::seed_from_u64(seed), original.clone());
        for _ in 0..random.random_range(1..4) {
            let word = &mut words[random.random_range(0..original.len())];
            *word = match random.random_range(0..8) {
                _ if *word > 0xffff => *word & !0xffff | opcodes[random.random_range(0..370)],
                0 => random.random(),
                _ => random.random_range(0..80),
            };
        }
        let attempt = std::panic::catch_unwind(|| {
            drop((features(&words), mutants(&words)));
            execute(&words, &pipeline(&[0; 2]), &options).is_ok()
        });
        ended += u32::from(attempt.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(ended > 100, "only {ended} damaged modules ran to their end");
}

#[test]
fn truncated_modules_are_malformed() {
    let words = shader("put #0 #1").words();
    // The last word is `OpFunctionEnd`, which adds nothing.
    for length in 0..words.len() - 1 {
        let fault = execute(&words[..length], &pipeline(&[0]), &Options::default()).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Malformed, "{length} words");
    }
}

#[test]
fn huge_things_are_refused() {
    let globals = "%big = TypeArray %u32 #2000000000; %vast = TypeArray %big #2000000000
        %*vast = TypePointer Function %vast";
    Shader { globals, ..shader("%v = Variable %*vast Function") }.faults(FaultKind::Unsupported);
    Shader { threads: 1 << 20, ..shader("") }.faults(FaultKind::Unsupported);
}
