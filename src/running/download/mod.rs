//! Google's releases: found, downloaded, verified and kept in our cache. Nothing is installed.
//!
//! [`Downloader::choose`] turns the text after `release@` into releases, [`Downloader::announce`] says or refuses what
//! they would cost, and [`Downloader::fetch`] gives the binary of each.

mod archive;
mod cache;
mod catalogue;
mod http;
mod platform;

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use semver::Version;
use sha2::{Digest, Sha256};

use self::cache::Slot;
use self::catalogue::{Catalogue, Download, Published};
pub use self::platform::asset_name;
use crate::suite::scope::Range;
use crate::support::process::Scratch;

/// The largest archive, in bytes.
const ARCHIVE_LIMIT: u64 = 1 << 30;
/// How many releases one subject may download, unless [`MOST_DOWNLOADS_VARIABLE`] says otherwise.
const MOST_DOWNLOADS: usize = 20;
const MOST_DOWNLOADS_VARIABLE: &str = "AGY_CONFORM_MAX_DOWNLOADS";
/// A release takes 210 to 270 MB in the cache.
const GIGABYTES_PER_RELEASE: f64 = 0.25;

/// Where releases come from: GitHub, or the user's mirror.
pub struct Downloader {
    catalogue: Catalogue,
    asset: String,
}

/// A release that was asked for, and is not downloaded yet.
pub struct Release {
    pub version: Version,
    /// Known if finding the version took a request.
    published: Option<Published>,
}

impl Downloader {
    pub fn from_environment() -> Result<Self> {
        Ok(Self {
            catalogue: Catalogue::from_environment()?,
            asset: asset_name()?,
        })
    }

    /// Reads `latest`, `all`, a release, a list such as `1.2.14,1.3.3`, or a range. Exact releases need no network.
    pub fn choose(&self, text: &str) -> Result<Vec<Release>> {
        let names: Vec<_> = text.split(',').map(str::trim).collect();
        if names
            .iter()
            .all(|name| *name == "latest" || catalogue::version_of(name).is_some())
        {
            let one = |name: &str| match catalogue::version_of(name) {
                Some(version) => Ok(Release {
                    version,
                    published: None,
                }),
                None => self.catalogue.latest().map(Release::from),
            };
            return names.into_iter().map(one).collect();
        }
        let range = if text == "all" {
            Ok(Range::default())
        } else {
            text.parse::<Range>()
        };
        let range = range.map_err(|why| {
            anyhow!("release@ takes a release, a range, `latest` or `all`: {why}")
        })?;
        let mut found = self.catalogue.all()?;
        found.retain(|release| range.contains(&release.version) && release.has(&self.asset));
        found.sort_by(|a, b| a.version.cmp(&b.version));
        found.dedup_by(|a, b| a.version == b.version);
        ensure!(
            !found.is_empty(),
            "no published release in `{text}` has the file {}",
            self.asset
        );
        Ok(found.into_iter().map(Release::from).collect())
    }

    /// Says on stderr what fetching several releases will take, and refuses more than the user has agreed to.
    pub fn announce(&self, releases: &[Release]) -> Result<()> {
        let source = self.catalogue.cache_name();
        let mut missing = 0;
        for release in releases {
            missing += usize::from(!Slot::is_filled(&source, &release.version, &self.asset)?);
        }
        let most = match std::env::var(MOST_DOWNLOADS_VARIABLE) {
            Ok(text) => text
                .trim()
                .parse()
                .with_context(|| format!("{MOST_DOWNLOADS_VARIABLE} must be a number"))?,
            Err(_) => MOST_DOWNLOADS,
        };
        let gigabytes = missing as f64 * GIGABYTES_PER_RELEASE;
        let folder = cache::source_folder(&source)?;
        let cost = format!(
            "{missing} releases, which take about {gigabytes:.1} GB in {}",
            folder.display()
        );
        ensure!(
            missing <= most,
            "this would download {cost}; name fewer, or set {MOST_DOWNLOADS_VARIABLE}={missing}"
        );
        if missing > 1 {
            eprintln!("Downloading {cost}");
        }
        Ok(())
    }

    /// The path of the release's verified binary, which is downloaded unless the cache has it.
    pub fn fetch(&self, release: Release) -> Result<PathBuf> {
        let version = release.version.clone();
        self.fill_cache(release)
            .with_context(|| format!("cannot download agy {version}"))
    }

    fn fill_cache(&self, Release { version, published }: Release) -> Result<PathBuf> {
        let slot = Slot::lock(&self.catalogue.cache_name(), &version, &self.asset)?;
        let known = published
            .map(|release| release.download(&self.asset))
            .transpose()?;
        if let Some(binary) =
            slot.intact_binary(known.as_ref().map(|download| download.sha256.as_str()))
        {
            return Ok(binary);
        }
        let download = match known {
            Some(download) => download,
            None => self.catalogue.release(&version)?.download(&self.asset)?,
        };
        // However this process ends, the scratch folder goes, and only a whole release ever leaves it.
        let scratch = Scratch::create(&std::env::current_exe()?, false)?;
        let mut archive = self.receive(&download, &version, scratch.path())?;
        slot.fill(scratch.path(), &download.sha256, |binary| {
            archive::unpack(&self.asset, &mut archive, binary)
        })
    }

    /// The archive, in a file without a name, once its hash is the published one.
    fn receive(
        &self,
        download: &Download,
        version: &Version,
        folder: &Path,
    ) -> Result<std::fs::File> {
        let too_large = || {
            format!(
                "{} is over the limit of {} GiB",
                self.asset,
                ARCHIVE_LIMIT >> 30
            )
        };
        let body = self.catalogue.client().get(&download.url)?.body;
        let length = body.content_length();
        ensure!(
            length.is_none_or(|length| length <= ARCHIVE_LIMIT),
            too_large()
        );
        let bar = progress(length, version);
        let mut reader = bar.wrap_read(body.into_reader());
        let mut file = tempfile::tempfile_in(folder)?;
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; 256 << 10];
        let cut = || {
            format!(
                "the download of {} was cut off after {} bytes; try again",
                self.asset,
                bar.position()
            )
        };
        while let count @ 1.. = reader.read(&mut buffer).with_context(cut)? {
            ensure!(bar.position() <= ARCHIVE_LIMIT, too_large());
            hasher.update(&buffer[..count]);
            file.write_all(&buffer[..count])
                .with_context(|| format!("cannot write in {}", folder.display()))?;
        }
        let sha256 = hex::encode(hasher.finalize());
        ensure!(
            sha256 == download.sha256,
            "{} has the SHA-256 {sha256}, and the published one is {}; it was discarded",
            self.asset,
            download.sha256
        );
        file.rewind()?;
        Ok(file)
    }
}

impl From<Published> for Release {
    fn from(published: Published) -> Self {
        Self {
            version: published.version.clone(),
            published: Some(published),
        }
    }
}

/// Shown if stderr is a terminal, and cleared when it is dropped.
fn progress(length: Option<u64>, version: &Version) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}",
    );
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style.expect("the template is valid"))
        .with_message(format!("downloading agy {version}"))
}
