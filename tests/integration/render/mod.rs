//! Every output: the summary, JSON, patch, HTML, annotations, logs and the webhook.

mod commands;
mod destinations;
mod html;
mod markdown;
mod patch;
mod result;
mod safety;
pub mod sample;
