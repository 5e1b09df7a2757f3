//! Edits to the order of statements and to the control flow around them.

use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::*;

use super::editor::{Editor, pick};
use super::sites::{Local, Statement};

/// One that declares nothing and is no jump, so that the rest can do without it.
pub fn is_action(site: &Statement) -> bool {
    use StmtKind::*;
    !matches!(site.stmt.kind, Variable(_) | Declaration(_) | Return(_) | Break | Continue)
}

pub fn delete(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(is_action)?;
    editor.replace_statement(site.stmt, Block::new())
}

pub fn duplicate(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(is_action)?;
    let next = editor
        .statement(|next| next.owner == site.owner && next.stmt.node.id >= site.stmt.node.id)?;
    editor.insert_before(next.stmt, site.stmt.clone())
}

pub fn relocate(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(is_action)?;
    let next = editor.statement(|next| next.owner == site.owner)?;
    editor.insert_before(next.stmt, Stmt { node: Node::default(), ..site.stmt.clone() })?;
    editor.replace_statement(site.stmt, Block::new())
}

pub fn add_assignment(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(|site| !site.scope.is_empty())?;
    let assignment = assignment(editor, &site.scope)?;
    editor.insert_before(site.stmt, assignment)
}

pub fn in_branch(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(is_action)?;
    let condition = editor.condition(Shape::Scalar, &site.scope);
    let otherwise = alternative(editor, &site);
    let mut branch =
        Stmt::from(StmtKind::If { condition, then: vec![site.stmt.clone()], otherwise });
    let hint = editor.choices.one_of([None, None, Some("branch"), Some("flatten")]);
    branch.attributes.extend(hint.map(|hint| Attribute::new(hint, Vec::new())));
    editor.replace_statement(site.stmt, vec![branch])
}

pub fn in_loop(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(is_action)?;
    let counter = editor.fresh_name("turn");
    let mut body = vec![site.stmt.clone()];
    if let Some(jump) =
        editor.choices.pick(&[None, Some(StmtKind::Break), Some(StmtKind::Continue)])?
    {
        let condition = editor.condition(Shape::Scalar, &site.scope);
        body.push(
            StmtKind::If { condition, then: vec![jump.into()], otherwise: Block::new() }.into(),
        );
        editor.choices.shuffle(&mut body);
    }
    let turns = match editor.choices.percent(50) {
        true => Expr::uint(editor.choices.between(1, 3)),
        false => Expr::binary(BinaryOp::Add, below_four(editor, &site.scope), Expr::uint(1)),
    };
    let repeat = StmtKind::For {
        init: vec![Variable::new(Scalar::Uint, &counter, Some(Expr::uint(0))).into()],
        condition: Some(Expr::binary(BinaryOp::Less, Expr::name(&counter), turns)),
        step: Some(
            ExprKind::Step { op: StepOp::PreIncrement, target: Expr::name(counter).into() }.into(),
        ),
        body,
    };
    editor.replace_statement(site.stmt, vec![repeat.into()])
}

pub fn in_switch(editor: &mut Editor) -> Option<()> {
    let site = editor.statement(is_action)?;
    let mut first = alternative(editor, &site);
    first.extend(editor.choices.percent(50).then(|| StmtKind::Break.into()));
    let arms = vec![
        SwitchArm { label: Some(Expr::uint(editor.choices.below(4))), body: first },
        SwitchArm { label: None, body: vec![site.stmt.clone(), StmtKind::Break.into()] },
    ];
    let selector = below_four(editor, &site.scope);
    editor.replace_statement(site.stmt, vec![StmtKind::Switch { selector, arms }.into()])
}

fn below_four(editor: &mut Editor, scope: &[Local]) -> Expr {
    Expr::binary(BinaryOp::BitAnd, editor.new_value(Scalar::Uint.into(), scope), Expr::uint(3))
}

/// What runs in place of a statement: another assignment, and perhaps the statement after all.
fn alternative(editor: &mut Editor, site: &Statement) -> Block {
    let again = editor.choices.percent(50).then(|| site.stmt.clone());
    assignment(editor, &site.scope).into_iter().chain(again).collect()
}

fn assignment(editor: &mut Editor, scope: &[Local]) -> Option<Stmt> {
    let target = pick(editor.choices, scope, |local| local.is_writable())?;
    let op = (target.ty.scalar != Scalar::Bool).then(|| editor.arithmetic(target.ty.scalar));
    Some(Expr::assign(op, target.expr(), editor.new_value(target.ty, scope)).into())
}
