//! An audit's results held against a baseline: what fails, what is accepted, and whether anything was checked.

use agy_common::script::situations;
use anyhow::{Result, bail};

use super::{
    Audit, AuditResults, AuditVerdict, CaseResult, Concurrency, DEFAULT_WAIT, plain_answer,
};
use crate::records::baseline::{Baseline, Section};
use crate::support::text::command_line;

pub struct Findings {
    /// By release, and then by situation.
    pub cases: Vec<GradedCase>,
    pub concurrency: Concurrency,
    pub seed: u64,
    /// A message for each entry of the baseline that accepts nothing.
    pub stale: Vec<String>,
}

pub struct GradedCase {
    pub case: CaseResult,
    /// The baseline's reason.
    pub accepted: Option<String>,
    /// The command that runs this case alone, redacted.
    pub reproduce: String,
}

impl GradedCase {
    pub fn fails(&self) -> bool {
        self.case.verdict.is_finding() && self.accepted.is_none()
    }

    /// Whether even the plain answer was not delivered.
    pub fn damages_plain_answer(&self) -> bool {
        self.case.verdict == AuditVerdict::DamagedText
            && self.case.situation.name == plain_answer().name
    }
}

impl Findings {
    /// `program` is how the user called us.
    pub fn new(audit: &Audit, results: AuditResults, baseline: &Baseline, program: &str) -> Self {
        let shared_words = shared_words(audit);
        let mut cases = Vec::new();
        for case in results.cases {
            let subject = case.subject.name();
            let mut words = vec![
                program,
                "audit",
                "--as",
                &subject,
                "--situation",
                case.situation.name,
            ];
            words.extend(shared_words.iter().map(String::as_str));
            cases.push(GradedCase {
                accepted: acceptance(baseline, &case),
                reproduce: command_line(words),
                case,
            });
        }
        let names: Vec<_> = situations()
            .iter()
            .map(|situation| situation.name)
            .collect();
        Self {
            cases,
            concurrency: results.concurrency,
            seed: audit.seed,
            stale: baseline.stale(Section::Audit, &names),
        }
    }

    pub fn by_release(&self) -> impl Iterator<Item = &[GradedCase]> {
        self.cases
            .chunk_by(|first, second| first.case.subject == second.case.subject)
    }

    /// Whether the wrapper passes. It is an error if the audit cannot tell.
    pub fn passes(&self) -> Result<bool> {
        let is_checked =
            |cases: &[GradedCase]| cases.iter().any(|graded| graded.case.verdict.is_checked());
        for release in self.by_release() {
            let first = &release[0].case;
            // If not even the plain answer is checked, the wrapper does not work on that release.
            let must_be_checked =
                first.situation.name == plain_answer().name || !is_checked(&self.cases);
            if must_be_checked && !is_checked(release) {
                bail!("nothing was checked on {}: {}", first.subject, first.reason);
            }
        }
        let failing: Vec<_> = self
            .cases
            .iter()
            .filter(|graded| graded.fails())
            .map(|graded| &graded.case)
            .collect();
        if !self.stale.is_empty() || failing.iter().any(|case| case.verdict.blames()) {
            return Ok(false);
        }
        if let Some(case) = failing.first() {
            bail!(
                "{} is undecided on {}: {}",
                case.situation.name,
                case.subject,
                case.reason
            );
        }
        Ok(true)
    }
}

fn acceptance(baseline: &Baseline, case: &CaseResult) -> Option<String> {
    let judge = |finding: Option<&str>| {
        baseline.judge(
            Section::Audit,
            case.situation.name,
            &case.subject.version,
            finding,
        )
    };
    if !case.verdict.is_finding() {
        return judge(None).map(String::from);
    }
    let mut reason = judge(Some(&case.verdict.to_string()));
    // Who accepts that a wrapper hangs accepts that it may.
    if case.verdict == AuditVerdict::Undecided {
        reason = reason.or(judge(Some(&AuditVerdict::Hung.to_string())));
    }
    reason.map(String::from)
}

/// The flags that bear on a verdict, and the wrapper's command.
fn shared_words(audit: &Audit) -> Vec<String> {
    let mut words = vec!["--seed".into(), audit.seed.to_string()];
    if let Some(deadline) = audit.deadline {
        words.extend([
            "--deadline".into(),
            humantime::format_duration(deadline).to_string(),
        ]);
    }
    if humantime::parse_duration(DEFAULT_WAIT) != Ok(audit.wait_up_to) {
        words.extend([
            "--wait-up-to".into(),
            humantime::format_duration(audit.wait_up_to).to_string(),
        ]);
    }
    if audit.ignores_text {
        words.push("--ignore-text".into());
    }
    if audit.takes_any_prompt {
        words.push("--any-prompt".into());
    }
    words.push("--".into());
    words.extend(audit.redactor().command(&audit.command_words()));
    words
}
