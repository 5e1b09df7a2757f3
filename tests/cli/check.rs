//! `check` on faulty compilers.

use crate::support::*;

#[test]
fn each_fault_of_a_compiler_gets_its_verdict_and_blame() {
    let on_both = |verdict| vec![format!("x cpu {verdict}"), format!("x lavapipe {verdict}")];
    for (script, expected) in [
        (ALTERS_AN_INSTRUCTION, on_both("wrong-result compiler")),
        (EMITS_AN_ENDLESS_LOOP, on_both("shader-hang compiler")),
        (EMITS_INVALID_SPIRV, vec!["x invalid-spirv compiler".into()]),
        (CRASHES, vec!["x compiler-crash compiler".into()]),
        (NEVER_RETURNS, vec!["x compiler-hang compiler".into()]),
        (REJECTS, vec!["x rejected unknown".into()]),
    ] {
        let project = Project::new();
        project.configure("[time_limits]\ncompile = '1s'\ndispatch = '1s'");
        project.wrapper("x", "glslang", script).write("a.test", product());
        let ran = project.run("--json check --compiler x --device cpu --device lavapipe a.test");
        assert_eq!(ran.exits(1).runs(), expected, "{script}");
    }
}
