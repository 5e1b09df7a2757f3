//! The failures that wait to be reduced, and the order in which they are taken.

use std::collections::{HashMap, HashSet};

use hlslsmith_difftest::Failure;
use hlslsmith_difftest::Verdict;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::store::Purpose;

/// Of one class and purpose, where they are only kept for a later hunt or are known bugs.
const MAX_WAITING: usize = 2;
/// Wrong results are one class, in which many bugs hide.
const MAX_WAITING_WRONG_RESULTS: usize = 16;

/// So many failures that may be new bugs stop a stream from testing more programs.
const BACKLOG: usize = 16;

/// A reduction costs as much as dozens of programs that fail, and some bugs have no trigger that
/// steering can avoid. So each fruitless one makes a class wait for so many more failures.
const PATIENCE: u32 = 4;

/// Puts one audit level with a first finding, and three with a wrong result.
const AUDIT_URGENCY: f64 = 10.0;

#[derive(Clone, Debug)]
pub struct ReductionJob {
    /// Names its record in the findings folder.
    pub name: String,
    /// The compiler whose program it was, and whose time it takes. The failure may be another's.
    pub stream: String,
    pub failure: Failure,
    pub purpose: Purpose,
    pub original: Case,
    /// As far as reduction has got.
    pub smallest: Option<Case>,
}

#[derive(Default)]
pub struct Queue {
    waiting: Vec<ReductionJob>,
    classes: HashMap<String, ClassRecord>,
    /// Audits that have fallen due since the last one.
    audits_due: u32,
    /// Unreduced findings whose own program could not be reduced.
    abandoned: HashSet<String>,
}

#[derive(Default)]
struct ClassRecord {
    /// Failures offered since the class's last reduction.
    demand: u32,
    /// Reductions since the last one that found a new bug.
    fruitless: u32,
}

impl Queue {
    /// Notes the demand, and says whether there is room.
    pub fn has_room(&mut self, failure: &Failure, purpose: &Purpose) -> bool {
        let class = failure.class();
        let alike =
            |other: &&ReductionJob| other.purpose == *purpose && other.failure.class() == class;
        let waiting = self.waiting.iter().filter(alike).count();
        let history = self.classes.entry(class).or_default();
        match purpose {
            Purpose::Audit => self.audits_due += 1,
            _ => history.demand += 1,
        }
        match (failure.verdict, purpose) {
            (Verdict::WrongResult, Purpose::Unexplained) => waiting < MAX_WAITING_WRONG_RESULTS,
            (_, Purpose::Steering) if history.demand <= PATIENCE * history.fruitless => false,
            _ => waiting < MAX_WAITING,
        }
    }

    pub fn push(&mut self, job: ReductionJob) {
        self.waiting.push(job);
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Those of one compiler, or of all.
    fn jobs_of(&self, compiler: Option<&str>) -> impl Iterator<Item = (usize, &ReductionJob)> {
        let is_its =
            move |(_, job): &(_, &ReductionJob)| compiler.is_none_or(|it| it == job.stream);
        self.waiting.iter().enumerate().filter(is_its)
    }

    pub fn may_hold_new_bug(&self) -> bool {
        self.waiting.iter().any(|job| job.purpose.may_be_new())
    }

    pub fn is_backlogged(&self, compiler: Option<&str>) -> bool {
        self.jobs_of(compiler).filter(|(_, job)| job.purpose.may_be_new()).count() >= BACKLOG
    }

    /// When `closing`, unreduced findings come first, and then whatever else may be new.
    pub fn pop(&mut self, compiler: Option<&str>, closing: bool) -> Option<ReductionJob> {
        let only_new = closing || self.is_backlogged(compiler);
        let rank = |job: &ReductionJob| {
            let is_finding = closing && matches!(job.purpose, Purpose::Finding(_));
            ((is_finding, only_new && job.purpose.may_be_new()), self.urgency(job))
        };
        let ranks = self.jobs_of(compiler).map(|(index, job)| (index, rank(job)));
        let (index, _) = ranks.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        let job = self.waiting.remove(index);
        if job.purpose == Purpose::Audit {
            self.audits_due = 0;
        }
        Some(job)
    }

    pub fn abandon(&mut self, finding: &str) {
        self.abandoned.insert(finding.into());
    }

    /// Whether the next program that shows this finding should be reduced in place of its own.
    pub fn reclaim(&mut self, finding: &str) -> bool {
        self.abandoned.remove(finding)
    }

    pub fn take(&mut self, name: &str) -> Option<ReductionJob> {
        let index = self.waiting.iter().position(|job| job.name == name)?;
        Some(self.waiting.remove(index))
    }

    pub fn reduced(&mut self, failure: &Failure, new_bug: bool) {
        let history = self.classes.entry(failure.class()).or_default();
        *history =
            ClassRecord { demand: 0, fruitless: if new_bug { 0 } else { history.fruitless + 1 } };
    }

    /// Wrong results come first, then what stops the most programs. A class that keeps giving
    /// known bugs gives way.
    fn urgency(&self, job: &ReductionJob) -> f64 {
        let of_verdict = match job.failure.verdict {
            verdict if verdict.needs_execution() => 30.0,
            // Each step of its reduction waits out a time limit.
            Verdict::CompilerHang => 0.2,
            _ => 1.0,
        };
        let history = self.classes.get(&job.failure.class());
        let (demand, fruitless) =
            history.map_or((0, 0), |history| (history.demand, history.fruitless));
        let (demand, fruitless) = (f64::from(demand), f64::from(fruitless));
        let promise = (1.0 + demand).sqrt() / (1.0 + fruitless).sqrt();
        match job.purpose {
            Purpose::Finding(_) => of_verdict * 10.0 * (1.0 + demand).sqrt(),
            Purpose::Unexplained => of_verdict * promise,
            Purpose::Steering => promise,
            Purpose::Audit => AUDIT_URGENCY * f64::from(self.audits_due.max(1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use hlslsmith_hlsl::case::{Flags, Pipeline};

    use super::*;

    fn queue() -> Queue {
        let mut queue = Queue::default();
        for (name, verdict, purpose) in [
            ("lesson", Verdict::CompilerCrash, Purpose::Steering),
            ("finding", Verdict::CompilerCrash, Purpose::Finding("id".into())),
            ("wrong", Verdict::WrongResult, Purpose::Unexplained),
            ("audit", Verdict::InvalidSpirv, Purpose::Audit),
        ] {
            let failure = Failure {
                compiler: "x".into(),
                driver: None,
                on_cpu: false,
                verdict,
                drivers_fault: false,
                component: None,
                early_stage: None,
                place: Vec::new(),
                instruction: None,
                symptom: name.into(),
                contrast: None,
            };
            let original = Case::new("", Flags::default(), Pipeline::new(Vec::new()));
            assert!(queue.has_room(&failure, &purpose));
            queue.push(ReductionJob {
                name: name.into(),
                stream: "x".into(),
                failure,
                purpose,
                original,
                smallest: None,
            });
        }
        queue
    }

    #[test]
    fn wrong_results_come_first_until_the_hunt_closes() {
        for (closing, expected) in [
            (false, ["wrong", "finding", "audit", "lesson"]),
            (true, ["finding", "wrong", "audit", "lesson"]),
        ] {
            let mut queue = queue();
            assert_eq!([(); 4].map(|()| queue.pop(None, closing).unwrap().name), expected);
        }
    }

    #[test]
    fn audits_that_pile_up_come_first() {
        let mut queue = queue();
        let failure = queue.waiting[3].failure.clone();
        (0..5).for_each(|_| _ = queue.has_room(&failure, &Purpose::Audit));
        assert_eq!(queue.pop(None, false).unwrap().name, "audit");
    }
}
