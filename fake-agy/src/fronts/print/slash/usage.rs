//! `/usage` and `/credits`: what is left of the account's allowance.
//!
//! The quota is whole, unless the script would answer the next prompt with a spent one.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::Listing;
use crate::go::duration;
use crate::model::{ListedModel, ModelError};
use crate::refusal::Refusal;
use crate::release::Route;
use crate::setup::Setup;

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;
const WEEK: Duration = Duration::from_secs(7 * DAY);
const FIVE_HOURS: Duration = Duration::from_secs(5 * HOUR);

const CREDITS: u32 = 1000;

const DESCRIPTION: &str = "Within each group, models share a weekly limit. Quota is consumed proportionally to the \
    cost of the tokens. Thus, limits will last longer with shorter tasks or using more cost-effective models. Your \
    weekly limit is tied directly to your individual tier.";

/// The start of its buckets' ids, its name, and its models.
const GROUPS: [(&str, &str, &str); 2] = [
    ("gemini", "Gemini Models", "Gemini Flash, Gemini Pro"),
    (
        "3p",
        "Claude and GPT models",
        "Claude Opus, Claude Sonnet, GPT-OSS",
    ),
];

#[derive(Serialize)]
struct Bucket {
    id: String,
    name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    window: &'static str,
    remaining_fraction: u8,
    reset_time: String,
}

impl Bucket {
    fn unused(group: &str, name: &'static str, window: &'static str, length: Duration) -> Self {
        Self {
            id: format!("{group}-{window}"),
            name,
            description: None,
            window,
            remaining_fraction: 1,
            reset_time: time_after(length),
        }
    }

    fn spend(&mut self, wait: Duration) {
        self.description = Some(format!(
            "You have hit your weekly limit, it refreshes in {}. If on a supported paid plan, you can use AI credits \
             in the interim or upgrade to a higher tier.",
            in_words(wait)
        ));
        self.remaining_fraction = 0;
        self.reset_time = time_after(wait);
    }
}

pub fn quota(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let mut rows = String::new();
    if setup.release.route == Route::Scripted {
        let data = json!({"groups": []});
        return Ok(Listing { rows, data });
    }
    let spent_for = quota_wait(setup)?;
    let mut groups = Vec::new();
    for (id, name, models) in GROUPS {
        let mut weekly = Bucket::unused(id, "Weekly Limit Remaining", "weekly", WEEK);
        // A script's error meets every model, so every group is spent.
        if let Some(wait) = spent_for {
            weekly.spend(wait);
        }
        let buckets = [
            weekly,
            Bucket::unused(id, "Five Hour Limit Remaining", "5h", FIVE_HOURS),
        ];
        for bucket in &buckets {
            let percent = bucket.remaining_fraction * 100;
            rows += &format!(
                "{name}\t{}\t{percent}%\t{}\n",
                bucket.name, bucket.reset_time
            );
        }
        let description = format!("Models within this group: {models}");
        groups.push(json!({"name": name, "description": description, "buckets": buckets}));
    }
    let data = json!({"description": DESCRIPTION, "groups": groups});
    Ok(Listing { rows, data })
}

pub fn credits(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let has_account = setup.release.route == Route::Account;
    let is_spent = quota_wait(setup)?.is_some();
    let credits = if has_account && !is_spent { CREDITS } else { 0 };
    let mut data = json!({"remaining_credits": credits});
    if has_account {
        data["upgrade_uri"] = "https://antigravity.google/g1-upgrade".into();
    }
    let rows = format!("Remaining credits\t{credits}\n");
    Ok(Listing { rows, data })
}

/// How long the quota stays spent, if it is.
fn quota_wait(setup: &Setup) -> Result<Option<Duration>, Refusal> {
    match setup.emulation.sequence.next_error()? {
        Some(error) if ModelError::from(error).is_spent_quota() => {
            Ok(Some(wait_named_in(&error.message)))
        }
        _ => Ok(None),
    }
}

/// The wait in an error that ends `Resets in 48h0m0s.`, or else the whole window.
fn wait_named_in(message: &str) -> Duration {
    let (_, rest) = message.split_once("Resets in ").unwrap_or_default();
    let written = rest.split_whitespace().next().unwrap_or_default();
    duration::parse(written.trim_end_matches('.')).unwrap_or(WEEK)
}

fn time_after(wait: Duration) -> String {
    let time = Timestamp::now() + wait;
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// `4 days, 21 hours`, in whole hours rounded up.
fn in_words(wait: Duration) -> String {
    let hours = wait.as_secs().div_ceil(HOUR).max(1);
    let mut parts = Vec::new();
    for (count, unit) in [(hours / 24, "day"), (hours % 24, "hour")] {
        match count {
            0 => {}
            1 => parts.push(format!("1 {unit}")),
            _ => parts.push(format!("{count} {unit}s")),
        }
    }
    parts.join(", ")
}
