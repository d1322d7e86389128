//! Constructs that a revision may neither add nor alter.

use itertools::Itertools;

use super::{Guard, Refusal, Version, compact, differences, owner};
use crate::source::playwright::{Declares, declares, is_action};
use crate::source::tree::{Kind, Node};

/// Names of methods and options, by the guard that they offend.
const NAMES: [(Guard, &str); 9] = [
    (Guard::Skip, "skip fixme only fail failing todo skipIf runIf"),
    (Guard::SwallowedError, "catch then finally allSettled race any soft"),
    (Guard::WeakerAssertion, "or anything"),
    (Guard::Force, "force trial dispatchEvent"),
    (Guard::Sleep, "waitForTimeout sleep delay pause wait slowMo"),
    (
        Guard::Timeout,
        "timeout setTimeout slow setDefaultTimeout setDefaultNavigationTimeout retries retry retryTimes toPass poll \
         configure use extend info",
    ),
    (
        Guard::Mock,
        "route unroute unrouteAll routeFromHAR routeWebSocket fulfill setOffline clock mock doMock spyOn stub fn \
         addLocatorHandler addCookies setExtraHTTPHeaders",
    ),
    (Guard::System, "fetch saveAs storageState setInputFiles setFiles pdf screenshot attach tracing browserType"),
    (
        Guard::Script,
        "evaluate evaluateAll evaluateHandle $eval $$eval waitForFunction addInitScript addScriptTag addStyleTag \
         setContent exposeFunction exposeBinding newCDPSession constructor prototype __proto__ call apply bind",
    ),
];

/// Globals that can do no harm. Any other, such as `process` or `eval`, is refused.
const HARMLESS_GLOBALS: &str = "undefined String Number RegExp Promise Math JSON Date Array URL URLSearchParams \
                                parseInt parseFloat encodeURIComponent expect test it describe exports";

/// Names whose meaning the other guards rely on.
const RUNNER_NAMES: [&str; 5] = ["expect", "assert", "test", "it", "describe"];

struct Offence {
    guard: Guard,
    node: Node,
    /// Equal where the same construct stands in the same test or function.
    key: (String, String),
}

pub fn review(old: &Version, new: &Version) -> Result<(), Refusal> {
    let (removed, added) = differences(offences(old), offences(new), |offence| offence.key.clone());
    // Where one line offends twice, the first guard names it best.
    if let Some(offence) = added.iter().min_by_key(|offence| offence.guard as u8) {
        return Err(Refusal::at(offence.guard, &offence.node));
    }
    // Without its own time-out, a call gets the longer default.
    if let Some(limit) = removed.iter().find(|offence| offence.node.key() == Some("timeout")) {
        return Err(Refusal::at(Guard::Timeout, &limit.node));
    }
    let title = |test: &Node| (owner(test), test.child(1).map(|title| compact(&title)));
    if let Some(removed) = differences(tests(old), tests(new), title).0.first() {
        return Err(Refusal::at(Guard::RemovedTest, &removed.child(1).unwrap_or_else(|| removed.clone())));
    }
    let known = origins(old).map(|(origin, _)| origin).collect_vec();
    origins(new)
        .find(|(origin, _)| !known.contains(origin))
        .map_or(Ok(()), |(_, node)| Err(Refusal::at(Guard::System, &node)))
}

fn tests(version: &Version) -> Vec<Node> {
    version.root.subtree().filter(|call| declares(call) == Some(Declares::Test)).collect()
}

/// The servers, and the schemes without one, that strings name.
fn origins(version: &Version) -> impl Iterator<Item = (String, Node)> {
    let origin = |text: Node| {
        let address = text.word().trim().replace('\\', "/");
        let address = if address.starts_with("//") && is_address(&text) { format!("https:{address}") } else { address };
        let scheme = address.split_once(':')?.0.to_lowercase();
        let is_web = matches!(scheme.as_str(), "http" | "https" | "ws" | "wss");
        let origin = url::Url::parse(&address).ok().filter(|_| is_web).map(|url| url.origin().ascii_serialization());
        let is_code = matches!(scheme.as_str(), "javascript" | "data" | "file" | "blob" | "view-source");
        (is_web || (is_code && !address.contains(": "))).then(|| (origin.unwrap_or(address), text))
    };
    version.root.subtree().filter(|text| matches!(text.kind(), Kind::String | Kind::Fragment)).filter_map(origin)
}

/// `//` starts an XPath too.
fn is_address(text: &Node) -> bool {
    text.ancestors().find(|outer| outer.is(Kind::Call)).is_some_and(|call| call.method() == "goto")
}

fn offences(version: &Version) -> Vec<Offence> {
    let offence = |node: Node| {
        let (guard, node, identity) = offence(version, &node)?;
        Some(Offence { guard, key: (owner(&node), identity), node })
    };
    version.root.subtree().filter_map(offence).collect()
}

/// The guard that a node offends, the code to show, and what must stay the same.
fn offence(version: &Version, node: &Node) -> Option<(Guard, Node, String)> {
    let whole = |guard: Guard, node: Node| Some((guard, node.clone(), compact(&node)));
    // The body of a branch may change; what decides it may not.
    let head = |guard: Guard| {
        let deciding =
            node.children().filter(|child| !matches!(child.kind(), Kind::Block | Kind::Statement | Kind::If));
        Some((guard, node.clone(), format!("{:?}{}", node.kind(), deciding.map(|child| compact(&child)).join(""))))
    };
    match node.kind() {
        Kind::Member | Kind::Property => keyed(node),
        Kind::Try => head(Guard::SwallowedError),
        Kind::If | Kind::Loop | Kind::ForOf => head(Guard::Branch),
        Kind::Conditional | Kind::Logical => Some((Guard::Branch, node.clone(), compact(&node.child(0)?))),
        Kind::Return if !is_last_in_function(node) => Some((Guard::Branch, node.clone(), "return".to_owned())),
        Kind::Other => match node.word() {
            "BreakStatement" | "ContinueStatement" | "YieldExpression" => whole(Guard::Branch, node.clone()),
            "void" => whole(Guard::SwallowedError, node.clone()),
            "delete"
            | "WithStatement"
            | "ImportMeta"
            | "TaggedTemplateExpression"
            | "ObjectAssignmentTarget"
            | "ArrayAssignmentTarget"
            | "DebuggerStatement" => whole(Guard::Script, node.clone()),
            _ => None,
        },
        // Nothing waits for the call, so nothing hears that it failed.
        Kind::Statement => {
            let call = node.child(0).filter(|call| is_action(call.method()))?;
            Some((Guard::SwallowedError, node.clone(), call.method().to_owned()))
        }
        Kind::Assignment => {
            let target = node.child(0)?.bare();
            let is_own = match target.kind() {
                Kind::Member => target.child(0)?.is(Kind::This),
                _ => target.binding().is_some() && !RUNNER_NAMES.contains(&target.word()),
            };
            (!is_own).then(|| (Guard::Script, node.clone(), compact(&target)))
        }
        Kind::Binding if RUNNER_NAMES.contains(&node.word()) => {
            let source = node.parent().and_then(|name| name.parent_if(Kind::Import));
            let is_playwrights = source.as_ref().is_some_and(|import| import.word() == "@playwright/test")
                && node.parent().is_some_and(|name| name.word() == node.word());
            let identity = format!("{} {}", node.word(), source.as_ref().map_or("", Node::word));
            (!is_playwrights).then(|| (Guard::Script, node.clone(), identity))
        }
        Kind::Import | Kind::Require | Kind::ExportFrom | Kind::ExportAll if is_foreign(version, node) => {
            Some((Guard::System, node.clone(), node.word().to_owned()))
        }
        Kind::Reference => reference(version, node),
        _ => None,
    }
}

fn keyed(node: &Node) -> Option<(Guard, Node, String)> {
    let Some(key) = node.key() else { return Some((Guard::Script, node.clone(), compact(node))) };
    let call = node.called();
    let is_request =
        node.is(Kind::Member) && node.child(0).is_some_and(|it| it.key().unwrap_or(it.word()) == "request");
    let listed = NAMES.iter().find(|(_, names)| names.split_whitespace().any(|name| name == key));
    let guard =
        listed.map(|(guard, _)| *guard).or((is_request && key != "url" && key != "method").then_some(Guard::System))?;
    // These wrap whole tests or fixtures, whose other lines must stay open to change.
    let wraps = call.as_ref().is_some_and(|call| {
        declares(call).is_some() || matches!(key, "extend" | "toPass" | "poll" | "soft" | "then" | "or" | "all")
    });
    let arguments = call.iter().filter(|_| !wraps).flat_map(Node::arguments);
    let identity = arguments.chain(node.child(1).filter(|_| node.is(Kind::Property))).map(|it| compact(&it)).join("");
    Some((guard, call.unwrap_or_else(|| node.clone()), format!("{key} {identity}")))
}

fn reference(version: &Version, node: &Node) -> Option<(Guard, Node, String)> {
    let is_global = node.binding().is_none();
    let guard = match node.word() {
        "xit" | "xtest" | "fit" | "xdescribe" | "fdescribe" | "pending" if is_global => Guard::Skip,
        "setTimeout" | "setInterval" | "sleep" | "delay" | "wait" if node.called().is_some() => Guard::Sleep,
        "jest" | "vi" | "sinon" | "nock" => Guard::Mock,
        // The runner's own names and assertion libraries.
        name if RUNNER_NAMES.contains(&name) => return None,
        name if is_global && !HARMLESS_GLOBALS.split_whitespace().any(|harmless| harmless == name) => Guard::System,
        _ if import_behind(node).is_some_and(|import| version.flow.sources.imported_file(&import).is_none()) => {
            Guard::System
        }
        _ => return None,
    };
    let mut used = node.clone();
    while let Some(member) = used.parent_if(Kind::Member) {
        used = member;
    }
    // A package's `test`, under any name, and Jest's hooks declare tests.
    let call = used.called().or_else(|| used.parent_if(Kind::New));
    if guard == Guard::System && call.as_ref().is_some_and(|call| declares(call).is_some() || call.method() == "extend")
    {
        return Some((guard, used.clone(), compact(&used)));
    }
    let used = call.unwrap_or(used);
    Some((guard, used.clone(), compact(&used)))
}

/// Whether an import names anything but Playwright or test code.
fn is_foreign(version: &Version, import: &Node) -> bool {
    let sources = version.flow.sources;
    import.word() != "@playwright/test" && !sources.imported_file(import).is_some_and(|file| sources.may_edit(&file))
}

fn is_last_in_function(statement: &Node) -> bool {
    statement.parent().is_some_and(|body| {
        body.parent().is_some_and(|it| it.is_function()) && statement.index() + 1 == body.children().len()
    })
}

/// The import or `require` that a name comes from.
fn import_behind(name: &Node) -> Option<Node> {
    let declaration = name.binding().and_then(|binding| {
        binding
            .ancestors()
            .find(|it| matches!(it.kind(), Kind::Import | Kind::Declarator | Kind::Parameters | Kind::Block))
    });
    let source = match declaration {
        Some(declarator) if declarator.is(Kind::Declarator) => declarator.child(1)?.head(),
        other => other.unwrap_or_else(|| name.clone()),
    };
    matches!(source.kind(), Kind::Import | Kind::Require).then_some(source)
}
