//! Index maps: which element of an array each lane of a kernel takes.
//!
//! A lane's number is split into coordinates, row-major in the sizes of the map's axes, and its
//! element is `offset + Σ coordinate × stride`. Column 1 of an (n, 3) array is `1 + [n × 3]`.
//! A *padded* map serves only the lanes inside a box, and gives the others no element.
//!
//! Maps are kept in a canonical form, so that two which take the same elements are nearly always
//! equal: no axis has size 1, and neighbours that continue each other are one axis.

use std::fmt;

use smallvec::SmallVec;

use super::view::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapAxis {
    pub size: i64,
    pub stride: i64,
    /// The lanes inside have one of `count` coordinates from `start` on.
    pub start: i64,
    pub count: i64,
}

pub type MapAxes = SmallVec<[MapAxis; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IndexMap {
    pub offset: i64,
    /// The outermost first.
    pub axes: MapAxes,
}

impl MapAxis {
    pub fn new(size: i64, stride: i64) -> Self {
        Self { size, stride, start: 0, count: size }
    }

    pub fn is_padded(&self) -> bool {
        self.count != self.size
    }
}

impl IndexMap {
    pub fn new(mut offset: i64, axes: impl IntoIterator<Item = MapAxis>) -> Self {
        let mut joined = MapAxes::new();
        for mut axis in axes.into_iter().filter(|axis| axis.size != 1) {
            if axis.count == 1 {
                offset += axis.start * std::mem::take(&mut axis.stride);
            }
            match joined.last_mut() {
                Some(outer) if !axis.is_padded() && outer.stride == axis.stride * axis.size => {
                    let [size, start, count] =
                        [outer.size, outer.start, outer.count].map(|outer| outer * axis.size);
                    *outer = MapAxis { size, stride: axis.stride, start, count };
                }
                _ => joined.push(axis),
            }
        }
        Self { offset, axes: joined }
    }

    /// Each of `len` lanes takes its own element.
    pub fn identity(len: usize) -> Self {
        Self::new(0, [MapAxis::new(len as i64, 1)])
    }

    pub fn of_view(layout: &Layout, dims: &[usize]) -> Self {
        let axis = |(&size, &stride)| MapAxis::new(size as i64, stride as i64);
        Self::new(layout.offset as i64, dims.iter().zip(&layout.strides).map(axis))
    }

    pub fn lanes(&self) -> usize {
        self.axes.iter().map(|axis| axis.size as usize).product()
    }

    pub fn is_padded(&self) -> bool {
        self.axes.iter().any(MapAxis::is_padded)
    }

    /// The map that has the same lanes inside, and takes element 0 for them all.
    pub fn sides(&self) -> Self {
        Self::new(0, self.axes.iter().map(|&axis| MapAxis { stride: 0, ..axis }))
    }

    /// By how much each element lies after its lane, if that is the same for all the lanes inside.
    pub fn shift(&self) -> Option<i64> {
        let (mut place, mut first_lane) = (1, 0);
        for axis in self.axes.iter().rev() {
            if axis.count > 1 && axis.stride != place {
                return None;
            }
            first_lane += axis.start * place;
            place *= axis.size;
        }
        Some(self.first() - first_lane)
    }

    /// The element of the first lane that is inside.
    pub fn first(&self) -> i64 {
        self.offset + self.axes.iter().map(|axis| axis.start * axis.stride).sum::<i64>()
    }

    /// The least and the greatest element that it takes.
    pub fn bounds(&self) -> (i64, i64) {
        let reaches = self.axes.iter().map(|axis| (axis.count - 1) * axis.stride);
        reaches.fold((self.first(), self.first()), |(low, high), reach| {
            (low + reach.min(0), high + reach.max(0))
        })
    }
}

/// `2 + [4×6 (1..3), 3×1]`: the offset, and then each axis as size × stride, with its box.
impl fmt::Display for IndexMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |axis: &MapAxis| match *axis {
            MapAxis { size, stride, .. } if !axis.is_padded() => format!("{size}×{stride}"),
            MapAxis { size, stride, start, count } => {
                format!("{size}×{stride} ({start}..{})", start + count)
            }
        };
        let axes: Vec<String> = self.axes.iter().map(describe).collect();
        write!(f, "{} + [{}]", self.offset, axes.join(", "))
    }
}
