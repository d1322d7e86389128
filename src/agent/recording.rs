//! The page at a failure, in words and as a picture.

use itertools::Itertools;

use crate::identify::{Outline, Redactor};
use crate::ingest::read_attachment;
use crate::inspect::open_trace;
use crate::model::{Attempt, Picture, Signal};
use crate::page::Page;
use crate::text::{Masker, shorten};
use crate::trace::{Moment, Trace};

/// Providers refuse pictures of more than 5 MB once encoded.
const MAX_PICTURE_BYTES: usize = 3 << 20;
const SHOWN_ATTRIBUTES: [&str; 5] = ["testid", "id", "placeholder", "href", "type"];

/// What a failed attempt recorded.
#[derive(Default)]
pub struct Recording {
    pub page: Option<Page>,
    pub signals: Vec<Signal>,
    /// What the test typed into password fields.
    pub passwords: Vec<String>,
    typed: Vec<String>,
    picture: Option<Picture>,
}

impl Recording {
    pub fn of(attempt: &Attempt) -> Self {
        let mut recording = open_trace(attempt).map(|trace| Self::from_trace(&trace)).unwrap_or_default();
        recording.page = recording.page.or_else(|| {
            let context = read_attachment(attempt.attachment("error-context")?).ok()?;
            Page::from_aria(&String::from_utf8_lossy(&context)).ok()
        });
        recording.picture = recording.picture.or_else(|| {
            let bytes =
                read_attachment(attempt.attachment("screenshot")?).ok().filter(|it| it.starts_with(b"\x89PNG"))?;
            Some(Picture { content_type: "image/png".to_owned(), bytes: bytes.into(), outline: None })
        });
        recording
    }

    fn from_trace(trace: &Trace) -> Self {
        let last =
            trace.failed_action().or_else(|| trace.actions().iter().rfind(|it| trace.has_snapshot(it, Moment::After)));
        let page = last.and_then(|action| match trace.has_snapshot(action, Moment::After) {
            true => trace.page(action, Moment::After),
            false => trace.final_page(action),
        });
        Self {
            page,
            signals: trace.signals(),
            passwords: trace.passwords(),
            typed: trace.actions().iter().filter_map(|action| action.typed.clone()).collect(),
            picture: last.and_then(|action| trace.screenshot(action)),
        }
    }

    pub fn outline(&self, masker: &Masker) -> Option<Outline> {
        Some(Outline::of(self.page.as_ref()?, &Redactor::new(masker, std::iter::empty())))
    }

    /// A picture cannot be masked, so there is none of a page that may show a secret.
    pub fn picture(&self, masker: &Masker) -> Option<&Picture> {
        let page = self.page.as_ref()?;
        let is_hidden_input = |element| page.input_type(element).is_some_and(|it| matches!(it, "password" | "hidden"));
        let values =
            page.elements().filter(|element| !is_hidden_input(*element)).filter_map(|element| page.value(element));
        let typed = self.typed.iter().filter(|text| !self.passwords.contains(text)).map(String::as_str);
        let texts = page.elements().filter(|element| page.parent(*element).is_none()).map(|root| page.text(root));
        let is_clean = values.chain(typed).chain(texts).all(|text| !masker.adds_secret(text, ""));
        self.picture.as_ref().filter(|picture| is_clean && picture.bytes.len() <= MAX_PICTURE_BYTES)
    }
}

/// The visible elements that have a role, a text or a test id, one a line and indented as they nest.
pub fn tree(outline: &Outline) -> String {
    let is_shown = |index: usize| {
        let node = &outline.nodes[index];
        let has_role = !matches!(node.role.as_str(), "" | "generic");
        !node.hidden && (has_role || !node.text.is_empty() || !node.attribute("testid").is_empty())
    };
    let line = |index: usize| {
        let node = &outline.nodes[index];
        let indentation = "  ".repeat(outline.lineage(index).skip(1).filter(|outer| is_shown(*outer)).count());
        let name = (!node.name.is_empty()).then(|| format!(" {:?}", shorten(&node.name, 200)));
        let text = (!node.text.is_empty() && node.text != node.name).then(|| format!(": {}", shorten(&node.text, 300)));
        let attributes = SHOWN_ATTRIBUTES.iter().filter(|name| !node.attribute(name).is_empty());
        let attributes = attributes.map(|name| format!(" [{name}={}]", shorten(node.attribute(name), 100))).join("");
        let role = if node.role.is_empty() { &node.tag } else { &node.role };
        format!("{indentation}- {role}{}{attributes}{}\n", name.unwrap_or_default(), text.unwrap_or_default())
    };
    (0..outline.nodes.len()).filter(|index| is_shown(*index)).map(line).collect()
}
