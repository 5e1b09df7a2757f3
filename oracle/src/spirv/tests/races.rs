use super::*;

const SHARED: &str = "%cells = TypeArray %u32 #4; %*cells = TypePointer Workgroup %cells
    %*cell = TypePointer Workgroup %u32; %zeros = ConstantNull %cells
    %shared = Variable %*cells Workgroup %zeros";
const FIRST: &str = "%first = AccessChain %*word %buffer #0 #0";

/// The opcode at which four invocations in each of `groups` race, if they do.
fn race(groups: u32, body: &str) -> Option<String> {
    let pipeline = Pipeline { group_count: [groups, 1, 1], ..pipeline(&[0; 12]) };
    let words = Shader { threads: 4, globals: SHARED, ..shader(body) }.words();
    let Execution { race, latitude, .. } = execute(&words, &pipeline, &Options::default()).unwrap();
    let Fault { kind, instruction, .. } = race?;
    assert!(kind == FaultKind::DataRace && latitude.scheduling, "{body}");
    instruction?.split(' ').find_map(|word| word.strip_prefix("Op")).map(String::from)
}

#[test]
fn a_barrier_orders_only_the_memory_that_it_names() {
    for (between, orders) in [
        ("", [false, false]),
        ("ControlBarrier #2 #2 #264", [true, false]),
        ("ControlBarrier #2 #1 #2120", [false, true]),
        ("ControlBarrier #2 #1 #2376", [true, true]),
        ("ControlBarrier #2 #2 #72", [false, true]),
        ("ControlBarrier #2 #1 #2056", [false, false]),
        ("ControlBarrier #2 #1 #0", [false, false]),
        ("ControlBarrier #2 #1 #2368", [false, false]),
        ("ControlBarrier #2 #3 #2376", [false, false]),
        ("ControlBarrier #3 #1 #2376", [false, false]),
        ("MemoryBarrier #1 #2376", [false, false]),
        ("MemoryBarrier #1 #2120; ControlBarrier #2 #2 #264", [true, true]),
    ] {
        for (cell, is_ordered) in ["%*cell %shared", "%*word %buffer #0"].into_iter().zip(orders) {
            let body = format!(
                "%mine = AccessChain {cell} %i; %n = IAdd %u32 %i #4; Store %mine %n; {between}
                 %j = BitwiseXor %u32 %i #1; %theirs = AccessChain {cell} %j
                 %v = Load %u32 %theirs; put %n %v"
            );
            assert_eq!(race(1, &body).as_deref(), (!is_ordered).then_some("Load"), "{body}");
        }
    }
}

#[test]
fn an_atomic_is_atomic_only_within_its_scope() {
    for (scope, groups, races) in
        [(1, 2, false), (5, 2, false), (2, 1, false), (2, 2, true), (3, 1, true), (4, 1, true)]
    {
        let body = format!("{FIRST}; %old = AtomicIAdd %u32 %first #{scope} #0 #1");
        assert_eq!(race(groups, &body).as_deref(), races.then_some("AtomicIAdd"), "{body}");
    }
    let body = "%p = AccessChain %*cell %shared #0; %old = AtomicIAdd %u32 %p #2 #0 #1";
    assert_eq!(race(2, body), None);
}

#[test]
fn only_accesses_that_can_change_the_result_race() {
    let add = "%old = AtomicIAdd %u32 %first #1 #0 #1; %n = IAdd %u32 %i #4";
    for (body, at) in [
        ("Store %first %i".into(), Some("Store")),
        ("Store %first #7".into(), None),
        (format!("{add}; put %n %old"), None),
        (format!("{add}; %v = AtomicLoad %u32 %first #1 #0; put %n %v"), None),
        (format!("{add}; %v = Load %u32 %first; put %n %v"), Some("Load")),
        (format!("{add}; %v = Load %u32 %first; %w = Select %u32 %true %i %v; put %n %w"), None),
        ("%v = Load %u32 %first; Store %first %v".into(), None),
        ("%v = Load %u32 %first; %w = IAdd %u32 %v #1; Store %first %w".into(), Some("Store")),
    ] {
        assert_eq!(race(1, &format!("{FIRST}; {body}")).as_deref(), at, "{body}");
    }
}

#[test]
fn what_a_fence_and_an_atomic_hand_over_is_no_race() {
    let last_one_reads = |fence| {
        format!(
            "{FIRST}; %n = IAdd %u32 %i #4; put %n %n; {fence}
             %old = AtomicIAdd %u32 %first #1 #0 #1; {fence}; %last = IEqual %bool %old #3
             SelectionMerge %join 0; BranchConditional %last %then %join; %then = Label
             %p = AccessChain %*word %buffer #0 #4; %v = Load %u32 %p; put #1 %v
             Branch %join; %join = Label"
        )
    };
    assert_eq!(race(1, &last_one_reads("MemoryBarrier #1 #2120")), None);
    assert_eq!(race(1, &last_one_reads("")).as_deref(), Some("Load"));
}
