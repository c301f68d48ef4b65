//! Which forge a remote is on.

use crate::github::GitHub;
use crate::gitlab::GitLab;
use crate::{Forge, Push};

/// An error says why there is none.
pub fn forge(push: &Push) -> Result<Box<dyn Forge>, String> {
    let (host, path) = host_and_path(&push.url).ok_or("the remote is a folder, so there is no forge")?;
    let by_host = ["github", "gitlab"].into_iter().find(|name| host.contains(name));
    let (host, path) = (host.into(), path.into());
    match push.forge.as_deref().or(by_host) {
        Some("github") => Ok(Box::new(GitHub { host, path })),
        Some("gitlab") => Ok(Box::new(GitLab { host, path })),
        Some(_) => Err("`push.forge` says that there is no forge".into()),
        None => Err(format!("{host} is no known forge; if it is one, set `push.forge`")),
    }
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
    fn each_form_of_address_gives_the_same_project() {
        for url in ["git@host.test:a/b.git", "ssh://git@host.test:2222/a/b", "https://me:pw@host.test/a/b.git/"] {
            assert_eq!(host_and_path(url), Some(("host.test", "a/b")), "{url}");
        }
        assert!(["../a:b.git", "/srv/github/a.git", "file:///a/b"].into_iter().all(|it| host_and_path(it).is_none()));
    }
}
