//! What a reduced program is made of, each part in words and ranked by how much it tells.
//!
//! Reduction has tried to take out everything that is left, so the fault needs all of it. What is
//! least ordinary tells most, and more so if the passing twin lacks it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use hlslsmith_hlsl::feature::{Construct, Feature, Part, ShapeClass, features};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::Checked;

use super::flow::Nest;
use super::nouns::Nouns;
use super::sketch::{operands, sketch};
use crate::signature::trigger::Trigger;

type Rank = u8;

const CARRIER: Rank = 1;
const TYPED_CARRIER: Rank = 2;
const ARITHMETIC: Rank = 3;
const SETTING: Rank = 4;
const ACCESS: Rank = 5;
const STRONG: Rank = 6;
const LACKED_BY_TWIN: Rank = 3;
const POINTED_AT: Rank = 10;

/// What is known of the fault besides its program.
pub(super) struct Clues {
    pub twin: Option<(Program, Checked)>,
    /// The byte at which the compiler's first error points.
    pub error: Option<usize>,
    pub is_of_flow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Code,
    Flow,
    Declaration,
}

#[derive(Clone)]
pub(super) struct Need {
    pub kind: Kind,
    pub text: String,
    /// What the code works on.
    pub nouns: Vec<String>,
    /// Of code that is a whole statement, and changes a part of a variable.
    pub write: Option<Span>,
    rank: Rank,
    /// How many telling things it holds, which settles ties.
    weight: usize,
}

impl Need {
    /// Whether it is worth naming beside a better one. A declaration says little without its use.
    pub fn adds_to(&self, first: &Self) -> bool {
        match (first.kind, self.kind) {
            (Kind::Flow, Kind::Flow) => false,
            (Kind::Declaration, Kind::Code) => self.rank >= ACCESS,
            _ if self.text.contains(&first.text) => self.rank >= ARITHMETIC,
            _ => self.rank >= STRONG,
        }
    }
}

/// The most telling comes first.
pub(super) fn needs(program: &Program, checked: &Checked, clues: &Clues) -> Vec<Need> {
    let outline = |feature: Feature| (feature.construct, feature.element, feature.shape);
    let of_twin: Option<HashSet<_>> = clues.twin.as_ref().map(|(program, checked)| {
        features(program, checked).into_iter().map(|(_, feature)| outline(feature)).collect()
    });
    let mut ranked: HashMap<NodeId, Vec<Ranked>> = HashMap::new();
    for (node, feature) in features(program, checked) {
        let own = rank(feature);
        let is_lacked =
            own > 0 && of_twin.as_ref().is_some_and(|it| !it.contains(&outline(feature)));
        let rank = own + if is_lacked { LACKED_BY_TWIN } else { 0 };
        ranked.entry(node).or_default().push(Ranked { construct: feature.construct, own, rank });
    }
    let nouns = Nouns::of(program, checked);
    let (nest, needs) = Default::default();
    let mut collector = Collector { checked, clues, ranked, nouns, nest, needs };
    collector.program(program);
    collector.needs.sort_by_key(|need| Reverse((need.rank, need.kind == Kind::Code, need.weight)));
    collector.needs
}

#[derive(Clone, Copy)]
struct Ranked {
    construct: Construct,
    /// Whatever the twin has.
    own: Rank,
    rank: Rank,
}

fn rank(feature: Feature) -> Rank {
    use Construct::*;
    let is_scalar = feature.shape == ShapeClass::Scalar;
    let is_word = matches!(feature.element, Some(Scalar::Int | Scalar::Uint));
    let is_aggregate = feature.shape >= ShapeClass::Array;
    match feature.construct {
        Constructor | Stage(_) => 0,
        StageInput | StageOutput => TYPED_CARRIER,
        _ if Trigger::of([feature]).is_empty() => 0,
        Assign if is_aggregate => ACCESS,
        InitialiserList if feature.shape > ShapeClass::Array => ARITHMETIC,
        _ if !Trigger::carriers(&[feature]).is_empty() => {
            if is_word {
                CARRIER
            } else {
                TYPED_CARRIER
            }
        }
        Carried | Merged | Resource(_) | Uninitialised | ZeroInitialiser => CARRIER,
        ConvertFrom(_) | Store(_) if is_scalar => TYPED_CARRIER,
        Binary(_) | Compound(_) | Step(_) | ComparisonAsNumber | SideEffect
            if is_scalar && is_word =>
        {
            ARITHMETIC
        }
        If | IfElse | For | While | DoWhile | Switch | StaticGlobal | StaticConstGlobal
        | Uniform | ConstLocal | Prototype | Typedef | Namespace | Method | Parameter(_) => SETTING,
        Load(_)
        | Store(_)
        | Splat
        | Write(Part::Index | Part::Element | Part::Field)
        | Break(_)
        | Continue(_)
        | Return(_) => ACCESS,
        _ => STRONG,
    }
}

struct Collector<'a> {
    checked: &'a Checked,
    clues: &'a Clues,
    ranked: HashMap<NodeId, Vec<Ranked>>,
    nouns: Nouns<'a>,
    nest: Nest,
    needs: Vec<Need>,
}

impl Collector<'_> {
    fn of(&self, node: Node) -> impl Iterator<Item = Ranked> + use<> {
        self.ranked.get(&node.id).cloned().into_iter().flatten()
    }

    /// Of the expression and all that is in it.
    fn within(&self, expr: &Expr) -> Vec<Ranked> {
        let inner = operands(expr).into_iter().flat_map(|operand| self.within(operand));
        self.of(expr.node).chain(inner).collect()
    }

    /// The least part of the expression that holds all that tells.
    fn core<'e>(&self, expr: &'e Expr, tells: &dyn Fn(Ranked) -> bool) -> &'e Expr {
        let holds = |expr: &&Expr| self.within(expr).into_iter().any(tells);
        let holders: Vec<_> = operands(expr).into_iter().filter(holds).collect();
        match (&expr.kind, &holders[..]) {
            _ if self.of(expr.node).any(tells) => expr,
            (ExprKind::Assign { target, .. } | ExprKind::Step { target, .. }, _)
                if holds(&&**target) =>
            {
                expr
            }
            (ExprKind::Member { .. } | ExprKind::Index { .. }, [_])
                if self.nouns.is_place(expr) =>
            {
                expr
            }
            (_, [only]) => self.core(only, tells),
            _ => expr,
        }
    }

    fn bonus(&self, node: Node) -> Rank {
        let place = node.span.zip(self.clues.error);
        if place.is_some_and(|(span, error)| span.range().contains(&error)) {
            POINTED_AT
        } else {
            0
        }
    }

    fn add(&mut self, kind: Kind, text: String, rank: Rank, weight: usize) {
        self.needs.push(Need { kind, text, nouns: Vec::new(), write: None, rank, weight });
    }

    fn whole_expression(&mut self, whole: &Expr, declared: Option<&Variable>) {
        let all = self.within(whole);
        let best = all.iter().map(|it| it.rank).max().unwrap_or(0);
        let own = all.iter().map(|it| it.own).max().unwrap_or(0);
        if own == 0 || self.nest.is_in_header() && own <= ARITHMETIC {
            return;
        }
        let least = own.min(ARITHMETIC);
        let core = self.core(whole, &|it| it.own >= least);
        let rank = best + self.bonus(declared.map_or(whole.node, |it| it.node));
        let weight = all.iter().filter(|it| it.own >= ARITHMETIC).count();
        if let Some(text) = self.nouns.in_place_of(core, declared) {
            return self.add(Kind::Declaration, text, rank, weight);
        }
        let is_write = match &core.kind {
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => {
                !self.nouns.is_in_resource(target)
            }
            _ => false,
        };
        let write = core.node.span.filter(|_| is_write && core.node.id == whole.node.id);
        let (text, nouns) = sketch(core, self.checked, &self.nouns);
        self.needs.push(Need { kind: Kind::Code, text, nouns, write, rank, weight });
    }

    fn declared(&mut self, node: Node, variable: Option<&Variable>) {
        for Ranked { construct, rank, .. } in self.of(node).filter(|it| it.own > 0) {
            if let Some(text) = self.nouns.declaration(node.id, construct, variable) {
                self.add(Kind::Declaration, text, rank, 0);
            }
        }
    }
}

impl<'tree> Visit<'tree> for Collector<'_> {
    fn declaration(&mut self, declaration: &'tree Declaration) {
        match declaration {
            Declaration::Function(Function { node, .. })
            | Declaration::Struct(Struct { node, .. })
            | Declaration::Enum(Enum { node, .. })
            | Declaration::Typedef(Typedef { node, .. })
            | Declaration::Namespace(Namespace { node, .. }) => self.declared(*node, None),
            Declaration::Variable(_) | Declaration::ConstantBuffer(_) => {}
        }
        self.walk_declaration(declaration);
    }

    fn variable(&mut self, variable: &'tree Variable) {
        self.declared(variable.node, Some(variable));
        variable.initializer.iter().for_each(|it| self.whole_expression(it, Some(variable)));
    }

    fn stmt(&mut self, stmt: &'tree Stmt) {
        let own = self.of(stmt.node).map(|it| it.rank).max().unwrap_or(0);
        self.nest.enter(stmt, own);
        if let Some((text, rank, weight)) = self.nest.innermost().filter(|_| own > 0) {
            let bonus = if self.clues.is_of_flow { POINTED_AT } else { 0 };
            self.add(Kind::Flow, text, rank + bonus, weight);
        }
        self.walk_stmt(stmt);
        self.nest.leave();
    }

    fn expr(&mut self, expr: &'tree Expr) {
        self.whole_expression(expr, None);
    }

    fn ty(&mut self, _: &'tree Type) {}

    fn attribute(&mut self, _: &'tree Attribute) {}
}
