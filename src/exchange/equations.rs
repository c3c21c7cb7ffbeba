//! Writes and reads the rule of a solver's result, which unlike the host's rules is only a program.
//!
//! The solver's iterations are stored as the loops that they are. Those of a derivative are recorded
//! when it is asked for, by the release that has imported the equation.

use super::export::Writer;
use super::import::{Reader, invalid};
use super::programs::fitted;
use super::{Record, SavedEquation};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::host::Rule;
use crate::graph::{NodeId, Shared};
use crate::program::Form;
use crate::program::batch::Batch;
use crate::program::implicit::equation::{Equation, Mapping};
use crate::program::implicit::linear::Solver;

pub(super) struct ImportedEquation {
    equation: Equation,
    /// The forms of the parameters, and then of the unknowns, with the axes of every batch.
    operands: Vec<Form>,
    /// Operations in its program, nested ones included.
    pub size: usize,
}

pub(super) fn equation_of(rule: &Rule) -> Option<&Equation> {
    rule.callbacks.downcast_ref()
}

impl Writer {
    /// Writes the rule's equation after the records that it uses, once, and gives its number.
    pub fn equation(&mut self, rule: &Shared<Rule>, equation: &Equation) -> Result<u32> {
        if let Some(&number) = self.equations.get(rule) {
            return Ok(number);
        }
        let Solver { is_definite, tolerance, max_iterations } = equation.solver;
        let saved = SavedEquation {
            program: self.program(&equation.program)?,
            unknowns: equation.unknowns as u32,
            is_definite,
            tolerance,
            max_iterations,
            check: equation.check,
            mappings: equation
                .mappings
                .iter()
                .map(|it| (it.batch.0, it.is_mapped.clone()))
                .collect(),
        };
        self.write(&Record::Equation(Box::new(saved)))?;
        let number = self.equations.len() as u32;
        self.equations.insert(rule.clone(), number);
        Ok(number)
    }
}

impl Reader<'_> {
    pub fn equation(&mut self, saved: SavedEquation) -> Result<ImportedEquation> {
        let (program, size) = (self.program(&saved.program)?, self.size(&saved.program)?);
        let SavedEquation { is_definite, tolerance, max_iterations, check, .. } = saved;
        let (unknowns, results) = (saved.unknowns as usize, program.results().collect::<Vec<_>>());
        let (x, parameters) =
            program.ports.split_at_checked(unknowns).ok_or_else(|| invalid("an unknown"))?;
        ensure!(
            x.iter().any(|(_, shape)| shape.len() > 0)
                && x.iter()
                    .all(|form| form.0 == x[0].0 && matches!(form.0, DType::F32 | DType::F64))
                && (results == x || results == [x, x].concat()),
            Format,
            "an equation's residual does not fit its unknowns"
        );
        ensure!(
            tolerance > 0.0 && tolerance < 1.0 && check.is_none_or(|it| it > 0.0),
            Format,
            "an equation's tolerance is invalid"
        );

        let (mut operands, mut mappings) = ([parameters, x].concat(), Vec::new());
        for (count, is_mapped) in saved.mappings {
            ensure!(
                count > 0 && is_mapped.len() == parameters.len(),
                Format,
                "an equation's batch is invalid"
            );
            let (batch, flags) = (Batch(count), is_mapped.iter().chain(std::iter::repeat(&true)));
            for ((_, shape), _) in operands.iter_mut().zip(flags).filter(|it| *it.1) {
                *shape = batch.shape(shape)?;
            }
            mappings.push(Mapping { batch, is_mapped });
        }
        let solver = Solver { is_definite, tolerance, max_iterations };
        let equation = Equation { program, unknowns, solver, check, mappings };
        Ok(ImportedEquation { equation, operands, size })
    }

    pub fn imported_equation(&self, number: u32) -> Result<&ImportedEquation> {
        self.equations.get(number as usize).ok_or_else(|| invalid("an equation"))
    }

    /// The solution, with its rule.
    pub fn attach_equation(&mut self, number: u32, args: &[NodeId]) -> Result<Box<[NodeId]>> {
        let ImportedEquation { equation, operands, .. } = self.imported_equation(number)?;
        let (rule, operands) = (equation.clone().into_rule(), operands.clone());
        let args = fitted(self.cx, args, &operands)?;
        let (parameters, values) = args.split_at(rule.inputs);
        Ok(self.cx.apply_rule(rule, parameters, values)?.into())
    }
}
