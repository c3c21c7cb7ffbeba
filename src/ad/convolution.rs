//! A convolution as a linear map of one operand, and its transpose, which is another convolution.

use crate::error::Result;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::windows::{WindowAxis, Windows};

pub struct Convolution {
    pub windows: Windows,
    pub other: NodeId,
    /// The number of the operand that the map takes.
    pub which: usize,
    pub transposed: bool,
}

impl Convolution {
    pub fn apply(&self, g: &mut Graph, tangent: NodeId) -> Result<NodeId> {
        let operands = if self.which == 0 { [tangent, self.other] } else { [self.other, tangent] };
        g.convolve(self.windows, operands, self.transposed, true)
    }

    pub fn transpose(&self, g: &mut Graph, cotangent: NodeId) -> Result<NodeId> {
        if self.which == 1 {
            return g.convolve(self.windows, [self.other, cotangent], !self.transposed, true);
        }
        let &[batch, _, columns] = g[cotangent].shape.dims() else {
            unreachable!("a convolution has three axes")
        };
        let (results, filters) =
            if self.transposed { (self.other, cotangent) } else { (cotangent, self.other) };
        spread(g, self.windows, [batch, columns], results, filters)
    }
}

/// One axis of the convolution that sends each window's result back over the window.
///
/// With a stride of 2, the input's even and odd elements are two *phases*, each of which gets a
/// convolution with every second tap. The phases are computed together, as more channels.
#[derive(Clone, Copy)]
struct Backwards {
    /// Over the results, with zeros on both sides.
    axis: WindowAxis,
    phases: usize,
    /// The distance between the original's taps, once they are laid out with zeros between them.
    tap_spacing: usize,
}

impl Backwards {
    fn of(forwards: WindowAxis) -> Result<Self> {
        // A longer stride than the axis takes only the first window, as a stride of its size does.
        let phases = forwards.stride.min(forwards.size) as usize;
        let (taps, dilation, tap_spacing) = match phases {
            1 => (forwards.taps, forwards.dilation, 1),
            _ => (forwards.span().div_ceil(phases) as u32, 1, forwards.dilation as usize),
        };
        let axis = WindowAxis { size: 0, taps, stride: 1, dilation };
        let size = Shape::new(&[(forwards.size as usize).div_ceil(phases) + axis.span() - 1])?;
        Ok(Self { axis: WindowAxis { size: size.len() as u32, ..axis }, phases, tap_spacing })
    }
}

/// Adds each window's `results`, times the `filters`, to the window's place in an input of zeros.
fn spread(
    g: &mut Graph,
    windows: Windows,
    [batch, columns]: [usize; 2],
    results: NodeId,
    filters: NodeId,
) -> Result<NodeId> {
    let [z, y, x] = windows.axes.map(Backwards::of);
    let (backwards, channels) = ([z?, y?, x?], windows.channels as usize);
    let images = batch * windows.images as usize;
    let dims =
        |first: usize, middle: [usize; 3], last: &[usize]| [&[first], &middle[..], last].concat();

    let counts = dims(images, windows.axes.map(WindowAxis::window_count), &[columns]);
    let padded = dims(images, backwards.map(|it| it.axis.size as usize), &[columns]);
    let results = place(g, results, &counts, &padded, backwards.map(|it| (it.axis.span() - 1, 1)))?;

    let taps = dims(batch, windows.axes.map(|axis| axis.taps as usize), &[channels, columns]);
    let padded =
        dims(batch, backwards.map(|it| it.axis.taps as usize * it.phases), &[channels, columns]);
    let filters = place(g, filters, &taps, &padded, backwards.map(|it| (0, it.tap_spacing)))?;
    let split = backwards.map(|it| [it.axis.taps as usize, it.phases]);
    let split = [&[batch], split.as_flattened(), &[channels, columns]].concat();
    let mut filters = g.reshape(filters, &Shape::new(&split)?)?;
    for axis in [1, 3, 5] {
        filters = g.slice(filters, axis, split[axis] - 1, split[axis], -1)?;
    }
    // From [batch, tap, phase, tap, phase, tap, phase, channel, column].
    let filters = g.transpose(filters, &[0, 1, 3, 5, 8, 2, 4, 6, 7])?;

    let axes = backwards.map(|it| it.axis);
    let backward_windows = Windows { images: windows.images, axes, channels: columns as u32 };
    let sums = g.convolve(backward_windows, [results, filters], false, true)?;

    let (counts, phases) = (axes.map(WindowAxis::window_count), backwards.map(|it| it.phases));
    let sums =
        g.reshape(sums, &Shape::new(&dims(images, counts, &[&phases[..], &[channels]].concat()))?)?;
    let woven = g.transpose(sums, &[0, 1, 4, 2, 5, 3, 6, 7])?;
    let sizes = [0, 1, 2].map(|axis| counts[axis] * phases[axis]);
    let woven = g.reshape(woven, &Shape::new(&dims(images, sizes, &[channels]))?)?;
    (0..3).try_fold(woven, |x, axis| g.slice(x, axis + 1, 0, windows.axes[axis].size as usize, 1))
}

/// Zeros of shape `outer`, with `x`, as shape `inner`, at a start and a spacing along axes 1 to 3.
fn place(
    g: &mut Graph,
    x: NodeId,
    inner: &[usize],
    outer: &[usize],
    positions: [(usize, usize); 3],
) -> Result<NodeId> {
    let (x, shape) = (g.reshape(x, &Shape::new(inner)?)?, Shape::new(outer)?);
    if inner == outer {
        return Ok(x);
    }
    let mut layout = Layout::contiguous(outer);
    for (stride, (start, spacing)) in layout.strides[1..].iter_mut().zip(positions) {
        layout.offset += start * *stride as usize;
        *stride *= spacing as isize;
    }
    g.pad(g[x].dtype, &shape, vec![(x, layout)])
}
