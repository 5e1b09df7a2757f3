//! When failures with different messages or triggers are one bug all the same.
//!
//! Two things split a bug into many findings. A back end sees optimised code, so programs with
//! nothing in common meet one gap in it. And a construct that a front end lowers wrongly leaves
//! ill-typed code behind, which each later pass and each rule of the validator reports in its way.

use std::sync::LazyLock;

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Construct, Feature, Part, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use regex::Regex;

/// What a symptom tells of the place of a fault, whatever the program was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Site {
    /// Nothing: only the trigger tells its bugs apart.
    Unknown,
    /// The rules of structured control flow. Of the program, only its kinds of branch matter.
    ControlFlow,
    /// A back end lacks, or misplaces, this one thing.
    Named(String),
    /// It cannot handle this machine instruction, which is in no family that we name.
    Instruction(String),
}

/// The first row that matches gives the name.
const NAMED_SITES: &[(&str, &str)] = &[
    (r"Merge must immediately precede|must appear in a block", "placing of merge instructions"),
    (r"^Atomic\w+: Memory Semantics", "semantics of atomics"),
    (r"^In Logical addressing, variables can only allocate", "variables that hold pointers"),
    (r"^Matrix types can only be parameterized with floating", "matrices of integers"),
    (r"^Using pointers with OpPhi", "choices between pointers"),
    (
        r"OpTypeInt type with a width|Unsupported Integer width|\bG_BITCAST\b|types in a bitcast",
        "vectors taken for integers",
    ),
    (r"\bG_[SU](ADD|SUB)SAT\b", "saturating arithmetic"),
    (r"\bG_(FPEXT|FPTRUNC|FPTO[SU]I|[SU]ITOFP|[SZ]EXT|ANYEXT|TRUNC)\b", "conversions"),
    (r"\bG_[IF]CMP\b", "comparisons"),
    (r"\bG_((BUILD|SHUFFLE)_VECTOR|(UN)?MERGE_VALUES|CONCAT_VECTORS)\b", "splitting of vectors"),
];

const INSTRUCTION: &str = r"\bG_[A-Z_]+( intrinsic\([^)]*\))?";

const CONTROL_FLOW: &str = r"(?x)
    [Bb]ack-edge | [Hh]eader\ block | must\ be\ structured | structured\ exit | structurally
    | (selection|loop|[Cc]ase|continue)\ construct | must\ be\ preceded\ by\ an\ OpSelectionMerge
    | in\ SPIRV\ (\w+\ region\ exit|[Ss]tructurizer|convergence\ regions)";

impl Site {
    pub fn of(symptom: &str) -> Self {
        fn compile(pattern: &str) -> Regex {
            Regex::new(pattern).expect("a valid pattern")
        }
        static NAMED: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
            NAMED_SITES.iter().map(|&(pattern, name)| (compile(pattern), name)).collect()
        });
        static FLOW: LazyLock<Regex> = LazyLock::new(|| compile(CONTROL_FLOW));
        static OPCODE: LazyLock<Regex> = LazyLock::new(|| compile(INSTRUCTION));
        if let Some(&(_, name)) = NAMED.iter().find(|(pattern, _)| pattern.is_match(symptom)) {
            Self::Named(name.into())
        } else if let Some(opcode) = OPCODE.find(symptom) {
            Self::Instruction(opcode.as_str().into())
        } else if FLOW.is_match(symptom) {
            Self::ControlFlow
        } else {
            Self::Unknown
        }
    }
}

/// Whether the validator refuses an instruction of `GLSL.std.450`, none of which takes a matrix
/// element by element.
pub fn is_of_extended_instruction(symptom: &str) -> bool {
    symptom.starts_with("GLSL.std.")
}

/// A corner of the language that compilers lower in one place, and that the reducer leaves in a
/// program only if the fault needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Niche {
    BoolBitFields,
    BoolsInBuffers,
    ThinShapesInBuffers,
    RowSwizzles,
    PartsOfBoolMatrices,
    MatrixSplats,
    WavesOfMatrices,
    FlatCastsOfMatrices,
    ArraysOfResources,
    StaticVectorsAndMatrices,
}

impl Niche {
    /// `features` are those of a reduced program.
    pub fn of(features: &[Feature]) -> Option<Self> {
        use Construct::*;
        let any = |holds: &dyn Fn(&Feature) -> bool| features.iter().any(holds);
        let is_bool = |it: &Feature| it.element == Some(Scalar::Bool);
        let is_buffer = |it: &Feature| {
            matches!(it.construct, Uniform | Resource(_) | Load(ResourceKind::ByteAddressBuffer))
        };
        let in_buffer = |holds: &dyn Fn(&Feature) -> bool| {
            any(&|it| is_buffer(it) && holds(it))
                || any(&|it| is_buffer(it) && it.shape == ShapeClass::Struct)
                    && any(&|it| it.construct == Field && holds(it))
        };
        let part = |it: &Feature| match it.construct {
            Read(part) | Write(part) | Pass(part) => Some(part),
            _ => None,
        };
        let is_bool_matrix = |it: &Feature| is_bool(it) && it.shape.is_matrix();
        let works_on_whole = |it: &Feature| {
            matches!(
                it.construct,
                Unary(_) | Binary(_) | Compound(_) | Intrinsic(_) | Conditional | ConvertFrom(_)
            )
        };
        let is_splat = |it: &Feature| {
            matches!(it.construct, Splat | BinaryWithScalar(_) | CompoundWithScalar(_))
        };
        let is_wave = |it: &Feature| matches!(it.construct, Intrinsic(name) if name.is_wave());
        let is_flat_cast = |it: &Feature| {
            matches!(it.construct, ReshapeFrom(from) if from.is_matrix())
                && it.shape >= ShapeClass::Array
        };
        let is_shaped_static = |it: &Feature| {
            it.construct == StaticGlobal
                && (ShapeClass::Vector1..ShapeClass::Array).contains(&it.shape)
        };
        let niches = [
            (Self::BoolBitFields, any(&|it| it.construct == BitField && is_bool(it))),
            (Self::BoolsInBuffers, in_buffer(&is_bool)),
            (Self::ThinShapesInBuffers, in_buffer(&|it| it.shape.is_thin())),
            (
                Self::RowSwizzles,
                any(&|it| matches!(part(it), Some(Part::RowSwizzle | Part::RunTimeRowSwizzle))),
            ),
            (Self::WavesOfMatrices, any(&|it| is_wave(it) && it.shape.is_matrix())),
            (Self::MatrixSplats, any(&|it| is_splat(it) && it.shape.is_matrix())),
            (
                Self::PartsOfBoolMatrices,
                any(&|it| is_bool_matrix(it) && part(it).is_some())
                    && !any(&|it| is_bool_matrix(it) && works_on_whole(it)),
            ),
            (Self::FlatCastsOfMatrices, any(&is_flat_cast)),
            (Self::ArraysOfResources, any(&|it| it.construct == ResourceArray)),
            (Self::StaticVectorsAndMatrices, any(&is_shaped_static)),
        ];
        niches.into_iter().find_map(|(niche, applies)| applies.then_some(niche))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::features;

    #[test]
    fn a_symptom_names_a_site_only_if_it_is_past_the_source() {
        let named = |name: &str| Site::Named(name.into());
        for (symptom, site) in [
            ("unable to legalize instruction G_FPEXT in Legalizer", named("conversions")),
            ("unable to legalize instruction G_UITOFP in Legalizer", named("conversions")),
            ("cannot select G_MEMSET in InstructionSelect", Site::Instruction("G_MEMSET".into())),
            ("Selection must be structured", Site::ControlFlow),
            ("block <ID> N branches to the loop construct, but not to", Site::ControlFlow),
            ("fatal signal in SPIRV split region exit blocks", Site::ControlFlow),
            ("fatal signal in SPIRV legalize pointer cast pass", Site::Unknown),
            ("Expected bool scalar or vector type as condition: Select", Site::Unknown),
        ] {
            assert_eq!(Site::of(symptom), site, "{symptom}");
        }
    }

    #[test]
    fn a_bit_field_is_a_niche_if_it_is_a_bool() {
        let niche = |name: &str| Niche::of(&[name.parse().unwrap()]);
        assert_eq!(niche("bit-field bool scalar straight"), Some(Niche::BoolBitFields));
        assert_eq!(niche("bit-field uint scalar straight"), None);
    }

    #[test]
    fn reaching_into_a_bool_matrix_is_a_niche_and_operating_on_one_is_not() {
        let niche = |rest: &str| {
            Niche::of(&features(&format!("bool2x2 m = bool2x2(true, false, true, true); {rest}")))
        };
        assert_eq!(niche("Out[0] = m[In[0]][1];"), Some(Niche::PartsOfBoolMatrices));
        assert_eq!(niche("Out[0] = m[1].y;"), Some(Niche::RowSwizzles));
        assert_eq!(niche("m = or(m, m); Out[0] = m[0][1];"), None);
    }
}
