//! Go's `time.ParseDuration` and `Duration.String`.

use std::time::Duration;

use super::quote;

const SECOND: u128 = 1_000_000_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DurationError {
    #[error("time: invalid duration {}", quote(.0))]
    Invalid(String),
    #[error("time: missing unit in duration {}", quote(.0))]
    MissingUnit(String),
    #[error("time: unknown unit {} in duration {}", quote(.unit), quote(.text))]
    UnknownUnit { unit: String, text: String },
}

/// Parses `1h2m3.5s`. A negative duration is zero, since both have already run out.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let invalid = || DurationError::Invalid(text.into());
    let negative = text.starts_with('-');
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut nanos = 0;
    loop {
        let whole = take_while(&mut rest, |c| c.is_ascii_digit());
        let mut fraction = "";
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            fraction = take_while(&mut rest, |c| c.is_ascii_digit());
        }
        if whole.is_empty() && fraction.is_empty() {
            return Err(invalid());
        }
        let whole: u64 = format!("0{whole}").parse().map_err(|_| invalid())?;
        let unit = match take_while(&mut rest, |c| c != '.' && !c.is_ascii_digit()) {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            "" => return Err(DurationError::MissingUnit(text.into())),
            unit => {
                return Err(DurationError::UnknownUnit {
                    unit: unit.into(),
                    text: text.into(),
                });
            }
        };
        let part = fraction
            .bytes()
            .rev()
            .fold(0, |sum, digit| (sum + u128::from(digit - b'0') * unit) / 10);
        nanos += u128::from(whole) * unit + part;
        if nanos > i64::MAX as u128 + u128::from(negative) {
            return Err(invalid());
        }
        if rest.is_empty() {
            return Ok(if negative {
                Duration::ZERO
            } else {
                Duration::from_nanos(nanos as u64)
            });
        }
    }
}

fn take_while<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

/// Writes `5m0s`, `1.5s` or `250ms`.
pub fn format(duration: Duration) -> String {
    let decimal = |nanos: u128, digits: u32| {
        let unit = 10u128.pow(digits);
        let text = format!(
            "{}.{:0width$}",
            nanos / unit,
            nanos % unit,
            width = digits as usize
        );
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let nanos = duration.as_nanos();
    let minutes = duration.as_secs() / 60;
    let seconds = decimal(nanos % (60 * SECOND), 9);
    match nanos {
        1..1_000 => format!("{nanos}ns"),
        1_000..1_000_000 => format!("{}µs", decimal(nanos, 3)),
        1_000_000..SECOND => format!("{}ms", decimal(nanos, 6)),
        _ if minutes == 0 => format!("{seconds}s"),
        _ if minutes < 60 => format!("{minutes}m{seconds}s"),
        _ => format!("{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
