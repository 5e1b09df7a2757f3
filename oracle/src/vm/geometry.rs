//! Functions of vectors of floats, spelled out as GLSL.std.450 defines them.

use super::arithmetic::{Operation, float};
use super::builder::{Builder, shape_mismatch};
use super::fault::Result;
use super::program::Slot;

type Vector = Vec<Slot>;

fn pairwise(code: &mut Builder, operation: Operation, a: &[Slot], b: &[Slot]) -> Vector {
    a.iter().zip(b).map(|(&a, &b)| code.op(operation, &[a, b])).collect()
}

fn each(code: &mut Builder, operation: Operation, vector: &[Slot], scalar: Slot) -> Vector {
    vector.iter().map(|&component| code.op(operation, &[component, scalar])).collect()
}

/// `a - b * scale`.
fn minus_scaled(code: &mut Builder, a: &[Slot], b: &[Slot], scale: Slot) -> Vector {
    let scaled = each(code, float::MULTIPLY, b, scale);
    pairwise(code, float::SUBTRACT, a, &scaled)
}

fn one_minus(code: &mut Builder, x: Slot) -> Slot {
    let one = code.float(1.0, x.width);
    code.op(float::SUBTRACT, &[one, x])
}

/// A dot product, of integers too.
pub fn sum_of_products(
    code: &mut Builder,
    [add, multiply]: [Operation; 2],
    a: &[Slot],
    b: &[Slot],
) -> Result<Slot> {
    let products = pairwise(code, multiply, a, b);
    code.fold(add, &products)
}

pub fn dot(code: &mut Builder, a: &[Slot], b: &[Slot]) -> Result<Slot> {
    sum_of_products(code, [float::ADD, float::MULTIPLY], a, b)
}

pub fn mix(code: &mut Builder, [x, y, weight]: [Slot; 3]) -> Slot {
    let rest = one_minus(code, weight);
    let parts = [[x, rest], [y, weight]].map(|pair| code.op(float::MULTIPLY, &pair));
    code.op(float::ADD, &parts)
}

pub fn length(code: &mut Builder, x: &[Slot]) -> Result<Slot> {
    let square = dot(code, x, x)?;
    Ok(code.op(float::SQRT, &[square]))
}

pub fn distance(code: &mut Builder, a: &[Slot], b: &[Slot]) -> Result<Slot> {
    let difference = pairwise(code, float::SUBTRACT, a, b);
    length(code, &difference)
}

pub fn normalize(code: &mut Builder, x: &[Slot]) -> Result<Vector> {
    let length = length(code, x)?;
    Ok(each(code, float::DIVIDE, x, length))
}

pub fn cross(code: &mut Builder, a: &[Slot], b: &[Slot]) -> Result<Vector> {
    if (a.len(), b.len()) != (3, 3) {
        return Err(shape_mismatch());
    }
    let component = |(i, j): (usize, usize)| {
        let products = pairwise(code, float::MULTIPLY, &[a[i], a[j]], &[b[j], b[i]]);
        code.op(float::SUBTRACT, &products)
    };
    Ok([(1, 2), (2, 0), (0, 1)].map(component).to_vec())
}

pub fn face_forward(
    code: &mut Builder,
    normal: &[Slot],
    incident: &[Slot],
    reference: &[Slot],
) -> Result<Vector> {
    let along = dot(code, reference, incident)?;
    let facing = code.compare_constant(float::LESS, along, 0);
    let orient = |&component: &Slot| {
        let flipped = code.op(float::NEGATE, &[component]);
        code.select(facing, component, flipped)
    };
    Ok(normal.iter().map(orient).collect())
}

pub fn reflect(code: &mut Builder, incident: &[Slot], normal: &[Slot]) -> Result<Vector> {
    let along = dot(code, normal, incident)?;
    let twice = code.op(float::ADD, &[along, along]);
    Ok(minus_scaled(code, incident, normal, twice))
}

pub fn refract(
    code: &mut Builder,
    incident: &[Slot],
    normal: &[Slot],
    ratio: Slot,
) -> Result<Vector> {
    let cosine = dot(code, normal, incident)?;
    let ratio = code.compute(float::CONVERT, cosine.width, &[ratio]);
    let cosine_squared = code.op(float::MULTIPLY, &[cosine, cosine]);
    let sine_squared = one_minus(code, cosine_squared);
    let bent = code.fold(float::MULTIPLY, &[ratio, ratio, sine_squared])?;
    let k = one_minus(code, bent);
    let root = code.op(float::SQRT, &[k]);
    let scale = code.op(float::MULTIPLY_ADD, &[ratio, cosine, root]);
    let scaled = each(code, float::MULTIPLY, incident, ratio);
    let refracted = minus_scaled(code, &scaled, normal, scale);
    let (reflects, zero) = (code.compare_constant(float::LESS, k, 0), code.constant(0, k.width));
    Ok(refracted.iter().map(|&component| code.select(reflects, zero, component)).collect())
}
