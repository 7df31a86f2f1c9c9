//! Bad input exits 2, with a message that names the place and the cure. Files as people save them are not bad input.

mod common;

use common::Bench;
use rstest::rstest;

const START: &str = "title = \"A probe\"\n\n[[run]]\nargs = [\"--version\"]\n";
const EXPECT: &str = "\n[[run.expect]]\nevidence = { changelog = \"1.1.8\" }\n";

#[rstest]
#[case::misspelt_key("misspelt_key", format!("{EXPECT}exitt = 0"), 8)]
#[case::misspelt_reply("misspelt_reply", "model = [{ sya = \"hi\" }]".into(), 5)]
#[case::misspelt_outcome("misspelt_outcome", format!("{EXPECT}outcome = \"timed_out\""), 8)]
#[case::misspelt_text_check("misspelt_text_check", format!("{EXPECT}stdout.contain = \"1\""), 8)]
#[case::misspelt_path("misspelt_path", format!("{EXPECT}absent = [\"reslt.error\"]"), 8)]
#[case::two_actions("two_actions", "model = [{ say = \"hi\", run = \"ls\" }]".into(), 5)]
#[case::bad_range("bad_range", format!("{EXPECT}versions = \"1.2 to 1.4\"\nexit = 0"), 8)]
#[case::empty_range("empty_range", format!("{EXPECT}versions = \">=1.5.0, <1.2.0\"\nexit = 0"), 8)]
#[case::contradiction("contradiction", format!("{EXPECT}versions = \"<=1.5.0\"\nexit = 0\n{EXPECT}versions = \">=1.5.0\"\nexit = 3"), 14)]
#[case::no_evidence("no_evidence", "\n[[run.expect]]\nexit = 0".into(), 6)]
#[case::no_source("no_source", "\n[[run.expect]]\nevidence = { measured = [\"1.3.3\"] }\nexit = 0".into(), 7)]
#[case::unknown_source("unknown_source", "\n[[run.expect]]\nevidence = { reported = \"headles-article\" }\nexit = 0".into(), 7)]
#[case::no_check("no_check", EXPECT.into(), 6)]
#[case::check_that_cannot_fail("check_that_cannot_fail", format!("{EXPECT}stdout.contains = \"\""), 8)]
#[case::file_outside("file_outside", "files.\"../../x\" = \"\"".into(), 5)]
#[case::write_outside("write_outside", "model = [{ write = \"/etc/x\", content = \"\" }]".into(), 5)]
#[case::write_outside_among_calls("write_outside_among_calls", "model = [{ calls = [{ write = \"/etc/x\", content = \"\" }, { read = \"a\" }] }]".into(), 5)]
#[case::canned_result("canned_result", "model = [{ read = \"a\", result = \"b\" }]".into(), 5)]
#[case::stub_outside("stub_outside", "stubs = [\"./../x\"]".into(), 5)]
#[case::endless_input("endless_input", "stdin_repeat = 99999999999\nstdin = \"a\"".into(), 5)]
#[case::guarded_variable("guarded_variable", "env.HOME = \"/root\"".into(), 5)]
#[case::logout("logout", "stdin = \"/logout\"".into(), 5)]
#[case::not_toml("not_toml", "stdin = unquoted".into(), 5)]
fn a_bad_scenario_is_refused_at_its_line(
    #[case] name: &str,
    #[case] rest: String,
    #[case] line: usize,
) {
    let bench = Bench::new();
    bench.write("mine/probe.toml", format!("{START}{rest}\n"));
    let ran = bench
        .run(&["run", "fake@latest", "--scenarios", "mine"])
        .exits(2)
        .says(&format!("probe.toml:{line}: "));
    insta::assert_snapshot!(name, ran.stderr.replace("mine\\", "mine/"));
}

#[rstest]
#[case(&["run", "./no-such-agy"], "there is no file ./no-such-agy; give the path of an agy")]
#[case(&["run", "no-such-agy"], "there is no `no-such-agy` on PATH; give the path")]
#[case(&["run", "fake@9.9.9"], "no release 9.9.9: it knows 1.1.8 to ")]
#[case(&["run", "fake@newest"], "no release `newest`: it knows")]
#[case(&["run", "fake@>=2"], "no release in `>=2`: it knows")]
#[case(&["run", "fake@latest", "--filter", "answer/normol"], "did you mean answer/normal? `agy-conform list` shows the ids")]
#[case(&["run", "fake@latest", "--scenarios", "nowhere"], "nowhere is not a folder")]
#[case(&["run", "fake@latest", "--scenarios", "home"], "home holds no scenario")]
#[case(&["run", "fake@1.1.8", "--filter", "input/bom"], "nothing was checked (only for releases >=1.1.15)")]
#[case(&["run", "old.json"], "old.json is a record, which cannot be run")]
#[case(&["diff", "fake@all", "fake@latest"], "each side of a diff is one")]
#[case(&["diff", "gone.json", "fake@latest"], "gone.json")]
#[case(&["show", "no/such"], "no scenario matches `no/such`")]
fn a_bad_command_line_is_refused(#[case] args: &[&str], #[case] message: &str) {
    let bench = Bench::new();
    bench.run(args).exits(2).says(message);
    assert!(bench.is_clean());
}

#[rstest]
#[case::later_format(format!("format = 2\n{START}new_key = 1\n").into_bytes(), "has format 2, and this release reads 1; upgrade")]
#[case::legacy_code_page(b"title = \"\xbb\xe7\xb0\xfa\"\n".to_vec(), "is not valid text; save it as UTF-8")]
#[case::too_large(vec![b'#'; 9 << 20], "is over the limit of 8 MiB")]
#[case::too_deep(format!("{START}settings.a = {}{}", "[".repeat(5000), "]".repeat(5000)).into_bytes(), "probe.toml:5")]
fn a_file_that_cannot_be_read_is_named(#[case] content: Vec<u8>, #[case] message: &str) {
    let bench = Bench::new();
    bench.write("mine/probe.toml", content);
    bench
        .run(&["list", "--scenarios", "mine"])
        .exits(2)
        .says("probe.toml")
        .says(message);
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[rstest]
#[case::bom(|text: &str| format!("\u{feff}{text}").into_bytes())]
#[case::crlf(|text: &str| text.replace('\n', "\r\n").into_bytes())]
#[case::powershell(|text: &str| utf16(&text.replace('\n', "\r\n")))]
fn files_as_people_save_them_give_the_same_result(#[case] save: fn(&str) -> Vec<u8>) {
    let scenario = "title = \"한글\"\n[[run]]\nargs = []\nstdin = '''\n사과\n배'''\nmodel = [{ echo = \"prompt\" }]\n\
        [[run.expect]]\nevidence = { required = \"한글\" }\nresponse = '''\n사과\n배\n'''\nexit = 5\n";
    let baseline = "[[failure]]\nscenario = \"한글 시험\"\nreason = \"알고 있음\"\n";
    let results = [str::as_bytes(scenario).to_vec(), save(scenario)].map(|content| {
        let bench = Bench::new();
        bench.write("내 폴더/한글 시험.toml", content);
        bench.write("known.toml", save(baseline));
        bench
            .run(&[
                "run",
                "fake@latest",
                "--scenarios",
                "내 폴더",
                "--baseline",
                "known.toml",
                "--out",
                "out",
            ])
            .exits(0)
            .says("알고 있음");
        let record = bench.records("out").remove(0);
        bench.write(
            "saved.json",
            save(&serde_json::to_string_pretty(&record).unwrap()),
        );
        bench
            .run(&[
                "diff",
                "saved.json",
                "fake@latest",
                "--scenarios",
                "내 폴더",
            ])
            .exits(0)
            .says("0 scenarios changed, 1 unchanged");
        record.scenarios
    });
    assert_eq!(
        results[0]["한글 시험"].response.as_deref(),
        Some("사과\n배\n")
    );
    assert_eq!(results[0], results[1]);
}
