//! The passes, each a function from a specimen to the edits that it proposes, and their order.

mod addresses;
mod bases;
mod buffers;
pub(super) mod constants;
pub(super) mod control;
mod copy;
mod declarations;
pub(super) mod elements;
pub(super) mod focus;
mod gather;
mod inline;
mod inputs;
mod invocations;
mod methods;
pub(super) mod modifiers;
pub(super) mod names;
mod observe;
mod operands;
pub(super) mod operators;
mod parts;
mod resources;
pub(super) mod shapes;
pub(super) mod signatures;
pub(super) mod spellings;
pub(super) mod statements;
mod straighten;
mod swizzles;
pub(super) mod values;
mod variables;

use super::edit::Edit;
use super::specimen::Specimen;

pub(super) struct Pass {
    pub name: &'static str,
    pub edits: fn(&Specimen) -> Vec<Edit>,
    /// How many of the edits open at one time are expected to lose the fault. Below 1, all are
    /// first tried in one compile; at 2, half of them.
    pub failures: f64,
}

const fn pass(name: &'static str, edits: fn(&Specimen) -> Vec<Edit>, failures: f64) -> Pass {
    Pass { name, edits, failures }
}

/// The order is that of most code removed for each compile. The passes of one group seldom lose the
/// fault, and are first tried all together.
pub(super) const SHRINKING: &[&[Pass]] = &[
    // One output and one invocation: the slice of the program that is left is a fraction of it,
    // each later candidate is quick to interpret, and the trace holds one value for most things.
    &[pass("focus", focus::edits, 1.0)],
    &[pass("invocations", invocations::edits, 1.0), pass("addresses", addresses::edits, 0.5)],
    &[pass("stores", statements::stores, 1.9)],
    // Statements before expressions, so that no compile goes on code that is about to be deleted.
    &[pass("unreached", statements::unreached, 0.5)],
    &[pass("statements", statements::edits, 1.9)],
    &[pass("control", control::edits, 0.9)],
    // Values cut off what comes before the fault, and operands what comes after it.
    &[pass("values", values::edits, 1.9)],
    &[pass("observe", observe::edits, 1.0)],
    &[pass("operands", operands::edits, 1.9)],
    &[pass("methods", methods::edits, 1.0)],
    // Inlining grows a program until the passes above have emptied the functions.
    &[pass("inline", inline::edits, 0.9)],
    &[pass("effects", observe::effects, 1.0)],
    &[pass("arguments", observe::arguments, 0.9)],
    &[pass("split", observe::split, 0.9)],
    &[pass("signatures", signatures::edits, 0.5)],
    &[pass("parts", parts::edits, 0.9)],
    &[pass("bases", bases::edits, 1.0)],
    &[pass("resources", resources::edits, 1.0)],
    &[pass("variables", variables::edits, 0.9)],
    &[pass("declarations", declarations::edits, 0.9)],
    // Control flow that is still there may only keep a value alive, or unknown to the compiler.
    &[pass("straighten", straighten::edits, 1.0)],
    &[pass("markers", statements::markers, 0.9)],
    &[pass("inputs", inputs::edits, 0.9)],
    &[pass("gather", gather::edits, 1.0)],
    // These change the whole program at once, and so work only when little of it is left.
    &[pass("modifiers", modifiers::edits, 0.9)],
    &[pass("shapes", shapes::edits, 1.0)],
    &[pass("elements", elements::edits, 1.0)],
    &[
        pass("swizzles", swizzles::edits, 0.9),
        pass("operators", operators::edits, 0.9),
        pass("spellings", spellings::edits, 0.5),
        pass("loops", control::plain_loops, 0.9),
    ],
];

/// These enable nothing above. Constants would hinder it: the compiler folds the fault away.
pub(super) const FINISHING: &[&[Pass]] = &[
    &[pass("constants", constants::edits, 0.9)],
    &[pass("folds", values::folds, 0.9)],
    &[pass("variables", variables::edits, 0.9)],
    TIDYING,
];

/// These nearly always keep the fault.
pub(super) const TIDYING: &[Pass] = &[
    pass("buffers", buffers::edits, 1.0),
    pass("small inputs", buffers::small_inputs, 1.0),
    pass("names", names::edits, 1.0),
];
