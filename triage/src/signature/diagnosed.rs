//! The constructs that a compiler's diagnostics point at.

use hlslsmith_harness::compiler::Kind;
use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::feature::features;
use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::syntax::visit::Visit;

use crate::signature::trigger::Trigger;
use hlslsmith_difftest::front_end;

/// For each error in `log`, the features of the innermost node at its place.
pub fn diagnosed(kind: Kind, case: &Case, log: &str) -> Vec<Trigger> {
    let Ok((program, checked)) = front_end(case) else { return Vec::new() };
    let mut nodes = Nodes(Vec::new());
    nodes.program(&program);
    let features = features(&program, &checked);
    let at_place = |offset: usize| {
        let spans = nodes.0.iter().filter_map(|node| Some((node.id, node.span?.range())));
        let (innermost, _) =
            spans.filter(|(_, span)| span.contains(&offset)).min_by_key(|(_, span)| span.len())?;
        let own = features.iter().filter(|(id, _)| *id == innermost).map(|&(_, feature)| feature);
        Some(Trigger::of(own)).filter(|trigger| !trigger.is_empty())
    };
    kind.error_offsets(&case.source, log).into_iter().filter_map(at_place).collect()
}

struct Nodes(Vec<Node>);

impl Visit<'_> for Nodes {
    fn node(&mut self, node: &Node) {
        self.0.push(*node);
    }
}

#[cfg(test)]
mod tests {
    use hlslsmith_hlsl::case::{Flags, Pipeline};

    use super::*;

    #[test]
    fn an_error_names_the_operator_that_it_points_at() {
        let source = "void f(int2x2 m, int a) {\n  m = m % (a + 1);\n}";
        let case = Case::new(source, Flags::default(), Pipeline::new(Vec::new()));
        for (kind, log) in [Kind::Clang, Kind::Slang, Kind::Glslang].into_iter().zip([
            "source.hlsl:2:9: error: invalid operands\nsource.hlsl:2:14: note: here\nsource.hlsl:9:1: error: x",
            "warning[E1]: x\n --> source.hlsl:2:14\nerror[E2]: no overload\n --> source.hlsl:2:9",
            "ERROR: source.hlsl:2: '%' : wrong operand types\nERROR: source.hlsl:2: '+' : Expected",
        ]) {
            let names: Vec<_> = diagnosed(kind, &case, log).iter().map(Trigger::names).collect();
            assert_eq!(names, [["binary-with-scalar(%) int matrix2x2 *"]], "{log}");
        }
    }
}
