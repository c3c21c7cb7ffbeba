//! Batching a loop or a switch whose body is one lane's program.
//!
//! The batch only adds lanes. But if each element has its own table or target, those become the rows of
//! one array. The control then gets one more port, the lane's element, and its body adds that row's
//! offset to each index.

use hashbrown::HashMap;

use super::{Batch, Value, index_in_row, products};
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::graph::control::{Control, Kind, Port, member};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Draft, Graph, NodeId, Op, Role, Shape, Shared};
use crate::op::Binary;

/// For a table or a target with a row for each element, the length of a row.
type Row = Option<usize>;

pub(super) fn no_mapped_mesh<T>() -> Result<T> {
    bail!(
        Unsupported,
        "the elements of a vmap share their meshes; move the rays instead of the mesh"
    )
}

impl Batch {
    /// The outputs of a control over `lanes`. `sinks` are the targets that nobody reads.
    pub(super) fn control(
        self,
        g: &mut Graph,
        control: &Shared<Control>,
        args: &[Value],
        sinks: &[bool],
        lanes: &Shape,
    ) -> Result<Vec<Value>> {
        if let Some(product) = control.product()
            && (args[0].is_mapped || control.ports[0].role == Role::Target)
        {
            return self.lane_product(g, product, args, lanes);
        }
        let (mut operands, mut rows) = (Vec::with_capacity(args.len()), vec![None; args.len()]);
        let differentiated = differentiated_tables(control);
        for (number, (port, &arg)) in control.ports.iter().zip(args).enumerate() {
            let is_own = arg.is_mapped || differentiated[number] || port.role == Role::Target;
            operands.push(match port.role {
                Role::Lane => self.lanes(g, arg, lanes)?,
                _ if sinks[number] || !is_own => arg.node,
                _ => {
                    let whole = self.rows(g, arg)?;
                    rows[number] = Some(g[whole].shape.len() / self.0);
                    whole
                }
            });
        }
        let mut own = control.clone();
        if rows.iter().any(Option::is_some) {
            own = in_rows(g, control, &rows)?;
            operands.insert(element_port(control), g.iota(self.beside(lanes)?)?);
        }
        let outputs =
            g.apply(&own, &operands, &self.shape(lanes)?)?.into_iter().zip(&control.results);
        let is_sink = |port: u32| sinks[port as usize];
        Ok(outputs
            .map(|(node, it)| Value { node, is_mapped: !it.chain.port.is_some_and(is_sink) })
            .collect())
    }
}

/// The tables whose cotangents the reverse of a loop sums, here or in a body. A derivative of that
/// reverse indexes such a table and its sums alike, so both must have rows.
fn differentiated_tables(control: &Control) -> Vec<bool> {
    let mut flags = vec![false; control.ports.len()];
    if let Kind::Reverse { wanted, .. } = &control.kind {
        flags[..wanted.len()].copy_from_slice(wanted);
    }
    for (body, at) in
        control.bodies.iter().flat_map(|body| body.positions().map(move |at| (body, at)))
    {
        let Op::Control(inner) = &body[at].op else { continue };
        for (&arg, flag) in body.args(at).iter().zip(differentiated_tables(inner)) {
            if let (Op::Input(port), Role::Table) = (&body[arg].op, body[arg].role) {
                flags[*port as usize] |= flag;
            }
        }
    }
    flags
}

/// Where the port for the element goes: a reverse has the ports of its loop first.
fn element_port(control: &Control) -> usize {
    match &control.kind {
        Kind::Reverse { of, .. } => of.ports.len(),
        _ => control.ports.len(),
    }
}

/// The control with a port for the element, whose row it uses of each port that has `rows`.
fn in_rows(g: &mut Graph, control: &Control, rows: &[Row]) -> Result<Shared<Control>> {
    let place = element_port(control);
    let kind = match &control.kind {
        Kind::Reverse { of, seeded, wanted, crossing } => {
            // A target of the loop has the rows of its cotangent.
            let (mut of_rows, seeds) = (rows[..place].to_vec(), of.results.iter().zip(seeded));
            for ((result, _), &row) in seeds.filter(|it| *it.1).zip(&rows[place..]) {
                result.chain.port.into_iter().for_each(|port| of_rows[port as usize] = row);
            }
            let (of, wanted) = (in_rows(g, of, &of_rows)?, [&wanted[..], &[false]].concat());
            Kind::Reverse { of, seeded: seeded.clone(), wanted, crossing: crossing.clone() }
        }
        kind => kind.clone(),
    };
    let mut draft = Draft::new(control.ports.clone());
    draft.ports.insert(place, Port { dtype: DType::U32, role: Role::Lane });
    let recorded = control.bodies.iter().try_for_each(|body| {
        let mut inputs = g.open_body(&mut draft)?;
        let element = inputs.remove(place);
        let outputs = body_in_rows(g, body, &inputs, rows, element)?;
        g.close_body(&mut draft, &outputs)
    });
    g.discard(&mut draft);
    recorded.and_then(|()| Control::new(kind, draft.ports, draft.bodies))
}

fn body_in_rows(
    g: &mut Graph,
    body: &Listing,
    inputs: &[NodeId],
    of_ports: &[Row],
    element: NodeId,
) -> Result<Vec<NodeId>> {
    body.check_room_for_pass()?;
    let (mut nodes, mut rows) = (Vec::<NodeId>::new(), Vec::<Row>::new());
    let mut written_out: HashMap<Position, Vec<NodeId>> = HashMap::new();
    for at in body.positions() {
        let (step, mut args, of_args) = (&body[at], body.pick(at, &nodes), body.pick(at, &rows));
        let first = of_args.first().copied().flatten();
        nodes.push(match (&step.op, first) {
            (&Op::Input(port), _) => inputs[port as usize],
            (Op::Gather | Op::Scatter(_), Some(len)) => {
                args[1] = index_in_row(g, args[1], element, len)?;
                g.record_step(step, &args)?
            }
            (Op::Intersect { .. }, Some(_)) => return no_mapped_mesh(),
            (Op::Control(inner), Some(len)) if let Some(product) = inner.product() => {
                let start = g.with_number(Binary::Mul, element, len as f64)?;
                written_out.insert(at, products::by_terms(g, product, &args, start)?);
                NodeId::default()
            }
            (&Op::Output(index), _) if let Some(results) = written_out.get(&body.args(at)[0]) => {
                results[index as usize]
            }
            (Op::Control(inner), _) if of_args.iter().any(Option::is_some) => {
                args.insert(element_port(inner), element);
                let inner = in_rows(g, inner, &of_args)?;
                g.control_tuple(&inner, &args, &Shape::SCALAR)?
            }
            _ => g.record_step(step, &args)?,
        });
        rows.push(match step.op {
            Op::Input(port) => of_ports[port as usize],
            Op::Scatter(_) => first,
            Op::Output(index) => {
                let (result, ports) = member(body, body.args(at)[0], index);
                result.chain.port.and_then(|port| rows[ports[port as usize] as usize])
            }
            _ => None,
        });
    }
    Ok(body.outputs.iter().map(|&at| nodes[at as usize]).collect())
}
