//! What becomes of a failure when it is first seen: a hit, a finding, or a place in the queue.

use std::sync::atomic::Ordering;

use anyhow::Result;
use hlslsmith_difftest::{Failure, Reproducer, TestCase, configuration};
use hlslsmith_harness::process::Task;
use hlslsmith_triage::evidence::Evidence;
use hlslsmith_triage::known_bugs::{Classified, Recorded, Submission};
use hlslsmith_triage::signature::Signature;
use hlslsmith_triage::signature::trigger::Trigger;
use hlslsmith_triage::store::Purpose;

use super::queue::ReductionJob;
use super::{Campaign, pending, teacher};

/// One in this many explained failures is reduced anyway.
const AUDIT_INTERVAL: u64 = 20;

/// What is known of a failure before it is classified.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    /// The compiler that the program was made for, if it was made for one.
    pub stream: Option<&'a str>,
    /// False if it is only something for steering to avoid.
    pub is_finding: bool,
    /// Whether steering saw it coming.
    pub foreseen: bool,
    /// A user's own file is reduced even if a known bug seems to explain it.
    pub is_users_own: bool,
}

pub struct Intake<'a>(pub &'a Campaign);

impl Intake<'_> {
    /// As [`Self::take`], but a failure that the build also has with fewer flags, or for SPIR-V, is
    /// a finding of that configuration. `seen` are the program's failures that are all being taken.
    pub fn take_for_plainest(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        sighting: Sighting,
        seen: &[Failure],
    ) -> Result<Vec<String>> {
        let plain = match sighting.is_finding {
            true => configuration::shared_with_fewest_flags(reproducer, &test.case)?,
            false => None,
        };
        let own = Sighting { is_finding: sighting.is_finding && plain.is_none(), ..sighting };
        // The plainer configuration may have been skipped, or have hidden the fault.
        let plain = plain.filter(|plain| seen.iter().all(|it| it.class() != plain.class()));
        let Some(plain) = plain.as_ref().and_then(|it| Reproducer::new(&self.0.runner, it)) else {
            return Ok(Vec::from_iter(self.take(reproducer, test, own)?));
        };
        // One reduction then teaches both.
        let is_shared = teacher::holds_for(reproducer.compiler, plain.compiler, plain.failure);
        let queued = [
            self.take(reproducer, test, Sighting { foreseen: own.foreseen || is_shared, ..own })?,
            self.take(plain, test, Sighting { foreseen: own.foreseen || !is_shared, ..sighting })?,
        ];
        Ok(queued.into_iter().flatten().collect())
    }

    /// Counts a failure, records it or queues it, and in the last case gives its name in the queue.
    pub fn take(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        sighting: Sighting,
    ) -> Result<Option<String>> {
        let Sighting { stream, is_finding, foreseen, is_users_own } = sighting;
        let failure = reproducer.failure;
        let teaches = self.0.policy.reduce_for_steering
            && !foreseen
            && teacher::is_worth_avoiding(failure, test);
        let for_steering = teaches.then_some(Purpose::Steering);
        let mut smallest = None;
        let is_first =
            || self.0.known_bugs.is_first_of_its_class(&Signature::unreduced(failure, test), test);
        let purpose = if !is_finding {
            for_steering
        } else if is_users_own && self.0.policy.reduce && !is_first() {
            smallest = Some(test.case.clone());
            Some(Purpose::Unexplained)
        } else if is_users_own && self.0.policy.reduce {
            smallest = Some(test.case.clone());
            self.record_first(reproducer, test, None)?
        } else {
            match Task::Explaining.time(|| self.0.known_bugs.classify(reproducer, test))? {
                Classified::FirstOfItsClass(muted) => self.record_first(reproducer, test, muted)?,
                Classified::Known { id: Some(id), .. }
                    if self.0.queue.lock().unwrap().reclaim(&id) =>
                {
                    Some(Purpose::Finding(id))
                }
                Classified::Known { triggers, .. } => {
                    // The triggers that explain it teach steering all that its reduction would.
                    let for_steering = for_steering.filter(|_| triggers.is_empty());
                    if teaches {
                        self.0.teacher().propose(reproducer.compiler, failure, &triggers);
                    }
                    let count = self.0.explained.fetch_add(1, Ordering::Relaxed) + 1;
                    count.is_multiple_of(AUDIT_INTERVAL).then_some(Purpose::Audit).or(for_steering)
                }
                Classified::KnownInAnotherBuild => {
                    smallest = Some(test.case.clone());
                    Some(Purpose::Unexplained)
                }
                Classified::Unexplained(_) => Some(Purpose::Unexplained),
            }
        };
        let Some(purpose) = purpose else { return Ok(None) };
        let has_room = self.0.queue.lock().unwrap().has_room(failure, &purpose);
        if purpose == Purpose::Unexplained && !self.0.policy.reduce {
            self.0.known_bugs.count_unreduced(&Signature::unreduced(failure, test));
            self.0.log.lock().unwrap().unreduced += u64::from(!has_room && !failure.is_fixed());
        }
        // What may be a new bug waits however long the queue is: the scheduler then stops generating.
        if !(has_room || purpose.may_be_new() && self.0.policy.reduce) {
            return Ok(None);
        }
        let name = format!("{:016x}", rand::random::<u64>());
        let job = ReductionJob {
            name: name.clone(),
            stream: stream.unwrap_or(&failure.compiler).into(),
            failure: failure.clone(),
            purpose,
            original: test.case.clone(),
            smallest,
        };
        pending::save(self.0.known_bugs.folder(), &job)?;
        self.0.queue.lock().unwrap().push(job);
        Ok(Some(name))
    }

    /// The first failure of a class is a finding at once, so that a hunt that is killed shows it.
    fn record_first(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        muted: Option<Trigger>,
    ) -> Result<Option<Purpose>> {
        let recorded = Task::Explaining.time(|| self.record_unreduced(reproducer, test, muted))?;
        Ok(recorded.map(|recorded| match recorded {
            Recorded { finding, new: true } => Purpose::Finding(finding.id),
            _ => Purpose::Unexplained,
        }))
    }

    /// `None` if fresh processes do not show the failure. `muted` is the trigger that explains it.
    pub fn record_unreduced(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        muted: Option<Trigger>,
    ) -> Result<Option<Recorded>> {
        let Some(confirmed) = reproducer.confirm(test)? else { return Ok(None) };
        let signature = &Signature::unreduced(reproducer.failure, test);
        let gather = || {
            let mut evidence = Evidence::gather(reproducer, confirmed, test)?;
            if let (Some(Evidence { finding, .. }), Some(trigger)) = (&mut evidence, muted) {
                // The keys that only reduction measures are missing, so it matches as a record without any does.
                (finding.trigger, finding.keys) = (trigger.names(), None);
            }
            Ok(evidence)
        };
        Ok(self.0.known_bugs.submit(
            Submission { signature, case: &test.case, replaces: None, needs: None },
            gather,
        )?)
    }
}
