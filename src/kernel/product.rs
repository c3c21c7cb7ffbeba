//! Writes a kernel's statement for a lane product.

use super::emit::{Emitter, Operand};
use crate::buffer::FaultReport;
use crate::dtype::Scalar;
use crate::graph::product::{Action, Product};
use crate::ir::{self, Block, Stmt, Value};

impl Emitter {
    pub(super) fn product(
        &mut self,
        block: &mut Block,
        product: Product,
        args: &[Operand],
        results: &mut [Operand],
    ) {
        let Operand::Buffer(slot, len) = args[0] else { unreachable!("a matrix is in a buffer") };
        let dtype = self.kernel.slots[slot.index()].dtype;
        let zero = Operand::Literal(Scalar::zero(dtype));
        results.fill(if product.action == Action::AddOuter { args[0] } else { zero });
        // A body does not know its arrays' lengths, so an imported one may be given too short a matrix.
        if len < product.matrix_len() {
            let condition = self.constant(block, true);
            return block.push(Stmt::Fault { condition, site: self.site() });
        }
        self.fault_bits |= FaultReport::LOOP_CUT;
        let mut vector: Vec<Value> = args[1..].iter().map(|&arg| self.value(block, arg)).collect();
        block.push(match product.action {
            Action::Multiply { transposed, chain } => {
                let values: Vec<Value> =
                    results.iter().map(|_| self.kernel.add_value(dtype)).collect();
                results
                    .iter_mut()
                    .zip(&values)
                    .for_each(|(it, &value)| *it = Operand::Value(value));
                let it = ir::Product { matrix: slot, transposed, chain, vector, results: values };
                Stmt::Product(Box::new(it))
            }
            Action::AddOuter => {
                let row = vector.split_off(product.rows);
                Stmt::AddOuter(Box::new(ir::Outer { target: slot, column: vector, row }))
            }
        });
    }
}
