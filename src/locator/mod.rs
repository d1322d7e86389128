//! Playwright locators as data: parsed from traces and error messages, and written as source.
