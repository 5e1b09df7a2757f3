//! The two plain buffers through which edits bring values in and out.
//!
//! An edit writes [`input`] or [`output`], and gets a slot, and if need be a buffer, when applied.

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::visit::{Visit, VisitMut};
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::{self, Checked};

use super::edit::Draft;
use super::nodes::{self, EachExpr, Nodes};
use super::specimen::Specimen;

const INPUT: &str = "$input";
const OUTPUT: &str = "$output";
pub(super) const WORD: usize = 4;

/// A new element of the input buffer that holds `word`.
pub(super) fn input(word: u32) -> Expr {
    Expr::name(INPUT).at(Expr::count(word))
}

/// A new element of the output buffer.
pub(super) fn output() -> Expr {
    Expr::name(OUTPUT).at(Expr::count(0))
}

/// A structured buffer of `int` or `uint`.
pub(super) struct Port {
    pub declaration: NodeId,
    name: String,
    pub scalar: Scalar,
    /// An index into the pipeline's resources.
    pub resource: usize,
    is_written: bool,
}

#[derive(Default)]
pub(super) struct Frame {
    pub ports: Vec<Port>,
}

pub(super) fn position(pipeline: &Pipeline, resource: &typed::Resource) -> Option<usize> {
    resource.supplier(pipeline)
}

/// Takes out of the pipeline what the program no longer declares.
pub(super) fn drop_unused_buffers(checked: &Checked, pipeline: &mut Pipeline) {
    let used: Vec<_> = checked.resources.iter().filter_map(|it| position(pipeline, it)).collect();
    let mut is_used = (0..).map(|index| used.contains(&index));
    pipeline.resources.retain(|_| is_used.next() == Some(true));
}

impl Frame {
    pub fn of(specimen: &Specimen) -> Self {
        let all = specimen.nodes();
        let written = specimen.written(&all);
        let port = |resource: &typed::Resource| {
            let typed::Type::Resource(ty) = specimen.type_of(resource.node)? else { return None };
            let structured = [ResourceKind::StructuredBuffer, ResourceKind::RWStructuredBuffer];
            let scalar =
                [Scalar::Int, Scalar::Uint].into_iter().find(|&it| ty.element == it.into());
            Some(Port {
                declaration: resource.node.id,
                name: resource.name.clone(),
                scalar: scalar.filter(|_| structured.contains(&ty.kind))?,
                resource: position(&specimen.case.pipeline, resource)?,
                is_written: written.contains(&resource.node.id),
            })
        };
        Self { ports: specimen.checked.resources.iter().filter_map(port).collect() }
    }

    pub fn port(&self, is_written: bool) -> Option<&Port> {
        self.ports.iter().find(|port| port.is_written == is_written)
    }

    /// The type of an [`input`].
    pub fn word(&self) -> Scalar {
        self.port(false).or(self.port(true)).map_or(Scalar::Uint, |port| port.scalar)
    }

    /// The buffer and the index in `In[i]` or `Out[i]`.
    pub fn element<'e>(&self, expr: &'e Expr) -> Option<(&Port, &'e Expr)> {
        let ExprKind::Index { object, index } = &expr.kind else { return None };
        let ExprKind::Name(path) = &object.kind else { return None };
        Some((self.ports.iter().find(|port| port.name == path.name)?, index))
    }

    /// Whether it is like `In[3]`.
    pub fn is_input(&self, expr: &Expr) -> bool {
        self.element(expr)
            .is_some_and(|(port, index)| !port.is_written && nodes::integer(index).is_some())
    }

    /// Gives each [`input`] and [`output`] its place.
    pub fn allocate(&self, draft: &mut Draft) {
        for (placeholder, name, is_written) in [(OUTPUT, "Out", true), (INPUT, "In", false)] {
            let all = Nodes::of(|all| all.program(&draft.program));
            if !all.paths.iter().any(|path| path.name == placeholder) {
                continue;
            }
            let (name, resource) = match self.port(is_written) {
                Some(port) => (port.name.clone(), port.resource),
                None => add_buffer(draft, name, self.word()),
            };
            let bytes = &mut draft.pipeline.resources[resource].buffer.data[0];
            EachExpr(|expr: &mut Expr| {
                if let ExprKind::Index { object, index } = &expr.kind
                    && matches!(&object.kind, ExprKind::Name(path) if path.name == placeholder)
                {
                    let slot = bytes.len() / WORD;
                    bytes.extend(nodes::integer(index).unwrap_or(0).to_le_bytes());
                    *expr = Expr::name(&name).at(Expr::count(slot as u32));
                }
            })
            .program(&mut draft.program);
        }
    }
}

/// Declares and binds an empty buffer. Returns its name and its index in the pipeline.
fn add_buffer(
    Draft { program, pipeline }: &mut Draft,
    name: &str,
    word: Scalar,
) -> (String, usize) {
    let mut name = name.to_string();
    let resources = &mut pipeline.resources;
    let declared = program.declarations.iter().map(|declaration| nodes::identify(declaration).1);
    let taken: Vec<_> = declared.chain(resources.iter().map(|it| &*it.buffer.name)).collect();
    while taken.contains(&&*name) {
        name += "put";
    }
    let is_taken = |slot| {
        let mut bindings = resources.iter().map(|resource| resource.binding);
        bindings.any(|it| it.binding == slot || it.register == slot || it.counter == Some(slot))
    };
    let slot = (0..).find(|&slot| !is_taken(slot)).unwrap_or_default();
    let kind = ResourceKind::RWStructuredBuffer;
    let arguments = vec![TemplateArgument::Type(word.into())];
    let ty = Type::Named(Path { arguments, ..Path::new(kind.to_string()) });
    let mut variable = Variable::new(ty, &name, None);
    variable.annotations.push(Annotation::Register { class: 'u', slot, space: 0 });
    program.declarations.insert(0, Declaration::Variable(variable));
    let format = if word == Scalar::Int { Format::Int32 } else { Format::UInt32 };
    let buffer = Buffer { stride: Some(WORD as u32), ..Buffer::of_words(&name, format, &[]) };
    resources.push(Resource { kind, binding: Binding::slot(slot), buffer });
    (name, resources.len() - 1)
}
