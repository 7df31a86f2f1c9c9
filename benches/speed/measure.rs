//! Timing whole processes, and printing the figures.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The variable that turns this program into a meter of the command in its arguments.
pub const METER: &str = "AGY_CONFORM_BENCH_METER";

/// One run, which must exit with one of `codes`.
pub fn once(command: &mut Command, codes: &[i32]) -> Duration {
    let started = Instant::now();
    let output = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .output()
        .expect("the command starts");
    let elapsed = started.elapsed();
    let is_expected = output
        .status
        .code()
        .is_some_and(|code| codes.contains(&code));
    assert!(
        is_expected,
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    elapsed
}

/// The median of each contender, run in turns so that the machine's moods fall on all alike.
pub fn medians<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.push(contender());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    })
}

pub fn median(rounds: usize, command: &mut Command, codes: &[i32]) -> Duration {
    medians(rounds, [&mut || once(command, codes)])[0]
}

/// The peak resident memory of the largest process, in MB. A fresh meter is needed for each figure,
/// since the system keeps only the maximum over all children.
pub fn peak_megabytes(command: &Command) -> f64 {
    let mut meter = Command::new(std::env::current_exe().unwrap());
    meter
        .arg(command.get_program())
        .args(command.get_args())
        .env(METER, "1");
    meter.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    meter.current_dir(command.get_current_dir().unwrap());
    String::from_utf8(meter.output().unwrap().stdout)
        .unwrap()
        .trim()
        .parse::<f64>()
        .unwrap()
        / 1e6
}

pub fn act_as_meter() {
    use nix::sys::resource::{UsageWho, getrusage};
    let mut args = std::env::args_os().skip(1);
    once(Command::new(args.next().unwrap()).args(args), &[0]);
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    println!(
        "{}",
        getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() * unit
    );
}

pub fn shown(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.1} s"),
        seconds @ 0.02.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.2} ms", seconds * 1e3),
    }
}

pub fn ratio(slow: Duration, fast: Duration) -> String {
    format!("{:.1}×", slow.div_duration_f64(fast))
}

pub fn heading(columns: &[&str]) {
    println!(
        "\n| {} |\n{}|",
        columns.join(" | "),
        "|---".repeat(columns.len())
    );
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}
