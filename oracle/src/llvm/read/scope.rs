//! The names of one function's values and blocks, which may be used before they are defined.

use std::collections::HashMap;

use super::lexer::unescaped;
use crate::llvm::ir::{Block, BlockId, Local, LocalId, Op, Type};

/// What is wrong with a name.
type Result<T> = std::result::Result<T, String>;

#[derive(Default)]
pub struct Scope {
    local_ids: HashMap<String, LocalId>,
    /// Each with whether it has been defined.
    locals: Vec<(Local, bool)>,
    /// Until `finish`, blocks are numbered as they are first mentioned.
    label_ids: HashMap<String, BlockId>,
    /// Each with its place in the text.
    labels: Vec<(String, Option<BlockId>)>,
    /// The name of the next value or block that has none.
    next_number: u64,
}

impl Scope {
    pub fn local(&mut self, name: &str, ty: &Type) -> Result<LocalId> {
        let Some(&id) = self.local_ids.get(name) else {
            self.local_ids.insert(name.into(), self.locals.len());
            self.locals.push((Local { name: unescaped(name), ty: ty.clone() }, false));
            return Ok(self.locals.len() - 1);
        };
        match &self.locals[id].0.ty {
            known if known == ty => Ok(id),
            known => Err(format!("%{name} has both the types {known} and {ty}")),
        }
    }

    pub fn define_local(&mut self, name: Option<&str>, ty: &Type) -> Result<LocalId> {
        let name = self.name_or_number(name);
        let id = self.local(&name, ty)?;
        if std::mem::replace(&mut self.locals[id].1, true) {
            return Err(format!("%{name} is defined twice"));
        }
        Ok(id)
    }

    pub fn label(&mut self, name: &str) -> BlockId {
        *self.label_ids.entry(name.into()).or_insert_with(|| {
            self.labels.push((name.into(), None));
            self.labels.len() - 1
        })
    }

    /// Gives the block's name.
    pub fn define_label(&mut self, name: Option<&str>, place: BlockId) -> Result<String> {
        let name = self.name_or_number(name);
        let id = self.label(&name);
        match self.labels[id].1.replace(place) {
            Some(_) => Err(format!("the block %{name} is defined twice")),
            None => Ok(unescaped(&name)),
        }
    }

    fn name_or_number(&mut self, name: Option<&str>) -> String {
        let name = name.map_or_else(|| self.next_number.to_string(), String::from);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
        name
    }

    /// Checks that every name is defined, and numbers the blocks by their places.
    pub fn finish(self, blocks: &mut [Block]) -> Result<Vec<Local>> {
        let places = self.labels.into_iter().map(|(name, place)| {
            place.ok_or_else(|| format!("the block %{name} is used but not defined"))
        });
        let places = places.collect::<Result<Vec<_>>>()?;
        let renumber = |id: &mut BlockId| *id = places[*id];
        for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            match &mut instruction.op {
                Op::Br(target) => renumber(target),
                Op::CondBr { if_true, if_false, .. } => {
                    renumber(if_true);
                    renumber(if_false);
                }
                Op::Switch { default, cases, .. } => {
                    renumber(default);
                    cases.iter_mut().for_each(|case| renumber(&mut case.1));
                }
                Op::Phi(incoming) => incoming.iter_mut().for_each(|edge| renumber(&mut edge.1)),
                _ => {}
            }
        }
        let defined = |(local, is_defined): (Local, bool)| match is_defined {
            true => Ok(local),
            false => Err(format!("%{} is used but not defined", local.name)),
        };
        self.locals.into_iter().map(defined).collect()
    }
}
