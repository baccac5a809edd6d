//! Finds keys between which straight lines follow any curve within a tolerance.

/// A span between two of the curve's own keys is halved at most this often.
const MOST_HALVINGS: u32 = 10;

/// Where a span is tested. The shares are uneven, so that a curve of whole turns cannot pass for a still one.
const TESTED_SHARES: [f64; 3] = [0.5, 0.21, 0.83];

pub trait Curve {
    type Value: Clone;

    /// `before` is the value at an earlier key, where there is a choice of how to write one.
    fn at(&mut self, seconds: f64, before: &Self::Value) -> Self::Value;

    fn blend(from: &Self::Value, to: &Self::Value, share: f64) -> Self::Value;

    fn is_close(&self, a: &Self::Value, b: &Self::Value) -> bool;

    /// Whether every player blends two keys in the same way.
    fn can_blend(_from: &Self::Value, _to: &Self::Value) -> bool {
        true
    }
}

/// Times rise strictly in 32 bits, as glTF asks.
pub struct Keys<T> {
    pub times: Vec<f32>,
    pub values: Vec<T>,
}

impl<T> Keys<T> {
    fn push(&mut self, time: f32, value: T) {
        if self.times.last().is_some_and(|&last| last >= time) {
            self.values.pop();
        } else {
            self.times.push(time);
        }
        self.values.push(value);
    }
}

/// `times` rise, are not empty, and include every time at which the curve bends or jumps.
pub fn resample<C: Curve>(curve: &mut C, times: &[f64], rest: &C::Value) -> Keys<C::Value> {
    let mut last = curve.at(times[0], rest);
    let mut keys = Keys {
        times: vec![times[0] as f32],
        values: vec![last.clone()],
    };

    for span in times.windows(2) {
        let end = span[1];
        let just_before = (end - 1e-9 * end.max(1.0)).max(span[0]);

        last = fill(
            curve,
            &mut keys,
            (span[0], last),
            just_before,
            MOST_HALVINGS,
        );
        let at_end = curve.at(end, &last);

        // A jump becomes two keys as close together as they can be.
        if !curve.is_close(&last, &at_end) {
            keys.push((end as f32).next_down(), last);
        }
        keys.push(end as f32, at_end.clone());
        last = at_end;
    }
    keys
}

/// Adds the keys that are needed strictly within a span, and returns the value at its end.
fn fill<C: Curve>(
    curve: &mut C,
    keys: &mut Keys<C::Value>,
    (start, from): (f64, C::Value),
    end: f64,
    halvings: u32,
) -> C::Value {
    let to = curve.at(end, &from);
    let is_followed = TESTED_SHARES.into_iter().all(|share| {
        let exact = curve.at(start + (end - start) * share, &from);
        curve.is_close(&exact, &C::blend(&from, &to, share))
    });
    if (is_followed && C::can_blend(&from, &to)) || halvings == 0 {
        return to;
    }

    let middle = f64::midpoint(start, end);
    let between = fill(curve, keys, (start, from), middle, halvings - 1);
    keys.push(middle as f32, between.clone());
    fill(curve, keys, (middle, between), end, halvings - 1)
}
