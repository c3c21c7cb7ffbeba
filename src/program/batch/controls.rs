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
use crate::graph::{Draft, Graph, NodeId, Op, Role, Shape, Shared, Source};
use crate::op::Binary;

/// For a table or a target with a row for each element, the length of a row.
type Row = Option<usize>;
/// No back end moves more elements together.
const WIDEST_PIECE: u32 = 256;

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

/// An index `start + offset` into one of the equal pieces that make up an element's array. All indices into
/// a piece share one check, and so keep the form in which a back end moves them together.
struct Piece {
    start: Position,
    offset: u32,
    width: u32,
}

fn piece_of(body: &Listing, index: Position, len: usize) -> Option<Piece> {
    // The other operand, the number, and where the number came from.
    let with_number = |at: Position, op: Binary| {
        let is_such = body[at].op == Op::Binary(op) && body[at].dtype == DType::U32;
        let operands = is_such.then(|| body.args(at))?;
        (0..2).find_map(|side| match body[operands[side]].op {
            Op::Literal(bits, source) => Some((operands[1 - side], bits as u32, source)),
            _ => None,
        })
    };
    let (start, offset) = match with_number(index, Binary::Add) {
        Some((start, offset, Source::Constant)) => (start, offset),
        _ => (index, 0),
    };
    // The library's own products do not wrap.
    let (_, width, source) = with_number(start, Binary::Mul)?;
    (source == Source::Scalar && offset < width && len.is_multiple_of(width as usize))
        .then_some(Piece { start, offset, width })
        .filter(|_| width <= WIDEST_PIECE)
}

impl Piece {
    /// As [`index_in_row`].
    fn in_row(self, g: &mut Graph, nodes: &[NodeId], row: NodeId, len: usize) -> Result<NodeId> {
        let (flat, last) =
            (index_in_row(g, nodes[self.start as usize], row, len)?, self.width.wrapping_neg());
        // The offset must not carry a bad index round to 0.
        let start = g.with_number(Binary::Min, flat, last.into())?;
        if self.offset == 0 {
            return Ok(start);
        }
        g.constant(self.offset.into(), Shape::SCALAR).and_then(|offset| g.add(start, offset))
    }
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
                args[1] = match piece_of(body, body.args(at)[1], len) {
                    Some(piece) => piece.in_row(g, &nodes, element, len)?,
                    None => index_in_row(g, args[1], element, len)?,
                };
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
