//! Images: scaled to what providers take, and stored once, by content.

use std::{
    collections::HashSet,
    io::Cursor,
    path::{Path, PathBuf},
    time::Duration,
};

use coppice_protocol::{Error, ErrorCode, Image, MAX_IMAGE_BYTES, MAX_IMAGES, Result};
use coppice_store::Mail;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage,
    codecs::jpeg::JpegEncoder, imageops::FilterType,
};

use crate::{Agent, Model, blocking};

/// The most that Anthropic takes once a request holds over 20 images.
const MAX_SIDE: u32 = 2_000;
const MAX_STORED_BYTES: usize = 1_500_000;
const MAX_PIXELS: u64 = 120_000_000;
const THUMBNAIL_SIDE: u32 = 320;
const MAX_NAME_CHARS: usize = 120;
/// For an image that was attached to a message which was never sent.
const DRAFT_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

impl Agent {
    /// Takes PNG, JPEG, WebP or GIF. What is stored is encoded afresh, so it holds no place or camera.
    pub async fn keep_image(&self, name: &str, bytes: Vec<u8>) -> Result<Image> {
        let (name, folder) = (coppice_store::excerpt(name, MAX_NAME_CHARS), self.image_folder());
        blocking(move || {
            let (pixels, format) = decode(&name, &bytes)?;
            let (pixels, bytes, extension) = fit(pixels, format).map_err(Error::internal)?;
            let hash = crate::digest(&bytes);
            let id = format!("{hash}.{extension}");
            let small = pixels.thumbnail(THUMBNAIL_SIDE, THUMBNAIL_SIDE);
            let small = if small.width() < pixels.width() { &small } else { &pixels };
            coppice_db::create_private_dir(&folder)?;
            save(&folder.join(thumbnail_name(&id)), &jpeg(small, 85).map_err(Error::internal)?)?;
            save(&folder.join(&id), &bytes)?;
            Ok(Image { id, name, width: pixels.width(), height: pixels.height(), bytes: bytes.len() as u64 })
        })
        .await
    }

    /// The media type and the bytes.
    pub async fn load_image(&self, image: &Image, thumbnail: bool) -> Result<(&'static str, Vec<u8>)> {
        let kind = image.media_type().ok_or_else(|| gone(image))?;
        let (kind, file) =
            if thumbnail { ("image/jpeg", thumbnail_name(&image.id)) } else { (kind, image.id.clone()) };
        Ok((kind, tokio::fs::read(self.image_folder().join(file)).await.map_err(|_| gone(image))?))
    }

    fn image_folder(&self) -> PathBuf {
        self.options.data.join("images")
    }

    /// Removes those of `shown_before` that nothing shows any more, and old ones that nothing ever did.
    pub(crate) async fn sweep_images(&self, shown_before: HashSet<String>) -> Result<()> {
        let (shown, folder) = (self.store.images_in_use().await?, self.image_folder());
        blocking(move || {
            for file in folder.read_dir().into_iter().flatten().flatten() {
                let name = file.file_name().to_string_lossy().into_owned();
                let id = name.trim_start_matches(&thumbnail_name(""));
                let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
                if !shown.contains(id) && (shown_before.contains(id) || age() > Some(DRAFT_LIFE)) {
                    _ = std::fs::remove_file(file.path());
                }
            }
            Ok(())
        })
        .await
    }
}

impl Model {
    /// Refuses only a model that is known not to see.
    pub fn must_see(&self) -> Result<()> {
        if self.facts.vision != Some(false) {
            return Ok(());
        }
        Err(Error::invalid(format!("The model {} cannot see images.", self.choice.model))
            .with_hint("Choose a model that can, or go on without the image."))
    }

    /// Whether this message can go to the model. One with images needs no text.
    pub fn check_mail(&self, Mail { text, images, .. }: &Mail) -> Result<()> {
        if images.is_empty() || !text.trim().is_empty() {
            crate::agent::check_message(text)?;
        }
        if images.len() > MAX_IMAGES {
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("A message takes at most {MAX_IMAGES} images."),
            )
            .with_hint("Send the others with the next one."));
        }
        images.iter().try_for_each(|image| {
            self.must_see()?;
            let is_stored = image.media_type().is_some() && self.image_folder.join(&image.id).is_file();
            if is_stored { Ok(()) } else { Err(gone(image)) }
        })
    }
}

fn thumbnail_name(id: &str) -> String {
    format!("small-{id}")
}

fn gone(image: &Image) -> Error {
    Error::not_found(format!("The image \"{}\" is no longer stored.", image.name))
        .with_hint("Attach it again.")
}

/// Upright, and of an animation the first frame.
fn decode(name: &str, bytes: &[u8]) -> Result<(DynamicImage, ImageFormat)> {
    let too_large = |limit: String| {
        Error::new(ErrorCode::TooLarge, format!("The image \"{name}\" is larger than {limit}."))
            .with_hint("Crop it or scale it down first.")
    };
    if bytes.len() > MAX_IMAGE_BYTES {
        return Err(too_large(format!("{} MiB", MAX_IMAGE_BYTES >> 20)));
    }
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled).ok_or_else(|| {
        Error::invalid(format!("\"{name}\" is not a PNG, JPEG, WebP or GIF image."))
            .with_hint("Save it in one of those formats.")
    })?;
    let damaged = |cause: ImageError| {
        Error::invalid(format!("The image \"{name}\" cannot be read: {cause}.")).with_hint("Save it again.")
    };
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(too_large(format!("{} megapixels", MAX_PIXELS / 1_000_000)));
    }
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    pixels.apply_orientation(orientation);
    Ok((pixels, format))
}

/// PNG keeps the text in a screenshot sharp. A photograph, or whatever is too large so, becomes a JPEG.
fn fit(
    mut pixels: DynamicImage,
    source: ImageFormat,
) -> Result<(DynamicImage, Vec<u8>, &'static str), ImageError> {
    if pixels.width().max(pixels.height()) > MAX_SIDE {
        pixels = pixels.resize(MAX_SIDE, MAX_SIDE, FilterType::Triangle);
    }
    if source != ImageFormat::Jpeg {
        let mut png = Vec::new();
        pixels.write_to(Cursor::new(&mut png), ImageFormat::Png)?;
        if png.len() <= MAX_STORED_BYTES {
            return Ok((pixels, png, "png"));
        }
    }
    loop {
        let bytes = jpeg(&pixels, 85)?;
        if bytes.len() <= MAX_STORED_BYTES {
            return Ok((pixels, bytes, "jpeg"));
        }
        pixels = pixels.resize(pixels.width() * 3 / 4, pixels.height() * 3 / 4, FilterType::Triangle);
    }
}

/// On white, since JPEG has no transparency.
fn jpeg(pixels: &DynamicImage, quality: u8) -> Result<Vec<u8>, ImageError> {
    let source = pixels.to_rgba8();
    let opaque = RgbImage::from_fn(source.width(), source.height(), |x, y| {
        let [red, green, blue, alpha] = source[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|value| (255 - (255 - value) * alpha / 255) as u8))
    });
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&opaque)?;
    Ok(bytes)
}

/// Whole or not at all, and on the disk before any event names it.
fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = path.with_file_name(coppice_db::new_id::<coppice_protocol::EventId>().as_str());
    let write = || {
        let mut file = coppice_db::private_file().open(&partial)?;
        std::io::Write::write_all(&mut file, bytes)?;
        file.sync_data()?;
        std::fs::rename(&partial, path)
    };
    write().map_err(|cause| Error::io("write", path, cause))
}
