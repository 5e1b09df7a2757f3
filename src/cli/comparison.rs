//! What `hunt --baseline` says in the end about how much it has proved.

use std::collections::BTreeMap;

use hlslsmith_triage::store::{Comparison, FunctionTally};

/// Of functions that were reached, and of those that were not. `--json` has all.
const MOST_LISTED: usize = 20;

pub fn describe(comparison: &Comparison, programs: u64) -> String {
    let Comparison { compared, identical, same_files, changed_functions } = comparison;
    let text = format!(
        "\ncompared {compared} of {programs} programs; both builds gave the same module for {identical}\n"
    );
    if *same_files {
        return text
            + "the two builds are the same files; if one has a patch, it has not been rebuilt";
    }
    let Some(functions) = changed_functions else {
        return text
            + "which functions changed is not known: that takes coverage of both builds, and `doctor` says what prevents it";
    };
    // The parts of a function, its overloads and its instances have one name.
    let mut by_name: BTreeMap<&str, Vec<&FunctionTally>> = BTreeMap::new();
    functions.iter().for_each(|it| by_name.entry(&it.name).or_default().push(it));
    let (reached, missed): (Vec<_>, Vec<_>) =
        by_name.iter().partition(|(_, parts)| parts.iter().any(|it| it.reached));
    let mut text =
        text + &format!("reached {} of {} changed functions", reached.len(), by_name.len());
    for (label, list) in [("reached", reached), ("not reached", missed)] {
        for (name, parts) in list.iter().take(MOST_LISTED) {
            let (hit, all) = parts
                .iter()
                .fold((0, 0), |(hit, all), it| (hit + it.blocks_reached, all + it.blocks));
            text += &format!("\n  {label:11}  {name} ({hit} of {all} changed blocks)");
        }
        if list.len() > MOST_LISTED {
            text += &format!("\n  {label:11}  and {} more", list.len() - MOST_LISTED);
        }
    }
    text
}
