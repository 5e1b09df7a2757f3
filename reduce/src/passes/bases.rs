//! Copies the members of a struct's last base into it, which keeps its components in order.

use hlslsmith_hlsl::syntax::*;

use crate::edit::Edit;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let positions = 0..specimen.program.declarations.len();
    positions.filter_map(|position| absorb_base(specimen, position)).collect()
}

fn absorb_base(specimen: &Specimen, position: usize) -> Option<Edit> {
    let declarations = &specimen.program.declarations;
    let Declaration::Struct(derived) = &declarations[position] else { return None };
    let (last, others) = derived.bases.split_last()?;
    let base = declarations.iter().find_map(|declaration| match declaration {
        Declaration::Struct(it) if Type::named(&it.name) == *last => Some(it),
        _ => None,
    })?;
    let mut draft = specimen.draft();
    draft.program.declarations[position] = Declaration::Struct(Struct {
        bases: [others, &base.bases].concat(),
        members: [&base.members[..], &derived.members].concat(),
        ..derived.clone()
    });
    Some(Edit::rewrite(format!("{} {}", derived.name, base.name), draft))
}
