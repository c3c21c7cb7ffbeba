//! Derivatives of loops over whole arrays.
//!
//! The forward derivative is another loop, the *dual*, which carries each tangent beside its value.
//! The reverse is a [`Reverse`], which visits the trips from the last to the first. Its own
//! derivatives are reverses of the dual, so any order works.

use std::sync::Arc;

use super::loops::{Callee, Loop, Trips};
use super::products::{self, Blocks, Product};
use super::record::{Closure, any_of, record};
use super::{Form, Program, form_of, form_of_row};
use crate::ad::passes::{self, Cotangents, Seed, Trace};
use crate::ad::{
    self, Direction, Surroundings, Tracer, Varies, expand, or_zeros, port_steps, true_indices,
};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::graph::call::Call;
use crate::graph::control::Crossing;
use crate::graph::dependence::{Dependence, Link};
use crate::graph::listing::Position;
use crate::graph::{Class, NodeId, Op};

/// The vector-Jacobian product of the loop `of`.
///
/// It has the operands and results of `backward`, whose state is the cotangent of the state of `of`,
/// and then the sum so far for each capture. It scans the cotangents of the stacked results, and stacks
/// those of the scanned arrays. Its first captures are the operands of `of`, but a trip sees them as the
/// same trip of `of` did: the state before that trip, and one row of each scanned array.
#[derive(Clone)]
pub struct Reverse {
    pub of: Arc<Loop>,
    pub backward: Loop,
    /// For each result of `of`: whether it has a cotangent.
    pub seeded: Vec<bool>,
    /// For each operand of `of`: whether it gets one.
    pub wanted: Vec<bool>,
    /// The costly steps of the body of `of` whose values a trip takes at its last ports, after the
    /// operands, and so need not compute again.
    pub residuals: Vec<Position>,
    /// If some sums are made for many trips at once, a trip gives the rows for that after its results.
    pub blocks: Option<Blocks>,
    pub crossing: Crossing,
}

/// See [`Tracer::derive_call`].
pub fn derive(
    cx: &mut dyn Tracer,
    (call, around): (&Call, &Surroundings),
    direction: Direction,
    args: &[NodeId],
    seeds: &[Seed],
    wanted: &[bool],
) -> Result<Vec<Seed>> {
    match (Callee::of(call), direction) {
        (Callee::Loop(of), Direction::Forward) => Ok(dual(cx, of, args, seeds, wanted, around)?.1),
        (Callee::Loop(of), Direction::Reverse) => pull(cx, of, args, seeds, wanted, around),
        (Callee::Reverse(reverse), Direction::Forward) => {
            reverse.push(cx, args, seeds, &around.for_any_ports())
        }
        (Callee::Reverse(reverse), Direction::Reverse) => {
            reverse.pull(cx, args, seeds, wanted, &around.for_any_ports())
        }
    }
}

fn present(seeds: &[Seed]) -> Vec<bool> {
    seeds.iter().map(Option::is_some).collect()
}

/// The operands and the results that carry a derivative on its way between `ports` and `outputs`.
fn involved(of: &Loop, ports: &[bool], outputs: &[bool]) -> (Vec<bool>, Vec<bool>) {
    let dependence = of.dependence();
    let needed = dependence.ports_for(Link::Derivative, true_indices(outputs));
    let active = dependence.outputs_from(Link::Derivative, true_indices(ports));
    let flags = |own: &[bool], reached: &[bool]| {
        let flag = |at: usize| {
            if at < of.state { needed[at] && active[at] } else { own[at] && reached[at] }
        };
        (0..own.len()).map(flag).collect()
    };
    (flags(ports, &needed), flags(outputs, &active))
}

/// The loop's results, and the tangents of the `wanted` ones, from one loop.
fn dual(
    cx: &mut dyn Tracer,
    of: &Loop,
    args: &[NodeId],
    tangents: &[Seed],
    wanted: &[bool],
    around: &Surroundings,
) -> Result<(Vec<NodeId>, Vec<Seed>)> {
    let (ports, outputs) = involved(of, &present(tangents), wanted);
    let tangent = |port: usize| ports[port].then(|| or_zeros(cx, tangents[port], args[port]));
    let tangents =
        (0..args.len()).map(tangent).map(Option::transpose).collect::<Result<Vec<_>>>()?;
    let ([state, scanned, captures], seeds) = (of.split(args), of.split(&tangents));
    let with_seeds = |values: &[NodeId], seeds: &[Seed]| {
        values.iter().chain(seeds.iter().flatten()).copied().collect::<Vec<_>>()
    };
    let (state, scanned) = (with_seeds(state, seeds[0]), with_seeds(scanned, seeds[1]));
    let body = &of.body;
    let results = Loop::record(cx, [&state, &scanned], of.trips, |cx, state, rows| {
        let ((state, of_state), (rows, of_rows)) =
            (state.split_at(of.state), rows.split_at(of.scanned));
        let values = body.instantiate(cx, &[state, rows, captures].concat())?;
        let flags = of.split(&ports);
        let seeds = [&expand(flags[0], of_state), &expand(flags[1], of_rows), seeds[2]].concat();
        let seed = |(at, port): (Position, usize)| Some((at, seeds[port]?));
        let seeds: Vec<_> = port_steps(&body.listing).filter_map(seed).collect();
        let ends: Vec<Position> =
            true_indices(&outputs).map(|it| body.listing.outputs[it]).collect();
        let found = passes::forward(
            cx,
            Trace { listing: &body.listing, values: &values },
            &seeds,
            &ends,
            around,
        )?;
        let tangent = |&at: &Position| or_zeros(cx, found[at as usize], values[at as usize]);
        let (tangents, yields) =
            (ends.iter().map(tangent).collect::<Result<Vec<_>>>()?, body.outputs_among(&values));
        let ((next, rows), (of_next, of_rows)) =
            (yields.split_at(of.state), tangents.split_at(of_state.len()));
        Ok([next, of_next, rows, of_rows].concat())
    })?;
    let (last, stacked) = results.split_at(state.len());
    let (last, of_last) = last.split_at(of.state);
    let (stacked, of_stacked) = stacked.split_at(outputs.len() - of.state);
    Ok(([last, stacked].concat(), expand(&outputs, &[of_last, of_stacked].concat())))
}

/// The cotangents of the loop's `wanted` operands.
pub fn pull(
    cx: &mut dyn Tracer,
    of: &Arc<Loop>,
    args: &[NodeId],
    cotangents: &[Seed],
    wanted: &[bool],
    around: &Surroundings,
) -> Result<Vec<Seed>> {
    let (wanted, seeded) = involved(of, wanted, &present(cotangents));
    let shared = shared_ports(of, &wanted);
    if shared.is_empty() {
        return Ok(vec![None; args.len()]);
    }
    let summed = shared.iter().take_while(|&&port| !is_scanned(of, port)).count();
    let first = |&port: &usize| {
        or_zeros(
            cx,
            cotangents.get(port).copied().flatten().filter(|_| port < of.state),
            args[port],
        )
    };
    let sums = shared[..summed].iter().map(first).collect::<Result<Vec<_>>>()?;
    let stacked = || true_indices(&seeded).filter(|&output| output >= of.state);
    let scanned: Vec<NodeId> = stacked().filter_map(|output| cotangents[output]).collect();

    let mut forms: Vec<Form> = sums.iter().map(|&sum| form_of(cx, sum)).collect();
    for &cotangent in &scanned {
        forms.push(form_of_row(cx, cotangent)?);
    }
    let arguments = forms.into_iter().chain(of.body.ports.iter().cloned()).map(any_of);
    // A matrix product would lose the marks of a cotangent's zeros.
    let is_plain = |(port, &flag): (usize, &bool)| flag && !around.crossing.marks_cotangent(port);
    let plain: Vec<bool> = wanted.iter().enumerate().map(is_plain).collect();
    let (products, residuals) = (products::find(of, &plain), residuals(&of.body));
    let Closure { program, captures } = record(cx, arguments, |cx, inside| {
        let (sums, rest) = inside.split_at(summed);
        let (rows, primals) = rest.split_at(scanned.len());
        let values = of.body.instantiate(cx, primals)?;
        let ends =
            stacked().map(|output| of.body.listing.outputs[output]).zip(rows.iter().copied());
        let mut results =
            pull_trip(cx, (of, &values), ends.collect(), (&shared, sums), &products, around)?;
        results.extend(residuals.iter().map(|&at| values[at as usize]));
        Ok(results)
    })?;
    let (results, given) =
        program.listing.outputs.split_at(program.listing.outputs.len() - residuals.len());
    let program = program.between(given, results, Link::Derivative);
    ensure!(
        captures.iter().all(|&capture| !cx.is_traced(capture)),
        Derivative,
        "a rule that is used in a loop reads an outer array that has derivatives; make that array \
         an input of the rule, or detach it"
    );
    ensure!(
        !program.has(|op| matches!(op, Op::Host(_))),
        Derivative,
        "the rule of a function in a loop's body calls a host function, though the function itself \
         does not; record the rule with Tuff's operations, or use a loop of the host's"
    );
    let trips = match of.trips {
        Trips::Counted { length, reverse } => Trips::Counted { length, reverse: !reverse },
        // It has no rows, and makes as many trips as its loop did.
        Trips::While => Trips::Counted { length: 0, reverse: true },
    };
    let operands = [&sums, &scanned, args, &captures].concat();
    let perturbed: Vec<bool> =
        operands.iter().map(|&operand| cx[operand].dtype.is_float()).collect();
    let backward = Loop { body: program, state: summed, scanned: scanned.len(), trips };
    let sums: Vec<_> = shared.iter().copied().zip(sums).collect();
    let blocks = (!products.is_empty()).then(|| Blocks::new(cx, of, &products, &sums));
    let (of, blocks) = (of.clone(), blocks.transpose()?);
    let reverse = Callee::Reverse(Reverse {
        of,
        backward,
        seeded,
        wanted,
        residuals,
        blocks,
        crossing: around.crossing.clone(),
    });
    let results = reverse.record(cx, Dependence::dense(&perturbed, shared.len()), &operands)?;
    let mut shares = vec![None; args.len()];
    shared.iter().zip(results).for_each(|(&port, result)| shares[port] = Some(result));
    Ok(shares)
}

/// One trip of a reverse, on the `values` of the loop's steps. It gives the next sum or the cotangent for
/// each port in `shared`, and then the rows for the `products`.
fn pull_trip(
    cx: &mut dyn Tracer,
    (of, values): (&Loop, &[NodeId]),
    mut ends: Vec<(Position, NodeId)>,
    (shared, sums): (&[usize], &[NodeId]),
    products: &[Product],
    around: &Surroundings,
) -> Result<Vec<NodeId>> {
    let (listing, mut step_of) = (&of.body.listing, vec![None; of.body.ports.len()]);
    port_steps(listing).for_each(|(at, port)| step_of[port] = Some(at));
    products.iter().for_each(|product| step_of[product.port] = None);
    let mut found = Cotangents::new(listing.len());
    for (&port, &sum) in shared.iter().zip(sums) {
        match step_of[port] {
            _ if port < of.state => ends.push((listing.outputs[port], sum)),
            // As a target, the sum takes the adjoint of a gather in place.
            Some(at) => _ = found.targets.insert(at, sum),
            None => {}
        }
    }
    let ports = shared.iter().filter_map(|&port| step_of[port]);
    let sources: Vec<Position> = ports.chain(products.iter().map(|product| product.at)).collect();
    passes::reverse(cx, Trace { listing, values }, &sources, &ends, &mut found, around)?;

    let mut results = Vec::with_capacity(shared.len() + 2 * products.len());
    for (result, &port) in shared.iter().enumerate() {
        let so_far = sums.get(result).copied().filter(|_| port >= of.state);
        let (dtype, shape) = of.body.ports[port].clone();
        results.push(match step_of[port].and_then(|at| found.dense[at as usize]).or(so_far) {
            Some(share) => share,
            None => cx.literal(Scalar::zero(dtype.working()), shape)?,
        });
    }
    for product in products {
        let at = product.at as usize;
        results.extend([
            or_zeros(cx, found.dense[at], values[at])?,
            values[product.other(&of.body) as usize],
        ]);
    }
    Ok(results)
}

/// The steps that are in memory after a trip in any case, and took a launch of their own.
fn residuals(body: &Program) -> Vec<Position> {
    let listing = &body.listing;
    let is_costly =
        |&at: &Position| matches!(listing[at].op.class(), Class::Collective | Class::Member);
    let mut steps: Vec<Position> = listing.positions().filter(is_costly).collect();
    let operands = steps.iter().filter(|&&at| listing[at].op.class() == Class::Collective);
    steps.extend(operands.flat_map(|&at| listing.args(at)).copied().collect::<Vec<_>>());
    steps.retain(|&at| listing[at].op.class() != Class::Leaf);
    steps.sort_unstable();
    steps.dedup();
    steps
}

fn is_scanned(of: &Loop, port: usize) -> bool {
    (of.state..of.state + of.scanned).contains(&port)
}

/// For each result of a reverse, the operand of `of` whose cotangent it is.
fn shared_ports(of: &Loop, wanted: &[bool]) -> Vec<usize> {
    let mut ports: Vec<usize> = true_indices(wanted).collect();
    ports.sort_by_key(|&port| is_scanned(of, port));
    ports
}

impl Reverse {
    /// Where the operands of `of` are among its own.
    pub fn primal_ports(&self) -> std::ops::Range<usize> {
        let first = self.backward.state + self.backward.scanned;
        first..first + self.wanted.len()
    }

    /// For each result of `of`, where its cotangent is among the reverse's operands.
    pub fn cotangent_ports(&self) -> Vec<Option<usize>> {
        let carried = true_indices(&self.seeded[..self.of.state]).count();
        let mut ports = (0..carried).chain(self.backward.state..);
        self.seeded.iter().map(|&flag| if flag { ports.next() } else { None }).collect()
    }

    /// For each of its results, the operand of `of` whose cotangent it is.
    pub fn shared_ports(&self) -> Vec<usize> {
        shared_ports(&self.of, &self.wanted)
    }

    /// The seeds of the results of `of`, from a list with an entry for each operand of the reverse.
    fn by_result<T: Copy + Into<Seed>>(&self, entries: &[T]) -> Vec<Seed> {
        self.cotangent_ports().into_iter().map(|port| entries[port?].into()).collect()
    }

    /// The cotangents among its operands, with their zeros marked if `around` expects that.
    fn cotangents_for(
        &self,
        cx: &mut dyn Tracer,
        args: &[NodeId],
        around: &Surroundings,
    ) -> Result<Vec<Seed>> {
        let mut cotangents = self.by_result(args);
        if around.crossing.zeros && !self.crossing.zeros {
            for cotangent in cotangents.iter_mut().flatten() {
                *cotangent = ad::mark(cx, *cotangent, Varies::Nowhere)?;
            }
        }
        Ok(cotangents)
    }

    /// Pulls seeds back to the operands `ports` of another form of the loop. `seeded` records that form
    /// on the operands that it is given, and pairs results with their seeds.
    fn pull_through(
        cx: &mut dyn Tracer,
        primals: &[NodeId],
        ports: &[usize],
        around: &Surroundings,
        seeded: impl FnOnce(&mut dyn Tracer, &[NodeId]) -> Result<Vec<(Seed, Seed)>>,
    ) -> Result<Vec<Seed>> {
        let mut operands = primals.to_vec();
        for &port in ports {
            operands[port] = cx.variable(primals[port])?;
        }
        let seeded: Vec<_> =
            seeded(cx, &operands)?.into_iter().filter_map(|(y, seed)| y.zip(seed)).collect();
        ad::pull_back(
            cx,
            &seeded,
            &ports.iter().map(|&port| operands[port]).collect::<Vec<_>>(),
            around,
        )
    }

    /// Its results, as the reverse of what `forward` records in place of `of`.
    pub(super) fn record_with(
        &self,
        cx: &mut dyn Tracer,
        args: &[NodeId],
        forward: impl FnOnce(&mut dyn Tracer, &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<Vec<NodeId>> {
        let (primals, ports) = (&args[self.primal_ports()], self.shared_ports());
        let around = Surroundings { crossing: self.crossing.clone(), masks: Vec::new() };
        let shares = Self::pull_through(cx, primals, &ports, &around, |cx, operands| {
            Ok(forward(cx, operands)?.into_iter().map(Some).zip(self.by_result(args)).collect())
        })?;
        shares
            .into_iter()
            .zip(ports)
            .map(|(share, port)| or_zeros(cx, share, primals[port]))
            .collect()
    }

    /// The reverse computes J(x)ᵀc. Its tangent is Jᵀdc plus a Hessian product, which is symmetric,
    /// so both come from one reverse of the dual, seeded with dc and c.
    fn push(
        &self,
        cx: &mut dyn Tracer,
        args: &[NodeId],
        tangents: &[Seed],
        around: &Surroundings,
    ) -> Result<Vec<Seed>> {
        let cotangents = self.cotangents_for(cx, args, around)?;
        let (primals, direction) = (&args[self.primal_ports()], &tangents[self.primal_ports()]);
        Self::pull_through(cx, primals, &self.shared_ports(), around, |cx, operands| {
            let (results, images) = dual(cx, &self.of, operands, direction, &self.seeded, around)?;
            let seeds = self.by_result(tangents).into_iter().chain(cotangents);
            Ok(results.into_iter().map(Some).chain(images).zip(seeds).collect())
        })
    }

    /// If J(x)ᵀc has the cotangent u, then c gets J(x)u, and x gets the same Hessian product.
    fn pull(
        &self,
        cx: &mut dyn Tracer,
        args: &[NodeId],
        cotangents: &[Seed],
        wanted: &[bool],
        around: &Surroundings,
    ) -> Result<Vec<Seed>> {
        let seeds = self.cotangents_for(cx, args, around)?;
        let mut direction = vec![None; self.wanted.len()];
        self.shared_ports().into_iter().zip(cotangents).for_each(|(port, &u)| direction[port] = u);
        let asked: Vec<usize> = true_indices(&wanted[self.primal_ports()]).collect();
        let mut shares = vec![None; args.len()];
        let found =
            Self::pull_through(cx, &args[self.primal_ports()], &asked, around, |cx, operands| {
                let (_, images) = dual(cx, &self.of, operands, &direction, &self.seeded, around)?;
                for (port, &image) in self.cotangent_ports().into_iter().zip(&images) {
                    port.into_iter().for_each(|port| shares[port] = image);
                }
                Ok(images.into_iter().zip(seeds).collect())
            })?;
        let first = self.primal_ports().start;
        asked.into_iter().zip(found).for_each(|(port, share)| shares[first + port] = share);
        Ok(shares)
    }
}
