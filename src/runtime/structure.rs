//! Separates a listing's structure from its scalars, so that one plan can serve every step.
//!
//! `x * 0.5` and `y * 3`, for arrays of one type and shape, have the same key and differ in their
//! one scalar. A loop's body is part of the key, and its numbers are among the scalars.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hashbrown::HashMap;

use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::call::Call;
use crate::graph::control::{Control, Kind};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Op, Shared, Source};
use crate::kernel::MAX_UNSHARED_PARAMS;
use crate::program::Program;
use crate::program::derivatives::Reverse;
use crate::program::loops::{Callee, Loop};

/// A larger listing, with its bodies, has no key.
const MAX_STEPS: usize = 1 << 18;
/// Neither has one whose bodies use more scalars, since its kernel must share equal ones.
const MAX_SCALARS_IN_BODIES: usize = MAX_UNSHARED_PARAMS / 2;
/// The words of a typical step.
const WORDS_PER_STEP: usize = 8;

#[derive(Default)]
pub struct Structure {
    /// Listings with equal keys differ only in their scalars. It refers to no node and no buffer.
    pub key: Vec<u32>,
    /// In the order in which [`with_varying_scalars`] numbers them.
    pub scalars: Vec<Scalar>,
    steps: usize,
    scalars_in_bodies: usize,
    /// Each loop over whole arrays that has been met, numbered. A loop and its reverse share one.
    loops: HashMap<*const Loop, u32>,
    /// Where in the key each loop of one lane was last met. A kernel may run it once with its reverse.
    controls: HashMap<*const Control, usize>,
}

fn is_scalar(op: &Op) -> bool {
    matches!(op, Op::Literal(_, Source::User | Source::Scalar))
}

impl Structure {
    /// `None` if the listing is too large, or if its plan would keep a callback alive.
    pub fn of(listing: &Listing) -> Option<Self> {
        let words = if listing.len() <= MAX_STEPS { WORDS_PER_STEP * listing.len() } else { 0 };
        let key = Vec::with_capacity(words);
        let mut structure = Self { key, ..Self::default() };
        structure.add_listing(listing)?;
        Some(structure)
    }

    fn add_listing(&mut self, listing: &Listing) -> Option<()> {
        self.steps += listing.len();
        (self.steps <= MAX_STEPS).then_some(())?;
        self.key.push(listing.len() as u32);
        for at in listing.positions() {
            let (step, args, dims) = (&listing[at], listing.args(at), listing[at].shape.dims());
            let is_scalar = is_scalar(&step.op);
            let kind = match step.op {
                Op::Control(_) => 2,
                Op::Call(_) => 3,
                _ => u8::from(is_scalar),
            };
            let header = [kind, step.dtype as u8, step.role as u8, dims.len() as u8];
            self.key.extend([u32::from_le_bytes(header), args.len() as u32]);
            self.key.extend(dims.iter().map(|&size| size as u32));
            self.key.extend(args.iter().copied());
            match &step.op {
                &Op::Literal(bits, _) if is_scalar => {
                    self.scalars.push(Scalar { dtype: step.dtype, bits });
                }
                Op::Control(control) => self.add_control(control)?,
                Op::Call(call) => self.add_call(call)?,
                op if op.is_tuple() => return None,
                op => op.hash(&mut Words(&mut self.key)),
            }
        }
        self.key.push(listing.outputs.len() as u32);
        self.key.extend(&listing.outputs);
        Some(())
    }

    fn add_call(&mut self, call: &Call) -> Option<()> {
        let callee = Callee::of(call);
        std::mem::discriminant(callee).hash(&mut Words(&mut self.key));
        match callee {
            Callee::Loop(own) => self.add_shared_loop(own),
            Callee::Reverse(Reverse {
                of, backward, seeded, wanted, residuals, blocks, ..
            }) => {
                // The rest of the blocks follows from the loop.
                (seeded, wanted, residuals, blocks.as_ref().map(|it| it.trips))
                    .hash(&mut Words(&mut self.key));
                self.add_shared_loop(of)?;
                self.add_loop(backward)
            }
        }
    }

    fn add_shared_loop(&mut self, own: &Arc<Loop>) -> Option<()> {
        let next = self.loops.len() as u32;
        let number = *self.loops.entry(Arc::as_ptr(own)).or_insert(next);
        self.key.push(number);
        if number == next { self.add_loop(own) } else { Some(()) }
    }

    fn add_loop(&mut self, Loop { body, state, scanned, trips }: &Loop) -> Option<()> {
        let words = &mut Words(&mut self.key);
        (state, scanned, trips, body.ports.len()).hash(words);
        body.ports.iter().for_each(|(dtype, shape)| (*dtype as u8, shape.dims()).hash(words));
        self.add_listing(&body.listing)
    }

    fn add_control(&mut self, control: &Control) -> Option<()> {
        (!control.has_rules).then_some(())?;
        if matches!(control.kind, Kind::Loop { .. }) {
            self.controls.insert(control, self.key.len());
        }
        let words = &mut Words(&mut self.key);
        std::mem::discriminant(&control.kind).hash(words);
        match &control.kind {
            Kind::Loop { carried } => carried.hash(words),
            Kind::Product(product) => product.hash(words),
            // Its other fields serve only its derivatives.
            Kind::Reverse { of, .. } => self.controls.get(&std::ptr::from_ref(&**of)).hash(words),
            Kind::Switch => {}
        }
        (control.ports.len(), control.bodies.len()).hash(words);
        control.ports.iter().for_each(|port| (port.dtype as u8, port.role).hash(words));
        control.bodies.iter().try_for_each(|body| {
            self.add_listing(body)?;
            let operands = body.positions().flat_map(|at| body.args(at));
            self.scalars_in_bodies +=
                operands.filter(|&&at: &&Position| is_scalar(&body[at].op)).count();
            (self.scalars_in_bodies <= MAX_SCALARS_IN_BODIES).then_some(())
        })
    }
}

/// The listing, with each scalar replaced by its index in [`Structure::scalars`].
pub fn with_varying_scalars(listing: &Listing) -> Result<Listing> {
    Numbering::default().listing(listing)
}

/// Copies listings, and meets their scalars in the order in which [`Structure`] does.
#[derive(Default)]
struct Numbering {
    scalars: u64,
    loops: HashMap<*const Loop, Arc<Loop>>,
    /// The last copy of each control.
    controls: HashMap<*const Control, Shared<Control>>,
}

impl Numbering {
    fn listing(&mut self, listing: &Listing) -> Result<Listing> {
        listing.map_ops(|op| match op {
            Op::Control(control) => {
                let mut kind = control.kind.clone();
                if let Kind::Reverse { of, .. } = &mut kind
                    && let Some(copy) = self.controls.get(&std::ptr::from_ref(&**of))
                {
                    *of = copy.clone();
                }
                let bodies = control.bodies.iter().map(|body| self.listing(body));
                let copy =
                    Control::new(kind, control.ports.clone(), bodies.collect::<Result<_>>()?)?;
                self.controls.insert(&**control, copy.clone());
                Ok(Op::Control(copy))
            }
            Op::Call(call) => self.call(call).map(Shared::new).map(Op::Call),
            _ if is_scalar(op) => {
                self.scalars += 1;
                Ok(Op::Literal(self.scalars - 1, Source::Varying))
            }
            _ => Ok(op.clone()),
        })
    }

    fn call(&mut self, call: &Call) -> Result<Call> {
        let callee = match Callee::of(call) {
            Callee::Loop(own) => Callee::Loop(self.shared_loop(own)?),
            Callee::Reverse(reverse) => Callee::Reverse(Reverse {
                of: self.shared_loop(&reverse.of)?,
                backward: self.own_loop(&reverse.backward)?,
                ..reverse.clone()
            }),
        };
        Ok(Call {
            name: call.name,
            body: callee.trips().body.listing.clone(),
            results: call.results.clone(),
            carried: call.carried,
            marked: call.marked.clone(),
            dependence: call.dependence.clone(),
            callee: Box::new(callee),
        })
    }

    fn shared_loop(&mut self, own: &Arc<Loop>) -> Result<Arc<Loop>> {
        if let Some(copy) = self.loops.get(&Arc::as_ptr(own)) {
            return Ok(copy.clone());
        }
        let copy = Arc::new(self.own_loop(own)?);
        self.loops.insert(Arc::as_ptr(own), copy.clone());
        Ok(copy)
    }

    fn own_loop(&mut self, own: &Loop) -> Result<Loop> {
        let listing = Arc::new(self.listing(&own.body.listing)?);
        Ok(Loop { body: Program { listing, ports: own.body.ports.clone() }, ..*own })
    }
}

/// Writes down all that a value gives to a hasher. By the contract of [`Hash`], the words of one
/// value are never the start of another's, so they can stand for it in a key.
struct Words<'a>(&'a mut Vec<u32>);

impl Hasher for Words<'_> {
    fn write(&mut self, bytes: &[u8]) {
        let word = |part: &[u8]| part.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
        self.0.push(bytes.len() as u32);
        self.0.extend(bytes.chunks(size_of::<u32>()).map(word));
    }

    #[inline]
    fn write_u8(&mut self, word: u8) {
        self.0.push(word.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.0.push(word);
    }

    /// Nearly all of these are the variants of enums, and lengths, which take one word.
    #[inline]
    fn write_u64(&mut self, word: u64) {
        match u32::try_from(word) {
            Ok(small) if small < u32::MAX => self.0.push(small),
            _ => self.0.extend([u32::MAX, word as u32, (word >> 32) as u32]),
        }
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        unreachable!("the words are the result")
    }
}
