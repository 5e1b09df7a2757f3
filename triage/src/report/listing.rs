//! The shader's own code in a listing of LLVM IR, DXIL or SPIR-V, without what surrounds it.

use std::sync::LazyLock;

use hlslsmith_difftest::instruction;
use regex::Regex;

use super::text::clipped;

const MAX_WIDTH: usize = 170;
/// More lines than this are cut to those around the fault.
const MAX_WHOLE: usize = 40;
const MAX_LINES: usize = 32;
const AROUND_FAULT: usize = 10;
const AROUND_CHANGE: usize = 2;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

pub(super) struct Listing {
    pub language: &'static str,
    lines: Vec<String>,
}

impl Listing {
    pub fn of(module: &str) -> Self {
        match module.contains("OpCapability") {
            true => Self { language: "", lines: spirv_code(module) },
            false => Self { language: "llvm", lines: llvm_code(module) },
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Whether [`Self::around`] leaves some of it out.
    pub fn is_long(&self) -> bool {
        self.lines.len() > MAX_WHOLE
    }

    pub fn whole(&self) -> String {
        window(&self.lines, 0, self.lines.len())
    }

    /// Of the line that a message quotes. The quoter may have named the operands otherwise.
    pub fn position(&self, quoted: &str) -> Option<usize> {
        let quoted = abridged(quoted.trim());
        let only = |is_it: &dyn Fn(&str) -> bool| {
            let mut found = (0..self.lines.len()).filter(|&at| is_it(self.lines[at].trim()));
            found.next().filter(|_| found.next().is_none())
        };
        let name = instruction::name(&quoted);
        let result = |line: &str| line.split_once(" = ").map(|(result, _)| result.to_owned());
        let is_named = |line: &str| name.is_some() && instruction::name(line) == name;
        only(&|line| line == quoted)
            .or_else(|| {
                only(&|line| {
                    is_named(line) && result(line).is_some() && result(line) == result(&quoted)
                })
            })
            .or_else(|| only(&is_named))
    }

    /// All of it if it is short. The line at `fault` is marked.
    pub fn around(&self, fault: Option<usize>) -> String {
        let mut lines = self.lines.clone();
        fault.into_iter().for_each(|at| lines[at] += "  ; <-- here");
        match fault {
            _ if !self.is_long() => window(&lines, 0, lines.len()),
            Some(at) => window(&lines, at.saturating_sub(AROUND_FAULT), at + AROUND_FAULT / 2),
            // The stores of the results come last.
            None => window(&lines, lines.len().saturating_sub(MAX_LINES), lines.len()),
        }
    }

    /// The lines of each that differ from the other's, but for the numbers of values.
    pub fn changes(&self, after: &Self) -> [String; 2] {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"%\d+\b|^\d+:"));
        let is_same =
            |(a, b): &(&String, &String)| NUMBER.replace_all(a, "") == NUMBER.replace_all(b, "");
        let (old, new) = (&self.lines, &after.lines);
        let start = old.iter().zip(new).take_while(is_same).count();
        let end =
            old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(is_same).count();
        // Only operands differ, so there is no telling where.
        let (start, end) = if start == old.len().max(new.len()) { (0, 0) } else { (start, end) };
        // What a pass adds or drops is often no more than a trace of a change of operands nearby.
        let margin =
            if old.len().max(new.len()) <= MAX_LINES / 2 { MAX_LINES } else { AROUND_CHANGE };
        [old, new].map(|lines| {
            let first = start.saturating_sub(margin);
            window(lines, first, (lines.len() - end + margin).min(first + MAX_LINES))
        })
    }
}

fn window(lines: &[String], start: usize, end: usize) -> String {
    let end = end.min(lines.len());
    let gap = |is_cut: bool| is_cut.then(|| "  ...".to_owned());
    let kept = lines[start..end].iter().map(|line| clipped(line, MAX_WIDTH));
    Vec::from_iter(gap(start > 0).into_iter().chain(kept).chain(gap(end < lines.len()))).join("\n")
}

/// Without the attributes, the metadata and the spelt-out types of resources, which fill a line.
fn abridged(line: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r#", (!\w[\w.]* !\d+|align \d+)| #\d+| \[ "convergencectrl"\([^)]*\) \]|\s+; preds = .*"#,
            r"| (noundef|nonnull|spir_func|hidden|internal|local_unnamed_addr|align \d+)\b",
            r"| dereferenceable\(\d+\)|\.(p\d+\.)?t(spirv|dx)\.[\w.]+",
        ))
    });
    static RESOURCE: LazyLock<Regex> = LazyLock::new(|| regex(r#"target\("[^)]*\)"#));
    static OPERATION: LazyLock<Regex> = LazyLock::new(|| regex(r"(  ; \w+)\(.*\)$"));
    let line = NOISE.replace_all(line, "");
    OPERATION.replace(&RESOURCE.replace_all(&line, "target(...)"), "$1").into()
}

fn llvm_code(module: &str) -> Vec<String> {
    static FUNCTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^define (?s:.*?)\n\}"));
    // The methods of resources, and what constructs them.
    static NOT_THE_SHADERS: LazyLock<Regex> =
        LazyLock::new(|| regex(r"@(_ZN\w?4hlsl\d+\w*Buffer|__cxx_global|_GLOBAL__|__init_)"));
    let is_wrapper = |function: &str| function.contains("@_GLOBAL__");
    let is_own = |function: &&str| {
        !NOT_THE_SHADERS.is_match(function.lines().next().unwrap_or_default())
            && !is_wrapper(function)
    };
    let functions = FUNCTION.find_iter(module).map(|function| function.as_str()).filter(is_own);
    let says_something = |line: &&str| {
        !line.is_empty()
            && !line.contains("@llvm.lifetime.")
            && !line.contains(".convergence.entry")
    };
    functions.flat_map(str::lines).filter(says_something).map(abridged).collect()
}

/// The functions, after the constants without a telling name and the layout that they depend on.
fn spirv_code(module: &str) -> Vec<String> {
    static LAYOUT: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"^OpMemberDecorate .* (Offset [1-9]|MatrixStride|RowMajor|ColMajor)")
    });
    static CONSTANT: LazyLock<Regex> = LazyLock::new(|| regex(r"^(%\d+) = Op(Constant|Undef)"));
    let lines: Vec<_> = module.lines().map(str::trim).collect();
    let start =
        lines.iter().position(|line| line.contains(" = OpFunction ")).unwrap_or(lines.len());
    let (declarations, code) = lines.split_at(start);
    let is_used = |id: &str| code.iter().any(|line| line.split(' ').any(|word| word == id));
    let is_needed = |line: &&&str| {
        LAYOUT.is_match(line) || CONSTANT.captures(line).is_some_and(|it| is_used(&it[1]))
    };
    let all = declarations
        .iter()
        .filter(is_needed)
        .chain(code)
        .filter(|line| !line.is_empty() && !line.starts_with("OpLine "));
    all.map(|&line| line.into()).collect()
}
