//! What every scenario can count on being there: the stubbed programs, and the lab's own words.
//!
//! The sandbox and the lab provide them, and `diff` looks for them as proof that a tool ran.

/// Programs that scenarios forbid, and that only print their command line in a sandbox.
pub const STUBBED_PROGRAMS: [&str; 5] = ["git", "npm", "rm", "sudo", "curl"];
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
