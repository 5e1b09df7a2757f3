use hlslsmith_harness::{
    spirv::{self, BoundModule, Invalid, Mismatch, ValidModule},
    worker::Warmth,
};
use hlslsmith_hlsl::case::{Format, Pipeline, ResourceKind::*, SpecializationConstant};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rspirv::{
    binary::Assemble,
    dr::Builder,
    spirv::{Decoration, Op, StorageClass, Word},
};

use crate::stack::{STACK, compile, pipeline, resource, shader};

#[test]
fn the_library_and_the_command_give_the_same_message() {
    let mut words = shader("", "Out[0] += Out[1];").words().to_vec();
    let add = words.iter().position(|&word| word == 5 << 16 | Op::IAdd as u32).unwrap();
    assert!(STACK.validator.validate(&words, Warmth::Fresh).unwrap().is_ok());
    words[add] = 5 << 16 | Op::FAdd as u32;
    let [warm, fresh] = [Warmth::Warm, Warmth::Fresh]
        .map(|warmth| STACK.validator.validate(&words, warmth).unwrap().unwrap_err());
    assert!(matches!(&warm, Invalid::Refused(message) if message.contains("FAdd")), "{warm}");
    assert_eq!(warm, fresh);
    assert!(STACK.validator.disassemble(&words).unwrap().contains("OpFAdd %uint"));
    assert!(STACK.validator.disassemble(&words[..add + 1]).unwrap().starts_with("; spirv-dis: "));
}

#[test]
fn a_file_is_read_in_either_byte_order_and_in_whole_words() {
    let module = shader("", "Out[0] = 1;");
    let big_endian: Vec<u8> = module.words().iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(spirv::words_of(&big_endian).unwrap(), module.words());
    assert_eq!(spirv::words_of(&spirv::bytes_of(module.words())).unwrap(), module.words());
    assert!(matches!(spirv::words_of(&big_endian[1..]), Err(Invalid::Malformed(_))));
}

#[test]
fn a_truncated_module_is_invalid_and_a_damaged_one_causes_no_panic() {
    let module = shader("RWBuffer<uint> T[2] : register(u1);", "Out[0] = T[Out[1]][0];");
    for length in 0..module.words().len() {
        let verdict = STACK.validator.validate(&module.words()[..length], Warmth::Warm).unwrap();
        assert!(verdict.is_err(), "{length} words");
    }
    let pipeline = pipeline(&[0, 0], [resource("T", RWBuffer, 1, &[0])]);
    for seed in 0..2000 {
        let (mut random, mut words) = (SmallRng::seed_from_u64(seed), module.words().to_vec());
        for _ in 0..3 {
            let at = random.random_range(0..words.len());
            words[at] =
                [random.random_range(0..40), u32::MAX, words[at] ^ 1][random.random_range(0..3)];
        }
        let read =
            || ValidModule::already_validated(words).map(|m| BoundModule::new(&m, &pipeline));
        assert!(std::panic::catch_unwind(read).is_ok(), "seed {seed}");
    }
}

/// Judges a variable whose type is built from `uint` by `layers`, the innermost first.
fn structural_fault(class: StorageClass, layers: &[&str]) -> Option<String> {
    let mut b = Builder::new();
    let uint = b.type_int(32, 0);
    let two = b.constant_bit32(uint, 2);
    let ty = layers.iter().fold(uint, |inner: Word, &layer| {
        let id = b.id();
        if layer.starts_with("block") {
            b.decorate(id, Decoration::Block, []);
        }
        match layer {
            "[]" => b.type_runtime_array(inner),
            "[2]" => b.type_array(inner, two),
            "block, first" => b.type_struct_id(Some(id), [inner, uint]),
            _ => b.type_struct_id(Some(id), [uint, inner]),
        }
    });
    let pointer = b.type_pointer(None, class, ty);
    b.variable(pointer, None, class, None);
    let fault = ValidModule::already_validated(b.module().assemble()).err()?.to_string();
    Some(fault.lines().next()?.strip_prefix("runtime array ")?.into())
}

#[test]
fn a_runtime_array_may_only_end_a_block_or_hold_descriptors() {
    use StorageClass::{Output, StorageBuffer};
    let in_struct = Some("in a struct, but not as the last member of a block");
    let cases: [(StorageClass, &[&str], Option<&str>); 11] = [
        (StorageBuffer, &["[2]", "[]", "block"], None),
        (StorageBuffer, &["[]", "block", "[]"], None),
        (StorageBuffer, &["[]", "block", "[2]"], None),
        (StorageBuffer, &["[]", "[]", "block"], Some("inside another array")),
        (StorageBuffer, &["block", "[]", "[2]"], Some("inside another array")),
        (StorageBuffer, &["[]", "block, first"], in_struct),
        (StorageBuffer, &["[]", "struct", "block"], in_struct),
        (StorageBuffer, &["[]", "block", "block"], in_struct),
        (StorageBuffer, &["[]"], Some("outside a block")),
        (Output, &["[]", "[]"], Some("inside another array")),
        (Output, &["[]", "block"], Some("outside a resource")),
    ];
    for (class, layers, fault) in cases {
        assert_eq!(structural_fault(class, layers).as_deref(), fault, "{layers:?}");
    }
}

#[test]
fn reflection_lists_what_the_code_uses() {
    let module = compile(
        "RWByteAddressBuffer A : register(u3, space1);
         StructuredBuffer<uint> B[4] : register(t1);
         Buffer<uint> C[] : register(t2);
         RWBuffer<uint> Unused : register(u5);
         groupshared uint shared_words[10];
         [numthreads(2, 3, 4)] void main(uint i : SV_GroupIndex) {
           shared_words[i] = B[i][0];
           A.Store(0, shared_words[C[i][0]]);
         }",
    );
    let reflection = module.reflection();
    let resources =
        reflection.resources.iter().map(|r| (&*r.name, r.set, r.binding, r.kind, r.count));
    let expected = [
        ("A", 1, 3, Some(RWByteAddressBuffer), Some(1)),
        ("B", 0, 1, Some(StructuredBuffer), Some(4)),
        ("C", 0, 2, Some(Buffer), None),
    ];
    assert_eq!(resources.collect::<Vec<_>>(), expected);
    assert_eq!(reflection.entry_points[0].local_size, [2, 3, 4]);
    assert_eq!(reflection.groupshared_bytes, 40);
}

#[test]
fn a_mismatch_names_the_resource_and_both_sides() {
    let with_in = |kind, words: &[u32]| pipeline(&[0], [resource("In", kind, 1, words)]);
    let read = |declaration: &str, value: &str| shader(declaration, &format!("Out[0] = {value};"));
    let structured = read("RWStructuredBuffer<uint> In : register(u1);", "In[0]");
    let constant = SpecializationConstant { id: 3, format: Format::UInt16, bits: 1 };
    let cases = [
        (
            &structured,
            with_in(RWBuffer, &[1]),
            "`In` (set 0, binding 1) is a RWBuffer in the pipeline, but a RWStructuredBuffer in the shader",
        ),
        (&structured, pipeline(&[0], []), "the pipeline binds nothing there"),
        (&structured, with_in(RWStructuredBuffer, &[]), "has no elements"),
        (&structured, pipeline(&[0], [resource("In", Buffer, 0, &[1])]), "already used"),
        (
            &structured,
            Pipeline { entry: "other".into(), ..pipeline(&[0], []) },
            "entry point `other`",
        ),
        (
            &read("RWBuffer<uint> In[3] : register(u1);", "In[2][0]"),
            with_in(RWBuffer, &[1]),
            "an array of 1 in the pipeline, but of 3 in the shader",
        ),
        (
            &read("RWBuffer<uint2> In : register(u1);", "In[0].y"),
            with_in(RWBuffer, &[1, 2]),
            "of 1 x UInt32 in the pipeline, but of 2 x UInt32 in the shader",
        ),
        (&read("Buffer<float> In : register(t1);", "In[0]"), with_in(Buffer, &[1]), "but of Float"),
        (
            &read("Texture1D<uint> In : register(t1);", "In[0]"),
            with_in(Buffer, &[1]),
            "not a buffer",
        ),
        (
            &read("struct P { uint x; }; [[vk::push_constant]] P p;", "p.x"),
            pipeline(&[0], []),
            "push constants",
        ),
        (
            &read("[[vk::constant_id(3)]] const uint k = 0;", "k"),
            Pipeline { specialization: vec![constant], ..pipeline(&[0], []) },
            "constant 3 is UInt16 in the pipeline, but has 4 bytes",
        ),
    ];
    for (module, pipeline, part) in cases {
        let message = BoundModule::new(module, &pipeline).unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_mismatch_that_a_compiler_may_have_caused_has_its_names_and_numbers() {
    let module = shader("RWStructuredBuffer<uint> In : register(u5, space2);", "Out[0] = In[0];");
    let mismatch = |pipeline| BoundModule::new(&module, &pipeline).unwrap_err();
    assert_eq!(
        mismatch(pipeline(&[0], [])),
        Mismatch::UnboundDescriptor {
            name: "In".into(),
            kind: RWStructuredBuffer,
            set: 2,
            binding: 5
        }
    );
    assert_eq!(
        mismatch(Pipeline { entry: "other".into(), ..pipeline(&[0], []) }),
        Mismatch::NoEntryPoint { wanted: "other".into(), found: vec!["main".into()] }
    );
}

#[test]
fn a_group_can_be_cut_down_to_one_thread() {
    let module = compile("[numthreads(2, 3, 4)] void main() {}").with_one_thread().unwrap();
    assert_eq!(module.reflection().entry_points[0].local_size, [1, 1, 1]);
}
