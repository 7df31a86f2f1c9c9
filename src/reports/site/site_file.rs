//! A finished file of the site, while it waits to be published.
//!
//! Nothing is written until every file is made, and hundreds of releases make hundreds of megabytes. So a file is
//! held compressed.

use std::io::{self, Read};

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use sha2::{Digest, Sha256};

pub struct SiteFile {
    compressed: Box<[u8]>,
    /// Of the content, in hexadecimal.
    pub sha256: String,
}

impl SiteFile {
    pub fn new(content: &str) -> Self {
        let mut compressed = Vec::new();
        DeflateEncoder::new(content.as_bytes(), Compression::fast())
            .read_to_end(&mut compressed)
            .expect("memory can be read");
        Self {
            compressed: compressed.into(),
            sha256: hex::encode(Sha256::digest(content)),
        }
    }

    pub fn content(&self) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        DeflateDecoder::new(&*self.compressed).read_to_end(&mut content)?;
        Ok(content)
    }
}
