//! `${PLUGIN_ROOT}` and `${PLUGIN_DATA}` in the entry of a plugin's server.

use std::path::Path;

use agy_common::mcp::config::Server;

use crate::discovery::Plugin;

pub(super) fn expand(server: &mut Server, plugin: &Plugin, app_data: &Path) {
    let mut variables = vec![("${PLUGIN_ROOT}", plugin.folder.clone())];
    if let Some(data) = plugin.data_folder(app_data) {
        // If it cannot be made, the server finds that out.
        let _ = fs_err::create_dir_all(&data);
        variables.push(("${PLUGIN_DATA}", data));
    }
    let mut cwd = server.cwd.to_string_lossy().into_owned();
    let texts = [&mut server.command, &mut cwd].into_iter();
    for text in texts.chain(&mut server.args).chain(server.env.values_mut()) {
        for (name, path) in &variables {
            *text = text.replace(name, &path.to_string_lossy());
        }
    }
    server.cwd = cwd.into();
}
