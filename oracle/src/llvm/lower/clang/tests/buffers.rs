use hlslsmith_hlsl::case::ResourceKind::*;
use hlslsmith_hlsl::case::SpecializationConstant;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;

/// As the front end makes a handle: in a function that spills its parameters.
fn constructor(intrinsic: &str) -> String {
    format!(
        "define void @make(ptr %self, i32 %first, i32 %length, i32 %index) {{
         %spill = alloca i32; store i32 %first, ptr %spill; %again = load i32, ptr %spill
         %made = call WORDS @.resource.{intrinsic}, i32 %length, i32 %index, ptr null)
         store WORDS %made, ptr %self; ret void; }}"
    )
}

/// Makes a handle, and puts one word of its buffer in the output.
fn copy(name: &str, arguments: &str, to: u32) -> String {
    format!(
        "%{name} = alloca WORDS; call void @make(ptr %{name}, {arguments})
         %{name}.h = load WORDS, ptr %{name}; %{name}.p = call ptr @.resource.getpointer(WORDS %{name}.h, i32 0)
         %{name}.v = load i32, ptr %{name}.p; put {to} %{name}.v\n"
    )
}

fn array(slot: u32, words: [u32; 2]) -> Resource {
    let mut array = resource(RWStructuredBuffer, slot, &[]);
    array.buffer.data = words.iter().map(|word| word.to_le_bytes().to_vec()).collect();
    array
}

#[test]
fn a_handle_is_looked_up_when_it_is_made_and_faults_when_it_is_used() {
    let (globals, bound) =
        (&constructor("handlefrombinding(i32 0, i32 %again"), [array(3, [7, 8])]);
    for target in TARGETS {
        let with = |body| Shader { globals, ..shader(target, body) };
        let unused = "%u = alloca WORDS; call void @make(ptr %u, i32 9, i32 1, i32 0)";
        let [second, unbounded] = [2, 0].map(|length| {
            format!("{unused}; {}", copy("a", &format!("i32 3, i32 {length}, i32 1"), 0))
        });
        with(&second).gives(&bound, &[8]);
        with(&unbounded).gives(&bound, &[8]);
        let [absent, past] =
            ["i32 9, i32 1, i32 0", "i32 3, i32 1, i32 1"].map(|it| copy("a", it, 0));
        with(&absent).faults(&bound, FaultKind::Unbound);
        with(&past).faults(&bound, FaultKind::OutOfRange);
    }
}

#[test]
fn implicit_bindings_are_the_lowest_free_in_the_order_of_the_source() {
    let globals = &constructor("handlefromimplicitbinding(i32 %again, i32 0");
    let body = copy("late", "i32 5, i32 1, i32 0", 0) + &copy("early", "i32 2, i32 2, i32 1", 1);
    for (target, after_the_array) in [("dx", 3), ("spv", 2)] {
        let shader = Shader { globals, ..shader(target, &body) };
        let mut bound = vec![array(1, [7, 8]), resource(RWStructuredBuffer, after_the_array, &[9])];
        shader.gives(&bound, &[9, 8]);
        // The module may have lost the resource that came first.
        bound.push(resource(RWStructuredBuffer, 4, &[0]));
        shader.faults(&bound, FaultKind::Unsupported);
    }
}

const BLOCKS: [(&str, &str, &str); 2] = [
    ("dx", r#"target("dx.CBuffer", %Block)"#, "dx"),
    ("spv", r#"target("spirv.VulkanBuffer", %Block, 2, 0)"#, "spirv"),
];

fn with_cbuffer((_, ty, prefix): (&str, &str, &str)) -> [String; 2] {
    let globals = format!(
        r#"%Block = type <{{ i32, target("{prefix}.Padding", 12), i32, <2 x i32> }}>
        @block = internal global {ty} poison; @last = external addrspace(2) global <2 x i32>
        !hlsl.cbs = !{{!0}}; !0 = !{{ptr @block, null, null, ptr addrspace(2) @last}}"#
    );
    let body = format!(
        "%v = load i32, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @last, i32 4); put 0 %v
         %h = call {ty} @.resource.handlefrombinding.tdx.b(i32 0, i32 1, i32 1, i32 0, ptr null)
         store {ty} %h, ptr @block
         %base = call ptr @.resource.getbasepointer({ty} %h); %w = load i32, ptr %base; put 1 %w"
    );
    [globals, body]
}

#[test]
fn a_member_of_a_cbuffer_lies_past_the_padding() {
    for block in BLOCKS {
        let [globals, body] = &with_cbuffer(block);
        let shader = Shader { globals, ..shader(block.0, body) };
        shader.gives(&[resource(ConstantBuffer, 1, &[10, 11, 12, 13, 14, 15, 16, 17])], &[16, 10]);
        shader.faults(&[], FaultKind::Unbound);
    }
}

#[test]
fn only_directx_defines_an_access_out_of_range() {
    let body = "put 9 5; %p = call ptr @.resource.getpointer(WORDS %out, i32 9); %v = load i32, ptr %p
        %w = add i32 %v, 1; put 0 %w; %n = call i32 @.resource.getdimensions.x(WORDS %out); put 1 %n";
    shader("dx", body).gives(&[], &[1, 2]);
    shader("spv", body).faults(&[], FaultKind::OutOfRange);
}

#[test]
fn a_texel_has_the_stride_of_its_format_and_is_never_converted() {
    for (target, ty) in [
        ("dx", r#"target("dx.TypedBuffer", <2 x i32>, 0, 0, 0)"#),
        ("spv", r#"target("spirv.Image", i32, 5, 2, 0, 0, 1, 0)"#),
    ] {
        let body = format!(
            "%h = call {ty} @.resource.handlefrombinding.tdx.t(i32 0, i32 1, i32 1, i32 0, ptr null)
             %p = call ptr @.resource.getpointer({ty} %h, i32 1); %v = load <2 x i32>, ptr %p
             %y = extractelement <2 x i32> %v, i32 1; put 0 %y"
        );
        let texels = |channels| {
            let mut texels = resource(Buffer, 1, &[1, 2, 3, 4, 5, 6]);
            texels.buffer.channels = channels;
            [texels]
        };
        shader(target, &body).gives(&texels(2), &[4]);
        shader(target, &body).gives(&texels(3), &[5]);
        shader(target, &body).faults(&texels(1), FaultKind::Unsupported);
    }
}

#[test]
fn a_counter_gives_the_index_of_the_element_that_is_added_or_removed() {
    let mut counted = array(1, [0, 0]);
    counted.binding.counter = Some(2);
    for (target, counter) in [
        ("dx", "freeze WORDS %h"),
        ("spv", "call WORDS @.resource.counterhandlefromimplicitbinding(WORDS %h, i32 0, i32 0)"),
    ] {
        let update = |(index, step)| {
            format!(
                "%n{index} = call i32 @.resource.updatecounter(WORDS %c, i8 {step}); put {index} %n{index}\n"
            )
        };
        let body = format!(
            "%h = call WORDS @.resource.handlefrombinding(i32 0, i32 1, i32 2, i32 1, ptr null); %c = {counter}; {}",
            [1, 1, 1, -1].into_iter().enumerate().map(update).collect::<String>()
        );
        let execution = shader(target, &body).gives(&[counted.clone()], &[0, 1, 2, 2]);
        assert_eq!(execution.outputs.resources[1].counters, [0, 2]);
        shader(target, &body).faults(&[array(1, [0, 0])], FaultKind::Unbound);
    }
}

#[test]
fn push_constants_and_specialization_constants() {
    let globals = "@pushed = external addrspace(13) externally_initialized global {i32, i32}";
    let body = "%p = getelementptr i32, ptr addrspace(13) @pushed, i32 1; %a = load i32, ptr addrspace(13) %p
        %b = call i32 @_Z20__spirv_SpecConstantii(i32 4, i32 5); %c = call i32 @_Z20__spirv_SpecConstantii(i32 6, i32 7)
        put 0 %a; put 1 %b; put 2 %c";
    let pipeline = Pipeline {
        push_constants: vec![1, 0, 0, 0, 2, 0, 0, 0],
        specialization: vec![SpecializationConstant { id: 4, format: Format::Int32, bits: 3 }],
        ..pipeline(3, &[])
    };
    assert_eq!(
        output(&Shader { globals, ..shader("spv", body) }.run(&pipeline).unwrap()),
        [2, 3, 7]
    );
}

#[test]
fn damaged_modules_never_panic() {
    let calls = "%m = call <4 x float> @llvm.matrix.multiply(<2 x float> zeroinitializer, <2 x float> undef, i32 2, i32 1, i32 2)
        %d = call float @.fdot(<4 x float> %m, <4 x float> %m); %s = call i32 @.sign(float %d)
        %f = call i32 @llvm.fshl(i32 %i, i32 3, i32 %i); %z = call i32 @llvm.ctlz(i32 %f, i1 false)
        %t = call i32 @llvm.sadd.sat(i32 %z, i32 1); %k = call i32 @.wave.prefix.sum(i32 %t)
        %q = call i32 @.firstbitshigh(i32 %k); %e = call i1 @llvm.is.fpclass(float %d, i32 3)";
    let originals = BLOCKS.map(|block| {
        let [globals, body] = with_cbuffer(block);
        let globals =
            &format!("{globals}; {}", constructor("handlefromimplicitbinding(i32 %again, i32 0"));
        let body =
            format!("{body}; {calls}; {}", copy("a", "i32 0, i32 2, i32 %i", 2).replace("%i", "1"));
        Shader { globals, threads: 2, ..shader(block.0, &body) }.text()
    });
    let mut bound = [resource(ConstantBuffer, 1, &[0; 8]), array(2, [7, 8])];
    bound[1].binding.register = 1;
    let (pipeline, options) =
        (pipeline(4, &bound), Options { max_steps: 5000, ..Options::default() });
    let swaps: [&[&str]; 3] = [
        &["i1", "i8", "i32", "i64", "i128", "half", "float", "ptr", "{}", "<2 x i32>"],
        &["0", "1", "2", "3", "-1", "4294967295", "poison", "undef", "%i"],
        &[
            "fshl",
            "ctlz",
            "abs",
            "bswap",
            "scmp",
            "fma",
            "frexp",
            "powi",
            "ushl",
            "sign",
            "cross",
            "splitdouble",
            "dot2add",
        ],
    ];
    let mut ended = 0;
    for seed in 0..3000 {
        let mut random = SmallRng::seed_from_u64(seed);
        let is_break = |it: char| " ,.()\n".contains(it);
        let pieces = originals[seed as usize % 2].split_inclusive(is_break);
        let mut words: Vec<_> = pieces.map(|it| it.split_at(it.len() - 1)).collect();
        let kind = swaps[random.random_range(0..swaps.len())];
        let places: Vec<_> = (0..words.len()).filter(|&at| kind.contains(&words[at].0)).collect();
        for _ in 0..random.random_range(1..3) {
            words[places[random.random_range(0..places.len())]].0 =
                kind[random.random_range(0..kind.len())];
        }
        let text: String = words.into_iter().flat_map(<[&str; 2]>::from).collect();
        let attempt = std::panic::catch_unwind(|| execute(&text, &pipeline, &options).is_ok());
        ended += u32::from(attempt.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(ended > 100, "only {ended} damaged modules ran to their end");
}
