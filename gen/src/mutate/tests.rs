use std::collections::HashSet;

use hlslsmith_hlsl::bare;
use hlslsmith_hlsl::{parse, print};

use super::*;
use crate::bytes_for_seed;

const MATRICES: &str = "
StructuredBuffer<float> In;
RWStructuredBuffer<float> Out;
float2 first_row(float2x2 m) { return m[0]; }
[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    float2x2 m = { In[0], In[1], In[2], In[id.x] };
    float2 v = max(first_row(m), 2.0);
    m._m01_m10 = v.yx * 3.0;
    for (uint i = 0, j = 1; i < 2; i++) { v += m[i] - m[j]; }
    Out[id.x] = v.x + m[1][1];
}";

const INTEGERS: &str = "
struct Pair { int low; int high; };
StructuredBuffer<Pair> Pairs;
RWStructuredBuffer<int> Results;
[numthreads(4, 1, 1)]
void main(uint index : SV_GroupIndex) {
    int gap = Pairs[index].high - Pairs[index].low;
    if (gap < 0 && index != 2) { gap = abs(gap) << 13; }
    Results[index] = gap ^ 21845;
}";

fn seed(source: &str) -> Seed {
    let program = parse(source).unwrap();
    let checked = check(&program, bare::flags(source).dialect()).unwrap();
    Seed { pipeline: bare::pipeline_of(&checked, "main", 0).unwrap(), program, checked }
}

fn first_mutant(seeds: &[Seed], number: u64) -> (usize, Option<Seed>) {
    let bytes = bytes_for_seed(number, None);
    let (index, mut attempts) = mutants(seeds, &bytes).unwrap();
    (index, attempts.next().unwrap())
}

#[test]
fn every_edit_mostly_keeps_a_program_well_typed() {
    let seeds = [seed(MATRICES), seed(INTEGERS)];
    for (row, &(_, edit)) in EDITS.iter().enumerate() {
        let succeeds = |&number: &usize| {
            let mut choices = Choices::new(&[], number as u64);
            choices.begin_section();
            apply(edit, &seeds[number % 2], &seeds[number / 2 % 2], &mut choices).is_some()
        };
        let successes = (0..40).filter(succeeds).count();
        assert!(successes >= 12, "the edit in row {row} worked {successes} times of 40");
    }
}

#[test]
fn mutants_differ_and_their_text_means_what_their_tree_does() {
    let seeds = [seed(MATRICES), seed(INTEGERS)];
    let mut distinct = HashSet::new();
    for number in 0..300 {
        let (index, Some(mutant)) = first_mutant(&seeds, number) else { continue };
        assert!(!seeds[index].is(&mutant.program, &mutant.pipeline), "seed {number}");
        let source = print(&mutant.program);
        assert_eq!(parse(&source).ok(), Some(mutant.program), "seed {number}:\n{source}");
        assert_eq!(mutant.checked.entry_point("main").unwrap().threads, [4, 1, 1], "seed {number}");
        distinct.insert((source, mutant.pipeline));
    }
    assert!(distinct.len() >= 285, "{} distinct mutants of 300", distinct.len());
}

#[test]
fn the_same_bytes_give_the_same_mutant() {
    let seeds = [seed(MATRICES), seed(INTEGERS)];
    for number in 0..20 {
        let [once, again] = [(); 2].map(|()| first_mutant(&seeds, number).1.unwrap());
        assert!(once.is(&again.program, &again.pipeline), "seed {number}");
    }
}

#[test]
fn code_crosses_from_one_seed_to_another() {
    let seeds = [seed(MATRICES), seed(INTEGERS)];
    let crossed = |number| matches!(first_mutant(&seeds, number), (0, Some(mutant)) if print(&mutant.program).contains("21845"));
    assert!((0..500).any(crossed));
}

#[test]
fn a_program_with_nothing_to_edit_has_no_mutants() {
    let seeds = [seed("[numthreads(1, 1, 1)] void main() {}")];
    assert!(mutants(&seeds, &[]).unwrap().1.take(20).all(|attempt| attempt.is_none()));
    assert!(mutants(&[], &[]).is_none());
}
