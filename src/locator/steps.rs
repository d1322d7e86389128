//! The parts of a locator.

/// How deep locators may lie inside `has`, `and`, `or` and `locator`.
pub(super) const MAX_NESTING: usize = 16;

/// The selector behind `frameLocator()` without an argument, kept as a [`Step::Engine`].
pub const ANY_FRAME: &str = "internal:control=any-frame";

/// A chain of steps. One locator gives equal values whether it was read from a selector or from source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Locator {
    pub steps: Vec<Step>,
}

/// One call of a chain, or one `>>` part of a selector string.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// `options` are sorted and named as in JavaScript: `("includeHidden", "true")`, `("level", "2")`.
    /// The value of `description` is in the form of [`TextMatch::to_selector_text`].
    Role {
        role: String,
        name: Option<TextMatch>,
        options: Vec<(String, String)>,
    },
    Text(TextMatch),
    Label(TextMatch),
    Placeholder(TextMatch),
    AltText(TextMatch),
    Title(TextMatch),
    TestId(TextMatch),
    /// Without `css=`.
    Css(String),
    /// Without `xpath=`.
    XPath(String),
    /// Any other selector, with its engine's name: `text=Save`, `id=total`, `role=button`.
    Engine(String),
    Filter(Filter),
    /// `first()` is 0 and `last()` is -1.
    Nth(i32),
    And(Locator),
    Or(Locator),
    /// `.locator(otherLocator)`.
    Within(Locator),
    /// From the `iframe` found so far into its document.
    EnterFrame,
}

/// One option of `filter`. Playwright applies several in the order of these variants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    HasText(TextMatch),
    HasNotText(TextMatch),
    Has(Locator),
    HasNot(Locator),
    Visible(bool),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TextMatch {
    /// A substring, in any case.
    Contains(String),
    Exact(String),
    /// Build it with [`TextMatch::regex`], so that equal expressions compare equal.
    Regex {
        source: String,
        flags: String,
    },
}

impl Locator {
    pub fn new(steps: impl Into<Vec<Step>>) -> Self {
        Self { steps: steps.into() }
    }

    /// Appends a step as Playwright's API would.
    pub fn push(&mut self, mut step: Step) {
        // An inner locator is built from the page, so it repeats the way into the outer one's frame.
        if let Some(inner) = step.inner_mut()
            && let Some(frame) = inner.steps.iter().rposition(|step| *step == Step::EnterFrame)
            && self.steps.starts_with(&inner.steps[..=frame])
        {
            inner.steps.drain(..=frame);
        }
        // `frameLocator(..).first()` chooses among the iframes.
        let chooses_frame = matches!(step, Step::Nth(_)) && self.steps.last() == Some(&Step::EnterFrame);
        self.steps.insert(self.steps.len() - usize::from(chooses_frame), step);
    }
}

impl From<Step> for Locator {
    fn from(step: Step) -> Self {
        Self { steps: vec![step] }
    }
}

impl Step {
    /// The locator that this step takes as its argument.
    pub fn inner(&self) -> Option<&Locator> {
        match self {
            Self::And(inner) | Self::Or(inner) | Self::Within(inner) => Some(inner),
            Self::Filter(Filter::Has(inner) | Filter::HasNot(inner)) => Some(inner),
            _ => None,
        }
    }

    pub fn inner_mut(&mut self) -> Option<&mut Locator> {
        match self {
            Self::And(inner) | Self::Or(inner) | Self::Within(inner) => Some(inner),
            Self::Filter(Filter::Has(inner) | Filter::HasNot(inner)) => Some(inner),
            _ => None,
        }
    }
}

impl TextMatch {
    pub fn new(text: impl Into<String>, exact: bool) -> Self {
        if exact { Self::Exact(text.into()) } else { Self::Contains(text.into()) }
    }

    /// Drops the backslashes that Playwright puts before quotes and `>` in a selector, and sorts the flags.
    pub fn regex(source: &str, flags: &str) -> Self {
        let mut plain = String::with_capacity(source.len());
        let mut letters = source.chars();
        while let Some(letter) = letters.next() {
            match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
                (_, Some(needless @ ('\'' | '"' | '`' | '>'))) => plain.push(needless),
                (letter, escaped) => plain.extend([letter].into_iter().chain(escaped)),
            }
        }
        let mut flags: Vec<char> = flags.chars().collect();
        flags.sort_unstable();
        Self::Regex { source: plain, flags: flags.into_iter().collect() }
    }

    /// The text, unless this is a regular expression.
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Contains(text) | Self::Exact(text) => Some(text),
            Self::Regex { .. } => None,
        }
    }
}
