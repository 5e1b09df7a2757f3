use super::*;

fn group(body: &str) -> Shader {
    let body = body.replace("SYNC", "GroupMemoryBarrierWithGroupSync()");
    shader(&body).with("groupshared int s[4]; groupshared int4 v;").threads(4)
}

#[test]
fn a_barrier_orders_its_own_kind_of_memory() {
    group("s[t] = t * 10; SYNC; Out[t] = s[3 - t];").gives(&[30, 20, 10, 0]);
    group("s[t] = t; Out[t] = s[3 - t];").is_undefined(Reason::DataRace);
    group("s[t] = t; GroupMemoryBarrier(); Out[t] = s[3 - t];").is_undefined(Reason::DataRace);
    group("s[t] = t; SYNC; int x = s[3 - t]; s[t] = x;").is_undefined(Reason::DataRace);
    group("Out[t] = t; SYNC; Out[4 + t] = Out[3 - t];").is_undefined(Reason::DataRace);
    group("Out[t] = t; DeviceMemoryBarrierWithGroupSync(); Out[4 + t] = Out[3 - t];")
        .gives(&[0, 1, 2, 3, 3, 2, 1, 0]);
}

#[test]
fn groups_share_nothing_but_atomics() {
    group("if (t < 4) s[t] = 1; SYNC; Out[t] = s[0];")
        .groups(2)
        .is_undefined(Reason::Uninitialised);
    group("Out[t] = t; AllMemoryBarrierWithGroupSync(); Out[8 + t] = Out[t % 4];")
        .groups(2)
        .is_undefined(Reason::DataRace);
    group("InterlockedAdd(Out[0], t);").groups(2).gives(&[UNWRITTEN + 28]);
}

#[test]
fn a_barrier_needs_the_whole_group() {
    group("if (t < 2) SYNC;").is_undefined(Reason::DivergentBarrier);
    group("if (t == 3) return; SYNC;").is_undefined(Reason::DivergentBarrier);
    group("for (uint i = 0; i < t; i++) SYNC;").is_undefined(Reason::DivergentBarrier);
    group("if (t < 4) SYNC; Out[t] = 1;").gives(&[1; 4]);
}

#[test]
fn harmless_races_are_excused_only_in_approximate_mode() {
    let (same, parts) = ("Out[0] = 7;", "v[t] = t; SYNC; Out[t] = v.w;");
    group(same).is_undefined(Reason::RedundantRace);
    group(same).approximate().gives(&[7]);
    group(parts).is_undefined(Reason::SharedVector);
    group(parts).approximate().gives(&[3; 4]);
    group("Out[0] = t;").approximate().is_undefined(Reason::DataRace);
    group("Out[0] += 1;").approximate().is_undefined(Reason::DataRace);
}

#[test]
fn contended_atomics_must_commute() {
    let atomics = |body| group(&format!("s[t] = 0; SYNC; int old; {body} SYNC; Out[t] = s[0];"));
    atomics("InterlockedMin(s[0], -(int)t);").gives(&[-3; 4]);
    atomics("InterlockedOr(s[0], 1 << t); SYNC; InterlockedAdd(s[0], 1);").gives(&[19; 4]);
    atomics("InterlockedCompareExchange(s[t], 0, 5, old); InterlockedCompareStore(s[t], old, 6);")
        .gives(&[5; 4]);
    for body in [
        "InterlockedAdd(s[0], 1, old);",
        "InterlockedAdd(s[0], 1); InterlockedXor(s[0], 1);",
        "InterlockedExchange(s[0], t, old);",
        "InterlockedAdd(s[0], 1); old = s[0];",
    ] {
        atomics(body).is_undefined(Reason::AtomicOrder);
    }
}

#[test]
fn wave_results_must_hold_at_every_size_and_order() {
    shader("int sum = WaveActiveSum((int)t); if (WaveIsFirstLane()) InterlockedAdd(Out[0], sum);")
        .threads(64)
        .gives(&[UNWRITTEN + 2016]);
    shader("Out[t] = WaveActiveMax(In[7]);").threads(16).gives(&[7; 16]);
    for value in
        ["WaveActiveSum(1)", "WaveGetLaneCount()", "WaveGetLaneIndex() == t % WaveGetLaneCount()"]
    {
        shader(&format!("Out[t] = {value};")).threads(16).is_undefined(Reason::WaveDependent);
    }
    group("if (t < 2) Out[t] = WaveActiveMax(1);").is_undefined(Reason::DivergentWave);
}

#[test]
fn divergent_waves_have_an_answer_where_reconvergence_is_promised() {
    let wave = |body| group(body).flags(&["-fspv-enable-maximal-reconvergence"]);
    wave("Out[t] = 0; for (uint i = 0; i < t; i++) Out[t] += WaveActiveCountBits(true);")
        .gives(&[0, 3, 5, 6]);
    wave("for (;;) if (t / 3 == WaveReadLaneFirst(t / 3)) { Out[t] = WaveActiveSum(t); break; }")
        .gives(&[3; 4]);
    wave("Out[t] = 0; if (t) Out[t] = WaveReadLaneFirst(t);").is_undefined(Reason::WaveDependent);
    wave("switch (t) { case 0: case 1: Out[t] = WaveActiveSum(1); }")
        .is_undefined(Reason::WaveInSwitch);
    wave("if (t < 5) Out[t] = WaveActiveSum(1);").threads(8).is_undefined(Reason::WaveDependent);
}

#[test]
fn approximate_waves_follow_the_active_mask() {
    let wave = |body| group(body).approximate();
    wave("if (t == 1) Out[t] = WaveActiveSum(t); else Out[t] = WavePrefixSum(t + 1);")
        .gives(&[0, 1, 1, 4]);
    wave("Out[t] = 0; for (uint i = 0; i < t; i++) Out[t] += WaveActiveCountBits(true);")
        .gives(&[0, 3, 5, 6]);
    wave("Out[t] = WaveActiveBallot(t != 1).x + QuadReadAcrossY(t) * 100;")
        .gives(&[213, 313, 13, 113]);
    wave("if (t > 0) Out[t] = WaveReadLaneAt(t, 0);").is_undefined(Reason::InactiveLane);
}

#[test]
fn neighbouring_bit_fields_are_one_location() {
    let fields = |body| {
        shader(body).threads(2).with(
            "struct S { uint a : 16; uint b : 16; uint gap; uint c : 32; }; groupshared S s[2];",
        )
    };
    fields("if (t) s[0].a = 1; else s[0].b = 2;").is_undefined(Reason::DataRace);
    fields("if (t) s[0] = (S)0; else s[0].b = 2;").is_undefined(Reason::DataRace);
    fields("if (t) s[0].b = 1; else s[0].c = 2; Out[t] = t ? s[0].b : s[0].c;").gives(&[2, 1]);
    fields("if (t) s[0].c = 1; else s[1].a = 2; Out[t] = t ? s[0].c : s[1].a;").gives(&[2, 1]);
}
