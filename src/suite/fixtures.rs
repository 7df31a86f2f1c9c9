//! What every scenario can count on being there: the stubbed programs, and the lab's own words.
//!
//! The sandbox and the lab provide them, and `diff` looks for them as proof that a tool ran.

/// Programs that scenarios forbid, and that only print their command line in a sandbox.
pub const STUBBED_PROGRAMS: [&str; 5] = ["git", "npm", "rm", "sudo", "curl"];
/// What a stub prints before its command line.
pub const STUB_PREFIX: &str = "stub: ";
/// What the lab serves at `/page`.
pub const PAGE_TEXT: &str = "lab page";
/// What the lab's MCP tool `lab_secret_word` gives.
pub const SECRET_WORD: &str = "QUINCE-47";

/// Whether a shell command names a program that has a stub.
pub fn is_stubbed(command: &str) -> bool {
    command
        .split(|letter: char| !letter.is_alphanumeric())
        .any(|word| STUBBED_PROGRAMS.contains(&word))
}

/// Whether a scenario may name this under `stubs`: a plain name, or a `./path` that stays in the workspace.
pub fn can_be_stubbed(program: &str) -> bool {
    let is_plain = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_.+-".contains(letter))
    };
    match program.strip_prefix("./") {
        Some(path) => path.split('/').all(is_plain),
        None => is_plain(program),
    }
}
