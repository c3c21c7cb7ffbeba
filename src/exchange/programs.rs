//! Writes and reads programs over whole arrays, and the loops whose bodies they are.
//!
//! A loop is stored once, however many steps run it. Its reverse is stored only as what it was asked
//! for, so the stored form does not depend on how a release differentiates a loop.

use std::sync::Arc;

use super::export::Writer;
use super::import::{Made, Reader, array, invalid};
use super::{
    BYTES_PER_SAVED_STEP, Record, SavedLoop, SavedOp, SavedProgram, SavedReverse, SavedStep,
    SavedTrips,
};
use crate::ad::{Surroundings, expand, or_zeros, true_indices};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::call::Call;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op, Shape, Shared};
use crate::headroom;
use crate::program::derivatives::{self, Reverse};
use crate::program::loops::{Callee, Loop, Trips};
use crate::program::record::{Open, any_of};
use crate::program::{Form, Program};

/// A body may run a nested loop twice, so a small blob could stand for a vast program.
const MAX_SIZE: usize = 1 << 24;
/// A reverse counts as this many of its loop, since each derivative of it is several loops more.
const LOOPS_PER_REVERSE: usize = 8;
/// The memory for deriving a reverse, for each operation of its loop.
const BYTES_PER_OPERATION: usize = 512;

fn reverse_at(listing: &Listing, at: Position) -> Option<&Reverse> {
    let Op::Call(call) = &listing[at].op else { return None };
    if let Callee::Reverse(reverse) = Callee::of(call) { Some(reverse) } else { None }
}

/// The operands of a step, as they are stored; see [`SavedReverse`].
pub(super) fn saved_operands(listing: &Listing, at: Position) -> Result<Vec<Position>> {
    let args = listing.args(at);
    if let (Op::Ruled(_), &[_, rule]) = (&listing[at].op, args) {
        return Ok(vec![rule]);
    }
    let Some(reverse) = reverse_at(listing, at) else { return Ok(args.to_vec()) };
    let cotangents: Vec<usize> = reverse.cotangent_ports().into_iter().flatten().collect();
    let mut sums =
        (0..reverse.backward.state).filter(|port| cotangents.binary_search(port).is_err());
    ensure!(
        sums.all(|port| matches!(listing[args[port]].op, Op::Literal(0, _))),
        Internal,
        "the sums of a reverse do not start from zero"
    );
    Ok(reverse.primal_ports().chain(cotangents).map(|port| args[port]).collect())
}

/// The stored number of the output `index`, which the step at `at` picks.
pub(super) fn saved_output(listing: &Listing, at: Position, index: u32) -> u32 {
    let reverse = reverse_at(listing, listing.args(at)[0]);
    reverse.map_or(index, |reverse| reverse.shared_ports()[index as usize] as u32)
}

impl Writer {
    pub fn call(&mut self, call: &Call) -> Result<SavedOp> {
        Ok(match Callee::of(call) {
            Callee::Loop(own) => SavedOp::Loop(self.array_loop(own)?),
            Callee::Reverse(Reverse { of, seeded, wanted, crossing, .. }) => {
                let (of, seeded, wanted) = (self.array_loop(of)?, seeded.clone(), wanted.clone());
                let crossing = crossing.clone();
                SavedOp::ReverseOfLoop(Box::new(SavedReverse { of, seeded, wanted, crossing }))
            }
        })
    }

    /// Writes a loop after those that it uses, once, and gives its number.
    fn array_loop(&mut self, own: &Arc<Loop>) -> Result<u32> {
        let key = Shared(own.clone());
        if let Some(&number) = self.loops.get(&key) {
            return Ok(number);
        }
        let saved = SavedLoop {
            body: self.program(&own.body)?,
            state: own.state as u32,
            scanned: own.scanned as u32,
            trips: match own.trips {
                Trips::Counted { length, reverse } => SavedTrips::Counted { length, reverse },
                Trips::While => SavedTrips::While,
            },
        };
        self.write(&Record::Loop(saved))?;
        let number = self.loops.len() as u32;
        self.loops.insert(key, number);
        Ok(number)
    }

    pub fn program(&mut self, program: &Program) -> Result<SavedProgram> {
        let listing = &*program.listing;
        headroom::check(listing.len(), BYTES_PER_SAVED_STEP)?;
        let step = |at| {
            let (op, args) = (self.op(listing, at)?, saved_operands(listing, at)?);
            Ok((
                SavedStep { op, dtype: listing[at].dtype, args },
                listing[at].shape.dims().to_vec(),
            ))
        };
        Ok(SavedProgram {
            steps: listing.positions().map(step).collect::<Result<_>>()?,
            ports: program
                .ports
                .iter()
                .map(|(dtype, shape)| (*dtype, shape.dims().to_vec()))
                .collect(),
            outputs: listing.outputs.clone(),
        })
    }
}

pub(super) struct ImportedLoop {
    own: Arc<Loop>,
    call: Shared<Call>,
    /// The forms of its operands.
    operands: Vec<Form>,
    /// Operations in its body, nested ones included.
    size: usize,
}

impl Reader<'_> {
    /// Records the steps on placeholders, each through the builder that a user's call would take.
    pub fn program(&mut self, saved: &SavedProgram) -> Result<Program> {
        self.size(saved)?;
        let port = |(dtype, dims): &(DType, Vec<usize>)| Ok(any_of((*dtype, Shape::new(dims)?)));
        let open = Open::begin(self.cx, saved.ports.iter().map(port).collect::<Result<Vec<_>>>()?)?;
        let outputs = self.steps(saved, &open.arguments);
        let program = outputs.and_then(|outputs| open.close_whole(self.cx, &outputs));
        open.end(self.cx);
        program
    }

    fn steps(&mut self, saved: &SavedProgram, ports: &[NodeId]) -> Result<Vec<NodeId>> {
        let mut made = Vec::new();
        headroom::reserve(&mut made, saved.steps.len())?;
        for (step, dims) in &saved.steps {
            let shape = Shape::new(dims)?;
            made.push(match self.step(step, &shape, &made, ports)? {
                Made::Array(id) => {
                    ensure!(self.cx[id].dtype == step.dtype, Format, "a step has the wrong type");
                    Made::Array(self.cx.reshape(id, &shape)?)
                }
                tuple => tuple,
            });
        }
        saved.outputs.iter().map(|&at| array(&made, at)).collect()
    }

    /// The program's operations, with those of each loop that it runs.
    pub fn size(&self, saved: &SavedProgram) -> Result<usize> {
        let mut size = saved.steps.len();
        for (step, _) in &saved.steps {
            size += match &step.op {
                &SavedOp::Loop(number) => self.imported(number)?.size,
                SavedOp::ReverseOfLoop(saved) => LOOPS_PER_REVERSE * self.imported(saved.of)?.size,
                // Doubling also bounds how deeply equations nest.
                &SavedOp::Equation(number) => 2 * self.imported_equation(number)?.size,
                _ => continue,
            };
            ensure!(size <= MAX_SIZE, Limit, "its loops have more than {MAX_SIZE} operations");
        }
        Ok(size)
    }

    fn imported(&self, number: u32) -> Result<&ImportedLoop> {
        self.loops.get(number as usize).ok_or_else(|| invalid("a loop"))
    }

    pub fn array_loop(&mut self, saved: &SavedLoop) -> Result<ImportedLoop> {
        let (body, size) = (self.program(&saved.body)?, self.size(&saved.body)?);
        let (state, scanned) = (saved.state as usize, saved.scanned as usize);
        let (mut operands, results) = (body.ports.clone(), body.results().collect::<Vec<_>>());
        ensure!(
            state + scanned <= operands.len() && results.get(..state) == Some(&operands[..state]),
            Format,
            "a loop's state does not leave its body as it entered"
        );
        let trips = match saved.trips {
            SavedTrips::Counted { length, reverse } => {
                ensure!(Shape::new(&[length])?.len() > 0, Format, "a loop has no trips");
                for (_, shape) in &mut operands[state..state + scanned] {
                    *shape = Shape::new(&[&[length], shape.dims()].concat())?;
                }
                Trips::Counted { length, reverse }
            }
            SavedTrips::While => {
                let has_condition =
                    matches!(&results[state..], [(DType::Bool, shape)] if shape.len() == 1);
                ensure!(has_condition && scanned == 0, Format, "a loop's condition is invalid");
                Trips::While
            }
        };
        headroom::check(size, BYTES_PER_OPERATION)?;
        let own = Arc::new(Loop { body, state, scanned, trips });
        let call = Callee::Loop(own.clone()).into_call(own.dependence())?;
        Ok(ImportedLoop { own, call, operands, size })
    }

    pub fn run_loop(&mut self, number: u32, args: &[NodeId]) -> Result<Box<[NodeId]>> {
        let ImportedLoop { call, operands, .. } = self.imported(number)?;
        let (call, operands) = (call.clone(), operands.clone());
        let args = fitted(self.cx, args, &operands)?;
        Ok(self.cx.call(&call, &args)?.into())
    }

    pub fn reverse_loop(&mut self, saved: &SavedReverse, args: &[NodeId]) -> Result<Box<[NodeId]>> {
        let SavedReverse { of, seeded, wanted, crossing } = saved;
        let ImportedLoop { own, call, operands, size } = self.imported(*of)?;
        let are_floats = |flags: &[bool], forms: &[Form]| {
            flags.len() == forms.len() && true_indices(flags).all(|at| forms[at].0.is_float())
        };
        ensure!(
            are_floats(seeded, &call.results) && are_floats(wanted, operands),
            Format,
            "a reverse does not fit its loop"
        );
        headroom::check(*size, BYTES_PER_OPERATION)?;
        let cotangents = true_indices(seeded).map(|result| call.results[result].clone());
        let cotangents = cotangents.map(|(dtype, shape)| (dtype.working(), shape));
        let (own, forms) =
            (own.clone(), operands.iter().cloned().chain(cotangents).collect::<Vec<_>>());
        let args = fitted(self.cx, args, &forms)?;
        let (primals, cotangents) = args.split_at(wanted.len());
        let around = Surroundings { crossing: crossing.clone(), masks: Vec::new() };
        let shares = derivatives::pull(
            self.cx,
            &own,
            primals,
            &expand(seeded, cotangents),
            wanted,
            &around,
        )?;
        shares
            .into_iter()
            .zip(primals)
            .map(|(share, &like)| or_zeros(self.cx, share, like))
            .collect()
    }
}

/// The operands in their ports' shapes, which a step need keep to only in the number of elements.
pub(super) fn fitted(g: &mut Graph, args: &[NodeId], ports: &[Form]) -> Result<Vec<NodeId>> {
    let fits = |(&arg, port): (&NodeId, &Form)| g[arg].dtype == port.0;
    ensure!(
        !g.in_body() && args.len() == ports.len() && args.iter().zip(ports).all(fits),
        Format,
        "the operands of a loop or an equation do not fit its ports"
    );
    args.iter().zip(ports).map(|(&arg, (_, shape))| g.reshape(arg, shape)).collect()
}
