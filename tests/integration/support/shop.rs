//! The fixture shop, as a repository with its recorded runs. `fixtures/shop/README.md` lists what breaks.

use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::binary::{Finish, fixture, isolated};
use super::project::Project;

/// A private copy of the shop, on `main` at the red commit. Its server takes any free port.
pub struct Shop {
    pub project: Project,
    pub green_commit: String,
    pub red_commit: String,
}

impl Deref for Shop {
    type Target = Project;
    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Shop {
    /// The two commits, without any report.
    pub fn unrecorded() -> Self {
        let project = Project::with_playwright();
        let green_commit = project.copy_in(&fixture("shop/before")).commit("Open the shop");
        let red_commit = project.copy_in(&fixture("shop/after")).commit("Polish the cart and the checkout");
        Self { project, green_commit, red_commit }
    }

    /// With real reports beside it, made in another folder as they are in CI:
    /// - `../green`: the blob of the green commit, with every test traced;
    /// - `../red`: the red commit's two shards as blobs (2 passed, 4 failed, 1 flaky);
    /// - `../red-json`, `../red-junit`: the same shards in those formats, without their attachments.
    pub fn recorded() -> Self {
        let project = restored("shop", include_bytes!("shop.rs"), || {
            let shop = Shop::unrecorded();
            shop.record_runs();
            shop.project
        });
        let [green_commit, red_commit] = ["HEAD~", "HEAD"].map(|name| project.git(&["rev-parse", name]));
        Self { project, green_commit, red_commit }
    }

    /// Has testmend learn the green run into `../state`, at the green commit.
    pub fn learn(&self) -> &Self {
        self.git(&["reset", "-q", "--hard", &self.green_commit]);
        self.testmend(&["report", "../green", "--state", "../state"]).finish().expect_code(0);
        self.git(&["reset", "-q", "--hard", &self.red_commit]);
        self
    }

    fn record_runs(&self) {
        self.git(&["reset", "-q", "--hard", &self.green_commit]);
        self.record("../green", &["--trace=on"]).expect_code(0);
        self.git(&["reset", "-q", "--hard", &self.red_commit]);
        std::thread::scope(|scope| {
            for shard in [1, 2] {
                scope.spawn(move || self.record_red_shard(shard));
            }
        });
        std::fs::remove_dir_all(self.path("test-results")).unwrap();
    }

    fn record_red_shard(&self, shard: u32) {
        self.playwright()
            .args(["--reporter=blob,json,junit,line", &format!("--shard={shard}/2")])
            .arg(format!("--output=test-results/{shard}"))
            .env("PLAYWRIGHT_BLOB_OUTPUT_DIR", self.path(&format!("../red/shard-{shard}")))
            .env("PLAYWRIGHT_JSON_OUTPUT_FILE", self.path(&format!("../red-json/results-{shard}.json")))
            .env("PLAYWRIGHT_JUNIT_OUTPUT_FILE", self.path(&format!("../red-junit/junit-{shard}.xml")))
            .finish()
            .expect_code(1);
    }
}

/// A private copy of what [`recorded_once`] keeps.
pub fn restored(name: &str, recipe: &[u8], record: impl FnOnce() -> Project) -> Project {
    let project = Project::new();
    std::fs::remove_dir_all(&project.root).unwrap();
    copy(&recorded_once(name, recipe, record), &project.path("../"));
    project
}

/// The scratch folder of the project that `record` makes from `fixtures/NAME`. Browser runs are slow, so all tests
/// share it, and it is made again only when the fixture, Playwright or `recipe` changes.
pub fn recorded_once(name: &str, recipe: &[u8], record: impl FnOnce() -> Project) -> PathBuf {
    let sources = [name, "package-lock.json", "chromium.cjs"].map(fixture);
    let entries = sources.iter().flat_map(|source| walkdir::WalkDir::new(source).sort_by_file_name());
    let contents = entries.filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    let version = testmend::text::short_hash(
        contents.chain([recipe.to_vec(), fixture("").into_os_string().into_encoded_bytes()]),
    );

    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(cache).unwrap();
    let lock = File::create(cache.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    let folder = cache.join(format!("{name}-{version}"));
    if !folder.exists() {
        let unfinished = tempfile::tempdir_in(cache).unwrap();
        copy(&record().path("../"), unfinished.path());
        std::fs::rename(unfinished.keep(), &folder).unwrap();
    }
    folder
}

/// Copies what a folder holds, links as links.
pub fn copy(from: &Path, to: &Path) {
    isolated("cp", from).args(["-RP", "."]).arg(to).finish().expect_code(0);
}
