//! Keeps one store of a wrong value and drops the others, or drops what no output depends on.

use hlslsmith_hlsl::case::{Mismatch, Pipeline};
use hlslsmith_oracle::hlsl::Access;

use crate::edit::{Change, Edit};
use crate::specimen::Specimen;
use crate::sweep;

/// If this many do not fail by themselves, the fault needs several stores.
const MAX_STORES_TRIED: usize = 3;
const MAX_STORES_MEASURED: usize = 16;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let mut stores = specimen.nodes().stmts;
    stores.retain(|stmt| specimen.is_store(stmt));
    let wrong: Vec<_> = wrong_writes(specimen).map(|access| access.node).collect();
    let mut edits = Vec::new();
    for kept in stores.iter().map(|store| store.node.id).filter(|_| stores.len() > 1) {
        if wrong.iter().any(|node| specimen.subtree(kept).contains(node)) {
            let others = stores.iter().map(|store| store.node.id).filter(|&id| id != kept);
            edits.push(Edit::alone(specimen.lineage(kept).0, others.map(Change::Remove).collect()));
        }
    }
    edits.truncate(MAX_STORES_MEASURED);
    edits.sort_by_cached_key(|edit| specimen.size_after(edit));
    edits.truncate(MAX_STORES_TRIED);
    let useless = sweep::useless(specimen, &|_| false);
    if !useless.is_empty() {
        edits.insert(0, sweep::edit(useless));
    }
    edits
}

/// The last write of each element that came out wrong.
pub fn wrong_writes(specimen: &Specimen) -> impl Iterator<Item = &Access> {
    let accesses = specimen.trace.as_ref().map_or(&[][..], |trace| &trace.accesses);
    let pipeline = &specimen.case.pipeline;
    specimen.mismatches.iter().filter_map(move |wrong| last_write(pipeline, accesses, wrong))
}

pub fn last_write<'a>(
    pipeline: &Pipeline,
    accesses: &'a [Access],
    wrong: &Mismatch,
) -> Option<&'a Access> {
    let resource = pipeline.resources.iter().position(|it| it.buffer.name == wrong.buffer)?;
    let byte = (wrong.index? * pipeline.resources[resource].buffer.format.size()) as u32;
    accesses.iter().rfind(|it| it.write && it.resource == resource && it.bytes.contains(&byte))
}
