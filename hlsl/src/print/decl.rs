//! Declarations.

use std::fmt::{Display, Formatter, Result};

use super::expr::{at_least, list, split_lengths};
use super::{Lines, join, prefix};
use crate::syntax::*;

impl Lines {
    /// Runs of variables or typedefs stay together; a blank line sets off everything else.
    pub(super) fn declarations(&mut self, declarations: &[Declaration]) {
        use Declaration::{Typedef, Variable};
        for (index, declaration) in declarations.iter().enumerate() {
            match (declarations[..index].last(), declaration) {
                (None, _) | (Some(Variable(_)), Variable(_)) | (Some(Typedef(_)), Typedef(_)) => {}
                _ => self.blank(),
            }
            self.declaration(declaration);
        }
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Variable(variable) => self.line(&format!("{variable};")),
            Declaration::Function(function) => self.function(function),
            Declaration::Struct(Struct { template, class, name, bases, members, .. }) => {
                self.template(template);
                let keyword = if *class { "class" } else { "struct" };
                let colon = if bases.is_empty() { "" } else { " : " };
                self.scope(&format!("{keyword} {name}{colon}{}", join(bases, ", ")), members, ";");
            }
            Declaration::Enum(Enum { scoped, name, underlying, enumerators, .. }) => {
                let head = format!("enum {}{name}", if *scoped { "class " } else { "" });
                let underlying = join(underlying.iter().map(|ty| format!(" : {ty}")), "");
                let enumerators = join(enumerators, ", ");
                self.line(&format!("{}{underlying} {{ {enumerators} }};", head.trim_end()));
            }
            Declaration::Typedef(Typedef { modifiers, ty, name, .. }) => {
                let (element, lengths) = split_lengths(ty);
                self.line(&format!("typedef {}{element} {name}{lengths};", prefix(modifiers)));
            }
            Declaration::Namespace(Namespace { name, declarations, .. }) => {
                self.scope(format!("namespace {name}").trim_end(), declarations, "");
            }
            Declaration::ConstantBuffer(buffer) => {
                let ConstantBuffer { attributes, name, annotations, members, .. } = buffer;
                let head = format!("{}cbuffer {name}{}", prefix(attributes), join(annotations, ""));
                self.scope(&head, members, ";");
            }
        }
    }

    /// Members in braces, on one line if they are a few variables.
    fn scope(&mut self, head: &str, members: &[Declaration], tail: &str) {
        let field = |member: &Declaration| match member {
            Declaration::Variable(variable) => Some(format!("{variable}; ")),
            _ => None,
        };
        let fields: Option<String> = members.iter().map(field).collect();
        let line = fields.map(|fields| format!("{head} {{ {fields}}}{tail}"));
        if let Some(line) = line.filter(|line| self.fits(line)) {
            return self.line(&line);
        }
        self.line(&format!("{head} {{"));
        self.indented(|lines| lines.declarations(members));
        self.line(&format!("}}{tail}"));
    }

    fn template(&mut self, parameters: &[TemplateParameter]) {
        if !parameters.is_empty() {
            self.line(&format!("template <{}>", join(parameters, ", ")));
        }
    }

    fn function(&mut self, function: &Function) {
        let Function { template, attributes, modifiers, result, name, parameters, .. } = function;
        self.template(template);
        if !attributes.is_empty() {
            self.line(&join(attributes, " "));
        }
        let (result, lengths) = split_lengths(result);
        let parameters = join(parameters, ", ");
        let semantic = join(function.semantic.iter().map(|name| format!(" : {name}")), "");
        let head = format!("{}{result} {name}({parameters}){lengths}{semantic}", prefix(modifiers));
        match &function.body {
            Some(body) => self.braced(&head, body, ""),
            None => self.line(&format!("{head};")),
        }
    }
}

/// All of a variable's declaration that follows its type.
pub(super) fn declarator(variable: &Variable) -> String {
    let Variable { ty, name, annotations, initializer, .. } = variable;
    format!("{name}{}{}{}", split_lengths(ty).1, join(annotations, ""), equals(initializer))
}

fn equals(value: &Option<Expr>) -> String {
    join(value.iter().map(|value| format!(" = {}", at_least(Precedence::Assignment, value))), "")
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (attributes, modifiers) = (prefix(&self.attributes), prefix(&self.modifiers));
        let space = if self.name.name.is_empty() { "" } else { " " };
        let element = split_lengths(&self.ty).0;
        write!(f, "{attributes}{modifiers}{element}{space}{}", declarator(self))
    }
}

impl Display for Annotation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(" : ")?;
        match self {
            Self::Semantic(name) => f.write_str(name),
            Self::Register { class, slot, space: 0 } => write!(f, "register({class}{slot})"),
            Self::Register { class, slot, space } => {
                write!(f, "register({class}{slot}, space{space})")
            }
            Self::Space(space) => write!(f, "register(space{space})"),
            Self::PackOffset { register, component } => {
                let component = ["", ".y", ".z", ".w"][usize::from(*component)];
                write!(f, "packoffset(c{register}{component})")
            }
            Self::Bits(width) => at_least(Precedence::LogicalOr, width).fmt(f),
        }
    }
}

impl Display for Attribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { namespace, name, arguments } = self;
        let arguments =
            if arguments.is_empty() { String::new() } else { format!("({})", list(arguments)) };
        match namespace {
            Some(namespace) => write!(f, "[[{namespace}::{name}{arguments}]]"),
            None => write!(f, "[{name}{arguments}]"),
        }
    }
}

impl Display for Enumerator {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}{}", self.name, equals(&self.value))
    }
}

impl Display for TemplateParameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.value_type {
            Some(ty) => write!(f, "{ty} {}", self.name),
            None => write!(f, "typename {}", self.name),
        }
    }
}
