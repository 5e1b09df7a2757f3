//! Entry points and their system-value parameters.

use std::ops::RangeInclusive;

use super::{Checker, Result, attribute};
use crate::case::ShaderStage;
use crate::syntax::{self, Annotation, Attribute, Declaration, Node};
use crate::typed::*;

const MAX_THREADS: u64 = 1024;
const MAX_THREADS_Z: u32 = 64;

impl<'a> Checker<'a> {
    pub(super) fn entry_point(
        &mut self,
        syntax: &'a syntax::Function,
        function: FunctionId,
    ) -> Result<()> {
        let Some(threads) = attribute(&syntax.attributes, "numthreads") else { return Ok(()) };
        if self.out.dialect.stage != ShaderStage::Compute {
            return Ok(());
        }
        let node = syntax.node;
        if attribute(&syntax.attributes, "outputtopology").is_some() {
            unsupported!(node, "a mesh shader");
        }
        let counts = self.attribute_counts(threads, 3..=3, node)?;
        let threads = [counts[0], counts[1], counts[2]];
        let total = threads.iter().fold(1, |total: u64, &n| total.saturating_mul(n.into()));
        if !(1..=MAX_THREADS).contains(&total) || threads[2] > MAX_THREADS_Z {
            invalid!(
                node,
                "a group has 1 to {MAX_THREADS} threads, and at most {MAX_THREADS_Z} in z"
            );
        }
        if self.out[function].result != Type::Void {
            invalid!(node, "a compute shader returns void");
        }
        let wave_size = match attribute(&syntax.attributes, "WaveSize") {
            Some(sizes) => Some(self.attribute_counts(sizes, 1..=3, node)?[0]),
            None => None,
        };
        let mut inputs = Vec::new();
        for (written, parameter) in syntax.parameters.iter().zip(&self.out[function].parameters) {
            if parameter.direction != Direction::In {
                invalid!(written.node, "a compute shader has no output parameters");
            }
            self.inputs(written, &parameter.ty, parameter.slot.offset, &mut inputs)?;
        }
        let is_fixed =
            attribute(&syntax.attributes, "WaveSize").is_some_and(|it| it.arguments.len() == 1);
        let fixed_wave_size = wave_size.filter(|_| is_fixed);
        self.out.entry_points.push(EntryPoint {
            function,
            threads,
            wave_size,
            fixed_wave_size,
            inputs,
        });
        Ok(())
    }

    fn inputs(
        &self,
        written: &syntax::Variable,
        ty: &Type,
        offset: usize,
        inputs: &mut Vec<Input>,
    ) -> Result<()> {
        let (node, name) = (written.node, &written.name.name);
        if let Type::Struct(structure) = ty {
            for field in &structure.fields {
                let members = &self.structs[structure.id].syntax.members;
                let Some(written) = members.iter().find_map(|member| match member {
                    Declaration::Variable(member) if member.node.id == field.declaration => {
                        Some(member)
                    }
                    _ => None,
                }) else {
                    unsupported!(node, "a derived struct as the input of an entry point")
                };
                self.inputs(written, &field.ty, offset + field.offset, inputs)?;
            }
            return Ok(());
        }
        let Some(semantic) = written.annotations.iter().find_map(|annotation| match annotation {
            Annotation::Semantic(semantic) => Some(semantic),
            _ => None,
        }) else {
            if !written.attributes.is_empty() {
                unsupported!(node, "the attribute {}", written.attributes[0].name);
            }
            invalid!(node, "the input `{name}` needs a semantic")
        };
        let Ok(value) = semantic.parse() else {
            invalid!(node, "a compute shader has no input {semantic}")
        };
        let most = if value == SystemValue::GroupIndex { 1 } else { 3 };
        let fits = matches!(ty, Type::Numeric(numeric)
            if numeric.scalar.is_integer() && !numeric.shape.is_matrix() && ty.components() <= most);
        if !fits {
            invalid!(node, "{semantic} cannot have the type {ty}");
        }
        inputs.push(Input { value, offset, ty: ty.clone() });
        Ok(())
    }

    /// The arguments of an attribute that takes constant counts.
    pub(super) fn attribute_counts(
        &mut self,
        attribute: &'a Attribute,
        arity: RangeInclusive<usize>,
        node: Node,
    ) -> Result<Vec<u32>> {
        if !arity.contains(&attribute.arguments.len()) {
            invalid!(node, "wrong number of arguments for `{}`", attribute.name);
        }
        attribute
            .arguments
            .iter()
            .map(|value| self.count(value, "an attribute's argument"))
            .collect()
    }
}
