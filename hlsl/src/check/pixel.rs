//! What only some stages may do. Only compute shaders are interpreted, so the typed tree keeps no
//! more of a pixel shader's own operations than their operands and types.

use super::call::no_overload;
use super::convert::converted;
use super::{Checker, Result};
use crate::case::ShaderStage;
use crate::numeric::Scalar;
use crate::syntax::Node;
use crate::typed::{DERIVATIVES, Expr, StmtKind, Type};

impl Checker<'_> {
    pub(super) fn require_stage(&self, stage: ShaderStage, what: &str, node: Node) -> Result<()> {
        if self.out.dialect.stage != stage {
            unsupported!(node, "{what} outside a {stage} shader");
        }
        Ok(())
    }

    pub(super) fn discard(&self, node: Node) -> Result<StmtKind> {
        self.require_stage(ShaderStage::Pixel, "`discard`", node)?;
        Ok(StmtKind::Block(Vec::new()))
    }

    pub(super) fn is_pixel_function(name: &str) -> bool {
        name == "clip" || DERIVATIVES.contains(&name)
    }

    pub(super) fn pixel_function(&self, name: &str, given: &[Expr], node: Node) -> Result<Expr> {
        self.require_stage(ShaderStage::Pixel, &format!("`{name}`"), node)?;
        let [operand] = given else { return no_overload(name, given, node) };
        let is_single = |it: Scalar| it.is_float() && it != Scalar::Double;
        if !operand.ty.numeric().is_some_and(|it| is_single(it.scalar)) {
            unsupported!(node, "`{name}` of {}", operand.ty);
        }
        let ty = if name == "clip" { Type::Void } else { operand.ty.clone() };
        Ok(Expr { node, ..super::buffer::loaded(converted(operand.clone(), &ty, false)) })
    }
}
