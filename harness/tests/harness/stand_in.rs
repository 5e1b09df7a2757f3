//! The stand-in `hlsl.h`: a call gives what HLSL says, or is unsupported.

use std::{fmt::Write, time::Duration};

use hlslsmith_harness::{
    artifact::{Code, Stage},
    compiler::{CompileFailure, CompileOptions, Compiler, Shader},
    toolchain::{Options, Toolchain},
};
use hlslsmith_hlsl::case::Flags;
use regex::Regex;

use crate::project::{Project, compiler, open, options, outcome, outcome_with, run, source};

const HEADER: &str = include_str!("../../src/compiler/clang/hlsl.h");
const BOTH_TARGETS: [&str; 2] = ["clang", "clang-dxil"];
const LENGTHS: [&str; 5] = ["", "1", "2", "3", "4"];

/// Row by row.
fn places(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}

fn matrix_shapes() -> impl Iterator<Item = (usize, usize)> {
    places(4, 4).map(|(row, column)| (row + 1, column + 1))
}

fn sixteen_bit() -> Flags {
    Flags::new("cs_6_4", &["-enable-16bit-types"])
}

/// Each call stands in a template that drops out if the call does not compile, so one compile
/// tries them all, and warns of exactly those that lose part of an argument.
#[test]
fn no_function_cuts_down_an_argument_of_any_type_or_shape() {
    let (mut declarations, mut calls) =
        ("template <typename T> T some();\n".to_owned(), String::new());
    for guard in Regex::new(r"(?m)(?:^|\) )_GUARD(\d)\((\w+)").unwrap().captures_iter(HEADER) {
        let (_, [arity, name]) = guard.extract();
        let call = match name {
            // These take scalars, or vectors of one length, in every compiler.
            "asuint" | "cross" | "dot2add" | "lit" => continue,
            "WaveReadLaneAt" => format!("{name}(some<T>(), 0u)"),
            "refract" => format!("{name}(some<T>(), some<T>(), 1)"),
            _ => format!("{name}({})", vec!["some<T>()"; arity.parse().unwrap()].join(", ")),
        };
        writeln!(
            declarations,
            "template <typename T> __decltype({call}, 0) try_{name}(int) {{ {call}; return 0; }}"
        )
        .unwrap();
        writeln!(declarations, "template <typename T> void try_{name}(float) {{}}").unwrap();
        writeln!(calls, "try_{name}<T>(0);").unwrap();
    }
    writeln!(declarations, "template <typename T> void try_all_of_them() {{ {calls} }}").unwrap();
    let mut body = String::new();
    let matrices = matrix_shapes().skip(1).map(|(rows, columns)| format!("{rows}x{columns}"));
    for shape in ["", "2", "3", "4"].map(String::from).into_iter().chain(matrices) {
        for element in
            "bool int uint int16_t uint16_t int64_t uint64_t half float double".split(' ')
        {
            writeln!(body, "try_all_of_them<{element}{shape}>();").unwrap();
        }
    }
    // One truncation on purpose, to show that they can be seen.
    let source = source(&declarations, &format!("{body} float lone = some<float3x4>();"));
    let warnings = "-Wconversion -Wvector-conversion -Wmatrix-conversion -Wno-sign-conversion
        -Wno-float-conversion -Wno-implicit-int-conversion -Wno-implicit-float-conversion
        -Wno-shorten-64-to-32";
    let options = CompileOptions {
        stage: Some(Stage::FrontEnd),
        time_limit: Some(Duration::from_secs(60)),
        ..CompileOptions::default()
    };
    let mut flags = sixteen_bit();
    flags.arguments.extend(warnings.split_whitespace().map(String::from));
    let shader = Shader { source: &source, flags: &flags, entry: "main" };
    let fault = Regex::new(r"error: |\[\.\.\.\]|(?:turns|truncates) (?:vector|matrix)").unwrap();
    for clang in BOTH_TARGETS.map(compiler) {
        let log = clang.compile(&shader, &options).unwrap().log;
        let faults: Vec<_> = log.lines().filter(|line| fault.is_match(line)).collect();
        assert!(matches!(faults[..], [only] if only.contains("<float, 3, 4>")), "{log}");
    }
}

/// Builds a shader that stores every component of some calls.
#[derive(Default)]
struct Calls {
    body: String,
    inputs: usize,
    outputs: usize,
}

impl Calls {
    /// A variable whose components are different numbers from -6 to 6.
    fn argument(&mut self, element: &str, shape: &str) -> String {
        let count: usize = shape.split('x').map(|size| size.parse().unwrap_or(1)).product();
        let name = format!("a{}", self.inputs);
        let components: Vec<_> = (self.inputs..self.inputs + count)
            .map(|index| format!("({element})(int)In[{}]", index % INPUTS))
            .collect();
        self.inputs += count;
        writeln!(
            self.body,
            "{element}{shape} {name} = {element}{shape}({});",
            components.join(", ")
        )
        .unwrap();
        name
    }

    fn store(&mut self, call: &str, element: &str, shape: &str) {
        let name = format!("r{}", self.outputs);
        writeln!(self.body, "{element}{shape} {name} = {call};").unwrap();
        let mut components = vec![name];
        for size in shape.split('x').filter_map(|size| size.parse::<usize>().ok()) {
            let indexed =
                |outer: &String| (0..size).map(|i| format!("{outer}[{i}]")).collect::<Vec<_>>();
            components = components.iter().flat_map(indexed).collect();
        }
        for component in components {
            writeln!(self.body, "Out[{}] = (uint)(int){component};", self.outputs).unwrap();
            self.outputs += 1;
        }
    }

    /// In `call`, `$` is a new argument of the shape and `#` a new scalar. `@` is a cast to the
    /// arguments' type, an empty `result` is that type, and one that ends in `.` is a scalar.
    fn on_every_length(&mut self, call: &str, element: &str, result: &str) {
        // There is no `select` between a scalar and a vector of one.
        let is_mixed_select = call.starts_with("select($") && call.matches('#').count() == 1;
        for length in LENGTHS.into_iter().filter(|&length| !(is_mixed_select && length == "1")) {
            let mut text = String::new();
            for character in call.replace('@', &format!("({element}{length})")).chars() {
                match character {
                    '$' => text += &self.argument(element, length),
                    '#' => text += &self.argument(element, ""),
                    _ => text.push(character),
                }
            }
            match result.strip_suffix('.') {
                Some(scalar) => self.store(&text, scalar, ""),
                None => self.store(&text, if result.is_empty() { element } else { result }, length),
            }
        }
    }

    fn valid_ir(&self, clang: &Compiler) -> String {
        let outcome =
            outcome_with(clang, &source("", &self.body), &sixteen_bit(), &Default::default());
        let Ok(Code::LlvmIr(text)) = outcome else { panic!("{outcome:?}\n{}", self.body) };
        assert_eq!(clang.verify_ir(&text).unwrap(), None, "{}", self.body);
        text
    }

    fn run(&self, toolchain: &Toolchain, compiler: &Compiler) -> Vec<i32> {
        let inputs: Vec<u32> = (0..INPUTS).map(|index| input(index) as u32).collect();
        let outputs = run(
            toolchain,
            compiler,
            &source("", &self.body),
            &sixteen_bit(),
            &inputs,
            self.outputs,
        );
        outputs.into_iter().map(|word| word as i32).collect()
    }
}

const INPUTS: usize = 13;

fn input(index: usize) -> i32 {
    (index * 5 % INPUTS) as i32 - 6
}

fn toolchain() -> Toolchain {
    let compilers = vec!["dxc-202x".into(), "clang".into()];
    Toolchain::open(&Options { compilers, devices: vec!["lavapipe".into()], ..options("") })
        .unwrap()
}

#[test]
fn functions_agree_with_dxc_on_every_length() {
    const NUMBERS: &str = "int uint float half int16_t int64_t";
    let groups: [&[(&str, &str, &str)]; 5] = [
        &[
            ("select($ != $, $, $)", NUMBERS, ""),
            ("select($ > $, #, $)", "int float", ""),
            ("select($ > $, $, #)", "int float", ""),
            ("select($ > $, #, #)", "int float", ""),
            ("select(# > #, $, $)", "int float", ""),
        ],
        &[
            ("min($, $) + max($, $)", NUMBERS, ""),
            ("min($, #) + max(#, $)", "int float", ""),
            ("clamp($, -(@2), @3)", "int float", ""),
            ("clamp($, -abs(#), abs(#))", "int float", ""),
            ("abs($) + mad($, $, $)", "int float", ""),
            ("dot($, $)", "int uint float", "int."),
            ("any($) + 2 * all($)", "int float", "int."),
        ],
        &[
            ("asuint($) + 1", "int uint float", "uint"),
            ("asint($) + 1", "int uint float", "int"),
            ("asfloat(asuint($ + $))", "float", ""),
            ("asuint16($ + $)", "int16_t", "uint16_t"),
            ("asfloat16(asint16($))", "half", ""),
            ("firstbithigh($)", "int uint", "uint"),
            ("firstbitlow($) + countbits($) + reversebits($)", "uint", ""),
        ],
        &[
            ("mul($, $)", "int float", "int."),
            ("mul(#, $) + mul($, #)", "int float", ""),
            ("lerp($, $, #) + step($, $) + saturate($)", "float", ""),
            (
                "floor($ * 0.25f) + ceil($ * 0.25f) + trunc($ * 0.25f) + frac($ * 0.25f) * 4",
                "float",
                "",
            ),
            ("reflect($, $) + faceforward($, $, $)", "float", ""),
            ("round(16 * (length($) + distance($, $)))", "float", "float."),
            ("round(16 * (fmod($, @3.5f) + smoothstep(@-8, @8, $)))", "float", ""),
        ],
        &[
            ("round(8 * refract(normalize($ + 7), -normalize($ + 7), 0.5f))", "float", ""),
            ("round(8 * (sin($) + cos($) + tanh($) + atan($) + atan2($, $ + 7)))", "float", ""),
            (
                "round(8 * (exp2($ * 0.5f) + log2($ + 7) + sqrt($ + 7) + pow($ + 7, @2)))",
                "float",
                "",
            ),
            (
                "round(8 * (ldexp($, $ * 0.5f) + radians($) + rcp($ + 7) + rsqrt($ + 7)))",
                "float",
                "",
            ),
            ("sign($) + WaveActiveSum($) + WaveReadLaneAt($, 0)", "int", ""),
            ("round(dot(lit(#, #, 2.0f), float4(1, 3, 5, 7)))", "float", "float."),
        ],
    ];
    let (toolchain, for_directx) = (toolchain(), compiler("clang-dxil"));
    // The bodies that are meant for DirectX can be run by compiling them to SPIR-V.
    let project =
        Project::new("[compilers.bodies]\nkind = 'clang'\nflags = ['-Xclang', '-U__spirv__']");
    let bodies = open(&project.options("bodies"));
    for group in groups {
        let mut calls = Calls::default();
        for (call, elements, result) in group {
            elements.split(' ').for_each(|element| calls.on_every_length(call, element, result));
        }
        let [dxc, clang] = [0, 1].map(|index| calls.run(&toolchain, &toolchain.compilers[index]));
        assert!(dxc.iter().any(|&value| value != 0));
        assert_eq!(clang, dxc, "{}", calls.body);
        assert_eq!(calls.run(&toolchain, &bodies), dxc, "{}", calls.body);
        calls.valid_ir(&for_directx);
    }
}

#[test]
fn matrix_functions_are_right_on_every_shape() {
    let toolchain = toolchain();
    for (rows, columns) in matrix_shapes() {
        let (mut calls, mut expected) = (Calls::default(), Vec::new());
        let shape = format!("{rows}x{columns}");
        let [m, scalar] = [&shape, ""].map(|shape| calls.argument("float", shape));
        let element = |row: usize, column: usize| input(row * columns + column);
        calls.store(&format!("transpose({m})"), "float", &format!("{columns}x{rows}"));
        expected.extend(places(columns, rows).map(|(column, row)| element(row, column)));
        calls.store(&format!("mul({scalar}, {m}) + mul({m}, {scalar})"), "float", &shape);
        expected
            .extend(places(rows, columns).map(|(r, c)| 2 * input(rows * columns) * element(r, c)));
        // clang's back end crashes on a product with a vector of one, whichever header asks.
        if rows > 1 && columns > 1 {
            let sum = |count: usize, term: &dyn Fn(usize) -> i32| (0..count).map(term).sum::<i32>();
            let first = calls.inputs;
            let [left, right] =
                [rows, columns].map(|length| calls.argument("float", &length.to_string()));
            calls.store(&format!("mul({left}, {m})"), "float", &columns.to_string());
            expected.extend((0..columns).map(|c| sum(rows, &|r| input(first + r) * element(r, c))));
            calls.store(&format!("mul({m}, {right})"), "float", &rows.to_string());
            expected.extend(
                (0..rows).map(|r| sum(columns, &|c| element(r, c) * input(first + rows + c))),
            );
            calls.store(&format!("mul({m}, transpose({m}))"), "float", &format!("{rows}x{rows}"));
            expected.extend(
                places(rows, rows).map(|(a, b)| sum(columns, &|c| element(a, c) * element(b, c))),
            );
        }
        assert_eq!(calls.run(&toolchain, &toolchain.compilers[1]), expected, "{}", calls.body);
    }
}

/// DXC lacks some of these, and is no reference.
#[test]
fn functions_of_other_widths_are_right() {
    let mut calls = Calls::default();
    let [whole, pair] = ["", "2"].map(|shape| calls.argument("int", shape));
    assert_eq!([0, 1, 2].map(input), [-6, -1, 4]);
    calls.body += &format!("uint low, high; asuint((double){whole}, low, high);\n");
    calls.store("uint2(low, high >> 16)", "uint", "2");
    calls.store(&format!("dot2add((half2){pair}, half2(2, 3), 1.0f)"), "float", "");
    calls.store(&format!("firstbithigh((uint16_t2){pair})"), "uint", "2");
    calls.store(&format!("firstbithigh((uint64_t2)(int64_t2){pair})"), "uint", "2");
    let toolchain = toolchain();
    assert_eq!(calls.run(&toolchain, &toolchain.compilers[1]), [0, 0xc018, 11, 15, 2, 63, 2]);
    let for_directx = calls.valid_ir(&compiler("clang-dxil"));
    for part in [
        "@llvm.dx.dot2add",
        "@llvm.dx.firstbituhigh",
        "<2 x i32> splat (i32 15), %",
        "<2 x i32> splat (i32 63), %",
    ] {
        assert!(for_directx.contains(part), "{part}\n{for_directx}");
    }
}

#[test]
fn what_the_header_lacks_is_unsupported() {
    BOTH_TARGETS.map(compiler).iter().for_each(assert_lacks_are_unsupported);
}

fn assert_lacks_are_unsupported(clang: &Compiler) {
    for body in [
        "Out[0] = any((int2x3)In[0]);",
        "Out[0] = max(1.0f, (float2x2)In[0])[0][0];",
        "Out[0] = dot((double2)In[0], (double2)In[1]);",
        "Out[0] = select((bool2)In[0], (int3)1, (int3)2).x;",
        "Out[0] = determinant((float2x2)In[0]);",
        "InterlockedMax(Out[0], 1u);",
        "min16int small = 1;",
    ] {
        let outcome = outcome(clang, &source("", body));
        assert!(matches!(outcome, Err(CompileFailure::Unsupported { .. })), "{body}: {outcome:?}");
    }
    let own = outcome(clang, &source("void own(uint a) {}", "own(1u, 2u);"));
    assert!(matches!(own, Err(CompileFailure::Rejected { .. })), "{own:?}");
}

#[test]
fn calls_and_truncations_are_exposed() {
    BOTH_TARGETS.map(compiler).iter().for_each(assert_exposes_calls_and_truncations);
}

fn assert_exposes_calls_and_truncations(clang: &Compiler) {
    let calls = clang.stand_in_calls("// abs(x)\nx = mul(minimum, /* max */ select (a, b, c));");
    assert_eq!(calls, ["mul", "select"]);
    let truncation = |body| {
        let shader = Shader { source: &source("", body), flags: &Flags::default(), entry: "main" };
        clang.silent_truncation(&shader).unwrap()
    };
    let cut = truncation("float4 v = In[0];\nOut[0] = cross(v, (v + v)).x;").unwrap();
    assert!(cut.contains("cross") && cut.contains("float4"), "{cut}");
    assert_eq!(truncation("float4 v = In[0];\nfloat2 w = abs(v);\nOut[0] = abs(w);"), None);
}
