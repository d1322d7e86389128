//! Categories, grouping and history.

mod evidence;
mod history;
mod junit;
mod labelled;
mod shop;
mod symptoms;
