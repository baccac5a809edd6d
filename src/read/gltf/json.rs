//! Parses a glTF's JSON, with the mistakes that exporters commonly make.

use serde_json::Value;

use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, fail, shortened};
use crate::gltf::schema::Root;
use crate::limits::Budget;
use crate::read::Load;

/// The memory charged for each JSON object: one of two bytes in the file may become a struct of hundreds.
const OBJECT_BYTES: usize = 500;

/// The memory charged for each byte of JSON that has to be parsed into a tree of untyped values.
const TREE_BYTES: usize = 32;

/// What C libraries print for a number that is not finite, in lower case.
const NOT_FINITE: [&str; 3] = ["inf", "nan", "ind"];

pub fn parse(json: &[u8], is_binary: bool, load: &mut Load) -> Result<Root> {
    let budget = load.budget;
    budget.charge(memchr::memchr_iter(b'{', json).count(), OBJECT_BYTES)?;

    let mut json = String::from_utf8_lossy(crate::text::trim(json));
    let mut parsed = serde_json::from_str::<Root>(&json);
    let line_of = |cause: &serde_json::Error| if is_binary { 0 } else { cause.line() as u32 };

    if let Err(cause) = &parsed
        && cause.is_syntax()
        && let Some(finite) = with_nulls_for_non_finite(&json)
    {
        load.warnings
            .add(WarningKind::BadNumber, line_of(cause), || {
                "the JSON holds a number that is not finite; its member is left out".into()
            });
        parsed = serde_json::from_str(&finite);
        json = finite.into();
    }

    let parsed = match parsed {
        Err(cause) if cause.is_data() => parse_mended(&json, budget).ok_or(cause),
        parsed => parsed,
    };

    // Another version may well fail to parse, and then the version is the better message.
    let version = match &parsed {
        Ok(root) => root.asset.version.clone(),
        Err(_) => parse_version(&json, budget).unwrap_or_default(),
    };
    if !version.is_empty() && !version.starts_with('2') {
        let version = shortened(&version, 10);
        fail!(
            Unsupported,
            "this is glTF {version}, a format that meshlens does not read; it reads glTF 2"
        );
    }

    parsed.map_err(|cause| {
        let fault = if cause.is_eof() {
            "truncated"
        } else {
            "malformed"
        };
        let message = format!(
            "the glTF's JSON is {fault}: {}",
            shortened(&cause.to_string(), 200)
        );
        Error::new(ErrorKind::Malformed, message).at(line_of(&cause))
    })
}

/// Replaces bare words such as `-inf`, `NaN` and `1.#IND`. `None` if there are none.
fn with_nulls_for_non_finite(json: &str) -> Option<String> {
    let mut mended = String::with_capacity(json.len());
    let mut has_any = false;
    let mut rest = json;

    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            _ => rest
                .find([',', ':', '[', ']', '{', '}', '"'])
                .unwrap_or(rest.len())
                .max(1),
        };
        let (token, after) = rest.split_at(length);
        rest = after;

        let lower = token.to_ascii_lowercase();
        if first != '"' && NOT_FINITE.iter().any(|word| lower.contains(word)) {
            has_any = true;
            mended += "null";
            mended.extend(token.matches('\n'));
        } else {
            mended += token;
        }
    }
    has_any.then_some(mended)
}

/// The length of the string that starts the text, with its quotes.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return at + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

fn parse_mended(json: &str, budget: &Budget) -> Option<Root> {
    budget.charge(json.len(), TREE_BYTES).ok()?;

    let mut tree = serde_json::from_str(json).ok()?;
    mend(&mut tree);
    serde_json::from_value(tree).ok()
}

/// Rewrites what exporters mean but the schema refuses: `4.0` for an integer, and `null` or -1 for an absent member.
fn mend(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mend),
        Value::Object(members) => {
            members.retain(|key, member| !is_absent(key, member));
            members.values_mut().for_each(mend);
        }
        _ => {
            let is_index = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
            if let Some(whole) = value.as_f64().filter(is_index) {
                *value = (whole as u64).into();
            }
        }
    }
}

fn is_absent(key: &str, member: &Value) -> bool {
    const INDICES: [&str; 7] = [
        "material", "indices", "mesh", "skin", "camera", "sampler", "source",
    ];

    match member {
        Value::Null => true,
        Value::Array(items) => {
            items.iter().any(Value::is_null) && !items.iter().any(Value::is_object)
        }
        _ => INDICES.contains(&key) && *member == -1,
    }
}

/// Tells the version of a file that the schema has refused. glTF 1 may state it as a number, or not at all.
fn parse_version(json: &str, budget: &Budget) -> Option<String> {
    budget.charge(json.len(), TREE_BYTES).ok()?;
    let root: Value = serde_json::from_str(json).ok()?;

    match &root["asset"]["version"] {
        Value::String(version) => Some(version.clone()),
        Value::Number(version) => Some(version.to_string()),
        // It keeps by name what glTF 2 keeps in lists.
        _ => ["meshes", "nodes", "accessors"]
            .iter()
            .any(|list| root[list].is_object())
            .then(|| "1".to_owned()),
    }
}
