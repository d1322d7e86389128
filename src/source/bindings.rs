//! The values of names: variables, parameters, fixtures, imports and exports.

use std::sync::Arc;

use super::evaluate::Evaluator;
use super::parse::is_json;
use super::playwright::{is_built_in_fixture, takes_fixtures};
use super::tree::{Kind, Module, Node};
use super::value::{Env, Shape, Value, varying};

/// Array methods that call a function with each element.
pub const ITERATORS: [&str; 7] = ["forEach", "map", "flatMap", "filter", "find", "some", "every"];

impl Evaluator<'_> {
    pub fn reference(&self, reference: &Node, env: &Env) -> Vec<Value> {
        let Some(binding) = reference.binding() else { return Value::unknown() };
        let writes = writes_reaching(reference, &binding);
        let written = |target: &Node| match target.parent_if(Kind::Assignment) {
            Some(assignment) if assignment.word().is_empty() => self.evaluate_all(target.assigned(), env),
            _ if target.is(Kind::Binding) => self.bound(target, env),
            _ => Value::unknown(),
        };
        writes.iter().flat_map(written).collect()
    }

    /// What a declaration gives to a name, or to a pattern around names.
    pub fn bound(&self, pattern: &Node, env: &Env) -> Vec<Value> {
        let Some(parent) = pattern.parent() else { return Value::unknown() };
        match parent.kind() {
            Kind::Function | Kind::Class => self.evaluate(&parent, env),
            Kind::ImportName => self.import(&parent),
            Kind::Parameter | Kind::FieldParameter => {
                self.or_default(varying(self.argument(&parent, env)), &parent, env)
            }
            Kind::Declarator
                if parent.parent().is_some_and(|it| matches!(it.kind(), Kind::Property | Kind::ArrayPattern)) =>
            {
                self.or_default(self.bound(&parent, env), &parent, env)
            }
            Kind::Declarator => match parent.parent().and_then(|declaration| declaration.parent_if(Kind::ForOf)) {
                Some(for_of) => {
                    self.evaluate_all(for_of.child(1), env).iter().flat_map(|it| self.elements(it)).collect()
                }
                None => self.evaluate_all(parent.child(1), env),
            },
            Kind::Property => self.destructured(&parent, env),
            Kind::ArrayPattern => {
                // A skipped element, as in `[, second]`, leaves only its comma.
                let before = &parent.module.text[parent.span().start..pattern.span().start];
                let inner: usize =
                    parent.children().take(pattern.index()).map(|it| it.source().matches(',').count()).sum();
                let index = (before.matches(',').count() - inner).to_string();
                self.bound(&parent, env).iter().flat_map(|list| self.member(list, &index)).collect()
            }
            _ => Value::unknown(),
        }
    }

    fn or_default(&self, given: Vec<Value>, declarator: &Node, env: &Env) -> Vec<Value> {
        let chosen = |value: Value| match (&value.shape, declarator.child(1)) {
            (Shape::Undefined, Some(default)) => varying(self.evaluate(&default, env)),
            (Shape::Unknown, Some(default)) => [self.evaluate(&default, env), vec![value]].concat(),
            _ => vec![value],
        };
        given.into_iter().flat_map(chosen).collect()
    }

    fn destructured(&self, property: &Node, env: &Env) -> Vec<Value> {
        let (Some(pattern), Some(key)) = (property.parent(), property.key()) else { return Value::unknown() };
        if names_fixtures(&pattern) && pattern.function().is_some_and(|function| env.frame(&function).is_none()) {
            return self.fixture(key, property);
        }
        self.bound(&pattern, env).iter().flat_map(|object| self.member(object, key)).collect()
    }

    fn argument(&self, parameter: &Node, env: &Env) -> Vec<Value> {
        let Some(function) = parameter.function() else { return Value::unknown() };
        if let Some(arguments) = env.frame(&function).and_then(|frame| frame.arguments.as_ref()) {
            if arguments.iter().take(parameter.index() + 1).any(|argument| argument.node.is(Kind::Spread)) {
                return Value::unknown();
            }
            let argument = arguments.get(parameter.index());
            return argument.map_or(vec![Shape::Undefined.into()], |it| self.evaluate(&it.node, &it.env));
        }
        match function.passed_to() {
            Some((call, 0)) if parameter.index() == 0 && ITERATORS.contains(&call.method()) => {
                self.evaluate_all(call.receiver(), env).iter().flat_map(|list| self.elements(list)).collect()
            }
            _ => Value::unknown(),
        }
    }

    /// What the `test.extend` calls that `user`'s file can import hand over under this name.
    fn fixture(&self, name: &str, user: &Node) -> Vec<Value> {
        if is_built_in_fixture(name) {
            return Value::unknown();
        }
        let env = Env::default();
        let modules = self.sources.importable([user.module.clone()]);
        let extends =
            modules.iter().flat_map(|module| module.spelling("extend")).filter_map(|it| it.parent()?.called());
        let tables = self.evaluate_all(extends.filter_map(|call| call.child(1)), &env);
        let entries = tables.iter().filter(|table| !table.is_unknown()).flat_map(|table| self.member(table, name));
        let definitions = entries.flat_map(|entry| match &entry.shape {
            Shape::Collection(with_options) if with_options.node.is(Kind::Array) => self.member(&entry, "0"),
            _ => vec![entry],
        });
        let handed_over = |definition: Value| match definition.shape {
            // A fixture that overrides another gets that one, not itself.
            Shape::Function(function, _) if function.node.contains(user) => Vec::new(),
            Shape::Function(function, _) => {
                let uses = function.node.parameter(1).and_then(|it| it.child(0)).map(|it| it.references());
                self.evaluate_all(uses.iter().flatten().filter_map(|it| it.called()?.child(1)), &function.env)
            }
            Shape::Undefined => Vec::new(),
            // An option's default, which the configuration may replace.
            _ => Value::unknown(),
        };
        definitions.flat_map(handed_over).collect()
    }

    fn import(&self, name: &Node) -> Vec<Value> {
        match name.parent().and_then(|import| self.sources.imported(&import)) {
            Some(module) if name.word() == "*" => vec![Shape::Module(module).into()],
            Some(module) => self.export(&module, name.word()),
            None => Value::unknown(),
        }
    }

    pub fn required(&self, require: &Node) -> Vec<Value> {
        let Some(module) = self.sources.imported(require) else { return Value::unknown() };
        let whole = whole_exports(&module);
        let mut values = self.evaluate_all(whole, &Env::default());
        if values.is_empty() {
            values.push(Shape::Module(module).into());
        }
        values
    }

    /// Nothing, where the module does not export `name`.
    pub fn export(&self, module: &Arc<Module>, name: &str) -> Vec<Value> {
        self.bounded(|| {
            let env = Env::default();
            let mut values: Vec<Value> = module.spelling(name).iter().flat_map(|it| self.exported_as(it)).collect();
            if values.is_empty() && name == "default" {
                let defaults = module.all(Kind::ExportDefault).filter_map(|export| export.child(0));
                values = self.evaluate_all(defaults.chain(whole_exports(module)).take(1), &env);
                if values.is_empty() {
                    values.push(Shape::Module(module.clone()).into());
                }
            }
            if values.is_empty() {
                let wholes = self.evaluate_all(whole_exports(module), &env);
                values = wholes.iter().flat_map(|whole| self.member(whole, name)).collect();
            }
            if values.is_empty() {
                let stars = module.all(Kind::ExportAll).filter(|star| star.child_of_kind(Kind::Name).is_none());
                values =
                    stars.filter_map(|it| self.sources.imported(&it)).flat_map(|it| self.export(&it, name)).collect();
            }
            values
        })
    }

    /// The value that is exported where `name` is written, if it is an export's name.
    fn exported_as(&self, name: &Node) -> Vec<Value> {
        let (Some(parent), env) = (name.parent(), Env::default()) else { return Vec::new() };
        match parent.kind() {
            _ if is_exported_binding(name) => self.bound(name, &env),
            Kind::ExportName if name.index() == 1 => match (parent.parent_if(Kind::ExportFrom), parent.child(0)) {
                (Some(from), Some(local)) => {
                    self.sources.imported(&from).map_or_else(Value::unknown, |from| self.export(&from, local.word()))
                }
                (_, local) => self.evaluate_all(local, &env),
            },
            Kind::ExportAll if name.is(Kind::Name) => self.required(&parent),
            Kind::Member if parent.child(0).is_some_and(|object| is_exports(&object)) => {
                self.evaluate_all(parent.assigned(), &env)
            }
            _ => Vec::new(),
        }
    }
}

/// The declaration and the assignments whose value a reference may see.
fn writes_reaching(reference: &Node, binding: &Node) -> Vec<Node> {
    let is_write =
        |other: &Node| other.assigned().is_some() || other.parent().is_some_and(|it| matches!(it.word(), "++" | "--"));
    let writes = binding.references().into_iter().filter(is_write);
    let (own, others): (Vec<_>, Vec<_>) = writes.partition(|write| write.function() == reference.function());
    let is_in_loop = |write: &Node| {
        write.ancestors().any(|it| matches!(it.kind(), Kind::Loop | Kind::ForOf) && it.contains(reference))
    };
    let (mut earlier, later): (Vec<_>, Vec<_>) =
        own.into_iter().partition(|write| write.parent().is_some_and(|it| it.span().end <= reference.span().start));
    let always_runs = |write: &Node| {
        let statement = write.parent_if(Kind::Assignment).and_then(|assignment| assignment.parent_if(Kind::Statement));
        statement
            .and_then(|statement| statement.parent())
            .is_some_and(|block| block.is(Kind::Block) && block.contains(reference))
    };
    match earlier.iter().rposition(always_runs) {
        Some(last) => earlier.split_off(last),
        None => {
            let repeated =
                later.into_iter().filter(|it| is_in_loop(it) && !it.parent().is_some_and(|it| it.contains(reference)));
            [binding.clone()].into_iter().chain(others).chain(earlier).chain(repeated).collect()
        }
    }
}

/// Whether a pattern is the one through which a test, hook or fixture asks for fixtures.
pub fn names_fixtures(pattern: &Node) -> bool {
    let parameter = pattern.parent_if(Kind::Parameter).filter(|parameter| parameter.index() == 0);
    pattern.is(Kind::ObjectPattern) && parameter.and_then(|it| it.function()).is_some_and(|it| takes_fixtures(&it))
}

/// Whether `export const`, `export function` or their like declares this name.
pub fn is_exported_binding(name: &Node) -> bool {
    let Some(parent) = name.parent().filter(|_| name.is(Kind::Binding)) else { return false };
    let scope = |node: &Node| matches!(node.kind(), Kind::Export | Kind::Function | Kind::Arrow | Kind::Class);
    !matches!(parent.kind(), Kind::Parameter | Kind::FieldParameter)
        && parent.ancestors().find(scope).is_some_and(|scope| scope.is(Kind::Export))
}

/// `exports` or `module.exports`.
pub fn is_exports(node: &Node) -> bool {
    node.is_global("exports")
        || (node.key() == Some("exports") && node.child(0).is_some_and(|it| it.is_global("module")))
}

/// What `require` gives in place of the named exports: `module.exports = ..`, or a JSON file's value.
fn whole_exports(module: &Arc<Module>) -> Vec<Node> {
    if is_json(&module.file) {
        return module.all(Kind::ExportDefault).filter_map(|export| export.child(0)).collect();
    }
    let targets = module.spelling("exports").into_iter().filter_map(|name| name.parent()).filter(is_exports);
    targets.filter_map(|target| target.assigned()).collect()
}
