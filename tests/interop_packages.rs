//! The wheel and the npm package: built, installed afresh, and made to run their examples with no Rust on PATH.

#![cfg(unix)]

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Bench, OWN_EXE, Ran};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn succeed(command: &mut Command) -> Ran {
    Ran::from(command.output().unwrap()).exits(0)
}

fn only_file_in(folder: &Path) -> PathBuf {
    fs::read_dir(folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
}

fn copy_example(name: &str, bench: &Bench) {
    for file in fs::read_dir(Path::new(ROOT).join("examples").join(name))
        .unwrap()
        .flatten()
    {
        if file.path().is_file() {
            fs::copy(file.path(), bench.root().join(file.file_name())).unwrap();
        }
    }
}

/// A command of a user who has only `tools` and a shell.
fn as_user(bench: &Bench, tools: &Path, line: &str) -> Ran {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", line])
        .current_dir(bench.root())
        .env_clear();
    succeed(command.env("PATH", tools).env("HOME", bench.path("home")))
}

#[test]
#[ignore = "installs from PyPI"]
fn the_wheel_runs_the_pytest_example() {
    let bench = Bench::new();
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let builder = shared.join("wheel-builder");
    let user = bench.path("venv/bin");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&builder));
    succeed(Command::new(builder.join("bin/pip")).args([
        "install",
        "--quiet",
        "maturin>=1.9,<2",
        "mypy",
    ]));
    // It shares our compiled dependencies, and leaves the binaries of the other tests alone.
    let mut maturin = Command::new(builder.join("bin/maturin"));
    maturin
        .env("CARGO_BUILD_BUILD_DIR", shared.parent().unwrap())
        .env("CARGO_TARGET_DIR", shared.join("wheel"));
    succeed(
        maturin
            .args(["build", "--out"])
            .arg(bench.path("dist"))
            .current_dir(ROOT),
    );

    succeed(
        Command::new("python3")
            .args(["-m", "venv"])
            .arg(bench.path("venv")),
    );
    let mut pip = Command::new(user.join("python"));
    succeed(
        pip.args(["-m", "pip", "install", "--quiet", "pytest-xdist"])
            .arg(only_file_in(&bench.path("dist"))),
    );
    copy_example("pytest", &bench);
    as_user(&bench, &user, "python -m pytest -n 2").says("14 passed");
    as_user(
        &bench,
        &user,
        "agy-conform audit --as 1.3.3 python wrapper.py {prompt} 4",
    )
    .says("20 pass");

    let test = "import os\ndef test(fake_agy):\n    print('playing', os.popen(f'\"{fake_agy().path}\" --version').read())\n";
    bench.write("other/test_release.py", test);
    as_user(
        &bench,
        &user,
        "agy-conform exec --as 1.2.14 -- python -m pytest -s other",
    )
    .says("playing 1.2.14");

    let test = r#"
import json, os
def test(fake_agy):
    agy = fake_agy(version="1.3.1", realistic=0)
    assert json.loads(agy.path.with_name("fake-agy.json").read_text())["realistic"] == 0
    assert os.popen("~/.local/bin/agy --version").read() == "1.3.1\n"
    assert len(agy.calls) == 1
"#;
    bench.write("installed/test_installed.py", test);
    as_user(&bench, &user, "python -m pytest installed").says("1 passed");

    bench.wrapper("real", "1.5.13", r#"unset FAKE_AGY_JOURNAL; fake "$@""#);
    let test = r#"
import pathlib, subprocess
def test(fake_agy):
    agy = fake_agy(version=pathlib.Path("real").absolute(), situation="denied")
    subprocess.run(["agy", "-p", "hi"], check=True)
    assert (agy.version, agy.calls[0]["outcome"]) == ("1.5.13", "denied")
"#;
    bench.write("behind/test_behind.py", test);
    as_user(&bench, &user, "python -m pytest behind").says("1 passed");

    let mut mypy = Command::new(builder.join("bin/mypy"));
    mypy.args(["--strict", "--python-executable"])
        .arg(user.join("python"))
        .current_dir(bench.root());
    succeed(
        mypy.arg(Path::new(ROOT).join("packaging/python/agy_conform"))
            .args(["wrapper.py", "test_wrapper.py"]),
    );
}

#[test]
#[ignore = "needs Node and npm"]
fn the_npm_package_runs_the_node_example() {
    let bench = Bench::new();
    let mut build = Command::new("node");
    let platform =
        succeed(Command::new("node").args(["-p", "`${process.platform}-${process.arch}`"])).stdout;
    build
        .arg(Path::new(ROOT).join("packaging/npm/build.mjs"))
        .arg("--out")
        .arg(bench.path("dist"));
    succeed(build.arg(format!("--binary={}={OWN_EXE}", platform.trim())));

    bench.write("package.json", "{}");
    let mut npm = Command::new("npm");
    npm.args(["install", "--no-audit", "typescript@5", "@types/node@20"])
        .current_dir(bench.root());
    succeed(npm.arg(only_file_in(&bench.path("dist"))));
    let tools = bench.path("node_modules/.bin");
    let node = succeed(Command::new("node").args(["-p", "process.execPath"])).stdout;
    std::os::unix::fs::symlink(node.trim(), tools.join("node")).unwrap();
    copy_example("node", &bench);
    as_user(
        &bench,
        &tools,
        "node --test --test-reporter=tap wrapper.test.mjs",
    )
    .says("# pass 7");
    let program = r#"
const agy = require("agy-conform").fakeAgy({ version: "1.3.1", realistic: 0 });
const settings = require(`${agy.path}/../fake-agy.json`);
const version = require("node:child_process").execSync("~/.local/bin/agy --version", { env: agy.env });
console.log(settings.realistic, agy.calls.length, String(version));
"#;
    bench.write("installed.cjs", program);
    as_user(&bench, &tools, "node installed.cjs").says("0 1 1.3.1");
    bench.wrapper("real", "1.5.13", r#"unset FAKE_AGY_JOURNAL; fake "$@""#);
    let program = r#"
const agy = require("agy-conform").fakeAgy({ version: "./real", situation: "denied" });
require("node:child_process").execFileSync("agy", ["-p", "hi"], { env: agy.env });
console.log(agy.version, agy.calls[0].outcome);
"#;
    bench.write("behind.cjs", program);
    as_user(&bench, &tools, "node behind.cjs").says("1.5.13 denied");
    as_user(
        &bench,
        &tools,
        "agy-conform exec --as 1.2.14 -- agy --version",
    )
    .says("1.2.14\n");
    as_user(
        &bench,
        &tools,
        "agy-conform shim bin --as 0.0.1; echo \"exit $?\"",
    )
    .says("exit 2");
    as_user(
        &bench,
        &tools,
        "tsc --noEmit --strict --checkJs --module nodenext --target esnext wrapper.test.mjs",
    );
}
