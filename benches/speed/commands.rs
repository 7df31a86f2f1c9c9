//! The time of each command that has no target.

use crate::common::OWN_EXE;
use crate::fixture::Fixture;
use crate::measure::{heading, median, medians, once, row, shown};

pub fn print(fixture: &Fixture) {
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
        "exec --as 1.3.3 -- agy --version",
        "exec --as all -- agy --version",
        "run fake@latest --filter answer/normal",
        "run fake@latest",
        "diff fake@1.3.3 fake@1.5.13",
        "diff fake@1.3.3 fake@1.5.13 -- agy -p {prompt} --print-timeout 10m",
        &guarded,
    ];
    for line in lines {
        row(&[
            &format!("`{}`", line.replace(OWN_EXE, "agy-conform")),
            &shown(median(5, &mut fixture.ours(line), &[0, 1])),
        ]);
    }
    std::fs::remove_dir_all(fixture.bench.path(".agents")).unwrap();
    new_shims(fixture);
}

/// Each in a folder of its own, as a test's fixture makes them.
fn new_shims(fixture: &Fixture) {
    let mut count = 0;
    let mut make_shim = || {
        count += 1;
        let line = format!("shim shims/{count} --as 1.3.3");
        once(&mut fixture.ours(&line), &[0])
    };
    let [time] = medians(21, [&mut make_shim]);
    row(&["`shim`, in a new folder", &shown(time)]);
}
