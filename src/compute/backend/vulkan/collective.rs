//! Scans, sorts and matrix products as series of passes. Each has all its memory and pipelines
//! before the first pass that writes its output.

use super::compiler::Routine;
use super::dense;
use super::engine::{Engine, Work, binding};
use super::reduction::Reduction;
use super::shader::matmul::MatMul;
use super::shader::scan::Scan;
use super::shader::{bits_type, sort, windows};
use crate::buffer::Buffer;
use crate::dtype::DType;
use crate::error::Result;
use crate::ir::{Axis, Collective};
use crate::op::Combine;

/// An estimate of the operations in one invocation of a scan or a sort.
const COST: usize = 512;

pub fn run(
    engine: &mut Engine,
    work: Collective,
    inputs: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    match work {
        Collective::Dense { dense, batch }
            if dense.routine == crate::dense::Routine::UpperProduct =>
        {
            let ([rows, depth, columns], transposed) = ([dense.shape().0; 3], [true, false]);
            let whole = Collective::MatMul {
                batch,
                rows,
                depth,
                columns,
                transposed,
                chain: false,
                halves: false,
            };
            run(engine, whole, inputs, output)
        }
        Collective::Scan { combine, axis, reverse } => {
            let pass = Scan::new(&engine.gpu.features, combine, output.dtype, axis, reverse);
            scan(engine, pass, axis, inputs[0], output)
        }
        Collective::Argsort { rows, length } => argsort(engine, rows, length, inputs[0], output),
        Collective::MatMul { batch, rows, depth, columns, transposed, chain, halves } => {
            let (features, extents) = (&engine.gpu.features, [rows, columns]);
            let product = MatMul::new(features, output.dtype, extents, transposed, chain);
            let product =
                if halves { product.of_halves(features, extents, depth) } else { product };
            multiply(engine, product, [batch, rows, depth, columns], &[], inputs, output)
        }
        Collective::Convolve { batch, windows, columns, transposed, chain } => {
            let [rows, depth] = windows.matrix(transposed).map(|places| places.count());
            let (features, extents) = (&engine.gpu.features, [rows, columns]);
            let mut product =
                MatMul::new(features, output.dtype, extents, [transposed, false], chain);
            product.windowed = true;
            let params = windows::params(&windows, transposed);
            multiply(engine, product, [batch, rows, depth, columns], &params, inputs, output)
        }
        Collective::Dense { dense, batch } => dense::run(engine, (dense, batch), inputs, output),
    }
}

fn multiply(
    engine: &mut Engine,
    product: MatMul,
    [batch, rows, depth, columns]: [usize; 4],
    params: &[u64],
    inputs: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let slicing = product.slicing(&engine.gpu.features, batch, [rows, columns], depth);
    let routine = engine.compiler.routine(Routine::MatMul(product))?;
    let slices = Axis { outer: batch, length: slicing.slices, inner: rows * columns };
    let sum = Reduction::plan(engine, Combine::Add, slices, output)?;
    let bindings =
        [binding(inputs[0], false), binding(inputs[1], false), binding(sum.parts(), true)];
    let (invocations, cost) = (slicing.invocations, 4 * slicing.cost);
    engine.run(&routine, &bindings, &Work { invocations, cost, sizes: &slicing.sizes, params })?;
    Reduction::run_all(&[sum], engine)
}

/// Recurses once for each sevenfold of the length, at most.
fn scan(
    engine: &mut Engine,
    pass: Scan,
    axis: Axis,
    input: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let gpu = engine.gpu.clone();
    let (features, stretches) = (&gpu.features, pass.stretches(&gpu.features, axis));
    let count = stretches.outer * stretches.length * stretches.inner;
    let invocations = count * pass.runs_in_stretch(features);
    let work = Work { invocations, cost: COST, sizes: &pass.sizes(features, axis), params: &[] };
    let mut carries = None;
    if stretches.length > 1 {
        let totals = engine.scratch(output.dtype, count)?;
        let routine = engine.compiler.routine(Routine::Scan(pass.totalling()))?;
        engine.run(&routine, &[binding(input, false), binding(&totals, true)], &work)?;
        let scanned = engine.scratch(output.dtype, count)?;
        scan(engine, pass.of_totals(features, stretches), stretches, &totals, &scanned)?;
        carries = Some([scanned, totals]);
    }
    let carries = carries.as_ref().map_or([input; 2], <[Buffer; 2]>::each_ref);
    let [scanned, totals] = carries.map(|buffer| binding(buffer, false));
    let routine = engine.compiler.routine(Routine::Scan(pass))?;
    engine.run(&routine, &[binding(input, false), binding(output, true), scanned, totals], &work)
}

fn argsort(
    engine: &mut Engine,
    rows: usize,
    length: usize,
    input: &Buffer,
    output: &Buffer,
) -> Result<()> {
    let (elements, key_type) = (rows * length, bits_type(input.dtype));
    let in_row = length.div_ceil(sort::RUN as usize);
    let merges = in_row.next_power_of_two().ilog2() as usize;
    let rank = engine.compiler.routine(Routine::Rank(input.dtype))?;
    let merge = engine.compiler.routine(Routine::Merge(key_type))?;
    let spare = if merges == 0 { 0 } else { elements };
    let keys = [engine.scratch(key_type, elements)?, engine.scratch(key_type, spare)?];
    let positions = [output, &engine.scratch(DType::U32, spare)?];
    // The passes go back and forth, and the last one writes the output.
    let side = |passes_left: usize, writes| {
        [binding(&keys[passes_left % 2], writes), binding(positions[passes_left % 2], writes)]
    };

    let bindings = [&side(merges, true)[..], &[binding(input, false)]].concat();
    let work = Work { invocations: elements, cost: COST, sizes: &[length, elements], params: &[] };
    engine.run(&rank, &bindings, &work)?;
    for done in 0..merges {
        let bindings = [side(merges - done - 1, true), side(merges - done, false)].concat();
        let sizes = [length, in_row, rows * in_row, (sort::RUN as usize) << done];
        engine.run(
            &merge,
            &bindings,
            &Work { invocations: rows * in_row, sizes: &sizes, ..work },
        )?;
    }
    Ok(())
}
