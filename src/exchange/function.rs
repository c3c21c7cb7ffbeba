//! Writes and reads a function: its constants by value, its loops and controls, and then its program.

use super::export::Writer;
use super::import::{Reader, next_record, read};
use super::{Bytes, FUNCTION, Record, Storage, check_exportable};
use crate::error::{Result, ensure};
use crate::graph::{NodeId, Shape};
use crate::headroom;
use crate::program::form_of;
use crate::program::stored::StoredFunction;

/// `structure` is a binding's text, which is stored as it is.
pub fn export_function(
    cx: &mut dyn Storage,
    function: &StoredFunction,
    structure: &str,
) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    writer.is_function = true;
    // This comes first, so that a callback is refused before anything is computed.
    let program = writer.program(&function.program)?;
    check_exportable(cx, &function.constants)?;
    cx.evaluate(&function.constants)?;
    for &constant in &function.constants {
        let ((dtype, shape), value) = (form_of(cx, constant), cx.download(constant)?);
        writer.write(&Record::Constant(dtype, shape.dims().to_vec(), Bytes(&value)))?;
    }
    let differentiated = function.differentiated.clone();
    writer.write(&Record::Function { program, differentiated, structure })?;
    FUNCTION.seal(&writer.payload)
}

/// The function and its structure. The caller must hold the constants before its call ends.
pub fn import_function(cx: &mut dyn Storage, sealed: &[u8]) -> Result<(StoredFunction, String)> {
    read(cx, &FUNCTION, sealed, Reader::function)
}

impl Reader<'_> {
    fn function(&mut self, mut payload: &[u8]) -> Result<(StoredFunction, String)> {
        let mut constants: Vec<NodeId> = Vec::new();
        loop {
            match next_record(&mut payload)? {
                Record::Constant(dtype, dims, Bytes(value)) => {
                    let shape = Shape::new(&dims)?;
                    let fits = !value.is_empty() && value.len() == shape.len() * dtype.size();
                    ensure!(fits, Format, "a value has the wrong length");
                    headroom::reserve(&mut constants, 1)?;
                    let stored = self.cx.store(dtype, value)?;
                    constants.push(self.cx.data(stored, shape)?);
                }
                Record::Function { program, differentiated, structure } if payload.is_empty() => {
                    let program = self.program(&program)?;
                    let forms: Vec<_> = constants.iter().map(|&it| form_of(self.cx, it)).collect();
                    let is_argument =
                        |&port: &u32| port as usize + forms.len() < program.ports.len();
                    ensure!(
                        program.ports.ends_with(&forms) && differentiated.iter().all(is_argument),
                        Format,
                        "a function's ports do not fit its arguments and constants"
                    );
                    let function = StoredFunction { program, constants, differentiated };
                    return Ok((function, structure.into()));
                }
                other => self.define(other)?,
            }
        }
    }
}
