//! The compiler flags of a case, and the part of them that changes what its source means.

use serde::{Deserialize, Serialize};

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

    /// The profile of compute shaders in shader model 6.`minor`.
    pub fn compute_profile(minor: u8) -> String {
        format!("cs_6_{minor}")
    }

    pub fn new(profile: &str, arguments: &[&str]) -> Self {
        Self { profile: profile.into(), arguments: arguments.iter().map(|&a| a.into()).collect() }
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
        version.into_iter().chain(narrow).chain(self.values("-D").map(String::from)).collect()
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
