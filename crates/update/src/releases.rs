//! A repository's releases on GitHub, as cargo-dist lays them out.

use std::sync::Arc;
use std::time::Duration;

use semver::Version;
use serde::Deserialize;
use session_core::Env;
use sha2::{Digest, Sha256};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::receipt::Repository;
use crate::{APP, Error, Result, archive};

/// Names a mirror, as it does for the install script.
const MIRROR: &str = "SEGUE_CLI_INSTALLER_GITHUB_BASE_URL";

/// One published version.
#[derive(Debug)]
pub struct Release {
    /// The version number.
    pub version: Version,
    tag: String,
    files: Vec<String>,
}

#[derive(Deserialize)]
struct Manifest {
    announcement_tag: String,
    releases: Vec<App>,
}

#[derive(Deserialize)]
struct App {
    app_name: String,
    app_version: Version,
    artifacts: Vec<String>,
}

#[derive(Debug)]
pub struct Releases {
    address: String,
    client: ureq::Agent,
}

impl Releases {
    pub fn new(env: &Env, Repository { owner, name }: &Repository) -> Result<Self> {
        let site = env.var(MIRROR).unwrap_or("https://github.com").trim_end_matches('/');
        // The checksum comes the same way as the program, so the way itself must be safe.
        let is_loopback = match site.parse::<Uri>() {
            Ok(site) if matches!(site.host(), Some("127.0.0.1" | "[::1]" | "localhost")) => true,
            Ok(site) if site.scheme_str() == Some("https") => false,
            _ => return Err(Error::Insecure { variable: MIRROR, address: site.into() }),
        };
        #[allow(deprecated, reason = "a public file needs no post-quantum key exchange")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .https_only(!is_loopback)
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .unversioned_rustls_crypto_provider(crypto)
                    .build(),
            )
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_recv_response(Some(Duration::from_secs(30)))
            .timeout_global(Some(Duration::from_secs(600)));
        Ok(Self { address: format!("{site}/{owner}/{name}/releases"), client: config.build().into() })
    }

    pub fn newest(&self) -> Result<Release> {
        let address = format!("{}/latest/download/dist-manifest.json", self.address);
        let unreadable = |cause| Error::Fetch { address: address.clone(), cause };
        let manifest: Manifest = serde_json::from_slice(&self.get(&address)?)
            .map_err(|error| unreadable(format!("it is no release's manifest ({error})")))?;
        let app = manifest.releases.into_iter().find(|app| app.app_name == APP);
        let app = app.ok_or_else(|| unreadable(format!("it does not list {APP}")))?;
        Ok(Release { version: app.app_version, tag: manifest.announcement_tag, files: app.artifacts })
    }

    /// The archive for this platform, with its checksum verified.
    pub fn download(&self, release: &Release) -> Result<Vec<u8>> {
        let name = format!("{APP}-{}.{}", target_triple::TARGET, archive::EXTENSION);
        if !release.files.contains(&name) {
            let cause = format!("it has no build for {}", target_triple::TARGET);
            return Err(Error::Unusable { version: release.version.clone(), cause });
        }
        let address = format!("{}/download/{}/{name}", self.address, release.tag);
        let (published, bytes) = (self.get(&format!("{address}.sha256"))?, self.get(&address)?);
        let is_intact = published.starts_with(format!("{:x}", Sha256::digest(&bytes)).as_bytes());
        if is_intact { Ok(bytes) } else { Err(Error::Checksum { address }) }
    }

    fn get(&self, address: &str) -> Result<Vec<u8>> {
        let response = self.client.get(address).call();
        response
            .and_then(|mut response| {
                response.body_mut().with_config().limit(archive::MOST_BYTES).read_to_vec()
            })
            .map_err(|error| Error::Fetch { address: address.into(), cause: error.to_string() })
    }
}
