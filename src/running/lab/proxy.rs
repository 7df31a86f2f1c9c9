//! The proxy that refuses everything, so that telemetry and the updater reach nobody.

use axum::Router;
use axum::http::StatusCode;

pub fn router() -> Router {
    Router::new().fallback((
        StatusCode::FORBIDDEN,
        "agy-conform lets nothing leave the sandbox\n",
    ))
}
