//! Scans, sorts and matrix products against their definitions.

use super::job::{Random, bits_of, download, same, upload};
use super::reductions::AXES;
use super::reference::join;
use super::{Subject, cpus, subjects};
use crate::backend::Options;
use crate::dtype::{DType, Scalar};
use crate::ir::{Axis, Collective};
use crate::math::fold;
use crate::op::{Binary, Combine};

const TYPES: [DType; 6] = [DType::F32, DType::U32, DType::F64, DType::I32, DType::I64, DType::U64];

pub fn run(
    subject: &mut Subject,
    work: Collective,
    dtype: DType,
    inputs: &[&[u64]],
    len: usize,
) -> Vec<Scalar> {
    let device = &mut *subject.device;
    let result = if matches!(work, Collective::Argsort { .. }) { DType::U32 } else { dtype };
    let inputs: Vec<_> = inputs.iter().map(|bits| upload(device, dtype, bits)).collect();
    let output = device.allocate(result, len).unwrap();
    device.collective(work, &inputs.iter().collect::<Vec<_>>(), &output).unwrap();
    download(device, &output).into_iter().map(|bits| Scalar { dtype: result, bits }).collect()
}

fn check(
    subjects: &mut [Subject],
    work: Collective,
    dtype: DType,
    inputs: &[&[u64]],
    expected: &[u64],
) {
    for subject in subjects {
        let actual = run(subject, work, dtype, inputs, expected.len());
        for (index, (&got, &bits)) in actual.iter().zip(expected).enumerate() {
            let (name, wanted) = (&subject.name, Scalar { bits, ..got });
            assert!(
                same(got, wanted) || (got.to_f64() == 0.0 && wanted.to_f64() == 0.0),
                "{work:?} of {dtype} on {name}: element {index} is {got}, not {wanted}"
            );
        }
    }
}

#[test]
fn scans() {
    let (mut subjects, mut random) = (subjects(), Random(7));
    for [outer, length, inner] in AXES.into_iter().chain([[2, 150_000, 1]]) {
        for reverse in [false, true] {
            let (axis, len) = (Axis { outer, length, inner }, outer * length * inner);
            let dtype = random.pick(&TYPES);
            let combine = random.pick(&[
                Combine::Add,
                Combine::Add,
                Combine::Mul,
                Combine::Min,
                Combine::Max,
            ]);
            let input = match combine {
                _ if dtype.is_integer() => {
                    random.values(dtype, len).iter().map(|it| it | 1).collect()
                }
                Combine::Add => random.whole_numbers(dtype, 50, len),
                Combine::Mul => bits_of(dtype, (0..len).map(|_| random.pick(&[1.0, -1.0]))),
                _ => random.values(dtype, len),
            };
            let mut expected = input.clone();
            let mirror = |at| if reverse { len - 1 - at } else { at };
            for at in (0..len).filter(|at| at / inner % length > 0) {
                expected[mirror(at)] =
                    join(combine, dtype, expected[mirror(at - inner)], input[mirror(at)]);
            }
            check(
                &mut subjects,
                Collective::Scan { combine, axis, reverse },
                dtype,
                &[&input],
                &expected,
            );
        }
    }
}

#[test]
fn argsorts() {
    let (mut subjects, mut random) = (subjects(), Random(8));
    let shapes = [(1, 1), (300, 2), (7, 100), (3, 1025), (1, 5000), (1, 40_001)];
    for (dtype, (rows, length)) in
        TYPES.into_iter().chain([DType::F64, DType::F32]).zip(shapes.into_iter().cycle().skip(2))
    {
        let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        let choices = [bits_of(dtype, special), random.values(dtype, 40)].concat();
        let input: Vec<_> = (0..rows * length).map(|_| random.pick(&choices)).collect();
        let expected = input.chunks(length).flat_map(|row| {
            let value = |at: u64| Scalar { dtype, bits: row[at as usize] };
            let is_nan = |at| value(at).to_f64().is_nan();
            let less = |a, b| fold::binary(Binary::Lt, value(a), value(b)).bits;
            let mut order: Vec<_> = (0..length as u64).collect();
            order.sort_by(|&a, &b| is_nan(a).cmp(&is_nan(b)).then(less(b, a).cmp(&less(a, b))));
            order
        });
        let expected: Vec<_> = expected.collect();
        check(&mut subjects, Collective::Argsort { rows, length }, dtype, &[&input], &expected);
    }
}

fn check_product(
    subjects: &mut [Subject],
    work: Collective,
    dtype: DType,
    [left, right]: [&[u64]; 2],
) {
    let Collective::MatMul { batch, rows, depth, columns, transposed, chain, .. } = work else {
        unreachable!()
    };
    let expected = (0..batch * rows * columns).map(|at| {
        let (pair, row, column) = (at / (rows * columns), at / columns % rows, at % columns);
        (0..depth).fold(0, |sum, k| {
            let a =
                pair * rows * depth + if transposed[0] { k * rows + row } else { row * depth + k };
            let b = pair * depth * columns
                + if transposed[1] { column * depth + k } else { k * columns + column };
            let [a, b] = [left[a], right[b]].map(|bits| Scalar { dtype, bits });
            let product = fold::binary(if chain { Binary::Chain } else { Binary::Mul }, a, b);
            join(Combine::Add, dtype, sum, product.bits)
        })
    });
    check(subjects, work, dtype, &[left, right], &expected.collect::<Vec<_>>());
}

#[test]
fn matrix_products() {
    let (mut subjects, mut random) = (subjects(), Random(9));
    let shapes = [
        [1, 1, 1, 1],
        [50, 3, 3, 3],
        [1, 400, 64, 64],
        [2, 7, 2100, 17],
        [1, 13, 65, 131],
        [1, 4, 18_000, 17],
    ];
    let mut types = [DType::F32].into_iter().chain(TYPES).cycle();
    for [batch, rows, depth, columns] in shapes {
        for transposed in [[false, false], [false, true], [true, false], [true, true]] {
            let dtype = types.next().unwrap();
            let [left, right] = [rows, columns].map(|side| match dtype.is_float() {
                true => random.whole_numbers(dtype, 9, batch * side * depth),
                false => random.values(dtype, batch * side * depth),
            });
            let work = Collective::MatMul {
                batch,
                rows,
                depth,
                columns,
                transposed,
                chain: false,
                halves: false,
            };
            check_product(&mut subjects, work, dtype, [&left, &right]);
        }
    }
}

#[test]
fn matrix_products_with_a_short_side() {
    let (mut subjects, mut random) = (cpus(&Options::default()), Random(11));
    let shapes = [
        [1, 1, 70, 300],
        [2, 2, 33, 67],
        [1, 3, 9, 5],
        [1, 5, 530, 18],
        [1, 16, 150, 37],
        [1, 1, 9000, 1],
        [1, 1, 4200, 35],
        [1, 37, 1, 70],
        [1, 390, 3, 21],
    ];
    for [batch, short, depth, long] in shapes {
        for (case, dtype) in (0..8).flat_map(|case| [(case, DType::F32), (case, DType::F64)]) {
            let (rows, columns) = if case < 4 { (short, long) } else { (long, short) };
            let transposed = [case & 1 != 0, case & 2 != 0];
            let [left, right] =
                [rows, columns].map(|side| random.whole_numbers(dtype, 9, batch * side * depth));
            let work = Collective::MatMul {
                batch,
                rows,
                depth,
                columns,
                transposed,
                chain: false,
                halves: false,
            };
            check_product(&mut subjects, work, dtype, [&left, &right]);
        }
    }
}

#[test]
fn a_chained_product_takes_zero_times_infinity_as_zero() {
    let (mut subjects, mut random) = (subjects(), Random(10));
    let kinds = [(DType::F32, true), (DType::F64, true), (DType::F32, false)];
    let shapes = [(19, 70, 20), (9, 70, 20), (20, 70, 2), (20, 3, 21)];
    for ((dtype, chain), (rows, depth, columns)) in
        kinds.into_iter().flat_map(|it| shapes.map(|shape| (it, shape)))
    {
        let [left, right] = [rows, columns].map(|side| {
            let mut values = random.whole_numbers(dtype, 1, side * depth);
            for special in bits_of(dtype, [f64::INFINITY, f64::NEG_INFINITY, f64::NAN]) {
                values[random.below(side * depth)] = special;
            }
            values
        });
        let work = Collective::MatMul {
            batch: 1,
            rows,
            depth,
            columns,
            transposed: [false, depth > 3],
            chain,
            halves: false,
        };
        check_product(&mut subjects, work, dtype, [&left, &right]);
    }
}
