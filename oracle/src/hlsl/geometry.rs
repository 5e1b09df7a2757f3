//! The intrinsics in which a component of the result depends on several of an operand.

use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::BinaryOp::{Add, Less, Multiply, Subtract};
use hlslsmith_hlsl::syntax::UnaryOp;
use hlslsmith_hlsl::typed::Intrinsic;

use super::Reason;
use super::number::{Cell, Computed};
use super::rules::Rules;

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub cells: &'a [Cell],
    pub shape: Shape,
}

impl Operand<'_> {
    fn iter(self) -> impl Iterator<Item = Cell> {
        self.cells.iter().copied()
    }

    fn floats(self, t: Scalar) -> impl Iterator<Item = f64> {
        self.iter().map(move |cell| cell.float(t))
    }
}

/// Gives one component of the result, from up to three operands of one element type.
type Function = fn(&mut Rules, Scalar, [Operand; 3], usize) -> Computed;

pub fn function(intrinsic: Intrinsic) -> Option<Function> {
    Some(match intrinsic {
        Intrinsic::Any => |rules, t, [a, ..], _| Ok(Cell::from_bool(count_true(rules, t, a)? > 0)),
        Intrinsic::All => {
            |rules, t, [a, ..], _| Ok(Cell::from_bool(count_true(rules, t, a)? == a.cells.len()))
        }
        Intrinsic::Dot => |rules, t, [a, b, _], _| dot(rules, t, a, b),
        Intrinsic::Mul => product,
        Intrinsic::Transpose => |_, _, [a, ..], index| {
            let (rows, columns) = (usize::from(a.shape.rows()), usize::from(a.shape.columns()));
            Ok(a.cells[index % rows * columns + index / rows])
        },
        Intrinsic::Cross => |rules, t, [a, b, _], index| {
            let (next, last) = ((index + 1) % 3, (index + 2) % 3);
            let forward = rules.binary(Multiply, t, a.cells[next], b.cells[last])?;
            let backward = rules.binary(Multiply, t, a.cells[last], b.cells[next])?;
            rules.binary(Subtract, t, forward, backward)
        },
        Intrinsic::Length => |rules, t, [a, ..], _| rules.approximate(t, length(a.floats(t))),
        Intrinsic::Distance => |rules, t, [a, b, _], _| {
            rules.approximate(t, length(a.floats(t).zip(b.floats(t)).map(|(a, b)| a - b)))
        },
        Intrinsic::Normalize => |rules, t, [a, ..], index| {
            rules.approximate(t, a.cells[index].float(t) / length(a.floats(t)))
        },
        Intrinsic::Reflect => |rules, t, [incident, normal, _], index| {
            let along = 2.0 * real_dot(t, incident, normal) * normal.cells[index].float(t);
            rules.approximate(t, incident.cells[index].float(t) - along)
        },
        Intrinsic::Refract => refract,
        Intrinsic::FaceForward => |rules, t, [normal, incident, reference], index| {
            let facing = dot(rules, t, incident, reference)?;
            let keeps = rules.binary(Less, t, facing, Cell::ZERO)?.is_true();
            rules.unary(if keeps { UnaryOp::Plus } else { UnaryOp::Negate }, t, normal.cells[index])
        },
        Intrinsic::Dst => |rules, t, [a, b, _], index| match index {
            0 => Ok(Cell::small(t, 1)),
            1 => rules.binary(Multiply, t, a.cells[1], b.cells[1]),
            2 => Ok(a.cells[2]),
            _ => Ok(b.cells[3]),
        },
        Intrinsic::Lit => |rules, t, operands, index| {
            let [light, half, power] = operands.map(|operand| operand.cells[0].float(t));
            let specular = if light < 0.0 || half < 0.0 { 0.0 } else { half.powf(power) };
            rules.approximate(t, [1.0, light.max(0.0), specular, 1.0][index])
        },
        Intrinsic::Determinant => |rules, t, [a, ..], _| {
            let columns: Vec<_> = (0..a.shape.columns().into()).collect();
            rules.approximate(t, minor(t, a, &columns))
        },
        Intrinsic::Dot2Add => |rules, t, [a, b, sum], _| {
            // The sum is in `float`, but a device may round each operand and product to `half`.
            a.iter().zip(b.iter()).try_fold(sum.cells[0], |sum, (a, b)| {
                let product = Cell::from_float(Scalar::Float, a.float(t) * b.float(t));
                let is_exact = product.float(Scalar::Float) == a.float(t) * b.float(t);
                let fits = is_exact
                    && [a, b].iter().all(|operand| operand.is_value_of(t, Scalar::Half))
                    && product.is_value_of(Scalar::Float, Scalar::Half);
                rules.require(fits, Reason::InexactFloat)?;
                rules.binary(Add, Scalar::Float, sum, product)
            })
        },
        Intrinsic::AddUint64 => |rules, t, [a, b, _], index| {
            let carries = index % 2 == 1
                && (a.cells[index - 1].bits(t) + b.cells[index - 1].bits(t)) >> 32 != 0;
            let sum = rules.binary(Add, t, a.cells[index], b.cells[index])?;
            rules.binary(Add, t, sum, Cell::from_bool(carries))
        },
        Intrinsic::ColorToBytes => |rules, t, [a, ..], index| {
            let scaled =
                rules.approximate(t, a.cells[[2, 1, 0, 3][index]].float(t) * 255.001953)?;
            rules.convert(t, Scalar::Int, scaled)
        },
        _ => return None,
    })
}

fn count_true(rules: &mut Rules, t: Scalar, a: Operand) -> Result<usize, Reason> {
    a.iter().map(|cell| Ok(usize::from(rules.convert(t, Scalar::Bool, cell)?.is_true()))).sum()
}

fn dot(rules: &mut Rules, t: Scalar, a: Operand, b: Operand) -> Computed {
    sum_of_products(rules, t, a.iter().zip(b.iter()))
}

fn sum_of_products(
    rules: &mut Rules,
    t: Scalar,
    mut pairs: impl Iterator<Item = (Cell, Cell)>,
) -> Computed {
    let (a, b) = pairs.next().expect("every extent is at least 1");
    let first = rules.binary(Multiply, t, a, b)?;
    pairs.try_fold(first, |sum, (a, b)| rules.multiply_add(t, a, b, sum))
}

/// `mul`. A vector is a row on the left and a column on the right.
fn product(rules: &mut Rules, t: Scalar, [a, b, _]: [Operand; 3], index: usize) -> Computed {
    match (a.shape, b.shape) {
        (Shape::Scalar, _) => rules.binary(Multiply, t, a.cells[0], b.cells[index]),
        (_, Shape::Scalar) => rules.binary(Multiply, t, a.cells[index], b.cells[0]),
        _ => {
            let inner = usize::from(a.shape.columns());
            let columns = b.cells.len() / inner;
            let (row, column) = (index / columns, index % columns);
            let pair = |k| (a.cells[row * inner + k], b.cells[k * columns + column]);
            sum_of_products(rules, t, (0..inner).map(pair))
        }
    }
}

fn real_dot(t: Scalar, a: Operand, b: Operand) -> f64 {
    a.floats(t).zip(b.floats(t)).map(|(a, b)| a * b).sum()
}

fn length(components: impl Iterator<Item = f64>) -> f64 {
    components.map(|x| x * x).sum::<f64>().sqrt()
}

fn refract(
    rules: &mut Rules,
    t: Scalar,
    [incident, normal, eta]: [Operand; 3],
    index: usize,
) -> Computed {
    let (cosine, eta) = (real_dot(t, incident, normal), eta.cells[0].float(t));
    let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
    let bent = eta * incident.cells[index].float(t)
        - (eta * cosine + k.sqrt()) * normal.cells[index].float(t);
    rules.approximate(t, if k < 0.0 { 0.0 } else { bent })
}

/// The determinant of the given columns of as many of the last rows.
fn minor(t: Scalar, matrix: Operand, columns: &[usize]) -> f64 {
    if columns.is_empty() {
        return 1.0;
    }
    let size = usize::from(matrix.shape.columns());
    let row = &matrix.cells[(size - columns.len()) * size..];
    let term = |(position, &column): (usize, &usize)| {
        let rest = [&columns[..position], &columns[position + 1..]].concat();
        [1.0, -1.0][position % 2] * row[column].float(t) * minor(t, matrix, &rest)
    };
    columns.iter().enumerate().map(term).sum()
}
