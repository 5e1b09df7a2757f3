//! The checked program, and what it can say about the syntax tree that it came from.

use std::ops::Index;
use std::sync::Arc;

use strum::EnumString;

use super::{Block, Direction, Expr, ResourceType, Slot, Type};
use crate::case::{self, Binding, Dialect, Pipeline};
use crate::syntax::{Node, NodeId};

#[derive(Clone, Debug)]
pub struct Checked {
    pub dialect: Dialect,
    /// None is recursive, and all that an entry point can reach have a body.
    pub functions: Vec<Function>,
    /// Empty unless the dialect's stage is compute.
    pub entry_points: Vec<EntryPoint>,
    /// Empty if it is.
    pub stage_entries: Vec<StageEntry>,
    /// Every global, local and parameter that has a [`Slot`].
    pub variables: Vec<Variable>,
    /// The globals that have a slot, in the order in which an invocation initialises them.
    pub globals: Vec<Global>,
    pub resources: Vec<Resource>,
    /// The size of [`Storage::Static`](super::Storage::Static).
    pub static_components: usize,
    /// The size of [`Storage::Shared`](super::Storage::Shared).
    pub shared_components: usize,
    /// Whether the type of some integer literal is one that C gives it, and not the plain one:
    /// it has no suffix and is no `int`, or its suffix is `l` or `ul`.
    pub has_widened_literal: bool,
    /// Whether some call chooses among overloads of which none fits exactly.
    pub has_inexact_overload: bool,
    /// Indexed by [`NodeId`]. A node in a template has the facts of the last instance.
    pub(crate) facts: Vec<Facts>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub ty: Option<Type>,
    pub declaration: Option<NodeId>,
}

impl Checked {
    pub fn entry_point(&self, name: &str) -> Option<&EntryPoint> {
        self.entry_points.iter().find(|entry| self[entry.function].name == name)
    }

    pub fn stage_entry(&self, name: &str) -> Option<&StageEntry> {
        self.stage_entries.iter().find(|entry| self[entry.function].name == name)
    }

    /// Whether the function can be compiled for the dialect's stage, whichever that is.
    pub fn has_entry(&self, name: &str) -> bool {
        self.entry_point(name).is_some() || self.stage_entry(name).is_some()
    }

    /// The type of an expression before any implicit conversion, of a variable, parameter or
    /// field, or of a function's result. Code in a template that is never used has none.
    pub fn type_of(&self, node: NodeId) -> Option<&Type> {
        self.facts.get(node.0 as usize)?.ty.as_ref()
    }

    /// The variable, field, enum or function that a name, member or call refers to. A function
    /// with a prototype is named by its definition. Swizzles and intrinsics have none.
    pub fn declaration_of(&self, node: NodeId) -> Option<NodeId> {
        self.facts.get(node.0 as usize)?.declaration
    }
}

macro_rules! id {
    ($id:ident, $item:ty, $list:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub usize);

        impl Index<$id> for Checked {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    };
}

id!(FunctionId, Function, functions);
id!(VariableId, Variable, variables);
id!(ResourceId, Resource, resources);

#[derive(Clone, Debug)]
pub struct Variable {
    pub node: Node,
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub slot: Slot,
    /// Of the variable's type. It uses no frame.
    pub initializer: Option<Expr>,
    /// The `vk::constant_id` under which a pipeline may replace the initial value.
    pub specialization: Option<u32>,
}

/// A function, a method or an instance of a template.
#[derive(Clone, Debug)]
pub struct Function {
    pub node: Node,
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// The size of its frame, which starts with the parameters in order.
    pub frame_components: usize,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub slot: Slot,
    pub ty: Type,
    pub direction: Direction,
}

/// A function with `[numthreads]`.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub function: FunctionId,
    pub threads: [u32; 3],
    /// What `[WaveSize]` asks for, or the least that it allows.
    pub wave_size: Option<u32>,
    /// The same, if it allows no other.
    pub fixed_wave_size: Option<u32>,
    pub inputs: Vec<Input>,
}

/// A function that fits the vertex, pixel, hull or domain stage.
#[derive(Clone, Debug)]
pub struct StageEntry {
    pub function: FunctionId,
    pub patch_function: Option<FunctionId>,
    pub varyings: Vec<Varying>,
}

/// An input or output of such a function that is no system value.
#[derive(Clone, Debug)]
pub struct Varying {
    pub node: Node,
    pub ty: Type,
    pub is_output: bool,
}

/// A parameter of an entry point, or a field of one, and the value that it starts with.
#[derive(Clone, Debug)]
pub struct Input {
    pub value: SystemValue,
    /// Where it lies in the frame.
    pub offset: usize,
    /// An integer scalar or vector, which takes the leading components of the value.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(ascii_case_insensitive)]
pub enum SystemValue {
    #[strum(serialize = "SV_DispatchThreadID")]
    DispatchThreadId,
    #[strum(serialize = "SV_GroupThreadID")]
    GroupThreadId,
    #[strum(serialize = "SV_GroupID")]
    GroupId,
    #[strum(serialize = "SV_GroupIndex")]
    GroupIndex,
}

/// A buffer or an array of buffers that a pipeline supplies. A `cbuffer` block, the push constants
/// and the globals without `static` (named `$Globals`) are constant buffers of a struct.
#[derive(Clone, Debug)]
pub struct Resource {
    pub node: Node,
    pub name: String,
    pub ty: Arc<ResourceType>,
    /// The number of buffers over all dimensions; `None` if unbounded.
    pub count: Option<u32>,
    /// As written, or else as DXC assigns it. `None` for the push constants.
    pub binding: Option<Binding>,
    /// Whether the source gives the binding, and that of the counter if one is used.
    pub is_bound_explicitly: bool,
    /// Whether it gives the register, which `vk::binding` does not.
    pub has_register: bool,
}

impl Resource {
    /// Which of the pipeline's resources stands for it. The Vulkan binding decides, and the
    /// register serves for files that were written for DirectX alone. Where the source gives
    /// neither, compilers number differently, so the name comes first.
    pub fn supplier(&self, pipeline: &Pipeline) -> Option<usize> {
        let wanted = self.binding?;
        let find = |is_it: &dyn Fn(&case::Resource) -> bool| {
            let serves = |it: &case::Resource| it.kind.descriptor() == self.ty.kind.descriptor();
            pipeline.resources.iter().position(|it| is_it(it) && serves(it))
        };
        let is_open = !self.is_bound_explicitly && !self.has_register;
        find(&|it| is_open && it.buffer.name == self.name)
            .or_else(|| {
                find(&|it| (it.binding.set, it.binding.binding) == (wanted.set, wanted.binding))
            })
            .or_else(|| {
                find(&|it| {
                    (it.binding.space, it.binding.register) == (wanted.space, wanted.register)
                })
            })
    }
}
