//! The frames of a trace's screencast.

use super::reader::MAX_RESOURCE_BYTES;
use super::{Action, Moment, Trace};
use crate::model::Picture;

pub(super) struct Screenshot {
    pub page_id: String,
    pub time_ms: f64,
    pub entry: String,
}

impl Trace {
    /// The page as it looked when the call acted, with its target outlined, or else when the call ended.
    pub fn screenshot(&self, action: &Action) -> Option<Picture> {
        let acting = self.main_snapshot(action, Moment::Acting).filter(|snapshot| snapshot.moment == Moment::Acting);
        let time_ms =
            acting.map(|snapshot| snapshot.time_ms).or(action.end_ms).or(self.test.end_ms).unwrap_or(f64::MAX);
        let page_id = action.recording.page_id.as_ref();
        let mut frames = self.screenshots.iter().filter(|frame| page_id.is_none_or(|id| frame.page_id == *id));
        // A frame is sent only when the picture changes, so the last one before the moment shows it.
        let frame = frames.clone().rfind(|frame| frame.time_ms <= time_ms).or_else(|| frames.next())?;
        let bytes = self.archive.bytes(&frame.entry, &mut { MAX_RESOURCE_BYTES }).ok()?;
        let content_type = match bytes.as_slice() {
            [0xff, 0xd8, ..] => "image/jpeg",
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [b'R', b'I', b'F', b'F', ..] => "image/webp",
            _ => return None,
        };
        let outline = action.recording.input_box.zip(acting).map(|([x, y, width, height], snapshot)| {
            let across = |pixels: f32| (pixels / snapshot.device.width.max(1.0)).clamp(0.0, 1.0);
            let down = |pixels: f32| (pixels / snapshot.device.height.max(1.0)).clamp(0.0, 1.0);
            [across(x), down(y), across(x + width) - across(x), down(y + height) - down(y)]
        });
        Some(Picture { content_type: content_type.to_owned(), bytes: bytes.into(), outline })
    }
}
