//! The constants and functions of Python, and of its `math`, that xacro offers.

use std::f64::consts;

use super::operators::{Arithmetic, Comparison, steps};
use super::value::Value;
use crate::diagnostic::{Result, fail};
use crate::limits;

/// Rounding to more digits than this changes no 64-bit float.
const MOST_DIGITS: i64 = 17;

pub fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "True" => Value::Bool(true),
        "False" => Value::Bool(false),
        "None" => Value::None,
        "pi" => Value::Float(consts::PI),
        "tau" => Value::Float(consts::TAU),
        "e" => Value::Float(consts::E),
        "inf" => Value::Float(f64::INFINITY),
        "nan" => Value::Float(f64::NAN),
        _ => return None,
    })
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value> {
    Ok(match (name, arguments) {
        (_, [x]) if let Some(function) = of_one_number(name) => real(name, function(x.float()?))?,
        (_, [x, y]) if let Some(function) = of_two_numbers(name) => {
            real(name, function(x.float()?, y.float()?))?
        }
        ("abs", [x]) => match x.as_int().and_then(i64::checked_abs) {
            Some(whole) => Value::Int(whole),
            None => Value::Float(x.float()?.abs()),
        },
        ("floor", [x]) => whole(x.float()?.floor())?,
        ("ceil", [x]) => whole(x.float()?.ceil())?,
        ("round", [x]) => whole(x.float()?.round_ties_even())?,
        ("round", [x, digits]) => rounded(x, digits.int()?)?,
        ("int" | "trunc", [x]) => whole(number_in(x)?.trunc())?,
        ("float", [x]) => Value::Float(number_in(x)?),
        ("isnan", [x]) => Value::Bool(x.float()?.is_nan()),
        ("isinf", [x]) => Value::Bool(x.float()?.is_infinite()),
        ("bool", [x]) => Value::Bool(x.is_true()),
        ("str", [x]) => x.to_string().as_str().into(),
        ("len", [x]) => Value::Int(x.items()?.len() as i64),
        ("list" | "tuple", []) => Value::list(Vec::new())?,
        ("list" | "tuple", [x]) => Value::list(x.items()?)?,
        ("reversed", [x]) => Value::list(x.items()?.into_iter().rev().collect())?,
        ("any", [x]) => Value::Bool(x.items()?.iter().any(Value::is_true)),
        ("all", [x]) => Value::Bool(x.items()?.iter().all(Value::is_true)),
        ("sum", [x]) => x
            .items()?
            .iter()
            .try_fold(Value::Int(0), |sum, item| Arithmetic::Add.apply(&sum, item))?,
        ("min", _) => extreme(arguments, Comparison::Less)?,
        ("max", _) => extreme(arguments, Comparison::Greater)?,
        ("range", [end]) => range(0, end.int()?, 1)?,
        ("range", [start, end]) => range(start.int()?, end.int()?, 1)?,
        ("range", [start, end, step]) => range(start.int()?, end.int()?, step.int()?)?,
        ("dotify", [dict]) => dict.clone(),
        ("tokenize", [text]) => {
            let words = text
                .text()?
                .split([',', ';', ' '])
                .filter(|word| !word.is_empty());
            Value::list(words.map(Value::from).collect())?
        }
        _ => fail!(
            Malformed,
            "there is no function {name}() that takes {} arguments",
            arguments.len()
        ),
    })
}

/// `dict(a=1)`, which may also be given a dictionary or a list of pairs.
pub fn dict(arguments: &[Value], named: Vec<(Value, Value)>) -> Result<Value> {
    let mut entries = Vec::new();
    for argument in arguments {
        if let Value::Dict(dict) = argument {
            entries.extend_from_slice(&dict.items);
            continue;
        }
        for pair in argument.items()? {
            match &pair.items()?[..] {
                [key, value] => entries.push((key.clone(), value.clone())),
                _ => return pair.refuse("a pair"),
            }
        }
    }
    entries.extend(named);
    Value::dict(entries)
}

fn of_one_number(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "sqrt" => f64::sqrt,
        "exp" => f64::exp,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "fabs" => f64::abs,
        "radians" => f64::to_radians,
        "degrees" => f64::to_degrees,
        _ => return None,
    })
}

fn of_two_numbers(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "atan2" => f64::atan2,
        "pow" => f64::powf,
        "hypot" => f64::hypot,
        "copysign" => f64::copysign,
        "log" => f64::log,
        "fmod" => |x, y| x % y,
        _ => return None,
    })
}

fn real(function: &str, result: f64) -> Result<Value> {
    if result.is_nan() {
        fail!(Malformed, "{function}() is not defined for that number");
    }
    Ok(Value::Float(result))
}

fn whole(number: f64) -> Result<Value> {
    if number.abs() < i64::MAX as f64 {
        Ok(Value::Int(number as i64))
    } else {
        Value::Float(number).refuse("a smaller number")
    }
}

/// A number, or the one that some text spells.
fn number_in(value: &Value) -> Result<f64> {
    match value {
        Value::Text(text) if let Ok(number) = text.trim().parse() => Ok(number),
        _ => value.float(),
    }
}

fn rounded(value: &Value, digits: i64) -> Result<Value> {
    let scale = 10_f64.powi(digits.clamp(-MOST_DIGITS, MOST_DIGITS) as i32);
    let result = (value.float()? * scale).round_ties_even() / scale;
    if value.as_int().is_some() {
        whole(result)
    } else {
        Ok(Value::Float(result))
    }
}

/// The value that beats all others, among the arguments or in the only one.
fn extreme(arguments: &[Value], beats: Comparison) -> Result<Value> {
    let values = match arguments {
        [list] => list.items()?,
        _ => arguments.to_vec(),
    };
    let Some(mut best) = values.first() else {
        fail!(Malformed, "min() and max() need at least one value");
    };

    for value in &values {
        if beats.holds(value, best)? {
            best = value;
        }
    }
    Ok(best.clone())
}

fn range(start: i64, end: i64, step: i64) -> Result<Value> {
    if step == 0 {
        fail!(Malformed, "range() cannot have a step of 0");
    }

    let most_items =
        usize::try_from(start.abs_diff(end) / step.unsigned_abs()).unwrap_or(usize::MAX);
    limits::XACRO_BYTES.check(most_items.saturating_mul(size_of::<Value>()))?;
    Value::list(steps(start, end, step).map(Value::Int).collect())
}
