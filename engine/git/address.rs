//! Where a remote really is, behind git's `insteadOf` and ssh's host aliases.

use crate::git::Repo;
use crate::model::error::Result;
use crate::util::paths::shell_word;

/// The remote's addresses without any login: first where a push really goes, then as the user wrote it.
pub fn of_remote(repo: &Repo, remote: &str) -> Result<Vec<String>> {
    let written = repo.git().args(["config", &format!("remote.{remote}.url")]).text()?;
    let rewritten = repo.git().args(["remote", "get-url", "--push", "--", remote]).text()?;
    let mut addresses = [rewritten.clone(), written];
    if let Some(alias) = ssh_host(&rewritten)
        && let Some(real) = host_behind(repo, alias)
    {
        let start = alias.as_ptr() as usize - rewritten.as_ptr() as usize;
        addresses[0].replace_range(start..start + alias.len(), &real);
    }
    Ok(addresses.iter().map(|address| without_login(address)).collect())
}

pub fn without_login(url: &str) -> String {
    let login = url.split_once("://").and_then(|it| it.1.split('/').next()?.rsplit_once('@')).map(|it| it.0);
    login.map_or_else(|| url.into(), |login| url.replacen(&format!("{login}@"), "", 1))
}

/// The host in `ssh://user@host:port/path` or `user@host:path`.
fn ssh_host(url: &str) -> Option<&str> {
    let authority = match url.split_once("://") {
        Some((scheme, rest)) if scheme.contains("ssh") => rest.split('/').next()?,
        Some(_) => return None,
        None => url.split_once(':')?.0,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    (!host.contains('/') && !host.starts_with('-')).then_some(host)
}

/// `ssh -G` prints a host's settings and connects to nothing. git asks it the same way.
fn host_behind(repo: &Repo, alias: &str) -> Option<String> {
    let ssh = std::env::var("GIT_SSH_COMMAND")
        .or_else(|_| repo.git().args(["config", "core.sshCommand"]).text())
        .or_else(|_| std::env::var("GIT_SSH").map(|program| shell_word(&program)))
        .unwrap_or_else(|_| "ssh".into());
    let ask = repo.git().config(&format!("alias.tidegate-ssh=!{ssh} -G")).args(["tidegate-ssh", alias]);
    let settings = ask.tied_to_us().text().ok()?;
    settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(String::from)
}
