//! The features of declarations and statements.

use std::collections::{HashMap, HashSet};

use super::rules::{self, Nesting, Region};
use super::{Access, Construct, Feature, Subject};
use crate::syntax::*;
use crate::typed::{self, Checked, Direction};

/// Every feature of a program, with the node that has it, in the order of the nodes.
pub fn features(program: &Program, checked: &Checked) -> Vec<(NodeId, Feature)> {
    let mut extractor = Extractor {
        checked,
        found: Vec::new(),
        nesting: Nesting::default(),
        depths: HashMap::new(),
        defined: HashSet::new(),
        result: None,
        is_exported: false,
    };
    extractor.declarations(&program.declarations, Owner::Program);
    for varying in checked.stage_entries.iter().flat_map(|entry| &entry.varyings) {
        let construct =
            if varying.is_output { Construct::StageOutput } else { Construct::StageInput };
        extractor.note(varying.node, construct, Subject::from(&varying.ty));
    }
    let mut found = extractor.found;
    found.sort();
    found.dedup();
    found
}

pub(super) struct Extractor<'a> {
    pub checked: &'a Checked,
    found: Vec<(NodeId, Feature)>,
    pub nesting: Nesting,
    /// How deeply nested the declaration of each parameter and non-static local is.
    pub depths: HashMap<NodeId, usize>,
    /// The names of the functions so far.
    defined: HashSet<String>,
    /// Of the function being walked, as is the next.
    result: Option<&'a typed::Type>,
    pub is_exported: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Program,
    Struct,
}

impl<'a> Extractor<'a> {
    pub fn note(&mut self, node: Node, construct: Construct, subject: Subject) {
        self.found.push((node.id, Feature::new(construct, subject, self.nesting.context())));
    }

    pub fn note_if(&mut self, holds: bool, node: Node, construct: Construct, subject: Subject) {
        if holds {
            self.note(node, construct, subject);
        }
    }

    pub fn type_of(&self, node: Node) -> Option<&'a typed::Type> {
        self.checked.type_of(node.id)
    }

    pub fn subject(&self, node: Node) -> Subject {
        self.type_of(node).map_or(Subject::NONE, Subject::from)
    }

    fn is_resource(&self, node: Node) -> bool {
        matches!(self.type_of(node), Some(typed::Type::Resource(_)))
    }

    fn declarations(&mut self, declarations: &[Declaration], owner: Owner) {
        for declaration in declarations {
            self.declaration(declaration, owner);
        }
    }

    fn declaration(&mut self, declaration: &Declaration, owner: Owner) {
        match declaration {
            Declaration::Variable(field) if owner == Owner::Struct => self.field(field),
            Declaration::Variable(global) => self.global(global),
            Declaration::Function(function) => self.function(function, owner),
            Declaration::Struct(Struct { node, template, bases, members, .. }) => {
                self.note_if(!template.is_empty(), *node, Construct::Template, Subject::STRUCT);
                self.note_if(bases.len() == 1, *node, Construct::Base, Subject::STRUCT);
                self.note_if(bases.len() > 1, *node, Construct::SeveralBases, Subject::STRUCT);
                self.declarations(members, Owner::Struct);
            }
            Declaration::Enum(Enum { node, .. }) => {
                self.note(*node, Construct::Enum, Subject::ENUM)
            }
            Declaration::Typedef(Typedef { node, .. }) => {
                self.note(*node, Construct::Typedef, Subject::NONE);
            }
            Declaration::Namespace(Namespace { node, declarations, .. }) => {
                self.note(*node, Construct::Namespace, Subject::NONE);
                self.declarations(declarations, Owner::Program);
            }
            Declaration::ConstantBuffer(ConstantBuffer { members, .. }) => {
                for member in members {
                    if let Declaration::Variable(it) = member {
                        let (is_static, subject) =
                            (it.has(Modifier::Static), self.subject(it.node));
                        self.note_if(is_static, it.node, Construct::StaticInCbuffer, subject);
                    }
                }
                self.declarations(members, Owner::Program);
            }
        }
    }

    fn field(&mut self, field: &Variable) {
        let construct = if field.has(Modifier::Static) {
            Construct::StaticMember
        } else if field.annotations.iter().any(|note| matches!(note, Annotation::Bits(_))) {
            Construct::BitField
        } else {
            Construct::Field
        };
        self.variable(field, [construct].into_iter().chain(rules::orientation(field)));
    }

    fn global(&mut self, global: &Variable) {
        let ty = self.type_of(global.node);
        if let Some(typed::Type::Resource(resource)) = ty.map(typed::Type::innermost) {
            let element = Subject::from(&resource.element);
            self.note(global.node, Construct::Resource(resource.kind), element);
            if let Some(orientation) = rules::element_orientation(&global.ty) {
                self.note(global.node, orientation, element);
            }
            if let Type::Array { length, .. } = &global.ty {
                self.note(global.node, Construct::ResourceArray, element);
                self.note_if(length.is_none(), global.node, Construct::UnboundedArray, element);
            }
        } else if !global.name.scopes.is_empty() {
            self.variable(global, [Construct::OutOfLine]);
        } else if global.has(Modifier::Static) || global.has(Modifier::Groupshared) {
            self.variable(global, rules::declaration(global, self.subject(global.node), false));
        } else {
            self.variable(
                global,
                [Construct::Uniform].into_iter().chain(rules::orientation(global)),
            );
        }
    }

    fn variable(&mut self, variable: &Variable, constructs: impl IntoIterator<Item = Construct>) {
        let subject = self.subject(variable.node);
        for construct in constructs {
            self.note(variable.node, construct, subject);
        }
        let mut ty = &variable.ty;
        while let Type::Array { element, length } = ty {
            let is_empty = length.as_deref() == Some(&Expr::count(0));
            self.note_if(is_empty, variable.node, Construct::EmptyArray, subject);
            ty = element;
        }
        if let Some(initializer) = &variable.initializer {
            self.value_as(initializer, self.type_of(variable.node));
        }
    }

    fn function(&mut self, function: &Function, owner: Owner) {
        let Function { node, name, .. } = function;
        let checked = self.checked;
        let mut patch_functions = checked.stage_entries.iter().filter_map(|it| it.patch_function);
        let is_entry = checked.has_entry(&name.name)
            || patch_functions.any(|it| checked[it].name == name.name);
        let Some(body) = &function.body else {
            let construct = if is_entry { Construct::EntryPrototype } else { Construct::Prototype };
            return self.note(*node, construct, Subject::NONE);
        };
        let kind = if owner == Owner::Struct || !name.scopes.is_empty() {
            Construct::Method
        } else if !function.template.is_empty() {
            Construct::Template
        } else if function.modifiers.contains(&Modifier::Static) {
            Construct::StaticHelper
        } else {
            Construct::ExportedHelper
        };
        let stage = Construct::Stage(checked.dialect.stage);
        self.note_if(checked.stage_entry(&name.name).is_some(), *node, stage, Subject::NONE);
        self.result = self.type_of(*node);
        self.is_exported = kind == Construct::ExportedHelper && !is_entry;
        self.note_if(!is_entry, *node, kind, self.subject(*node));
        self.note_if(self.is_resource(*node), *node, Construct::ResourceResult, Subject::NONE);
        let is_overload = kind != Construct::Method && !self.defined.insert(name.name.clone());
        self.note_if(is_overload, *node, Construct::Overload, Subject::NONE);
        self.note_if(!name.scopes.is_empty(), *node, Construct::OutOfLine, Subject::NONE);
        for parameter in &function.parameters {
            self.depths.insert(parameter.node.id, 0);
            if !is_entry {
                self.parameter(parameter);
            }
        }
        self.block(body);
        self.is_exported = false;
    }

    fn parameter(&mut self, parameter: &Variable) {
        let direction = Direction::of(parameter);
        let constructs = [
            Some(Construct::Parameter(direction)),
            self.is_exported.then_some(Construct::ExportedParameter(direction)),
            parameter.initializer.is_some().then_some(Construct::DefaultArgument),
            self.is_resource(parameter.node).then_some(Construct::ResourceParameter),
        ];
        self.variable(parameter, constructs.into_iter().flatten());
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            self.stmt(stmt);
        }
    }

    fn within(&mut self, region: Region, walk: impl FnOnce(&mut Self)) {
        self.nesting.0.push(region);
        walk(self);
        self.nesting.0.pop();
    }

    fn condition(&mut self, condition: &Expr) {
        self.value_as(condition, Some(&crate::numeric::Scalar::Bool.into()));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let hints = stmt.attributes.iter().filter_map(|hint| match hint.name.as_str() {
            "unroll" => Some(Construct::UnrollHint),
            "loop" => Some(Construct::LoopHint),
            "branch" => Some(Construct::BranchHint),
            "flatten" => Some(Construct::FlattenHint),
            _ => None,
        });
        for construct in hints.chain(self.control(&stmt.kind)).chain(rules::traits(stmt)) {
            self.note(stmt.node, construct, Subject::NONE);
        }
        match &stmt.kind {
            StmtKind::Variable(local) => {
                if !local.has(Modifier::Static) {
                    self.depths.insert(local.node.id, self.nesting.depth());
                }
                let is_resource = self.is_resource(local.node);
                self.note_if(is_resource, local.node, Construct::ResourceLocal, Subject::NONE);
                self.variable(local, rules::declaration(local, self.subject(local.node), true));
            }
            StmtKind::Declaration(declaration) => self.declaration(declaration, Owner::Program),
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Block(block) => self.block(block),
            StmtKind::If { condition, then, otherwise } => {
                self.condition(condition);
                self.within(Region::If, |this| {
                    [then, otherwise].iter().for_each(|b| this.block(b))
                });
            }
            StmtKind::Switch { selector, arms } => {
                self.expr(selector, Access::Read);
                self.within(Region::Switch, |this| arms.iter().for_each(|a| this.block(&a.body)));
            }
            StmtKind::For { init, condition, step, body } => self.within(Region::Loop, |this| {
                this.block(init);
                condition.iter().for_each(|condition| this.condition(condition));
                step.iter().for_each(|step| this.effect(step));
                this.block(body);
            }),
            StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => {
                self.within(Region::Loop, |this| {
                    this.condition(condition);
                    this.block(body);
                });
            }
            StmtKind::Return(Some(value)) => self.value_as(value, self.result),
            StmtKind::Break | StmtKind::Continue | StmtKind::Discard | StmtKind::Return(None) => {}
        }
    }

    /// The construct that a statement of control flow is.
    fn control(&self, kind: &StmtKind) -> Option<Construct> {
        let enclosure = self.nesting.enclosure();
        Some(match kind {
            StmtKind::If { otherwise, .. } if otherwise.is_empty() => Construct::If,
            StmtKind::If { .. } => Construct::IfElse,
            StmtKind::Switch { .. } => Construct::Switch,
            StmtKind::For { .. } => Construct::For,
            StmtKind::While { .. } => Construct::While,
            StmtKind::DoWhile { .. } => Construct::DoWhile,
            // The `break` that ends an arm is part of the switch.
            StmtKind::Break if self.nesting.0.last() == Some(&Region::Switch) => return None,
            StmtKind::Break => Construct::Break(enclosure),
            StmtKind::Continue => Construct::Continue(enclosure),
            StmtKind::Discard => Construct::Discard,
            StmtKind::Return(_) if self.nesting.depth() > 0 => Construct::Return(enclosure),
            _ => return None,
        })
    }
}
