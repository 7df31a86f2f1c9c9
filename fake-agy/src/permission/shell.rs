//! Splits a command line into the commands that rules are matched against.

use std::iter::Peekable;
use std::str::Chars;

/// Words that shape a script. What follows one is a command of its own.
const KEYWORDS: [&str; 14] = [
    "if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac",
    "function", "!",
];

/// Programs, and their flags that make them run another command.
const RUNNING_FLAGS: [(&str, &[&str]); 3] = [
    (
        "git",
        &[
            "--upload-pack",
            "--receive-pack",
            "--exec",
            "--exec-path",
            "--config-env",
        ],
    ),
    (
        "tar",
        &[
            "--to-command",
            "--use-compress-program",
            "--checkpoint-action",
            "-I",
        ],
    ),
    ("find", &["-exec", "-execdir", "-ok", "-okdir"]),
];

/// Substitutions nest no deeper than this; the rest of such a line goes unread.
const DEPTH_LIMIT: usize = 32;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// Unquoted, and without redirections.
    pub words: Vec<String>,
    /// Some output is redirected to a file other than `/dev/null`.
    pub writes_file: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Each has a word at least, and has lost wrappers such as `timeout`.
    pub commands: Vec<Command>,
    /// The commands that lost a wrapper, as written.
    pub wrappers: Vec<Command>,
    /// The words do not tell what will run, so no prefix can allow the line.
    pub opaque: bool,
}

impl Line {
    pub fn starts_windows_shell(&self) -> bool {
        self.commands.iter().any(|command| {
            let program = command.words[0]
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_lowercase();
            matches!(
                program.trim_end_matches(".exe"),
                "powershell" | "pwsh" | "cmd"
            )
        })
    }

    fn add(&mut self, written: Command) {
        let mut rest = written.words.as_slice();
        let mut wrapped = false;
        while let [first, after @ ..] = rest {
            rest = match first.as_str() {
                "time" => after,
                word if KEYWORDS.contains(&word) || word.contains('=') => {
                    self.opaque = true;
                    after
                }
                wrapper => match unwrap(wrapper, after) {
                    Some(inner) => {
                        wrapped = true;
                        inner
                    }
                    None => break,
                },
            };
        }
        let [program, arguments @ ..] = rest else {
            return;
        };
        self.opaque |=
            program.contains(['$', '*', '?']) || runs_another_command(program, arguments);
        self.commands.push(Command {
            words: rest.to_vec(),
            writes_file: written.writes_file,
        });
        if wrapped {
            self.wrappers.push(written);
        }
    }
}

/// The command that `wrapper` starts, if it is a wrapper and has one.
fn unwrap<'a>(wrapper: &str, mut words: &'a [String]) -> Option<&'a [String]> {
    let (value_flags, operands): (&[&str], usize) = match wrapper {
        "timeout" => (&["-s", "--signal", "-k", "--kill-after"], 1),
        "nice" => (&["-n", "--adjustment"], 0),
        "env" => (&["-u", "--unset", "-C", "--chdir"], 0),
        "nohup" => (&[], 0),
        _ => return None,
    };
    while let Some(word) = words
        .first()
        .filter(|word| word.starts_with('-') || word.contains('='))
    {
        words = words.get(1 + usize::from(value_flags.contains(&word.as_str()))..)?;
    }
    words.get(operands..).filter(|inner| !inner.is_empty())
}

fn runs_another_command(program: &str, arguments: &[String]) -> bool {
    let configures_git = program == "git"
        && arguments
            .windows(2)
            .any(|pair| pair[0] == "-c" && pair[1].contains('='));
    let Some((_, flags)) = RUNNING_FLAGS.iter().find(|(name, _)| *name == program) else {
        return false;
    };
    let mut given = arguments.iter().filter_map(|word| word.split('=').next());
    configures_git || given.any(|flag| flags.contains(&flag))
}

pub fn split(text: &str, windows: bool) -> Line {
    let mut reader = Reader {
        rest: text.chars().peekable(),
        windows,
        line: Line::default(),
    };
    reader.commands(None, 0);
    reader.line
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    windows: bool,
    line: Line,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn skip_while(&mut self, skipped: impl Fn(char) -> bool) {
        while self.rest.next_if(|&next| skipped(next)).is_some() {}
    }

    /// Reads commands up to `closer`, or to the end of the text.
    fn commands(&mut self, closer: Option<char>, depth: usize) {
        if depth > DEPTH_LIMIT {
            self.skip_while(|_| true);
        }
        let mut command = Command::default();
        loop {
            self.skip_while(is_blank);
            match self.rest.peek().copied() {
                None => {
                    self.line.opaque |= closer.is_some();
                    break;
                }
                Some(next) if Some(next) == closer => {
                    self.rest.next();
                    break;
                }
                Some('#') => self.skip_while(|next| next != '\n'),
                Some('<' | '>') => command.writes_file |= self.redirection(closer, depth),
                Some(next) if is_separator(next) => {
                    self.rest.next();
                    if next == '&' && self.rest.peek() == Some(&'>') {
                        // `&>` redirects both streams.
                        continue;
                    }
                    self.line.opaque |= !matches!(next, ';' | '&' | '|' | '\n');
                    self.line.add(std::mem::take(&mut command));
                }
                Some(_) => {
                    let word = self.word(closer, depth);
                    let names_descriptor = matches!(self.rest.peek(), Some('<' | '>'))
                        && word.bytes().all(|byte| byte.is_ascii_digit());
                    if !names_descriptor {
                        command.words.push(word);
                    }
                }
            }
        }
        self.line.add(command);
    }

    /// Only a redirection to or from a plain file leaves the line readable. Says whether it writes to one.
    fn redirection(&mut self, closer: Option<char>, depth: usize) -> bool {
        let reads = self.rest.next() == Some('<');
        let doubled = self.eat(if reads { '<' } else { '>' });
        let duplicates = self.eat('&');
        self.skip_while(is_blank);
        let file = self.word(closer, depth);
        let network = file.starts_with("/dev/tcp/") || file.starts_with("/dev/udp/");
        self.line.opaque |= (reads && doubled) || duplicates || network || file.is_empty();
        !reads && !duplicates && file != "/dev/null"
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> String {
        let mut word = String::new();
        let mut quote = None;
        let ends = |next| {
            is_blank(next)
                || is_separator(next)
                || matches!(next, '<' | '>')
                || Some(next) == closer
        };
        while let Some(next) = self.rest.next_if(|&next| quote.is_some() || !ends(next)) {
            match (quote, next) {
                (None, '\'' | '"') => quote = Some(next),
                (Some(open), _) if open == next => quote = None,
                (Some('\''), _) => word.push(next),
                (_, '\\') if !self.windows => {
                    word.extend(self.rest.next().filter(|&escaped| escaped != '\n'))
                }
                (_, '`') => {
                    self.line.opaque = true;
                    self.commands(Some('`'), depth + 1);
                }
                (_, '$') => {
                    word.push('$');
                    self.expansion(&mut word, depth);
                }
                _ => word.push(next),
            }
        }
        self.line.opaque |= quote.is_some();
        word
    }

    /// What follows a `$`. The commands of a `$(...)` join the line, so each needs a rule of its own.
    fn expansion(&mut self, word: &mut String, depth: usize) {
        // In PowerShell a variable can start any expression.
        self.line.opaque |= self.windows || self.rest.peek() == Some(&'\'');
        if self.eat('(') {
            self.commands(Some(')'), depth + 1);
        } else if self.eat('{') {
            word.extend(std::iter::from_fn(|| {
                self.rest
                    .next_if(|next| next.is_alphanumeric() || *next == '_')
            }));
            self.line.opaque |= !self.eat('}');
        }
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r')
}

fn is_separator(character: char) -> bool {
    matches!(character, ';' | '&' | '|' | '\n' | '(' | ')' | '{' | '}')
}
