//! Work in which lanes cooperate.

pub mod dense;
mod matmul;
mod scan;
mod sort;

use std::slice;

use super::isa::{IeeeMode, Isa};
use super::launch::{Resources, data};
use super::routines::with_type;
use crate::buffer::Buffer;
use crate::dense::Dense;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::ir::Collective;
use crate::math::scalar::Element;

pub fn run(
    resources: &Resources,
    isa: Isa,
    work: Collective,
    inputs: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let _mode = IeeeMode::enter();
    let dtype = inputs[0].dtype;
    let (lengths, result): (&[usize], _) = match work {
        Collective::Scan { axis, .. } => (&[axis.outer * axis.length * axis.inner; 2], dtype),
        Collective::Argsort { rows, length } => (&[rows * length; 2], DType::U32),
        Collective::MatMul { batch, rows, depth, columns, .. } => {
            (&[rows * depth, depth * columns, rows * columns].map(|len| len * batch), dtype)
        }
        Collective::Convolve { batch, windows, columns, transposed, .. } => {
            let [rows, depth] = windows.matrix(transposed).map(|places| places.count());
            (&[windows.input_len(), depth * columns, rows * columns].map(|len| len * batch), dtype)
        }
        Collective::Dense { dense, batch } if dtype == DType::F32 => {
            return run_dense::<f32>(resources, (dense, batch), inputs, output);
        }
        Collective::Dense { dense, batch } => {
            return run_dense::<f64>(resources, (dense, batch), inputs, output);
        }
    };
    let matches = inputs.iter().chain([&output]).map(|it| it.len).eq(lengths.iter().copied())
        && inputs.iter().all(|input| input.dtype == dtype)
        && output.dtype == result
        && dtype.size() >= 4;
    ensure!(matches, Internal, "the buffers do not match {work:?}");
    with_type!(dtype, T => {
        // SAFETY: the buffers have these types, and the output is no input.
        let input = |i: usize| unsafe { slice::from_raw_parts(data(inputs[i]).cast::<T>(), inputs[i].len) };
        // SAFETY: as above.
        unsafe {
            match work {
                Collective::Scan { combine, axis, reverse } => {
                    scan::scan(resources, isa, (combine, axis, reverse), input(0), data(output).cast());
 Ok(())
                }
                Collective::Argsort { length, .. } => {
                    sort::argsort(resources, length, input(0), data(output).cast())
                }
                Collective::MatMul { batch, rows, depth, columns, transposed, chain, .. } => {
                    let shape = matmul::Shape { batch, rows, depth, columns, transposed };
                    matmul::multiply(resources, isa, shape, chain, [input(0), input(1)], data(output).cast())
                }
                Collective::Convolve { batch, windows, columns, transposed, chain } => {
                    let (shape, inputs) = ((batch, windows.matrix(transposed), columns), [input(0), input(1)]);
                    matmul::windows::convolve((resources, isa), shape, chain, inputs, data(output).cast())
                }
                Collective::Dense { .. } => unreachable!("it has run"),
            }
        }
    }; DType::I32 => i32, DType::U32 => u32, DType::I64 => i64, DType::U64 => u64,
        DType::F32 => f32, _ => f64)
}

fn run_dense<T: dense::Real + Element>(
    resources: &Resources,
    (work, batch): (Dense, usize),
    inputs: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let lens = work.operands().into_iter().map(|(rows, columns)| rows * columns);
    let forms = lens.chain([work.result_len()]).map(|len| (T::DTYPE, len * batch));
    let matches = inputs.iter().chain([&output]).map(|it| (it.dtype, it.len)).eq(forms);
    ensure!(matches, Internal, "the buffers do not match {work:?}");
    // SAFETY: the buffers have this type, and the output is no input.
    let (inputs, output): (Vec<&[T]>, _) = unsafe {
        (
            inputs.iter().map(|it| slice::from_raw_parts(data(it).cast(), it.len)).collect(),
            slice::from_raw_parts_mut(data(output).cast(), output.len),
        )
    };
    let team = dense::Team { threads: resources.threads, cancel: &resources.cancel };
    dense::run(team, work, &inputs, output)
}
