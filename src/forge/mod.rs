//! GitHub, GitLab and Bitbucket behind one trait, and all use of reqwest.

pub mod http;
