//! Runs a plan: takes all the memory that it will need, and then shares its lanes among threads.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use smallvec::SmallVec;

use super::code::{GRANULE, WINDOW};
use super::isa::{CACHE_LINE, IeeeMode, PREFETCH_BYTES};
use super::layout::{Layout, pitch};
use super::memory::{Allocation, Pool, Shared, Span};
use super::plan::{Plan, Reduced, Register, TILE};
use super::reduce::{Reducer, Tile, Tiling};
use super::scatter::Scatterer;
use super::threads::Threads;
use super::view::Streams;
use super::worker::{Common, Worker};
use crate::backend::Launch;
use crate::buffer::{Buffer, FaultReport};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::ir::{Access, Axis, ReductionLayout, Slot};

/// What a device lends to its launches.
pub struct Resources {
    pub pool: Arc<Pool>,
    pub threads: Threads,
    pub cancel: Arc<AtomicBool>,
}

pub fn data(buffer: &Buffer) -> *mut u8 {
    buffer.storage::<Allocation>().data()
}

/// Gives the faults that the launch found.
pub fn run(resources: &Resources, plan: &Plan, layout: &Layout, launch: &Launch) -> Result<u32> {
    let _mode = IeeeMode::enter();
    let lanes = launch.lanes;
    let threads = resources.threads.for_work((lanes as u64).saturating_mul(plan.cost) / 1000);
    let share = if threads.count() == 1 { lanes } else { lanes.div_ceil(threads.count() * 4) };
    let block = layout.block.min(share.next_power_of_two()).max(plan.granule);
    let pieces = launch.axis.map(|axis| Tiling::new(axis).pieces());
    // A costly kernel may have too few tiles to keep the threads busy, as a loss over 1,000 rays has.
    let has_few_tiles = threads.count() > 1 && lanes < 2 * threads.count() * TILE;
    let busy = pieces.filter(|_| !has_few_tiles).unwrap_or(lanes.div_ceil(block));
    let threads = threads.at_most(busy);
    let mut prepared = Prepared::new(resources, (plan, layout), launch, threads, block)?;
    // Blocks that end with a view's runs would pad into their neighbours' terms.
    let is_staged = has_few_tiles && pieces.is_some() && prepared.run.is_none();
    if is_staged {
        prepared.stage_terms(&resources.pool)?;
    }
    let (axis, pieces) = (launch.axis.filter(|_| !is_staged), pieces.filter(|_| !is_staged));
    // Where pieces are consecutive lanes, how many each has.
    let piece_lanes = match axis.map(Axis::reduction_layout) {
        None => Some(prepared.run.unwrap_or(block)),
        Some(ReductionLayout::Whole) => Some(TILE),
        Some(_) => None,
    };
    let pieces = pieces.unwrap_or(lanes.div_ceil(piece_lanes.unwrap_or(block)));

    let faults = AtomicU32::new(0);
    let goes_on = || {
        let is_cancelled = resources.cancel.load(Ordering::Relaxed);
        if is_cancelled {
            faults.fetch_or(FaultReport::CANCELLED, Ordering::Relaxed);
        }
        !is_cancelled
    };
    threads.share(pieces, &|thread, queue| {
        // SAFETY: each thread has its own number, and its own pieces of the lanes.
        unsafe {
            let mut worker = prepared.worker(thread);
            let pieces = queue
                .batches()
                .flat_map(|batch| batch.clone().map(move |piece| (piece, batch.end)));
            for (piece, end) in pieces.take_while(|_| goes_on()) {
                let start = |piece: usize| piece_lanes.map_or(0, |it| lanes.min(piece * it));
                worker.owned = start(end);
                match prepared.tiling.filter(|_| !is_staged) {
                    Some(tiling) => prepared.reduce_tiles(&mut worker, tiling.tiles(piece)),
                    None => prepared.run_lanes(&mut worker, start(piece)..start(piece + 1)),
                }
            }
            faults.fetch_or(worker.faults(), Ordering::Relaxed);
        }
    });
    let Prepared { tiling, reducers, scatterers, .. } = &prepared;
    // SAFETY: every thread has finished.
    unsafe {
        if is_staged {
            prepared.reduce_staged_terms();
        }
        tiling.iter().for_each(|tiling| reducers.iter().for_each(|it| it.finish(tiling)));
        scatterers.iter().flatten().for_each(|it| it.finish(resources.threads));
    }
    Ok(faults.into_inner())
}

/// A launch that has been checked, and has all its memory.
pub struct Prepared<'a> {
    plan: &'a Plan,
    layout: &'a Layout,
    cancel: &'a AtomicBool,
    block: usize,
    /// No block goes past a multiple of this many lanes.
    run: Option<usize>,
    lanes: usize,
    buffers: SmallVec<[Span; 16]>,
    _short_tables: Vec<[u32; WINDOW]>,
    uniforms: Vec<u64>,
    streams: Option<Arc<Streams>>,
    /// How many bytes ahead each load prefetches.
    leads: SmallVec<[usize; 8]>,
    /// In a chain, for each slot: whether every tile takes the same place in its buffer.
    pub reused: Vec<bool>,
    tiling: Option<Tiling>,
    reducers: Vec<Reducer>,
    /// If not empty: every lane's term for each reduction, which is joined once all have run.
    staged_terms: Vec<Allocation>,
    scatterers: Vec<Option<Scatterer>>,
    /// Each thread's part is the worker's own, the streams' memory and a tile for each reduction.
    scratch: Allocation,
    scratch_bytes: usize,
    streams_at: usize,
    tiles_at: usize,
    tile_bytes: usize,
}

impl<'a> Prepared<'a> {
    pub fn new(
        Resources { pool, cancel, .. }: &'a Resources,
        (plan, layout): (&'a Plan, &'a Layout),
        launch: &Launch,
        threads: Threads,
        block: usize,
    ) -> Result<Self> {
        check(plan, launch)?;
        for local in &plan.locals {
            let fits = i32::try_from(local.len as usize * pitch(block)).is_ok();
            ensure!(fits, OutOfMemory, "each lane needs an array of {} elements", local.len);
        }
        let (lanes, tiling) = (launch.lanes, launch.axis.map(Tiling::new));
        let span = |buffer: &&Buffer| Span { data: Shared(data(buffer)), len: buffer.len };
        let mut buffers: SmallVec<[Span; 16]> = launch.buffers.iter().map(span).collect();
        let _short_tables = pad_short_tables(plan, &mut buffers);
        let mut reducers = Vec::with_capacity(plan.reductions.len());
        for reduction in &plan.reductions {
            let (Access::Reduce(combine), Some(tiling)) =
                (plan.slots[reduction.slot.index()].access, &tiling)
            else {
                unreachable!("a reduction has its own kind of slot, and an axis");
            };
            let (kind, output) =
                ((plan.dtype(reduction.slot), combine), buffers[reduction.slot.index()]);
            reducers.push(Reducer::new(pool, plan.isa, tiling, kind, output.data.0)?);
        }
        let streams = layout.recent.streams(plan, &buffers, launch.params, (lanes, block))?;
        let widest = plan.reductions.iter().map(|it| plan.dtype(it.slot).size()).max();
        let tile_bytes = (lanes.min(TILE) + GRANULE) * widest.unwrap_or(0);
        // The extra lines keep the tiles out of one cache set.
        let tile_bytes = tile_bytes.next_multiple_of(CACHE_LINE) + 5 * CACHE_LINE;
        let streams_at = Worker::scratch_bytes(plan, layout, block);
        let tiles_at = streams_at + streams.as_ref().map_or(0, |it| it.bytes);
        let scratch_bytes = tiles_at + plan.reductions.len() * tile_bytes;
        Ok(Self {
            leads: SmallVec::from_elem(PREFETCH_BYTES, plan.loads.len()),
            run: streams.as_ref().and_then(|it| it.run),
            scratch: pool.allocate(threads.count(), scratch_bytes)?,
            scatterers: scatterers(pool, plan, &buffers, threads, lanes),
            uniforms: uniforms(plan, &buffers, launch.params),
            plan,
            layout,
            cancel,
            block,
            lanes,
            buffers,
            _short_tables,
            streams,
            reused: Vec::new(),
            tiling,
            reducers,
            staged_terms: Vec::new(),
            scratch_bytes,
            streams_at,
            tiles_at,
            tile_bytes,
        })
    }

    pub fn prefetch_lanes_ahead(&mut self, load: usize, lanes: usize) {
        self.leads[load] = lanes * self.plan.size(self.plan.loads[load].0);
    }

    fn scratch(&self, thread: usize, offset: usize) -> *mut u8 {
        self.scratch.data().wrapping_add(thread * self.scratch_bytes + offset)
    }

    /// # Safety
    /// No other worker has this number, which is below the number of threads.
    pub unsafe fn worker(&self, thread: usize) -> Worker<'_> {
        let Self { plan, layout, cancel, block, lanes, .. } = *self;
        let Self { buffers, reused, uniforms, streams, leads, scatterers, .. } = self;
        let common = Common {
            plan,
            layout,
            block,
            lanes,
            buffers,
            reused,
            uniforms,
            streams: streams.as_ref().map_or(&[], |it| &it.all),
            leads,
            scatterers,
            cancel,
        };
        // SAFETY: that part of the scratch is the thread's, and `check` has seen the buffers.
        unsafe {
            Worker::new(
                &common,
                thread,
                self.scratch(thread, 0),
                self.scratch(thread, self.streams_at),
            )
        }
    }

    /// Runs the lanes of some of the launch's `count` rows, and finishes each row's own reductions.
    /// In a buffer that is reused, they lie from row `home` on.
    ///
    /// # Safety
    /// The worker is this launch's, and no other has those rows.
    pub unsafe fn run_rows(
        &self,
        worker: &mut Worker,
        rows: Range<usize>,
        count: usize,
        home: usize,
    ) {
        let [start, end] = [rows.start, rows.end].map(|row| self.lanes / count * row);
        worker.shift = (self.lanes / count * home).wrapping_sub(start);
        (worker.horizon, worker.owned) = (end, if self.tiling.is_some() { 0 } else { end });
        // SAFETY: the caller vouches for it.
        unsafe {
            if let Some(tiling) = self.tiling.filter(Tiling::is_across_rows) {
                return self.reduce_tiles(worker, tiling.tiles_among(start..end));
            }
            if let Some(tiling) = self.tiling.map(|tiling| tiling.part(rows, count)) {
                let tiles = (0..tiling.pieces()).flat_map(|piece| tiling.tiles(piece));
                self.reduce_tiles(worker, tiles);
                return self.reducers.iter().for_each(|reducer| reducer.finish(&tiling));
            }
            self.run_lanes(worker, start..end);
        }
    }

    /// Runs the lanes block by block. Their terms for reductions are staged, or go to the start of the tiles.
    ///
    /// # Safety
    /// The worker is this launch's, and no other has those lanes. Unstaged terms fit a tile.
    unsafe fn run_lanes(&self, worker: &mut Worker, lanes: Range<usize>) {
        let mut first = lanes.start;
        while first < lanes.end {
            for (index, reduction) in self.plan.reductions.iter().enumerate() {
                if let Reduced::Computed(register) = reduction.source {
                    let (terms, done) = match self.staged_terms.get(index) {
                        Some(all) => (all.data(), first),
                        None => (self.tile(worker, index), first - lanes.start),
                    };
                    worker.bind(register, terms.wrapping_add(done * self.plan.size(register)));
                }
            }
            let room = self.run.map_or(self.block, |run| self.block.min(run - first % run));
            let count = room.min(lanes.end - first);
            // SAFETY: the caller vouches for the lanes, and a tile has room for their padding.
            unsafe { worker.run_block(first, count) };
            first += count;
        }
    }

    fn tile(&self, worker: &Worker, reduction: usize) -> *mut u8 {
        self.scratch(worker.thread(), self.tiles_at + reduction * self.tile_bytes)
    }

    fn stage_terms(&mut self, pool: &Arc<Pool>) -> Result<()> {
        for reduction in &self.plan.reductions {
            let size = self.plan.dtype(reduction.slot).size();
            self.staged_terms.push(pool.allocate(self.lanes + GRANULE, size)?);
        }
        Ok(())
    }

    /// Joins the staged terms tile by tile, so the bits are those of a launch that stages none.
    ///
    /// # Safety
    /// Every thread has finished.
    unsafe fn reduce_staged_terms(&self) {
        let Some(tiling) = &self.tiling else { return };
        for (index, (reduction, reducer)) in
            self.plan.reductions.iter().zip(&self.reducers).enumerate()
        {
            let terms = match reduction.source {
                Reduced::Computed(_) => self.staged_terms[index].data(),
                Reduced::Loaded(slot) => self.buffers[slot.index()].data.0,
            };
            let size = self.plan.dtype(reduction.slot).size();
            for tile in (0..tiling.pieces()).flat_map(|piece| tiling.tiles(piece)) {
                // SAFETY: each lane has a term, and a piece's tiles come in order.
                unsafe { reducer.absorb(&tile, terms.add(tile.first_lane * size)) };
            }
        }
    }

    /// Finishes the reductions that go across the rows.
    ///
    /// # Safety
    /// Every row has run.
    pub unsafe fn finish_rows(&self) {
        if let Some(tiling) = self.tiling.filter(Tiling::is_across_rows) {
            // SAFETY: the caller vouches for it.
            self.reducers.iter().for_each(|reducer| unsafe { reducer.finish(&tiling) });
        }
    }

    /// # Safety
    /// The worker is this launch's, and it takes all the tiles of these tiles' pieces, in order.
    unsafe fn reduce_tiles(&self, worker: &mut Worker, tiles: impl Iterator<Item = Tile>) {
        let plan = self.plan;
        for tile in tiles {
            if !plan.steps.is_empty() || !plan.views.is_empty() {
                // SAFETY: the tile's lanes are this thread's.
                unsafe { self.run_lanes(worker, tile.first_lane..tile.first_lane + tile.lanes()) };
            }
            for (index, (reduction, reducer)) in
                plan.reductions.iter().zip(&self.reducers).enumerate()
            {
                let values = match reduction.source {
                    Reduced::Computed(_) => self.tile(worker, index),
                    Reduced::Loaded(slot) => worker.element(slot, tile.first_lane),
                };
                // SAFETY: those are the tile's values, and a piece's tiles come in order.
                unsafe { reducer.absorb(&tile, values) };
            }
        }
    }
}

/// The steps trust these, so a mistake in them must not get that far.
fn check(plan: &Plan, launch: &Launch) -> Result<()> {
    let fits = |(_, slot): &(Register, Slot)| launch.buffers[slot.index()].len >= launch.lanes;
    let results = launch.axis.map_or(0, |axis| axis.outer * axis.inner);
    let matches = plan.slots.iter().map(|it| it.dtype).eq(launch.buffers.iter().map(|it| it.dtype))
        && plan.loads.iter().chain(&plan.stores).all(fits)
        && plan.reductions.iter().all(|it| launch.buffers[it.slot.index()].len >= results)
        && launch.axis.is_none_or(|axis| results * axis.length == launch.lanes);
    ensure!(matches, Internal, "a launch's buffers do not match its kernel");
    Ok(())
}

/// Points each table that is shorter than generated code's window at a longer copy.
fn pad_short_tables(plan: &Plan, buffers: &mut [Span]) -> Vec<[u32; WINDOW]> {
    let is_short = |slot: &&Slot| {
        plan.code.is_some() && plan.dtype(**slot).size() == 4 && buffers[slot.index()].len < WINDOW
    };
    let short: SmallVec<[&Slot; 8]> = plan.gathered.iter().filter(is_short).collect();
    let mut copies = vec![[0; WINDOW]; short.len()];
    for (slot, copy) in short.into_iter().zip(&mut copies) {
        let Span { data, len } = &mut buffers[slot.index()];
        let copy = copy.as_mut_ptr().cast::<u8>();
        // SAFETY: both have that many elements, and the launch does not write to a table.
        unsafe { copy.copy_from_nonoverlapping(data.0, *len * size_of::<u32>()) };
        *data = Shared(copy);
    }
    copies
}

fn uniforms(plan: &Plan, buffers: &[Span], params: &[u64]) -> Vec<u64> {
    let mut values = plan.uniforms.initial.clone();
    values[..params.len()].copy_from_slice(params);
    for &(target, slot, index) in &plan.uniforms.elements {
        let (dtype, buffer) = (plan.dtype(slot), buffers[slot.index()]);
        let (index, size) = (values[index as usize] as usize, dtype.size());
        if index < buffer.len {
            // SAFETY: the buffer has the element, and the launch does not write to it.
            let bytes = unsafe { std::slice::from_raw_parts(buffer.data.at(index * size), size) };
            values[target as usize] = Scalar::from_bytes(dtype, bytes).bits;
        }
    }
    for computed in &plan.uniforms.computed {
        let operands = computed.operands.map(|uniform| values[uniform as usize]);
        values[computed.target as usize] = computed.operation.fold(operands);
    }
    values
}

/// One entry for each slot, or none if nothing is scattered.
fn scatterers(
    pool: &Arc<Pool>,
    plan: &Plan,
    buffers: &[Span],
    threads: Threads,
    lanes: usize,
) -> Vec<Option<Scatterer>> {
    if !plan.slots.iter().any(|slot| matches!(slot.access, Access::Scatter(_))) {
        return Vec::new();
    }
    let slots = plan.slots.iter().zip(buffers).zip(&plan.scatters_per_lane);
    let scatterers = slots.map(|((slot, buffer), &scatters)| {
        let Access::Scatter(combine) = slot.access else { return None };
        let (kind, target) = ((slot.dtype, combine), (buffer.data.0, buffer.len));
        let updates = lanes.saturating_mul(scatters);
        Some(Scatterer::new(pool, plan.isa, kind, target, threads.count(), updates))
    });
    scatterers.collect()
}
