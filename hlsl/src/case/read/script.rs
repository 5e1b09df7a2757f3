//! What the `RUN` lines would do. They are never executed.

use std::collections::HashMap;

use super::comments::Command;
use super::{ReadError, Result};
use crate::case::Condition;

const MAX_STEPS: usize = 64;
const MAX_COMMAND_BYTES: usize = 4096;
const COMPILER_NAMES: [&str; 6] =
    ["%dxc_target", "%dxc_target_lib", "%dxc", "dxc", "%clang_dxc", "clang-dxc"];

#[derive(Clone, PartialEq)]
pub struct Compile {
    pub line: usize,
    /// The name of a part.
    pub source: String,
    /// All but the source and the output.
    pub arguments: Vec<String>,
}

/// One run of the offloader or, in a file with none, one compile.
#[derive(PartialEq)]
pub struct Step {
    pub line: usize,
    /// Of each shader that it runs.
    compiles: Vec<Compile>,
    /// The name of a part. `None` in a file that only compiles.
    pub pipeline: Option<String>,
    pub must_fail: bool,
    pub check_prefixes: Option<Vec<String>>,
}

impl Step {
    /// At least one.
    pub fn compiles(&self) -> Result<&[Compile]> {
        let message =
            "no earlier `%dxc_target` command writes (`-Fo`) the shader that this line runs";
        let compiles = Some(&self.compiles[..]).filter(|it| !it.is_empty());
        compiles.ok_or_else(|| ReadError::invalid(self.line, message))
    }
}

/// The steps that lit would take on Vulkan with `compiler`. Other commands are passed over.
pub fn steps(commands: &[Command], compiler: &str) -> Result<Vec<Step>> {
    let (mut objects, mut compiles) = (HashMap::new(), Vec::new());
    let mut steps: Vec<Step> = Vec::new();
    // What holds the latest step's output: a pipe or a file.
    let mut printed_to = None;
    for &Command { line, ref text } in commands {
        if text.len() > MAX_COMMAND_BYTES || steps.len().max(compiles.len()) > MAX_STEPS {
            let message = format!(
                "a file may have {MAX_STEPS} runs, in commands of {MAX_COMMAND_BYTES} bytes"
            );
            return Err(ReadError::invalid(line, message));
        }
        let text = plain(text, compiler).map_err(|why| ReadError::invalid(line, why))?;
        let words: Vec<_> = text.split_whitespace().collect();
        for command in words.split(is_separator) {
            let must_fail = command.first() == Some(&"not");
            let previous = printed_to.take();
            match &command[usize::from(must_fail)..] {
                [program, arguments @ ..] if COMPILER_NAMES.contains(program) && !must_fail => {
                    let (object, compile) = compilation(arguments, line)?;
                    objects.insert(object, compile.clone());
                    compiles.push(compile);
                }
                ["%offloader" | "offloader" | "%gpu-exec", arguments @ ..] => {
                    let pipeline = arguments.iter().find(|word| word.ends_with(".yaml"));
                    let pipeline = part(pipeline.ok_or_else(|| {
                        ReadError::invalid(line, "the offloader is given no .yaml part")
                    })?);
                    let compiles = arguments.iter().filter_map(|&word| objects.get(word).cloned());
                    let (compiles, pipeline) = (compiles.collect(), Some(pipeline));
                    steps.push(Step { line, compiles, pipeline, must_fail, check_prefixes: None });
                    printed_to = Some(after(arguments, &[">", "-o"]).map(String::from));
                }
                ["FileCheck", arguments @ ..] => {
                    let input = after(arguments, &["<", "--input-file"]).map(String::from);
                    if let Some(step) = steps.last_mut().filter(|_| previous == Some(input)) {
                        step.check_prefixes = Some(check_prefixes(arguments, line)?);
                        step.must_fail |= must_fail;
                    }
                }
                _ => {}
            }
        }
        printed_to = printed_to.filter(Option::is_some);
    }
    let alone = |compile: Compile| Step {
        line: compile.line,
        compiles: vec![compile],
        pipeline: None,
        must_fail: false,
        check_prefixes: None,
    };
    Ok(if steps.is_empty() { compiles.into_iter().map(alone).collect() } else { steps })
}

/// The arguments of each command that has DXC compile the file itself, `%s`, and expects it to.
pub fn own_compiles(commands: &[Command]) -> Vec<Vec<String>> {
    let mut compiles = Vec::new();
    let short = commands.iter().filter(|it| it.text.len() <= MAX_COMMAND_BYTES);
    for text in short.filter_map(|it| plain(&it.text, "DXC").ok()) {
        let words: Vec<_> = text.split_whitespace().collect();
        for command in words.split(is_separator) {
            if let [program, arguments @ ..] = command
                && COMPILER_NAMES.contains(program)
                && arguments.contains(&"%s")
            {
                let arguments = arguments.iter().take_while(|word| !word.contains('>'));
                compiles.push(arguments.filter(|it| **it != "%s").map(|&it| it.into()).collect());
            }
        }
    }
    compiles.truncate(MAX_STEPS);
    compiles
}

/// A command as words between spaces.
fn plain(text: &str, compiler: &str) -> std::result::Result<String, String> {
    let text = expand_conditionals(text, &|feature| feature == "Vulkan" || feature == compiler)?;
    Ok(text.replace("2>&1", " ").replace(['"', '\''], "").replace('|', " | "))
}

fn is_separator(word: &&str) -> bool {
    ["|", "&&", ";"].contains(word)
}

fn part(path: &str) -> String {
    path.strip_prefix("%t/").unwrap_or(path).into()
}

/// The value of one of `options`, written as the next word or after `=`.
fn after<'a>(words: &[&'a str], options: &[&str]) -> Option<&'a str> {
    words.iter().enumerate().find_map(|(index, word)| match word.split_once('=') {
        Some((option, value)) if options.contains(&option) => Some(value),
        _ => words.get(index + 1).copied().filter(|_| options.contains(word)),
    })
}

/// A compiler's command, and the file that it writes.
fn compilation(words: &[&str], line: usize) -> Result<(String, Compile)> {
    let (mut object, mut source, mut arguments) = ("", None, Vec::new());
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word.strip_prefix("-Fo").or(word.strip_prefix("/Fo")) {
            Some("") => object = words.next().unwrap_or_default(),
            Some(joined) => object = joined,
            None if source.is_none() && word.ends_with(".hlsl") => source = Some(part(word)),
            None => arguments.push(word.into()),
        }
    }
    let source =
        source.ok_or_else(|| ReadError::invalid(line, "the compiler is given no .hlsl part"))?;
    Ok((object.into(), Compile { line, source, arguments }))
}

fn check_prefixes(words: &[&str], line: usize) -> Result<Vec<String>> {
    let mut prefixes = Vec::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
        let option = word.split('=').next().unwrap_or(word);
        match option.trim_start_matches('-') {
            "check-prefix" | "check-prefixes" => {
                let list = after(&words[index..], &[option]).unwrap_or_default();
                prefixes
                    .extend(list.split(',').filter(|prefix| !prefix.is_empty()).map(String::from));
            }
            "input-file" | "allow-unused-prefixes" | "allow-empty" | "dump-input" | "v" | "vv" => {}
            _ => {
                return Err(ReadError::unsupported(
                    line,
                    format!("FileCheck's `{option}` is not supported"),
                ));
            }
        }
    }
    Ok(if prefixes.is_empty() { vec!["CHECK".into()] } else { prefixes })
}

/// Resolves each `%if condition %{ text %} %else %{ text %}`, the innermost first.
fn expand_conditionals(
    text: &str,
    has: &dyn Fn(&str) -> bool,
) -> std::result::Result<String, String> {
    const MALFORMED: &str = "write `%if` as `%if condition %{ text %} %else %{ text %}`";
    let mut text = text.to_string();
    while let Some((before, conditional)) = text.rsplit_once("%if ") {
        let (condition, rest) = conditional.split_once("%{").ok_or(MALFORMED)?;
        let (then, rest) = rest.split_once("%}").ok_or(MALFORMED)?;
        let (otherwise, rest) = match rest.trim_start().strip_prefix("%else") {
            Some(rest) => rest
                .trim_start()
                .strip_prefix("%{")
                .and_then(|rest| rest.split_once("%}"))
                .ok_or(MALFORMED)?,
            None => ("", rest),
        };
        let chosen = if Condition::parse(condition)?.holds(has) { then } else { otherwise };
        text = format!("{before}{chosen}{rest}");
    }
    Ok(text)
}
