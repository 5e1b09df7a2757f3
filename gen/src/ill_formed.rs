//! One deliberate error, which a compiler must refuse and not hang on or compile.

use hlslsmith_hlsl::feature::{Construct, Subject};
use hlslsmith_hlsl::syntax::{Expr, ExprKind, Stmt, Type, Variable};

use crate::frame::INPUT_BASE;
use crate::generator::Generator;

impl Generator<'_> {
    /// A statement that is an error wherever it stands in `main`.
    pub fn faulty_statement(&mut self) -> Option<Stmt> {
        let ty = self.some_numeric();
        let name = self.fresh_name("faulty");
        let base = Expr::name(INPUT_BASE);
        Some(match self.choices.below(6) {
            0 => Variable::new(ty, name, Some(Expr::name("undeclared"))).into(),
            1 => Expr::assign(None, Expr::uint(1), base).into(),
            2 => Variable::new(
                Type::Array { element: Box::new(ty.into()), length: None },
                name,
                None,
            )
            .into(),
            _ => {
                let (mut array, mut items) =
                    (Type::array(ty.into(), 0), ExprKind::List(Vec::new()));
                let mut subject = Subject::from(ty).array();
                let outer = self.choices.below(4);
                if outer > 0 {
                    (array, subject) = (Type::array(array, outer), subject.array());
                    items = ExprKind::List(vec![items.into(); outer as usize]);
                }
                self.permit(Construct::EmptyArray, subject)?;
                Variable::new(array, name, self.choices.percent(70).then(|| items.into())).into()
            }
        })
    }
}
