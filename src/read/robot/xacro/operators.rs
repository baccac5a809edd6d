//! Python's arithmetic, comparisons and subscripts.

use std::cmp::Ordering;

use super::value::Value;
use crate::diagnostic::{Result, fail};
use crate::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Arithmetic {
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        match (self, left, right) {
            (Self::Add, Value::Text(a), _) => Ok(format!("{a}{}", right.text()?).as_str().into()),
            (Self::Add, Value::List(a), Value::List(b)) => {
                Value::list([&a.items[..], &b.items[..]].concat())
            }
            (Self::Multiply, Value::Text(_) | Value::List(_), Value::Int(times)) => {
                repeated(left, *times)
            }
            (Self::Multiply, Value::Int(times), Value::Text(_) | Value::List(_)) => {
                repeated(right, *times)
            }
            (Self::Remainder, Value::Text(pattern), _) => {
                super::methods::percent_format(pattern, right)
            }
            _ => self.on_numbers(left, right),
        }
    }

    fn on_numbers(self, left: &Value, right: &Value) -> Result<Value> {
        let a = left.float()?;
        let b = right.float()?;
        if b == 0.0 && matches!(self, Self::Divide | Self::FloorDivide | Self::Remainder) {
            fail!(Malformed, "division by zero");
        }

        if let Some(whole) = left
            .as_int()
            .zip(right.as_int())
            .and_then(|(a, b)| self.on_integers(a, b))
        {
            return Ok(Value::Int(whole));
        }
        Ok(Value::Float(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => (a / b).floor(),
            Self::Remainder => a - b * (a / b).floor(),
            Self::Power => a.powf(b),
        }))
    }

    /// `None` if the result is no integer, or too large for one.
    fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        let floored_quotient = || {
            let is_rounded_up = a.checked_rem(b)? != 0 && (a < 0) != (b < 0);
            Some(a.checked_div(b)? - i64::from(is_rounded_up))
        };

        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => None,
            Self::FloorDivide => floored_quotient(),
            Self::Remainder => a.checked_sub(floored_quotient()?.checked_mul(b)?),
            Self::Power => a.checked_pow(b.try_into().ok()?),
        }
    }
}

fn repeated(sequence: &Value, times: i64) -> Result<Value> {
    let times = usize::try_from(times).unwrap_or(0);
    limits::XACRO_BYTES.check(sequence.bytes().saturating_mul(times))?;

    match sequence {
        Value::Text(text) => Ok(text.repeat(times).as_str().into()),
        _ => Value::list(
            std::iter::repeat_n(sequence.items()?, times)
                .flatten()
                .collect(),
        ),
    }
}

impl Comparison {
    pub fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => order(left, right)?.is_some_and(Ordering::is_lt),
            Self::AtMost => order(left, right)?.is_some_and(Ordering::is_le),
            Self::Greater => order(left, right)?.is_some_and(Ordering::is_gt),
            Self::AtLeast => order(left, right)?.is_some_and(Ordering::is_ge),
            Self::In => contains(right, left)?,
            Self::NotIn => !contains(right, left)?,
        })
    }
}

fn order(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    match (left, right) {
        (Value::Text(a), Value::Text(b)) => Ok(Some(a.cmp(b))),
        _ => Ok(left.float()?.partial_cmp(&right.float()?)),
    }
}

fn contains(whole: &Value, part: &Value) -> Result<bool> {
    match whole {
        Value::Text(text) => Ok(text.contains(part.text()?)),
        _ => Ok(whole.items()?.contains(part)),
    }
}

pub fn index(whole: &Value, key: &Value) -> Result<Value> {
    if let Value::Dict(_) = whole {
        return match whole.get(key) {
            Some(value) => Ok(value.clone()),
            None => fail!(Malformed, "there is no key {}", key.shown()),
        };
    }

    let mut items = whole.items()?;
    let written = key.int()?;
    let position = if written < 0 {
        written + items.len() as i64
    } else {
        written
    };
    match usize::try_from(position) {
        Ok(position) if position < items.len() => Ok(items.swap_remove(position)),
        _ => fail!(
            Malformed,
            "there is no item {written} among {}",
            items.len()
        ),
    }
}

pub fn slice(whole: &Value, start: &Value, end: &Value, step: &Value) -> Result<Value> {
    let items = whole.items()?;
    let length = items.len() as i64;
    let step = if let Value::None = step {
        1
    } else {
        step.int()?
    };
    if step == 0 {
        fail!(Malformed, "a slice cannot have a step of 0");
    }

    // Backwards, a slice runs from the last item to before the first.
    let (first, beyond) = if step > 0 {
        (0, length)
    } else {
        (length - 1, -1)
    };
    let bound = |value: &Value, default: i64| -> Result<i64> {
        let Some(written) = (*value != Value::None).then(|| value.int()).transpose()? else {
            return Ok(default);
        };
        let position = if written < 0 {
            written + length
        } else {
            written
        };
        Ok(position.clamp(first.min(beyond), first.max(beyond)))
    };

    let positions = steps(bound(start, first)?, bound(end, beyond)?, step);
    let chosen = positions.filter_map(|position| items.get(position as usize).cloned());
    match whole {
        Value::Text(_) => Ok(chosen
            .map(|character| character.to_string())
            .collect::<String>()
            .as_str()
            .into()),
        _ => Value::list(chosen.collect()),
    }
}

/// The numbers of Python's `range`. The step is not 0.
pub fn steps(start: i64, end: i64, step: i64) -> impl Iterator<Item = i64> {
    let numbers = std::iter::successors(Some(start), move |number| number.checked_add(step));
    numbers.take_while(move |&number| if step > 0 { number < end } else { number > end })
}
