//! lit's `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines: where a test runs and where it is known to fail.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_NESTING: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotations {
    pub requires: Vec<Condition>,
    pub unsupported: Vec<Condition>,
    pub xfail: Vec<ExpectedFailure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExpectedFailure {
    pub condition: Condition,
    /// From the `Bug` and `Unimplemented` comments above the line.
    pub links: Vec<String>,
}

impl Annotations {
    /// The line that rules out a configuration, if one does. `has` tells the features of it.
    pub fn excludes(&self, has: impl Fn(&str) -> bool) -> Option<String> {
        let unmet = self.requires.iter().find(|condition| !condition.holds(&has));
        let barred = self.unsupported.iter().find(|condition| condition.holds(&has));
        unmet
            .map(|condition| format!("REQUIRES: {condition}"))
            .or(barred.map(|condition| format!("UNSUPPORTED: {condition}")))
    }

    /// For a case that no device will see: without the requirements that only a device could meet.
    pub(super) fn without_devices(mut self) -> Self {
        let of_compilers = ["DXC", "Clang", "Vulkan", "DirectX"];
        let rules_one_out = |condition: &Condition| {
            [["DXC", "Vulkan"], ["DXC", "DirectX"], ["Clang", "Vulkan"], ["Clang", "DirectX"]]
                .iter()
                .any(|own| !condition.holds(|it| own.contains(&it) || !of_compilers.contains(&it)))
        };
        self.requires.retain(rules_one_out);
        self
    }

    pub fn expected_failure(&self, has: impl Fn(&str) -> bool) -> Option<&ExpectedFailure> {
        self.xfail.iter().find(|failure| failure.condition.holds(&has))
    }
}

/// A well-formed boolean expression over lit features, such as `Clang && !Metal`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition(String);

impl Condition {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        match evaluate(text, &|_| false) {
            Some(_) => Ok(Self(text.into())),
            None => Err(format!(
                "`{text}` is not a condition: write feature names joined by `&&`, `||` and `!`, \
                 in at most {MAX_NESTING} levels of parentheses"
            )),
        }
    }

    /// The parts between its `&&`s, without any that it can hold without.
    pub fn conjuncts(&self) -> impl Iterator<Item = &str> {
        let is_needed = |part: &&str| {
            let without = self.0.replacen(part, "absent", 1);
            evaluate(&without, &|feature| feature != "absent") == Some(false)
        };
        self.0.split("&&").map(str::trim).filter(is_needed)
    }

    pub fn holds(&self, has: impl Fn(&str) -> bool) -> bool {
        evaluate(&self.0, &has) == Some(true)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `None` if the text is malformed.
fn evaluate(text: &str, has: &dyn Fn(&str) -> bool) -> Option<bool> {
    let mut evaluator = Evaluator { rest: text, has };
    let value = evaluator.any(0)?;
    evaluator.rest.trim().is_empty().then_some(value)
}

struct Evaluator<'a> {
    rest: &'a str,
    has: &'a dyn Fn(&str) -> bool,
}

impl Evaluator<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Some(value)
    }

    fn operand(&mut self, depth: usize) -> Option<bool> {
        if depth > MAX_NESTING {
            return None;
        }
        if self.eat("!") {
            return self.operand(depth + 1).map(|value| !value);
        }
        if self.eat("(") {
            return self.any(depth + 1).filter(|_| self.eat(")"));
        }
        if self.eat("*") {
            return Some(true);
        }
        let in_name = |c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c);
        let end = self.rest.find(|c| !in_name(c)).unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(end);
        self.rest = rest;
        (!name.is_empty()).then(|| name == "true" || (self.has)(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_follow_lits_precedence() {
        let has = |feature: &str| ["Clang", "Vulkan", "Intel-Gen-10"].contains(&feature);
        for (text, value) in [
            ("*", true),
            ("clang", false),
            ("Clang || DXC && Metal", true),
            ("(Clang || DXC) && Metal", false),
            ("!Metal&&Intel-Gen-10", true),
            ("Vulkan && (!Vulkan || Int64)", false),
        ] {
            assert_eq!(Condition::parse(text).unwrap().holds(has), value, "{text}");
        }
    }

    #[test]
    fn malformed_conditions_are_refused() {
        for text in ["", "Clang &&", "(Clang", "Clang Vulkan", "A & B", &"(".repeat(100_000)] {
            assert!(Condition::parse(text).is_err());
        }
    }

    #[test]
    fn a_part_of_one_alternative_is_no_conjunct() {
        let conjuncts =
            |text| Vec::from_iter(Condition::parse(text).unwrap().conjuncts()).join(",");
        assert_eq!(conjuncts("(A || B) && WaveSize_32"), "(A || B),WaveSize_32");
        assert!(!conjuncts("A || B && WaveSize_32").contains("WaveSize"));
    }
}
