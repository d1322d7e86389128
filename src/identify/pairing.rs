//! All the evidence that a part of the old page and one of the new are the same element, in log-odds.

use itertools::Itertools;

use super::keys::KeySort;
use super::likeness::Likeness;
use super::neighbourhood::Row;

/// The log-odds, before any evidence, that a given pair is one element.
const PRIOR: f32 = -4.2;
/// Below this likeness of places, an element has moved.
const MOVED: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Evidence {
    pub likeness: Likeness,
    pub place: Option<f32>,
    /// How much of what stood around the old part is still there.
    pub home: f32,
    pub is_bound_to_place: bool,
    pub content: Option<f32>,
    pub row: Option<Row>,
}

impl Evidence {
    fn content_odds(&self) -> f32 {
        self.content.map_or(0.0, |share| -1.5 + 7.5 * share)
    }

    pub fn row_odds(&self) -> f32 {
        match self.row {
            Some(Row::Same) => 1.0,
            Some(Row::Other) => -8.0,
            // The row's own id or address can show that only its text has changed.
            Some(Row::Lost) if self.likeness.shared_key.is_some_and(KeySort::is_unique_name) => -4.0,
            Some(Row::Lost) => -12.0,
            None => 0.0,
        }
    }

    pub fn odds(&self) -> f32 {
        // Where the old place is still there, an element somewhere else is more likely a look-alike than a move.
        let (cost, near) = if self.is_bound_to_place { (10.0, 1.5 * MOVED) } else { (3.0, MOVED) };
        let moving = |share: f32| cost * self.home * f32::max(0.0, 1.0 - share / near);
        let place = self.place.map_or(1.0, |share| 0.2 + 3.2 * share + 1.8 * share.powi(2) - moving(share));
        let prior = if self.has_identity() { PRIOR } else { PRIOR - 1.5 };
        prior + self.likeness.total() + place + self.content_odds() + self.row_odds()
    }

    pub fn has_moved(&self) -> bool {
        self.place.is_some_and(|share| share < MOVED)
    }

    /// Whether anything but its place says that this is the same element.
    pub fn has_identity(&self) -> bool {
        let Likeness { wording, identifiers, .. } = self.likeness;
        let own_row = self.row_odds().max(0.0);
        wording.max(0.0) + identifiers + self.content_odds().max(0.0) + own_row >= 1.0
    }

    /// What the two have in common, as the object of "has".
    pub fn agreements(&self) -> String {
        let Likeness { similarity, shared_key, identifiers, .. } = self.likeness;
        let wording = similarity.map(|similarity| match similarity {
            1.0 => "the same wording",
            0.5.. => "related wording",
            _ => "other wording",
        });
        let identifier = match shared_key {
            Some(KeySort::TestId) => Some("the same test id"),
            Some(KeySort::Id) => Some("the same id"),
            Some(KeySort::FieldName) => Some("the same field name"),
            Some(KeySort::Address) => Some("the same destination"),
            Some(KeySort::Submit) => Some("the same job of submitting the form"),
            Some(KeySort::Picture) => Some("the same picture"),
            Some(KeySort::Choices) => Some("the same options"),
            Some(KeySort::Data) => Some("the same data attribute"),
            Some(KeySort::Class) => Some("the same class"),
            None => (identifiers >= 1.5).then_some("the same words in its identifiers"),
        };
        let content = self.content.filter(|share| *share > 0.5).map(|_| "the same content");
        let row = self.row.filter(|row| *row == Row::Same).map(|_| "the same row");
        let place = if self.has_moved() { "other neighbours" } else { "the same neighbours" };
        match [wording, identifier, content, row].into_iter().flatten().join(", ") {
            others if others.is_empty() => place.to_owned(),
            others => format!("{others} and {place}"),
        }
    }
}
