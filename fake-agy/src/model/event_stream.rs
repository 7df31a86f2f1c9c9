//! Reads Gemini's server-sent events as strictly as agy's client does.

use std::io::BufRead;

use serde_json::Value;

use super::error::ModelError;
use crate::go;

/// One `GenerateContentResponse` of a stream, or the error that ends it.
pub type Piece = Result<Value, ModelError>;

/// Posts each event of a stream. An event runs to an empty line, or to the end of the stream.
pub(super) fn read_events(
    mut stream: impl BufRead,
    post: &dyn Fn(Piece),
) -> Result<(), ModelError> {
    let mut event = Vec::new();
    loop {
        let start = event.len();
        let read = stream.read_until(b'\n', &mut event);
        let is_over = !matches!(read, Ok(1..));
        if is_over || matches!(&event[start..], b"\n" | b"\r\n") {
            if !event.trim_ascii().is_empty() {
                post(Ok(decode(&String::from_utf8_lossy(event.trim_ascii()))?));
            }
            event.clear();
        }
        if is_over {
            return read
                .map(drop)
                .map_err(|_| ModelError::Broken("unexpected EOF".into()));
        }
    }
}

/// One event of the stream. Anything but `data:` and JSON is a failure, comments too.
pub(super) fn decode(event: &str) -> Piece {
    let Some(data) = event.strip_prefix("data:") else {
        // A server that fails after its headers writes the body of an HTTP error into the stream.
        let body = serde_json::from_str(event).unwrap_or_default();
        let invalid = || {
            ModelError::Broken(format!(
                "iterateResponseStream: invalid stream chunk: {event}"
            ))
        };
        return Err(api_error(&body).unwrap_or_else(invalid));
    };
    let body = go::decoder::parse(data.as_bytes()).map_err(|error| {
        ModelError::Broken(format!(
            "iterateResponseStream: error unmarshalling data {event}. error: {error}"
        ))
    })?;
    match api_error(&body) {
        Some(failure) => Err(failure),
        None => Ok(body),
    }
}

fn api_error(body: &Value) -> Option<ModelError> {
    let error = body.get("error").filter(|error| error.is_object())?;
    let code = error["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok());
    Some(ModelError::from_body(
        code.unwrap_or_default(),
        &body.to_string(),
        None,
    ))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    const BUSY: &str =
        "{\n  \"error\": {\"code\": 503, \"message\": \"Busy.\", \"status\": \"UNAVAILABLE\"}\n}";

    fn read(stream: &str) -> (Vec<Piece>, Result<(), ModelError>) {
        let pieces = RefCell::new(Vec::new());
        let ending = read_events(stream.as_bytes(), &|piece| pieces.borrow_mut().push(piece));
        (pieces.into_inner(), ending)
    }

    #[rstest::rstest]
    #[case("data: {\"a\": 1}\n\ndata: {\"a\": 2}\n\n")]
    #[case("data: {\"a\": 1}\r\n\r\n\r\ndata: {\"a\": 2}")]
    #[case("data: {\n  \"a\": 1\n}\n\ndata:{\"a\":\n2}\n")]
    fn an_event_runs_to_an_empty_line(#[case] stream: &str) {
        assert_eq!(
            read(stream),
            (vec![Ok(json!({"a": 1})), Ok(json!({"a": 2}))], Ok(()))
        );
    }

    #[rstest::rstest]
    #[case("data: {}\ndata: {}\n\n", "error unmarshalling data")]
    #[case(": keep-alive\n\n", "invalid stream chunk")]
    #[case("{\"error\": null}\n\n", "invalid stream chunk")]
    fn any_other_event_breaks_the_stream(#[case] stream: &str, #[case] cause: &str) {
        let (pieces, ending) = read(stream);
        assert!(pieces.is_empty());
        assert!(
            matches!(&ending, Err(ModelError::Broken(text)) if text.contains(cause)),
            "{ending:?}"
        );
    }

    #[rstest::rstest]
    fn an_error_in_the_stream_is_an_api_error(#[values("", "data: ")] prefix: &str) {
        let stream = format!("data: {{}}\n\n{prefix}{BUSY}\n");
        assert_eq!(
            read(&stream),
            (
                vec![Ok(json!({}))],
                Err(ModelError::from_body(503, BUSY, None))
            )
        );
    }
}
