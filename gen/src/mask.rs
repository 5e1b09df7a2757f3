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

/// Begins a list of bans, so that random bytes almost never hold one.
const BANS_FOLLOW: &[u8] = b"ban:";

/// Switches with at least this chance are what a profile is about, and density leaves them alone.
const ESSENTIAL: u32 = 85;

/// A random subset of the language, and the features to avoid within it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    swarm: [u8; SWARM_BYTES],
    /// At most 65,535 are kept.
    pub banned: Vec<Pattern>,
}

impl Mask {
    /// The mask of `bytes_for_seed(seed, None)`, which bans nothing.
    pub fn for_seed(seed: u64) -> Self {
        let mut swarm = [0; SWARM_BYTES];
        random(!seed).fill_bytes(&mut swarm);
        Self { swarm, banned: Vec::new() }
    }

    /// The mask at the front of any bytes, and the bytes after it.
    pub fn split(bytes: &[u8]) -> (Self, &[u8]) {
        let Some((&swarm, rest)) = bytes.split_first_chunk() else {
            return (Self::for_seed(digest(bytes)), &[]);
        };
        let Some(list) = rest.strip_prefix(BANS_FOLLOW) else {
            return (Self { swarm, banned: Vec::new() }, rest);
        };
        let mut list = Unstructured::new(list);
        let count = list.arbitrary().map_or(0, u16::from_le_bytes);
        let banned = (0..count).map_while(|_| list.bytes(5).ok()?.first_chunk().map(decode));
        (Self { swarm, banned: banned.collect() }, list.take_rest())
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(&self, rest: &[u8]) -> Vec<u8> {
        let mut bytes = self.swarm.to_vec();
        if !self.banned.is_empty() || rest.starts_with(BANS_FOLLOW) {
            let count = u16::try_from(self.banned.len()).unwrap_or(u16::MAX);
            bytes.extend(BANS_FOLLOW);
            bytes.extend(count.to_le_bytes());
            bytes.extend(self.banned.iter().take(count.into()).flat_map(encode));
        }
        bytes.extend(rest);
        bytes
    }

    /// Stands in for the bytes that short input lacks. Bans do not change it.
    pub(crate) fn padding_seed(&self, rest: &[u8]) -> u64 {
        digest(&self.swarm) ^ digest(&rest[..rest.len().min(BODY_BYTES)])
    }

    pub(crate) fn rules(&self, profile: Profile) -> Rules {
        // From 40% to 140% of the usual chances: sparse programs get past shallow bugs.
        let density = 40 + u32::from(self.swarm[0]) * 100 / 255;
        let is_on = |&switch: &Switch| {
            let usual = switch.chance(profile);
            let chance = if usual >= ESSENTIAL { usual } else { usual * density / 100 };
            u32::from(!self.swarm[1 + switch as usize]) * 100 < chance * 256
        };
        let mut bans = FxHashMap::<_, Vec<_>>::default();
        for &pattern in &self.banned {
            bans.entry(pattern.construct).or_default().push(pattern);
        }
        let switches = Switch::iter().filter(is_on).map(|switch| 1 << switch as u32).sum();
        Rules { switches, bans }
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
