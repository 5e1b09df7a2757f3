//! Splits the text into tokens.

use crate::vm::fault::{Fault, Result};

const MAX_BYTES: usize = 16 << 20;
const MAX_TOKENS: usize = 2 << 20;

/// Names and strings are without their sigils and quotes, but still have their escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, a type or a number.
    Word(&'a str),
    String(&'a str),
    /// `name:`
    Label(&'a str),
    /// `%name`
    Local(&'a str),
    /// `@name`
    Global(&'a str),
    /// `!name` or `!7`
    Meta(&'a str),
    /// `#7`, or the `#dbg_value` of a debug record.
    Hash(&'a str),
    Sign(u8),
    End,
}

#[derive(Clone, Copy)]
pub struct Spanned<'a> {
    pub token: Token<'a>,
    pub start: u32,
    pub end: u32,
    pub starts_line: bool,
}

/// The last token is `End`.
pub fn tokens(text: &str) -> Result<Vec<Spanned<'_>>> {
    if text.len() > MAX_BYTES {
        return Err(Fault::unsupported(format!("IR of more than {MAX_BYTES} bytes")));
    }
    let (mut tokens, mut start, mut starts_line) = (Vec::new(), 0, true);
    while let Some(&first) = text.as_bytes().get(start) {
        let rest = &text[start..];
        if first <= b' ' {
            starts_line |= first == b'\n';
            start += 1;
        } else if first == b';' {
            start += rest.find('\n').unwrap_or(rest.len());
        } else if tokens.len() == MAX_TOKENS {
            return Err(Fault::unsupported(format!("IR of more than {MAX_TOKENS} tokens")));
        } else {
            let (token, length) = token(rest).ok_or_else(|| {
                let line = line_number(text, start);
                Fault::unsupported(format!("line {line}: an open string or a stray character"))
            })?;
            let end = start + length;
            tokens.push(Spanned { token, start: start as u32, end: end as u32, starts_line });
            (start, starts_line) = (end, false);
        }
    }
    let end = text.len() as u32;
    tokens.push(Spanned { token: Token::End, start: end, end, starts_line: true });
    Ok(tokens)
}

pub fn line_number(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The token at the start of `text`, and its length.
fn token<'a>(text: &'a str) -> Option<(Token<'a>, usize)> {
    let first = text.bytes().next().filter(u8::is_ascii)?;
    let with_sigil = |make: fn(&'a str) -> Token<'a>| {
        name(&text[1..]).map(|(name, length)| (make(name), 1 + length))
    };
    match first {
        b'%' => with_sigil(Token::Local),
        b'@' => with_sigil(Token::Global),
        b'#' => with_sigil(Token::Hash),
        b'!' if text.as_bytes().get(1).copied().is_some_and(is_in_name) => with_sigil(Token::Meta),
        _ if first == b'"' || is_in_name(first) => {
            let (name, length) = name(text)?;
            Some(match first {
                _ if text[length..].starts_with(':') => (Token::Label(name), length + 1),
                b'"' => (Token::String(name), length),
                _ => (Token::Word(name), length),
            })
        }
        _ => Some((Token::Sign(first), 1)),
    }
}

fn name(text: &str) -> Option<(&str, usize)> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.find('"').map(|length| (&quoted[..length], length + 2));
    }
    let length = text.bytes().take_while(|&byte| is_in_name(byte)).count();
    (length > 0).then(|| (&text[..length], length))
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'$' | b'.' | b'_' | b'\\')
}

/// Replaces `\\` and `\0A`. Any other backslash stands for itself.
pub fn unescaped_bytes(text: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let [first, after @ ..] = rest {
        let code = after.first().and_then(digit).zip(after.get(1).and_then(digit));
        let (byte, length) = match (first, code) {
            (b'\\', Some((high, low))) => ((high * 16 + low) as u8, 3),
            (b'\\', None) if after.first() == Some(&b'\\') => (b'\\', 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

pub fn unescaped(text: &str) -> String {
    String::from_utf8_lossy(&unescaped_bytes(text)).into_owned()
}
