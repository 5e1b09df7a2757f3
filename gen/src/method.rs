//! Structs with a method, and the call of it.

use hlslsmith_hlsl::feature::{Access, Construct, Subject};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{Block, Declaration, ExprKind, Function, Modifier, Path, Variable};
use hlslsmith_hlsl::typed::Type;

use crate::generator::{Generator, require};
use crate::goal::{Goal, ROOMY, SMALL};
use crate::helper::Signature;
use crate::types::{Home, named_fields};
use crate::variables::{Binding, Residence};

/// What a method adds to its struct, and what is defined after the struct.
#[derive(Default)]
struct Members {
    inside: Vec<Declaration>,
    outside: Vec<Declaration>,
}

impl Generator<'_> {
    /// Declares a struct with a method, makes one, and calls the method.
    pub fn object_with_method(&mut self) -> Option<Block> {
        require(self.is_outermost() && self.has_room())?;
        let (ty, mut structure) = self.new_struct(Home::Private)?;
        require(ty.components() <= 8)?;
        // The struct is declared last, so nothing that needs it may be declared meanwhile.
        let position = self.declarations.len();
        let value = self.initialiser(&ty, ROOMY, 1)?;
        let object = self.declare(ty.clone(), ROOMY, &[], Some(value))?;
        let variable = self.variables.len() - 1;
        self.ledger.reserved |= 1 << variable;
        let signature = self.some_signature()?;
        let arguments = self.arguments(&signature)?;
        self.ledger.reserved &= !(1 << variable);

        let name = self.fresh_name("method");
        let members = self.method(&ty, &name, &signature)?;
        require(self.declarations.len() == position)?;
        structure.members.extend(members.inside);
        self.declarations.push(Declaration::Struct(structure));
        self.declarations.extend(members.outside);
        let receiver = Box::new(self.root(variable, Access::Write)?.expr);
        self.wrote(variable);
        let call = ExprKind::MethodCall { object: receiver, method: Path::new(name), arguments };
        Some([vec![object.into()], self.keep_result(call.into(), signature.result)?].concat())
    }

    fn method(&mut self, owner: &Type, name: &str, signature: &Signature) -> Option<Members> {
        let Type::Struct(structure) = owner else { return None };
        self.permit(Construct::Method, signature.result_subject())?;
        let caller = self.enter_function(signature);
        self.function.sees_globals = false;
        for field in named_fields(structure).into_iter().filter(|field| field.bits.is_none()) {
            let bound =
                self.bind(Binding::new(&field.name, field.ty.clone(), ROOMY, Residence::Lasting))?;
            self.ledger.unread &= !(1 << bound);
        }
        let scoped = |name: &str| Path { scopes: vec![structure.name.clone()], ..Path::new(name) };
        let mut members = Members::default();
        if self.choices.percent(50) {
            let mut constant = self.static_constant(&[Construct::StaticMember])?;
            if self.choices.percent(40) && self.permit(Construct::OutOfLine, Scalar::Int).is_some()
            {
                let (name, modifiers) = (scoped(&constant.name.name), vec![Modifier::Const]);
                members.outside.push(Declaration::Variable(Variable {
                    name,
                    modifiers,
                    ..constant.clone()
                }));
                constant.initializer = None;
            }
            members.inside.push(Declaration::Variable(constant));
        }
        let mut method = self.function_body(name, signature)?;
        self.leave_function(caller);
        if self.may_declare(Construct::OutOfLine)
            && self.permit(Construct::Prototype, Subject::NONE).is_some()
        {
            members
                .outside
                .push(Declaration::Function(Function { name: scoped(name), ..method.clone() }));
            method.body = None;
        }
        members.inside.push(Declaration::Function(method));
        Some(members)
    }

    /// A `static const int` of a struct or a `cbuffer`, which counts as `constructs`.
    pub fn static_constant(&mut self, constructs: &[Construct]) -> Option<Variable> {
        self.permit_all(constructs.into(), Scalar::Int.into())?;
        let name = self.fresh_name("constant");
        let value = self.literal(Goal::new(Scalar::Int, SMALL))?;
        self.bind(Binding::new(&name, Scalar::Int.into(), SMALL, Residence::Lasting).read_only())?;
        let modifiers = vec![Modifier::Static, Modifier::Const];
        Some(Variable { modifiers, ..Variable::new(Scalar::Int, name, Some(value)) })
    }
}
