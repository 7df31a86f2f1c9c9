//! What has been published, by GitHub's release API or a mirror of it.

use anyhow::{Context, Result, bail};
use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use url::Url;

use super::http::{Client, NotFound, Token, shown};

const GITHUB: &str = "https://api.github.com/repos/google-antigravity/antigravity-cli";
const MIRROR_VARIABLE: &str = "AGY_CONFORM_MIRROR";
const MOST_PAGES: usize = 100;
/// The largest answer, in bytes.
const PAGE_LIMIT: u64 = 64 << 20;

pub struct Catalogue {
    base: Url,
    client: Client,
}

pub struct Published {
    pub version: Version,
    assets: Vec<Asset>,
    /// Where this was read, against which a mirror's relative addresses are resolved.
    page: Url,
}

pub struct Download {
    pub url: Url,
    pub sha256: String,
}

#[derive(Deserialize)]
struct ListedRelease {
    tag_name: String,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    prerelease: bool,
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    browser_download_url: String,
    digest: Option<String>,
}

pub fn version_of(tag: &str) -> Option<Version> {
    tag.strip_prefix('v').unwrap_or(tag).parse().ok()
}

impl Catalogue {
    pub fn from_environment() -> Result<Self> {
        let (base, token) = source(|name| std::env::var(name).ok())?;
        Ok(Self {
            base,
            client: Client::new(token),
        })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Keeps what a mirror served from ever being taken for Google's.
    pub fn cache_name(&self) -> String {
        match shown(&self.base).trim_end_matches('/') {
            GITHUB => "github".into(),
            mirror => format!("mirror-{}", hex::encode(&Sha256::digest(mirror)[..4])),
        }
    }

    pub fn latest(&self) -> Result<Published> {
        self.one(&["releases", "latest"])
            .context("cannot find the latest release")
    }

    pub fn release(&self, version: &Version) -> Result<Published> {
        self.one(&["releases", "tags", &version.to_string()])
            .map_err(|error| match error.is::<NotFound>() {
                true => error.context("there is no such release; try release@latest"),
                false => error,
            })
    }

    /// Every release but drafts and previews.
    pub fn all(&self) -> Result<Vec<Published>> {
        let mut url = self.address(&["releases"]);
        let mut all = Vec::new();
        url.query_pairs_mut().append_pair("per_page", "100");
        for _ in 0..MOST_PAGES {
            let (page, next) = self
                .read::<Vec<ListedRelease>>(&url)
                .context("cannot list the releases")?;
            let finished = page
                .into_iter()
                .filter(|listed| !listed.draft && !listed.prerelease);
            all.extend(finished.filter_map(|listed| listed.published(&url).ok()));
            let Some(next) = next else { return Ok(all) };
            url = next;
        }
        bail!(
            "the list of releases at {} goes on for over {MOST_PAGES} pages",
            shown(&self.base)
        )
    }

    fn one(&self, path: &[&str]) -> Result<Published> {
        let url = self.address(path);
        self.read::<ListedRelease>(&url)?.0.published(&url)
    }

    fn address(&self, path: &[&str]) -> Url {
        let mut url = self.base.clone();
        url.path_segments_mut()
            .expect("an HTTP address has a path")
            .pop_if_empty()
            .extend(path);
        url
    }

    /// A page, and the address of the next.
    fn read<T: DeserializeOwned>(&self, url: &Url) -> Result<(T, Option<Url>)> {
        let answer = self.client.get(url)?;
        let bytes = answer
            .body
            .into_with_config()
            .limit(PAGE_LIMIT)
            .read_to_vec();
        let page =
            serde_json::from_slice(&bytes.with_context(|| format!("cannot read {}", shown(url)))?);
        Ok((
            page.with_context(|| {
                format!(
                    "{} does not answer as GitHub's release API does",
                    shown(url)
                )
            })?,
            answer.next,
        ))
    }
}

/// The API's address, and the token for it. GitHub's token is never meant for a mirror.
fn source(variable: impl Fn(&str) -> Option<String>) -> Result<(Url, Option<Token>)> {
    let set = |name: &'static str| {
        Some((name, variable(name)?.trim().to_owned())).filter(|(_, text)| !text.is_empty())
    };
    let (base, secret) = match set(MIRROR_VARIABLE) {
        Some((_, mirror)) => (mirror, set("AGY_CONFORM_MIRROR_TOKEN")),
        None => (
            GITHUB.into(),
            set("GH_TOKEN").or_else(|| set("GITHUB_TOKEN")),
        ),
    };
    let base = Url::parse(&base)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let base = base.with_context(|| {
        format!("{MIRROR_VARIABLE} must be an address such as https://HOST/PATH")
    })?;
    let token = secret
        .map(|(name, secret)| Token::new(name, &secret, &base))
        .transpose()?;
    Ok((base, token))
}

impl ListedRelease {
    fn published(self, page: &Url) -> Result<Published> {
        let version = version_of(&self.tag_name)
            .with_context(|| format!("the tag {:?} is no version", self.tag_name))?;
        Ok(Published {
            version,
            assets: self.assets,
            page: page.clone(),
        })
    }
}

impl Published {
    pub fn has(&self, asset: &str) -> bool {
        self.assets.iter().any(|listed| listed.name == asset)
    }

    pub fn download(&self, name: &str) -> Result<Download> {
        let asset = self.assets.iter().find(|asset| asset.name == name);
        let asset =
            asset.with_context(|| format!("it has no file for this system, which needs {name}"))?;
        let sha256 = asset
            .digest
            .as_deref()
            .and_then(|digest| digest.strip_prefix("sha256:"));
        let sha256 = sha256.with_context(|| {
            format!("no SHA-256 is published for {name}, so it cannot be verified")
        })?;
        let url = self
            .page
            .join(&asset.browser_download_url)
            .with_context(|| format!("{name} has no valid address"))?;
        Ok(Download {
            url,
            sha256: sha256.to_ascii_lowercase(),
        })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://api.github.com/repositories/1/releases?page=2", true)]
    #[case(
        "https://github.com/google-antigravity/antigravity-cli/releases/download/1.3.3/a.zip",
        false
    )]
    #[case("http://api.github.com/", false)]
    #[case("https://api.github.com:8443/", false)]
    fn githubs_token_is_for_its_api_alone(#[case] url: Url, #[case] is_sent: bool) {
        let (base, token) =
            source(|name| (name == "GITHUB_TOKEN").then(|| "secret\n".into())).unwrap();
        assert_eq!(base.as_str(), GITHUB);
        assert_eq!(token.unwrap().is_for(&url), is_sent);
    }
}
