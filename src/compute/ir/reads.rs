//! The values that statements read.

use super::{Address, Block, Expr, Stmt, Value};

impl Address {
    fn each_read(self, visit: &mut dyn FnMut(Value)) {
        visit(self.index);
        self.mask.into_iter().for_each(visit);
    }
}

impl Expr {
    pub fn each_read(&self, visit: &mut dyn FnMut(Value)) {
        match *self {
            Self::Lane | Self::Constant(_) | Self::Param(_) => {}
            Self::Load(_) | Self::LoadFirst(_) | Self::LoadView { .. } => {}
            Self::ViewIndex(_) | Self::InView(_) => {}
            Self::Gather(address) => address.each_read(visit),
            Self::Intersect(ref it) => it.ray.list().into_iter().chain([it.axis]).for_each(visit),
            Self::LoadLocal { index: a, .. } | Self::Unary(_, a) => visit(a),
            Self::Cast(a) | Self::Bitcast(a) => visit(a),
            Self::Binary(_, a, b) => [a, b].into_iter().for_each(visit),
            Self::Fma(a, b, c) | Self::Select(a, b, c) => [a, b, c].into_iter().for_each(visit),
        }
    }
}

impl Stmt {
    /// Visits a value once for each time that it is read, in nested blocks too.
    pub fn each_read(&self, visit: &mut dyn FnMut(Value)) {
        let mut block_then = |block: &Block, values: &[Value]| {
            block.iter().for_each(|stmt| stmt.each_read(visit));
            values.iter().for_each(|&value| visit(value));
        };
        match *self {
            Self::Loop(ref it) => {
                block_then(&it.head, &[&it.initial[..], &[it.condition]].concat());
                block_then(&it.body, &it.next);
            }
            Self::Switch(ref it) => {
                it.cases.iter().for_each(|case| block_then(&case.body, &case.yields));
                visit(it.selector);
            }
            Self::Let(_, ref expr) => expr.each_read(visit),
            Self::Store { value, .. } | Self::StoreView { value, .. } => visit(value),
            Self::Reduce { value, .. } | Self::Fault { condition: value, .. } => visit(value),
            Self::Scatter { address, value } => {
                address.each_read(visit);
                visit(value);
            }
            Self::StoreLocal { index, value, .. } => [index, value].into_iter().for_each(visit),
            Self::Product(ref it) => it.vector.iter().copied().for_each(visit),
            Self::AddOuter(ref it) => it.column.iter().chain(&it.row).copied().for_each(visit),
        }
    }

    /// The blocks that stand directly in this statement.
    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::Loop(it) => vec![&mut it.head, &mut it.body],
            Self::Switch(it) => it.cases.iter_mut().map(|case| &mut case.body).collect(),
            _ => Vec::new(),
        }
    }
}
