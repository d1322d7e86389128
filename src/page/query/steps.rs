//! Follows a locator's steps. Each is compiled once, and then run from every element that the step before it found.

use std::cell::Cell;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::css::CssQuery;
use super::role::RoleQuery;
use super::text::{AttributeTest, TextTest};
use super::xpath::XPathQuery;
use crate::locator::{ANY_FRAME, Filter, Locator, Step, TextMatch};
use crate::page::dom::{ElementId, Page};

/// Nested filters multiply their work, so a query may look at only this many elements.
const MAX_VISITS: usize = 20_000_000;

/// What a step searches from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    /// The index of a document's tree.
    Document(usize),
    Element(ElementId),
}

impl Scope {
    pub fn element(self) -> Option<ElementId> {
        match self {
            Self::Element(element) => Some(element),
            Self::Document(_) => None,
        }
    }
}

impl Page {
    /// The elements that Playwright would find, in its order. An error means that the recording cannot tell.
    pub fn query(&self, locator: &Locator) -> Result<Vec<ElementId>> {
        let search = Search { page: self, visits: Cell::new(0) };
        let found = compile(self, &locator.steps).and_then(|plan| search.run(&plan, Scope::Document(0)));
        found.with_context(|| format!("cannot evaluate `{:.200}` on the recorded page", locator.to_string()))
    }
}

enum Operation {
    Role(RoleQuery),
    Text { test: TextTest, pierce: bool },
    Label(TextTest),
    Attribute { names: Vec<String>, test: AttributeTest, pierce: bool },
    Css(CssQuery),
    XPath(XPathQuery),
    HasText(TextTest, bool),
    Has(Vec<Operation>, bool),
    Visible(bool),
    Nth(i32),
    And(Vec<Operation>),
    Or(Vec<Operation>),
    Within(Vec<Operation>),
    EnterFrame,
    AnyFrame,
}

fn compile(page: &Page, steps: &[Step]) -> Result<Vec<Operation>> {
    let mut plan = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        // `*css=a >> b` finds the `a` that has a `b`.
        if let Step::Engine(selector) = step
            && let Some(captured) = selector.strip_prefix('*')
        {
            let rest = &steps[position + 1..];
            let captures = |step: &Step| matches!(step, Step::Engine(selector) if selector.starts_with('*'));
            ensure!(!captured.starts_with('*') && !rest.iter().any(captures), "only one part can capture");
            plan.extend(compile(page, &Locator::from_selector(captured)?.steps)?);
            plan.push(Operation::Has(compile(page, rest)?, true));
            break;
        }
        plan.push(compile_step(page, step)?);
    }
    Ok(plan)
}

fn compile_step(page: &Page, step: &Step) -> Result<Operation> {
    let needs_dom = matches!(step, Step::Css(_) | Step::XPath(_) | Step::TestId(_) | Step::Title(_));
    ensure!(page.has_dom || !needs_dom, "an ARIA snapshot has no tags or attributes");
    let attribute = |names: &str, text: &TextMatch| -> Result<Operation> {
        let names = names.split(',').map(|name| name.trim().to_owned()).collect();
        Ok(Operation::Attribute { names, test: AttributeTest::new(text, None)?, pierce: true })
    };
    let inner = |locator: &Locator| compile(page, &locator.steps);
    Ok(match step {
        Step::Role { role, name, options } => Operation::Role(RoleQuery::new(role, name.as_ref(), options)?),
        Step::Text(text) => Operation::Text { test: TextTest::new(text)?, pierce: true },
        Step::Label(text) => Operation::Label(TextTest::new(text)?),
        Step::Placeholder(text) => attribute("placeholder", text)?,
        Step::AltText(text) => attribute("alt", text)?,
        Step::Title(text) => attribute("title", text)?,
        Step::TestId(text) => attribute(&page.test_id_attributes, text)?,
        Step::Css(selector) => Operation::Css(CssQuery::parse(selector)?),
        Step::XPath(path) => Operation::XPath(XPathQuery::parse(path)?),
        Step::Engine(selector) if selector == ANY_FRAME => Operation::AnyFrame,
        Step::Engine(selector) => compile_engine(page, selector)?,
        Step::Filter(Filter::HasText(text)) => Operation::HasText(TextTest::new(text)?, true),
        Step::Filter(Filter::HasNotText(text)) => Operation::HasText(TextTest::new(text)?, false),
        Step::Filter(Filter::Has(locator)) => Operation::Has(inner(locator)?, true),
        Step::Filter(Filter::HasNot(locator)) => Operation::Has(inner(locator)?, false),
        Step::Filter(Filter::Visible(visible)) => Operation::Visible(*visible),
        Step::Nth(index) => Operation::Nth(*index),
        Step::And(locator) => Operation::And(inner(locator)?),
        Step::Or(locator) => Operation::Or(inner(locator)?),
        Step::Within(locator) => Operation::Within(inner(locator)?),
        Step::EnterFrame => Operation::EnterFrame,
    })
}

fn compile_engine(page: &Page, selector: &str) -> Result<Operation> {
    let (engine, body) = selector.split_once('=').unwrap_or((selector, ""));
    let (engine, pierce) = engine.strip_suffix(":light").map_or((engine, true), |engine| (engine, false));
    Ok(match engine {
        "text" => Operation::Text { test: TextTest::of_text_engine(body)?, pierce },
        "role" => Operation::Role(RoleQuery::of_role_engine(body)?),
        "css" => compile_step(page, &Step::Css(format!(":light({body})")))?,
        "xpath" => compile_step(page, &Step::XPath(body.to_owned()))?,
        "id" | "data-testid" | "data-test-id" | "data-test" if page.has_dom => {
            let test = AttributeTest::new(&TextMatch::Exact(body.to_owned()), None)?;
            Operation::Attribute { names: vec![engine.to_owned()], test, pierce }
        }
        _ => bail!("the `{engine}` engine needs a browser"),
    })
}

pub(super) struct Search<'a> {
    pub page: &'a Page,
    visits: Cell<usize>,
}

impl Search<'_> {
    /// Counts work, and says whether there may be more.
    pub fn spend(&self, visits: usize) -> bool {
        self.visits.set(self.visits.get() + visits);
        self.visits.get() <= MAX_VISITS
    }

    /// Makes the query fail, where some test could not be answered.
    pub fn give_up(&self) {
        self.visits.set(MAX_VISITS + 1);
    }

    /// The elements below a scope in Playwright's order: its own tree's, then those of each shadow tree.
    pub fn below(&self, scope: Scope, pierce: bool) -> Vec<ElementId> {
        let page = self.page;
        let mut found: Vec<ElementId> = match scope {
            Scope::Document(tree) => page.tree_elements(tree).collect(),
            Scope::Element(element) => page.light_descendants(element).collect(),
        };
        if pierce && page.trees.len() > 1 {
            let shadow_trees =
                |hosts: &[ElementId]| hosts.iter().rev().filter_map(|&host| page.shadow_tree(host)).collect_vec();
            let mut pending = shadow_trees(&found);
            pending.extend(scope.element().and_then(|host| page.shadow_tree(host)));
            while let Some(tree) = pending.pop() {
                let start = found.len();
                found.extend(page.tree_elements(tree));
                pending.extend(shadow_trees(&found[start..]));
            }
        }
        self.spend(found.len());
        found
    }

    fn run(&self, plan: &[Operation], mut root: Scope) -> Result<Vec<ElementId>> {
        let page = self.page;
        let mut scopes = vec![root];
        for (position, operation) in plan.iter().enumerate() {
            let elements = scopes.iter().filter_map(|scope| scope.element());
            let found = match operation {
                Operation::Nth(index) => {
                    let index = if *index < 0 {
                        scopes.len().checked_sub(index.unsigned_abs() as usize)
                    } else {
                        Some(*index as usize)
                    };
                    index.and_then(|index| scopes.get(index)?.element()).into_iter().collect()
                }
                Operation::And(other) => {
                    let own: FxHashSet<ElementId> = elements.collect();
                    self.run(other, root)?.into_iter().filter(|element| own.contains(element)).collect()
                }
                Operation::Or(other) => elements.chain(self.run(other, root)?).sorted().dedup().collect(),
                Operation::EnterFrame => {
                    let frame = match elements.at_most_one() {
                        Ok(Some(frame)) => frame,
                        Ok(None) => return Ok(Vec::new()),
                        Err(frames) => bail!("{} elements match where one frame must", frames.count()),
                    };
                    root = Scope::Document(page.frame_document(frame).context("the frame's content is not recorded")?);
                    scopes = vec![root];
                    continue;
                }
                Operation::AnyFrame => {
                    ensure!(position == 0 && root == Scope::Document(0), "`frameLocator()` must come first");
                    let documents = (0..page.trees.len()).filter(|&tree| page.trees[tree].document == tree);
                    return documents.map(|tree| self.run(&plan[1..], Scope::Document(tree))).flatten_ok().collect();
                }
                _ if scopes.len() == 1 => self.search(operation, scopes[0])?,
                _ => {
                    let found = scopes.iter().map(|&scope| self.search(operation, scope)).flatten_ok();
                    found.process_results(|found| found.unique().collect())?
                }
            };
            scopes = found.into_iter().map(Scope::Element).collect();
        }
        Ok(scopes.into_iter().filter_map(Scope::element).collect())
    }

    /// Runs an operation that looks at one scope at a time.
    fn search(&self, operation: &Operation, scope: Scope) -> Result<Vec<ElementId>> {
        let page = self.page;
        let below = |pierce, test: &dyn Fn(ElementId) -> bool| {
            self.below(scope, pierce).into_iter().filter(|&element| test(element)).collect()
        };
        let keep = |test: &dyn Fn(ElementId) -> bool| scope.element().filter(|&at| test(at)).into_iter().collect();
        let found = match operation {
            Operation::Role(query) => below(true, &|element| query.matches(self, element)),
            Operation::Text { test, pierce } => {
                test.find(self, scope.element().into_iter().chain(self.below(scope, *pierce)))
            }
            Operation::Label(test) => {
                below(true, &|element| page.raw_labels(element).iter().any(|label| test.matches_label(self, label)))
            }
            Operation::Attribute { names, test, pierce } => below(*pierce, &|element| {
                names
                    .iter()
                    .filter_map(|name| attribute_or_name(page, element, name))
                    .any(|value| test.matches(self, value))
            }),
            Operation::Css(query) => query.find(self, scope),
            Operation::XPath(query) => query.find(self, scope)?,
            Operation::HasText(test, wanted) => keep(&|element| test.matches(self, element) == *wanted),
            Operation::Has(inner, wanted) => {
                let has = !self.run(inner, scope)?.is_empty();
                keep(&|_| has == *wanted)
            }
            Operation::Visible(wanted) => keep(&|element| page.is_visible(element) == *wanted),
            Operation::Within(inner) => self.run(inner, scope)?,
            _ => Vec::new(),
        };
        ensure!(self.spend(1) && page.spend(0), "it takes too many steps");
        Ok(found)
    }
}

/// An ARIA snapshot shows an image's `alt` only as its name, and a placeholder only if it differs from the name.
fn attribute_or_name<'a>(page: &'a Page, element: ElementId, name: &str) -> Option<&'a str> {
    let is_name = || {
        !page.has_dom
            && matches!(
                (name, page.role(element)),
                ("alt", Some("img")) | ("placeholder", Some("textbox" | "searchbox"))
            )
    };
    page.attribute(element, name).or_else(|| is_name().then(|| page.name(element)))
}
