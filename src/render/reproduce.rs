//! The command that runs one test again.

use std::path::Path;

use crate::model::TestResult;

/// The command that runs `test` from the repository's root, where the report shows which runner it needs.
pub fn command(test: &TestResult) -> Option<String> {
    let suite = &test.suite;
    let file = suite.file.as_deref()?;
    if let Some(playwright) = &suite.playwright {
        return playwright_command(test, file, playwright.config_file.as_deref());
    }
    match Path::new(file).extension()?.to_str()? {
        "py" => {
            // pytest's class name is the dotted module, then any classes.
            let names = suite.titles.iter().flat_map(|title| title.split('.'));
            let classes = names.filter(|name| name.starts_with(char::is_uppercase));
            let node: Vec<_> = [file].into_iter().chain(classes).chain([&*test.title]).collect();
            join(["pytest", &node.join("::")])
        }
        _ => None,
    }
}

fn playwright_command(test: &TestResult, file: &str, config: Option<&str>) -> Option<String> {
    let (folder, config) = config.map_or(("", ""), |config| config.rsplit_once('/').unwrap_or(("", config)));
    let file = Path::new(file).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(file);
    // Playwright reads the argument as a regular expression. A bare dot does no harm and reads better.
    let mut filter = regex::escape(file).replace("\\.", ".").replace("\\-", "-");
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
