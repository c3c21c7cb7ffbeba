//! Functions of a mesh's vertices and their neighbours, for optimising its shape.

use super::Mesh;
use super::connectivity::VertexGraph;
use super::term::{Recorder, Term};
use super::vector::Vector;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::library::rows::{put, take};
use crate::library::shapes::stack;
use crate::library::{check_outside_bodies, check_whole};
use crate::op::{Binary, Combine, Domain};
use crate::program::implicit::{OpenSolver, Options, Problem};
use crate::runtime::Session;

impl VertexGraph {
    /// For each of `count` vertices, how many times the lists name it.
    fn tally(g: &mut Graph, dtype: DType, count: usize, lists: &[NodeId]) -> Result<NodeId> {
        let zeros = g.literal(Scalar::zero(dtype), Shape::new(&[count, 1])?)?;
        let one = g.number(zeros, 1.0)?;
        lists
            .iter()
            .try_fold(zeros, |sums, &list| g.scatter(Some(Combine::Add), sums, list, one, None))
    }

    /// The mean of the rows on each seam, in the row that stands for them, and 0 in their others.
    fn merge(&self, g: &mut Graph, rows: NodeId) -> Result<NodeId> {
        let Some(welded) = self.welded else { return Ok(rows) };
        let counts = Self::tally(g, g[rows].dtype, g[welded].shape.len(), &[welded])?;
        let (zeros, counts) = (g.full_like(rows, 0.0)?, g.with_number(Binary::Max, counts, 1.0)?);
        put(g, Some(Combine::Add), zeros, welded, rows, 0).and_then(|sums| g.div(sums, counts))
    }

    /// Gives each vertex the row that stands for it.
    fn spread(&self, g: &mut Graph, rows: NodeId) -> Result<NodeId> {
        self.welded.map_or(Ok(rows), |welded| take(g, rows, welded, 0))
    }

    /// `sums + factor * L rows`, for merged rows.
    fn add_laplacian(&self, g: &mut Graph, [sums, factor, rows]: [NodeId; 3]) -> Result<NodeId> {
        let [from, to] = self.ends;
        let (first, second) = (take(g, rows, from, 0)?, take(g, rows, to, 0)?);
        let pull = g.sub(first, second).and_then(|difference| g.mul(difference, factor))?;
        let (sums, push) = (put(g, Some(Combine::Add), sums, from, pull, 0)?, g.neg(pull)?);
        put(g, Some(Combine::Add), sums, to, push, 0)
    }
}

impl Mesh {
    pub fn vertex_normals(&self, session: &mut Session<'_>) -> Result<NodeId> {
        let VertexGraph { welded, .. } = self.connectivity.graph(session)?;
        session.outside_bodies(|g| {
            let zeros = Scalar::zero(g[self.vertices].dtype);
            let zeros = g.literal(zeros, Shape::new(&[self.vertex_count])?)?;
            let r = Recorder::new(g);
            let face = r.iota(&[self.face_count]);
            let [a, b, c] = self.corners(face).points();
            let owners = [0.0, 1.0, 2.0].map(|corner| {
                let vertex = (face * 3.0 + corner).look_up(self.faces, None);
                welded.map_or(vertex, |welded| vertex.look_up(welded, None))
            });
            let sums = (b - a).cross(c - a).map(|area| {
                let add = |sums: Term<'_, '_>, owner: &Term<'_, '_>| {
                    r.record(|g| {
                        g.scatter(Some(Combine::Add), sums.node, owner.node, area.node, None)
                    })
                };
                let sums = owners.iter().fold(r.term(zeros), add);
                welded.map_or(sums, |welded| r.term(welded).look_up(sums.node, None))
            });
            let Vector(normal) = sums.unit();
            let normal = normal.map(|x| x.node);
            r.finish(normal).and_then(|normal| stack(g, &normal, 1))
        })
    }

    /// Applies `function` to `values` as a matrix of merged rows, in their working type.
    fn on_vertices(
        &self,
        session: &mut Session<'_>,
        values: NodeId,
        function: impl FnOnce(&mut Session<'_>, &VertexGraph, NodeId) -> Result<NodeId>,
    ) -> Result<NodeId> {
        check_outside_bodies(session, "work on all of a mesh's vertices")?;
        check_whole(session, values)?;
        let dtype = session.common_type(Domain::Floats, &[values])?;
        let (shape, count) = (session[values].shape.clone(), self.vertex_count);
        ensure!(
            shape.dims().first() == Some(&count),
            Shape,
            "the values have shape {shape}; give them a row for each of the mesh's {count} vertices"
        );
        if shape.len() == 0 {
            return Ok(values);
        }
        let graph = self.connectivity.graph(session)?;
        let rows = session.reshape(values, &Shape::new(&[count, shape.len() / count])?)?;
        let rows = session.widen(rows).and_then(|rows| graph.merge(session, rows))?;
        let rows = function(session, &graph, rows).and_then(|rows| graph.spread(session, rows))?;
        session.reshape(rows, &shape).and_then(|result| session.cast(result, dtype))
    }

    pub fn laplacian(&self, session: &mut Session<'_>, values: NodeId) -> Result<NodeId> {
        self.on_vertices(session, values, |g, graph, rows| {
            let (zeros, one) = (g.full_like(rows, 0.0)?, g.number(rows, 1.0)?);
            graph.add_laplacian(g, [zeros, one, rows])
        })
    }

    /// Solves `x + weight * L x = values`.
    pub fn smooth(
        &self,
        session: &mut Session<'_>,
        values: NodeId,
        weight: NodeId,
    ) -> Result<NodeId> {
        session.common_type(Domain::Floats, &[values, weight])?;
        let shape = &session[weight].shape;
        ensure!(shape.is_scalar(), Shape, "the weight is one number, and has shape {shape}");
        self.on_vertices(session, values, |session, graph, rows| {
            let weight = session.widen(weight)?;
            let dtype = session[rows].dtype;
            let degrees = VertexGraph::tally(session, dtype, self.vertex_count, &graph.ends)?;
            let diagonal = session.mul(degrees, weight)?;
            let diagonal = session.with_number(Binary::Add, diagonal, 1.0)?;

            let options = Options { tolerance: None, max_iterations: None };
            let solver =
                OpenSolver::begin(session, Problem::ConjugateGradients, [&[rows], &[]], options)?;
            let x = solver.open.arguments[0];
            let solution = graph.add_laplacian(session, [x, weight, x]).and_then(|image| {
                let preconditioned = session.div(x, diagonal)?;
                solver.end(session, [&[image], &[preconditioned]], 1)
            });
            solver.open.end(session);
            Ok(solution?[0])
        })
    }
}
