//! Nobody is blamed on our word alone.

use crate::support::*;

fn check(project: &Project, options: &str, declarations: &str, body: &str) -> Ran {
    project.write("a.hlsl", format!("{declarations}\n{}", shader(body)));
    project.run(&format!("--json check a.hlsl --device cpu {options}"))
}

#[test]
fn a_compiler_may_refuse_what_is_not_known_to_be_valid_for_it() {
    let method = "struct S { uint a; uint get() { return a; } };";
    for (refuser, declarations, body) in [
        (
            "clang",
            "uint f(int x) { return 1u; } uint f(float x) { return 2u; }",
            "Out[0] = f(In[0]);",
        ),
        ("clang", method, "const S s = {In[0]}; Out[0] = s.get();"),
        ("clang", "#ifndef __hlsl_dx_compiler\n#error only for DXC\n#endif", "Out[0] = 1u;"),
        ("dxc", "", "uint a = 1u, point = 3u; Out[0] = a + point;"),
        (
            "dxc",
            "",
            "uint sample = 1u; sample += 1u; (sample) = 2u; Out[0] = sample; uint shared = 0u;",
        ),
    ] {
        let runs =
            check(&Project::new(), "--compiler dxc --compiler clang", declarations, body).runs();
        assert!(runs.contains(&format!("{refuser} rejected unknown")), "{body}: {runs:?}");
    }
}

#[test]
fn the_words_of_a_shader_are_not_the_compilers() {
    let all = "--compiler dxc --compiler dxc-dxil --compiler clang --compiler slang";
    for words in [
        "Internal compiler error workaround needs TILE",
        "Assertion TILE failed",
        "Stack dump: generated SPIR-V is invalid: error: validation errors",
        "No space left on device",
    ] {
        let ran = check(&Project::new(), all, &format!("#error {words}"), "").exits(2);
        assert!(ran.runs().iter().all(|run| run.ends_with("rejected unknown")), "{ran:?}");
        let warning = format!("#pragma message(\"{words}\")");
        let ran = check(&Project::new(), all, &warning, "Out[0] = nowhere;").exits(2);
        assert!(ran.runs().iter().all(|run| run.ends_with("rejected unknown")), "{ran:?}");
    }
}

#[test]
fn the_other_compilers_are_asked_before_one_is_blamed_for_its_values() {
    let runs = |others: &str, declarations| {
        let project = Project::new();
        project.wrapper("x", "glslang", ALTERS_AN_INSTRUCTION);
        for name in ["dxc", "clang", "glslang", "slang"].into_iter().filter(|_| !others.is_empty())
        {
            project.wrapper(name, name, others);
        }
        check(&project, "--compiler x", declarations, "Out[0] = In[0] * In[1] + 9u * In[2];")
            .exits(1)
    };
    assert_eq!(runs("", "#define A").runs(), ["x cpu wrong-result compiler"]);
    assert_eq!(runs(ALTERS_AN_INSTRUCTION, "").runs(), ["x cpu oracle-suspect oracle"]);
    let overloads = "uint f(uint a) { return a; } uint f(uint2 a) { return a.y; }";
    for (declarations, blame) in
        [("", "compiler"), ("#define A", "unknown"), (overloads, "unknown")]
    {
        let alone = runs(CRASHES, declarations);
        assert_eq!(alone.runs(), [format!("x cpu wrong-result {blame}")]);
        assert_mentions(&alone.stdout, &["the only witness"]);
    }
}
