//! One conversation, about one issue.

use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::bench::{Bench, Proof, Tried};
use super::briefing::{briefing, failure_report};
use super::budget::Budget;
use super::draft::{Draft, citation};
use super::prompt::{INSTRUCTIONS, Labeller};
use super::provider::{Client, Reply, Silence, Stop, ToolResult};
use super::recording::Recording;
use super::tools::{Proposal, Tool, Verdict};
use super::transcript::Transcript;
use crate::inspect::Scene;
use crate::locator::Locator;
use crate::model::{Attempt, Category, Edit, Issue};
use crate::runner::Interrupted;
use crate::text::{count, escape::one_line, shorten};

/// A model that calls no tool this many times in a row is not going to.
const MAX_IDLE_TURNS: u32 = 3;
const MAX_RESULT_BYTES: usize = 32_000;
const MAX_EXPLANATION_BYTES: usize = 800;
const MAX_LISTED: usize = 10;

/// How a conversation ended.
pub enum Ending {
    Revised(Revision),
    /// Any verdict but `Fixed`, with the model's words.
    Concluded(Verdict, String),
    /// A limit ended it; a sentence.
    Limited(String),
    /// Something went wrong; a sentence.
    Failed(String),
}

#[derive(Clone)]
pub struct Revision {
    /// Against the files on the disk.
    pub edits: Vec<Edit>,
    pub facts: Vec<String>,
    pub changed_expectations: Vec<String>,
    pub proof: Proof,
}

pub struct Session<'a> {
    bench: &'a Bench<'a>,
    issue: &'a Issue,
    pub labeller: Labeller,
    pub transcript: Transcript,
    scene: Option<Scene>,
    /// The latest failure, and whether it is still the one in the report.
    recording: Recording,
    is_first_failure: bool,
    draft: Draft,
    disputes: Vec<String>,
    /// The draft that was run last, and what came of it.
    tried: Option<(Draft, Result<Proof, String>)>,
}

/// What a tool answers: a result for the model, a complaint for the model, or the end.
enum Answer {
    Result(String),
    Complaint(String),
    End(Ending),
}

impl From<Result<String, String>> for Answer {
    fn from(result: Result<String, String>) -> Self {
        result.map_or_else(Self::Complaint, Self::Result)
    }
}

impl<'a> Session<'a> {
    pub fn new(bench: &'a Bench<'a>, issue: &'a Issue) -> Self {
        Self {
            bench,
            issue,
            labeller: Labeller::new(bench.means.inspector.masker.clone()),
            transcript: Transcript::default(),
            scene: None,
            recording: Recording::default(),
            is_first_failure: true,
            draft: Draft::default(),
            disputes: Vec::new(),
            tried: None,
        }
    }

    /// The only error is an interruption.
    pub fn converse(&mut self, client: &Client, budget: &Budget) -> Result<Ending> {
        let (means, opening) = (self.bench.means, self.open());
        self.transcript.add("Instructions", INSTRUCTIONS);
        self.transcript.add("Evidence", &opening);
        let picture = self.recording.picture(&self.labeller.masker).filter(|_| means.settings.model_screenshots);
        let (mut conversation, mut idle_turns) = (client.converse(&opening, picture), 0);
        for _ in 0..means.settings.max_turns_per_issue {
            if Instant::now() >= means.verifier.deadline {
                return Ok(Ending::Limited("`verify-timeout` ran out, so no revision could be verified.".to_owned()));
            }
            let reply = match conversation.ask(budget) {
                Ok(reply) => reply,
                Err(silence @ Silence::OverBudget) => return Ok(Ending::Limited(silence.to_string())),
                Err(silence) => return Ok(Ending::Failed(silence.to_string())),
            };
            self.transcript.add("Model", &reply.text);
            let remark = match remark_on(&reply) {
                Ok(remark) => remark,
                Err(ending) => return Ok(Ending::Failed(ending.to_owned())),
            };
            let mut results = Vec::new();
            for call in &reply.calls {
                self.transcript.add("Call", format!("{} {}", call.name, call.arguments));
                let answer = match (remark, Tool::read(call)) {
                    (Some(_), _) => continue,
                    (None, Ok(tool)) => self.use_tool(tool)?,
                    (None, Err(complaint)) => Answer::Complaint(complaint),
                };
                let (text, is_error) = match answer {
                    Answer::Result(text) => (text, false),
                    Answer::Complaint(text) => (text, true),
                    Answer::End(ending) => return Ok(ending),
                };
                let text = self.labeller.masker.mask(&text).into_owned();
                self.transcript.add(if is_error { "Error" } else { "Result" }, &text);
                results.push(ToolResult { id: call.id.clone(), text, is_error });
            }
            idle_turns = if remark.is_some() { idle_turns + 1 } else { 0 };
            if idle_turns == MAX_IDLE_TURNS {
                return Ok(Ending::Failed(format!(
                    "The model made no usable tool call {MAX_IDLE_TURNS} times in a row."
                )));
            }
            self.transcript.add("Reminder", remark.unwrap_or_default());
            conversation.answer(reply, &results, remark.unwrap_or_default());
        }
        let turns = count(means.settings.max_turns_per_issue as usize, "turn");
        Ok(Ending::Limited(format!("The model reached no conclusion in {turns} (`max-turns-per-issue`).")))
    }

    fn open(&mut self) -> String {
        let _checkout = self.bench.checkout();
        let (run, blank) = (&self.bench.findings.run, Attempt::default());
        let test = self.issue.tests.first().copied();
        let attempts = test.into_iter().flat_map(|test| run.tests[test].failed_attempts());
        let attempt = attempts.min_by_key(|attempt| attempt.attachment("trace").is_none()).unwrap_or(&blank);
        self.scene = test.and_then(|test| self.bench.means.inspector.scene(run, test));
        self.watch(attempt);
        briefing(self.bench, self.issue, (attempt, &self.recording, self.scene.as_ref()), &self.labeller)
    }

    fn watch(&mut self, attempt: &Attempt) {
        self.recording = Recording::of(attempt);
        self.recording.passwords.iter().for_each(|password| self.labeller.masker.add(password));
    }

    fn use_tool(&mut self, tool: Tool) -> Result<Answer> {
        let bench = self.bench;
        let _checkout = bench.checkout();
        let (sources, masker) = (bench.sources.with_files(&self.draft.files), &self.labeller.masker);
        let labelled = |name: &str, text: String| self.labeller.block(name, &text, MAX_RESULT_BYTES);
        Ok(match tool {
            Tool::ReadFile { path, start_line } => {
                let text = bench.repository.read(&sources, masker, &path, start_line.unwrap_or(1));
                text.map(|text| labelled(&format!("file {path}"), text)).into()
            }
            Tool::Search { text, folder } => Answer::Result(labelled(
                "matches",
                bench.repository.search(&sources, masker, &text, &folder.unwrap_or_default()),
            )),
            Tool::TryLocator { locator } => self.try_locator(&locator).map(|text| labelled("elements", text)).into(),
            Tool::ProposeEdit(proposal) => self.propose(&proposal).into(),
            Tool::RunTests {} => match self.verify()? {
                Ok(_) => Answer::Result("The tests pass.".to_owned()),
                Err(report) => Answer::Result(report),
            },
            Tool::Conclude { verdict, explanation } => {
                let explanation = shorten(&one_line(&masker.mask(&explanation)), MAX_EXPLANATION_BYTES).into_owned();
                self.conclude(verdict, explanation)?
            }
        })
    }

    fn try_locator(&self, source: &str) -> Result<String, String> {
        let locator = Locator::from_source(source).map_err(|error| format!("{error:#}"))?;
        let recorded = self.recording.page.as_ref().zip(self.recording.outline(&self.labeller.masker));
        let (page, outline) = recorded.ok_or("No page was recorded for this failure.")?;
        let found = page.query(&locator).map_err(|error| format!("{error:#}"))?;
        let line = |&element| {
            let phrase = outline
                .node_of(page, element)
                .map_or_else(|| page.tag(element).to_owned(), |node| outline.phrase(node));
            format!("- {phrase}{}", if page.is_visible(element) { "" } else { " (hidden)" })
        };
        let objection =
            self.scene.as_ref().filter(|_| self.is_first_failure).and_then(|scene| scene.objection_to(&locator));
        let objection = objection.map(|why| format!("It may not replace the failing locator: {why}"));
        let listed = found.iter().take(MAX_LISTED).map(line).chain(objection);
        Ok(format!("It finds {}.\n{}", count(found.len(), "element"), listed.format("\n")))
    }

    fn propose(&mut self, proposal: &Proposal) -> Result<String, String> {
        let bench = self.bench;
        let present = bench.repository.text(&bench.sources.with_files(&self.draft.files), &proposal.path)?;
        let dispute =
            (self.issue.category == Category::ActualBug).then(|| citation(proposal, &bench.means.diff)).transpose()?;
        if self.labeller.masker.adds_secret(&proposal.new_text, &present)
            || (proposal.new_text.contains("***") && !present.contains("***"))
        {
            return Err("A revision may not write a secret, or the mask of one.".to_owned());
        }
        let draft = self.draft.with(&bench.sources, &present, proposal)?;
        bench.against_originals(&draft.edits).ok_or("Another fix already changes this text; leave it as it is.")?;
        self.draft = draft;
        self.disputes.extend(dispute);
        Ok("The edit is made.".to_owned())
    }

    fn edits(&self) -> Vec<Edit> {
        self.bench.against_originals(&self.draft.edits).unwrap_or_default()
    }

    /// The proof of the present draft, or a report for the model.
    fn verify(&mut self) -> Result<Result<Proof, String>> {
        if let Some((_, known)) = self.tried.as_ref().filter(|(draft, _)| *draft == self.draft) {
            return Ok(known.clone());
        }
        self.bench.means.verifier.progress.step("Running the tests with the model's edits");
        let result = match self.bench.run(&[self.issue], &self.edits()) {
            Ok(Tried::Passed(proof)) => Ok(proof),
            Ok(Tried::Failed { problems, attempt, _rerun }) => {
                let details = attempt.map(|attempt| {
                    self.watch(&attempt);
                    self.is_first_failure = false;
                    failure_report(&attempt, &self.recording, &self.labeller)
                });
                Err(self.labeller.block("result", &problems.join("\n"), MAX_RESULT_BYTES)
                    + &details.unwrap_or_default())
            }
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => {
                Err(self.labeller.block("why the tests did not run", &format!("{error:#}"), MAX_RESULT_BYTES))
            }
        };
        self.tried = Some((self.draft.clone(), result.clone()));
        Ok(result)
    }

    fn conclude(&mut self, verdict: Verdict, explanation: String) -> Result<Answer> {
        if verdict != Verdict::Fixed {
            return Ok(Answer::End(Ending::Concluded(verdict, explanation)));
        }
        if self.draft.edits.is_empty() {
            return Ok(Answer::Complaint("Nothing is fixed, because no edit was accepted.".to_owned()));
        }
        Ok(match self.verify()? {
            Ok(proof) => Answer::End(Ending::Revised(Revision {
                edits: self.edits(),
                facts: self
                    .disputes
                    .iter()
                    .unique()
                    .cloned()
                    .chain([format!("The model says: {explanation}")])
                    .collect(),
                changed_expectations: self.draft.changed_expectations.clone(),
                proof,
            })),
            Err(report) => Answer::Complaint(format!("Nothing is fixed yet.\n{report}")),
        })
    }
}

/// What to tell the model in place of running its calls, if anything. The error ends the conversation.
fn remark_on(reply: &Reply) -> Result<Option<&'static str>, &'static str> {
    let is_json = |text: &str| serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok();
    match reply.stop {
        Stop::Refused => Err("The model refused to answer."),
        Stop::ContextFull => Err("The conversation outgrew the model's context window."),
        Stop::CutOff => Ok(Some("Your reply was cut off or invalid, so none of it was run. Try a shorter one.")),
        Stop::Finished if reply.calls.is_empty() => Ok(Some("Call a tool; to end, call `conclude`.")),
        // Some servers fail on a history that holds such a call, so it is left out rather than answered.
        Stop::Finished if !reply.calls.iter().all(|call| is_json(&call.arguments)) => {
            Ok(Some("The arguments of your call were not a JSON object, so nothing was run. Try again."))
        }
        Stop::Finished => Ok(None),
    }
}
