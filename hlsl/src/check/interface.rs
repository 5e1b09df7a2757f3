//! The entry points of vertex, pixel, hull and domain shaders: what may go in and come out.
//!
//! The checker is not told which function will be compiled, so one that does not fit the stage is
//! no error. It is only not an entry point.

use std::collections::HashSet;

use super::{Checker, attribute};
use crate::case::ShaderStage::{self, *};
use crate::numeric::Scalar;
use crate::syntax::{self, Annotation, Declaration, ExprKind, Modifier, Node};
use crate::typed::*;

/// The registers of a signature, each of which holds a row.
const MAX_ROWS: usize = 32;

/// Where in the pipeline a value is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Input,
    Output,
    /// An element of an `InputPatch` or `OutputPatch`.
    ControlPoint,
    /// A result of a hull shader's patch function.
    PatchOutput,
}

/// A value with a semantic, which is in capitals and without its number.
struct Element {
    node: Node,
    ty: Type,
    semantic: String,
    number: usize,
    place: Place,
}

impl Element {
    fn rows(&self) -> usize {
        let shape = self.ty.innermost().numeric().map(|it| it.shape).filter(|it| it.is_matrix());
        let each = shape.map_or(1, |it| it.rows().max(it.columns()).into());
        each * self.ty.components() / self.ty.innermost().components().max(1)
    }

    /// `sides` is the number of edges of the domain.
    fn fits(&self, stage: ShaderStage, sides: usize) -> bool {
        use Place::*;
        let Some(numeric) = self.ty.innermost().numeric() else { return false };
        let (count, is_array) = (self.ty.components(), matches!(self.ty, Type::Array(_)));
        let is = |scalar, counts: std::ops::RangeInclusive<usize>| {
            numeric.scalar == scalar && counts.contains(&count) && !numeric.shape.is_matrix()
        };
        let is_word = !is_array && is(Scalar::Uint, 1..=1);
        let are_factors =
            |wanted| is(Scalar::Float, wanted..=wanted) && numeric == Scalar::Float.into();
        match (self.semantic.as_str(), stage, self.place) {
            ("SV_TARGET", Pixel, Output) => {
                let is_number =
                    [Scalar::Float, Scalar::Int, Scalar::Uint].contains(&numeric.scalar);
                self.number < 8 && !is_array && is_number && !numeric.shape.is_matrix()
            }
            (name, ..) if name.starts_with("SV_") && self.number > 0 => false,
            ("SV_DEPTH", Pixel, Output) => !is_array && is(Scalar::Float, 1..=1),
            (_, Pixel, Output) => false,
            ("SV_POSITION", Pixel | Vertex, Input) | ("SV_POSITION", _, Output | ControlPoint) => {
                !is_array && is(Scalar::Float, 4..=4)
            }
            ("SV_VERTEXID" | "SV_INSTANCEID", Vertex, Input)
            | ("SV_PRIMITIVEID", Pixel | Hull | Domain, Input)
            | ("SV_SAMPLEINDEX", Pixel, Input)
            | ("SV_OUTPUTCONTROLPOINTID", Hull, Input) => is_word,
            ("SV_ISFRONTFACE", Pixel, Input) => self.ty == Scalar::Bool.into(),
            ("SV_DOMAINLOCATION", Domain, Input) => {
                let length = if sides == 3 { 3 } else { 2 };
                !is_array && is(Scalar::Float, length..=length)
            }
            ("SV_TESSFACTOR", Hull, PatchOutput) | ("SV_TESSFACTOR", Domain, Input) => {
                are_factors(sides)
            }
            ("SV_INSIDETESSFACTOR", Hull, PatchOutput) | ("SV_INSIDETESSFACTOR", Domain, Input) => {
                are_factors(sides - 2)
            }
            (name, ..) if name.starts_with("SV_") => false,
            (_, Hull, Input) => false,
            _ => numeric.scalar.bits() <= 32,
        }
    }
}

fn string<'a>(function: &'a syntax::Function, name: &str) -> Option<&'a str> {
    match &attribute(&function.attributes, name)?.arguments[..] {
        [syntax::Expr { kind: ExprKind::String(text), .. }] => Some(text),
        _ => None,
    }
}

fn semantic(annotations: &[Annotation]) -> Option<&str> {
    annotations.iter().find_map(|annotation| match annotation {
        Annotation::Semantic(semantic) => Some(semantic.as_str()),
        _ => None,
    })
}

fn is_patch(parameter: &syntax::Variable, name: &str) -> bool {
    matches!(&parameter.ty, syntax::Type::Named(path) if path.name == name)
}

impl Checker<'_> {
    pub(super) fn find_stage_entries(&mut self) {
        let ids = (0..self.functions.len()).map(FunctionId);
        self.out.stage_entries = ids.filter_map(|id| self.stage_entry(id)).collect();
    }

    fn stage_entry(&self, id: FunctionId) -> Option<StageEntry> {
        let (function, stage) = (self.functions[id.0].syntax, self.out.dialect.stage);
        let is_helper = function.body.is_none() || function.modifiers.contains(&Modifier::Static);
        let is_of_another = string(function, "shader").is_some_and(|it| it.parse() != Ok(stage))
            || ["numthreads", "WaveSize", "maxvertexcount"]
                .iter()
                .any(|name| attribute(&function.attributes, name).is_some());
        if stage == Compute || is_helper || is_of_another {
            return None;
        }
        let sides = match (stage, string(function, "domain")) {
            (Vertex | Pixel, None) => 0,
            (Hull | Domain, Some("isoline")) => 2,
            (Hull | Domain, Some("tri")) => 3,
            (Hull | Domain, Some("quad")) => 4,
            _ => return None,
        };
        let mut elements = self.elements(id, Place::Output, sides)?;
        let mut patch_function = None;
        if stage == Hull {
            let needed = ["partitioning", "outputtopology", "outputcontrolpoints"];
            needed.iter().try_for_each(|name| attribute(&function.attributes, name).map(drop))?;
            let name = string(function, "patchconstantfunc")?;
            let patch =
                FunctionId(self.out.functions[..id.0].iter().position(|it| it.name == name)?);
            let constants = self.elements(patch, Place::PatchOutput, sides)?;
            let has = |name| constants.iter().any(|it| it.semantic == name);
            let patches = |id: FunctionId| {
                let written = self.functions[id.0].syntax.parameters.iter();
                let parameters = written.zip(&self.out[id].parameters);
                parameters.filter(|it| is_patch(it.0, "InputPatch")).map(|it| &it.1.ty).next()
            };
            let is_whole = has("SV_TESSFACTOR")
                && (sides == 2 || has("SV_INSIDETESSFACTOR"))
                && !has("SV_OUTPUTCONTROLPOINTID")
                && patches(patch).is_none_or(|own| patches(id) == Some(own))
                && self.out[id].result != Type::Void;
            patch_function = Some(is_whole.then_some(patch)?);
            elements.extend(constants);
        }
        let varying = |it: Element| Varying {
            node: it.node,
            is_output: matches!(it.place, Place::Output | Place::PatchOutput),
            ty: it.ty,
        };
        let own = elements.into_iter().filter(|it| !it.semantic.starts_with("SV_"));
        Some(StageEntry { function: id, patch_function, varyings: own.map(varying).collect() })
    }

    /// All that goes into a function and comes out, if the stage allows it.
    fn elements(&self, id: FunctionId, output: Place, sides: usize) -> Option<Vec<Element>> {
        let (written, function) = (self.functions[id.0].syntax, &self.out[id]);
        let (stage, mut elements) = (self.out.dialect.stage, Vec::new());
        if function.result != Type::Void || written.semantic.is_some() {
            let semantic = written.semantic.as_deref();
            self.flatten(written.node, &function.result, semantic, output, &mut elements)?;
        }
        for (written, parameter) in written.parameters.iter().zip(&function.parameters) {
            let (ty, place) = match (parameter.direction, stage) {
                (Direction::In, Hull) if is_patch(written, "InputPatch") => {
                    (parameter.ty.innermost(), Place::ControlPoint)
                }
                (Direction::In, Domain) if is_patch(written, "OutputPatch") => {
                    (parameter.ty.innermost(), Place::ControlPoint)
                }
                _ if is_patch(written, "InputPatch") || is_patch(written, "OutputPatch") => {
                    return None;
                }
                (Direction::In, _) => (&parameter.ty, Place::Input),
                (Direction::Out, _) => (&parameter.ty, output),
                _ => return None,
            };
            self.flatten(written.node, ty, semantic(&written.annotations), place, &mut elements)?;
        }
        let mut taken = HashSet::new();
        let is_distinct = elements.iter().all(|it| {
            let mut numbers = it.number..it.number + it.rows().min(MAX_ROWS);
            numbers.all(|number| taken.insert((it.place, it.semantic.clone(), number)))
        });
        let rows = |place| elements.iter().filter(|it| it.place == place).map(Element::rows).sum();
        let has_room = [Place::Input, Place::ControlPoint, output]
            .map(rows)
            .iter()
            .all(|it: &usize| *it <= MAX_ROWS);
        let fits = elements.iter().all(|it| it.fits(stage, sides));
        (is_distinct && has_room && fits).then_some(elements)
    }

    fn flatten(
        &self,
        node: Node,
        ty: &Type,
        given: Option<&str>,
        place: Place,
        elements: &mut Vec<Element>,
    ) -> Option<()> {
        if let (Type::Struct(structure), None) = (ty, given) {
            let members = &self.structs[structure.id].syntax.members;
            return structure.fields.iter().try_for_each(|field| {
                let written = members.iter().find_map(|member| match member {
                    Declaration::Variable(it) if it.node.id == field.declaration => Some(it),
                    _ => None,
                });
                let given = written.and_then(|it| semantic(&it.annotations));
                let node = written.map_or(node, |it| it.node);
                self.flatten(node, &field.ty, given, place, elements)
                    .filter(|()| elements.len() <= 4 * MAX_ROWS)
            });
        }
        let name = given?.trim_end_matches(char::is_numeric);
        let number = given?[name.len()..].parse::<u16>().unwrap_or(0).into();
        let (ty, semantic) = (ty.clone(), name.to_ascii_uppercase());
        elements.push(Element { node, ty, semantic, number, place });
        Some(())
    }
}
