//! Runs and what was learned from them, in SQLite under the git directory.

mod liveness;
mod memory;
mod runs;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode};

use crate::git::Repo;
pub use liveness::Liveness;
pub use runs::Flag;

/// Each brings the store from the version that is its index to the next.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("migration-2.sql")];
const FILE: &str = "store.sqlite";

pub struct Store {
    connection: Mutex<Connection>,
    pub folder: PathBuf,
}

impl Store {
    pub fn open(repo: &Repo) -> Result<Arc<Self>> {
        let folder = repo.state_dir();
        let path = folder.join(FILE);
        let opened = std::fs::create_dir_all(&folder).map_err(Into::into).and_then(|()| connect_or_set_aside(&path));
        let connection = opened.with_context(|| format!("cannot open the run store {}", path.display()))?;
        Ok(Arc::new(Self { connection: Mutex::new(connection), folder }))
    }

    pub fn run_folder(&self, id: &str) -> PathBuf {
        self.folder.join("runs").join(id)
    }
}

fn connect_or_set_aside(path: &Path) -> Result<Connection> {
    // SQLite does not wait its turn to switch a new file to WAL.
    let turn = std::fs::File::create(path.with_extension("lock"))?;
    turn.lock()?;
    let damaged = |error: &anyhow::Error| {
        let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
        matches!(code, Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
    };
    match connect(path) {
        Err(error) if damaged(&error) => {
            let aside = format!("{}.damaged-{}", path.display(), crate::run::events::now_ms());
            std::fs::rename(path, &aside)?;
            for companion in ["-wal", "-shm"] {
                let _ = std::fs::rename(format!("{}{companion}", path.display()), format!("{aside}{companion}"));
            }
            eprintln!("warning: the run store was damaged ({error}); it is kept as {aside}, and a new one is started");
            connect(path)
        }
        connected => connected,
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    // A checkpoint waits for the disk, which would cost every short run more than its work.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let version = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    if version > MIGRATIONS.len() {
        bail!(
            "it has format {version}, from a newer tidegate; this one knows up to {}\nhint: upgrade tidegate",
            MIGRATIONS.len()
        );
    }
    if version < MIGRATIONS.len() {
        connection.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = connection.transaction()?;
        MIGRATIONS[version..].iter().try_for_each(|migration| transaction.execute_batch(migration))?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        transaction.commit()?;
    }
    connection
        .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 400; SELECT 1 FROM runs LIMIT 1")?;
    Ok(connection)
}
