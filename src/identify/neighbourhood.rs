//! Whether two parts stand among the same things.
//!
//! An anchor is a pair of parts that share wording or an identifier which nothing else on either page has. A part's
//! place is its nearness to each anchor, so wrappers that come and go do not move it.

use std::cell::OnceCell;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::likeness::Pages;
use super::parts::{Kind, Part, Parts};

/// How many anchors on each side of a part describe its place.
const WINDOW: usize = 8;
/// A repeated block with more parts than this is a section, not a row.
const MAX_ROW_PARTS: usize = 25;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Before,
    After,
    Around,
}

struct Nearness {
    anchor: usize,
    side: Side,
    weight: f32,
}

/// The anchors as they lie on one page.
pub struct Layout<'a> {
    page: &'a Parts,
    /// Each anchor's part and number, in document order.
    anchors: Vec<(usize, usize)>,
    /// Each anchor's part, by number.
    parts: Vec<usize>,
    places: Vec<OnceCell<Vec<Nearness>>>,
    rows: Vec<OnceCell<Option<Row>>>,
}

/// The repeated block that a part lies in, where other blocks hold its twins.
struct Row {
    size: usize,
    /// The words that tell this block from the next ones.
    own_words: Vec<u64>,
    /// Those of the block's first text, where the blocks are the items of one list.
    title_words: Vec<u64>,
}

pub struct Neighbourhoods<'a> {
    pub old: Layout<'a>,
    pub new: Layout<'a>,
}

impl<'a> Neighbourhoods<'a> {
    pub fn new(pages: Pages<'a>) -> Self {
        let sole = |page: &Parts, feature: u64, hidden: bool| {
            let having = Some(page.having(feature)).filter(|having| having.len() <= 6)?;
            let peers = having.iter().filter(|&&part| page.parts[part].hidden == hidden);
            peers.copied().exactly_one().ok()
        };
        let partner = |(position, part): (usize, &Part)| {
            let phrases = part.phrases.iter().filter(|_| part.kind != Kind::Container).map(|phrase| !phrase.hash);
            // A field and its label share their wording; the twin hash tells them apart.
            let mut features =
                phrases.chain(part.phrases.first().map(|_| part.twin_hash)).chain(part.keys.iter().map(|key| key.hash));
            let is_unique = |feature: &u64| sole(pages.old, *feature, part.hidden).is_some();
            Some((
                position,
                features.by_ref().filter(is_unique).find_map(|feature| sole(pages.new, feature, part.hidden))?,
            ))
        };
        let (old, new) = pages.old.parts.iter().enumerate().filter_map(partner).unique_by(|(_, new)| *new).unzip();
        Self { old: Layout::new(pages.old, old), new: Layout::new(pages.new, new) }
    }

    /// How alike the two places are, from 0 to 1; `None` where the pages share too little to say.
    pub fn same_place(&self, old: usize, new: usize) -> Option<f32> {
        let (was, now) = (self.old.place(old), self.new.place(new));
        let length = |place: &[Nearness]| place.iter().map(|near| near.weight.powi(2)).sum::<f32>().sqrt();
        let overlap = |near: &Nearness| {
            let other = now.iter().find(|other| other.anchor == near.anchor)?;
            Some(near.weight * other.weight * if near.side == other.side { 1.0 } else { 0.45 })
        };
        (!was.is_empty() && !now.is_empty())
            .then(|| was.iter().filter_map(overlap).sum::<f32>() / (length(was) * length(now)))
    }

    /// The share of anchors inside either part that lie inside both; `None` where the old part holds none.
    pub fn same_content(&self, old: usize, new: usize) -> Option<f32> {
        let (was, now) = (self.old.inside(old), self.new.inside(new));
        let parts = self.new.page.below(self.new.page.parts[new].top());
        let shared =
            self.old.anchors[was.clone()].iter().filter(|(_, anchor)| parts.contains(&self.new.parts[*anchor]));
        let shared = shared.count().min(now.len());
        (!was.is_empty()).then(|| shared as f32 / (was.len() + now.len() - shared) as f32)
    }

    /// For a part that the old page repeats: how much of what set its row apart is around the new part, 0 to 1.
    pub fn same_row(&self, old: usize, new: usize) -> Option<f32> {
        let row = self.old.row(old)?;
        let around = words_below(self.new.page, self.new.block_of(new, 2 * row.size + 6));
        let share =
            |words: &[u64]| words.iter().filter(|word| around.contains(word)).count() as f32 / words.len() as f32;
        let has_title = row.title_words.is_empty() || share(&row.title_words) > 0.6;
        Some(if has_title { share(&row.own_words) } else { 0.0 })
    }
}

impl<'a> Layout<'a> {
    fn new(page: &'a Parts, parts: Vec<usize>) -> Self {
        let anchors = parts.iter().copied().zip(0..).sorted_unstable().collect();
        let (places, rows) = page.parts.iter().map(|_| (OnceCell::new(), OnceCell::new())).unzip();
        Self { page, anchors, parts, places, rows }
    }

    /// Parts of `other` that stand where `part` stands here, or that hold what it holds.
    pub fn counterparts(&self, part: usize, other: &Layout) -> Vec<usize> {
        let nearest = self.place(part).iter().sorted_by(|a, b| b.weight.total_cmp(&a.weight)).take(3);
        let beside =
            |anchor: usize| other.parts[anchor].saturating_sub(6)..other.page.parts.len().min(other.parts[anchor] + 9);
        let holders = self.anchors[self.inside(part)].iter().take(3).flat_map(|(_, anchor)| {
            let lineage = other.page.outline.lineage(other.page.parts[other.parts[*anchor]].top());
            lineage.map(|node| other.page.part_of(node))
        });
        nearest.flat_map(|near| beside(near.anchor)).chain(holders).collect()
    }

    fn among(&self, parts: Range<usize>) -> Range<usize> {
        let first_from = |position| self.anchors.partition_point(|(part, _)| *part < position);
        first_from(parts.start)..first_from(parts.end)
    }

    fn inside(&self, part: usize) -> Range<usize> {
        self.among(part + 1..self.page.below(self.page.parts[part].top()).end)
    }

    fn place(&self, part: usize) -> &[Nearness] {
        self.places[part].get_or_init(|| {
            let top = self.page.parts[part].top();
            let own = self.among(self.page.below(top));
            let (mut place, mut seen) = (Vec::new(), own.clone());
            let window = own.start.saturating_sub(WINDOW)..own.end + WINDOW;
            let mut enclosing = 0;
            for ancestor in self.page.outline.lineage(top).skip(1) {
                let family = self.among(self.page.below(ancestor));
                let crowd = family.len() - own.len();
                let before = (family.start.max(window.start)..seen.start).map(|at| (at, Side::Before, own.start - at));
                let after = (seen.end..family.end.min(window.end)).map(|at| (at, Side::After, at + 1 - own.end));
                let is_anchor =
                    family.start < seen.start && self.page.parts[self.anchors[family.start].0].top() == ancestor;
                enclosing += usize::from(is_anchor);
                let around = is_anchor.then_some((family.start, Side::Around, enclosing));
                let others = before.chain(after).filter(|(at, ..)| !is_anchor || *at != family.start);
                place.extend(around.into_iter().chain(others).map(|(at, side, distance)| Nearness {
                    anchor: self.anchors[at].1,
                    side,
                    weight: 1.0 / ((crowd * distance) as f32).sqrt(),
                }));
                seen = family;
            }
            place
        })
    }

    /// The largest block around a part that holds none of its twins, and at most `limit` parts.
    fn block_of(&self, part: usize, limit: usize) -> usize {
        let twins = self.page.having(self.page.parts[part].twin_hash);
        let at = twins.partition_point(|twin| *twin < part);
        let neighbours = [at.checked_sub(1), Some(at + 1)].map(|at| twins.get(at?));
        let is_own = |node: &usize| {
            let parts = self.page.below(*node);
            parts.len() <= limit && !neighbours.iter().flatten().any(|twin| parts.contains(*twin))
        };
        let top = self.page.parts[part].top();
        self.page.outline.lineage(top).take_while(is_own).last().unwrap_or(top)
    }

    fn row(&self, part: usize) -> Option<&Row> {
        let find = || {
            let twins = self.page.having(self.page.parts[part].twin_hash).iter().filter(|twin| **twin != part);
            let nearest = twins.k_smallest_by_key(2, |twin| twin.abs_diff(part));
            let others = nearest.map(|twin| self.block_of(*twin, usize::MAX)).collect_vec();
            let block = Some(self.block_of(part, usize::MAX)).filter(|_| !others.is_empty())?;
            let common: FxHashSet<u64> = others.iter().flat_map(|other| words_below(self.page, *other)).collect();
            let own_words =
                words_below(self.page, block).into_iter().filter(|word| !common.contains(word)).collect_vec();
            let parts = &self.page.parts[self.page.below(block)];
            let outline = &self.page.outline;
            let is_list = parts.len() <= MAX_ROW_PARTS
                && others.iter().any(|other| outline.parent(*other) == outline.parent(block));
            let texts = parts.iter().filter(|part| is_list && part.kind != Kind::Container && !part.hidden);
            let own = |part: &Part| {
                part.words.iter().map(|word| word.meaning).filter(|word| !common.contains(word)).collect_vec()
            };
            let title_words = texts.map(own).find(|words| !words.is_empty()).unwrap_or_default();
            (!own_words.is_empty()).then_some(Row { size: parts.len(), own_words, title_words })
        };
        self.rows[part].get_or_init(find).as_ref()
    }
}

fn words_below(page: &Parts, node: usize) -> FxHashSet<u64> {
    let parts = page.parts[page.below(node)].iter().take(400);
    parts
        .flat_map(|part| part.words.iter().chain(&part.marks))
        .filter(|word| word.is_telling())
        .map(|word| word.meaning)
        .collect()
}
