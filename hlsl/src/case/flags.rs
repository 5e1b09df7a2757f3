//! The compiler flags of a case, and the part of them that changes what its source means.

use serde::{Deserialize, Serialize};

use super::ShaderStage;

/// Flags in DXC's spelling, as on a RUN line, without `-E`, `-Fo`, `-spirv` or the source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags {
    /// The argument of `-T`, such as `cs_6_0`.
    pub profile: String,
    pub arguments: Vec<String>,
}

/// How structured and constant buffers are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LayoutRule {
    /// No layout flag: the compilers differ wherever padding is possible.
    CompilerDefault,
    DirectX,
    Scalar,
    OpenGl,
}

/// What the type checker and the interpreter need to know of the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub stage: ShaderStage,
    /// `-HV 202x`: unsuffixed literals have C's types in every compiler.
    pub conforming_literals: bool,
    /// `-HV 2018` or earlier.
    pub before_2021: bool,
    /// `-enable-16bit-types`.
    pub native_16_bit: bool,
    /// `-Zpr`.
    pub row_major: bool,
    /// `-fspv-use-legacy-buffer-matrix-order`: byte-address buffers hold matrices row by row.
    pub legacy_matrix_order: bool,
    pub layout: LayoutRule,
    /// [`Flags::MAXIMAL_RECONVERGENCE`]: the lanes of a wave are active as the source shows.
    pub reconverges: bool,
}

impl Flags {
    pub const MAXIMAL_RECONVERGENCE: &str = "-fspv-enable-maximal-reconvergence";

    /// Followed by the flags that DXC is to give spirv-opt in place of `-O`, with commas between.
    pub const SPIRV_OPT_PASSES: &str = "-Oconfig=";

    /// They change how a compiler goes about a program, and never what that computes.
    pub const TUNING: [&str; 21] = [
        "-Od",
        "-O1",
        "-O2",
        "-Oconfig=-Os",
        "-Oconfig=-O,--loop-unswitch",
        "-Oconfig=-O,--loop-peeling",
        "-Oconfig=-O,--loop-invariant-code-motion,--code-sink",
        "-Oconfig=-O,--strength-reduction",
        "-Wall",
        "-Wextra",
        "-Wconversion",
        "-Wunreachable-code",
        "-Zi",
        "-Gis",
        "-Gfa",
        "-Gfp",
        "-all-resources-bound",
        "-res-may-alias",
        "-fspv-debug=vulkan",
        "-fspv-reduce-load-size",
        "-fspv-preserve-bindings",
    ];

    pub fn new(profile: &str, arguments: &[&str]) -> Self {
        Self { profile: profile.into(), arguments: arguments.iter().map(|&a| a.into()).collect() }
    }

    pub fn stage(&self) -> ShaderStage {
        ShaderStage::of_profile(&self.profile).unwrap_or(ShaderStage::Compute)
    }

    /// The `N` of shader model 6.`N`.
    pub fn minor_version(&self) -> Option<u8> {
        self.profile.split_once("_6_")?.1.parse().ok()
    }

    /// Puts `-HV version` in place of any other.
    pub fn set_language_version(&mut self, version: &str) {
        while let Some(at) = self.arguments.iter().position(|it| it.starts_with("-HV")) {
            let end = at + 1 + usize::from(self.arguments[at] == "-HV");
            self.arguments.drain(at..end.min(self.arguments.len()));
        }
        self.arguments.extend(["-HV".into(), version.into()]);
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// Those under which Vulkan lays buffers out as DirectX does whatever the flags.
    pub fn for_directx(&self) -> Self {
        let is_of_layout = |flag: &&String| {
            flag.starts_with("-fvk-use-") && flag.ends_with("-layout")
                || flag.ends_with("-matrix-order")
        };
        let others = self.arguments.iter().filter(|flag| !is_of_layout(flag)).cloned();
        Self { arguments: others.chain(["-fvk-use-dx-layout".into()]).collect(), ..self.clone() }
    }

    /// Those of [`Self::TUNING`] that it has.
    pub fn tuning(&self) -> Vec<&'static str> {
        Self::TUNING.into_iter().filter(|flag| self.has(flag)).collect()
    }

    /// The value of each use of `flag`, whether joined to it or the next word.
    fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.arguments.iter().enumerate().filter_map(move |(index, argument)| {
            match argument.strip_prefix(flag)? {
                "" => self.arguments.get(index + 1).map(String::as_str),
                joined => Some(joined),
            }
        })
    }

    /// The year that `-HV` names, which `202x` is not.
    fn year(&self) -> Option<u32> {
        self.values("-HV").last()?.parse().ok()
    }

    /// The macros that the flags define, each as `NAME` or `NAME=VALUE`.
    pub fn defines(&self) -> Vec<String> {
        let version = self.year().map(|year| format!("__HLSL_VERSION={year}"));
        let narrow = self.dialect().native_16_bit.then(|| "__HLSL_ENABLE_16_BIT=1".into());
        let stage = Some(self.stage()).filter(|&stage| stage != ShaderStage::Compute);
        let stage = stage.map(|stage| format!("__SHADER_TARGET_STAGE={}", stage.number()));
        let given = self.values("-D").map(String::from);
        version.into_iter().chain(narrow).chain(stage).chain(given).collect()
    }

    pub fn dialect(&self) -> Dialect {
        let layout = [
            ("-fvk-use-dx-layout", LayoutRule::DirectX),
            ("-fvk-use-scalar-layout", LayoutRule::Scalar),
            ("-fvk-use-gl-layout", LayoutRule::OpenGl),
        ]
        .into_iter()
        .find_map(|(flag, rule)| self.has(flag).then_some(rule));
        Dialect {
            stage: self.stage(),
            conforming_literals: self.values("-HV").last() == Some("202x"),
            before_2021: self.year().is_some_and(|year| year < 2021),
            native_16_bit: self.has("-enable-16bit-types"),
            row_major: self.has("-Zpr"),
            legacy_matrix_order: self.has("-fspv-use-legacy-buffer-matrix-order"),
            layout: layout.unwrap_or(LayoutRule::CompilerDefault),
            reconverges: self.has(Self::MAXIMAL_RECONVERGENCE),
        }
    }
}

impl Default for Flags {
    fn default() -> Self {
        Self::new("cs_6_0", &[])
    }
}
