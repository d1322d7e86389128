//! A syntax tree without types that owns its text, so that threads can share it.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Edit, Location};

/// What a node is. Each comment lists the node's children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Program,
    /// The name after a dot or before a colon.
    Name,
    Reference,
    Binding,
    This,
    Super,
    String,
    Number,
    Boolean,
    Null,
    Regex,
    /// Fragments and expressions, in turn.
    Template,
    Fragment,
    Array,
    /// Properties and spreads. The body of an enum is one too.
    Object,
    ArrayPattern,
    ObjectPattern,
    /// Key, value.
    Property,
    Spread,
    /// Object, key.
    Member,
    /// Callee, arguments.
    Call,
    New,
    /// Brackets, a cast or an optional chain around one expression.
    Wrapper,
    Await,
    Plus,
    Logical,
    /// Test, consequent, alternate.
    Conditional,
    /// Target, value.
    Assignment,
    /// Pattern, value where there is one. So are parameters, defaults in patterns, and enums.
    Declarator,
    Parameter,
    /// A constructor's parameter that TypeScript also makes a field.
    FieldParameter,
    Parameters,
    /// Name where there is one, parameters, body.
    Function,
    Arrow,
    /// Name and base class where there are any, body.
    Class,
    ClassBody,
    /// Key, value where there is one.
    Field,
    Method,
    Getter,
    Constructor,
    Block,
    Statement,
    Return,
    Throw,
    If,
    Loop,
    /// Declaration, what is iterated, body.
    ForOf,
    /// Block, then catch and finally.
    Try,
    Catch,
    /// Import names. Its word is the specifier, as for the other kinds that name a module.
    Import,
    /// Its word is the exported name, or `*`. The last child is the binding.
    ImportName,
    /// `require(..)` or `import(..)`. Its word is empty where the specifier is computed.
    Require,
    /// A declaration.
    Export,
    ExportDefault,
    /// Export names.
    ExportFrom,
    /// The namespace's name where there is one.
    ExportAll,
    /// Local name, exported name.
    ExportName,
    /// Its word tells apart what is not listed here.
    Other,
}

pub struct Entry {
    pub kind: Kind,
    /// A name, or the value of a literal.
    pub word: Box<str>,
    pub span: Range<usize>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The binding of a reference.
    pub binding: Option<usize>,
}

/// One parsed file. Entries are in pre-order, so a node's descendants follow it.
pub struct Module {
    pub file: String,
    pub text: Arc<str>,
    entries: Vec<Entry>,
    by_word: FxHashMap<Box<str>, Vec<usize>>,
    line_starts: Vec<usize>,
}

impl Module {
    pub fn new(file: &str, text: Arc<str>, entries: Vec<Entry>) -> Arc<Self> {
        let mut by_word: FxHashMap<Box<str>, Vec<usize>> = FxHashMap::default();
        for (id, entry) in entries.iter().enumerate() {
            if matches!(entry.kind, Kind::Name | Kind::Reference | Kind::Binding | Kind::String) {
                by_word.entry(entry.word.clone()).or_default().push(id);
            }
        }
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let ends = text.match_indices(['\n', '\r', '\u{2028}', '\u{2029}']);
        let starts = ends.filter(|(at, _)| !text[*at..].starts_with("\r\n")).map(|(at, end)| at + end.len());
        let line_starts = [first].into_iter().chain(starts).collect();
        Arc::new(Self { file: file.to_owned(), text, entries, by_word, line_starts })
    }

    pub fn root(self: &Arc<Self>) -> Node {
        Node { module: self.clone(), id: 0 }
    }

    pub fn nodes(self: &Arc<Self>) -> impl Iterator<Item = Node> + use<> {
        let root = self.root();
        (0..self.entries.len()).map(move |id| root.at(id))
    }

    pub fn all(self: &Arc<Self>, kind: Kind) -> impl Iterator<Item = Node> {
        let ids = (0..self.entries.len()).filter(move |id| self.entries[*id].kind == kind);
        ids.map(|id| Node { module: self.clone(), id })
    }

    /// The names, references, bindings and strings that spell `word`.
    pub fn spelling(self: &Arc<Self>, word: &str) -> Vec<Node> {
        self.by_word.get(word).into_iter().flatten().map(|&id| Node { module: self.clone(), id }).collect()
    }

    /// The innermost node around a byte range.
    pub fn covering(self: &Arc<Self>, span: &Range<usize>) -> Node {
        let covers = |entry: &Entry| entry.span.start <= span.start && span.end <= entry.span.end;
        Node { module: self.clone(), id: self.entries.iter().rposition(covers).unwrap_or(0) }
    }

    /// The bytes of a line that counts from 1.
    pub fn line(&self, line: u32) -> Option<Range<usize>> {
        let index = (line as usize).checked_sub(1)?;
        Some(*self.line_starts.get(index)?..self.line_starts.get(index + 1).copied().unwrap_or(self.text.len()))
    }

    /// Columns count UTF-16 units, as JavaScript's do.
    pub fn location(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|start| *start <= offset).max(1);
        let before = self.text.get(self.line_starts[line - 1]..offset).unwrap_or_default();
        Location { file: self.file.clone(), line: line as u32, column: before.encode_utf16().count() as u32 + 1 }
    }

    pub fn edit(&self, span: Range<usize>, replacement: String) -> Edit {
        Edit { file: self.file.clone(), expected: self.text[span.clone()].to_owned(), span, replacement }
    }

    /// The nodes that name another module.
    pub fn imports(self: &Arc<Self>) -> impl Iterator<Item = Node> {
        [Kind::Import, Kind::Require, Kind::ExportFrom, Kind::ExportAll].into_iter().flat_map(|kind| self.all(kind))
    }
}

#[derive(Clone)]
pub struct Node {
    pub module: Arc<Module>,
    id: usize,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && Arc::ptr_eq(&self.module, &other.module)
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.module), self.id).hash(state);
    }
}

impl Node {
    fn entry(&self) -> &Entry {
        &self.module.entries[self.id]
    }

    fn at(&self, id: usize) -> Node {
        Node { module: self.module.clone(), id }
    }

    pub fn kind(&self) -> Kind {
        self.entry().kind
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn word(&self) -> &str {
        &self.entry().word
    }

    pub fn span(&self) -> Range<usize> {
        self.entry().span.clone()
    }

    pub fn source(&self) -> &str {
        &self.module.text[self.span()]
    }

    pub fn location(&self) -> Location {
        self.module.location(self.span().start)
    }

    pub fn replaced_by(&self, replacement: String) -> Edit {
        self.module.edit(self.span(), replacement)
    }

    pub fn parent(&self) -> Option<Node> {
        self.entry().parent.map(|id| self.at(id))
    }

    pub fn parent_if(&self, kind: Kind) -> Option<Node> {
        self.parent().filter(|parent| parent.is(kind))
    }

    pub fn child(&self, index: usize) -> Option<Node> {
        self.entry().children.get(index).map(|&id| self.at(id))
    }

    pub fn child_of_kind(&self, kind: Kind) -> Option<Node> {
        self.children().find(|child| child.is(kind))
    }

    pub fn children(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + use<> {
        let node = self.clone();
        (0..self.entry().children.len()).map(move |index| node.at(node.entry().children[index]))
    }

    /// Its place among its parent's children.
    pub fn index(&self) -> usize {
        let siblings = self.entry().parent.map(|parent| &self.module.entries[parent].children);
        siblings.and_then(|siblings| siblings.iter().position(|id| *id == self.id)).unwrap_or(0)
    }

    pub fn ancestors(&self) -> impl Iterator<Item = Node> + use<> {
        std::iter::successors(self.parent(), Node::parent)
    }

    /// The node and everything inside it.
    pub fn subtree(&self) -> impl Iterator<Item = Node> + use<> {
        let node = self.clone();
        let inside = self.module.entries[self.id + 1..].iter().take_while(|entry| entry.parent >= Some(self.id));
        (self.id..=self.id + inside.count()).map(move |id| node.at(id))
    }

    pub fn contains(&self, other: &Node) -> bool {
        other == self || other.ancestors().any(|ancestor| ancestor == *self)
    }

    /// Without the brackets, casts and `await`s around it.
    pub fn bare(&self) -> Node {
        match self.child(0) {
            Some(inner) if matches!(self.kind(), Kind::Wrapper | Kind::Await) => inner.bare(),
            _ => self.clone(),
        }
    }

    /// With the brackets, casts and `await`s around it.
    pub fn wrapped(&self) -> Node {
        match self.parent() {
            Some(outer) if matches!(outer.kind(), Kind::Wrapper | Kind::Await) => outer.wrapped(),
            _ => self.clone(),
        }
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind(), Kind::Function | Kind::Arrow)
    }

    pub fn function(&self) -> Option<Node> {
        self.ancestors().find(Node::is_function)
    }

    pub fn parameter(&self, index: usize) -> Option<Node> {
        self.child_of_kind(Kind::Parameters)?.child(index)
    }

    /// What a function returns.
    pub fn results(&self) -> Vec<Node> {
        let Some(body) = self.children().next_back() else { return Vec::new() };
        if !body.is(Kind::Block) {
            return vec![body];
        }
        let returns = body.subtree().filter(|node| node.is(Kind::Return) && node.function().as_ref() == Some(self));
        returns.filter_map(|statement| statement.child(0)).collect()
    }

    /// The declaration of a reference, unless it is a global.
    pub fn binding(&self) -> Option<Node> {
        self.entry().binding.map(|id| self.at(id))
    }

    /// The references to a binding.
    pub fn references(&self) -> Vec<Node> {
        let mut references = self.module.spelling(self.word());
        references.retain(|reference| reference.entry().binding == Some(self.id));
        references
    }

    pub fn is_global(&self, name: &str) -> bool {
        self.is(Kind::Reference) && self.word() == name && self.binding().is_none()
    }

    /// The name of a member access, a property or a class member, unless it is computed.
    pub fn key(&self) -> Option<&str> {
        let index = match self.kind() {
            Kind::Member => 1,
            Kind::Property | Kind::Field | Kind::Method | Kind::Getter => 0,
            _ => return None,
        };
        let key = &self.module.entries[*self.entry().children.get(index)?];
        matches!(key.kind, Kind::Name | Kind::String | Kind::Number).then_some(&key.word)
    }

    /// The value of an object literal's property.
    pub fn property(&self, key: &str) -> Option<Node> {
        let object = Some(self.bare()).filter(|object| object.is(Kind::Object))?;
        object.children().rev().find(|property| property.key() == Some(key))?.child(1)
    }

    /// The value that this target of an assignment is given.
    pub fn assigned(&self) -> Option<Node> {
        self.parent_if(Kind::Assignment).filter(|_| self.index() == 0)?.child(1)
    }

    pub fn callee(&self) -> Option<Node> {
        matches!(self.kind(), Kind::Call | Kind::New).then(|| self.child(0))?.map(|callee| callee.bare())
    }

    /// The call whose callee this is.
    pub fn called(&self) -> Option<Node> {
        let callee = self.wrapped();
        callee.parent_if(Kind::Call).filter(|_| callee.index() == 0)
    }

    /// The call that takes this as an argument, and the argument's position.
    pub fn passed_to(&self) -> Option<(Node, usize)> {
        let argument = self.wrapped();
        let call = argument.parent().filter(|call| call.callee().is_some())?;
        Some((call, argument.index().checked_sub(1)?))
    }

    /// The name of the function or method that a call calls.
    pub fn callee_name(&self) -> Option<Node> {
        let callee = self.callee()?;
        match callee.kind() {
            Kind::Member => callee.key().and(callee.child(1)),
            _ => callee.is(Kind::Reference).then_some(callee),
        }
    }

    /// The name of the method that a call calls, or nothing.
    pub fn method(&self) -> &str {
        let key = self.callee().filter(|callee| callee.key().is_some()).and_then(|callee| callee.child(1));
        key.map_or("", |key| &self.module.entries[key.id].word)
    }

    /// What a method is called on.
    pub fn receiver(&self) -> Option<Node> {
        self.callee().filter(|callee| callee.is(Kind::Member))?.child(0)
    }

    pub fn arguments(&self) -> Vec<Node> {
        self.children().skip(1).collect()
    }

    /// What a chain of members and calls starts with.
    pub fn head(&self) -> Node {
        let bare = self.bare();
        match bare.child(0) {
            Some(inner) if matches!(bare.kind(), Kind::Member | Kind::Call | Kind::New) => inner.head(),
            _ => bare,
        }
    }
}
