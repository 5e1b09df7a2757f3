//! Naming a pass. The judges here call a harmless change wrong, so the guilty pass is known.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{Correctness, PassSearch, Shader};
use hlslsmith_hlsl::case::Flags;
use rspirv::spirv::Op;

use crate::project::{compiler, source};

const SHORT_LOOP: &str = "[unroll] for (uint i = 0; i < 3; ++i) Out[i] = In[i] * 5u;";

fn stage(name: &str, if_unrolled: Correctness, otherwise: Correctness) -> PassSearch {
    let judge = |code: &Code| {
        let Code::Spirv(words) = code else { panic!("{code:?}") };
        let module = rspirv::dr::load_words(words).unwrap();
        let loops =
            module.all_inst_iter().any(|instruction| instruction.class.opcode == Op::LoopMerge);
        if loops { otherwise } else { if_unrolled }
    };
    let source = source("", SHORT_LOOP);
    let shader = Shader { source: &source, flags: &Flags::default(), entry: "main" };
    compiler(name).find_pass(&shader, &judge).unwrap()
}

#[test]
fn dxc_names_the_pass_that_makes_the_change() {
    assert_eq!(
        stage("dxc", Correctness::Wrong, Correctness::Right),
        PassSearch::Pass("loop-unroll".into())
    );
    assert_eq!(
        stage("dxc", Correctness::Wrong, Correctness::Wrong),
        PassSearch::BeforeOptimisation
    );
}

#[test]
fn clang_names_the_passes_without_which_it_is_right() {
    let source = source("", "Out[0] = In[0] * 8u;");
    let shader = Shader { source: &source, flags: &Flags::default(), entry: "main" };
    let judge = |code: &Code| {
        let Code::Spirv(words) = code else { panic!("{code:?}") };
        let module = rspirv::dr::load_words(words).unwrap();
        let multiplies =
            module.all_inst_iter().any(|instruction| instruction.class.opcode == Op::IMul);
        if multiplies { Correctness::Right } else { Correctness::Wrong }
    };
    let stage = compiler("clang").find_pass(&shader, &judge).unwrap();
    assert_eq!(stage, PassSearch::RightWithout(vec!["instcombine".into()]));
}

#[test]
fn nothing_is_named_on_a_guess() {
    assert_eq!(stage("dxc", Correctness::Wrong, Correctness::CannotTell), PassSearch::CannotTell);
    assert_eq!(stage("dxc", Correctness::Right, Correctness::Wrong), PassSearch::CannotTell);
    assert_eq!(stage("glslang", Correctness::Wrong, Correctness::Wrong), PassSearch::CannotTell);
}
