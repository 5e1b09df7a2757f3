//! Declarations.

use super::names::Meaning;
use super::variable::Specifiers;
use super::{Parsed, Parser};
use crate::syntax::*;

type Declarations = Vec<Declaration>;

impl Parser<'_> {
    pub(super) fn program(mut self) -> Parsed<Program> {
        let declarations = self.declarations()?;
        if self.at("}") {
            return Err(self.expected("a declaration"));
        }
        Ok(Program { declarations })
    }

    fn declarations(&mut self) -> Parsed<Declarations> {
        let mut declarations = Vec::new();
        while !matches!(self.peek().text, "}" | "") {
            if !self.eat(";") {
                let attributes = self.attributes()?;
                self.declaration(attributes, &mut declarations)?;
            }
        }
        Ok(declarations)
    }

    fn braced_declarations(&mut self) -> Parsed<Declarations> {
        self.expect("{")?;
        let declarations = self.nested(Self::declarations)?;
        self.expect("}")?;
        Ok(declarations)
    }

    fn members(&mut self) -> Parsed<Declarations> {
        let scope = self.names.open();
        let members = self.braced_declarations();
        self.names.close_members(scope);
        members
    }

    pub(super) fn at_type_declaration(&self) -> bool {
        matches!(self.peek().text, "struct" | "class" | "enum" | "typedef" | "using")
    }

    pub(super) fn declaration(
        &mut self,
        attributes: Vec<Attribute>,
        into: &mut Declarations,
    ) -> Parsed<()> {
        match self.peek().text {
            "namespace" => self.namespace(into),
            "cbuffer" => self.constant_buffer(attributes, into),
            "typedef" => self.typedef(into),
            "using" => self.alias(into),
            "template" => self.template(attributes, into),
            "operator" => Err(self.unsupported("a conversion operator")),
            _ => {
                let specifiers = self.specifiers(attributes, into)?;
                self.declarators(specifiers, into)
            }
        }
    }

    /// The function or the variables that follow a type.
    fn declarators(&mut self, specifiers: Specifiers, into: &mut Declarations) -> Parsed<()> {
        let mut more = !self.at(";");
        while more {
            let name =
                if self.at(":") { Path::new("") } else { self.declared_name(Meaning::Value)? };
            if self.at("(") {
                return self.function(Vec::new(), specifiers, name, into);
            }
            into.push(Declaration::Variable(self.variable(specifiers.clone(), name)?));
            more = self.eat(",");
        }
        self.expect(";")
    }

    fn function(
        &mut self,
        template: Vec<TemplateParameter>,
        Specifiers { start, attributes, modifiers, ty }: Specifiers,
        name: Path,
        into: &mut Declarations,
    ) -> Parsed<()> {
        self.scoped(|parser| {
            parser.expect("(")?;
            if parser.ahead(1).text == ")" {
                parser.eat("void");
            }
            let parameters = parser.nested(|parser| parser.separated(")", Self::parameter))?;
            let result = parser.lengths(ty)?;
            let semantic = if parser.eat(":") { Some(parser.name()?.into()) } else { None };
            let node = parser.node(start);
            let body = parser.function_body()?;
            let function = Function {
                node,
                template,
                attributes,
                modifiers,
                result,
                name,
                parameters,
                semantic,
                body,
            };
            into.push(Declaration::Function(function));
            Ok(())
        })
    }

    fn parameter(&mut self) -> Parsed<Variable> {
        let attributes = self.attributes()?;
        let specifiers = self.specifiers(attributes, &mut Vec::new())?;
        let name = self.optional_name()?;
        self.variable(specifiers, name)
    }

    fn function_body(&mut self) -> Parsed<Option<Block>> {
        match self.peek().text {
            "const" => Err(self.unsupported("a `const` method")),
            _ if self.eat(";") => Ok(None),
            _ => self.block().map(Some),
        }
    }

    fn template(&mut self, mut attributes: Vec<Attribute>, into: &mut Declarations) -> Parsed<()> {
        self.advance();
        if !self.eat("<") || self.at(">") {
            return Err(self.unsupported("a template's specialization or explicit instantiation"));
        }
        let scope = self.names.open();
        let template = self.separated(">", Self::template_parameter)?;
        attributes.extend(self.attributes()?);
        let declared = match self.peek().text {
            "using" => return Err(self.unsupported("an alias template")),
            "struct" | "class" => {
                let name = self.ahead(1).text;
                self.structure(template, into)?;
                (name, Meaning::Type)
            }
            _ => {
                let specifiers = self.specifiers(attributes, into)?;
                let name = self.peek().text;
                let path = self.declared_name(Meaning::FunctionTemplate)?;
                if !self.at("(") {
                    return Err(self.unsupported("a template of this kind"));
                }
                self.function(template, specifiers, path, into)?;
                (name, Meaning::FunctionTemplate)
            }
        };
        self.names.close(scope);
        self.names.declare(declared.0, declared.1);
        Ok(())
    }

    fn template_parameter(&mut self) -> Parsed<TemplateParameter> {
        let is_type = self.eat("typename") || self.eat("class");
        let value_type = if is_type { None } else { Some(self.ty()?) };
        let name = self.declared_name(if is_type { Meaning::Type } else { Meaning::Value })?.name;
        if self.at("=") {
            return Err(self.unsupported("a default template argument"));
        }
        Ok(TemplateParameter { name, value_type })
    }

    /// Reads a definition, or a mention such as `struct S` in `struct S s;`.
    pub(super) fn structure(
        &mut self,
        template: Vec<TemplateParameter>,
        into: &mut Declarations,
    ) -> Parsed<Type> {
        let keyword = self.advance();
        let name = if self.at("{") {
            format!("Unnamed{}", self.position())
        } else {
            self.declared_name(Meaning::Type)?.name
        };
        let ty = Type::named(&name);
        let node = self.node(keyword.span);
        let mut bases = Vec::new();
        if self.eat(":") {
            while bases.is_empty() || self.eat(",") {
                self.eat("public");
                bases.push(self.ty()?);
            }
        } else if self.at("<") {
            return Err(self.unsupported("a template's specialization"));
        } else if !self.at("{") {
            return Ok(ty);
        }
        let (class, members) = (keyword.text == "class", self.members()?);
        into.push(Declaration::Struct(Struct { node, template, class, name, bases, members }));
        Ok(ty)
    }

    pub(super) fn enumeration(&mut self, into: &mut Declarations) -> Parsed<Type> {
        let start = self.advance().span;
        let scoped = self.eat("class") || self.eat("struct");
        let named = self.is_name(0);
        let name = if named { self.declared_name(Meaning::Type)?.name } else { String::new() };
        let ty = Type::named(&name);
        let underlying = if self.eat(":") { Some(self.ty()?) } else { None };
        let node = self.node(start);
        if self.eat("{") {
            let enumerators = self.separated("}", |parser| {
                let name = parser.declared_name(Meaning::Value)?.name;
                let value = if parser.eat("=") { Some(parser.value()?) } else { None };
                Ok(Enumerator { name, value })
            })?;
            into.push(Declaration::Enum(Enum { node, scoped, name, underlying, enumerators }));
        }
        if !named && !self.at(";") {
            return Err(self.unsupported("a use of an enum that has no name"));
        }
        Ok(ty)
    }

    fn typedef(&mut self, into: &mut Declarations) -> Parsed<()> {
        self.advance();
        let Specifiers { start, modifiers, ty, .. } = self.specifiers(Vec::new(), into)?;
        loop {
            let name = self.declared_name(Meaning::Type)?.name;
            let (ty, modifiers) = (self.lengths(ty.clone())?, modifiers.clone());
            into.push(Declaration::Typedef(Typedef {
                node: self.node(start),
                modifiers,
                ty,
                name,
            }));
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn alias(&mut self, into: &mut Declarations) -> Parsed<()> {
        if self.ahead(2).text != "=" {
            return Err(self.unsupported("`using`, other than for a type alias"));
        }
        let start = self.advance().span;
        let name = self.declared_name(Meaning::Type)?.name;
        self.expect("=")?;
        let Specifiers { modifiers, ty, .. } =
            self.nested(|parser| parser.specifiers(Vec::new(), into))?;
        let ty = self.lengths(ty)?;
        into.push(Declaration::Typedef(Typedef { node: self.node(start), modifiers, ty, name }));
        self.expect(";")
    }

    fn namespace(&mut self, into: &mut Declarations) -> Parsed<()> {
        let start = self.advance().span;
        let name = if self.at("{") { String::new() } else { self.name()?.into() };
        let (node, declarations) = (self.node(start), self.members()?);
        into.push(Declaration::Namespace(Namespace { node, name, declarations }));
        Ok(())
    }

    fn constant_buffer(
        &mut self,
        attributes: Vec<Attribute>,
        into: &mut Declarations,
    ) -> Parsed<()> {
        let start = self.advance().span;
        let (name, annotations) = (self.name()?.into(), self.annotations()?);
        let (node, members) = (self.node(start), self.braced_declarations()?);
        let buffer = ConstantBuffer { node, attributes, name, annotations, members };
        into.push(Declaration::ConstantBuffer(buffer));
        Ok(())
    }
}
