//! Leads one stream of programs toward code of its compiler that has not been reached.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use hlslsmith_difftest::TestCase;
use hlslsmith_gen::{Mask, Profile};
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::store::Folder;
use rand::Rng;
use rand::seq::IndexedRandom;
use strum::{EnumCount, EnumIter, IntoEnumIterator};

use super::corpus::Corpus;
use super::families::{Families, Yield};
use super::mutant::{edited, tuned};
use super::seeds::Seeds;

/// Of all turns, each way of making a program has at least so many. Fresh programs have the most,
/// since they also find the bugs in code that is long covered.
const LEAST_SHARES: [f64; Way::COUNT] = [0.45, 0.05, 0.03];

pub struct Explorer {
    corpus: Corpus,
    families: Mutex<Families>,
    tuning: &'static [&'static [&'static str]],
    yields: Mutex<[Yield; Way::COUNT]>,
}

#[derive(Clone, Copy, PartialEq, Eq, EnumCount, EnumIter)]
pub enum Way {
    Generating,
    /// Of a program of the corpus, as is the next.
    Editing,
    /// Giving it other flags. The generator's own programs run out of new code within minutes.
    Tuning,
}

/// What gets the credit for a program.
pub enum Origin {
    Generated(Mask),
    Mutant(Way, PathBuf),
    /// A mutant of one of the user's files.
    Users,
}

impl Origin {
    pub fn of(bytes: &[u8]) -> Self {
        if Seeds::is_mutant(bytes) { Self::Users } else { Self::Generated(Mask::split(bytes).0) }
    }
}

impl Explorer {
    pub fn open(folder: &Folder, profile: Profile, compiler: &Compiler) -> Self {
        Self {
            corpus: Corpus::open(folder, profile, compiler.name()),
            families: Mutex::new(Families::new(profile)),
            tuning: compiler.tuning(),
            yields: Mutex::default(),
        }
    }

    pub fn families(&self) -> Families {
        self.families.lock().unwrap().clone()
    }

    /// A mutant of a program of the corpus that `will_do`, if it is the turn of one.
    pub fn mutant(
        &self,
        will_do: impl Fn(&TestCase) -> bool,
        random: &mut impl Rng,
    ) -> Option<(TestCase, Origin)> {
        let way = self.next_way(random);
        if way == Way::Generating {
            return None;
        }
        let (path, case) = self.corpus.draw(random)?;
        let mutant = match way {
            Way::Tuning => tuned(case, self.tuning, random).filter(will_do),
            _ => edited(case, &self.corpus.draw(random)?.1, will_do, random),
        };
        if mutant.is_none() {
            self.corpus.credit(&path, 0.0);
        }
        Some((mutant?, Origin::Mutant(way, path)))
    }

    /// `gain` is zero for a program that reached nothing of interest. Any other is kept.
    pub fn credit(&self, origin: &Origin, case: &Case, gain: f64) -> Result<()> {
        let own = match origin {
            Origin::Generated(mask) => {
                self.families.lock().unwrap().credit(mask, gain);
                Some(Way::Generating)
            }
            Origin::Mutant(way, parent) => {
                self.corpus.credit(parent, gain);
                Some(*way)
            }
            Origin::Users => None,
        };
        for (way, its) in Way::iter().zip(&mut *self.yields.lock().unwrap()) {
            its.add((own == Some(way)).then_some(gain));
        }
        if gain > 0.0 { self.corpus.add(case, gain) } else { Ok(()) }
    }

    /// The turns beyond the least shares go mostly to the way that has lately gained the most.
    fn next_way(&self, random: &mut impl Rng) -> Way {
        let yields = *self.yields.lock().unwrap();
        let merits = yields.map(|it| it.over(yields[Way::Generating as usize]).powi(2));
        let free = (1.0 - LEAST_SHARES.iter().sum::<f64>()) / merits.iter().sum::<f64>();
        let share = |&way: &Way| LEAST_SHARES[way as usize] + free * merits[way as usize];
        *Vec::from_iter(Way::iter()).choose_weighted(random, share).unwrap_or(&Way::Generating)
    }
}
