//! Where the components of a type lie in a buffer.

use crate::numeric::Scalar;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// One for each component of the type, in order.
    pub components: Vec<Placement>,
    /// Bytes from one element of a buffer to the next.
    pub stride: u32,
    /// Another compiler's layout, where it is not this one, which is DXC's.
    pub disputed: Option<Box<Layout>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub offset: u32,
    pub scalar: Scalar,
    /// The lowest bit and the width of a bit-field within the scalar at `offset`.
    pub bits: Option<(u8, u8)>,
}
