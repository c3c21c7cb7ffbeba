//! Derivatives of loops and switches, as other loops and switches.
//!
//! The forward derivative of the loop `x -> x * c` is its *dual*,
//! `(x, dx) -> (x * c, dx * c + x * dc)`. The reverse of a switch is a switch whose cases each pull
//! cotangents back. The reverse of a loop is a [`Kind::Reverse`], whose body `checkpoint` builds.
//!
//! A derived control takes the original's ports first, by position, and then its seeds. Its bodies
//! are the original's, inlined and put through the ordinary passes.

use super::crossing::{self, Surroundings};
use super::passes::{self, Cotangents, Seed, Trace};
use super::variation::Varies;
use super::{Tracer, checkpoint, or_zeros, product, wide_switch};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::control::{Control, Crossing, Kind, Port};
use crate::graph::dependence::Link;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Draft, Graph, NodeId, Op, Role, Shape, Shared};

/// A control, and what it is run on.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub control: &'a Shared<Control>,
    pub args: &'a [NodeId],
    pub lanes: &'a Shape,
    pub around: &'a Surroundings,
}

/// The indices at which `flags` is true.
pub fn true_indices(flags: &[bool]) -> impl Iterator<Item = usize> + Clone {
    (0..flags.len()).filter(|&index| flags[index])
}

/// The inverse of filtering by `flags`: `([true, false, true], [a, b])` gives `[a, None, b]`.
pub fn expand(flags: &[bool], values: &[NodeId]) -> Vec<Seed> {
    let mut values = values.iter().copied();
    flags.iter().map(|&flag| if flag { values.next() } else { None }).collect()
}

fn present(seeds: &[Seed]) -> Vec<bool> {
    seeds.iter().map(Option::is_some).collect()
}

/// Narrows `ports` and `outputs` to those that a derivative can pass between.
fn connected(control: &Control, ports: &[bool], outputs: &[bool]) -> (Vec<bool>, Vec<bool>) {
    let both = |a: &[bool], b: Vec<bool>| a.iter().zip(b).map(|(&a, b)| a && b).collect();
    (
        both(ports, control.dependence.ports_for(Link::Derivative, true_indices(outputs))),
        both(outputs, control.dependence.outputs_from(Link::Derivative, true_indices(ports))),
    )
}

/// As `connected`, but it adds the loop state and the targets that carry a derivative on its way.
pub fn involved(control: &Control, ports: &[bool], outputs: &[bool]) -> (Vec<bool>, Vec<bool>) {
    let (mut all_ports, mut all_outputs) = connected(control, ports, outputs);
    if let Kind::Loop { carried } = &control.kind {
        let needed = control.dependence.ports_for(Link::Derivative, true_indices(outputs));
        let active = control.dependence.outputs_from(Link::Derivative, true_indices(ports));
        for (output, &port) in carried.iter().enumerate() {
            all_outputs[output] = active[output] && needed[port as usize];
            all_ports[port as usize] = all_outputs[output];
        }
    }
    for port in true_indices(&all_outputs).filter_map(|output| control.results[output].chain.port) {
        all_ports[port as usize] = true;
    }
    (all_ports, all_outputs)
}

/// The tangents of the `wanted` outputs.
pub fn push(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    tangents: &[Seed],
    wanted: &[bool],
) -> Result<Vec<Seed>> {
    if let Kind::Reverse { .. } = call.control.kind {
        return push_reverse(cx, call, tangents);
    }
    if let Kind::Product(own) = call.control.kind {
        return product::push(cx, own, call, tangents);
    }
    if wide_switch::is_wide(call.control) {
        return wide_switch::push(cx, call, tangents, wanted);
    }
    let dual = Dual::of(cx, call, tangents, wanted)?;
    let results = cx.apply(&dual.control, &dual.args, call.lanes)?;
    Ok(expand(&dual.outputs, &results[wanted.len()..]))
}

/// The cotangents of the `wanted` ports. A table's is added to its entry in `targets`.
pub fn pull(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    cotangents: &[Seed],
    wanted: &[bool],
    targets: &[Seed],
) -> Result<Vec<Seed>> {
    let control = call.control;
    let is_read = |port: usize| wanted[port] && control.ports[port].role != Role::Target;
    let read: Vec<bool> = (0..wanted.len()).map(is_read).collect();
    let (read, seeded) = connected(control, &read, &present(cotangents));
    let mut shares = match control.kind {
        _ if !read.contains(&true) => vec![None; wanted.len()],
        Kind::Reverse { .. } => pull_reverse(cx, call, cotangents, &read, targets)?,
        Kind::Product(own) => product::pull(cx, own, call, cotangents, &read, targets)?,
        _ if wide_switch::is_wide(control) => {
            wide_switch::pull(cx, call, cotangents, &read, targets)?
        }
        _ => pull_plain(cx, call, cotangents, (read, seeded), targets)?,
    };
    for (share, &target) in shares.iter_mut().zip(targets) {
        *share = share.or(target);
    }
    // A target is only added to, so its cotangent passes through.
    for (result, &cotangent) in control.results.iter().zip(cotangents) {
        if let Some(port) = result.chain.port.filter(|&port| wanted[port as usize]) {
            shares[port as usize] = cotangent;
        }
    }
    Ok(shares)
}

/// A control that computes another's outputs, and then the tangents of some of them.
struct Dual {
    control: Shared<Control>,
    args: Vec<NodeId>,
    /// Which of the original's outputs have a tangent.
    outputs: Vec<bool>,
}

impl Dual {
    fn of(cx: &mut dyn Tracer, call: Call<'_>, tangents: &[Seed], wanted: &[bool]) -> Result<Self> {
        let original = call.control;
        let (active, outputs) = involved(original, &present(tangents), wanted);
        let (count, results) = (original.ports.len(), original.results.len());
        let mut ports = original.ports.clone();
        let mut args = call.args.to_vec();
        let mut tangent_ports = vec![0; count];
        for port in true_indices(&active) {
            tangent_ports[port] = ports.len() as u32;
            let tangent = or_zeros(cx, tangents[port], call.args[port])?;
            ports.push(Port { dtype: cx[tangent].dtype, ..original.ports[port] });
            args.push(tangent);
        }
        let kind = match &original.kind {
            Kind::Loop { carried } => {
                let tangent_ports =
                    true_indices(&outputs).map(|output| tangent_ports[carried[output] as usize]);
                Kind::Loop { carried: carried.iter().copied().chain(tangent_ports).collect() }
            }
            _ => Kind::Switch,
        };
        let (control, captures) =
            derive(cx, kind, ports, &original.bodies, &|cx, body, inputs| {
                let values = cx.inline(body, &inputs[..count])?;
                let seeds = at_ports(body, &expand(&active, &inputs[count..]));
                let ends: Vec<Position> =
                    true_indices(&outputs).map(|output| body.outputs[output]).collect();
                let trace = Trace { listing: body, values: &values };
                let tangents = passes::forward(cx, trace, &seeds, &ends, call.around)?;
                let mut yields: Vec<NodeId> =
                    body.outputs.iter().map(|&at| values[at as usize]).collect();
                let condition = yields.split_off(results);
                for at in ends {
                    yields.push(or_zeros(cx, tangents[at as usize], values[at as usize])?);
                }
                Ok([yields, condition].concat())
            })?;
        args.extend(captures);
        Ok(Self { control, args, outputs })
    }

    /// Pulls cotangents of the outputs and of their tangents back to the original's ports.
    fn pull(
        &self,
        cx: &mut dyn Tracer,
        original: Call<'_>,
        of_outputs: &[Seed],
        of_tangents: &[Seed],
        wanted: &[bool],
        targets: &[Seed],
    ) -> Result<Vec<Seed>> {
        let mut cotangents = of_outputs.to_vec();
        cotangents.extend(true_indices(&self.outputs).map(|output| of_tangents[output]));
        let (mut all_wanted, mut all_targets) = (wanted.to_vec(), targets.to_vec());
        all_wanted.resize(self.args.len(), false);
        all_targets.resize(self.args.len(), None);
        let call = Call { control: &self.control, args: &self.args, ..original };
        let mut shares = pull(cx, call, &cotangents, &all_wanted, &all_targets)?;
        shares.truncate(wanted.len());
        Ok(shares)
    }
}

/// Each seed whose port the body uses, at that port's step.
fn at_ports(body: &Listing, seeds: &[Seed]) -> Vec<(Position, NodeId)> {
    port_steps(body).filter_map(|(at, port)| Some((at, seeds[port]?))).collect()
}

pub fn port_steps(body: &Listing) -> impl Iterator<Item = (Position, usize)> {
    body.positions().filter_map(|at| match body[at].op {
        Op::Input(port) => Some((at, port as usize)),
        _ => None,
    })
}

type Transform<'a> = &'a dyn Fn(&mut dyn Tracer, &Listing, &[NodeId]) -> Result<Vec<NodeId>>;

/// A control whose bodies are transforms of `bodies`, and the arrays that the host's rules captured.
fn derive(
    cx: &mut dyn Tracer,
    kind: Kind,
    ports: Vec<Port>,
    bodies: &[Listing],
    transform: Transform<'_>,
) -> Result<(Shared<Control>, Vec<NodeId>)> {
    let mut draft = Draft::new(ports);
    let recorded = bodies.iter().try_for_each(|body| {
        let inputs = cx.open_body(&mut draft)?;
        let outputs = transform(cx, body, &inputs)?;
        cx.close_body(&mut draft, &outputs)
    });
    let captures = draft.captures().to_vec();
    cx.discard(&mut draft);
    recorded?;
    ensure!(
        captures.iter().all(|&capture| !cx.is_traced(capture)),
        Derivative,
        "a rule that is used in a body reads an outer array that has derivatives; make that array \
         an input of the rule, or detach it"
    );
    Ok((Control::new(kind, draft.ports, draft.bodies)?, captures))
}

fn pull_plain(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    cotangents: &[Seed],
    (wanted, seeded): (Vec<bool>, Vec<bool>),
    targets: &[Seed],
) -> Result<Vec<Seed>> {
    let ports = &call.control.ports;
    let mut args = call.args.to_vec();
    for (port, arg) in ports.iter().zip(&mut args).filter(|(port, _)| port.role == Role::Target) {
        *arg = cx.scalar(Scalar::zero(port.dtype))?;
    }
    args.extend(true_indices(&seeded).filter_map(|output| cotangents[output]));
    for port in true_indices(&wanted).filter(|&port| ports[port].role == Role::Table) {
        args.push(or_zeros(cx, targets[port], call.args[port])?);
    }
    let dtypes: Vec<DType> = args[ports.len()..].iter().map(|&seed| cx[seed].dtype).collect();
    let (control, captures) =
        derive_reverse(cx, call.control, &seeded, &wanted, &dtypes, call.around)?;
    args.extend(captures);
    Ok(expand(&wanted, &cx.apply(&control, &args, call.lanes)?))
}

/// The reverse of an imported loop. The flags and types come from stored data, so they are checked.
pub fn reverse_of_loop(
    cx: &mut dyn Tracer,
    of: &Shared<Control>,
    seeded: Vec<bool>,
    wanted: Vec<bool>,
    dtypes: Option<Vec<DType>>,
    crossing: Crossing,
) -> Result<Shared<Control>> {
    let fits = matches!(of.kind, Kind::Loop { .. })
        && (seeded.len(), wanted.len()) == (of.results.len(), of.ports.len())
        && true_indices(&wanted).all(|port| of.ports[port].role != Role::Target)
        && connected(of, &wanted, &seeded) == (wanted.clone(), seeded.clone());
    ensure!(fits, InvalidArgument, "a reverse does not fit its loop");
    let seeds = seed_ports(of, &seeded, &wanted);
    let usual =
        |port: &Port| if port.role == Role::Lane { port.dtype.working() } else { port.dtype };
    let dtypes = dtypes.unwrap_or_else(|| seeds.iter().map(usual).collect());
    let is_allowed =
        |(port, &dtype): (&Port, _)| dtype == usual(port) || dtype == port.dtype.working();
    let fits = dtypes.len() == seeds.len() && seeds.iter().zip(&dtypes).all(is_allowed);
    ensure!(fits, InvalidArgument, "a reverse's types do not fit its loop");
    let around = Surroundings { crossing, masks: Vec::new() };
    Ok(derive_reverse(cx, of, &seeded, &wanted, &dtypes, &around)?.0)
}

/// The ports that a reverse has after those of `of`: the cotangents, and then a target for each
/// table.
fn seed_ports(of: &Control, seeded: &[bool], wanted: &[bool]) -> Vec<Port> {
    let cotangents = true_indices(seeded).map(|output| &of.results[output]).map(|result| Port {
        dtype: result.dtype,
        role: if result.role == Role::Target { Role::Table } else { result.role },
    });
    let tables =
        true_indices(wanted).map(|port| of.ports[port]).filter(|port| port.role == Role::Table);
    cotangents.chain(tables.map(|table| Port { role: Role::Target, ..table })).collect()
}

/// The reverse of a loop or a switch, with the ports that [`Kind::Reverse`] describes. `dtypes` are
/// the seeds' types.
fn derive_reverse(
    cx: &mut dyn Tracer,
    original: &Shared<Control>,
    seeded: &[bool],
    wanted: &[bool],
    dtypes: &[DType],
    around: &Surroundings,
) -> Result<(Shared<Control>, Vec<NodeId>)> {
    let primal = |&port: &Port| match port.role {
        Role::Target => Port { role: Role::Lane, ..port },
        _ => port,
    };
    let seeds = seed_ports(original, seeded, wanted).into_iter().zip(dtypes);
    let seeds = seeds.map(|(port, &dtype)| Port { dtype, ..port });
    let ports = original.ports.iter().map(primal).chain(seeds).collect();
    let kind = match original.kind {
        Kind::Switch => Kind::Switch,
        _ => Kind::Reverse {
            of: original.clone(),
            seeded: seeded.to_vec(),
            wanted: wanted.to_vec(),
            crossing: around.crossing.clone(),
        },
    };
    derive(cx, kind, ports, &original.bodies, &|cx, body, inputs| {
        let parts = ReverseOperands::of(cx, original, seeded, wanted, inputs)?;
        let shares = match original.kind {
            Kind::Switch => pull_body(
                cx,
                body,
                (&parts.primals, &[]),
                &parts.cotangents,
                wanted,
                &parts.targets,
                around,
            )?,
            _ => checkpoint::reverse_loop(cx, original, &parts, wanted, around)?,
        };
        true_indices(wanted).map(|port| or_zeros(cx, shares[port], inputs[port])).collect()
    })
}

/// The operands of a reverse, indexed by the port or the output of the original control.
pub struct ReverseOperands {
    /// The original's operands, with a sink in place of each target.
    pub primals: Vec<NodeId>,
    pub cotangents: Vec<Seed>,
    pub targets: Vec<Seed>,
}

impl ReverseOperands {
    fn of(
        g: &mut Graph,
        of: &Control,
        seeded: &[bool],
        wanted: &[bool],
        args: &[NodeId],
    ) -> Result<Self> {
        let all: Vec<Seed> = args.iter().copied().map(Some).collect();
        let [_, cotangents, targets] = split(of, seeded, wanted, &all);
        let primal = |(port, &arg): (&Port, &NodeId)| match port.role {
            Role::Target => g.sink(port.dtype),
            _ => Ok(arg),
        };
        let primals = of.ports.iter().zip(args).map(primal).collect::<Result<_>>()?;
        Ok(Self { primals, cotangents, targets })
    }
}

/// Splits a list with an entry for each port of a reverse into three: primals by port of `of`,
/// cotangents by output, and targets by the port of their table.
fn split<T: Copy>(
    of: &Control,
    seeded: &[bool],
    wanted: &[bool],
    all: &[Option<T>],
) -> [Vec<Option<T>>; 3] {
    let mut rest = all[of.ports.len()..].iter().copied();
    let mut take = |flag: bool| if flag { rest.next().flatten() } else { None };
    let cotangents = seeded.iter().map(|&flag| take(flag)).collect();
    let tables =
        of.ports.iter().zip(wanted).map(|(port, &flag)| take(flag && port.role == Role::Table));
    [all[..of.ports.len()].to_vec(), cotangents, tables.collect()]
}

/// Inlines a body but for its `known` steps, and adds the cotangent of each `wanted` port to its entry
/// in `sums`.
pub fn pull_body(
    cx: &mut dyn Tracer,
    body: &Listing,
    (inputs, known): (&[NodeId], &[(Position, NodeId)]),
    cotangents: &[Seed],
    wanted: &[bool],
    sums: &[Seed],
    around: &Surroundings,
) -> Result<Vec<Seed>> {
    let values = cx.inline_with(body, inputs, known)?;
    let ends: Vec<_> =
        body.outputs.iter().zip(cotangents).filter_map(|(&at, &seed)| Some((at, seed?))).collect();
    let sources: Vec<_> = port_steps(body).filter(|&(_, port)| wanted[port]).collect();
    let mut found = Cotangents::new(body.len());
    for (at, sum) in at_ports(body, sums) {
        match body[at].role {
            Role::Table => _ = found.targets.insert(at, sum),
            _ => found.dense[at as usize] = Some(sum),
        }
    }
    let positions: Vec<Position> = sources.iter().map(|source| source.0).collect();
    let trace = Trace { listing: body, values: &values };
    passes::reverse(cx, trace, &positions, &ends, &mut found, around)?;
    let mut shares = sums.to_vec();
    for (at, port) in sources {
        shares[port] = found.targets.get(&at).copied().or(found.dense[at as usize]);
    }
    Ok(shares)
}

fn reversed<'a>(call: Call<'a>) -> (&'a Shared<Control>, &'a [bool], &'a [bool]) {
    let Kind::Reverse { of, seeded, wanted, .. } = &call.control.kind else {
        unreachable!("not a reverse")
    };
    (of, seeded, wanted)
}

/// The operands of the reverse `call`, and the surroundings of its loop, for a derivative of it.
fn second_order(g: &mut Graph, call: Call<'_>) -> Result<(ReverseOperands, Surroundings)> {
    let Kind::Reverse { of, seeded, wanted, crossing: first } = &call.control.kind else {
        unreachable!("not a reverse")
    };
    let mut parts = ReverseOperands::of(g, of, seeded, wanted, call.args)?;
    let around = call.around.pick(&Vec::from_iter(0..of.ports.len()));
    if around.crossing.zeros && !first.zeros {
        for (cotangent, result) in parts.cotangents.iter_mut().zip(&of.results) {
            if let (Some(cotangent), Role::Lane) = (cotangent, result.role) {
                *cotangent = crossing::mark(g, *cotangent, Varies::Nowhere)?;
            }
        }
    }
    Ok((parts, around))
}

/// The reverse computes J(x)ᵀc. Its tangent is Jᵀdc plus a Hessian product, which is symmetric,
/// so both come from one reverse of the loop's dual, seeded with dc and c.
fn push_reverse(cx: &mut dyn Tracer, call: Call<'_>, tangents: &[Seed]) -> Result<Vec<Seed>> {
    let (of, seeded, wanted) = reversed(call);
    let (parts, around) = second_order(cx, call)?;
    let [of_primals, of_cotangents, of_targets] = split(of, seeded, wanted, tangents);
    let original = Call { control: of, args: &parts.primals, lanes: call.lanes, around: &around };
    let of_primals = with_sinks(cx, of, of_primals, &[])?;
    let dual = Dual::of(cx, original, &of_primals, seeded)?;
    let shares = dual.pull(cx, original, &of_cotangents, &parts.cotangents, wanted, &of_targets)?;
    Ok(true_indices(wanted).map(|port| shares[port]).collect())
}

/// The pullback of a reverse. If J(x)ᵀc has the cotangent u, then c gets J(x)u, and x gets the same
/// Hessian product as in [`push_reverse`].
fn pull_reverse(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    cotangents: &[Seed],
    asked: &[bool],
    targets: &[Seed],
) -> Result<Vec<Seed>> {
    let (of, seeded, wanted) = reversed(call);
    let count = of.ports.len();
    let (parts, around) = second_order(cx, call)?;
    let mut direction = vec![None; count];
    true_indices(wanted).zip(cotangents).for_each(|(port, &seed)| direction[port] = seed);

    // The cotangent of a target is a table, and its own cotangent is summed in the target's
    // tangent.
    let ports: Vec<Option<usize>> =
        (0..asked.len()).map(|port| asked[port].then_some(port)).collect();
    let [_, cotangent_ports, _] = split(of, seeded, wanted, &ports);
    let mut sums = vec![None; seeded.len()];
    for (output, port) in cotangent_ports.iter().enumerate() {
        if let Some(port) = port.filter(|_| of.results[output].role == Role::Target) {
            sums[output] = Some(or_zeros(cx, targets[port], call.args[port])?);
        }
    }
    let direction = with_sinks(cx, of, direction, &sums)?;
    let original = Call { control: of, args: &parts.primals, lanes: call.lanes, around: &around };
    let dual = Dual::of(cx, original, &direction, seeded)?;

    let none = vec![None; seeded.len()];
    let mut shares =
        dual.pull(cx, original, &none, &parts.cotangents, &asked[..count], &targets[..count])?;
    shares.resize(asked.len(), None);
    let results = cx.apply(&dual.control, &dual.args, call.lanes)?;
    for (port, image) in
        cotangent_ports.into_iter().zip(expand(&dual.outputs, &results[seeded.len()..]))
    {
        if let Some(port) = port {
            shares[port] = image;
        }
    }
    Ok(shares)
}

/// Gives each float target a tangent to add to: its entry in `sums`, by output, or else a sink.
fn with_sinks(
    g: &mut Graph,
    of: &Control,
    mut tangents: Vec<Seed>,
    sums: &[Seed],
) -> Result<Vec<Seed>> {
    for (output, result) in of.results.iter().enumerate().filter(|(_, o)| o.dtype.is_float()) {
        if let Some(port) = result.chain.port {
            let sum = sums.get(output).copied().flatten();
            tangents[port as usize] = Some(sum.map_or_else(|| g.sink(result.dtype.working()), Ok)?);
        }
    }
    Ok(tangents)
}
