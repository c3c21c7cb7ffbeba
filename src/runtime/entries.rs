//! The map from a context's handles to what they name.
//!
//! Handles are issued in order, and most are released soon. So a new one goes into a ring, at the place
//! that its low bits give, and recording walks through memory in order. An old handle moves to a hash
//! table when a new one needs its place.

use std::hash::{BuildHasherDefault, Hasher};

use hashbrown::HashMap;

use super::handles::{Entry, Handle};
use crate::error::Result;
use crate::hashing::GOLDEN;
use crate::headroom;

/// The ring grows with the number of live handles, between these powers of two.
const MIN_RING: usize = 1 << 8;
const MAX_RING: usize = 1 << 16;

type Place = Option<(Handle, Entry)>;

#[derive(Default)]
pub struct Entries {
    ring: Vec<Place>,
    in_ring: usize,
    older: HashMap<Handle, Entry, BuildHasherDefault<HandleHasher>>,
}

impl Entries {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.in_ring + self.older.len()
    }

    /// Out of range if there is no ring.
    #[inline(always)]
    fn place(&self, handle: Handle) -> usize {
        handle as usize & self.ring.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn get(&self, handle: &Handle) -> Option<&Entry> {
        match self.ring.get(self.place(*handle)) {
            Some(Some((own, entry))) if own == handle => Some(entry),
            _ => self.older.get(handle),
        }
    }

    pub fn get_mut(&mut self, handle: &Handle) -> Option<&mut Entry> {
        let place = self.place(*handle);
        match self.ring.get_mut(place) {
            Some(Some((own, entry))) if own == handle => Some(entry),
            _ => self.older.get_mut(handle),
        }
    }

    /// Adds a handle that has just been issued.
    #[inline(always)]
    pub fn insert(&mut self, handle: Handle, entry: Entry) {
        let place = self.place(handle);
        let displaced = match self.ring.get_mut(place) {
            Some(place) => place.replace((handle, entry)),
            None => Some((handle, entry)),
        };
        match displaced {
            Some((handle, entry)) => _ = self.older.insert(handle, entry),
            None => self.in_ring += 1,
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, handle: &Handle) -> Option<Entry> {
        let place = self.place(*handle);
        match self.ring.get_mut(place).and_then(|place| place.take_if(|it| it.0 == *handle)) {
            Some((_, entry)) => {
                self.in_ring -= 1;
                Some(entry)
            }
            None => self.older.remove(handle),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle, Entry)> {
        let older = self.older.iter().map(|(&handle, &entry)| (handle, entry));
        self.ring.iter().flatten().copied().chain(older)
    }

    /// Whether `count` entries can be inserted without [`Entries::reserve`].
    #[inline(always)]
    pub fn has_room(&self, count: usize) -> bool {
        self.older.capacity() - self.older.len() >= count
            && self.ring.len() >= MAX_RING.min(self.len() + count)
    }

    /// After this, `count` entries are inserted without allocating.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        if self.has_room(count) {
            return Ok(());
        }
        let size = (self.len() + count).clamp(MIN_RING, MAX_RING).next_power_of_two();
        if size > self.ring.len() {
            let mut ring = Vec::new();
            headroom::reserve(&mut ring, size)?;
            ring.resize(size, None);
            // Handles that had places of their own have them in a larger ring too.
            for (handle, entry) in std::mem::take(&mut self.ring).into_iter().flatten() {
                ring[handle as usize & (size - 1)] = Some((handle, entry));
            }
            self.ring = ring;
        }
        if self.older.capacity() - self.older.len() < count {
            // A new table of twice the size stands beside the old for a moment.
            headroom::check(3 * (self.older.len() + count), size_of::<Place>())?;
            self.older.try_reserve(count).map_err(|_| headroom::refused())?;
        }
        Ok(())
    }

    pub fn shrink_to_fit(&mut self) {
        if self.older.try_reserve(self.in_ring).is_ok() {
            self.older.extend(std::mem::take(&mut self.ring).into_iter().flatten());
            self.in_ring = 0;
        }
        self.older.shrink_to_fit();
    }
}

/// Tuff chooses the handles, so one multiplication hashes them well enough.
#[derive(Default)]
struct HandleHasher(u64);

impl Hasher for HandleHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a handle is one word")
    }

    #[inline(always)]
    fn write_u64(&mut self, handle: u64) {
        let product = handle.wrapping_mul(GOLDEN);
        self.0 = product ^ (product >> 32);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
