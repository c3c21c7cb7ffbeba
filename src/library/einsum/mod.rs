//! Sums of products of arrays whose axes have labels: `einsum` and `tensordot`.
//!
//! The arrays are multiplied two at a time, each time as a matrix product or, where the axes are
//! short, as multiplications and a sum, which fuse.

mod order;
mod subscripts;

use super::check_outside_bodies;
use super::diagonals::merge_axes;
use super::products::matmul;
use super::shapes::swap_axes;
use crate::error::{Result, ensure};
use crate::graph::{Dims, Graph, MAX_ELEMENTS, NodeId, Shape};
use crate::math::order::SHORT_AXIS;
use crate::op::{Combine, Domain};
use subscripts::{Subscripts, name_of};

type Label = usize;
/// Has a bit for each label.
type LabelSet = u128;

/// Choosing an order takes time in the fourth power of this.
const MAX_OPERANDS: usize = 64;

/// The size of the axes with each label.
struct Sizes([usize; LabelSet::BITS as usize]);

impl Sizes {
    fn dims(&self, labels: &[Label]) -> Dims {
        labels.iter().map(|&label| self.0[label]).collect()
    }

    /// The elements of an array with these labels, which may be more than an integer holds.
    fn count(&self, mut labels: LabelSet) -> f64 {
        let mut count = 1.0;
        while labels != 0 {
            count *= self.0[labels.trailing_zeros() as usize] as f64;
            labels &= labels - 1;
        }
        count
    }
}

/// An array with a different label for each axis, and no axis of size 1.
struct Term {
    node: NodeId,
    labels: Vec<Label>,
}

fn set_of(labels: &[Label]) -> LabelSet {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

fn among(labels: &[Label], set: LabelSet) -> Vec<Label> {
    labels.iter().copied().filter(|label| set >> label & 1 == 1).collect()
}

pub fn einsum(g: &mut Graph, text: &str, operands: &[NodeId]) -> Result<NodeId> {
    let count = operands.len();
    ensure!(count <= MAX_OPERANDS, Limit, "{count} arrays are above the limit of {MAX_OPERANDS}");
    check_outside_bodies(g, "sum over lanes")?;
    let ranks: Vec<usize> = operands.iter().map(|&x| g[x].shape.rank()).collect();
    contract(g, operands, &subscripts::parse(text, &ranks)?)
}

/// Sums over each of `pairs`: an axis of `a`, and one of `b` with the same size.
pub fn tensordot(g: &mut Graph, a: NodeId, b: NodeId, pairs: &[[i64; 2]]) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    let (left, right) = (&g[a].shape, &g[b].shape);
    let mut output: Vec<Label> = (0..left.rank() + right.rank()).collect();
    let mut inputs = vec![output[..left.rank()].to_vec(), output[left.rank()..].to_vec()];
    for &[i, j] in pairs {
        let (i, j) = (left.axis(i)?, right.axis(j)?);
        ensure!(
            left.dims()[i] == right.dims()[j],
            Shape,
            "axis {i} of shape {left} and axis {j} of shape {right} differ in size"
        );
        let before = output.len();
        output.retain(|&label| label != i && label != left.rank() + j);
        ensure!(output.len() + 2 == before, Shape, "axis {i} or axis {j} is named twice");
        inputs[1][j] = i;
    }
    contract(g, &[a, b], &Subscripts { inputs, output })
}

fn contract(g: &mut Graph, operands: &[NodeId], subscripts: &Subscripts) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Numbers, operands)?;
    let sizes = sizes_of(g, operands, &subscripts.inputs)?;
    let term = |(&x, labels): (&NodeId, &Vec<Label>)| as_term(g, x, labels);
    let mut terms =
        operands.iter().zip(&subscripts.inputs).map(term).collect::<Result<Vec<_>>>()?;

    let wanted = set_of(&subscripts.output);
    let sets_of = |terms: &[Term]| terms.iter().map(|it| set_of(&it.labels)).collect::<Vec<_>>();
    let sets = sets_of(&terms);
    for (place, term) in terms.iter_mut().enumerate() {
        *term = sum_to(g, term, order::labels_left(&sets, wanted, |other| other == place))?;
    }
    while terms.len() > 1 {
        let sets = sets_of(&terms);
        let pair = order::next_pair(&sets, wanted, &sizes);
        let kept = order::labels_left(&sets, wanted, |place| pair.contains(&place));
        let b = terms.remove(pair[1]);
        terms[pair[0]] = multiply(g, [&terms[pair[0]], &b], kept, &subscripts.output, &sizes)?;
    }
    let result = arrange(g, &terms[0], &subscripts.output)?;
    let result = g.reshape(result, &Shape::new(&sizes.dims(&subscripts.output))?)?;
    g.cast(result, dtype)
}

/// As in NumPy, an axis of size 1 broadcasts.
fn sizes_of(g: &Graph, operands: &[NodeId], inputs: &[Vec<Label>]) -> Result<Sizes> {
    let mut sizes = Sizes([1; LabelSet::BITS as usize]);
    for (&x, labels) in operands.iter().zip(inputs) {
        for (&label, &size) in labels.iter().zip(g[x].shape.dims()).filter(|(_, size)| **size != 1)
        {
            let known = std::mem::replace(&mut sizes.0[label], size);
            ensure!(
                known == 1 || known == size,
                Shape,
                "{} has size {known}, and size {size} in the array of shape {}",
                name_of(label),
                g[x].shape
            );
        }
    }
    Ok(sizes)
}

/// Takes the diagonal of axes with one label, and drops the axes of size 1.
fn as_term(g: &mut Graph, x: NodeId, labels: &[Label]) -> Result<Term> {
    let (mut node, mut labels) = (g.widen(x)?, labels.to_vec());
    for axis in (0..labels.len()).rev() {
        if let Some(first) = labels[..axis].iter().position(|&label| label == labels[axis]) {
            let (dims, name) = (g[node].shape.dims(), name_of(labels.remove(axis)));
            ensure!(
                dims[first] == dims[axis],
                Shape,
                "{name} has two sizes in shape {}",
                g[x].shape
            );
            node = merge_axes(g, node, first, axis)?;
        }
    }
    let axes = labels.into_iter().zip(g[node].shape.dims()).filter(|(_, size)| **size != 1);
    let (labels, dims): (Vec<Label>, Vec<usize>) = axes.unzip();
    Ok(Term { node: g.reshape(node, &Shape::new(&dims)?)?, labels })
}

fn sum_to(g: &mut Graph, term: &Term, kept: LabelSet) -> Result<Term> {
    let summed: Vec<bool> = term.labels.iter().map(|label| kept >> label & 1 == 0).collect();
    let node = g.reduce(Combine::Add, term.node, &summed, false)?;
    Ok(Term { node, labels: among(&term.labels, kept) })
}

/// The array, with its axes in the order that their labels have in `order`.
fn arrange(g: &mut Graph, term: &Term, order: &[Label]) -> Result<NodeId> {
    let axis_of = |label: &Label| term.labels.iter().position(|own| own == label);
    g.transpose(term.node, &order.iter().filter_map(axis_of).collect::<Dims>())
}

/// The product of two terms, summed over the labels that are not `kept`, all of which both have.
fn multiply(
    g: &mut Graph,
    [a, b]: [&Term; 2],
    kept: LabelSet,
    output: &[Label],
    sizes: &Sizes,
) -> Result<Term> {
    let (of_a, of_b) = (set_of(&a.labels), set_of(&b.labels));
    let larger = if sizes.count(of_a) >= sizes.count(of_b) { a } else { b };
    let (batch, summed) = (among(&larger.labels, of_a & of_b & kept), among(&larger.labels, !kept));
    let (depth, cells) = (sizes.count(set_of(&summed)), sizes.count(of_a ^ of_b));
    let are_small = !batch.is_empty() && depth.max(cells) <= SHORT_AXIS as f64;
    if summed.is_empty()
        || of_a == of_b
        || are_small && sizes.count(of_a | of_b) <= MAX_ELEMENTS as f64
    {
        let both = [&larger.labels[..], &among(&a.labels, !set_of(&larger.labels))].concat();
        let both = [&both[..], &among(&b.labels, !set_of(&both))].concat();
        // The result's order comes free here, and the short sum is best last.
        let known =
            if summed.is_empty() || are_small { among(output, of_a | of_b) } else { vec![] };
        let labels = [&known[..], &among(&both, !set_of(&known))].concat();
        let (a, b) = (spread(g, a, &labels, sizes)?, spread(g, b, &labels, sizes)?);
        let node = g.mul(a, b)?;
        return sum_to(g, &Term { node, labels }, kept);
    }

    // The product is in the result's order if the side with the earlier label gives the rows.
    let b_is_first =
        among(output, of_a ^ of_b).first().is_some_and(|label| b.labels.contains(label));
    let (a, b) = if b_is_first { (b, a) } else { (a, b) };
    let (rows, columns) = (among(&a.labels, of_a ^ of_b), among(&b.labels, of_a ^ of_b));
    let left = as_matrices(g, a, [&batch, &rows, &summed], sizes)?;
    let right = as_matrices(g, b, [&batch, &summed, &columns], sizes)?;
    let (product, labels) = (matmul(g, left, right)?, [batch, rows, columns].concat());
    Ok(Term { node: g.reshape(product, &Shape::new(&sizes.dims(&labels))?)?, labels })
}

/// The array with an axis for each of `labels`, of size 1 where it lacks the label.
fn spread(g: &mut Graph, term: &Term, labels: &[Label], sizes: &Sizes) -> Result<NodeId> {
    let size = |label: &Label| if term.labels.contains(label) { sizes.0[*label] } else { 1 };
    let shape = Shape::new(&labels.iter().map(size).collect::<Dims>())?;
    arrange(g, term, labels).and_then(|node| g.reshape(node, &shape))
}

/// The array with an axis each for the labels of the batch, if any, the rows and the columns.
fn as_matrices(g: &mut Graph, term: &Term, groups: [&[Label]; 3], sizes: &Sizes) -> Result<NodeId> {
    let [batch, rows, columns] = groups;
    // Matrices that are stored transposed stay so, since a product can read them without a copy.
    let is_turned = among(&term.labels, !set_of(batch)) != [rows, columns].concat()
        && term.labels.last().is_some_and(|last| rows.contains(last));
    let groups = if is_turned { [batch, columns, rows] } else { groups };
    let dims = groups.map(|labels| sizes.dims(labels).iter().product());
    let shape = Shape::new(&dims[usize::from(batch.is_empty())..])?;
    let matrices = arrange(g, term, &groups.concat()).and_then(|node| g.reshape(node, &shape))?;
    if is_turned {
        swap_axes(g, matrices, shape.rank() - 2, shape.rank() - 1)
    } else {
        Ok(matrices)
    }
}
