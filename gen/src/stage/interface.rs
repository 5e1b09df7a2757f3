//! What goes into a stage and what comes out, and the text of the functions that declare it.

use hlslsmith_hlsl::case::ShaderStage;
use hlslsmith_hlsl::numeric::{Numeric, Scalar};
use hlslsmith_hlsl::syntax::*;

use super::{LOGIC, statements};
use crate::choices::Choices;
use crate::frame::{GROUP_INDEX, THREAD_ID};

/// Of the inputs, and of the outputs. With four rows each they still fit a signature.
const MAX_VARYINGS: u32 = 4;

/// A value that goes in or out: its type, its name and its semantic.
type Field = (String, String, String);

fn field(ty: impl ToString, name: &str, semantic: &str) -> Field {
    (ty.to_string(), name.into(), semantic.into())
}

fn declared(fields: &[Field], modifier: &str) -> Vec<String> {
    let declare = |(ty, name, semantic): &Field| {
        let (element, length) = ty.split_at(ty.find('[').unwrap_or(ty.len()));
        format!("{modifier}{element} {name}{length} : {semantic}")
    };
    fields.iter().map(declare).collect()
}

fn structure(name: &str, fields: &[Field]) -> String {
    format!("struct {name} {{ {}; }};", declared(fields, "").join("; "))
}

pub(super) struct Interface {
    stage: ShaderStage,
    inputs: Vec<Field>,
    /// Each with the variable that it is set from.
    outputs: Vec<(Field, String)>,
    /// What comes before the name of an input: a struct, a control point or nothing.
    holder: &'static str,
    has_lane: bool,
}

impl Interface {
    /// Has some variables of `logic` start as inputs.
    pub(super) fn draw(
        stage: ShaderStage,
        logic: &mut Block,
        has_lane: bool,
        choices: &mut Choices,
    ) -> Option<Self> {
        let holder = match stage {
            ShaderStage::Vertex | ShaderStage::Pixel => choices.one_of(["given.", ""]),
            _ => choices.one_of(["patch[0].", "patch[number % 3u]."]),
        };
        let fits = |ty: Numeric| {
            use Scalar::*;
            [Bool, Int, Uint, Half, Float].contains(&ty.scalar)
        };
        let mut locals: Vec<_> = (logic.iter_mut())
            .filter_map(|stmt| match &mut stmt.kind {
                StmtKind::Variable(local)
                    if local.initializer.is_some() && local.modifiers.is_empty() =>
                {
                    let Type::Numeric(ty) = local.ty else { return None };
                    fits(ty).then_some((ty, local))
                }
                _ => None,
            })
            .collect();
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for is_input in [true, false] {
            choices.shuffle(&mut locals);
            locals.sort_by_key(|(ty, _)| !ty.shape.is_matrix() && ty.scalar != Scalar::Bool);
            let count = choices.between(1, MAX_VARYINGS) as usize;
            for ((ty, local), letter) in locals.iter_mut().take(count).zip('A'..) {
                if is_input {
                    let input = field(*ty, &format!("given{letter}"), &format!("GIVEN_{letter}"));
                    let [Stmt { kind: StmtKind::Expr(value), .. }] =
                        &statements(&format!("{holder}{};", input.1))[..]
                    else {
                        return None;
                    };
                    local.initializer = Some(value.clone());
                    inputs.push(input);
                } else if stage != ShaderStage::Pixel {
                    let output = field(*ty, &format!("made{letter}"), &format!("MADE_{letter}"));
                    outputs.push((output, local.name.name.clone()));
                }
            }
        }
        (!inputs.is_empty()).then_some(Self { stage, inputs, outputs, holder, has_lane })
    }

    /// The declarations that take the place of `main`.
    pub(super) fn wrapper(mut self, choices: &mut Choices) -> String {
        let (domain, edges, inside, location) =
            choices.one_of([("tri", 3, "float", "float3"), ("quad", 4, "float[2]", "float2")]);
        let factors = [
            field(format!("float[{edges}]"), "edges", "SV_TessFactor"),
            field(inside, "inside", "SV_InsideTessFactor"),
        ];
        let number = |semantic| format!("uint number : {semantic}");
        let position = (field("float4", "position", "SV_Position"), "shade".to_string());
        let mut text = match self.holder {
            "" => String::new(),
            _ => structure("Given", &self.inputs),
        };
        let mut parameters = match self.holder {
            "" => declared(&self.inputs, ""),
            "given." => vec!["Given given".into()],
            _ if self.stage == ShaderStage::Hull => vec!["InputPatch<Given, 3> patch".into()],
            _ => vec!["const OutputPatch<Given, 3> patch".into()],
        };
        let by_parameters = choices.percent(30);
        match self.stage {
            ShaderStage::Pixel => {
                parameters.push("float4 position : SV_Position".into());
                self.outputs.push((field("float4", "colour", "SV_Target"), "shade".into()));
                let start = "uint number = (uint)position.x; float4 shade = position;";
                text + &self.function("", "main", parameters, start, by_parameters)
            }
            ShaderStage::Hull => {
                let partitioning = choices.one_of(["integer", "fractional_even", "fractional_odd"]);
                let attributes = format!(
                    r#"[domain("{domain}")] [partitioning("{partitioning}")] [outputtopology("triangle_cw")]
                    [outputcontrolpoints(3)] [patchconstantfunc("perPatch")]"#
                );
                let (patch, point) = (parameters[0].clone(), number("SV_OutputControlPointID"));
                if choices.percent(50) {
                    parameters.push(number("SV_PrimitiveID"));
                    self.outputs.extend(factors.map(|it| (it, "(float)number".into())));
                    text += &self.function("", "perPatch", parameters, "", by_parameters);
                    return format!(
                        "{text} {attributes} Given main({patch}, {point}) {{ return patch[number]; }}"
                    );
                }
                let set: String =
                    factors.iter().map(|it| assignment("factors.", it, "1.0f")).collect();
                text += &structure("Factors", &factors);
                text += &format!("Factors perPatch() {{ Factors factors; {set} return factors; }}");
                text + &self.function(&attributes, "main", vec![patch, point], "", false)
            }
            ShaderStage::Domain => {
                text += &structure("Factors", &factors);
                let location = format!("{location} location : SV_DomainLocation");
                parameters.extend(["Factors factors".into(), location, number("SV_PrimitiveID")]);
                self.outputs.push(position);
                let start =
                    "float4 shade = float4(location.x, location.y, factors.edges[0], 1.0f);";
                let attributes = format!(r#"[domain("{domain}")]"#);
                text + &self.function(&attributes, "main", parameters, start, by_parameters)
            }
            _ => {
                parameters.push(number("SV_VertexID"));
                self.outputs.push(position);
                let start = "float4 shade = float4((float)number, 0.0f, 0.0f, 1.0f);";
                text + &self.function("", "main", parameters, start, by_parameters)
            }
        }
    }

    /// The function that holds the logic. Its outputs are set first too, since that may return early.
    fn function(
        &self,
        attributes: &str,
        name: &str,
        mut parameters: Vec<String>,
        start: &str,
        by_parameters: bool,
    ) -> String {
        let fields: Vec<_> = self.outputs.iter().map(|(field, _)| field.clone()).collect();
        let (head, local, holder, exit) = if by_parameters {
            parameters.extend(declared(&fields, "out "));
            (format!("{attributes} void"), "", "", "")
        } else {
            (
                format!("{} {attributes} Made", structure("Made", &fields)),
                "Made made;",
                "made.",
                "return made;",
            )
        };
        let zero = |it: &Field| {
            assignment(holder, it, &format!("({})0", it.0.split('[').next().unwrap_or_default()))
        };
        let zeros: String = fields.iter().map(zero).collect();
        let results: String =
            self.outputs.iter().map(|(it, value)| assignment(holder, it, value)).collect();
        let lane =
            if self.has_lane { format!("uint {GROUP_INDEX} = number;") } else { String::new() };
        format!(
            "{head} {name}({}) {{ {local} {zeros} {start} uint3 {THREAD_ID} = uint3(number, 0u, 0u); {lane} {LOGIC}; {results} {exit} }}",
            parameters.join(", ")
        )
    }
}

/// Of each element, if the field is an array.
fn assignment(holder: &str, (ty, name, _): &Field, value: &str) -> String {
    match ty.split(['[', ']']).nth(1).and_then(|length| length.parse().ok()) {
        Some(length) => {
            (0..length).map(|index: u32| format!("{holder}{name}[{index}] = {value};")).collect()
        }
        None => format!("{holder}{name} = {value};"),
    }
}
