//! Paths as reports write them, on any system. Nothing here looks at the disk.

use itertools::Itertools;

/// A path with `/`, a capital drive letter, and no `.`, inner `..` or URL scheme.
pub fn normalize(path: &str) -> String {
    let path = match path.strip_prefix("file://") {
        Some(url) => percent_encoding::percent_decode_str(url).decode_utf8_lossy(),
        None => path.into(),
    };
    let mut names = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let mut normal = names.join("/");
    if has_drive(&normal) {
        normal[..1].make_ascii_uppercase();
    } else if path.starts_with(['/', '\\']) {
        normal.insert(0, '/');
    }
    normal
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

pub fn is_absolute(normal: &str) -> bool {
    normal.starts_with('/') || has_drive(normal)
}

/// Where `path` leads from `folder`.
pub fn join(folder: &str, path: &str) -> String {
    let path = normalize(path);
    if folder.is_empty() || is_absolute(&path) { path } else { normalize(&format!("{folder}/{path}")) }
}

pub fn parent(normal: &str) -> &str {
    normal.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders above a relative path, nearest first and ending with the empty one.
pub fn folders_above(normal: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(normal)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

pub fn file_name(normal: &str) -> &str {
    normal.rsplit_once('/').map_or(normal, |(_, name)| name)
}

/// The relative paths that `normal` ends in, longest first.
pub fn endings(normal: &str) -> impl Iterator<Item = &str> {
    let starts = std::iter::once(0).chain(normal.match_indices('/').map(|(at, _)| at + 1));
    starts.map(|start| &normal[start..]).filter(|ending| !is_absolute(ending) && !ending.starts_with("../"))
}

/// What to call a file that the checkout lacks: as much of its path as cannot lead out of the workspace.
pub fn inside(recorded: &str) -> Option<String> {
    endings(&crate::text::clean(&normalize(recorded))).next().filter(|path| !matches!(*path, "" | "..")).map(Into::into)
}

pub fn is_dependency(normal: &str) -> bool {
    normal.starts_with("node:")
        || normal.split('/').any(|name| matches!(name, "node_modules" | "site-packages" | "dist-packages" | "gems"))
}

/// The way from `folder` to `path`.
pub fn relative_to(folder: &str, path: &str) -> String {
    let shared = folder.split('/').zip(path.split('/')).take_while(|(ours, theirs)| ours == theirs).count();
    folder.split('/').skip(shared).map(|_| "..").chain(path.split('/').skip(shared)).join("/")
}
