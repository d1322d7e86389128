//! `getByRole` and `role=`.

use anyhow::{Result, bail};

use super::steps::Search;
use super::text::AttributeTest;
use crate::locator::{AttributeSelector, AttributeValue, TextMatch};
use crate::page::dom::ElementId;

#[derive(Default)]
pub(super) struct RoleQuery {
    role: String,
    name: Option<AttributeTest>,
    description: Option<AttributeTest>,
    include_hidden: bool,
    states: Vec<(String, String)>,
}

impl RoleQuery {
    pub fn new(role: &str, name: Option<&TextMatch>, options: &[(String, String)]) -> Result<Self> {
        let mut query = Self { role: role.to_lowercase(), ..Self::default() };
        if let Some(name) = name {
            query.set("name", AttributeValue::Text(name.clone()), None)?;
        }
        for (option, value) in options {
            let value = match option.as_str() {
                "description" => AttributeValue::Text(TextMatch::from_selector_text(value)?),
                _ => AttributeValue::Word(value.clone()),
            };
            query.set(option, value, None)?;
        }
        Ok(query)
    }

    /// Reads what follows `role=`.
    pub fn of_role_engine(body: &str) -> Result<Self> {
        let selector = AttributeSelector::parse(body)?;
        let mut query = Self::new(&selector.name, None, &[])?;
        for test in selector.tests {
            query.set(&test.name, test.value, Some(test.operator))?;
        }
        Ok(query)
    }

    fn set(&mut self, option: &str, value: AttributeValue, operator: Option<&'static str>) -> Result<()> {
        let text = value.into_text();
        let word = text.literal().unwrap_or_default();
        match option {
            "name" => self.name = Some(AttributeTest::new(&text, operator)?.normalized()),
            "description" => self.description = Some(AttributeTest::new(&text, operator)?.normalized()),
            "includeHidden" | "include-hidden" => self.include_hidden = word == "true",
            "checked" | "disabled" | "expanded" | "level" | "pressed" | "selected" => {
                self.states.push((option.to_owned(), word.to_owned()));
            }
            _ => bail!("a role has no option `{option}`"),
        }
        Ok(())
    }

    pub fn matches(&self, search: &Search, element: ElementId) -> bool {
        let page = search.page;
        let has_name = |test: &AttributeTest| match self.include_hidden {
            true => test.matches(search, &page.name_with_hidden(element)),
            false => test.matches(search, page.name(element)),
        };
        page.role(element) == Some(&self.role)
            && self.states.iter().all(|(option, value)| page.aria_state(element, option) == Some(value))
            && (self.include_hidden || !page.is_aria_hidden(element))
            && self.name.as_ref().is_none_or(has_name)
            && self
                .description
                .as_ref()
                .is_none_or(|test| test.matches(search, &page.description(element, self.include_hidden)))
    }
}
