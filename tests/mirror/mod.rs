//! A stand-in for GitHub's release API on loopback, which can also misbehave.

#![allow(dead_code, reason = "some tests run on Unix only")]

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, LazyLock, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

#[derive(Clone)]
pub enum Reply {
    /// A status, header lines and a body.
    Whole(u16, String, Vec<u8>),
    /// Promises more than these bytes, and closes.
    Cut(Vec<u8>),
    /// Promises this many bytes, and sends none.
    Stall(u64),
    HangUp,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self::Whole(200, String::new(), body.into())
    }

    pub fn status(code: u16, headers: &str) -> Self {
        Self::Whole(code, headers.into(), Vec::new())
    }
}

#[derive(Default)]
struct State {
    replies: Mutex<HashMap<String, Reply>>,
    /// The head of each request.
    requests: Mutex<Vec<String>>,
    on_request: Condvar,
}

pub struct Mirror {
    pub url: String,
    state: Arc<State>,
}

impl Mirror {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(State::default());
        let mirror = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: state.clone(),
        };
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|stream| drop(state.answer(stream)))
        });
        mirror
    }

    pub fn serve(&self, path: &str, reply: Reply) {
        self.state
            .replies
            .lock()
            .unwrap()
            .insert(path.into(), reply);
    }

    /// Makes `archive` the latest release, and returns its listing.
    pub fn publish(&self, version: &str, archive: &[u8]) -> Value {
        let asset = json!({
            "name": agy_conform::running::download::asset_name().unwrap(),
            "browser_download_url": format!("{}/files/{version}", self.url),
            "digest": format!("sha256:{}", hex::encode(Sha256::digest(archive))),
        });
        let release =
            json!({"tag_name": version, "draft": false, "prerelease": false, "assets": [asset]});
        self.serve(&format!("/files/{version}"), Reply::ok(archive));
        self.serve(
            &format!("/releases/tags/{version}"),
            Reply::ok(release.to_string()),
        );
        self.serve("/releases/latest", Reply::ok(release.to_string()));
        release
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn downloads(&self) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.starts_with("GET /files/"))
            .count()
    }

    pub fn await_requests(&self, count: usize) {
        let requests = self.state.requests.lock().unwrap();
        let patience = std::time::Duration::from_secs(120);
        let (_requests, waited) = self
            .state
            .on_request
            .wait_timeout_while(requests, patience, |seen| seen.len() < count)
            .unwrap();
        assert!(!waited.timed_out());
    }
}

impl State {
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let lines = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n");
        let reply = self
            .replies
            .lock()
            .unwrap()
            .get(head.split(' ').nth(1).unwrap_or_default())
            .cloned();
        self.requests.lock().unwrap().push(head);
        self.on_request.notify_all();
        let mut send = |code: u16, headers: &str, length: u64, body: &[u8]| {
            write!(
                stream,
                "HTTP/1.1 {code} -\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
            )?;
            stream.write_all(body)
        };
        match reply.unwrap_or(Reply::status(404, "")) {
            Reply::Whole(code, headers, body) => send(code, &headers, body.len() as u64, &body),
            Reply::Cut(body) => send(200, "", body.len() as u64 + 1000, &body),
            Reply::Stall(length) => {
                send(200, "", length, &[]).and_then(|()| stream.peek(&mut [0]).map(drop))
            }
            Reply::HangUp => Ok(()),
        }
    }
}

/// Packs a binary as Google packs agy for this system.
pub fn pack(binary: &[u8]) -> Vec<u8> {
    if cfg!(windows) {
        let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        zip.start_file("antigravity.exe", stored).unwrap();
        zip.write_all(binary).unwrap();
        return zip.finish().unwrap().into_inner();
    }
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::none(),
    ));
    let mut header = tar::Header::new_gnu();
    header.set_size(binary.len() as u64);
    header.set_mode(0o755);
    tar.append_data(&mut header, "antigravity", binary).unwrap();
    tar.into_inner().unwrap().finish().unwrap()
}

pub fn packed_fake() -> &'static [u8] {
    static PACKED: LazyLock<Vec<u8>> =
        LazyLock::new(|| pack(&std::fs::read(crate::common::OWN_EXE).unwrap()));
    &PACKED
}
