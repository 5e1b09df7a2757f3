//! Pastes in the files that a shader includes, so that a case is whole and no compiler reads one.
//!
//! Conditions stay in the text, since they may hold for one compiler and not for another.

mod directive;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use hlslsmith_hlsl::case::read_text;

use self::directive::{Directive, Directives};
use crate::{
    preprocessor,
    text::{find, pattern},
};

const MAX_DEPTH: usize = 64;
const MAX_INCLUSIONS: usize = 1024;
/// Small enough for the case to fit in a `.test` file.
const MAX_BYTES: usize = 4 << 20;

/// Stands for a directive while the preprocessor is asked whether it gets there.
const PROBE: &str = "hlslsmith_probe";

/// How the error of a compiler ends if it gets to an `#include` that was left out.
pub const NOT_INCLUDED: &str = "was not included";

/// Where included files may be.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// Of the file that holds the source.
    pub folder: &'a Path,
    /// As after `-I`.
    pub more_folders: &'a [PathBuf],
    /// Whether no file outside those folders may be read, whatever path or link leads to it.
    pub is_confined: bool,
}

/// A source that includes nothing.
pub struct Pasted {
    pub text: String,
    pub lines: LineMap,
}

/// Where the lines of a pasted source came from.
#[derive(Clone, Debug, Default)]
pub struct LineMap(Vec<Stretch>);

#[derive(Clone, Debug)]
struct Stretch {
    start: usize,
    /// `None` for the file that the user named.
    file: Option<PathBuf>,
    start_in_file: usize,
}

impl LineMap {
    /// Such as "line 3", or "line 3 of common.hlsli".
    pub fn describe(&self, line: usize) -> String {
        match self.0.iter().rfind(|it| it.start <= line) {
            Some(it) => place(it.start_in_file + line - it.start, it.file.as_deref()),
            None => "the command line".into(),
        }
    }
}

fn place(line: usize, file: Option<&Path>) -> String {
    format!("line {line}{}", file.map(|it| format!(" of {}", it.display())).unwrap_or_default())
}

/// `prelude` comes before `source`, whose first line is `first_line` of its file. `defines` are
/// those of the compiler's flags. The error says where the trouble is, and what to do.
pub fn paste(
    prelude: &str,
    source: &str,
    first_line: usize,
    search: Search,
    defines: &[String],
) -> Result<Pasted, String> {
    let mut paster = Paster {
        search,
        defines,
        text: String::new(),
        line: 1,
        lines: LineMap::default(),
        stack: Vec::new(),
        files: HashMap::new(),
        open_conditions: 0,
        open_guards: 0,
        inclusions: 0,
    };
    paster.write(prelude);
    paster.paste(source, &Directives::of(source), first_line)?;
    Ok(Pasted { text: paster.text, lines: paster.lines })
}

struct Paster<'a> {
    search: Search<'a>,
    defines: &'a [String],
    text: String,
    /// The number of the line on which `text` ends.
    line: usize,
    lines: LineMap,
    /// The files that are being pasted, as they were named and as they really are.
    stack: Vec<(PathBuf, PathBuf)>,
    /// For each file so far, the macro that keeps it out from now on, if one is sure to.
    files: HashMap<PathBuf, Option<String>>,
    open_conditions: isize,
    /// Those of them that only keep a file from being read twice.
    open_guards: isize,
    inclusions: usize,
}

impl Paster<'_> {
    fn write(&mut self, text: &str) {
        self.text += text;
        self.line += text.matches('\n').count();
    }

    fn file(&self) -> Option<&Path> {
        self.stack.last().map(|(named, _)| named.as_path())
    }

    fn resume_at(&mut self, start_in_file: usize) {
        let file = self.file().map(Path::to_owned);
        self.lines.0.push(Stretch { start: self.line, file, start_in_file });
    }

    fn paste(
        &mut self,
        source: &str,
        directives: &Directives,
        mut line: usize,
    ) -> Result<(), String> {
        self.resume_at(line);
        let mut done = 0;
        for directive in &directives.all {
            let (before, own) =
                (&source[done..directive.range.start], &source[directive.range.clone()]);
            self.write(before);
            line += before.matches('\n').count();
            self.open_conditions += directive.nesting();
            match directive.name.as_str() {
                "include" => self.include(directive, &place(line, self.file()))?,
                "if" | "elif" => self.write(&self.with_answers(own, directive)),
                "undef" => {
                    let guards = self.files.values_mut();
                    guards.for_each(|guard| _ = guard.take_if(|it| *it == directive.operand));
                    self.write(own);
                }
                _ if directive.is_once() && !self.stack.is_empty() => {}
                _ => self.write(own),
            }
            line += own.matches('\n').count();
            done = directive.range.end;
            self.resume_at(line);
        }
        self.write(&source[done..]);
        Ok(())
    }

    /// A condition with a number for each `__has_include("file")`.
    fn with_answers(&self, condition: &str, directive: &Directive) -> String {
        let question = pattern!(r#"__has_include\s*\(\s*(["<][^">]*[">]|\w+(?:\([^()]*\))?)\s*\)"#);
        // The branch before an `#elif` may be skipped, so a macro is expanded after its end.
        let ends = endifs(self.open_conditions - directive.nesting());
        let expanded = |operand: &str| self.expand_between(&ends, operand, "");
        let answer = |found: &regex::Captures| {
            let name = name_in(&found[1]).or_else(|| name_in(&expanded(&found[1])?));
            u8::from(name.is_some_and(|name| self.find(&name).is_ok())).to_string()
        };
        question.replace_all(condition, answer).into_owned()
    }

    fn include(&mut self, directive: &Directive, place: &str) -> Result<(), String> {
        let refuse = |cause: String| Err(format!("{place}: {cause}"));
        self.inclusions += 1;
        if self.inclusions > MAX_INCLUSIONS {
            return refuse(format!(
                "files are included more often than the limit of {MAX_INCLUSIONS} times"
            ));
        }
        let operand = &directive.operand;
        let found = match name_in(operand).or_else(|| name_in(&self.probe(operand)?)) {
            Some(name) => self.find(&name),
            None => Err(format!("`#include {operand}` names no file; define the macro with -D")),
        };
        let (named, real) = match found {
            Ok(found) => found,
            Err(cause) if self.probe("").is_some() => return refuse(cause),
            Err(_) => return self.leave_out(operand),
        };
        if self.files.get(&real).is_some_and(Option::is_some) {
            return Ok(());
        }
        if self.stack.iter().any(|(_, open)| *open == real) && self.probe("").is_none() {
            return self.leave_out(operand);
        }
        if self.stack.len() == MAX_DEPTH {
            return refuse(format!(
                "includes nest deeper than the limit of {MAX_DEPTH}; give {} a `#pragma once`",
                named.display()
            ));
        }
        let source = match read_text(&real) {
            Ok(source) if self.text.len() + source.len() <= MAX_BYTES => source,
            Ok(_) => {
                return refuse(format!(
                    "with its includes, the shader is larger than the limit of {} MiB",
                    MAX_BYTES >> 20
                ));
            }
            Err(error) => return refuse(format!("{}: {error}", named.display())),
        };
        self.stack.push((named, real.clone()));
        self.paste_file(&source, real)?;
        self.stack.pop();
        Ok(())
    }

    /// For a directive that DXC does not get to. Another compiler may.
    fn leave_out(&mut self, operand: &str) -> Result<(), String> {
        self.write(&format!("#error {operand} {NOT_INCLUDED}"));
        Ok(())
    }

    fn paste_file(&mut self, source: &str, real: PathBuf) -> Result<(), String> {
        let directives = Directives::of(source);
        let is_certain = self.open_conditions == self.open_guards;
        let once = directives.all.iter().any(Directive::is_once).then(|| {
            let hash = <md5::Md5 as md5::Digest>::digest(source);
            let digits: String = hash[..4].iter().map(|byte| format!("{byte:02X}")).collect();
            format!("INCLUDED_{digits}")
        });
        let guard = once.clone().or(directives.guard.clone());
        let added = once.filter(|_| !is_certain || self.files.contains_key(&real));
        self.files.insert(real.clone(), guard.clone());
        if let Some(name) = &added {
            self.write(&format!("#ifndef {name}\n#define {name}\n"));
        }
        let (conditions, guards) = (self.open_conditions, self.open_guards);
        self.open_conditions += isize::from(added.is_some());
        self.open_guards += isize::from(added.is_some()) + isize::from(directives.guard.is_some());
        self.paste(source, &directives, 1)?;
        (self.open_conditions, self.open_guards) = (conditions, guards);
        // A last line may end in a backslash.
        self.write(if source.trim_end_matches('\n').ends_with('\\') { "\n\n" } else { "\n" });
        if added.is_some() {
            self.write("#endif");
        }
        if !is_certain {
            self.files.insert(real, None);
        }
        Ok(())
    }

    /// What `operand` expands to here, or `None` if a condition keeps DXC from this place.
    fn probe(&self, operand: &str) -> Option<String> {
        self.expand_between("", operand, &endifs(self.open_conditions))
    }

    fn expand_between(&self, before: &str, operand: &str, after: &str) -> Option<String> {
        let text = format!("{}\n{before}{PROBE} {operand}\n{after}", self.text);
        match preprocessor::expand_as_dxc(&text, self.defines) {
            Ok(expanded) => Some(expanded.rsplit_once(PROBE)?.1.trim().into()),
            Err(_) => Some(operand.into()),
        }
    }

    /// The file as it is named and as it really is. As in DXC, it may be beside any includer.
    fn find(&self, name: &str) -> Result<(PathBuf, PathBuf), String> {
        let Search { folder, more_folders, is_confined } = self.search;
        let roots = || [folder].into_iter().chain(more_folders.iter().map(PathBuf::as_path));
        let includers = self.stack.iter().rev().filter_map(|(named, _)| named.parent());
        let is_allowed = |real: &Path| {
            let mut roots =
                roots().filter_map(|root| Path::new(".").join(root).canonicalize().ok());
            real.is_file() && (!is_confined || roots.any(|root| real.starts_with(root)))
        };
        let name_here = name.replace('\\', "/");
        let folders = || includers.clone().chain(roots());
        let exact = folders().map(|folder| folder.join(&name_here));
        let alike = folders().filter_map(|folder| in_any_case(folder, Path::new(&name_here)));
        let found = exact.chain(alike).find_map(|named| {
            let real = named.canonicalize().ok().filter(|real| is_allowed(real))?;
            Some((named, real))
        });
        found.ok_or_else(|| match is_confined {
            true => format!("the included file `{name}` is not in the test's folder, and a test may read no other: copy it there, or name its folder with -I"),
            false => format!("cannot find the included file `{name}`: name its folder with -I"),
        })
    }
}

fn endifs(open_conditions: isize) -> String {
    "#endif\n".repeat(open_conditions.max(0) as usize)
}

fn name_in(operand: &str) -> Option<String> {
    find(pattern!(r#"^"([^"]*)"|^<([^>]*)>"#), operand).map(String::from)
}

/// The path that Windows, where most shaders are written, would take `name` for.
fn in_any_case(folder: &Path, name: &Path) -> Option<PathBuf> {
    name.iter().try_fold(folder.to_owned(), |path, part| {
        if path.join(part).exists() {
            return Some(path.join(part));
        }
        let entries = Path::new(".").join(&path).read_dir().ok()?.flatten();
        let names = entries.map(|entry| entry.file_name());
        Some(path.join(names.filter(|name| name.eq_ignore_ascii_case(part)).min()?))
    })
}
