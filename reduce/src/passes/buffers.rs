//! Shrinks the plain buffers to the elements that are used, and the inputs to small numbers.

use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::{Expr, ExprKind, Node};

use super::constants::SMALL;
use crate::edit::{Draft, Edit};
use crate::frame::{Port, WORD};
use crate::nodes::{self, EachExpr};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let mut draft = specimen.draft();
    for port in &specimen.frame.ports {
        if compact(specimen, port, &mut draft).is_none() {
            truncate(specimen, port, &mut draft);
        }
    }
    vec![Edit::rewrite("", draft)]
}

/// Numbers the slots in the order of their first mention, if every index is a literal.
fn compact(specimen: &Specimen, port: &Port, draft: &mut Draft) -> Option<()> {
    let all = specimen.nodes();
    let slot = |expr: &Expr| {
        let (_, index) =
            specimen.frame.element(expr).filter(|it| it.0.resource == port.resource)?;
        nodes::integer(index)
    };
    let mentions: Vec<_> = all.exprs.iter().filter_map(|expr| slot(expr)).collect();
    let uses = specimen.uses(&all, Node { id: port.declaration, span: None });
    if mentions.is_empty() || mentions.len() != uses.len() {
        return None;
    }
    let mut slots = Vec::new();
    EachExpr(|expr: &mut Expr| {
        if let (Some(old), ExprKind::Index { index, .. }) = (slot(expr), &mut expr.kind) {
            let new = slots.iter().position(|&slot| slot == old).unwrap_or(slots.len());
            slots.extend((new == slots.len()).then_some(old));
            **index = Expr::count(new as u32);
        }
    })
    .program(&mut draft.program);
    let bytes = &mut draft.pipeline.resources[port.resource].buffer.data[0];
    let word =
        |&slot: &u32| bytes.as_chunks::<WORD>().0.get(slot as usize).copied().unwrap_or_default();
    *bytes = slots.iter().flat_map(word).collect();
    Some(())
}

fn truncate(specimen: &Specimen, port: &Port, draft: &mut Draft) {
    let accesses = specimen.trace.iter().flat_map(|trace| &trace.accesses);
    let ends = accesses.filter(|it| it.resource == port.resource).map(|it| it.bytes.end as usize);
    if let Some(end) = ends.max() {
        draft.pipeline.resources[port.resource].buffer.data[0].truncate(end);
    }
}

/// Replaces every large word by its position, counted from 1.
pub fn small_inputs(specimen: &Specimen) -> Vec<Edit> {
    let mut edits = Vec::new();
    for port in &specimen.frame.ports {
        let mut draft = specimen.draft();
        let bytes = &mut draft.pipeline.resources[port.resource].buffer.data[0];
        for (word, position) in
            bytes.as_chunks_mut::<WORD>().0.iter_mut().zip((1..=SMALL as u32).cycle())
        {
            if u64::from(i32::from_le_bytes(*word).unsigned_abs()) > SMALL {
                *word = position.to_le_bytes();
            }
        }
        edits.push(Edit::rewrite(port.resource, draft));
    }
    edits
}
