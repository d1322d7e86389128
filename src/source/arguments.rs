//! The arguments with which one call makes a run of steps.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::locator::{Filter, Locator, Step, TextMatch};

/// The key of a call's first argument. The others are the names of options.
pub const FIRST: &str = "";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actual {
    String(String),
    /// A number, a boolean or a regular expression, as source.
    Literal(String),
    /// The steps of a selector string.
    Selector(Vec<Step>),
    Locator(Locator),
}

pub type Actuals = BTreeMap<String, Actual>;

/// What `method` must be given to make exactly `steps`, if it can. `filters` of them come from `locator`'s options.
pub fn actuals(method: &str, filters: usize, steps: &[Step]) -> Option<Actuals> {
    let first = |actual: Actual| Actuals::from([(FIRST.to_owned(), actual)]);
    match (method, steps) {
        ("getByRole", [Step::Role { role, name, options }]) => {
            let mut actuals = first(Actual::String(role.clone()));
            for (key, value) in options {
                match key.as_str() {
                    "description" => actuals.extend(matching(key, &TextMatch::from_selector_text(value).ok()?)),
                    _ => actuals.extend([(key.clone(), Actual::Literal(value.clone()))]),
                }
            }
            actuals.extend(name.iter().flat_map(|name| matching("name", name)));
            Some(actuals)
        }
        ("getByText", [Step::Text(text)])
        | ("getByLabel", [Step::Label(text)])
        | ("getByPlaceholder", [Step::Placeholder(text)])
        | ("getByAltText", [Step::AltText(text)])
        | ("getByTitle", [Step::Title(text)]) => Some(matching(FIRST, text)),
        ("getByTestId", [Step::TestId(text)]) => Some(first(plain(text))),
        ("nth", [Step::Nth(index)]) => Some(first(Actual::Literal(index.to_string()))),
        ("first", [Step::Nth(0)])
        | ("last", [Step::Nth(-1)])
        | ("all", [Step::Nth(_)])
        | ("contentFrame", [Step::EnterFrame])
        | ("visible", [Step::Filter(Filter::Visible(true))]) => Some(Actuals::new()),
        ("and", [Step::And(inner)]) | ("or", [Step::Or(inner)]) => Some(first(Actual::Locator(inner.clone()))),
        ("filter", _) => filter_options(steps),
        ("frameLocator", [selector @ .., Step::EnterFrame]) if !selector.is_empty() => {
            Some(first(Actual::Selector(selector.to_vec())))
        }
        ("locator", _) if steps.len() > filters => {
            let (selector, filters) = steps.split_at(steps.len() - filters);
            let mut actuals = filter_options(filters)?;
            actuals.extend(first(match selector {
                [Step::Within(inner)] => Actual::Locator(inner.clone()),
                _ => Actual::Selector(selector.to_vec()),
            }));
            Some(actuals)
        }
        _ => None,
    }
}

fn plain(text: &TextMatch) -> Actual {
    text.literal().map_or_else(|| Actual::Literal(text.to_source('\'')), |text| Actual::String(text.to_owned()))
}

fn matching(key: &str, text: &TextMatch) -> Actuals {
    let exact = matches!(text, TextMatch::Exact(_)).then(|| ("exact".to_owned(), Actual::Literal("true".to_owned())));
    [(key.to_owned(), plain(text))].into_iter().chain(exact).collect()
}

fn filter_options(steps: &[Step]) -> Option<Actuals> {
    let option = |step: &Step| {
        let Step::Filter(filter) = step else { return None };
        Some(match filter {
            Filter::HasText(TextMatch::Exact(_)) | Filter::HasNotText(TextMatch::Exact(_)) => return None,
            Filter::HasText(text) => (0, "hasText", plain(text)),
            Filter::HasNotText(text) => (1, "hasNotText", plain(text)),
            Filter::Has(inner) => (2, "has", Actual::Locator(inner.clone())),
            Filter::HasNot(inner) => (3, "hasNot", Actual::Locator(inner.clone())),
            Filter::Visible(visible) => (4, "visible", Actual::Literal(visible.to_string())),
        })
    };
    let options: Vec<_> = steps.iter().map(option).collect::<Option<_>>()?;
    let is_in_order = options.iter().tuple_windows().all(|(one, next)| one.0 < next.0);
    is_in_order.then(|| options.into_iter().map(|(_, key, actual)| (key.to_owned(), actual)).collect())
}

/// One selector string that finds what `steps` find, where Playwright's public selector syntax has one.
pub fn selector_string(steps: &[Step]) -> Option<String> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let (mut parts, mut is_one_css) = (Vec::<String>::new(), false);
    for step in steps {
        let part = match step {
            Step::Filter(Filter::HasText(TextMatch::Contains(text))) if is_one_css && !text.contains('\n') => {
                format!("{}:has-text({})", parts.pop()?, quoted(text))
            }
            Step::Nth(index) => format!("nth={index}"),
            Step::Filter(Filter::Visible(visible)) => format!("visible={visible}"),
            // `text="..."` compares single text nodes, which an exact `getByText` does not.
            Step::Text(TextMatch::Contains(text)) if is_bare_text(text) => format!("text={text}"),
            Step::Role { role, name, options } if options.iter().all(|(key, _)| key != "description") => {
                let name = match name {
                    Some(TextMatch::Exact(name)) => format!("[name={}]", quoted(name)),
                    Some(TextMatch::Contains(name)) => format!("[name*={}i]", quoted(name)),
                    Some(TextMatch::Regex { .. }) => return None,
                    None => String::new(),
                };
                let options =
                    options.iter().map(|(key, value)| format!("[{}={value}]", key.replace("Hidden", "-hidden")));
                format!("role={role}{name}{}", options.format(""))
            }
            _ => step.selector()?,
        };
        is_one_css = matches!(step, Step::Css(css) if !css.contains(','));
        parts.push(part);
    }
    (!parts.is_empty()).then(|| parts.join(" >> "))
}

fn is_bare_text(text: &str) -> bool {
    text.starts_with(|first: char| !"\"'`/".contains(first)) && !text.contains(">>") && !text.contains('\\')
}

/// Ways in which a person may have written these steps as a selector.
pub fn spellings(steps: &[Step]) -> Vec<String> {
    let ways = |step: &Step| match step {
        Step::Css(body) => vec![body.clone(), format!("css={body}")],
        Step::XPath(body) => vec![body.clone(), format!("xpath={body}")],
        Step::Engine(selector) => vec![selector.clone(), selector.trim_start_matches("text=").to_owned()],
        Step::Nth(_) | Step::Filter(Filter::Visible(_)) => {
            selector_string(std::slice::from_ref(step)).into_iter().collect()
        }
        _ => Vec::new(),
    };
    let spelled = steps.iter().map(ways).multi_cartesian_product().take(64);
    spelled.flat_map(|parts| [parts.join(" >> "), parts.join(">>")]).collect()
}
