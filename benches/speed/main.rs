//! `cargo bench`: the speed targets against their peers, every other command, and growth with size.
//! Name a table (`targets`, `acp`, `slow`, `releases`, `commands`, `growth`) to run it alone.

#[cfg(unix)]
mod acp;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
#[path = "../../tests/common/mod.rs"]
mod common;
#[cfg(unix)]
mod fixture;
#[cfg(unix)]
mod growth;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod targets;

#[cfg(unix)]
fn main() {
    if std::env::var_os(measure::METER).is_some() {
        return measure::act_as_meter();
    }
    if let Some(cases) = std::env::var_os(targets::TRYCMD) {
        return targets::act_as_trycmd(cases.as_ref());
    }
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let fixture = fixture::Fixture::new();
    for (name, table) in [
        ("targets", targets::print as fn(&_)),
        ("acp", acp::print),
        ("slow", targets::print_slow_subject),
        ("releases", targets::print_long),
        ("commands", commands::print),
        ("growth", growth::print),
    ] {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            table(&fixture);
        }
    }
}

#[cfg(not(unix))]
fn main() {
    eprintln!("The benchmark needs a Unix shell.");
}
