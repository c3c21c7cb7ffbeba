//! Triangle meshes, and rays against them. docs/meshes.md says how it works and why.

mod adjacency;
mod connectivity;
mod corners;
mod edge_gradients;
mod edge_tree;
mod fit;
mod query;
mod shape;
mod silhouette;
mod surface;
mod term;
mod topology;
mod vector;

use std::ops::Range;
use std::sync::Arc;

use super::{check_outside_bodies, check_whole};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::rays::{Precision, WIDTH};
use crate::op::Domain;
use crate::runtime::Session;
use crate::runtime::context::{Named, Object};
use connectivity::Connectivity;
use edge_tree::EdgeTree;
pub use query::Rays;
use surface::Corners;
use term::Term;
use topology::Topology;

/// The tree of so many faces still fits an array, however they lie.
const MAX_FACES: usize = 1 << 25;
/// About the most host memory that building takes for a face.
const BUILDING_BYTES: usize = 400;

#[derive(Clone)]
pub struct Mesh {
    vertices: NodeId,
    /// As u32.
    faces: NodeId,
    vertex_count: usize,
    face_count: usize,
    /// The part of the tree that stays when the vertices move.
    links: NodeId,
    levels: Vec<Range<usize>>,
    tree: NodeId,
    connectivity: Arc<Connectivity>,
    /// For the present vertices, once silhouettes are sampled: without seams, and with them.
    edge_trees: [Option<EdgeTree>; 2],
}

impl Object for Mesh {
    fn arrays(&self) -> Vec<NodeId> {
        let edges = self.edge_trees.iter().flatten().flat_map(EdgeTree::arrays);
        [self.vertices, self.faces, self.links, self.tree].into_iter().chain(edges).collect()
    }
}

impl Named for Mesh {
    const KIND: &'static str = "a mesh";
}

/// Gives the number of rows.
fn check_triples(g: &Graph, array: NodeId, what: &str) -> Result<usize> {
    check_whole(g, array)?;
    let shape = &g[array].shape;
    ensure!(
        matches!(shape.dims(), [_, 3]),
        Shape,
        "{what} have the shape [count, 3], not {shape}; reshape them"
    );
    Ok(shape.dims()[0])
}

fn read_faces(session: &mut Session<'_>, faces: NodeId, vertices: usize) -> Result<Vec<u32>> {
    let (dtype, bytes) = (session[faces].dtype, session.read_to_vec(faces)?);
    let checked = |(at, bytes): (usize, &[u8])| {
        let index = Scalar::from_bytes(dtype, bytes);
        ensure!(
            (0.0..vertices as f64).contains(&index.to_f64()),
            Index,
            "face {} names vertex {index}, and the mesh has {vertices} vertices, numbered from 0",
            at / 3
        );
        Ok(index.bits as u32)
    };
    bytes.chunks_exact(dtype.size()).enumerate().map(checked).collect()
}

/// With 0 for each coordinate that is too large to be hit, or NaN.
fn read_points(session: &mut Session<'_>, vertices: NodeId) -> Result<Vec<f64>> {
    let (dtype, bytes) = (session[vertices].dtype, session.read_to_vec(vertices)?);
    let numbers = bytes.chunks_exact(dtype.size()).map(|it| Scalar::from_bytes(dtype, it).to_f64());
    let most = Precision::of(dtype).max_coordinate;
    Ok(numbers.map(|x| if x.abs() <= most { x } else { 0.0 }).collect())
}

impl Mesh {
    pub fn new(session: &mut Session<'_>, vertices: NodeId, faces: NodeId) -> Result<Self> {
        check_outside_bodies(session, "make a mesh")?;
        let vertex_count = check_triples(session, vertices, "vertices")?;
        let face_count = check_triples(session, faces, "faces")?;
        let dtype = session[vertices].dtype;
        ensure!(
            matches!(dtype, DType::F32 | DType::F64),
            Type,
            "vertices are f32 or f64, not {dtype}; cast them"
        );
        session.common_type(Domain::Integers, &[faces])?;
        ensure!(
            face_count <= MAX_FACES,
            Limit,
            "{face_count} faces are above a mesh's limit of {MAX_FACES}; split it"
        );

        // The builder would abort where it finds no memory.
        ensure!(
            std::hint::black_box(&mut Vec::<u8>::new())
                .try_reserve_exact(face_count * BUILDING_BYTES)
                .is_ok(),
            OutOfMemory,
            "the host has no room to build the tree of {face_count} faces"
        );

        session.evaluate(&[vertices, faces])?;
        let indices = read_faces(session, faces, vertex_count)?;
        let mut topology = Topology { links: Vec::new(), levels: Vec::new() };
        let points = read_points(session, vertices)?;
        if face_count > 0 {
            topology = Topology::build(points.as_chunks().0, indices.as_chunks().0);
        }
        let Topology { links, levels } = topology;
        let mut upload = |dims: &[usize], words: &[u32]| {
            session.upload(DType::U32, Shape::new(dims)?, bytemuck::cast_slice(words))
        };
        let faces = upload(&[face_count, 3], &indices)?;
        let links = upload(&[links.len(), 1, WIDTH], links.as_flattened())?;
        let tree = fit::fit(session, [vertices, faces, links], &levels)?;
        session.evaluate(&[tree])?;
        let (connectivity, edge_trees) = (Arc::new(Connectivity::new(points, indices)), [None; 2]);
        let mesh = Self {
            vertices,
            faces,
            vertex_count,
            face_count,
            links,
            levels,
            tree,
            connectivity,
            edge_trees,
        };
        mesh.arrays().into_iter().for_each(|array| session.hold(array));
        Ok(mesh)
    }

    pub fn vertices(&self) -> NodeId {
        self.vertices
    }

    pub fn faces(&self) -> NodeId {
        self.faces
    }

    pub fn set_vertices(&mut self, g: &mut Graph, vertices: NodeId) -> Result<()> {
        check_whole(g, vertices)?;
        let (old, new) = (&g[self.vertices], &g[vertices]);
        let (from, to) = (old.dtype, new.dtype);
        ensure!(from == to, Type, "the mesh's vertices are {from}, not {to}; cast the new ones");
        ensure!(
            old.shape == new.shape,
            Shape,
            "vertices of shape {} cannot replace those of shape {}; make a new mesh",
            new.shape,
            old.shape
        );
        let arrays = [vertices, self.faces, self.links];
        let tree = g.outside_bodies(|g| fit::fit(g, arrays, &self.levels))?;
        self.set_fitted(g, [vertices, tree]);
        Ok(())
    }

    /// The vertices, and the tree that fits them.
    pub fn fitted(&self) -> [NodeId; 2] {
        [self.vertices, self.tree]
    }

    pub fn set_fitted(&mut self, g: &mut Graph, fitted: [NodeId; 2]) {
        for (own, new) in [&mut self.vertices, &mut self.tree].into_iter().zip(fitted) {
            g.hold(new);
            g.let_go(std::mem::replace(own, new));
        }
        let outdated = std::mem::take(&mut self.edge_trees);
        outdated.iter().flatten().flat_map(EdgeTree::arrays).for_each(|array| g.let_go(array));
    }

    /// A copy, for a frozen function to change while it is recorded.
    pub fn stand_in(&self, g: &mut Graph) -> Self {
        self.arrays().into_iter().for_each(|array| g.hold(array));
        self.clone()
    }

    fn corners<'r, 'g>(&self, face: Term<'r, 'g>) -> Corners<'r, 'g> {
        Corners::of(face, (self.faces, self.face_count, 3), (self.vertices, self.vertex_count, 3))
    }
}
