//! Matrix products of f16 values on the device's cooperative matrices, summed in f32.
//!
//! A work group takes a square *tile* of the result. It packs a block of each input into shared
//! memory as f16, and each subgroup multiplies a rectangle of the tile's fragments. The bindings,
//! the sizes and the slices are those of `matmul`, and the inputs arrive widened to f32.

use spirv::{
    BuiltIn, Capability, CooperativeMatrixLayout as Order, CooperativeMatrixUse as Use,
    GlslStd450Op as Glsl, MemoryAccess, Op, Scope, StorageClass, Word,
};

use super::super::fragments::Fragment;
use super::matmul::{DEPTH, EXTENTS, MatMul, PIECES, SLICE_DEPTH, SLICES};
use super::module::{GLSL, Module};
use super::place::Array;
use super::value::Val;
use crate::dtype::DType;

/// Steps along the depth that are shared at once.
const BLOCK: u32 = 32;
/// Words after each row of a block, which spread a fragment over the banks and keep it aligned.
const PADDING: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub side: u32,
    pub fragment: Fragment,
}

/// A block of one input in shared memory, two f16 to a word, in the input's own order.
struct Packed<'m> {
    words: Array<'m>,
    depth_is_inner: bool,
    /// The words from one row to the next.
    pitch: u32,
}

impl Tile {
    fn subgroups(self, module: &Module) -> u32 {
        module.features.group_size / self.fragment.subgroup_size
    }

    /// The fragments that a subgroup has along each extent: as near a square as may be.
    fn rectangle(self, module: &Module) -> [u32; 2] {
        let [down, across] = self.fragment.extents.map(|extent| self.side / extent);
        let each = (down * across / self.subgroups(module)).max(1);
        let rows = 1 << (each.ilog2() / 2);
        [rows, each / rows]
    }

    fn matrix_type(self, module: &Module, role: Use) -> Word {
        let (Fragment { extents: [m, n], depth: k, .. }, half) =
            (self.fragment, module.declare(Op::TypeFloat, &[16]));
        let (element, rows, columns) = match role {
            Use::MatrixAKHR => (half, m, k),
            Use::MatrixBKHR => (half, k, n),
            Use::MatrixAccumulatorKHR => (module.type_of(DType::F32), m, n),
        };
        let [scope, rows, columns, role] =
            [Scope::Subgroup as Word, rows, columns, role as Word].map(|it| module.word(it));
        module.declare(Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, role])
    }

    /// `load` takes a line of the tile and a step of the block.
    fn pack<'m>(
        self,
        module: &'m Module,
        depth_is_inner: bool,
        load: impl Fn(Val<'m>, Val<'m>) -> Val<'m>,
    ) -> Packed<'m> {
        let (rows, in_row) =
            if depth_is_inner { (self.side, BLOCK / 2) } else { (BLOCK, self.side / 2) };
        let pitch = in_row + PADDING;
        let words = module.array(StorageClass::Workgroup, DType::U32, rows * pitch);
        let pair_type = module.declare(Op::TypeVector, &[module.type_of(DType::F32), 2]);
        for first in (0..rows * in_row).step_by(module.features.group_size as usize) {
            let index = module.member() + first;
            let (row, word) = (index / in_row, index & (in_row - 1));
            let halves = [word * 2, word * 2 + 1]
                .map(|at| if depth_is_inner { load(row, at) } else { load(at, row) }.id);
            let pair = module.instruction(Op::CompositeConstruct, pair_type, &halves);
            let packing = [GLSL, Glsl::PackHalf2x16 as Word, pair];
            words.at(row * pitch + word).store(module.value(Op::ExtInst, DType::U32, &packing));
        }
        Packed { words, depth_is_inner, pitch }
    }

    fn load<'m>(self, side: usize, block: &Packed<'m>, line: Val<'m>, step: u32) -> Word {
        let (module, Packed { words, depth_is_inner, pitch }) = (line.module, block);
        let first =
            if *depth_is_inner { line * *pitch + step / 2 } else { (line >> 1) + step * pitch };
        let is_row_major = *depth_is_inner == (side == 0);
        let order = if is_row_major { Order::RowMajorKHR } else { Order::ColumnMajorKHR };
        let role = [Use::MatrixAKHR, Use::MatrixBKHR][side];
        let (order, pitch) = (module.word(order as Word), module.word(*pitch));
        let access = MemoryAccess::NON_PRIVATE_POINTER.bits();
        let operands = [words.at(first).pointer, order, pitch, access];
        module.instruction(Op::CooperativeMatrixLoadKHR, self.matrix_type(module, role), &operands)
    }

    pub fn emit(self, product: MatMul, module: &Module) {
        module.require(Capability::CooperativeMatrixKHR);
        module.require(Capability::VulkanMemoryModel);
        module.require(Capability::GroupNonUniform);
        module.require(Capability::Float16);
        let (rest, across) = module.group().divide(PIECES[1]);
        let (number, down) = rest.divide(PIECES[0]);
        let (corner, (matrix, slice)) =
            ([down * self.side, across * self.side], number.divide(SLICES));
        let slice_start = slice * module.number(SLICE_DEPTH);
        let end =
            slice_start + (module.number(DEPTH) - slice_start).min(module.number(SLICE_DEPTH));

        // A driver may run more subgroups than the tile needs. Those only help to move data.
        let (extents, rectangle) = (self.fragment.extents, self.rectangle(module));
        let [tall, wide] = [0, 1].map(|side| self.side / (extents[side] * rectangle[side]));
        let subgroup = module.built_in(BuiltIn::SubgroupId);
        let has_share = subgroup.lt(tall * wide);
        // The first line, in the tile, of one of a subgroup's fragments.
        let line_of = |subgroup, side: usize, fragment: u32| {
            let place = place_of(subgroup, wide)[side];
            (place * rectangle[side] + fragment) * extents[side]
        };

        let sum_type = self.matrix_type(module, Use::MatrixAccumulatorKHR);
        let new_sum = |_| {
            let zero =
                module.instruction(Op::CompositeConstruct, sum_type, &[module.constant(0f32).id]);
            let sum = module.variable(StorageClass::Function, sum_type);
            module.effect(Op::Store, &[sum, zero]);
            sum
        };
        let sums: Vec<Word> = (0..rectangle[0] * rectangle[1]).map(new_sum).collect();
        module.count(slice_start, end, BLOCK, |start| {
            let blocks = [0, 1].map(|side| {
                self.pack(module, product.depth_is_inner[side], |line, step| {
                    let at = (start + step).min(end - 1);
                    let value = product.operand(side, matrix, corner[side] + line, at);
                    (start + step).lt(end).select(value, 0)
                })
            });
            module.barrier();
            module.when(has_share, || {
                for step in (0..BLOCK).step_by(self.fragment.depth as usize) {
                    let [left, right] = [0, 1].map(|side| {
                        let load =
                            |n| self.load(side, &blocks[side], line_of(subgroup, side, n), step);
                        (0..rectangle[side]).map(load).collect::<Vec<_>>()
                    });
                    let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
                    for (&sum, (a, b)) in sums.iter().zip(pairs) {
                        let old = module.instruction(Op::Load, sum_type, &[sum]);
                        let new = module.instruction(
                            Op::CooperativeMatrixMulAddKHR,
                            sum_type,
                            &[a, b, old],
                        );
                        module.effect(Op::Store, &[sum, new]);
                    }
                }
            });
            module.barrier();
        });

        // The results leave through shared memory, a fragment of each subgroup at a time, since a
        // cooperative store cannot stop at the matrix's edge.
        let (in_fragment, size) = (extents[0] * extents[1], module.features.group_size);
        let staged = module.array(StorageClass::Workgroup, DType::F32, tall * wide * in_fragment);
        let [rows, columns] = EXTENTS.map(|extent| module.number(extent));
        for (index, sum) in (0..).zip(sums) {
            module.when(has_share, || {
                let (place, total) = (
                    staged.at(subgroup * in_fragment),
                    module.instruction(Op::Load, sum_type, &[sum]),
                );
                let (order, pitch) =
                    (module.word(Order::RowMajorKHR as Word), module.word(extents[1]));
                let access = MemoryAccess::NON_PRIVATE_POINTER.bits();
                module.effect(
                    Op::CooperativeMatrixStoreKHR,
                    &[place.pointer, total, order, pitch, access],
                );
            });
            module.barrier();
            module.count(module.member(), tall * wide * in_fragment, size, |at| {
                let (owner, within) =
                    (at / in_fragment, place_of(at & (in_fragment - 1), extents[1]));
                let fragment = [index / rectangle[1], index % rectangle[1]];
                let [row, column] = [0, 1]
                    .map(|side| corner[side] + line_of(owner, side, fragment[side]) + within[side]);
                module.when(row.lt(rows) & column.lt(columns), || {
                    let index = (number * rows + row) * columns + column;
                    module.element(2, DType::F32, index).store(staged.at(at).load());
                });
            });
            module.barrier();
        }
    }
}

/// The row and the column of an index, in a grid whose width is a power of two.
fn place_of(index: Val<'_>, width: u32) -> [Val<'_>; 2] {
    [index >> width.ilog2(), index & (width - 1)]
}
