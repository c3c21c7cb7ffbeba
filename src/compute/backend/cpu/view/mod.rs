//! Strided views. Their numbers come with each launch, so each launch chooses how to move them.
//!
//! Before a block's steps, every view that is read gets its lanes side by side in memory, and after
//! them every view that is written goes to its buffer. Lanes that lie in a row in the buffer stay
//! there. Views of neighbouring columns, such as `p[:, 0]`, `p[:, 1]` and `p[:, 2]`, move together.

mod choose;
mod copy;
mod grid;
mod shuffle;

use std::ops::Range;

use smallvec::SmallVec;

pub use self::choose::{Recent, Streams};
use self::grid::{Grid, Patch};
use self::shuffle::Shuffle;
use super::isa::{Isa, PREFETCH_BYTES};
use super::memory::{Shared, Span};
use super::plan::{Register, TILE, Viewing};
use super::transpose::Columns;

const LONG_RUN: usize = 256;

#[repr(align(64))]
struct Aligned<T>([T; TILE]);

/// A block that is all outside a view, and a mask that is all inside.
static ZEROS: Aligned<u64> = Aligned([0; TILE]);
static TRUE: Aligned<u8> = Aligned([1; TILE]);

/// One view, or those of a few neighbouring columns.
pub struct Stream {
    viewing: Viewing,
    grid: Grid,
    size: usize,
    columns: SmallVec<[Column; 4]>,
    method: Method,
}

struct Column {
    register: Register,
    /// Whether the register is this view's to place. One that is stored may lie elsewhere already.
    is_own: bool,
    /// Its memory, within a thread's for all the streams.
    home: usize,
    /// Generated code fetches as many bytes as the register has, from where this points.
    ahead: Register,
    /// Which of the stretches of that size, in the next block, it should fetch.
    share: Option<usize>,
}

enum Method {
    Runs,
    /// Runs of many blocks, which are located once for them all.
    Stretches,
    Shuffled(Box<Shuffle>),
    /// A run repeats one element, and is longer than a block. One fill serves all its blocks.
    Repeated,
    /// The first this many lanes, and a block more, serve every block.
    Periodic(usize),
    /// This many lanes are loaded at a time, from the start of a run.
    Panels(usize),
}

/// A block of lanes, and what its thread has for them.
pub struct Block<'a> {
    pub isa: Isa,
    pub lanes: Range<usize>,
    /// Steps may read and write this many lanes.
    pub padded: usize,
    /// The most lanes that any block has.
    pub capacity: usize,
    /// The elements of lanes from here on may not have been written yet.
    pub horizon: usize,
    pub memory: *mut u8,
    pub registers: &'a mut [*mut u8],
    pub buffers: &'a [Span],
}

/// The lanes that a stream has from an earlier block: in its memory, or from `data` on, `step` apart.
#[derive(Clone)]
pub struct Held {
    lanes: Range<usize>,
    data: *mut u8,
    step: usize,
}

impl Held {
    pub const NOTHING: Self = Self { lanes: 0..0, data: std::ptr::null_mut(), step: 0 };
}

fn buffer_of(viewing: Viewing, buffers: &[Span]) -> Span {
    match viewing {
        Viewing::Load(slot) | Viewing::Store(slot) => buffers[slot.index()],
        Viewing::Index | Viewing::Mask => Span { data: Shared(TRUE.0.as_ptr().cast_mut()), len: 1 },
    }
}

impl Stream {
    /// Where the block's lanes lie in the buffer, if steps can use them there.
    #[inline(always)]
    fn in_place(&self, block: &Block, patch: &Patch) -> Option<*mut u8> {
        let (start, lanes) = (patch.index as usize, block.lanes.len());
        if self.grid.inner().stride != 1 || patch.inside.len() < lanes {
            return None;
        }
        let buffer = buffer_of(self.viewing, block.buffers);
        let has_room = match self.viewing {
            Viewing::Load(_) => start + block.padded <= buffer.len,
            // What spills beyond the run might be another view's.
            Viewing::Store(_) => block.padded == lanes && self.columns[0].is_own,
            Viewing::Index | Viewing::Mask => false,
        };
        has_room.then_some(buffer.data.at(start.wrapping_mul(self.size)))
    }

    /// Lanes that need no filling, as most do in the view of one part of a concatenation.
    #[inline(always)]
    fn constant(&self, patch: &Patch, lanes: usize) -> Option<*const u8> {
        match patch.inside.len() {
            _ if patch.rows * patch.len < lanes => None,
            0 => Some(ZEROS.0.as_ptr().cast()),
            len => (len == patch.len && self.viewing == Viewing::Mask).then_some(TRUE.0.as_ptr()),
        }
    }

    /// The lanes from the block's first on that all lie in place, or are all the same constant.
    fn stretch(&self, block: &Block) -> Held {
        let first = block.lanes.start;
        let Patch { index, len, inside, .. } = self.grid.patch(first, block.horizon - first);
        let (count, data, step) = match self.viewing {
            Viewing::Store(_) | Viewing::Index => return Held::NOTHING,
            _ if inside.is_empty() => (len, ZEROS.0.as_ptr().cast::<u8>().cast_mut(), 0),
            _ if inside.start > 0 => (inside.start, ZEROS.0.as_ptr().cast::<u8>().cast_mut(), 0),
            Viewing::Mask => (inside.end, TRUE.0.as_ptr().cast_mut(), 0),
            Viewing::Load(_) if self.grid.inner().stride != 1 => return Held::NOTHING,
            Viewing::Load(slot) => {
                let data = block.buffers[slot.index()].data.at(index as usize * self.size);
                (inside.end, data, self.size)
            }
        };
        Held { lanes: first..first + count, data, step }
    }

    /// Places the registers, and fills those that are read.
    ///
    /// # Safety
    /// The block's memory is as large as [`Streams`] says, and is this thread's for the launch.
    #[inline(always)]
    pub unsafe fn begin(&self, block: &mut Block, held: &mut Held) {
        let (first, column) = (block.lanes.start, &self.columns[0]);
        if let Method::Stretches = self.method {
            let covers =
                |it: &Held| it.lanes.start <= first && first + block.padded <= it.lanes.end;
            if !covers(held) {
                *held = self.stretch(block);
            }
            if covers(held) {
                let data = held.data.wrapping_add((first - held.lanes.start) * held.step);
                block.registers[column.register.index()] = data;
                block.registers[column.ahead.index()] = data.wrapping_add(PREFETCH_BYTES);
                return;
            }
        }
        let held = &mut held.lanes;
        let home = block.memory.wrapping_add(column.home);
        let is_held = |lanes: &Range<usize>| held.start <= lanes.start && lanes.end <= held.end;
        // SAFETY: the caller vouches for the memory.
        let skipped = unsafe {
            match self.method {
                Method::Runs | Method::Stretches | Method::Shuffled(_) => {
                    return self.begin_anew(block);
                }
                Method::Periodic(period) => {
                    if held.end < period + block.padded {
                        *held = 0..period + block.padded;
                        self.load(block, held.clone(), home);
                    }
                    first % period
                }
                Method::Panels(panel) => {
                    if !is_held(&block.lanes) {
                        let start = first - first % self.grid.inner().size;
                        *held = start..block.horizon.min(start + panel);
                        self.load(block, held.clone(), home);
                    }
                    first - held.start
                }
                Method::Repeated => {
                    if !is_held(&block.lanes) {
                        let run = self.grid.patch(first, block.horizon - first).len;
                        let filled = run.min(block.capacity).max(block.lanes.len());
                        self.load(block, first..first + filled, home);
                        *held = first..first + if filled <= run { run } else { 0 };
                    }
                    0
                }
            }
        };
        let data = home.wrapping_add(skipped * self.size);
        block.registers[column.register.index()] = data;
        block.registers[column.ahead.index()] = data;
    }

    /// # Safety
    /// As for [`Self::begin`].
    #[inline(never)]
    unsafe fn begin_anew(&self, block: &mut Block) {
        let (first, lanes, inner) = (&self.columns[0], block.lanes.len(), self.grid.inner());
        let patch = self.grid.patch(block.lanes.start, lanes);
        if let Some(data) = self.in_place(block, &patch) {
            block.registers[first.register.index()] = data;
            block.registers[first.ahead.index()] = data.wrapping_add(PREFETCH_BYTES);
            return;
        }
        if let Some(data) = self.constant(&patch, lanes) {
            for column in &self.columns {
                block.registers[column.register.index()] = data.cast_mut();
                block.registers[column.ahead.index()] = data.cast_mut();
            }
            return;
        }
        // Long runs mostly lie one after another, so the next block is not worth locating.
        let next = match first.share {
            Some(_) if inner.size < LONG_RUN => self.grid.patch(block.lanes.end, 1).index,
            _ => patch.index.wrapping_add(inner.stride.wrapping_mul(lanes as isize)),
        };
        let buffer = buffer_of(self.viewing, block.buffers);
        let next = buffer.data.0.wrapping_offset(next.wrapping_mul(self.size as isize));
        for column in self.columns.iter().filter(|column| column.is_own) {
            let home = block.memory.wrapping_add(column.home);
            let ahead =
                column.share.map(|it| next.wrapping_add(it * block.lanes.len() * self.size));
            block.registers[column.register.index()] = home;
            block.registers[column.ahead.index()] = ahead.unwrap_or(home);
        }
        if !matches!(self.viewing, Viewing::Store(_)) {
            // SAFETY: the caller vouches for the memory.
            unsafe { self.load(block, block.lanes.clone(), block.memory.wrapping_add(first.home)) };
        }
    }

    /// # Safety
    /// The target has room for the lanes and a vector more. Several columns are placed already.
    unsafe fn load(&self, block: &Block, lanes: Range<usize>, target: *mut u8) {
        let (Self { grid, size, .. }, isa) = (self, block.isa);
        let buffer = buffer_of(self.viewing, block.buffers);
        // SAFETY: the grid fits the buffer, and the caller vouches for the target.
        unsafe {
            match &self.method {
                _ if self.viewing == Viewing::Index => {
                    copy::indices(isa, grid, lanes, target.cast())
                }
                _ if self.columns.len() > 1 => self.move_columns(block, false),
                Method::Shuffled(it) => it.load(isa, grid, *size, buffer, lanes, target),
                _ => copy::load(isa, grid, *size, buffer.data.0, lanes, target),
            }
        }
    }

    /// Stores the registers, if they are to be stored.
    ///
    /// # Safety
    /// The block's steps have run since [`Self::begin`].
    #[inline(always)]
    pub unsafe fn end(&self, block: &Block) {
        if matches!(self.viewing, Viewing::Store(_)) {
            // SAFETY: the caller vouches for it.
            unsafe { self.store(block) };
        }
    }

    /// # Safety
    /// As for [`Self::end`].
    unsafe fn store(&self, block: &Block) {
        let patch = self.grid.patch(block.lanes.start, block.lanes.len());
        if self.in_place(block, &patch).is_some() {
            return;
        }
        let (Self { grid, size, .. }, lanes) = (self, block.lanes.clone());
        let buffer = buffer_of(self.viewing, block.buffers);
        // SAFETY: the grid fits the buffer, and no other lanes have these elements.
        unsafe {
            match &self.columns[..] {
                [only] => {
                    let source = block.registers[only.register.index()];
                    copy::store(block.isa, grid, *size, buffer.data.0, lanes, source);
                }
                _ => self.move_columns(block, true),
            }
        }
    }

    /// # Safety
    /// The registers are placed.
    unsafe fn move_columns(&self, block: &Block, stores: bool) {
        let count = self.columns.len();
        let data = |at: usize| block.registers[self.columns[at.min(count - 1)].register.index()];
        let columns = &[0, 1, 2, 3].map(data)[..count];
        let all = Columns { isa: block.isa, size: self.size, columns, lanes: block.lanes.len() };
        let buffer = buffer_of(self.viewing, block.buffers);
        // SAFETY: each column's grid fits the buffer, and the caller vouches for the registers.
        unsafe { copy::move_columns(&self.grid, buffer.data.0, block.lanes.start, all, stores) };
    }
}
