use super::*;
use crate::diagnostic::DiagnosticKind;
use crate::print;

fn reprint(source: &str) -> String {
    let program = parse(source).unwrap_or_else(|error| panic!("{}", error.render("", source, 0)));
    let text = print(&program);
    assert_eq!(parse(&text), Ok(program), "{text}");
    text
}

fn error(source: &str) -> Diagnostic {
    parse(source).unwrap_err()
}

#[test]
fn tidy_code_is_printed_as_it_was_written() {
    let source = "\
[[vk::binding(1, 2)]] RWStructuredBuffer<vector<int, 2> > Out : register(u1, space2);
groupshared row_major float2x3 tile[2][4];

cbuffer Constants : register(b0) { float scale : packoffset(c1.y); };

enum class Mode : uint { A, B = 0x1Fu };

typedef int Pair[2];

namespace outer {
  struct Base { uint low : 4; uint : 0; };
}

template <typename T, int N>
struct Box : outer::Base {
  T items[N];

  T operator[](int i) {
    return this.items[i];
  }
};

template <typename T>
T twice(inout T x, int = 2);

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  Box<int, 2> box = (Box<int, 2>)0;
  Pair pair = {1, twice<int>(box.items[0])};
  [unroll] for (int i = 0, j = 1; i < 2; i++, --j) pair[i] <<= j;
  for (;;) {}
  if (id.x < 1) {
    return;
  } else if (Mode::A == Mode(0)) {
    tile[0][0]._m01 = 1.5f + Bytes.Load<half>(sizeof(int[2]));
  } else {
    do {
      continue;
    } while (false);
  }
  switch (id.y) {
  case 0:
  default:
    break;
  case 1: {
    int Pair = 1;
    Pair = Pair - 1;
  }
  }
}
";
    assert_eq!(reprint(source), source);
}

#[test]
fn parentheses_stay_where_they_are_needed_or_warned_about() {
    for (written, printed) in [
        ("((a) + (b * c))", "a + b * c"),
        ("(a - b) - (c - d)", "a - b - (c - d)"),
        ("a || b && c", "a || (b && c)"),
        ("a & b | c << d + 1", "(a & b) | (c << (d + 1))"),
        ("a < b == !c", "(a < b) == (!c)"),
        ("a + b ? c : d = e", "(a + b) ? c : (d = e)"),
        ("a = b = c", "a = b = c"),
        ("- -a + - --b", "-(-a) + -(--b)"),
        ("((int)a).x + (int)(a.x)", "((int)a).x + (int)a.x"),
        ("f((a, b), (c))", "f((a, b), c)"),
        ("1.xx + 1.f.xx + 017LU + .5e1h", "(1).xx + (1.0f).xx + 0xFul + 5.0h"),
        ("(unsigned int2)(a) + (float32_t)+b", "(uint2)a + (float)+b"),
        ("(int(a))", "(int(a))"),
    ] {
        let text = reprint(&format!("void f() {{ {written}; }}"));
        assert_eq!(text, format!("void f() {{\n  {printed};\n}}\n"));
    }
}

#[test]
fn other_spellings_give_the_same_tree() {
    for (one, other) in [
        ("static int a = 1, b[2];", "static int a = 1; static int b[2];"),
        ("struct S { int a; } s;", "struct S { int a; }; S s;"),
        ("using T = int[2];", "typedef int T[2];"),
        ("Buffer<vector<int,2>> b;", "Buffer<vector<int, 2> > b;"),
        ("[RootSignature(\"\")] void f(void) { ; }", "void f() {}"),
        (
            "[domain(\"t\" \"ri\")] float f() : A { discard; }",
            "[domain(\"tri\")] float f():A {discard;}",
        ),
        ("\u{FEFF}int /* a */ a;\r\n\tint b; // b", "int a; int b;"),
    ] {
        assert_eq!(reprint(one), reprint(other));
    }
}

#[test]
fn long_lists_are_wrapped() {
    let text = reprint(&format!("int a[] = {{{}}};", "f(1000, 2000), ".repeat(20)));
    assert_eq!(text.lines().count(), 4);
    assert!(text.lines().all(|line| line.len() <= 100 && line.ends_with([',', ';'])), "{text}");
}

#[test]
fn errors_point_at_the_line_of_the_file() {
    let source = "int a;\n\nvoid f() {\n  a = 1 +;\n}";
    let text = error(source).render("a.test", source, 10);
    assert!(text.contains("expected an expression, found `;`"), "{text}");
    assert!(text.contains("a.test:14:") && text.contains("a = 1 +;"), "{text}");
    assert_eq!(error("int a; /* b").message, "this comment is never closed");
}

#[test]
fn real_constructs_that_we_lack_are_unsupported() {
    for source in ["interface I {};", "using namespace a;", "template <> void f<int>() {}"] {
        assert_eq!(error(source).kind, DiagnosticKind::Unsupported, "{source}");
    }
}

#[test]
fn nesting_is_refused_beyond_the_limit_and_safe_up_to_it() {
    let shapes: [fn(usize) -> String; 9] = [
        |n| format!("int a = {}1{};", "(".repeat(n), ")".repeat(n)),
        |n| format!("int a = {}1{};", "f(".repeat(n), ")".repeat(n)),
        |n| format!("int a = 1{};", " + 1".repeat(n)),
        |n| format!("int a = {}b;", "~".repeat(n)),
        |n| format!("int a = b{};", ".x".repeat(n)),
        |n| format!("int a{};", "[1]".repeat(n)),
        |n| format!("{}int{} a;", "Buffer<".repeat(n), ">".repeat(n)),
        |n| format!("void f() {{ {}; }}", "for (;;) ".repeat(n)),
        |n| format!("{}{}", "struct S {".repeat(n), "};".repeat(n)),
    ];
    for shape in shapes {
        reprint(&shape(MAX_NESTING - 4));
        assert!(error(&shape(10_000)).message.contains("limit of 128 levels"), "{}", shape(2));
    }
    let chain = format!("{})", " + 1".repeat(100));
    assert!(error(&format!("int a = ((1{chain}{chain};")).message.contains("limit"));
}

#[test]
fn size_is_limited() {
    assert!(error(&" ".repeat(MAX_SOURCE_BYTES + 1)).message.contains("limit of 1 MiB"));
}
