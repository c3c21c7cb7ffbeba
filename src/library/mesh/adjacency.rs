//! Which faces and vertices are neighbours, found on the host.
//!
//! Corner `3 f + k` is corner k of face f, and also names the edge that lies opposite it. A *seam* is
//! where faces meet that name different vertices in the same place, as in an OBJ file whose texture
//! coordinates jump there.

use hashbrown::HashMap;

/// No corner.
pub const NONE: u32 = u32::MAX;

pub struct Adjacency {
    /// For each corner, the one across its edge. If more than two faces share the edge, their corners
    /// form a ring, which ascends but for its last step.
    pub opposite: Vec<u32>,
    /// The corners, less those of faces that repeat an earlier face or name a vertex twice.
    pub corners: Vec<u32>,
    /// For each vertex, the lowest that a seam joins it to, or itself.
    pub welded: Vec<u32>,
}

/// The vertices at the ends of a corner's edge.
pub fn ends(faces: &[u32], corner: u32) -> [u32; 2] {
    [1, 2].map(|turn| faces[(corner - corner % 3 + (corner + turn) % 3) as usize])
}

fn sorted([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

impl Adjacency {
    pub fn new(points: &[[f64; 3]], faces: &[u32]) -> Self {
        let is_triangle = |name: &dyn Fn(u32) -> u32, corner: u32| {
            let ([a, b], c) = (ends(faces, corner).map(name), name(faces[corner as usize]));
            a != b && b != c && c != a
        };
        let key = |corner: u32| (sorted(ends(faces, corner)), faces[corner as usize], corner);
        let all = (0..faces.len() as u32).filter(|&corner| is_triangle(&|it| it, corner));
        let mut keys: Vec<_> = all.map(key).collect();
        keys.sort_unstable();

        let mut repeats = Vec::new();
        keys.dedup_by(|later, first| {
            let is_repeat = (later.0, later.1) == (first.0, first.1);
            repeats.extend(is_repeat.then_some((later.2, first.2)));
            is_repeat
        });
        let edges: Vec<_> = keys.into_iter().map(|(ends, _, corner)| (ends, corner)).collect();
        let corners: Vec<u32> = edges.iter().map(|edge| edge.1).collect();
        let mut opposite = vec![NONE; faces.len()];
        link(edges, &mut opposite);

        let open = corners.iter().copied().filter(|&corner| opposite[corner as usize] == NONE);
        let open: Vec<u32> = open.collect();
        let welded = weld(points, open.iter().flat_map(|&corner| ends(faces, corner)).collect());
        let name = |vertex: u32| welded[vertex as usize];
        let open = open.into_iter().filter(|&corner| is_triangle(&name, corner));
        link(open.map(|it| (sorted(ends(faces, it).map(name)), it)).collect(), &mut opposite);

        for (later, first) in repeats {
            opposite[later as usize] = opposite[first as usize];
        }
        Self { opposite, corners, welded }
    }

    /// Each pair of welded vertices that an edge joins, once.
    pub fn edges(&self, faces: &[u32]) -> Vec<[u32; 2]> {
        let welded = |&corner: &u32| sorted(ends(faces, corner).map(|it| self.welded[it as usize]));
        let mut edges: Vec<_> = self.corners.iter().map(welded).filter(|[a, b]| a != b).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }
}

/// Makes a ring of the corners of each edge that has several.
fn link(mut edges: Vec<([u32; 2], u32)>, opposite: &mut [u32]) {
    edges.sort_unstable();
    for ring in edges.chunk_by(|a, b| a.0 == b.0).filter(|ring| ring.len() > 1) {
        for (own, next) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            opposite[own.1 as usize] = next.1;
        }
    }
}

/// Only vertices on an open edge are welded, so that closed surfaces that touch stay apart.
fn weld(points: &[[f64; 3]], mut on_open_edges: Vec<u32>) -> Vec<u32> {
    on_open_edges.sort_unstable();
    let (mut welded, mut lowest) = ((0..points.len() as u32).collect::<Vec<_>>(), HashMap::new());
    for vertex in on_open_edges {
        // Adding 0 turns -0 into +0.
        let place = points[vertex as usize].map(|x| (x + 0.0).to_bits());
        welded[vertex as usize] = *lowest.entry(place).or_insert(vertex);
    }
    welded
}
