use super::control::counting;
use super::*;
use crate::spirv::{features, mutants};

#[test]
fn each_mutant_changes_one_instruction() {
    let body = "%a = IMul %u32 #7 #3; %b = ExtInst %u32 %glsl UMin %a #50; %r = ISub %u32 %b #1
        put #0 %r";
    let words = shader(body).words();
    let run =
        |words: &[u32]| output(&execute(words, &pipeline(&[0]), &Options::default()).unwrap())[0];
    let found = mutants(&words).unwrap();
    let results: Vec<_> = found.iter().map(|mutant| run(&mutant.apply(&words))).collect();
    assert_eq!((run(&words), results), (20, vec![9, 49, 22]));
    assert!(found[0].to_string().ends_with("OpIMul -> OpIAdd"));
}

#[test]
fn features_see_shapes_and_nesting_but_not_values() {
    let of = |body: &str| features(&shader(body).words());
    let product = "%r = IMul %u32 %i #3";
    assert_eq!(of(product), of("%other = IMul %u32 #9 %i"));
    assert_ne!(of(product), of("%r = IMul %u64 %i #3"));
    let after_loop = format!("{}; {product}", counting("#1", "#4", ""));
    assert!(!of(&counting("#1", "#4", product)).is_subset(&of(&after_loop)));
}
