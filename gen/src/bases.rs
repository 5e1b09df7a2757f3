//! Structs with several bases.
//!
//! Only clang takes them, and it does not mean to: its lists, casts and buffer layouts follow the
//! first base alone. So they are used only as C++ would use them, by field and by base.

use hlslsmith_hlsl::feature::{Construct, Part, ShapeClass, Subject};
use hlslsmith_hlsl::syntax::{Block, Declaration, Expr, Variable};
use hlslsmith_hlsl::typed::Type;

use crate::generator::{Generator, require};
use crate::goal::ROOMY;
use crate::types::{Home, MAX_COMPONENTS, named_fields};

impl Generator<'_> {
    /// Fills an object field by field, and then copies out each base and each field of its own.
    pub fn object_with_two_bases(&mut self) -> Option<Block> {
        use Construct::*;
        require(self.is_outermost() && self.has_room())?;
        let conversion = [ReshapeFrom(ShapeClass::Struct), ImplicitConversion];
        let uses = [SeveralBases, Local, Uninitialised, Write(Part::Field), Read(Part::Field)];
        self.permit_all([&uses[..], &conversion].concat(), Subject::STRUCT)?;
        let bases = vec![self.plain_base()?, self.plain_base()?];
        let (ty, declaration) = self.derived_struct(bases, Home::Private)?;
        let Type::Struct(structure) = &ty else { return None };
        require(ty.components() <= MAX_COMPONENTS)?;
        self.declarations.push(Declaration::Struct(declaration));

        let name = self.fresh_name("s");
        let object = || Expr::name(&name);
        let mut block = vec![Variable::new(self.spell(&ty), &name, None).into()];
        for field in named_fields(structure) {
            self.permit(Assign, &field.ty)?;
            let value = self.value(&field.ty, ROOMY, 1)?;
            block.push(Expr::assign(None, object().member(&field.name), value).into());
        }
        for field in &structure.fields {
            let part = if field.is_base { object() } else { object().member(&field.name) };
            block.push(self.declare(field.ty.clone(), ROOMY, &[], Some(part))?.into());
        }
        Some(block)
    }

    /// A new struct with no base, so that nothing is inherited twice.
    fn plain_base(&mut self) -> Option<Type> {
        let (ty, declaration) = self.derived_struct(Vec::new(), Home::Private)?;
        self.declarations.push(Declaration::Struct(declaration));
        Some(ty)
    }
}
