//! The rendered tree, in which a shadow tree's slots show its host's children.

use rustc_hash::FxHashMap;

use crate::page::dom::{ElementId, Node, Page};

/// For each shadow tree, its first slot of each name.
pub(super) type Slots = FxHashMap<usize, FxHashMap<Box<str>, ElementId>>;

impl Page {
    fn slot_named(&self, tree: usize, name: &str) -> Option<ElementId> {
        let slots = self.styles.slots.get_or_init(|| {
            let mut slots = Slots::default();
            for slot in self.elements().filter(|&element| self.tag(element) == "slot") {
                let name = self.attribute(slot, "name").unwrap_or_default();
                slots.entry(self.at(slot).tree).or_default().entry(name.into()).or_insert(slot);
            }
            slots
        });
        slots.get(&tree)?.get(name).copied()
    }

    pub(super) fn assigned_slot(&self, element: ElementId) -> Option<ElementId> {
        let tree = self.shadow_tree(self.light_parent(element)?)?;
        self.slot_named(tree, self.attribute(element, "slot").unwrap_or_default())
    }

    /// The parent in the rendered tree, in which slots hold what is assigned to them.
    pub(super) fn flat_parent(&self, element: ElementId) -> Option<ElementId> {
        self.assigned_slot(element).or_else(|| self.parent_or_host(element))
    }

    /// The nodes that a `slot` shows in place of its own children.
    pub(super) fn assigned_nodes(&self, element: ElementId) -> impl Iterator<Item = Node> {
        let host = self.shadow_host_of(element).filter(|_| self.tag(element) == "slot");
        let is_assigned = move |node: &Node| match *node {
            Node::Element(child) => self.assigned_slot(child) == Some(element),
            Node::Text(_) => self.slot_named(self.at(element).tree, "") == Some(element),
        };
        host.map_or(&[][..], |host| self.child_nodes(host)).iter().copied().filter(is_assigned)
    }

    /// The children in the rendered tree.
    pub(in crate::page) fn flat_children(&self, element: ElementId) -> impl Iterator<Item = Node> {
        let mut assigned = self.assigned_nodes(element).peekable();
        let own = match self.shadow_tree(element) {
            _ if assigned.peek().is_some() => &[],
            Some(tree) => self.tree_nodes(tree),
            None => self.child_nodes(element),
        };
        assigned.chain(own.iter().copied())
    }
}
