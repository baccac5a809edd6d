//! The methods of Python's text, lists and dictionaries that change nothing, and its `%` for text.

use super::value::Value;
use crate::diagnostic::{Result, fail};
use crate::limits;

pub fn call(owner: &Value, name: &str, arguments: &[Value]) -> Result<Value> {
    let result = match (owner, name, arguments) {
        (Value::Text(text), ..) => of_text(text, name, arguments)?,
        (Value::Dict(_), "get", [key]) => Some(owner.get(key).cloned().unwrap_or(Value::None)),
        (Value::Dict(_), "get", [key, default]) => Some(owner.get(key).unwrap_or(default).clone()),
        (Value::Dict(_), "keys", []) => Some(Value::list(owner.items()?)?),
        (Value::Dict(dict), "values", []) => Some(Value::list(
            dict.items.iter().map(|(_, value)| value.clone()).collect(),
        )?),
        (Value::Dict(dict), "items", []) => {
            let pairs = dict
                .items
                .iter()
                .map(|(key, value)| Value::list(vec![key.clone(), value.clone()]));
            Some(Value::list(pairs.collect::<Result<_>>()?)?)
        }
        (Value::List(list), "index", [wanted]) => {
            match list.items.iter().position(|item| item == wanted) {
                Some(position) => Some(Value::Int(position as i64)),
                None => fail!(Malformed, "{} is not in the list", wanted.shown()),
            }
        }
        _ => None,
    };

    match result {
        Some(value) => Ok(value),
        None => fail!(
            Malformed,
            "meshlens knows no method {name}() of {}",
            owner.shown()
        ),
    }
}

fn of_text(text: &str, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    Ok(Some(match (name, arguments) {
        ("lower", []) => text.to_lowercase().as_str().into(),
        ("upper", []) => text.to_uppercase().as_str().into(),
        ("strip" | "lstrip" | "rstrip", []) => stripped(text, name, char::is_whitespace).into(),
        ("strip" | "lstrip" | "rstrip", [set]) => {
            let set: foldhash::HashSet<char> = set.text()?.chars().collect();
            stripped(text, name, |character| set.contains(&character)).into()
        }
        ("startswith", [start]) => Value::Bool(text.starts_with(start.text()?)),
        ("endswith", [end]) => Value::Bool(text.ends_with(end.text()?)),
        ("find", [part]) => Value::Int(
            text.find(part.text()?)
                .map_or(-1, |byte| text[..byte].chars().count() as i64),
        ),
        ("split", []) => pieces(text.split_whitespace())?,
        ("split", [separator]) => pieces(text.split(separator.text()?))?,
        ("replace", [old, new]) => {
            let count = text.matches(old.text()?).count();
            limits::XACRO_BYTES.check(count.saturating_mul(new.text()?.len()))?;
            text.replace(old.text()?, new.text()?).as_str().into()
        }
        ("join", [list]) => {
            let items = list.items()?;
            limits::XACRO_BYTES.check(items.len().saturating_mul(text.len()))?;
            items
                .iter()
                .map(Value::text)
                .collect::<Result<Vec<_>>>()?
                .join(text)
                .as_str()
                .into()
        }
        _ => return Ok(None),
    }))
}

fn stripped<'t>(text: &'t str, method: &str, is_dropped: impl Fn(char) -> bool) -> &'t str {
    match method {
        "lstrip" => text.trim_start_matches(is_dropped),
        "rstrip" => text.trim_end_matches(is_dropped),
        _ => text.trim_matches(is_dropped),
    }
}

fn pieces<'t>(pieces: impl Iterator<Item = &'t str> + Clone) -> Result<Value> {
    limits::XACRO_BYTES.check(pieces.clone().count().saturating_mul(size_of::<Value>()))?;
    Value::list(pieces.map(Value::from).collect())
}

/// `'%s_%02d' % (side, number)`
pub fn percent_format(pattern: &str, values: &Value) -> Result<Value> {
    let values = if let Value::List(list) = values {
        &list.items[..]
    } else {
        std::slice::from_ref(values)
    };
    let mut values = values.iter();
    let mut text = String::new();
    let mut rest = pattern;

    while let Some((before, after)) = rest.split_once('%') {
        let length = after
            .find(|next: char| next.is_ascii_alphabetic() || next == '%')
            .map_or(0, |last| last + 1);
        let (specification, after) = after.split_at(length);

        text += before;
        if specification == "%" {
            text.push('%');
        } else if let Some(value) = values.next() {
            text += &formatted(value, specification)?;
        } else {
            fail!(Malformed, "the format needs more values");
        }
        rest = after;
    }
    Ok((text + rest).as_str().into())
}

/// A value by a specification such as `s`, `02d` or `.3f`.
fn formatted(value: &Value, specification: &str) -> Result<String> {
    const DEFAULT_DIGITS: usize = 6;
    let small_number = |digits: &str| digits.parse::<u8>().ok().map(usize::from);

    Ok(match specification {
        "s" => value.to_string(),
        "d" | "i" => format!("{}", value.float()?.trunc()),
        "f" => format!("{:.DEFAULT_DIGITS$}", value.float()?),
        _ if let Some(width) = specification
            .strip_prefix('0')
            .and_then(|rest| small_number(rest.strip_suffix('d')?)) =>
        {
            format!("{:0width$}", value.int()?)
        }
        _ if let Some(digits) = specification
            .strip_prefix('.')
            .and_then(|rest| small_number(rest.strip_suffix('f')?)) =>
        {
            format!("{:.digits$}", value.float()?)
        }
        _ => fail!(
            Malformed,
            "meshlens does not know the format {specification}"
        ),
    })
}
