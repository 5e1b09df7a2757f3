//! From a queued failure to a reduced finding, a known bug or a trigger for steering to avoid.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_difftest::{Reproducer, TestCase, configuration};
use hlslsmith_harness::process::Task;
use hlslsmith_hlsl::case::Case;
use hlslsmith_reduce::{self as reduce, Reduction};
use hlslsmith_triage::evidence::Evidence;
use hlslsmith_triage::explain::remainder;
use hlslsmith_triage::known_bugs::{Classified, Recorded, Submission};
use hlslsmith_triage::measure::Measured;
use hlslsmith_triage::signature::Signature;
use hlslsmith_triage::store::{Attachment, Purpose};

use super::queue::ReductionJob;
use super::{Campaign, Intake, is_reportable, pending};
use crate::stream::steering::{FORESEEN_RISK, PatternSet};

/// The most reduction that a kill can lose.
const SAVE_INTERVAL: Duration = Duration::from_secs(3);
/// Of one culprit. They are all one class, in which many bugs hide.
const MOST_UNREDUCED_WRONG_RESULTS: usize = 16;

enum Step {
    Done(Option<Box<Recorded>>),
    /// The job waits again: it was stopped, or its program has a second bug.
    Unfinished(Option<Box<Recorded>>),
}

/// A campaign's reduction of what it has queued.
pub struct Reducer<'a> {
    pub campaign: &'a Campaign,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Reducer<'_> {
    /// Reduces the most urgent failure, and gives the finding that it led to, if any.
    pub fn reduce_next(&self) -> Result<Option<Recorded>> {
        let job = self.campaign.queue.lock().unwrap().pop(None, false);
        job.map_or(Ok(None), |job| self.reduce(job))
    }

    /// Gives every finding that one failure leads to.
    pub fn reduce_named(&self, name: &str) -> Result<Vec<Recorded>> {
        let take = || self.campaign.queue.lock().unwrap().take(name);
        let jobs = std::iter::from_fn(|| if (self.should_stop)() { None } else { take() });
        jobs.filter_map(|job| self.reduce(job).transpose()).collect()
    }

    pub(super) fn reduce(&self, mut job: ReductionJob) -> Result<Option<Recorded>> {
        let folder = self.campaign.known_bugs.folder();
        match Task::Explaining.time(|| self.work_on(&mut job)) {
            Ok(Step::Done(recorded)) => {
                pending::remove(folder, &job)?;
                if let (None, Purpose::Finding(id)) = (&recorded, &job.purpose) {
                    self.campaign.queue.lock().unwrap().abandon(id);
                }
                Ok(recorded.map(|recorded| *recorded))
            }
            unfinished => {
                pending::save(folder, &job)?;
                self.campaign.queue.lock().unwrap().push(job);
                let (Step::Done(recorded) | Step::Unfinished(recorded)) = unfinished?;
                Ok(recorded.map(|recorded| *recorded))
            }
        }
    }

    fn work_on(&self, job: &mut ReductionJob) -> Result<Step> {
        let failure = job.failure.clone();
        let reproducer = Reproducer::new(&self.campaign.runner, &failure)
            .expect("only what the runner can run is queued");
        if job.smallest.is_none() && self.is_settled(reproducer, job)? {
            return Ok(Step::Done(None));
        }
        let Some(reduction) = self.shrink(reproducer, job)? else {
            return Ok(Step::Done(self.keep_unreduced(reproducer, job)?.map(Box::new)));
        };
        if !reduction.finished && (self.should_stop)() {
            return Ok(Step::Unfinished(None));
        }
        let compiles = reduction.compiles;
        // What an unfinished one leaves is no trigger.
        let reduced = reduction.finished.then(|| TestCase::of(reduction.case.clone()));
        let recorded = self.conclude(reproducer, job, reduction)?;
        let new = recorded.as_ref().is_some_and(|recorded| recorded.new);
        self.campaign.queue.lock().unwrap().reduced(&failure, new);
        let mut log = self.campaign.log.lock().unwrap();
        log.reductions += 1;
        *log.reduction_compiles.entry(compiles).or_default() += 1;
        if job.purpose == Purpose::Audit {
            log.audits += 1;
            log.audits_new += u64::from(new);
        }
        drop(log);
        let recorded = recorded.map(Box::new);
        if let Some(reduced) = reduced.filter(|_| recorded.is_some())
            && let Some(rest) =
                remainder(reproducer, &TestCase::of(job.original.clone()), &reduced)?
        {
            (job.original, job.smallest, job.purpose) = (rest, None, Purpose::Unexplained);
            return Ok(Step::Unfinished(recorded));
        }
        Ok(Step::Done(recorded))
    }

    /// Whether what was learned while it waited has made its reduction needless.
    fn is_settled(&self, reproducer: Reproducer, job: &mut ReductionJob) -> Result<bool> {
        let test = TestCase::of(job.original.clone());
        Ok(match job.purpose {
            Purpose::Finding(_) | Purpose::Audit => false,
            Purpose::Steering => {
                let patterns = PatternSet::of(&test.features);
                self.campaign.steering.risk(reproducer.compiler.name(), &patterns) >= FORESEEN_RISK
            }
            Purpose::Unexplained => match self.campaign.known_bugs.classify(reproducer, &test)? {
                Classified::Known { .. } => true,
                Classified::Unexplained(rest) => {
                    job.smallest = Some(*rest);
                    false
                }
                Classified::FirstOfItsClass(_) | Classified::KnownInAnotherBuild => false,
            },
        })
    }

    /// A failure that cannot be reduced is a finding as it stands, if fresh processes show it.
    fn keep_unreduced(
        &self,
        reproducer: Reproducer,
        job: &ReductionJob,
    ) -> Result<Option<Recorded>> {
        if job.purpose != Purpose::Unexplained {
            return Ok(None);
        }
        let test = TestCase::of(job.original.clone());
        let (known_bugs, failure) = (&self.campaign.known_bugs, &job.failure);
        let signature = Signature::unreduced(failure, &test);
        let most = if failure.verdict.needs_execution() { MOST_UNREDUCED_WRONG_RESULTS } else { 1 };
        if known_bugs.unreduced_of_class(&signature).len() < most {
            return Intake(self.campaign).record_unreduced(reproducer, &test, None);
        }
        if reproducer.confirm(&test)?.is_some() {
            known_bugs.count_unreduced(&signature);
            self.campaign.log.lock().unwrap().unreduced += u64::from(!failure.is_fixed());
        }
        Ok(None)
    }

    /// `None` if the failure does not show again.
    fn shrink(&self, reproducer: Reproducer, job: &mut ReductionJob) -> Result<Option<Reduction>> {
        let start = job.smallest.clone().unwrap_or_else(|| job.original.clone());
        let progress = Mutex::new((&mut *job, Instant::now()));
        let on_improvement = |case: &Case| {
            let (job, saved) = &mut *progress.lock().unwrap();
            job.smallest = Some(case.clone());
            if saved.elapsed() > SAVE_INTERVAL {
                // A folder that cannot be written to is reported when the reduction ends.
                pending::save(self.campaign.known_bugs.folder(), job).ok();
                *saved = Instant::now();
            }
        };
        let options = reduce::Options {
            should_stop: self.should_stop,
            on_improvement: &on_improvement,
            ..Default::default()
        };
        let reduce = |case: &Case| Task::Reducing.time(|| reproducer.reduce(case, options));
        let Ok(mut reduction) = reduce(&start)? else { return Ok(None) };
        // One that has run out of compiles starts again, for as long as that pays.
        let mut length = start.source.len();
        while !reduction.finished
            && 10 * reduction.case.source.len() < 9 * length
            && !(self.should_stop)()
            && let Ok(next) = reduce(&reduction.case)?
        {
            length = reduction.case.source.len();
            reduction = Reduction { compiles: reduction.compiles + next.compiles, ..next };
        }
        Ok(Some(reduction))
    }

    fn conclude(
        &self,
        reproducer: Reproducer,
        job: &ReductionJob,
        reduction: Reduction,
    ) -> Result<Option<Recorded>> {
        let failure = reproducer.failure;
        let test = TestCase::recomputed(reduction.case);
        self.campaign.teacher().learn(reproducer.compiler, failure, &test);
        if !is_reportable(reproducer) {
            return Ok(None);
        }
        let plainer = configuration::shared_with_fewest_flags(reproducer, &test.case)?;
        let reproducer = plainer
            .as_ref()
            .and_then(|it| Reproducer::new(&self.campaign.runner, it))
            .unwrap_or(reproducer);
        // It was seen to pass only with the flags.
        let twin = reduction.twin.filter(|_| plainer.is_none());
        let Some(measured) = Measured::of(reproducer, &test)? else {
            return self.keep_unreduced(
                Reproducer::new(&self.campaign.runner, failure).expect("it has run"),
                job,
            );
        };
        let gather = || {
            let mut evidence = Evidence::gather(reproducer, measured.confirmed.clone(), &test)?;
            if let Some(evidence) = &mut evidence {
                evidence.complete(reproducer, &test, &measured, twin.as_ref())?;
                evidence.attachments.insert(Attachment::Original, job.original.to_test_file());
            }
            Ok(evidence)
        };
        let replaces = match &job.purpose {
            Purpose::Finding(id) => Some(id.as_str()),
            _ => None,
        };
        let submission =
            Submission { signature: &measured.signature, case: &test.case, replaces, needs: None };
        let known_bugs = &self.campaign.known_bugs;
        // The plain build may have this very bug, and optimise it out of so small a case.
        if let Some(plain) = configuration::with_fewest_flags(reproducer) {
            let signature = &Signature { culprit: plain.compiler, ..measured.signature.clone() };
            if known_bugs.knows(signature) {
                return Ok(known_bugs.submit(
                    Submission { signature, needs: Some(&failure.compiler), ..submission },
                    || Ok(None),
                )?);
            }
        }
        Ok(known_bugs.submit(submission, gather)?)
    }
}
