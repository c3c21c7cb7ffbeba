//! Sums the cotangent of a loop's weights for a block of trips at once.
//!
//! For `w @ h`, each trip of the reverse would add an outer product to the sum for `w`: a pass over all
//! of `w` for one multiplication each. Instead it stacks `h` and the product's cotangent, and one
//! matrix product adds a whole block of those.

use super::batch::{Batch, Value};
use super::loops::Loop;
use super::record::{any_of, record};
use super::{Program, bytes_of, form_of, with_leading};
use crate::ad::{self, Surroundings, Tracer, port_steps};
use crate::error::Result;
use crate::graph::listing::Position;
use crate::graph::{NodeId, Op};

/// A block has at most so many trips, and so many bytes.
const MOST_TRIPS: u64 = 128;
const MOST_BYTES: u64 = 1 << 20;
/// The weights must outweigh the rows that are stacked for them by this much.
const MIN_RATIO: u64 = 4;

/// A matrix product of a capture, whose operand `side` that is.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub at: Position,
    pub port: usize,
    pub side: usize,
}

/// How to add a block of stacked rows to the sums of a reverse.
#[derive(Clone)]
pub struct Blocks {
    pub trips: usize,
    /// Its ports are the reverse's state, and then two stacks for each product: its cotangent, and its
    /// other operand. It gives that state again. A row of zeros adds nothing.
    pub program: Program,
}

impl Product {
    /// The step of the operand that is not the capture.
    pub fn other(self, body: &Program) -> Position {
        body.listing.args(self.at)[1 - self.side]
    }

    fn bytes(self, body: &Program) -> u64 {
        bytes_of(&body.form(self.at)) + bytes_of(&body.form(self.other(body)))
    }
}

/// The thin products of the `wanted` captures that are used in no other way.
pub(super) fn find(of: &Loop, wanted: &[bool]) -> Vec<Product> {
    let (body, listing) = (&of.body, &of.body.listing);
    let mut ports = vec![None; listing.len()];
    for (at, port) in port_steps(listing).filter(|&(_, port)| port >= of.state + of.scanned) {
        ports[at as usize] = wanted[port].then_some(port);
    }
    let (mut products, mut has_other_use) = (Vec::new(), vec![false; wanted.len()]);
    for at in listing.positions() {
        for (side, &arg) in listing.args(at).iter().enumerate() {
            let Some(port) = ports[arg as usize] else { continue };
            let product = Product { at, port, side };
            let is_thin = matches!(listing[at].op, Op::MatMul { .. })
                && listing[at].shape.rank() == 2
                && MIN_RATIO * product.bytes(body) <= bytes_of(&body.ports[port]).min(MOST_BYTES);
            if is_thin { products.push(product) } else { has_other_use[port] = true }
        }
    }
    listing
        .outputs
        .iter()
        .filter_map(|&at| ports[at as usize])
        .for_each(|port| has_other_use[port] = true);
    products.retain(|product| !has_other_use[product.port]);
    products
}

impl Blocks {
    /// `sums` are the reverse's state, each with the port of `of` whose cotangent it is.
    pub(super) fn new(
        cx: &mut dyn Tracer,
        of: &Loop,
        products: &[Product],
        sums: &[(usize, NodeId)],
    ) -> Result<Self> {
        let (body, bytes) = (&of.body, products.iter().map(|it| it.bytes(&of.body)).sum::<u64>());
        let room = cx.memory_limit().map_or(MOST_BYTES, |limit| MOST_BYTES.min(limit / 16));
        let trips =
            ((room / bytes).clamp(1, MOST_TRIPS) as usize).min(of.length().unwrap_or(usize::MAX));
        let mut forms: Vec<_> = sums.iter().map(|&(_, sum)| form_of(cx, sum)).collect();
        for at in products.iter().flat_map(|it| [it.at, it.other(body)]) {
            forms.push((body.listing[at].dtype, with_leading(trips, &body.listing[at].shape)?));
        }
        let closure = record(cx, forms.into_iter().map(any_of), |cx, inside| {
            let (before, stacks) = inside.split_at(sums.len());
            let mut after = before.to_vec();
            for (product, stacks) in products.iter().zip(stacks.chunks(2)) {
                let step = &body.listing[product.at];
                let Op::MatMul { transposed, chain } = step.op else { unreachable!("a product") };
                let place =
                    sums.iter().position(|sum| sum.0 == product.port).expect("it is wanted");
                // The cotangent of the weights does not depend on them, so the sum can stand in.
                let mut operands = [Value::mapped(stacks[1]); 2];
                operands[product.side] = Value::shared(before[place]);
                let all = Batch(trips).product(cx, operands, transposed, chain, &step.shape)?;
                let shape = cx[stacks[0]].shape.clone();
                let seeded = (cx.reshape(all, &shape)?, stacks[0]);
                let shares =
                    ad::pull_back(cx, &[seeded], &[before[place]], &Surroundings::default())?;
                for share in shares.into_iter().flatten() {
                    after[place] = cx.add(after[place], share)?;
                }
            }
            Ok(after)
        })?;
        Ok(Self { trips, program: closure.program })
    }
}
