use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::read;
use crate::{llvm::ir::*, vm::fault::FaultKind};

const OLD: &str = r#"; Resource Bindings: "unbalanced
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%"class.Buffer<int>" = type { i32, %node }
%node = type { %node*, <2 x half> }

@"\01?shared@@3PAIA" = external addrspace(3) global [4 x i32], align 4

define void @main(i32) {
  %2 = call %dx.types.Handle @dx.op.createHandle(i32 57, i1 false)  ; CreateHandle
  %3 = fcmp fast olt float 0x3FF8000000000000, -2.500000e-01
  br i1 %3, label %6, label %4

; <label>:4                                       ; preds = %1
  %5 = atomicrmw umax i32 addrspace(3)* getelementptr inbounds ([4 x i32], [4 x i32] addrspace(3)* @"\01?shared@@3PAIA", i32 0, i32 1), i32 %0 seq_cst
  switch i32 %5, label %6 [
    i32 -1, label %4
  ]

; <label>:6                                       ; preds = %4, %1
  %7 = phi i32 [ %5, %4 ], [ undef, %1 ]
  ret void, !dbg !3
}

declare %dx.types.Handle @dx.op.createHandle(i32, i1) #0

attributes #0 = { nounwind readonly }

!dx.entryPoints = !{!0}
!0 = !{void (i32)* @main, !"main", null, !1}
!1 = distinct !{i32 4, %"class.Buffer<int>"* undef, %"class.Buffer<int>" undef}
!3 = !DILocation(line: 1, flags: A | B, scope: !1)
"#;

const NEW: &str = r#"source_filename = "source.hlsl"
target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
%S = type <{ float, target("spirv.Padding", 12), <3 x i32> }>
$comdat = comdat any
@.str = private unnamed_addr constant [3 x i8] c"I\\\00", section "a", align 1
@in = external hidden thread_local addrspace(7) externally_initialized constant i32, !spirv.Decorations !0
@table = internal global { i8, [2 x float] } { i8 -1, [2 x float] [float 1.0, float poison] }

define internal spir_func noundef range(i32 -1, 4) i32 @f(ptr noalias sret(%S) align 4 %out, <2 x i32> %v) #0 comdat !dbg !0 {
entry:
  %0 = call token @llvm.experimental.convergence.entry()
  %slot = alloca [2 x i32], align 4
    #dbg_declare(ptr %slot, !0, !DIExpression(), !0)
  br label %"the end"
"the end":
  %sum = add nuw nsw <2 x i32> %v, splat (i32 3)
  %wide = shufflevector <2 x i32> %sum, <2 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 3>
  %less = icmp samesign ult <3 x i32> %wide, zeroinitializer
  %at = getelementptr inbounds nuw i8, ptr %slot, i64 4, !tag !0
  %pair = cmpxchg weak ptr %at, i32 0, i32 1 syncscope("workgroup") acq_rel monotonic, align 4
  %old = extractvalue { i32, i1 } %pair, 0
  store atomic volatile i32 %old, ptr %at release, align 4
  %r = tail call spir_func i32 @f(ptr byval(%S) %out, <2 x i32> noundef %sum) #0 [ "convergencectrl"(token %0) ]
  ret i32 %r
}

declare token @llvm.experimental.convergence.entry()

attributes #0 = { convergent memory(argmem: read) "hlsl.numthreads"="8,1,1" "flag" }
!0 = !{}
"#;

fn initializer(ty_and_value: &str) -> ValueKind {
    let module = read(&format!("@g = global {ty_and_value}")).unwrap();
    module.globals[0].initializer.clone().unwrap().kind
}

#[test]
fn reads_typed_pointers_and_blocks_without_labels() {
    let module = read(OLD).unwrap();
    let shared = &module.globals[0];
    assert_eq!((&*shared.name, shared.address_space), ("\u{1}?shared@@3PAIA", 3));
    assert_eq!(shared.initializer, None);

    let main = module.function("main").unwrap();
    let successors: Vec<_> = main.blocks.iter().map(Block::successors).collect();
    assert_eq!(successors, [vec![2, 1], vec![2, 1], vec![]]);
    let [create, compare, _, rmw, switch, phi, _] = main.instructions().collect::<Vec<_>>()[..]
    else {
        panic!("{main:?}")
    };
    assert_eq!(create.text, "%2 = call %dx.types.Handle @dx.op.createHandle(i32 57, i1 false)");
    assert!(compare.flags.nnan && compare.ty == Type::BOOL);
    let Op::AtomicRmw { op: RmwOp::Umax, pointer, value, .. } = &rmw.op else { panic!("{rmw:?}") };
    assert_eq!((&pointer.ty, &value.kind), (&Type::Pointer(3), &ValueKind::Local(0)));
    assert!(matches!(&switch.op, Op::Switch { cases, .. } if cases == &[(0xffff_ffff, 1)]));
    assert!(matches!(&phi.op, Op::Phi(edges) if edges[0].1 == 1 && edges[1].1 == 0));
    assert!(module.functions[1].is_declaration() && module.functions[1].attributes.has("readonly"));

    let entry = module.tuple(&module.named("dx.entryPoints")[0]).unwrap();
    assert_eq!(entry[0].as_value().unwrap().kind, ValueKind::Function(0));
    assert_eq!((entry[1].as_str(), &entry[2]), (Some("main"), &Metadata::Null));
    assert_eq!(module.tuple(&entry[3]).unwrap()[0].as_u64(), Some(4));
}

#[test]
fn reads_flags_attributes_and_bundles() {
    let module = read(NEW).unwrap();
    let [text, input, _] = &module.globals[..] else { panic!("{module:?}") };
    assert_eq!(text.initializer.as_ref().unwrap().kind, ValueKind::Bytes(b"I\\\0".to_vec()));
    assert_eq!(text.align, Some(1));
    assert!(input.is_externally_initialized && input.attachments[0].0 == "spirv.Decorations");

    let f = &module.functions[0];
    assert_eq!(f.attributes.text("hlsl.numthreads"), Some("8,1,1"));
    assert_eq!(f.result_attributes.range(), Some((0xffff_ffff, 4)));
    assert_eq!(f.parameters[0].attributes.typed("sret").unwrap().to_string(), "%S");
    let end = &f.blocks[1].instructions;
    let types: Vec<_> = end.iter().map(|it| it.ty.to_string()).collect();
    let expected = "<2 x i32>; <3 x i32>; <3 x i1>; ptr; { i32, i1 }; i32; void; i32; void";
    assert_eq!(types.join("; "), expected);
    assert_eq!(end[0].flags, Flags { nuw: true, nsw: true, ..Flags::default() });
    assert!(
        matches!(&end[1].op, Op::ShuffleVector { mask, .. } if mask == &[Some(1), None, Some(3)])
    );
    let atomic = Atomicity { scope: Some("workgroup".into()), ordering: Ordering::AcqRel };
    assert!(matches!(&end[4].op, Op::CmpXchg { atomic: it, .. } if *it == atomic));
    let Op::Call(call) = &end[7].op else { panic!("{:?}", end[7]) };
    assert_eq!((call.function(), &*call.bundles[0].0), (Some(0), "convergencectrl"));
    assert!(call.argument_attributes[1].has("noundef") && call.attributes.has("convergent"));
}

#[test]
fn reads_every_spelling_of_a_number() {
    for (text, bits) in [
        ("float -1.500000e+00", 0xbfc0_0000),
        ("float 1.000000e-01", 0x3dcc_cccd),
        ("float 0x3FB99999A0000000", 0x3dcc_cccd),
        ("float 0xFFF4000020000000", 0xffa0_0001),
        ("float f0x00000001", 1),
        ("float -inf", 0xff80_0000),
        ("float +qnan", 0x7fc0_0000),
        ("float -nan(0x5)", 0xffc0_0005),
        ("half +snan(0x1)", 0x7c01),
        ("half 0xH3C00", 0x3c00),
        ("half -0.000000e+00", 0x8000),
        ("double 0x1", 1),
        ("double 2.0", 0x4000_0000_0000_0000),
    ] {
        assert_eq!(initializer(text), ValueKind::Float(bits), "{text}");
    }
    for (text, bits) in [("i1 true", 1), ("i9 -2", 510), ("i128 -1", u128::MAX), ("i192 7", 7)] {
        assert_eq!(initializer(text), ValueKind::Int(bits), "{text}");
    }
}

#[test]
fn lays_out_types_as_the_module_says() {
    let measure = |layout: &str, ty: &str| {
        let module = read(&format!("target datalayout = \"{layout}\"\n@g = external global {ty}"));
        let Module { layout, globals, .. } = module.unwrap();
        let ty = &globals[0].ty;
        (layout.store_size(ty), layout.size(ty), layout.align(ty))
    };
    assert_eq!(measure("", "<3 x i32>"), (12, 16, 16));
    assert_eq!(measure("e-ve", "<3 x i32>"), (12, 12, 4));
    assert_eq!(measure("v96:32", "[2 x <3 x i32>]"), (24, 24, 4));
    assert_eq!(measure("", "{ i8, i64 }"), (12, 12, 4));
    assert_eq!(measure("i64:64", "{ i64, i8 }"), (16, 16, 8));
    assert_eq!(measure("i1:32-f16:32", "<{ i1, half }>"), (8, 8, 1));
    assert_eq!(measure("i64:64", "i33"), (5, 8, 8));
    assert_eq!(measure("p:32:32", "{ ptr addrspace(3), <9 x i1> }"), (8, 8, 4));
    assert_eq!(measure("", r#"<{ float, target("dx.Padding", 12) }>"#), (16, 16, 1));
    assert_eq!(measure("", "[18446744073709551615 x i32]").1, u64::MAX);
}

#[test]
fn tells_what_is_wrong_from_what_it_lacks() {
    use FaultKind::{Malformed, Unsupported};
    for (body, kind, detail) in [
        ("%a = add i32 1, 2\n%b = or i1 %a, true\nret void", Malformed, "line 3: %a has both"),
        ("ret i32 %a", Malformed, "%a is used but not defined"),
        ("br label %nowhere", Malformed, "%nowhere is used but not defined"),
        ("%a = freeze i1 true\n%a = freeze i1 true\nret void", Malformed, "defined twice"),
        ("%a = freeze i1 true", Malformed, "has no terminator"),
        ("ret <2 x i32> <i32 1>", Malformed, "do not fit"),
        ("%a = extractvalue { i32 } undef, 1\nret void", Malformed, "no member 1"),
        ("resume i32 0", Unsupported, "line 2: expected an instruction, found `resume`"),
        ("%a = add newflag i32 1, 2\nret void", Unsupported, "found `newflag`"),
    ] {
        let fault = read(&format!("define void @f() {{\n{body}\n}}")).unwrap_err();
        assert!(fault.kind == kind && fault.detail.contains(detail), "{body}: {fault}");
    }
}

#[test]
fn refuses_what_is_beyond_its_limits() {
    let chain = |count: u32, fields: &str| {
        let link =
            |n| format!("%t{n} = type {{ {} }}\n", fields.replace('T', &format!("%t{}", n - 1)));
        let uses = (0..count).map(|n| format!("@g{n} = external global %t{n}\n"));
        ["%t0 = type {}\n".into()].into_iter().chain((1..count).map(link)).chain(uses).collect()
    };
    let splats = "<4096 x i1> splat (i1 true), ".repeat(300);
    let texts: [(String, _); 9] = [
        (" ".repeat(17 << 20), "bytes"),
        ("*".repeat(3 << 20), "tokens"),
        (format!("@g = external global {}", "[1 x ".repeat(9999)), "nesting"),
        (format!("@g = global {}", "i32 add (".repeat(9999)), "nesting"),
        (format!("!0 = {}", "!{".repeat(9999)), "nesting"),
        ("%t = type { %t }\n@g = external global %t".into(), "nesting"),
        (chain(40, "T, T"), "parts"),
        (chain(99, "T"), "levels"),
        (format!("!0 = !{{{splats} null}}"), "splats"),
    ];
    for (text, limit) in texts {
        let fault = read(&text).unwrap_err();
        assert!(fault.kind == FaultKind::Unsupported && fault.detail.contains(limit), "{fault}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let is_break = |it: char| !it.is_alphanumeric();
    let all: Vec<_> =
        [OLD, NEW, "é\0"].iter().flat_map(|it| it.split_inclusive(is_break)).collect();
    let mut modules = 0;
    for seed in 0..3000 {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut words: Vec<_> = [OLD, NEW][seed as usize % 2].split_inclusive(is_break).collect();
        for _ in 0..random.random_range(1..4) {
            let (at, other) =
                (random.random_range(0..words.len()), random.random_range(0..all.len()));
            match random.random_range(0..8) {
                0 => words.truncate(at + 1),
                1..4 => words.insert(at, all[other]),
                4..6 => words[at] = "",
                _ => words[at] = all[other],
            }
        }
        let attempt = std::panic::catch_unwind(|| read(&words.concat()).is_ok());
        modules += u32::from(attempt.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(modules > 100, "only {modules} damaged texts were read");
}
