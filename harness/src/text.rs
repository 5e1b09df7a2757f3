//! Picks facts out of what other programs print.

use regex::Regex;

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// In the alternatives, `^` and `$` match at each line.
pub(crate) fn any_of(alternatives: &[&str]) -> Regex {
    const NOTHING: &str = r"[^\s\S]";
    let text = if alternatives.is_empty() { NOTHING.into() } else { alternatives.join("|") };
    Regex::new(&format!("(?m){text}")).expect("valid patterns")
}

/// The first group that took part in the first match.
pub(crate) fn find<'a>(pattern: &Regex, text: &'a str) -> Option<&'a str> {
    pattern.captures(text)?.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// Takes out what differs between two meetings with one bug.
pub(crate) fn tidy(message: &str) -> String {
    let noise =
        pattern!(r" \(in function: .*| at (?:address )?0x[0-9a-f]+|(?:/[\w.+-]+){2,}(?::\d+)*:?");
    let message = noise.replace_all(message, "");
    pattern!(r"0x[0-9a-f]{9,}").replace_all(&message, "0x").trim().to_owned()
}

/// As one word for a shell. Flags such as `-a=b` stay bare, as a person would type them.
pub fn quoted(word: &str) -> String {
    match pattern!(r"^[\w=+,./:-]+$").is_match(word) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// The words of a source, outside comments.
pub(crate) fn identifiers(source: &str) -> impl Iterator<Item = &str> {
    let tokens = pattern!(r"//.*|/\*(?s:.*?)\*/|\w+").find_iter(source);
    tokens.map(|token| token.as_str()).filter(|token| !token.starts_with('/'))
}
