use std::fs;

use super::*;
use crate::disarm::disarmed;

/// The tokens that are left of `source` once `files` are pasted in, in the subfolder `own`.
fn expanded(source: &str, files: &[(&str, &str)], is_confined: bool) -> Result<String, String> {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("own");
    fs::create_dir_all(folder.join("sub")).unwrap();
    fs::write(root.path().join("secret.h"), "secret").unwrap();
    std::os::unix::fs::symlink("../secret.h", folder.join("link.h")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    let pasted =
        paste("", source, 1, Search { folder: &folder, more_folders: &[], is_confined }, &[])?;
    let text = preprocessor::expand_as_dxc(&pasted.text, &[]).unwrap();
    Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn files_are_pasted_as_often_as_a_compiler_would_read_them() {
    let files = [
        ("once.h", "#pragma once\n#include \"once.h\"\nonce"),
        ("guarded.h", "// a\n#ifndef G\n#define G\n#include \"guarded.h\"\nguarded\n#endif // G\n"),
        ("odd.h", "#if !defined(O)\n#define O\n#include \"odd.h\"\nodd\n#endif"),
        ("plain.h", "plain"),
        ("sub/outer.h", "#include \"inner.h\"\n#include \"plain.h\""),
        ("sub/inner.h", "inner"),
    ];
    for (source, expected) in [
        (
            "@once.h@once.h@guarded.h@guarded.h@odd.h@plain.h@plain.h",
            "once guarded odd plain plain",
        ),
        ("#if 0@once.h\n#endif@once.h@once.h", "once"),
        ("#if 1@once.h\n#endif@once.h", "once"),
        ("@guarded.h\n#undef G@guarded.h", "guarded guarded"),
        ("@Sub\\OUTER.h", "inner plain"),
        ("#ifdef __cplusplus@absent.h\n#endif\n/*@absent.h*/ //\\@absent.h\nend", "end"),
        ("#define TEXT(name) #name\n#define H TEXT(plain.h)\n # include H // it", "plain"),
        ("#if __has_include(\"plain.h\") && !__has_include(<absent.h>)\nyes\n#endif", "yes"),
    ] {
        let source = pattern!(r"@([\w\\]+\.h)").replace_all(source, "\n#include \"$1\"");
        assert_eq!(expanded(&source, &files, true).as_deref(), Ok(expected), "{source}");
    }
}

#[test]
fn a_confined_source_reads_nothing_outside_its_folder() {
    for source in
        ["#include \"../secret.h\"", "#include <link.h>", "#define H \"link.h\"\n#include H"]
    {
        assert_eq!(expanded(source, &[], false).as_deref(), Ok("secret"));
        assert!(expanded(source, &[], true).unwrap_err().contains("not in the test's folder"));
    }
}

#[test]
fn what_cannot_be_pasted_is_refused_with_its_place() {
    let twice = "#include \"b.h\"\n".repeat(40);
    let files =
        [("a.h", "\n#include \"a.h\""), ("b.h", "b"), ("c.h", &twice), ("d.h", "#include \"e.h\"")];
    for (source, words) in [
        ("#include \"a.h\"".into(), ["line 2 of", "limit of 64"]),
        (twice.replace("b.h", "c.h"), ["c.h", "limit of 1024"]),
        ("\n#include \"d.h\"".into(), ["d.h: cannot find", "-I"]),
        ("\n#include \"/dev/zero\"".into(), ["line 2", "cannot find"]),
        ("#include HEADER".into(), ["line 1", "-D"]),
    ] {
        let error = expanded(&source, &files, false).unwrap_err();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn no_spelling_of_an_inclusion_reaches_a_compiler() {
    for source in [
        "#include \"f\"",
        "%:include_next \"f\"",
        "??= /* a */ import \"f\"",
        "#inc\\\nlu??/\nde \"f\"",
        "// # /*\n#include \"f\" // */ embed",
    ] {
        let text = disarmed(source, false);
        assert!(
            text.contains("error") && !text.contains("incl") && !text.contains("import"),
            "{text}"
        );
        assert_eq!(text.lines().count(), source.lines().count());
    }
    for source in ["#define S(importance) #importance", "#define C(a, include) a##include##1"] {
        assert_eq!(disarmed(source, true), source);
    }
    assert_eq!(disarmed("#line 1 \"f\"", false), "#line 1 \"f\"");
    assert_eq!(disarmed("#line 1 \"f\"", true), "#pragma line 1 \"f\"");
}
