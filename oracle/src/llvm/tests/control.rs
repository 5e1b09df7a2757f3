//! Branches, loops, calls and reconvergence.

use super::*;

#[test]
fn phis_take_their_values_at_once() {
    let body = "br label %loop; loop:; %n = phi i32 [ 0, %entry ], [ %next, %loop ]
        %r = phi i32 [ 1, %entry ], [ %b, %loop ]; %b = phi i32 [ 2, %entry ], [ %r, %loop ]
        %next = add i32 %n, 1; %again = icmp ult i32 %n, %x; br i1 %again, label %loop, label %end; end:";
    assert_eq!(shader(body).gives(&[0, 1, 2]), [1, 2, 1]);
}

#[test]
fn blocks_may_come_in_any_order_and_a_switch_may_repeat_a_target() {
    let body = "br label %first; second:; br label %end; first:; %y = add i32 %x, 10
        switch i32 %x, label %second [ i32 1, label %end  i32 -1, label %end ]
        end:; %r = phi i32 [ %y, %first ], [ %y, %first ], [ 0, %second ]";
    assert_eq!(shader(body).gives(&[1, 2, u32::MAX]), [11, 0, 9]);
}

/// Each invocation leaves in iteration `%x`, and counts those that leave with it.
const LEAVING: &str = "%outer = call token @llvm.experimental.convergence.entry(); br label %loop
    loop:; %n = phi i32 [ 0, %entry ], [ %next, %loop ]
    %inner = call token @llvm.experimental.convergence.loop() [ \"convergencectrl\"(token %outer) ]
    %next = add i32 %n, 1; %done = icmp eq i32 %n, %x; br i1 %done, label %exit, label %loop
    exit:; %r = dx 135 i32 (i1 true) [ \"convergencectrl\"(token %inner) ]";

#[test]
fn a_token_says_which_invocations_leave_a_loop_together() {
    let globals = "declare token @llvm.experimental.convergence.entry()
        declare token @llvm.experimental.convergence.loop()";
    let gives = |body| Shader { globals, ..shader(body) }.gives(&[0, 2, 2, 1]);
    assert_eq!(gives(LEAVING), [1, 2, 2, 1]);
    assert_eq!(gives(&LEAVING.replace("token %inner", "token %outer")), [4; 4]);
}

#[test]
fn dxil_promises_no_reconvergence() {
    let body = "%c = icmp ne i32 %x, 0; br i1 %c, label %a, label %b
        a:; %some = dx 135 i32 (i1 true); br label %b
        b:; %before = phi i32 [ %some, %a ], [ 0, %entry ]; %all = dx 135 i32 (i1 true)
        %r = add i32 %before, %all";
    let (divergent, uniform) =
        (dxil(body).run(&[1, 0, 1]).unwrap(), dxil(body).run(&[1; 3]).unwrap());
    assert_eq!(contents(&divergent, 0), [5, 3, 5]);
    assert!(divergent.latitude.subgroups && uniform.latitude.is_none());
}

#[test]
fn two_loops_that_share_a_header_may_have_a_barrier() {
    let body = "br label %head; head:; %n = phi i32 [ 0, %entry ], [ %m, %head ], [ 0, %sync ]
        %k = phi i32 [ 0, %entry ], [ %k, %head ], [ %r, %sync ]
        %m = add i32 %n, 1; %inner = icmp ult i32 %n, %x; br i1 %inner, label %head, label %sync
        sync:; dx 80 void (i32 9); %r = add i32 %k, 1; %outer = icmp ult i32 %r, 2
        br i1 %outer, label %head, label %end; end:";
    assert_eq!(dxil(body).gives(&[0, 3]), [2, 2]);
    assert_eq!(dxil(&body.replace("%r, 2", "%r, %x")).fault(&[0, 3]), FaultKind::DivergentBarrier);
}

#[test]
fn hangs_and_recursion_are_told_apart() {
    assert_eq!(
        shader("br label %a; a:; br label %a; b:; %r = add i32 0, 0").fault(&[0]),
        FaultKind::EndlessLoop
    );
    let globals = "define i32 @f() {; %a = call i32 @f(); ret i32 %a; }";
    assert_eq!(
        Shader { globals, ..shader("%r = call i32 @f()") }.fault(&[0]),
        FaultKind::Unsupported
    );
}
