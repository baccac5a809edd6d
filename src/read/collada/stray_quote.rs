//! Mends a tag with a raw quote in a value, as exporters leave an inch mark: `name="Board 3/4" pine"`.

use quick_xml::events::{BytesStart, Event};

use crate::text;

/// The tag that starts the text and its length, if it has an odd number of quotes.
///
/// A parser would take the last of them to open a value, and run on into the following tags.
#[cold]
pub fn mended_tag(text: &[u8]) -> Option<(Event<'static>, usize)> {
    let close = memchr::memchr(b'>', text)?;
    let inner = str::from_utf8(text[..close].strip_prefix(b"<")?).ok()?;
    let content = inner.strip_suffix('/').unwrap_or(inner).trim_end();

    let is_odd = content.matches('"').count() % 2 == 1;
    let ends_with_value = content
        .strip_suffix('"')
        .is_some_and(|rest| !rest.trim_end().ends_with('='));
    if !is_odd
        || !ends_with_value
        || content.contains("='")
        || !content.starts_with(char::is_alphabetic)
    {
        return None;
    }

    let escaped = escape_inner_quotes(content);
    let name_length = text::words(escaped.as_bytes()).next()?.len();
    let tag = BytesStart::from_content(escaped, name_length);
    let event = if inner.ends_with('/') {
        Event::Empty(tag)
    } else {
        Event::Start(tag)
    };
    Some((event, close + 1))
}

/// A quote opens a value after `=`, and closes it only before the next `name="` or at the end.
fn escape_inner_quotes(content: &str) -> String {
    let starts_attribute = |piece: &str| {
        let name = piece
            .strip_prefix(char::is_whitespace)
            .and_then(|rest| rest.trim().strip_suffix('='));
        name.is_some_and(|name| !name.trim().contains(char::is_whitespace))
    };

    let mut pieces = content.split('"');
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    let mut pieces = pieces.peekable();
    let mut is_in_value = false;

    while let Some(piece) = pieces.next() {
        if is_in_value && pieces.peek().is_some() && !starts_attribute(piece) {
            escaped += "&quot;";
        } else {
            escaped += "\"";
            is_in_value = !is_in_value;
        }
        escaped += piece;
    }
    escaped
}
