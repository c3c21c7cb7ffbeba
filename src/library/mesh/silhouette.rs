//! Draws points on the edges that are silhouettes from a viewpoint, by descending an [`EdgeTree`].

use std::array::from_fn;

use super::Mesh;
use super::adjacency::NONE;
use super::corners::{CornerTable, Wing, face_of, weights_on_edge};
use super::edge_tree::{EdgeTree, WIDTH};
use super::term::{Recorder, Term};
use super::vector::Vector;
use crate::error::{Result, ensure};
use crate::graph::NodeId;
use crate::ir::rays::{NO_FACE, Real};
use crate::op::{Binary, Domain, Elementary, Elementary2};
use crate::runtime::Session;

/// A node or an edge that has been drawn, what is left of the random number, and the chance of it.
type Draw<'r, 'g> = [Term<'r, 'g>; 3];

/// Draws one of a node's children in proportion to `weigh`. If none has a weight, the chance is 0.
fn draw_child<'r, 'g>(
    [node, random, chance]: Draw<'r, 'g>,
    weigh: impl Fn(Term<'r, 'g>) -> Term<'r, 'g>,
) -> Draw<'r, 'g> {
    let children: [_; WIDTH] = from_fn(|child| node * WIDTH as f64 + child as f64);
    let weights = children.map(weigh).map(|it| it.or_else(it.is_positive() & it.is_finite(), 0.0));
    let total = weights[1..].iter().fold(weights[0], |sum, &weight| sum + weight);
    let (target, mut before) = (random.clamp(0.0, 1.0) * total, total.number(0.0));
    let mut drawn = [children[0], before, before];
    for (child, weight) in children.into_iter().zip(weights) {
        let is_reached = weight.is_positive() & before.at_most(target);
        drawn = from_fn(|at| is_reached.select([child, before, weight][at], drawn[at]));
        before = before + weight;
    }
    let [child, before, weight] = drawn;
    [
        child,
        (target - before) / weight,
        (chance * (weight / total)).or_else(weight.is_positive(), 0.0),
    ]
}

/// A corner whose edge is open or a silhouette, and its chance, which is 0 if none was found.
fn draw_edge<'r, 'g>(
    tree: &EdgeTree,
    viewpoint: Vector<'r, 'g>,
    random: Term<'r, 'g>,
) -> [Term<'r, 'g>; 2] {
    let r = random.recorder;
    let first = [r.scalar(0_u32), r.scalar(0_u32), random, random.number(1.0)];
    let [_, node, random, chance] = r.repeat(first, |[level, node, random, chance]| {
        let goes_on = level.with(Binary::Lt, tree.depth as f64) & chance.is_positive();
        let start = level.look_up(tree.starts, None);
        let [node, random, chance] =
            draw_child([node, random, chance], |child| tree.estimate(start + child, viewpoint));
        (goes_on, [level + 1.0, node, random, chance])
    });
    let measure = |edge| tree.measure(edge, viewpoint, chance.is_positive());
    let [edge, _, chance] = draw_child([node, random, chance], measure);
    [edge.look_up(tree.corners, Some(chance.is_positive())), chance]
}

/// Where more than two faces share an edge: whether one of them lies on the side of `normal`.
fn is_covered<'r, 'g>(
    table: CornerTable,
    own: &Wing<'r, 'g>,
    normal: Vector<'r, 'g>,
) -> Term<'r, 'g> {
    let (r, corner, ends) = (own.exists.recorder, own.corners[0], own.ends());
    let next = table.opposite(corner, own.exists);
    let has_next = next.with(Binary::Ne, NONE.into());
    let branches = has_next & table.opposite(next, has_next).differs(corner);
    let [.., is_covered] =
        r.repeat([corner, branches, r.scalar(false)], |[at, goes_on, is_covered]| {
            let other = table.beyond(at, ends, goes_on);
            let is_other = other.exists & other.corners[0].differs(corner);
            let covers = is_other & (other.points[0] - ends[0]).dot(normal).is_positive();
            (goes_on, [other.corners[0], is_other, is_covered | covers])
        });
    is_covered
}

impl Mesh {
    fn edge_tree(&mut self, session: &mut Session<'_>, with_seams: bool) -> Result<EdgeTree> {
        if let Some(tree) = self.edge_trees[usize::from(with_seams)] {
            return Ok(tree);
        }
        let tree = EdgeTree::record(session, self, with_seams)?;
        for array in tree.arrays() {
            session.share_between_replays(array, self.vertices);
            session.hold(array);
        }
        Ok(*self.edge_trees[usize::from(with_seams)].insert(tree))
    }

    /// The point, the normal and the weight, and then the five members of a hit.
    pub fn sample_silhouette(
        &mut self,
        session: &mut Session<'_>,
        viewpoint: [NodeId; 3],
        random: [NodeId; 2],
        with_seams: bool,
    ) -> Result<Vec<NodeId>> {
        let dtype = session.common_type(Domain::Floats, &[&viewpoint[..], &random].concat())?;
        let own = session[self.vertices].dtype;
        ensure!(
            dtype == own,
            Type,
            "the vertices are {own}, and the viewpoints and random numbers {dtype}; cast one"
        );
        let tree = self.edge_tree(session, with_seams)?;
        let opposite = self.connectivity.opposite(session)?;
        let r = Recorder::new(session);
        let table = CornerTable::new(&r, self, opposite);
        let viewpoint = Vector(viewpoint.map(|x| r.term(x)));
        let (eye, [which, along]) = (viewpoint.detach(), random.map(|x| r.term(x).detach()));

        let [corner, chance] = draw_edge(&tree, eye, which);
        let own = table.wing(corner, chance.is_positive());
        let [a, b] = own.ends();
        let (to_a, to_b) = (a - eye, b - eye);
        let across = to_a.cross(b - a);
        let normal = across.unit();

        // The point is uniform in the angle that the edge spans.
        let (sine, cosine) = (across.dot(normal), to_a.dot(to_b));
        let angle = r.record(|g| g.elementary2(Elementary2::Atan2, sine.node, cosine.node));
        let along = along.clamp(0.0, 1.0);
        let [before, after] = [(along, to_a), (-along + 1.0, to_b)].map(|(share, end)| {
            (angle * share).then(|g, x| g.elementary(Elementary::Sin, x)) * end.length()
        });
        let share = before / (before + after);

        // One of the faces may be seen edge on, so the one that leans further says where they lie.
        let other = table.beyond(corner, [a, b], own.exists);
        let [lean, other_lean] = [own, other].map(|wing| (wing.points[0] - a).dot(normal));
        let lean = (other.exists & lean.magnitude().is_below(other_lean.magnitude()))
            .select(other_lean, lean);
        let normal = (-normal).or(lean.is_positive(), normal);
        let mut valid = own.exists & lean.magnitude().is_positive() & share.is_finite();
        if !with_seams {
            valid = valid & !is_covered(table, &own, normal);
        }

        let face = face_of(corner).or_else(valid, NO_FACE.into());
        let [u, v] = weights_on_edge(corner, share).map(|weight| weight.or_else(valid, 0.0));
        let point = self.corners(face).blend(u, v);
        let distance = (point - viewpoint).length().or_else(valid, f64::INFINITY);
        let rest = [(angle / chance).or_else(valid, 0.0), distance, face, u, v, valid];
        let results = [&point.0[..], &normal.or_zero(valid).0, &rest].concat();
        let results = results.iter().map(|it| it.node).collect();
        r.finish(results)
    }
}
