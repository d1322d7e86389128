//! Writes new locators and plans the edits.
