//! Acceleration structures, for ray queries. One is built over the leaves of a tree when a kernel
//! first searches it, and lasts as long as the tree's buffer and its contents.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::khr::acceleration_structure::Device;
use ash::vk::{self, AccelerationStructureTypeKHR as Level, GeometryTypeKHR};

use super::compiler::Routine;
use super::engine::{Engine, Work, binding};
use super::gpu::Gpu;
use super::pool::{Storage, region};
use super::shader::ray_query::{BOX_BYTES, CORNER_BYTES, HEADER_BYTES};
use crate::buffer::{Buffer, Loan};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::ir::rays::{RECORD, WIDTH};

/// What a structure needs, and the most that a device may ask of scratch memory.
const ALIGNMENT: u64 = 256;
const INSTANCE_BYTES: u64 = size_of::<vk::AccelerationStructureInstanceKHR>() as u64;

pub struct Structure {
    /// A command that uses the memory must keep these.
    pub handles: Loan,
    /// The header that shaders read, the one instance, and the two levels.
    pub memory: Buffer,
    /// The epoch in which the tree had last been written.
    written: u64,
}

struct Handles {
    gpu: Arc<Gpu>,
    functions: Device,
    made: Vec<vk::AccelerationStructureKHR>,
}

impl Handles {
    /// Gives the new structure's address.
    fn add(&mut self, level: Level, memory: &Buffer, offset: u64, size: u64) -> Result<u64> {
        let buffer = region(memory).block.buffer;
        let info = vk::AccelerationStructureCreateInfoKHR::default().ty(level).buffer(buffer);
        // SAFETY: the range is aligned and lies in the buffer, which was made for this use.
        unsafe {
            let info = info.offset(offset).size(size);
            let made = self.functions.create_acceleration_structure(&info, None)?;
            self.made.push(made);
            let info = vk::AccelerationStructureDeviceAddressInfoKHR::default();
            let info = info.acceleration_structure(made);
            Ok(self.functions.get_acceleration_structure_device_address(&info))
        }
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        for &made in &self.made {
            // SAFETY: each batch that used it has let go of it.
            self.gpu
                .destroy(|_| unsafe { self.functions.destroy_acceleration_structure(made, None) });
        }
    }
}

/// The instance at an address, or the boxes, or so many `triangles`.
fn geometry(
    level: Level,
    device_address: u64,
    triangles: Option<u32>,
) -> vk::AccelerationStructureGeometryKHR<'static> {
    let (data, geometry) = (
        vk::DeviceOrHostAddressConstKHR { device_address },
        vk::AccelerationStructureGeometryKHR::default(),
    );
    if level == Level::TOP_LEVEL {
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
        let data = vk::AccelerationStructureGeometryDataKHR { instances };
        return geometry.geometry_type(GeometryTypeKHR::INSTANCES).geometry(data);
    }
    if let Some(count) = triangles {
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(data)
            .vertex_stride(CORNER_BYTES)
            .max_vertex((3 * count).saturating_sub(1))
            .index_type(vk::IndexType::NONE_KHR);
        let data = vk::AccelerationStructureGeometryDataKHR { triangles };
        return geometry.geometry_type(GeometryTypeKHR::TRIANGLES).geometry(data);
    }
    let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(data);
    let data = vk::AccelerationStructureGeometryDataKHR { aabbs: aabbs.stride(BOX_BYTES) };
    geometry.geometry_type(GeometryTypeKHR::AABBS).geometry(data)
}

fn build_info<'a>(
    level: Level,
    geometry: &'a vk::AccelerationStructureGeometryKHR<'a>,
) -> vk::AccelerationStructureBuildGeometryInfoKHR<'a> {
    vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(level)
        .flags(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE)
        .geometries(std::slice::from_ref(geometry))
}

/// The header, and an instance of the bottom level that does not move it.
fn preamble(bottom: u64, top: u64) -> Vec<u8> {
    let identity: [f32; 12] = std::array::from_fn(|at| if at % 5 == 0 { 1.0 } else { 0.0 });
    let every_ray = 0xff00_0000;
    let (header, rest) = ([top, 0], [every_ray, bottom]);
    [bytemuck::bytes_of(&header), bytemuck::bytes_of(&identity), bytemuck::bytes_of(&rest)].concat()
}

impl Structure {
    pub fn of(engine: &mut Engine, tree: &Buffer) -> Result<Arc<Self>> {
        // A captured pass uses a structure that is built now, once.
        let Some(mut capture) = engine.capture.take() else { return Self::current(engine, tree) };
        let structure = match capture.is_placeholder(region(tree)) {
            true => Err(error!(
                Unsupported,
                "a prepared function cannot trace rays against a mesh whose vertices it moves; set \
                 them before it is prepared"
            )),
            false => Self::current(engine, tree),
        };
        capture.kept.extend(structure.iter().map(|structure| structure.clone() as Loan));
        engine.capture = Some(capture);
        structure
    }

    fn current(engine: &mut Engine, tree: &Buffer) -> Result<Arc<Self>> {
        let written = region(tree).written.load(Ordering::Relaxed);
        let mut attached = tree.storage::<Storage>().attached.lock();
        let known = attached.take().and_then(|known| known.downcast::<Self>().ok());
        let structure = match known.filter(|known| known.written == written) {
            Some(known) => known,
            None => Arc::new(Self::build(engine, tree, written)?),
        };
        *attached = Some(structure.clone());
        Ok(structure)
    }

    fn build(engine: &mut Engine, tree: &Buffer, written: u64) -> Result<Self> {
        let (gpu, records) = (engine.gpu.clone(), tree.len / RECORD);
        let functions = Device::new(&gpu.handles.instance, &gpu.device);
        let mut handles = Handles { gpu, functions, made: Vec::new() };
        let (routine, primitives, bytes_each) = match engine.compiler.fast_math {
            true => (Routine::LeafTriangles, records * WIDTH, 3 * CORNER_BYTES),
            false => (Routine::LeafBoxes, records, BOX_BYTES),
        };
        let triangles = (routine == Routine::LeafTriangles).then_some(primitives as u32);
        let levels = [(Level::BOTTOM_LEVEL, primitives as u32), (Level::TOP_LEVEL, 1)];
        let [bottom, top] = levels.map(|(level, count)| {
            let (geometry, mut sizes) = (geometry(level, 0, triangles), Default::default());
            let (kind, info) =
                (vk::AccelerationStructureBuildTypeKHR::DEVICE, build_info(level, &geometry));
            // SAFETY: there is a count for the one geometry, whose address is not read.
            unsafe {
                handles.functions.get_acceleration_structure_build_sizes(
                    kind,
                    &info,
                    &[count],
                    &mut sizes,
                );
            }
            sizes
        });
        let [bottom_bytes, top_bytes] = [bottom, top].map(|it| it.acceleration_structure_size);
        let mut allocate = |bytes: u64| engine.allocate(DType::U32, bytes.div_ceil(4) as usize);
        let preamble_bytes = HEADER_BYTES + INSTANCE_BYTES;
        let memory = allocate(preamble_bytes + 2 * ALIGNMENT + bottom_bytes + top_bytes)?;
        let shapes = allocate(primitives as u64 * bytes_each)?;
        let scratch = allocate(ALIGNMENT + bottom.build_scratch_size.max(top.build_scratch_size))?;
        let routine = engine.compiler.routine(routine)?;

        let bottom_start = (region(&memory).offset + preamble_bytes).next_multiple_of(ALIGNMENT);
        let top_start = (bottom_start + bottom_bytes).next_multiple_of(ALIGNMENT);
        let preamble = preamble(
            handles.add(Level::BOTTOM_LEVEL, &memory, bottom_start, bottom_bytes)?,
            handles.add(Level::TOP_LEVEL, &memory, top_start, top_bytes)?,
        );
        engine
            .stream
            .upload(region(&memory), preamble_bytes, |to| to.copy_from_slice(&preamble))?;
        let bindings = [binding(tree, false), binding(&shapes, true), binding(&memory, true)];
        engine.run(
            &routine,
            &bindings,
            &Work { invocations: primitives, cost: 1024, sizes: &[], params: &[] },
        )?;

        let handles = Arc::new(handles);
        let inputs = [region(&shapes).address(), region(&memory).address() + HEADER_BYTES];
        let device_address = region(&scratch).address().next_multiple_of(ALIGNMENT);
        let bindings = [binding(&shapes, false), binding(&memory, true), binding(&scratch, true)];
        for (((level, count), input), &target) in levels.into_iter().zip(inputs).zip(&handles.made)
        {
            let geometry = geometry(level, input, triangles);
            let info = build_info(level, &geometry)
                .dst_acceleration_structure(target)
                .scratch_data(vk::DeviceOrHostAddressKHR { device_address });
            let range =
                vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
            // SAFETY: the buffers have the sizes that the driver asked for, the shader wrote valid
            // shapes, and the batch keeps the handles.
            engine.stream.record_alone(&bindings, |commands| unsafe {
                handles.functions.cmd_build_acceleration_structures(commands, &[info], &[&[range]]);
            })?;
            engine.stream.keep(handles.clone());
        }
        Ok(Self { handles, memory, written })
    }
}
