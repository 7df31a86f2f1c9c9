//! `ask_question`: asks the user, who is not there in a headless run.

use crate::conversation::{CallKind, Output};
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::Array;
use crate::tools::signature::{Offered, Signature, optional, required};

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "ask_question",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[optional("questions", Array)],
        },
        Signature {
            name: "ask_question",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[required("questions", Array)],
        },
    ],
    kind: CallKind::Question,
    display_name: |_| "AskQuestion",
    permission: |_| None,
    run,
    canned: canned::hidden,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let stalls = match call.conversation.parent_id {
        Some(_) => Behaviour::SubagentQuestionsStall,
        None => Behaviour::QuestionsStall,
    };
    if call.release.has(stalls) {
        return Err(call.waiter.stall().into());
    }
    let answer = if call.release.has(Behaviour::QuestionsAreSkipped) {
        "User Skipped"
    } else {
        ""
    };
    let answers = numbered_answers(&vec![answer.to_owned(); call.items("questions").len()]);
    Ok(Effect::Done(Output::for_model_only(&answers)))
}

/// What the model is told, for one answer to each of its questions.
pub fn numbered_answers(answers: &[String]) -> String {
    let mut lines = Vec::new();
    for (answer, number) in answers.iter().zip(1..) {
        lines.push(format!("A{number}: {answer}"));
    }
    lines.join("\n")
}
