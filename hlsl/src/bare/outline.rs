//! The functions and structs of a source, read from its tokens alone, so that no construct that
//! the parser lacks can hide an entry point.

use std::collections::HashMap;

use crate::parse::token_ranges;

/// The structs that are looked into for one declaration.
const MAX_STRUCTS: usize = 64;

pub type Tokens<'a> = &'a [&'a str];

#[derive(Default)]
pub struct Outline<'a> {
    pub functions: Vec<Function<'a>>,
    /// The bases and the fields of each struct, and the type that each typedef stands for.
    types: HashMap<&'a str, Vec<Tokens<'a>>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    /// The attributes, the modifiers and the result's type.
    pub head: Tokens<'a>,
    pub parameters: Vec<Tokens<'a>>,
    /// The result's semantic, with its colon.
    pub tail: Tokens<'a>,
    pub body: Tokens<'a>,
}

impl<'a> Function<'a> {
    /// The tokens from the first argument on.
    pub fn attribute(&self, name: &str) -> Option<Tokens<'a>> {
        let is_it =
            |pair: &[&str]| ["[", ","].contains(&pair[0]) && pair[1].eq_ignore_ascii_case(name);
        let at = self.head.windows(2).position(is_it)?;
        Some(self.head.get(at + 3..).unwrap_or_default())
    }

    pub fn string_of(&self, attribute: &str) -> Option<&'a str> {
        Some(self.attribute(attribute)?.first()?.trim_matches('"'))
    }
}

pub fn tokens(source: &str) -> Vec<&str> {
    token_ranges(source).into_iter().map(|range| &source[range]).collect()
}

impl<'a> Outline<'a> {
    pub fn of(mut tokens: Tokens<'a>) -> Self {
        let mut outline = Self::default();
        while let Some(end) =
            outside_brackets(tokens).find(|&at| ["{", ";", "}"].contains(&tokens[at]))
        {
            let (head, rest) = tokens.split_at(end);
            let mut length = 1;
            if rest[0] == "{" && head.first() != Some(&"namespace") {
                length = closing(rest) + 1;
                outline.define(head, &rest[1..length - 1]);
            } else if let ["typedef", ty @ .., name] = head {
                outline.types.insert(name, vec![ty]);
            }
            tokens = rest.get(length..).unwrap_or_default();
        }
        outline
    }

    fn define(&mut self, head: Tokens<'a>, body: Tokens<'a>) {
        let find = |text| outside_brackets(head).find(|&at| head[at] == text);
        if let Some(keyword) = find("struct").or(find("class")).filter(|_| find("(").is_none()) {
            let [name, bases @ ..] = &head[keyword + 1..] else { return };
            let fields = split(body, ";").into_iter().filter(|it| !it.contains(&"{"));
            let bases = bases.get(1..).into_iter();
            self.types.insert(name, bases.chain(fields).collect());
        } else if let Some(open @ 1..) = find("(").filter(|_| find("=").is_none()) {
            let close = open + closing(&head[open..]);
            if head[open - 1] != "register" {
                let parameters = split(&head[open + 1..close], ",");
                self.functions.push(Function {
                    name: head[open - 1],
                    head: &head[..open - 1],
                    parameters: parameters.into_iter().filter(|it| *it != ["void"]).collect(),
                    tail: head.get(close + 1..).unwrap_or_default(),
                    body,
                });
            }
        }
    }

    /// Those of a declaration, or of the fields of its type, in capitals.
    pub fn semantics(&self, declaration: &[&str]) -> Vec<String> {
        let mut found = Vec::new();
        self.gather(declaration, &mut Vec::new(), &mut found);
        found
    }

    fn gather(&self, declaration: &[&str], seen: &mut Vec<&'a str>, found: &mut Vec<String>) {
        let own = declaration.windows(2).filter(|pair| pair[0] == ":");
        found.extend(own.map(|pair| pair[1].to_ascii_uppercase()));
        for (&name, parts) in declaration.iter().filter_map(|&word| self.types.get_key_value(word))
        {
            if !seen.contains(&name) && seen.len() < MAX_STRUCTS {
                seen.push(name);
                parts.iter().for_each(|part| self.gather(part, seen, found));
            }
        }
    }

    /// Whether `function`, or any that it calls, has one of the `words`.
    pub fn reaches(&self, function: &Function<'a>, words: &[&str]) -> bool {
        let mut unseen: HashMap<&str, Vec<Tokens>> = HashMap::new();
        for function in &self.functions {
            unseen.entry(function.name).or_default().push(function.body);
        }
        let mut pending = vec![function.body];
        while let Some(body) = pending.pop() {
            if body.iter().any(|token| words.contains(token)) {
                return true;
            }
            pending.extend(body.iter().filter_map(|token| unseen.remove(token)).flatten());
        }
        false
    }
}

/// The places of the tokens that no bracket encloses, opening brackets among them.
fn outside_brackets<'a>(tokens: Tokens<'a>) -> impl Iterator<Item = usize> + 'a {
    let mut depth = 0usize;
    (0..tokens.len()).filter(move |&at| {
        let is_outside = depth == 0;
        match tokens[at] {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

/// Where the bracket that `tokens` begin with is closed, or else their end.
fn closing(tokens: Tokens) -> usize {
    outside_brackets(tokens).nth(1).map_or(tokens.len() - 1, |after| after - 1).max(1)
}

/// At each `separator` outside brackets and template arguments.
fn split<'a>(tokens: Tokens<'a>, separator: &str) -> Vec<Tokens<'a>> {
    let (mut pieces, mut start, mut angles) = (Vec::new(), 0, 0usize);
    for at in outside_brackets(tokens) {
        match tokens[at] {
            token if token == separator && (angles == 0 || separator == ";") => {
                pieces.push(&tokens[start..at]);
                start = at + 1;
            }
            "<" => angles += 1,
            closers @ (">" | ">>") => angles = angles.saturating_sub(closers.len()),
            _ => {}
        }
    }
    pieces.push(&tokens[start..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
