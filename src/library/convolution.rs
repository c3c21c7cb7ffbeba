//! Convolutions: a network's layer, the convolution of two signals, and separable filters.
//!
//! Each pads its input, and then slides a filter over the places where it fits.

use super::check_outside_bodies;
use super::padding::{Mode, pad};
use super::products::matmul;
use super::shapes::{axis_of, flip, with_size};
use crate::error::{Result, ensure, error};
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::ir::windows::{WindowAxis, Windows};
use crate::op::Domain;

/// A filter that does not mix channels is written out as shifted slices if it has at most this many
/// taps, so that it fuses with what surrounds it.
const MAX_FUSED_TAPS: usize = 9;
/// The same where each channel has its own filter, since the alternative transposes the channels.
const MAX_DEPTHWISE_TAPS: usize = 27;

/// At which places a filter is applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Where it lies wholly inside the input.
    Valid,
    /// Centred on each element.
    Same,
    /// Wherever it overlaps the input.
    Full,
}

impl Extent {
    /// The padding before and after an axis. The centre of an even number of taps is the later one.
    fn widths(self, taps: usize) -> [usize; 2] {
        match self {
            Self::Valid => [0, 0],
            Self::Same => [taps / 2, (taps - 1) / 2],
            Self::Full => [taps - 1; 2],
        }
    }
}

/// A layer's settings. The lists have an entry for each spatial axis, from the first.
pub struct Layer {
    pub extent: Extent,
    pub boundary: Mode,
    /// More padding than `extent` asks for.
    pub widths: [[usize; 2]; 3],
    pub strides: [u32; 3],
    pub dilations: [u32; 3],
    pub groups: usize,
}

/// `x` has the shape [batch..., sizes..., channels], and `weights` [taps..., channels / groups, filters].
pub fn conv(g: &mut Graph, x: NodeId, weights: NodeId, layer: &Layer) -> Result<NodeId> {
    check_outside_bodies(g, "convolve")?;
    let (shape, kernel) = (g[x].shape.clone(), g[weights].shape.clone());
    let mismatch = |why: &str| {
        error!(
            Shape,
            "an input of shape {shape} and weights of shape {kernel} do not fit: {why}. The input is \
             [batch..., sizes..., channels], and the weights are [taps..., channels / groups, filters]"
        )
    };
    let (taps, &[in_group, filters]) = (kernel.dims().split_last_chunk())
        .filter(|(taps, _)| (1..=3).contains(&taps.len()) && taps.len() < shape.rank())
        .ok_or_else(|| mismatch("both must have the same 1 to 3 spatial axes"))?;
    let (first, channels) = (shape.rank() - 1 - taps.len(), shape.dims()[shape.rank() - 1]);
    if in_group.checked_mul(layer.groups) != Some(channels) || filters % layer.groups != 0 {
        return Err(mismatch(&format!(
            "the channels and filters do not make {} group(s)",
            layer.groups
        )));
    }
    check_taps(&kernel, taps)?;

    let (mut widths, mut axes) = (vec![[0, 0]; shape.rank()], Vec::new());
    for (axis, &taps) in taps.iter().enumerate() {
        let (stride, dilation) = (layer.strides[axis], layer.dilations[axis]);
        let window = WindowAxis { size: 0, taps: taps as u32, stride, dilation };
        let needed = match layer.extent {
            // As in TensorFlow and JAX: a window for each stride, and any odd element at the end.
            Extent::Same => {
                let last_stride =
                    shape.dims()[first + axis].saturating_sub(1) % stride as usize + 1;
                let total = window.span().saturating_sub(last_stride);
                [total / 2, total.div_ceil(2)]
            }
            extent => extent.widths(window.span()),
        };
        widths[first + axis] =
            [0, 1].map(|end| needed[end].saturating_add(layer.widths[axis][end]));
        axes.push(window);
    }
    let padded = pad(g, x, &widths, layer.boundary)?;
    let sizes = Dims::from(&g[padded].shape.dims()[first..]);
    let mut dims = Dims::from(&shape.dims()[..first]);
    for (axis, size) in axes.iter_mut().zip(sizes) {
        check_fit(axis.span(), size)?;
        axis.size = u32::try_from(size).map_err(|_| mismatch("an axis is too long"))?;
        dims.push(axis.window_count());
    }
    dims.push(filters);
    slide(
        g,
        [padded, weights],
        &axes,
        [layer.groups, in_group, filters / layer.groups],
        &Shape::new(&dims)?,
    )
}

/// The cross-correlation of two arrays of one rank, as in NumPy for rank 1 and SciPy for 2 and 3.
pub fn correlate(g: &mut Graph, a: NodeId, v: NodeId, extent: Extent) -> Result<NodeId> {
    if !is_swapped(g, a, v, extent)? {
        return filter_signal(g, a, v, extent);
    }
    filter_signal(g, v, a, extent).and_then(|backwards| flip_all(g, backwards))
}

/// As `correlate`, with `v` turned round.
pub fn convolve(g: &mut Graph, a: NodeId, v: NodeId, extent: Extent) -> Result<NodeId> {
    let (a, v) = if is_swapped(g, a, v, extent)? { (v, a) } else { (a, v) };
    flip_all(g, v).and_then(|turned| filter_signal(g, a, turned, extent))
}

/// Correlates `x` with each of `filters` along its axis.
pub fn separable_filter(
    g: &mut Graph,
    x: NodeId,
    filters: &[(NodeId, i64)],
    extent: Extent,
    boundary: Mode,
) -> Result<NodeId> {
    check_outside_bodies(g, "convolve")?;
    let (dtype, mut result) = (g[x].dtype, g.widen(x)?);
    for &(filter, axis) in filters {
        let (axis, shape) = (axis_of(g, x, axis)?, g[filter].shape.clone());
        g.common_type(Domain::Numbers, &[x, filter])?;
        ensure!(
            shape.rank() == 1,
            Shape,
            "a separable filter has the shape {shape}; give it one axis"
        );
        check_taps(&shape, shape.dims())?;
        // An empty axis has nothing to mirror, and no element to centre a filter on.
        if extent == Extent::Same && g[x].shape.dims()[axis] == 0 {
            continue;
        }
        let mut widths = vec![[0, 0]; g[x].shape.rank()];
        widths[axis] = extent.widths(shape.len());
        let (padded, filter) = (pad(g, result, &widths, boundary)?, g.widen(filter)?);
        result = filter_axis(g, padded, filter, axis)?;
    }
    g.cast(result, dtype)
}

fn filter_axis(g: &mut Graph, x: NodeId, filter: NodeId, axis: usize) -> Result<NodeId> {
    let (shape, taps) = (g[x].shape.clone(), g[filter].shape.len());
    check_fit(taps, shape.dims()[axis])?;
    let inner: usize = shape.dims()[axis + 1..].iter().product();
    // With the later axes merged into this one, all their elements share a vector's lanes.
    let size = (shape.dims()[axis] * inner) as u32;
    let merged = WindowAxis { size, taps: taps as u32, stride: 1, dilation: inner as u32 };
    slide(
        g,
        [x, filter],
        &[merged],
        [1; 3],
        &with_size(&shape, axis, shape.dims()[axis] + 1 - taps)?,
    )
}

/// Whether `a` serves as the filter. It checks the two signals.
fn is_swapped(g: &Graph, a: NodeId, v: NodeId, extent: Extent) -> Result<bool> {
    check_outside_bodies(g, "convolve")?;
    let (first, second) = (&g[a].shape, &g[v].shape);
    ensure!(
        first.rank() == second.rank() && (1..=3).contains(&first.rank()),
        Shape,
        "shapes {first} and {second} do not have the same 1 to 3 axes; for channels or a batch, use \
         conv, separable_filter or vmap"
    );
    check_taps(first, first.dims()).and_then(|()| check_taps(second, second.dims()))?;
    let is_smaller = first != second && first.dims().iter().zip(second.dims()).all(|(a, v)| a <= v);
    // NumPy's `same` has the size of the longer signal, and SciPy's that of the first.
    Ok(is_smaller && (extent != Extent::Same || first.rank() == 1))
}

fn filter_signal(g: &mut Graph, x: NodeId, filter: NodeId, extent: Extent) -> Result<NodeId> {
    let taps = Dims::from(g[filter].shape.dims());
    let widths: Vec<_> = taps.iter().map(|&taps| extent.widths(taps)).collect();
    let (padded, mut axes) = (pad(g, x, &widths, Mode::Zero)?, Vec::new());
    for (&size, &taps) in g[padded].shape.dims().iter().zip(&taps) {
        check_fit(taps, size)?;
        axes.push(WindowAxis { size: size as u32, taps: taps as u32, ..WindowAxis::UNIT });
    }
    let dims: Dims = axes.iter().map(|axis| axis.window_count()).collect();
    slide(g, [padded, filter], &axes, [1; 3], &Shape::new(&dims)?)
}

fn flip_all(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    (0..g[x].shape.rank()).try_fold(x, |x, axis| flip(g, x, axis))
}

fn check_taps(shape: &Shape, taps: &[usize]) -> Result<()> {
    ensure!(!taps.contains(&0), Shape, "an array of shape {shape} has no taps to convolve with");
    Ok(())
}

fn check_fit(span: usize, size: usize) -> Result<()> {
    ensure!(
        span <= size,
        Shape,
        "a filter that spans {span} elements does not fit an axis of {size}; ask for the \"same\" or the \
         \"full\" result, or pad the input"
    );
    Ok(())
}

/// Applies `weights` wherever they fit in `x`. Each group has so many channels and filters.
fn slide(
    g: &mut Graph,
    [x, weights]: [NodeId; 2],
    spatial: &[WindowAxis],
    [groups, channels, filters]: [usize; 3],
    result: &Shape,
) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Numbers, &[x, weights])?;
    if result.len() == 0 || channels == 0 {
        return g.number(x, 0.0).and_then(|zero| g.broadcast_to(zero, result));
    }
    let mut axes = [WindowAxis::UNIT; 3];
    axes[3 - spatial.len()..].copy_from_slice(spatial);
    let [depth, height, width] = axes.map(|axis| axis.size as usize);
    let images = g[x].shape.len() / (depth * height * width * groups * channels);
    let x = g.reshape(x, &Shape::new(&[images, depth, height, width, groups * channels])?)?;
    let taps: usize = axes.iter().map(|axis| axis.taps as usize).product();
    let weights = g.reshape(weights, &Shape::new(&[taps * channels, groups, filters])?)?;

    let most_taps = if groups == 1 { MAX_FUSED_TAPS } else { MAX_DEPTHWISE_TAPS };
    let sums = if (channels, filters) == (1, 1) && taps <= most_taps {
        sum_of_slices(g, x, weights, axes, taps).and_then(|sum| g.cast(sum, dtype))?
    } else if (taps, groups) == (1, 1) {
        let (pixels, matrix) = (under_tap(g, x, axes, 0)?, Shape::new(&[channels, filters])?);
        g.reshape(weights, &matrix).and_then(|matrix| matmul(g, pixels, matrix))?
    } else {
        // The groups are a batch of convolutions, so their axis goes first.
        let x = g.reshape(x, &Shape::new(&[images * depth * height * width, groups, channels])?)?;
        let operands = [g.transpose(x, &[1, 0, 2])?, g.transpose(weights, &[1, 0, 2])?];
        let windows = Windows { images: images as u32, axes, channels: channels as u32 };
        g.convolve(windows, operands, false, false)
            .and_then(|sums| g.transpose(sums, &[1, 0, 2]))?
    };
    g.reshape(sums, result)
}

/// `weights` has the shape [taps, channels, 1].
fn sum_of_slices(
    g: &mut Graph,
    x: NodeId,
    weights: NodeId,
    axes: [WindowAxis; 3],
    taps: usize,
) -> Result<NodeId> {
    let (x, weights) = (g.widen(x)?, g.widen(weights)?);
    let term = |g: &mut Graph, tap| {
        let weight = g.slice(weights, 0, tap, 1, 1).and_then(|weight| g.flatten(weight))?;
        under_tap(g, x, axes, tap).and_then(|elements| g.mul(elements, weight))
    };
    let first = term(g, 0)?;
    (1..taps).try_fold(first, |sum, tap| term(g, tap).and_then(|term| g.add(sum, term)))
}

/// The element of each window that meets one tap.
fn under_tap(
    g: &mut Graph,
    mut x: NodeId,
    axes: [WindowAxis; 3],
    mut tap: usize,
) -> Result<NodeId> {
    for (number, axis) in axes.into_iter().enumerate().rev() {
        let start = tap % axis.taps as usize * axis.dilation as usize;
        x = g.slice(x, number + 1, start, axis.window_count(), axis.stride as isize)?;
        tap /= axis.taps as usize;
    }
    Ok(x)
}
