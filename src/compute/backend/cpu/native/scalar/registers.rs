//! Gives values registers while the code is written.
//!
//! The registers are a cache of the values' homes. When one is needed, it is taken from the value
//! whose next use is farthest away, which is Belady's rule. A param's home is the launch's own word,
//! so it costs no instruction.

use hashbrown::HashSet;

use super::super::assemble::{Assembler, Place};
use super::frame::{LINE_WORDS, home_address};
use super::moves::{GENERALS, SCRATCH, SCRATCH_XMM, XMM, XMMS, is_xmm, members};
use super::uses::{NEVER, Uses};
use crate::dtype::DType;
use crate::ir::Value;

/// How many general and xmm registers a loop's state, or a switch's results, may take.
const CARRIED: [usize; 2] = [6, 12];

/// What the registers hold at one point of the code.
#[derive(Clone, Copy)]
pub struct Contents {
    values: [Value; 32],
    occupied: u32,
    /// Those whose values are not in their homes as well.
    dirty: u32,
}

pub struct Registers<'a> {
    pub code: Assembler,
    pub contents: Contents,
    /// How many homes the frame has.
    pub words: usize,
    types: &'a [DType],
    uses: Uses,
    homes: Vec<Option<Place>>,
    /// Those that the present statement uses.
    pinned: u32,
}

fn class(dtype: DType) -> u32 {
    if is_xmm(dtype) { XMMS } else { GENERALS }
}

impl<'a> Registers<'a> {
    pub fn new(types: &'a [DType], uses: Uses) -> Self {
        let contents = Contents { values: [Value(0); 32], occupied: 0, dirty: 0 };
        let (code, homes) = (Assembler::default(), vec![None; types.len()]);
        Self { code, contents, words: 0, types, uses, homes, pinned: 0 }
    }

    /// Goes on to the next of the times that [`Uses`] counts.
    pub fn advance(&mut self) {
        self.uses.now += 1;
        self.pinned = 0;
    }

    pub fn new_home(&mut self) -> Place {
        self.words += 1;
        Place::Memory(home_address(self.words, 0))
    }

    /// The first of `words` homes in a row, which is aligned to a cache line if `words` is whole ones.
    pub fn new_array(&mut self, words: usize) -> usize {
        self.words = self.words.next_multiple_of(LINE_WORDS) + words;
        self.words
    }

    /// Defines a value that is in memory already.
    pub fn set_home(&mut self, value: Value, home: Place) {
        self.homes[value.index()] = Some(home);
    }

    fn home(&mut self, value: Value) -> Place {
        let home = self.homes[value.index()].unwrap_or_else(|| self.new_home());
        *self.homes[value.index()].insert(home)
    }

    pub fn find(&self, value: Value) -> Option<u8> {
        let Contents { values, occupied, .. } = &self.contents;
        let holds = |(register, it): (usize, &Value)| u32::from(*it == value) << register;
        members(values.iter().enumerate().map(holds).sum::<u32>() & occupied).next()
    }

    /// Where an operand is, and stays until the next statement.
    pub fn place(&mut self, value: Value) -> Place {
        let Some(register) = self.find(value) else { return self.home(value) };
        self.pinned |= 1 << register;
        Place::Register(register)
    }

    /// The same for an operand that must be in a register.
    pub fn register(&mut self, value: Value) -> u8 {
        let home = match self.place(value) {
            Place::Register(register) => return register,
            home => home,
        };
        let register = self.define(value);
        self.contents.dirty &= !(1 << register);
        self.code.copy(Place::Register(register), home);
        register
    }

    /// The register for a statement's result, which is none of its operands'.
    pub fn define(&mut self, value: Value) -> u8 {
        let register = self.temporary(self.types[value.index()]);
        self.hold(register, value);
        register
    }

    pub fn hold(&mut self, register: u8, value: Value) {
        self.contents.values[usize::from(register)] = value;
        self.contents.occupied |= 1 << register;
        self.contents.dirty |= 1 << register;
    }

    /// A register that is free until the next statement.
    pub fn temporary(&mut self, dtype: DType) -> u8 {
        let mut farthest = (0, 0);
        for register in members(class(dtype) & !self.pinned) {
            farthest = farthest.max((self.next_use(register), register));
            if farthest.0 == NEVER {
                break;
            }
        }
        let (next_use, register) = farthest;
        if next_use != NEVER {
            self.write_back(register);
        }
        self.forget(1 << register);
        self.pinned |= 1 << register;
        register
    }

    fn next_use(&mut self, register: u8) -> u32 {
        match self.contents.occupied >> register & 1 {
            0 => NEVER,
            _ => self.uses.next(self.contents.values[usize::from(register)]),
        }
    }

    fn write_back(&mut self, register: u8) {
        if self.contents.dirty >> register & 1 != 0 {
            let home = self.home(self.contents.values[usize::from(register)]);
            self.code.copy(home, Place::Register(register));
            self.contents.dirty &= !(1 << register);
        }
    }

    /// Writes to their homes the values in these registers that a later statement uses.
    pub fn save(&mut self, registers: u32) {
        for register in members(registers & self.contents.dirty) {
            if self.uses.is_used_later(self.contents.values[usize::from(register)]) {
                self.write_back(register);
            }
        }
    }

    pub fn forget(&mut self, registers: u32) {
        self.contents.occupied &= !registers;
        self.contents.dirty &= !registers;
    }

    /// Chooses where values lie at a point that several paths reach.
    pub fn meeting_places(&mut self, values: &[Value]) -> Vec<Place> {
        let mut free = [members(GENERALS).take(CARRIED[0]), members(XMMS).take(CARRIED[1])];
        let mut place = |&value: &Value| {
            let register = free[usize::from(is_xmm(self.types[value.index()]))].next();
            register.map_or_else(|| self.home(value), Place::Register)
        };
        values.iter().map(&mut place).collect()
    }

    /// At such a point, the registers hold just those values.
    pub fn meet(&mut self, values: &[Value], places: &[Place]) {
        self.forget(u32::MAX);
        for (&value, &place) in values.iter().zip(places) {
            if let Place::Register(register) = place {
                self.hold(register, value);
            }
        }
    }

    /// Copies all the sources to their places at once. Those places that are memory are the homes
    /// of `overwritten`.
    pub fn assign(&mut self, places: &[Place], sources: &[Value], overwritten: &[Value]) {
        let overwritten: HashSet<_> = overwritten.iter().collect();
        let (mut stores, mut moves, mut loads) = (Vec::new(), Vec::new(), Vec::new());
        for (&to, source) in places.iter().zip(sources) {
            let mut from = self.place(*source);
            if matches!(from, Place::Memory(_)) && overwritten.contains(source) {
                let spare = self.new_home();
                self.code.copy(spare, from);
                from = spare;
            }
            match (to, from) {
                (Place::Memory(_), _) => stores.push((to, from)),
                (Place::Register(to), Place::Register(from)) => moves.push((to, from)),
                _ => loads.push((to, from)),
            }
        }
        stores.into_iter().for_each(|(to, from)| self.code.copy(to, from));
        moves.retain(|(to, from)| to != from);
        while let Some(&(first, _)) = moves.first() {
            let is_unread = |&(to, _): &(u8, u8)| moves.iter().all(|&(_, from)| from != to);
            let (to, from) = match moves.iter().position(is_unread) {
                Some(ready) => moves.swap_remove(ready),
                // Only cycles are left, and a scratch register opens one.
                None => {
                    let scratch = if first >= XMM { SCRATCH_XMM } else { SCRATCH };
                    moves.iter_mut().filter(|it| it.1 == first).for_each(|it| it.1 = scratch);
                    (scratch, first)
                }
            };
            self.code.copy(Place::Register(to), Place::Register(from));
        }
        loads.into_iter().for_each(|(to, from)| self.code.copy(to, from));
    }
}
