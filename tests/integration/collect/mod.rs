//! Joining the results of shards that healed themselves.

mod checks;
mod joining;
mod shop;

use serde_json::Value;
use testmend::model::{Findings, Shard};
use testmend::render::json;
use testmend::text::Masker;

use crate::render::sample::{SOURCE, SPEC, green};
use crate::support::binary::Finish;
use crate::support::project::Project;

/// A repository, and the results of its shards in `../results`.
struct Pipeline {
    project: Project,
    commit: String,
}

impl Pipeline {
    fn new() -> Self {
        let project = Project::new();
        project.write(SPEC, SOURCE).write("src/app.ts", "export const label = 'Buy';\n");
        project.write("playwright.config.ts", "export default { testDir: 'tests' };\n");
        let commit = project.commit("Add the tests");
        Self { project, commit }
    }

    /// Writes the result of one of two shards, which has a passing test and whatever `fill` adds.
    fn shard(&self, number: u32, fill: impl FnOnce(&mut Findings)) -> &Self {
        self.result(&format!("testmend-{number}.json"), number, fill)
    }

    fn result(&self, file: &str, number: u32, fill: impl FnOnce(&mut Findings)) -> &Self {
        let mut findings = Findings { commit: Some(self.commit.clone()), ..green() };
        findings.run.tests[0].title = format!("lists {number}").into();
        findings.run.absent_shards = vec![format!("Shard {} of 2 is missing.", 3 - number)];
        findings.run.gaps = findings.run.absent_shards.clone();
        fill(&mut findings);
        let (name, tests) = (format!("report-{number}.zip"), findings.run.tests.len());
        findings.run.shards = vec![Shard { name, number: Some((number, 2)), tests, duration_ms: 1000 + tests as u64 }];
        let mut bytes = Vec::new();
        json::write(&findings, &Masker::default(), json::Content::WithHandover, &mut bytes).unwrap();
        self.project.write(&format!("../results/{file}"), bytes);
        self
    }

    /// The JSON result of the last job, which leaves the checkout alone.
    #[track_caller]
    fn join(&self, code: i32, arguments: &[&str]) -> Value {
        let outputs = ["run", "../results", "--json", "../joined.json", "--patch", "../joined.patch"];
        self.project.testmend(&outputs).args(arguments).finish().expect_code(code);
        assert_eq!(self.project.git(&["status", "--porcelain"]), "");
        self.project.json("../joined.json")
    }
}

fn pluck<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
