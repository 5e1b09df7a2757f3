//! Makes a compute shader of a reduced shader of another stage. A fault that stays has nothing to
//! do with the stage, and then gets the case and the signature that it has everywhere else.

use hlslsmith_hlsl::case::{Case, Flags, ShaderStage};
use hlslsmith_hlsl::print;
use hlslsmith_hlsl::syntax::visit::{Visit, VisitMut};
use hlslsmith_hlsl::syntax::*;

use super::edit::Change;
use super::judging::Judging;
use super::nodes::{self, Nodes};
use super::passes::signatures::without_result;
use super::plain::{self, Source};
use super::probe::probe;
use super::specimen::Specimen;
use super::{Goal, Judgement};

/// `None` if the fault needs the stage. Either function of a hull shader may hold it.
pub(super) fn as_compute(specimen: &Specimen, judging: &mut Judging) -> Option<Specimen> {
    specimen.checked.stage_entry(&specimen.case.pipeline.entry)?;
    let all = specimen.nodes();
    let entries: Vec<_> = all.functions.iter().filter(|it| specimen.is_entry(it)).collect();
    entries.iter().find_map(|function| {
        let mut draft = specimen.draft();
        draft.apply(&without_result(function, "", |value| probe(specimen, value)).changes);
        let is_it = |it: &&&Function| it.node.id == function.node.id;
        let void = Nodes::of(|all| all.program(&draft.program))
            .functions
            .iter()
            .find(is_it)
            .copied()?
            .clone();
        let others = entries.iter().filter(|it| it.node.id != function.node.id);
        let mut changes: Vec<_> = others.map(|it| Change::Remove(it.node.id)).collect();
        changes.push(Change::Function(function.node.id, Box::new(kernel(specimen, void)?)));
        draft.apply(&changes);
        WithoutSemantics.program(&mut draft.program);
        specimen.frame.allocate(&mut draft);
        draft.pipeline.group_count = [1; 3];
        let profile = ShaderStage::Compute.profile(specimen.case.flags.minor_version()?);
        let flags = Flags { profile, ..specimen.case.flags.clone() };
        let case = Case::new(print(&draft.program), flags, draft.pipeline);
        let compute = Specimen::read(&case, Goal::Compilation).ok()?;
        let fails =
            !judging.must_stop() && matches!(judging.judge(&compute.case), Judgement::Same(_));
        fails.then_some(compute)
    })
}

/// The function with locals for its parameters: inputs come from a buffer, and outputs go to one.
fn kernel(specimen: &Specimen, function: Function) -> Option<Function> {
    let (mut body, mut stores) = (Block::new(), Block::new());
    let all = specimen.nodes();
    for parameter in &function.parameters {
        let Some(&used) = specimen.uses(&all, parameter.node).first() else { continue };
        let ty = specimen.type_of(parameter.node)?;
        let value = specimen.plain(ty, &[], Source::Inputs)?;
        body.push(Variable::new(plain::spelled(ty), &parameter.name.name, Some(value)).into());
        if nodes::is_output(parameter) {
            stores.extend(probe(specimen, used)?);
        }
    }
    body.extend(function.body?.into_iter().chain(stores));
    let threads = Attribute::new("numthreads", vec![Expr::count(1); 3]);
    let kernel = Function::new(Type::Void, &specimen.case.pipeline.entry, Vec::new(), body);
    Some(Function { attributes: vec![threads], ..kernel })
}

struct WithoutSemantics;

impl VisitMut<'_> for WithoutSemantics {
    fn variable(&mut self, variable: &mut Variable) {
        variable.annotations.retain(|it| !matches!(it, Annotation::Semantic(_)));
        variable.modifiers.retain(|it| !it.is_for_an_interface());
    }
}
