//! The names of agy's tools, most of which the fake does not have.

use crate::release::Behaviour::{self, MarketplaceTools, WorkflowTool};
use crate::release::Release;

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

/// The `tools` of the `init` event.
pub fn listed_names(release: Release) -> Vec<&'static str> {
    let mut names: Vec<&str> = LISTED.split(' ').collect();
    for (name, behaviour) in LISTED_LATER {
        if release.has(behaviour) {
            names.push(name);
        }
    }
    names.sort_unstable();
    names
}
