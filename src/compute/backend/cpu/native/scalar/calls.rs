//! Elementary functions: a call for each, or one call of the vector routine for a pack.

use std::marker::PhantomData;

use super::super::assemble::General;
use super::super::assemble::Place::{Memory, Register};
use super::emitter::Emitter;
use super::frame::{self, Pack, SMALLEST_PACK, home_address};
use super::moves::{SCRATCH, VOLATILE, XMM};
use super::order::elementary;
use super::uses::operands;
use crate::backend::cpu::routines::{Operation, with_type};
use crate::dtype::DType;
use crate::ir::{Stmt, Value};
use crate::math::slices::{self, Function, Function2, Pick, Pick2, Real};
use crate::op::{Binary, Unary};

const LARGEST_PACK: usize = 256;
/// What a routine takes at once. It would finish a shorter rest in narrower vectors, one by one.
const STRIDE_BYTES: usize = 128;

/// Picks the address of a System V function that computes an elementary one.
struct Entry<T>(PhantomData<T>);

impl<T: Real> Pick for Entry<T> {
    type Output = usize;

    fn with<G: Function>(self) -> usize {
        extern "sysv64" fn call<G: Function, T: Real>(x: T) -> T {
            slices::single::<G, T>(x)
        }
        call::<G, T> as *const () as usize
    }
}

impl<T: Real> Pick2 for Entry<T> {
    type Output = usize;

    fn with<G: Function2>(self) -> usize {
        extern "sysv64" fn call<G: Function2, T: Real>(x: T, y: T) -> T {
            slices::single2::<G, T>(x, y)
        }
        call::<G, T> as *const () as usize
    }
}

impl Emitter<'_> {
    pub fn call(&mut self, value: Value, function: Operation, arguments: [Value; 2]) {
        let (entry, count) = with_type!(function.result(), T => match function {
            Operation::Unary(Unary::Elementary(op), _) => {
                (slices::pick(op, Entry::<T>(PhantomData)), 1)
            }
            Operation::Binary(Binary::Elementary(op), _) => {
                (slices::pick2(op, Entry::<T>(PhantomData)), 2)
            }
            _ => unreachable!("{function:?} is not elementary"),
        }; DType::F32 => f32, _ => f64);
        self.registers.save(VOLATILE);
        self.registers.assign(&[Register(XMM), Register(XMM + 1)], &arguments[..count], &[]);
        self.code().load_number(General(SCRATCH), entry as u64);
        self.code().call(General(SCRATCH));
        self.registers.forget(VOLATILE);
        self.registers.hold(XMM, value);
    }

    /// If the block begins with a pack, writes it and gives its number of statements.
    #[inline(never)]
    pub fn pack(&mut self, block: &[Stmt]) -> Option<usize> {
        let function = elementary(self.kernel, block.first()?)?;
        let mut members: Vec<Value> = Vec::new();
        for statement in block.iter().take(LARGEST_PACK) {
            let is_free = || !operands(statement).iter().flatten().any(|it| members.contains(it));
            match *statement {
                Stmt::Let(value, _)
                    if elementary(self.kernel, statement) == Some(function) && is_free() =>
                {
                    members.push(value);
                }
                _ => break,
            }
        }
        if members.len() < SMALLEST_PACK {
            return None;
        }
        let (dtype, size) = (function.result(), function.result().size());
        let bytes = (members.len() * size).next_multiple_of(STRIDE_BYTES);
        let (registers, words) = (&mut self.registers, bytes / 8);
        let [results, first] = [(); 2].map(|()| registers.new_array(words));
        let is_binary = matches!(function, Operation::Binary(..));
        let arrays = [first, if is_binary { registers.new_array(words) } else { first }];
        for (index, (statement, &value)) in block.iter().zip(&members).enumerate() {
            registers.advance();
            for (operand, array) in operands(statement).into_iter().flatten().zip(arrays) {
                let register = registers.register(operand);
                registers.code.store_element(dtype, home_address(array, index * size), register);
            }
            registers.set_home(value, Memory(home_address(results, index * size)));
        }
        registers.code.call_helper(frame::run_pack, self.packs.len(), &[], SCRATCH);
        let (routine, lanes) = (function.routine(self.isa), bytes / size);
        self.packs.push(Pack { routine, lanes, operands: arrays, results, words });
        Some(members.len())
    }
}
