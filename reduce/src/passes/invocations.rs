//! Runs only the invocation that failed or, where the fault needs company, fewer of them.

use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::{EntryPoint, SystemValue};

use super::focus;
use crate::edit::{Change, Draft, Edit};
use crate::plain::{self, Source};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let pipeline = &specimen.case.pipeline;
    let Some(entry) = specimen.checked.entry_point(&pipeline.entry) else { return Vec::new() };
    let failed = focus::wrong_writes(specimen).map(|access| access.invocation).min().unwrap_or(0);
    let alone = with_threads(specimen, [1; 3], |function| {
        for parameter in std::mem::take(&mut function.parameters) {
            let local = as_local(specimen, &parameter, entry, failed)?;
            function.body.as_mut()?.insert(0, local.into());
        }
        Some(())
    });
    let mut edits = Vec::from_iter(alone.map(|changes| Edit::alone("alone", changes)));
    let [x, y, z] = entry.threads;
    let fewer =
        [1, 2, 4, 8, 16, 32].into_iter().filter(|&count| count > failed && count < x * y * z);
    for count in fewer {
        let changes = with_threads(specimen, [count, 1, 1], |_| Some(()));
        edits.extend(changes.map(|changes| Edit::alone(count, changes)));
    }
    edits
}

/// One group of `threads`, with the entry point further changed by `adapt`.
fn with_threads(
    specimen: &Specimen,
    threads: [u32; 3],
    adapt: impl FnOnce(&mut Function) -> Option<()>,
) -> Option<Vec<Change>> {
    let mut entry =
        specimen.nodes().functions.into_iter().rfind(|it| specimen.is_entry(it))?.clone();
    let size = entry.attributes.iter_mut().find(|it| it.name.eq_ignore_ascii_case("numthreads"))?;
    size.arguments = threads.map(Expr::count).into();
    // So few lanes are one wave at any size.
    if threads[0] <= 4 {
        entry.attributes.retain(|it| it.name != "WaveSize");
    }
    adapt(&mut entry)?;
    let mut draft: Draft = specimen.draft();
    draft.pipeline.group_count = [1; 3];
    Some(vec![
        Change::Everything(Box::new(draft)),
        Change::Function(entry.node.id, Box::new(entry)),
    ])
}

/// A system value as a local that holds what it held in `invocation`.
fn as_local(
    specimen: &Specimen,
    parameter: &Variable,
    entry: &EntryPoint,
    invocation: u32,
) -> Option<Variable> {
    let [Annotation::Semantic(semantic)] = &parameter.annotations[..] else { return None };
    let spread = |index: u32, [x, y, _]: [u32; 3]| [index % x, index / x % y, index / x / y];
    let size: u32 = entry.threads.iter().product();
    let thread = spread(invocation % size, entry.threads);
    let group = spread(invocation / size, specimen.case.pipeline.group_count);
    let value = match semantic.parse().ok()? {
        SystemValue::DispatchThreadId => [0, 1, 2].map(|i| group[i] * entry.threads[i] + thread[i]),
        SystemValue::GroupThreadId => thread,
        SystemValue::GroupId => group,
        SystemValue::GroupIndex => [invocation % size; 3],
    };
    let ty = specimen.type_of(parameter.node)?;
    let value = specimen.plain(ty, &value.map(i64::from), Source::Inputs)?;
    Some(Variable::new(plain::spelled(ty), &parameter.name.name, Some(value)))
}
