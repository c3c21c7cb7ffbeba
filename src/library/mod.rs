//! The numerical library. It only records operations, so it needs no back-end code and no
//! derivative rule.

pub mod arithmetic;
pub mod convolution;
pub mod diagonals;
pub mod einsum;
pub mod encoding;
pub mod floats;
pub mod frozen;
pub mod linalg;
pub mod mesh;
pub mod minimize;
pub mod optimizer;
pub mod ordering;
pub mod padding;
pub mod products;
pub mod quantiles;
pub mod random;
pub mod ranges;
pub mod reductions;
pub mod repeats;
pub mod rows;
pub mod running;
pub mod sampled;
pub mod sets;
pub mod shapes;
pub mod statistics;
pub mod texels;
pub mod texture;
pub mod updates;

use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};

/// Fails for a value of a body, which has no axes to work on.
fn check_whole(g: &Graph, x: NodeId) -> Result<()> {
    ensure!(
        g[x].body.is_none(),
        State,
        "a value of a body is one lane's scalar, and this works on the axes of a whole array; do it \
         before or after the body, or use scan or iterate, under vmap if each element has its own loop"
    );
    Ok(())
}

fn check_outside_bodies(g: &Graph, what: &str) -> Result<()> {
    ensure!(
        !g.in_body(),
        State,
        "a body is one lane's program and cannot {what}; end it first, or loop over whole arrays with scan or iterate"
    );
    Ok(())
}
