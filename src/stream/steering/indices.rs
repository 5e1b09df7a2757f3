//! A compact list of positions. Thousands are kept, and they are most of what steering remembers.

#[derive(Default)]
pub struct Indices(Vec<u16>);

impl Indices {
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.iter().map(|&index| index.into())
    }

    pub fn extend(&mut self, more: impl Iterator<Item = usize>) {
        self.0.extend(more.map(|index| u16::try_from(index).expect("the models are bounded")));
        self.0.shrink_to_fit();
    }
}

impl FromIterator<usize> for Indices {
    fn from_iter<T: IntoIterator<Item = usize>>(indices: T) -> Self {
        let mut list = Self::default();
        list.extend(indices.into_iter());
        list
    }
}
