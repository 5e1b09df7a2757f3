use super::*;

/// A loop that counts `%n` up from 0 by `step` until it equals `end`.
pub fn counting(step: &str, end: &str, body: &str) -> String {
    format!(
        "Branch %head; %head = Label; %n = Phi %u32 #0 %entry %next %again
         %done = IEqual %bool %n {end}; LoopMerge %after %again 0
         BranchConditional %done %after %body; %body = Label; {body}; Branch %again
         %again = Label; %next = IAdd %u32 %n {step}; Branch %head; %after = Label"
    )
}

#[test]
fn back_edges_are_counted() {
    let body = counting("#1", "%i", "") + "; put %i %n";
    let execution = Shader { threads: 4, ..shader(&body) }.gives(&[0, 1, 2, 3]);
    assert_eq!(execution.loop_iterations, 6);
}

#[test]
fn phis_change_at_once() {
    let swapping = "%a = Phi %u32 #1 %entry %b %again; %b = Phi %u32 #2 %entry %a %again; %done =";
    let body = counting("#1", "#3", "").replace("%done =", swapping) + "; put #0 %a; put #1 %b";
    shader(&body).gives(&[2, 1]);
}

#[test]
fn a_repeated_state_proves_a_hang() {
    let body = counting("#0", "%i", "put #0 #7");
    let fault = Shader { threads: 2, ..shader(&body) }.faults(FaultKind::EndlessLoop);
    assert_eq!(fault.invocation, Some([1, 0, 0]));
    shader(&counting("#1", "#5000", "")).gives(&[0]);
}

#[test]
fn each_budget_stops_a_long_run() {
    let words = Shader { threads: 4, ..shader(&counting("#1", "#100", "")) }.words();
    let run = |options| execute(&words, &pipeline(&[0]), &options);
    let steps = run(Options::default()).unwrap().steps;
    for (options, invocation) in [
        (Options { max_steps: steps - 10, ..Options::default() }, 3),
        (Options { max_invocation_steps: 100, ..Options::default() }, 0),
    ] {
        let fault = run(options).unwrap_err();
        assert_eq!(
            (fault.kind, fault.invocation),
            (FaultKind::StepBudget, Some([invocation, 0, 0]))
        );
    }
}

#[test]
fn a_switch_on_64_bits_falls_through() {
    let body =
        "%w = UConvert %u64 %i; SelectionMerge %end 0; Switch %w %end 1 0 %one 0 1 %two 2 0 %two
        %one = Label; Branch %two; %two = Label; %v = Phi %u32 #10 %one #20 %entry; put %i %v
        Branch %end; %end = Label";
    Shader { threads: 3, ..shader(body) }.gives(&[0, 10, 20]);
}

#[test]
fn calls_keep_their_results_apart() {
    let functions = "%bump = Function %u32 0 %action; %p = FunctionParameter %*local; %start = Label
        %old = Load %u32 %p; %new = IAdd %u32 %old #1; Store %p %new; ReturnValue %old; FunctionEnd";
    let body = "%v = Variable %*local Function #5; %a = FunctionCall %u32 %bump %v
        %b = FunctionCall %u32 %bump %v; put #0 %a; put #1 %b";
    Shader { functions, ..shader(body) }.gives(&[5, 6]);
}

#[test]
fn control_faults() {
    let branch = |on| {
        format!(
            "%u = Undef %bool; SelectionMerge %end 0; BranchConditional {on} %dead %end
             %dead = Label; Unreachable; %end = Label"
        )
    };
    shader(&branch("%false")).gives(&[0]);
    shader(&branch("%true")).faults(FaultKind::Unreachable);
    shader(&branch("%u")).faults(FaultKind::UndefinedBranch);
    shader("%r = FunctionCall %void %main").faults(FaultKind::Malformed);
    assert_eq!(shader("%r = DPdx %f32 #1.0").faults(FaultKind::Unsupported).detail, "OpDPdx");
}
