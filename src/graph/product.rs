//! Lane products: a lane's vector times a matrix that all lanes share, and the adjoint for that matrix.
//!
//! Each is a [`Control`] with no body. Like a loop it is one lane's routine, with ports and several
//! results, so it can stand in a body, and every pass knows how it depends on its operands.
//!
//! ```text
//! t = product(W, x0, x1)     // [y0, y1, y2] = [x0, x1] @ W
//! u = add_outer(dW, x0, x1, g0, g1, g2)     // dW += outer([x0, x1], [g0, g1, g2]), over all lanes
//! ```

use serde::{Deserialize, Serialize};

use super::control::{Chain, Control, Kind, Port, ResultInfo};
use super::{Graph, NodeId, Role, Shape, Shared};
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};
use crate::ir::LONGEST_SIDE;
use crate::op::{Combine, Domain};

/// Port 0 is a row-major matrix of `rows × columns`. Stored blobs hold these fields by position.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Product {
    pub action: Action,
    pub rows: usize,
    pub columns: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// The other ports are a vector. The results are that times the matrix, or times its transpose.
    Multiply { transposed: bool, chain: bool },
    /// The other ports are a column and then a row. The result is the matrix, which is a target, plus
    /// each lane's column times its row, in the chain rule's product.
    AddOuter,
}

impl Product {
    pub fn matrix_len(self) -> usize {
        self.rows * self.columns
    }

    /// The number of ports after the matrix, and of results.
    fn arity(self) -> (usize, usize) {
        match self.action {
            Action::Multiply { transposed: false, .. } => (self.rows, self.columns),
            Action::Multiply { transposed: true, .. } => (self.columns, self.rows),
            Action::AddOuter => (self.rows + self.columns, 1),
        }
    }

    pub fn control(self, dtype: DType) -> Result<Shared<Control>> {
        let Self { action, rows, columns } = self;
        ensure!(
            matches!(dtype, DType::F32 | DType::F64),
            Type,
            "a lane's product is of f32 or f64, not {dtype}; cast the operands"
        );
        ensure!(
            [rows, columns].iter().all(|side| (1..=LONGEST_SIDE).contains(side)),
            Limit,
            "a lane multiplies by a matrix with sides from 1 to {LONGEST_SIDE}, not [{rows}, \
             {columns}]; multiply whole arrays instead"
        );
        let mut ports = vec![Port { dtype, role: Role::Lane }; 1 + self.arity().0];
        ports[0].role = if action == Action::AddOuter { Role::Target } else { Role::Table };
        Control::new(Kind::Product(self), ports, Vec::new())
    }

    pub(super) fn results(self, dtype: DType) -> Vec<ResultInfo> {
        let (role, chain) = match self.action {
            Action::Multiply { .. } => (Role::Lane, Chain::default()),
            Action::AddOuter => {
                (Role::Target, Chain { port: Some(0), writes: Some(Some(Combine::Add)) })
            }
        };
        (0..self.arity().1).map(|_| ResultInfo { dtype, role, chain }).collect()
    }
}

impl Control {
    pub fn product(&self) -> Option<Product> {
        if let Kind::Product(product) = self.kind { Some(product) } else { None }
    }
}

impl Graph {
    /// Each lane's `vector` times `matrix`, or times its transpose. The matrix is a whole array, and
    /// the vector's members are scalars of a body, or arrays that broadcast.
    pub fn lane_product(
        &mut self,
        matrix: NodeId,
        transposed: bool,
        vector: &[NodeId],
        chain: bool,
    ) -> Result<Vec<NodeId>> {
        let dtype = self.common_type(Domain::Floats, &[&[matrix], vector].concat())?;
        self.check_table(matrix)?;
        let (shape, len) = (&self[matrix].shape, vector.len());
        let product = match *shape.dims() {
            [rows, columns] if len > 0 && len == if transposed { columns } else { rows } => {
                Product { action: Action::Multiply { transposed, chain }, rows, columns }
            }
            _ => {
                bail!(Shape, "a vector of {len} cannot be multiplied by a matrix of shape {shape}")
            }
        };
        let matrix = self.outside_bodies(|g| g.widen(matrix))?;
        let vector = vector.iter().map(|&x| self.widen(x)).collect::<Result<Vec<_>>>()?;
        let (lanes, vector) = self.align(&vector)?;
        let results = self.apply_product(product, matrix, &vector, &lanes)?;
        results.into_iter().map(|result| self.cast(result, dtype)).collect()
    }

    /// Runs the product in `lanes`. The caller has checked the operands.
    pub fn apply_product(
        &mut self,
        product: Product,
        matrix: NodeId,
        operands: &[NodeId],
        lanes: &Shape,
    ) -> Result<Vec<NodeId>> {
        self.apply(&product.control(self[matrix].dtype)?, &[&[matrix], operands].concat(), lanes)
    }
}
