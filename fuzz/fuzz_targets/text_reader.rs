//! No text makes the `.test` reader, the parser or the type checker panic, and what the parser
//! takes survives printing.
#![no_main]

use hlslsmith_harness::preprocessor;
use hlslsmith_hlsl::case::{self, Flags};
use hlslsmith_hlsl::{check, parse, print};

fn front_end(source: &str, flags: &Flags) {
    let Ok(program) = preprocessor::parse(source, &flags.defines()) else { return };
    check(&program, flags.dialect()).ok();
    assert_eq!(parse(&print(&program)).as_ref(), Ok(&program));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    match case::read(text) {
        Ok(cases) => cases.iter().for_each(|read| front_end(&read.case.source, &read.case.flags)),
        Err(_) => front_end(text, &Flags::default()),
    }
});
