use super::control::counting;
use super::*;

const SHARED: &str = "%cells = TypeArray %u32 #4; %*cells = TypePointer Workgroup %cells
    %*cell = TypePointer Workgroup %u32; %shared = Variable %*cells Workgroup";
const BARRIER: &str = "ControlBarrier #2 #2 #264";
const MAXIMAL_RECONVERGENCE: &str = "ExecutionMode %main 6023";

fn four(body: &str) -> Shader<'_> {
    Shader { threads: 4, globals: SHARED, ..shader(body) }
}

fn if_below_two(body: &str) -> String {
    format!(
        "%low = ULessThan %bool %i #2; SelectionMerge %join 0; BranchConditional %low %then %join
         %then = Label; {body}; Branch %join; %join = Label"
    )
}

#[test]
fn a_barrier_orders_shared_memory() {
    let swap = |barrier| {
        format!(
            "%mine = AccessChain %*cell %shared %i; Store %mine %i; {barrier}
             %j = BitwiseXor %u32 %i #1; %theirs = AccessChain %*cell %shared %j
             %v = Load %u32 %theirs; put %i %v"
        )
    };
    assert!(four(&swap(BARRIER)).gives(&[1, 0, 3, 2]).latitude.is_none());
    four(&swap("")).faults(FaultKind::UndefinedOutput);
    four(&if_below_two(BARRIER)).faults(FaultKind::DivergentBarrier);
}

#[test]
fn races_are_noticed() {
    let first = "%p = AccessChain %*word %buffer #0 #0";
    for (body, races) in [
        ("%old = AtomicIAdd %u32 %p #1 #0 %i", false),
        ("%old = AtomicIAdd %u32 %p #1 #0 %i; %j = IAdd %u32 %i #1; put %j %old", true),
        ("%a = AtomicIAdd %u32 %p #1 #0 %i; %b = AtomicUMax %u32 %p #1 #0 #3", true),
        (
            "%q = AccessChain %*word %buffer #0 %i; %old = AtomicOr %u32 %q #1 #0 #1; put %i %old",
            false,
        ),
        ("%v = Load %u32 %p", false),
        ("Store %p %i", true),
    ] {
        let execution = four(&format!("{first}; {body}")).run(&[0; 5]).unwrap();
        assert_eq!(execution.latitude.scheduling, races, "{body}");
    }
    let two_groups = Pipeline { group_count: [2, 1, 1], ..pipeline(&[0; 4]) };
    let words = four(&format!("put %i #1; {BARRIER}")).words();
    assert!(execute(&words, &two_groups, &Options::default()).unwrap().latitude.scheduling);
}

#[test]
fn subgroup_operations() {
    for (body, expected) in [
        ("%r = GroupNonUniformIAdd %u32 #3 0 %i", [6, 6, 6, 6]),
        ("%r = GroupNonUniformIAdd %u32 #3 1 %i", [0, 1, 3, 6]),
        ("%r = GroupNonUniformIMul %u32 #3 2 #2", [1, 2, 4, 8]),
        ("%r = GroupNonUniformUMax %u32 #3 3 %i #2", [1, 1, 3, 3]),
        ("%r = GroupNonUniformQuadSwap %u32 #3 %i #1", [2, 3, 0, 1]),
        ("%e = GroupNonUniformElect %bool #3; %r = Select %u32 %e #1 #0", [1, 0, 0, 0]),
        (
            "%c = INotEqual %bool %i #1; %b = GroupNonUniformBallot %u32x4 #3 %c
             %r = GroupNonUniformBallotBitCount %u32 #3 2 %b",
            [0, 1, 1, 2],
        ),
    ] {
        four(&format!("{body}; put %i %r")).gives(&expected);
    }
}

#[test]
fn lanes_reconverge_at_merge_blocks() {
    let count = |result| format!("{result} = GroupNonUniformIAdd %u32 #3 0 #1");
    let inside = if_below_two(&format!("{}; put %i %a", count("%a")));
    let body = format!("{inside}; {}; %j = IAdd %u32 %i #4; put %j %b", count("%b"));
    let expected = [2, 2, 0, 0, 4, 4, 4, 4];
    assert!(four(&body).gives(&expected).latitude.subgroups);
    let requested = Shader { globals: MAXIMAL_RECONVERGENCE, ..four(&body) };
    assert!(requested.gives(&expected).latitude.is_none());
}

#[test]
fn lanes_meet_only_in_the_same_iteration() {
    let own_turn = "%turn = IEqual %bool %n %i; SelectionMerge %join 0
        BranchConditional %turn %then %join; %then = Label
        %r = GroupNonUniformIAdd %u32 #3 0 #1; put %i %r; Branch %join; %join = Label";
    four(&counting("#1", "#4", own_turn)).gives(&[1; 4]);
}

#[test]
fn dependence_on_the_subgroup_size_is_noticed() {
    for (op, result, depends) in [("IAdd", 8, true), ("UMax", 1, false)] {
        let body = format!("%r = GroupNonUniform{op} %u32 #3 0 #1; put %i %r");
        let execution = Shader { threads: 8, ..shader(&body) }.gives(&[result; 8]);
        assert_eq!(execution.latitude.subgroups, depends, "{op}");
    }
}
