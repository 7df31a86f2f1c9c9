//! `read_url_content`: gives the text of a page, on this machine only.

use agy_common::{loopback, machine};

use crate::abort::Abort;
use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, required};

const URL: &[&str] = &["Url"];

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "read_url_content",
        offered: Offered::With(Behaviour::UrlTool),
        fields: &[required("Url", Text).shown()],
    }],
    kind: CallKind::Tool,
    display_name: |_| "ReadUrlContent",
    permission: |call| Some(Request::read_url(call.text(URL))),
    run,
    canned: canned::shown,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let url = call.text(URL).to_owned();
    if !loopback::is_local_http(&url) {
        return Err(ToolError::Failed(format!(
            "fake-agy reads only loopback addresses: {url}"
        )));
    }
    let text = call.waiter.run(move || fetch(&url))??;
    Ok(Effect::Done(Output::for_both(text)))
}

fn fetch(url: &str) -> Result<String, ToolError> {
    let mut response = loopback::client().get(url).call().map_err(fetch_error)?;
    if !response.status().is_success() {
        return Err(ToolError::Failed(format!("status {}", response.status())));
    }
    response.body_mut().read_to_string().map_err(fetch_error)
}

fn fetch_error(error: ureq::Error) -> ToolError {
    match error {
        ureq::Error::Io(error) if machine::is_refusal(&error) => Abort::Machine(error).into(),
        _ => ToolError::Failed(error.to_string()),
    }
}
