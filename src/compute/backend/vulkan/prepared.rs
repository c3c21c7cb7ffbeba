//! A sequence that is recorded into the host's command buffers.
//!
//! Each recording carries its own arguments, as data of `vkCmdUpdateBuffer`. So Tuff keeps nothing
//! for a frame, any number may be in flight, and a command buffer can be submitted again. The
//! recordings share the arena and the temporaries, and take turns with them through their barriers.

use std::sync::atomic::Ordering;

use ash::vk;
use hashbrown::HashMap;

use super::barrier;
use super::batch::{Batch, Room, fault_word};
use super::device::Vulkan;
use super::engine::Engine;
use super::host::not_null;
use super::image::{Direction, Image, Picture};
use super::interop::{Range, address_of, packed_bytes};
use super::pool::region;
use super::sequence::{Run, Sequence};
use crate::buffer::Buffer;
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, bail, ensure};

/// The most that one `vkCmdUpdateBuffer` takes.
const UPDATE_BYTES: usize = 1 << 16;

/// A placeholder that is an input or a result.
pub struct Port<'a> {
    /// What messages call it.
    pub name: String,
    pub placeholder: &'a Buffer,
    pub picture: Option<Picture>,
}

/// Where the host has a port.
#[derive(Clone, Copy)]
pub enum Argument {
    /// `room` is the bytes that the host allows from the offset on, if it says.
    Buffer {
        buffer: vk::Buffer,
        offset: u64,
        room: Option<u64>,
    },
    Image(Image),
}

struct PreparedPort {
    name: String,
    dtype: DType,
    bytes: u64,
    picture: Option<Picture>,
    /// Where the kernels find it, if the host's own memory will not do.
    stand_in: Option<Buffer>,
    /// It can stand in for a result that lies on an input.
    is_optional: bool,
}

pub struct Prepared {
    sequence: Sequence,
    /// Only for its arena and its fault word.
    batch: Batch,
    /// The inputs, and then the results.
    ports: Vec<PreparedPort>,
    inputs: usize,
    temporaries: Vec<Buffer>,
    arguments: Vec<u8>,
}

impl Vulkan {
    /// Ends the capture, and waits for the device. The placeholders are distinct.
    pub fn finish_prepared(
        &mut self,
        inputs: &[Port<'_>],
        outputs: &[Port<'_>],
    ) -> Result<Prepared> {
        let engine = &mut *self.engine()?;
        let all = || inputs.iter().chain(outputs);
        let sequence =
            engine.finish_capture(&all().map(|port| port.placeholder).collect::<Vec<_>>())?;
        let ports = all().enumerate().map(|(at, port)| {
            PreparedPort::new(engine, port, (at >= inputs.len()).then_some(inputs))
        });
        let ports = ports.collect::<Result<_>>()?;
        let temporaries = sequence
            .temporaries
            .iter()
            .map(|&bytes| engine.allocate(DType::U32, bytes as usize / 4));
        let temporaries = temporaries.collect::<Result<_>>()?;
        let room = sequence.room();
        // One more word, which stays 0, is the one that would stop loops.
        let room = Room { arena_bytes: room.arena_bytes + 4, fault_words: 1, ..room };
        let batch = Batch::with_room(&engine.stream.layout, room)?;
        batch.answers.word(fault_word(0)).store(0, Ordering::Relaxed);
        // Queued work may still write the constants, or use the memory that is now the
        // temporaries'.
        engine.stream.seal()?;
        engine.stream.sync()?;
        Ok(Prepared {
            sequence,
            batch,
            ports,
            inputs: inputs.len(),
            temporaries,
            arguments: Vec::new(),
        })
    }

    /// If it fails, it has recorded nothing.
    ///
    /// # Safety
    /// The handles are the device's or null, `commands` is recording, and images are as described.
    pub unsafe fn record(
        &mut self,
        prepared: &mut Prepared,
        commands: vk::CommandBuffer,
        given: &[Argument],
        scalars: &[Scalar],
    ) -> Result<()> {
        let engine = &*self.engine()?;
        not_null(commands, "VkCommandBuffer")?;
        // SAFETY: passed on from the caller.
        let (mut addresses, is_indirect) = unsafe { prepared.locate(engine, given) }?;
        let given = prepared.follow_images(given)?;
        let Prepared { sequence, batch, ports, inputs, temporaries, arguments } = prepared;
        addresses.extend(temporaries.iter().map(|buffer| region(buffer).address()));
        let stop_address = batch.arena.address + sequence.room().arena_bytes;
        let run =
            Run { addresses: &addresses, scalars, batch, has_one_fault_word: true, stop_address };
        sequence.arguments(&run, arguments);
        arguments.extend([0; 4]);

        let device = &engine.gpu.device;
        let transfer = |at: usize, direction| {
            let port = &ports[at];
            let Some(stand_in) =
                port.stand_in.as_ref().filter(|_| is_indirect[at] && port.bytes > 0)
            else {
                return;
            };
            let own = region(stand_in);
            // SAFETY: passed on from the caller; `locate` has checked the range.
            unsafe {
                match given[at] {
                    Argument::Image(image) => image.record(device, commands, direction, own),
                    Argument::Buffer { buffer, offset: dst_offset, .. } => {
                        let range =
                            vk::BufferCopy { src_offset: own.offset, dst_offset, size: port.bytes };
                        device.cmd_copy_buffer(commands, own.block.buffer, buffer, &[range]);
                    }
                }
            }
        };
        barrier::full(device, commands);
        for (offset, data) in (0..).step_by(UPDATE_BYTES).zip(arguments.chunks(UPDATE_BYTES)) {
            // SAFETY: the command buffer is recording, and the data is whole words that fit the
            // arena.
            unsafe { device.cmd_update_buffer(commands, batch.arena.buffer, offset, data) };
        }
        (0..*inputs).for_each(|at| transfer(at, Direction::Read));
        barrier::between_own(device, commands);
        sequence.record(batch, commands);
        if is_indirect[*inputs..].contains(&true) {
            barrier::between_own(device, commands);
            (*inputs..ports.len()).for_each(|at| transfer(at, Direction::Write));
        }
        barrier::full(device, commands);
        Ok(())
    }

    /// The faults of the recordings that have run since the last call. It does not wait.
    pub fn take_faults(&mut self, prepared: &Prepared) -> Result<u32> {
        let _in_use = self.engine()?;
        let word = prepared.batch.answers.word(fault_word(0));
        // Writing a 0 over a 0 could lose the fault of a recording that is running.
        Ok(if word.load(Ordering::Acquire) == 0 { 0 } else { word.swap(0, Ordering::AcqRel) })
    }
}

impl PreparedPort {
    /// A result is given the function's inputs.
    fn new(engine: &mut Engine, port: &Port<'_>, inputs: Option<&[Port<'_>]>) -> Result<Self> {
        let Buffer { dtype, len, .. } = *port.placeholder;
        let bytes = packed_bytes(engine, dtype, len)?;
        // Kernels read element 0 of an empty buffer, and may write the whole word that has an
        // element.
        let is_needed =
            port.picture.is_some() || len == 0 || (inputs.is_some() && dtype.size() < 4);
        let is_alike = |it: &Port<'_>| {
            it.picture.is_none() && (it.placeholder.dtype, it.placeholder.len) == (dtype, len)
        };
        let is_optional = !is_needed && inputs.is_some_and(|inputs| inputs.iter().any(is_alike));
        let stand_in =
            (is_needed || is_optional).then(|| engine.allocate(dtype, len)).transpose()?;
        Ok(Self {
            name: port.name.clone(),
            dtype,
            bytes,
            picture: port.picture,
            stand_in,
            is_optional,
        })
    }

    /// The address of the host's buffer, if the port has elements there.
    unsafe fn check(
        &self,
        engine: &Engine,
        argument: Argument,
        direction: Direction,
    ) -> Result<Option<u64>> {
        match (argument, self.picture) {
            (Argument::Buffer { .. }, None) if self.bytes == 0 => Ok(None),
            (Argument::Buffer { buffer, offset, room }, None) => {
                if let Some(room) = room.filter(|&room| room < self.bytes) {
                    bail!(InvalidArgument, "it takes {} bytes, and is given {room}", self.bytes);
                }
                let range = Range { buffer, offset, bytes: self.bytes };
                // SAFETY: passed on from the caller.
                unsafe { address_of(&engine.gpu, range, self.dtype) }.map(|it| Some(it + offset))
            }
            (Argument::Image(image), Some(picture)) => {
                ensure!(
                    image.picture == picture,
                    InvalidArgument,
                    "it was prepared for {picture}, and is {}",
                    image.picture
                );
                image.check(direction).map(|()| None)
            }
            (Argument::Image(_), None) => {
                bail!(InvalidArgument, "it was prepared as a buffer, and is an image")
            }
            (Argument::Buffer { .. }, Some(_)) => {
                bail!(InvalidArgument, "it was prepared as an image, and none is given")
            }
        }
    }
}

impl Prepared {
    pub fn dispatches(&self) -> usize {
        self.sequence.dispatches()
    }

    /// The arguments, where an image that is given again starts in the layout that its last copy
    /// left. Fails if two results are one image.
    fn follow_images(&self, given: &[Argument]) -> Result<Vec<Argument>> {
        let (mut given, mut last_uses) = (given.to_vec(), HashMap::new());
        for (at, argument) in given.iter_mut().enumerate() {
            let Argument::Image(image) = argument else { continue };
            let key = (image.image, image.mip_level, image.array_layer);
            if let Some((earlier, layout)) = last_uses.insert(key, (at, image.layouts[1])) {
                ensure!(
                    earlier < self.inputs,
                    InvalidArgument,
                    "{} and {} are the same level and layer of one image; give each result its own",
                    self.ports[earlier].name,
                    self.ports[at].name
                );
                image.layouts[0] = layout;
            }
        }
        Ok(given)
    }

    /// For each port, the address at which the kernels find it, and whether that is its stand-in's.
    unsafe fn locate(&self, engine: &Engine, given: &[Argument]) -> Result<(Vec<u64>, Vec<bool>)> {
        let mut ranges = Vec::with_capacity(given.len());
        let mut addresses = vec![0; given.len()];
        for (at, (port, &argument)) in self.ports.iter().zip(given).enumerate() {
            let direction = if at < self.inputs { Direction::Read } else { Direction::Write };
            let name = |error: Error| error.about(&port.name);
            // SAFETY: passed on from the caller.
            if let Some(start) = unsafe { port.check(engine, argument, direction) }.map_err(name)? {
                addresses[at] = start;
                ranges.push((start, start + port.bytes, at));
            }
        }

        let needs_stand_in = |port: &PreparedPort| port.stand_in.is_some() && !port.is_optional;
        let mut is_indirect: Vec<bool> = self.ports.iter().map(needs_stand_in).collect();
        // The input and the result that reach furthest so far, each with its end.
        let mut furthest: [Option<(u64, usize)>; 2] = [None; 2];
        ranges.sort_unstable();
        for (start, end, at) in ranges {
            let is_result = at >= self.inputs;
            let others = furthest.into_iter().flatten().filter(|other| other.0 > start);
            for (first, result) in others.map(|(_, other)| (other.min(at), other.max(at))) {
                if result >= self.inputs {
                    ensure!(
                        first < self.inputs && self.ports[result].stand_in.is_some(),
                        InvalidArgument,
                        "{} overlaps {}; a result may only take the place of an input of its type and size",
                        self.ports[result].name,
                        self.ports[first].name
                    );
                    is_indirect[result] = true;
                }
            }
            let own = &mut furthest[usize::from(is_result)];
            *own = (*own).max(Some((end, at)));
        }
        for (at, port) in self.ports.iter().enumerate().filter(|&(at, _)| is_indirect[at]) {
            addresses[at] = port.stand_in.as_ref().map_or(0, |buffer| region(buffer).address());
        }
        Ok((addresses, is_indirect))
    }
}
