//! Finds the element of a passing run on the failing page.
//!
//! The best match is not enough, because a deleted element has a best match too. So the old element competes for each
//! candidate with the other elements of the old page, and every element may have no match at all. The score is the
//! probability that comes out of that competition.

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Candidate;
use super::competition::match_chances;
use super::keys::KeySort;
use super::kinds::{Kind, Need};
use super::likeness::Pages;
use super::neighbourhood::{Layout, Neighbourhoods};
use super::pairing::Evidence;
use super::parts::{Part, Parts};
use super::words::{contradicts, shared_words};

/// What the application's diff adds for the element that it renames the old one to.
const RENAMED_IN_DIFF: f32 = 5.0;
/// How many matches of a part take part in the competition.
const CONTENDERS: usize = 5;
/// A feature that more parts have than this does not lead to candidates.
const COMMON_FEATURE: usize = 40;
/// A rival with this much less evidence than the target gives way to it.
const OUTCLASSED: f32 = 1.0;
/// What it costs to lie outside the links of the locator that still work.
const OUT_OF_SCOPE: f32 = 2.5;
/// From these log-odds on, a box in or around the best candidate may be the meant one instead.
const SAME_BOX: f32 = 4.0;
/// The most that a candidate scores when only its place speaks for it.
const PLACE_ALONE: u8 = 55;

/// What else is known of the failing page, as its nodes.
#[derive(Default)]
pub struct Hints {
    /// What the application's diff renames the element to.
    pub renamed: Option<usize>,
    /// What the working links at the start of the locator find.
    pub scopes: Vec<usize>,
}

/// A page of a passing run, set against the failing page.
pub struct Comparison<'a> {
    pages: Pages<'a>,
    neighbourhoods: Neighbourhoods<'a>,
    evidence: RefCell<FxHashMap<(usize, usize), Evidence>>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Parts, new: &'a Parts) -> Self {
        let pages = Pages { old, new };
        Self { pages, neighbourhoods: Neighbourhoods::new(pages), evidence: RefCell::default() }
    }

    /// The share of the old page's texts that the new page still shows; `None` where it had too few to say.
    pub fn surviving_text(&self) -> Option<f32> {
        let shown = self.pages.old.parts.iter().filter(|part| !part.hidden && part.kind != Kind::Container);
        let texts = shown.filter_map(|part| part.phrases.first()).map(|phrase| phrase.hash).unique().collect_vec();
        let surviving = texts.iter().filter(|hash| !self.pages.new.having(!**hash).is_empty()).count();
        (texts.len() >= 6).then(|| surviving as f32 / texts.len() as f32)
    }

    /// The candidates for the old page's `node`, best first.
    pub fn rank(&self, node: usize, need: Need, hints: &Hints) -> Vec<Candidate> {
        let Pages { old, new } = self.pages;
        let target = old.part_of(node);
        let renamed = hints.renamed.map(|node| new.part_of(node));
        let is_in_scope =
            |now: usize| hints.scopes.iter().any(|scope| new.outline.subtree(*scope).contains(&new.parts[now].main));
        let hinted = |now: usize| {
            RENAMED_IN_DIFF * f32::from(Some(now) == renamed)
                - OUT_OF_SCOPE * f32::from(!hints.scopes.is_empty() && !is_in_scope(now))
        };
        let enclosing = old.outline.lineage(node).map(|above| old.part_of(above)).dedup().take(4);
        let is_itself = |other: usize| other == target || stand_for_each_other(old, other, target, need);
        // The control around a caption may be all that the new page still has. A plain box outlives its content.
        let aliases = enclosing
            .filter(|&other| other == target || (old.parts[other].kind.is_control() && is_itself(other)))
            .collect_vec();
        let closest_alias = |now: usize| {
            best(aliases.iter().copied(), |was| self.evidence(was, now).odds()).first().copied().unwrap_or(target)
        };
        let odds = |was: usize, now: usize| match was == target {
            true => self.evidence(closest_alias(now), now).odds() + hinted(now),
            false => self.evidence(was, now).odds(),
        };
        let (old_layout, new_layout) = (&self.neighbourhoods.old, &self.neighbourhoods.new);
        let matches_of = |was: usize| {
            let selves = if was == target { &aliases[..] } else { &[was] };
            let related =
                selves.iter().flat_map(|&part| related(old, part, new, old_layout, new_layout)).chain(renamed).unique();
            let fitting = related.filter(|&now| was != target || new.fits(new.parts[now].main, need));
            best(fitting, |now| odds(was, now))
        };
        let candidates = matches_of(target);
        let rivals_for =
            |now: usize| best(related(new, now, old, new_layout, old_layout).into_iter(), |was| odds(was, now));
        let rivals = candidates
            .iter()
            .flat_map(|&now| rivals_for(now))
            .filter(|rival| !(aliases.contains(rival) || (*rival > target && is_itself(*rival))));
        let rows = [target].into_iter().chain(rivals).unique().collect_vec();
        let columns =
            candidates.iter().copied().chain(rows[1..].iter().flat_map(|&was| matches_of(was))).unique().collect_vec();
        // A rival that explains a candidate clearly worse must not push the target on to its second choice.
        let is_outclassed =
            |was: usize, now: usize| now == candidates[0] && odds(was, now) < odds(target, now) - OUTCLASSED;
        let weight =
            |was: usize, now: usize| if is_outclassed(was, now) { 0.0 } else { f64::from(odds(was, now)).exp() };
        let weights = rows.iter().map(|&was| columns.iter().map(|&now| weight(was, now)).collect_vec()).collect_vec();
        let chances = match_chances(&weights);

        let describe = |(column, &now): (usize, &usize)| {
            // A caption and the box around it do not split the vote.
            let is_same_click = |other: usize| stand_for_each_other(new, other, now, need);
            let outweighed = |other: usize| chances[0][other] < chances[0][column] && is_same_click(candidates[other]);
            let chance = chances[0][column]
                + (0..candidates.len()).filter(|&other| outweighed(other)).map(|other| chances[0][other]).sum::<f64>();
            let rival = (1..rows.len()).find(|&row| chances[row][column] > 0.5).map(|row| rows[row]);
            let was = if closest_alias(now) == target { node } else { old.parts[closest_alias(now)].main };
            let mut found =
                self.candidate(was, now, need, (100.0 * chance).min(99.0) as u8, rival, Some(now) == renamed);
            let is_close = |other: usize| odds(target, other) > SAME_BOX;
            found.node = self.layer_for(node, found.node, now, need, &candidates, is_close);
            found
        };
        candidates
            .iter()
            .enumerate()
            .map(describe)
            .sorted_by_key(|candidate| std::cmp::Reverse(candidate.score))
            .collect()
    }

    /// Of the boxes in and around the candidate `now`, whose node is `found`, the one that stands for the old `node`.
    fn layer_for(
        &self,
        node: usize,
        found: usize,
        now: usize,
        need: Need,
        candidates: &[usize],
        is_close: impl Fn(usize) -> bool,
    ) -> usize {
        let Pages { old, new } = self.pages;
        let was_box = old.parts[old.part_of(node)].kind == Kind::Container;
        // A box that holds the element and some icons is not the element, and its middle may be empty.
        let is_content = |other: &&usize| {
            **other > now && new.parts[**other].kind != Kind::Container && stand_for_each_other(new, **other, now, need)
        };
        let wants_content = (need == Need::Click || !was_box) && new.parts[now].kind == Kind::Container;
        if let Some(inner) = candidates.iter().find(is_content).filter(|_| wants_content) {
            let main = new.parts[*inner].main;
            return if need == Need::Look { self.like_member(node, main) } else { main };
        }
        if !was_box || new.parts[now].kind.is_control() {
            return found;
        }
        // A box that has gained or lost content is told from the boxes in and around it by its own identifiers.
        let is_layer = |other: &&usize| new.outline.are_nested(new.parts[**other].top(), found) && is_close(**other);
        let layers = candidates.iter().filter(is_layer).flat_map(|&other| new.members_with(new.parts[other].main));
        self.most_like(node, [found].into_iter().chain(layers)).unwrap_or(found)
    }

    /// The node of the old page that this node of the new page clearly is.
    pub fn former_self(&self, node: usize) -> Option<usize> {
        let backwards = Comparison::new(self.pages.new, self.pages.old).rank(node, Need::Look, &Hints::default());
        backwards.first().filter(|best| best.score >= 80).map(|best| best.node)
    }

    /// The evidence, in log-odds, that two nodes are one element, leaving rivals aside.
    pub fn odds(&self, old: usize, new: usize) -> f32 {
        self.evidence(self.pages.old.part_of(old), self.pages.new.part_of(new)).odds()
    }

    /// Whether a user would see no difference: the same wording and role in the same place.
    pub fn look_the_same(&self, old: usize, new: usize) -> bool {
        let (was, now) = (self.pages.old.part_of(old), self.pages.new.part_of(new));
        let seen = |page: &Parts, part: usize| {
            let main = page.parts[part].main;
            (page.outline.nodes[main].role.clone(), page.outline.wording(main))
        };
        seen(self.pages.old, was) == seen(self.pages.new, now) && !self.evidence(was, now).has_moved()
    }

    /// The member of the new part that is most like the old node.
    pub fn like_member(&self, old: usize, new: usize) -> usize {
        self.most_like(old, self.pages.new.members_with(new)).unwrap_or(new)
    }

    /// The first of `nodes` is preferred where the old node was the main one of its part.
    fn most_like(&self, old: usize, nodes: impl Iterator<Item = usize>) -> Option<usize> {
        let was = &self.pages.old.outline.nodes[old];
        let was_main = self.pages.old.parts[self.pages.old.part_of(old)].main == old;
        let resemblance = |(order, member): &(usize, usize)| {
            let now = &self.pages.new.outline.nodes[*member];
            let names = ["testid", "id", "class"].map(|name| shared_words(was.attribute(name), now.attribute(name)));
            let is_main = 3 * usize::from(was_main && *order == 0);
            (2 * names.iter().sum::<usize>() + usize::from(was.tag == now.tag) + is_main, std::cmp::Reverse(*order))
        };
        nodes.enumerate().max_by_key(resemblance).map(|(_, member)| member)
    }

    fn evidence(&self, old: usize, new: usize) -> Evidence {
        *self.evidence.borrow_mut().entry((old, new)).or_insert_with(|| {
            let likeness = self.pages.likeness(&self.pages.old.parts[old], &self.pages.new.parts[new]);
            let is_hopeless = likeness.total() < -3.5;
            Evidence {
                likeness,
                place: if is_hopeless { Some(0.0) } else { self.neighbourhoods.same_place(old, new) },
                home: self.neighbourhoods.surviving_home(old),
                is_bound_to_place: self.pages.old.parts[old].is_bound_to_place(),
                content: self.neighbourhoods.same_content(old, new),
                row: if is_hopeless { None } else { self.neighbourhoods.row(old, new) },
            }
        })
    }

    /// Whether a link with a destination has become plain content, outside any control.
    fn has_stopped_leading_anywhere(&self, was: usize, now: usize) -> bool {
        let Pages { old, new } = self.pages;
        let had_destination = old.parts[old.part_of(was)].keys.iter().any(|key| key.sort == KeySort::Address);
        let mut around_and_in = new.outline.lineage(now).chain(new.outline.subtree(now));
        old.is_control(was) && had_destination && !around_and_in.any(|node| new.is_control(node))
    }

    fn candidate(
        &self,
        node: usize,
        now: usize,
        need: Need,
        chance: u8,
        rival: Option<usize>,
        is_renamed: bool,
    ) -> Candidate {
        let Pages { old, new } = self.pages;
        let evidence = self.evidence(old.part_of(node), now);
        let main = new.parts[now].main;
        let chosen =
            if need != Need::Look && new.parts[now].kind.is_control() { main } else { self.like_member(node, main) };
        let (mut score, mut facts) = (chance, Vec::new());
        // The icon that an assertion looks at can be lost while its button stays.
        let is_ornament = need == Need::Look && !old.members_with(node).contains(&node);
        let ornaments = new
            .outline
            .subtree(main)
            .filter(|&other| new.are_one_part(other, main) && !new.members_with(main).contains(&other));
        let ornament = is_ornament.then(|| self.most_like(node, ornaments));
        let chosen = ornament.flatten().unwrap_or(chosen);
        let was_main = old.parts[old.part_of(node)].main;
        if evidence.likeness.is_contradicted
            || (evidence.likeness.similarity != Some(1.0)
                && contradicts(&old.outline.wording(was_main), &new.outline.wording(main)))
        {
            score = 0;
            facts.push(format!("{} does not mean the same.", capitalised(&new.outline.phrase(main))));
        } else if new.outline.has_label_for_missing(old.outline.nodes[was_main].attribute("id"))
            && evidence.place.is_none_or(|share| share < 0.6)
        {
            score = 0;
            facts.push("Its label is still there, and points to nothing.".to_owned());
        } else if self.has_stopped_leading_anywhere(was_main, main) {
            score = 0;
            facts.push(format!("{} is no longer a link.", capitalised(&new.outline.phrase(main))));
        } else if ornament == Some(None) {
            score = 0;
            facts.push(format!("{} no longer holds it.", capitalised(&new.outline.phrase(main))));
        } else if let Some(rival) = rival {
            let (found, other) = (new.outline.phrase(main), old.outline.phrase(old.parts[rival].main));
            let former = if other == found { String::new() } else { format!(", {other}") };
            facts.push(format!("The nearest match, {found}, was already there as another element{former}."));
        } else if evidence.row_odds() < -2.0 {
            facts.push(format!("The nearest match, {}, belongs to another row.", new.outline.phrase(main)));
        } else if !evidence.has_identity() && !is_renamed {
            score = score.min(PLACE_ALONE);
            facts.push(format!("Nothing but its place links it to {}.", new.outline.phrase(main)));
        } else {
            facts.push(format!("{} has {}.", capitalised(&new.outline.phrase(main)), evidence.agreements()));
        }
        Candidate { node: chosen, score, facts }
    }
}

/// Whether one of two parts holds the other and adds nothing that matters to the call.
fn stand_for_each_other(page: &Parts, one: usize, other: usize, need: Need) -> bool {
    let [outer, inner] = [one.min(other), one.max(other)].map(|part| &page.parts[part]);
    let is_caption = need == Need::Click && outer.kind.is_control() && !inner.kind.is_control();
    let is_icon = need == Need::Click && outer.kind.is_control() && !outer.shows_text && inner.phrases.is_empty();
    let first_phrase = |part: &Part| part.phrases.first().map(|phrase| phrase.hash);
    let has_same_text = || inner.shows_text && page.outline.text(outer.main) == page.outline.text(inner.main);
    let has_same_wording = || first_phrase(inner).is_some() && first_phrase(inner) == first_phrase(outer);
    // The box around a control outlives the control.
    let is_mere_box = inner.kind.is_control() && outer.kind == Kind::Container && !has_same_text();
    let is_label = inner.kind.is_field() && !outer.kind.is_field();
    page.outline.are_nested(outer.top(), inner.top())
        && !is_mere_box
        && !is_label
        && (is_caption || is_icon || has_same_wording() || has_same_text())
}

fn capitalised(phrase: &str) -> String {
    phrase.replacen("the", "The", 1)
}

/// The parts of `other` that share something rare with `part`, or stand where it stands.
fn related(page: &Parts, part: usize, other: &Parts, layout: &Layout, other_layout: &Layout) -> Vec<usize> {
    let sharing =
        page.parts[part].features().map(|feature| other.having(feature)).filter(|parts| parts.len() <= COMMON_FEATURE);
    sharing.flatten().copied().chain(layout.counterparts(part, other_layout)).sorted_unstable().dedup().collect()
}

fn best(parts: impl Iterator<Item = usize>, odds: impl Fn(usize) -> f32) -> Vec<usize> {
    let weighed = parts.map(|part| (odds(part), part)).filter(|(odds, _)| *odds > -5.0);
    weighed.k_smallest_by(CONTENDERS, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))).map(|(_, part)| part).collect()
}
