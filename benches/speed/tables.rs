//! What is measured.

use std::path::{Path, PathBuf};
use std::process::Command;

use agy_conform::records::record::Record;

use crate::common::{Bench, OWN_EXE};
use crate::measure::{heading, median, medians, once, peak_megabytes, ratio, row, shown};

/// The variable that turns this program into trycmd, run on the cases in that folder.
pub const TRYCMD: &str = "AGY_CONFORM_BENCH_TRYCMD";

const TURN: [&str; 4] = [
    "-p",
    "Reply with exactly the word: ok",
    "--output-format",
    "json",
];

pub struct Fixture {
    bench: Bench,
    agy: PathBuf,
}

impl Fixture {
    pub fn new() -> Self {
        let bench = Bench::new();
        Self {
            agy: agy_conform::running::shim::copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin"))
                .unwrap(),
            bench,
        }
    }

    fn ours(&self, line: &str) -> Command {
        self.bench.process(&line.split(' ').collect::<Vec<_>>())
    }

    fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.bench.root())
            .env("HOME", self.bench.path("home"));
        command
    }

    /// Writes `count` scenarios that run `--version`, and returns the command that runs them.
    fn trivial_suite(&self, count: usize) -> Command {
        let scenario = "title = \"Version\"\n[[run]]\nargs = [\"--version\"]\n[[run.expect]]\nevidence = { required = \"speed\" }\nexit = 0\nstdout.contains = \"1.\"\n";
        (0..count).for_each(|index| {
            drop(
                self.bench
                    .write(&format!("trivial-{count}/{index}.toml"), scenario),
            )
        });
        self.ours(&format!(
            "run fake@latest --scenarios trivial-{count} --out trivial-{count}-records"
        ))
    }

    /// The folder of the records of every release, which are made on first use.
    fn all_records(&self) -> &'static str {
        if !self.bench.path("all").exists() {
            once(&mut self.ours("run fake@all --out all"), &[0]);
        }
        "all"
    }

    fn record_in(&self, folder: &str, version: &str) -> String {
        let records = self.bench.records(folder);
        let record = records.iter().rfind(|record| {
            record
                .subject
                .setting
                .version
                .to_string()
                .starts_with(version)
        });
        format!("{folder}/{}.json", record.unwrap().stem())
    }

    /// `guard` around a program that prints a stream of about this size.
    fn guarded_stream(&self, megabytes: usize) -> Command {
        let step = r#"{"event":"step_update","step_update":{"step_index":1,"state":"ACTIVE","step_type":"agent_response","text_delta":"TEXT"}}"#;
        let step = step.replace("TEXT", &"사과 apple ".repeat(10)) + "\n";
        let result = r#"{"event":"result","result":{"status":"SUCCESS","response":"ok"}}"#;
        self.bench.write(
            &format!("stream-{megabytes}"),
            step.repeat(megabytes * 1_000_000 / step.len()) + result + "\n",
        );
        self.bench.wrapper(
            &format!("streams-{megabytes}"),
            "1.5.19",
            &format!("exec cat stream-{megabytes}"),
        );
        self.ours(&format!(
            "guard -- ./streams-{megabytes} -p go --output-format stream-json"
        ))
    }
}

pub fn act_as_trycmd(folder: &Path) {
    trycmd::TestCases::new()
        .register_bin("agy", folder.join("../bin/agy"))
        .case(folder.join("*.toml"));
}

pub fn targets(fixture: &Fixture) {
    heading(&["What", "agy-conform", "Peer", "Ratio"]);

    // One on PATH may stand behind a launcher, or load packages at start, which would flatter us.
    let interpreter = Some("/usr/bin/python3")
        .filter(|path| Path::new(path).exists())
        .unwrap_or("python3");
    fixture.bench.write(
        "fake.py",
        "import json\nprint(json.dumps({\"status\": \"SUCCESS\", \"response\": \"ok\\n\"}))\n",
    );
    let mut python = fixture.program(interpreter, &["fake.py"]);
    let mut fake = fixture.program(&fixture.agy, &TURN);
    let [ours, peer] = medians(
        300,
        [&mut || once(&mut fake, &[0]), &mut || {
            once(&mut python, &[0])
        }],
    );
    let ours_shown = format!("{}, {:.1} MB", shown(ours), peak_megabytes(&fake));
    row(&[
        "The fake: a JSON turn with its state files",
        &ours_shown,
        &format!("{}: Python printing one JSON line", shown(peer)),
        &format!("{} faster", ratio(peer, ours)),
    ]);

    (0..500).for_each(|index| {
        drop(fixture.bench.write(
            &format!("trycmd/{index}.toml"),
            "bin.name = \"agy\"\nargs = [\"--version\"]\nstdout = \"1.[..]\\n\"\n",
        ))
    });
    let (mut suite, mut trycmd) = (
        fixture.trivial_suite(500),
        fixture.program(std::env::current_exe().unwrap(), &[]),
    );
    trycmd.env(TRYCMD, fixture.bench.path("trycmd"));
    let [ours, peer] = medians(
        9,
        [&mut || once(&mut suite, &[0]), &mut || {
            once(&mut trycmd, &[0])
        }],
    );
    row(&[
        "Per trivial scenario, of 500",
        &shown(ours / 500),
        &format!("{}: trycmd", shown(peer / 500)),
        &format!("{} its time", ratio(ours, peer)),
    ]);

    fixture.bench.wrapper(
        "sluggish",
        "1.5.19",
        &format!("sleep 1; exec '{}' \"$@\"", fixture.agy.display()),
    );
    let ours = once(&mut fixture.ours("run ./sluggish --out default"), &[0]);
    let peer = once(
        &mut fixture.ours("run ./sluggish --out in-pairs --jobs 2"),
        &[0],
    );
    let scenarios = |folder| {
        fixture
            .bench
            .records(folder)
            .into_iter()
            .map(|record: Record| record.scenarios)
            .collect::<Vec<_>>()
    };
    assert!(
        scenarios("default") == scenarios("in-pairs"),
        "concurrency changed a result"
    );
    row(&[
        "The suite on a subject that takes 1 s to start",
        &shown(ours),
        &format!("{}: two at a time, same results", shown(peer)),
        &format!("{} faster", ratio(peer, ours)),
    ]);

    let mut all = fixture.ours("run fake@all --out all");
    all.env_remove("AGY_CONFORM_CACHE");
    row(&[
        "`run fake@all`",
        &format!(
            "{}, {:.0} MB",
            shown(once(&mut all, &[0])),
            peak_megabytes(&all)
        ),
        "",
        "",
    ]);
    let [old, new] = ["1.3.3", "1.5.19"].map(|version| fixture.record_in("all", version));
    row(&[
        "`diff` of two records",
        &shown(median(
            21,
            &mut fixture.ours(&format!("diff {old} {new}")),
            &[1],
        )),
        "",
        "",
    ]);
    row(&[
        "`report` on every release",
        &shown(median(5, &mut fixture.ours("report all --out site"), &[0])),
        "",
        "",
    ]);
    for megabytes in [1, 100] {
        let mut guard = fixture.guarded_stream(megabytes);
        row(&[
            &format!("`guard` on a {megabytes} MB stream"),
            &format!(
                "{}, {:.1} MB",
                shown(median(5, &mut guard, &[0])),
                peak_megabytes(&guard)
            ),
            "",
            "",
        ]);
    }
}

pub fn commands(fixture: &Fixture) {
    heading(&["Command", "Time"]);
    fixture.bench.write(
        ".agents/mcp_config.json",
        serde_json::json!({"mcpServers": {"lab": {"command": OWN_EXE, "args": ["lab-mcp"]}}})
            .to_string(),
    );
    let guarded = format!("audit --as 1.3.3 -- {OWN_EXE} guard --deadline 2s -- agy -p {{prompt}}");
    let lines = [
        "list",
        "show timeout/one-second",
        "mcp-check",
        "shim shimmed --as 1.3.3",
        "exec --as 1.3.3 -- agy --version",
        "exec --as all -- agy --version",
        "run fake@latest --filter answer/normal",
        "run fake@latest",
        "diff fake@1.3.3 fake@1.5.13",
        &guarded,
    ];
    for line in lines {
        row(&[
            &format!("`{}`", line.replace(OWN_EXE, "agy-conform")),
            &shown(median(5, &mut fixture.ours(line), &[0, 1])),
        ]);
    }
    std::fs::remove_dir_all(fixture.bench.path(".agents")).unwrap();
}

pub fn growth(fixture: &Fixture) {
    heading(&[
        "What grows",
        "Size",
        "Time",
        "At 10 times the size",
        "Ratio",
    ]);
    let grow = |what: &str, size: usize, command: &dyn Fn(usize) -> Command| {
        let (mut small, mut large) = (command(size), command(size * 10));
        let [small, large] = medians(
            3,
            [&mut || once(&mut small, &[0]), &mut || {
                once(&mut large, &[0])
            }],
        );
        row(&[
            what,
            &size.to_string(),
            &shown(small),
            &shown(large),
            &ratio(large, small),
        ]);
    };
    grow("Scenarios, in `run`", 500, &|count| {
        fixture.trivial_suite(count)
    });
    grow("Scenarios, in `diff`", 500, &|count| {
        let record = fixture.record_in(&format!("trivial-{count}-records"), "1.");
        fixture.bench.write(
            &format!("changed-{count}.json"),
            fixture
                .bench
                .read(&record)
                .replace(r#""stderr": """#, r#""stderr": "warning""#),
        );
        fixture.ours(&format!("diff {record} changed-{count}.json"))
    });
    grow("Records, in `report`", 7, &|count| {
        let records = fixture.bench.records(fixture.all_records());
        let stems = records
            .iter()
            .rev()
            .take(count)
            .map(|record| format!("all/{}.json", record.stem()));
        fixture.ours(&format!(
            "report {} --out site-{count}",
            stems.collect::<Vec<_>>().join(" ")
        ))
    });
    grow("Turns of one session, in the fake", 500, &|count| {
        fixture.bench.write(
            &format!("turns-{count}"),
            "{\"event\":\"user\",\"message\":{\"content\":\"Reply with exactly the word: ok\"}}\n"
                .repeat(count),
        );
        fixture.program(
            "sh",
            &[
                "-c",
                &format!(
                    "bin/agy --input-format stream-json --output-format stream-json < turns-{count}"
                ),
            ],
        )
    });
    let answer = |megabytes: usize| {
        format!(
            "model = [{{ say = \"사과 <a> \", repeat = {} }}]\n",
            megabytes * 1_000_000 / 11
        )
    };
    grow("Megabytes of answer, in the fake", 5, &|megabytes| {
        let mut fake = fixture.program(&fixture.agy, &TURN);
        fake.env(
            "FAKE_AGY_SCRIPT",
            fixture
                .bench
                .write(&format!("answer-{megabytes}.toml"), answer(megabytes)),
        );
        fake
    });
    grow("Megabytes of answer, in `run`", 1, &|megabytes| {
        let expect =
            "[[run.expect]]\nevidence = { required = \"speed\" }\noutcome = \"answered\"\n";
        let scenario = format!(
            "title = \"Long\"\n[[run]]\nargs = [\"-p\", \"go\"]\n{}{expect}",
            answer(megabytes)
        );
        fixture
            .bench
            .write(&format!("long-{megabytes}/answer.toml"), scenario);
        fixture.ours(&format!("run fake@latest --scenarios long-{megabytes}"))
    });
    grow("Megabytes of stream, in `guard`", 10, &|megabytes| {
        fixture.guarded_stream(megabytes)
    });
}
