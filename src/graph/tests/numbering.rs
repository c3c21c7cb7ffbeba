//! Value numbering merges exactly the nodes that compute the same value.

use hashbrown::HashMap;

use super::{data, keep, shape, sin};
use crate::dtype::DType;
use crate::graph::{Graph, NodeId, Op};
use crate::op::Binary;

#[test]
fn the_same_operation_on_the_same_operands_is_one_node() {
    let g = &mut Graph::default();
    let (x, y) = (data(g, &[3]), data(g, &[3]));
    assert_ne!(x, y);
    assert_eq!(sin(g, x), sin(g, x));
    assert_ne!(sin(g, x), sin(g, y));
    assert_eq!(g.sub(x, y).unwrap(), g.sub(x, y).unwrap());
    assert_ne!(g.sub(x, y).unwrap(), g.sub(y, x).unwrap());
    assert_ne!(g.cast(x, DType::I32).unwrap(), g.cast(x, DType::U32).unwrap());
}

#[test]
fn literals_differ_by_bits_type_and_shape() {
    let g = &mut Graph::default();
    let zero = g.scalar(0_f32).unwrap();
    assert_eq!(zero, g.scalar(0_f32).unwrap());
    assert_ne!(zero, g.scalar(-0_f32).unwrap());
    assert_ne!(zero, g.scalar(0_u32).unwrap());
    let [wide, tall] = [[2, 3], [3, 2]].map(|dims| g.literal(0_f32.into(), shape(&dims)).unwrap());
    assert_ne!(wide, tall);
}

#[test]
fn variables_and_targets_are_never_merged() {
    let g = &mut Graph::default();
    let x = data(g, &[3]);
    assert_ne!(g.variable(x).unwrap(), g.variable(x).unwrap());
    assert_ne!(g.shared(x).unwrap(), g.shared(x).unwrap());
}

/// Few operands and many users fill the operands' slots, so that most nodes go to the table.
#[test]
fn both_ways_of_recording_agree_with_a_map_as_nodes_come_and_go() {
    let g = &mut Graph::default();
    let leaves: Vec<NodeId> = (0..5).map(|_| data(g, &[3])).collect();
    leaves.iter().for_each(|&leaf| g.hold(leaf));
    let mut random = fastrand::Rng::with_seed(1);
    let mut held: HashMap<(Binary, NodeId, NodeId), NodeId> = HashMap::new();
    for _ in 0..5000 {
        let op = [Binary::Add, Binary::Sub, Binary::Mul][random.usize(..3)];
        let [a, b] = [(); 2].map(|()| leaves[random.usize(..leaves.len())]);
        let fast = random.bool().then(|| g.hold_elementwise(Op::Binary(op), [a, b])).flatten();
        let id = fast.unwrap_or_else(|| g.binary(op, a, b).map(|id| keep(g, id)).unwrap());
        assert_eq!((&g[id].op, g[id].args.as_slice()), (&Op::Binary(op), &[a, b][..]));

        if let Some(earlier) = held.insert((op, a, b), id) {
            assert_eq!(id, earlier);
            g.let_go(earlier);
        }
        if random.bool() {
            held.remove(&(op, a, b));
            if random.bool() { g.let_go(id) } else { _ = g.let_go_briefly(id) }
        }
        g.end_call();
        assert_eq!(g.len(), leaves.len() + held.len());
    }
}

#[test]
fn a_frozen_function_does_not_find_an_older_node() {
    let g = &mut Graph::default();
    let x = data(g, &[3]);
    let outside = sin(g, x);
    g.begin_freezing().unwrap();
    let inside = sin(g, x);
    assert_ne!(inside, outside);
    assert_eq!(inside, sin(g, x));
}
