//! The command that runs one test again.

use std::path::Path;

use itertools::Itertools;

use crate::model::{Runner, TestResult};

/// The command that runs `test` from the repository's root, where the report shows which runner it needs.
pub fn command(test: &TestResult) -> Option<String> {
    let suite = &test.suite;
    let (file, title) = (suite.file.as_deref(), &*test.title);
    if let Some(playwright) = &suite.playwright {
        return playwright_command(test, file?, playwright.config_file.as_deref());
    }
    match suite.runner {
        Runner::Pytest => {
            // pytest's class name is the dotted module, then any classes.
            let names = suite.titles.iter().flat_map(|title| title.split('.'));
            let classes = names.filter(|name| name.starts_with(char::is_uppercase));
            match file {
                Some(file) => join(["pytest", &[file].into_iter().chain(classes).chain([title]).join("::")]),
                None => join(["pytest", "-k", title]),
            }
        }
        Runner::Jest => {
            join(["npx", "jest"].into_iter().chain(file.map(pattern).as_deref()).chain(["-t", &pattern(title)]))
        }
        Runner::Vitest => join(["npx", "vitest", "run"].into_iter().chain(file).chain(["-t", &pattern(title)])),
        // Cypress reports through Mocha.
        Runner::Mocha if file?.contains(".cy.") || file?.contains("cypress/") => {
            join(["npx", "cypress", "run", "--spec", file?])
        }
        Runner::Mocha => join(["npx", "mocha", file?, "--fgrep", title]),
        Runner::Maven => {
            let module = file.and_then(|file| file.split_once("/src/")).map(|(module, _)| ["-f", module]);
            let selection = format!("-Dtest={}", java_name(test, "#")?);
            join(["mvn"].into_iter().chain(module.into_iter().flatten()).chain(["test", &selection]))
        }
        Runner::Gradle => join(["./gradlew", "test", "--tests", &java_name(test, ".")?]),
        Runner::Go => {
            let levels = title.split('/').map(|level| format!("^{}$", pattern(level))).join("/");
            join(["go", "test", suite.titles.last()?, "-run", &levels])
        }
        Runner::Unknown => None,
    }
}

/// The class, and the method unless the report gives a display name in its place.
fn java_name(test: &TestResult, separator: &str) -> Option<String> {
    let method = test.title.split(['(', '[']).next().filter(|name| !name.is_empty() && !name.contains(' '));
    Some([test.suite.titles.last()?.as_str()].into_iter().chain(method).join(separator))
}

/// A regular expression that finds `text`. A bare dot does no harm and reads better.
fn pattern(text: &str) -> String {
    regex::escape(text).replace("\\.", ".").replace("\\-", "-")
}

fn playwright_command(test: &TestResult, file: &str, config: Option<&str>) -> Option<String> {
    let (folder, config) = config.map_or(("", ""), |config| config.rsplit_once('/').unwrap_or(("", config)));
    let file = Path::new(file).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(file);
    let mut filter = pattern(file);
    if test.line > 0 {
        filter += &format!(":{}", test.line);
    }
    let mut words = vec!["npx", "playwright", "test", &filter];
    if !config.is_empty() && !config.starts_with("playwright.config.") {
        words.extend(["--config", config]);
    }
    if let Some(project) = test.suite.project.as_deref().filter(|project| !project.is_empty()) {
        words.extend(["--project", project]);
    }
    let command = join(words)?;
    Some(if folder.is_empty() { command } else { format!("{} && {command}", join(["cd", folder])?) })
}

fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<String> {
    shlex::try_join(words).ok()
}
