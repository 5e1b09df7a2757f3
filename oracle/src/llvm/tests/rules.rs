//! The checks of finished DXIL.

use super::*;
use crate::llvm::check_dxil;

#[test]
fn each_rule_is_named() {
    for (body, rule) in [
        ("%n = trunc i32 %x to i9; %r = zext i9 %n to i32", "no integer type i9"),
        ("%c = icmp eq i33 1, 2; %r = zext i1 %c to i32", "no integer type i33"),
        ("%p = alloca [2 x i4]; %r = add i32 0, 0", "no integer type i4"),
        ("%b = add i8 1, 2; %r = zext i8 %b to i32", "with i8"),
        ("%v = add <2 x i32> undef, undef; %r = add i32 0, 0", "no vectors"),
        ("%r = call i32 @llvm.bswap.i32(i32 %x)", "no external function"),
        (
            "br i1 true, label %a, label %b; a:; br label %b; b:; br i1 true, label %a, label %c
            c:; %r = add i32 0, 0",
            "reducible",
        ),
    ] {
        let text = Shader { globals: "declare i32 @llvm.bswap.i32(i32)", ..dxil(body) }.text();
        let error = check_dxil(&text).expect_err(body);
        assert!(error.contains(rule), "{error}");
    }
}

#[test]
fn valid_dxil_passes() {
    let body = "br label %a; a:; br label %b; b:; br i1 true, label %b, label %c
        c:; br i1 true, label %a, label %d; d:; %w = zext i32 %x to i64; %r = trunc i64 %w to i32";
    assert_eq!(check_dxil(&dxil(body).text()), Ok(()));
    let vectors = dxil("%v = add <2 x i32> undef, undef; %r = add i32 0, 0").text();
    assert_eq!(check_dxil(&vectors.replace("i32 6, i32 6", "i32 6, i32 9")), Ok(()));
}
