//! Images and documents that every model API accepts.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use imagesize::ImageType;

use crate::agent::{Images, Profile};
use crate::text::one_line;
use crate::{Entry, Loss, Media, Part, Report};

const MOST_PIXELS_A_SIDE: usize = 2000;
pub(super) const MOST_BASE64_BYTES: usize = 5_000_000;
const PDF: &str = "application/pdf";

/// What the bytes are, whatever their label says.
struct Image {
    mime: &'static str,
    longer_side: usize,
    pixels: usize,
}

impl Image {
    fn of(media: &Media) -> Option<Self> {
        // The size is in the first bytes, except in a JPEG, where it follows the metadata.
        [128, 128 << 10, usize::MAX].into_iter().find_map(|length| {
            let head = STANDARD.decode(&media.data.as_bytes()[..length.min(media.data.len())]).ok()?;
            let mime = match imagesize::image_type(&head).ok()? {
                ImageType::Png => "image/png",
                ImageType::Jpeg => "image/jpeg",
                ImageType::Webp => "image/webp",
                ImageType::Gif => "image/gif",
                ImageType::Bmp => "image/bmp",
                _ => return None,
            };
            let size = imagesize::blob_size(&head).ok().filter(|size| size.width > 0 && size.height > 0)?;
            Some(Self {
                mime,
                longer_side: size.width.max(size.height),
                pixels: size.width.saturating_mul(size.height),
            })
        })
    }

    fn is_accepted(&self, media: &Media) -> bool {
        !matches!(self.mime, "image/gif" | "image/bmp")
            && self.longer_side <= MOST_PIXELS_A_SIDE
            && media.data.len() <= MOST_BASE64_BYTES
    }
}

/// Whether the part is an image that is broken, mislabelled or too large for the model that it was meant for.
pub(super) fn is_broken_image(part: &Part) -> bool {
    const MOST_PIXELS_ANYWHERE: usize = 8000;
    // Only Gemini takes HEIC and HEIF, whose headers segue does not read.
    let is_image = |media: &&Media| media.mime.starts_with("image/") && !media.mime.starts_with("image/hei");
    part.as_media().filter(is_image).is_some_and(|media| {
        Image::of(media)
            .is_none_or(|image| image.mime != media.mime || image.longer_side > MOST_PIXELS_ANYWHERE)
    })
}

/// Labels an image as its bytes say. What the target cannot take in any form becomes a note.
pub(super) fn check(part: &mut Part, profile: &Profile, report: &mut Report) {
    let Part::Media(media) = part else { return };
    if !make_base64_standard(&mut media.data) {
        return replace_by_note(part, "its data is damaged", report);
    }
    if media.mime == PDF
        && profile.takes_pdf
        && media.data.starts_with("JVBER")
        && media.data.len() <= MOST_BASE64_BYTES
    {
        return;
    }
    match Image::of(media) {
        Some(image) if image.mime == media.mime => {}
        Some(image) => {
            media.mime = image.mime.into();
            report.add(Loss::ImageConverted, 1);
        }
        None => replace_by_note(part, "this agent cannot take it", report),
    }
}

fn make_base64_standard(data: &mut String) -> bool {
    // Without an early exit, and without a table, the check compiles to vector instructions.
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/');
    let digits = data.trim_end_matches('=');
    if data.len().is_multiple_of(4)
        && data.len() - digits.len() <= 2
        && digits.bytes().fold(true, |all, byte| all & is_digit(byte))
    {
        return !digits.is_empty();
    }
    let unwrapped = data.replace(char::is_whitespace, "").replace('-', "+").replace('_', "/");
    STANDARD_NO_PAD
        .decode(unwrapped.trim_end_matches('='))
        .map(|bytes| *data = STANDARD.encode(bytes))
        .is_ok()
}

pub(super) fn replace_by_note(part: &mut Part, reason: &str, report: &mut Report) {
    if let Part::Media(media) = part {
        *part =
            Part::Text(format!("[An attachment ({}) was left out: {reason}.]", one_line(&media.mime, 40)));
        report.add(Loss::MediaDropped, 1);
    }
}

/// Converts the images that are too large, or of a type that some API refuses, and reports those that the
/// agent will not send.
pub(super) fn finish_images(entry: &mut Entry, images: Images, report: &mut Report) {
    entry.for_each_parts(|parts| {
        for part in parts {
            let Part::Media(media) = part else { continue };
            let Some(image) = Image::of(media) else { continue };
            if !image.is_accepted(media) {
                let Some(converted) = convert(media) else {
                    replace_by_note(part, "it could not be converted or scaled", report);
                    continue;
                };
                *media = converted;
                report.add(Loss::ImageConverted, 1);
            }
            match images {
                Images::DroppedBelow(least) if image.pixels < least => report.add(Loss::TargetDropsImage, 1),
                Images::DroppedAfterSummary => report.add(Loss::TargetDropsImageAfterSummary, 1),
                Images::MayBeDescribed => report.add(Loss::TargetDescribesImage, 1),
                _ => {}
            }
        }
    });
}

#[cfg(feature = "image-codecs")]
fn convert(media: &Media) -> Option<Media> {
    use std::io::Cursor;

    use image::{DynamicImage, ImageFormat, ImageReader, Limits};

    let mut reader =
        ImageReader::new(Cursor::new(STANDARD.decode(&media.data).ok()?)).with_guessed_format().ok()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(256 << 20);
    reader.limits(limits);
    let mut image = reader.decode().ok()?;
    let side = MOST_PIXELS_A_SIDE as u32;
    if image.width().max(image.height()) > side {
        image = image.thumbnail(side, side);
    }
    let encode = |image: &DynamicImage, format: ImageFormat| {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, format).ok()?;
        Some(Media { mime: format.to_mime_type().into(), data: STANDARD.encode(bytes.into_inner()) })
    };
    // Fitting counted the image at its old size, so it must not grow much.
    let room = media.data.len().clamp(100_000, MOST_BASE64_BYTES);
    let png = encode(&image, ImageFormat::Png).filter(|png| png.data.len() <= room);
    png.or_else(|| {
        encode(&image.into_rgb8().into(), ImageFormat::Jpeg)
            .filter(|jpeg| jpeg.data.len() <= MOST_BASE64_BYTES)
    })
}

#[cfg(not(feature = "image-codecs"))]
fn convert(_: &Media) -> Option<Media> {
    None
}

#[test]
fn images_that_the_agent_will_not_send_are_reported() {
    use crate::{AgentId, Body, EntryId, Prompt};
    let losses = |images| {
        let eight_by_eight = Part::media("image/png", "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSnc");
        let prompt = Body::Prompt(Prompt { parts: vec![eight_by_eight] });
        let mut report = Report::default();
        finish_images(&mut Entry::new(EntryId(1), AgentId::SEGUE, prompt), images, &mut report);
        report.losses().collect::<Vec<_>>()
    };
    assert_eq!(losses(Images::DroppedBelow(64)), []);
    assert_eq!(losses(Images::DroppedBelow(65)), [(Loss::TargetDropsImage, 1)]);
    assert_eq!(losses(Images::DroppedAfterSummary), [(Loss::TargetDropsImageAfterSummary, 1)]);
    assert_eq!(losses(Images::MayBeDescribed), [(Loss::TargetDescribesImage, 1)]);
}
