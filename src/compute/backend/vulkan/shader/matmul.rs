//! Matrix products. Each invocation keeps a small *patch* of the result in registers. The depth is
//! cut into *slices*, whose products a reduction adds afterwards: that bounds loops and rounding
//! errors, and gives a long, thin product enough invocations.
//!
//! The bindings are the two inputs and the slices' products.

use spirv::{GlslStd450Op as Glsl, StorageClass};

use super::super::driver::Driver;
use super::super::features::Features;
use super::arguments::Number;
use super::arithmetic::binary;
use super::cooperative::Tile;
use super::module::Module;
use super::place::Place;
use super::value::{Val, is_real};
use super::windows;
use crate::dtype::{DType, Scalar};
use crate::op::Binary;

/// Steps along the depth that are summed apart from the rest, and shared at once.
const BLOCK: u32 = 16;
const DEEPEST_SLICE: usize = 4096;
/// Members of a work group along a row of the result, where they share their operands.
const MEMBERS_ACROSS: u32 = 16;

/// The rows of the left input, and the columns of the right.
pub(super) const EXTENTS: [Number; 2] = [Number::Size(0), Number::Size(1)];
/// Patches, or tiles of a work group's patches, along each extent.
pub(super) const PIECES: [Number; 2] = [Number::Size(2), Number::Size(3)];
pub(super) const DEPTH: Number = Number::Size(4);
pub(super) const SLICE_DEPTH: Number = Number::Size(5);
pub(super) const SLICES: Number = Number::Size(6);
/// Slices in the whole batch.
const PRODUCTS: Number = Number::Size(7);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatMul {
    dtype: DType,
    chain: bool,
    /// For each input, whether steps along the depth are neighbours in memory.
    pub(super) depth_is_inner: [bool; 2],
    patch: [u32; 2],
    /// A work group takes one tile, and passes its operands through shared memory.
    shared: bool,
    /// The left matrix is the windows of the first input.
    pub windowed: bool,
    /// Present if the product runs on cooperative matrices.
    tile: Option<Tile>,
}

pub struct Slicing {
    pub slices: usize,
    pub invocations: usize,
    /// The multiplications of one invocation.
    pub cost: usize,
    pub sizes: [usize; 8],
}

/// Where an invocation works.
struct Position<'m> {
    product: Val<'m>,
    /// Along each extent, the patch's first line and the distance between its lines.
    first: [Val<'m>; 2],
    spacing: [Val<'m>; 2],
}

impl MatMul {
    pub fn new(
        features: &Features,
        dtype: DType,
        extents: [usize; 2],
        transposed: [bool; 2],
        chain: bool,
    ) -> Self {
        Self {
            dtype,
            chain: chain && is_real(dtype),
            depth_is_inner: [!transposed[0], transposed[1]],
            patch: extents.map(|extent| if extent >= 4 { 4 } else { 1 }),
            shared: !features.software && extents.iter().all(|&extent| extent >= 24),
            windowed: false,
            tile: None,
        }
    }

    /// The same product, for inputs that hold only f16 values.
    pub fn of_halves(self, features: &Features, extents: [usize; 2], depth: usize) -> Self {
        let side = if extents.iter().all(|&extent| extent >= 512) { 128 } else { 64 };
        // ANV emulates them on most chips, and its compiler spills on all.
        let is_fast = features.driver != Driver::Anv;
        let pays = is_fast && self.shared && !self.chain && depth > BLOCK as usize;
        Self {
            tile: features.fragment.filter(|_| pays).map(|fragment| Tile { side, fragment }),
            ..self
        }
    }

    /// The invocations along each extent of a piece.
    fn members(self, features: &Features) -> [u32; 2] {
        if self.shared { [features.group_size / MEMBERS_ACROSS, MEMBERS_ACROSS] } else { [1, 1] }
    }

    pub fn slicing(
        self,
        features: &Features,
        batch: usize,
        extents: [usize; 2],
        depth: usize,
    ) -> Slicing {
        let members = self.members(features);
        let lines =
            [0, 1].map(|side| self.tile.map_or(members[side] * self.patch[side], |tile| tile.side));
        let pieces = [0, 1].map(|side| extents[side].div_ceil(lines[side] as usize));
        let in_slice = batch * pieces[0] * pieces[1] * (members[0] * members[1]) as usize;
        let wanted = features.busy_invocations().div_ceil(in_slice);
        let slice_depth =
            (depth / wanted).clamp(128, DEEPEST_SLICE).next_multiple_of(BLOCK as usize);
        let slices = depth.div_ceil(slice_depth);
        Slicing {
            slices,
            invocations: in_slice * slices,
            cost: slice_depth.min(depth) * (self.patch[0] * self.patch[1]) as usize,
            sizes: [
                extents[0],
                extents[1],
                pieces[0],
                pieces[1],
                depth,
                slice_depth,
                slices,
                batch * slices,
            ],
        }
    }

    fn position(self, module: &Module) -> Position<'_> {
        let unit = if self.shared { module.group() } else { module.invocation() };
        let (rest, across) = unit.divide(PIECES[1]);
        let (product, down) = rest.divide(PIECES[0]);
        if !self.shared {
            return Position {
                product,
                first: [down, across],
                spacing: PIECES.map(|n| module.number(n)),
            };
        }
        let (members, pieces) = (self.members(&module.features), [down, across]);
        let member = [module.member() / MEMBERS_ACROSS, module.member() & (MEMBERS_ACROSS - 1)];
        let first =
            [0, 1].map(|side| pieces[side] * (members[side] * self.patch[side]) + member[side]);
        Position { product, first, spacing: members.map(|members| module.uint(members)) }
    }

    /// An input's element. A line past the edge repeats the last; its results are never stored.
    pub(super) fn operand<'m>(
        self,
        side: usize,
        matrix: Val<'m>,
        line: Val<'m>,
        step: Val<'m>,
    ) -> Val<'m> {
        let module = matrix.module;
        let (extent, depth) = (module.number(EXTENTS[side]), module.number(DEPTH));
        let line = line.min(extent - 1);
        if self.windowed && side == 0 {
            return module.input(0, self.dtype, windows::index(matrix, line, step)).load();
        }
        let within =
            if self.depth_is_inner[side] { line * depth + step } else { step * extent + line };
        module.input(side as u32, self.dtype, matrix * extent * depth + within).load()
    }

    fn accumulate<'m>(
        self,
        chain: bool,
        sums: &[Place<'m>],
        operand: impl Fn(usize, u32) -> Val<'m>,
    ) {
        let [left, right] = [0, 1]
            .map(|side| (0..self.patch[side]).map(|line| operand(side, line)).collect::<Vec<_>>());
        let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
        for (sum, (a, b)) in sums.iter().zip(pairs) {
            sum.update(|sum| match (chain, is_real(self.dtype)) {
                (true, _) => sum + binary(Binary::Chain, a, b, false),
                (false, true) => a.glsl(Glsl::Fma, &[b, sum]),
                (false, false) => sum + a * b,
            });
        }
    }

    /// `operand` takes the side, the patch's line and the step. The chain rule's products are tried
    /// as plain ones first, since they differ only where those are NaN.
    fn sum_block<'m>(
        self,
        sums: &[Place<'m>],
        steps: Val<'m>,
        operand: impl Fn(usize, u32, Val<'m>) -> Val<'m>,
    ) {
        let module = steps.module;
        let sum = |chain| {
            module.count(module.uint(0), steps, 1, |step| {
                self.accumulate(chain, sums, |side, line| operand(side, line, step));
            });
        };
        sum(false);
        if self.chain {
            let total = sums[1..].iter().fold(sums[0].load(), |total, sum| total + sum.load());
            module.when(total.is_nan(), || {
                sums.iter().for_each(|sum| sum.store(total.number(0.0)));
                sum(true);
            });
        }
    }

    /// Copies a block of the tile's operands to shared memory, and gives the way to read them by
    /// the patch's line and the step in the block.
    fn share<'m>(
        self,
        side: usize,
        at: &Position<'m>,
        matrix: Val<'m>,
        steps: (Val<'m>, Val<'m>),
    ) -> impl Fn(u32, Val<'m>) -> Val<'m> {
        let (module, (start, count)) = (matrix.module, steps);
        let (size, members) = (module.features.group_size, self.members(&module.features)[side]);
        let lines = members * self.patch[side];
        // The odd pitch spreads a transposing copy over the banks.
        let pitch = if self.dtype.size() == 4 { lines + 1 } else { lines };
        let array = module.array(StorageClass::Workgroup, self.dtype, BLOCK * pitch);
        let own = at.first[side] & (members - 1);
        for first in (0..BLOCK * lines).step_by(size as usize) {
            let index = module.member() + first;
            let (line, step) = if self.depth_is_inner[side] {
                (index / BLOCK, index & (BLOCK - 1))
            } else {
                (index & (lines - 1), index / lines)
            };
            let value = self.operand(
                side,
                matrix,
                at.first[side] - own + line,
                start + step.min(count - 1),
            );
            array.at(step * pitch + line).store(step.lt(count).select(value, 0));
        }
        move |line, step| array.at(step * pitch + own + line * members).load()
    }

    pub fn emit(self, module: &Module) {
        if let Some(tile) = self.tile {
            return tile.emit(self, module);
        }
        let at = self.position(module);
        let line = |side: usize, line: u32| at.first[side] + at.spacing[side] * line;
        // Where operands are shared, a whole work group takes this branch or leaves it.
        module.when(at.product.lt(module.number(PRODUCTS)), || {
            let (matrix, slice) = at.product.divide(SLICES);
            let slice_start = slice * module.number(SLICE_DEPTH);
            let depth = (module.number(DEPTH) - slice_start).min(module.number(SLICE_DEPTH));
            let zeros = || -> Vec<_> {
                let zero = module.constant(Scalar::zero(self.dtype));
                (0..self.patch[0] * self.patch[1]).map(|_| zero.variable()).collect()
            };
            let totals = zeros();
            module.count(module.uint(0), depth, BLOCK, |done| {
                let (start, count, sums) = (slice_start + done, (depth - done).min(BLOCK), zeros());
                if self.shared {
                    let read = [0, 1].map(|side| self.share(side, &at, matrix, (start, count)));
                    module.barrier();
                    self.sum_block(&sums, module.uint(BLOCK), |side, n, step| read[side](n, step));
                    module.barrier();
                } else {
                    self.sum_block(&sums, count, |side, n, step| {
                        self.operand(side, matrix, line(side, n), start + step)
                    });
                }
                totals
                    .iter()
                    .zip(sums)
                    .for_each(|(total, sum)| total.update(|total| total + sum.load()));
            });

            let [rows, columns] = EXTENTS.map(|extent| module.number(extent));
            for (index, total) in (0..).zip(totals) {
                let (row, column) =
                    (line(0, index / self.patch[1]), line(1, index % self.patch[1]));
                module.when(row.lt(rows) & column.lt(columns), || {
                    let index = (at.product * rows + row) * columns + column;
                    module.element(2, self.dtype, index).store(total.load());
                });
            }
        });
    }
}
