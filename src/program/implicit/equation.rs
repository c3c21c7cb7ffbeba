//! The rule that gives a solution its derivatives, by the implicit function theorem.
//!
//! If `F(x, p) = 0`, and `J` is the Jacobian of `F` for `x`, then `dx = -J⁻¹ (∂F/∂p) dp`. Applying `J⁻¹`
//! or its transpose is another equation, `J y - b = 0`, which gets this same rule. So any order works.

use super::linear::{Solver, System};
use super::vector::{self, Vector, function_of};
use crate::ad::passes::{self, Cotangents, Seed, Trace};
use crate::ad::{Direction, Surroundings, Tracer, or_zeros, port_steps};
use crate::error::{Error, Result};
use crate::graph::host::Rule;
use crate::graph::listing::Position;
use crate::graph::{Graph, NodeId};
use crate::op::Binary;
use crate::program::batch::{Batch, Value};
use crate::program::map::map;
use crate::program::record::Closure;
use crate::program::{Program, unroll};

/// The callbacks of a solution's rule, whose inputs are the parameters `p`.
#[derive(Clone)]
pub struct Equation {
    /// Its ports are the unknowns, and then the parameters. It gives a residual like each unknown, and
    /// may then give a preconditioner's image of the unknowns.
    pub program: Program,
    pub unknowns: usize,
    pub solver: Solver,
    /// For a solution that the user found: the tolerance within which it must be one.
    pub check: Option<f64>,
    /// The `vmap`s round it, from the innermost. The fields above describe one element.
    pub mappings: Vec<Mapping>,
}

#[derive(Clone)]
pub struct Mapping {
    pub batch: Batch,
    /// For each parameter. The unknowns are all mapped.
    pub is_mapped: Vec<bool>,
}

/// A program, recorded on its ports, for derivatives there.
pub struct Linearised {
    program: Program,
    values: Vec<NodeId>,
}

impl Linearised {
    pub fn new(g: &mut Graph, program: Program, ports: &[NodeId]) -> Result<Self> {
        Ok(Self { values: program.instantiate(g, ports)?, program })
    }

    pub fn results(&self) -> Vector {
        self.program.outputs_among(&self.values)
    }

    fn trace(&self) -> Trace<'_> {
        Trace { listing: &self.program.listing, values: &self.values }
    }

    /// The results' tangents, from those of the first ports.
    fn push(&self, cx: &mut dyn Tracer, tangents: &[Seed]) -> Result<Vector> {
        let listing = &self.program.listing;
        let seed = |(at, port): (Position, usize)| Some((at, (*tangents.get(port)?)?));
        let seeds: Vec<_> = port_steps(listing).filter_map(seed).collect();
        let found =
            passes::forward(cx, self.trace(), &seeds, &listing.outputs, &Surroundings::default())?;
        let tangent = |&at: &Position| or_zeros(cx, found[at as usize], self.values[at as usize]);
        listing.outputs.iter().map(tangent).collect()
    }

    /// The cotangents of those of the first ports that are `wanted`.
    fn pull(
        &self,
        cx: &mut dyn Tracer,
        cotangents: &[NodeId],
        wanted: &[bool],
    ) -> Result<Vec<Seed>> {
        let listing = &self.program.listing;
        let steps: Vec<_> =
            port_steps(listing).filter(|it| wanted.get(it.1) == Some(&true)).collect();
        let sources: Vec<Position> = steps.iter().map(|it| it.0).collect();
        let ends: Vec<_> =
            listing.outputs.iter().copied().zip(cotangents.iter().copied()).collect();
        let (mut found, mut shares) = (Cotangents::new(listing.len()), vec![None; wanted.len()]);
        passes::reverse(cx, self.trace(), &sources, &ends, &mut found, &Surroundings::default())?;
        steps.into_iter().for_each(|(at, port)| shares[port] = found.dense[at as usize]);
        Ok(shares)
    }

    /// The product with the Jacobian for the first ports, `x`, or in reverse with its transpose.
    pub fn operator(
        &self,
        cx: &mut dyn Tracer,
        x: &[NodeId],
        direction: Direction,
    ) -> Result<Closure> {
        function_of(cx, x, |cx, v| match direction {
            Direction::Forward => self.push(cx, &as_seeds(v)),
            Direction::Reverse => {
                let shares = self.pull(cx, v, &vec![true; v.len()])?;
                shares.into_iter().zip(v).map(|(share, &like)| or_zeros(cx, share, like)).collect()
            }
        })
    }
}

fn as_seeds(x: &[NodeId]) -> Vec<Seed> {
    x.iter().copied().map(Some).collect()
}

impl Equation {
    /// `values`, with the derivatives of the solution of `residual(x) = 0` for the captures.
    pub fn attach(
        g: &mut Graph,
        residual: Closure,
        values: &[NodeId],
        solver: Solver,
        check: Option<f64>,
    ) -> Result<Vector> {
        let values = vector::each(g, values, Graph::detach)?;
        let (program, unknowns) = (residual.program, values.len());
        let equation = Self { program, unknowns, solver, check, mappings: Vec::new() };
        g.apply_rule(equation.into_rule(), &residual.captures, &values)
    }

    pub fn into_rule(self) -> Rule {
        let inputs = self.program.ports.len() - self.unknowns;
        let (has_forward, has_reverse, callbacks) = (true, true, Box::new(self));
        Rule { inputs, declared: inputs, refusal: "", has_forward, has_reverse, callbacks }
    }

    /// The solution of a linear system, with its derivatives.
    pub fn solve_linear(
        cx: &mut dyn Tracer,
        system: &System<'_>,
        solver: Solver,
    ) -> Result<Vector> {
        let values = solver.solve(cx, system)?;
        let residual = function_of(cx, &values, |cx, x| {
            let image = system.operator.apply(cx, x)?;
            let mut results = vector::difference(cx, &image, system.b)?;
            if let Some(Closure { program, captures }) = system.preconditioner {
                // The solution does not depend on its preconditioner.
                let captures = vector::each(cx, captures, Graph::detach)?;
                results.extend(program.apply(cx, &[x, &captures].concat())?);
            }
            Ok(results)
        })?;
        Self::attach(cx, residual, &values, solver, None)
    }

    /// The equation of a whole batch.
    pub fn mapped(&self, batch: Batch, is_mapped: Vec<bool>) -> Self {
        let mut equation = self.clone();
        equation.mappings.push(Mapping { batch, is_mapped });
        equation
    }

    /// As [`Tracer::call_rule`].
    ///
    /// In a batch, only `J⁻¹` is applied element by element. The residual is differentiated as a whole,
    /// so that a large shared parameter gets one cotangent, and not one for each element.
    pub fn call(
        &self,
        cx: &mut dyn Tracer,
        direction: Direction,
        [parameters, x, seeds]: [&[NodeId]; 3],
    ) -> Result<Vec<NodeId>> {
        let (ports, depth) = ([x, parameters].concat(), self.mappings.len());
        let Closure { program, captures } =
            function_of(cx, &ports, |cx, ports| self.residual(cx, depth, ports))?;
        // At a multiple root `∂F/∂p` may be 0, and hide a failed solve. So it is taken at NaN there.
        let linearise = |g: &mut Graph, solved: &[NodeId]| {
            let failed =
                vector::pairwise(g, [solved, solved], |g, a, b| g.binary(Binary::Ne, a, b))?;
            let x = vector::replaced(g, x, &failed, f64::NAN)?;
            let here = Linearised::new(g, program.clone(), &[&x, parameters, &captures].concat())?;
            Ok::<_, Error>((here, x))
        };
        if direction == Direction::Forward {
            let probe =
                if self.solver.is_definite { x.to_vec() } else { self.probe(cx, depth, &ports)? };
            let (here, x) = linearise(cx, &probe)?;
            let mut tangents = vec![None; x.len()];
            for &seed in seeds {
                let is_zero = cx.literal_value(seed).is_some_and(|it| it.bits == 0);
                tangents.push((!is_zero).then(|| cx.widen(seed)).transpose()?);
            }
            let b = here.push(cx, &tangents)?;
            return self.invert(cx, depth, direction, &[&x, parameters, &b].concat());
        }
        let adjoint = self.invert(cx, depth, direction, &[&ports[..], seeds].concat())?;
        let (here, _) = linearise(cx, &adjoint)?;
        let is_wanted = |(port, &node): (usize, &NodeId)| port >= x.len() && cx[node].traced;
        let wanted: Vec<bool> = ports.iter().enumerate().map(is_wanted).collect();
        let shares = here.pull(cx, &adjoint, &wanted)?.split_off(x.len());
        let fit = |(share, &owner): (Seed, &NodeId)| {
            let dtype = cx[owner].dtype;
            or_zeros(cx, share, owner).and_then(|share| cx.cast(share, dtype))
        };
        shares.into_iter().zip(parameters).map(fit).collect()
    }

    /// The residual at `ports`, which have the axes of the first `depth` mappings.
    fn residual(&self, cx: &mut dyn Tracer, depth: usize, ports: &[NodeId]) -> Result<Vector> {
        match depth.checked_sub(1) {
            Some(inner) => self.for_each(cx, inner, ports, |cx, own| self.residual(cx, inner, own)),
            None => self.program.part(0..self.unknowns).apply(cx, ports),
        }
    }

    /// A solve that gives NaN if `J` is singular. A tangent's own solve may not: its right-hand side is
    /// often in the range of `J`, and then any of many solutions fits. This one has no pattern.
    fn probe(&self, cx: &mut dyn Tracer, depth: usize, ports: &[NodeId]) -> Result<Vector> {
        let ports = vector::each(cx, ports, Graph::detach)?;
        if let Some(inner) = depth.checked_sub(1) {
            return self.for_each(cx, inner, &ports, |cx, own| self.probe(cx, inner, own));
        }
        let x = &ports[..self.unknowns];
        let here = Linearised::new(cx, self.program.part(0..self.unknowns), &ports)?;
        let operator = here.operator(cx, x, Direction::Forward)?;
        let seed = cx.scalar(0_u32)?;
        let rows =
            vector::filled(cx, x, 1.0).and_then(|it| vector::terms(cx, &operator, &it, seed))?;
        let rows =
            vector::zeros_in(cx, &rows).and_then(|it| vector::replaced(cx, &rows, &it, 1.0))?;
        let b = vector::scrambled(cx, &rows, seed)?;
        let rough = Solver { tolerance: self.solver.tolerance.sqrt().min(1e-4), ..self.solver };
        rough.solve(cx, &System { operator: &operator, preconditioner: None, b: &b, start: None })
    }

    /// `-J⁻¹ b`, or in reverse the same with the transpose. `operands` are the ports, and then `b`.
    fn invert(
        &self,
        cx: &mut dyn Tracer,
        depth: usize,
        direction: Direction,
        operands: &[NodeId],
    ) -> Result<Vector> {
        if let Some(inner) = depth.checked_sub(1) {
            return self
                .for_each(cx, inner, operands, |cx, own| self.invert(cx, inner, direction, own));
        }
        let (ports, b) = operands.split_at(self.program.ports.len());
        let (x, parameters) = ports.split_at(self.unknowns);
        let here = Linearised::new(cx, self.program.part(0..self.unknowns), ports)?;
        // What is no solution has no derivative, even if `J` is finite there. A zero seed stays zero.
        let (is_solution, minus_one) =
            (self.is_solution(cx, &here, ports)?, cx.number(x[0], -1.0)?);
        let factor = vector::or_else(cx, is_solution, &[minus_one], f64::NAN)?[0];
        let b = vector::each(cx, b, |g, part| g.chain(part, factor))?;

        let operator = here.operator(cx, x, direction)?;
        let extra = self.unknowns..self.program.listing.outputs.len();
        let preconditioner = (!extra.is_empty())
            .then(|| Closure { program: self.program.part(extra), captures: parameters.to_vec() });
        let preconditioner = preconditioner.as_ref();
        let system = System { operator: &operator, preconditioner, b: &b, start: None };
        Self::solve_linear(cx, &system, self.solver)
    }

    fn is_solution(
        &self,
        cx: &mut dyn Tracer,
        here: &Linearised,
        ports: &[NodeId],
    ) -> Result<NodeId> {
        let (x, parameters) = ports.split_at(self.unknowns);
        let Some(tolerance) = self.check.filter(|it| it.is_finite()) else {
            return vector::is_finite(cx, x);
        };
        let (residual, jacobian) = (here.results(), here.operator(cx, x, Direction::Forward)?);
        let seed = cx.scalar(0_u32)?;
        let terms = vector::terms(cx, &jacobian, x, seed)?;
        let fits = vector::within(cx, &residual, tolerance, &terms)?;

        // Near a root at 0 no error is small beside `x`. So an unknown within the tolerance of 0 counts
        // as 1, in an equation whose slope is the same at 0.
        let ones = vector::filled(cx, x, 1.0)?;
        let near_zero = vector::within(cx, x, tolerance, &ones)?;
        let (sizes, zeroed) =
            (vector::replaced(cx, x, &near_zero, 1.0)?, vector::replaced(cx, x, &near_zero, 0.0)?);
        let there = Linearised::new(cx, here.program.clone(), &[&zeroed, parameters].concat())?;
        let (slope, other) = (jacobian.apply(cx, &sizes)?, there.push(cx, &as_seeds(&sizes))?);
        let (bend, terms) =
            (vector::difference(cx, &slope, &other)?, vector::terms(cx, &jacobian, &sizes, seed)?);
        let error = vector::greater(cx, &residual, &bend)?;
        let fits_at_zero = vector::within(cx, &error, tolerance, &terms)?;
        vector::either(cx, &fits, &fits_at_zero).and_then(|it| vector::all(cx, &it))
    }

    /// Maps `function` as mapping number `level` says. Operands after the ports are mapped.
    fn for_each(
        &self,
        cx: &mut dyn Tracer,
        level: usize,
        operands: &[NodeId],
        function: impl Fn(&mut dyn Tracer, &[NodeId]) -> Result<Vector>,
    ) -> Result<Vector> {
        let Mapping { batch, is_mapped } = &self.mappings[level];
        let flags = std::iter::repeat_n(&true, self.unknowns)
            .chain(is_mapped)
            .chain(std::iter::repeat(&true));
        let value = |(&node, &is_mapped)| Value { node, is_mapped };
        for_each(cx, *batch, &operands.iter().zip(flags).map(value).collect::<Vec<_>>(), function)
    }
}

/// The results of `function` for each element of the batch, stacked.
pub fn for_each(
    cx: &mut dyn Tracer,
    batch: Batch,
    values: &[Value],
    function: impl Fn(&mut dyn Tracer, &[NodeId]) -> Result<Vector>,
) -> Result<Vector> {
    let Some((program, ports)) = Batch::record(cx, values, &function)? else {
        return Ok(batch.one_by_one(cx, values, function)?.iter().map(|it| it.node).collect());
    };
    let (program, ports) = unroll::for_batch(cx, program, ports, batch)?;
    map(cx, &program, &ports, batch)
}
