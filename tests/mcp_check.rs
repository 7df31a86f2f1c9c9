//! `mcp-check` against the lab server, sound and faulty.

mod common;
#[cfg(unix)]
mod odd_servers;

use std::path::PathBuf;

use agy_conform::running::lab::Lab;
use common::{Bench, OWN_EXE};
#[cfg(unix)]
use nix::sys::signal::{Signal, kill};
use rstest::rstest;
use serde_json::{Value, json};

const GLOBAL: &str = "home/.gemini/config/mcp_config.json";
const WORKSPACE: &str = ".agents/mcp_config.json";
const SETTINGS: &str = "home/.gemini/antigravity-cli/settings.json";

fn lab(options: &[&str]) -> Value {
    json!({ "command": OWN_EXE, "args": ([&["lab-mcp"], options].concat()) })
}

fn bench_with(file: &str, servers: Value) -> Bench {
    let bench = Bench::new();
    bench.write(".git/HEAD", "");
    bench.write(file, json!({ "mcpServers": servers }).to_string());
    bench
}

fn contents(bench: &Bench) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let paths = walkdir::WalkDir::new(bench.root())
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.clone(), std::fs::read(path).ok()))
        .collect()
}

#[test]
fn a_sound_server_passes_and_no_file_changes() {
    let bench = bench_with(WORKSPACE, json!({ "lab": lab(&[]) }));
    bench.write(
        SETTINGS,
        r#"{"showTips":true,"permissions":{"allow":["mcp(lab/*)"]}}"#,
    );
    let before = contents(&bench);
    let ran = bench
        .run(&["mcp-check"])
        .exits(0)
        .says("Starting lab: ")
        .never_says("warning");
    ran.says("✓ lab: connected: lab_add, lab_secret_word");
    assert_eq!(contents(&bench), before);
}

#[cfg(unix)]
#[test]
fn the_report_names_each_fault_and_its_cure() {
    let bench = bench_with(
        GLOBAL,
        json!({
            "relative": lab(&["--needs", "server.mjs"]),
            "off": { "command": "never-started", "disabled": true },
            "legacy": { "httpUrl": "http://127.0.0.1/mcp" },
        }),
    );
    let servers = json!({ "lab": lab(&[]), "ghost": { "command": "does-not-exist-mcp" }, "typo": { "args": "x" } });
    bench.write(WORKSPACE, json!({ "mcpServers": servers }).to_string());
    bench.write(
        SETTINGS,
        r#"{"permissions":{"allow":["mcp(lab/lab_add)"]}}"#,
    );
    bench.write("home/.gemini/antigravity-cli/mcp/removed/tool.json", "{}");
    bench.write(".mcp.json", r#"{"mcpServers":{}}"#);
    let ran = bench
        .run(&["mcp-check"])
        .exits(1)
        .says("1 connected, 4 broken, 1 disabled")
        .says("stale cache folder");
    let ran = ran
        .says("\"httpUrl\" is an old key")
        .says("is a relative path")
        .says("no allow rule covers lab_secret_word");
    insta::assert_snapshot!(
        ran.stdout
            .replace(bench.root().to_str().unwrap(), "{bench}")
    );
}

#[rstest]
#[case::hangs(&["--fault", "hang"], "200ms", "no answer in time")]
#[case::prints_text(&["--fault", "garbage"], "5m", "not JSON-RPC")]
#[case::dies(&["--fault", "initialize-first"], "5m", "| error: expected an initialize request")]
fn a_faulty_server_is_broken(#[case] options: &[&str], #[case] timeout: &str, #[case] cause: &str) {
    bench_with(GLOBAL, json!({ "lab": lab(options) }))
        .run(&["mcp-check", "--timeout", timeout])
        .exits(1)
        .says(cause);
}

#[cfg(unix)]
#[rstest]
#[case::endless_line(r#"printf '"'; tr '\0' x </dev/zero"#, "5m", "over the limit")]
#[case::endless_stderr("yes log >&2", "300ms", "no answer in time")]
#[case::endless_requests(
    r#"yes '{"jsonrpc":"2.0","id":1,"method":"ping"}'"#,
    "300ms",
    "no answer in time"
)]
fn a_flood_is_cut_off(#[case] script: &str, #[case] timeout: &str, #[case] cause: &str) {
    let bench = bench_with(
        GLOBAL,
        json!({ "flood": { "command": "sh", "args": ["flood.sh"] } }),
    );
    bench.write("flood.sh", script);
    assert!(
        bench
            .run(&["mcp-check", "--timeout", timeout])
            .exits(1)
            .says(cause)
            .stdout
            .len()
            < 4096
    );
}

/// The server takes agy's first offer, so there is no `initialize`. It asks back, and lists in two pages.
#[cfg(unix)]
#[test]
fn a_stateless_server_with_pages_connects() {
    let bench = bench_with(
        GLOBAL,
        json!({ "new": { "command": "sh", "args": ["server.sh"] } }),
    );
    let script = r#"
        expect() { read -r line; case $line in $1) ;; *) echo "unexpected: $line" >&2; exit 1;; esac; }
        say() { echo '{"jsonrpc":"2.0",'"$1}"; }
        expect '*server/discover*';        say '"id":1,"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}'
        expect '*tools/list*2026-07-28*';  say '"method":"notifications/message"'; say '"id":"r","method":"roots/list"'
        expect '*"id":"r"*file://*';       say '"id":2,"result":{"tools":[{"name":"one","inputSchema":{}}],"nextCursor":"c"}'
        expect '*"cursor":"c"*';           say '"id":3,"result":{"tools":[{"name":"two","inputSchema":{}}]}'
    "#;
    bench.write("server.sh", script);
    bench
        .run(&["mcp-check"])
        .exits(0)
        .says("connected: one, two");
}

#[rstest]
#[case("/mcp", "5m", 0, "connected")]
#[case("/mcp/sse", "5m", 0, "connected")]
#[case("/mcp/moved", "5m", 0, "connected")]
#[case("/mcp/private", "5m", 1, "HTTP 401")]
#[case("/mcp/garbage", "5m", 1, "not JSON-RPC")]
#[case("/mcp/hang", "200ms", 1, "no answer in time")]
#[case("/nowhere", "5m", 1, "initialize: HTTP 4")]
fn over_http(#[case] path: &str, #[case] timeout: &str, #[case] code: i32, #[case] words: &str) {
    let lab = Lab::start().unwrap();
    let bench = bench_with(GLOBAL, json!({ "web": { "serverUrl": lab.url() + path } }));
    let ran: common::Ran = bench
        .command(&["mcp-check", "--timeout", timeout])
        .env("HTTP_PROXY", lab.proxy_url())
        .output()
        .unwrap()
        .into();
    ran.exits(code).says("Contacting web: ").says(words);
}

#[test]
fn headers_are_sent_and_a_sign_in_is_not_a_fault() {
    let lab = Lab::start().unwrap();
    let url = lab.url() + "/mcp/private";
    let with_token =
        json!({ "serverUrl": url, "headers": { "Authorization": "Bearer lab-token" } });
    let bench = bench_with(
        GLOBAL,
        json!({ "token": with_token, "oauth": { "serverUrl": url, "oauth": {} } }),
    );
    let report = bench
        .run(&["mcp-check", "--json"])
        .exits(0)
        .never_says("lab-token")
        .json();
    assert_eq!(
        [
            &report["servers"][0]["state"],
            &report["servers"][1]["state"]
        ],
        ["connected", "not-checked"]
    );
}

#[cfg(unix)]
#[rstest]
fn no_secret_is_printed(
    #[values(&["mcp-check"][..], &["mcp-check", "--json"][..])] command: &[&str],
) {
    let server = json!({ "command": "sh", "args": ["leak.sh", "--key", "hunter-1"], "env": { "ANY": "hunter-2" } });
    let bench = bench_with(
        GLOBAL,
        json!({ "leaky": server, "typo": { "command": "x", "env": "hunter-3" } }),
    );
    bench.write(
        "leak.sh",
        r#"printf 'refused \033[2J%s %s %s\n' "$2" "$ANY" "$MY_TOKEN" >&2; exit 1"#,
    );
    let ran: common::Ran = bench
        .command(command)
        .env("MY_TOKEN", "hunter-4")
        .output()
        .unwrap()
        .into();
    ran.exits(1)
        .says("*** *** ***")
        .never_says("hunter")
        .never_says("\x1b");
}

/// Each server is given `swordfish` in another way, and repeats all that it is given.
#[cfg(unix)]
#[rstest]
fn a_secret_of_plain_letters_is_hidden_however_it_is_given(
    #[values("--json", "--dry-run", "--timeout=5m")] option: &str,
) {
    let echo = |argument: &str| json!({ "command": "sh", "args": ["echo.sh", argument] });
    let with_env =
        |value: &str| json!({ "command": "sh", "args": ["echo.sh"], "env": { "GIVEN": value } });
    let servers = [
        json!({ "command": "sh", "args": ["-c", "./missing --token swordfish --stdio"] }),
        json!({ "command": "sh", "args": ["-c", "cd . && sh echo.sh swordfish server.js"] }),
        json!({ "command": "API=swordfish node server.js" }),
        json!({ "command": "./server swordfish" }),
        json!({ "command": "sh", "args": ["refuse.sh", "swordfish"] }),
        json!({ "command": "sh", "args": ["-c", "echo $INHERITED | cut -d: -f3 | cut -d@ -f1 >&2"] }),
        json!({ "serverUrl": "http://me:swordfish@127.0.0.1:1/swordfish?a=swordfish#swordfish" }),
        json!({ "serverUrl": "swordfish" }),
        json!({ "serverUrl": "http://127.0.0.1:1", "headers": { "swordfish token": "swordfish\n" } }),
        echo("/token:swordfish"),
        echo("-pswordfish"),
        echo("/opt/run swordfish"),
        echo("--config={\"word\":\"swordfish\"}"),
        echo("host=db password=swordfish"),
        echo("postgres://me:%73wordfish@db/x"),
        with_env(r#"{"Authorization": "Bearer swordfish", "V": "1"}"#),
        with_env("me:swordfish@tcp(db)/x"),
    ];
    // One at a time, since what one entry gives away is hidden for all.
    for server in servers {
        let bench = bench_with(GLOBAL, json!({ "leaky": server }));
        bench.write(
            "echo.sh",
            r#"echo "$* $GIVEN" >&2; echo "$* $GIVEN" | sed 's/.*wordfish.*/bad: swordfish/' >&2"#,
        );
        let refusal = r#"{"jsonrpc":"2.0","id":'$id',"error":{"code":1,"message":"not '$1'"}}"#;
        bench.write(
            "refuse.sh",
            format!("for id in 1 2; do read -r line; echo '{refusal}'; done"),
        );
        let mut command = bench.command(&["mcp-check", option]);
        if server.to_string().contains("INHERITED") {
            command.env("INHERITED", "postgres://me:swordfish@db/x");
        }
        common::Ran::from(command.output().unwrap())
            .says("leaky")
            .never_says("wordfish");
    }
}

#[rstest]
fn the_report_never_replaces_a_file_that_is_read(
    #[values(
        GLOBAL,
        WORKSPACE,
        SETTINGS,
        "home/.gemini/config/config.json",
        ".mcp.json"
    )]
    out: &str,
) {
    let bench = bench_with(GLOBAL, json!({ "lab": lab(&["--mark", "started"]) }));
    bench.write(SETTINGS, "{}");
    let before = contents(&bench);
    bench.run(&["mcp-check", "--out", out]).exits(2);
    assert_eq!(contents(&bench), before);
}

#[test]
fn shared_grants_count() {
    let bench = bench_with(GLOBAL, json!({ "lab": lab(&[]) }));
    bench
        .run(&["mcp-check"])
        .exits(0)
        .says("no allow rule covers");
    let grants =
        json!({ "userSettings": { "globalPermissionGrants": { "allow": ["mcp(lab/*)"] } } });
    bench.write("home/.gemini/config/config.json", grants.to_string());
    bench
        .run(&["mcp-check"])
        .exits(0)
        .never_says("no allow rule covers");
}

/// The servers that never answer get a short limit of their own, so that a slow machine cannot fail the others.
#[cfg(unix)]
#[test]
fn odd_servers_load_as_they_do_in_googles_client() {
    let folder = tempfile::tempdir().unwrap();
    let servers = odd_servers::load();
    let mut entries = odd_servers::start_all(&servers, folder.path());
    for (name, _) in servers.iter().filter(|(_, server)| server.never_answers()) {
        entries[name]["timeoutSeconds"] = 2.into();
    }
    let report = bench_with(GLOBAL, entries)
        .run(&["mcp-check", "--json", "--timeout", "5m"])
        .exits(1)
        .json();
    odd_servers::assert_agrees(&servers, &odd_servers::offered_in(&report), "mcp-check");
}

/// The lab's private address takes the token, so a forwarded one would connect.
#[cfg(unix)]
#[test]
fn headers_do_not_follow_a_redirect_to_another_origin() {
    use std::io::Write;

    let lab = Lab::start().unwrap();
    let redirect = format!(
        "HTTP/1.1 308 X\r\nlocation: {}/mcp/private\r\nconnection: close\r\n\r\n",
        lab.url()
    );
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            odd_servers::read_request(&stream).unwrap();
            stream.write_all(redirect.as_bytes()).unwrap();
        }
    });
    let server = json!({ "serverUrl": url, "headers": { "Authorization": "Bearer lab-token" } });
    bench_with(GLOBAL, json!({ "moved": server }))
        .run(&["mcp-check"])
        .exits(2)
        .says("its headers are not sent");
}

#[rstest]
#[case::bom(|text: &str| format!("\u{feff}{text}").into_bytes(), 0)]
#[case::comments(|text: &str| format!("// 메모\r\n{text}\r\n").into_bytes(), 0)]
#[case::utf16_which_agy_cannot_read(|text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(), 1)]
fn a_file_is_read_however_it_was_saved(#[case] save: fn(&str) -> Vec<u8>, #[case] code: i32) {
    let bench = bench_with(GLOBAL, json!({ "실험실": lab(&[]) }));
    bench.write(GLOBAL, save(&bench.read(GLOBAL)));
    bench
        .run(&["mcp-check"])
        .exits(code)
        .says("✓ 실험실: connected");
}

#[test]
fn a_file_that_does_not_parse_is_named_and_the_other_is_still_checked() {
    let bench = bench_with(WORKSPACE, json!({ "lab": lab(&[]) }));
    bench.write(
        GLOBAL,
        "{\n\"mcpServers\": {\"a\": {\"env\": {\"K\": hunter}}",
    );
    bench
        .run(&["mcp-check"])
        .exits(1)
        .says("on line 2")
        .says("✓ lab")
        .never_says("hunter");
    assert!(bench.read(GLOBAL).ends_with("hunter}}"));
}

#[test]
fn checking_nothing_is_not_a_pass() {
    bench_with(GLOBAL, json!({}))
        .run(&["mcp-check"])
        .exits(2)
        .says("no MCP server is configured");
    let bench = bench_with(GLOBAL, json!({ "lab": lab(&["--mark", "started"]) }));
    bench
        .run(&["mcp-check", "--dry-run"])
        .exits(2)
        .says("Would start lab");
    assert!(!bench.path("started").exists());
    bench
        .run(&["mcp-check", "--workspace", "nowhere"])
        .exits(2)
        .says("nowhere is not a folder");
}

/// The server and its child keep the FIFO open, so reading it ends only when both are gone.
#[cfg(unix)]
#[rstest]
#[case::after_a_check(false, "exec \"$0\" lab-mcp --linger 1h", None)]
#[case::after_an_interrupted_check(false, "wait", Some(Signal::SIGINT))]
#[case::after_a_killed_check(false, "read -r request; echo asked >&3; wait", Some(Signal::SIGKILL))]
#[case::after_the_fake(true, "exec \"$0\" lab-mcp --linger 1h", None)]
#[case::after_the_fake_is_interrupted(true, "wait", Some(Signal::SIGINT))]
fn no_process_is_left(#[case] by_fake: bool, #[case] ending: &str, #[case] signal: Option<Signal>) {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let script = format!("exec 3>alive; sleep 3600 & echo up >&3; {ending}");
    let bench = bench_with(
        GLOBAL,
        json!({ "lab": { "command": "sh", "args": ["-c", script, OWN_EXE] } }),
    );
    nix::unistd::mkfifo(&bench.path("alive"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let agy = bench
        .wrapper("agy", "1.3.3", "fake \"$@\"")
        .with_file_name("wrapped/agy");
    let guarded = ["guard", agy.to_str().unwrap(), "-p", "hi"];
    let mut command = bench.process(if by_fake { &guarded } else { &["mcp-check"] });
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut alive = BufReader::new(std::fs::File::open(bench.path("alive")).unwrap()).lines();
    assert_eq!(alive.next().unwrap().unwrap(), "up");
    if signal == Some(Signal::SIGKILL) {
        // The first request is sent once the server is watched.
        assert_eq!(alive.next().unwrap().unwrap(), "asked");
    }
    if let Some(signal) = signal {
        kill(nix::unistd::Pid::from_raw(child.id().cast_signed()), signal).unwrap();
    }
    assert_eq!(child.wait().unwrap().success(), signal.is_none());
    assert!(alive.next().is_none());
}
