//! Separates a listing's structure from its scalars, so that one plan can serve every step.
//!
//! `x * 0.5` and `y * 3`, for arrays of one type and shape, have the same key and differ in their
//! one scalar. A loop's body is part of the key, and its numbers are among the scalars.

use std::hash::{Hash, Hasher};

use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::control::{Control, Kind};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Op, Source};
use crate::kernel::MAX_UNSHARED_PARAMS;

/// A larger listing, with its bodies, has no key.
const MAX_STEPS: usize = 1 << 18;
/// Neither has one whose bodies use more scalars, since its kernel must share equal ones.
const MAX_SCALARS_IN_BODIES: usize = MAX_UNSHARED_PARAMS / 2;
/// The words of a typical step.
const WORDS_PER_STEP: usize = 8;

pub struct Structure {
    /// Listings with equal keys differ only in their scalars. It refers to no node and no buffer.
    pub key: Vec<u32>,
    /// In the order in which [`with_varying_scalars`] numbers them.
    pub scalars: Vec<Scalar>,
    steps: usize,
    scalars_in_bodies: usize,
}

fn is_scalar(op: &Op) -> bool {
    matches!(op, Op::Literal(_, Source::User | Source::Scalar))
}

impl Structure {
    /// `None` if the listing is too large, or if its plan would keep a callback alive.
    pub fn of(listing: &Listing) -> Option<Self> {
        let words = if listing.len() <= MAX_STEPS { WORDS_PER_STEP * listing.len() } else { 0 };
        let key = Vec::with_capacity(words);
        let mut structure = Self { key, scalars: Vec::new(), steps: 0, scalars_in_bodies: 0 };
        structure.add_listing(listing)?;
        Some(structure)
    }

    fn add_listing(&mut self, listing: &Listing) -> Option<()> {
        self.steps += listing.len();
        (self.steps <= MAX_STEPS).then_some(())?;
        self.key.push(listing.len() as u32);
        for at in listing.positions() {
            let (step, args, dims) = (&listing[at], listing.args(at), listing[at].shape.dims());
            let (is_scalar, is_control) = (is_scalar(&step.op), matches!(step.op, Op::Control(_)));
            let kind = u8::from(is_scalar) | u8::from(is_control) << 1;
            let header = [kind, step.dtype as u8, step.role as u8, dims.len() as u8];
            self.key.extend([u32::from_le_bytes(header), args.len() as u32]);
            self.key.extend(dims.iter().map(|&size| size as u32));
            self.key.extend(args.iter().copied());
            match &step.op {
                &Op::Literal(bits, _) if is_scalar => {
                    self.scalars.push(Scalar { dtype: step.dtype, bits });
                }
                Op::Control(control) => self.add_control(control)?,
                op if op.is_tuple() => return None,
                op => op.hash(&mut Words(&mut self.key)),
            }
        }
        self.key.push(listing.outputs.len() as u32);
        self.key.extend(&listing.outputs);
        Some(())
    }

    fn add_control(&mut self, control: &Control) -> Option<()> {
        (!control.has_rules).then_some(())?;
        let words = &mut Words(&mut self.key);
        std::mem::discriminant(&control.kind).hash(words);
        match &control.kind {
            Kind::Loop { carried } => carried.hash(words),
            // The fields of a reverse serve only its derivatives.
            Kind::Switch | Kind::Reverse { .. } => {}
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
    number_scalars(listing, &mut 0)
}

fn number_scalars(listing: &Listing, count: &mut u64) -> Result<Listing> {
    listing.map_ops(|op| match op {
        Op::Control(control) => {
            let bodies = control.bodies.iter().map(|body| number_scalars(body, count));
            let bodies = bodies.collect::<Result<_>>()?;
            Control::new(control.kind.clone(), control.ports.clone(), bodies).map(Op::Control)
        }
        _ if is_scalar(op) => {
            *count += 1;
            Ok(Op::Literal(*count - 1, Source::Varying))
        }
        _ => Ok(op.clone()),
    })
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
