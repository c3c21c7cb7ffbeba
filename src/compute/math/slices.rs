//! The elementary functions over slices, written so that their loops vectorise.
//!
//! A back end wraps [`unary`] and [`binary`] in one generic `#[target_feature]` function for each
//! instruction set, and picks the instance for an operation through [`pick`] and [`pick2`]. The
//! vector pass leaves out a function's rare paths, and lanes that need one are then redone.

use std::marker::PhantomData;

use super::arithmetic::Num;
pub use super::elementary::{Function, Function2, Pick, Pick2, pick, pick2};
use super::host::Host;
pub use super::host::Real;
use super::scalar::{Element, Number};
use crate::dtype::Scalar;
use crate::op::{Elementary, Elementary2};

/// Where more than one lane in this many is rare, a second vector pass is the cheaper.
const MANY_RARE: usize = 8;

/// The slices have one length, which is below 2^32.
#[inline(always)]
pub fn unary<G: Function, T: Real>(x: &[T], out: &mut [T]) {
    let mut pass = Pass::new();
    for (out, &x) in out.iter_mut().zip(x) {
        *out = pass.note(G::of(fast_path(x)).1, is_rare::<G, T>(x));
    }
    let rare = pass.finish();
    if G::HAS_RARE_PATH && rare > x.len() / MANY_RARE {
        for (out, &x) in out.iter_mut().zip(x) {
            *out = G::of(thorough(x)).1;
        }
    } else if G::HAS_RARE_PATH && rare > 0 {
        slow_path::<G, T>(x, out);
    }
}

/// The slices have one length, which is below 2^32.
#[inline(always)]
pub fn binary<G: Function2, T: Real>(x: &[T], y: &[T], out: &mut [T]) {
    let mut pass = Pass::new();
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *out = pass.note(G::of(fast_path(x), fast_path(y)).1, is_rare2::<G, T>(x, y));
    }
    if pass.finish() > 0 && G::HAS_RARE_PATH {
        slow_path2::<G, T>(x, y, out);
    }
}

/// What a vector pass gathers over its lanes.
struct Pass<T: Real> {
    rare_lanes: T::Word,
    /// Of no use in itself. LLVM interleaves the iterations of a long loop only if it has a
    /// reduction, and without that these chains of dependent operations leave the processor idle.
    ballast: T::Word,
}

impl<T: Real> Pass<T> {
    inlined! {
        fn new() -> Self {
            Self { rare_lanes: T::Word::from_word(0), ballast: T::Word::from_word(0) }
        }

        fn note(&mut self, result: T, rare: bool) -> T {
            self.rare_lanes = self.rare_lanes.add(T::Word::from_word(rare.into()));
            self.ballast = self.ballast | result.to_bits();
            result
        }

        /// How many lanes are rare.
        fn finish(self) -> usize {
            std::hint::black_box(self.ballast);
            Into::<Scalar>::into(self.rare_lanes).bits as usize
        }
    }
}

#[inline(never)]
fn slow_path<G: Function, T: Real>(x: &[T], out: &mut [T]) {
    for (out, &x) in out.iter_mut().zip(x) {
        if is_rare::<G, T>(x) {
            *out = single::<G, T>(x);
        }
    }
}

#[inline(never)]
fn slow_path2<G: Function2, T: Real>(x: &[T], y: &[T], out: &mut [T]) {
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        if is_rare2::<G, T>(x, y) {
            *out = single2::<G, T>(x, y);
        }
    }
}

#[inline(always)]
fn fast_path<T: Real>(x: T) -> Num<Host<T, true>> {
    Num(Host(PhantomData), x)
}

#[inline(always)]
fn thorough<T: Real>(x: T) -> Num<Host<T, false>> {
    Num(Host(PhantomData), x)
}

#[inline(always)]
fn is_rare<G: Function, T: Real>(x: T) -> bool {
    matches!(G::is_rare(fast_path(x)), Some(mask) if mask.1)
}

#[inline(always)]
fn is_rare2<G: Function2, T: Real>(x: T, y: T) -> bool {
    matches!(G::is_rare(fast_path(x), fast_path(y)), Some(mask) if mask.1)
}

#[inline(never)]
pub fn single<G: Function, T: Real>(x: T) -> T {
    G::of(thorough(x)).1
}

#[inline(never)]
pub fn single2<G: Function2, T: Real>(x: T, y: T) -> T {
    G::of(thorough(x), thorough(y)).1
}

pub(super) fn one<T: Real>(op: Elementary, x: T) -> T {
    struct At<T>(T);
    impl<T: Real> Pick for At<T> {
        type Output = T;
        fn with<G: Function>(self) -> T {
            single::<G, T>(self.0)
        }
    }
    pick(op, At(x))
}

pub(super) fn one2<T: Real>(op: Elementary2, x: T, y: T) -> T {
    struct At<T>(T, T);
    impl<T: Real> Pick2 for At<T> {
        type Output = T;
        fn with<G: Function2>(self) -> T {
            single2::<G, T>(self.0, self.1)
        }
    }
    pick2(op, At(x, y))
}
