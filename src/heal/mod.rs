//! Turns repairs into edits: one edit for each definition, and only one that suits every test that needs it.

mod coordinates;

use itertools::Itertools;

pub use coordinates::{Shift, start_of};

use crate::identify::{LinkRepair, spliced};
use crate::inspect::{Call, Repair, Substitution};
use crate::locator::{Locator, Step};
use crate::model::Edit;
use crate::source::{Definition, Sources};
use crate::text::Masker;

/// A failing call, and how to find its element now.
pub struct Request<'a> {
    pub call: &'a Call,
    pub repair: &'a Repair,
}

/// The rewriting of one definition.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
    /// The positions of the requests that need it, and what it does to the locator of each.
    pub serves: Vec<(usize, Substitution)>,
}

/// What is to be edited, and for each request its new locator or the reason why it gets none.
pub struct Plan {
    pub rewrites: Vec<Rewrite>,
    pub outcomes: Vec<Result<Locator, String>>,
}

/// New steps, and the edits that write them.
type Choice = (Vec<Step>, Vec<Edit>);

/// Edits, and the steps that they give each demand for one definition.
type Agreement<'a> = (Vec<Edit>, Vec<(&'a Demand, &'a Vec<Step>)>);

/// One broken link of one request, with the ways in which the source could be changed for it, best first.
struct Demand {
    request: usize,
    steps: std::ops::Range<usize>,
    choices: Vec<Choice>,
}

impl Demand {
    fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.choices.iter().flat_map(|(_, edits)| edits)
    }

    fn shares_definition_with(&self, other: &Self) -> bool {
        self.edits().any(|ours| other.edits().any(|theirs| ours == theirs || ours.conflicts_with(theirs)))
    }
}

/// `is_refused` says why an edit must not be made.
pub fn plan(
    sources: &Sources,
    masker: &Masker,
    requests: &[Request],
    is_refused: &dyn Fn(&[Edit]) -> Option<String>,
) -> Plan {
    let mut refusals: Vec<Option<String>> = vec![None; requests.len()];
    let mut groups: Vec<Vec<Demand>> = Vec::new();
    for (position, request) in requests.iter().enumerate() {
        match demands(sources, masker, position, request) {
            Err(reason) => refusals[position] = Some(reason),
            Ok(demands) => {
                for demand in demands {
                    match groups.iter_mut().find(|group| group[0].shares_definition_with(&demand)) {
                        Some(group) => group.push(demand),
                        None => groups.push(vec![demand]),
                    }
                }
            }
        }
    }

    let mut agreed: Vec<Agreement> = Vec::new();
    for group in &groups {
        let suits_all = |(_, edits): &Choice| {
            let chosen =
                group.iter().map(|demand| Some((demand, &demand.choices.iter().find(|(_, own)| own == edits)?.0)));
            Some((edits.clone(), chosen.collect::<Option<Vec<_>>>()?))
        };
        let is_free = |edits: &[Edit]| {
            !agreed
                .iter()
                .flat_map(|(others, _)| others)
                .any(|other| edits.iter().any(|edit| edit.conflicts_with(other)))
        };
        let choice = group[0].choices.iter().filter(|(_, edits)| is_free(edits)).find_map(suits_all);
        let choice =
            choice.ok_or_else(|| "Several tests share this locator, and no one replacement suits them all.".to_owned());
        match choice.and_then(|choice| is_refused(&choice.0).map_or(Ok(choice), Err)) {
            Ok(choice) => agreed.push(choice),
            Err(reason) => group.iter().for_each(|demand| refusals[demand.request] = Some(reason.clone())),
        }
    }

    let mut locators = requests.iter().map(|request| request.call.locator.clone()).collect_vec();
    // Later links go first, so that the positions of earlier ones still hold.
    for (demand, steps) in
        agreed.iter().flat_map(|(_, chosen)| chosen).sorted_by_key(|(demand, _)| std::cmp::Reverse(demand.steps.start))
    {
        locators[demand.request] = spliced(&locators[demand.request], &demand.steps, steps);
    }
    let rewrite = |(edits, chosen): Agreement| {
        let served = chosen.into_iter().filter(|(demand, _)| refusals[demand.request].is_none());
        let substitution = |demand: &Demand, new: &Vec<Step>| Substitution {
            old: requests[demand.request].call.locator.steps[demand.steps.clone()].to_vec(),
            new: new.clone(),
        };
        let serves = served.map(|(demand, new)| (demand.request, substitution(demand, new))).collect_vec();
        (!serves.is_empty()).then_some(Rewrite { edits, serves })
    };
    let rewrites = agreed.into_iter().filter_map(rewrite).collect();
    let outcomes =
        refusals.into_iter().zip(locators).map(|(refusal, locator)| refusal.map_or(Ok(locator), Err)).collect();
    Plan { rewrites, outcomes }
}

fn demands(sources: &Sources, masker: &Masker, position: usize, request: &Request) -> Result<Vec<Demand>, String> {
    let locator = &request.call.locator;
    if sources.is_guarded(&request.call.stack) {
        return Err("The test catches this call's failure, so it may be a check for absence.".to_owned());
    }
    let definition = sources.define(&request.call.stack, locator).map_err(|reason| reason.to_string())?;
    let demand = |link: &LinkRepair| {
        Ok(Demand {
            request: position,
            steps: link.steps.clone(),
            choices: choices(&definition, masker, locator, link)?,
        })
    };
    let separate: Vec<Demand> = request.repair.links.iter().map(demand).collect::<Result<_, String>>()?;
    if !separate.iter().array_combinations().any(|[one, other]| one.shares_definition_with(other)) {
        return Ok(separate);
    }
    // The broken links are written in one string or call, so they are rewritten together.
    let best = |link: &Demand| (link.steps.clone(), link.choices[0].0.clone());
    let whole = separate
        .iter()
        .rev()
        .map(best)
        .fold(locator.clone(), |locator, (range, steps)| spliced(&locator, &range, &steps));
    Ok(vec![demand(&LinkRepair { steps: 0..locator.steps.len(), options: vec![whole.steps] })?])
}

fn choices(
    definition: &Definition,
    masker: &Masker,
    locator: &Locator,
    link: &LinkRepair,
) -> Result<Vec<Choice>, String> {
    let written = definition
        .links()
        .iter()
        .filter(|written| written.steps.start < link.steps.end && link.steps.start < written.steps.end);
    let has_parameters = written.into_iter().any(|written| !written.parameters.is_empty());
    let old = &locator.steps[link.steps.start];
    // A parameter that was part of an id should not end up in a caption that happens to hold the same word.
    let changes_style = |steps: &&Vec<Step>| {
        has_parameters && steps.last().map(std::mem::discriminant) != Some(std::mem::discriminant(old))
    };
    let rewrite = |steps: &Vec<Step>| {
        let new = spliced(locator, &link.steps, steps);
        let edits = definition.rewrite(&new).map_err(|reason| reason.to_string())?;
        // In a selector string, a role or a text is spelt another way, and the re-run's trace will show that spelling.
        let spelled = definition.spelled(&new).steps;
        let after = locator.steps.len() - link.steps.end;
        let steps = spelled.get(link.steps.start..spelled.len().saturating_sub(after)).unwrap_or(steps).to_vec();
        match edits.iter().any(|edit| masker.adds_secret(&edit.replacement, &edit.expected)) {
            true => Err("The new locator would hold a secret.".to_owned()),
            false => Ok((steps, edits)),
        }
    };
    let (choices, refusals): (Vec<_>, Vec<_>) =
        link.options.iter().sorted_by_key(changes_style).map(rewrite).partition_result();
    let choices = choices.into_iter().filter(|(_, edits)| !edits.is_empty()).collect_vec();
    match refusals.into_iter().next() {
        _ if !choices.is_empty() => Ok(choices),
        reason => Err(reason.unwrap_or_else(|| "The source already holds the new locator.".to_owned())),
    }
}
