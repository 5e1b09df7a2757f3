//! Shrinks each buffer to the elements that are used, and the inputs to small numbers.

use std::collections::{BTreeMap, BTreeSet};

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::syntax::{Expr, ExprKind};
use hlslsmith_hlsl::typed;

use super::constants::SMALL;
use crate::edit::{Change, Edit};
use crate::frame::{self, WORD};
use crate::nodes::{self, Nodes};
use crate::specimen::Specimen;

/// What a byte-address buffer is moved in, which keeps every alignment.
const ROW: usize = 16;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let buffers: Vec<_> =
        specimen.checked.resources.iter().filter_map(|it| Usage::of(specimen, &all, it)).collect();
    let edit = |label, moves| {
        let mut draft = specimen.draft();
        for usage in &buffers {
            let data = &mut draft.pipeline.resources[usage.resource].buffer.data[0];
            let changes = usage.compact(data, moves);
            draft.apply(&changes);
        }
        Edit::rewrite(label, draft)
    };
    // The fault may need an element to be where it is.
    vec![edit("move", true), edit("truncate", false)]
}

/// Which elements of one buffer a program uses.
pub struct Usage<'a> {
    /// An index into the pipeline's resources.
    pub resource: usize,
    /// The bytes in an element.
    size: usize,
    /// How much the index grows from one element to the next.
    step: u32,
    /// Each index, with the byte at which each invocation that evaluated it began to read or write.
    pub indices: Vec<(&'a Expr, BTreeSet<(u32, u32)>)>,
    /// The elements that are reached by anything but a literal index, and so cannot move.
    pinned: BTreeSet<usize>,
}

impl<'a> Usage<'a> {
    /// `None` if it is not known, or if the buffer has no elements to do without.
    pub fn of(specimen: &Specimen, all: &Nodes<'a>, declared: &typed::Resource) -> Option<Self> {
        let resource = frame::position(&specimen.case.pipeline, declared)?;
        let buffer = &specimen.case.pipeline.resources[resource].buffer;
        let (size, step) = match declared.ty.kind {
            ResourceKind::ConstantBuffer => return None,
            ResourceKind::Buffer | ResourceKind::RWBuffer => {
                (buffer.format.size() * buffer.channels as usize, 1)
            }
            _ if declared.ty.is_byte_addressed() => (ROW, ROW as u32),
            _ => (declared.ty.layout.stride as usize, 1),
        };
        (buffer.data.len() == 1 && size > 0).then_some(())?;
        let index_in = |expr: &'a Expr| {
            let (object, index) = match &expr.kind {
                ExprKind::Index { object, index } => (object, &**index),
                ExprKind::MethodCall { object, arguments, .. } => (object, arguments.first()?),
                _ => return None,
            };
            let is_ours = specimen.checked.declaration_of(object.node.id) == Some(declared.node.id);
            is_ours.then_some(index)
        };
        let mut indices: BTreeMap<_, _> = (all.exprs.iter().filter_map(|expr| index_in(expr)))
            .map(|index| (index.node.id, (index, BTreeSet::new())))
            .collect();
        let literals = indices.values().filter(|it| nodes::integer(it.0).is_some()).count();
        if specimen.trace.is_none() && literals < specimen.uses(all, declared.node).len() {
            return None;
        }
        let exprs: BTreeMap<_, _> = all.exprs.iter().map(|&expr| (expr.node.id, expr)).collect();
        let mut pinned = BTreeSet::new();
        let accesses = specimen.trace.iter().flat_map(|trace| &trace.accesses);
        for access in accesses.filter(|it| it.resource == resource) {
            let inwards = |expr: &&'a Expr| nodes::operands(expr).first().copied();
            let index_of = |expr| std::iter::successors(Some(expr), inwards).find_map(index_in);
            let element = access.bytes.start as usize / size;
            let is_its = |index: &&Expr| nodes::integer(index) == Some(element as u32 * step);
            // A call writes its output arguments itself.
            let of_argument =
                |call| nodes::operands(call).into_iter().filter_map(index_of).find(is_its);
            let index = (exprs.get(&access.node))
                .and_then(|&expr| index_of(expr).or_else(|| of_argument(expr)))
                .and_then(|index| indices.get_mut(&index.node.id));
            let own = index.and_then(|(index, starts)| {
                starts.insert((access.invocation, access.bytes.start));
                Some((nodes::integer(index)? / step) as usize)
            });
            pinned.extend((own != Some(element)).then_some(element));
        }
        Some(Self { resource, size, step, indices: indices.into_values().collect(), pinned })
    }

    /// Zeroes what is not used and cuts it off at the end. With `moves`, each element that has a
    /// literal index first goes to the lowest free place.
    fn compact(&self, data: &mut Vec<u8>, moves: bool) -> Vec<Change> {
        let mut places: BTreeMap<_, _> = self.pinned.iter().map(|&it| (it, it)).collect();
        let mut free = (0..).filter(|place| !self.pinned.contains(place));
        let mut changes = Vec::new();
        for (index, _) in &self.indices {
            let Some(literal) = nodes::integer(index) else { continue };
            let old = (literal / self.step) as usize;
            let new =
                *places.entry(old).or_insert_with(|| free.next().filter(|_| moves).unwrap_or(old));
            let literal = new as u32 * self.step + literal % self.step;
            changes.push(Change::Expr(index.node.id, Expr::count(literal)));
        }
        let elements: Vec<_> = data.chunks(self.size).collect();
        let length = places.values().max().map_or(1, |last| last + 1) * self.size;
        let mut compact = vec![0; length.min(data.len())];
        for (old, new) in places {
            let place = compact.iter_mut().skip(new * self.size);
            place
                .zip(elements.get(old).copied().unwrap_or_default())
                .for_each(|(to, &it)| *to = it);
        }
        *data = compact;
        changes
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
