//! From the patterns that a user typed or configured to what the generator seeks and avoids.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use hlslsmith_gen::{Focus, Profile, Unattainable};
use hlslsmith_harness::config::Generation;
use hlslsmith_hlsl::feature::{Construct, Context, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use strum::IntoEnumIterator;

const SUGGESTIONS: usize = 4;

/// The patterns that are given count together with those of the config file.
pub fn read(profile: Profile, given: &Generation, config: Option<&Path>) -> Result<Focus> {
    let configured = Generation::load(config)?;
    let patterns = |lists: [&[String]; 2]| {
        lists.concat().iter().map(|it| parse(it)).collect::<Result<Vec<_>>>()
    };
    let wanted = patterns([&configured.focus, &given.focus])?;
    let unwanted = patterns([&configured.without, &given.without])?;
    if let Some(pattern) = wanted.iter().find(|it| unwanted.iter().any(|ban| ban.covers(it))) {
        bail!("`{pattern}` is both focused on and left out, by the flags or the config file");
    }
    let left_out = if unwanted.is_empty() { "" } else { " with what --without leaves" };
    Focus::new(profile, wanted, unwanted).map_err(|unattainable| match unattainable {
        Unattainable::InTheFrame(pattern) => anyhow!(
            "no program can be without `{pattern}`: each reads its inputs and writes its outputs \
             with it. Narrow it to another type or context, as in `assign float * *` or `binary(+) * * loop`"
        ),
        Unattainable::InAnotherProfile(pattern) => {
            anyhow!("`{pattern}` needs --profile all, and cannot be generated in {profile}; {}", alternatives(pattern))
        }
        Unattainable::Absent(pattern) => anyhow!(
            "`{pattern}` cannot be generated in the profile {profile}{left_out}; {}",
            alternatives(pattern)
        ),
        Unattainable::NeverGenerated(pattern) => {
            anyhow!("`{pattern}` is never generated; {}", alternatives(pattern))
        }
        Unattainable::Together => anyhow!(
            "no program has all of `{}`; hunt for them one at a time",
            [configured.focus, given.focus.clone()].concat().join("`, `")
        ),
    })
}

/// A construct that was narrowed may well be generated in another type or context.
fn alternatives(pattern: Pattern) -> String {
    let name = pattern.construct.map(|it| it.to_string()).unwrap_or_default();
    let is_narrowed = pattern.construct.is_none_or(|construct| pattern != construct.into());
    format!(
        "the nearest names are {}",
        nearest(&name, constructs().filter(|it| is_narrowed || *it != name))
    )
}

fn parse(text: &str) -> Result<Pattern> {
    text.parse().map_err(|_| {
        let fields: [(_, Vec<String>); 4] = [
            ("construct", constructs().collect()),
            ("element type", names::<Scalar>()),
            ("shape", names::<ShapeClass>()),
            ("context", names::<Context>()),
        ];
        let mut words = text.split_whitespace().zip(&fields);
        let cause = match words.find(|(word, (_, names))| *word != "*" && !names.iter().any(|it| it == word)) {
            Some((word, (field, names))) => {
                format!("there is no {field} `{word}`; the nearest names are {}", nearest(word, names.iter().cloned()))
            }
            None if text.trim() == "*" => "`*` alone is no construct".into(),
            None => "it has neither one word nor four".into(),
        };
        anyhow!(
            "the pattern `{text}` names nothing: {cause}. A pattern is a construct, or a construct, an element \
             type, a shape and a context with `*` for any; `hlslsmith features` lists them"
        )
    })
}

fn constructs() -> impl Iterator<Item = String> {
    Construct::all().iter().map(Construct::to_string)
}

pub fn names<T: IntoEnumIterator + ToString>() -> Vec<String> {
    T::iter().map(|it| it.to_string()).collect()
}

/// A name is as near as the nearest of its parts, so that `mul` finds `intrinsic(mul)`.
fn nearest(word: &str, names: impl Iterator<Item = String>) -> String {
    let word = word.to_lowercase();
    let distance = |name: &String| {
        let name = name.to_lowercase();
        let from_word = |part| strsim::damerau_levenshtein(&word, part);
        (name.split(['(', ')', '-']).chain([name.as_str()]).map(from_word).min(), from_word(&name))
    };
    let mut names: Vec<_> = names.collect();
    names.sort_by_cached_key(distance);
    names.iter().take(SUGGESTIONS).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
