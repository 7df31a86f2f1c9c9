//! The tools that the model is offered, the names that `init` lists, and the check of a call's arguments.

use serde_json::{Map, Value, json};

use crate::release::Behaviour::{self, *};
use crate::release::Release;

/// A tool's name and its fields. A field is `name:type`, with `*` after it when it is required.
type Declared = (&'static str, &'static str);

#[rustfmt::skip]
const FIRST_GENERATION: &[Declared] = &[
    ("ask_question", "questions:array"),
    ("replace_file_content", "TargetFile:string* TargetContent:string* ReplacementContent:string* StartLine:integer* EndLine:integer* AllowMultiple:boolean* Instruction:string* Description:string* TargetLintErrorIds:array"),
    ("run_command", "CommandLine:string* Cwd:string* WaitMsBeforeAsync:integer* IsDaemon:boolean"),
    ("view_file", "AbsolutePath:string* StartLine:integer EndLine:integer ContentOffset:integer"),
    ("write_to_file", "TargetFile:string* CodeContent:string* Overwrite:boolean* Description:string* Append:boolean ArtifactMetadata:object"),
];

const SECOND_GENERATION: &[Declared] = &[
    ("ask_question", "questions:array*"),
    ("edit_file", "Path:string* Target:string* Replacement:string* ArtifactMetadata:object"),
    ("read_file", "Path:string* StartLine:integer EndLine:integer ByteOffset:integer"),
    ("run_command", "CommandLine:string* toolSummary:string* WaitMsBeforeAsync:integer* IsDaemon:boolean"),
    ("write_file", "Path:string* Content:string* Overwrite:boolean Append:boolean ArtifactMetadata:object"),
];

const SEARCH: &[Declared] = &[
    ("find_by_name", "SearchDirectory:string* Pattern:string*"),
    ("grep_search", "SearchPath:string* Query:string*"),
    ("list_dir", "DirectoryPath:string*"),
];
const URL: &[Declared] = &[("read_url_content", "Url:string*")];
const MCP: &[Declared] = &[("call_mcp_tool", "ServerName:string* ToolName:string* Arguments:object*")];

/// What `init.tools` lists in every release, whatever the model is offered.
const LISTED: &str = "ask_custom_permission ask_permission ask_question browser_click_element \
    browser_drag_pixel_to_pixel browser_get_dom browser_get_network_request browser_input \
    browser_list_network_requests browser_mouse_down browser_mouse_up browser_move_mouse browser_press_key \
    browser_refresh_page browser_resize_window browser_scroll browser_scroll_dom browser_select_option \
    browser_subagent call_mcp_tool capture_browser_console_logs capture_browser_screenshot click_browser_pixel \
    command_status define_subagent delete_knowledge execute_browser_javascript find_by_name finish generate_image \
    grep_search invoke_subagent list_browser_pages list_dir list_permissions list_resources manage_inbox \
    manage_subagents manage_task multi_replace_file_content notebook_edit notebook_execution open_browser_url \
    read_browser_page read_resource read_url_content replace_file_content run_command schedule search_web sed_file \
    send_command_input send_message view_file wait wait_5_seconds write_to_file";

const LISTED_LATER: [(&str, Behaviour); 3] = [
    ("run_workflow", WorkflowTool),
    ("list_plugin_accounts", MarketplaceTools),
    ("search_marketplace", MarketplaceTools),
];

/// Tools that a real agy offers and the fake does not have.
pub const NOT_EMULATED: [&str; 8] = [
    "define_subagent",
    "generate_image",
    "invoke_subagent",
    "manage_subagents",
    "manage_task",
    "schedule",
    "search_web",
    "send_message",
];

pub fn listed(release: Release) -> Vec<&'static str> {
    let later = LISTED_LATER.into_iter().filter(|&(_, since)| release.has(since)).map(|(name, _)| name);
    let mut names: Vec<_> = LISTED.split(' ').chain(later).collect();
    names.sort_unstable();
    names
}

pub fn declaration(name: &str, description: &str, parameters: Value) -> Value {
    json!({"name": name, "description": description, "parametersJsonSchema": parameters})
}

/// agy's own tools, as Gemini function declarations.
pub fn built_in(release: Release, has_mcp: bool) -> Vec<Value> {
    let second = release.has(SecondToolGeneration);
    let groups = [
        (true, if second { SECOND_GENERATION } else { FIRST_GENERATION }),
        (release.has(SearchTools), SEARCH),
        (release.has(UrlTool), URL),
        (has_mcp, MCP),
    ];
    let notes = if second { "" } else { "toolSummary:string* toolAction:string*" };
    let declare = |&(name, fields): &Declared| {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (field, kind) in [fields, notes].into_iter().flat_map(str::split_whitespace).flat_map(|f| f.split_once(':'))
        {
            properties.insert(field.into(), json!({"type": kind.trim_end_matches('*')}));
            required.extend(kind.ends_with('*').then_some(field));
        }
        let mut schema = json!({"type": "object", "required": required, "additionalProperties": false});
        schema["properties"] = properties.into();
        let mut tool = json!({"name": name});
        tool["parametersJsonSchema"] = schema;
        tool
    };
    groups.into_iter().filter(|(offered, _)| *offered).flat_map(|(_, tools)| tools).map(declare).collect()
}

/// Checks a call to one of agy's own tools against its flat schema, in agy's words.
pub fn validate(schema: &Value, arguments: &Map<String, Value>) -> Result<(), String> {
    let quoted = |names: Vec<&str>| (!names.is_empty()).then(|| format!("'{}'", names.join("', '")));
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let missing: Vec<_> = required.filter(|name| !arguments.contains_key(*name)).collect();
    let noun = if missing.len() == 1 { "property" } else { "properties" };
    let extra = arguments.keys().map(String::as_str).filter(|name| schema["properties"].get(name).is_none());
    let mistyped = arguments.iter().filter_map(|(name, value)| {
        let (want, got) = (schema["properties"][name]["type"].as_str()?, crate::go::json::kind(value));
        let fits = match want {
            "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            "boolean" => value.is_boolean(),
            _ => want == got,
        };
        (!fits).then(|| format!("at '/{name}': got {got}, want {want}"))
    });
    let faults: Vec<String> = (quoted(missing).map(|names| format!("missing {noun} {names}")).into_iter())
        .chain(quoted(extra.collect()).map(|names| format!("additional properties {names} not allowed")))
        .chain(mistyped)
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}
