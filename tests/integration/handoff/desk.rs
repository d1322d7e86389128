//! A project beside a mock of the routine's API and the webhook.

use std::process::Command;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::matchers::{header, method, path};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::support::binary::{Finish, Finished};
use crate::support::project::Project;

pub const FIRE: &str = "/v1/claude_code/routines/trig_01/fire";
pub const SESSION: &str = "https://claude.ai/code/session_01";
pub const TYPE_ERROR: &str =
    "> tsc\nsrc/cart.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.\n";
const LEDGER: &str = "../state/handovers.json";

pub struct Desk {
    pub project: Project,
    pub server: MockServer,
    runtime: Runtime,
}

/// The id of a commit, which begins with seven of `digit`.
pub fn commit(digit: char) -> String {
    digit.to_string().repeat(40)
}

pub fn fired() -> ResponseTemplate {
    let body =
        json!({"type": "routine_fire", "claude_code_session_id": "session_01", "claude_code_session_url": SESSION});
    ResponseTemplate::new(200).set_body_json(body)
}

impl Desk {
    pub fn new() -> Self {
        let runtime = Runtime::new().unwrap();
        let desk = Self { project: Project::new(), server: runtime.block_on(MockServer::builder().start()), runtime };
        desk.project.write("../build.log", TYPE_ERROR);
        let fire = Mock::given(method("POST")).and(path(FIRE)).and(header("authorization", "Bearer routine-secret"));
        desk.mount(fire.and(header("anthropic-version", "2023-06-01")).respond_with(fired()));
        desk.mount(Mock::given(path("/hook")).respond_with(ResponseTemplate::new(200)));
        desk
    }

    pub fn mount(&self, mock: Mock) {
        self.runtime.block_on(mock.mount(&self.server));
    }

    /// The next request to `at` gets this answer.
    pub fn answer_once(&self, at: &str, answer: ResponseTemplate) {
        self.mount(Mock::given(path(at)).respond_with(answer).with_priority(1).up_to_n_times(1));
    }

    /// Points a command at the mock, for every API.
    pub fn equip<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let root = self.server.uri();
        command.envs([("TESTMEND_ROUTINE", "trig_01"), ("TESTMEND_ROUTINE_TOKEN", "routine-secret")]).envs([
            ("TESTMEND_ROUTINE_URL", root.clone()),
            ("TESTMEND_VERCEL_URL", format!("{root}/vercel")),
            ("TESTMEND_RENDER_URL", format!("{root}/render")),
            ("TESTMEND_WEBHOOK_URL", format!("{root}/hook")),
        ])
    }

    /// `testmend handoff`, with its ledger in a folder.
    pub fn handoff(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.testmend(&["handoff"]);
        self.equip(&mut command).env("TESTMEND_STATE", "../state").args(arguments);
        command
    }

    /// Hands over `../build.log`.
    pub fn log(&self, project: &str, digit: char) -> Command {
        self.handoff(&["--log", "../build.log", "--project", project, "--commit", &commit(digit)])
    }

    #[track_caller]
    pub fn expect(&self, project: &str, digit: char, code: i32) -> Finished {
        self.log(project, digit).finish().expect_code(code)
    }

    pub fn requests(&self, at: &str) -> Vec<Request> {
        let all = self.runtime.block_on(self.server.received_requests()).unwrap();
        all.into_iter().filter(|request| request.url.path() == at).collect()
    }

    fn texts(&self, at: &str) -> Vec<String> {
        self.requests(at)
            .iter()
            .map(|request| request.body_json::<Value>().unwrap()["text"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn payloads(&self) -> Vec<String> {
        self.texts(FIRE)
    }

    pub fn announcements(&self) -> Vec<String> {
        self.texts("/hook")
    }

    pub fn entries(&self) -> Vec<Value> {
        self.project.json(LEDGER)["data"]["entries"].as_array().unwrap().clone()
    }

    /// Moves every entry of the ledger into the past.
    pub fn pass_minutes(&self, minutes: i64) {
        let mut ledger = self.project.json(LEDGER);
        for entry in ledger["data"]["entries"].as_array_mut().unwrap() {
            let time: jiff::Timestamp = entry["time"].as_str().unwrap().parse().unwrap();
            entry["time"] = json!(time - jiff::SignedDuration::from_mins(minutes));
        }
        self.project.write(LEDGER, ledger.to_string());
    }
}
