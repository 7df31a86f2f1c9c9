//! The releases that the fake knows, and how the command line names them.
//!
//! [`choose`] reads what follows `fake@` or `--as`.

use anyhow::{Result, anyhow, bail};
pub use fake_agy::{UndatedChange, releases as all, undated_changes};
use semver::Version;

use crate::suite::scope::Range;

/// Reads `latest`, `all`, `distinct`, a release, a list such as `1.2.14,1.3.3`, or a range.
pub fn choose(text: &str) -> Result<Vec<Version>> {
    let known = all();
    let [oldest, .., newest] = &known[..] else {
        bail!("the fake knows no releases")
    };
    let cure = format!(
        "it knows {oldest} to {newest}; name one of them, a range, `latest`, `distinct` or `all`"
    );
    let one = |name: &str| {
        if name.trim() == "latest" {
            Some(newest.clone())
        } else {
            name.trim().parse().ok()
        }
    };
    if text == "all" {
        Ok(known)
    } else if text == "distinct" {
        Ok(fake_agy::distinct_releases())
    } else if let Some(listed) = text.split(',').map(one).collect::<Option<Vec<Version>>>() {
        match listed.iter().find(|version| !known.contains(version)) {
            Some(unknown) => bail!("the fake has no release {unknown}: {cure}"),
            None => Ok(listed),
        }
    } else {
        let range: Range = text
            .parse()
            .map_err(|_| anyhow!("the fake has no release `{text}`: {cure}"))?;
        let chosen: Vec<_> = known
            .iter()
            .filter(|version| range.contains(version))
            .cloned()
            .collect();
        if chosen.is_empty() {
            bail!("the fake has no release in `{text}`: {cure}")
        } else {
            Ok(chosen)
        }
    }
}
