//! The routines of dense linear algebra, and the layouts of their results.
//!
//! Each works on a batch of row-major matrices of f32 or f64, and has one result, in which all the
//! factors of a matrix are packed. Stored blobs hold these enums by position: add variants at the end.

use serde::{Deserialize, Serialize};

/// Which triangular matrix an array stands for. The rest of the array is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Triangle {
    /// The array's lower triangle, or else its upper.
    pub lower: bool,
    /// The diagonal is taken as ones.
    pub unit: bool,
    /// The matrix is the transpose of that triangle.
    pub transposed: bool,
}

impl Triangle {
    pub const LOWER: Self = Self { lower: true, unit: false, transposed: false };
    pub const UPPER: Self = Self { lower: false, ..Self::LOWER };

    pub fn transpose(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// The triangles of a packed LU factorisation, in the order in which a solve takes them.
    pub fn of_lu(transposed: bool) -> [Self; 2] {
        let (l, u) = (Self { unit: true, ..Self::LOWER }, Self::UPPER);
        if transposed { [u.transpose(), l.transpose()] } else { [l, u] }
    }
}

/// A Cholesky pivot is rounding error unless it exceeds this many epsilons of its diagonal element.
pub const CHOLESKY_NOISE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Routine {
    /// The lower factor, from the lower triangle; or all NaN if the matrix is not definite.
    Cholesky,
    /// L below the diagonal and U in the rest, by partial pivoting. Two more rows follow: the number
    /// that each row had before, and the pivots, each negated if its row was exchanged.
    Lu,
    /// Divides its second operand from the left by the first.
    Substitute(Triangle),
    /// The same, where the first operand is the result of `Lu`.
    SolveLu { transposed: bool },
    /// The upper triangle of `aᵀ b`, for a lower triangular `b`. The other elements mean nothing.
    UpperProduct,
    /// Q, which is square if `full`, and then the rows of R that are not all zero.
    Qr { full: bool },
    /// The rising eigenvalues from the lower triangle, and then the eigenvectors as columns.
    Eigh { vectors: bool },
    /// Of a matrix that is not wide: the falling singular values, and then U and V.
    Svd { vectors: bool, full: bool },
}

/// A routine, and the shape of each matrix of its last operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    pub routine: Routine,
    pub rows: u32,
    pub columns: u32,
}

impl Dense {
    pub fn shape(self) -> (usize, usize) {
        (self.rows as usize, self.columns as usize)
    }

    /// Whether the routine takes matrices of this shape.
    pub fn is_valid(self) -> bool {
        use Routine::*;
        match self.routine {
            Cholesky | Lu | UpperProduct | Eigh { .. } => self.rows == self.columns,
            Substitute(_) | SolveLu { .. } | Qr { .. } => true,
            Svd { .. } => self.rows >= self.columns,
        }
    }

    /// The shape of a matrix of each operand.
    pub fn operands(self) -> Vec<(usize, usize)> {
        let own @ (rows, _) = self.shape();
        match self.routine {
            Routine::Substitute(_) | Routine::UpperProduct => vec![(rows, rows), own],
            Routine::SolveLu { .. } => vec![(rows + 2, rows), own],
            _ => vec![own],
        }
    }

    /// The shapes of the matrices that follow each other in the result.
    pub fn results(self) -> Vec<(usize, usize)> {
        let own @ (m, n) = self.shape();
        let basis = |full| (m, if full { m } else { m.min(n) });
        match self.routine {
            Routine::Lu => vec![(n + 2, n)],
            Routine::Qr { full } => vec![basis(full), (m.min(n), n)],
            Routine::Eigh { vectors: false } | Routine::Svd { vectors: false, .. } => vec![(1, n)],
            Routine::Eigh { .. } => vec![(1, n), own],
            Routine::Svd { full, .. } => vec![(1, n), basis(full), (n, n)],
            _ => vec![own],
        }
    }

    /// The elements of the result, for each matrix of the batch.
    pub fn result_len(self) -> usize {
        self.results().iter().fold(0, |len, (rows, columns)| (rows * columns).saturating_add(len))
    }

    /// Whether only the host has code for it, so that another device must wait and copy.
    pub fn needs_host(self) -> bool {
        matches!(self.routine, Routine::Qr { .. } | Routine::Eigh { .. } | Routine::Svd { .. })
    }
}
