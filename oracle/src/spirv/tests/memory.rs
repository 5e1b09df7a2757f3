use hlslsmith_hlsl::case::SpecializationConstant;

use super::*;

fn run_on(shader: Shader, pipeline: &Pipeline) -> Result<Execution, Fault> {
    execute(&shader.words(), pipeline, &Options::default())
}

/// Adds a resource at binding 1 to a buffer of four words.
fn with_second(kind: ResourceKind, buffer: Buffer) -> Pipeline {
    let mut pipeline = pipeline(&[0; 4]);
    pipeline.resources.push(Resource { kind, binding: Binding::slot(1), buffer });
    pipeline
}

#[test]
fn bad_addresses_are_faults_when_used() {
    let globals = "%pair = TypeArray %u32 #2; %*pair = TypePointer Function %pair";
    let stray = "%v = Variable %*pair Function; %w = Variable %*pair Function
        %p = AccessChain %*local %v #2";
    Shader { globals, ..shader(stray) }.gives(&[0]);
    Shader { globals, ..shader(&format!("{stray}; Store %p #1")) }.faults(FaultKind::OutOfRange);
    shader("put #8 #1").faults(FaultKind::OutOfRange);
    shader("put #-1 #1").faults(FaultKind::OutOfRange);
    shader("put #1073741824 #1").faults(FaultKind::OutOfRange);
    shader("put %undef #1").faults(FaultKind::UndefinedAddress);
}

#[test]
fn matrices_follow_their_layout() {
    let mut pipeline = pipeline(&[0; 2]);
    pipeline.push_constants = (0..16).flat_map(|n| (n as f32).to_le_bytes()).collect();
    for (order, expected) in [("ColMajor", [5, 6]), ("RowMajor", [2, 6])] {
        let globals = &format!(
            "MemberDecorate %S 0 Offset 4; MemberDecorate %S 0 MatrixStride 16
             MemberDecorate %S 0 {order}; %m2 = TypeMatrix %f32x2 2; %S = TypeStruct %m2
             %*S = TypePointer PushConstant %S; %*column = TypePointer PushConstant %f32x2
             %s = Variable %*S PushConstant"
        );
        for load in [
            "%p = AccessChain %*column %s #0 #1; %c = Load %f32x2 %p",
            "%whole = Load %S %s; %c = CompositeExtract %f32x2 %whole 0 1",
        ] {
            let body = format!(
                "{load}; %u = ConvertFToU %u32x2 %c; %x = CompositeExtract %u32 %u 0
                 %y = CompositeExtract %u32 %u 1; put #0 %x; put #1 %y"
            );
            let execution = run_on(Shader { globals, ..shader(&body) }, &pipeline).unwrap();
            assert_eq!(output(&execution), expected, "{order}: {load}");
        }
    }
}

#[test]
fn descriptor_arrays_and_counters() {
    let globals = "Decorate %many Binding 1; Decorate %counters Binding 2
        %Blocks = TypeRuntimeArray %Block; %*Blocks = TypePointer StorageBuffer %Blocks
        %many = Variable %*Blocks StorageBuffer; %counters = Variable %*Blocks StorageBuffer";
    let body = "%b = AccessChain %*Block %many %i; %n = ArrayLength %u32 %b 0; put %i %n
        %c = AccessChain %*word %counters %i #0 #0; %old = AtomicIAdd %u32 %c #1 #0 %n";
    let data = vec![vec![0; 4], vec![0; 12]];
    let buffer = Buffer { data, ..Buffer::of_words("Many", Format::UInt32, &[]) };
    let mut pipeline = with_second(ResourceKind::RWStructuredBuffer, buffer);
    let shader = Shader { threads: 2, globals, ..shader(body) };
    assert_eq!(run_on(shader, &pipeline).unwrap_err().kind, FaultKind::Unbound);
    pipeline.resources[1].binding.counter = Some(2);
    let execution = run_on(shader, &pipeline).unwrap();
    assert_eq!(output(&execution), [1, 3, 0, 0]);
    assert_eq!(execution.outputs.resources[1].counters, [1, 3]);
    let fault = run_on(Shader { threads: 3, ..shader }, &pipeline).unwrap_err();
    assert_eq!(fault.kind, FaultKind::OutOfRange);
}

#[test]
fn texels_are_extended_and_filled() {
    let globals = "Decorate %t Binding 1; %image = TypeImage %u32 5 0 0 0 2 0
        %*image = TypePointer UniformConstant %image; %t = Variable %*image UniformConstant";
    let body = "%h = Load %image %t; %v = ImageRead %u32x4 %h #1; ImageWrite %h #0 %v
        %x = CompositeExtract %u32 %v 0; %z = CompositeExtract %u32 %v 2
        %w = CompositeExtract %u32 %v 3; %n = ImageQuerySize %u32 %h
        put #0 %x; put #1 %z; put #2 %w; put #3 %n";
    let buffer = Buffer { channels: 2, ..Buffer::of_words("T", Format::Int16, &[0, 0x0005_fffe]) };
    let pipeline = with_second(ResourceKind::RWBuffer, buffer);
    let execution = run_on(Shader { globals, ..shader(body) }, &pipeline).unwrap();
    assert_eq!(output(&execution), [-2i32 as u32, 0, 1, 2]);
    assert_eq!(execution.outputs.resources[1].data[0], [0xfe, 0xff, 5, 0, 0xfe, 0xff, 5, 0]);
}

#[test]
fn specialization_constants() {
    let globals =
        "Decorate %k SpecId 3; %k = SpecConstant %u32 4; %twice = SpecConstantOp %u32 128 %k %k";
    let shader = Shader { globals, ..shader("put #0 %twice") };
    shader.gives(&[8]);
    let mut pipeline = pipeline(&[0]);
    pipeline.specialization.push(SpecializationConstant {
        id: 3,
        format: Format::UInt32,
        bits: 21,
    });
    assert_eq!(output(&run_on(shader, &pipeline).unwrap()), [42]);
}
