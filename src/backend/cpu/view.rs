//! Loads from a strided view, one run along its innermost axis at a time.

use smallvec::SmallVec;

struct Axis {
    size: u32,
    stride: u32,
    at: u32,
}

/// Fills the target from lane `first` on. `layout` is an offset, and then sizes and strides.
pub fn load<W: Copy>(source: &[W], layout: &[u64], first: usize, mut target: &mut [W]) {
    // The innermost first, with axes that continue each other joined.
    let mut axes = SmallVec::<[Axis; 8]>::new();
    for pair in layout[1..].rchunks_exact(2).filter(|pair| pair[0] != 1) {
        let (size, stride) = (pair[0] as u32, pair[1] as u32);
        match axes.last_mut() {
            Some(inner) if inner.size.wrapping_mul(inner.stride) == stride => inner.size *= size,
            _ => axes.push(Axis { size, stride, at: 0 }),
        }
    }
    let mut index = layout[0] as u32;
    let mut rest = first as u32;
    for axis in &mut axes {
        (rest, axis.at) = (rest / axis.size, rest % axis.size);
        index = index.wrapping_add(axis.at.wrapping_mul(axis.stride));
    }
    let Some((inner, outer)) = axes.split_first_mut() else {
        return target.fill(source[index as usize]);
    };
    let (size, stride, mut at) = (inner.size, inner.stride, inner.at);
    while !target.is_empty() {
        let run;
        (run, target) = target.split_at_mut(target.len().min((size - at) as usize));
        copy_run(source, index, stride, run);
        index = index.wrapping_sub(std::mem::take(&mut at).wrapping_mul(stride));
        for axis in outer.iter_mut() {
            index = index.wrapping_add(axis.stride);
            axis.at += 1;
            if axis.at < axis.size {
                break;
            }
            index = index.wrapping_sub(std::mem::take(&mut axis.at).wrapping_mul(axis.stride));
        }
    }
}

#[inline(always)]
fn copy_run<W: Copy>(source: &[W], mut index: u32, stride: u32, run: &mut [W]) {
    match stride {
        0 if run.len() >= 8 => run.fill(source[index as usize]),
        1 if run.len() >= 8 => run.copy_from_slice(&source[index as usize..][..run.len()]),
        _ => {
            for element in run {
                *element = source[index as usize];
                index = index.wrapping_add(stride);
            }
        }
    }
}
