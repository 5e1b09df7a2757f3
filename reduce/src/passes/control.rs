//! Replaces a branch by an arm, and a loop by one iteration or by the plainest loop.

use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use super::copy::Copier;
use crate::edit::Edit;
use crate::plain::{self, Source};
use crate::specimen::Specimen;
use crate::{frame, nodes};

/// Enough for a value to be carried round more than once.
const ITERATIONS: u32 = 3;

type Forms = Vec<(String, Block)>;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for stmt in &all.stmts {
        let forms = match &stmt.kind {
            StmtKind::Block(block) => vec![("flat".into(), block.clone())],
            StmtKind::If { condition, then, otherwise } => {
                branch(specimen, condition, then, otherwise)
            }
            StmtKind::Switch { selector, arms } => switch(specimen, stmt, selector, arms),
            StmtKind::For { init, body, .. } => peeled(&at_run_time(specimen, init), body),
            StmtKind::While { body, .. } | StmtKind::DoWhile { body, .. } => {
                let counted = ("for".into(), vec![counted(specimen, stmt, None, body)]);
                [peeled(&Block::new(), body), vec![counted]].concat()
            }
            _ => continue,
        };
        let edit =
            |(label, block)| Edit::stmt(stmt, label, Copier::lift(specimen, &all, stmt, block));
        edits.extend(forms.into_iter().map(edit));
    }
    edits
}

/// Gives a `for` loop the header of [`counted`], and tests a `do` loop at the top.
pub fn plain_loops(specimen: &Specimen) -> Vec<Edit> {
    let edit = |stmt: &&Stmt| {
        let plain = match &stmt.kind {
            StmtKind::DoWhile { body, condition } => {
                StmtKind::While { condition: condition.clone(), body: body.clone() }.into()
            }
            StmtKind::For { init, condition, step, body } => {
                let counter = match &init[..] {
                    [Stmt { kind: StmtKind::Variable(it), .. }] => Some(&*it.name.name),
                    _ => None,
                };
                let is_plain = counter.zip(condition.as_ref()).is_some_and(|(name, condition)| {
                    matches!(&condition.kind, ExprKind::Binary { op: BinaryOp::Less, left, .. }
                        if **left == Expr::name(name))
                        && *step == Some(increment(name))
                });
                (!is_plain).then(|| counted(specimen, stmt, counter, body))?
            }
            _ => return None,
        };
        Some(Edit::stmt(stmt, "", vec![Stmt { attributes: stmt.attributes.clone(), ..plain }]))
    };
    specimen.nodes().stmts.iter().filter_map(edit).collect()
}

fn increment(name: &str) -> Expr {
    ExprKind::Step { op: StepOp::PostIncrement, target: Box::new(Expr::name(name)) }.into()
}

fn when(condition: Expr, then: Block) -> Stmt {
    StmtKind::If { condition, then, otherwise: Block::new() }.into()
}

/// The blocks that are not empty, those that ran first.
fn arms<'a>(specimen: &Specimen, mut arms: Vec<(String, &'a Block)>) -> Vec<(String, &'a Block)> {
    arms.retain(|(_, block)| !block.is_empty());
    arms.sort_by_key(|(_, block)| !specimen.reached(block[0].node));
    arms
}

fn branch(specimen: &Specimen, condition: &Expr, then: &Block, otherwise: &Block) -> Forms {
    let arms = arms(specimen, vec![("then".into(), then), ("else".into(), otherwise)]);
    let mut forms: Forms = arms.into_iter().map(|(label, block)| (label, block.clone())).collect();
    if then.is_empty() {
        let ran = otherwise.first().is_some_and(|first| specimen.reached(first.node));
        forms.push(("if".into(), vec![when(frame::input(ran.into()), otherwise.clone())]));
        forms.push(("swap".into(), vec![when(condition.clone(), otherwise.clone())]));
    }
    forms
}

fn switch(specimen: &Specimen, stmt: &Stmt, selector: &Expr, all: &[SwitchArm]) -> Forms {
    let label = |arm: &SwitchArm| arm.label.as_ref().map_or("default".into(), Expr::to_string);
    let bodies: Vec<_> = all.iter().map(|arm| without_jumps(&arm.body, false)).collect();
    let arms = arms(specimen, all.iter().map(label).zip(&bodies).collect());
    let mut forms: Forms =
        arms.iter().map(|(label, body)| (label.clone(), (*body).clone())).collect();
    if let [(_, first), others @ ..] = &arms[..]
        && others.len() < 2
    {
        let otherwise = others.first().map_or(Block::new(), |(_, second)| (*second).clone());
        let branch = StmtKind::If { condition: frame::input(1), then: (*first).clone(), otherwise };
        forms.push(("if".into(), vec![branch.into()]));
    }
    for (index, arm) in all.iter().enumerate() {
        let arms = [&all[..index], &all[index + 1..]].concat();
        let kind = StmtKind::Switch { selector: selector.clone(), arms };
        let fewer = Stmt { node: stmt.node, attributes: stmt.attributes.clone(), kind };
        forms.push((format!("without {}", label(arm)), vec![fewer]));
    }
    forms
}

fn peeled(init: &Block, body: &Block) -> Forms {
    let once = without_jumps(body, true);
    let guarded = vec![when(frame::input(1), once.clone())];
    vec![
        ("once".into(), [init.clone(), once].concat()),
        ("if".into(), [init.clone(), guarded].concat()),
    ]
}

/// A counter that is no longer stepped must still not be a constant.
fn at_run_time(specimen: &Specimen, init: &Block) -> Block {
    let mut init = init.clone();
    for stmt in &mut init {
        if let StmtKind::Variable(counter) = &mut stmt.kind
            && let Some(ty) = specimen.type_of(counter.node)
            && let Some(first) = counter.initializer.as_mut().filter(|it| specimen.is_plain(it))
            && let Some(value) =
                specimen.plain(ty, &specimen.seen(first).unwrap_or(vec![0]), Source::Inputs)
        {
            *first = value;
        }
    }
    init
}

/// `for (uint i = 0u; i < In[k]; i++) body`, which needs no statement besides the body.
fn counted(specimen: &Specimen, stmt: &Stmt, counter: Option<&str>, body: &Block) -> Stmt {
    let name = counter.map_or(format!("i{}", specimen.lineage(stmt.node.id).0), String::from);
    let word = specimen.frame.word();
    let counter = Variable::new(word, &name, Some(plain::literal(word, 0)));
    let condition = Expr::binary(BinaryOp::Less, Expr::name(&name), frame::input(ITERATIONS));
    let (init, body) = (vec![counter.into()], body.clone());
    StmtKind::For { init, condition: Some(condition), step: Some(increment(&name)), body }.into()
}

/// A body without the jumps that belong to its loop or switch.
fn without_jumps(body: &Block, of_loop: bool) -> Block {
    struct Jumps {
        breaks: bool,
        continues: bool,
    }
    impl VisitMut<'_> for Jumps {
        fn block(&mut self, block: &mut Block) {
            block.retain(|stmt| match stmt.kind {
                StmtKind::Break => !self.breaks,
                StmtKind::Continue => !self.continues,
                _ => true,
            });
            for stmt in block.iter_mut().filter(|stmt| !nodes::is_loop(stmt)) {
                let breaks = self.breaks && !matches!(stmt.kind, StmtKind::Switch { .. });
                Jumps { breaks, ..*self }.stmt(stmt);
            }
        }
    }
    let mut body = body.clone();
    Jumps { breaks: true, continues: of_loop }.block(&mut body);
    body
}
