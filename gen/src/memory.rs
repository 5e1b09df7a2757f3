//! Buffers besides those of the frame. Each invocation has an element of its own in them, except
//! in constant buffers and in those that collect atomics.

use hlslsmith_hlsl::case::ResourceKind::{self, *};
use hlslsmith_hlsl::feature::{Construct, Part, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{
    self, BinaryOp, Block, Declaration, Expr, ExprKind, Path, TemplateArgument,
};
use hlslsmith_hlsl::typed::Type;

use crate::frame::{THREAD_ID_TYPE, thread_id};
use crate::generator::{Generator, require};
use crate::goal::{Goal, SMALL};
use crate::pipeline::{register, resource_declaration, slot_of};
use crate::profile::Switch;
use crate::stmt::ROOMY;
use crate::types::Home;
use crate::variables::{Binding, Residence};

const MAX_BUFFERS: usize = 4;

/// What the pipeline must supply for one resource.
pub struct Storage {
    pub name: String,
    pub kind: ResourceKind,
    /// For a byte-address buffer, the type of what one invocation loads or stores.
    pub element: Type,
    /// The size of the numbers in it, as in a [`Goal`].
    pub bits: u32,
    /// The length of an array of resources.
    pub count: Option<u32>,
    pub is_unbounded: bool,
    /// It has one element, and not one for each invocation.
    pub is_common: bool,
}

impl Storage {
    pub fn new(name: String, kind: ResourceKind, element: Type, bits: u32) -> Self {
        Self {
            name,
            kind,
            element,
            bits,
            count: None,
            is_unbounded: false,
            is_common: kind == ConstantBuffer,
        }
    }

    pub fn depends_on_layout(&self) -> bool {
        let is_laid_out =
            matches!(self.kind, StructuredBuffer | RWStructuredBuffer | ConstantBuffer);
        is_laid_out && self.element.numeric().is_none_or(|ty| ty.shape != Shape::Scalar)
    }
}

impl Generator<'_> {
    /// The ban check for a use of the invocation's element of a buffer.
    pub fn permit_buffer(&self, access: Construct, subject: Subject) -> Option<()> {
        if self.function.is_exported {
            self.permit(Construct::ResourceInExportedHelper, Subject::NONE)?;
        }
        self.permit(Construct::Read(Part::Component), THREAD_ID_TYPE)?;
        self.permit(access, subject)
    }

    fn next_slot(&self) -> Option<u32> {
        // An unbounded array takes every register after its own.
        require(self.buffers.len() < MAX_BUFFERS && !self.buffers.iter().any(|b| b.is_unbounded))?;
        Some(slot_of(self.buffers.len()))
    }

    /// Declares a resource, or sometimes an array of them, and gives the one to use.
    pub fn resource(&mut self, mut storage: Storage) -> Option<Expr> {
        let is_raw = matches!(storage.kind, ByteAddressBuffer | RWByteAddressBuffer);
        let element = if is_raw { Scalar::Uint.into() } else { storage.element.clone() };
        self.permit_global(Construct::Resource(storage.kind), &element)?;
        let spelled = (!is_raw).then(|| self.spell(&element));
        let mut declaration =
            resource_declaration(storage.kind, spelled, &storage.name, self.next_slot()?);
        let mut resource = Expr::name(&storage.name);
        // Older releases of DXC have arrays of `RWStructuredBuffer` only behind a flag.
        if !storage.is_common
            && storage.kind != RWStructuredBuffer
            && self.sometimes(Switch::ResourceArrays, 50)
        {
            self.permit_global(Construct::ResourceArray, &element)?;
            let is_unbounded = self.choices.percent(30)
                && self.permit_global(Construct::UnboundedArray, &element).is_some();
            let count = self.choices.between(2, 3);
            let length = (!is_unbounded).then(|| Box::new(Expr::count(count)));
            declaration.ty = syntax::Type::Array { element: Box::new(declaration.ty), length };
            resource = resource.at(Expr::count(self.choices.below(count)));
            (storage.count, storage.is_unbounded) = (Some(count), is_unbounded);
        }
        self.declarations.push(Declaration::Variable(declaration));
        self.buffers.push(storage);
        Some(resource)
    }

    /// The invocation's element becomes a variable like any other.
    pub fn structured_buffer(&mut self) -> Option<()> {
        let element = if self.sometimes(Switch::Structs, 60) {
            self.struct_type(Home::Memory)?
        } else {
            self.some_type(Home::Memory)?
        };
        require(!matches!(element, Type::Array(_)) && element.components() <= 18)?;
        let kind = self.choices.one_of([StructuredBuffer, RWStructuredBuffer, RWStructuredBuffer]);
        let bits = self.some_bits(&element, if kind.is_writable() { ROOMY } else { SMALL });
        let name = self.fresh_name("Data");
        let binding = Binding::new(&name, element.clone(), bits, Residence::Buffer(kind));
        let root = self.resource(Storage::new(name, kind, element, bits))?.at(thread_id());
        let bound = self.bind(Binding { root, is_writable: kind.is_writable(), ..binding })?;
        require(self.could(|g| g.observe(bound)))
    }

    /// A `ConstantBuffer<T>` or a `cbuffer` block, whose contents every function can read.
    pub fn constant_buffer(&mut self) -> Option<()> {
        let (name, first) = (self.fresh_name("Constants"), self.variables.len());
        let uniform =
            |name: &str, ty| Binding::new(name, ty, SMALL, Residence::Lasting).read_only();
        if self.choices.percent(40) {
            let element = self.struct_type(Home::Memory)?;
            self.resource(Storage::new(name.clone(), ConstantBuffer, element.clone(), SMALL))?;
            let residence = Residence::Buffer(ConstantBuffer);
            self.bind(Binding { residence, ..uniform(&name, element) })?;
        } else {
            let mut members = Vec::new();
            for _ in 0..self.choices.between(1, 4) {
                let (field, member) =
                    self.retry(4, |g| g.member(Home::Memory, Construct::Uniform))?;
                self.bind(uniform(&field.name, field.ty))?;
                members.push(Declaration::Variable(member));
            }
            let annotations = vec![register(ConstantBuffer, self.next_slot()?)];
            self.buffers.push(Storage::new(name.clone(), ConstantBuffer, Type::Void, SMALL));
            let (node, attributes) = Default::default();
            let block = syntax::ConstantBuffer { node, attributes, name, annotations, members };
            self.declarations.push(Declaration::ConstantBuffer(block));
        }
        require((first..self.variables.len()).all(|bound| self.could(|g| g.observe(bound))))
    }

    /// A load or a store of a whole texel.
    pub fn typed_buffer_access(&mut self) -> Option<Block> {
        let scalar = self.choices.one_of([Scalar::Uint, Scalar::Int, Scalar::Float]);
        let ty = Numeric::new(
            scalar,
            self.choices.one_of([Shape::Scalar, Shape::Vector(2), Shape::Vector(4)]),
        );
        let kind = self.choices.one_of([Buffer, RWBuffer]);
        let (resource, goal) = self.buffer_of(kind, ty)?;
        let texel = resource.at(thread_id());
        if kind.is_writable() && self.choices.percent(70) {
            self.permit(Construct::Assign, ty)?;
            return Some(vec![Expr::assign(None, texel, self.storable(kind, ty)?).into()]);
        }
        self.permit_buffer(Construct::Load(kind), ty.into())?;
        self.keep_result(texel, Some(goal))
    }

    pub fn byte_buffer_access(&mut self) -> Option<Block> {
        let shape = self.some_shape();
        let is_templated = self.choices.percent(50);
        let ty = if is_templated {
            self.some_numeric_of(shape)
        } else {
            Numeric::new(Scalar::Uint, shape)
        };
        require(!shape.is_matrix() && shape != Shape::Vector(1) && ty.scalar != Scalar::Bool)?;
        require(!ty.scalar.is_min_precision())?;
        let kind = self.choices.one_of([ByteAddressBuffer, RWByteAddressBuffer]);
        let (resource, goal) = self.buffer_of(kind, ty)?;
        let uint = Scalar::Uint.into();
        let stride = Expr::uint(raw_stride(ty));
        let mut arguments =
            vec![self.operate(BinaryOp::Multiply, (thread_id(), uint), (stride, uint))?];
        let stores = kind.is_writable() && self.choices.percent(70);
        if stores {
            arguments.push(self.storable(kind, ty)?);
        } else {
            self.permit_buffer(Construct::Load(kind), ty.into())?;
        }
        let mut method = Path::new(if stores { "Store" } else { "Load" });
        if is_templated {
            method.arguments.push(TemplateArgument::Type(ty.into()));
        } else if shape != Shape::Scalar {
            method.name += &shape.columns().to_string();
        }
        let call = ExprKind::MethodCall { object: Box::new(resource), method, arguments };
        self.keep_result(call.into(), (!stores).then_some(goal))
    }

    /// A new buffer for one statement of `main`, and the goal that its contents meet.
    fn buffer_of(&mut self, kind: ResourceKind, ty: Numeric) -> Option<(Expr, Goal)> {
        require(self.function.call_depth == 0)?;
        let goal = Goal::new(ty, self.some_bits(&ty.into(), SMALL));
        let name = self.fresh_name("Data");
        Some((self.resource(Storage::new(name, kind, ty.into(), goal.bits))?, goal))
    }

    fn storable(&mut self, kind: ResourceKind, ty: Numeric) -> Option<Expr> {
        self.permit_buffer(Construct::Store(kind), ty.into())?;
        if ty.scalar.is_float() { self.non_zero_float(ty, 1) } else { self.expr(Goal::any(ty), 2) }
    }
}

/// The bytes of a byte-address buffer that one invocation owns.
pub fn raw_stride(ty: Numeric) -> u32 {
    (ty.scalar.bits() / 8 * ty.shape.components() as u32).next_multiple_of(4)
}
