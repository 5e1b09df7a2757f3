//! Our front end against DXC and clang, on generated overloads and macros: what it gives a meaning
//! to has that meaning in both.

use hlslsmith_difftest::front_end;
use hlslsmith_hlsl::case::{Case, Flags};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::*;

type Rng = Xoshiro256PlusPlus;

/// Declarations, and an expression of type `uint` that uses them. `@` stands for a unique number.
struct Probe(String, String);

fn pick(rng: &mut Rng, words: &str) -> String {
    words.split(' ').collect::<Vec<_>>().choose(rng).unwrap().to_string()
}

/// Puts the probes that our front end takes into one shader, and gives their number.
fn agreed_on(prelude: &str, arguments: &[&str], probes: Vec<Probe>) -> usize {
    let case = |probes: &[&Probe]| {
        let (mut declarations, mut body) = (format!("{prelude}\n"), String::new());
        for (index, Probe(own, value)) in probes.iter().enumerate() {
            declarations += &format!("{own}\n").replace('@', &index.to_string());
            body += &format!("Out[@] = {value};\n").replace('@', &index.to_string());
        }
        let Case { pipeline, .. } = case("", &[0], &vec![0; probes.len()]);
        Case::new(declarations + &shader(&body), Flags::new("cs_6_2", arguments), pipeline)
    };
    let taken: Vec<_> = probes.iter().filter(|probe| front_end(&case(&[probe])).is_ok()).collect();
    let (project, case) = (Project::new(), case(&taken));
    project.write("a.test", case.to_test_file());
    let ran =
        project.run("--json check a.test --device cpu --compiler dxc-dxil --compiler clang-dxil");
    if ran.runs() != ["dxc-dxil cpu ok", "clang-dxil cpu ok"] {
        let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join(format!("probes{}.test", arguments.concat()));
        std::fs::write(&kept, case.to_test_file()).unwrap();
        panic!("{}: {}", kept.display(), ran.stdout);
    }
    taken.len()
}

fn overloads(rng: &mut Rng, scalars: &str) -> Probe {
    let ty = |rng: &mut Rng| match rng.random_range(0..12) {
        0 => pick(rng, "Base Derived Same Plain"),
        _ => pick(rng, scalars) + &pick(rng, "     1 2 3 3 4 2x2 3x3"),
    };
    let arity = rng.random_range(1..=2);
    let mut declarations = String::new();
    // Each has a result of its own size, so that no compiler has to make code for the call.
    for length in 1..=rng.random_range(2..=3) {
        let is_template = rng.random_ratio(1, 12);
        let parameter = |index| match (index, rng.random_range(0..10)) {
            (0, _) if is_template => "T p0".into(),
            // clang 23 converts no output argument of a template.
            (_, 0) if !is_template => format!("inout {} p{index}", ty(rng)),
            _ => format!("{} p{index}", ty(rng)),
        };
        let mut parameters: Vec<_> = (0..arity).map(parameter).collect();
        parameters.extend(rng.random_ratio(1, 12).then(|| "int last = 0".into()));
        let template = if is_template { "template <typename T> " } else { "" };
        declarations +=
            &format!("{template}uint{length} f@({}) {{ return 0u; }} ", parameters.join(", "));
    }
    let (mut locals, mut arguments) = (String::new(), Vec::new());
    for index in 0..arity {
        let ty = ty(rng);
        locals += &format!("{ty} v{index}; ");
        arguments.push(match rng.random_range(0..6) {
            0 => pick(rng, "1 1u 1.0 1.0f -1 true 1+2 One"),
            _ => format!("v{index}"),
        });
    }
    let caller = format!("uint g@() {{ {locals}return sizeof(f@({})); }}", arguments.join(", "));
    Probe(declarations + &caller, "g@()".into())
}

#[test]
fn an_overload_that_we_choose_is_the_one_that_dxc_and_clang_call() {
    let prelude = "struct Base { int a; }; struct Derived : Base { int b, c; }; \
        struct Same : Base { int b; }; enum Plain { Zero, One };";
    let wide = "bool int uint float double int64_t uint64_t int uint float";
    let narrow = format!("{wide} half int16_t uint16_t");
    let mut rng = Rng::seed_from_u64(1);
    for (scalars, flags) in [(wide, &[][..]), (&narrow, &["-enable-16bit-types", "-HV", "202x"])] {
        let probes = (0..800).map(|_| overloads(&mut rng, scalars)).collect();
        let taken = agreed_on(prelude, flags, probes);
        assert!(taken > 150, "only {taken} calls have a meaning");
    }
}

fn condition(rng: &mut Rng, depth: u32) -> String {
    let name = |rng: &mut Rng| {
        pick(
            rng,
            "true false ON OFF TWO NOWHERE linux _GNU_SOURCE __cplusplus __STDC__ __STDC_HOSTED__ \
            __SHADER_TARGET_STAGE __SHADER_STAGE_COMPUTE __HLSL_ENABLE_16_BIT",
        )
    };
    let part = |rng: &mut Rng| condition(rng, depth.saturating_sub(1));
    match rng.random_range(if depth == 0 { 0..4 } else { 0..10 }) {
        0 if rng.random_ratio(1, 8) => pick(rng, "__INT_MAX__ _LP64 __llvm__ __GNUC__ __LINE__"),
        0 | 1 => name(rng),
        2 => format!("defined({})", name(rng)),
        3 => pick(rng, "0 1 7 1u -1 010 0xFFFFFFFF 2147483647 4294967296 'a' CAT(O,N) SAME(OFF)"),
        4 => format!("{}({})", pick(rng, "! - ~"), part(rng)),
        5 => format!("({} ? {} : {})", part(rng), part(rng), part(rng)),
        _ => format!("({} {} {})", part(rng), pick(rng, "&& || == != < >= + - & | ^"), part(rng)),
    }
}

fn macros(rng: &mut Rng) -> Probe {
    let define = |rng: &mut Rng, value: u32| {
        let body = pick(rng, "SAME(#) CAT(#,u) LAST(0,#) SAME(SAME(#))+TWO \\\n# /*\n*/# (ON?#:0)");
        let comment = if rng.random_ratio(1, 6) {
            pick(rng, "//?? //??/ //\\ /*??/*/")
        } else {
            String::new()
        };
        format!("#undef V@\n#define V@ {} {comment}\n\n", body.replace('#', &value.to_string()))
    };
    let second = match rng.random_range(0..8) {
        0 => format!("{} ON", pick(rng, "elifdef elifndef")),
        _ => format!("elif {}", condition(rng, 2)),
    };
    let (first, [a, b, c, d]) = (condition(rng, 2), [1, 2, 3, 4].map(|value| define(rng, value)));
    let mut text = format!("#if {first}\n{a}#{second}\n{b}#else\n{c}#endif\n");
    if rng.random_ratio(1, 12) {
        text += &format!("#pragma push_macro(\"V@\")\n{d}#pragma pop_macro(\"V@\")\n");
    }
    Probe(text, "V@".into())
}

#[test]
fn macros_that_we_expand_mean_the_same_to_dxc_and_clang() {
    let prelude = "#define ON true\n#define OFF false\n#define TWO 2\n#define SAME(x) x\n\
        #define CAT(a, b) a##b\n#define LAST(a, ...) __VA_ARGS__";
    let mut rng = Rng::seed_from_u64(1);
    let taken = agreed_on(prelude, &[], (0..200).map(|_| macros(&mut rng)).collect());
    assert!((100..200).contains(&taken), "{taken} have a meaning");
}
