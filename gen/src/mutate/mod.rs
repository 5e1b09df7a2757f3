//! Bytes to a program near one that somebody else wrote.
//!
//! An edit only aims to keep the program well typed. The type checker has the last word, so an
//! edit need not know every rule of the language, and works on constructs that it has never met.

mod data;
mod editor;
mod expression;
mod retype;
mod sites;
mod splice;
mod statement;
#[cfg(test)]
mod tests;
mod value;
mod wrap;

use hlslsmith_hlsl::case::{Dialect, Pipeline};
use hlslsmith_hlsl::check;
use hlslsmith_hlsl::syntax::Program;
use hlslsmith_hlsl::typed::Checked;

use crate::choices::{Choices, digest};
use editor::Editor;

/// How many edits may be tried for each one that a mutant is to have.
const TRIES_PER_EDIT: u32 = 8;

/// A well-typed program and what it runs on. A mutant is one too.
#[derive(Clone, Debug)]
pub struct Seed {
    /// Renumbered.
    pub program: Program,
    pub checked: Checked,
    pub pipeline: Pipeline,
}

/// Gives `None` if the program has no place for it.
type Edit = fn(&mut Editor) -> Option<()>;

/// Each edit with its weight.
const EDITS: &[(u32, Edit)] = &[
    (10, expression::other_operator),
    (6, expression::other_intrinsic),
    (6, expression::other_literal),
    (4, expression::other_swizzle),
    (5, expression::swap_operands),
    (6, expression::other_variable),
    (6, expression::other_expression),
    (6, wrap::in_operator),
    (5, wrap::in_intrinsic),
    (5, wrap::in_cast),
    (5, wrap::in_select),
    (5, wrap::in_helper),
    (5, statement::in_branch),
    (5, statement::in_loop),
    (3, statement::in_switch),
    (4, statement::add_assignment),
    (3, statement::duplicate),
    (3, statement::relocate),
    (2, statement::delete),
    (6, retype::other_element),
    (5, retype::other_shape),
    (6, splice::expression),
    (6, splice::statement),
    (6, data::other_values),
];

/// The index of the seed that `bytes` choose, and an endless run of attempts to mutate it, for a
/// caller that drops some. `None` if there are no seeds.
pub fn mutants<'a>(
    seeds: &'a [Seed],
    bytes: &'a [u8],
) -> Option<(usize, impl Iterator<Item = Option<Seed>> + 'a)> {
    let mut choices = Choices::new(bytes, digest(bytes));
    choices.begin_section();
    let index = choices.word().checked_rem(seeds.len() as u64)? as usize;
    let attempt = move || {
        let edits = choices.one_of([1, 1, 2, 2, 3, 4]);
        mutate(&seeds[index], seeds, edits, &mut choices)
    };
    Some((index, std::iter::repeat_with(attempt)))
}

/// One that has up to so many edits. `number` makes the choices.
pub fn distant_mutant(seed: &Seed, donor: &Seed, edits: u32, number: u64) -> Option<Seed> {
    mutate(seed, std::slice::from_ref(donor), edits, &mut Choices::new(&[], number))
}

fn mutate(seed: &Seed, donors: &[Seed], wanted: u32, choices: &mut Choices) -> Option<Seed> {
    let weights: Vec<u32> = EDITS.iter().map(|&(weight, _)| weight).collect();
    let (mut mutant, mut made) = (None, 0);
    for _ in 0..wanted * TRIES_PER_EDIT {
        choices.begin_section();
        let (_, edit) = EDITS[choices.weighted(&weights)?];
        let donor = &donors[(choices.word() % donors.len() as u64) as usize];
        if let Some(edited) = apply(edit, mutant.as_ref().unwrap_or(seed), donor, choices) {
            (mutant, made) = (Some(edited), made + 1);
        }
        if made == wanted {
            break;
        }
    }
    mutant.filter(|mutant| !seed.is(&mutant.program, &mutant.pipeline))
}

/// `None` unless the edit changes something and leaves the program well typed.
fn apply(edit: Edit, seed: &Seed, donor: &Seed, choices: &mut Choices) -> Option<Seed> {
    let mut editor = Editor::new(seed, donor, choices);
    edit(&mut editor)?;
    let Editor { mut program, pipeline, .. } = editor;
    if seed.is(&program, &pipeline) {
        return None;
    }
    program.renumber();
    let checked = check(&program, seed.dialect()).ok()?;
    Some(Seed { program, checked, pipeline })
}

impl Seed {
    fn dialect(&self) -> Dialect {
        self.checked.dialect
    }

    fn is(&self, program: &Program, pipeline: &Pipeline) -> bool {
        self.program == *program && self.pipeline == *pipeline
    }
}
