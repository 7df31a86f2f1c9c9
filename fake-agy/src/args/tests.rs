//! The command line, by Go's grammar.

use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::go::tests::seeded;

fn parsed(version: &str, argv: &[&str]) -> Result<Parsed, Refusal> {
    let argv: Vec<String> = argv.iter().map(|&arg| arg.into()).collect();
    parse(&argv, "agy", Release::named(Some(version)).unwrap())
}

#[rstest]
#[case("latest", &["-p", "hello"], "hello")]
#[case("latest", &["-phello"], "hello")]
#[case("latest", &["-pa=b"], "a=b")]
#[case("latest", &["-print=a=b"], "a=b")]
#[case("latest", &["--p", "one", "--prompt", "two"], "two")]
#[case("latest", &["-p", "--zzz"], "--zzz")]
#[case("latest", &["-p", "--"], "--")]
#[case("latest", &["-c", "-p", "models"], "models")]
#[case("1.1.17", &["--print", "--sandbox", "stray"], "--sandbox")]
fn reads_the_prompt(#[case] version: &str, #[case] argv: &[&str], #[case] prompt: &str) {
    let Ok(Parsed::Print(args)) = parsed(version, argv) else {
        panic!("{argv:?} starts no session")
    };
    assert_eq!(args.prompt.as_deref(), Some(prompt));
}

#[rstest]
#[case(&["-cx"], "flags provided but not defined: -cx")]
#[case(&["-m", "x"], "flags provided but not defined: -m")]
#[case(&["---p"], "bad flag syntax: ---p")]
#[case(&["--print"], "flag needs an argument: -print")]
#[case(&["-v"], "flag needs an argument: -v")]
#[case(&["--continue=bogus"], r#"invalid boolean value "bogus" for -continue: parse error"#)]
#[case(&["--print-timeout", "30"], r#"invalid value "30" for flag -print-timeout: time: missing unit in duration "30""#)]
#[case(&["--sandbox", "false"], r#"Error: unexpected argument "false"."#)]
#[case(&["version"], r#"Error: unexpected argument "version"."#)]
#[case(&["-p=--version"], r#"Error: -p took "--version" as its prompt, so the intended prompt was left as an argument and ignored."#)]
fn refuses_in_agys_words(#[case] argv: &[&str], #[case] first_line: &str) {
    let refusal = parsed("latest", argv).unwrap_err();
    assert_eq!(
        (refusal.exit, refusal.message.lines().next()),
        (2, Some(first_line))
    );
}

#[test]
fn help_and_version_win_anywhere_but_after_a_subcommand() {
    assert_eq!(
        parsed("latest", &["--bogus", "--", "--help"]),
        Ok(Parsed::Help)
    );
    assert_eq!(
        parsed("latest", &["stray", "--version"]),
        Ok(Parsed::Version)
    );
    assert!(matches!(
        parsed("latest", &["models", "--help"]),
        Ok(Parsed::Subcommand { .. })
    ));
}

const WORDS: &[&str] = &[
    "-p",
    "--print",
    "-i",
    "-c",
    "--",
    "-",
    "--sandbox",
    "--print-timeout",
    "--input-format",
    "--output-format",
    "--settings",
    "-v",
    "stream-json",
    "models",
    "1s",
    "",
    "--model",
];

const OPENINGS: &[&str] = &[
    "flags provided but not defined: -",
    "flag needs an argument: -",
    "bad flag syntax: -",
    "invalid value \"",
    "invalid boolean value \"",
    "Error: unexpected argument \"",
    "Error: unknown --input-format \"",
    "Error: --input-format stream-json ",
];

fn argument() -> impl Strategy<Value = String> {
    let word = || prop::sample::select(WORDS);
    prop_oneof![
        6 => word().prop_map(String::from),
        2 => (word(), "=?", word()).prop_map(|(flag, joint, value)| format!("{flag}{joint}{value}")),
        1 => "-{0,3}[p=한é]?\\PC{0,4}",
    ]
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_command_line_runs_or_is_a_usage_error(
        argv in prop::collection::vec(argument(), 0..6),
        version in prop::sample::select(crate::releases()),
    ) {
        let argv: Vec<&str> = argv.iter().map(String::as_str).collect();
        if let Err(Refusal { exit, message }) = parsed(&version.to_string(), &argv) {
            let is_usage = OPENINGS.iter().any(|opening| message.starts_with(opening)) || message.contains(" as its prompt");
            let has_both_prompts = message.is_empty() || message.ends_with("are mutually exclusive");
            prop_assert!((exit == 2 && is_usage) || (has_both_prompts && matches!(exit, 0 | 2)), "{exit}: {message}");
        }
    }

    #[test]
    fn an_attached_prompt_arrives_unchanged(prompt in "[^-]\\PC*") {
        let Ok(Parsed::Print(args)) = parsed("latest", &[&format!("--print={prompt}")]) else { panic!() };
        prop_assert_eq!(args.prompt, Some(prompt));
    }
}
