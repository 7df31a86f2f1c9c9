//! `release@…`, against a mirror on loopback.

mod common;
mod mirror;

use std::path::PathBuf;
use std::process::Stdio;

use common::{Bench, Ran};
use rstest::rstest;
use serde_json::json;

use mirror::{Mirror, Reply};

const HELP: [&str; 2] = ["--filter", "cli/help"];

fn process(bench: &Bench, mirror: &str, args: &[&str]) -> std::process::Command {
    let mut command = bench.process(args);
    command
        .env("AGY_CONFORM_MIRROR", mirror)
        .env_remove("AGY_CONFORM_MIRROR_TOKEN");
    command
}

fn run(bench: &Bench, mirror: &Mirror, subject: &str) -> Ran {
    process(bench, &mirror.url, &["run", subject])
        .args(HELP)
        .output()
        .unwrap()
        .into()
}

fn newest() -> String {
    fake_agy::releases().last().unwrap().to_string()
}

/// Every file in the cache but the empty locks.
fn cached(bench: &Bench) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(bench.path("cache"))
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let files = all
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path());
    files
        .filter(|path| path.extension().is_none_or(|ending| ending != "lock"))
        .collect()
}

#[cfg(unix)]
#[test]
fn an_installed_release_is_compared_with_the_latest_and_left_alone() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    mirror.publish(&newest(), mirror::packed_fake());
    let installed = bench.wrapper("bin/agy", "1.3.3", r#"fake "$@""#);
    let before = std::fs::read(&installed).unwrap();
    let mut diff = process(
        &bench,
        &mirror.url,
        &[
            "diff",
            "agy",
            "release@latest",
            "--filter",
            "timeout/one-second",
        ],
    );
    let path = format!(
        "{}:{}",
        bench.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    Ran::from(diff.env("PATH", path).output().unwrap())
        .exits(1)
        .says("timeout/one-second")
        .says("now exits 3 in place of 0")
        .says(&format!(
            "Going from 1.3.3 to {} can break a caller",
            newest()
        ));
    assert_eq!(std::fs::read(installed).unwrap(), before);
}

#[test]
fn a_release_is_downloaded_once_and_again_if_it_has_changed() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    let subject = format!("release@{}", newest());
    mirror.publish(&newest(), mirror::packed_fake());
    let both = [(); 2].map(|()| {
        let mut command = process(&bench, &mirror.url, &["run", &subject]);
        command
            .args(HELP)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    });
    for child in both {
        Ran::from(child.wait_with_output().unwrap())
            .exits(0)
            .says(&subject);
    }
    assert_eq!(
        mirror.requests().len(),
        2,
        "the second process needs neither the API nor the archive"
    );

    let binary = cached(&bench).remove(0);
    assert_eq!(binary.file_stem().unwrap(), "agy");
    std::fs::write(&binary, "updated in place").unwrap();
    run(&bench, &mirror, &subject).exits(0);
    assert_eq!(mirror.downloads(), 2);

    run(&bench, &mirror, "release@latest").exits(0);
    assert_eq!(mirror.downloads(), 2);

    let other = Mirror::start();
    run(&bench, &other, &subject)
        .exits(2)
        .says("there is no such release");
}

#[rstest]
#[case::cut(Reply::Cut(b"the start".into()), "was cut off after")]
#[case::wrong_hash(Reply::ok("something else"), "and the published one is")]
#[case::gone(Reply::status(404, ""), "answers 404")]
#[case::too_large(Reply::Stall(5 << 30), "over the limit of 1 GiB")]
#[case::endless_redirects(
    Reply::status(302, "Location: /files/1.3.3\r\n"),
    "redirects more than"
)]
#[case::no_archive(Reply::ok("no archive"), "cannot unpack")]
fn a_bad_download_is_named_and_leaves_nothing(#[case] reply: Reply, #[case] reason: &str) {
    let bench = Bench::new();
    let mirror = Mirror::start();
    mirror.publish("1.3.3", b"no archive");
    mirror.serve("/files/1.3.3", reply);
    run(&bench, &mirror, "release@1.3.3")
        .exits(2)
        .says("cannot download agy 1.3.3")
        .says(reason);
    assert_eq!(cached(&bench), [] as [PathBuf; 0]);
}

fn listing(name: &str) -> Reply {
    let asset = json!({"name": name, "browser_download_url": "/files/1.3.3", "digest": null});
    Reply::ok(json!({"tag_name": "1.3.3", "assets": [asset]}).to_string())
}

#[rstest]
#[case::rate_limit(
    Reply::status(403, "X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 1800000000\r\n"),
    "is used up; try again after 2027-01-15T08:00:00Z"
)]
#[case::too_many(
    Reply::status(429, "Retry-After: 60\r\n"),
    "is used up; try again in 60 s"
)]
#[case::outage(Reply::status(503, ""), "answers 503")]
#[case::captive_portal(Reply::ok("<html>"), "does not answer as GitHub's release API does")]
#[case::no_digest(listing(&agy_conform::running::download::asset_name().unwrap()), "no SHA-256 is published")]
#[case::other_system(listing("agy_cli_plan9.zip"), "no file for this system")]
fn a_bad_answer_of_the_api_is_named(#[case] reply: Reply, #[case] reason: &str) {
    let bench = Bench::new();
    let mirror = Mirror::start();
    mirror.serve("/releases/latest", reply);
    run(&bench, &mirror, "release@latest").exits(2).says(reason);
    assert_eq!((mirror.downloads(), cached(&bench).len()), (0, 0));
}

#[test]
fn a_dead_connection_and_bad_input_are_named() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    mirror.serve("/releases/latest", Reply::HangUp);
    let with_password = mirror.url.replace("//", "//me:hunter2@");
    let ran = |mirror: &str| {
        Ran::from(
            process(&bench, mirror, &["run", "release@latest"])
                .output()
                .unwrap(),
        )
    };
    ran(&with_password)
        .exits(2)
        .says(&format!("cannot reach {}/releases/latest", mirror.url))
        .never_says("hunter2");
    ran("mirror")
        .exits(2)
        .says("AGY_CONFORM_MIRROR must be an address");
    run(&bench, &mirror, "release@newest")
        .exits(2)
        .says("release@ takes a release, a range");
}

#[test]
fn a_token_reaches_only_the_host_that_it_is_for() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    let storage = Mirror::start();
    let proxy = Mirror::start();
    mirror.publish("1.3.3", b"no archive");
    mirror.serve(
        "/files/1.3.3",
        Reply::status(302, &format!("Location: {}/blob\r\n", storage.url)),
    );
    storage.serve("/blob", Reply::ok("no archive"));
    let ran = |variable: &str| {
        let mut command = process(&bench, &mirror.url, &["run", "release@1.3.3"]);
        command
            .env("ALL_PROXY", &proxy.url)
            .env_remove("NO_PROXY")
            .env_remove("no_proxy");
        Ran::from(command.env(variable, "s3cret").output().unwrap())
            .exits(2)
            .never_says("s3cret")
    };
    let told = |server: &Mirror| {
        server
            .requests()
            .iter()
            .filter(|request| request.contains("s3cret"))
            .count()
    };
    ran("GITHUB_TOKEN").says("cannot unpack");
    assert_eq!((told(&mirror), told(&storage)), (0, 0));
    ran("AGY_CONFORM_MIRROR_TOKEN").says("cannot unpack");
    assert_eq!(
        (told(&mirror), told(&storage), proxy.requests().len()),
        (2, 0, 0)
    );

    mirror.serve(
        "/releases/tags/1.3.3",
        Reply::Whole(401, String::new(), b"bad token s3cret".into()),
    );
    ran("AGY_CONFORM_MIRROR_TOKEN").says("refuses the token in AGY_CONFORM_MIRROR_TOKEN");
}

#[test]
fn a_mirror_beyond_loopback_is_reached_through_the_users_proxy() {
    let bench = Bench::new();
    let proxy = Mirror::start();
    let mut command = process(&bench, "https://mirror.invalid", &["run", "release@latest"]);
    command.env("HTTPS_PROXY", &proxy.url);
    for variable in ["ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"] {
        command.env_remove(variable);
    }
    Ran::from(command.output().unwrap())
        .exits(2)
        .says("cannot reach https://mirror.invalid");
    assert!(proxy.requests()[0].starts_with("CONNECT mirror.invalid:443"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_nothing() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    mirror.publish("1.3.3", b"unsent");
    mirror.serve("/files/1.3.3", Reply::Stall(1000));
    let mut child = process(&bench, &mirror.url, &["run", "release@1.3.3"])
        .spawn()
        .unwrap();
    mirror.await_requests(2);
    nix::sys::signal::kill(
        nix::unistd::Pid::from_raw(child.id() as i32),
        nix::sys::signal::SIGINT,
    )
    .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(cached(&bench).is_empty() && bench.is_clean());
}

#[cfg(unix)]
#[test]
fn a_range_spans_pages_and_what_is_recorded_is_not_downloaded() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    let [a, b, c, mut preview] = ["1.2.14", "1.3.3", "1.4.0", "1.3.4"].map(|version| {
        // Without the journal, the fake passes for a real agy.
        let script = bench.wrapper(version, version, "unset FAKE_AGY_JOURNAL\nfake \"$@\"");
        mirror.publish(version, &mirror::pack(&std::fs::read(script).unwrap()))
    });
    preview["prerelease"] = true.into();
    let link = "Link: </first>; rel=\"prev\", </second>; rel=\"next\"\r\n";
    mirror.serve(
        "/releases?per_page=100",
        Reply::Whole(200, link.into(), json!([c, preview, b]).to_string().into()),
    );
    mirror.serve(
        "/second",
        Reply::ok(json!([a, {"tag_name": "nightly", "assets": []}]).to_string()),
    );
    let track = |subject: &str, filter: &str| {
        let args = [
            "run",
            subject,
            "--out",
            "records",
            "--skip-recorded",
            "--filter",
            filter,
        ];
        let _ = std::fs::remove_dir_all(bench.path("cache"));
        Ran::from(process(&bench, &mirror.url, &args).output().unwrap()).exits(0)
    };

    track("fake@1.2.14", "cli/help").says("Wrote 1 record");
    track("fake@1.2.14", "cli/help").says("nothing was run");
    track("release@1.3.3", "cli/help").says("Wrote 1 record");
    track("release@<1.4.0", "cli/help")
        .says("release@1.2.14")
        .says("Wrote 1 record");
    track("release@<1.4.0", "cli/help").says("nothing was run");
    track("./1.3.3", "cli/help").says("nothing was run");
    assert_eq!(mirror.downloads(), 2);
    track("release@1.3.3", "answer/normal").says("Wrote 1 record");

    let diff = process(&bench, &mirror.url, &["diff", "fake@1.3.3", "release@all"])
        .output()
        .unwrap();
    Ran::from(diff).exits(2).says("names 3 releases");
    assert_eq!(mirror.downloads(), 3);
}

#[test]
fn many_downloads_are_announced_and_too_many_refused_before_the_first() {
    let bench = Bench::new();
    let mirror = Mirror::start();
    let listed: Vec<_> = (0..21)
        .map(|patch| mirror.publish(&format!("1.9.{patch}"), b"no archive"))
        .collect();
    mirror.serve(
        "/releases?per_page=100",
        Reply::ok(json!(listed).to_string()),
    );
    run(&bench, &mirror, "release@all")
        .exits(2)
        .says("21 releases")
        .says("set AGY_CONFORM_MAX_DOWNLOADS=21");
    assert_eq!(mirror.downloads(), 0);

    let mut agreed = process(&bench, &mirror.url, &["run", "release@all"]);
    agreed.args(HELP).env("AGY_CONFORM_MAX_DOWNLOADS", "21");
    Ran::from(agreed.output().unwrap()).says("Downloading 21 releases, which take about 5.2 GB");
    assert_eq!(mirror.downloads(), 1);
}

/// The proxy is our own, and refuses. The mirror's name is reserved, so it leads nowhere.
#[test]
fn a_socks_proxy_does_not_turn_off_the_https_proxy() {
    let proxy = Mirror::start();
    let origin = url::Url::parse(&proxy.url)
        .unwrap()
        .origin()
        .ascii_serialization();
    let bench = Bench::new();
    let mut command = process(&bench, "https://mirror.invalid", &["run", "release@latest"]);
    command
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .env("HTTPS_PROXY", origin)
        .env("ALL_PROXY", "socks5://127.0.0.1:1");
    Ran::from(command.output().unwrap()).exits(2);
    assert!(
        proxy.requests()[0].contains("mirror.invalid:443"),
        "{:?}",
        proxy.requests()
    );
}
