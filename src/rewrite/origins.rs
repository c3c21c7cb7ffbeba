//! Leads from the steps of a rewritten listing back to those of the original.
//!
//! A step's *origin* is the step of the original that has the same elements in the same order.
//! If `(a + b)[1:]` becomes `a[1:] + b[1:]`, the new sum's origin is the old slice, and the two new
//! slices have none. The runtime reaches a step's node only through its origin, so a rewrite keeps
//! these rules:
//!
//! - Every input, scatter and control has an origin. An input that nothing uses may be left out.
//! - The outputs are in the same order, and each has the original output as its origin.
//! - No origin occurs twice.

use crate::graph::listing::Position;

/// By default every step is its own origin, which takes no memory.
#[derive(Default)]
pub struct Origins(Option<Vec<Option<Position>>>);

impl From<Vec<Option<Position>>> for Origins {
    /// From an entry for each step of the rewritten listing.
    fn from(origins: Vec<Option<Position>>) -> Self {
        Self(Some(origins))
    }
}

impl Origins {
    pub fn of(&self, at: Position) -> Option<Position> {
        self.0.as_ref().map_or(Some(at), |origins| origins[at as usize])
    }
}
