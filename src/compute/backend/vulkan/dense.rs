//! Dense linear algebra as series of passes, which work in place on the output. The routines that
//! iterate until they converge, and QR, go through the host.

use std::ops::Range;

use super::compiler::Routine::Dense as Compiled;
use super::engine::{Engine, Work, binding};
use super::shader::dense::{BLOCK, COUNTS, PATCH, Pass, View};
use crate::backend::cpu::dense::{self as host, Real, Team};
use crate::buffer::Buffer;
use crate::dense::{Dense, Routine, Triangle};
use crate::dtype::DType;
use crate::error::Result;
use crate::headroom;

/// A part of each matrix of a batch.
#[derive(Clone, Copy)]
struct Matrices<'a> {
    buffer: &'a Buffer,
    view: View,
    rows: usize,
    columns: usize,
}

impl<'a> Matrices<'a> {
    fn new(buffer: &'a Buffer, (rows, columns): (usize, usize)) -> Self {
        let view =
            View { offset: 0, matrix_step: rows * columns, row_step: columns, column_step: 1 };
        Self { buffer, view, rows, columns }
    }

    fn part(self, rows: &Range<usize>, columns: &Range<usize>) -> Self {
        let View { offset, row_step, column_step, .. } = self.view;
        let offset = (offset.wrapping_add(rows.start.wrapping_mul(row_step)))
            .wrapping_add(columns.start.wrapping_mul(column_step));
        Self {
            view: View { offset, ..self.view },
            rows: rows.len(),
            columns: columns.len(),
            ..self
        }
    }

    fn transpose(self) -> Self {
        let view =
            View { row_step: self.view.column_step, column_step: self.view.row_step, ..self.view };
        Self { view, rows: self.columns, columns: self.rows, ..self }
    }

    fn reverse_rows(self) -> Self {
        let last = self.part(&(self.rows - 1..self.rows), &(0..self.columns)).view;
        Self { view: View { row_step: last.row_step.wrapping_neg(), ..last }, ..self }
    }
}

/// Each block of the diagonal, and all that follows it.
fn blocks(side: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    (0..side).step_by(BLOCK as usize).map(move |start| {
        let end = side.min(start + BLOCK as usize);
        (start..end, end..side)
    })
}

pub fn run(
    engine: &mut Engine,
    (dense, batch): (Dense, usize),
    inputs: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let (a, b) = (Matrices::new(inputs[0], dense.operands()[0]), inputs[inputs.len() - 1]);
    let (result, mut passes) =
        (Matrices::new(output, dense.results()[0]), Passes { engine, batch });
    match dense.routine {
        Routine::Cholesky => passes.cholesky(a, result),
        Routine::Lu => passes.lu(a, result),
        Routine::Substitute(triangle) => {
            passes.engine.copy(b, output).and_then(|()| passes.solve(a, triangle, result))
        }
        Routine::SolveLu { transposed } => {
            passes.solve_lu(a, transposed, Matrices::new(b, dense.shape()), result)
        }
        Routine::UpperProduct => unreachable!("the whole product serves for it"),
        Routine::Qr { .. } | Routine::Eigh { .. } | Routine::Svd { .. } => match output.dtype {
            DType::F32 => on_host::<f32>(engine, dense, b, output),
            _ => on_host::<f64>(engine, dense, b, output),
        },
    }
}

fn on_host<T: Real>(
    engine: &mut Engine,
    dense: Dense,
    input: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let room = |buffer: &Buffer| {
        bytemuck::try_zeroed_vec::<T>(buffer.len).map_err(|()| headroom::refused())
    };
    let (mut matrices, mut result) = (room(input)?, room(output)?);
    engine.staging.read(&mut engine.stream, input, bytemuck::cast_slice_mut(&mut matrices))?;
    host::run(Team::new(&engine.options), dense, &[&matrices], &mut result)?;
    engine.staging.write(&mut engine.stream, output, bytemuck::cast_slice(&result))
}

struct Passes<'a> {
    engine: &'a mut Engine,
    batch: usize,
}

impl Passes<'_> {
    /// Runs a pass on so many `items` of each matrix. It writes the first operand.
    fn run(
        &mut self,
        pass: Pass,
        items: usize,
        counts: &[usize],
        operands: &[Matrices<'_>],
    ) -> Result<()> {
        if items == 0 {
            return Ok(());
        }
        let mut sizes = [&[items * self.batch], counts].concat();
        sizes.resize(COUNTS, 0);
        sizes.extend(operands.iter().flat_map(|it| it.view.sizes()));
        let bindings: Vec<_> =
            operands.iter().enumerate().map(|(at, it)| binding(it.buffer, at == 0)).collect();
        let members = if pass.takes_groups() { self.engine.gpu.features.group_size } else { 1 };
        let cost = match pass {
            Pass::Update | Pass::Substitute { .. } | Pass::CholeskyBlock => 2 * BLOCK * BLOCK,
            _ => 4 * BLOCK,
        };
        let invocations = sizes[0] * members as usize;
        let routine = self.engine.compiler.routine(Compiled(pass, operands[0].buffer.dtype))?;
        let work = Work { invocations, cost: cost as usize, sizes: &sizes, params: &[] };
        self.engine.run(&routine, &bindings, &work)
    }

    fn substitute(&mut self, triangle: Matrices<'_>, unit: bool, x: Matrices<'_>) -> Result<()> {
        self.run(Pass::Substitute { unit }, x.columns, &[x.columns, x.rows], &[x, triangle])
    }

    /// `target -= a * b`
    fn update(&mut self, target: Matrices<'_>, a: Matrices<'_>, b: Matrices<'_>) -> Result<()> {
        let [down, across] = [target.rows, target.columns].map(|it| it.div_ceil(PATCH as usize));
        let counts = [across, down, target.rows, target.columns, a.columns];
        self.run(Pass::Update, down * across, &counts, &[target, a, b])
    }

    fn solve(&mut self, a: Matrices<'_>, triangle: Triangle, x: Matrices<'_>) -> Result<()> {
        let (a, all) = (if triangle.transposed { a.transpose() } else { a }, &(0..x.columns));
        // Read from its far corner, an upper triangle is a lower one.
        let (a, x) = match triangle.lower == triangle.transposed {
            true => (a.transpose().reverse_rows().transpose().reverse_rows(), x.reverse_rows()),
            false => (a, x),
        };
        blocks(x.rows).try_for_each(|(ref block, ref rest)| {
            self.substitute(a.part(block, block), triangle.unit, x.part(block, all))?;
            self.update(x.part(rest, all), a.part(rest, block), x.part(block, all))
        })
    }

    fn cholesky(&mut self, a: Matrices<'_>, factor: Matrices<'_>) -> Result<()> {
        self.engine.copy(a.buffer, factor.buffer)?;
        for (ref block, ref rest) in blocks(a.rows) {
            let (corner, panel) = (factor.part(block, block), factor.part(rest, block));
            self.run(Pass::CholeskyBlock, 1, &[block.len()], &[corner, a.part(block, block)])?;
            self.substitute(corner, false, panel.transpose())?;
            self.update(factor.part(rest, rest), panel, panel.transpose())?;
        }
        self.run(Pass::FinishCholesky, a.rows * a.rows, &[a.rows], &[factor])
    }

    fn lu(&mut self, a: Matrices<'_>, factors: Matrices<'_>) -> Result<()> {
        let side = a.rows;
        self.run(Pass::BeginLu, side * side, &[side], &[factors, a])?;
        for (ref block, ref rest) in blocks(side) {
            for column in block.clone() {
                let panel = factors.part(&(column..side), &(column..block.end));
                self.run(Pass::Pivot, 1, &[side, column], &[factors])?;
                self.run(
                    Pass::Eliminate,
                    panel.rows - 1,
                    &[panel.rows - 1, panel.columns],
                    &[panel],
                )?;
            }
            let top = factors.part(block, rest);
            self.substitute(factors.part(block, block), true, top)?;
            self.update(factors.part(rest, rest), factors.part(rest, block), top)?;
        }
        Ok(())
    }

    fn solve_lu(
        &mut self,
        factors: Matrices<'_>,
        transposed: bool,
        b: Matrices<'_>,
        x: Matrices<'_>,
    ) -> Result<()> {
        let (all, counts) = (&(0..b.rows), [b.columns, b.rows]);
        let (square, order) = (factors.part(all, all), factors.part(&(b.rows..b.rows + 1), all));
        let (permute, elements) = (Pass::Permute { back: transposed }, b.rows * b.columns);
        let triangles = Triangle::of_lu(transposed);
        if !transposed {
            self.run(permute, elements, &counts, &[x, b, order])?;
            return triangles.into_iter().try_for_each(|triangle| self.solve(square, triangle, x));
        }
        let buffer = &self.engine.scratch(b.buffer.dtype, b.buffer.len)?;
        let unordered = Matrices { buffer, ..b };
        self.engine.copy(b.buffer, buffer)?;
        triangles.into_iter().try_for_each(|triangle| self.solve(square, triangle, unordered))?;
        self.run(permute, elements, &counts, &[x, unordered, order])
    }
}
