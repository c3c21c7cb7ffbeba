//! Arrays, with their history, and functions, to bytes and back.
//!
//! The payload is a run of [`Record`]s in postcard's encoding, each of which refers only to earlier
//! ones. Every enum in it is stored by position: add variants at the end only.

pub mod envelope;
mod equations;
mod export;
mod function;
mod import;
mod programs;
#[cfg(test)]
pub mod tests;

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

pub use export::{check_exportable, export};
pub use function::{export_function, import_function};
pub use import::{count, import};

use crate::ad::Tracer;
use crate::buffer::Stored;
use crate::dense::Routine;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::NodeId;
use crate::graph::control::{Crossing, Port};
use crate::graph::dropped::{Dropped, Identity};
use crate::graph::product::Product;
use crate::graph::view::Layout;
use crate::headroom;
use crate::ir::windows::Windows;
use crate::matrix::rules::MatrixRule;
use crate::op::{Binary, Combine, Unary};

const ARRAYS: envelope::Format = envelope::Format { kind: 1, version: 1, contents: "arrays" };
const FUNCTION: envelope::Format = envelope::Format { kind: 3, version: 1, contents: "a function" };

/// A graph, and the device that holds its values.
pub trait Storage: Tracer {
    fn evaluate(&mut self, nodes: &[NodeId]) -> Result<()>;
    fn download(&mut self, node: NodeId) -> Result<Vec<u8>>;
    fn store(&mut self, dtype: DType, bytes: &[u8]) -> Result<Arc<Stored>>;
}

#[derive(Serialize, Deserialize)]
enum Record<'a> {
    Node(#[serde(borrow)] SavedNode<'a>),
    Control(SavedControl),
    /// The last record of arrays: the nodes that were exported.
    Outputs(Vec<u32>),
    Loop(SavedLoop),
    /// The elements of an array that a function has captured.
    Constant(DType, Vec<usize>, #[serde(borrow)] Bytes<'a>),
    /// The last record of a function.
    Function {
        /// Its ports are the arguments, and then the constants.
        program: SavedProgram,
        /// The arguments that it takes derivatives for.
        differentiated: Vec<u32>,
        structure: &'a str,
    },
    Equation(Box<SavedEquation>),
}

#[derive(Serialize, Deserialize)]
struct SavedNode<'a> {
    step: SavedStep,
    dims: Vec<usize>,
    /// No derivative passes from it to its operands.
    is_cut_off: bool,
    #[serde(borrow)]
    value: Option<Bytes<'a>>,
    dropped: Option<Dropped>,
    label: Option<&'a str>,
}

/// Written in one piece, where a plain slice would go byte by byte.
#[derive(Deserialize)]
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// With its operands, in a list that grows by doubling.
const BYTES_PER_SAVED_STEP: usize = 2 * size_of::<ShapedStep>() + 64;

#[derive(Serialize, Deserialize)]
struct SavedStep {
    op: SavedOp,
    dtype: DType,
    args: Vec<u32>,
}

/// As `graph::Op`, which is free to change while this is not.
#[derive(Serialize, Deserialize)]
enum SavedOp {
    Literal(u64),
    Data,
    Iota,
    Input(u32),
    Sink,
    Variable(Identity),
    Detach,
    Copy,
    Unary(Unary),
    Binary(Binary),
    Fma,
    Select,
    Cast,
    Bitcast,
    View(Layout),
    Gather,
    Scatter(Option<Combine>),
    Reduce {
        combine: Combine,
        length: u32,
        inner: u32,
    },
    PrefixSum {
        reverse: bool,
        length: u32,
        inner: u32,
    },
    Argsort,
    MatMul {
        transposed: [bool; 2],
        chain: bool,
    },
    /// By its number among the control records.
    Control(u32),
    Output(u32),
    /// Its tree has the layout of `kernel::rays`.
    Intersect {
        any: bool,
    },
    Pad(Vec<Layout>),
    /// A literal of the compiler's own.
    Constant(u64),
    /// Only a function keeps its prints.
    Print(String),
    /// A loop over whole arrays, by its number among the loop records.
    Loop(u32),
    ReverseOfLoop(Box<SavedReverse>),
    /// A solver's rule, by its number among the equation records. Its operands are the parameters and
    /// then the solution's values, and its outputs are those values with their derivatives.
    Equation(u32),
    Convolve {
        windows: Windows,
        transposed: bool,
        chain: bool,
    },
    Dense(Routine),
    /// Its operands are the rule's inputs and then its values, as for an equation.
    MatrixRule(MatrixRule),
}

#[derive(Serialize, Deserialize)]
enum SavedControl {
    Loop {
        ports: Vec<Port>,
        carried: Vec<u32>,
        body: SavedBody,
    },
    Switch {
        ports: Vec<Port>,
        cases: Vec<SavedBody>,
    },
    /// Derived again on import, since its body indexes locals without checks.
    Reverse {
        of: u32,
        seeded: Vec<bool>,
        wanted: Vec<bool>,
    },
    /// The reverse of a loop with f16 values, and the types of its seeds. Where a plain `Reverse`
    /// has such a loop, its operands and outputs are all f16.
    MixedReverse {
        of: u32,
        seeded: Vec<bool>,
        wanted: Vec<bool>,
        dtypes: Vec<DType>,
    },
    Product {
        dtype: DType,
        product: Product,
    },
    /// As `MixedReverse`, for a loop that a root or a pole concerns.
    SteepReverse {
        of: u32,
        seeded: Vec<bool>,
        wanted: Vec<bool>,
        dtypes: Vec<DType>,
        crossing: Crossing,
    },
}

#[derive(Serialize, Deserialize)]
struct SavedBody {
    #[serde(deserialize_with = "read_steps")]
    steps: Vec<SavedStep>,
    outputs: Vec<u32>,
}

/// A step over whole arrays, and its dimensions.
type ShapedStep = (SavedStep, Vec<usize>);

#[derive(Serialize, Deserialize)]
struct SavedProgram {
    ports: Vec<(DType, Vec<usize>)>,
    #[serde(deserialize_with = "read_steps")]
    steps: Vec<ShapedStep>,
    outputs: Vec<u32>,
}

/// As `program::loops::Loop`.
#[derive(Serialize, Deserialize)]
struct SavedLoop {
    body: SavedProgram,
    state: u32,
    scanned: u32,
    trips: SavedTrips,
}

#[derive(Serialize, Deserialize)]
enum SavedTrips {
    Counted { length: usize, reverse: bool },
    While,
}

/// The reverse of a loop over whole arrays, which is derived again on import. Its operands are the
/// loop's, and then a cotangent for each `seeded` result. Output `i` is the cotangent of operand `i`.
#[derive(Serialize, Deserialize)]
struct SavedReverse {
    of: u32,
    seeded: Vec<bool>,
    wanted: Vec<bool>,
    crossing: Crossing,
}

/// As `program::implicit::equation::Equation`.
#[derive(Serialize, Deserialize)]
struct SavedEquation {
    program: SavedProgram,
    unknowns: u32,
    is_definite: bool,
    tolerance: f64,
    max_iterations: u32,
    check: Option<f64>,
    /// The size of each batch, and which parameters it maps.
    mappings: Vec<(usize, Vec<bool>)>,
}

thread_local! {
    /// Why the last record could not be read, since postcard drops a visitor's own message.
    static LACKED_ROOM: Cell<bool> = const { Cell::new(false) };
}

/// Reads a body's steps as serde would, but fails if the host has no room for them.
fn read_steps<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> std::result::Result<Vec<T>, D::Error> {
    struct Steps<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Steps<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list of steps")
        }

        fn visit_seq<A: SeqAccess<'de>>(
            self,
            mut list: A,
        ) -> std::result::Result<Self::Value, A::Error> {
            let mut steps = Vec::new();
            while let Some(step) = list.next_element()? {
                if steps.len() == steps.capacity()
                    && headroom::check(steps.len(), BYTES_PER_SAVED_STEP).is_err()
                {
                    LACKED_ROOM.set(true);
                    return Err(serde::de::Error::custom("no room"));
                }
                steps.push(step);
            }
            Ok(steps)
        }
    }

    from.deserialize_seq(Steps(PhantomData))
}
