//! What ten times the input costs. Each function makes the command for one size.

use std::process::Command;

use serde_json::json;

use crate::fixture::{Fixture, TURN};
use crate::measure::{heading, medians, once, ratio, row, shown};

type CommandOfSize = fn(&Fixture, usize) -> Command;

/// What grows, and its smaller size. A row may read the records that the one before it leaves.
const ROWS: [(&str, usize, CommandOfSize); 12] = [
    ("Scenarios, in `run`", 500, Fixture::trivial_suite),
    ("Scenarios, in `diff`", 500, diff),
    ("Records, in `report`", 7, report),
    ("Turns of one session, in the fake", 500, session),
    ("`-c` calls, in the fake", 100, continued_calls),
    ("Skills, in a turn of the fake", 200, turn_with_skills),
    (
        "Hooks that fire, in a turn of the fake",
        20,
        turn_with_hooks,
    ),
    ("Rules, in a `diff` of one's own usage", 20, own_usage),
    ("Steps, in `record --from`", 500, record),
    ("Megabytes of answer, in the fake", 5, long_answer),
    ("Megabytes of answer, in `run`", 1, long_answer_in_run),
    (
        "Megabytes of stream, in `guard`",
        10,
        Fixture::guarded_stream,
    ),
];

pub fn print(fixture: &Fixture) {
    heading(&[
        "What grows",
        "Size",
        "Time",
        "At 10 times the size",
        "Ratio",
    ]);
    for (what, size, command) in ROWS {
        let mut small = command(fixture, size);
        let mut large = command(fixture, size * 10);
        let mut run_small = || once(&mut small, &[0]);
        let mut run_large = || once(&mut large, &[0]);
        let [small, large] = medians(3, [&mut run_small, &mut run_large]);
        row(&[
            what,
            &size.to_string(),
            &shown(small),
            &shown(large),
            &ratio(large, small),
        ]);
    }
}

fn diff(fixture: &Fixture, count: usize) -> Command {
    let record = fixture.record_in(&format!("trivial-{count}-records"), "1.");
    let text = fixture.bench.read(&record);
    let changed = text.replace(r#""stderr": """#, r#""stderr": "warning""#);
    fixture
        .bench
        .write(&format!("changed-{count}.json"), changed);
    fixture.ours(&format!("diff {record} changed-{count}.json"))
}

fn report(fixture: &Fixture, count: usize) -> Command {
    let records = fixture.bench.records(fixture.all_records());
    let mut files = Vec::new();
    for record in records.iter().rev().take(count) {
        files.push(format!("all/{}.json", record.stem()));
    }
    fixture.ours(&format!("report {} --out site-{count}", files.join(" ")))
}

fn session(fixture: &Fixture, turns: usize) -> Command {
    let prompt = r#"{"event":"user","message":{"content":"Reply with exactly the word: ok"}}"#;
    let input = format!("turns-{turns}");
    fixture
        .bench
        .write(&input, format!("{prompt}\n").repeat(turns));
    let line = format!("bin/agy --input-format stream-json --output-format stream-json < {input}");
    fixture.program("sh", &["-c", &line])
}

/// The first call starts a conversation, and each of the others resumes it.
fn continued_calls(fixture: &Fixture, calls: usize) -> Command {
    let line =
        format!(r#"set -e; bin/agy "$@"; for _ in $(seq 2 {calls}); do bin/agy -c "$@"; done"#);
    fixture.program("sh", &[&["-c", &line, "sh"], &TURN[..]].concat())
}

fn turn_in(fixture: &Fixture, folder: &str) -> Command {
    let mut fake = fixture.program(&fixture.agy, &TURN);
    fake.current_dir(fixture.bench.path(folder));
    fake
}

fn turn_with_skills(fixture: &Fixture, count: usize) -> Command {
    for index in 0..count {
        let skill =
            format!("---\nname: skill-{index}\ndescription: Does job {index}.\n---\nDo it well.\n");
        fixture.bench.write(
            &format!("skills-{count}/.agents/skills/skill-{index}/SKILL.md"),
            skill,
        );
    }
    turn_in(fixture, &format!("skills-{count}"))
}

fn turn_with_hooks(fixture: &Fixture, count: usize) -> Command {
    let hooks = json!({"many": {"PreInvocation": vec![json!({"command": "true"}); count]}});
    fixture.bench.write(
        &format!("hooks-{count}/.agents/hooks.json"),
        hooks.to_string(),
    );
    turn_in(fixture, &format!("hooks-{count}"))
}

fn own_usage(fixture: &Fixture, count: usize) -> Command {
    let rules: Vec<_> = (0..count)
        .map(|index| format!("command(git task{index})"))
        .collect();
    let file = format!("rules-{count}.json");
    fixture
        .bench
        .write(&file, json!({"permissions": {"deny": rules}}).to_string());
    fixture.ours(&format!(
        "diff fake@1.5.18 fake@1.5.19 -- agy -p {{prompt}} --settings {file}"
    ))
}

fn record(fixture: &Fixture, steps: usize) -> Command {
    let mut replies = vec![json!({"run": "make test", "result": "3 tests passed"}); steps];
    replies.push(json!({"say": "Done."}));
    let script = json!({"model": replies});
    let script = fixture
        .bench
        .write(&format!("steps-{steps}.json"), script.to_string());
    let mut fake = fixture.program(
        &fixture.agy,
        &["-p", "Go.", "--output-format", "stream-json"],
    );
    let stream = fake.env("FAKE_AGY_SCRIPT", script).output().unwrap().stdout;
    fixture
        .bench
        .write(&format!("steps-{steps}.ndjson"), stream);
    fixture.ours(&format!(
        "record --from steps-{steps}.ndjson --out steps-{steps}.toml"
    ))
}

fn long_reply(megabytes: usize) -> String {
    let repeat = megabytes * 1_000_000 / 11;
    format!("model = [{{ say = \"사과 <a> \", repeat = {repeat} }}]\n")
}

fn long_answer(fixture: &Fixture, megabytes: usize) -> Command {
    let name = format!("answer-{megabytes}.toml");
    let script = fixture.bench.write(&name, long_reply(megabytes));
    let mut fake = fixture.program(&fixture.agy, &TURN);
    fake.env("FAKE_AGY_SCRIPT", script);
    fake
}

fn long_answer_in_run(fixture: &Fixture, megabytes: usize) -> Command {
    let run = "title = \"Long\"\n[[run]]\nargs = [\"-p\", \"go\"]\n";
    let expect = "[[run.expect]]\nevidence = { required = \"speed\" }\noutcome = \"answered\"\n";
    let scenario = format!("{run}{}{expect}", long_reply(megabytes));
    fixture
        .bench
        .write(&format!("long-{megabytes}/answer.toml"), scenario);
    fixture.ours(&format!("run fake@latest --scenarios long-{megabytes}"))
}
