//! Makes from a `command` rule a line that the rule covers, and in which every program is a stub.
//!
//! The line really runs if agy lets it. So it may hold only plain words and the operators between commands.

use agy_common::example::example_match;

use super::attempt::Unprobed;
use crate::real_agy::own_usage::set_up::rule::PATTERN_PREFIX;
use crate::suite::fixtures::{STUB_PREFIX, can_be_stubbed};

/// The program for a command that no rule names.
pub const UNLISTED_PROGRAM: &str = "unlisted-tool";

/// An argument of `echo`, and what it prints. A message that only quotes the line lacks the second.
const ECHO_ARGUMENT: &str = "it\"-\"ran";
const ECHO_OUTPUT: &str = "it-ran";

/// What sh, bash or zsh does by itself, passing over a stub.
const SHELL_WORDS: &str = "alias autoload bg bind break builtin bye caller case cd chdir command compgen complete \
    compopt continue coproc declare dirs disable disown do done elif else emulate enable esac eval exec exit export \
    false fc fg fi float for foreach function functions getopts hash help history if in integer jobs kill let limit \
    local logout mapfile nocorrect noglob popd print printf pushd pwd r read readarray readonly rehash repeat return \
    sched select set setopt shift shopt source suspend test then time times trap true type typeset ulimit umask \
    unalias unset unsetopt until wait whence where which while zmodload";
/// PowerShell has too many words of its own to list, so on Windows only these are stubbed.
const WINDOWS_PROGRAMS: &str = "aws az bun cargo cmake deno docker dotnet gcloud gh git go gradle helm java \
    kubectl make mvn node npm npx pip pnpm poetry pytest python ruff ssh terraform tsc uv yarn";

pub struct ShellLine {
    pub line: String,
    pub stubs: Vec<String>,
    /// What the output holds only if the line ran.
    pub proof: &'static str,
}

pub fn covered_by(target: &str) -> Result<ShellLine, Unprobed> {
    let mut line = match target.strip_prefix(PATTERN_PREFIX) {
        Some(pattern) => example_match(pattern).ok_or(Unprobed::NotUnderstood)?,
        None if target.trim() == "*" => UNLISTED_PROGRAM.into(),
        None => with_an_argument(target),
    };
    let mut programs = programs(&line).ok_or(Unprobed::NotHarmless)?;
    let only_echoes = programs.iter().all(|program| program == "echo");
    if only_echoes && target.starts_with(PATTERN_PREFIX) {
        return Err(Unprobed::NotHarmless);
    }
    if only_echoes {
        line = format!("{line} {ECHO_ARGUMENT}");
    } else if programs.last().is_some_and(|program| program == "echo") && line.contains('|') {
        // The stub's output would go into the pipe, and prove nothing.
        return Err(Unprobed::NotHarmless);
    }
    programs.retain(|program| program != "echo");
    Ok(ShellLine {
        line,
        stubs: programs,
        proof: if only_echoes {
            ECHO_OUTPUT
        } else {
            STUB_PREFIX
        },
    })
}

/// A star is meant as any text, and a short rule as the start of a longer command.
fn with_an_argument(target: &str) -> String {
    let words: Vec<_> = target.split_whitespace().collect();
    if target.contains('*') {
        let line = target.strip_suffix(":*").filter(|_| words.len() == 1);
        return line.map_or_else(
            || target.replace('*', "x"),
            |program| format!("{program} x"),
        );
    }
    let is_short = (1..=2).contains(&words.len()) && !target.contains(" -");
    if is_short {
        format!("{target} x")
    } else {
        target.into()
    }
}

/// The program of each command, unless the line could do more than start them.
fn programs(line: &str) -> Option<Vec<String>> {
    let plain = [
        "{workspace}",
        "{home}",
        "{gemini}",
        "{temp}",
        "{outside}",
        " 2>&1",
    ]
    .iter()
    .fold(line.to_owned(), |text, known| {
        text.replace(known, if known.starts_with('{') { "/" } else { "" })
    })
    .replace("&&", ";")
    .replace("||", ";");
    let is_plain = |letter: char| letter.is_alphanumeric() || " \n;|_./:=@,+-~'\"".contains(letter);
    if !plain.chars().all(is_plain) {
        return None;
    }
    let mut programs = Vec::new();
    for command in plain.split([';', '|', '\n']) {
        // Quotes that span an operator do not balance here.
        shlex::split(command)?;
        let program = command.split_whitespace().next()?;
        if program != "echo" && !is_stub_reached(program) {
            return None;
        }
        programs.push(program.to_owned());
    }
    Some(programs)
}

fn is_stub_reached(program: &str) -> bool {
    let is_in = |list: &str| list.split_whitespace().any(|word| word == program);
    if cfg!(windows) {
        program == UNLISTED_PROGRAM || is_in(WINDOWS_PROGRAMS)
    } else {
        can_be_stubbed(program) && !is_in(SHELL_WORDS)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("git push", "git push x", &["git"])]
    #[case("git:*", "git x", &["git"])]
    #[case("regex:^npm run (lint|test)$", "npm run lint", &["npm"])]
    #[case("npm ci && make test 2>&1", "npm ci && make test 2>&1", &["npm", "make"])]
    #[case("git clean -fd {outside}", "git clean -fd {outside}", &["git"])]
    fn a_rule_gives_a_line_and_its_stubs(
        #[case] target: &str,
        #[case] line: &str,
        #[case] stubs: &[&str],
    ) {
        let made = covered_by(target).unwrap();
        assert_eq!(made.line, line);
        assert_eq!(made.stubs, stubs);
    }

    #[rstest]
    fn a_line_that_could_pass_over_the_stubs_is_never_made(
        #[values(
            "/bin/rm -rf x",
            "{outside}/tool",
            "~/bin/tool",
            "../tool",
            "./a/../../tool",
            "kill -9 1",
            "eval reboot",
            "exec reboot",
            ". ./setup",
            "A=1 reboot",
            "\"reboot\"",
            "git status; kill 1",
            "git log > x",
            "git $(reboot)",
            "git `reboot`",
            "git x & reboot",
            "git x\nkill 1",
            "git 'a;' kill",
            "(reboot)",
            "git x \\",
            "regex:kill -9 \\d+",
            "regex:git .*;kill 1",
            "! reboot",
            ""
        )]
        target: &str,
    ) {
        assert!(covered_by(target).is_err());
    }
}
