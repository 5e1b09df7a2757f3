//! Turns `In[id * 18u + 3u]` into `In[id]`, and moves the inputs so that each invocation still gets
//! its own.

use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::SystemValue;

use super::buffers::Usage;
use crate::edit::{Change, Edit};
use crate::frame::WORD;
use crate::specimen::Specimen;
use crate::{nodes, plain};

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    Vec::from_iter(gather(specimen))
}

fn gather(specimen: &Specimen) -> Option<Edit> {
    let (all, pipeline) = (specimen.nodes(), &specimen.case.pipeline);
    let [threads, 1, 1] = specimen.checked.entry_point(&pipeline.entry)?.threads else {
        return None;
    };
    let entry = all.functions.iter().rfind(|it| specimen.is_entry(it))?;
    let id = entry.parameters.iter().find_map(|it| thread_index(specimen, it))?;
    let port = specimen.frame.port(false).filter(|_| pipeline.group_count == [1; 3])?;
    let declared = specimen.checked.resources.iter().find(|it| it.node.id == port.declaration)?;
    let usage = Usage::of(specimen, &all, declared)?;
    let old = pipeline.resources[port.resource].buffer.data[0].as_chunks::<WORD>().0;
    let (mut words, mut changes, mut is_shorter) = (Vec::new(), Vec::new(), false);
    for (index, reads) in usage.indices.iter().filter(|it| nodes::integer(it.0).is_none()) {
        let start = words.len();
        words.resize(start + threads as usize, None);
        for &(invocation, byte) in reads {
            let word = *old.get(byte as usize / WORD)?;
            // An index that changes within an invocation has no such form.
            words.get_mut(start + invocation as usize)?.replace(word).is_none().then_some(())?;
        }
        let sum = || Expr::binary(BinaryOp::Add, id.clone(), Expr::uint(start as u32));
        let new = if start == 0 { id.clone() } else { sum() };
        is_shorter |= new != **index;
        changes.push(Change::Expr(index.node.id, new));
    }
    for (index, _) in &usage.indices {
        if let Some(slot) = nodes::integer(index) {
            changes.push(Change::Expr(index.node.id, Expr::count(words.len() as u32)));
            words.push(old.get(slot as usize).copied());
        }
    }
    let mut draft = specimen.draft();
    draft.apply(&changes);
    let bytes = words.into_iter().flat_map(Option::unwrap_or_default).collect();
    draft.pipeline.resources[port.resource].buffer.data = vec![bytes];
    is_shorter.then(|| Edit::rewrite("", draft))
}

/// The position of an invocation in a single row of them, if `parameter` has that.
fn thread_index(specimen: &Specimen, parameter: &Variable) -> Option<Expr> {
    let [Annotation::Semantic(semantic)] = &parameter.annotations[..] else { return None };
    (!matches!(semantic.parse().ok()?, SystemValue::GroupId)).then_some(())?;
    let name = Expr::name(&parameter.name.name);
    let is_scalar = plain::is_scalar(specimen.numeric(parameter.node)?);
    Some(if is_scalar { name } else { name.at(Expr::count(0)) })
}
