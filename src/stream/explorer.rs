//! Leads one stream of programs toward code of its compiler that has not been reached.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use hlslsmith_difftest::TestCase;
use hlslsmith_gen::{Mask, Profile};
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::store::Folder;
use rand::{Rng, RngExt};

use super::corpus::Corpus;
use super::families::{Families, Yield};
use super::mutant::Parent;
use super::seeds::Seeds;

/// The bounds of the share of mutants. Fresh programs find the bugs in code that is long covered.
const MUTANT_SHARE: [f64; 2] = [0.1, 0.6];

pub struct Explorer {
    corpus: Corpus,
    families: Mutex<Families>,
    /// Of generated programs, and of mutants.
    yields: Mutex<[Yield; 2]>,
}

/// What gets the credit for a program.
pub enum Origin {
    Generated(Mask),
    Mutant(PathBuf),
    /// A mutant of one of the user's files.
    Users,
}

impl Origin {
    pub fn of(bytes: &[u8]) -> Self {
        if Seeds::is_mutant(bytes) { Self::Users } else { Self::Generated(Mask::split(bytes).0) }
    }
}

impl Explorer {
    pub fn open(folder: &Folder, profile: Profile, compiler: &str) -> Self {
        let corpus = Corpus::open(folder, profile, compiler);
        Self { corpus, families: Mutex::new(Families::new(profile)), yields: Mutex::default() }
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
        let [generated, mutants] = *self.yields.lock().unwrap();
        let odds = mutants.over(generated).powi(2) / 2.0;
        if !random.random_bool((odds / (1.0 + odds)).clamp(MUTANT_SHARE[0], MUTANT_SHARE[1])) {
            return None;
        }
        let ((path, case), (_, donor)) = (self.corpus.draw(random)?, self.corpus.draw(random)?);
        let mutant =
            Parent::of(case).ok().and_then(|parent| parent.far_mutant(donor, will_do, random));
        if mutant.is_none() {
            self.corpus.credit(&path, 0.0);
        }
        Some((mutant?, Origin::Mutant(path)))
    }

    /// `gain` is zero for a program that reached nothing of interest. Any other is kept.
    pub fn credit(&self, origin: &Origin, case: &Case, gain: f64) -> Result<()> {
        let gains = match origin {
            Origin::Generated(mask) => {
                self.families.lock().unwrap().credit(mask, gain);
                [Some(gain), None]
            }
            Origin::Mutant(parent) => {
                self.corpus.credit(parent, gain);
                [None, Some(gain)]
            }
            Origin::Users => [None, None],
        };
        self.yields.lock().unwrap().iter_mut().zip(gains).for_each(|(it, gain)| it.add(gain));
        if gain > 0.0 { self.corpus.add(case, gain) } else { Ok(()) }
    }
}
