//! Takes the one binary out of an archive. No name or link in an archive ever becomes a path.

use std::io::{self, Read, Seek, Write};

use anyhow::{Context, Result, bail, ensure};

/// The most that an archive may unpack to, in bytes.
const UNPACKED_LIMIT: u64 = 2 << 30;

pub fn unpack(name: &str, archive: impl Read + Seek, binary: &mut dyn Write) -> Result<()> {
    let unpacked = if name.ends_with(".zip") {
        from_zip(archive, binary)
    } else {
        from_tar(archive, binary)
    };
    unpacked.with_context(|| format!("cannot unpack {name}"))
}

fn from_tar(archive: impl Read, binary: &mut dyn Write) -> Result<()> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(archive).take(UNPACKED_LIMIT));
    for entry in archive.entries()? {
        let entry = entry?;
        if entry.header().entry_type().is_file() && is_agy(&entry.path_bytes()) {
            return copy(entry.size(), entry, binary);
        }
    }
    bail!(NO_BINARY)
}

fn from_zip(archive: impl Read + Seek, binary: &mut dyn Write) -> Result<()> {
    let mut archive = zip::ZipArchive::new(archive)?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        if entry.is_file() && is_agy(entry.name_raw()) {
            return copy(entry.size(), entry, binary);
        }
    }
    bail!(NO_BINARY)
}

const NO_BINARY: &str = "it holds no file named antigravity or agy";

fn is_agy(path: &[u8]) -> bool {
    let name = path
        .rsplit(|byte| b"/\\".contains(byte))
        .next()
        .unwrap_or(path);
    matches!(
        name.strip_suffix(b".exe").unwrap_or(name),
        b"antigravity" | b"agy"
    )
}

fn copy(size: u64, entry: impl Read, binary: &mut dyn Write) -> Result<()> {
    ensure!(
        size <= UNPACKED_LIMIT,
        "its binary is over the limit of {} GiB",
        UNPACKED_LIMIT >> 30
    );
    ensure!(
        io::copy(&mut entry.take(size + 1), binary)? == size,
        "its binary is not of the size that it states"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use rstest::rstest;

    use super::*;

    fn tarball(name: &str, kind: tar::EntryType, size: u64) -> Vec<u8> {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(header.as_bytes()).unwrap();
        gzip.write_all(&[b'x'; 512][..if size > 0 { 512 } else { 0 }])
            .unwrap();
        gzip.finish().unwrap()
    }

    fn unpacked(name: &str, archive: Vec<u8>) -> Result<Vec<u8>, String> {
        let mut binary = Vec::new();
        unpack(name, Cursor::new(archive), &mut binary)
            .map(|()| binary)
            .map_err(|error| format!("{error:#}"))
    }

    #[rstest]
    #[case("antigravity")]
    #[case("./bin/agy")]
    #[case("../../antigravity")]
    fn only_the_content_is_taken(#[case] name: &str) {
        assert_eq!(
            unpacked("a.tar.gz", tarball(name, tar::EntryType::Regular, 3)).unwrap(),
            b"xxx"
        );
    }

    #[rstest]
    #[case(tarball("README", tar::EntryType::Regular, 3), NO_BINARY)]
    #[case(tarball("antigravity", tar::EntryType::Symlink, 0), NO_BINARY)]
    #[case(tarball("antigravity", tar::EntryType::Regular, 3 << 30), "over the limit of 2 GiB")]
    #[case(
        tarball("antigravity", tar::EntryType::Regular, 4096),
        "cannot unpack a.tar.gz"
    )]
    #[case(b"<html>".to_vec(), "cannot unpack a.tar.gz")]
    fn anything_else_is_refused(#[case] archive: Vec<u8>, #[case] reason: &str) {
        let error = unpacked("a.tar.gz", archive).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }

    #[test]
    fn the_windows_archive_is_a_zip() {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in [("LICENSE", "terms"), ("antigravity.exe", "MZ")] {
            zip.start_file(name, zip::write::SimpleFileOptions::default())
                .unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        assert_eq!(
            unpacked("a.zip", zip.finish().unwrap().into_inner()).unwrap(),
            b"MZ"
        );
    }
}
