//! Which forge a remote is on.

use crate::github::GitHub;
use crate::gitlab::GitLab;
use crate::{Forge, Push};

/// The hosts of the public forges, which are also reached as `ssh.github.com` or `github.com-work`.
const PUBLIC_HOSTS: [&str; 2] = ["github.com", "gitlab.com"];

pub enum NoForge {
    NotOne(String),
    /// It may well be one, under a name that only the user knows.
    UnknownAlias(String),
}

pub fn forge(push: &Push) -> Result<Box<dyn Forge>, NoForge> {
    let places: Vec<(&str, &str)> = push.urls.iter().filter_map(|url| host_and_path(url)).collect();
    let recognised = places.iter().find(|(host, _)| forge_named_in(host).is_some());
    let Some(&(host, path)) = recognised.or(places.first()) else {
        return Err(NoForge::NotOne("the remote is a folder, so there is no forge".into()));
    };
    let (host, path) = (api_host(host).to_string(), path.to_string());
    match push.forge.as_deref().or(forge_named_in(&host)) {
        Some("github") => Ok(Box::new(GitHub { host, path })),
        Some("gitlab") => Ok(Box::new(GitLab { host, path })),
        Some(_) => Err(NoForge::NotOne("`push.forge` says that there is no forge".into())),
        None if !host.contains(['.', ':']) && host != "localhost" => Err(NoForge::UnknownAlias(format!(
            "ssh does not say which host `{host}` stands for\nhint: give it a HostName in ssh's settings, or set `push.forge`"
        ))),
        None => Err(NoForge::NotOne(format!("{host} is no known forge; if it is one, set `push.forge`"))),
    }
}

fn forge_named_in(host: &str) -> Option<&'static str> {
    ["github", "gitlab"].into_iter().find(|name| host.contains(name))
}

fn api_host(host: &str) -> &str {
    let bare = host.trim_start_matches("altssh.").trim_start_matches("ssh.");
    let is_name_for =
        |public: &&str| bare.strip_prefix(*public).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']));
    PUBLIC_HOSTS.into_iter().find(is_name_for).unwrap_or(host)
}

fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (host, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((scheme, rest)) => {
            let (authority, path) = rest.split_once('/')?;
            let host = authority.rsplit('@').next()?;
            // The port of SSH is not that of the API.
            (if scheme.starts_with("http") { host } else { host.split(':').next()? }, path)
        }
        None => url
            .split_once(':')
            .filter(|it| !it.0.contains('/'))
            .and_then(|it| Some((it.0.rsplit('@').next()?, it.1)))?,
    };
    Some((host, path.trim_matches('/').trim_end_matches(".git")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_names_of_a_public_forge_give_its_host() {
        assert_eq!(["github.com-work", "ssh.github.com"].map(api_host), ["github.com"; 2]);
        assert_eq!(api_host("github.company.test"), "github.company.test");
    }

    #[test]
    fn each_form_of_address_gives_the_same_project() {
        for url in ["git@host.test:a/b.git", "ssh://git@host.test:2222/a/b", "https://me:pw@host.test/a/b.git/"] {
            assert_eq!(host_and_path(url), Some(("host.test", "a/b")), "{url}");
        }
        assert!(["../a:b.git", "/srv/github/a.git", "file:///a/b"].into_iter().all(|it| host_and_path(it).is_none()));
    }
}
