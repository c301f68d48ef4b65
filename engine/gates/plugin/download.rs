//! Downloading a step from a URL or an OCI registry, and keeping it by its digest.

use std::io::Cursor;
use std::net::IpAddr;
use std::time::Duration;

use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::manifest::OciDescriptor;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::Url;

use crate::files::replace_file;
use crate::gates::tls;
use crate::model::error::{Context, Result, bail, ensure};
use crate::pipeline::component::{self, MAX_BYTES};
use crate::util::sha256;

const OCI: &str = "oci://";
const PATIENCE: Duration = Duration::from_secs(60);

pub fn keep(bytes: &[u8]) -> Result<()> {
    replace_file(&component::kept_file(&sha256(bytes))?, bytes)
}

/// With a `pin`, only that content is accepted.
pub fn download(source: &str, pin: Option<&str>) -> Result<Vec<u8>> {
    tls::prepare();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bytes = match source.strip_prefix(OCI) {
        Some(reference) => runtime.block_on(from_registry(reference, pin)),
        None => runtime.block_on(from_url(source)),
    };
    let bytes = bytes.with_context(|| format!("cannot download {source}"))?;
    let digest = sha256(&bytes);
    ensure!(
        pin.is_none_or(|pin| pin.eq_ignore_ascii_case(&digest)),
        "{source} has changed since it was pinned: its sha256 is now {digest}"
    );
    Ok(bytes)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

async fn from_url(source: &str) -> Result<Vec<u8>> {
    let url = Url::parse(source)?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "the URL holds credentials, which would be committed with the pipeline"
    );
    let is_local = is_loopback(&url);
    let is_supported = url.scheme() == "https" || (url.scheme() == "http" && is_local);
    ensure!(is_supported, "only https:// and {OCI} are supported");
    let client =
        reqwest::Client::builder().https_only(!is_local).connect_timeout(PATIENCE).read_timeout(PATIENCE).build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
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
        Some(pin) => {
            client.auth(&reference, &auth, RegistryOperation::Pull).await?;
            // The pinned blob itself, wherever the tag points by now.
            format!("sha256:{pin}")
        }
        None => {
            let (manifest, _digest) = client.pull_image_manifest(&reference, &auth).await?;
            wasm_layer(&manifest.layers)?.digest.clone()
        }
    };
    // A buffer that cannot grow keeps the download within the limit.
    let mut buffer = Cursor::new(vec![0; MAX_BYTES].into_boxed_slice());
    client.pull_blob(&reference, digest.as_str(), &mut buffer).await?;
    Ok(buffer.get_ref()[..buffer.position() as usize].into())
}

/// The layer that says it is WASM, or else the only one.
fn wasm_layer(layers: &[OciDescriptor]) -> Result<&OciDescriptor> {
    if let Some(layer) = layers.iter().find(|layer| layer.media_type.contains("wasm")) {
        return Ok(layer);
    }
    let [only] = layers else { bail!("it has {} layers, and none is of type application/wasm", layers.len()) };
    Ok(only)
}

/// `TIDEGATE_REGISTRY_AUTH` is `REGISTRY=USER:PASSWORD`.
/// It names its registry, so that a pipeline cannot have it sent to another.
fn credentials(registry: &str) -> RegistryAuth {
    if let Ok(setting) = std::env::var("TIDEGATE_REGISTRY_AUTH")
        && let Some(login) = setting.strip_prefix(&format!("{registry}="))
        && let Some((user, password)) = login.split_once(':')
    {
        return RegistryAuth::Basic(user.into(), password.into());
    }
    RegistryAuth::Anonymous
}
