//! Checks of our own, for faults that spirv-val has been known to pass. They apply to any stage.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::{
    Invalid,
    declarations::{Declarations, Id},
};

/// Where a type has runtime arrays, and so where it may be used.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Nowhere.
    Plain,
    /// An image, a sampler or the like, or a block without a runtime array.
    Descriptor,
    /// A runtime array of plain data: fit to end a block.
    Tail,
    /// A block that ends with a runtime array.
    OpenBlock,
    /// An array of descriptors that is, or holds, a runtime array: fit to be a variable's type.
    OpenDescriptors,
    Misplaced(&'static str),
}

/// A runtime array may only end a block or be the outermost array of descriptors.
/// Types that no variable has are harmless, and compilers do leave some behind.
pub(super) fn check(declarations: &Declarations) -> Result<(), Invalid> {
    let shapes = shapes(declarations);
    for variable in &declarations.variables {
        use StorageClass::{ShaderRecordBufferKHR, StorageBuffer, Uniform, UniformConstant};
        let is_resource = matches!(
            variable.class,
            Some(StorageBuffer | Uniform | UniformConstant | ShaderRecordBufferKHR)
        );
        let place = match shapes.get(&variable.ty) {
            Some(Shape::Misplaced(place)) => place,
            Some(Shape::Tail) => "outside a block",
            Some(Shape::OpenBlock | Shape::OpenDescriptors) if !is_resource => "outside a resource",
            _ => continue,
        };
        let name = declarations.name(variable.id);
        return Err(Invalid::Structure(format!("runtime array {place}\n  in the type of {name}")));
    }
    Ok(())
}

fn shapes(declarations: &Declarations) -> HashMap<Id, Shape> {
    let mut shapes = HashMap::new();
    for &(op, operands) in &declarations.instructions {
        let [id, parts @ ..] = operands else { continue };
        let shape_of = |part: &Id| shapes.get(part).copied().unwrap_or(Shape::Plain);
        let shape = match (op, parts) {
            (Op::TypeArray, [element, _]) => array(shape_of(element)),
            (Op::TypeRuntimeArray, [element]) => runtime_array(shape_of(element)),
            (Op::TypeStruct, members) => {
                let is_block = [Decoration::Block, Decoration::BufferBlock]
                    .into_iter()
                    .any(|decoration| declarations.decoration(*id, decoration).is_some());
                structure(&members.iter().map(shape_of).collect::<Vec<_>>(), is_block)
            }
            (Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage, _)
            | (Op::TypeAccelerationStructureKHR, _) => Shape::Descriptor,
            _ => continue,
        };
        shapes.insert(*id, shape);
    }
    shapes
}

fn array(element: Shape) -> Shape {
    match element {
        Shape::Plain | Shape::Descriptor | Shape::Misplaced(_) => element,
        Shape::OpenBlock => Shape::OpenDescriptors,
        Shape::Tail | Shape::OpenDescriptors => Shape::Misplaced("inside another array"),
    }
}

fn runtime_array(element: Shape) -> Shape {
    match array(element) {
        Shape::Plain => Shape::Tail,
        Shape::Descriptor => Shape::OpenDescriptors,
        other => other,
    }
}

fn structure(members: &[Shape], is_block: bool) -> Shape {
    let is_open = |member: &Shape| !matches!(member, Shape::Plain | Shape::Descriptor);
    match members.iter().position(is_open).map(|first| &members[first..]) {
        None if is_block => Shape::Descriptor,
        None => Shape::Plain,
        Some([Shape::Tail]) if is_block => Shape::OpenBlock,
        Some(&[misplaced @ Shape::Misplaced(_), ..]) => misplaced,
        Some(_) => Shape::Misplaced("in a struct, but not as the last member of a block"),
    }
}
