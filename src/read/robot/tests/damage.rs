//! No expression, YAML file or script may cause a panic: `exercise` also panics if the scene is unsound.

use proptest::prelude::*;

use super::{BOX, urdf};
use crate::soundness::exercise;
use crate::testing::{case, seeded};

const OPERANDS: [&str; 16] = [
    "0",
    "1",
    "-1",
    "2.5",
    "9223372036854775807",
    "(-9223372036854775807 - 1)",
    "1e308",
    "nan",
    "''",
    "'é%s'",
    "[]",
    "[1, 'a']",
    "dict(a=1)",
    "None",
    "True",
    "$",
];

/// `A` and `B` stand for smaller expressions.
const FORMS: [&str; 20] = [
    "(A + B)",
    "(A * B)",
    "(A // B)",
    "(A % B)",
    "(A ** B)",
    "-A",
    "(A in B)",
    "A[B]",
    "A[B:A:B]",
    "round(A, B)",
    "range(A, B, A)",
    "int(A)",
    "abs(A)",
    "max(A)",
    "dict(A)",
    "A.split(B)",
    "A.replace(B, A)",
    "A.join(B)",
    "[A for a in B]",
    "A B",
];

fn expression() -> impl Strategy<Value = String> {
    let operand = prop::sample::select(&OPERANDS[..]).prop_map(str::to_owned);
    operand.prop_recursive(3, 8, 2, |smaller| {
        (prop::sample::select(&FORMS[..]), smaller.clone(), smaller)
            .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}

#[test]
fn any_expression_is_a_value_or_an_error() {
    let values = std::cell::Cell::new(0);
    proptest!(seeded(5000), |(expression in expression())| {
        let text = urdf(&format!(r#"<link name="a${{{expression}}}">{BOX}</link>"#));
        values.set(values.get() + usize::from(exercise(&[("a.xacro", text.as_bytes())])));
    });
    assert!(values.get() > 100, "many expressions have a value");
}

#[test]
fn included_files_that_are_cut_or_damaged() {
    for (model, part) in [
        (
            "xacro-yaml/yaml_arm/urdf/arm.xacro",
            "xacro-yaml/yaml_arm/config/arm.yaml",
        ),
        (
            "sdf-materials/painted_sign/colours.sdf",
            "sdf-materials/painted_sign/materials/scripts/paints.material",
        ),
    ] {
        let [model_bytes, whole] =
            [model, part].map(|name| std::fs::read(case("robots").join(name)).unwrap());
        let loads = |bytes: &[u8]| exercise(&[(model, &model_bytes), (part, bytes)]);
        assert!(loads(&whole));

        for at in 0..whole.len() {
            loads(&whole[..at]);
            for byte in *b"{[*&:/\"\xff" {
                loads(&[&whole[..at], &[byte], &whole[at + 1..]].concat());
            }
        }
    }
}
