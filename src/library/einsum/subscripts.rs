//! Reads subscripts such as `"...ij,jk->...ik"`.

use super::Label;
use crate::error::{Result, bail, ensure};
use crate::graph::MAX_RANK;

const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// An ellipsis stands for the labels just below this, so that its axes align at their end.
const ELLIPSIS_END: Label = LETTERS.len() + MAX_RANK;

pub struct Subscripts {
    /// For each operand, a label for each axis.
    pub inputs: Vec<Vec<Label>>,
    pub output: Vec<Label>,
}

pub fn name_of(label: Label) -> String {
    LETTERS.get(label).map_or("an axis of '...'".into(), |&it| format!("'{}'", char::from(it)))
}

fn letters(text: &str) -> Result<Vec<Label>> {
    let label = |letter: char| match LETTERS.iter().position(|&it| char::from(it) == letter) {
        Some(label) => Ok(label),
        None => bail!(
            InvalidArgument,
            "{letter:?} is out of place; subscripts are letters and at most one '...' for each \
             array, as in \"...ij,jk->...ik\""
        ),
    };
    text.chars().map(label).collect()
}

/// `spare` gives the number of axes in the ellipsis from the number of letters.
fn labels(text: &str, spare: impl FnOnce(usize) -> usize) -> Result<Vec<Label>> {
    let Some((before, after)) = text.split_once("...") else {
        return letters(text);
    };
    let (before, after) = (letters(before)?, letters(after)?);
    let between = ELLIPSIS_END - spare(before.len() + after.len())..ELLIPSIS_END;
    Ok(before.into_iter().chain(between).chain(after).collect())
}

pub fn parse(text: &str, ranks: &[usize]) -> Result<Subscripts> {
    let text = text.replace(' ', "");
    let (inputs, output) = text.split_once("->").map_or((&*text, None), |(a, b)| (a, Some(b)));
    let (count, given) = (inputs.split(',').count(), ranks.len());
    ensure!(
        count == given,
        InvalidArgument,
        "{text:?} is for {count} arrays, and there are {given}"
    );
    let of_operand = |(text, &rank): (&str, &usize)| {
        let labels = labels(text, |letters| rank.saturating_sub(letters))?;
        ensure!(labels.len() == rank, Shape, "{text:?} does not fit an array of rank {rank}");
        Ok(labels)
    };
    let inputs = inputs.split(',').zip(ranks).map(of_operand).collect::<Result<Vec<_>>>()?;

    let uses = |label: Label| inputs.iter().flatten().filter(|&&other| other == label).count();
    let broadcast: Vec<Label> = (LETTERS.len()..ELLIPSIS_END).filter(|&it| uses(it) > 0).collect();
    let Some(output_text) = output else {
        let single = (0..LETTERS.len()).filter(|&label| uses(label) == 1);
        return Ok(Subscripts { output: broadcast.into_iter().chain(single).collect(), inputs });
    };
    let output = labels(output_text, |_| broadcast.len())?;
    ensure!(
        broadcast.iter().all(|label| output.contains(label)),
        Shape,
        "'...' stands for axes of the arrays, so the result needs it too"
    );
    for (place, &label) in output.iter().enumerate() {
        let name = name_of(label);
        ensure!(uses(label) > 0, InvalidArgument, "the result has {name}, and no array has");
        ensure!(!output[..place].contains(&label), InvalidArgument, "the result has {name} twice");
    }
    Ok(Subscripts { inputs, output })
}
