//! The leading bytes of the input, which say what the program may be made of.

use arbitrary::Unstructured;
use hlslsmith_hlsl::feature::{Construct, Context, Feature, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use rand::Rng;
use rustc_hash::FxHashMap;
use strum::{EnumCount, IntoEnumIterator};

use crate::choices::{BODY_BYTES, digest, random};
use crate::profile::{Profile, Switch};

/// One byte for the density and one for each switch.
const SWARM_BYTES: usize = 1 + Switch::COUNT;

/// Begins the rest of a mask, so that random bytes almost never hold one.
const RULES_FOLLOW: &[u8] = b"ban:";

/// The minor number of the newest shader model that there is.
pub const NEWEST_SHADER_MODEL: u8 = 9;
/// The same, of the newest that every released DXC and clang since 2024 takes.
const PORTABLE_SHADER_MODEL: u8 = 8;

/// Switches with at least this chance are what a profile is about, and density leaves them alone.
const ESSENTIAL: u32 = 85;

/// A random subset of the language, and the features to seek and to avoid within it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    swarm: [u8; SWARM_BYTES],
    /// At most 65,535 are kept, as of the next.
    pub banned: Vec<Pattern>,
    /// The generator tries to give the program a feature for each of these.
    pub wanted: Vec<Pattern>,
    /// The minor number of the newest shader model to draw.
    pub newest_shader_model: u8,
    /// By how many percent the program is to be shorter than usual.
    pub shortening: u8,
}

impl Mask {
    /// The mask of `bytes_for_seed(seed, None)`, which bans nothing.
    pub fn for_seed(seed: u64) -> Self {
        let mut swarm = [0; SWARM_BYTES];
        random(!seed).fill_bytes(&mut swarm);
        Self::of_swarm(swarm)
    }

    fn of_swarm(swarm: [u8; SWARM_BYTES]) -> Self {
        let newest_shader_model = PORTABLE_SHADER_MODEL;
        Self { swarm, banned: Vec::new(), wanted: Vec::new(), newest_shader_model, shortening: 0 }
    }

    /// The same rules, for the subset of another seed.
    pub fn redrawn(&self, seed: u64) -> Self {
        Self { swarm: Self::for_seed(seed).swarm, ..self.clone() }
    }

    /// The same subset, with nothing banned or wanted.
    pub fn without_rules(&self) -> Self {
        Self::of_swarm(self.swarm)
    }

    /// The mask at the front of any bytes, and the bytes after it.
    pub fn split(bytes: &[u8]) -> (Self, &[u8]) {
        let Some((&swarm, rest)) = bytes.split_first_chunk() else {
            return (Self::for_seed(digest(bytes)), &[]);
        };
        let Some(rules) = rest.strip_prefix(RULES_FOLLOW) else {
            return (Self::of_swarm(swarm), rest);
        };
        let mut rules = Unstructured::new(rules);
        let [banned, wanted] = [(); 2].map(|()| {
            let count = rules.arbitrary().map_or(0, u16::from_le_bytes);
            (0..count).map_while(|_| rules.bytes(5).ok()?.first_chunk().map(decode)).collect()
        });
        let newest_shader_model = rules.arbitrary().unwrap_or(0).min(NEWEST_SHADER_MODEL);
        let shortening = rules.arbitrary().unwrap_or(0).min(100);
        (Self { swarm, banned, wanted, newest_shader_model, shortening }, rules.take_rest())
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(&self, rest: &[u8]) -> Vec<u8> {
        let mut bytes = self.swarm.to_vec();
        if *self != self.without_rules() || rest.starts_with(RULES_FOLLOW) {
            bytes.extend(RULES_FOLLOW);
            for patterns in [&self.banned, &self.wanted] {
                let count = u16::try_from(patterns.len()).unwrap_or(u16::MAX);
                bytes.extend(count.to_le_bytes());
                bytes.extend(patterns.iter().take(count.into()).flat_map(encode));
            }
            bytes.extend([self.newest_shader_model, self.shortening]);
        }
        bytes.extend(rest);
        bytes
    }

    /// A switch that the profile never has stays off.
    pub fn set(&mut self, switch: Switch, is_on: bool) {
        self.swarm[1 + switch as usize] = if is_on { u8::MAX } else { 0 };
    }

    /// Stands in for the bytes that short input lacks. Bans do not change it.
    pub(crate) fn padding_seed(&self, rest: &[u8]) -> u64 {
        digest(&self.swarm) ^ digest(&rest[..rest.len().min(BODY_BYTES)])
    }

    pub fn is_on(&self, switch: Switch, profile: Profile) -> bool {
        // From 40% to 140% of the usual chances: sparse programs get past shallow bugs.
        let density = 40 + u32::from(self.swarm[0]) * 100 / 255;
        let (usual, byte) = (switch.chance(profile), self.swarm[1 + switch as usize]);
        let chance = if usual >= ESSENTIAL { usual } else { usual * density / 100 };
        u32::from(!byte) * 100 < chance * 256 && byte > 0 || byte == u8::MAX && usual > 0
    }

    pub(crate) fn rules(&self, profile: Profile) -> Rules {
        let is_on = |&switch: &Switch| self.is_on(switch, profile);
        let mut bans = FxHashMap::<_, Vec<_>>::default();
        for &pattern in &self.banned {
            bans.entry(pattern.construct).or_default().push(pattern);
        }
        let switches = Switch::iter().filter(is_on).map(|switch| 1 << switch as u32).sum();
        let wanted = self.wanted.iter().copied().take(u64::BITS as usize).collect();
        let Self { newest_shader_model, shortening, .. } = *self;
        Rules { switches, bans, wanted, newest_shader_model, shortening }
    }
}

/// The input that a seed stands for, on every machine. The mask changes no other byte.
pub fn bytes_for_seed(seed: u64, mask: Option<&Mask>) -> Vec<u8> {
    let mut body = vec![0; BODY_BYTES];
    random(seed).fill_bytes(&mut body);
    mask.unwrap_or(&Mask::for_seed(seed)).join(&body)
}

/// Each field is its position among its kind, counted from 1, or 0 for any.
fn encode(pattern: &Pattern) -> [u8; 5] {
    fn code<T: IntoEnumIterator + PartialEq>(field: Option<T>) -> u8 {
        T::iter().position(|value| Some(value) == field).map_or(0, |position| position as u8 + 1)
    }
    let position =
        pattern.construct.and_then(|wanted| Construct::all().binary_search(&wanted).ok());
    let [low, high] = position.map_or(0, |position| position as u16 + 1).to_le_bytes();
    [low, high, code(pattern.element), code(pattern.shape), code(pattern.context)]
}

/// Codes wrap round, so that a damaged pattern is another pattern and not a ban on everything.
fn decode(&[low, high, element, shape, context]: &[u8; 5]) -> Pattern {
    fn field<T>(code: u16, mut all: impl ExactSizeIterator<Item = T>) -> Option<T> {
        all.nth(usize::from(code.checked_sub(1)?) % all.len())
    }
    Pattern {
        construct: field(u16::from_le_bytes([low, high]), Construct::all().iter().copied()),
        element: field(element.into(), Scalar::iter()),
        shape: field(shape.into(), ShapeClass::iter()),
        context: field(context.into(), Context::iter()),
    }
}

/// A mask as it applies to one profile.
#[derive(Default)]
pub struct Rules {
    switches: u128,
    bans: FxHashMap<Option<Construct>, Vec<Pattern>>,
    pub wanted: Vec<Pattern>,
    pub newest_shader_model: u8,
    pub shortening: u8,
}

impl Rules {
    pub fn is_on(&self, switch: Switch) -> bool {
        self.switches >> switch as u32 & 1 == 1
    }

    pub fn allows(&self, feature: Feature) -> bool {
        let lists = [Some(feature.construct), None].map(|construct| self.bans.get(&construct));
        !lists.into_iter().flatten().flatten().any(|pattern| pattern.matches(feature))
    }

    pub fn allows_everywhere(&self, construct: Construct) -> bool {
        !self.bans.contains_key(&Some(construct))
    }
}
