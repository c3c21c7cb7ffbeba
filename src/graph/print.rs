//! The graph as text and as Graphviz.

use std::fmt::Write;

use super::control::Kind;
use super::listing::{Follow, Listing, Position};
use super::product::{Action, Product};
use super::{Graph, NodeId, Op, Source};
use crate::dense::Routine;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::headroom;
use crate::op::{Binary, Unary};

/// The operation's name, as a user would call it.
pub fn name(op: &Op) -> String {
    let name = match op {
        Op::Unary(Unary::Elementary(function)) => format!("{function:?}"),
        Op::Binary(Binary::Elementary(function)) => format!("{function:?}"),
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Literal(..) => "literal".into(),
        Op::View(_) => "view".into(),
        Op::Pad(_) => "pad".into(),
        Op::Load(_) => "load".into(),
        Op::Index(_) => "index".into(),
        Op::Inside(_) => "inside".into(),
        Op::Put(_) => "put".into(),
        Op::Print(_) => "print".into(),
        Op::Scatter(None) => "scatter".into(),
        Op::Scatter(Some(combine)) => format!("scatter_{combine:?}"),
        Op::Reduce { combine, .. } => format!("reduce_{combine:?}"),
        Op::PrefixSum { .. } => "prefix_sum".into(),
        Op::Dense(dense) => match dense.routine {
            Routine::Cholesky => "cholesky",
            Routine::Lu => "lu",
            Routine::Substitute(_) => "substitute",
            Routine::SolveLu { .. } => "solve_lu",
            Routine::UpperProduct => "upper_product",
            Routine::Qr { .. } => "qr",
            Routine::Eigh { .. } => "eigh",
            Routine::Svd { .. } => "svd",
        }
        .into(),
        Op::MatMul { .. } => "matmul".into(),
        Op::Convolve { .. } => "convolve".into(),
        Op::Intersect { any } => if *any { "occluded" } else { "intersect" }.into(),
        Op::Control(control) => match control.kind {
            Kind::Loop { .. } => "loop".into(),
            Kind::Switch => "switch".into(),
            Kind::Reverse { .. } => "loop_reverse".into(),
            Kind::Product(Product { action: Action::AddOuter, .. }) => "add_outer".into(),
            Kind::Product(_) => "lane_product".into(),
        },
        Op::Call(call) => call.name.into(),
        Op::Host(_) => "host".into(),
        Op::Rule(_) => "rule".into(),
        other => format!("{other:?}"),
    };
    name.to_lowercase()
}

/// The operation of a step, with its type and shape.
pub fn describe(listing: &Listing, at: Position) -> String {
    let step = &listing[at];
    match step.op {
        Op::Literal(_, Source::Undefined) => format!("empty{}", step.shape),
        Op::Literal(bits, _) => format!("{:?}{}", Scalar { dtype: step.dtype, bits }, step.shape),
        ref op if op.is_tuple() => name(op),
        ref op => format!("{} {}{}", name(op), step.dtype, step.shape),
    }
}

fn write_steps(
    text: &mut String,
    listing: &Listing,
    depth: usize,
    note: &dyn Fn(Position) -> String,
) -> std::fmt::Result {
    let indent = "    ".repeat(depth);
    let names = |steps: &[Position]| steps.iter().map(|at| format!(" %{at}")).collect::<String>();
    for at in listing.positions() {
        let (what, args) = (describe(listing, at), names(listing.args(at)));
        writeln!(text, "{indent}%{at} = {what}{args}{}", note(at))?;
        let bodies = match &listing[at].op {
            Op::Control(control) => &control.bodies[..],
            Op::Call(call) => std::slice::from_ref(&*call.body),
            _ => &[],
        };
        for body in bodies {
            write_steps(text, body, depth + 1, &|_| String::new())?;
        }
    }
    writeln!(text, "{indent}yield{}", names(&listing.outputs))
}

impl Graph {
    /// A line for each operation that `roots` are made from.
    pub fn listed_as_text(&mut self, roots: &[NodeId]) -> Result<String> {
        let (listing, nodes) = self.list_for_text(roots)?;
        let note = |at: Position| {
            let id = nodes[at as usize];
            let label = self.label(id).map(|label| format!("  {label:?}")).unwrap_or_default();
            label + if self[id].stored.is_some() { "  (evaluated)" } else { "" }
        };
        let mut text = String::new();
        write_steps(&mut text, &listing, 0, &note).expect("a string takes any text");
        Ok(text)
    }

    pub fn listed_as_graphviz(&mut self, roots: &[NodeId]) -> Result<String> {
        let (listing, nodes) = self.list_for_text(roots)?;
        let mut text = String::from("digraph tuff {\n  node [shape=box];\n");
        for (at, &id) in listing.positions().zip(&nodes) {
            let label = self.label(id).map(|label| quote(label) + "\\n").unwrap_or_default();
            let style = if self[id].stored.is_some() { ", style=filled" } else { "" };
            text += &format!("  n{at} [label=\"{label}{}\"{style}];\n", describe(&listing, at));
            text.extend(listing.args(at).iter().map(|arg| format!("  n{arg} -> n{at};\n")));
        }
        Ok(text + "}\n")
    }

    fn list_for_text(&mut self, roots: &[NodeId]) -> Result<(Listing, Vec<NodeId>)> {
        // A long line, in a string that grows by doubling.
        const BYTES_PER_LINE: usize = 256;
        let (listing, nodes) = self.list(roots, |_| Follow::All)?;
        let lines = listing.positions().map(|at| listing[at].op.size()).sum();
        headroom::check(lines, BYTES_PER_LINE).map(|()| (listing, nodes))
    }
}

/// Graphviz reads backslash escapes and HTML entities inside a quoted label.
fn quote(label: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '&' => "&amp;".into(),
        c if c.is_control() => format!("\\{}", c.escape_default()),
        c => c.into(),
    };
    label.chars().map(escape).collect()
}
