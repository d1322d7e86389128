//! Which declarations apply to an element, and which of them wins.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use cssparser::{ParseError, Parser, Token};
use rustc_hash::FxHashMap;
use url::Url;

use super::conditions::Device;
use super::matching::Matcher;
use super::parser::{parse_declarations, remaining_text};
use super::selector::Pseudo;
use super::sheet::{Declaration, Key, Signature, Stylesheet, Topic};
use crate::page::dom::{ElementId, Page};

const MAX_IMPORTS: usize = 256;
/// Variables that refer to each other can multiply without end.
const MAX_SUBSTITUTIONS: u32 = 32;

/// The style sheets of a document or a shadow tree, in order.
#[derive(Default)]
pub struct TreeSheets {
    sheets: Vec<Applied>,
    /// Each layer's place among its siblings, by full name.
    layers: FxHashMap<String, usize>,
    /// For each sheet, the rank of its rules outside its own layers, then those of its layers.
    ranks: OnceLock<Vec<Vec<i32>>>,
    imports: usize,
}

struct Applied {
    sheet: Arc<Stylesheet>,
    /// Which of the sheet's media queries hold.
    media: Vec<bool>,
    /// The layer that the sheet was imported into, with a dot after it, or nothing.
    layer_prefix: String,
}

type Loader<'a> = &'a dyn Fn(&Url) -> Option<Arc<Stylesheet>>;

impl TreeSheets {
    pub fn add(&mut self, sheet: Arc<Stylesheet>, base: Option<&Url>, device: &Device, load: Loader) {
        self.add_in_layer(sheet, String::new(), base, device, load);
    }

    fn add_in_layer(
        &mut self,
        sheet: Arc<Stylesheet>,
        prefix: String,
        base: Option<&Url>,
        device: &Device,
        load: Loader,
    ) {
        for layer in &sheet.layers {
            let name = format!("{prefix}{layer}.");
            for (end, _) in name.match_indices('.') {
                let next = self.layers.len();
                self.layers.entry(name[..=end].to_owned()).or_insert(next);
            }
        }
        for import in sheet.imports.iter().filter(|import| device.matches(&import.media)) {
            self.imports += 1;
            if self.imports <= MAX_IMPORTS
                && let Ok(address) = Url::options().base_url(base).parse(&import.address)
                && let Some(imported) = load(&address)
            {
                let prefix = import.layer.as_ref().map_or(prefix.clone(), |layer| format!("{prefix}{layer}."));
                self.add_in_layer(imported, prefix, Some(&address), device, load);
            }
        }
        let mut media = Vec::<bool>::with_capacity(sheet.media.len());
        for (queries, outer) in &sheet.media {
            media.push(outer.is_none_or(|outer| media[outer]) && device.matches(queries));
        }
        if !sheet.rules.is_empty() {
            self.sheets.push(Applied { sheet, media, layer_prefix: prefix });
        }
    }

    pub(super) fn react_to_input(&self) -> bool {
        self.sheets.iter().any(|applied| applied.sheet.reacts_to_input)
    }

    fn ranks(&self) -> &[Vec<i32>] {
        self.ranks.get_or_init(|| {
            // A layer's own rules come after those of its sublayers.
            let path = |name: &str| -> Vec<usize> {
                let places = name.match_indices('.').filter_map(|(end, _)| self.layers.get(&name[..=end]).copied());
                places.chain([usize::MAX]).collect()
            };
            let mut order: Vec<_> = self.layers.keys().map(|name| path(name)).collect();
            order.sort();
            let rank = |name: String| order.partition_point(|other| *other < path(&name)) as i32;
            let of_sheet = |Applied { sheet, layer_prefix, .. }: &Applied| {
                let layers = sheet.layers.iter().map(|layer| format!("{layer_prefix}{layer}."));
                [layer_prefix.clone()].into_iter().chain(layers).map(rank).collect()
            };
            self.sheets.iter().map(of_sheet).collect()
        })
    }
}

/// What is kept about all elements to match rules quickly.
pub(super) struct MatchKeys {
    keys: Vec<Key>,
    /// For each element, where its keys end, and its ancestors' keys.
    elements: Vec<(usize, Signature)>,
}

impl MatchKeys {
    fn new(page: &Page) -> Self {
        let mut this = Self { keys: Vec::new(), elements: Vec::with_capacity(page.len()) };
        for element in page.elements() {
            this.keys.push(Key::new(b' ', page.tag(element)));
            this.keys.extend(page.classes(element).map(|class| Key::new(b'.', class)));
            for (name, value) in page.attributes(element) {
                this.keys.push(Key::new(b'[', name));
                this.keys.extend((name == "id").then(|| Key::new(b'#', value)));
            }
            let ancestors = page.parent(element).map_or_else(Signature::default, |parent| {
                let (keys, mut signature) = this.of(parent);
                keys.iter().for_each(|&key| signature.add(key));
                signature
            });
            this.elements.push((this.keys.len(), ancestors));
        }
        this
    }

    fn of(&self, element: ElementId) -> (&[Key], Signature) {
        let start = element.index().checked_sub(1).map_or(0, |previous| self.elements[previous].0);
        let (end, ancestors) = self.elements[element.index()];
        (&self.keys[start..end], ancestors)
    }
}

/// The declarations on one topic that apply to an element, the strongest first.
pub(super) struct Declared<'a> {
    page: &'a Page,
    element: ElementId,
    pseudo: Option<Pseudo>,
    declarations: Vec<(Priority, &'a Declaration)>,
}

/// Importance, tree, whether inline, layer, specificity and order.
type Priority = (bool, i32, bool, i32, u32, (usize, usize, usize));

/// How a tree's rules come to apply to an element, the weakest first.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// `:host`, in the element's shadow tree.
    Host,
    /// `::slotted`, in the tree of its slot.
    Slotted,
    Own,
    /// `::part`, in the tree of its host.
    Part,
}

impl<'a> Declared<'a> {
    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty()
    }

    /// The strongest value that `read` accepts, given each property and its value with variables filled in.
    pub fn find<T>(&self, wanted: impl Fn(&str) -> bool, read: impl Fn(&str, &str) -> Option<T>) -> Option<T> {
        self.declarations.iter().filter(|(_, declaration)| wanted(&declaration.property)).find_map(
            |(_, declaration)| {
                let value =
                    self.page.substitute(&declaration.value, self.element, self.pseudo, &mut { MAX_SUBSTITUTIONS });
                read(&declaration.property, value.as_deref().map_or("unset", str::trim))
            },
        )
    }

    /// The strongest value of a property that `read` accepts. It is given in lower case.
    pub fn keyword<T>(&self, property: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        self.find(|name| name == property || name == "all", |_, value| read(&value.to_ascii_lowercase()))
    }
}

impl Page {
    pub(super) fn declared(&self, element: ElementId, pseudo: Option<Pseudo>, topic: Topic) -> Declared<'_> {
        let mut found = Vec::new();
        let mut add = |declarations, reach: Reach, is_inline, layer: i32, specificity, (sheet, rule)| {
            for (position, declaration) in <[Declaration]>::iter(declarations).enumerate() {
                if declaration.is_about(topic) {
                    // Importance reverses the order of trees and of layers.
                    let (important, sign) = (declaration.is_important, if declaration.is_important { -1 } else { 1 });
                    let order = (sheet, rule, position);
                    found.push((
                        (important, reach as i32 * sign, is_inline, layer * sign, specificity, order),
                        declaration,
                    ));
                }
            }
        };
        let tree_of = |element: ElementId| self.at(element).tree;
        let outer = self.shadow_host_of(element).filter(|_| self.has_attribute(element, "part")).map(tree_of);
        let trees = [
            (Reach::Host, self.shadow_tree(element)),
            (Reach::Slotted, self.assigned_slot(element).map(tree_of)),
            (Reach::Own, Some(tree_of(element))),
            (Reach::Part, outer),
        ];
        let mut matcher = None;
        for (reach, tree) in trees.into_iter().filter_map(|(reach, tree)| Some((reach, tree?))) {
            let (sheets, host) = (&self.trees[tree].sheets, self.trees[tree].host);
            let host = host.filter(|_| self.trees[tree].document != tree);
            for (position, applied) in sheets.sheets.iter().enumerate() {
                let Some(index) = applied.sheet.index(topic, pseudo) else { continue };
                let (keys, ancestors) = self.styles.keys.get_or_init(|| MatchKeys::new(self)).of(element);
                for number in index.candidates(keys).take_while(|_| self.spend(1)) {
                    let rule = &applied.sheet.rules[number];
                    let selector = &rule.selector;
                    let is_in_reach = match reach {
                        Reach::Host => selector.matches_featureless_host(false).may_match(),
                        _ => {
                            selector.is_slotted() == (reach == Reach::Slotted)
                                && selector.is_part() == (reach == Reach::Part)
                        }
                    };
                    if is_in_reach
                        && ancestors.covers(&rule.ancestors)
                        && rule.media.is_none_or(|media| applied.media[media])
                        && self.spend(selector.len() + rule.declarations.len())
                        && matcher.get_or_insert_with(|| Matcher::new(self)).matches(selector, element, host)
                    {
                        let layer = sheets.ranks()[position][rule.layer.map_or(0, |layer| layer + 1)];
                        add(&rule.declarations, reach, false, layer, selector.specificity(), (position, number));
                    }
                }
            }
        }
        if pseudo.is_none() {
            let inline =
                self.styles.of(element).inline.get_or_init(|| {
                    self.attribute(element, "style").map(parse_declarations).unwrap_or_default().into()
                });
            add(inline, Reach::Own, true, 0, 0, (0, 0));
        }
        found.sort_unstable_by_key(|(priority, _)| std::cmp::Reverse(*priority));
        Declared { page: self, element, pseudo, declarations: found }
    }

    /// Fills in each `var()` outside other functions. A missing variable without a fallback gives nothing.
    fn substitute<'a>(
        &self,
        value: &'a str,
        at: ElementId,
        pseudo: Option<Pseudo>,
        fuel: &mut u32,
    ) -> Option<Cow<'a, str>> {
        if !value.contains("var(") {
            return Some(value.into());
        }
        let (mut input, mut filled) = (Parser::new(value), String::new());
        let mut copied = input.position();
        loop {
            input.skip_whitespace();
            let start = input.position();
            match input.next() {
                Ok(Token::Function(name)) if name.eq_ignore_ascii_case("var") => {}
                Ok(_) => continue,
                Err(_) => return Some((filled + input.slice_from(copied)).into()),
            }
            *fuel = fuel.checked_sub(1)?;
            let arguments = input.parse_nested_block(|input| Ok::<_, ParseError<()>>(remaining_text(input))).ok()?;
            let (name, fallback) =
                arguments.split_once(',').map_or((arguments, None), |(name, rest)| (name, Some(rest)));
            filled += input.slice(copied..start);
            filled += &self
                .variable(name.trim(), at, pseudo, fuel)
                .or_else(|| self.substitute(fallback?, at, pseudo, fuel).map(Cow::into_owned))?;
            copied = input.position();
        }
    }

    fn variable(&self, name: &str, element: ElementId, pseudo: Option<Pseudo>, fuel: &mut u32) -> Option<String> {
        let elements = std::iter::successors(Some(element), |&at| self.flat_parent(at)).map(|at| (at, None));
        let (at, pseudo, value) =
            pseudo.map(|_| (element, pseudo)).into_iter().chain(elements).find_map(|(at, pseudo)| {
                let declared = self.declared(at, pseudo, Topic::Variable(name));
                let value = &*declared.declarations.first()?.1.value;
                (!matches!(value, "inherit" | "unset")).then_some((at, pseudo, value))
            })?;
        self.substitute(value, at, pseudo, fuel).filter(|value| value != "initial").map(Cow::into_owned)
    }
}
