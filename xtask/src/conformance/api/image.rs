//! The rules for inline images.

use base64::prelude::*;
use imagesize::ImageType;

use super::Review;

impl Review {
    /// `kinds` are the subtypes that the API takes, and `megabytes` its limit on the base64.
    pub(super) fn image(&mut self, media_type: &str, base64: &str, kinds: &[&str], megabytes: usize) {
        let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
        let kind = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => "png",
            Ok(ImageType::Jpeg) => "jpeg",
            Ok(ImageType::Gif) => "gif",
            Ok(ImageType::Webp) => "webp",
            _ => "unknown",
        };
        self.require(kinds.contains(&kind), "an image of a type that is not accepted");
        self.require(media_type.strip_prefix("image/") == Some(kind), "an image labelled as another type");
        self.require(base64.len() <= megabytes << 20, "too large an image");
        self.image_sides.push(imagesize::blob_size(&bytes).map_or(0, |size| size.width.max(size.height)));
    }

    /// OpenAI's form.
    pub(super) fn image_url(&mut self, url: &str) {
        if let Some((media_type, base64)) =
            url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"))
        {
            self.image(media_type, base64, &["png", "jpeg", "gif", "webp"], 20);
        }
    }
}
