//! The servers that a subject talks to, on free loopback ports.
//!
//! One [`Lab`] serves a whole run: the scripted model, an MCP server, a page to fetch, and a proxy that
//! refuses everything. Each invocation gives it replies through [`Lab::play`].

pub mod hook;
pub mod mcp;
mod model;
mod proxy;

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result};
use axum::Router;
use axum::routing::get;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub use model::{REQUEST_CAP, ServedScript, Traffic};

/// Stops its servers on drop.
pub struct Lab {
    models: model::Models,
    address: SocketAddr,
    proxy: SocketAddr,
    _runtime: Runtime,
}

impl Lab {
    pub fn start() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let listen = || {
            runtime
                .block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
                .context("cannot listen on loopback")
        };
        let server = listen()?;
        let refuser = listen()?;
        let address = server.local_addr()?;
        let proxy = refuser.local_addr()?;
        let models = model::Models::default();
        let routes = Router::new()
            .route("/page", get(crate::suite::fixtures::PAGE_TEXT))
            .merge(models.router())
            .merge(mcp::router());
        // Without this, an event that follows its headers waits 40 ms for an acknowledgement.
        let server = server.tap_io(|connection| drop(connection.set_nodelay(true)));
        runtime.spawn(axum::serve(server, routes).into_future());
        runtime.spawn(axum::serve(refuser, proxy::router()).into_future());
        Ok(Self {
            models,
            address,
            proxy,
            _runtime: runtime,
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn proxy_url(&self) -> String {
        format!("http://{}", self.proxy)
    }

    /// For a lab that serves one process: `responder` gets every request, and may take its time.
    pub fn answer_all(
        &self,
        responder: impl Fn(&serde_json::Value) -> agy_common::script::Played + Send + Sync + 'static,
    ) {
        self.models.answer_all(std::sync::Arc::new(responder));
    }

    /// Plays `player` to whoever presents the returned script's key, and reports each request of a turn.
    pub fn play(
        &self,
        player: agy_common::script::Player,
        on_request: impl Fn() + Send + 'static,
    ) -> ServedScript {
        self.models.add(player, Box::new(on_request))
    }
}
