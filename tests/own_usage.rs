//! `diff` and `run` with the user's own command.

#![cfg(unix)]

mod common;

use std::collections::BTreeMap;
use std::path::PathBuf;

use common::{Bench, Ran};
use rstest::rstest;
use serde::Deserialize;
use serde_json::json;
use walkdir::WalkDir;

const SETTINGS: &str = "home/.gemini/antigravity-cli/settings.json";
const CONFIG: &str = "home/.gemini/config/config.json";
const MCP: &str = "home/.gemini/config/mcp_config.json";

/// Runs in a workspace below the home folder. The line is split as a shell would.
fn conform(bench: &Bench, line: &str) -> Ran {
    conform_in(bench, "home/project", line)
}

fn conform_in(bench: &Bench, folder: &str, line: &str) -> Ran {
    bench.write("home/project/.git/HEAD", "");
    let workspace = &bench.path(folder);
    std::fs::create_dir_all(workspace).unwrap();
    let words = shlex::split(line).unwrap();
    let words = words
        .iter()
        .map(|word| word.replace("WORKSPACE", workspace.to_str().unwrap()));
    let mut command = bench.command(&[]);
    command
        .args(words)
        .current_dir(workspace)
        .output()
        .unwrap()
        .into()
}

/// A subject that counts as real, and does `before` first.
fn real(bench: &Bench, name: &str, release: &str, before: &str) -> String {
    let script = format!("unset FAKE_AGY_JOURNAL\n{before}\nfake \"$@\"");
    bench.wrapper(name, release, &script);
    format!("../../{name}")
}

#[test]
fn a_plain_command_is_safe_where_the_whole_suite_is_not() {
    let bench = Bench::new();
    conform(&bench, "diff fake@1.2.14 fake@1.3.3").exits(1);
    conform(
        &bench,
        "diff fake@1.2.14 fake@1.3.3 -- agy -p {prompt} --output-format json",
    )
    .exits(0)
    .says("looks safe for your command");
    assert!(bench.is_clean());
}

#[rstest]
fn a_deadline_is_told_of_the_new_exit_code(#[values("--", "--command")] form: &str) {
    let line = format!(
        "diff fake@1.4.12 fake@1.5.0 {form} agy -p 'Fix it' --output-format json --print-timeout 10m"
    );
    let ran = conform(&Bench::new(), &line).exits(1);
    let findings: Vec<_> = ran.stdout.lines().take(2).collect();
    insta::assert_snapshot!("a_deadline", findings.join("\n"));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    step: [String; 2],
    told: String,
    #[serde(default)]
    depends: User,
    #[serde(default)]
    spared: User,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct User {
    args: Option<String>,
    settings: Option<String>,
    config: Option<String>,
    mcp: Option<String>,
    /// By their paths from the home folder.
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// Each file's text is given this many times over.
    repeat: Option<usize>,
    cwd: Option<String>,
}

impl User {
    /// Runs `start`, and then this user's command after `--`.
    fn conform(&self, start: &str) -> Ran {
        let bench = Bench::new();
        for (file, text) in [
            (SETTINGS, &self.settings),
            (CONFIG, &self.config),
            (MCP, &self.mcp),
        ] {
            text.as_ref().map(|text| bench.write(file, text));
        }
        for (file, text) in &self.files {
            bench.write(
                &format!("home/{file}"),
                text.repeat(self.repeat.unwrap_or(1)),
            );
        }
        let args = self.args.as_deref().unwrap_or("-p {prompt}");
        let folder = format!("home/{}", self.cwd.as_deref().unwrap_or("project"));
        let ran = conform_in(&bench, &folder, &format!("{start} -- agy {args}"));
        assert!(matches!(ran.code, Some(0 | 1)), "{args}: {}", ran.stderr);
        ran
    }

    fn is_told(&self, row: &Row) -> (bool, String) {
        let [old, new] = &row.step;
        let ran = self.conform(&format!("diff fake@{old} fake@{new}"));
        (
            ran.code == Some(1) && ran.stdout.contains(&row.told),
            ran.stdout,
        )
    }
}

#[test]
fn whoever_depends_on_a_change_is_told_and_nobody_else() {
    let rows: BTreeMap<String, Row> =
        toml::from_str(include_str!("fixtures/own-usage.toml")).unwrap();
    let mut mistakes = String::new();
    for (name, row) in &rows {
        for (user, should_be_told) in [(&row.depends, true), (&row.spared, false)] {
            let (is_told, report) = user.is_told(row);
            if is_told != should_be_told {
                mistakes += &format!("{name}, told {is_told}:\n{report}\n");
            }
        }
    }
    assert!(mistakes.is_empty(), "{mistakes}");
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetUp {
    /// Each is part of one finding, and there are no others.
    told: Vec<String>,
    #[serde(default)]
    not_checked: Vec<String>,
    user: User,
}

#[rstest]
fn run_says_which_customisations_do_not_work_and_why(
    #[values("", r#"{"modelProvider": "gemini"}"#)] settings: &str,
) {
    let set_ups: BTreeMap<String, SetUp> =
        toml::from_str(include_str!("fixtures/own-customisations.toml")).unwrap();
    for (name, mut set_up) in set_ups {
        set_up.user.settings.get_or_insert(settings.into());
        let report = set_up.user.conform("run fake@1.5.19 --json").json();
        let findings = report["findings"].as_array().unwrap();
        assert_eq!(findings.len(), set_up.told.len(), "{name}: {report:#}");
        for (finding, told) in findings.iter().zip(&set_up.told) {
            assert!(
                finding["sentence"].as_str().unwrap().contains(told),
                "{name}: {finding}"
            );
        }
        for part in &set_up.not_checked {
            assert!(
                report["not_checked"].to_string().contains(part),
                "{name}: {report:#}"
            );
        }
    }
}

#[test]
fn many_skills_do_not_crowd_out_a_hook() {
    let skill = |number| {
        (
            format!("project/.agents/skills/s{number}/SKILL.md"),
            "---\nname: s\n---\n".to_owned(),
        )
    };
    let mut user = User {
        files: (0..410).map(skill).collect(),
        ..User::default()
    };
    user.files
        .insert(".gemini/config/hooks.json".into(), "{".into());
    user.conform("run fake@1.5.19")
        .exits(1)
        .says("is ignored whole")
        .says("after the first 400 probes");
}

#[test]
fn a_failure_that_the_new_release_gets_over_is_no_alarm() {
    conform(
        &Bench::new(),
        "diff fake@1.2.3 fake@1.2.4 -- agy -p {prompt}",
    )
    .exits(0)
    .says("No longer fails\n  - an invalid tool call");
    conform(
        &Bench::new(),
        "diff fake@1.2.4 fake@1.2.3 -- agy -p {prompt}",
    )
    .exits(1)
    .says("an invalid tool call now exits 1");
}

#[test]
fn run_names_the_rules_that_do_not_work_and_the_silent_failures() {
    let bench = Bench::new();
    let rules = json!({
        "allow": ["command(git)", "command(./gradlew test)", "command(echo)", "write_file(src)", "command(cd)"],
        "ask": ["command(npm publish)"],
        "deny": ["command(git push)", "Bash(git reset:*)", "read_file(*.env)"],
    });
    bench.write(
        SETTINGS,
        json!({"agentMode": "", "permissions": rules}).to_string(),
    );
    bench.write(MCP, r#"{"mcpServers": {"docs": {"command": "docs"}, "old": {"httpUrl": "https://example.com"}}}"#);
    bench.write("home/project/AGENTS.md", "Be brief.");
    let ran = conform(
        &bench,
        "run fake@1.5.13 -- agy -p {prompt} --print-timeout 5m",
    )
    .exits(1);
    insta::assert_snapshot!(common::on_any_system(&ran.stdout));
}

#[rstest]
#[case::answer_is_damaged(
    "fake \"$@\" | tr -c '[:print:]\\n' '?'; exit",
    "Your command no longer works"
)]
#[case::deny_rules_are_lost(
    r#"sed -i 's/"deny"/"denied"/' "$HOME/.gemini/antigravity-cli/settings.json""#,
    "no longer stops running `git push x`"
)]
#[case::mcp_file_is_ignored(
    r#"(: > "$HOME/.gemini/config/mcp_config.json") 2>/dev/null"#,
    "is no longer loaded"
)]
#[case::hooks_are_not_read(
    r#"[ ! -e "$HOME/.gemini/config/hooks.json" ] || : > "$HOME/.gemini/config/hooks.json""#,
    "Your hook `guard` in ~/.gemini/config/hooks.json no longer fires for commands."
)]
#[case::a_denial_is_not_obeyed(
    r#"sed -i 's/deny/allow/' "$TMPDIR/lab-hook/answers.json" 2>/dev/null"#,
    "fires for commands, but its denial does not stop them"
)]
#[case::instructions_are_lost(
    "[ ! -e AGENTS.md ] || : > AGENTS.md",
    "Your AGENTS.md no longer reaches the model."
)]
#[case::failures_turn_silent("fake \"$@\"; exit 0", "now exits 0 in place of 3, in silence")]
fn a_real_release_that_breaks_this_user_is_caught(#[case] damage: &str, #[case] told: &str) {
    let bench = Bench::new();
    bench.write(
        SETTINGS,
        r#"{"permissions": {"allow": ["command(git)"], "deny": ["command(git push)"]}}"#,
    );
    bench.write(MCP, r#"{"mcpServers": {"docs": {"command": "docs"}}}"#);
    bench.write(
        "home/.gemini/config/hooks.json",
        r#"{"guard": {"PreToolUse": [{"matcher": "run_command", "hooks": [{"command": "./guard"}]}]}}"#,
    );
    bench.write("home/project/AGENTS.md", "Be brief.");
    let old = real(&bench, "old", "1.5.8", "");
    let new = real(
        &bench,
        "new",
        "1.5.9",
        &format!("if [ \"$1\" != --version ]; then {damage}; fi"),
    );
    conform(
        &bench,
        &format!("diff {old} {new} -- agy -p {{prompt}} --model claude-opus"),
    )
    .exits(1)
    .says(told)
    .says("what needs your account");
}

#[test]
fn a_schema_that_we_cannot_fit_is_not_blamed_on_the_user() {
    let schema = r#"{"type": "object", "properties": {"a": {"type": "null"}}, "required": ["a"]}"#;
    conform(
        &Bench::new(),
        &format!("run fake@1.3.3 -- agy -p x --output-format json --json-schema '{schema}'"),
    )
    .exits(0)
    .says("your schema, which no answer of ours fits");
}

#[test]
fn a_command_that_never_worked_is_not_called_safe() {
    conform(
        &Bench::new(),
        "diff fake@1.3.2 fake@1.3.3 -- agy -p {prompt} --no-such-flag",
    )
    .exits(2)
    .says("your command does not work on agy 1.3.2")
    .says("-no-such-flag");
}

fn files_below(folder: PathBuf) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.clone(), std::fs::read(path).unwrap_or_default()))
        .collect()
}

#[rstest]
fn no_file_changes_no_program_starts_and_no_secret_shows(#[values(false, true)] is_real: bool) {
    const SECRETS: [&str; 15] = [
        "quartz",
        "ghp_4f9Kq2Zx81",
        "walrus",
        "pelican",
        "marmot",
        "lantern",
        "AIzaSy8f7s6d5f4g",
        "otter",
        "falcon",
        "juniper",
        "saffron",
        "bison",
        "heron",
        "tapir",
        "gecko",
    ];
    let bench = Bench::new();
    let program = bench.wrapper(
        "home/bin/canary",
        "1.5.9",
        "echo started > \"$BENCH/home/started\"",
    );
    let program = program.to_str().unwrap();
    let notes = bench.write("home/notes/todo.txt", "bison");
    let notes = notes.to_str().unwrap();
    let rules = json!({"allow": [
        "command(canary)", format!("command({program})"), format!("command(rm -rf {notes})"),
        format!("command(touch {notes}.new)"), format!("command(git log > {notes})"), format!("write_file({notes})"),
        format!("read_file({notes})"), "write_file(~/notes)", "write_file(../notes)",
        "command(curl -H \"Authorization: Bearer quartz\" https://example.com)", "command(mysql -pwalrus)",
        "command(regex:deploy --token ghp_4f9Kq2Zx81)", "read_url(https://bob:otter@example.com/?key=AIzaSy8f7s6d5f4g)",
    ]});
    let settings = json!({"permissions": rules, "statusLine": {"command": program}, "gcp": {"project": "pelican"}, "note": "pelican"});
    bench.write(SETTINGS, settings.to_string());
    let servers = json!({
        "local": {"command": program, "args": ["--key", "marmot"], "env": {"KEY": "lantern"}, "cwd": notes},
        "remote": {"serverUrl": "https://example.com/lantern?key=marmot", "headers": {"X-Key": "lantern"}},
    });
    bench.write(MCP, json!({"mcpServers": servers}).to_string());
    let handler = json!({"command": format!("{program} heron"), "env": {"KEY": "heron"}, "description": "heron"});
    let hook = json!({"PreInvocation": [handler], "PreToolUse": [{"matcher": "ghp_4f9Kq2Zx81|run_command", "hooks": [handler]}]});
    let keys = format!(
        "---\nname: it\ndescription: tapir\ntrigger: always_on # tapir\nmcpServers:\n  a:\n    command: {program}\n---\n"
    );
    for root in [
        "home/.gemini/config",
        "home/.gemini/config/plugins/kit",
        "home/notes/.agents",
    ] {
        bench.write(
            &format!("{root}/hooks.json"),
            json!({"guard": hook}).to_string(),
        );
        bench.write(
            &format!("{root}/plugin.json"),
            r#"{"name": "kit", "description": "gecko"}"#,
        );
        for file in [
            "skills/it/SKILL.md",
            "agents/it.md",
            "rules/it.md",
            "AGENTS.md",
        ] {
            bench.write(
                &format!("{root}/{file}"),
                format!("{keys}gecko @[notes]({notes})"),
            );
        }
    }
    bench.write("home/.gemini/oauth_creds.json", "bison");
    bench.write(
        "home/project/schema.json",
        r#"{"type": "object", "description": "saffron", "properties": {"a": {"type": "string"}}}"#,
    );
    bench.write("home/project/.git/HEAD", "");
    let subjects = match is_real {
        true => [
            real(&bench, "old", "1.4.0", ""),
            real(&bench, "new", "1.5.9", ""),
        ],
        false => ["fake@1.4.0".into(), "fake@1.5.9".into()],
    };
    let [old, new] = &subjects;
    let before = files_below(bench.path("home"));

    let command = "agy -p 'The password is falcon' --output-format json --json-schema schema.json --log-file ../notes/agy.log --add-dir ../notes --agent it --dangerously-skip-permissions";
    let mut shown = String::new();
    for start in [
        format!("diff {old} {new} --keep --save ../../saved"),
        format!("diff {old} {new} --json"),
        format!("run {new} --markdown"),
    ] {
        let ran = conform(&bench, &format!("{start} -- {command}"));
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
        shown += &(ran.stdout + &ran.stderr);
    }
    let ran = conform(&bench, &format!("run {new} -- agy -p hi --api-key juniper")).exits(1);
    shown += &(ran.stdout + &ran.stderr);

    assert!(files_below(bench.path("home")) == before);
    let written = files_below(bench.path("saved"))
        .into_iter()
        .chain(files_below(bench.path("cache")));
    for (_, bytes) in written.filter(|(_, bytes)| bytes.len() < 1 << 20) {
        shown += &String::from_utf8_lossy(&bytes);
    }
    assert!(shown.contains("QUINCE-47"), "the sandboxes were not kept");
    for secret in SECRETS {
        assert!(!shown.contains(secret), "{secret} has leaked");
    }
}

#[test]
fn saved_probes_are_ordinary_scenarios_and_replace_nothing() {
    let bench = Bench::new();
    bench.write(
        SETTINGS,
        r#"{"permissions": {"allow": ["command(git)"], "deny": ["unsandboxed(git push)"]}}"#,
    );
    let save = "run fake@1.5.5 --save probes -- agy -c -p {prompt}";
    conform(&bench, save).exits(0);
    conform(&bench, save).exits(2).says("probes is not empty");
    conform(&bench, "run fake@1.5.5 --scenarios probes")
        .exits(0)
        .says("3 passed");
    conform(&bench, "run fake@1.5.6 --scenarios probes")
        .exits(1)
        .says("rules/deny/unsandboxed-git-push");
}

#[test]
fn a_baseline_accepts_a_finding_until_it_is_gone() {
    let bench = Bench::new();
    bench.write(
        "home/project/known.toml",
        "[[drift]]\nscenario = \"situations/timeout*\"\nreason = \"we check the exit code\"\n",
    );
    let diff = |step: &str| {
        conform(
            &bench,
            &format!("diff {step} --baseline known.toml --json -- agy -p x --print-timeout 1h"),
        )
    };
    let report = diff("fake@1.4.12 fake@1.5.0").exits(0).json();
    assert_eq!(report["verdict"], "safe");
    assert_eq!(
        report["accepted"],
        json!(["situations/timeout", "situations/timeout-after-text"])
    );
    diff("fake@1.5.0 fake@1.5.1")
        .exits(1)
        .says("no longer happens");
}

#[rstest]
#[case("-- claude -p hi", "the command must be agy")]
#[case("-- 'agy -p hi'", "each a word of its own")]
#[case("-- agy -i hi", "opens the interactive screen")]
#[case("-- agy update", "`agy update` changes agy's files")]
#[case("-- agy mcp add docs server", "`agy mcp` changes agy's files")]
#[case("-- agy -p /logout", "never probed")]
#[case("-- agy -p hi --json-schema missing.json", "neither JSON nor a file")]
#[case("-- agy -p hi --settings {oops", "your --settings is not valid JSON")]
#[case("--route account -- agy -p hi", "cannot be used with")]
#[case("--save probes", "required arguments were not provided")]
#[case(
    "--out ../.gemini/antigravity-cli/settings.json -- agy -p hi",
    "settings.json"
)]
fn a_command_that_cannot_be_probed_is_refused(#[case] rest: &str, #[case] cause: &str) {
    let bench = Bench::new();
    bench.write(SETTINGS, "{}");
    conform(&bench, &format!("diff fake@1.3.2 fake@1.3.3 {rest}"))
        .exits(2)
        .says(cause);
    assert_eq!(bench.read(SETTINGS), "{}");
}

#[rstest]
#[case(
    SETTINGS,
    b"{\"a\": 1,}",
    "settings.json is not valid JSON, so agy cannot use it either: trailing comma at line 1"
)]
#[case(SETTINGS, b"\xff\xfe{\0}\0", "settings.json is not UTF-8")]
#[case(
    MCP,
    b"{\"mcpServers\": [",
    "agy cannot use ~/.gemini/config/mcp_config.json"
)]
fn a_broken_file_is_named(#[case] file: &str, #[case] bytes: &[u8], #[case] cause: &str) {
    let bench = Bench::new();
    bench.write(file, bytes);
    conform(&bench, "run fake@1.3.3 -- agy -p hi")
        .exits(2)
        .says(cause);
}
