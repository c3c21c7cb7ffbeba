//! Runs a chain of launches over the same rows, a tile of rows at a time.
//!
//! Softmax, say, takes the maximum of each row, then the sum of exponentials, and then the
//! quotients. One after another, each launch would read the whole array from memory. Here a thread
//! takes a few rows through all three while they are in its cache.

use std::sync::atomic::{AtomicU32, Ordering};

use hashbrown::{HashMap, HashSet};

use super::code::{GRANULE, WINDOW};
use super::isa::IeeeMode;
use super::launch::{Prepared, Resources, data};
use super::layout::Layout;
use super::plan::{Plan, TILE};
use super::reduce::{Tiling, lcm};
use crate::backend::Launch;
use crate::buffer::{Buffer, FaultReport};
use crate::error::Result;
use crate::ir::{Access, Axis};

/// What a tile's rows should take in all the buffers: a safe share of the second-level cache.
const TILE_BYTES: usize = 256 << 10;
/// With fewer tiles for each, threads would wait too long for the last.
const TILES_PER_THREAD: usize = 4;

pub type Link<'a> = (&'a (Plan, Layout), &'a Launch<'a>);

/// Gives each launch's faults, or `None` if they are better run one after another.
pub fn run<'a>(
    resources: &'a Resources,
    links: &[Link<'a>],
    rows: usize,
    temporaries: &[&Buffer],
) -> Result<Option<Vec<u32>>> {
    let work =
        links.iter().map(|((plan, _), it)| (it.lanes as u64).saturating_mul(plan.cost) / 1000);
    let threads = resources.threads.for_work(work.fold(0, u64::saturating_add));
    let Some((tile, share)) = rows_in_tile(links, rows, threads.count()) else { return Ok(None) };

    let _mode = IeeeMode::enter();
    let prepare = |&((plan, layout), launch): &Link<'a>| {
        let lanes = launch.lanes / rows * tile;
        let block = layout.block.min(lanes.next_power_of_two()).max(plan.granule);
        let mut prepared = Prepared::new(resources, (plan, layout), launch, threads, block)?;
        // Each thread keeps all its tiles of a temporary in one place, which so stays in its cache.
        // The spare tile takes the padding that the last thread reads.
        let has_room = lanes >= GRANULE && (threads.count() + 1) * tile <= rows;
        let is_temporary = |buffer: &&Buffer| temporaries.iter().any(|it| data(it) == data(buffer));
        prepared.reused = launch.buffers.iter().map(|it| has_room && is_temporary(it)).collect();
        Ok(prepared)
    };
    let mut launches = links.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    for (launch, load) in second_reads(links) {
        launches[launch].prefetch_lanes_ahead(load, links[launch].1.lanes / rows * tile);
    }
    let faults: Vec<_> = links.iter().map(|_| AtomicU32::new(0)).collect();
    threads.share(rows.div_ceil(share), &|thread, queue| {
        // SAFETY: each thread has its own number.
        let workers = launches.iter().map(|it| unsafe { it.worker(thread) });
        let (mut workers, mut cancelled): (Vec<_>, _) = (workers.collect(), 0);
        let tiles_of = |item: usize| {
            let end = rows.min((item + 1) * share);
            (item * share..end).step_by(tile).map(move |first| first..end.min(first + tile))
        };
        let home = thread * tile;
        for tile in queue.items().flat_map(tiles_of) {
            if resources.cancel.load(Ordering::Relaxed) {
                cancelled = FaultReport::CANCELLED;
                break;
            }
            for (launch, worker) in launches.iter().zip(&mut workers) {
                // SAFETY: the rows are this thread's, and earlier launches have finished them.
                unsafe { launch.run_rows(worker, tile.clone(), rows, home) };
                // What follows a loop that was stopped has read values that mean nothing.
                cancelled |= worker.faults() & FaultReport::CANCELLED;
            }
        }
        for (faults, worker) in faults.iter().zip(&workers) {
            faults.fetch_or(worker.faults() | cancelled, Ordering::Relaxed);
        }
    });
    // SAFETY: every thread has finished. After a cancellation the results mean nothing anyway.
    launches.iter().for_each(|launch| unsafe { launch.finish_rows() });
    Ok(Some(faults.into_iter().map(AtomicU32::into_inner).collect()))
}

/// The rows that go through the chain together, and those that a thread takes at once.
/// The launch and the load that read each input of the chain for the second time. They find it in
/// the cache, so they fetch the next tile instead, which the first launch would have to wait for.
fn second_reads(links: &[Link]) -> Vec<(usize, usize)> {
    let (mut reads, mut found) = (HashMap::<_, usize>::new(), Vec::new());
    for (index, ((plan, _), launch)) in links.iter().enumerate() {
        for (load, (_, slot)) in plan.loads.iter().enumerate() {
            let count = reads.entry(data(launch.buffers[slot.index()])).or_default();
            *count += 1;
            found.extend((*count == 2).then_some((index, load)));
        }
        // What the chain writes is no input.
        let written =
            plan.slots.iter().zip(launch.buffers).filter(|it| it.0.access != Access::Read);
        reads.extend(written.map(|(_, buffer)| (data(buffer), 2)));
    }
    found
}

fn rows_in_tile(links: &[Link], rows: usize, threads: usize) -> Option<(usize, usize)> {
    let (mut tile_grain, mut share_grain) = (1, 1);
    let (mut used, mut written, mut bytes) = (HashSet::new(), HashSet::new(), 0);
    for ((plan, _), launch) in links {
        let along = |axis: Axis| if axis.outer == 1 { axis.length } else { axis.outer };
        if rows < 2 || !launch.axis.map_or(launch.lanes, along).is_multiple_of(rows) {
            return None;
        }
        // A sum across the rows keeps its order if one thread takes each of its pieces.
        if let Some(tiling) = launch.axis.map(Tiling::new).filter(Tiling::is_across_rows) {
            let [tile, share] = tiling.grains(rows);
            (tile_grain, share_grain) = (lcm(tile_grain, tile), lcm(share_grain, share));
            if share_grain > rows {
                return None;
            }
        }
        // These are read before any tile runs.
        let is_short = |slot: &&crate::ir::Slot| launch.buffers[slot.index()].len < WINDOW;
        let elements = plan.uniforms.elements.iter().map(|(_, slot, _)| slot);
        let mut early = elements.chain(plan.gathered.iter().filter(is_short));
        if early.any(|slot| written.contains(&data(launch.buffers[slot.index()]))) {
            return None;
        }
        for (slot, buffer) in plan.slots.iter().zip(launch.buffers) {
            let is_new = used.insert(data(buffer));
            bytes += usize::from(is_new) * buffer.len * buffer.dtype.size();
            match slot.access {
                Access::Read => {}
                Access::Scatter(_) => return None,
                // Other tiles may still need what the buffer held for an earlier launch.
                _ if !is_new => return None,
                _ => _ = written.insert(data(buffer)),
            }
        }
    }
    let widest = links.iter().map(|(_, launch)| launch.lanes / rows).max()?;
    let cached = (TILE_BYTES / bytes.div_ceil(rows).max(1)).max(1);
    let tile = cached.min(rows / (TILES_PER_THREAD * threads));
    // Whole granules of rows spare every launch a ragged block.
    let tile = if tile >= GRANULE { tile - tile % GRANULE } else { 1 << tile.checked_ilog2()? };
    let tile = tile.next_multiple_of(tile_grain);
    let share = tile.next_multiple_of(share_grain);
    (links.len() > 1 && tile * widest >= TILE && rows / share >= threads).then_some((tile, share))
}
