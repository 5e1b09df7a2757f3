//! Turns `In[base + 3]` into `In[17]`.

use hlslsmith_hlsl::syntax::Expr;

use crate::edit::Edit;
use crate::frame::WORD;
use crate::nodes;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let pipeline = &specimen.case.pipeline;
    let entry = specimen.checked.entry_point(&pipeline.entry);
    let is_alone = pipeline.group_count == [1; 3] && entry.is_some_and(|it| it.threads == [1; 3]);
    let mut unreached = 0..;
    let edit = |expr| {
        let (port, index) = specimen.frame.element(expr)?;
        let length = pipeline.resources[port.resource].buffer.data[0].len() / WORD;
        // Where it is never evaluated any slot will do, but equal ones would be merged.
        let mut any =
            || unreached.next().filter(|_: &u32| is_alone && !specimen.reached(index.node));
        let slot = specimen.fixed_index(index).or_else(|| any()?.checked_rem(length as u32))?;
        nodes::integer(index).is_none().then(|| Edit::expr(index, "", Expr::count(slot)))
    };
    specimen.nodes().exprs.into_iter().filter_map(edit).collect()
}
