//! Whether two parts stand among the same things.
//!
//! An anchor is a pair of parts that share wording or an identifier which nothing else on either page has. A part's
//! place is its nearness to each anchor, so wrappers that come and go do not move it.

use std::cell::OnceCell;
use std::ops::Range;

use itertools::Itertools;

use super::kinds::Kind;
use super::likeness::Pages;
use super::parts::{Part, Parts};
use super::words::{Sort, holds};

/// How many anchors on each side of a part describe its place.
const WINDOW: usize = 10;
/// How much a neighbour that only one page has counts against a place, beside one that has moved away.
const LOST_NEIGHBOUR: f32 = 0.15;
const NEW_NEIGHBOUR: f32 = 0.4;
/// How many parts may lie between an anchor and a repeated text that it vouches for.
const REACH: usize = 3;
/// A repeated block with more parts than this is a section, not a row.
const MAX_ROW_PARTS: usize = 25;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Before,
    After,
    Around,
}

struct Nearness {
    /// `None` for a text that only this page has.
    anchor: Option<usize>,
    side: Side,
    weight: f32,
}

/// The anchors as they lie on one page.
pub struct Layout<'a> {
    page: &'a Parts,
    /// Each anchor's part and number, in document order.
    anchors: Vec<(usize, usize)>,
    /// The anchors and the other visible texts, in document order.
    landmarks: Vec<(usize, Option<usize>)>,
    /// Each anchor's part, by number.
    parts: Vec<usize>,
    places: Vec<OnceCell<Vec<Nearness>>>,
}

/// What became of the row around a part that the old page repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// The candidate is the copy nearest to the texts that set the old row apart.
    Same,
    /// Those texts stand with another copy, or with none.
    Other,
    /// The row has left the page.
    Lost,
}

/// The block that holds one copy of a repeated part.
struct OldRow {
    size: usize,
    /// The texts that only this block had: the part of each on the old page, and on the new.
    titles: Vec<(usize, usize)>,
    is_lost: bool,
}

pub struct Neighbourhoods<'a> {
    pub old: Layout<'a>,
    pub new: Layout<'a>,
    rows: Vec<OnceCell<Option<OldRow>>>,
}

impl<'a> Neighbourhoods<'a> {
    pub fn new(pages: Pages<'a>) -> Self {
        let sole = |page: &Parts, feature: u64, hidden: bool| {
            let having = Some(page.having(feature)).filter(|having| having.len() <= 6)?;
            let mut peers = having.iter().copied().filter(|&part| page.parts[part].hidden == hidden);
            // A caption repeats the wording of the control around it.
            let outermost = peers.next()?;
            peers
                .all(|inner| page.outline.are_nested(page.parts[outermost].top(), page.parts[inner].top()))
                .then_some(outermost)
        };
        let partner = |(position, part): (usize, &Part)| {
            let phrases = part.phrases.iter().filter(|_| part.kind != Kind::Container).map(|phrase| !phrase.hash);
            // A field and its label share their wording; the twin hash tells them apart.
            let mut features =
                phrases.chain(part.phrases.first().map(|_| part.twin_hash)).chain(part.keys.iter().map(|key| key.hash));
            let is_unique = |feature: &u64| sole(pages.old, *feature, part.hidden) == Some(position);
            Some((
                position,
                features.by_ref().filter(is_unique).find_map(|feature| sole(pages.new, feature, part.hidden))?,
            ))
        };
        let mut pairs = pages.old.parts.iter().enumerate().filter_map(partner).unique_by(|(_, new)| *new).collect_vec();
        grow(pages, &mut pairs);
        let (old, new) = pairs.into_iter().unzip();
        let rows = pages.old.parts.iter().map(|_| OnceCell::new()).collect();
        Self { old: Layout::new(pages.old, old), new: Layout::new(pages.new, new), rows }
    }

    /// How much of the old part's closest surroundings is still on the page, from 0 to 1.
    pub fn surviving_home(&self, old: usize) -> f32 {
        let closest = self.old.place(old).iter().k_largest_by(4, |a, b| a.weight.total_cmp(&b.weight)).collect_vec();
        let all: f32 = closest.iter().map(|near| near.weight).sum();
        closest.iter().filter(|near| near.anchor.is_some()).map(|near| near.weight / all).sum()
    }

    /// How alike the two places are, from 0 to 1; `None` where the pages share too little to say.
    pub fn same_place(&self, old: usize, new: usize) -> Option<f32> {
        let (was, now) = (self.old.place(old), self.new.place(new));
        let square =
            |near: &Nearness, stranger: f32| near.weight.powi(2) * if near.anchor.is_some() { 1.0 } else { stranger };
        let length = |place: &[Nearness], stranger| place.iter().map(|near| square(near, stranger)).sum::<f32>().sqrt();
        let is_anchored = |place: &[Nearness]| place.iter().any(|near| near.anchor.is_some());
        let overlap = |near: &Nearness| {
            let other = now.iter().find(|other| other.anchor.is_some() && other.anchor == near.anchor)?;
            Some(near.weight * other.weight * if near.side == other.side { 1.0 } else { 0.45 })
        };
        (is_anchored(was) || is_anchored(now)).then_some(()).filter(|()| !was.is_empty() && !now.is_empty()).map(|()| {
            was.iter().filter_map(overlap).sum::<f32>() / (length(was, LOST_NEIGHBOUR) * length(now, NEW_NEIGHBOUR))
        })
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

    /// `None` where the old page does not repeat the part, or nothing tells its copies apart.
    pub fn row(&self, old: usize, new: usize) -> Option<Row> {
        let row = self.rows[old].get_or_init(|| self.old_row(old)).as_ref()?;
        if row.is_lost {
            return Some(Row::Lost);
        }
        let block = self.new.page.below(self.new.block_of(new, 4 * row.size + 12));
        let has_drifted =
            |was: usize, now: usize| self.new.are_in_like_blocks(new, now) && !self.old.are_in_like_blocks(old, was);
        let inside = row.titles.iter().filter(|(was, now)| block.contains(now) && !has_drifted(*was, *now)).count();
        (!row.titles.is_empty()).then_some(if 2 * inside >= row.titles.len() { Row::Same } else { Row::Other })
    }

    fn old_row(&self, part: usize) -> Option<OldRow> {
        let (old, new) = (self.old.page, self.new.page);
        let twin = old
            .having(old.parts[part].twin_hash)
            .iter()
            .filter(|twin| **twin != part)
            .min_by_key(|twin| twin.abs_diff(part))?;
        let block = self.old.block_of(part, usize::MAX);
        let parts = old.below(block);
        let is_own = |other: &usize| {
            let text = &old.parts[*other];
            let is_unique =
                || old.having(!text.phrases[0].hash).iter().all(|same| parts.contains(same) || old.parts[*same].hidden);
            *other != part && !text.hidden && is_worded(text) && is_unique()
        };
        let partner = |title: usize| {
            let anchor = self.old.anchors[among(&self.old.anchors, title..title + 1)].first();
            let same_text = || new.having(!old.parts[title].phrases[0].hash).iter().copied().exactly_one().ok();
            let words = old.parts[title].phrases[0].words.iter().filter(|word| word.is_telling()).collect_vec();
            let has_words = |other: &usize| words.iter().all(|word| holds(&new.parts[*other].words, word));
            let anchored = anchor.map(|(_, anchor)| self.new.parts[*anchor]).filter(has_words).or_else(same_text);
            // Text that is still on the page, but in no one place, says nothing.
            let is_somewhere = words.first().is_none_or(|word| new.having(word.meaning).iter().any(has_words));
            (anchored.map(|now| (title, now)), is_somewhere)
        };
        let titles = parts.clone().filter(is_own).take(6).map(partner).collect_vec();
        let is_list = parts.len() <= MAX_ROW_PARTS
            && old.outline.parent(block) == old.outline.parent(self.old.block_of(*twin, usize::MAX));
        // A card whose heading was reworded keeps its other texts. A record with another number is another record.
        let has_number = |title: usize| old.parts[title].words.iter().any(|word| word.sort == Sort::Number);
        let is_vouched_for = titles.iter().filter(|(partner, _)| partner.is_some()).count() >= 2
            && !parts.clone().find(is_own).is_some_and(has_number);
        let is_lost = is_list && !is_vouched_for && titles.first().is_some_and(|(_, is_somewhere)| !is_somewhere);
        Some(OldRow {
            size: parts.len(),
            titles: titles.into_iter().filter_map(|(partner, _)| partner).collect(),
            is_lost,
        })
    }
}

impl<'a> Layout<'a> {
    fn new(page: &'a Parts, parts: Vec<usize>) -> Self {
        let anchors = parts.iter().copied().zip(0..).sorted_unstable().collect_vec();
        let landmark = |(position, part): (usize, &Part)| {
            let anchor = anchors.binary_search_by_key(&position, |(part, _)| *part).ok().map(|at| anchors[at].1);
            (!part.hidden && (anchor.is_some() || is_worded(part))).then_some((position, anchor))
        };
        let landmarks = page.parts.iter().enumerate().filter_map(landmark).collect();
        let places = page.parts.iter().map(|_| OnceCell::new()).collect();
        Self { page, anchors, landmarks, parts, places }
    }

    /// Parts of `other` that stand where `part` stands here, or that hold what it holds.
    pub fn counterparts(&self, part: usize, other: &Layout) -> Vec<usize> {
        let nearest = self
            .place(part)
            .iter()
            .sorted_by(|a, b| b.weight.total_cmp(&a.weight))
            .filter_map(|near| near.anchor)
            .take(3);
        let beside =
            |anchor: usize| other.parts[anchor].saturating_sub(6)..other.page.parts.len().min(other.parts[anchor] + 9);
        let holders = self.anchors[self.inside(part)].iter().take(3).flat_map(|(_, anchor)| {
            let lineage = other.page.outline.lineage(other.page.parts[other.parts[*anchor]].top());
            lineage.map(|node| other.page.part_of(node))
        });
        nearest.flat_map(beside).chain(holders).collect()
    }

    fn inside(&self, part: usize) -> Range<usize> {
        among(&self.anchors, part + 1..self.page.below(self.page.parts[part].top()).end)
    }

    fn place(&self, part: usize) -> &[Nearness] {
        self.places[part].get_or_init(|| {
            let top = self.page.parts[part].top();
            let own = among(&self.landmarks, self.page.below(top));
            let (mut place, mut seen) = (Vec::new(), own.clone());
            let window = own.start.saturating_sub(WINDOW)..own.end + WINDOW;
            let mut enclosing = 0;
            for ancestor in self.page.outline.lineage(top).skip(1) {
                let family = among(&self.landmarks, self.page.below(ancestor));
                let crowd = family.len() - own.len();
                let before = (family.start.max(window.start)..seen.start).map(|at| (at, Side::Before, own.start - at));
                let after = (seen.end..family.end.min(window.end)).map(|at| (at, Side::After, at + 1 - own.end));
                let is_anchor =
                    family.start < seen.start && self.page.parts[self.landmarks[family.start].0].top() == ancestor;
                enclosing += usize::from(is_anchor);
                let around = is_anchor.then_some((family.start, Side::Around, enclosing));
                let others = before.chain(after).filter(|(at, ..)| !is_anchor || *at != family.start);
                place.extend(around.into_iter().chain(others).map(|(at, side, distance)| Nearness {
                    anchor: self.landmarks[at].1,
                    side,
                    weight: 1.0 / ((crowd * distance) as f32).sqrt(),
                }));
                seen = family;
            }
            place
        })
    }

    /// Whether two parts lie in sibling blocks of one sort, where the first part's block has a text of its own.
    fn are_in_like_blocks(&self, part: usize, title: usize) -> bool {
        let Parts { outline, parts, .. } = self.page;
        let branch = |from: usize, other: usize| {
            outline
                .lineage(parts[from].top())
                .take_while(|node| !outline.subtree(*node).contains(&parts[other].top()))
                .last()
        };
        let Some((own, other)) = branch(part, title).zip(branch(title, part)) else { return false };
        let has_title = self
            .page
            .below(own)
            .any(|text| text != part && parts[text].kind == parts[title].kind && is_worded(&parts[text]));
        has_title
            && outline.nodes[own].tag == outline.nodes[other].tag
            && outline.nodes[own].attribute("class") == outline.nodes[other].attribute("class")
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
}

fn among<T>(sorted: &[(usize, T)], parts: Range<usize>) -> Range<usize> {
    let first_from = |position| sorted.partition_point(|(part, _)| *part < position);
    first_from(parts.start)..first_from(parts.end)
}

fn is_worded(part: &Part) -> bool {
    part.kind != Kind::Container && !part.phrases.is_empty()
}

/// Adds repeated texts that follow or precede an anchor on both pages, as a patience diff does.
fn grow(pages: Pages, pairs: &mut Vec<(usize, usize)>) {
    let mut taken = [pages.old, pages.new].map(|page| vec![false; page.parts.len()]);
    pairs.iter().for_each(|&(old, new)| (taken[0][old], taken[1][new]) = (true, true));
    for (step, seed) in [1, -1].into_iter().cartesian_product(pairs.clone()) {
        let mut last = seed;
        loop {
            let next = |page: &Parts, taken: &[bool], from: usize| {
                let onwards = std::iter::successors(from.checked_add_signed(step), |at| at.checked_add_signed(step));
                let shown = onwards
                    .take(8 * REACH)
                    .take_while(|at| *at < taken.len())
                    .filter(|at| !page.parts[*at].hidden && is_worded(&page.parts[*at]));
                shown.take(REACH).take_while(|at| !taken[*at]).collect_vec()
            };
            let is_equal = |(old, new): &(usize, usize)| {
                pages.old.parts[*old].phrases[0].hash == pages.new.parts[*new].phrases[0].hash
            };
            let options =
                next(pages.old, &taken[0], last.0).into_iter().cartesian_product(next(pages.new, &taken[1], last.1));
            let Some(pair) =
                options.filter(is_equal).min_by_key(|(old, new)| old.abs_diff(last.0) + new.abs_diff(last.1))
            else {
                break;
            };
            (taken[0][pair.0], taken[1][pair.1], last) = (true, true, pair);
            pairs.push(pair);
        }
    }
}
