//! Cuts an expression into tokens.

use waybill_schemas::{Decimal, Text};

use super::{Type, Value};
use crate::error::{Checked, Span, mistake, unknown};

/// Longest first.
const SYMBOLS: [&str; 25] = [
    "==", "!=", "<=", ">=", "&&", "||", "??", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":",
    ".", ",", "(", ")", "[", "]", "{", "}",
];
const MILLISECONDS: [(&str, i64); 6] = [
    ("ms", 1),
    ("s", 1_000),
    ("m", 60_000),
    ("h", 3_600_000),
    ("d", 86_400_000),
    ("w", 604_800_000),
];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token<'a> {
    Literal(Value, Type),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

/// The tokens, the last of which is [`Token::End`].
pub(super) fn lex(text: &str) -> Checked<Vec<(Token<'_>, Span)>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let at = text.len() - rest.len();
        let (token, length) = first_token(rest, at)?;
        tokens.push((token, at..at + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn first_token(rest: &str, at: usize) -> Checked<(Token<'_>, usize)> {
    let first = rest.chars().next().unwrap_or_default();
    if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    let here = at..at + first.len_utf8();
    match first {
        '0'..='9' => number(rest, at),
        '"' | '\'' => string(rest, at, first),
        '=' | '&' | '|' => mistake(&here, format!("write `{first}{first}`")),
        '“' | '”' | '‘' | '’' => mistake(&here, "write a straight quote: \" or '"),
        _ if is_in_name(first) => Ok(word(run_of(rest, is_in_name))),
        _ => mistake(&here, format!("{first:?} has no meaning in an expression")),
    }
}

pub(crate) fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn run_of(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

fn word(word: &str) -> (Token<'_>, usize) {
    let token = match word {
        "true" | "false" => Token::Literal(Value::Bool(word == "true"), Type::Bool),
        "null" => Token::Literal(Value::Null, Type::Any),
        "in" => Token::Symbol("in"),
        name => Token::Name(name),
    };
    (token, word.len())
}

/// A number, or with a unit after it a duration.
fn number(rest: &str, at: usize) -> Checked<(Token<'static>, usize)> {
    let digits = run_of(rest, |c| c.is_ascii_digit() || c == '.');
    let unit = run_of(&rest[digits.len()..], is_in_name);
    let length = digits.len() + unit.len();
    let span = at..at + length;
    let (factor, kind) = match MILLISECONDS.iter().find(|(name, _)| *name == unit) {
        Some((_, factor)) => (*factor, Type::Duration),
        None if !unit.is_empty() => {
            return unknown(&span, "unit of time", unit, MILLISECONDS.map(|unit| unit.0));
        }
        None if digits.contains('.') => (1, Type::Decimal),
        None => (1, Type::Int),
    };
    let exact = rust_decimal::Decimal::from_str_exact(digits).ok();
    match exact.and_then(|number| number.checked_mul(factor.into())) {
        Some(number) => Ok((Token::Literal(Value::Number(Decimal(number)), kind), length)),
        None => mistake(&span, "this is not a number of at most 28 digits"),
    }
}

fn string(rest: &str, at: usize, quote: char) -> Checked<(Token<'static>, usize)> {
    let mut text = Text::default();
    let mut chars = rest.char_indices().skip(1);
    while let Some((offset, c)) = chars.next() {
        text.push(match c {
            '\\' => match chars.next() {
                Some((_, 'n')) => '\n',
                Some((_, 't')) => '\t',
                Some((_, plain @ ('\\' | '"' | '\''))) => plain,
                _ => {
                    let here = at + offset..at + offset + 1;
                    return mistake(&here, r#"the escapes are \n, \t, \\, \" and \'"#);
                }
            },
            _ if c == quote => {
                return Ok((Token::Literal(Value::Text(text), Type::Text), offset + 1));
            }
            _ => c,
        });
    }
    mistake(&(at..at + 1), "this string is never closed")
}
