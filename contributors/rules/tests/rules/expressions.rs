//! What expressions evaluate to.

use serde_json::json;
use waybill_rules::{Expression, Type, Value};

fn evaluate(text: &str) -> Result<String, String> {
    let inputs = [
        ("gone", Type::Decimal),
        ("data", Type::Any),
        ("when", Type::Time),
    ];
    let data =
        json!({"price": 0.1, "tags": ["a", "b"], "at": "2027-01-02T00:00:00Z", "two words": 1});
    let expression =
        Expression::new(text, &inputs, &Type::Any).map_err(|error| error.to_string())?;
    Ok(expression
        .evaluate(&[Value::Null, Value::of(&data), "2027-01-02T09:30:00Z".into()])
        .to_string())
}

#[track_caller]
fn assert_all(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(evaluate(text).as_deref(), Ok(*expected), "{text}");
    }
}

#[test]
fn arithmetic_is_exact() {
    assert_all(&[
        ("data.price + 0.2 == 0.3", "true"),
        ("1 + 2 * 3 - 4", "3"),
        ("10 - 4 - 3", "3"),
        ("-(1 + 2) * 2", "-6"),
        ("7 / 2", "3.5"),
        ("7 % 4", "3"),
        ("1.0 == 1", "true"),
        ("round(2.5)", "3"),
        ("round(1.005, 2)", "1.01"),
        ("int(-2.7)", "-2"),
        ("decimal('12.50') * 2", "25"),
        ("min(3, 2.5) + max(1, 2) + abs(-1)", "5.5"),
        ("kg(70, 'lb')", "31.7514659"),
        ("cm(2, 'in')", "5.08"),
    ]);
}

#[test]
fn what_is_missing_matches_nothing() {
    assert_all(&[
        ("gone > 1", "null"),
        ("gone != 1", "null"),
        ("!(gone > 1)", "null"),
        ("gone in [1, 2]", "null"),
        ("gone == gone", "null"),
        ("gone > 1 || true", "true"),
        ("gone > 1 && false", "false"),
        ("gone > 1 ? 'yes' : 'no'", "no"),
        ("gone == null && null != data && !has(data.a.b)", "true"),
        ("gone ?? 4 > 3", "true"),
        ("1 / 0", "null"),
        ("79228162514264337593543950335 * 2", "null"),
        ("data.price == 'cheap'", "null"),
        ("data.tags[7]", "null"),
    ]);
}

#[test]
fn strings_lists_and_records() {
    assert_all(&[
        (r#"'it\'s ' + "ok""#, "it's ok"),
        ("' Ünï '.trim().upper()", "ÜNÏ"),
        ("size('Ünï') + data.tags.size()", "5"),
        (
            "'M1 1AE'.startsWith('M1') && 'abc'.endsWith('c') && 'abc'.contains('b')",
            "true",
        ),
        (
            "'b' in data.tags && 'price' in data && !('c' in data.tags)",
            "true",
        ),
        ("data['two words']", "1"),
        ("[1, 2, 3].filter(n, n > 1).map(n, n * 2)", "[4,6]"),
        ("sum([1, 2.5, gone])", "3.5"),
        ("[1, 2].all(a, [2, 3].exists(b, b == a + 1))", "true"),
        ("[].exists(a, true)", "false"),
        ("{b: 1, 'a': [data.price]}", r#"{"a":[0.1],"b":1}"#),
        ("{a: data.price}.a", "0.1"),
        ("true ? 1 : false ? 2 : 3", "1"),
    ]);
}

#[test]
fn times_and_durations() {
    assert_all(&[
        ("when + 1d - 30m", "2027-01-03T09:00:00Z"),
        (
            "when > '2027-01-02' && '2027-01-02T10:00:00+01:00' < when",
            "true",
        ),
        ("(when - timestamp('2027-01-01')) / 1h", "33.5"),
        ("data.at < when", "true"),
        ("2 * 90s == 3m", "true"),
    ]);
}

#[test]
fn size_and_nesting_are_limited() {
    let refusals = [
        ("(".repeat(30_000), "nested more than 48"),
        ("!".repeat(30_000), "nested more than 48"),
        ("1+".repeat(10_000) + "1", "nested more than 48"),
        (
            "data".to_owned() + &".a".repeat(10_000),
            "nested more than 48",
        ),
        (
            format!("'{}'", "a".repeat(70_000)),
            "may take up 65536 bytes",
        ),
        (
            "[1].all(a, [1].all(b, [1].all(c, true)))".into(),
            "nested 2 deep",
        ),
    ];
    for (text, cause) in refusals {
        assert!(evaluate(&text).unwrap_err().contains(cause), "{cause}");
    }
    assert_all(&[(&("gone == 1 || ".repeat(2_000) + "true"), "true")]);
}

#[test]
fn no_sequence_of_tokens_panics() {
    let words = [
        "gone", "data", "when", "1", "2.5", "5m", "'é'", "null", "true", "(", ")", "[", "]", "{",
        "}", ".", ",", ":", "?", "??", "+", "-", "*", "/", "%", "!", "==", "<", "in", "&&", "size",
        "round", "exists", "key", "sum", "tags", "'",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let accepted = (0..5_000).filter(|_| {
        let text: Vec<_> = (0..random.usize(1..7))
            .map(|_| words[random.usize(..words.len())])
            .collect();
        evaluate(&text.join(" ")).is_ok()
    });
    assert!(accepted.count() > 100);
}
