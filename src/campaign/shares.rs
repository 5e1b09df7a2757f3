//! How a hunt's time is shared among the compilers' streams of programs.

use std::time::Duration;

/// Of a stream's own time. What it yielded longer ago than this counts for less than half.
const HALF_LIFE: Duration = Duration::from_secs(150);
/// Every stream is taken to have found a bug in this time, so that none is given up on.
const PRIOR: Duration = Duration::from_secs(60);
/// What a stream is charged when a turn begins, so that many threads do not all take the same one.
const DEPOSIT: Duration = Duration::from_millis(50);
/// No turn counts for more. One hang takes a minute, and says nothing of what its stream finds next.
const LONGEST_TURN: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Default)]
struct StreamTime {
    generating: Duration,
    reducing: Duration,
    /// Both fade with the stream's own time.
    recent_seconds: f64,
    recent_finds: f64,
    /// Its time over its weight. The stream with the least has the next turn.
    debt: f64,
}

pub struct Shares(Vec<StreamTime>);

#[derive(Clone, Copy)]
pub enum Work {
    Generating,
    /// With the worth of what it found.
    Reducing(f64),
}

impl StreamTime {
    /// The root keeps a stream that has dried up from starving beside a rich one.
    fn weight(&self) -> f64 {
        ((self.recent_finds + 1.0) / (self.recent_seconds + PRIOR.as_secs_f64())).sqrt()
    }
}

impl Shares {
    pub fn new(streams: usize) -> Self {
        Self(vec![StreamTime::default(); streams])
    }

    /// The stream whose turn it is.
    pub fn next(&mut self) -> usize {
        let accounts = self.0.iter_mut().enumerate();
        let (stream, account) =
            accounts.min_by(|a, b| a.1.debt.total_cmp(&b.1.debt)).expect("a stream");
        account.debt += DEPOSIT.as_secs_f64() / account.weight();
        stream
    }

    pub fn charge(&mut self, stream: usize, work: Work, time: Duration) {
        let (account, time) = (&mut self.0[stream], time.min(LONGEST_TURN));
        account.debt += (time.as_secs_f64() - DEPOSIT.as_secs_f64()) / account.weight();
        let fading = 0.5_f64.powf(time.div_duration_f64(HALF_LIFE));
        account.recent_seconds = account.recent_seconds * fading + time.as_secs_f64();
        account.recent_finds *= fading;
        match work {
            Work::Generating => account.generating += time,
            Work::Reducing(worth) => {
                account.reducing += time;
                account.recent_finds += worth;
            }
        }
    }

    /// Of a stream's time so far.
    pub fn spent_reducing(&self, stream: usize) -> f64 {
        let StreamTime { generating, reducing, .. } = self.0[stream];
        reducing.div_duration_f64((generating + reducing).max(DEPOSIT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds that each of two streams gets, where a turn of each takes and finds so much.
    fn seconds(turns: [(u64, f64); 2]) -> [f64; 2] {
        let (mut shares, mut seconds) = (Shares::new(2), [0.0; 2]);
        for _ in 0..5000 {
            let stream = shares.next();
            let time = Duration::from_millis(turns[stream].0);
            shares.charge(stream, Work::Reducing(turns[stream].1), time);
            seconds[stream] += time.as_secs_f64();
        }
        seconds
    }

    #[test]
    fn a_slow_compiler_gets_no_more_time_than_a_fast_one() {
        let [slow, fast] = seconds([(900, 0.0), (100, 0.0)]);
        assert!((0.9..1.1).contains(&(slow / fast)), "{slow} against {fast}");
    }

    #[test]
    fn a_stream_that_yields_gets_most_of_the_time_but_not_all() {
        let [rich, dry] = seconds([(1000, 0.1), (1000, 0.0)]);
        assert!((3.0..8.0).contains(&(rich / dry)), "{rich} against {dry}");
    }
}
