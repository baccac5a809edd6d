//! Cuts an expression into numbers, quoted text, names and signs.

use super::value::Value;
use crate::diagnostic::{Result, fail};
use crate::limits;

/// Longer ones come first, so that `**` is not read as two stars.
const SIGNS: [&str; 21] = [
    "**", "//", "==", "!=", "<=", ">=", "+", "-", "*", "/", "%", "<", ">", "(", ")", "[", "]", ",",
    ":", ".", "=",
];

pub enum Token<'t> {
    Literal(Value),
    /// A name or a keyword.
    Word(&'t str),
    Sign(&'static str),
}

pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();

    while let Some(first) = rest.chars().next() {
        let is_number = rest
            .strip_prefix('.')
            .unwrap_or(rest)
            .starts_with(|next: char| next.is_ascii_digit());
        let (token, after) = if is_number {
            number(rest)?
        } else if first == '\'' || first == '"' {
            quoted_text(&rest[1..], first)?
        } else if is_in_word(first) {
            let (word, after) =
                rest.split_at(rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()));
            (Token::Word(word), after)
        } else if let Some(sign) = SIGNS.into_iter().find(|sign| rest.starts_with(sign)) {
            (Token::Sign(sign), &rest[sign.len()..])
        } else {
            fail!(Malformed, "{first} has no meaning");
        };

        tokens.push(token);
        limits::XACRO_TOKENS.check(tokens.len())?;
        rest = after.trim_start();
    }
    Ok(tokens)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn number(text: &str) -> Result<(Token<'_>, &str)> {
    let is_digit = |character: char| character.is_ascii_digit();
    let mut rest = text.trim_start_matches(|character| is_digit(character) || character == '.');

    if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if digits.starts_with(is_digit) {
            rest = digits.trim_start_matches(is_digit);
        }
    }

    let word = &text[..text.len() - rest.len()];
    match Value::parse_number(word) {
        Some(number) => Ok((Token::Literal(number), rest)),
        None => fail!(Malformed, "{word} is not a number"),
    }
}

/// `text` starts after the opening quote.
fn quoted_text(text: &str, quote: char) -> Result<(Token<'_>, &str)> {
    let mut content = String::new();
    let mut characters = text.chars();

    while let Some(character) = characters.next() {
        match character {
            _ if character == quote => {
                return Ok((Token::Literal(content.as_str().into()), characters.as_str()));
            }
            '\\' => match characters.next() {
                Some('n') => content.push('\n'),
                Some('t') => content.push('\t'),
                Some(escaped @ ('\\' | '\'' | '"')) => content.push(escaped),
                other => content.extend([Some('\\'), other].into_iter().flatten()),
            },
            _ => content.push(character),
        }
    }
    fail!(Malformed, "a quote is not closed")
}
