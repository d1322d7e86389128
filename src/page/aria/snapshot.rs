//! Reads the ARIA snapshots that Playwright attaches to failures as `error-context`.

use anyhow::{Context, Result, ensure};

use super::name::{is_named_by_content, lends_content};
use super::role::known_role;
use crate::locator::string_from_source;
use crate::page::builder::{Builder, DocumentInfo, MAX_DEPTH};
use crate::page::dom::{ElementId, Page};
use crate::page::forms::VALUE_ATTRIBUTE;
use crate::page::text::normalize_whitespace;

impl Page {
    /// Reads the Markdown of an `error-context` attachment, or the YAML of an ARIA snapshot.
    pub fn from_aria(context: &str) -> Result<Self> {
        let lines =
            snapshot_lines(context.trim_start_matches('\u{feff}')).context("it holds no snapshot of the page")?;
        let mut entries = lines.iter().filter_map(|line| entry(line)).peekable();
        let root = Entry { role: "generic".into(), children: children(&mut entries, None, 0)?, ..Entry::default() };
        ensure!(!root.children.is_empty(), "its snapshot of the page is empty");

        let mut builder = Builder::new("data-testid", &|_| None);
        let mut known = Vec::new();
        builder.open_document(DocumentInfo::default())?;
        build(&root, &mut builder, &mut known)?;
        let mut page = builder.finish();
        page.has_dom = false;
        for (element, role, name) in known {
            page.derived[element.index()].role = role.into();
            page.derived[element.index()].name = name.into_boxed_str().into();
        }
        Ok(page)
    }
}

/// The last YAML block before the test's source: the page's snapshot follows that of a failed assertion.
fn snapshot_lines(context: &str) -> Option<Vec<&str>> {
    let lines: Vec<&str> = context.lines().take_while(|line| *line != "# Test source").collect();
    if context.trim_start().starts_with("- ") {
        return Some(lines);
    }
    let start = lines.iter().rposition(|line| *line == "```yaml")? + 1;
    // An assertion that found a visible element attaches only that element.
    let says = |words: &str| lines[..start].iter().any(|line| line.contains(words));
    let is_missing = says("element(s) not found") || says("unexpected value \"hidden\"");
    if says("locator resolved to <") && !is_missing && !lines[..start].contains(&"# Page snapshot") {
        return None;
    }
    Some(lines[start..].iter().copied().take_while(|line| !line.starts_with("```")).collect())
}

/// One line, such as `- heading "Basket" [level=1]: text`, with the lines below it.
#[derive(Default)]
struct Entry {
    indent: usize,
    /// Also `text`, or a property such as `/url`.
    role: String,
    name: String,
    states: Vec<(String, String)>,
    value: String,
    children: Vec<Entry>,
}

fn entry(line: &str) -> Option<Entry> {
    let item = line.trim_start().strip_prefix("- ")?;
    let indent = line.len() - line.trim_start().len();
    let (key, value) = match item.strip_prefix('\'') {
        Some(quoted) => {
            // Inside single quotes, a quote is doubled.
            let end = quoted.replace("''", "  ").find('\'')?;
            (quoted[..end].replace("''", "'"), quoted[end + 1..].trim_start_matches(':'))
        }
        None => {
            let (key, value) = item.split_once(": ").unwrap_or((item.trim_end().trim_end_matches(':'), ""));
            (key.to_owned(), value)
        }
    };
    let (role, rest) = key.split_once(' ').unwrap_or((&key, ""));
    let (name, rest) = match rest.chars().next() {
        Some('"') => string_from_source(rest).ok()?,
        // Some versions leave a name bare when it looks like a regular expression.
        Some('/') => rest.rfind('/').map(|end| (rest[..=end].to_owned(), &rest[end + 1..]))?,
        _ => (String::new(), rest),
    };
    let states = rest.split_whitespace().filter_map(|state| {
        let state = state.strip_prefix('[')?.strip_suffix(']')?;
        let (name, value) = state.split_once('=').unwrap_or((state, "true"));
        let is_state = matches!(name, "checked" | "disabled" | "expanded" | "level" | "pressed" | "selected");
        (is_state || name == "aria-hidden")
            .then(|| (format!("aria-{}", name.trim_start_matches("aria-")), value.into()))
    });
    let value = value.trim();
    let value = if value.starts_with('"') { string_from_source(value).ok()?.0 } else { value.to_owned() };
    Some(Entry { indent, role: role.to_owned(), name, states: states.collect(), value, children: Vec::new() })
}

fn children(
    entries: &mut std::iter::Peekable<impl Iterator<Item = Entry>>,
    parent_indent: Option<usize>,
    depth: usize,
) -> Result<Vec<Entry>> {
    ensure!(depth <= MAX_DEPTH, "its snapshot is nested more than {MAX_DEPTH} deep");
    let mut found = Vec::new();
    while let Some(mut entry) = entries.next_if(|entry| Some(entry.indent) > parent_indent) {
        entry.children = children(entries, Some(entry.indent), depth + 1)?;
        found.push(entry);
    }
    Ok(found)
}

/// Adds an entry's element, notes its role and name in `known`, and answers what it adds to its parent's name.
fn build(
    entry: &Entry,
    builder: &mut Builder,
    known: &mut Vec<(ElementId, Option<&'static str>, String)>,
) -> Result<String> {
    let role = known_role(&entry.role).filter(|role| *role != "generic");
    let (properties, content): (Vec<_>, Vec<_>) = entry.children.iter().partition(|child| child.role.starts_with('/'));
    let mut attributes: Vec<(&str, &str)> = entry.states.iter().map(|(name, value)| (&**name, &**value)).collect();
    attributes.extend(properties.iter().filter_map(|property| match property.role.as_str() {
        "/url" => Some(("href", property.value.as_str())),
        "/placeholder" => Some(("placeholder", property.value.as_str())),
        _ => None,
    }));
    // What a field shows is its value, which is not text of the page.
    let is_field = matches!(role, Some("textbox" | "searchbox" | "spinbutton" | "slider"));
    if is_field {
        attributes.push((VALUE_ATTRIBUTE, content.first().map_or(&entry.value, |text| &text.value)));
    }
    let is_frame = entry.role == "iframe";
    let element = builder.open_element(if is_frame { "iframe" } else { "" }, attributes)?;
    if is_frame {
        builder.open_document(DocumentInfo::default())?;
    }
    let named_by_content = role.is_some_and(is_named_by_content);
    let mut words = vec![entry.value.clone()];
    if !is_field {
        // A snapshot leaves out text that repeats the name. The name of a tick box is its label's text instead.
        let repeats_name = named_by_content && !matches!(role, Some("checkbox" | "radio" | "switch"));
        let is_bare = content.is_empty() && entry.value.is_empty();
        builder.text(if is_bare && repeats_name { &entry.name } else { &entry.value })?;
        for (index, child) in content.into_iter().enumerate() {
            if index > 0 {
                builder.text(" ")?;
            }
            words.push(match child.role.as_str() {
                "text" => builder.text(&child.value).map(|()| child.value.clone())?,
                _ => build(child, builder, known)?,
            });
        }
    }
    if is_frame {
        builder.close();
    }
    builder.close();
    // It also leaves out a name that the children spell out.
    let spoken = if entry.name.is_empty() { normalize_whitespace(&words.join(" ")) } else { entry.name.clone() };
    known.push((element, role, if named_by_content { spoken.clone() } else { entry.name.clone() }));
    let is_hidden = entry.states.iter().any(|(state, _)| state == "aria-hidden");
    Ok(match role {
        _ if is_hidden || is_field => String::new(),
        Some(role) if !named_by_content && !lends_content(role) => entry.name.clone(),
        _ => spoken,
    })
}
