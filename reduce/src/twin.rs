//! Looks for the nearest case that passes: the shortest way to say what the fault needs.

use super::judging::Judging;
use super::passes::{constants, elements, modifiers, operators, shapes, spellings};
use super::specimen::Specimen;
use super::{Judgement, Twin};

/// Most of these candidates were judged on the way, so few of them cost a compile.
const MAX_COMPILES: usize = 6;

pub(super) fn find(reduced: &Specimen, judging: &mut Judging) -> Option<Twin> {
    let budget = judging.compiles() + MAX_COMPILES;
    // From the most telling difference to the least.
    let passes = [
        elements::twins,
        modifiers::edits,
        shapes::edits,
        constants::edits,
        spellings::edits,
        operators::twins,
    ];
    for edit in passes.iter().flat_map(|edits| edits(reduced)) {
        if judging.compiles() >= budget || judging.must_stop() {
            break;
        }
        let Some(twin) = reduced.edited(&[&edit]) else { continue };
        if judging.judge(&twin.case) == Judgement::Passes {
            return Some(Twin {
                case: twin.into_case(),
                description: format!("passes {}", edit.label),
            });
        }
    }
    None
}
