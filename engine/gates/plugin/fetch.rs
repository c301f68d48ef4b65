//! Downloading a step from a URL or an OCI registry, and keeping it by its digest.

use std::time::Duration;

use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::Url;

use crate::files::replace_file;
use crate::model::error::{Context, Result, bail, ensure};
use crate::pipeline::component::{self, MAX_BYTES};

const OCI: &str = "oci://";
const PATIENCE: Duration = Duration::from_secs(60);

pub fn keep(bytes: &[u8]) -> Result<()> {
    replace_file(&component::kept_file(&crate::util::sha256(bytes))?, bytes)
}

/// With a `pin`, only that content is accepted.
pub fn download(source: &str, pin: Option<&str>) -> Result<Vec<u8>> {
    crate::gates::tls::prepare();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bytes = match source.strip_prefix(OCI) {
        Some(reference) => runtime.block_on(from_registry(reference, pin)),
        None => runtime.block_on(from_url(source)),
    };
    let bytes = bytes.with_context(|| format!("cannot download {source}"))?;
    let digest = crate::util::sha256(&bytes);
    ensure!(
        pin.is_none_or(|pin| pin.eq_ignore_ascii_case(&digest)),
        "{source} has changed since it was pinned: its sha256 is now {digest}"
    );
    Ok(bytes)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

async fn from_url(source: &str) -> Result<Vec<u8>> {
    let url = Url::parse(source)?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "the URL holds credentials, which would be committed with the pipeline"
    );
    let client =
        reqwest::Client::builder().https_only(!is_loopback(&url)).connect_timeout(PATIENCE).read_timeout(PATIENCE);
    ensure!(
        url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url),
        "only https:// and {OCI} are supported"
    );
    let mut response = client.build()?.get(url).send().await?.error_for_status()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend(chunk);
        ensure!(bytes.len() <= MAX_BYTES, "it is larger than the limit of {} MiB", MAX_BYTES >> 20);
    }
    Ok(bytes)
}

async fn from_registry(reference: &str, pin: Option<&str>) -> Result<Vec<u8>> {
    let reference: Reference = reference.parse()?;
    let is_local = is_loopback(&Url::parse(&format!("http://{}", reference.registry()))?);
    let protocol =
        if is_local { ClientProtocol::HttpsExcept(vec![reference.registry().into()]) } else { ClientProtocol::Https };
    let client = Client::try_from(ClientConfig {
        protocol,
        connect_timeout: Some(PATIENCE),
        read_timeout: Some(PATIENCE),
        ..Default::default()
    })?;
    let auth = credentials(reference.registry());
    let digest = match pin {
        // The blob itself, wherever the tag points by now.
        Some(pin) => client.auth(&reference, &auth, RegistryOperation::Pull).await.map(|_| format!("sha256:{pin}"))?,
        None => {
            let layers = client.pull_image_manifest(&reference, &auth).await?.0.layers;
            match (layers.iter().find(|layer| layer.media_type.contains("wasm")), &layers[..]) {
                (Some(layer), _) | (None, [layer]) => layer.digest.clone(),
                _ => bail!("it has {} layers, and none is of type application/wasm", layers.len()),
            }
        }
    };
    let mut buffer = std::io::Cursor::new(vec![0; MAX_BYTES].into_boxed_slice());
    client.pull_blob(&reference, digest.as_str(), &mut buffer).await?;
    Ok(buffer.get_ref()[..buffer.position() as usize].into())
}

/// `TIDEGATE_REGISTRY_AUTH` is `REGISTRY=USER:PASSWORD`. It names its registry, so that a pipeline cannot send it to another.
fn credentials(registry: &str) -> RegistryAuth {
    let setting = std::env::var("TIDEGATE_REGISTRY_AUTH").unwrap_or_default();
    let login = setting.strip_prefix(registry).and_then(|rest| rest.strip_prefix('=')?.split_once(':'));
    login.map_or(RegistryAuth::Anonymous, |(user, password)| RegistryAuth::Basic(user.into(), password.into()))
}
