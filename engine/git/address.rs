//! Where a remote really is, behind git's `insteadOf` and ssh's host aliases.
//!
//! A URL parser is of no use here: it refuses `user@host:path`, and rewrites an address that must stay as written.

use std::ops::Range;

use super::Repo;
use crate::model::error::Result;
use crate::util::paths::shell_word;

/// The remote's addresses without any login: first where a push really goes, then as the user wrote it.
pub fn of_remote(repo: &Repo, remote: &str) -> Result<Vec<String>> {
    let written = repo.git().args(["config", &format!("remote.{remote}.url")]).text()?;
    let mut real = repo.git().args(["remote", "get-url", "--push", "--", remote]).text()?;
    if let Some(alias) = ssh_host_range(&real)
        && let Some(host) = host_behind(repo, &real[alias.clone()])
    {
        real.replace_range(alias, &host);
    }
    Ok(vec![without_login(&real), without_login(&written)])
}

pub fn without_login(url: &str) -> String {
    match login(url) {
        Some(login) => url.replacen(&format!("{login}@"), "", 1),
        None => url.into(),
    }
}

fn login(url: &str) -> Option<&str> {
    let (_scheme, rest) = url.split_once("://")?;
    let (login, _host) = rest.split('/').next()?.rsplit_once('@')?;
    Some(login)
}

/// Where the host is in `ssh://user@host:port/path` or `user@host:path`.
fn ssh_host_range(url: &str) -> Option<Range<usize>> {
    let (authority_start, authority) = match url.split_once("://") {
        Some((scheme, rest)) if scheme.contains("ssh") => (url.len() - rest.len(), rest.split('/').next()?),
        Some(_) => return None,
        None => (0, &url[..url.find(':')?]),
    };
    let login_length = authority.rfind('@').map_or(0, |offset| offset + 1);
    let host = authority[login_length..].split(':').next()?;
    // The first is a local path, and ssh would take the second for an option.
    if host.contains('/') || host.starts_with('-') {
        return None;
    }
    let start = authority_start + login_length;
    Some(start..start + host.len())
}

/// `ssh -G` prints a host's settings and connects to nothing. git asks it the same way.
fn host_behind(repo: &Repo, alias: &str) -> Option<String> {
    let ssh = ssh_command(repo);
    let ask = repo.git().config(&format!("alias.tidegate-ssh=!{ssh} -G")).args(["tidegate-ssh", alias]);
    let settings = ask.tied_to_us().text().ok()?;
    settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(String::from)
}

/// The one that git would use.
fn ssh_command(repo: &Repo) -> String {
    if let Ok(command) = std::env::var("GIT_SSH_COMMAND") {
        return command;
    }
    if let Ok(command) = repo.git().args(["config", "core.sshCommand"]).text() {
        return command;
    }
    match std::env::var("GIT_SSH") {
        Ok(program) => shell_word(&program),
        Err(_) => "ssh".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_dropped_and_the_rest_stays_as_written() {
        let cases = [
            ("https://me:p@ss@Example.invalid:443/a/b.git", "https://Example.invalid:443/a/b.git"),
            ("https://example.invalid/a@b", "https://example.invalid/a@b"),
            ("ssh://git@example.invalid/a", "ssh://example.invalid/a"),
            ("git@example.invalid:a/b", "git@example.invalid:a/b"),
        ];
        for (url, expected) in cases {
            assert_eq!(without_login(url), expected);
        }
    }

    #[test]
    fn only_an_ssh_address_has_a_host_to_look_up() {
        let cases = [
            ("ssh://git@work:2222/a/b", Some("work")),
            ("git+ssh://work/a@b", Some("work")),
            ("git@work:a/b", Some("work")),
            ("work:a/b", Some("work")),
            ("https://work/a/b", None),
            ("../a:b", None),
            ("/srv/a.git", None),
            ("-v:a", None),
        ];
        for (url, expected) in cases {
            assert_eq!(ssh_host_range(url).map(|range| &url[range]), expected, "{url}");
        }
    }
}
