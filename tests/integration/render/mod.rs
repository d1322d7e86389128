//! Every output: the summary, JSON, patch, HTML, annotations, logs and the webhook.

mod markdown;
pub mod sample;
