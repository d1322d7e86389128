//! What is picked out of a log, and what never leaves it.

use proptest::prelude::*;
use testmend::handoff::BuildLog;
use testmend::text::Masker;

use super::desk::{Desk, TYPE_ERROR};
use crate::support::binary::{Finish, fixture, isolated};
use crate::support::project::Project;

fn read(text: &str) -> BuildLog {
    BuildLog::new(text, &Masker::default())
}

fn amid_noise(text: &str) -> BuildLog {
    let noise = "Fetching package 12 of 900\nnpm warn deprecated old-errors@1: Error: do not use\n".repeat(100);
    read(&format!("{noise}{text}\nError: Process completed with exit code 1.\nPost job cleanup.\n{noise}"))
}

#[test]
fn the_errors_of_real_tools_are_picked_out() {
    let project = Project::new();
    project.write("cart.ts", "const total: number = 'free';\n").write("main.rs", "fn main() { missing() }\n");
    project.write("main.c", "int main(void) { return missing; }\n").write("build.mjs", "import './missing.mjs';\n");
    project.write("package.json", "{}");
    let tsc = fixture("node_modules/.bin/tsc");
    let builds: [(&str, &[&str], &str); 5] = [
        (tsc.to_str().unwrap(), &["--noEmit", "cart.ts"], "error TS2322"),
        ("rustc", &["--color=always", "main.rs"], "cannot find function `missing`"),
        ("cc", &["main.c"], "missing"),
        ("node", &["build.mjs"], "Cannot find module"),
        ("npm", &["ci", "--offline"], "package-lock.json"),
    ];
    for (tool, arguments, error) in builds {
        let rustup = std::env::vars().filter(|(name, _)| name.starts_with("RUSTUP_"));
        let build = isolated(tool, &project.root).envs(rustup).args(arguments).finish();
        let log = amid_noise(&(build.stdout + &build.stderr));
        assert!(log.key_lines().iter().take(3).any(|line| line.contains(error)), "{tool}: {:#?}", log.key_lines());
        assert!(log.outside_cause().is_none() && !log.has_failed_tests(), "{tool}");
    }
}

#[test]
fn the_errors_of_bundlers_and_package_managers_are_picked_out() {
    let errors = [
        "./app/page.tsx:4:7\nType error: Property 'id' does not exist on type 'Cart'.",
        "./src/index.js\nModule not found: Can't resolve './basket'",
        "[vite]: Rollup failed to resolve import \"left-pad\" from \"src/main.ts\".",
        "✘ [ERROR] Could not resolve \"./basket\"\n    src/main.ts:1:7:",
        "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree",
        " ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with \"frozen-lockfile\"",
        "./main.go:7:2: undefined: basket",
        "[ERROR] /src/Cart.java:[3,9] cannot find symbol",
    ];
    for error in errors {
        let log = amid_noise(error);
        assert!(log.blames_code() && log.key_lines().join("\n") == error, "{:#?}", log.key_lines());
    }
}

#[test]
fn causes_outside_the_code_are_named() {
    let causes = [
        ("Error: STRIPE_SECRET_KEY is not set", "secret"),
        ("KeyError: 'DATABASE_URL'", "secret"),
        ("Environment Variable \"API\" references Secret \"api\", which does not exist.", "secret"),
        ("Error: Input required and not supplied: token", "secret"),
        ("npm error code E401", "expired"),
        ("error: The security token included in the request is expired", "expired"),
        ("toomanyrequests: You have reached your pull rate limit.", "quota"),
        ("Error: ENOSPC: no space left on device, write", "quota"),
        ("npm error 503 Service Unavailable - GET https://registry.example/left-pad", "down"),
        ("fatal: unable to access 'https://git.example/a': Could not resolve host: git.example", "down"),
    ];
    for (line, word) in causes {
        let log = read(&format!("Installing\n{line}\nExit code 1"));
        assert!(log.outside_cause().is_some_and(|cause| cause.contains(word)), "{line}: {:?}", log.outside_cause());
    }
}

#[test]
fn trouble_that_the_build_survived_is_no_cause() {
    let logs = [
        format!("npm error code ECONNRESET\nInstalled on the second try\n{TYPE_ERROR}"),
        "npm warn ETIMEDOUT, will try again\nError: the page /cart cannot be rendered".to_owned(),
        "Error: bad route\n> 12 | if (!key) throw new Error('API_KEY is not set')".to_owned(),
        "src/quota.ts(1,1): error TS2304: Cannot find name 'tooManyRequests'.".to_owned(),
        "npm error code E404\nnpm error 404 Not Found - GET https://registry.example/lefd-pad".to_owned(),
    ];
    for log in logs {
        assert_eq!(read(&log).outside_cause(), None, "{log}");
    }
}

#[test]
fn a_job_whose_tests_failed_is_no_failed_build() {
    let endings = [
        "  2 failed\n    [chromium] › cart.spec.ts:3:1 › pays",
        "Running 12 tests using 2 workers, shard 1 of 3",
        "Tests:       1 failed, 4 passed, 5 total",
        "=========== 2 failed, 9 passed in 1.20s ===========",
        "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0",
        "test result: FAILED. 1 passed; 1 failed",
    ];
    for ending in endings {
        assert!(read(ending).has_failed_tests(), "{ending}");
    }
    assert!(!read(&format!("Tests:       5 passed, 5 total\n{TYPE_ERROR}")).has_failed_tests());
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let plain = "building\nsrc/é.ts(1,1): error TS1005: ';' expected.\n";
    let github = "\u{feff}2026-05-01T10:00:00.1234567Z ##[group]building\r\n2026-05-01T10:00:01.1234567Z src/é.ts(1,1): \x1b[91merror\x1b[0m TS1005: ';' expected.\r\n";
    let gitlab = "section_start:1:script\r\x1b[0Kbuilding\n2026-05-01T10:00:01.123456Z 01E 10%\rsrc/é.ts(1,1): error TS1005: ';' expected.\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let desk = Desk::new();
    let shown = [plain.as_bytes(), github.as_bytes(), gitlab.as_bytes(), &utf16].map(|bytes| {
        desk.project.write("../build.log", bytes);
        desk.log("web", 'a').arg("--dry-run").finish().expect_code(0).stdout
    });
    assert!(shown.iter().all(|text| *text == shown[0]), "{shown:#?}");
}

#[test]
fn no_secret_leaves_and_the_payload_fits() {
    let mut secrets = crate::text::tokens();
    let mut lines: Vec<_> = secrets.iter().map(|token| format!("Error: saw {token} here")).collect();
    let forms = [
        "Authorization: Bearer @",
        "DB_PASSWORD=@ npm run build",
        "deploy --token @ --prod",
        "postgres://app:@@db/shop",
        "-----BEGIN PRIVATE KEY-----\n@\n-----END PRIVATE KEY-----",
    ];
    for (number, form) in forms.iter().enumerate() {
        secrets.push(format!("hidden{number}value"));
        lines.push(form.replacen('@', &format!("hidden{number}value"), 1));
    }
    secrets.extend(["from-the-environment".to_owned(), "routine-secret".to_owned()]);
    lines.push("printed from-the-\x1b[1menvironment and routine-secret".to_owned());
    // A line is cut at 1,000 bytes, which falls inside this token.
    lines.push(format!("{} {}", "x".repeat(975), secrets[0]));

    let desk = Desk::new();
    let filler = "Compiling 模块 number twelve\n".repeat(10_000);
    desk.project.write("../build.log", format!("{filler}{}\n{TYPE_ERROR}", lines.join("\n")));
    let run = desk.log("web", 'a').env("SIGNING_SECRET", "from-the-environment").finish().expect_code(0);
    let payload = &desk.payloads()[0];
    assert!((60_000..=65_536).contains(&payload.len()) && payload.ends_with("'number'.\n"));
    assert_eq!(payload.matches("saw *** here").count(), crate::text::tokens().len());
    let everything = [payload, &run.stdout, &run.stderr, &desk.entries()[0].to_string()].map(String::as_str).concat();
    for secret in &secrets {
        assert!(!everything.contains(&secret[..secret.len().min(18)]), "{secret}");
    }
}

proptest! {
    #![proptest_config(crate::text::seeded(200))]

    #[test]
    fn any_log_gives_a_few_plain_lines(text in "(error: |##\\[|\\]|\r|\n|\x1b\\[3|exit code|2026-05-01T10:00:00Z| |é|a.b|E401){0,200}") {
        let log = read(&text);
        prop_assert!(log.key_lines().len() <= 21 && log.key_lines().is_empty() == log.is_empty());
        prop_assert!(log.lines().iter().all(|line| !line.contains(['\r', '\n', '\x1b'])));
    }
}
