//! Printing from a kernel: lanes scatter records into a buffer, which the host reads afterwards.
//!
//! A lane writes to the row of its number modulo [`ROWS`], so lanes may race. Each word of a record
//! therefore carries the lane's number, and a record whose words disagree is dropped.

use std::sync::Arc;

use super::emit::Emitter;
use crate::dtype::{DType, Scalar};
use crate::ir::{Access, Address, Block, Expr, Local, LocalInfo, Slot, Stmt, Value};
use crate::op::Binary;

const ROWS: u32 = 256;
const RECORDS_IN_ROW: u32 = 32;
/// Which print it was, counted from 1, and the two halves of the value.
const WORDS: u32 = 3;

/// The prints of one kernel.
pub struct Prints {
    pub slot: Slot,
    /// Holds how many records the lane has written.
    count: Local,
    labels: Vec<(Arc<String>, DType)>,
}

impl Prints {
    /// The buffer's length. It holds u64, and starts as zeros.
    pub const LEN: usize = (ROWS * RECORDS_IN_ROW * WORDS) as usize;

    /// A line for each record, by lane and then in the order that the lane wrote them.
    pub fn decode(&self, buffer: &[u8]) -> Vec<String> {
        let line = |record: &[u8]| {
            let [which, low, high]: [u64; 3] = bytemuck::pod_read_unaligned(record);
            let (lane, is_whole) = (which >> 32, (which ^ low | which ^ high) >> 32 == 0);
            let (label, dtype) =
                self.labels.get((which as u32).checked_sub(1)? as usize).filter(|_| is_whole)?;
            Some((
                lane,
                format!(
                    "{label}[{lane}] = {}",
                    Scalar { dtype: *dtype, bits: high << 32 | low & 0xffff_ffff }
                ),
            ))
        };
        let mut lines: Vec<(u64, String)> =
            buffer.chunks_exact(8 * WORDS as usize).filter_map(line).collect();
        lines.sort_by_key(|line| line.0);
        lines.into_iter().map(|line| line.1).collect()
    }
}

impl Emitter {
    pub(super) fn print(
        &mut self,
        block: &mut Block,
        label: &Arc<String>,
        mut value: Value,
        mask: Value,
    ) {
        value = self.kernel.widen(block, value);
        let (dtype, kernel) = (self.kernel.dtype(value), &mut self.kernel);
        let prints = self.prints.get_or_insert_with(|| {
            kernel.locals.push(LocalInfo { dtype: DType::U32, len: 1 });
            let count = Local(kernel.locals.len() as u32 - 1);
            Prints {
                slot: kernel.add_slot(DType::U64, Access::Scatter(None)),
                count,
                labels: Vec::new(),
            }
        });
        prints.labels.push((label.clone(), dtype));
        let (slot, local, which) = (prints.slot, prints.count, prints.labels.len() as u64);

        let zero = self.constant(block, 0_u32);
        let count = self.kernel.define(block, DType::U32, Expr::LoadLocal { local, index: zero });
        let has_room = self.with_constant(block, Binary::Lt, count, RECORDS_IN_ROW);
        let mask = self.binary(block, Binary::And, mask, has_room);
        let written = self.kernel.define(block, DType::U32, Expr::Cast(mask));
        let value_count = self.binary(block, Binary::Add, count, written);
        block.push(Stmt::StoreLocal { local, index: zero, value: value_count });

        let lane = self.kernel.define(block, DType::U32, Expr::Lane);
        let row = self.with_constant(block, Binary::And, lane, ROWS - 1);
        let row_start = self.with_constant(block, Binary::Mul, row, RECORDS_IN_ROW);
        let record = self.binary(block, Binary::Add, row_start, count);
        let first = self.with_constant(block, Binary::Mul, record, WORDS);
        let wide_lane = self.kernel.define(block, DType::U64, Expr::Cast(lane));
        let tag = self.with_constant(block, Binary::Shl, wide_lane, 32_u64);

        if dtype.is_float() {
            value = self.kernel.define(
                block,
                if dtype == DType::F32 { DType::U32 } else { DType::U64 },
                Expr::Bitcast(value),
            );
        }
        if self.kernel.dtype(value) != DType::U64 {
            value = self.kernel.define(block, DType::U64, Expr::Cast(value));
        }
        let low = self.with_constant(block, Binary::And, value, u64::from(u32::MAX));
        let high = self.with_constant(block, Binary::Shr, value, 32_u64);
        for (word, payload) in (0_u32..).zip([self.constant(block, which), low, high]) {
            let index = self.with_constant(block, Binary::Add, first, word);
            let value = self.binary(block, Binary::Or, tag, payload);
            block.push(Stmt::Scatter {
                address: Address { slot, index, mask: Some(mask), site: self.site() },
                value,
            });
        }
    }

    /// What must run before the kernel's first print.
    pub(super) fn print_prologue(&mut self) -> Block {
        let mut block = Block::new();
        if let Some(local) = self.prints.as_ref().map(|prints| prints.count) {
            let zero = self.constant(&mut block, 0_u32);
            block.push(Stmt::StoreLocal { local, index: zero, value: zero });
        }
        block
    }

    fn binary(&mut self, block: &mut Block, op: Binary, a: Value, b: Value) -> Value {
        self.kernel.define(block, op.result(self.kernel.dtype(a)), Expr::Binary(op, a, b))
    }

    fn with_constant(
        &mut self,
        block: &mut Block,
        op: Binary,
        a: Value,
        b: impl Into<Scalar>,
    ) -> Value {
        let b = self.constant(block, b);
        self.binary(block, op, a, b)
    }
}
