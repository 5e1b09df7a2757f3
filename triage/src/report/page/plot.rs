//! Findings and throughput over time, as coordinates for the page's SVG.

use std::time::{Duration, UNIX_EPOCH};

use serde::Serialize;

use crate::store::{Finding, HuntLog, Sample};

/// The plotting area, which the template's `viewBox` surrounds.
const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 140.0;
/// Throughput is averaged over this many stretches of a hunt, or it would be all noise.
const STRETCHES: usize = 60;

/// Seconds since 1970, and a value.
type Point = (f64, f64);

#[derive(Serialize)]
pub struct Plot {
    title: &'static str,
    /// The `points` of each polyline.
    lines: Vec<String>,
    top: f64,
    start: String,
    end: String,
}

pub fn plots(findings: &[Finding], hunts: &[HuntLog]) -> Vec<Plot> {
    let mut found: Vec<_> = findings.iter().map(|finding| finding.found as f64).collect();
    found.sort_by(f64::total_cmp);
    let hunted =
        hunts.iter().flat_map(|hunt| [hunt.started as f64, hunt.started as f64 + hunt.seconds]);
    let times = found.iter().copied().chain(hunted);
    let (Some(start), Some(end)) = (times.clone().reduce(f64::min), times.reduce(f64::max)) else {
        return Vec::new();
    };
    let span = (start, end.max(start + 1.0));

    let mut total = vec![(start, 0.0)];
    for (before, &time) in found.iter().enumerate() {
        total.extend([(time, before as f64), (time, before as f64 + 1.0)]);
    }
    total.push((span.1, found.len() as f64));
    let rates: Vec<_> = hunts.iter().map(throughput).collect();
    vec![
        Plot::new("Distinct findings", &[total], span),
        Plot::new("Programs a second, for each hunt", &rates, span),
    ]
}

fn throughput(hunt: &HuntLog) -> Vec<Point> {
    let last = Sample { seconds: hunt.seconds, programs: hunt.programs, ..Sample::default() };
    let stride = hunt.samples.len().div_ceil(STRETCHES).max(1);
    let first = Sample::default();
    let mut previous = &first;
    let mut points = Vec::new();
    for sample in hunt.samples.iter().step_by(stride).chain([&last]) {
        let seconds = sample.seconds - previous.seconds;
        if seconds >= 1.0 {
            let rate = sample.programs.saturating_sub(previous.programs) as f64 / seconds;
            points.extend([previous, sample].map(|at| (hunt.started as f64 + at.seconds, rate)));
            previous = sample;
        }
    }
    points
}

impl Plot {
    fn new(title: &'static str, series: &[Vec<Point>], (start, end): (f64, f64)) -> Self {
        let top = round_up(series.iter().flatten().map(|&(_, value)| value).fold(1.0, f64::max));
        let place = |&(time, value): &Point| {
            format!(
                "{:.1},{:.1} ",
                (time - start) / (end - start) * WIDTH,
                HEIGHT - value / top * HEIGHT
            )
        };
        let lines = series.iter().map(|points| points.iter().map(place).collect()).collect();
        Self { title, lines, top, start: moment(start), end: moment(end) }
    }
}

/// To a number whose half is round too.
fn round_up(value: f64) -> f64 {
    let unit = 10f64.powf(value.log10().floor());
    (value / unit / 2.0).ceil() * 2.0 * unit
}

fn moment(seconds: f64) -> String {
    const END_OF_YEAR_9999: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs((seconds as u64).min(END_OF_YEAR_9999));
    let text = humantime::format_rfc3339_seconds(time).to_string();
    format!("{} {} UTC", &text[..10], &text[11..16])
}

pub fn duration(seconds: f64) -> String {
    match seconds as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throughput_is_the_slope_between_samples() {
        let samples = vec![Sample { seconds: 10.0, programs: 200, ..Sample::default() }];
        let hunt =
            HuntLog { started: 1000, seconds: 20.0, programs: 300, samples, ..HuntLog::default() };
        let plot = plots(&[], &[hunt]).remove(1);
        assert_eq!((plot.top, plot.start.as_str()), (20.0, "1970-01-01 00:16 UTC"));
        assert_eq!(plot.lines, ["0.0,0.0 240.0,0.0 240.0,70.0 480.0,70.0 "]);
    }
}
