//! Where a lane lies in a view.
//!
//! That takes a division for each axis but the outermost. The lanes of a quad are neighbours, so
//! only the first divides, and the others count on from it.

use super::arguments::Number;
use super::value::Val;
use crate::ir::{Kernel, Param, View};

#[derive(Clone)]
pub struct Location<'m> {
    view: View,
    /// From the innermost axis.
    coordinates: Vec<Val<'m>>,
    /// The index, less the view's offset.
    distance: Val<'m>,
}

/// With equal params read as one and the offset added last, views that differ only in their offsets
/// repeat the same instructions, and the driver computes those once.
fn shared(kernel: &Kernel, param: Param) -> Number {
    Number::Param(kernel.first_equal(param).0)
}

impl<'m> Location<'m> {
    pub fn of(kernel: &Kernel, view: View, lane: Val<'m>) -> Self {
        let (mut distance, mut coordinates, mut rest) = (lane.module.uint(0), Vec::new(), lane);
        for axis in (0..view.rank).rev() {
            let mut coordinate = rest;
            if axis > 0 {
                (rest, coordinate) = rest.divide(shared(kernel, view.size(axis)));
            }
            distance =
                distance + coordinate * lane.module.number(shared(kernel, view.stride(axis)));
            coordinates.push(coordinate);
        }
        Self { view, coordinates, distance }
    }

    /// That of the following lane.
    pub fn next(mut self, kernel: &Kernel) -> Self {
        let (module, view) = (self.distance.module, self.view);
        let number = |param| module.number(shared(kernel, param));
        // Whether the axes within have all come to their ends, and how far they then go back.
        let (mut carry, mut rewound) = (module.constant(true), module.uint(0));
        for (axis, coordinate) in (0..view.rank).rev().zip(&mut self.coordinates) {
            let (size, stride) = (number(view.size(axis)), number(view.stride(axis)));
            self.distance = self.distance + carry.select(stride - rewound, 0);
            *coordinate = *coordinate + carry.bits();
            if axis > 0 {
                (carry, rewound) = (coordinate.eq(size), size * stride);
                *coordinate = carry.select(module.uint(0), *coordinate);
            }
        }
        self
    }

    pub fn index(&self, kernel: &Kernel) -> Val<'m> {
        self.distance + self.distance.module.number(shared(kernel, self.view.offset()))
    }

    /// `None` if the view is not padded, so that every lane is.
    pub fn is_inside(&self, kernel: &Kernel) -> Option<Val<'m>> {
        let (module, view) = (self.distance.module, self.view);
        let number = |param| module.number(shared(kernel, param));
        let axes = (0..view.rank).rev().zip(&self.coordinates).filter(|_| view.padded);
        axes.map(|(axis, &at)| (at - number(view.start(axis))).lt(number(view.count(axis))))
            .reduce(|all, it| all & it)
    }
}
