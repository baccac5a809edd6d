//! xacro's language and its caps.

use super::{BOX, error_of, load, robot, urdf};
use crate::diagnostic::ErrorKind;

/// A robot with some definitions, and then a link of some name.
fn with_link(definitions: &str, name: &str) -> String {
    urdf(&format!(r#"{definitions}<link name="{name}">{BOX}</link>"#))
}

fn expansion(definitions: &str, text: &str, other_files: &[(&str, &str)]) -> String {
    let whole = with_link(definitions, text);
    let scene = load(&[&[("a.xacro", whole.as_str())], other_files].concat());
    robot(&scene).links[0].name.clone()
}

#[test]
fn expressions_mean_what_they_do_in_python() {
    for (expression, expected) in [
        ("1 - 2 - 3", "-4"),
        ("2 * -3 ** 2", "-18"),
        ("2 ** -1", "0.5"),
        ("4 / 2", "2.0"),
        ("[-7 // 2, 7 % -3, -7.5 % 2]", "[-4, -2, 0.5]"),
        ("1 &lt; 2 &lt; 2", "False"),
        ("not 1 == 2 and 0 or 'x'", "x"),
        ("1 if False else 2 if False else 3", "3"),
        ("1 if True else unknown", "1"),
        ("'b' not in ('a', 'c')", "True"),
        ("'left_arm'.split('_')[-1].upper()", "ARM"),
        ("'abcde'[1:-1] + 'abc'[::-1]", "bcdcba"),
        ("'%s_%02d_%.2f' % ('a', 3, 0.5)", "a_03_0.50"),
        ("dict(a=1, b=[2]).get('b')", "[2]"),
        ("[n * n for n in range(5) if n % 2]", "[1, 9]"),
        ("' '.join(str(n) for n in [1, 2.5])", "1 2.5"),
        (
            "[round(2.5), round(1.26, 1), int('7'), abs(-2), min(3, 1.5)]",
            "[2, 1.3, 7, 2, 1.5]",
        ),
    ] {
        assert_eq!(
            expansion("", &format!("${{{expression}}}"), &[]),
            expected,
            "{expression}"
        );
    }
}

#[test]
fn a_second_dollar_sign_escapes() {
    assert_eq!(
        expansion("", "$${a} $$(b) $5 ${1}$", &[]),
        "${a} $(b) $5 1$"
    );
}

#[test]
fn a_macro_sets_properties_outside_itself_only_if_it_says_so() {
    let definitions = r#"<xacro:property name="a" value="1"/><xacro:property name="a" default="5"/>
        <xacro:macro name="set" params="n := 2">
          <xacro:property name="a" value="${n}"/><xacro:property name="b" value="${a + 1}" scope="parent"/>
        </xacro:macro><xacro:call macro="set"/>"#;
    assert_eq!(expansion(definitions, "${a} ${b}", &[]), "1 3");
}

#[test]
fn includes_take_patterns_and_namespaces() {
    let first = urdf(r#"<xacro:property name="a" value="1"/>"#);
    let second = urdf(
        r#"<xacro:macro name="set"><xacro:property name="b" value="${a + 1}" scope="parent"/></xacro:macro>"#,
    );
    let definitions = r#"<xacro:include filename="parts/*.xacro" ns="kit"/><xacro:kit.set/>"#;

    let files = [
        ("parts/1.xacro", first.as_str()),
        ("parts/2.xacro", &second),
        ("parts/notes.txt", ""),
    ];
    assert_eq!(expansion(definitions, "${kit.a} ${b}", &files), "1 2");
}

#[test]
fn yaml_merges_its_anchors() {
    let yaml = "base: &base {a: 1, b: 2}\nown: {<<: *base, b: !millimeters 500, c: 'no', d: no}";
    assert_eq!(
        expansion("", "${load_yaml('a.yaml').own}", &[("a.yaml", yaml)]),
        "{'a': 1, 'b': 0.5, 'c': 'no', 'd': False}"
    );
}

#[test]
fn an_error_is_on_the_line_of_the_attribute_that_has_it() {
    let text = with_link(
        "<xacro:property name=\"a\"\n value=\"${1 / 0}\"/>\n",
        "${a}",
    );
    assert_eq!(
        error_of(&[("a.xacro", &text)]).to_string(),
        "a.xacro:2: in the expression \"1 / 0\": division by zero"
    );
}

#[test]
fn faults_are_named() {
    for (definitions, words) in [
        (
            r#"<xacro:property name="a" value="${a}"/><b c="${a}"/>"#,
            "cycle",
        ),
        (
            r#"<xacro:macro name="m" params="size"/><xacro:m/>"#,
            "needs a value for size",
        ),
        (
            r#"<xacro:macro name="m"/><xacro:m size="1"/>"#,
            "no parameter named size",
        ),
        (r#"<xacro:if value="maybe"/>"#, "neither true nor false"),
        (r#"<b c="${open('a')}"/>"#, "no function open()"),
        (r#"<b c="$(command date)"/>"#, "$(command) is not known"),
    ] {
        let error = error_of(&[("a.xacro", &with_link(definitions, "a"))]);
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn what_has_no_end_meets_a_cap() {
    let doubling_macro = r#"<xacro:macro name="m" params="n"><xacro:if value="${n}">
        <xacro:m n="${n - 1}"/><xacro:m n="${n - 1}"/></xacro:if></xacro:macro><xacro:m n="60"/>"#;
    let growing = |value: &str| {
        format!(
            r#"<xacro:macro name="m" params="a"><xacro:m a="{value}"/></xacro:macro><xacro:m a="x"/>"#
        )
    };
    let property = |n: usize| format!(r#"<xacro:property name="p{n}" value="${{-p{}}}"/>"#, n + 1);
    let evaluating = |expression: String| format!(r#"<b c="${{{expression}}}"/>"#);

    for (definitions, words) in [
        (
            r#"<xacro:include filename="a.xacro"/>"#.to_owned(),
            "recursion",
        ),
        (growing("${a}"), "recursion"),
        (
            (0..1000).map(property).collect::<String>() + &evaluating("p0".into()),
            "recursion",
        ),
        (doubling_macro.to_owned(), "bytes"),
        (growing("${a}${a}"), "bytes"),
        (growing("${[a, a]}"), "bytes"),
        (growing("${[a]}"), "nesting"),
        (evaluating("'a' * 10 ** 12".into()), "bytes"),
        (evaluating("range(10 ** 12)".into()), "bytes"),
        (evaluating("(".repeat(500)), "nesting"),
        (evaluating("1+".repeat(5000)), "one expression"),
        ("<a>".repeat(100), "nesting"),
        (
            r#"<xacro:include filename="b.xacro"/>"#.repeat(20_001),
            "includes in one",
        ),
    ] {
        let error = error_of(&[
            ("a.xacro", &with_link(&definitions, "a")),
            ("b.xacro", "<robot/>"),
        ]);
        assert!(
            error.kind() == ErrorKind::OverLimit && error.message().contains(words),
            "{words}: {error}"
        );
    }
}

#[test]
fn a_macro_may_call_itself_a_hundred_times() {
    let definitions = r#"<xacro:macro name="m" params="n"><xacro:property name="last" value="${n}" scope="global"/>
        <xacro:if value="${n != 100}"><xacro:m n="${n + 1}"/></xacro:if></xacro:macro><xacro:m n="1"/>"#;
    assert_eq!(expansion(definitions, "${last}", &[]), "100");
}
