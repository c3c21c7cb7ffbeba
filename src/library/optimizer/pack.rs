//! Updates many small parameters as one flat array, so that they take one kernel whatever their sizes.
//!
//! After such a step, each parameter's value and moments are pending slices of the flat results. The
//! rest of the optimiser sees ordinary arrays, and the next step starts from the flat ones again.
//! Each element has factors of its own, so the parameters' settings decide nothing here. A uniform or
//! sparse parameter has a reduction of its own, and joins no pack.

use std::sync::Arc;

use super::settings::Variant;
use super::update::{self, Factors};
use super::{Method, Parameter, State};
use crate::buffer::Stored;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Shape};
use crate::runtime::Session;

/// A longer parameter is worth a launch of its own.
const MAX_LEN: usize = 1024;
/// So few launches cost less than packing.
const MIN_MEMBERS: usize = 16;
const MAX_MEMBERS: usize = 1 << 20;

/// What a step leaves of its flat arrays for the next.
pub struct Pack {
    /// The parameters in it, by index.
    members: Vec<usize>,
    /// The value, and then each moment.
    arrays: Vec<Flat<NodeId>>,
    factors: Vec<Flat<Scalar>>,
}

/// A flat array, and what each member's part of it holds. The nodes are weak references.
struct Flat<T> {
    stored: Arc<Stored>,
    parts: Vec<T>,
}

/// A pack's step that has been recorded.
pub struct Update {
    members: Vec<usize>,
    /// The next value, and then each moment.
    pub results: Vec<NodeId>,
    factors: Vec<Flat<Scalar>>,
}

/// The members of each pack.
pub fn choose(g: &Graph, parameters: &[Parameter]) -> Vec<Vec<usize>> {
    let of_type = |dtype: DType| {
        let fits = |&index: &usize| {
            let value = &g[parameters[index].state.value];
            let is_plain = parameters[index].settings.variant() == Variant::default();
            is_plain && value.dtype == dtype && (1..=MAX_LEN).contains(&value.shape.len())
        };
        (0..parameters.len()).filter(fits).take(MAX_MEMBERS).collect::<Vec<_>>()
    };
    [DType::F32, DType::F64].map(of_type).into_iter().filter(|it| it.len() >= MIN_MEMBERS).collect()
}

/// The array for `parts`, from the last step if they have not changed since.
fn unchanged<T: PartialEq>(last: Option<&Flat<T>>, parts: &[T]) -> Option<Arc<Stored>> {
    last.filter(|flat| flat.parts == parts).map(|flat| flat.stored.clone())
}

/// The elements of `parts`, one after another, as an array of this shape.
fn join(session: &mut Session<'_>, parts: &[NodeId], shape: &Shape) -> Result<NodeId> {
    if parts.iter().all(|&part| session[part].is_known()) {
        let stored = session.join_computed(parts)?;
        return session.data(stored, shape.clone());
    }
    let (mut pieces, mut offset) = (Vec::with_capacity(parts.len()), 0);
    for &part in parts {
        let own = &session[part].shape;
        pieces.push((part, Layout { offset, ..Layout::contiguous(own.dims()) }));
        offset += own.len();
    }
    let dtype = session[parts[0]].dtype;
    session.pad(dtype, shape, pieces)
}

impl Update {
    /// `gradients` and `factors` have an entry for each of `parameters`.
    pub fn record(
        session: &mut Session<'_>,
        method: Method,
        (members, last): (Vec<usize>, &[Pack]),
        parameters: &[Parameter],
        gradients: &[NodeId],
        factors: &[Factors],
    ) -> Result<Self> {
        let last = last.iter().find(|pack| pack.members == members);
        let states = || members.iter().map(|&index| &parameters[index].state);
        let lens: Vec<usize> = states().map(|state| session[state.value].shape.len()).collect();
        let dtype = session[parameters[members[0]].state.value].dtype;
        let shape = Shape::new(&[lens.iter().sum()])?;

        let mut arrays = Vec::new();
        for which in 0..=method.moments() {
            let parts: Vec<NodeId> = states().filter_map(|it| it.arrays().nth(which)).collect();
            arrays.push(match unchanged(last.and_then(|it| it.arrays.get(which)), &parts) {
                Some(stored) => session.data(stored, shape.clone())?,
                None => join(session, &parts, &shape)?,
            });
        }
        let (mut flat_factors, mut factor_nodes) = (Vec::new(), Vec::new());
        for (which, _) in factors[members[0]].iter().enumerate() {
            let own = |&index: &usize| Scalar::from_f64(dtype, factors[index][which]);
            let parts: Vec<Scalar> = members.iter().map(own).collect();
            let stored = match unchanged(last.map(|it| &it.factors[which]), &parts) {
                Some(stored) => stored,
                None => {
                    session.store_runs(dtype, parts.iter().copied().zip(lens.iter().copied()))?
                }
            };
            factor_nodes.push(session.data(stored.clone(), shape.clone())?);
            flat_factors.push(Flat { stored, parts });
        }
        let parts: Vec<NodeId> = members.iter().map(|&index| gradients[index]).collect();
        let gradient = join(session, &parts, &shape)?;
        let rule = (method, Variant::default());
        let results = update::advance(session, rule, &factor_nodes, &arrays, gradient)?;
        Ok(Self { members, results, factors: flat_factors })
    }

    /// Once the results have been computed: the pack, and the next state of each of its members.
    pub fn finish(
        self,
        g: &mut Graph,
        parameters: &[Parameter],
        biases: &[[f64; 2]],
    ) -> Result<(Pack, Vec<(usize, State)>)> {
        let Self { members, results, factors } = self;
        let flat = |&result: &NodeId| {
            let stored = g[result].stored.clone().expect("the results have been computed");
            Flat { stored, parts: Vec::with_capacity(members.len()) }
        };
        let mut arrays: Vec<Flat<NodeId>> = results.iter().map(flat).collect();
        let (mut states, mut offset) = (Vec::with_capacity(members.len()), 0);
        for &index in &members {
            let shape = g[parameters[index].state.value].shape.clone();
            for (&result, array) in results.iter().zip(&mut arrays) {
                let layout = Layout { offset, ..Layout::contiguous(shape.dims()) };
                array.parts.push(g.view(result, layout, &shape)?);
            }
            let own = |array: &Flat<NodeId>| array.parts[states.len()];
            let state = parameters[index].state.with_arrays(arrays.iter().map(own));
            states.push((index, State { biases: biases[index], ..state }));
            offset += shape.len();
        }
        Ok((Pack { members, arrays, factors }, states))
    }
}
