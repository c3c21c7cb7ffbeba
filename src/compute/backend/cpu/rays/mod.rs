//! Searches a tree of triangles, for a batch of rays at a time.
//!
//! Neighbouring rays go together, as a `packet`, for as long as enough of them take the same way. A
//! packet that runs one way has a `beam`, which rules out most of a record at once. What only a few rays
//! meet is put off, and those then go `alone`. Rays of f64 take the plainer way of `double`.
//!
//! All of it must be inlined into one function. So it indexes where it might use `zip` or an array's
//! `map`, which stay calls unless the build optimises across its units.

mod alone;
mod beam;
mod double;
mod packet;

mod batch;

#[cfg(target_arch = "x86_64")]
mod x86;

mod vector;

use super::isa::Isa;
use crate::ir::rays::WIDTH;
use batch::{BATCH, Batch, Record};
use vector::{Eight, Portable, Vector};

/// A block of lanes. All slices but the tree have one length.
pub struct Search<'a, Word = u32, Float = f32> {
    pub tree: &'a [Word],
    pub any: bool,
    pub axes: &'a [u32],
    pub rays: [&'a [Float]; 8],
    pub faces: &'a mut [u32],
}

pub fn search(isa: Isa, search: Search<'_>) {
    match isa.level() {
        #[cfg(target_arch = "x86_64")]
        super::isa::Level::Avx512 => isa.run(
            #[inline(always)]
            || in_batches::<x86::Avx512, x86::Avx2>(search),
        ),
        #[cfg(target_arch = "x86_64")]
        super::isa::Level::Avx2 => isa.run(
            #[inline(always)]
            || in_batches::<x86::Avx2, x86::Avx2>(search),
        ),
        _ => in_batches::<Portable, Portable>(search),
    }
}

pub fn search_double(isa: Isa, search: Search<'_, u64, f64>) {
    isa.run(
        #[inline(always)]
        || double::search(search),
    );
}

#[inline(always)]
fn in_batches<V: Vector, E: Eight>(Search { tree, any, axes, rays, faces }: Search<'_>) {
    let records: &[Record] = tree.as_chunks::<WIDTH>().0.as_chunks().0;
    let (mut batch, mut stacks) = (Batch::new(any), alone::Stacks::new());
    for (number, faces) in faces.chunks_mut(BATCH).enumerate() {
        batch.enter(axes, &rays, number * BATCH..number * BATCH + faces.len());
        if !records.is_empty() {
            for packet in 0..faces.len().div_ceil(V::LANES) {
                packet::search::<V, E>(&mut batch, packet * V::LANES, records);
            }
            alone::search::<E>(&mut batch, &mut stacks, records);
        }
        faces.copy_from_slice(&batch.face[..faces.len()]);
    }
}
