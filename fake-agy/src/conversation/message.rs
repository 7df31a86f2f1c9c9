//! The forms in which agy passes a message to the model: from another agent, a task or a timer, or in its own name.

use crate::stamp;

/// `priority` is `HIGH` or `LOW`.
pub fn from_sender(sender: &str, priority: &str, content: &str) -> String {
    format!(
        "[Message] timestamp={} sender={sender} priority=MESSAGE_PRIORITY_{priority} content={content}",
        stamp::rfc3339()
    )
}

/// As a content of its own.
pub fn wrapped(message: &str) -> String {
    format!("<SYSTEM_MESSAGE>\n{message}\n</SYSTEM_MESSAGE>")
}

/// The same for a message [from a sender](from_sender), which the model must not take for the user's.
pub fn delivered(message: &str) -> String {
    format!(
        "The following is a <SYSTEM_MESSAGE> not actually sent by the user. It is provided by the system as \
         important information to pay attention to.\n\n{}",
        wrapped(message)
    )
}

/// At the end of a tool's result.
pub fn after_result(result: &str, message: &str) -> String {
    format!("{result}\n\n{}", delivered(message))
}
