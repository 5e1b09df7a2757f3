//! Finds the signatures that are the same bug as one, without comparing it with them all.

use std::collections::HashMap;

use super::{Signature, same_bug};

#[derive(Debug)]
pub struct SignatureIndex<T> {
    entries: Vec<(Signature, T)>,
    /// Positions in `entries`, under each of the identities that [`same_bug`] may compare.
    by_identity: HashMap<String, Vec<usize>>,
}

impl<T> Default for SignatureIndex<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_identity: HashMap::new() }
    }
}

impl<T> SignatureIndex<T> {
    pub fn insert(&mut self, signature: Signature, value: T) {
        for identity in identities(&signature) {
            self.by_identity.entry(identity).or_default().push(self.entries.len());
        }
        self.entries.push((signature, value));
    }

    /// In the order of insertion.
    pub fn signatures(&self) -> impl DoubleEndedIterator<Item = &Signature> + ExactSizeIterator {
        self.entries.iter().map(|(signature, _)| signature)
    }

    /// The measured matches come first, each kind in the order of insertion.
    pub fn same_bugs<'a>(&'a self, signature: &'a Signature) -> impl Iterator<Item = &'a T> {
        let positions =
            identities(signature).filter_map(|identity| self.by_identity.get(&identity)).flatten();
        let entries = positions.map(|&position| &self.entries[position]);
        entries.filter(|(other, _)| same_bug(signature, other)).map(|(_, value)| value)
    }
}

fn identities(signature: &Signature) -> impl Iterator<Item = String> + use<> {
    [signature.identity(), signature.unmeasured_identity()].into_iter().flatten()
}
