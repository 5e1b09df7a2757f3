//! What has been reached, by component.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::table::Table;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub total: Counts,
    /// Those that have to do with HLSL, or of which something was reached.
    pub components: BTreeMap<String, Counts>,
    /// By component, the functions that have to do with HLSL and were never entered.
    pub never_reached: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub functions: u64,
    pub functions_reached: u64,
    pub blocks: u64,
    pub blocks_reached: u64,
}

impl Summary {
    pub(super) fn of(tables: &[Table], is_reached: impl Fn(u32) -> bool) -> Self {
        let (mut total, mut next_block) = (Counts::default(), 0);
        // A name is reached if any of its overloads, instances or parts is.
        let mut components: BTreeMap<&str, (Counts, BTreeMap<&str, bool>)> = BTreeMap::new();
        for table in tables {
            for function in table.functions.iter().filter(|function| function.blocks > 0) {
                let reached =
                    (next_block..next_block + function.blocks).filter(|&it| is_reached(it)).count();
                next_block += function.blocks;
                let (counts, names) =
                    components.entry(&table.components[function.component as usize]).or_default();
                for counts in [counts, &mut total] {
                    counts.add(function.blocks.into(), reached as u64);
                }
                if let Some(name) = &function.name {
                    *names.entry(name).or_default() |= reached > 0;
                }
            }
        }
        let mut summary = Self { total, ..Self::default() };
        for (component, (counts, names)) in components {
            if counts.blocks_reached > 0 || !names.is_empty() {
                summary.components.insert(component.into(), counts);
            }
            let never: BTreeSet<_> =
                names.into_iter().filter(|it| !it.1).map(|it| it.0.into()).collect();
            if !never.is_empty() {
                summary.never_reached.insert(component.into(), never);
            }
        }
        summary
    }

    /// Takes in another of the same build. The counts are then lower bounds.
    pub fn include(&mut self, other: &Self) {
        self.total.raise_to(other.total);
        for (name, &counts) in &other.components {
            self.components.entry(name.clone()).or_insert(counts).raise_to(counts);
        }
        self.never_reached.retain(|component, names| {
            names.retain(|name| {
                other.never_reached.get(component).is_some_and(|it| it.contains(name))
            });
            !names.is_empty()
        });
    }
}

impl Counts {
    fn raise_to(&mut self, other: Self) {
        self.functions_reached = self.functions_reached.max(other.functions_reached);
        self.blocks_reached = self.blocks_reached.max(other.blocks_reached);
    }

    fn add(&mut self, blocks: u64, reached: u64) {
        self.functions += 1;
        self.functions_reached += u64::from(reached > 0);
        self.blocks += blocks;
        self.blocks_reached += reached;
    }
}
