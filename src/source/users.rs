//! Finds the tests that an edit can reach.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Sources;
use super::bindings::names_fixtures;
use super::flow::{Flow, Holder, Key};
use super::playwright::{Declares, declares, is_action, is_built_in_fixture, is_in_test_or_hook};
use super::tree::{Kind, Node};
use crate::model::{Edit, TestResult};

/// A test, or all tests of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestUse {
    pub file: String,
    /// The line of the `test(` declaration. `None` is every test in the file.
    pub line: Option<u32>,
}

impl TestUse {
    /// Whether this is, or may be, the test behind a result.
    pub fn covers(&self, test: &TestResult) -> bool {
        test.suite.file.as_ref() == Some(&self.file) && self.line.is_none_or(|line| line == test.line || test.line == 0)
    }
}

impl Sources {
    /// Every test in the repository that can reach the edited text, and more where the source does not tell.
    pub fn users_of(&self, edits: &[Edit]) -> Vec<TestUse> {
        let flow = Flow::new(self);
        let mut search = Search { flow, pending: Vec::new(), files: FxHashSet::default(), found: BTreeSet::new() };
        for edit in edits {
            match self.module(&edit.file) {
                Ok(module) => search.pending.push(Holder::of(&module.covering(&edit.span))),
                Err(_) => search.whole_file(&edit.file),
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(held) = search.pending.pop() {
            if seen.insert(held.clone()) {
                search.follow(&held);
            }
        }
        let is_covered = |test: &TestUse| test.line.is_some() && search.files.contains(&test.file);
        search.found.iter().filter(|test| !is_covered(test)).cloned().collect()
    }
}

struct Search<'a> {
    flow: Flow<'a>,
    /// Code whose value or effect the edit may change.
    pending: Vec<Holder>,
    files: FxHashSet<String>,
    found: BTreeSet<TestUse>,
}

impl Search<'_> {
    fn follow(&mut self, held: &Holder) {
        let node = &held.node;
        match declares(node).filter(|_| is_declared_in_place(node)) {
            Some(Declares::Test) => return self.test(node),
            Some(Declares::Group) => return self.group(node),
            Some(Declares::Hook) => return self.surrounding_tests(node),
            None => {}
        }
        let Some(parent) = node.parent() else { return self.whole_file(&node.module.file) };
        if let (Some((call, 0)), Some(Key::Named(name))) = (node.passed_to(), held.path.last())
            && call.method() == "extend"
            && !is_built_in_fixture(name)
            && !is_automatic(node, name)
        {
            return self.fixture(name);
        }
        match self.flow.moves(held) {
            Some(next) => {
                self.pending.extend(next);
                // Storing a result does not undo the actions that made it.
                let function = node.function().filter(|_| node.is(Kind::Await) || has_effects(node));
                self.pending.extend(function.filter(|it| !is_group_body(it)).map(|it| Holder::of(&it)));
            }
            None if parent.is(Kind::Constructor) => self.pending.extend(parent.parent().map(|body| Holder::of(&body))),
            None => self.pending.push(Holder::of(&parent)),
        }
    }

    /// The tests, hooks and fixtures that ask for a fixture.
    fn fixture(&mut self, name: &str) {
        let properties = self.flow.modules.iter().flat_map(|module| module.spelling(name)).filter_map(|it| it.parent());
        let asking =
            properties.filter(|it| it.key() == Some(name) && it.parent().is_some_and(|it| names_fixtures(&it)));
        self.pending.extend(asking.filter_map(|property| property.function()).map(|function| Holder::of(&function)));
    }

    fn test(&mut self, test: &Node) {
        let file = &test.module.file;
        match self.flow.sources.suite().tests.contains(file) {
            true => self.found.extend([TestUse { file: file.clone(), line: Some(test.location().line) }]),
            false => self.whole_file(file),
        }
    }

    fn group(&mut self, group: &Node) {
        let calls: Vec<Node> =
            group.subtree().filter(|call| call.is(Kind::Call) && !is_in_test_or_hook(call)).collect();
        // A plain call among the declarations may declare tests of its own, elsewhere.
        let may_declare = |call: &Node| {
            call.parent_if(Kind::Statement).is_some() && call.method().is_empty() && declares(call).is_none()
        };
        if calls.iter().any(may_declare) {
            return self.whole_file(&group.module.file);
        }
        calls.iter().filter(|call| declares(call) == Some(Declares::Test)).for_each(|test| self.test(test));
    }

    fn surrounding_tests(&mut self, hook: &Node) {
        match hook.ancestors().find(|outer| declares(outer) == Some(Declares::Group)) {
            Some(group) => self.group(&group),
            None => self.whole_file(&hook.module.file),
        }
    }

    /// All tests in a file and in those that import it.
    fn whole_file(&mut self, file: &str) {
        let mut pending = vec![file.to_owned()];
        while let Some(file) = pending.pop() {
            if self.files.insert(file.clone()) {
                pending.extend(self.flow.importers(&file).iter().map(|import| import.module.file.clone()));
                if self.flow.sources.suite().tests.contains(&file) {
                    self.found.insert(TestUse { file, line: None });
                }
            }
        }
    }
}

/// Whether a declaration runs when its file loads, rather than inside a function that others call.
fn is_declared_in_place(declaration: &Node) -> bool {
    declaration.ancestors().filter(Node::is_function).all(|function| function.passed_to().is_some())
}

fn is_group_body(function: &Node) -> bool {
    function.passed_to().is_some_and(|(call, _)| declares(&call) == Some(Declares::Group))
}

/// Whether an expression is a call that does more than build a locator or an object.
fn has_effects(node: &Node) -> bool {
    node.is(Kind::Call) && is_action(node.method())
}

/// Whether a fixture may run for tests that do not ask for it. Only a table that is written in place tells.
fn is_automatic(table: &Node, name: &str) -> bool {
    table.property(name).is_none_or(|entry| entry.bare().child(1).is_some_and(|it| it.property("auto").is_some()))
}
