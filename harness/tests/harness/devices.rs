use std::{fs, time::Duration};

use hlslsmith_harness::{
    device::{Device, DeviceSpec, DispatchResult, Phase, RunOptions},
    spirv::{BoundModule, ValidModule},
    worker::Warmth,
};
use hlslsmith_hlsl::case::{Format, Pipeline, Resource, ResourceKind::*, SpecializationConstant};
use rspirv::spirv::{Capability, Op};

use crate::stack::{
    compile, lavapipe, out, pipeline, resource, run, shader, software_devices, variant_of, words,
};

const IMPATIENT: RunOptions =
    RunOptions { time_limit: Duration::from_millis(700), warmth: Warmth::Warm };

fn changed(mut resource: Resource, change: impl FnOnce(&mut Resource)) -> Resource {
    change(&mut resource);
    resource
}

fn run_every_kind_of_resource(device: &Device) {
    let declarations = "
        StructuredBuffer<uint> Structured : register(t1);
        ByteAddressBuffer Bytes : register(t2);
        RWByteAddressBuffer RWBytes : register(u3);
        Buffer<uint2> Typed : register(t4);
        RWBuffer<int> RWTyped[2] : register(u5);
        cbuffer Constants : register(b6) { uint first; uint second; };
        [[vk::binding(7), vk::counter_binding(8)]] RWStructuredBuffer<uint> Counted;
        StructuredBuffer<uint> Far : register(t0, space2);
        struct Push { uint value; };
        [[vk::push_constant]] Push push;
        [[vk::constant_id(9)]] const uint special = 0;";
    let body = "
        Out[0] = Structured[1]; Out[1] = Bytes.Load(4); Out[2] = Typed[1].y; Out[3] = second;
        Out[4] = Far[0]; Out[5] = push.value; Out[6] = special;
        RWBytes.InterlockedAdd(0, 5);
        RWTyped[1][0] = RWTyped[0][0] + 1;
        Counted[Counted.IncrementCounter()] = 70;";
    let resources = [
        resource("Structured", StructuredBuffer, 1, &[0, 11]),
        resource("Bytes", ByteAddressBuffer, 2, &[0, 12]),
        resource("RWBytes", RWByteAddressBuffer, 3, &[30]),
        changed(resource("Typed", Buffer, 4, &[0, 0, 0, 13]), |r| r.buffer.channels = 2),
        changed(resource("RWTyped", RWBuffer, 5, &[50]), |r| r.buffer.data.push(vec![0; 4])),
        resource("Constants", ConstantBuffer, 6, &[0, 14]),
        changed(resource("Counted", RWStructuredBuffer, 7, &[0]), |r| r.binding.counter = Some(8)),
        changed(resource("Far", StructuredBuffer, 0, &[15]), |r| r.binding.set = 2),
        resource("Unused", RWBuffer, 20, &[99]),
    ];
    let pipeline = Pipeline {
        push_constants: vec![16, 0, 0, 0],
        specialization: vec![SpecializationConstant { id: 9, format: Format::UInt32, bits: 17 }],
        ..pipeline(&[0; 7], resources)
    };
    let result = run(device, &shader(declarations, body), &pipeline);
    assert_eq!(out(&result), [11, 12, 13, 14, 15, 16, 17], "{}", device.name());
    let DispatchResult::Ran(outputs) = result else { unreachable!() };
    let contents = |index: usize| words(&outputs.resources[index].data.concat());
    assert_eq!([3, 5, 7, 9].map(contents), [vec![35], vec![50, 51], vec![70], vec![99]]);
    assert_eq!(outputs.resources[7].counters, [1]);
}

fn run_optional_features(device: &Device) {
    let module = compile(
        "RWStructuredBuffer<uint> Out : register(u0);
         StructuredBuffer<uint16_t> Narrow[] : register(t1);
         RWStructuredBuffer<uint64_t> Wide : register(u2);
         [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
           InterlockedAdd(Wide[0], 1ull << 32);
           half small = Narrow[NonUniformResourceIndex(i / 2)][i % 2];
           Out[i] = WaveActiveSum(uint(double(small * 2) * 1.5L));
           Out[4] = WaveGetLaneCount();
         }",
    );
    let narrow = resource("Narrow", StructuredBuffer, 1, &[0x0002_0001]);
    let narrow = changed(narrow, |r| r.buffer.data.push(vec![3, 0, 4, 0]));
    let pipeline = pipeline(&[0; 5], [narrow, resource("Wide", RWStructuredBuffer, 2, &[0, 0])]);
    let result = run(device, &module, &pipeline);
    assert_eq!(out(&result), [30, 30, 30, 30, device.identity().subgroup_size]);
    let DispatchResult::Ran(outputs) = result else { unreachable!() };
    assert_eq!(words(&outputs.resources[2].data[0]), [0, 4]);
}

#[test]
fn every_device_runs_every_kind_of_resource() {
    software_devices().for_each(run_every_kind_of_resource);
}

#[test]
fn a_driver_finds_the_maths_library() {
    let module = shader("", "half x = Out[0]; Out[0] = exp2(x); Out[1] = sin(x) * 100;");
    assert_eq!(out(&run(lavapipe(), &module, &pipeline(&[3, 0], []))), [8, 14]);
}

#[test]
fn non_uniform_indexing_is_right_or_unsupported() {
    let module = compile(
        "RWStructuredBuffer<uint> Out : register(u0);
         struct S { uint x; };
         ConstantBuffer<S> In[2] : register(b1);
         [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
           ConstantBuffer<S> chosen = In[NonUniformResourceIndex(i)];
           Out[i] = chosen.x;
         }",
    );
    let array =
        changed(resource("In", ConstantBuffer, 1, &[5]), |r| r.buffer.data.push(vec![6, 0, 0, 0]));
    let pipeline = pipeline(&[0, 0], [array]);
    for device in software_devices() {
        match run(device, &module, &pipeline) {
            DispatchResult::Unsupported(_) => assert_ne!(device.name(), "lavapipe"),
            result => assert_eq!(out(&result), [5, 6], "{}", device.name()),
        }
    }
}

#[test]
fn the_validation_layer_is_silent_on_every_device() {
    let exchange = compile(
        "RWStructuredBuffer<float> Out : register(u0);
         [numthreads(1, 1, 1)] void main() { InterlockedExchange(Out[0], 2.0, Out[1]); }",
    );
    for device in software_devices() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let device = under_validation_layer(device, log.path());
        run_every_kind_of_resource(&device);
        let result = run(&device, &exchange, &pipeline(&[0, 0], []));
        match device.name() {
            "swiftshader" => {
                assert!(matches!(result, DispatchResult::Unsupported(_)), "{result:?}")
            }
            _ => assert_eq!(out(&result), [2f32.to_bits(), 0]),
        }
        assert_eq!(fs::read_to_string(&log).unwrap(), "", "{}", device.name());
    }
}

fn under_validation_layer(device: &Device, log: &std::path::Path) -> Device {
    variant_of(device, |spec| {
        let libraries = spec.loader.as_ref().unwrap().parent().unwrap();
        let layers = libraries.join("../share/vulkan/explicit_layer.d");
        let own = spec.environment.iter().filter(|(name, _)| name == "LD_LIBRARY_PATH");
        let folders = [libraries.as_os_str()].into_iter().chain(own.map(|(_, it)| it.as_os_str()));
        spec.environment.extend([
            ("LD_LIBRARY_PATH".into(), std::env::join_paths(folders).unwrap()),
            ("VK_LAYER_PATH".into(), layers.into()),
            ("VK_INSTANCE_LAYERS".into(), "VK_LAYER_KHRONOS_validation".into()),
            ("VK_KHRONOS_VALIDATION_LOG_FILENAME".into(), log.into()),
            ("VK_KHRONOS_VALIDATION_REPORT_FLAGS".into(), "error,warn,perf".into()),
            ("VK_KHRONOS_VALIDATION_VALIDATE_SYNC".into(), "true".into()),
        ]);
    })
}

#[test]
fn the_validation_layer_is_silent_until_it_is_given_cause() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let device = under_validation_layer(lavapipe(), log.path());
    run_optional_features(&device);
    device.loop_cap().unwrap();
    run(&device, &shader("", ""), &Pipeline::new(Vec::new()));
    assert_eq!(fs::read_to_string(&log).unwrap(), "");

    // Without its `OpCapability Shader` a module is invalid, in a way that lavapipe overlooks.
    let mut words = shader("", "Out[0] = 1;").words().to_vec();
    words.drain(5..7);
    run(&device, &ValidModule::already_validated(words).unwrap(), &pipeline(&[0], []));
    assert!(fs::read_to_string(&log).unwrap().contains("VUID-VkShaderModuleCreateInfo"));
}

#[test]
fn what_a_device_lacks_is_named_and_not_run() {
    let plain = shader("", "Out[0] = 1;");
    let with = |instruction: &[u32]| {
        let words = [&plain.words()[..7], instruction, &plain.words()[7..]].concat();
        ValidModule::already_validated(words).unwrap()
    };
    let one_group = pipeline(&[0], []);
    let cases = [
        (
            with(&[2 << 16 | Op::Capability as u32, Capability::Kernel as u32]),
            &one_group,
            "capability Kernel",
        ),
        (
            with(&[2 << 16 | Op::Extension as u32, u32::from_le_bytes(*b"SPV\0")]),
            &one_group,
            "extension SPV",
        ),
        (
            plain.clone(),
            &Pipeline { group_count: [1, u32::MAX, 1], ..one_group.clone() },
            "maxComputeWorkGroupCount",
        ),
    ];
    for (module, pipeline, lack) in cases {
        let result = run(lavapipe(), &module, pipeline);
        assert!(
            matches!(&result, DispatchResult::Unsupported(why) if why.contains(lack)),
            "{result:?}"
        );
    }
}

#[test]
fn lit_features_say_what_runs() {
    let wide = shader("", "Out[0] = uint((uint64_t(Out[0]) * Out[0]) >> 32);");
    for device in software_devices() {
        let result = run(device, &wide, &pipeline(&[1 << 20], []));
        if device.identity().lit_features.contains("Int64") {
            assert_eq!(out(&result), [256]);
        } else {
            assert_eq!(
                result,
                DispatchResult::Unsupported("the device lacks the capability Int64".into())
            );
        }
    }
    let features = &lavapipe().identity().lit_features;
    assert!(["Lavapipe", "Half", "Double"].iter().all(|&name| features.contains(name)));
}

/// Runs until `Out[0]` comes up in a sequence of odd numbers, for `Out[1]` steps at most.
fn search() -> ValidModule {
    let body = "uint steps = 0, wanted = Out[0], most = Out[1];
                for (uint x = 1; x != wanted && (most == 0 || steps < most); x *= 3) steps++;
                Out[1] = steps;";
    shader("", body)
}

#[test]
fn an_endless_loop_is_a_hang_and_the_device_goes_on() {
    let (module, endless) = (search(), pipeline(&[2, 0], []));
    let result = lavapipe().run(&BoundModule::new(&module, &endless).unwrap(), IMPATIENT).unwrap();
    assert_eq!(result, DispatchResult::Hang(Phase::Dispatch));
    assert_eq!(out(&run(lavapipe(), &module, &pipeline(&[27, 0], []))), [27, 3]);
}

#[test]
fn the_probe_finds_the_cap_that_a_real_shader_meets() {
    let module = search();
    for device in software_devices() {
        let steps = out(&run(device, &module, &pipeline(&[2, 1_000_000], [])))[1];
        let cap = (steps < 1_000_000).then_some(u64::from(steps));
        assert_eq!(device.loop_cap().unwrap(), cap, "{}", device.name());
        assert_eq!(cap.is_some(), device.name() == "lavapipe-22");
    }
}

/// An integer of 7 bits, slipped past validation, stands in for a bug in the driver's compiler.
fn crashing_module() -> ValidModule {
    let mut words = shader("", "Out[0] += Out[1];").words().to_vec();
    let integer = words.iter().position(|&word| word == 4 << 16 | Op::TypeInt as u32).unwrap();
    words[integer + 2] = 7;
    ValidModule::already_validated(words).unwrap()
}

#[test]
fn a_driver_that_fails_is_a_crash_and_the_device_goes_on() {
    let result = run(lavapipe(), &crashing_module(), &pipeline(&[1, 2], []));
    assert!(
        matches!(result, DispatchResult::Crash { phase: Phase::PipelineCreation, .. }),
        "{result:?}"
    );
    assert_eq!(out(&run(lavapipe(), &search(), &pipeline(&[9, 0], []))), [9, 2]);
}

#[test]
fn hardware_needs_a_run_on_the_cpu_and_is_retired_by_a_hang() {
    let gpu = variant_of(lavapipe(), |spec| (spec.name, spec.hardware) = ("gpu".into(), true));
    let run_after = |module: &ValidModule, wanted, cpu: Result<(), ()>| {
        let pipeline = pipeline(&[wanted, 0], []);
        let mut module = BoundModule::new(module, &pipeline).unwrap();
        assert_eq!(module.run_on_cpu(|_, _| cpu), cpu);
        gpu.run(&module, IMPATIENT).unwrap()
    };
    let module = search();
    assert!(matches!(run(&gpu, &module, &pipeline(&[2, 0], [])), DispatchResult::Unsupported(_)));
    assert!(matches!(run_after(&module, 2, Err(())), DispatchResult::Unsupported(_)));
    assert!(matches!(run_after(&crashing_module(), 9, Ok(())), DispatchResult::Crash { .. }));
    assert_eq!(out(&run_after(&module, 9, Ok(()))), [9, 2]);
    assert_eq!((gpu.loop_cap().unwrap(), gpu.retirement()), (None, None));

    assert_eq!(run_after(&module, 2, Ok(())), DispatchResult::Hang(Phase::Dispatch));
    let notice = gpu.retirement().unwrap();
    assert!(notice.starts_with("gpu hung, and is not used again"));
    assert_eq!(run_after(&module, 9, Ok(())), DispatchResult::Unsupported(notice.into()));
    assert!(Device::open(crate::WORKER.as_ref(), gpu.spec().clone()).is_err());
}

#[test]
fn a_missing_driver_is_an_error_that_names_the_device() {
    let spec =
        DeviceSpec::software("ghost", "/no/such/icd.json".into(), lavapipe().spec().loader.clone());
    let error = Device::open(crate::WORKER.as_ref(), spec).err().unwrap().to_string();
    assert!(
        error.starts_with("cannot start device ghost: the Vulkan loader cannot use"),
        "{error}"
    );
}

#[test]
fn a_device_is_picked_by_its_model() {
    let model = &lavapipe().identity().model;
    let picked = variant_of(lavapipe(), |spec| spec.model = Some(model.clone()));
    assert_eq!(picked.identity(), lavapipe().identity());
    let other = DeviceSpec { model: Some("another".into()), ..picked.spec().clone() };
    let error = Device::open(crate::WORKER.as_ref(), other).err().unwrap().to_string();
    assert!(error.ends_with("its driver offers no such device"), "{error}");
}

#[test]
fn discovery_takes_no_software_device_for_hardware() {
    let loader = lavapipe().spec().loader.as_deref();
    let found = DeviceSpec::discover(crate::WORKER.as_ref(), loader).unwrap().unwrap_or_default();
    assert!(found.iter().all(|it| !(it.hardware && it.name.contains("llvmpipe"))), "{found:?}");
}
