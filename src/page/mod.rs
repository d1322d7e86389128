//! A recorded page: its elements, their roles and names, and what a locator matches on it.
