//! Buffers besides those of the frame. Each invocation has an element of its own in them, except
//! in constant buffers and in those that collect atomics.

use hlslsmith_hlsl::case::Flags;
use hlslsmith_hlsl::case::ResourceKind::{self, *};
use hlslsmith_hlsl::feature::{Access, Construct, Part, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{
    self, BinaryOp, Block, Declaration, Expr, ExprKind, Modifier, Path, TemplateArgument,
};
use hlslsmith_hlsl::typed::Intrinsic::NonUniformResourceIndex;
use hlslsmith_hlsl::typed::{Layout, Type};

use crate::frame::{INPUT, THREAD_ID_TYPE, UINT, thread_id};
use crate::generator::{Generator, require};
use crate::goal::{Goal, ROOMY, SMALL};
use crate::helper::Returned;
use crate::pipeline::{register, resource_declaration, slot_of};
use crate::profile::Switch;
use crate::types::{Home, MAX_COMPONENTS, scalars};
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
        let spelled = if is_raw { None } else { Some(self.element_of_resource(&element)?) };
        let mut declaration =
            resource_declaration(storage.kind, spelled, &storage.name, self.next_slot()?);
        let mut resource = Expr::name(&storage.name);
        let is_total = storage.is_common && storage.kind != ConstantBuffer;
        if !is_total && self.sometimes(Switch::ResourceArrays, 50) {
            self.permit_global(Construct::ResourceArray, &element)?;
            let is_unbounded = self.choices.percent(30)
                && self.permit_global(Construct::UnboundedArray, &element).is_some();
            let count = self.choices.between(2, 3);
            let length = (!is_unbounded).then(|| Box::new(Expr::count(count)));
            declaration.ty = syntax::Type::Array { element: Box::new(declaration.ty), length };
            resource = resource.at(self.resource_index(&storage, count));
            (storage.count, storage.is_unbounded) = (Some(count), is_unbounded);
        }
        self.declarations.push(Declaration::Variable(declaration));
        self.buffers.push(storage);
        Some(resource)
    }

    fn element_of_resource(&mut self, element: &Type) -> Option<TemplateArgument> {
        let spelled = self.spell(element);
        let is_matrix = matches!(spelled, syntax::Type::Numeric(it) if it.shape.is_matrix());
        if !is_matrix || !self.sometimes(Switch::Orientation, 60) {
            return Some(TemplateArgument::Type(spelled));
        }
        let (modifier, construct) = self.choices.one_of([
            (Modifier::RowMajor, Construct::RowMajor),
            (Modifier::ColumnMajor, Construct::ColumnMajor),
        ]);
        self.permit_global(construct, element)?;
        Some(TemplateArgument::Oriented(modifier, spelled))
    }

    /// An index into an array of `count` resources, which has one value throughout an invocation.
    fn resource_index(&mut self, storage: &Storage, count: u32) -> Expr {
        let constant = Expr::count(self.choices.below(count));
        self.attempt(|g| {
            // Helpers read constant buffers too, and do not know their invocation.
            require(!storage.is_common && g.sometimes(Switch::RunTimeReads, 70))?;
            g.permit_anywhere(Construct::Read(Part::RunTimeIndex), Subject::NONE.array())?;
            g.permit_anywhere(Construct::Binary(BinaryOp::Remainder), UINT)?;
            let bounded = |value| Expr::binary(BinaryOp::Remainder, value, Expr::uint(count));
            // For typed buffers even a uniform index takes a feature that modules do not declare.
            if !matches!(storage.kind, Buffer | RWBuffer) && g.choices.percent(50) {
                g.permit_anywhere(Construct::Load(RWStructuredBuffer), UINT)?;
                return Some(bounded(Expr::name(INPUT).at(Expr::uint(0))));
            }
            g.permit_anywhere(Construct::Intrinsic(NonUniformResourceIndex), UINT)?;
            Some(Expr::call(NonUniformResourceIndex.to_string(), vec![bounded(thread_id())]))
        })
        .unwrap_or(constant)
    }

    /// The invocation's element becomes a variable like any other.
    pub fn structured_buffer(&mut self) -> Option<()> {
        let element = if self.sometimes(Switch::Structs, 60) {
            self.struct_type(Home::Memory)?
        } else {
            self.some_type(Home::Memory)?
        };
        require(!matches!(element, Type::Array(_)) && element.components() <= MAX_COMPONENTS)?;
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
            let root =
                self.resource(Storage::new(name.clone(), ConstantBuffer, element.clone(), SMALL))?;
            let residence = Residence::Buffer(ConstantBuffer);
            self.bind(Binding { root, residence, ..uniform(&name, element) })?;
        } else {
            let mut members = Vec::new();
            for _ in 0..self.choices.between(1, 4) {
                let (field, member) =
                    self.retry(4, |g| g.member(Home::Memory, Construct::Uniform))?;
                self.bind(uniform(&field.name, field.ty))?;
                members.push(Declaration::Variable(member));
                if self.sometimes(Switch::Constants, 50) {
                    let kinds = [Construct::StaticInCbuffer, Construct::StaticConstGlobal];
                    members.extend(
                        self.attempt(|g| g.static_constant(&kinds)).map(Declaration::Variable),
                    );
                }
            }
            let annotations = vec![register(ConstantBuffer, self.next_slot()?)];
            self.buffers.push(Storage::new(name.clone(), ConstantBuffer, Type::Void, SMALL));
            let (node, attributes) = Default::default();
            let block = syntax::ConstantBuffer { node, attributes, name, annotations, members };
            self.declarations.push(Declaration::ConstantBuffer(block));
        }
        require((first..self.variables.len()).all(|bound| self.could(|g| g.observe(bound))))
    }

    /// A part of a buffer's element with nothing around it, so that it keeps its type in memory.
    pub fn stored_value(&mut self, goal: Goal) -> Option<Expr> {
        require(!self.function.is_folding)?;
        let suits = |own: &Binding| {
            matches!(own.residence, Residence::Buffer(_))
                && (own.bits <= goal.bits || goal.is_any())
        };
        Some(self.place_of(&goal.ty.into(), Access::Read, suits)?.expr)
    }

    /// That, or new inputs.
    pub fn bare_load(&mut self, goal: Goal) -> Option<Expr> {
        self.first_success(
            vec![1, 1],
            |g, way| if way == 0 { g.stored_value(goal) } else { g.load(goal) },
        )
    }

    /// A load or a store of a whole texel.
    pub fn typed_buffer_access(&mut self) -> Option<Block> {
        let scalar = self.choices.one_of([Scalar::Uint, Scalar::Int, Scalar::Float]);
        let shape = self.choices.one_of([Shape::Scalar, Shape::Vector(2), Shape::Vector(4)]);
        let ty = &Numeric::new(scalar, shape).into();
        let kind = self.choices.one_of([Buffer, RWBuffer]);
        let mut block = Block::new();
        let (resource, contents) = self.buffer_of(kind, ty, &mut block)?;
        let texel = resource.at(thread_id());
        if kind.is_writable() && self.choices.percent(70) {
            self.permit(Construct::Assign, ty)?;
            block.push(Expr::assign(None, texel, self.storable(kind, ty)?).into());
        } else {
            self.permit_buffer(Construct::Load(kind), ty.into())?;
            block.extend(self.keep_result(texel, Some(contents))?);
        }
        Some(block)
    }

    pub fn byte_buffer_access(&mut self) -> Option<Block> {
        let is_templated = self.choices.percent(60);
        let ty = if !is_templated {
            let shape = self.some_shape();
            require(!shape.is_matrix() && shape != Shape::Vector(1))?;
            Numeric::new(Scalar::Uint, shape).into()
        } else if self.sometimes(Switch::Structs, 35) {
            self.struct_type(Home::Memory)?
        } else {
            self.some_numeric().into()
        };
        let layout = raw_layout(&ty);
        require(self.has_one_raw_layout(&ty) && layout.disputed.is_none())?;
        let kind = self.choices.one_of([ByteAddressBuffer, RWByteAddressBuffer]);
        let mut block = Block::new();
        let (resource, contents) = self.buffer_of(kind, &ty, &mut block)?;
        let stride = Expr::uint(layout.stride);
        let mut arguments =
            vec![self.operate(BinaryOp::Multiply, (thread_id(), UINT), (stride, UINT))?];
        let stores = kind.is_writable() && self.choices.percent(70);
        if stores {
            arguments.push(self.storable(kind, &ty)?);
        } else {
            self.permit_buffer(Construct::Load(kind), (&ty).into())?;
        }
        let mut method = Path::new(if stores { "Store" } else { "Load" });
        if is_templated {
            method.arguments.push(TemplateArgument::Type(self.spell(&ty)));
        } else if ty.components() > 1 {
            method.name += &ty.components().to_string();
        }
        let call = ExprKind::MethodCall { object: Box::new(resource), method, arguments };
        block.extend(self.keep_result(call.into(), (!stores).then_some(contents))?);
        Some(block)
    }

    /// In a byte-address buffer the compilers agree only on float matrices that are by columns.
    fn has_one_raw_layout(&self, ty: &Type) -> bool {
        match ty.innermost() {
            Type::Struct(it) => it.fields.iter().all(|field| self.has_one_raw_layout(&field.ty)),
            other => other.numeric().is_some_and(|Numeric { scalar, shape }| {
                let is_by_columns = scalar.is_float() && !self.is_on(Switch::Orientation);
                !scalar.is_min_precision() && (is_by_columns || !shape.is_matrix())
            }),
        }
    }

    /// A new buffer for one statement of `main`, and what a load from it gives. The statements that
    /// hand it on are added to `block`.
    pub fn buffer_of(
        &mut self,
        kind: ResourceKind,
        ty: &Type,
        block: &mut Block,
    ) -> Option<(Expr, Returned)> {
        require(self.function.call_depth == 0 && ty.components() <= MAX_COMPONENTS)?;
        let (bits, name) = (self.some_bits(ty, SMALL), self.fresh_name("Data"));
        let resource = self.resource(Storage::new(name, kind, ty.clone(), bits))?;
        Some((self.hand_on(resource, block)?, Returned { ty: ty.clone(), bits }))
    }

    pub fn storable(&mut self, kind: ResourceKind, ty: &Type) -> Option<Expr> {
        self.permit_buffer(Construct::Store(kind), ty.into())?;
        match ty.numeric() {
            Some(ty) if ty.scalar.is_float() => self.non_zero_float(ty, 1),
            Some(ty) => self.expr(Goal::any(ty), 2),
            None if scalars(ty).iter().any(|scalar| scalar.is_float()) => None,
            None => self.value(ty, ROOMY, 1),
        }
    }
}

/// The bytes of a typed or byte-address buffer that one invocation owns.
pub fn raw_layout(ty: &Type) -> Layout {
    let layout = Layout::in_bytes(ty, Flags::default().dialect());
    Layout { stride: layout.stride.next_multiple_of(4), ..layout }
}
