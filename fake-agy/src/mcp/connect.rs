//! Starts the servers of a run, and opens a session with each.

use std::time::Duration;
use std::{io, thread};

use agy_common::mcp::{Client, ClientError, ConnectError, ConnectOptions, ShouldStop};
use url::Url;

use super::enabled::EnabledServer;
use crate::release::{Behaviour, Release};

/// agy waits 300 s, which would only stall a test. `timeoutSeconds` overrides it.
const CONNECT_LIMIT: Duration = Duration::from_secs(20);

/// Connects to all servers at once.
pub(super) fn connect_all(
    servers: &[EnabledServer],
    release: Release,
    stop: ShouldStop,
) -> Vec<Result<Client, ConnectError>> {
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for server in servers {
            threads.push(
                thread::Builder::new().spawn_scoped(scope, move || connect(server, release, stop)),
            );
        }
        let mut clients = Vec::new();
        for thread in threads {
            clients.push(match thread {
                Ok(thread) => thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(error) => Err(ClientError::NoThread(error).into()),
            });
        }
        clients
    })
}

fn connect(
    enabled: &EnabledServer,
    release: Release,
    stop: ShouldStop,
) -> Result<Client, ConnectError> {
    let options = ConnectOptions {
        workspace: enabled.workspace,
        agent_for: loopback_agent,
        on_start: None,
        limit: enabled.server.limit(CONNECT_LIMIT),
        outlives_client: release.has(Behaviour::ServersOutliveRun),
        stop,
    };
    Client::connect(&enabled.server, &options)
}

fn loopback_agent(url: &Url) -> io::Result<ureq::Agent> {
    if !agy_common::loopback::is_loopback(url) {
        return Err(io::Error::other(
            "the emulator contacts nothing beyond loopback",
        ));
    }
    Ok(ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent())
}
