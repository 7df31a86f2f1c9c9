//! `cargo bench`: the speed targets against their peers, every other command, and growth with size.
//! Name a table (`targets`, `commands`, `growth`) to run it alone.

#[cfg(unix)]
#[path = "../../tests/common/mod.rs"]
mod common;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod tables;

#[cfg(unix)]
fn main() {
    if std::env::var_os(measure::METER).is_some() {
        return measure::act_as_meter();
    }
    if let Some(cases) = std::env::var_os(tables::TRYCMD) {
        return tables::act_as_trycmd(cases.as_ref());
    }
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let fixture = tables::Fixture::new();
    for (name, table) in [
        ("targets", tables::targets as fn(&_)),
        ("commands", tables::commands),
        ("growth", tables::growth),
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
