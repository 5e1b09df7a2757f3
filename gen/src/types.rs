//! Choosing types, and declaring those that need a name.

use std::sync::Arc;

use hlslsmith_hlsl::feature::{Construct, Subject, rules};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{self, Annotation, Declaration, Expr, Modifier, NodeId, Variable};
use hlslsmith_hlsl::typed::{Component, EnumType, Field, StructType, Type};

use crate::choices::Choices;
use crate::generator::{Generator, require};
use crate::mask::Rules;
use crate::profile::Switch;

/// Every enum has this many enumerators, with the values from 0 up.
pub const ENUMERATORS: u32 = 4;

/// Each component of a variable can cost a line of output.
pub const MAX_COMPONENTS: usize = 18;

/// The few element types and shapes of one program, so that its values often fit each other.
pub struct Palette {
    pub scalars: Vec<Scalar>,
    pub shapes: Vec<Shape>,
}

/// A struct, typedef or template parameter.
#[derive(Clone)]
pub struct NamedType {
    pub name: String,
    pub ty: Type,
}

/// Where values of a type will live.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Private,
    /// Buffers and `groupshared`, where DXC takes only float matrices unless they are `row_major`.
    Memory,
}

impl Palette {
    pub fn choose(choices: &mut Choices, rules: &Rules) -> Self {
        use Scalar::*;
        let optional: [(Switch, &[Scalar]); 8] = [
            (Switch::Bools, &[Bool]),
            (Switch::Signed, &[Int, Int]),
            (Switch::Floats, &[Float, Float]),
            (Switch::SixteenBits, &[Int16, Uint16, Half]),
            (Switch::LongIntegers, &[Int64, Uint64]),
            (Switch::Doubles, &[Double, Double]),
            (Switch::MinimumPrecision, &[Min16Float, Min16Int, Min16Uint]),
            (Switch::Inexact, &[Float, Float]),
        ];
        let mut scalars = vec![Uint, Uint];
        scalars.extend(optional.iter().filter(|row| rules.is_on(row.0)).flat_map(|row| row.1));
        let wanted = rules.wanted.iter().filter_map(|pattern| pattern.element);
        let wanted: Vec<_> = wanted.filter(|element| scalars.contains(element)).collect();
        scalars.extend(wanted.repeat(3));

        // With 16-bit types enabled, the minimum-precision ones are only other names for those.
        scalars.retain(|scalar| !(scalar.is_min_precision() && rules.is_on(Switch::SixteenBits)));

        let least = if rules.is_on(Switch::ThinShapes) { 1 } else { 2 };
        let mut shapes = vec![Shape::Scalar, Shape::Scalar];
        for _ in 0..1 + u32::from(choices.percent(40)) {
            let [mut rows, mut columns] = [(); 2].map(|()| choices.between(least, 4) as u8);
            if rules.is_on(Switch::Vectors) {
                shapes.push(Shape::Vector(columns));
            }
            if rows * columns > 4 && (choices.percent(20) || !rules.is_on(Switch::WideMatrices)) {
                (rows, columns) = (2, 2);
            }
            if rules.is_on(Switch::Matrices) {
                shapes.push(Shape::Matrix { rows, columns });
            }
        }
        Self { scalars, shapes }
    }
}

impl Generator<'_> {
    pub fn some_scalar(&mut self) -> Scalar {
        self.choices.pick(&self.palette.scalars).unwrap_or(Scalar::Uint)
    }

    pub fn some_shape(&mut self) -> Shape {
        self.choices.pick(&self.palette.shapes).unwrap_or(Shape::Scalar)
    }

    /// An element type from the palette, in the given shape.
    pub fn some_numeric_of(&mut self, shape: Shape) -> Numeric {
        let scalar = self.some_scalar();
        let wants_float =
            shape.is_matrix() && !scalar.is_float() && !self.is_on(Switch::NonFloatMatrices);
        Numeric::new(if wants_float { Scalar::Float } else { scalar }, shape)
    }

    pub fn some_numeric(&mut self) -> Numeric {
        let shape = self.some_shape();
        self.some_numeric_of(shape)
    }

    /// Of a variable or parameter.
    pub fn some_type(&mut self, home: Home) -> Option<Type> {
        let ty = if self.sometimes(Switch::Arrays, 22) {
            self.array_type(home)?
        } else if self.sometimes(Switch::Structs, 22) {
            self.struct_type(home)?
        } else if home == Home::Private && self.sometimes(Switch::Enums, 20) {
            self.enum_type()?
        } else {
            self.plain_type(home)?
        };
        require(ty.components() <= MAX_COMPONENTS)?;
        if self.sometimes(Switch::Typedefs, 30) {
            self.attempt(|g| g.typedef(&ty));
        }
        Some(ty)
    }

    fn plain_type(&mut self, home: Home) -> Option<Type> {
        let ty = self.some_numeric();
        let is_storable = ty.scalar.is_float() || !ty.shape.is_matrix();
        require(home == Home::Private || is_storable && !ty.scalar.is_min_precision())?;
        Some(ty.into())
    }

    pub fn array_type(&mut self, home: Home) -> Option<Type> {
        let element = match self.choices.below(10) {
            0..4 if self.is_on(Switch::NestedArrays) => self.array_type(home)?,
            4 if self.is_on(Switch::Structs) => self.struct_type(home)?,
            5..7 => self.plain_type(home)?,
            _ => self.some_scalar().into(),
        };
        require(
            home == Home::Private || !scalars(&element).iter().any(|it| it.is_min_precision()),
        )?;
        let room = (MAX_COMPONENTS / element.components()).min(4) as u32;
        let length = if self.choices.percent(5) { 1 } else { self.choices.between(2, room) };
        Some(Type::array(element, Some(length)))
    }

    /// Gives a type a name, unless it has one.
    pub fn typedef(&mut self, ty: &Type) -> Option<()> {
        if self.name_of(ty).is_some() {
            return Some(());
        }
        self.permit_global(Construct::Typedef, Subject::NONE)?;
        let (name, spelled) = (self.fresh_name("Alias"), self.spell(ty));
        self.types.push(NamedType { name: name.clone(), ty: ty.clone() });
        let typedef =
            syntax::Typedef { node: Default::default(), modifiers: vec![], ty: spelled, name };
        self.declarations.push(Declaration::Typedef(typedef));
        Some(())
    }

    fn enum_type(&mut self) -> Option<Type> {
        self.permit_global(Construct::Enum, Subject::ENUM)?;
        let (name, scoped) = (self.fresh_name("Enum"), self.choices.percent(50));
        let underlying = self.choices.one_of([Scalar::Int, Scalar::Uint]);
        let enumerator =
            |value| syntax::Enumerator { name: format!("{name}_{value}"), value: None };
        self.declarations.push(Declaration::Enum(syntax::Enum {
            node: Default::default(),
            scoped,
            name: name.clone(),
            underlying: Some(underlying.into()),
            enumerators: (0..ENUMERATORS).map(enumerator).collect(),
        }));
        Some(Type::Enum(Arc::new(EnumType { declaration: NodeId(0), name, scoped, underlying })))
    }

    /// One declared earlier, or a new one.
    pub fn struct_type(&mut self, home: Home) -> Option<Type> {
        let earlier = self.types.iter().map(|named| named.ty.clone());
        let structs: Vec<Type> = earlier.filter(|ty| matches!(ty, Type::Struct(_))).collect();
        if home == Home::Private && !structs.is_empty() && self.choices.percent(50) {
            return self.choices.pick(&structs);
        }
        let (ty, declaration) = self.new_struct(home)?;
        self.declarations.push(Declaration::Struct(declaration));
        Some(ty)
    }

    /// A struct whose declaration is not yet in the program.
    pub fn new_struct(&mut self, home: Home) -> Option<(Type, syntax::Struct)> {
        let mut inherited = Vec::new();
        if self.sometimes(Switch::Inheritance, 35) {
            self.permit_global(Construct::Base, Subject::STRUCT)?;
            inherited.push(self.struct_type(home)?);
        }
        let (ty, declaration) = self.derived_struct(inherited, home)?;
        self.types.push(NamedType { name: declaration.name.clone(), ty: ty.clone() });
        Some((ty, declaration))
    }

    /// The same, with the given bases. Nothing else will choose it as a type.
    pub fn derived_struct(
        &mut self,
        inherited: Vec<Type>,
        home: Home,
    ) -> Option<(Type, syntax::Struct)> {
        let bases: Vec<_> = inherited.iter().map(|base| self.spell(base)).collect();
        let as_field = |base| Field { is_base: true, ..field(String::new(), base) };
        let (mut fields, mut members) =
            (Vec::from_iter(inherited.into_iter().map(as_field)), vec![]);
        for _ in 0..self.choices.between(if bases.is_empty() { 2 } else { 1 }, 3) {
            for (field, member) in self.retry(4, |g| g.fields(home))? {
                fields.push(field);
                members.push(Declaration::Variable(member));
            }
        }
        let name = self.fresh_name("Struct");
        let ty = self.structure(name.clone(), fields);
        let node = Default::default();
        Some((ty, syntax::Struct { node, template: vec![], class: false, name, bases, members }))
    }

    fn structure(&self, name: String, mut fields: Vec<Field>) -> Type {
        let mut components = 0;
        for field in &mut fields {
            field.offset = components;
            components += field.ty.components();
        }
        let (id, declaration) = (self.ledger.names as usize, NodeId(0));
        Type::Struct(Arc::new(StructType { id, declaration, name, fields, components }))
    }

    /// The next field of a struct, or a run of bit-fields.
    fn fields(&mut self, home: Home) -> Option<Vec<(Field, Variable)>> {
        if !self.sometimes(Switch::BitFields, if home == Home::Private { 60 } else { 35 }) {
            return Some(vec![self.member(home, Construct::Field)?]);
        }
        let scalar = self.some_scalar();
        let mut width = || self.choices.between(2, 12);
        let widths = match (scalar, home) {
            (Scalar::Bool, Home::Private) => vec![1],
            (Scalar::Int | Scalar::Uint, Home::Private) => vec![width()],
            (Scalar::Int16 | Scalar::Uint16, Home::Private) => vec![width()],
            (Scalar::Int64 | Scalar::Uint64, Home::Private) => vec![5 * width()],
            // The compilers pad a word differently, but agree on one that is full.
            (Scalar::Int | Scalar::Uint, Home::Memory) => {
                let mut widths = vec![width(), width()];
                widths.push(32 - widths[0] - widths[1]);
                self.choices.shuffle(&mut widths);
                widths
            }
            _ => return None,
        };
        self.permit_global(Construct::BitField, scalar)?;
        Some(widths.into_iter().map(|width| self.bit_field(scalar, width)).collect())
    }

    fn bit_field(&mut self, scalar: Scalar, width: u32) -> (Field, Variable) {
        let field =
            Field { bits: Some(width as u8), ..field(self.fresh_name("field"), scalar.into()) };
        let mut member = Variable::new(self.spell(&field.ty), &field.name, None);
        member.annotations.push(Annotation::Bits(Expr::count(width)));
        (field, member)
    }

    /// A field of a struct or a `cbuffer`, which counts as `construct`.
    pub fn member(&mut self, home: Home, construct: Construct) -> Option<(Field, Variable)> {
        let ty = if self.sometimes(Switch::Arrays, 20) {
            self.array_type(home)?
        } else if self.choices.percent(8) {
            self.struct_type(home)?
        } else {
            self.some_numeric().into()
        };
        require(ty.components() <= MAX_COMPONENTS * 2 / 3)?;
        let field = field(self.fresh_name("field"), ty.clone());
        let mut member = Variable::new(self.spell(&ty), &field.name, None);
        self.orient(&mut member, &ty);
        if let Some(Numeric { scalar, shape }) = ty.numeric().filter(|_| home == Home::Memory) {
            require(!scalar.is_min_precision())?;
            if shape.is_matrix() && !scalar.is_float() {
                member.modifiers = vec![Modifier::RowMajor];
            }
        }
        for construct in [construct].into_iter().chain(rules::orientation(&member)) {
            self.permit_global(construct, &ty)?;
        }
        Some((field, member))
    }

    /// Sometimes gives a matrix an orientation of its own.
    pub fn orient(&mut self, variable: &mut Variable, ty: &Type) {
        let is_matrix = matches!(variable.ty, syntax::Type::Numeric(_)) && is_matrix(ty);
        if is_matrix && self.sometimes(Switch::Orientation, 50) {
            variable
                .modifiers
                .push(self.choices.one_of([Modifier::RowMajor, Modifier::ColumnMajor]));
        }
    }

    fn name_of(&self, ty: &Type) -> Option<&str> {
        self.types.iter().rfind(|named| named.ty == *ty).map(|named| named.name.as_str())
    }

    /// How a declaration inside the current function writes a type.
    pub fn spell_here(&self, ty: &Type) -> syntax::Type {
        match &self.function.generic {
            Some(generic) if generic.ty == *ty => syntax::Type::named(&generic.name),
            _ => self.spell(ty),
        }
    }

    /// How a declaration anywhere writes a type.
    pub fn spell(&self, ty: &Type) -> syntax::Type {
        match (self.name_of(ty), ty) {
            (Some(name), _) => syntax::Type::named(name),
            (None, Type::Numeric(numeric)) => (*numeric).into(),
            (None, Type::Array(array)) => {
                syntax::Type::array(self.spell(&array.element), array.length.unwrap_or(0))
            }
            (None, Type::Void) => syntax::Type::Void,
            (None, other) => syntax::Type::named(other.to_string()),
        }
    }
}

fn field(name: String, ty: Type) -> Field {
    Field {
        declaration: NodeId(0),
        name,
        ty,
        offset: 0,
        is_base: false,
        bits: None,
        row_major: false,
        placement: None,
    }
}

/// The value of a bit-field. C++ promotes a narrow one to `int`, and DXC does not.
pub fn unpromoted(field: Expr, ty: &Type) -> Expr {
    match ty.numeric() {
        Some(ty) if !matches!(ty.scalar, Scalar::Int | Scalar::Bool) => field.cast(ty),
        _ => field,
    }
}

pub fn is_aggregate(ty: &Type) -> bool {
    matches!(ty, Type::Array(_) | Type::Struct(_))
}

pub fn is_matrix(ty: &Type) -> bool {
    ty.numeric().is_some_and(|numeric| numeric.shape.is_matrix())
}

/// The fields that can be named on a struct, inherited ones included.
pub fn named_fields(structure: &StructType) -> Vec<&Field> {
    let mut fields = Vec::new();
    for field in &structure.fields {
        match &field.ty {
            Type::Struct(base) if field.is_base => fields.extend(named_fields(base)),
            _ => fields.push(field),
        }
    }
    fields
}

/// The element type of each component, in order.
pub fn scalars(ty: &Type) -> Vec<Scalar> {
    ty.flatten().into_iter().filter_map(Component::scalar).collect()
}

/// A prefix for the name of a variable, which says what it holds.
pub fn prefix(ty: &Type) -> &'static str {
    match ty {
        Type::Array(_) => "a",
        Type::Struct(_) => "s",
        Type::Enum(_) => "e",
        Type::Numeric(Numeric { shape: Shape::Matrix { .. }, .. }) => "m",
        Type::Numeric(Numeric { shape: Shape::Vector(_), .. }) => "v",
        _ => "x",
    }
}
