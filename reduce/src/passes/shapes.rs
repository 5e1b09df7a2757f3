//! Shrinks vectors, matrices and arrays. Labels describe a twin.

use hlslsmith_hlsl::numeric::Shape::{self, Matrix, Scalar, Vector};

use crate::edit::Edit;
use crate::narrow::Narrowing;
use crate::specimen::Specimen;

/// The plainest extent is 2: compilers treat 1 as a special case, with bugs of its own.
pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    type Map = fn(Shape) -> Shape;
    let shapes: [(&str, Map); 7] = [
        ("with scalars only", |_| Scalar),
        ("with vectors in place of matrices", |shape| match shape {
            Matrix { columns, .. } => Vector(columns),
            other => other,
        }),
        ("with no extent of 1", |shape| match shape {
            Vector(1) => Vector(2),
            Matrix { rows, columns } if rows == 1 || columns == 1 => Matrix { rows: 2, columns: 2 },
            other => other,
        }),
        ("with no more than 2 rows and columns", |shape| at_most(2, 2, shape)),
        ("with no more than 2 rows", |shape| at_most(2, 4, shape)),
        ("with no more than 2 columns", |shape| at_most(4, 2, shape)),
        ("with no more than 3 rows and columns", |shape| at_most(3, 3, shape)),
    ];
    let mut edits = Vec::new();
    let mut add = |label, narrowing: Narrowing| {
        edits.extend(narrowing.apply().map(|draft| Edit::rewrite(label, draft)));
    };
    for (label, shape) in shapes {
        let mut narrowing = Narrowing::of(specimen);
        narrowing.shape = shape;
        add(label, narrowing);
    }
    for (label, length) in [("without arrays", 1), ("with arrays of 2 elements", 2)] {
        let mut narrowing = Narrowing::of(specimen);
        narrowing.max_length = length;
        add(label, narrowing);
    }
    edits
}

fn at_most(most_rows: u8, most_columns: u8, shape: Shape) -> Shape {
    match shape {
        Scalar => Scalar,
        Vector(length) => Vector(length.min(most_columns)),
        Matrix { rows, columns } => {
            Matrix { rows: rows.min(most_rows), columns: columns.min(most_columns) }
        }
    }
}
