//! Works out the small sum in a prompt, such as "What is 17 + 25?". Whole numbers only, and no brackets.

const OPERATORS: [char; 4] = ['+', '-', '*', '/'];
const SPELLINGS: [(&str, &str); 9] = [
    (" plus ", " + "),
    (" minus ", " - "),
    (" times ", " * "),
    (" multiplied by ", " * "),
    (" divided by ", " / "),
    (" x ", " * "),
    ("×", " * "),
    ("÷", " / "),
    (" 더하기 ", " + "),
];
/// Without one of these, or a short prompt, the numbers are only a part of some text.
const CUES: [&str; 10] = [
    "what is",
    "what's",
    "how much",
    "compute",
    "calculate",
    "evaluate",
    "solve",
    "result",
    "the number",
    "얼마",
];
const NUMBER_NAMES: [&str; 11] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
];
const SHORT_PROMPT: usize = 40;

/// `lower` is the prompt in lower case.
pub fn solve(lower: &str) -> Option<i64> {
    let is_asked = lower.len() <= SHORT_PROMPT || CUES.iter().any(|cue| lower.contains(cue));
    let has_number = lower.contains(|character: char| character.is_ascii_digit())
        || SPELLINGS
            .iter()
            .any(|(spelling, _)| lower.contains(spelling));
    if !is_asked || !has_number {
        return None;
    }
    let mut text = lower.to_owned();
    if text.contains("sum of ") {
        text = text.replacen(" and ", " + ", 1);
    }
    for (spelling, operator) in SPELLINGS {
        text = text.replace(spelling, operator);
    }
    for (number, name) in NUMBER_NAMES.iter().enumerate() {
        text = text.replace(&format!(" {name}"), &format!(" {number}"));
    }
    // Letters stay with their digits, so that `v1+2` is no sum.
    let is_part = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit() || "+-*/()".contains(first))
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut runs = words.split(|word| !is_part(word));
    runs.find_map(|run| evaluate(&run.join(" ")))
}

fn evaluate(run: &str) -> Option<i64> {
    let end = run.find(|character: char| "?=".contains(character) || !character.is_ascii());
    let sum = run[..end.unwrap_or(run.len())].trim_end_matches(['.', ',', ':', ' ']);
    let is_date = !sum.contains([' ', '+', '*']) && sum.matches(OPERATORS).count() > 1;
    if is_date || !sum.contains(OPERATORS) {
        return None;
    }
    let mut numbers = sum
        .split(OPERATORS)
        .map(|number| number.trim().parse::<i64>().ok());
    let mut total: i64 = 0;
    let mut term = numbers.next()??;
    for operator in sum.matches(OPERATORS) {
        let number = numbers.next()??;
        match operator {
            "*" => term = term.checked_mul(number)?,
            "/" if term.checked_rem(number)? == 0 => term /= number,
            "/" => return None,
            _ => {
                total = total.checked_add(term)?;
                term = if operator == "-" { -number } else { number };
            }
        }
    }
    total.checked_add(term)
}
