//! Follows a value forwards: into variables, collections, members, results and other files.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Sources;
use super::bindings::{ITERATORS, is_exported_binding, is_exports, names_fixtures};
use super::evaluate::Evaluator;
use super::members::holder_of_this;
use super::parse::is_json;
use super::tree::{Kind, Module, Node};
use super::value::{Env, Shape, Value};

/// Ends the search where a value is wrapped in itself again and again.
const MAX_PATH: usize = 8;

/// How to get from a container to what is in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Named(String),
    /// An array's element, or a property with a computed name.
    Any,
    /// What a function returns.
    Result,
}

/// An expression that has the value, or holds it at `path`, whose last key is the outermost.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Holder {
    pub node: Node,
    pub path: Vec<Key>,
}

impl Holder {
    pub fn of(node: &Node) -> Self {
        Self { node: node.clone(), path: Vec::new() }
    }

    pub fn at(&self, node: &Node) -> Self {
        Self { node: node.clone(), path: self.path.clone() }
    }

    pub fn inside(&self, container: &Node, key: Key) -> Self {
        let mut outer = self.at(container);
        outer.path.push(key);
        if outer.path.len() > MAX_PATH { Self::of(container) } else { outer }
    }

    /// What reading `key` gives at `node`, unless that is something else. With no path, every part is affected.
    fn read(&self, key: Option<&str>, node: &Node) -> Option<Self> {
        let mut inner = self.at(node);
        match (inner.path.pop(), key) {
            (Some(Key::Named(ours)), Some(key)) if ours != key => None,
            _ => Some(inner),
        }
    }
}

pub struct Flow<'a> {
    pub sources: &'a Sources,
    pub modules: Vec<Arc<Module>>,
    importers: FxHashMap<String, Vec<Node>>,
}

impl<'a> Flow<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let (modules, mut importers) = (sources.suite_modules(), FxHashMap::<_, Vec<_>>::default());
        for import in modules.iter().flat_map(|module| module.imports()) {
            if let Some(file) = sources.imported_file(&import) {
                importers.entry(file).or_default().push(import);
            }
        }
        Self { sources, modules, importers }
    }

    pub fn importers(&self, file: &str) -> &[Node] {
        self.importers.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn evaluate(&self, node: &Node) -> Vec<Value> {
        Evaluator::new(self.sources, vec![node.module.clone()]).evaluate(node, &Env::default())
    }

    /// Where a value goes next as it is, or `None` where its parent uses it.
    pub fn moves(&self, held: &Holder) -> Option<Vec<Holder>> {
        let (node, parent) = (&held.node, held.node.parent()?);
        if matches!(node.kind(), Kind::Function | Kind::Class)
            && let Some(name) = node.child_of_kind(Kind::Binding)
            && matches!(parent.kind(), Kind::Program | Kind::Block | Kind::Export | Kind::ExportDefault)
        {
            let as_default = parent.is(Kind::ExportDefault).then(|| self.exported_as(held, "default"));
            return Some([self.bind(&held.at(&name)), as_default.unwrap_or_default()].concat());
        }
        let is_last = node.index() + 1 == parent.children().len();
        Some(match parent.kind() {
            Kind::Wrapper | Kind::Await | Kind::Logical => vec![held.at(&parent)],
            Kind::Conditional if node.index() > 0 => vec![held.at(&parent)],
            Kind::Array => vec![held.inside(&parent, Key::Any)],
            Kind::Spread => {
                vec![held.at(&parent.parent().filter(|it| matches!(it.kind(), Kind::Array | Kind::Object))?)]
            }
            Kind::Property | Kind::Field | Kind::Method | Kind::Getter if node.index() == 1 => {
                self.stored(held, &parent)?
            }
            Kind::Declarator | Kind::Parameter | Kind::FieldParameter | Kind::Assignment if node.index() == 1 => {
                self.bind(&held.at(&parent.child(0)?))
            }
            // Being overwritten is no use of the old value.
            Kind::Assignment if parent.word().is_empty() && held.path.is_empty() && node.is(Kind::Reference) => {
                Vec::new()
            }
            Kind::ForOf if node.index() == 1 && !held.path.is_empty() => {
                self.bind(&held.read(None, &parent.child(0)?.child(0)?.child(0)?)?)
            }
            Kind::Return => vec![held.inside(&parent.function()?, Key::Result)],
            Kind::Arrow if is_last && !node.is(Kind::Block) => vec![held.inside(&parent, Key::Result)],
            Kind::ExportDefault => self.exported_as(held, "default"),
            Kind::ExportName => self.exported_as(held, parent.child(1)?.word()),
            Kind::Member if node.index() == 0 => self.accessed(held, &parent)?,
            Kind::Call if node.index() == 0 && held.path.last() == Some(&Key::Result) => {
                vec![held.read(None, &parent)?]
            }
            Kind::Call if parent.callee()?.source() == "Object.freeze" => vec![held.at(&parent)],
            _ => return None,
        })
    }

    fn accessed(&self, held: &Holder, access: &Node) -> Option<Vec<Holder>> {
        let is_array_method =
            *held.path.last()? == Key::Any && access.key().is_some_and(|key| key.parse::<usize>().is_err());
        if !is_array_method {
            return Some(held.read(access.key(), access).into_iter().collect());
        }
        if access.key() == Some("length") {
            return Some(Vec::new());
        }
        let call = access
            .called()
            .filter(|call| ITERATORS.contains(&call.method()) && !matches!(call.method(), "filter" | "find"))?;
        Some(self.bind(&held.read(None, &call.child(1)?.parameter(0)?.child(0)?)?))
    }

    /// The value of a property or class member.
    fn stored(&self, held: &Holder, member: &Node) -> Option<Vec<Holder>> {
        let held = if member.is(Kind::Getter) { held.read(None, &held.node)? } else { held.clone() };
        let container = member.parent()?;
        if !container.is(Kind::Object) {
            return Some(self.readers(&held, member.key()?, container.parent().as_ref()));
        }
        let outer = held.inside(&container, member.key().map_or(Key::Any, |key| Key::Named(key.to_owned())));
        let own = container.subtree().filter(|it| it.is(Kind::This) && holder_of_this(it).as_ref() == Some(&container));
        Some(own.map(|this| outer.at(&this)).chain([outer.clone()]).collect())
    }

    /// Where a value goes that is given to the name, pattern or member `held.node`.
    pub fn bind(&self, held: &Holder) -> Vec<Holder> {
        let target = &held.node;
        let part = |key: Option<&str>, pattern: Option<Node>| Some(self.bind(&held.read(key, &pattern?)?));
        match target.kind() {
            Kind::Binding => {
                let mut next: Vec<Holder> = target.references().iter().map(|reference| held.at(reference)).collect();
                if is_exported_binding(target) {
                    next.extend(self.exported_as(held, target.word()));
                }
                if target.parent_if(Kind::FieldParameter).is_some() {
                    next.extend(self.readers(held, target.word(), holder_of_this(target).as_ref()));
                }
                next
            }
            Kind::Reference => target.binding().map(|binding| self.bind(&held.at(&binding))).unwrap_or_default(),
            Kind::Declarator | Kind::Spread => target.child(0).map(|it| self.bind(&held.at(&it))).unwrap_or_default(),
            Kind::ObjectPattern => {
                let entry = |entry: Node| match entry.kind() {
                    Kind::Spread => Some(self.bind(&held.at(&entry))),
                    _ => part(entry.key(), entry.child(1)),
                };
                target.children().filter_map(entry).flatten().collect()
            }
            Kind::ArrayPattern => target.children().filter_map(|element| part(None, Some(element))).flatten().collect(),
            Kind::Member if is_exports(target) => self.exported(&target.module.file, held, 0),
            Kind::Member => match (target.child(0), target.key()) {
                (Some(object), Some(key)) if is_exports(&object) => self.exported_as(held, key),
                (Some(object), Some(key)) => {
                    self.readers(held, key, holder_of_this(&object).filter(|_| object.is(Kind::This)).as_ref())
                }
                (Some(object), None) => self.bind(&held.inside(&object, Key::Any)),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn exported_as(&self, held: &Holder, name: &str) -> Vec<Holder> {
        let file = &held.node.module.file;
        // A JSON file's value, like `export =`, is also the whole module.
        let is_whole = name == "default" && (is_json(file) || held.node.module.text.contains("export ="));
        self.exported(file, &if is_whole { held.clone() } else { held.inside(&held.node, Key::Named(name.into())) }, 0)
    }

    /// Where a value goes that the exports of `file` hold.
    fn exported(&self, file: &str, held: &Holder, barrels: usize) -> Vec<Holder> {
        let mut next = Vec::new();
        for import in self.importers(file).iter().filter(|_| barrels < MAX_PATH) {
            let onwards = |held: &Holder| self.exported(&import.module.file, held, barrels + 1);
            let renamed = |held: &Holder, name: &Node| onwards(&held.inside(import, Key::Named(name.word().into())));
            match (import.kind(), import.child_of_kind(Kind::Name)) {
                (Kind::Require, _) => next.push(held.at(import)),
                (Kind::ExportAll, Some(namespace)) => next.extend(renamed(held, &namespace)),
                (Kind::ExportAll, None) => next.extend(onwards(held)),
                _ => {}
            }
            for name in import.children() {
                let (Some(outer), Some(inner)) = (name.child(0), name.children().next_back()) else { continue };
                let is_default = held.path.last() == Some(&Key::Named("default".into()));
                // The default import of a CommonJS module is the whole of it.
                let is_whole = name.word() == "*" || (name.word() == "default" && !is_default);
                match name.kind() {
                    Kind::ImportName if is_whole => next.extend(self.bind(&held.at(&inner))),
                    Kind::ImportName => {
                        next.extend(held.read(Some(name.word()), &inner).iter().flat_map(|it| self.bind(it)))
                    }
                    Kind::ExportName => {
                        next.extend(held.read(Some(outer.word()), import).iter().flat_map(|it| renamed(it, &inner)))
                    }
                    _ => {}
                }
            }
        }
        next
    }

    /// Every read of a member called `key` whose object is not known to be of another class than `class`.
    fn readers(&self, held: &Holder, key: &str, class: Option<&Node>) -> Vec<Holder> {
        let mut next = Vec::new();
        for module in &self.modules {
            let evaluator = Evaluator::new(self.sources, vec![module.clone()]);
            let is_related = |value: &Value| match (&value.shape, class) {
                (Shape::Class(other, _), Some(class)) if class.is(Kind::Class) => {
                    let extends = |one, base: &Node| evaluator.lineage(one).iter().any(|it| it.node == *base);
                    extends(other, class) || extends(&Env::default().scoped(class), &other.node)
                }
                (Shape::Collection(literal), Some(class)) => {
                    literal.node == *class || literal.node.child_of_kind(Kind::Spread).is_some()
                }
                (Shape::Module(_) | Shape::Chain(_) | Shape::Undefined, Some(_)) => false,
                _ => true,
            };
            let objects = |access: &Node| evaluator.evaluate_all(access.child(0), &Env::default());
            for user in module.spelling(key).iter().filter_map(Node::parent).filter(|user| user.key() == Some(key)) {
                match (user.kind(), user.child(1)) {
                    (Kind::Member, _) if user.assigned().is_none() && objects(&user).iter().any(is_related) => {
                        next.push(held.at(&user))
                    }
                    (Kind::Property, Some(pattern))
                        if user.parent_if(Kind::ObjectPattern).is_some_and(|it| !names_fixtures(&it)) =>
                    {
                        next.extend(self.bind(&held.at(&pattern)));
                    }
                    _ => {}
                }
            }
            let is_instance = |value: &Value| matches!(value.shape, Shape::Class(..)) && is_related(value);
            let computed = module.all(Kind::Member).filter(|access| access.key().is_none());
            next.extend(computed.filter(|access| objects(access).iter().any(is_instance)).map(|it| held.at(&it)));
        }
        next
    }
}
