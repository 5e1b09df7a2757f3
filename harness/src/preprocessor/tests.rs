use hlslsmith_hlsl::case::Flags;
use hlslsmith_hlsl::diagnostic::DiagnosticKind;

use super::*;

fn error(source: &str) -> Diagnostic {
    parse(source, &[]).unwrap_err()
}

#[test]
fn macros_and_conditions_are_expanded() {
    for (source, plain) in [
        (
            "#define SUM(a, b) a + \\\r\n b\r\n#if 1 > 0\r\nint a = SUM(1, 2);\r\n#endif",
            "int a = 1 + 2;",
        ),
        ("#if 0\n#include \"a.h\"\n#endif\n#pragma once\nint linux;", "int linux;"),
        (
            "#ifndef __GUARD__\n#define __GUARD__ true\n#if __GUARD__\nbool a = true;\n#endif\n#endif",
            "bool a = true;",
        ),
        ("T a = N;", "int a = 1;"),
    ] {
        let defines = ["T=int".into(), "N".into()];
        assert_eq!(parse(source, &defines).unwrap(), hlslsmith_hlsl::parse(plain).unwrap());
    }
}

#[test]
fn predefined_macros_have_a_value_only_where_the_compilers_agree() {
    let under = |flags: &[&str], source| parse(source, &Flags::new("cs_6_5", flags).defines());
    let narrow = "#ifdef __HLSL_ENABLE_16_BIT\nint a = 16;\n#else\nint a = 32;\n#endif";
    for (flags, source, value) in [
        (&["-HV", "2018"][..], "int a = __HLSL_VERSION;", 2018),
        (&["-HV", "202x"], "#if __HLSL_VERSION >= 2021\nint a = 1;\n#endif", 1),
        (&["-enable-16bit-types"], narrow, 16),
        (&[], narrow, 32),
        (&[], "int a = __SHADER_TARGET_STAGE;", 5),
    ] {
        assert_eq!(under(flags, source), parse(&format!("int a = {value};"), &[]), "{source}");
    }
    for source in ["int a = __HLSL_VERSION;", "#if __SHADER_TARGET_MINOR > 2\n#endif"] {
        assert_eq!(under(&["-HV", "202x"], source).unwrap_err().kind, DiagnosticKind::Unsupported);
    }
}

#[test]
fn errors_point_at_the_line_of_the_source() {
    for (source, message, line) in [
        ("#define A \\\n 1\nvoid f() {\n  a = 1 +;\n}", "expected an expression, found `;`", 4),
        ("int a;\n#error no good", "#error no good", 2),
    ] {
        let error = error(source);
        assert_eq!((error.message.as_str(), error.line(source)), (message, Some(line)));
    }
}

#[test]
fn directives_that_have_no_one_meaning_are_unsupported() {
    for source in [
        "#pragma pack_matrix(row_major)",
        "#ifdef __clang__\n#endif",
        "#if __INT_MAX__\n#endif",
        "int a; // what??/\nint b;",
        "#if 0\n#elifdef A\n#endif",
        "#pragma clang diagnostic error \"-Wconversion\"",
    ] {
        assert_eq!(error(source).kind, DiagnosticKind::Unsupported, "{source}");
    }
}

#[test]
fn no_file_is_included() {
    let scratch = Scratch::holding(&[("a.h", b"int a;")]).unwrap();
    for directive in ["#include", "# /* */ inc\\\nlude", "%:import", "#include_next"] {
        let error = error(&format!("#define A\n{directive} {:?}", scratch.path().join("a.h")));
        assert_eq!(error.kind, DiagnosticKind::Unsupported, "{directive}");
        assert!(error.message.contains("`#include`"), "{directive}: {error}");
    }
}

#[test]
fn size_is_limited_before_and_after_expansion() {
    let doubling: String = (0..30).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    for source in [
        format!("#define A\n{}", " ".repeat(MAX_SOURCE_BYTES)),
        format!("#define M0 {}\n{doubling}M30", "a".repeat(100)),
    ] {
        assert!(error(&source).message.contains("limit of 1 MiB"));
    }
}
