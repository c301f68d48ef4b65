//! Carrying named ports from a network namespace's loopback to the host's.
//!
//! Both sides see one folder, with a Unix socket for each port. The helper listens on the port and connects to the
//! socket, where the engine listens and connects to the host's port.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::model::error::{Context, Result};

/// It carries connections until it is dropped.
pub struct HostSide {
    folder: TempDir,
    _tasks: JoinSet<()>,
}

impl HostSide {
    /// Must be called on a thread of a run.
    pub(super) fn start(ports: &[u16]) -> io::Result<Self> {
        // A socket's path must be short, which the user's temporary folder may not be.
        let folder = tempfile::Builder::new().prefix("tidegate-").tempdir_in("/tmp")?;
        let mut tasks = JoinSet::new();
        for &port in ports {
            tasks.spawn(carry_to_host(UnixListener::bind(socket(folder.path(), port))?, port));
        }
        Ok(Self { folder, _tasks: tasks })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

async fn carry_to_host(listener: UnixListener, port: u16) {
    while let Ok((mut inside, _)) = listener.accept().await {
        tokio::spawn(async move {
            let addresses = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
            let mut host = TcpStream::connect(&addresses[..]).await?;
            host.set_nodelay(true)?;
            copy_bidirectional(&mut inside, &mut host).await
        });
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Forwarding {
    pub folder: PathBuf,
    pub ports: Vec<u16>,
}

/// The helper's side, with its ports bound.
pub(super) struct Listening(Runtime);

impl Forwarding {
    pub fn listen(self) -> Result<Listening> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        for port in self.ports {
            let first = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)));
            let first = first.with_context(|| format!("cannot listen on port {port}"))?;
            // The machine may have no IPv6.
            let second = runtime.block_on(TcpListener::bind((Ipv6Addr::LOCALHOST, port)));
            for listener in [first].into_iter().chain(second) {
                runtime.spawn(carry_to_socket(listener, socket(&self.folder, port)));
            }
        }
        Ok(Listening(runtime))
    }
}

impl Listening {
    pub fn serve_in_background(self) {
        std::thread::spawn(move || self.0.block_on(std::future::pending::<()>()));
    }
}

async fn carry_to_socket(listener: TcpListener, socket: PathBuf) {
    while let Ok((mut client, _)) = listener.accept().await {
        let socket = socket.clone();
        tokio::spawn(async move {
            client.set_nodelay(true)?;
            copy_bidirectional(&mut client, &mut UnixStream::connect(socket).await?).await
        });
    }
}

fn socket(folder: &Path, port: u16) -> PathBuf {
    folder.join(port.to_string())
}
