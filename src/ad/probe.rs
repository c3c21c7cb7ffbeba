//! Finds the computed zeros among the sums that a control scatters into a shared array.
//!
//! A table's cotangent, and a target's tangent, are such sums. A sum loses the sign of a zero, so it
//! cannot carry the marks of `crossing`. Instead the derivative is *probed*: it runs once more with NaN
//! for each live seed. A computed zero passes that NaN on, and a mask's zero stops it.

use super::control::{self, Call, true_indices};
use super::crossing::Surroundings;
use super::passes::Seed;
use super::variation::Varies;
use super::{Tracer, or_zeros};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::control::{Control, Kind, Port};
use crate::graph::{Draft, Graph, NodeId, Role, Shape};
use crate::op::Binary;

/// The seed that probes in place of `seed`, which is `live` in some lanes.
pub fn seed(g: &mut Graph, seed: NodeId, live: Varies) -> Result<Seed> {
    let (nan, shape) = (g.number(seed, f64::NAN)?, g[seed].shape.clone());
    let probe = match live {
        Varies::Nowhere => return Ok(None),
        Varies::Everywhere => nan,
        Varies::Where(mask) => g.number(seed, 0.0).and_then(|zero| g.select(mask, nan, zero))?,
    };
    g.copy_as(probe, &shape).map(Some)
}

/// The probes of the `wanted` targets' tangents.
pub fn push(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    seeds: &[Seed],
    wanted: &[bool],
) -> Result<Vec<Seed>> {
    control::push(cx, Call { around: &passing_nan(call.around), ..call }, seeds, wanted)
}

/// The probes of the cotangents of the tables among the `wanted` ports. If there is a `gate`, they
/// run only if it is true.
///
/// The other ports are wanted too, so that a zero which is computed from them counts as computed.
pub fn pull(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    seeds: &[Seed],
    wanted: &[bool],
    gate: Option<NodeId>,
) -> Result<Vec<Seed>> {
    let call = Call { around: &passing_nan(call.around), ..call };
    let is_table = |(&wanted, port): (&bool, &Port)| wanted && port.role == Role::Table;
    let tables: Vec<bool> = wanted.iter().zip(&call.control.ports).map(is_table).collect();
    let zeros = true_indices(&tables)
        .map(|port| or_zeros(cx, None, call.args[port]).and_then(|zeros| cx.shared(zeros)));
    let targets = control::expand(&tables, &zeros.collect::<Result<Vec<_>>>()?);
    let Some(gate) = gate else { return control::pull(cx, call, seeds, wanted, &targets) };

    let mut draft = Draft::new(vec![Port { dtype: DType::Bool, role: Role::Lane }]);
    let recorded = [false, true].into_iter().try_for_each(|runs| {
        cx.open_body(&mut draft)?;
        let inside = Call { lanes: &Shape::SCALAR, ..call };
        let sums = if runs {
            control::pull(cx, inside, seeds, wanted, &targets)?
        } else {
            targets.clone()
        };
        cx.close_body(
            &mut draft,
            &Vec::from_iter(true_indices(&tables).filter_map(|port| sums[port])),
        )
    });
    let args = [&[gate], draft.captures()].concat();
    cx.discard(&mut draft);
    recorded?;
    let switch = Control::new(Kind::Switch, draft.ports, draft.bodies)?;
    Ok(control::expand(&tables, &cx.apply(&switch, &args, call.lanes)?))
}

/// `sum`, whose zeros are -0 where its `probe` arrived and +0 elsewhere. Its derivative is unchanged.
pub fn mark(g: &mut Graph, sum: NodeId, probe: Seed) -> Result<NodeId> {
    let Some(probe) = probe else { return super::crossing::mark(g, sum, Varies::Nowhere) };
    let probe = g.detach(probe).and_then(|probe| g.copy_as(probe, &g[sum].shape.clone()))?;
    // A user's rule may stop a NaN.
    let (has_arrived, is_nonzero) = (g.ne(probe, probe)?, g.with_number(Binary::Ne, sum, 0.0)?);
    let is_live = g.or(has_arrived, is_nonzero)?;
    let (live, zero) = (super::crossing::mark(g, sum, Varies::Everywhere)?, g.number(sum, 0.0)?);
    g.select(is_live, live, zero)
}

/// A body that expects infinite seeds multiplies plainly wherever a factor's zero was computed.
fn passing_nan(around: &Surroundings) -> Surroundings {
    let mut around = around.clone();
    (around.crossing.infinities, around.crossing.zeros, around.crossing.poles) =
        (true, false, false);
    around
}
