//! Real bugs whose causes are known, as `data/scored/COMPILER/CAUSE/ID.test`. The causes are
//! model-labelled, from the compilers' IR and SPIR-V.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

#[test]
fn no_two_causes_are_joined_and_few_rows_repeat_one() {
    let project = Project::new();
    project.copy_data("scored", "cases");
    let (mut causes_of, mut hits) = (BTreeMap::<String, BTreeSet<String>>::new(), BTreeMap::new());
    for path in project.snapshot("cases").into_keys() {
        let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap()).collect();
        let hunt = format!(
            "hunt --programs 1 --device cpu --compiler {} --like cases/{}",
            parts[0],
            path.display()
        );
        project.run(&hunt).exits(0);
        let findings = project.findings("findings").into_iter();
        let counted = findings.filter(|(id, it)| {
            hits.insert(id.clone(), it["hits"].clone()).as_ref() != Some(&it["hits"])
        });
        // A bug that damages memory can crash in two places, and so be two findings.
        let ids: Vec<_> = counted.map(|(id, _)| id).collect();
        assert!(matches!(ids.len(), 1 | 2), "{} is counted under {ids:?}", path.display());
        for id in ids {
            causes_of.entry(id).or_default().insert(parts[1].into());
        }
    }
    assert!(causes_of.values().all(|causes| causes.len() == 1), "{causes_of:?}");

    let causes: BTreeSet<_> = causes_of.values().flatten().collect();
    let findings = project.findings("findings");
    let leads = |(id, finding): &(&String, &serde_json::Value)| {
        finding["related"]
            .as_array()
            .unwrap()
            .iter()
            .all(|other| other.as_str().unwrap() > id.as_str())
    };
    let groups = findings.iter().filter(leads).count();
    assert!(4 * groups <= 5 * causes.len(), "{groups} groups for {} causes", causes.len());
}
