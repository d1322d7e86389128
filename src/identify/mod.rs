//! Which element a broken locator meant, if any.
