//! What a mesh has at a point of a face: attributes and normals.

use super::Mesh;
use super::term::{Recorder, Term};
use super::vector::Vector;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::ir::rays::NO_FACE;
use crate::library::check_whole;
use crate::op::{Binary, Domain};

/// The rows of a table that belong to the corners of each lane's face.
pub struct Corners<'r, 'g> {
    table: NodeId,
    starts: [Term<'r, 'g>; 3],
    pub is_face: Term<'r, 'g>,
}

/// A table, its rows, and the elements in each.
pub type Table = (NodeId, usize, usize);

/// Where a row starts. One that is out of range stays so, and does not wrap into the table.
fn start<'r, 'g>(row: Term<'r, 'g>, (_, rows, width): Table) -> Term<'r, 'g> {
    let row = row.then(|g, row| {
        let unsigned = if g[row].dtype == DType::U32 { row } else { g.cast(row, DType::U64)? };
        g.with_number(Binary::Min, unsigned, rows as f64)
    });
    row.cast(DType::U32).with(Binary::Mul, width as f64)
}

impl<'r, 'g> Corners<'r, 'g> {
    pub fn of(face: Term<'r, 'g>, indices: Table, values: Table) -> Self {
        let (is_face, first) = (face.with(Binary::Ne, NO_FACE.into()), start(face, indices));
        let places = [first, first.with(Binary::Add, 1.0), first.with(Binary::Add, 2.0)];
        let starts = places.map(|place| start(place.look_up(indices.0, Some(is_face)), values));
        Self { table: values.0, starts, is_face }
    }

    /// For each corner, and 0 where there is no face.
    pub fn column(&self, column: Term<'r, 'g>) -> [Term<'r, 'g>; 3] {
        self.starts.map(|start| (start + column).look_up(self.table, Some(self.is_face)))
    }

    fn channel(&self, channel: usize) -> [Term<'r, 'g>; 3] {
        self.column(self.starts[0].number(channel as f64))
    }

    /// For a table with three columns.
    pub fn points(&self) -> [Vector<'r, 'g>; 3] {
        let columns = [0, 1, 2].map(|axis| self.channel(axis));
        [0, 1, 2].map(|corner| Vector(columns.map(|column| column[corner])))
    }

    /// The point that a hit's `u` and `v` name.
    pub fn blend(&self, u: Term<'r, 'g>, v: Term<'r, 'g>) -> Vector<'r, 'g> {
        let [a, b, c] = self.points();
        a + (b - a) * u + (c - a) * v
    }
}

fn check_face(g: &Graph, face: NodeId) -> Result<()> {
    let dtype = g[face].dtype;
    ensure!(dtype == DType::U32, Type, "a face is u32, not {dtype}; cast it");
    Ok(())
}

impl Mesh {
    /// `values` has a row for each vertex, unless `corners` names rows for each face.
    pub fn interpolate(
        &self,
        g: &mut Graph,
        (values, corners): (NodeId, Option<NodeId>),
        [face, u, v]: [NodeId; 3],
        channels: usize,
    ) -> Result<Vec<NodeId>> {
        check_face(g, face)?;
        let rows = self.check_attribute(g, values, corners, channels)?;
        g.common_type(Domain::Floats, &[values, u, v])?;
        let indices = (corners.unwrap_or(self.faces), self.face_count, 3);
        let r = Recorder::new(g);
        let corners = Corners::of(r.term(face), indices, (values, rows, channels));
        let [u, v] = [u, v].map(|weight| r.term(weight));
        let blend = |channel| {
            let [a, b, c] = corners.channel(channel);
            (a + u * (b - a) + v * (c - a)).or_else(corners.is_face, 0.0).node
        };
        let blended = (0..channels).map(blend).collect();
        r.finish(blended)
    }

    /// Gives the rows of `values`.
    fn check_attribute(
        &self,
        g: &Graph,
        values: NodeId,
        corners: Option<NodeId>,
        channels: usize,
    ) -> Result<usize> {
        check_whole(g, values)?;
        let shape = &g[values].shape;
        let dims = shape.dims();
        ensure!(
            matches!(dims.len(), 1 | 2) && *dims.get(1).unwrap_or(&1) == channels,
            Shape,
            "an attribute of {channels} channels has the shape [rows, {channels}], not {shape}"
        );
        let Some(corners) = corners else {
            ensure!(
                dims[0] == self.vertex_count,
                Shape,
                "the attribute has {} rows and the mesh has {} vertices; give it an index for \
                 each corner of a face",
                dims[0],
                self.vertex_count
            );
            return Ok(dims[0]);
        };
        check_whole(g, corners)?;
        g.common_type(Domain::Integers, &[corners])?;
        let (given, own) = (&g[corners].shape, &g[self.faces].shape);
        ensure!(given == own, Shape, "the corners have shape {given}, and the faces {own}");
        Ok(dims[0])
    }

    pub fn normal(&self, g: &mut Graph, face: NodeId) -> Result<[NodeId; 3]> {
        check_face(g, face)?;
        let r = Recorder::new(g);
        let [a, b, c] = self.corners(r.term(face)).points();
        let normal = (b - a).cross(c - a).unit().0.map(|x| x.node);
        r.finish(normal)
    }
}
