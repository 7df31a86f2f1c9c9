//! Decisions by rule, mode and release.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use super::Decision::{Allow, Ask, Deny};
use super::*;

fn release(name: &str, on_windows: bool) -> Release {
    let mut release = Release::named(Some(name)).unwrap();
    release.on_windows = on_windows;
    release
}

/// A policy from rules marked `+` for allow, `?` for ask and `-` for deny.
fn policy(rules: &[&str]) -> Policy {
    let list = |mark| {
        rules
            .iter()
            .filter_map(|rule| rule.strip_prefix(mark))
            .map(String::from)
            .collect()
    };
    Policy {
        rules: Rules {
            allow: list('+'),
            ask: list('?'),
            deny: list('-'),
        },
        workspaces: vec!["/work".into(), "/added".into()],
        temp: "/tmp".into(),
        app_data: "/home/.gemini/antigravity-cli".into(),
        release: release("latest", false),
        ..Policy::default()
    }
}

/// A request from `action target`.
fn request(written: &str) -> Request {
    let (name, target) = written.split_once(' ').unwrap();
    Request {
        action: Action::named(name).unwrap(),
        target: target.into(),
    }
}

#[rstest]
#[case(&[], "git status", Ask)]
#[case(&["+command(git)"], "git status --short", Allow)]
#[case(&["+command(git)"], "gitk", Ask)]
#[case(&["+command(git push)"], "git pull", Ask)]
#[case(&["+command(git push)"], "git  'push' origin", Allow)]
#[case(&["+command(*)"], "anything `at all`", Allow)]
#[case(&["?command(*)", "+command(git)"], "git status", Ask)]
#[case(&["-command(git)", "?command(git)", "+command(git status)"], "git status", Deny)]
#[case(&["+command(git)"], "git status && git log || git diff; git tag | git apply &", Allow)]
#[case(&["+command(git)"], "git status&&rm x", Ask)]
#[case(&["+command(git)"], "git status\nrm x", Ask)]
#[case(&["+command(git)", "+command(wc)"], "git log | wc -l", Allow)]
#[case(&["+command(git)"], r#"git log --grep="a|b; c" 'd && e' f\;g"#, Allow)]
#[case(&["+command(git)"], "git log $REF ${OTHER} > out.txt 2>>err.txt < in.txt # ; rm x", Allow)]
#[case(&["+command(git)"], "git log '$(whoami)'", Allow)]
#[case(&["+command(git)"], "git log $(whoami)", Ask)]
#[case(&["+command(git)"], r#"git log "$(whoami)""#, Ask)]
#[case(&["+command(git)"], "git log > $(whoami)", Ask)]
#[case(&["+command(git)"], "git log $(git merge-base a $(git tag))", Allow)]
#[case(&["+command(git)"], "git log `git tag`", Ask)]
#[case(&["+command(git)"], "git diff <(git log)", Ask)]
#[case(&["+command(git)"], "git log -$((1+1))", Ask)]
#[case(&["+command(git)"], "git add {a,b}", Ask)]
#[case(&["+command(git)"], "git log ${a:-x}", Ask)]
#[case(&["+command(git)"], "$GIT log", Ask)]
#[case(&["+command(git)"], "PAGER=x git log", Ask)]
#[case(&["+command(git)"], "git log 2>&1", Ask)]
#[case(&["+command(git)"], "git log > /dev/tcp/host/1", Ask)]
#[case(&["+command(git)"], "git apply <<END", Ask)]
#[case(&["+command(git)"], "git -c core.pager=x log", Ask)]
#[case(&["+command(git)"], "git log 'unclosed", Ask)]
#[case(&["+command(tar)"], "tar xf a --to-command=sh", Ask)]
#[case(&["+command(git log `git tag`)"], "git log `git tag`", Allow)]
#[case(&["+command(regex:git log .*)"], "git log `whoami`", Allow)]
#[case(&["+command(git tag && rm x)"], "git tag && rm x", Allow)]
#[case(&["+command(git tag && rm x)"], "git tag", Ask)]
#[case(&["+command(git)"], "timeout -s KILL 5 nice -n 1 nohup env A=1 git log", Allow)]
#[case(&["+command(timeout)"], "timeout 5 rm x", Ask)]
#[case(&["+command(env)"], "env", Allow)]
#[case(&["+command(time)", "+command()", "+command(# note)"], "time", Ask)]
#[case(&["+command(regex:npm run (build|lint|test))"], "npm run test", Allow)]
#[case(&["+command(regex:npm run (build|lint|test))"], "npm run deploy", Ask)]
#[case(&["+command(regex:git .*)"], "git status; rm x", Ask)]
#[case(&["+command(git (status|log))"], "git status", Ask)]
#[case(&["+command(regex:git log.*)"], "git log -1", Allow)]
#[case(&[r"+command(regex:^git log\b)"], "git log -1", Allow)]
#[case(&[r"+command(regex:^git log\b)"], "git log-all", Ask)]
#[case(&[r"+command(regex:^git log\b)"], "git", Ask)]
#[case(&[r"+command(regex:^git log\b)"], "git log && echo C > f", Ask)]
#[case(&[r"+command(regex:^git log\b)"], "git log `whoami`", Ask)]
#[case(&["+command(regex:(git log|npm test))"], "npm test", Allow)]
#[case(&["+command(regex:)"], "git log", Ask)]
#[case(&["-command(regex:git pu(sh|ll))", "+command(*)"], "git push origin", Deny)]
#[case(&["+command(echo)"], "echo hi > made", Ask)]
#[case(&["+command(echo)"], "echo hi &>> made", Ask)]
#[case(&["+command(echo)"], "env >made echo hi", Ask)]
#[case(&["+command(echo)"], "echo hi > /dev/null; echo '>' made < in", Allow)]
#[case(&["+command(echo)", "+command(git)"], "echo hi; git log > made", Allow)]
#[case(&["+command(echo hi > made)"], "echo hi > made", Allow)]
#[case(&["+command(echo hi > made)"], "echo hi > other", Ask)]
#[case(&["-command(echo)", "+command(*)"], "echo hi > made", Allow)]
#[case(&["-command(echo)", "+command(*)"], "echo hi > /dev/null 2>&1", Deny)]
#[case(&["+command(pwd)"], "cd /work/src && pwd", Allow)]
#[case(&["+command(pwd)"], "cd src; pwd", Allow)]
#[case(&["+command(pwd)"], "cd .. && pwd", Ask)]
#[case(&["+command(pwd)"], "cd /out && pwd", Ask)]
#[case(&["+command(pwd)", "+write_file(/out)"], "cd /out && pwd", Allow)]
#[case(&["+command(pwd)", "-read_file(src)"], "cd src && pwd", Ask)]
#[case(&["+command(pwd)", "-command(cd)"], "cd src && pwd", Deny)]
#[case(&["+command(pwd)"], "cd $HOME && pwd", Ask)]
#[case(&["+command(pwd)"], "cd ~ && pwd", Ask)]
#[case(&["+command(pwd)"], "cd src > made && pwd", Ask)]
#[case(&["+command(pwd)"], "cd src && ls", Ask)]
#[case(&["+command(pwd)"], "pwd && cd src", Ask)]
#[case(&["+command(regex:git ()", "+command (git)", "+*", "+run(git)", "+unsandboxed(git)"], "git log", Ask)]
#[case(&["+command(node -p)"], r#"node -p "6*7""#, Allow)]
#[case(&["+command(node -p)"], "node -p 1; git status", Ask)]
#[case(&["+command(python3)"], "python3 -c 'print(1)'", Allow)]
#[case(&["-command(rm -rf)"], "rm -rf x", Deny)]
#[case(&["-command(rm -rf)"], "rm x", Ask)]
#[case(&["-command(regex:curl .*)"], "echo; curl x", Deny)]
#[case(&["-command(sudo *)"], "sudo x", Ask)]
#[case(&["-command(rm)", "+command(*)"], "echo $(echo `rm x`)", Deny)]
#[case(&["-command(rm)", "+command(*)"], "if true; then (A=1 env rm x); fi", Deny)]
#[case(&["-command(nohup)", "+command(*)"], "nohup sleep 1", Deny)]
fn commands(#[case] rules: &[&str], #[case] line: &str, #[case] expected: Decision) {
    assert_eq!(policy(rules).decide(&Request::command(line)), expected);
}

#[rstest]
#[case(&[], "read_file /work/a", Allow)]
#[case(&[], "read_file /added/a", Allow)]
#[case(&[], "read_file /workshop/a", Ask)]
#[case(&[], "read_file /work/../etc/a", Ask)]
#[case(&[], "write_file /work/a", Ask)]
#[case(&[], "write_file /tmp/a", Allow)]
#[case(&[], "read_file /home/.gemini/antigravity-cli/mcp/lab/add.json", Allow)]
#[case(&[], "write_file /home/.gemini/antigravity-cli/brain/1/plan.md", Allow)]
#[case(&[], "write_file /home/.gemini/antigravity-cli/settings.json", Ask)]
#[case(&["+read_file(/var/log/app)"], "read_file /var/log/app/a/b", Allow)]
#[case(&["+read_file(/var/log/app)"], "read_file /var/log/apple", Ask)]
#[case(&["+read_file(/var/log/app)"], "write_file /var/log/app/a", Ask)]
#[case(&["+read_file(//var/log)", "+read_file(/var/*)", "+read_file(/var/**)"], "read_file /var/log/a", Ask)]
#[case(&["+read_file()"], "read_file /etc/a", Ask)]
#[case(&["+write_file(src/)"], "write_file /added/src/a", Allow)]
#[case(&["+write_file(src/)"], "write_file /work/src/../a", Ask)]
#[case(&["+write_file(/out)"], "read_file /out/a", Allow)]
#[case(&["-write_file(.git/)", "+write_file(*)"], "write_file /work/.git/config", Deny)]
#[case(&["-write_file(.git/)"], "read_file /work/.git/config", Allow)]
#[case(&["-read_file(.env)", "+write_file(*)"], "write_file /work/.env", Deny)]
#[case(&["?read_file(notes)"], "read_file /work/notes", Ask)]
#[case(&[], "read_url https://google.com", Ask)]
#[case(&["+read_url(google.com)"], "read_url https://Mail.Google.com:8443/any?path", Allow)]
#[case(&["+read_url(google.com/only)"], "read_url https://google.com/other", Allow)]
#[case(&["+read_url(google.com)"], "read_url https://notgoogle.com", Ask)]
#[case(&["+read_url(google.com)"], "read_url https://google.com@example.org/google.com", Ask)]
#[case(&["+execute_url(example.org)"], "read_url https://example.org", Ask)]
#[case(&["-execute_url(*)", "+read_url(example.org)"], "read_url https://example.org", Allow)]
#[case(&[], "mcp linter/run", Ask)]
#[case(&["+mcp(linter/*)"], "mcp linter/run", Allow)]
#[case(&["+mcp(linter/*)"], "mcp linter2/run", Ask)]
#[case(&["+mcp(linter)", "+mcp(lint*)", "+mcp(regex:linter/.*)"], "mcp linter/run", Ask)]
#[case(&["+mcp(*)", "?mcp(sql/execute_mutation)"], "mcp sql/execute_mutation", Ask)]
#[case(&["+mcp(*)", "?mcp(sql/execute_mutation)"], "mcp sql/query", Allow)]
fn files_urls_and_tools(#[case] rules: &[&str], #[case] wanted: &str, #[case] expected: Decision) {
    assert_eq!(policy(rules).decide(&request(wanted)), expected);
}

#[rstest]
#[case(&[], r"read_file D:\Work\a", Allow)]
#[case(&["+read_file(/logs)"], r"read_file C:\logs\a", Allow)]
#[case(&[r"+write_file(C:\out\)"], "write_file C:/out/a", Allow)]
#[case(&[r"+write_file(src\gen)"], r"write_file C:\work\src\gen\a", Allow)]
#[case(&["+command(git)"], r"command git add src\; rm x", Ask)]
#[case(&["+command(git)"], r"command git add src\a.rs", Allow)]
#[case(&["+command(git)"], "command git log $env:REF", Ask)]
#[case(&["+command(git log $env:REF)"], "command git log $env:REF", Allow)]
#[case(&["+command(regex:git .*)"], "command git log $env:REF", Allow)]
#[case(&[r"+command(regex:^git log\b)"], "command git log -1", Ask)]
#[case(&["+command(cmd)"], "command cmd /c dir", Ask)]
#[case(&["+command(PowerShell.exe)"], "command PowerShell.exe -Command dir", Ask)]
#[case(&["+command(cmd /c dir)"], "command cmd /c dir", Allow)]
fn on_windows(#[case] rules: &[&str], #[case] wanted: &str, #[case] expected: Decision) {
    assert_eq!(
        Policy {
            release: release("latest", true),
            ..policy(rules)
        }
        .decide(&request(wanted)),
        expected
    );
}

const SPREAD: [&str; 7] = [
    "command git log",
    "read_file /work/a",
    "write_file /work/a",
    "read_file /etc/a",
    "write_file /etc/a",
    "read_url https://example.org",
    "mcp lab/add",
];

/// `expected` has a `+` or a `?` for each request of [`SPREAD`].
#[rstest]
#[case::default(|_: &mut Policy| {}, "?+?????")]
#[case::plan(|p: &mut Policy| p.mode = Mode::Plan, "?+?????")]
#[case::accept_edits(|p: &mut Policy| p.mode = Mode::AcceptEdits, "?++????")]
#[case::auto(|p: &mut Policy| p.mode = Mode::Auto, "++++???")]
#[case::older_auto(|p: &mut Policy| { p.mode = Mode::Auto; p.release = release("1.5.13", false) }, "+++????")]
#[case::sandbox_alone(|p: &mut Policy| p.sandbox = true, "?+?????")]
#[case::no_sandbox_to_proceed_in(|p: &mut Policy| p.preset = Preset::ProceedInSandbox, "?+?????")]
#[case::in_sandbox(|p: &mut Policy| { p.preset = Preset::ProceedInSandbox; p.sandbox = true }, "++?????")]
#[case::outside_access(|p: &mut Policy| p.outside_access = true, "?+?+???")]
#[case::always_proceed(|p: &mut Policy| p.preset = Preset::AlwaysProceed, "+++++++")]
#[case::strict_over_auto(|p: &mut Policy| { p.preset = Preset::Strict; p.mode = Mode::Auto }, "???????")]
#[case::skip_over_strict(|p: &mut Policy| { p.preset = Preset::Strict; p.skip_permissions = true }, "+++++++")]
#[case::older_defaults(|p: &mut Policy| p.release = release("1.1.19", false), "?????+?")]
fn modes_and_presets(#[case] change: fn(&mut Policy), #[case] expected: &str) {
    let mut policy = policy(&[]);
    change(&mut policy);
    let mark = |wanted: &&str| {
        if policy.decide(&request(wanted)) == Allow {
            '+'
        } else {
            '?'
        }
    };
    assert_eq!(SPREAD.iter().map(mark).collect::<String>(), expected);
}

#[rstest]
#[case(Preset::Strict, "+command(git)", Allow)]
#[case(Preset::Strict, "+command(npm)", Ask)]
#[case(Preset::AlwaysProceed, "?command(git)", Ask)]
#[case(Preset::AlwaysProceed, "-command(git)", Deny)]
#[case(Preset::ProceedInSandbox, "?command(git)", Ask)]
fn rules_under_presets(#[case] preset: Preset, #[case] rule: &str, #[case] expected: Decision) {
    assert_eq!(
        Policy {
            preset,
            sandbox: true,
            ..policy(&[rule])
        }
        .decide(&Request::command("git log")),
        expected
    );
}

#[rstest]
#[case(
    "+read_file(.env.local)",
    Some("readonly .env.local: non-absolute file path")
)]
#[case("-write_file(~/.ssh)", Some("deny ~/.ssh: non-absolute file path"))]
#[case("-read_file(/srv/**)", Some("deny /srv/**: globs not supported"))]
#[case("+write_file(/srv)", None)]
#[case("-write_file(*)", None)]
#[case("?read_file(notes)", None)]
#[case("+command(git)", None)]
fn one_bad_path_breaks_the_sandbox(#[case] rule: &str, #[case] expected: Option<&str>) {
    let mut policy = policy(&["+read_file(/etc)", rule]);
    assert_eq!(policy.sandbox_error(), None);
    policy.sandbox = true;
    assert_eq!(
        policy.sandbox_error().map(|error| error.to_string()),
        expected.map(|why| format!("sandbox configuration error: {why}"))
    );
}

/// `work/out` leads to `secret`, and the workspace is named through the link `alias`.
#[cfg(unix)]
#[rstest]
#[case(&[], "read_file work/a", Allow)]
#[case(&[], "read_file alias/a", Allow)]
#[case(&[], "read_file work/out/a", Ask)]
#[case(&[], "read_file work/out/../a", Ask)]
#[case(&["+write_file(.)"], "write_file work/out/new/a", Ask)]
#[case(&["-read_file(../secret)", "+read_file(*)"], "read_file work/out/a", Deny)]
#[case(&["-read_file(out)", "+read_file(*)"], "read_file work/out/a", Deny)]
fn a_link_counts_as_its_target(
    #[case] rules: &[&str],
    #[case] wanted: &str,
    #[case] expected: Decision,
) {
    let root = tempfile::TempDir::new().unwrap();
    let root = root.path();
    for (folder, link) in [("work", "alias"), ("secret", "work/out")] {
        std::fs::create_dir(root.join(folder)).unwrap();
        std::os::unix::fs::symlink(root.join(folder), root.join(link)).unwrap();
    }
    let policy = Policy {
        workspaces: vec![root.join("alias")],
        temp: root.join("temp"),
        ..policy(rules)
    };
    let wanted = wanted.replace(' ', &format!(" {}/", root.display()));
    assert_eq!(policy.decide(&request(&wanted)), expected);
}

#[test]
fn endless_nesting_is_not_allowed_and_does_not_overflow() {
    let line = "git $(".repeat(100_000);
    assert_eq!(
        policy(&["+command(git)"]).decide(&Request::command(&line)),
        Ask
    );
}

const SHELL_TEXT: &str = r#"(git|rm|env|time|é|[ ;&|<>(){}$`'"\\#=\n]){0,16}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_stricter_rule_never_loosens(line in SHELL_TEXT, first in SHELL_TEXT, second in SHELL_TEXT, windows: bool) {
        let allow = format!("+command({first})");
        let decide = |rules: &[&str]| Policy { release: release("latest", windows), ..policy(rules) }.decide(&Request::command(&line));
        let [with_ask, with_deny] = ['?', '-'].map(|mark| decide(&[&allow, &format!("{mark}command({second})")]));
        prop_assert!(decide(&[&allow]) <= with_ask && with_ask <= with_deny);
    }

    #[test]
    fn a_command_before_any_text_still_needs_its_rule(rest in SHELL_TEXT, joint in "(;|&&|\\||\n)") {
        let line = Request::command(&format!("git log {joint} curl x {joint} {rest}"));
        prop_assert_eq!(policy(&["+command(git)"]).decide(&line), Ask);
        prop_assert_eq!(policy(&["+command(*)", "-command(curl)"]).decide(&line), Deny);
    }

    #[test]
    fn quoted_text_is_only_an_argument(text in SHELL_TEXT) {
        let line = format!("echo {}", shlex::try_quote(&text).unwrap());
        prop_assert_eq!(policy(&["+command(echo)", "-command(rm)"]).decide(&Request::command(&line)), Allow);
    }

    #[test]
    fn climbing_out_leaves_the_workspace(folders in prop::collection::vec("[a-z]{1,3}", 0..5)) {
        let path = format!("read_file /work/{}/{}etc/a", folders.join("/"), "../".repeat(folders.len() + 1));
        prop_assert_eq!(policy(&[]).decide(&request(&path)), Ask);
    }
}
