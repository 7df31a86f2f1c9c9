//! Go's durations, quoting and JSON, as agy prints and reads them.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use serde_json::{Value, json};

use super::{decoder, duration, json};

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(79),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[rstest]
#[case("0", Ok("0s"))]
#[case("300s", Ok("5m0s"))]
#[case("1.5h", Ok("1h30m0s"))]
#[case("+.5s1µs", Ok("500.001ms"))]
#[case("1500us", Ok("1.5ms"))]
#[case("-3s", Ok("0s"))]
#[case("", Err(r#"time: invalid duration """#))]
#[case("bogus", Err(r#"time: invalid duration "bogus""#))]
#[case("1m30", Err(r#"time: missing unit in duration "1m30""#))]
#[case("2d", Err(r#"time: unknown unit "d" in duration "2d""#))]
#[case("2562048h", Err(r#"time: invalid duration "2562048h""#))]
fn durations(#[case] text: &str, #[case] expected: Result<&str, &str>) {
    let written = duration::parse(text)
        .map(duration::format)
        .map_err(|error| error.to_string());
    assert_eq!(written.as_deref().map_err(String::as_str), expected);
}

#[rstest]
#[case(json!("a<b>&\u{2028}한"), r#""a\u003cb\u003e\u0026\u2028한""#)]
#[case(json!([0.0, 2.0, 0.000017453, 1e-7, 1e21]), "[0,2,0.000017453,1e-7,1e+21]")]
fn encodes_as_go_does(#[case] value: Value, #[case] expected: &str) {
    assert_eq!(json::to_string(&value), expected);
}

#[rstest]
#[case(
    "\u{feff}{}",
    r"invalid character '\ufeff' looking for beginning of value"
)]
#[case(
    "{type:1}",
    "invalid character 't' looking for beginning of object key string"
)]
#[case(
    "{'a':1}",
    r"invalid character '\'' looking for beginning of object key string"
)]
#[case(r#"{"a" 1}"#, "invalid character '1' after object key")]
#[case(
    r#"{"a":1 "b"}"#,
    r#"invalid character '"' after object key:value pair"#
)]
#[case("[1,]", "invalid character ']' looking for beginning of value")]
#[case("\"a\nb\"", r"invalid character '\n' in string")]
#[case(r#""C:\Users""#, r"invalid escape sequence `\U` in string")]
#[case(r#""a\u12G4""#, r"invalid escape sequence `\u12G4` in string")]
#[case(r#""\u12"  "#, r#"invalid escape sequence "\\u12\" " in string"#)]
#[case("\"\\\n\"", r#"invalid escape sequence "\\\n" in string"#)]
#[case(r#""\한""#, r#"invalid escape sequence "\\\xed" in string"#)]
#[case("[1.]", "invalid character ']' in numeric literal")]
#[case("[1e]", "invalid character ']' in numeric literal")]
#[case("text", "invalid character 'e' in literal true (expecting 'r')")]
#[case("{} x", "invalid character 'x' after top-level value")]
#[case(r#"{"a":"#, "unexpected end of JSON input")]
fn syntax_errors(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(
        decoder::parse(text.as_bytes()).unwrap_err().to_string(),
        expected
    );
}

#[test]
fn half_a_surrogate_pair_is_a_replacement_character() {
    assert_eq!(
        decoder::parse(br#""\ud83c\udf4e \ud83c \udf4e""#),
        Ok(json!("🍎 \u{fffd} \u{fffd}"))
    );
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_duration_survives_being_written(nanos in 0..=i64::MAX as u64, shift in 0..63) {
        let length = Duration::from_nanos(nanos >> shift);
        prop_assert_eq!(duration::parse(&duration::format(length)), Ok(length));
    }

    #[test]
    fn any_text_is_a_duration_or_one_of_gos_errors(text in "[-+]?([0-9]{0,22}\\.?[0-9]{0,25}(ns|µs|ms|s|m|h|\\PC)?){0,3}") {
        if let Err(error) = duration::parse(&text).map_err(|error| error.to_string()) {
            let openings = ["time: invalid duration ", "time: missing unit in duration ", "time: unknown unit "];
            prop_assert!(openings.iter().any(|opening| error.starts_with(opening)), "{error}");
        }
    }

    #[test]
    fn the_decoder_accepts_what_another_parser_does(text in r#"([\[\]{}:, ]|"a"|"\\n"|"|-?[01]|\.5|e1|true|nul){0,8}"#) {
        let theirs = serde_json::from_str::<Value>(&text).ok();
        prop_assert_eq!(decoder::parse(text.as_bytes()).ok(), theirs);
    }
}
