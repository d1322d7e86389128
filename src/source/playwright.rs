//! The shapes of Playwright's API in source.

use super::tree::{Kind, Node};

/// Whether a method makes a locator.
pub fn builds_locator(method: &str) -> bool {
    starts_locator(method)
        || matches!(method, "filter" | "first" | "last" | "nth" | "and" | "or" | "contentFrame" | "visible")
}

/// Whether a method makes a locator from a page, so that its name alone tells.
pub fn starts_locator(method: &str) -> bool {
    let by = ["Role", "Text", "Label", "Placeholder", "AltText", "Title", "TestId"];
    matches!(method, "locator" | "frameLocator") || method.strip_prefix("getBy").is_some_and(|rest| by.contains(&rest))
}

/// How many arguments a method of `page` needs, where the first one is a selector.
fn selector_action_arity(method: &str) -> Option<usize> {
    match method {
        "click" | "dblclick" | "tap" | "hover" | "focus" | "check" | "uncheck" | "textContent" | "innerText"
        | "innerHTML" | "inputValue" | "isChecked" | "isDisabled" | "isEditable" | "isEnabled" | "isHidden"
        | "isVisible" | "waitForSelector" | "$" | "$$" => Some(1),
        "fill" | "type" | "press" | "selectOption" | "setInputFiles" | "setChecked" | "getAttribute"
        | "dispatchEvent" | "dragAndDrop" | "$eval" | "$$eval" => Some(2),
        _ => None,
    }
}

pub fn is_action(method: &str) -> bool {
    selector_action_arity(method).is_some() || matches!(method, "pressSequentially" | "clear" | "dragTo" | "blur")
}

/// The arguments of `page.click(selector)` and its like that are selectors.
pub fn selector_arguments(call: &Node) -> Vec<Node> {
    let (Some(arity), mut arguments) = (selector_action_arity(call.method()), call.arguments()) else {
        return Vec::new();
    };
    let receiver = call.receiver().map(|receiver| receiver.bare());
    let on_other_object = receiver.as_ref().is_some_and(|receiver| {
        builds_locator(receiver.method()) || matches!(receiver.key(), Some("keyboard" | "mouse" | "touchscreen"))
    });
    // In `locator.fill(text, { force })` the second argument is not the value.
    let is_options = |argument: &Node| {
        argument.is(Kind::Object)
            && !["label", "value", "index", "name"].iter().any(|key| argument.property(key).is_some())
    };
    let needed = arguments.get(arity - 1).filter(|last| !is_options(last));
    if on_other_object || needed.is_none() {
        return Vec::new();
    }
    arguments.truncate(if call.method() == "dragAndDrop" { 2 } else { 1 });
    arguments
}

/// The `expect(..)` call that a matcher's call belongs to.
pub fn expectation(matcher: &Node) -> Option<Node> {
    let is_matcher = matcher.method().strip_prefix("to").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let mut subject = matcher.receiver().filter(|_| is_matcher)?.bare();
    while matches!(subject.key(), Some("not" | "resolves" | "rejects")) {
        subject = subject.child(0)?.bare();
    }
    (subject.is(Kind::Call) && subject.callee()?.source().to_lowercase().contains("expect")).then_some(subject)
}

/// What a call to the test runner declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declares {
    Test,
    Group,
    Hook,
}

pub fn declares(call: &Node) -> Option<Declares> {
    declaration_shape(call).filter(|shape| *shape != Declares::Test || !is_in_test_or_hook(call))
}

pub fn is_in_test_or_hook(node: &Node) -> bool {
    node.ancestors().any(|outer| matches!(declaration_shape(&outer), Some(Declares::Test | Declares::Hook)))
}

/// `test` goes by any name (`setup`, `it`), so a declaration is known by its shape: a title, then a function.
fn declaration_shape(call: &Node) -> Option<Declares> {
    let (mut callee, mut names) = (call.callee().filter(|_| call.is(Kind::Call))?, Vec::new());
    while let Some(key) = callee.key() {
        names.push(key.to_owned());
        callee = callee.child(0)?.bare();
    }
    let arguments = call.arguments();
    if !callee.is(Kind::Reference) || !arguments.last()?.bare().is_function() {
        return None;
    }
    let has = |wanted: &[&str]| wanted.iter().any(|name| *name == callee.word() || names.iter().any(|key| key == name));
    if has(&["describe"]) {
        return Some(Declares::Group);
    }
    if has(&["beforeEach", "afterEach", "beforeAll", "afterAll"]) {
        return Some(Declares::Hook);
    }
    let is_plain = names.iter().all(|name| matches!(name.as_str(), "only" | "skip" | "fixme" | "fail"));
    let is_local_function = callee.binding().and_then(|binding| binding.parent()).is_some_and(|declaration| {
        declaration.is(Kind::Function) || declaration.child(1).is_some_and(|value| value.is_function())
    });
    (is_plain && arguments.len() >= 2 && !is_local_function).then_some(Declares::Test)
}

/// Whether a function is a test, a hook or a fixture, so that its first parameter names fixtures.
pub fn takes_fixtures(function: &Node) -> bool {
    let passed = function.passed_to().is_some_and(|(call, _)| declares(&call).is_some());
    let holder = function.parent_if(Kind::Array).unwrap_or_else(|| function.clone());
    passed || (holder.parent_if(Kind::Property).is_some() && function.parameter(1).is_some())
}

/// Fixtures that Playwright makes itself, and that others depend on without naming them.
pub fn is_built_in_fixture(name: &str) -> bool {
    matches!(name, "page" | "context" | "browser" | "request" | "baseURL" | "storageState")
}
