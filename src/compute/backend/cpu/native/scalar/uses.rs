//! When each value is next used.
//!
//! Time goes up by one at each statement, at a loop's condition, at its jump back and at the end of
//! each case, in the order of the code. A use in a later trip of a loop does not count, so whatever
//! a loop reads from outside must be in its home before the loop begins.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::ir::{Address, Expr, Kernel, Stmt, Value};

pub struct Uses {
    pub now: u32,
    /// The time of each use, and the place in this list of the same value's next.
    links: Vec<(u32, u32)>,
    /// For each value, the places of its first use that has not passed, and of its last.
    ends: Vec<[u32; 2]>,
    /// For a loop's state, the times of the body, which need not keep it for what follows the loop.
    bodies: Vec<Range<u32>>,
}

/// The time of a use that never comes. Place 0 of the links has it.
pub const NEVER: u32 = u32::MAX;

impl Uses {
    /// `None` if the kernel has a statement that scalar code lacks.
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let count = kernel.values.len();
        let (ends, bodies) = (vec![[0; 2]; count], vec![0..0; count]);
        let mut uses = Self { now: 0, links: vec![(NEVER, 0)], ends, bodies };
        uses.block(&kernel.body)?;
        Some(Self { now: 0, ..uses })
    }

    /// The first use from now on.
    pub fn next(&mut self, value: Value) -> u32 {
        self.ends[value.index()][0] = self.first_from(self.now, value);
        self.time(self.ends[value.index()][0], value)
    }

    /// How many uses have not passed.
    pub fn count(&self, value: Value) -> usize {
        let (first, next) =
            (self.ends[value.index()][0], |&at: &u32| Some(self.links[at as usize].1));
        std::iter::successors(Some(first), next).take_while(|&place| place != 0).count()
    }

    pub fn is_used_later(&self, value: Value) -> bool {
        self.time(self.first_from(self.now + 1, value), value) != NEVER
    }

    fn first_from(&self, time: u32, value: Value) -> u32 {
        let mut place = self.ends[value.index()][0];
        while self.links[place as usize].0 < time {
            place = self.links[place as usize].1;
        }
        place
    }

    fn time(&self, place: u32, value: Value) -> u32 {
        let (time, body) = (self.links[place as usize].0, &self.bodies[value.index()]);
        if body.contains(&self.now) && time >= body.end { NEVER } else { time }
    }

    fn note(&mut self, values: &[Value]) {
        for value in values {
            let ([first, last], place) = (&mut self.ends[value.index()], self.links.len() as u32);
            *if *first == 0 { first } else { &mut self.links[*last as usize].1 } = place;
            *last = place;
            self.links.push((self.now, 0));
        }
    }

    fn block_then(&mut self, block: &[Stmt], values: &[Value]) -> Option<()> {
        self.block(block)?;
        self.now += 1;
        self.note(values);
        Some(())
    }

    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        for statement in block {
            self.now += 1;
            match *statement {
                Stmt::Loop(ref it) => {
                    self.note(&it.initial);
                    self.block_then(&it.head, &[it.condition])?;
                    let start = self.now + 1;
                    self.block_then(&it.body, &it.next)?;
                    for value in &it.state {
                        self.bodies[value.index()] = start..self.now + 1;
                    }
                }
                Stmt::Switch(ref it) => {
                    self.note(&[it.selector]);
                    for case in &it.cases {
                        self.block_then(&case.body, &case.yields)?;
                    }
                }
                _ => self.note(&operands(statement)?),
            }
        }
        Some(())
    }
}

/// The values that a statement reads. `None` for a loop, a switch, and what scalar code lacks.
pub fn operands(statement: &Stmt) -> Option<SmallVec<[Value; 3]>> {
    let of_address = |it: Address| [it.index].into_iter().chain(it.mask);
    Some(match *statement {
        Stmt::Let(_, ref expr) => match *expr {
            Expr::Lane | Expr::Constant(_) | Expr::Param(_) => smallvec![],
            Expr::Load(_) | Expr::LoadFirst(_) | Expr::LoadView { .. } => smallvec![],
            Expr::ViewIndex(_) | Expr::InView(_) => smallvec![],
            Expr::Gather(address) => of_address(address).collect(),
            Expr::LoadLocal { index, .. } => smallvec![index],
            Expr::Unary(_, a) | Expr::Cast(a) | Expr::Bitcast(a) => smallvec![a],
            Expr::Binary(_, a, b) => smallvec![a, b],
            Expr::Fma(a, b, c) | Expr::Select(a, b, c) => smallvec![a, b, c],
            _ => return None,
        },
        Stmt::Store { value, .. } | Stmt::StoreView { value, .. } => smallvec![value],
        Stmt::Reduce { value, .. } | Stmt::Fault { condition: value, .. } => smallvec![value],
        Stmt::Scatter { address, value } => of_address(address).chain([value]).collect(),
        Stmt::StoreLocal { index, value, .. } => smallvec![index, value],
        _ => return None,
    })
}
