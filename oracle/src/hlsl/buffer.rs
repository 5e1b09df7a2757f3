//! One buffer: bytes, and what is needed to check their use.

use std::collections::BTreeMap;
use std::ops::Range;

use hlslsmith_hlsl::case::{Dialect, Resource, ResourceKind};
use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::numeric::{Scalar, little_endian};
use hlslsmith_hlsl::typed::Placement;

use super::Reason;
use super::number::{Cell, Computed};
use super::race::{Actor, Shadows, Use};
use super::rules::Rules;

#[derive(Default)]
pub struct Buffer {
    /// Its resource in the pipeline and its place in that array. The push constants have none.
    pub source: Option<(usize, usize)>,
    pub bytes: Vec<u8>,
    /// Why the pipeline supplies nothing here, if it does not.
    pub missing: Option<Diagnostic>,
    /// Only a typed buffer has one.
    pub texel: Option<Texel>,
    pub writable: bool,
    pub counter: u32,
    pub counter_shadow: Shadows,
    several_groups: bool,
    /// The bytes that one shadow stands for: the size of the narrowest type.
    granule: usize,
    shadows: Shadows,
    /// Computed floats by offset. An optimiser may forward a store to a load and regroup across it.
    floats: BTreeMap<usize, (Scalar, Cell)>,
}

#[derive(Clone, Copy)]
pub struct Texel {
    pub channels: usize,
    pub channel_size: usize,
}

/// A scalar that lies within a buffer.
pub struct Span {
    pub bytes: Range<usize>,
    pub scalar: Scalar,
    bits: Option<(u8, u8)>,
}

impl Span {
    pub fn first_bit(&self) -> usize {
        self.bytes.start * 8 + self.bits.map_or(0, |(lowest, _)| lowest.into())
    }
}

impl Buffer {
    pub fn new(
        resource: &Resource,
        source: (usize, usize),
        dialect: Dialect,
        several_groups: bool,
    ) -> Self {
        let typed = matches!(resource.kind, ResourceKind::Buffer | ResourceKind::RWBuffer);
        let texel = Texel {
            channels: resource.buffer.channels as usize,
            channel_size: resource.buffer.format.size(),
        };
        Self {
            source: Some(source),
            bytes: resource.buffer.data[source.1].clone(),
            texel: typed.then_some(texel),
            writable: resource.kind.is_writable(),
            several_groups,
            granule: if dialect.native_16_bit { 2 } else { 4 },
            ..Self::default()
        }
    }

    pub fn push_constants(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), ..Self::default() }
    }

    pub fn missing(why: Diagnostic) -> Self {
        Self { missing: Some(why), ..Self::default() }
    }

    pub fn span(&self, start: usize, placement: Placement) -> Result<Span, Reason> {
        let size = placement.scalar.bits() as usize / 8;
        if start.saturating_add(size) > self.bytes.len() {
            return Err(Reason::BufferOutOfBounds);
        }
        Ok(Span { bytes: start..start + size, scalar: placement.scalar, bits: placement.bits })
    }

    pub fn read(&self, rules: &mut Rules, span: &Span) -> Computed {
        let word = self.word(span);
        if let Some((lowest, width)) = span.bits {
            return Ok(Cell::wrapped(span.scalar, word >> lowest, width.into()));
        }
        match self.floats.get(&span.bytes.start) {
            Some(&(scalar, cell)) if scalar == span.scalar && cell.bits(scalar) == word => Ok(cell),
            _ => rules.value_of(span.scalar, word),
        }
    }

    /// Returns whether the bytes changed.
    pub fn write(&mut self, rules: &mut Rules, span: &Span, cell: Cell) -> Result<bool, Reason> {
        let old = self.word(span);
        let new = rules.bits_of(span.scalar, cell)?;
        if cell.has_history() {
            self.floats.insert(span.bytes.start, (span.scalar, cell));
        }
        span.scalar.store(new, span.bits, &mut self.bytes[span.bytes.clone()]);
        Ok(self.word(span) != old)
    }

    pub fn actor(&self, lane: usize, group: u32, phase: u32) -> Actor {
        Actor { lane: lane as u32, group: self.several_groups.then_some(group), phase }
    }

    pub fn record(
        &mut self,
        rules: &mut Rules,
        span: &Span,
        actor: Actor,
        usage: Use,
    ) -> Result<(), Reason> {
        let shift = self.granule.trailing_zeros();
        (span.bytes.start >> shift..=(span.bytes.end - 1) >> shift)
            .try_for_each(|granule| self.shadows.record(rules, granule, actor, usage))
    }

    fn word(&self, span: &Span) -> u64 {
        little_endian(&self.bytes[span.bytes.clone()])
    }
}
