//! Finds out whether a subgroup's lanes all scatter to one element, with as few votes as it can.
//!
//! `3 * i`, `3 * i + 1` and `3 * i + 2` are each the same in all lanes just when their *origin* `i`
//! is, so a row's channels share one vote. An index whose origin is the lane's number needs none.

use hashbrown::HashMap;

use super::value::Val;
use crate::ir::{Expr, Value};
use crate::op::Binary;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// The same in every lane.
    Uniform,
    Lane,
    Value(Value),
}

#[derive(Default)]
pub struct Crowding<'m> {
    origins: HashMap<Value, Origin>,
    /// Those taken in the block that is being emitted.
    pub votes: Votes<'m>,
}

#[derive(Default)]
pub struct Votes<'m>(HashMap<Origin, Val<'m>>);

impl<'m> Crowding<'m> {
    fn origin(&self, value: Value) -> Origin {
        self.origins.get(&value).copied().unwrap_or(Origin::Value(value))
    }

    /// For each definition of an integer.
    pub fn note(&mut self, value: Value, expr: &Expr) {
        let origin = match *expr {
            Expr::Constant(_) | Expr::Param(_) | Expr::LoadFirst(_) => Origin::Uniform,
            Expr::Lane => Origin::Lane,
            Expr::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b) => {
                match (self.origin(a), self.origin(b)) {
                    (Origin::Uniform, origin) | (origin, Origin::Uniform) => origin,
                    _ => return,
                }
            }
            _ => return,
        };
        self.origins.insert(value, origin);
    }

    pub fn is_possible(&self, index: Value) -> bool {
        self.origin(index) != Origin::Lane
    }

    /// Whether the lanes that get here have one index.
    pub fn vote(&mut self, index: Value, emitted: Val<'m>) -> Val<'m> {
        let origin = self.origin(index);
        *self.votes.0.entry(origin).or_insert_with(|| emitted.is_same_in_subgroup())
    }
}
