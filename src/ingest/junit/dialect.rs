//! What each producer means by `name`, `classname` and a repeated case.

use crate::ingest::checkout::Checkout;
use crate::ingest::paths::inside;
use crate::model::Runner;

/// The name on the root of the file that `--junit` writes.
pub const MERGED_NAME: &str = "testmend";

/// A separator that splits nothing.
const WHOLE: &str = "";
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    Playwright,
    Vitest,
    Jest,
    /// mocha-junit-reporter, which Cypress uses too.
    Mocha,
    Pytest,
    /// Here and in TestNG, repeated cases are the rows of a data provider.
    Surefire,
    TestNg,
    Merged,
    #[default]
    Other,
}

/// An open `<testsuite>`.
#[derive(Debug, Default)]
pub struct Scope {
    pub name: String,
    pub file: String,
    pub hostname: Option<String>,
    pub dialect: Dialect,
    pub runner: Runner,
    /// Where its tests begin in the report.
    pub first_test: usize,
    /// Whether the producer writes a retry as a second case.
    pub repeats_are_retries: bool,
}

/// Where a case belongs, in the report's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Home {
    pub file: String,
    /// A class name that may spell a file's path.
    pub module: String,
    pub titles: Vec<String>,
    pub project: String,
    pub is_playwright: bool,
}

/// A [`Home`] that borrows, since most cases share theirs with the case before.
pub struct Naming<'a> {
    pub title: &'a str,
    file: &'a str,
    module: &'a str,
    /// The titles are the open suites' names, or these parts between separators.
    titles: Option<(&'a str, &'static str)>,
    project: &'a str,
    is_playwright: bool,
}

impl Dialect {
    pub fn of_root(name: &str) -> Self {
        match name {
            "vitest tests" => Self::Vitest,
            "jest tests" => Self::Jest,
            "Mocha Tests" => Self::Mocha,
            MERGED_NAME => Self::Merged,
            _ => Self::Other,
        }
    }

    /// Gradle's files bear no mark but their folder.
    pub fn runner(self, report: &str) -> Runner {
        match self {
            Self::Vitest => Runner::Vitest,
            Self::Jest => Runner::Jest,
            Self::Mocha => Runner::Mocha,
            Self::Pytest => Runner::Pytest,
            Self::Surefire => Runner::Maven,
            Self::Other if report.contains("build/test-results/") => Runner::Gradle,
            Self::Playwright | Self::TestNg | Self::Merged | Self::Other => Runner::Unknown,
        }
    }

    /// `root_has_id` is Playwright's mark: it always writes one, though empty.
    pub fn of_suite(self, scope: &Scope, root_has_id: bool) -> Self {
        match self {
            Self::Merged => self,
            _ if scope.hostname.is_some() && is_script(&scope.name) => {
                if root_has_id {
                    Self::Playwright
                } else {
                    Self::Vitest
                }
            }
            _ if scope.name == "pytest" => Self::Pytest,
            _ => self,
        }
    }
}

fn is_script(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

impl Scope {
    /// Gradle, Ant and gotestsum name a suite after its class or package, and they and pytest repeat a retried case.
    /// Elsewhere two cases of one name may be two tests, and a pass must not hide the other's failure.
    pub fn retries_by_repeating(&self, name: &str, classname: &str) -> bool {
        self.dialect == Dialect::Pytest
            || self.dialect == Dialect::Other
                && classname == self.name
                && classname != name
                && !is_script(classname)
                && !classname.contains(' ')
    }

    pub fn naming<'a>(&'a self, name: &'a str, classname: &'a str, file: &'a str) -> Naming<'a> {
        let file = if file.is_empty() { &self.file } else { file };
        let mut naming = Naming { title: name, file, module: "", titles: None, project: "", is_playwright: false };
        let mut split = |full: &'a str, separator| {
            let (titles, title) = full.rsplit_once(separator).unwrap_or(("", full));
            (naming.title, naming.titles) = (title, Some((titles, separator)));
        };
        match self.dialect {
            Dialect::Playwright => {
                let project = self.hostname.as_deref().unwrap_or_default();
                let bare = name.strip_prefix('[').and_then(|rest| rest.strip_prefix(project)?.strip_prefix("] "));
                split(bare.unwrap_or(name), " › ");
                (naming.project, naming.is_playwright) = (project, true);
            }
            Dialect::Vitest => split(name, " > "),
            Dialect::Mocha if !classname.is_empty() && name.ends_with(classname) => {
                naming.title = classname;
                naming.titles = Some((name[..name.len() - classname.len()].trim(), WHOLE));
            }
            Dialect::Mocha => naming.titles = Some((classname, WHOLE)).filter(|_| classname != name),
            // Jest's default gives both attributes the full title, which begins with the suite's name.
            _ if classname == name => {
                let own = name.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix(' '));
                naming.title = own.filter(|own| !own.trim().is_empty()).unwrap_or(name).trim();
            }
            // node:test writes this class name on everything.
            _ if matches!(classname, "" | "test") => {}
            _ => (naming.titles, naming.module) = (Some((classname, WHOLE)), classname),
        }
        if naming.title.is_empty() {
            naming.title = if classname.trim().is_empty() { &self.name } else { classname };
        }
        if naming.file.is_empty() {
            naming.file = [&self.name, classname]
                .into_iter()
                .find(|name| is_script(name) && *name != naming.title)
                .unwrap_or_default();
        }
        naming
    }
}

impl Naming<'_> {
    fn titles<'a>(&'a self, scopes: &'a [Scope]) -> impl Iterator<Item = &'a str> {
        let own = self.titles.map(|(titles, separator)| {
            if separator == WHOLE {
                itertools::Either::Left(std::iter::once(titles))
            } else {
                itertools::Either::Right(titles.split(separator))
            }
        });
        let outer = self.titles.is_none().then(|| scopes.iter().map(|scope| scope.name.as_str()));
        let titles = own.into_iter().flatten().chain(outer.into_iter().flatten());
        titles.filter(|title| !matches!(*title, "" | "undefined" | "Root Suite") && *title != self.file)
    }

    /// Whether the case's own name had no say in where it belongs.
    pub fn is_by_class(&self) -> bool {
        !self.module.is_empty() && !self.title.is_empty()
    }

    pub fn is_at(&self, home: &Home, scopes: &[Scope]) -> bool {
        (self.file, self.module, self.project, self.is_playwright)
            == (&home.file, &home.module, &home.project, home.is_playwright)
            && self.titles(scopes).eq(&home.titles)
    }

    pub fn home(&self, scopes: &[Scope]) -> Home {
        Home {
            file: self.file.to_owned(),
            module: self.module.to_owned(),
            titles: self.titles(scopes).map(Into::into).collect(),
            project: self.project.to_owned(),
            is_playwright: self.is_playwright,
        }
    }
}

impl Home {
    /// The test's file. Failing an attribute, a Python module or JVM class may name one that exists.
    pub fn locate(&self, dialect: Dialect, checkout: &Checkout) -> Option<String> {
        if !self.file.is_empty() {
            return checkout.locate(&self.file).or_else(|| inside(&self.file));
        }
        if !self.module.contains('.') && dialect != Dialect::Pytest || self.module.contains([' ', '/']) {
            return None;
        }
        let path = self.module.split('$').next()?.replace('.', "/");
        let candidates = match (dialect, path.rsplit_once('/')) {
            (Dialect::Pytest, outer) => {
                [format!("{path}.py"), format!("{}.py", outer.map_or(&*path, |(module, _)| module))]
            }
            _ => [format!("{path}.java"), format!("{path}.kt")],
        };
        candidates.iter().find_map(|candidate| checkout.by_name(candidate))
    }
}
