//! Loads from a strided view, one run along its innermost axis at a time.

use std::mem::{replace, take};

use smallvec::SmallVec;

const SHORT_RUN: usize = 16;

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
    while !target.is_empty() {
        let size = inner.size as usize;
        // Whole short runs are copied side by side, one element of each at a time.
        let short =
            outer.first().filter(|_| size < SHORT_RUN && inner.at == 0 && target.len() >= size);
        let (part, runs);
        if let Some(next) = short {
            runs = (next.size - next.at).min((target.len() / size) as u32);
            (part, target) = target.split_at_mut(runs as usize * size);
            for at in 0..inner.size {
                let start = index.wrapping_add(at.wrapping_mul(inner.stride));
                copy_spaced(source, start, next.stride, &mut part[at as usize..], size);
            }
        } else {
            runs = 1;
            (part, target) = target.split_at_mut(target.len().min(size - inner.at as usize));
            match inner.stride {
                0 => part.fill(source[index as usize]),
                1 => part.copy_from_slice(&source[index as usize..][..part.len()]),
                stride => copy_spaced(source, index, stride, part, 1),
            }
            index = index.wrapping_sub(take(&mut inner.at).wrapping_mul(inner.stride));
        }
        let mut steps = runs;
        for axis in outer.iter_mut() {
            index = index.wrapping_add(steps.wrapping_mul(axis.stride));
            axis.at += replace(&mut steps, 1);
            if axis.at < axis.size {
                break;
            }
            index = index.wrapping_sub(take(&mut axis.at).wrapping_mul(axis.stride));
        }
    }
}

/// Fills every `spacing`th element of the target.
#[inline(always)]
fn copy_spaced<W: Copy>(
    source: &[W],
    mut index: u32,
    stride: u32,
    target: &mut [W],
    spacing: usize,
) {
    let mut at = 0;
    while at < target.len() {
        target[at] = source[index as usize];
        (at, index) = (at + spacing, index.wrapping_add(stride));
    }
}
