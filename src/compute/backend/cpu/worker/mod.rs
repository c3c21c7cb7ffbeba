//! One thread's part in a launch: it runs a plan's steps over blocks of lanes.
//!
//! Every `unsafe fn` here relies on the same things. The plan is well formed, so that a register is
//! written before it is read; each register in use points to a block of its elements; and `lanes`
//! is from 1 to the size of a block.

mod control;
mod indexed;
mod products;
mod rays;
mod rows;

use std::slice;
use std::sync::atomic::AtomicBool;

use super::code::{Frame, GRANULE, RESERVED_BYTES, WIDEST_STRIDE};
use super::isa::{CACHE_LINE, PREFETCH_BYTES};
use super::lanes;
use super::layout::{Layout, pitch, spacing};
use super::memory::Span;
use super::plan::{Generated, Map, Operand, Plan, Register, Step, TILE};
use super::routines::Call;
use super::scatter::Scatterer;
use super::view::{self, Held, Stream};
use crate::ir::Slot;

/// What the threads of a launch share.
#[derive(Clone, Copy)]
pub struct Common<'a> {
    pub plan: &'a Plan,
    pub layout: &'a Layout,
    /// Lanes in a block, a multiple of the plan's granule, and in the launch.
    pub block: usize,
    pub lanes: usize,
    pub buffers: &'a [Span],
    pub reused: &'a [bool],
    pub uniforms: &'a [u64],
    pub streams: &'a [Stream],
    /// How many bytes ahead each load prefetches.
    pub leads: &'a [usize],
    pub scatterers: &'a [Option<Scatterer>],
    pub cancel: &'a AtomicBool,
}

/// The lists that one step may use, each of a u32 for every lane of a block.
const LISTS: usize = 7;
/// The list for the indices of one element of a row.
const SHIFTED: usize = LISTS - 1;
/// Where the fast path gives up once it tends to again, so this many runs go without it.
const WARY_RUNS: u32 = 16;

/// From the right place on, this marks any number of lanes off from their padding.
static PRESENCE: [u32; TILE + GRANULE] = {
    let mut presence = [0; TILE + GRANULE];
    let mut lane = 0;
    while lane < TILE {
        presence[lane] = 1;
        lane += 1;
    }
    presence
};

pub struct Worker<'a> {
    common: Common<'a>,
    thread: usize,
    scratch: *mut u8,
    registers: Vec<*mut u8>,
    /// The memory of the streams, and the lanes that each has there.
    stream_memory: *mut u8,
    held: Vec<Held>,
    /// The elements of lanes from here on may not have been written yet.
    pub horizon: usize,
    /// This thread will write every lane from the block up to here, so padding may spill on them.
    pub owned: usize,
    /// What to add to a lane's number, wrapping, for its place in a buffer that is reused.
    pub shift: usize,
    first_lane: usize,
    /// The lanes of the innermost loop or case; they stand at the front of every register.
    lanes: usize,
    /// Whether every lane is where it began.
    in_place: bool,
    /// The free end of the stack of moved registers, and where those were.
    stack: *mut u8,
    moved: Vec<(Register, *mut u8)>,
    faults: u32,
    /// How many more runs go straight to their exact code.
    wary: u32,
}

impl<'a> Worker<'a> {
    pub fn scratch_bytes(plan: &Plan, layout: &Layout, block: usize) -> usize {
        let locals = layout.local_bytes_per_lane * pitch(block);
        Self::before_locals(plan, layout, block) + locals.next_multiple_of(CACHE_LINE)
    }

    fn before_locals(plan: &Plan, layout: &Layout, block: usize) -> usize {
        let for_lanes = (layout.bytes_per_lane + LISTS * size_of::<u32>()) * spacing(block);
        for_lanes.next_multiple_of(CACHE_LINE) + plan.code.as_ref().map_or(0, |it| it.scratch_bytes)
    }

    /// # Safety
    /// The worker alone uses `scratch`, which has [`Self::scratch_bytes`], and `stream_memory`.
    pub unsafe fn new(
        common: &Common<'a>,
        thread: usize,
        scratch: *mut u8,
        stream_memory: *mut u8,
    ) -> Self {
        let at = |offset: usize| scratch.wrapping_add(offset * spacing(common.block));
        let Plan { views, loads, stores, .. } = common.plan;
        let entries = common.plan.ahead(views.len() + loads.len() + stores.len()).index();
        let mut registers = vec![scratch; entries];
        let locals =
            scratch.wrapping_add(Self::before_locals(common.plan, common.layout, common.block));
        for (local, offset) in (0..).zip(&common.layout.locals) {
            registers[common.plan.local(local).index()] =
                locals.wrapping_add(offset * pitch(common.block));
        }
        for &(register, offset) in &common.layout.homes {
            registers[register.index()] = at(offset);
        }
        Self {
            common: *common,
            thread,
            scratch,
            registers,
            stream_memory,
            held: vec![Held::NOTHING; common.streams.len()],
            horizon: common.lanes,
            owned: 0,
            shift: 0,
            first_lane: 0,
            lanes: 0,
            in_place: true,
            stack: at(common.layout.stack),
            moved: Vec::new(),
            faults: 0,
            wary: 0,
        }
    }

    pub fn thread(&self) -> usize {
        self.thread
    }

    pub fn faults(&self) -> u32 {
        self.faults
    }

    pub fn bind(&mut self, register: Register, data: *mut u8) {
        self.registers[register.index()] = data;
    }

    /// # Safety
    /// The lanes are in the launch and no other thread has them. Reduced registers are bound.
    pub unsafe fn run_block(&mut self, first_lane: usize, lanes: usize) {
        let Common { plan, layout, streams, leads, .. } = self.common;
        (self.first_lane, self.lanes) = (first_lane, lanes);
        let padded = (lanes + plan.granule - 1) & !(plan.granule - 1);
        let is_direct = padded == lanes || first_lane + padded <= self.owned;
        let (for_loads, for_stores) = layout.staging.split_at(plan.loads.len());
        let mut ahead = plan.ahead(plan.views.len());
        // SAFETY: each buffer has the launch's lanes, and each staging place a block.
        unsafe {
            for ((&(register, slot), &staging), &lead) in
                plan.loads.iter().zip(for_loads).zip(leads)
            {
                let size = plan.size(register);
                let mut data = self.element(slot, first_lane);
                self.bind(ahead, data.wrapping_add(lead));
                ahead.0 += 1;
                if first_lane + padded > self.common.lanes {
                    let staging = self.at(staging);
                    staging.copy_from_nonoverlapping(data, lanes * size);
                    // What was there might be subnormal, and so slow to compute with.
                    staging.add(lanes * size).write_bytes(0, (padded - lanes) * size);
                    data = staging;
                }
                self.bind(register, data);
            }
            for (&(register, slot), &staging) in plan.stores.iter().zip(for_stores) {
                let data = self.element(slot, first_lane);
                self.bind(ahead, data.wrapping_add(PREFETCH_BYTES));
                ahead.0 += 1;
                self.bind(register, if is_direct { data } else { self.at(staging) });
            }
            match streams {
                [] => self.run(&plan.steps),
                _ => self.run_with_streams(padded),
            }
            for &(register, slot) in plan.stores.iter().filter(|_| !is_direct) {
                let size = plan.size(register);
                self.element(slot, first_lane).copy_from(self.data(register), lanes * size);
            }
        }
    }

    /// Where a lane's own element of a slot lies.
    #[inline(always)]
    pub fn element(&self, slot: Slot, lane: usize) -> *mut u8 {
        let Common { plan, buffers, reused, .. } = self.common;
        let shift = if reused.get(slot.index()) == Some(&true) { self.shift } else { 0 };
        buffers[slot.index()].data.at(lane.wrapping_add(shift) * plan.dtype(slot).size())
    }

    #[inline(never)]
    unsafe fn run_with_streams(&mut self, padded: usize) {
        let Common { plan, streams, .. } = self.common;
        // SAFETY: see the module. The streams' memory is this worker's.
        unsafe {
            let (mut block, held) = self.block(padded);
            streams.iter().zip(held).for_each(|(stream, held)| stream.begin(&mut block, held));
            self.run(&plan.steps);
            let (block, _) = self.block(padded);
            streams.iter().for_each(|stream| stream.end(&block));
        }
    }

    fn block(&mut self, padded: usize) -> (view::Block<'_>, &mut [Held]) {
        let block = view::Block {
            isa: self.common.plan.isa,
            lanes: self.first_lane..self.first_lane + self.lanes,
            padded,
            capacity: self.common.block,
            horizon: self.horizon,
            memory: self.stream_memory,
            registers: &mut self.registers,
            buffers: self.common.buffers,
        };
        (block, &mut self.held)
    }

    fn at(&self, offset: usize) -> *mut u8 {
        self.scratch.wrapping_add(offset * spacing(self.common.block))
    }

    fn list(&self, which: usize) -> *mut u32 {
        self.at(self.common.layout.bytes_per_lane + which * size_of::<u32>()).cast()
    }

    fn data(&self, register: Register) -> *mut u8 {
        self.registers[register.index()]
    }

    fn size(&self, register: Register) -> usize {
        self.common.plan.size(register)
    }

    /// The lanes of a register, until it is next written.
    unsafe fn read<'b, T>(&self, register: Register) -> &'b [T] {
        // SAFETY: see the module.
        unsafe { slice::from_raw_parts(self.data(register).cast(), self.lanes) }
    }

    /// The lanes of a register or a list, which the caller alone may then use.
    unsafe fn write<'b, T>(&self, data: *mut T) -> &'b mut [T] {
        // SAFETY: see the module.
        unsafe { slice::from_raw_parts_mut(data, self.lanes) }
    }

    /// The operand's value, if every lane has the same.
    unsafe fn agreed<T: Copy + Eq + Into<u64>>(&self, operand: Operand) -> Option<u64> {
        match operand {
            Operand::Uniform(uniform) => Some(self.common.uniforms[uniform as usize]),
            Operand::Varying(register) => {
                // SAFETY: see the module.
                lanes::common::<T>(self.common.plan.isa, unsafe { self.read(register) })
                    .map(Into::into)
            }
        }
    }

    unsafe fn run(&mut self, steps: &[Step]) {
        for step in steps {
            // SAFETY: see the module.
            unsafe {
                match step {
                    Step::Map(map) => self.map(map),
                    Step::Generated(it) => self.generated(it),
                    Step::Loop(it) => self.repeat(it),
                    Step::Switch(it) => self.switch(it),
                    _ => self.other(step),
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn map(&self, map: &Map) {
        let address = |operand| match operand {
            Operand::Varying(register) => self.data(register).cast_const(),
            Operand::Uniform(index) => (&raw const self.common.uniforms[index as usize]).cast(),
        };
        let [a, b, c] = map.operands;
        let is_uniform = |operand| matches!(operand, Operand::Uniform(_));
        let call = Call {
            target: self.data(map.target),
            operands: [address(a), address(b), address(c)],
            uniform: [is_uniform(a), is_uniform(b), is_uniform(c)],
            lanes: self.lanes,
        };
        // SAFETY: a block is whole chunks, and a step's target never shares an operand's memory.
        unsafe { (map.routine)(&call) }
    }

    #[inline(never)]
    unsafe fn generated(&mut self, it: &Generated) {
        let code = self.common.plan.code.as_ref().expect("the step is part of it");
        self.bind(
            self.common.plan.presence(),
            PRESENCE[TILE - self.lanes..].as_ptr().cast_mut().cast(),
        );
        let mut frame = Frame {
            start: 0,
            end: (self.lanes + it.stride - 1) & !(it.stride - 1),
            lanes: self.lanes,
            registers: self.registers.as_ptr(),
            uniforms: self.common.uniforms.as_ptr(),
            constants: code.constants.as_ptr(),
            buffers: self.common.buffers.as_ptr(),
            spills: self.list(LISTS).cast::<u8>().wrapping_add(RESERVED_BYTES),
            faults: 0,
            pitch: pitch(self.common.block),
            cancel: self.common.cancel,
            // The first stride is then full, and makes progress once the lanes have been packed.
            may_pause: if self.lanes > WIDEST_STRIDE { usize::MAX } else { 0 },
        };
        // SAFETY: see the module. The stride divides the granule, and the code's scratch follows
        // the lists.
        unsafe {
            match it.fast_path {
                Some(fast_path) if self.wary == 0 => {
                    frame.start = code.call(fast_path, &mut frame);
                    self.wary = if frame.start < frame.end { WARY_RUNS } else { 0 };
                }
                Some(_) => self.wary -= 1,
                None => {}
            }
            if frame.start < frame.end {
                code.call(it.exact, &mut frame);
            }
        }
        self.faults |= frame.faults as u32;
    }

    /// Kept out of `run`, whose frame is on the stack once for each level of nesting.
    #[inline(never)]
    unsafe fn other(&mut self, step: &Step) {
        let plan = self.common.plan;
        // SAFETY: see the module.
        unsafe {
            match *step {
                Step::Number { target, in_launch } => {
                    let first = if in_launch { self.first_lane as u32 } else { 0 };
                    let target = self.write(self.data(target).cast());
                    lanes::tabulate(plan.isa, target, |lane| first + lane as u32);
                }
                Step::Gather { target, place } => {
                    self.gather(target, place, self.read(place.index))
                }
                Step::GatherRow(ref row) => self.gather_row(row),
                Step::ScatterRow(ref row) => self.scatter_row(row),
                Step::Intersect(ref it) => self.intersect(it),
                Step::Product(ref it) => self.product(it),
                Step::AddOuter(ref it) => self.add_outer(it),
                Step::Scatter { value, place } => {
                    self.scatter(value, place, self.read(place.index))
                }
                Step::LoadLocal { target, cell } => self.load_local(target, cell),
                Step::StoreLocal { value, cell } => self.store_local(value, cell),
                Step::Fault { condition, site } => {
                    let found = self.agreed::<u8>(Operand::Varying(condition)) != Some(0);
                    self.faults |= u32::from(found) << site;
                }
                Step::Map(_) | Step::Generated(_) | Step::Loop(_) | Step::Switch(_) => {
                    unreachable!("`run` has these")
                }
            }
        }
    }
}
