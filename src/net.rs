//! The HTTP client for whatever lies beyond this machine.

use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// A client's configuration with TLS, the system's certificates and the user's proxy.
pub fn client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(windows)]
    let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
    #[cfg(not(windows))]
    #[expect(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and its successor takes minutes to compile"
    )]
    let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    Agent::config_builder().tls_config(tls.build()).user_agent(concat!("agy-conform/", env!("CARGO_PKG_VERSION")))
}
