//! Repository paths as text.

/// Several times quicker than `rfind` on text as short as a path.
fn last(text: &str, mark: u8) -> Option<usize> {
    text.bytes().rposition(|byte| byte == mark)
}

/// Quicker than splitting at a `char`, for the same reason.
pub fn split(text: &str, mark: char) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split([mark])
}

pub fn name(path: &str) -> &str {
    last(path, b'/').map_or(path, |slash| &path[slash + 1..])
}

/// Empty at the root.
pub fn folder(path: &str) -> &str {
    last(path, b'/').map_or("", |slash| &path[..slash])
}

/// The name up to its first dot, a leading one aside.
pub fn stem(path: &str) -> &str {
    let name = name(path);
    name.bytes().skip(1).position(|byte| byte == b'.').map_or(name, |dot| &name[..=dot])
}

pub fn extension(path: &str) -> &str {
    let name = name(path);
    last(name, b'.').map_or("", |dot| &name[dot + 1..])
}

pub fn folders(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    split(folder(path), '/').filter(|part| !part.is_empty())
}

/// The folders that hold a path, innermost first and the root last.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

pub fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

/// Follows `.` and `..` from a folder. None if that leaves the repository.
pub fn resolve(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// How a file in `folder` refers to `target`.
pub fn relative(folder: &str, target: &str) -> String {
    let [from, to] = [folder, target].map(|path| path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    std::iter::repeat_n("..", from.len() - shared).chain(to[shared..].iter().copied()).collect::<Vec<_>>().join("/")
}

/// How many leading folders two paths share.
pub fn shared_depth(a: &str, b: &str) -> usize {
    folders(a).zip(folders(b)).take_while(|(a, b)| a == b).count()
}

/// What a module goes by: its stem, or its folder's name if it is that folder's entry file.
pub fn module_name(path: &str) -> &str {
    match stem(path) {
        "index" | "mod" | "__init__" | "lib" | "main" | "route" | "page" | "+page" | "README" => {
            folders(path).rfind(|folder| *folder != "src" && !folder.starts_with(['[', '('])).unwrap_or(stem(path))
        }
        stem => stem,
    }
}

/// A glob that matches exactly this path.
pub fn as_glob(path: &str) -> String {
    path.chars().flat_map(|c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_undoes_resolve() {
        for (from, to) in [("docs/a", "docs/b/c.md"), ("", "docs/c.md"), ("docs/a", "README.md"), ("docs", "docs/c.md")]
        {
            assert_eq!(resolve(from, &relative(from, to)).unwrap(), to);
        }
        assert_eq!(resolve("docs", "../../outside.md"), None);
    }
}
