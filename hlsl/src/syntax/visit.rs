//! The one traversal of the tree, in source order: [`Visit`] reads and [`VisitMut`] edits.
//!
//! Override a method to act on a kind of node, and call its `walk_` twin to go on below it.

use super::*;

macro_rules! visitor {
    ($name:ident, [$($tree:lifetime)?], $($mutable:ident)?) => {
        // A reader may keep what it sees for `'tree`. An editor may not, so there it is unused.
        pub trait $name<'tree> {
            fn node(&mut self, _node: &$($tree)? $($mutable)? Node) {}

            fn program(&mut self, program: &$($tree)? $($mutable)? Program) {
                self.declarations(&$($mutable)? program.declarations);
            }

            /// The contents of a program, namespace, struct or `cbuffer`.
            #[allow(clippy::ptr_arg, reason = "an editor adds and removes declarations")]
            fn declarations(&mut self, declarations: &$($tree)? $($mutable)? Vec<Declaration>) {
                for declaration in declarations {
                    self.declaration(declaration);
                }
            }

            fn declaration(&mut self, declaration: &$($tree)? $($mutable)? Declaration) {
                self.walk_declaration(declaration);
            }

            fn function(&mut self, function: &$($tree)? $($mutable)? Function) {
                self.walk_function(function);
            }

            fn variable(&mut self, variable: &$($tree)? $($mutable)? Variable) {
                self.walk_variable(variable);
            }

            fn block(&mut self, block: &$($tree)? $($mutable)? Block) {
                self.walk_block(block);
            }

            fn stmt(&mut self, stmt: &$($tree)? $($mutable)? Stmt) {
                self.walk_stmt(stmt);
            }

            fn expr(&mut self, expr: &$($tree)? $($mutable)? Expr) {
                self.walk_expr(expr);
            }

            fn ty(&mut self, ty: &$($tree)? $($mutable)? Type) {
                self.walk_ty(ty);
            }

            /// A use of a name; the name that a declaration introduces is not visited.
            fn path(&mut self, path: &$($tree)? $($mutable)? Path) {
                self.walk_path(path);
            }

            fn attribute(&mut self, attribute: &$($tree)? $($mutable)? Attribute) {
                for argument in &$($mutable)? attribute.arguments {
                    self.expr(argument);
                }
            }

            fn walk_declaration(&mut self, declaration: &$($tree)? $($mutable)? Declaration) {
                match declaration {
                    Declaration::Variable(variable) => self.variable(variable),
                    Declaration::Function(function) => self.function(function),
                    Declaration::Struct(Struct { node, bases, members, .. }) => {
                        self.node(node);
                        for base in bases {
                            self.ty(base);
                        }
                        self.declarations(members);
                    }
                    Declaration::Enum(Enum { node, underlying, enumerators, .. }) => {
                        self.node(node);
                        if let Some(underlying) = underlying {
                            self.ty(underlying);
                        }
                        for Enumerator { value, .. } in enumerators {
                            if let Some(value) = value {
                                self.expr(value);
                            }
                        }
                    }
                    Declaration::Typedef(Typedef { node, ty, .. }) => {
                        self.node(node);
                        self.ty(ty);
                    }
                    Declaration::Namespace(Namespace { node, declarations, .. }) => {
                        self.node(node);
                        self.declarations(declarations);
                    }
                    Declaration::ConstantBuffer(ConstantBuffer { node, attributes, members, .. }) => {
                        self.node(node);
                        for attribute in attributes {
                            self.attribute(attribute);
                        }
                        self.declarations(members);
                    }
                }
            }

            fn walk_function(&mut self, function: &$($tree)? $($mutable)? Function) {
                let Function { node, attributes, result, parameters, body, .. } = function;
                self.node(node);
                for attribute in attributes {
                    self.attribute(attribute);
                }
                self.ty(result);
                for parameter in parameters {
                    self.variable(parameter);
                }
                if let Some(body) = body {
                    self.block(body);
                }
            }

            fn walk_variable(&mut self, variable: &$($tree)? $($mutable)? Variable) {
                let Variable { node, attributes, ty, annotations, initializer, .. } = variable;
                self.node(node);
                for attribute in attributes {
                    self.attribute(attribute);
                }
                self.ty(ty);
                for annotation in annotations {
                    if let Annotation::Bits(width) = annotation {
                        self.expr(width);
                    }
                }
                if let Some(initializer) = initializer {
                    self.expr(initializer);
                }
            }

            fn walk_block(&mut self, block: &$($tree)? $($mutable)? Block) {
                for stmt in block {
                    self.stmt(stmt);
                }
            }

            fn walk_stmt(&mut self, stmt: &$($tree)? $($mutable)? Stmt) {
                let Stmt { node, attributes, kind } = stmt;
                self.node(node);
                for attribute in attributes {
                    self.attribute(attribute);
                }
                match kind {
                    StmtKind::Variable(variable) => self.variable(variable),
                    StmtKind::Declaration(declaration) => self.declaration(declaration),
                    StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => self.expr(expr),
                    StmtKind::Block(block) => self.block(block),
                    StmtKind::If { condition, then, otherwise } => {
                        self.expr(condition);
                        self.block(then);
                        self.block(otherwise);
                    }
                    StmtKind::Switch { selector, arms } => {
                        self.expr(selector);
                        for SwitchArm { label, body } in arms {
                            if let Some(label) = label {
                                self.expr(label);
                            }
                            self.block(body);
                        }
                    }
                    StmtKind::For { init, condition, step, body } => {
                        self.block(init);
                        for expr in [condition, step].into_iter().flatten() {
                            self.expr(expr);
                        }
                        self.block(body);
                    }
                    StmtKind::While { condition, body } => {
                        self.expr(condition);
                        self.block(body);
                    }
                    StmtKind::DoWhile { body, condition } => {
                        self.block(body);
                        self.expr(condition);
                    }
                    StmtKind::Break | StmtKind::Continue | StmtKind::Discard => {}
                    StmtKind::Return(None) => {}
                }
            }

            fn walk_expr(&mut self, expr: &$($tree)? $($mutable)? Expr) {
                let Expr { node, kind } = expr;
                self.node(node);
                match kind {
                    ExprKind::Literal(_) | ExprKind::String(_) => {}
                    ExprKind::Name(path) => self.path(path),
                    ExprKind::Unary { operand, .. }
                    | ExprKind::Step { target: operand, .. }
                    | ExprKind::Member { object: operand, .. }
                    | ExprKind::SizeOf(operand) => self.expr(operand),
                    ExprKind::Binary { left, right, .. }
                    | ExprKind::Assign { target: left, value: right, .. }
                    | ExprKind::Index { object: left, index: right } => {
                        self.expr(left);
                        self.expr(right);
                    }
                    ExprKind::Conditional { condition, then, otherwise } => {
                        self.expr(condition);
                        self.expr(then);
                        self.expr(otherwise);
                    }
                    ExprKind::Cast { ty, operand } => {
                        self.ty(ty);
                        self.expr(operand);
                    }
                    ExprKind::Construct { ty, arguments } => {
                        self.ty(ty);
                        self.walk_exprs(arguments);
                    }
                    ExprKind::Call { function, arguments } => {
                        self.path(function);
                        self.walk_exprs(arguments);
                    }
                    ExprKind::MethodCall { object, method, arguments } => {
                        self.expr(object);
                        self.path(method);
                        self.walk_exprs(arguments);
                    }
                    ExprKind::List(elements) => self.walk_exprs(elements),
                    ExprKind::SizeOfType(ty) => self.ty(ty),
                }
            }

            fn walk_exprs(&mut self, exprs: &$($tree)? $($mutable)? [Expr]) {
                for expr in exprs {
                    self.expr(expr);
                }
            }

            fn walk_ty(&mut self, ty: &$($tree)? $($mutable)? Type) {
                match ty {
                    Type::Void | Type::Numeric(_) => {}
                    Type::Named(path) => self.path(path),
                    Type::Array { element, length } => {
                        self.ty(element);
                        if let Some(length) = length {
                            self.expr(length);
                        }
                    }
                }
            }

            fn walk_path(&mut self, path: &$($tree)? $($mutable)? Path) {
                for argument in &$($mutable)? path.arguments {
                    match argument {
                        TemplateArgument::Type(ty) | TemplateArgument::Oriented(_, ty) => self.ty(ty),
                        TemplateArgument::Value(value) => self.expr(value),
                    }
                }
            }
        }
    };
}

visitor!(Visit, ['tree],);
visitor!(VisitMut, [], mut);
