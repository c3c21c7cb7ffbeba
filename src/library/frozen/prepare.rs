//! A frozen function, traced for the host's Vulkan command buffers.
//!
//! It is traced as for an export: with a variable for each float, and with no effects. The
//! conversions of its images are recorded with it, so that they fuse.

use super::export::MAX_RESULTS;
use super::{Call, Frozen, Function, plain_call};
use crate::backend::vulkan::Format;
use crate::error::{Error, Result, bail, ensure};
use crate::graph::{Graph, NodeId, Role, Shape};
use crate::library::texels;
use crate::program::template::Template;
use crate::program::{Form, form_of};
use crate::runtime::prepared::{Parameter, Passing, Prepared};
use crate::runtime::{Handle, Session};

/// How the host wants to pass an input or a result.
#[derive(Clone, Copy)]
pub enum Kind {
    Buffer,
    Scalar,
    Image(Format),
}

/// Those beyond the end of `kinds` are buffers.
fn parameters(noun: &str, forms: Vec<Form>, kinds: &[Kind]) -> Result<Vec<Parameter>> {
    ensure!(
        kinds.len() <= forms.len(),
        InvalidArgument,
        "the function has {} {noun}s, and there are kinds for {}",
        forms.len(),
        kinds.len()
    );
    let parameter = |(at, form): (usize, Form)| {
        let name = |error: Error| error.about(format_args!("{noun} {at}"));
        let passing = match kinds.get(at).unwrap_or(&Kind::Buffer) {
            Kind::Buffer => Passing::Buffer,
            Kind::Scalar if form.1.len() == 1 => Passing::Scalar(form.0),
            Kind::Scalar => bail!(
                Shape,
                "{noun} {at} has shape {}, so it is no scalar; pass it in a buffer",
                form.1
            ),
            &Kind::Image(format) => {
                Passing::Image(texels::picture_of(&form, format).map_err(name)?)
            }
        };
        Ok(Parameter { passing, form })
    };
    forms.into_iter().enumerate().map(parameter).collect()
}

/// `kinds` are those of the inputs, and of the results.
pub fn prepare(
    session: &mut Session<'_>,
    frozen: Handle,
    key: u64,
    examples: &[NodeId],
    kinds: [&[Kind]; 2],
) -> Result<Handle> {
    session.vulkan()?;
    ensure!(
        !session.in_body() && !session.is_recording(),
        State,
        "a body or another function is being recorded; prepare before or after it"
    );
    ensure!(
        !kinds[1].iter().any(|kind| matches!(kind, Kind::Scalar)),
        InvalidArgument,
        "a result cannot be a scalar on the host; give it a buffer"
    );
    let function = session.with_object(frozen, |_, own: &mut Frozen| Ok(own.function.clone()))?;
    let forms = match &function {
        Function::Stored(stored) if examples.is_empty() => stored.arguments().to_vec(),
        _ => examples.iter().map(|&example| form_of(session, example)).collect(),
    };
    let inputs = parameters("input", forms, kinds[0])?;
    let (template, outputs) =
        session.freezing(|session| trace(session, &function, key, &inputs, kinds[1]))?;
    // Computing the captures may run the host's code, which may release their holders.
    template.captures.iter().for_each(|&capture| session.touch(capture));
    let prepared =
        Prepared::new(session, &template.program, &template.captures, [inputs, outputs])?;
    session.issue_object(prepared)
}

/// Records the function from its inputs as they lie in memory to its results as they will.
fn trace(
    session: &mut Session<'_>,
    function: &Function,
    key: u64,
    inputs: &[Parameter],
    kinds: &[Kind],
) -> Result<(Template, Vec<Parameter>)> {
    let freezing = Graph::freezing(session);
    freezing.is_for_export = true;
    let (recording, mut arguments, mut seen) = (freezing.recording, Vec::new(), Vec::new());
    for Parameter { passing, form } in inputs {
        let (dtype, shape) = match passing {
            Passing::Image(picture) => {
                (picture.stored_as().0, Shape::new(&[picture.stored_as().1])?)
            }
            _ => form.clone(),
        };
        let mut x =
            session.add_placeholder(recording, (dtype, shape, Role::Lane), dtype.is_float())?;
        arguments.push(x);
        if let &Passing::Image(picture) = passing {
            x = texels::decode(session, x, picture, form)?;
        }
        seen.push(if form.0.is_float() { session.variable(x)? } else { x });
    }
    let mut results =
        plain_call(session, function, Call { key, inputs: &seen, room: MAX_RESULTS })?;
    let outputs =
        parameters("result", results.iter().map(|&x| form_of(session, x)).collect(), kinds)?;
    for (result, output) in results.iter_mut().zip(&outputs) {
        if let Passing::Image(picture) = output.passing {
            *result = texels::encode(session, *result, picture)?;
        }
    }
    Ok((Template::new(session, &arguments, &results)?, outputs))
}
