//! Operations on single values: the constant folder, and the meaning that back ends must match.

use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Unary};

pub fn unary(op: Unary, a: Scalar) -> Scalar {
    unimplemented!("{op:?} {a}")
}

pub fn binary(op: Binary, a: Scalar, b: Scalar) -> Scalar {
    unimplemented!("{op:?} {a} {b}")
}

pub fn fma(a: Scalar, b: Scalar, c: Scalar) -> Scalar {
    unimplemented!("{a} {b} {c}")
}

pub fn cast(a: Scalar, to: DType) -> Scalar {
    unimplemented!("{a} {to}")
}
