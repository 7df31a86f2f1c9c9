//! The time of each command that has no target.

use crate::common::OWN_EXE;
use crate::fixture::Fixture;
use crate::measure::{heading, median, row, shown};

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
}
