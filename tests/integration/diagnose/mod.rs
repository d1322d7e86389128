//! Categories, grouping and history.

mod evidence;
mod history;
mod junit;
mod shop;
mod symptoms;
