//! The single steps that describe an element, each with how reluctantly a careful person would write it.

use std::mem::discriminant;

use itertools::Itertools;

use super::View;
use super::keys::is_generated;
use super::kinds::Kind;
use super::outline::{Node, is_icon_glyph};
use super::words::is_presentational;
use crate::locator::{Step, TextMatch, string_literal};

/// Longer wording makes a locator that nobody wants to read.
const MAX_WORDING: usize = 90;
const LANDMARKS: &[&str] = &[
    "banner",
    "navigation",
    "main",
    "complementary",
    "contentinfo",
    "dialog",
    "alertdialog",
    "search",
    "status",
    "alert",
];
const UNHELPFUL_ROLES: &[&str] = &["generic", "none", "presentation", "paragraph", "document"];
const STATE_WORDS: &[&str] = &[
    "active",
    "open",
    "show",
    "selected",
    "focus",
    "hover",
    "collapsed",
    "expanded",
    "disabled",
    "checked",
    "current",
    "today",
    "past",
    "future",
    "loading",
    "valid",
    "dirty",
    "touched",
    "pristine",
    "state",
];

#[derive(Clone, Debug)]
pub struct Descriptor {
    pub step: Step,
    /// Lower is better.
    pub cost: i32,
    /// The wording that it relies on.
    pub wording: Option<String>,
}

/// Everything that may describe `node`. `old` is the step to be replaced, whose style and text are worth keeping.
pub fn descriptors(view: &View, node: usize, old: Option<&Step>) -> Vec<Descriptor> {
    let (page, element) = (&view.page, view.outline().element(node));
    let attribute = |name: &str| page.attribute(element, name).map(str::trim).filter(|value| !value.is_empty());
    let role = page.role(element).filter(|role| !UNHELPFUL_ROLES.contains(role));
    let by_role = |name: Option<TextMatch>| Some(Step::Role { role: role?.to_owned(), name, options: Vec::new() });
    let mut found = Vec::new();

    type Maker<'a> = &'a dyn Fn(TextMatch) -> Option<Step>;
    let is_unseen_text = |below: &Node| (below.hidden || below.tag == "option") && !below.text.is_empty();
    let shows_all_its_text = page.tag(element) != "textarea"
        && !view.outline().nodes[view.outline().subtree(node)][1..].iter().any(is_unseen_text);
    let labels = page.labels(element);
    let captions: [(i32, Option<&str>, Maker); 6] = [
        (10, Some(page.name(element)), &|text| by_role(Some(text))),
        (14, labels.first().map(String::as_str), &|text| Some(Step::Label(text))),
        (16, attribute("placeholder"), &|text| Some(Step::Placeholder(text))),
        (18, Some(page.text(element)).filter(|_| shows_all_its_text), &|text| Some(Step::Text(text))),
        (18, attribute("alt"), &|text| Some(Step::AltText(text))),
        (19, attribute("title"), &|text| Some(Step::Title(text))),
    ];
    let old_text = old.and_then(text_of);
    for (cost, caption, make) in captions {
        let Some(caption) = caption.map(without_icons).filter(|caption| !caption.is_empty()) else { continue };
        let mut add = |cost: i32, text: TextMatch| {
            let wording = Some(text.literal().unwrap_or(&caption).to_owned());
            found.extend(make(text).map(|step| Descriptor { step, cost, wording }));
        };
        // A letter or two would soon be found inside some other caption.
        let was_exact = matches!(old_text, Some(TextMatch::Exact(_))) || (caption.len() < 3 && old_text.is_none());
        if let Some(text) = old_text {
            add(cost - 8, text.clone());
            text.literal().into_iter().for_each(|text| add(cost - 7, TextMatch::Exact(text.to_owned())));
        }
        if caption.len() <= MAX_WORDING {
            // A number in a caption is usually a count or a date, and will change again.
            let has_new_number = caption.contains(char::is_numeric)
                && !old_text.and_then(TextMatch::literal).is_some_and(|text| text.contains(char::is_numeric));
            let cost = cost + 14 * i32::from(has_new_number) + 12 * i32::from(caption.len() > 50);
            add(cost + i32::from(was_exact), TextMatch::Contains(caption.clone()));
            add(cost + i32::from(!was_exact), TextMatch::Exact(caption.clone()));
        }
    }

    let mut add =
        |cost: i32, step: Option<Step>| found.extend(step.map(|step| Descriptor { step, cost, wording: None }));
    add(12, attribute(page.test_id_attribute()).map(|id| Step::TestId(TextMatch::Exact(id.to_owned()))));
    let role_cost = match role.unwrap_or_default() {
        role if LANDMARKS.contains(&role) => 17,
        role if Kind::of_role(role).is_some() || ["listitem", "row", "table", "article"].contains(&role) => 27,
        // Being the page's only `strong` or `cell` is an accident.
        _ => 44,
    };
    add(role_cost, by_role(None));
    if page.has_dom() {
        found.extend(css_descriptors(view, node));
    }
    let old_style = old.filter(|old| !matches!(old, Step::Css(_))).map(discriminant);
    for descriptor in &mut found {
        descriptor.cost -= 7 * i32::from(Some(discriminant(&descriptor.step)) == old_style);
    }
    found
}

fn text_of(step: &Step) -> Option<&TextMatch> {
    match step {
        Step::Role { name, .. } => name.as_ref(),
        Step::Text(text) | Step::Label(text) | Step::Placeholder(text) | Step::AltText(text) | Step::Title(text) => {
            Some(text)
        }
        _ => None,
    }
}

fn without_icons(text: &str) -> String {
    let pieces = text.split(is_icon_glyph);
    pieces.max_by_key(|piece| piece.trim().len()).unwrap_or_default().split_whitespace().join(" ")
}

fn css_descriptors(view: &View, node: usize) -> Vec<Descriptor> {
    let (page, element) = (&view.page, view.outline().element(node));
    let tag = page.tag(element);
    let mut found = Vec::new();
    let mut add = |cost: i32, css: String, wording: Option<&str>| {
        found.push(Descriptor { step: Step::Css(css), cost, wording: wording.map(str::to_owned) });
    };
    for (name, value) in page.attributes(element).filter(|(_, value)| !value.is_empty() && value.len() <= MAX_WORDING) {
        let test = format!("[{name}={}]", string_literal(value, '"'));
        match name {
            _ if name == page.test_id_attribute() => add(22, test, None),
            "id" if !is_generated(value) => {
                add(if value.ends_with(char::is_numeric) { 36 } else { 24 }, format!("#{}", css_name(value)), None)
            }
            "name" | "for" if !is_generated(value) => add(26, format!("{tag}{test}"), None),
            "href" => match view.outline().nodes[node].attribute("href") {
                "" | "#" => {}
                kept if kept == value => add(29, format!("{tag}{test}"), None),
                path if value.ends_with(path) => add(29, format!("{tag}[href$={}]", string_literal(path, '"')), None),
                _ => {}
            },
            "aria-label" | "placeholder" | "title" | "alt" => add(31, format!("{tag}{test}"), Some(value)),
            "type" | "role" => add(36, format!("{tag}{test}"), None),
            "value" if matches!(page.role(element), Some("checkbox" | "radio")) => {
                add(33, format!("{tag}{test}"), None)
            }
            _ if name.starts_with("data-") && is_steady(name) && !is_generated(value) => add(30, test, None),
            _ => {}
        }
    }
    let classes = steady_classes(view, node);
    for (order, class) in classes.iter().enumerate() {
        // The longer name is usually the more specific one.
        let cost = 33 + order as i32 / 2 - i32::from(class.len() > 12) + 10 * i32::from(is_presentational(class));
        add(cost, format!(".{}", css_name(class)), None);
        add(cost + 3, format!("{tag}.{}", css_name(class)), None);
    }
    // Several labels or radio buttons may share one name.
    for (class, name) in classes.iter().take(2).cartesian_product(["name", "for"]) {
        if let Some(value) = page.attribute(element, name).filter(|value| !is_generated(value)) {
            add(52, format!(".{}[{name}={}]", css_name(class), string_literal(value, '"')), None);
        }
    }
    for [one, other] in classes.iter().take(4).array_combinations() {
        add(42, format!(".{}.{}", css_name(one), css_name(other)), None);
    }
    let text = page.text(element);
    if !text.is_empty() && text.len() <= MAX_WORDING && tag != "select" {
        add(38, format!("{tag}:text-is({})", string_literal(text, '"')), Some(text));
        add(39, format!("{tag}:has-text({})", string_literal(text, '"')), Some(text));
    }
    if view.parts.is_control(node) {
        for class in view.outline().subtree(node).skip(1).take(3).flat_map(|icon| steady_classes(view, icon)) {
            add(40, format!("{tag}:has(.{})", css_name(class)), None);
        }
    }
    add(if matches!(tag, "div" | "span") { 70 } else { 41 }, tag.to_owned(), None);
    found
}

fn steady_classes(view: &View, node: usize) -> Vec<&str> {
    let classes = view.page.attribute(view.outline().element(node), "class").unwrap_or_default().split_whitespace();
    classes.filter(|class| is_steady(class)).take(6).collect()
}

fn is_steady(name: &str) -> bool {
    !is_generated(name) && !name.split(['-', '_']).any(|word| STATE_WORDS.contains(&word))
}

fn css_name(name: &str) -> String {
    let mut escaped = String::new();
    // Writing to a string cannot fail.
    let _ = cssparser::serialize_identifier(name, &mut escaped);
    escaped
}
