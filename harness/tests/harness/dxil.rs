//! DXIL, translated and run.

use hlslsmith_harness::{
    artifact::{Artifact, Code, Dxil},
    compiler::{Compilation, CompileFailure},
    device::DispatchResult,
    spirv::BoundModule,
    toolchain::{Options, Toolchain},
    translator::{Translation, Translator},
    worker::Warmth,
};
use hlslsmith_hlsl::case::{Flags, ResourceKind::*};

use crate::{
    project::{Project, compilation, compiler, open, options, outcome, outcome_with, run, source},
    stack::{STACK, lavapipe, out, pipeline, resource, variant_of, words},
};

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
fn every_kind_of_buffer_is_bound_by_its_register_and_reaches_hardware_after_the_cpu() {
    let source = "RWStructuredBuffer<uint> Out : register(u0);
        StructuredBuffer<uint2> Pairs : register(t0);
        cbuffer Constants : register(b0) { uint first; uint second; };
        [[vk::binding(9)]] ByteAddressBuffer Bytes : register(t1, space1);
        Buffer<uint2> Typed : register(t2);
        RWBuffer<int> RWTyped : register(u1);
        RWStructuredBuffer<uint> Counted : register(u2);
        [numthreads(1, 1, 1)] void main() {
          Out[0] = Pairs[1].y; Out[1] = second; Out[2] = Bytes.Load(4); Out[3] = Typed[1].y;
          RWTyped[1] = 51;
          Counted[Counted.IncrementCounter()] = 70;
        }";
    let Translation::Module(module) = translate(source) else { panic!("{:?}", translate(source)) };
    let module = STACK.validator.validate(&module, Warmth::Warm).unwrap().unwrap();
    let mut of_case = pipeline(
        &[0; 4],
        [
            resource("Pairs", StructuredBuffer, 0, &[0, 0, 0, 11]),
            resource("Constants", ConstantBuffer, 0, &[0, 12, 0, 0]),
            resource("Bytes", ByteAddressBuffer, 1, &[0, 13]),
            resource("Typed", Buffer, 2, &[0, 0, 0, 14]),
            resource("RWTyped", RWBuffer, 1, &[50, 0]),
            resource("Counted", RWStructuredBuffer, 2, &[0]),
        ],
    );
    of_case.resources[3].binding.space = 1;
    of_case.resources[4].buffer.channels = 2;
    of_case.resources[6].binding.counter = Some(30);
    let adapted = Translator::pipeline(&of_case).unwrap();
    let mut module = BoundModule::new(&module, &adapted).unwrap();
    let gpu = variant_of(lavapipe(), |spec| (spec.name, spec.hardware) = ("dxil-gpu".into(), true));
    assert!(matches!(gpu.run(&module, gpu.run_options()).unwrap(), DispatchResult::Unsupported(_)));
    module.run_on_cpu(|_, _| Ok::<_, ()>(())).unwrap();
    let result = gpu.run(&module, gpu.run_options()).unwrap();
    assert_eq!(out(&result), [11, 12, 13, 14]);
    let DispatchResult::Ran(outputs) = result else { unreachable!() };
    assert_eq!(
        [5, 6].map(|index| words(&outputs.resources[index].data[0])),
        [vec![50, 51], vec![70]]
    );
    assert_eq!(outputs.resources[6].counters, [1]);
}

#[test]
fn what_cannot_be_bound_is_unsupported() {
    let array = source("RWStructuredBuffer<uint> More[2] : register(u2);", "Out[0] = More[1][0];");
    assert!(matches!(translate(&array), Translation::Unsupported(why) if why.contains("arrays")));
    let mut pairs = pipeline(&[0], [resource("Pairs", RWBuffer, 1, &[0, 0])]);
    pairs.resources[1].buffer.channels = 2;
    assert!(Translator::pipeline(&pairs).unwrap_err().contains("`Pairs`"));
    let special = source("[[vk::constant_id(1)]] const uint k = 0;", "Out[0] = k;");
    let reason = "DXIL has no equivalent of vk::constant_id".into();
    assert_eq!(
        outcome(&compiler("dxc-dxil"), &special),
        Err(CompileFailure::Unsupported { reason })
    );
}

#[test]
fn dxil_that_the_validator_refuses_is_invalid_and_is_kept() {
    let source = source("struct S { uint2 a; }; RWBuffer<S> Typed;", "Typed[0].a[In[0]] = 1;");
    let Compilation { artifacts, failure, .. } =
        compilation(&compiler("dxc-dxil"), &source, &Default::default());
    let message = "store on typed uav must write to all four components of the UAV.".into();
    assert_eq!(failure, Some(CompileFailure::Invalid { message }));
    assert!(matches!(artifacts[..], [Artifact { code: Code::Dxil(_), .. }]));
}

#[test]
fn what_the_validator_holds_against_the_source_is_not_invalid_output() {
    let dxc = compiler("dxc-dxil");
    for (declarations, body, part) in [
        ("", "uint unset; Out[0] = unset;", "undefined values"),
        ("", "while (true) Out[0] = 1;", "must have break"),
        ("", "Out[0] = WaveMatch(In[0]).x;", "not valid in shader model"),
        (
            "groupshared uint vast[20000];",
            "vast[In[0]] = 1; Out[0] = vast[In[1]];",
            "Shared Memory",
        ),
    ] {
        let Compilation { artifacts, failure, .. } =
            compilation(&dxc, &source(declarations, body), &Default::default());
        assert!(
            matches!(&failure, Some(CompileFailure::Unsupported { reason }) if reason.contains(part)),
            "{failure:?}"
        );
        assert!(matches!(artifacts[..], [Artifact { code: Code::Dxil(_), .. }]), "{body}");
    }
}

#[test]
fn profiles_pass_through() {
    for name in ["dxc-dxil", "clang-dxil"] {
        let compiler = compiler(name);
        for minor in 0..=9 {
            let flags = Flags::new(&format!("cs_6_{minor}"), &[]);
            match outcome_with(&compiler, &source("", "Out[0] = 1;"), &flags, &Default::default()) {
                Ok(Code::Dxil(dxil)) => {
                    assert!(dxil.text.contains(&format!("\"cs\", i32 6, i32 {minor}}}")))
                }
                Ok(Code::LlvmIr(text)) => {
                    assert!(text.contains(&format!("shadermodel6.{minor}-compute")))
                }
                Err(CompileFailure::Unsupported { .. })
                    if minor == 9 && compiler.is_old_release() => {}
                other => panic!("{name}, {minor}: {other:?}"),
            }
        }
    }
}

#[test]
fn a_program_gives_the_text_by_printing_it() {
    let script =
        r#"case "$*" in *-Fo*) printf DXBC > output.bin;; *source.hlsl) echo listing;; esac"#;
    let project =
        Project::new("[compilers.wrapped]\nkind = 'dxc'\npath = 'wrapper'\ntarget = 'dxil'");
    project.script("wrapper", script);
    let dxil = Dxil { text: "listing\n".into(), container: b"DXBC".into() };
    assert_eq!(outcome(&open(&project.options("wrapped")), ""), Ok(Code::Dxil(dxil)));
}
