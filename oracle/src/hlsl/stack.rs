//! The one array of cells that holds every variable and temporary of a group.

use super::number::Cell;

/// 256 MiB.
pub const MAX_CELLS: usize = 1 << 24;

/// A run of `width` components for each lane, somewhere on the [`Stack`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    start: usize,
    /// From one lane's run to the next. Zero if they all share one.
    stride: usize,
    pub width: usize,
}

impl Value {
    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }

    pub fn part(self, offset: usize, width: usize) -> Self {
        Self { start: self.start + offset, width, ..self }
    }

    #[inline]
    pub fn position(self, lane: usize, component: usize) -> usize {
        self.start + lane * self.stride + component
    }
}

/// Cells are reused without being cleared: a value holds something only in the lanes that were
/// active when it was made.
#[derive(Default)]
pub struct Stack {
    cells: Vec<Cell>,
    /// The first free cell. Lowering it frees those above.
    pub top: usize,
}

impl Stack {
    /// `None` if there is no room. A value made for one lane is uniform.
    pub fn push(&mut self, width: usize, lanes: usize) -> Option<Value> {
        let start = self.top;
        self.top = width.checked_mul(lanes)?.checked_add(start).filter(|&top| top <= MAX_CELLS)?;
        if self.top > self.cells.len() {
            self.cells.resize(self.top, Cell::UNINITIALISED);
        }
        Some(Value { start, stride: if lanes == 1 { 0 } else { width }, width })
    }

    #[inline]
    pub fn get(&self, value: Value, lane: usize, component: usize) -> Cell {
        self.cells[value.position(lane, component)]
    }

    #[inline]
    pub fn set(&mut self, value: Value, lane: usize, component: usize, cell: Cell) {
        self.cells[value.position(lane, component)] = cell;
    }

    pub fn run(&self, value: Value, lane: usize) -> &[Cell] {
        &self.cells[value.position(lane, 0)..][..value.width]
    }

    pub fn fill(&mut self, value: Value, lane: usize, cell: Cell) {
        self.cells[value.position(lane, 0)..][..value.width].fill(cell);
    }

    pub fn copy(&mut self, from: Value, to: Value, lane: usize) {
        let source = from.position(lane, 0);
        self.cells.copy_within(source..source + from.width, to.position(lane, 0));
    }
}
