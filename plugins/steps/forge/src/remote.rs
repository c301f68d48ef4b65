//! Which forge a remote is on.

use tidegate_outputs::Push;

use crate::forges::{ForgeKind, KINDS, Project};

/// Each has the reason to show.
pub enum NoForge {
    Absent(String),
    /// There may well be one, behind an SSH alias that only the user can explain.
    UnknownAlias(String),
}

pub fn find_forge(push: &Push) -> Result<(&'static ForgeKind, Project), NoForge> {
    let projects: Vec<Project> = push.urls.iter().filter_map(|url| parse_address(url)).collect();
    let recognised = projects.iter().find(|project| kind_of_host(&project.host).is_some());
    let Some(project) = recognised.or(projects.first()) else {
        return Err(NoForge::Absent("the remote is a folder, so there is no forge".into()));
    };
    let host = api_host(&project.host);
    let kind = match &push.forge {
        Some(name) => configured_kind(name)?,
        None => kind_of_host(host).ok_or_else(|| unknown_host(host))?,
    };
    Ok((kind, Project { host: host.into(), path: project.path.clone() }))
}

fn configured_kind(name: &str) -> Result<&'static ForgeKind, NoForge> {
    let kind = KINDS.iter().find(|kind| kind.name == name);
    kind.ok_or_else(|| NoForge::Absent("`push.forge` says that there is no forge".into()))
}

fn kind_of_host(host: &str) -> Option<&'static ForgeKind> {
    KINDS.iter().find(|kind| host.contains(kind.name))
}

fn unknown_host(host: &str) -> NoForge {
    let is_alias = !host.contains(['.', ':']) && host != "localhost";
    if is_alias {
        return NoForge::UnknownAlias(format!(
            "ssh does not say which host `{host}` stands for\nhint: give it a HostName in ssh's settings, or set `push.forge`"
        ));
    }
    NoForge::Absent(format!("{host} is no known forge; if it is one, set `push.forge`"))
}

/// A public forge is also reached under names such as `ssh.github.com` or `github.com-work`, which serve no API.
fn api_host(host: &str) -> &str {
    let bare = host.trim_start_matches("altssh.").trim_start_matches("ssh.");
    for kind in KINDS {
        if let Some(rest) = bare.strip_prefix(kind.public_host)
            && (rest.is_empty() || rest.starts_with(['-', '_']))
        {
            return kind.public_host;
        }
    }
    host
}

/// None for a folder. A URL parser does not fit, since git also takes `user@host:path`, and unescaped characters.
fn parse_address(address: &str) -> Option<Project> {
    let Some((scheme, rest)) = address.split_once("://") else {
        let (authority, path) = address.split_once(':')?;
        if authority.contains('/') {
            return None;
        }
        return Some(project(without_user(authority), path));
    };
    if scheme == "file" {
        return None;
    }
    let (authority, path) = rest.split_once('/')?;
    let mut host = without_user(authority);
    // The port of SSH is not that of the API.
    if !scheme.starts_with("http") {
        host = host.split(':').next()?;
    }
    Some(project(host, path))
}

fn without_user(authority: &str) -> &str {
    authority.rsplit_once('@').map_or(authority, |(_user, host)| host)
}

fn project(host: &str, path: &str) -> Project {
    Project { host: host.into(), path: path.trim_matches('/').trim_end_matches(".git").into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_matched_to_its_forge() {
        let cases: &[(&[&str], Option<&str>, &str)] = &[
            (&["git@github.com-work:a/b.git"], None, "github at github.com"),
            (&["ssh://git@ssh.github.com:443/a/b"], None, "github at github.com"),
            (&["git@altssh.gitlab.com:a/b"], None, "gitlab at gitlab.com"),
            (&["https://github.company.test:8443/a/b"], None, "github at github.company.test:8443"),
            (&["git@mirror.test:a/b", "https://gitlab.com/a/b"], None, "gitlab at gitlab.com"),
            (&["git@code.test:a/b"], Some("gitlab"), "gitlab at code.test"),
            (&["git@github.com:a/b"], Some("none"), "absent"),
            (&["git@code.test:a/b"], None, "absent"),
            (&["/srv/github/a.git"], Some("github"), "absent"),
            (&["work:a/b"], None, "unknown alias"),
        ];
        for (urls, forge, expected) in cases {
            let urls = urls.iter().map(|url| url.to_string()).collect();
            let push = Push { urls, forge: forge.map(String::from), ..Push::default() };
            let found = match find_forge(&push) {
                Ok((kind, project)) => format!("{} at {}", kind.name, project.host),
                Err(NoForge::Absent(_)) => "absent".into(),
                Err(NoForge::UnknownAlias(_)) => "unknown alias".into(),
            };
            assert_eq!(found, *expected, "{:?}", push.urls);
        }
    }

    #[test]
    fn each_form_of_address_gives_the_same_project() {
        for url in ["git@host.test:a/b.git", "ssh://git@host.test:2222/a/b", "https://me:pw@host.test/a/b.git/"] {
            assert_eq!(parse_address(url), Some(Project { host: "host.test".into(), path: "a/b".into() }), "{url}");
        }
        for folder in ["../a:b.git", "/srv/github/a.git", "file:///a/b"] {
            assert_eq!(parse_address(folder), None, "{folder}");
        }
    }
}
