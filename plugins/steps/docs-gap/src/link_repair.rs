//! Why a link is broken, and where it should lead instead.

use tidegate_analysis::change::Change;
use tidegate_markdown::{Link, split_target};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

pub struct Breakage {
    pub message: String,
    pub new_target: Option<String>,
}

/// The link leads to `missing`. `old_target` is where it led before the change, if anywhere.
pub fn no_file(change: &Change, page: &str, link: &Link, missing: &str, old_target: Option<&str>) -> Breakage {
    let Some(was) = old_target else {
        return Breakage { message: format!("This links to {missing}, which does not exist."), new_target: None };
    };
    let Some(now) = present_path(change, was) else {
        return Breakage { message: format!("This links to {was}, which was deleted."), new_target: None };
    };
    let message = if now == was {
        format!("This page moved, so its link to {was} now leads to {missing}.")
    } else {
        format!("This links to {was}, which moved to {now}.")
    };
    Breakage { message, new_target: Some(retargeted(page, &link.target, was, &now)) }
}

/// Where a file or folder is after the change. A folder is taken to have moved with any file in it.
fn present_path(change: &Change, old: &str) -> Option<String> {
    for file in &change.files {
        if let Some(old_path) = &file.diff.old_path
            && let Some(inside) = old_path.strip_prefix(old)
            && (inside.is_empty() || inside.starts_with('/'))
            && let Some(new) = file.path().strip_suffix(inside)
        {
            return Some(new.into());
        }
    }
    if repo::exists(Tree::Head, old) { Some(old.into()) } else { None }
}

/// A link to `now` in the style of one that led to `was`: from the root or not, with an extension or not.
fn retargeted(page: &str, target: &str, was: &str, now: &str) -> String {
    let (written, fragment) = split_target(target);
    let mut path = if written.starts_with('/') {
        let under_root = written.trim_matches('/').trim_end_matches(".html");
        let site_root = was.rsplit_once(under_root).map_or("", |(root, _)| root);
        format!("/{}", now.strip_prefix(site_root).unwrap_or(now))
    } else {
        let relative = paths::relative(paths::folder(page), now);
        if written.starts_with("./") && !relative.starts_with('.') { format!("./{relative}") } else { relative }
    };
    if paths::extension(written) != paths::extension(was) {
        if let Some(dot) = path.rfind('.') {
            path.truncate(dot);
        }
        if written.ends_with(".html") {
            path.push_str(".html");
        }
    }
    if written.ends_with('/') && !path.ends_with('/') {
        path.push('/');
    }
    path.replace(' ', "%20").replace('(', "%28").replace(')', "%29") + fragment
}

/// `old` and `new` are the anchors of the page's headings, before and after the change.
pub fn no_anchor(link: &Link, page: &str, anchor: &str, old: &[String], new: &[String]) -> Breakage {
    let Some(index) = old.iter().position(|known| known == anchor) else {
        return Breakage { message: format!("{page} has no heading or anchor `#{anchor}`."), new_target: None };
    };
    let is_reworded = old.len() == new.len() && !old.contains(&new[index]);
    if !is_reworded {
        return Breakage { message: format!("The heading `#{anchor}` of {page} was removed."), new_target: None };
    }
    let (path, _) = split_target(&link.target);
    let now = &new[index];
    Breakage {
        message: format!("The heading `#{anchor}` of {page} is now `#{now}`."),
        new_target: Some(format!("{path}#{now}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repaired_link_keeps_its_style() {
        for (written, wanted) in [
            ("cart.md#totals", "shop/my%20cart.md#totals"),
            ("./cart.md", "./shop/my%20cart.md"),
            ("cart", "shop/my%20cart"),
            ("cart.html", "shop/my%20cart.html"),
            ("/cart/", "/shop/my%20cart/"),
            ("/docs/cart.md", "/docs/shop/my%20cart.md"),
        ] {
            assert_eq!(retargeted("docs/index.md", written, "docs/cart.md", "docs/shop/my cart.md"), wanted);
        }
    }
}
