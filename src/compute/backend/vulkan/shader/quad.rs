//! Four neighbouring lanes that one invocation loads and stores together. A GPU needs accesses that
//! wide to stream at the speed of its memory.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::value::Val;
use super::views::Location;
use crate::ir::{Kernel, Slot, View};

pub struct Quad<'m> {
    /// The first lane, a multiple of four.
    first: Val<'m>,
    /// Which of the four is being emitted.
    current: usize,
    loaded: BTreeMap<Slot, [Val<'m>; 4]>,
    stored: BTreeMap<Slot, [Val<'m>; 4]>,
    /// For each view, the last of the four that was located in it, and where.
    locations: HashMap<View, (usize, Location<'m>)>,
}

impl<'m> Quad<'m> {
    pub fn load(kernel: &Kernel, slots: &[Slot], first: Val<'m>) -> Self {
        let load = |&slot: &Slot| {
            (slot, first.module.load_four(slot.0, kernel.slots[slot.index()].dtype, first))
        };
        Self {
            first,
            current: 0,
            loaded: slots.iter().map(load).collect(),
            stored: BTreeMap::new(),
            locations: HashMap::new(),
        }
    }

    pub fn get(&self, slot: Slot) -> Val<'m> {
        self.loaded[&slot][self.current]
    }

    pub fn locate(&mut self, kernel: &Kernel, view: View, lane: Val<'m>) -> Location<'m> {
        let location = match self.locations.remove(&view) {
            Some((which, location)) if which == self.current => location,
            Some((_, before)) => before.next(kernel),
            None => Location::of(kernel, view, lane),
        };
        self.locations.insert(view, (self.current, location.clone()));
        location
    }

    pub fn set(&mut self, slot: Slot, value: Val<'m>) {
        self.stored.entry(slot).or_insert([value; 4])[self.current] = value;
    }

    /// The values of a slot that is reduced, and so not stored.
    pub fn take(&mut self, slot: Slot) -> [Val<'m>; 4] {
        self.stored.remove(&slot).expect("each lane gives the slot a value")
    }

    pub fn advance(&mut self) {
        self.current += 1;
    }

    pub fn store(self) {
        for (slot, values) in self.stored {
            self.first.module.store_four(slot.0, self.first, values);
        }
    }
}
