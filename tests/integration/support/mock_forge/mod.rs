//! Mock GitHub, GitLab and Bitbucket APIs.
