//! Where a convolution finds the elements of its left matrix. The params describe the windows.

use super::arguments::Number;
use super::value::Val;
use crate::ir::windows::{Places, Windows};

/// A size and a stride for each axis of [`Places`].
const PARAMS_OF_PLACES: u32 = 8;
const INPUT_LEN: Number = Number::Param(2 * PARAMS_OF_PLACES);

pub fn params(windows: &Windows, transposed: bool) -> Vec<u64> {
    let numbers = |places: Places| places.sizes.into_iter().chain(places.strides);
    let all = windows.matrix(transposed).into_iter().flat_map(numbers);
    all.chain([windows.input_len()]).map(|number| number as u64).collect()
}

/// The index in the input of an element of matrix number `matrix`.
pub fn index<'m>(matrix: Val<'m>, row: Val<'m>, column: Val<'m>) -> Val<'m> {
    matrix * matrix.module.number(INPUT_LEN) + place(0, row) + place(PARAMS_OF_PLACES, column)
}

fn place(first_param: u32, number: Val<'_>) -> Val<'_> {
    let stride = |axis: u32| number.module.number(Number::Param(first_param + 4 + axis));
    let (mut outer, mut place) = (number, number.module.uint(0));
    for axis in (1..4).rev() {
        let within;
        (outer, within) = outer.divide(Number::Param(first_param + axis));
        place = place + within * stride(axis);
    }
    place + outer * stride(0)
}
