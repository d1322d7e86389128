//! Every assertion stays, where it ran before and at least as strict.

use itertools::Itertools;

use super::refusal::quoted;
use super::{Guard, Refusal, Version, compact, differences, owner};
use crate::source::playwright::{declares, expectation};
use crate::source::tree::{Kind, Node};
use crate::source::value::Shape;

/// How many calls deep a helper is searched for assertions.
const MAX_HELPER_DEPTH: usize = 4;

/// A matcher, and one that may take its place.
const STRICTER: [(&str, &str); 4] = [
    ("toContainText", "toHaveText"),
    ("toBeAttached", "toBeVisible"),
    ("toEqual", "toStrictEqual"),
    ("toMatchObject", "toEqual"),
];

/// A value read once and compared, and the matcher that waits for the same thing.
const WAITING: [(&str, &str, &str); 9] = [
    ("textContent", "toBe", "toHaveText"),
    ("innerText", "toBe", "toHaveText"),
    ("textContent", "toContain", "toContainText"),
    ("innerText", "toContain", "toContainText"),
    ("allTextContents", "toBe", "toHaveText"),
    ("inputValue", "toBe", "toHaveValue"),
    ("count", "toBe", "toHaveCount"),
    ("url", "toBe", "toHaveURL"),
    ("title", "toBe", "toHaveTitle"),
];

struct Assertion {
    node: Node,
    /// The test or function, and the branches and callbacks in it, that it lies in.
    place: String,
    /// Whether nothing waits for it.
    is_floating: bool,
    /// With `not.` where it is negated. For a helper, its name.
    matcher: String,
    subject: Option<Node>,
    expected: Vec<Node>,
    /// Whether it has to be awaited to have any effect.
    is_waiting: bool,
}

pub fn review(old: &Version, new: &Version) -> Result<Vec<String>, Refusal> {
    let key = |assertion: &Assertion| (assertion.place.clone(), assertion.is_floating, compact(&assertion.node));
    let (removed, mut added) = differences(assertions(old), assertions(new), key);
    let mut changed = Vec::new();
    for before in removed {
        let is_beside = |after: &Assertion| after.place == before.place;
        let same_subject =
            |after: &Assertion| after.subject.as_ref().map(compact) == before.subject.as_ref().map(compact);
        let successors = added.iter().positions(|after| is_beside(after) && is_as_strict((old, &before), (new, after)));
        let Some(index) = successors.min_by_key(|index| !same_subject(&added[*index])) else {
            return Err(match added.iter().find(|after| is_beside(after)) {
                Some(weaker) => Refusal::at(Guard::WeakerAssertion, &weaker.node),
                None => Refusal::at(Guard::RemovedAssertion, &before.node),
            });
        };
        let after = added.remove(index);
        if compact(&before.node) != compact(&after.node) {
            let (place, was, is) = (after.node.location(), quoted(before.node.source()), quoted(after.node.source()));
            changed.push(format!("At {place}, {was} becomes {is}."));
        }
    }
    changed.extend(review_inputs(old, new)?);
    Ok(changed)
}

/// The variables that assertions read must keep their meaning: `total = await cell.innerText()` would make
/// `toHaveText(total)` always true.
fn review_inputs(old: &Version, new: &Version) -> Result<Vec<String>, Refusal> {
    let key = |(name, value): &(String, Node)| (name.clone(), compact(value));
    let before = inputs(old);
    let names = before.iter().map(|(name, _)| name.clone()).collect_vec();
    let (removed, added) = differences(before, inputs(new), key);
    let mut changed = Vec::new();
    for (name, is) in added.iter().filter(|(name, _)| names.contains(name)) {
        let mut earlier = removed.iter().filter(|(other, _)| other == name).map(|(_, was)| was);
        match earlier.find(|was| is_same_reading((old, was), (new, is)) || is_as_exact((old, was), (new, is), false)) {
            // A literal is called out with the other literals.
            Some(_) if is.bare().child(0).is_none() => {}
            Some(was) if was.bare().is(Kind::Call) && !is_element(old, was) => {
                changed.push(format!(
                    "At {}, {} becomes {}.",
                    is.location(),
                    quoted(was.source()),
                    quoted(is.source())
                ));
            }
            Some(_) => {}
            None => return Err(Refusal::at(Guard::WeakerAssertion, is)),
        }
    }
    Ok(changed)
}

/// Each value that is given to a variable which an assertion compares, with the variable's place and name.
fn inputs(version: &Version) -> Vec<(String, Node)> {
    let compared = assertions(version).into_iter().flat_map(|it| it.subject.into_iter().chain(it.expected));
    let variables =
        compared.filter_map(|operand| Some(operand.head()).filter(|_| !is_element(version, &operand))?.binding());
    let values = |variable: Node| {
        let name = format!("{}\n{}", owner(&variable), variable.word());
        let first = variable.parent_if(Kind::Declarator).and_then(|declarator| declarator.child(1));
        let later = variable.references().into_iter().filter_map(|reference| reference.assigned());
        // The name itself stands for a parameter's value, so that a first assignment is noticed.
        let values = [first.unwrap_or(variable)].into_iter().chain(later).filter(|value| !value.is_function());
        values.map(move |value| (name.clone(), value))
    };
    variables.unique().flat_map(values).collect()
}

/// Whether a call asserts by itself: a matcher, Node's `assert`, or a chain on `expect(..)` such as Chai's.
pub fn is_assertion(node: &Node) -> bool {
    let is_outermost = node.wrapped().parent_if(Kind::Member).is_none() && node.called().is_none();
    let is_chain = matches!(node.kind(), Kind::Call | Kind::Member) && is_outermost && node.passed_to().is_none();
    expectation(node).is_some() || (is_chain && matches!(node.head().word(), "assert" | "expect"))
}

fn assertions(version: &Version) -> Vec<Assertion> {
    let read = |node: Node| {
        let (mut matcher, mut subject, expected) = match expectation(&node) {
            Some(expect) => {
                let between = &node.module.text[expect.span().end..node.callee()?.span().end];
                (
                    between.split('.').map(str::trim).filter(|it| !it.is_empty()).join("."),
                    expect.child(1),
                    node.arguments(),
                )
            }
            None if is_assertion(&node) || asserts_inside(version, &node, 0) => {
                let names = std::iter::successors(Some(node.clone()), |it| it.child(0))
                    .filter_map(|it| it.key().map(str::to_owned));
                (
                    format!("{} {}", names.format("."), node.callee().as_ref().map_or("", Node::word)),
                    None,
                    arguments_along(&node),
                )
            }
            None if node.is(Kind::Throw) => ("throw".to_owned(), None, Vec::new()),
            None => return None,
        };
        let is_waiting =
            node.parent_if(Kind::Statement).is_none() || subject.as_ref().is_some_and(|it| is_element(version, it));
        let mut expected = expected;
        if let Some(read) =
            subject.as_ref().map(Node::bare).filter(|read| read.is(Kind::Call) && read.child(1).is_none())
        {
            let plain = matcher.replace("toEqual", "toBe");
            let is_true =
                plain == "toBeTruthy" || (plain == "toBe" && expected.first().is_some_and(|it| it.word() == "true"));
            let state = read.method().strip_prefix("is").filter(|_| is_true).map(|state| format!("toBe{state}"));
            let value = WAITING.iter().find(|(method, once, _)| *method == read.method() && *once == plain);
            if let Some(waiting) = state.clone().or(value.map(|(.., waiting)| (*waiting).to_owned())) {
                expected.truncate(usize::from(state.is_none()));
                (matcher, subject) = (waiting, read.receiver());
            }
        }
        let is_floating =
            node.parent().is_some_and(|it| !matches!(it.kind(), Kind::Await | Kind::Return | Kind::Arrow));
        Some(Assertion { place: place(&node), is_floating, matcher, subject, expected, is_waiting, node })
    };
    version.root.subtree().filter_map(read).collect()
}

/// The arguments of every call in a chain.
fn arguments_along(chain: &Node) -> Vec<Node> {
    let links = std::iter::successors(Some(chain.clone()), |link| {
        link.child(0).filter(|it| matches!(it.kind(), Kind::Call | Kind::Member))
    });
    links.filter(|link| link.is(Kind::Call)).flat_map(|call| call.arguments()).collect()
}

fn asserts_inside(version: &Version, call: &Node, depth: usize) -> bool {
    let asserts = |node: Node| is_assertion(&node) || asserts_inside(version, &node, depth + 1);
    call.is(Kind::Call)
        && depth < MAX_HELPER_DEPTH
        && version
            .flow
            .functions_called(call)
            .iter()
            .any(|helper| !helper.contains(call) && helper.subtree().any(asserts))
}

fn place(assertion: &Node) -> String {
    let mut place = owner(assertion);
    let mut inner = assertion.clone();
    for outer in assertion.ancestors() {
        let is_awaited_step =
            |(call, _): (Node, usize)| call.method() == "step" && call.parent_if(Kind::Await).is_some();
        match outer.kind() {
            Kind::Function | Kind::Arrow if outer.passed_to().is_some_and(is_awaited_step) => {}
            Kind::Function | Kind::Arrow => {
                let taker = outer.passed_to().filter(|(call, _)| declares(call).is_none());
                place += &format!("\ncallback {}", taker.as_ref().map_or("", |(call, _)| call.method()));
            }
            Kind::If | Kind::Loop | Kind::ForOf | Kind::Try | Kind::Conditional | Kind::Logical => {
                let deciding = outer.child(0).filter(|it| !it.is(Kind::Block) && *it != inner).map(|it| compact(&it));
                place += &format!("\n{:?} {} {}", outer.kind(), inner.index(), deciding.unwrap_or_default());
            }
            _ => {}
        }
        inner = outer;
    }
    place
}

/// Whether an expression is a locator or the page.
fn is_element(version: &Version, node: &Node) -> bool {
    node.key().unwrap_or(node.word()) == "page"
        || version.flow.evaluate(node).iter().any(|it| matches!(it.shape, Shape::Chain(_)))
}

type Side<'a> = (&'a Version<'a>, &'a Assertion);

fn is_as_strict((old, before): Side, (new, after): Side) -> bool {
    let is_heard = !after.is_floating || (before.is_floating && (!after.is_waiting || before.is_waiting));
    let matchers = (before.matcher.as_str(), after.matcher.as_str());
    let same_subject = match (&before.subject, &after.subject) {
        (Some(was), Some(is)) => is_same_reading((old, was), (new, is)),
        (was, is) => was.is_none() && is.is_none(),
    };
    // What a bound or an absence lets through cannot be compared, so those values stay.
    let is_open = ["not.", "Greater", "Less", "CloseTo", "Hidden", "Screenshot", "Snapshot"]
        .iter()
        .any(|it| matchers.1.contains(it));
    let is_partial = ["Contain", "Match", "include", "match"].iter().any(|it| matchers.1.contains(it));
    let is_absence = is_open || after.expected.first().is_some_and(|it| it.is(Kind::Number) && it.word() == "0");
    let values_hold = before.expected.len() == after.expected.len()
        && before.expected.iter().zip(&after.expected).all(|(was, is)| {
            compact(was) == compact(is) || (!is_open && is_as_exact((old, was), (new, is), is_partial))
        });
    // Any wrong locator is absent.
    let keeps_absent = !is_absence || before.subject.as_ref().map(compact) == after.subject.as_ref().map(compact);
    // These hold for a container too, so a vaguer locator is a weaker assertion.
    let is_about_presence = is_partial || ["toBeVisible", "toBeAttached", "toBeInViewport"].contains(&matchers.1);
    let subjects = before.subject.as_ref().zip(after.subject.as_ref()).filter(|_| is_about_presence);
    let is_widened = subjects.is_some_and(|(was, is)| is_vaguer(was, is));
    is_heard
        && !is_widened
        && (matchers.0 == matchers.1 || STRICTER.contains(&matchers))
        && same_subject
        && values_hold
        && keeps_absent
}

/// Whether a locator only loses words, or comes to mean the whole page.
fn is_vaguer(was: &Node, is: &Node) -> bool {
    let texts = |locator: &Node| {
        locator.subtree().filter(|it| it.is(Kind::String)).map(|it| it.word().to_lowercase()).collect_vec()
    };
    let (old, new) = (texts(was), texts(is));
    let is_cut =
        new.concat().len() < old.concat().len() && new.iter().all(|text| old.iter().any(|it| it.contains(text)));
    let is_everything =
        old != new && new.last().is_some_and(|last| matches!(last.as_str(), "body" | "html" | "*" | ":root"));
    is_everything || (is_cut && was.head().source() == is.head().source())
}

/// Whether two subjects read the same thing, perhaps of another element or through a renamed function.
fn is_same_reading((old, was): (&Version, &Node), (new, is): (&Version, &Node)) -> bool {
    let (was, is) = (was.bare(), is.bare());
    compact(&was) == compact(&is)
        || (is_element(old, &was) && is_element(new, &is))
        || (was.kind() == is.kind()
            && was.children().len() == is.children().len()
            && match was.kind() {
                Kind::Name => true,
                Kind::Reference => was.called().is_some() && is.binding().is_some(),
                Kind::Call | Kind::Member => {
                    was.children().zip(is.children()).all(|(was, is)| is_same_reading((old, &was), (new, &is)))
                }
                _ => false,
            })
}

fn is_as_exact((old, was): (&Version, &Node), (new, is): (&Version, &Node), is_partial: bool) -> bool {
    let literal =
        |version: &Version, node: &Node| match version.flow.evaluate(node).into_iter().exactly_one().ok()?.shape {
            Shape::Text(text) => {
                Some((Kind::String, text.leaves().iter().filter_map(|it| it.known()).join(""), text.open_holes()))
            }
            Shape::Literal(node) => Some((node.kind(), node.word().to_owned(), 0)),
            _ => None,
        };
    match (literal(old, was), literal(new, is)) {
        (Some(was), Some(is)) => is.2 <= was.2 && is_literal_as_exact((was.0, &was.1), (is.0, &is.1), is_partial),
        _ if was.kind() == is.kind() && matches!(was.kind(), Kind::Array | Kind::Object | Kind::Property) => {
            // A list of texts may grow, and properties keep their names.
            was.children().len() <= is.children().len()
                && (was.is(Kind::Array) || was.children().len() == is.children().len())
                && was
                    .children()
                    .zip(is.children())
                    .all(|(was, is)| compact(&was) == compact(&is) || is_as_exact((old, &was), (new, &is), is_partial))
        }
        _ => was.is(Kind::Call) && is_same_reading((old, was), (new, is)),
    }
}

/// Whether a literal lets no more through than the one that it replaces.
pub fn is_literal_as_exact(was: (Kind, &str), is: (Kind, &str), is_partial: bool) -> bool {
    let letters =
        |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase();
    let is_cut = |was: &str, is: &str| {
        let (was, is) = (letters(was), letters(is));
        is.len() < was.len() && (was.contains(&is) || is.len() < 3)
    };
    match (was.0, is.0) {
        (Kind::String, Kind::String) => !(is_cut(was.1, is.1) && (is_partial || is.1.trim().is_empty())),
        (Kind::Regex, Kind::String) => !is_cut(was.1, is.1),
        (Kind::Regex, Kind::Regex) => {
            let ((old, old_flags), (new, new_flags)) =
                (was.1.rsplit_once('/').unwrap_or_default(), is.1.rsplit_once('/').unwrap_or_default());
            let count = |pattern: &str, mark: &str| {
                pattern.matches(mark).count() - pattern.matches(&format!("\\{mark}")).count()
            };
            let loosening = [".", "*", "+", "?", "|", "[", "{", r"\d", r"\w", r"\s", r"\D", r"\W", r"\S"];
            old_flags == new_flags
                && !is_cut(old, new)
                && loosening.iter().all(|mark| count(new, mark) <= count(old, mark))
                && ["^", "$"].iter().all(|anchor| count(new, anchor) >= count(old, anchor))
        }
        // A boolean that flips says the opposite.
        (Kind::Boolean, Kind::Boolean) => was.1 == is.1,
        (was, is) => was == is,
    }
}
