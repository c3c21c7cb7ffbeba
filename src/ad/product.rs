//! Derivatives of lane products, as other lane products.
//!
//! | Primal | Its cotangents |
//! |---|---|
//! | `y = x @ M` | `gx = gy @ Mᵀ` and `gM += outer(x, gy)` |
//! | `T += outer(a, b)` | `ga = b @ gTᵀ` and `gb = a @ gT` |

use super::control::Call;
use super::linear::add_to;
use super::or_zeros;
use super::passes::Seed;
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::graph::product::{Action, Product};
use crate::graph::{Graph, NodeId, Role, Shape};

/// A product, and what it is run on.
#[derive(Clone, Copy)]
struct Site<'a> {
    product: Product,
    matrix: NodeId,
    operands: &'a [NodeId],
    lanes: &'a Shape,
}

/// The tangents of the results.
pub fn push(
    g: &mut Graph,
    product: Product,
    call: Call<'_>,
    tangents: &[Seed],
) -> Result<Vec<Seed>> {
    let site = Site::new(product, call);
    let (of_matrix, of_operands) = (tangents[0], &tangents[1..]);
    let Action::Multiply { transposed, .. } = product.action else {
        let (column, row) = site.operands.split_at(product.rows);
        let (of_column, of_row) = of_operands.split_at(product.rows);
        let mut sum = of_matrix;
        if let Some(of_column) = site.vector(g, of_column)? {
            sum = Some(site.add_outer(g, sum, &of_column, row)?);
        }
        if let Some(of_row) = site.vector(g, of_row)? {
            sum = Some(site.add_outer(g, sum, column, &of_row)?);
        }
        return Ok(vec![sum]);
    };
    let of_vector = site.vector(g, of_operands)?;
    let terms = [(Some(site.matrix), of_vector.as_deref()), (of_matrix, Some(site.operands))];
    let mut sums = vec![None; call.control.results.len()];
    for (matrix, vector) in terms.into_iter().filter_map(|(matrix, vector)| matrix.zip(vector)) {
        for (sum, term) in sums.iter_mut().zip(site.multiply(g, vector, matrix, transposed)?) {
            *sum = Some(add_to(g, *sum, term, false)?);
        }
    }
    Ok(sums)
}

/// The cotangents of the `wanted` ports that are read. The matrix's is added to its entry in `targets`.
pub fn pull(
    g: &mut Graph,
    product: Product,
    call: Call<'_>,
    cotangents: &[Seed],
    wanted: &[bool],
    targets: &[Seed],
) -> Result<Vec<Seed>> {
    let (site, mut shares) = (Site::new(product, call), vec![None; wanted.len()]);
    let Some(seed) = site.vector(g, cotangents)? else { return Ok(shares) };
    // For each vector among the operands: its first port, and the product that is its cotangent.
    let vectors = match product.action {
        Action::Multiply { transposed, .. } => {
            if wanted[0] {
                let (x, seed) = (site.operands, &seed[..]);
                let (column, row) = if transposed { (seed, x) } else { (x, seed) };
                shares[0] = Some(site.add_outer(g, targets[0], column, row)?);
            }
            vec![(1..wanted.len(), &seed[..], site.matrix, !transposed)]
        }
        Action::AddOuter => {
            let ((column, row), middle) = (site.operands.split_at(product.rows), 1 + product.rows);
            vec![(1..middle, row, seed[0], true), (middle..wanted.len(), column, seed[0], false)]
        }
    };
    for (ports, vector, matrix, transposed) in vectors {
        if wanted[ports.clone()].contains(&true) {
            let results = site.multiply(g, vector, matrix, transposed)?;
            ports.zip(results).for_each(|(port, share)| shares[port] = Some(share));
        }
    }
    Ok(shares)
}

impl<'a> Site<'a> {
    fn new(product: Product, call: Call<'a>) -> Self {
        Self { product, matrix: call.args[0], operands: &call.args[1..], lanes: call.lanes }
    }

    /// The seeds with a zero for each that is missing, unless all are.
    fn vector(self, g: &mut Graph, seeds: &[Seed]) -> Result<Option<Vec<NodeId>>> {
        if seeds.iter().all(Option::is_none) {
            return Ok(None);
        }
        let zero = g.constant(Scalar::zero(g[self.matrix].dtype), Shape::SCALAR)?;
        Ok(Some(seeds.iter().map(|seed| seed.unwrap_or(zero)).collect()))
    }

    fn multiply(
        self,
        g: &mut Graph,
        vector: &[NodeId],
        matrix: NodeId,
        transposed: bool,
    ) -> Result<Vec<NodeId>> {
        let action = Action::Multiply { transposed, chain: true };
        g.apply_product(Product { action, ..self.product }, matrix, vector, self.lanes)
    }

    /// `sum` plus every lane's `column` times its `row`.
    fn add_outer(
        self,
        g: &mut Graph,
        sum: Seed,
        column: &[NodeId],
        row: &[NodeId],
    ) -> Result<NodeId> {
        let product = Product { action: Action::AddOuter, ..self.product };
        let add = |g: &mut Graph, target| -> Result<NodeId> {
            Ok(g.apply_product(product, target, &[column, row].concat(), self.lanes)?[0])
        };
        if g.in_body() {
            let target = or_zeros(g, sum, self.matrix)?;
            ensure!(
                g[target].role == Role::Target,
                State,
                "a body has no derivative for a whole matrix; accumulate it into a shared target"
            );
            return add(g, target);
        }
        // A kernel must end before another control can add to its target, so each starts from zeros.
        let own = or_zeros(g, None, self.matrix).and_then(|zeros| add(g, zeros))?;
        add_to(g, sum, own, false)
    }
}
