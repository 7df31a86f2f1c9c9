//! A prompt as print mode takes it, from a flag, from standard input or from a message of stream input.

pub struct Prompt {
    /// All of it, which is what the model gets.
    pub whole: String,
    is_piped: bool,
}

impl Prompt {
    pub fn given(whole: String) -> Self {
        Self {
            whole,
            is_piped: false,
        }
    }

    pub fn piped(whole: String) -> Self {
        Self {
            whole,
            is_piped: true,
        }
    }

    /// What scripts, slash commands and the journal see. It lacks the line feed that `echo` adds.
    pub fn text(&self) -> &str {
        if self.is_piped {
            self.whole.trim()
        } else {
            &self.whole
        }
    }

    pub fn is_compact_command(&self) -> bool {
        crate::model::is_compact_command(self.text())
    }
}
