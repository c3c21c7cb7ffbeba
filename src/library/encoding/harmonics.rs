//! Real spherical harmonics, as polynomials in a unit vector.
//!
//! The harmonic of degree l and order ±m is a polynomial in z, times the real or the imaginary part of
//! (x + iy)ᵐ. The polynomials follow Legendre's recurrence, normalised so that no factorial appears.

use std::f64::consts::{PI, SQRT_2};

use super::{cast_all, point};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::library::arithmetic::constant_over;
use crate::op::Binary::Mul;

/// The polynomials in z stay far within the range of an f32.
const MAX_DEGREE: usize = 63;

/// The harmonics up to `degree`. That of degree l and order m is number l(l + 1) + m.
pub fn spherical_harmonics(
    g: &mut Graph,
    direction: &[NodeId],
    degree: usize,
) -> Result<Vec<NodeId>> {
    ensure!(direction.len() == 3, Shape, "a direction has 3 coordinates, not {}", direction.len());
    ensure!(
        degree <= MAX_DEGREE,
        InvalidArgument,
        "the degree is at most {MAX_DEGREE}, not {degree}"
    );
    let (dtype, direction) = point(g, direction)?;
    let (x, y, z) = (direction[0], direction[1], direction[2]);
    let mut harmonics = vec![NodeId::default(); (degree + 1) * (degree + 1)];
    // The polynomial of degree m and order m, which is a constant, and (x + iy)ᵐ.
    let (mut lowest, mut power) = ((4.0 * PI).sqrt().recip(), (x, y));
    for m in 0..=degree {
        if m > 0 {
            lowest *= -(1.0 + 0.5 / m as f64).sqrt() * if m == 1 { SQRT_2 } else { 1.0 };
        }
        if m > 1 {
            let [xx, yy, xy, yx] =
                [g.mul(power.0, x)?, g.mul(power.1, y)?, g.mul(power.0, y)?, g.mul(power.1, x)?];
            power = (g.sub(xx, yy)?, g.add(xy, yx)?);
        }
        let ratio = |l: usize| ((4 * l * l - 1) as f64 / (l * l - m * m) as f64).sqrt();
        let (mut before, mut polynomial) = (None, g.number(z, lowest)?);
        for l in m..=degree {
            if l > m {
                let mut next =
                    g.with_number(Mul, polynomial, ratio(l)).and_then(|it| g.mul(it, z))?;
                if let Some(before) = before {
                    let part = g.with_number(Mul, before, ratio(l) / ratio(l - 1))?;
                    next = g.sub(next, part)?;
                }
                (before, polynomial) = (Some(polynomial), next);
            }
            let middle = l * (l + 1);
            if m == 0 {
                harmonics[middle] = polynomial;
            } else {
                harmonics[middle + m] = g.mul(polynomial, power.0)?;
                harmonics[middle - m] = g.mul(polynomial, power.1)?;
            }
        }
    }
    harmonics[0] = constant_over(g, z, harmonics[0])?;
    cast_all(g, &harmonics, dtype)
}
