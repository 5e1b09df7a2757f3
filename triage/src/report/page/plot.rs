//! Findings, coverage and throughput over time, as coordinates for the page's SVG.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::store::{Finding, HuntLog, Sample};

/// The width and the height of the template's `viewBox`.
const SIZE: f64 = 1000.0;
/// Throughput is averaged over this many stretches of a hunt, or it would be all noise.
const STRETCHES: usize = 60;

/// Seconds since 1970, and a value.
type Point = (f64, f64);
/// The lines of one colour, by the name in the legend.
type Series<'a> = BTreeMap<&'a str, Vec<Vec<Point>>>;

#[derive(Serialize)]
pub struct Plots {
    /// In seconds since 1970, as is the next.
    start: f64,
    end: f64,
    /// The length of the time axis.
    seconds: f64,
    plots: Vec<Plot>,
}

#[derive(Serialize)]
struct Plot {
    title: &'static str,
    top: f64,
    curves: Vec<Curve>,
}

#[derive(Serialize)]
struct Curve {
    name: String,
    /// The same for one name in every plot.
    colour: usize,
    last: f64,
    /// The `points` of each polyline.
    lines: Vec<String>,
}

/// The spans in which any hunt ran, in order. The days between nights would leave plots empty.
struct Axis(Vec<(f64, f64)>);

impl Plots {
    /// `hunts` are in the order of their start.
    pub fn of(findings: &[&Finding], hunts: &[HuntLog]) -> Option<Self> {
        let axis = Axis::of(hunts);
        let (start, end) = (axis.0.first()?.0, axis.0.last()?.1);
        let rates = [("", hunts.iter().map(throughput).collect())].into();
        let all: [(_, Series); 3] = [
            ("Findings", found(findings, start, end)),
            ("Basic blocks reached", coverage(hunts)),
            ("Programs a second, for each hunt", rates),
        ];
        let names: BTreeSet<_> = all.iter().flat_map(|(_, it)| it.keys().copied()).collect();
        let plots = all.iter().filter(|(_, series)| !series.is_empty());
        let plots = plots.map(|(title, series)| Plot::new(title, series, &axis, &names)).collect();
        Some(Self { start, end, seconds: axis.place(end), plots })
    }
}

impl Axis {
    fn of(hunts: &[HuntLog]) -> Self {
        let mut spans: Vec<(f64, f64)> = Vec::new();
        for hunt in hunts {
            match spans.last_mut() {
                Some((_, end)) if hunt.started as f64 <= *end => *end = end.max(hunt.ended()),
                _ => spans.push((hunt.started as f64, hunt.ended())),
            }
        }
        Self(spans)
    }

    /// The seconds of hunting before `time`.
    fn place(&self, time: f64) -> f64 {
        self.0.iter().map(|&(start, end)| (time.min(end) - start).max(0.0)).sum()
    }
}

fn found<'a>(findings: &[&'a Finding], start: f64, end: f64) -> Series<'a> {
    let mut times: BTreeMap<_, Vec<_>> = BTreeMap::new();
    findings.iter().for_each(|it| times.entry(it.culprit()).or_default().push(it.found));
    let steps = |mut times: Vec<u64>| {
        times.sort();
        let step = |(before, &time): (usize, &u64)| {
            [before, before + 1].map(|count| (time as f64, count as f64))
        };
        let steps = times.iter().enumerate().flat_map(step);
        [(start, 0.0)].into_iter().chain(steps).chain([(end, times.len() as f64)]).collect()
    };
    times.into_iter().map(|(culprit, times)| (culprit, vec![steps(times)])).collect()
}

fn coverage(hunts: &[HuntLog]) -> Series<'_> {
    let mut series = Series::new();
    for hunt in hunts {
        let mut lines: BTreeMap<&str, Vec<Point>> = BTreeMap::new();
        for sample in &hunt.samples {
            for (compiler, &blocks) in &sample.blocks {
                let point = (hunt.started as f64 + sample.seconds, blocks as f64);
                lines.entry(compiler).or_default().push(point);
            }
        }
        for (compiler, mut line) in lines {
            // A polyline of one point draws nothing.
            line.push((hunt.ended(), line[line.len() - 1].1));
            series.entry(compiler).or_default().push(line);
        }
    }
    series
}

fn throughput(hunt: &HuntLog) -> Vec<Point> {
    let first = Sample::default();
    let last = Sample { seconds: hunt.seconds, programs: hunt.programs, ..Sample::default() };
    let stride = hunt.samples.len().div_ceil(STRETCHES).max(1);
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
    fn new(title: &'static str, series: &Series, axis: &Axis, names: &BTreeSet<&str>) -> Self {
        let values = series.values().flatten().flatten().map(|&(_, value)| value);
        let (top, length) = (round_up(values.fold(1.0, f64::max)), axis.place(f64::MAX).max(1.0));
        let place = |&(time, value): &Point| {
            format!("{:.0},{:.0}", axis.place(time) / length * SIZE, SIZE - value / top * SIZE)
        };
        let line = |points: &Vec<Point>| {
            let mut places: Vec<_> = points.iter().map(place).collect();
            places.dedup();
            places.join(" ")
        };
        let curves = series.iter().map(|(&name, lines)| Curve {
            name: name.into(),
            colour: names.range(..name).count(),
            last: lines.iter().flatten().last().map_or(0.0, |&(_, value)| value),
            lines: lines.iter().map(line).collect(),
        });
        Self { title, top, curves: curves.collect() }
    }
}

/// To a number whose half is round too.
fn round_up(value: f64) -> f64 {
    let unit = 10f64.powf((value / 2.0).log10().floor()).max(1.0);
    (value / unit / 2.0).ceil() * 2.0 * unit
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hunt(started: u64, blocks: &[(&str, u64)]) -> HuntLog {
        let blocks = blocks.iter().map(|&(name, count)| (name.into(), count)).collect();
        let samples = vec![Sample { seconds: 10.0, programs: 200, blocks, ..Sample::default() }];
        HuntLog { started, seconds: 20.0, programs: 300, samples, ..HuntLog::default() }
    }

    #[test]
    fn throughput_is_the_slope_between_samples() {
        let [plot] = &Plots::of(&[], &[hunt(1000, &[])]).unwrap().plots[..] else { panic!() };
        assert_eq!(plot.top, 20.0);
        assert_eq!(plot.curves[0].lines, ["0,0 500,0 500,500 1000,500"]);
    }

    #[test]
    fn coverage_has_a_curve_for_each_compiler_and_no_room_for_the_day_between_two_hunts() {
        let hunts = [hunt(1000, &[("dxc", 100)]), hunt(90_000, &[("dxc", 200), ("clang", 50)])];
        let plots = Plots::of(&[], &hunts).unwrap();
        let [clang, dxc] = &plots.plots[0].curves[..] else { panic!() };
        assert_eq!((plots.seconds, clang.last, dxc.last), (40.0, 50.0, 200.0));
        assert_eq!(clang.lines, ["750,750 1000,750"]);
        assert_eq!(dxc.lines, ["250,500 500,500", "750,0 1000,0"]);
    }
}
