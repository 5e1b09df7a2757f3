//! DXIL, translated and run.

use hlslsmith_harness::{
    artifact::Code,
    compiler::CompileFailure,
    toolchain::{Options, Toolchain},
    translator::Translation,
};
use hlslsmith_hlsl::case::Flags;

use crate::project::{compiler, options, outcome, run, source};

fn translate(source: &str) -> Translation {
    let toolchain =
        Toolchain::open(&Options { devices: vec!["cpu".into()], ..options("dxc-dxil") }).unwrap();
    let Ok(Code::Dxil(dxil)) = outcome(&toolchain.compilers[0], source) else { panic!("no DXIL") };
    assert!(dxil.text.contains("@dx.op.") && !dxil.text.contains('\0'));
    toolchain.translator.unwrap().translate(&dxil).unwrap()
}

#[test]
fn buffers_keep_their_registers_and_containers_of_any_size_are_read() {
    let toolchain =
        Toolchain::open(&Options { devices: vec!["lavapipe".into()], ..options("dxc-dxil") })
            .unwrap();
    // Declared in the other order, and then with one unused: the translator's own numbers differ.
    let swapped =
        "RWByteAddressBuffer Out : register(u1); RWStructuredBuffer<uint> In : register(u0);
        [numthreads(1, 1, 1)] void main() { Out.Store(0, In[0] * 3); }";
    let run = |source: &str, count| {
        run(&toolchain, &toolchain.compilers[0], source, &Flags::default(), &[5], count)
    };
    assert_eq!(run(swapped, 1), [15]);
    for count in 1..=8 {
        let body: String = (0..count).map(|index| format!("Out[{index}] = {index};")).collect();
        assert_eq!(run(&source("", &body), count), Vec::from_iter(0..count as u32));
    }
}

#[test]
fn a_resource_that_cannot_be_bound_is_unsupported() {
    let source = source("StructuredBuffer<uint> More : register(t2);", "Out[0] = More[0];");
    assert!(matches!(translate(&source), Translation::Unsupported(_)));
}

#[test]
fn a_failure_of_the_dxil_validator_is_invalid_output() {
    let outcome = outcome(&compiler("dxc-dxil"), &source("", "uint unset; Out[0] = unset;"));
    assert!(
        matches!(&outcome, Err(CompileFailure::Invalid { message, .. }) if message.contains("undefined")),
        "{outcome:?}"
    );
}

#[test]
fn a_loop_that_the_translator_gets_wrong_is_unsupported() {
    for (body, is_translated) in [
        ("do { b = a; a += 5; } while (In[a]); Out[0] = b;", false),
        ("do { uint c = a; a = b; b = c; Out[0] += a; } while (In[Out[0]]);", false),
        ("a = 2; do { b = a; a = 1; } while (In[Out[1]++]); Out[0] = b;", false),
        ("do { a += 5; } while (In[a]); Out[0] = a;", true),
        ("for (uint i = 0; i < In[2]; ++i) if (In[i]) a *= b; Out[0] = a;", true),
    ] {
        let source = source("", &format!("uint a = In[0], b = In[1]; {body}"));
        let outcome = translate(&source);
        assert_eq!(matches!(outcome, Translation::Module(_)), is_translated, "{body}: {outcome:?}");
    }
}
