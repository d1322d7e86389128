//! Rebuilds pages from snapshots.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use url::Url;

use super::events::entry_name;
use super::reader::MAX_RESOURCE_BYTES;
use super::snapshot::{Node, Nodes, Reference, Snapshot, TARGET_ATTRIBUTE};
use super::{Action, Moment, Trace};
use crate::page::{Builder, DocumentInfo, Page, Stylesheet};

/// Nodes that add nothing to a page escape its own limits.
const MAX_VISITS: usize = 2_000_000;

impl Trace {
    /// The page at one moment of a call, or at the nearest recorded moment of that call.
    pub fn page(&self, action: &Action, moment: Moment) -> Option<Page> {
        self.build(self.main_snapshot(action, moment)?, action)
    }

    /// The last state of the page that the call was made on.
    pub fn final_page(&self, action: &Action) -> Option<Page> {
        let page_id = action.recording.page_id.as_ref()?;
        let of_page = self.snapshots.iter().filter(|snapshot| snapshot.is_main_frame && snapshot.page_id == *page_id);
        self.build(of_page.max_by(|one, other| one.time_ms.total_cmp(&other.time_ms))?, action)
    }

    /// The address of the page when the call acted, without building the page.
    pub fn url(&self, action: &Action) -> Option<&str> {
        self.main_snapshot(action, Moment::Acting).map(|snapshot| snapshot.url.as_str())
    }

    /// Whether the trace recorded this very moment. A call that was cut off has no [`Moment::After`].
    pub fn has_snapshot(&self, action: &Action, moment: Moment) -> bool {
        self.main_snapshot(action, moment).is_some_and(|snapshot| snapshot.moment == moment)
    }

    pub(super) fn main_snapshot(&self, action: &Action, moment: Moment) -> Option<&Snapshot> {
        let preference = match moment {
            Moment::Before => [Moment::Before, Moment::Acting, Moment::After],
            Moment::Acting => [Moment::Acting, Moment::After, Moment::Before],
            Moment::After => [Moment::After, Moment::Acting, Moment::Before],
        };
        preference.into_iter().find_map(|moment| {
            let snapshots = action.recording.snapshots.iter().filter_map(|&index| self.snapshots.get(index));
            let mut snapshots = snapshots.filter(|snapshot| snapshot.is_main_frame && snapshot.moment == moment);
            // A retried click acts in its last attempt, but a drag finds its own target first.
            if action.method == "dragAndDrop" { snapshots.next() } else { snapshots.next_back() }
        })
    }

    pub(super) fn nodes<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Nodes> {
        snapshot.nodes.get_or_init(|| Nodes::parse(&self.logs[snapshot.log][snapshot.html.clone()])).as_ref()
    }

    fn earlier<'a>(&'a self, snapshot: &'a Snapshot, back: usize) -> Option<&'a Snapshot> {
        match back {
            0 => Some(snapshot),
            _ => Some(&self.snapshots[self.frames[&snapshot.frame_id][snapshot.place_in_frame.checked_sub(back)?]]),
        }
    }

    /// The snapshot of a frame that was taken together with `main`, or else its last one before that.
    fn frame_snapshot(&self, frame_id: &str, main: &Snapshot) -> Option<&Snapshot> {
        let snapshots = self.frames.get(frame_id)?.iter().map(|&index| &self.snapshots[index]);
        let together = snapshots.clone().filter(|own| own.call_id == main.call_id && own.moment == main.moment);
        let distance = |own: &Snapshot| (own.time_ms - main.time_ms).abs();
        let together = together.min_by(|one, other| distance(one).total_cmp(&distance(other)));
        together.or_else(|| snapshots.rev().find(|own| own.time_ms <= main.time_ms))
    }

    fn build(&self, main: &Snapshot, action: &Action) -> Option<Page> {
        let load = |address: &Url| self.stylesheet(address, main);
        let builder = Builder::new(&self.test_id_attributes, &load);
        let mut assembly = Assembly { trace: self, main, action, builder, is_of_call: false, visits: 0 };
        assembly.document(main).ok()?;
        let mut page = assembly.builder.finish();
        self.restore_input_state(&mut page, main, action);
        Some(page)
    }

    fn stylesheet(&self, address: &Url, main: &Snapshot) -> Option<Arc<Stylesheet>> {
        let address = &address[..url::Position::AfterQuery];
        let changed = |snapshot: &'_ Snapshot| {
            let own = snapshot.overrides.iter().find(|change| change.url == address)?;
            let named =
                self.earlier(snapshot, own.back.unwrap_or(0))?.overrides.iter().find(|change| change.url == address)?;
            entry_name(&named.file, &named.sha1)
        };
        let entry = changed(main).or_else(|| self.response_entry(address, main.time_ms))?;
        let (checksum, length) = self.archive.fingerprint(&entry)?;
        let read = || self.archive.text(&entry, &mut { MAX_RESOURCE_BYTES }).unwrap_or_default();
        // The entry is named after the hash of its content.
        Some(Stylesheet::cached(&format!("{entry} {checksum} {length}"), read))
    }
}

struct Assembly<'a> {
    trace: &'a Trace,
    main: &'a Snapshot,
    action: &'a Action,
    builder: Builder<'a>,
    /// Whether the open document's snapshot was taken for the action, so that the marks in it are the action's.
    is_of_call: bool,
    visits: usize,
}

impl<'a> Assembly<'a> {
    fn document(&mut self, snapshot: &'a Snapshot) -> Result<()> {
        let recording = &self.action.recording;
        let outer =
            std::mem::replace(&mut self.is_of_call, recording.has_target && snapshot.call_id == recording.call_id);
        let root = self.trace.nodes(snapshot).and_then(|nodes| nodes.root).context("a snapshot is damaged")?;
        let is_quirky = !snapshot.has_doctype && snapshot.url != "about:srcdoc";
        let info = DocumentInfo { url: Some(&snapshot.url), device: snapshot.device, is_quirky };
        self.builder.open_document(info)?;
        self.node(snapshot, root)?;
        self.builder.close();
        self.is_of_call = outer;
        Ok(())
    }

    fn resolve(&self, from: &'a Snapshot, reference: Reference) -> Result<(&'a Snapshot, &'a Nodes, &'a Node)> {
        let find = || {
            let snapshot = self.trace.earlier(from, reference.back)?;
            let nodes = self.trace.nodes(snapshot)?;
            Some((snapshot, nodes, nodes.nodes.get(reference.index)?))
        };
        find().context("a snapshot refers to a node that the trace lacks")
    }

    fn node(&mut self, from: &'a Snapshot, reference: Reference) -> Result<()> {
        self.visits += 1;
        ensure!(self.visits <= MAX_VISITS, "a snapshot has more than {MAX_VISITS} nodes");
        let (snapshot, nodes, node) = self.resolve(from, reference)?;
        let (name, attributes, mut children) = match node {
            Node::Text(text) => return self.builder.text(nodes.string(text)),
            Node::Element { name, attributes, children } => {
                (nodes.string(name), attributes, &nodes.children[children.clone()])
            }
        };
        let attribute = |name| nodes.attribute(attributes, name);
        let is_frame = matches!(name, "IFRAME" | "FRAME");
        match name {
            // The recorder adds one with the document's base address, in front of any that the page has.
            "BASE" => {
                self.builder.set_base(attribute("href").unwrap_or_default());
                return Ok(());
            }
            "template" => {
                if let Some(css) = attribute("__playwright_style_sheet_") {
                    return self.builder.stylesheet(css, "");
                }
            }
            _ => {}
        }
        // The recorder replaces a frame's address with its id, and a dialog's `open` with a note of its own.
        let own = nodes.attributes(attributes).filter(|(name, _)| !is_frame || *name != "src");
        let open = (name == "DIALOG" && attribute("__playwright_dialog_open_").is_some()).then_some(("open", ""));
        let element = self.builder.open_element(name, own.chain(open))?;
        // Older versions leave a mark in place and write the call's id in it.
        if self.is_of_call
            && attribute(TARGET_ATTRIBUTE).is_some_and(|mark| mark.is_empty() || mark == self.main.call_id)
        {
            self.builder.mark_target(element);
        }
        // A snapshot has a shadow tree before its host's children, and a page after them.
        let mut shadow = None;
        if let Some((first, rest)) = children.split_first()
            && let (snapshot, nodes, Node::Element { name, attributes, children: inner }) =
                self.resolve(snapshot, *first)?
            && nodes.string(name) == "template"
            && nodes.attribute(attributes, "__playwright_shadow_root_").is_some()
        {
            (shadow, children) = (Some((snapshot, &nodes.children[inner.clone()])), rest);
        }
        for &child in children {
            match self.resolve(snapshot, child)? {
                (_, nodes, Node::Text(css)) if name == "STYLE" => {
                    let css = nodes.string(css);
                    self.builder.stylesheet(css, self.trace.style_media(css))?;
                }
                (_, nodes, Node::Text(css)) if name == "style" => {
                    self.builder.stylesheet(nodes.string(css), "")?;
                    self.builder.text(nodes.string(css))?;
                }
                _ => self.node(snapshot, child)?,
            }
        }
        if let Some((snapshot, children)) = shadow {
            self.builder.open_shadow_tree()?;
            children.iter().try_for_each(|&child| self.node(snapshot, child))?;
            self.builder.close();
        } else if is_frame
            && let Some(frame_id) = attribute("src").and_then(|src| src.strip_prefix("/snapshot/"))
            && let Some(content) = self.trace.frame_snapshot(frame_id, self.main)
        {
            self.document(content)?;
        }
        self.builder.close();
        Ok(())
    }
}
