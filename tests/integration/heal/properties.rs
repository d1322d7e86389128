//! Seeded properties of matching, of stored baselines and of edits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use testmend::heal::Shift;
use testmend::identify::{Baselines, CallSite, Comparison, Hints, Need, Node, Outline, Parts, Sighting};
use testmend::locator::Locator;
use testmend::model::{Edit, Files, apply_edits};

const THINGS: [&str; 12] =
    ["Anvil", "Bellows", "Chisel", "Drill", "Easel", "Funnel", "Gauge", "Hammer", "Ingot", "Jigsaw", "Kiln", "Lathe"];
const VERBS: [&str; 3] = ["Edit", "Share", "Archive"];

/// A button's thing and verb, and its node.
type Button = ((usize, usize), usize);

/// A list with a row of buttons for each thing, and the node of each button.
fn list(rows: &[usize], skin: &str, wrappers: usize, without: Option<(usize, usize)>) -> (Outline, Vec<Button>) {
    let node = |tag: &str, role: &str, text: &str| Node {
        tag: tag.into(),
        role: role.into(),
        name: if role == "button" { text.into() } else { String::new() },
        text: text.into(),
        attributes: [("class".to_owned(), format!("{skin}-{tag}"))].into(),
        hidden: false,
    };
    let (mut outline, mut buttons) = (Outline::default(), Vec::new());
    let body = outline.push(node("body", "", ""), None);
    outline.push(node("h1", "heading", "Inventory"), Some(body));
    let list = outline.push(node("ul", "list", ""), Some(body));
    for &row in rows {
        let item = outline.push(node("li", "listitem", ""), Some(list));
        outline.push(node("span", "", THINGS[row]), Some(item));
        let holder = (0..wrappers).fold(item, |parent, _| outline.push(node("div", "", ""), Some(parent)));
        for verb in (0..VERBS.len()).filter(|verb| without != Some((row, *verb))) {
            buttons.push(((row, verb), outline.push(node("button", "button", VERBS[verb]), Some(holder))));
        }
    }
    (outline, buttons)
}

fn rows() -> impl Strategy<Value = Vec<usize>> {
    proptest::sample::subsequence((0..THINGS.len()).collect::<Vec<_>>(), 2..9).prop_shuffle()
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_button_is_found_in_its_own_row_or_not_at_all(before in rows(), after in rows(), verb in 0..3usize, wrappers in 0..3usize, is_deleted: bool) {
        let meant = (before[0], verb);
        let (old, old_buttons) = list(&before, "old", 0, None);
        let (new, new_buttons) = list(&after, "new", wrappers, is_deleted.then_some(meant));
        let find = |buttons: &[Button]| buttons.iter().find(|(which, _)| *which == meant).map(|(_, node)| *node);
        let (old, new) = (Parts::new(old), Parts::new(new));
        let ranked = Comparison::new(&old, &new).rank(find(&old_buttons).unwrap(), Need::Click, &Hints::default());
        let healed = ranked.first().filter(|best| best.score >= 80).map(|best| best.node);
        prop_assert_eq!(healed, find(&new_buttons), "{:?}", ranked);
    }

    #[test]
    fn a_page_comes_back_whole_from_merged_and_stored_baselines(pages in proptest::collection::vec(rows(), 1..5)) {
        let locator = |number: usize| Locator::from_selector(&format!("#button-{number}")).unwrap();
        let mut stored = Baselines::default();
        for (number, rows) in pages.iter().enumerate() {
            let (outline, buttons) = list(rows, "old", number, None);
            let mut learnt = Baselines::default();
            learnt.add(&locator(number), Sighting { nodes: vec![buttons[1].1], ..Sighting::default() }, &outline, None);
            stored = serde_json::from_str(&serde_json::to_string(&stored.merged_with(&learnt)).unwrap()).unwrap();
        }
        for (number, rows) in pages.iter().enumerate() {
            let (outline, buttons) = list(rows, "old", number, None);
            let recalled = stored.recall(&locator(number), &CallSite::default()).unwrap();
            prop_assert_eq!((recalled.outline.nodes, recalled.sighting.nodes), (outline.nodes, vec![buttons[1].1]));
        }
    }

    #[test]
    fn an_edit_of_edited_text_maps_back_to_the_original(text in "[ab\n]{30}", spans in proptest::array::uniform2((0..25usize, 1..5usize)), new in proptest::array::uniform2("[XY\n]{1,6}")) {
        let edit = |text: &str, which: usize| {
            let span = spans[which].0..(spans[which].0 + spans[which].1).min(text.len());
            Edit { file: "a".into(), expected: text[span.clone()].into(), span, replacement: new[which].clone() }
        };
        let originals = Files::from([("a".to_owned(), text.clone())]);
        let first = edit(&text, 0);
        let once = apply_edits(&originals, [&first]).unwrap();
        let second = edit(&once["a"], 1);
        if let Some(mapped) = Shift::new(&originals, [&first]).to_original(&second) {
            prop_assert_eq!(apply_edits(&originals, [&first, &mapped]).unwrap(), apply_edits(&once, [&second]).unwrap());
        }
    }
}

#[test]
fn stored_trees_that_refer_to_themselves_are_no_baseline() {
    let locator = Locator::from_selector("#a").unwrap();
    let mut learnt = Baselines::default();
    learnt.add(&locator, Sighting { nodes: vec![1], ..Sighting::default() }, &list(&[0], "old", 0, None).0, None);
    let mut stored = serde_json::to_value(&learnt).unwrap();
    let trees = stored["trees"].as_array_mut().unwrap();
    let root = trees.len() - 1;
    trees[root][1] = serde_json::json!([root, root]);
    let looped: Baselines = serde_json::from_value(stored).unwrap();
    assert!(looped.recall(&locator, &CallSite::default()).is_none());
    assert!(looped.merged_with(&Baselines::default()).recall(&locator, &CallSite::default()).is_none());
}
