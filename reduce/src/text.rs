//! Reduces a source that our parser cannot take: by lines, bracket groups and tokens.
//!
//! The result is the same fault to the judge, but need not be a valid program.

use std::ops::Range;

use hlslsmith_harness::preprocessor::parse;
use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::parse::token_ranges;

use super::judging::Judging;
use super::specimen::Specimen;
use super::{Error, Goal, Judgement};

type Pieces = Vec<Range<usize>>;

/// The case without the statement that our parser refuses, if the fault does not need that one.
pub(super) fn mended(case: &Case, judging: &mut Judging) -> Option<Specimen> {
    let refusal = parse(&case.source, &case.flags.defines()).err()?;
    let place = refusal.span?.range().start;
    let around = |depth| constructs(&case.source, depth).into_iter().find(|it| it.contains(&place));
    let innermost = (0..).map_while(around).last()?;
    let specimen = Specimen::read(&omit(case, &[innermost]), Goal::Compilation).ok()?;
    matches!(judging.judge(&specimen.case), Judgement::Same(_)).then_some(specimen)
}

pub(super) fn reduce(original: &Case, judging: &mut Judging) -> Result<Case, Error> {
    judging.rule_out_empty_shader(original)?;
    let mut best = Case::new(&original.source, original.flags.clone(), original.pipeline.clone());
    loop {
        let before = best.source.len();
        // Whole constructs first, since cutting one in half gives only a syntax error.
        let mut depth = 0;
        while !constructs(&best.source, depth).is_empty() && !judging.must_stop() {
            delete(&mut best, judging, &|source| constructs(source, depth));
            depth += 1;
        }
        delete(&mut best, judging, &lines);
        if best.source.len() == before {
            delete(&mut best, judging, &token_ranges);
        }
        if best.source.len() == before {
            return Ok(best);
        }
    }
}

/// Deletes runs of pieces, from the end and halving their length, wherever the fault stays.
fn delete(best: &mut Case, judging: &mut Judging, split: &dyn Fn(&str) -> Pieces) {
    let mut pieces = split(&best.source);
    let mut length = pieces.len().div_ceil(2);
    while length > 0 {
        let mut end = pieces.len();
        while end > 0 && !judging.must_stop() {
            let runs: Vec<_> = pieces[..end].rchunks(length).take(judging.width()).collect();
            let mut candidates: Vec<_> = runs.iter().map(|run| omit(best, run)).collect();
            let failing = judging.first_failing(&candidates.iter().collect::<Vec<_>>());
            let tried = failing.as_ref().map_or(runs.len(), |(index, _)| index + 1);
            end = end.saturating_sub(length * tried);
            if failing.is_some() {
                *best = candidates.swap_remove(tried - 1);
                pieces = split(&best.source);
                end = end.min(pieces.len());
            }
        }
        length /= 2;
    }
}

/// Also drops the lines that this leaves blank.
fn omit(case: &Case, pieces: &[Range<usize>]) -> Case {
    let mut source = case.source.clone();
    for piece in pieces.iter().rev() {
        source.replace_range(piece.clone(), "");
    }
    let lines = source.lines().map(str::trim_end).filter(|line| !line.is_empty());
    Case { source: lines.flat_map(|line| [line, "\n"]).collect(), ..case.clone() }
}

fn lines(source: &str) -> Pieces {
    let mut start = 0;
    let range = |line: &str| {
        start += line.len();
        start - line.len()..start
    };
    source.split_inclusive('\n').map(range).collect()
}

/// The declarations or statements that lie inside `depth` pairs of braces.
fn constructs(source: &str, depth: usize) -> Pieces {
    let tokens = token_ranges(source);
    let (mut pieces, mut start) = (Pieces::new(), None);
    let (mut braces, mut parentheses) = (0usize, 0usize);
    for (index, token) in tokens.iter().enumerate() {
        let text = &source[token.clone()];
        braces = braces.saturating_sub((text == "}").into());
        parentheses = (parentheses + usize::from(text == "(")).saturating_sub((text == ")").into());
        let next = tokens.get(index + 1).map_or("", |next| &source[next.clone()]);
        let ends = text == ";" || (text == "}" && !matches!(next, ";" | "else"));
        if braces < depth {
            start = None;
        } else if braces == depth && parentheses == 0 && ends {
            pieces.push(start.take().unwrap_or(token.start)..token.end);
        } else {
            start.get_or_insert(token.start);
        }
        braces += usize::from(text == "{");
    }
    pieces
}
