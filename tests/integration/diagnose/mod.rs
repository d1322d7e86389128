//! Categories, grouping and history.

mod shop;
