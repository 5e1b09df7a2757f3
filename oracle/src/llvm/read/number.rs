//! Reads the literals of integers and floats.

use half::f16;

use super::{lexer::Token, parser::Parser};
use crate::{llvm::ir::Type, vm::fault::Result};

/// The value, cut to `width` bits.
pub fn integer(p: &mut Parser, width: u32) -> Result<u128> {
    p.take("an integer of at most 128 bits", |token| {
        let value = match token {
            Token::Word("true") if width == 1 => 1,
            Token::Word("false") if width == 1 => 0,
            Token::Word(word) if word.starts_with('-') && width <= 128 => {
                word.parse::<i128>().ok()?.cast_unsigned()
            }
            Token::Word(word) => word.parse().ok()?,
            _ => return None,
        };
        Some(value & u128::MAX >> 128u32.saturating_sub(width))
    })
}

/// The bits of a float of the type `ty`.
pub fn float(p: &mut Parser, ty: &Type) -> Result<u64> {
    let (width, fraction) = match ty {
        Type::Half => (16, 10),
        Type::Float => (32, 23),
        _ => (64, 52),
    };
    let (sign, quiet) = (1u64 << (width - 1), 1u64 << (fraction - 1));
    let infinity = sign - 2 * quiet;
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let rounded = |value: f64| match ty {
        Type::Half => u64::from(f16::from_f64(value).to_bits()),
        Type::Float => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    };

    if let Token::Word(word @ ("+nan" | "-nan" | "+snan" | "-snan")) = p.peek() {
        p.advance();
        let payload = p.skip_parentheses()?.strip_prefix("0x").and_then(hex);
        let payload = payload.filter(|&it| it < quiet).ok_or_else(|| p.expected("a payload"))?;
        let quiet = if word.ends_with("snan") { 0 } else { quiet };
        return Ok((sign * u64::from(word.starts_with('-'))) | infinity | quiet | payload);
    }
    p.take("a float", |token| {
        let Token::Word(word) = token else { return None };
        if let Some(digits) = word.strip_prefix("f0x").or_else(|| word.strip_prefix("0xH")) {
            return hex(digits).filter(|_| digits.len() == width / 4);
        }
        // The older spelling gives every type the bits of a double.
        if let Some(digits) = word.strip_prefix("0x") {
            let bits = hex(digits)?;
            let payload = (bits & ((1 << 52) - 1)) >> (52 - fraction);
            return Some(match f64::from_bits(bits) {
                value if value.is_nan() => (sign * (bits >> 63)) | infinity | payload,
                value => rounded(value),
            });
        }
        let magnitude = match word.trim_start_matches(['+', '-']) {
            "inf" => infinity,
            "qnan" => infinity | quiet,
            digits if !digits.starts_with(|first: char| first.is_ascii_digit()) => return None,
            // Not by way of a double, which would round twice.
            digits if *ty == Type::Float => digits.parse::<f32>().ok()?.to_bits().into(),
            digits => rounded(digits.parse().ok()?),
        };
        Some((sign * u64::from(word.starts_with('-'))) | magnitude)
    })
}
