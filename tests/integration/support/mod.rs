//! What the tests share.

pub mod binary;
pub mod git_server;
pub mod mock_forge;
pub mod project;
pub mod shop;
