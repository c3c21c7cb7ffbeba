//! The passes of a blocked Cholesky factorisation, LU factorisation or triangular solve.
//!
//! Each works on a batch of matrices. Its sizes are [`COUNTS`] numbers of its own, and then for each
//! binding a [`View`]. The first count is that of the invocations, or of the work groups, with work.

use spirv::{GlslStd450Op as Glsl, StorageClass};

use super::arguments::Number;
use super::arithmetic::{binary, cast, unary};
use super::module::Module;
use super::place::Place;
use super::value::Val;
use crate::dense::CHOLESKY_NOISE;
use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Unary};

/// The columns that are eliminated before the rest of a matrix is updated.
pub const BLOCK: u32 = 32;
/// The side of the part of an update that one invocation computes.
pub const PATCH: u32 = 4;
pub const COUNTS: usize = 6;

/// Where the matrices of a batch lie in a binding. A step may be negative, by wrapping.
#[derive(Clone, Copy)]
pub struct View {
    pub offset: usize,
    pub matrix_step: usize,
    pub row_step: usize,
    pub column_step: usize,
}

impl View {
    pub fn sizes(self) -> [usize; 4] {
        [self.offset, self.matrix_step, self.row_step, self.column_step]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Takes the product of bindings 1 and 2 from binding 0, with an invocation for each patch.
    /// Counts: patches across and down, rows, columns and depth.
    Update,
    /// Divides binding 0 by the lower triangle of binding 1, with an invocation for each column.
    /// Counts: columns and rows.
    Substitute { unit: bool },
    /// Factors a diagonal block in a work group. Binding 1 is that block before any update.
    /// Counts: its side.
    CholeskyBlock,
    /// Clears the upper triangle, or makes all NaN if the last pivot is. Counts: the side.
    FinishCholesky,
    /// Copies binding 1, and numbers its rows. Counts: the side.
    BeginLu,
    /// Finds a column's pivot in a work group, and exchanges the rows. Counts: the side and the column.
    Pivot,
    /// Eliminates the first column, with an invocation for each row but the first.
    /// Counts: those rows, and the columns.
    Eliminate,
    /// Copies binding 1 with its rows in the order that binding 2 gives, or back from that order.
    /// Counts: columns and rows.
    Permute { back: bool },
}

/// A pass as it is being emitted.
#[derive(Clone, Copy)]
struct Emitter<'m> {
    module: &'m Module,
    dtype: DType,
}

impl Pass {
    /// Whether a work group, and not an invocation, takes each piece of work.
    pub fn takes_groups(self) -> bool {
        matches!(self, Self::CholeskyBlock | Self::Pivot)
    }

    pub fn emit(self, module: &Module, dtype: DType) {
        let own = Emitter { module, dtype };
        let item = if self.takes_groups() { module.group() } else { module.invocation() };
        module.when(item.lt(own.count(0)), || match self {
            Self::Update => own.update(item),
            Self::Substitute { unit } => own.substitute(item, unit),
            Self::CholeskyBlock => own.cholesky_block(item),
            Self::FinishCholesky => own.finish_cholesky(item),
            Self::BeginLu => own.begin_lu(item),
            Self::Pivot => own.pivot(item),
            Self::Eliminate => own.eliminate(item),
            Self::Permute { back } => own.permute(item, back),
        });
    }
}

impl<'m> Emitter<'m> {
    fn count(self, number: u32) -> Val<'m> {
        self.module.number(Number::Size(number))
    }

    /// With the guards that a GPU's own division needs to be accurate over the whole range.
    fn divide(self, a: Val<'m>, b: Val<'m>) -> Val<'m> {
        binary(Binary::Div, a, b, !self.module.features.software)
    }

    /// An element of one matrix of a binding, by its row and column.
    fn matrix(self, binding: u32, matrix: Val<'m>) -> impl Fn(Val<'m>, Val<'m>) -> Place<'m> {
        let [offset, matrix_step, row_step, column_step] =
            [0, 1, 2, 3].map(|field| self.count(COUNTS as u32 + 4 * binding + field));
        let start = offset + matrix * matrix_step;
        move |row, column| {
            self.module.element(binding, self.dtype, start + row * row_step + column * column_step)
        }
    }

    /// The matrix, the row and the column of an item, given the numbers of those two counts.
    fn locate(self, item: Val<'m>, rows: u32, columns: u32) -> [Val<'m>; 3] {
        let (rest, column) = item.divide(Number::Size(columns));
        let (matrix, row) = rest.divide(Number::Size(rows));
        [matrix, row, column]
    }

    fn update(self, item: Val<'m>) {
        let (module, [matrix, down, across]) = (self.module, self.locate(item, 2, 1));
        let [target, left, right] = [0, 1, 2].map(|binding| self.matrix(binding, matrix));
        let lines = |first: Val<'m>, spacing: u32| -> Vec<Val<'m>> {
            (0..PATCH).map(|line| first + self.count(spacing) * line).collect()
        };
        let (rows, columns) = (lines(down, 2), lines(across, 1));
        let zero = module.constant(Scalar::zero(self.dtype));
        let sums: Vec<Place<'m>> = (0..PATCH * PATCH).map(|_| zero.variable()).collect();
        // A line past the edge repeats the last, and is not stored.
        module.count(module.uint(0), self.count(5), 1, |k| {
            let a: Vec<_> =
                rows.iter().map(|it| left(it.min(self.count(3) - 1), k).load()).collect();
            let b: Vec<_> =
                columns.iter().map(|it| right(k, it.min(self.count(4) - 1)).load()).collect();
            for (sum, (a, b)) in sums.iter().zip(pairs(&a, &b)) {
                sum.update(|sum| a.glsl(Glsl::Fma, &[b, sum]));
            }
        });
        for (sum, (row, column)) in sums.iter().zip(pairs(&rows, &columns)) {
            module.when(row.lt(self.count(3)) & column.lt(self.count(4)), || {
                target(row, column).update(|value| value - sum.load());
            });
        }
    }

    fn substitute(self, item: Val<'m>, unit: bool) {
        let (module, (matrix, column)) = (self.module, item.divide(Number::Size(1)));
        let [x, triangle] = [0, 1].map(|binding| self.matrix(binding, matrix));
        module.count(module.uint(0), self.count(2), 1, |row| {
            let rest = x(row, column).load().variable();
            module.count(module.uint(0), row, 1, |k| {
                rest.update(|rest| rest - triangle(row, k).load() * x(k, column).load());
            });
            let rest = rest.load();
            x(row, column).store(if unit {
                rest
            } else {
                self.divide(rest, triangle(row, row).load())
            });
        });
    }

    /// Each member of the group takes a row.
    fn cholesky_block(self, matrix: Val<'m>) {
        let (module, row, side) = (self.module, self.module.member(), self.count(1));
        let [block, original] = [0, 1].map(|binding| self.matrix(binding, matrix));
        let shared = module.array(StorageClass::Workgroup, self.dtype, BLOCK * (BLOCK + 1));
        let factor = |row: Val<'m>, column: Val<'m>| shared.at(row * (BLOCK + 1) + column);
        let epsilon = if self.dtype == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        module.count(module.uint(0), side, 1, |column| {
            let takes_part = column.le(row) & row.lt(side);
            let rest = module.uninitialised(self.dtype);
            module.when(takes_part, || {
                rest.store(block(row, column).load());
                module.count(module.uint(0), column, 1, |k| {
                    rest.update(|rest| rest - factor(row, k).load() * factor(column, k).load());
                });
            });
            module.when(row.eq(column), || {
                let (pivot, diagonal) = (rest.load(), original(row, row).load());
                let is_definite = (diagonal * pivot.number(CHOLESKY_NOISE * epsilon)).lt(pivot)
                    & pivot.number(0.0).lt(pivot);
                let root = unary(Unary::Sqrt, pivot, !module.features.software);
                factor(row, row).store(is_definite.select(root, pivot.number(f64::NAN)));
            });
            module.barrier();
            module.when(takes_part, || {
                module.when(column.lt(row), || {
                    factor(row, column)
                        .store(self.divide(rest.load(), factor(column, column).load()));
                });
                block(row, column).store(factor(row, column).load());
            });
            module.barrier();
        });
    }

    fn finish_cholesky(self, item: Val<'m>) {
        let ([matrix, row, column], last) = (self.locate(item, 1, 1), self.count(1) - 1);
        let factor = self.matrix(0, matrix);
        let pivot = factor(last, last).load();
        let is_corner = row.eq(last) & column.eq(last);
        self.module.when(row.lt(column) | (pivot.is_nan() & !is_corner), || {
            factor(row, column).store(pivot.is_nan().select(pivot, 0));
        });
    }

    fn begin_lu(self, item: Val<'m>) {
        let [matrix, row, column] = self.locate(item, 1, 1);
        let [factors, source] = [0, 1].map(|binding| self.matrix(binding, matrix));
        factors(row, column).store(source(row, column).load());
        self.module
            .when(row.eq(0), || factors(self.count(1), column).store(cast(column, self.dtype)));
    }

    fn pivot(self, matrix: Val<'m>) {
        let (module, member) = (self.module, self.module.member());
        let (side, column, group) = (self.count(1), self.count(2), module.features.group_size);
        let factors = self.matrix(0, matrix);
        let (pivot, best) = (factors(column, column).load().variable(), column.variable());
        // Of two that tie the upper wins, as on the CPU.
        let consider = |value: Val<'m>, row: Val<'m>| {
            let [own, other] = [pivot.load(), value].map(|it| it.glsl(Glsl::FAbs, &[]));
            let wins = own.lt(other) | (own.eq(other) & row.lt(best.load()));
            pivot.update(|pivot| wins.select(value, pivot));
            best.update(|best| wins.select(row, best));
        };
        module
            .count(column + member, side, group, |row| consider(factors(row, column).load(), row));
        let [pivots, rows] = [self.dtype, DType::U32]
            .map(|dtype| module.array(StorageClass::Workgroup, dtype, group));
        pivots.at(member).store(pivot.load());
        rows.at(member).store(best.load());
        module.barrier();
        module.count(module.uint(0), (side - column).min(group), 1, |other| {
            consider(pivots.at(other).load(), rows.at(other).load());
        });

        let (pivot, best) = (pivot.load(), best.load());
        let exchange = |a: Place<'m>, b: Place<'m>| {
            let (first, second) = (a.load(), b.load());
            a.store(second);
            b.store(first);
        };
        module.count(member, side, group, |k| exchange(factors(column, k), factors(best, k)));
        module.when(member.eq(0), || {
            exchange(factors(side, column), factors(side, best));
            let negated = pivot * pivot.number(-1.0);
            factors(side + 1, column).store(best.eq(column).select(pivot, negated));
        });
    }

    fn eliminate(self, item: Val<'m>) {
        let (module, (matrix, above)) = (self.module, item.divide(Number::Size(1)));
        let (panel, row, first) = (self.matrix(0, matrix), above + 1, module.uint(0));
        let pivot = panel(first, first).load();
        let multiple = self.divide(panel(row, first).load(), pivot.ne(0).select(pivot, 1));
        panel(row, first).store(multiple);
        module.count(module.uint(1), self.count(2), 1, |k| {
            panel(row, k).update(|value| value - multiple * panel(first, k).load());
        });
    }

    fn permute(self, item: Val<'m>, back: bool) {
        let [matrix, row, column] = self.locate(item, 2, 1);
        let [target, source, order] = [0, 1, 2].map(|binding| self.matrix(binding, matrix));
        let other = cast(order(self.module.uint(0), row).load(), DType::U32).min(self.count(2) - 1);
        let (to, from) = if back { (other, row) } else { (row, other) };
        target(to, column).store(source(from, column).load());
    }
}

fn pairs<'a, T: Copy>(a: &'a [T], b: &'a [T]) -> impl Iterator<Item = (T, T)> {
    a.iter().flat_map(move |&a| b.iter().map(move |&b| (a, b)))
}
