//! Chooses how a launch moves each of its views.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::super::isa::CACHE_LINE;
use super::super::memory::Span;
use super::super::plan::{Plan, Viewing};
use super::super::transpose::columns_at_once;
use super::copy::{self, SHORT_RUN};
use super::grid::Grid;
use super::shuffle::Shuffle;
use super::{Column, LONG_RUN, Method, Stream, buffer_of};
use crate::error::{Result, ensure};

const RECENT_LAUNCHES: usize = 4;
/// A view that repeats within this many lanes is written out once.
const LONGEST_PERIOD: usize = 8192;
/// A transposed view is loaded this many runs at a time, to use whole cache lines of its buffer.
const PANEL_RUNS: usize = 16;
const LARGEST_PANEL_BYTES: usize = 1 << 20;
/// Fewer lanes do not repay making a [`Shuffle`].
const LANES_FOR_SHUFFLE: usize = 512;
/// With a larger stride, a block's elements are too far apart to fetch ahead as one stretch.
const LARGEST_PREFETCHED_STRIDE: isize = 64;

/// Shorter runs would make blocks too small, and longer ones seldom end within a block.
const RUNS_TO_CUT_AT: Range<usize> = LONG_RUN..8192;

/// The streams of a launch.
pub struct Streams {
    pub all: Vec<Stream>,
    /// What a thread needs for them.
    pub bytes: usize,
    /// No block should go past a multiple of this many lanes.
    pub run: Option<usize>,
    /// All that they were chosen from.
    key: Key,
}

type Key = SmallVec<[u64; 64]>;

/// The streams of a plan's last launches. To choose them takes as long as a small kernel runs, and a
/// loop launches the same ones over and over. It is never waited for, since the child of a fork may
/// inherit it locked.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<Arc<Streams>>>);

impl Recent {
    pub fn streams(
        &self,
        plan: &Plan,
        buffers: &[Span],
        params: &[u64],
        (lanes, block): (usize, usize),
    ) -> Result<Option<Arc<Streams>>> {
        if plan.views.is_empty() {
            return Ok(None);
        }
        let mut key = Key::from_slice(params);
        key.extend(buffers.iter().map(|it| it.len).chain([lanes, block]).map(|it| it as u64));
        let mut recent = self.0.try_lock();
        if let Some(known) = recent.iter().flat_map(|it| it.iter()).find(|it| it.key == key) {
            return Ok(Some(known.clone()));
        }
        let (all, bytes) = streams(plan, buffers, params, lanes, block)?;
        let streams = Arc::new(Streams { run: run_to_cut_at(&all, block), all, bytes, key });
        if let Some(recent) = &mut recent {
            recent.truncate(RECENT_LAUNCHES - 1);
            recent.push_front(streams.clone());
        }
        Ok(Some(streams))
    }
}

fn streams(
    plan: &Plan,
    buffers: &[Span],
    params: &[u64],
    lanes: usize,
    block: usize,
) -> Result<(Vec<Stream>, usize)> {
    let mut views = Vec::with_capacity(plan.views.len());
    for (index, it) in plan.views.iter().enumerate() {
        let grid = Grid::new(it.view, params, it.viewing != Viewing::Mask);
        let fits = it.viewing == Viewing::Index || grid.fits(buffer_of(it.viewing, buffers).len);
        ensure!(fits, Internal, "a view reaches beyond its buffer");
        let (register, share) = (it.register, share(&grid));
        let column =
            Column { register, is_own: it.is_own, home: 0, ahead: plan.ahead(index), share };
        let (size, columns) = (plan.size(register), [column].into_iter().collect());
        let method = Method::Runs;
        views.push(Stream { viewing: it.viewing, grid, size, columns, method });
    }
    views.sort_unstable_by(|a, b| (a.viewing, &a.grid).cmp(&(b.viewing, &b.grid)));
    views.iter_mut().for_each(|view| view.method = view.reuse(lanes, block));

    let mut streams = join_columns(views);
    let mut bytes = 0;
    for stream in &mut streams {
        let is_loaded = matches!(stream.viewing, Viewing::Load(_));
        if let (Method::Runs, [_], true) = (&stream.method, &stream.columns[..], is_loaded)
            && lanes >= LANES_FOR_SHUFFLE
            && let Some(shuffle) = Shuffle::new(plan.isa, &stream.grid, stream.size)
        {
            stream.method = Method::Shuffled(Box::new(shuffle));
        }
        let is_stored = matches!(stream.viewing, Viewing::Store(_));
        if let (Method::Runs, [_], false) = (&stream.method, &stream.columns[..], is_stored)
            && stream.grid.inner().size >= 4 * block
            && (stream.grid.inner().stride == 1 || stream.grid.inner().is_padded())
        {
            stream.method = Method::Stretches;
        }
        let held = if let Method::Periodic(held) | Method::Panels(held) = stream.method {
            held
        } else {
            0
        };
        for column in stream.columns.iter_mut().filter(|column| column.is_own) {
            column.home = bytes;
            // The slack takes what a last vector spills, and keeps columns out of one cache set.
            bytes += ((held + block) * stream.size).next_multiple_of(CACHE_LINE) + CACHE_LINE;
        }
    }
    Ok((streams, bytes))
}

/// The length of the runs at whose ends blocks should end, if that lets several views stay in their
/// buffers, as those of a stencil then do.
fn run_to_cut_at(streams: &[Stream], block: usize) -> Option<usize> {
    let runs = streams.iter().filter(|it| {
        matches!(it.method, Method::Runs | Method::Stretches) && it.viewing != Viewing::Index
    });
    let runs = runs.map(|it| it.grid.inner()).filter(|it| it.stride == 1 && !it.is_padded());
    let mut runs = runs.map(|it| it.size).filter(|it| RUNS_TO_CUT_AT.contains(it));
    let run = runs.next()?;
    (!run.is_multiple_of(block) && runs.any(|other| other == run)).then_some(run)
}

/// The views that interleave in a stretch of a buffer each fetch one part of it.
fn share(grid: &Grid) -> Option<usize> {
    let (inner, outer) = (grid.inner(), grid.outer());
    match inner.stride {
        1 if inner.size < 64 && outer.stride > 0 => {
            let share = grid.offset.rem_euclid(outer.stride) / inner.size as isize;
            (share < LARGEST_PREFETCHED_STRIDE).then_some(share as usize)
        }
        1..=LARGEST_PREFETCHED_STRIDE => Some(grid.offset.rem_euclid(inner.stride) as usize),
        _ => None,
    }
}

/// Joins sorted views of neighbouring columns, as many as one transposition moves.
fn join_columns(views: Vec<Stream>) -> Vec<Stream> {
    let mut followers = vec![0; views.len()];
    for at in (1..views.len()).rev() {
        if views[at].follows(&views[at - 1]) {
            followers[at - 1] = followers[at] + 1;
        }
    }
    let (mut streams, mut room) = (Vec::<Stream>::with_capacity(views.len()), 0);
    for (view, followers) in views.into_iter().zip(followers) {
        match streams.last_mut() {
            Some(last) if room > 0 => {
                last.columns.extend(view.columns);
                room -= 1;
            }
            _ => {
                // Whole rows of two or three columns have a quicker way.
                let stride = view.grid.inner().stride as usize;
                let left =
                    if stride < 4 { stride.max(1).min(followers + 1) } else { followers + 1 };
                room = columns_at_once(view.size, left) - 1;
                streams.push(view);
            }
        }
    }
    streams
}

impl Stream {
    fn follows(&self, other: &Self) -> bool {
        let inner = self.grid.inner();
        matches!(self.viewing, Viewing::Load(_) | Viewing::Store(_))
            && matches!((&self.method, &other.method), (Method::Runs, Method::Runs))
            && (self.viewing, self.grid.offset) == (other.viewing, other.grid.offset + 1)
            && (self.size >= 4 && inner.stride.abs() > 1 && inner.size >= SHORT_RUN)
            && self.grid.axes == other.grid.axes
    }

    /// Whether one load should serve several blocks.
    fn reuse(&self, lanes: usize, block: usize) -> Method {
        let (period, run) = (self.grid.period(), self.grid.inner().size);
        if matches!(self.viewing, Viewing::Store(_)) {
            return Method::Runs;
        }
        if period <= LONGEST_PERIOD && lanes >= 2 * (period + block) {
            return Method::Periodic(period);
        }
        let inner = self.grid.inner();
        if inner.stride == 0 && !inner.is_padded() && run >= 2 * block {
            return Method::Repeated;
        }
        let panel = (4 * block).div_ceil(run).next_multiple_of(PANEL_RUNS) * run;
        let pays = self.viewing != Viewing::Index
            && copy::is_transposed(&self.grid, self.size)
            && panel * self.size <= LARGEST_PANEL_BYTES;
        if pays { Method::Panels(panel.min(lanes)) } else { Method::Runs }
    }
}
