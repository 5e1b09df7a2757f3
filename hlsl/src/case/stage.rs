//! The kinds of shader, as a profile such as `ps_6_0` names them.

use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

/// Written as in `[shader("pixel")]`. Only compute shaders are run.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum ShaderStage {
    Compute,
    Vertex,
    Pixel,
    Hull,
    Domain,
    Geometry,
    Mesh,
    Amplification,
    Library,
}

impl ShaderStage {
    /// The start of its profiles, and its value of `__SHADER_TARGET_STAGE`.
    fn facts(self) -> (&'static str, u8) {
        match self {
            Self::Pixel => ("ps", 0),
            Self::Vertex => ("vs", 1),
            Self::Geometry => ("gs", 2),
            Self::Hull => ("hs", 3),
            Self::Domain => ("ds", 4),
            Self::Compute => ("cs", 5),
            Self::Library => ("lib", 6),
            Self::Mesh => ("ms", 13),
            Self::Amplification => ("as", 14),
        }
    }

    pub(super) fn number(self) -> u8 {
        self.facts().1
    }

    /// In shader model 6.`minor`.
    pub fn profile(self, minor: u8) -> String {
        format!("{}_6_{minor}", self.facts().0)
    }

    /// The error says what a profile looks like.
    pub fn of_profile(profile: &str) -> Result<Self, String> {
        let is_number = |word: &str| word.parse::<u8>().is_ok();
        let stage = match profile.split('_').collect::<Vec<_>>()[..] {
            [prefix, major, minor] if is_number(major) && (is_number(minor) || minor == "x") => {
                Self::iter().find(|stage| stage.facts().0 == prefix)
            }
            _ => None,
        };
        stage.ok_or_else(|| {
            let all: Vec<_> = Self::iter().map(|stage| stage.profile(6)).collect();
            format!("`{profile}` is not a profile: write one such as {}", all.join(", "))
        })
    }
}
