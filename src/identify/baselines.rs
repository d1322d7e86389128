//! What passing runs have shown: for each locator, its element and the page around it.
//!
//! Pages share most of their markup, so each distinct subtree is stored once.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::outline::{Node, Outline};
use crate::locator::Locator;
use crate::model::Picture;
use crate::text::short_hash;

/// Of a larger page, the elements nearest to the target are kept.
const MAX_PAGE_NODES: usize = 4000;
/// These bounds keep the compressed document under about 6 MiB. What was seen longest ago goes first.
const MAX_TREE_BYTES: usize = 10 << 20;
const MAX_SIGHTINGS: usize = 25_000;
const MAX_PICTURE_BYTES: usize = 2 << 20;
const MAX_NOISE: usize = 5000;

/// Where and when a locator was used. The strings are hashes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallSite {
    /// The file of the call and the file of the test.
    pub files: String,
    /// The path of the page's address.
    pub path: String,
    pub test: String,
    pub line: u32,
}

/// One use of a locator in a passing test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    pub site: CallSite,
    /// The page, as a position in the list of trees.
    pub page: usize,
    /// For each link of the locator, the node that it found, counted in document order. The last is the target.
    pub nodes: Vec<usize>,
    /// How many elements the locator found.
    pub count: usize,
    /// How long the test took.
    pub test_ms: u32,
    /// Days since 1970.
    pub day: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<[f32; 4]>,
}

/// An element and its children, which come earlier in the list.
type Tree = (Node, Vec<usize>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baselines {
    /// The commit of the newest run that was learnt.
    pub commit: Option<String>,
    /// The keys of the signals that passing tests gave, and the day of each; `None` before any trace was read.
    noise: Option<BTreeMap<String, u32>>,
    /// By the hash of the locator.
    sightings: BTreeMap<String, Vec<Sighting>>,
    trees: Vec<Tree>,
    /// JPEG screenshots in base64, by hash.
    pictures: BTreeMap<String, String>,
    #[serde(skip)]
    positions: FxHashMap<Tree, usize>,
}

/// A sighting with its page.
pub struct Recalled {
    pub sighting: Sighting,
    pub outline: Outline,
    pub picture: Option<Picture>,
    /// Whether it is from this call site, rather than from another use of the same locator.
    pub is_own: bool,
}

fn key_of(locator: &Locator) -> String {
    short_hash([locator.to_string()])
}

impl Baselines {
    pub fn is_empty(&self) -> bool {
        self.noise.is_none() && self.sightings.is_empty()
    }

    pub fn noise(&self) -> Option<BTreeSet<String>> {
        Some(self.noise.as_ref()?.keys().cloned().collect())
    }

    /// For runs that cannot show that a signal is harmless.
    pub fn without_noise(self) -> Self {
        Self { noise: None, ..self }
    }

    pub fn add_noise(&mut self, keys: impl IntoIterator<Item = String>, day: u32) {
        self.noise.get_or_insert_default().extend(keys.into_iter().map(|key| (key, day)));
    }

    /// Remembers a page. `sighting.nodes` are positions in `outline`.
    pub fn add(&mut self, locator: &Locator, mut sighting: Sighting, outline: &Outline, picture: Option<Picture>) {
        let Some(&target) = sighting.nodes.last() else { return };
        let start = target.saturating_sub(MAX_PAGE_NODES / 2).min(outline.nodes.len().saturating_sub(MAX_PAGE_NODES));
        let is_kept =
            |node: &usize| (start..start + MAX_PAGE_NODES).contains(node) || outline.subtree(*node).contains(&target);
        let mut kept = (0..outline.nodes.len()).filter(is_kept).collect_vec();
        kept = kept
            .iter()
            .flat_map(|node| outline.lineage(*node).take(if *node == start { usize::MAX } else { 1 }))
            .sorted()
            .dedup()
            .collect();
        let mut trees = FxHashMap::default();
        for &node in kept.iter().rev() {
            let children = outline.children(node).filter_map(|child| trees.get(&child).copied()).collect();
            trees.insert(node, self.intern((outline.nodes[node].clone(), children)));
        }
        let Some(&page) = trees.get(&0) else { return };
        sighting.page = page;
        sighting.nodes.iter_mut().for_each(|node| *node = kept.partition_point(|other| other < node));
        if let Some(Picture { bytes, outline, .. }) = picture {
            let key = short_hash([&bytes]);
            self.pictures.entry(key.clone()).or_insert_with(|| BASE64_STANDARD.encode(&bytes));
            (sighting.picture, sighting.outline) = (Some(key), outline);
        }
        self.sightings.entry(key_of(locator)).or_default().push(sighting);
    }

    /// The sighting of `locator` that is closest to `site`. Lines only break ties, so moved lines do no harm.
    pub fn recall(&self, locator: &Locator, site: &CallSite) -> Option<Recalled> {
        let closeness = |Sighting { site: known, day, .. }: &&Sighting| {
            (
                known.test == site.test,
                known.files == site.files,
                known.path == site.path,
                std::cmp::Reverse(known.line.abs_diff(site.line)),
                *day,
            )
        };
        let sighting = self.sightings.get(&key_of(locator))?.iter().max_by_key(closeness)?.clone();
        let outline = self.outline(sighting.page)?;
        let is_sound = !sighting.nodes.is_empty() && sighting.nodes.iter().all(|node| *node < outline.nodes.len());
        let bytes = sighting.picture.as_ref().and_then(|key| BASE64_STANDARD.decode(self.pictures.get(key)?).ok());
        let picture = bytes.map(|bytes| Picture {
            content_type: "image/jpeg".into(),
            bytes: bytes.into(),
            outline: sighting.outline,
        });
        let is_own =
            sighting.site.test == site.test || (sighting.site.files == site.files && sighting.site.path == site.path);
        is_sound.then_some(Recalled { sighting, outline, picture, is_own })
    }

    /// Both together, within the bounds. `newer` replaces what was known of its call sites.
    pub fn merged_with(&self, newer: &Self) -> Self {
        let is_replaced = |key: &String, old: &Sighting| {
            let same_site = |new: &Sighting| new.site.files == old.site.files && new.site.path == old.site.path;
            let mut successors = newer.sightings.get(key).into_iter().flatten().filter(|new| same_site(new));
            // Another shard of the same day may know other lines of the same file.
            successors.any(|new| new.day > old.day || new.site.test == old.site.test || new.site.line == old.site.line)
        };
        let sources = [newer, self];
        let all = sources.iter().enumerate().flat_map(|(source, from)| {
            from.sightings
                .iter()
                .flat_map(move |(key, sightings)| sightings.iter().map(move |sighting| (source, key, sighting)))
        });
        let current = all.filter(|(source, key, sighting)| *source == 0 || !is_replaced(key, sighting));

        let mut merged = Self { commit: newer.commit.clone().or(self.commit.clone()), ..Self::default() };
        let mut copies = sources.map(|from| vec![None; from.trees.len()]);
        let (mut tree_bytes, mut picture_bytes) = (0, 0);
        for (source, key, sighting) in
            current.sorted_by_key(|(_, _, sighting)| std::cmp::Reverse(sighting.day)).take(MAX_SIGHTINGS)
        {
            let known = merged.trees.len();
            let Some(page) = merged.copy_tree(sources[source], sighting.page, &mut copies[source]) else { continue };
            tree_bytes += merged.trees[known..].iter().map(stored_size).sum::<usize>();
            let picture = sighting.picture.as_ref().and_then(|key| sources[source].pictures.get_key_value(key));
            if let Some((key, picture)) =
                picture.filter(|(key, _)| picture_bytes < MAX_PICTURE_BYTES && !merged.pictures.contains_key(*key))
            {
                picture_bytes += picture.len();
                merged.pictures.insert(key.clone(), picture.clone());
            }
            merged.sightings.entry(key.clone()).or_default().push(Sighting { page, ..sighting.clone() });
            if tree_bytes > MAX_TREE_BYTES {
                break;
            }
        }
        if self.noise.is_some() || newer.noise.is_some() {
            let noise: BTreeMap<_, _> =
                [self, newer].into_iter().flat_map(|from| from.noise.clone().unwrap_or_default()).collect();
            merged.noise = Some(noise.into_iter().k_largest_by_key(MAX_NOISE, |(_, day)| *day).collect());
        }
        merged
    }

    fn intern(&mut self, tree: Tree) -> usize {
        *self.positions.entry(tree).or_insert_with_key(|tree| {
            self.trees.push(tree.clone());
            self.trees.len() - 1
        })
    }

    /// Stored trees are untrusted, so nothing here recurses or follows a reference forwards.
    fn copy_tree(&mut self, from: &Self, root: usize, copies: &mut [Option<usize>]) -> Option<usize> {
        let (mut missing, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(tree) = pending.pop() {
            if copies.get(tree)?.is_none() && missing.insert(tree) {
                pending.extend(&from.trees[tree].1);
            }
        }
        for tree in missing {
            let (node, children) = &from.trees[tree];
            let children = children.iter().map(|child| copies[*child]).collect::<Option<_>>()?;
            copies[tree] = Some(self.intern((node.clone(), children)));
        }
        copies[root]
    }

    fn outline(&self, root: usize) -> Option<Outline> {
        let (mut outline, mut pending) = (Outline::default(), vec![(root, None)]);
        while let Some((tree, parent)) = pending.pop() {
            let (node, children) = self.trees.get(tree)?;
            if outline.nodes.len() + pending.len() + children.len() > 2 * MAX_PAGE_NODES {
                return None;
            }
            let position = outline.push(node.clone(), parent);
            pending.extend(children.iter().rev().map(|child| (*child, Some(position))));
        }
        Some(outline)
    }
}

fn stored_size((node, children): &Tree) -> usize {
    let attributes: usize = node.attributes.iter().map(|(name, value)| name.len() + value.len() + 6).sum();
    30 + node.role.len() + node.name.len() + node.text.len() + attributes + 7 * children.len()
}
