//! The way from a `<texture>` to its image, its sampler and its placement.

use glam::{Affine2, Vec2};

use super::material::CommonShader;
use super::tree::Element;
use super::{Reader, abridged};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings};
use crate::read::paths::data_uri;
use crate::read::spelling::Written;
use crate::scene::map::{Filter, Minification, Sampler, Wrap};
use crate::scene::{ImageId, Map, MapKind};

/// Only this many images are searched for one that is referred to by its name.
const MOST_IMAGES_SEARCHED: usize = 1000;

/// An image's id, with the element that holds the reference.
type ImageReference<'a> = (Element<'a>, &'a str);

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn map(
        &mut self,
        kind: MapKind,
        shader: CommonShader<'a>,
        texture: Element<'a>,
    ) -> Result<Option<Map>> {
        let name = texture.attribute("texture").unwrap_or_default();
        let parameter = self.parameter(shader, name);
        let sampler = parameter.and_then(|parameter| {
            parameter
                .children()
                .find(|child| child.name().starts_with("sampler"))
        });

        // Many exporters name the surface or the image itself.
        let (named_in, id) = sampler
            .and_then(|sampler| self.image_of_sampler(shader, sampler))
            .or_else(|| self.image_of_surface(shader, name))
            .unwrap_or((texture, name));

        let Some(element) = self.find_image(named_in.tree.root(), id) else {
            self.warn(texture, |warnings, line| {
                warnings.add_about(WarningKind::MissingTexture, id, line, || {
                    format!(
                        "texture skipped: there is no <image> named {}",
                        abridged(id)
                    )
                })
            });
            return Ok(None);
        };
        let Some(image) = self.image(element)? else {
            return Ok(None);
        };

        let mut map = Map::new(kind, image);
        map.sampler = sampler.map(sampler_of).unwrap_or_default();
        if let Some(extra) = texture.child("extra") {
            place(&mut map, extra);
        }
        Ok(Some(map))
    }

    fn image_of_sampler(
        &self,
        shader: CommonShader<'a>,
        sampler: Element<'a>,
    ) -> Option<ImageReference<'a>> {
        let is_instance = sampler.name() == "sampler_image";
        if let Some(instance) = sampler
            .child("instance_image")
            .or(is_instance.then_some(sampler))
        {
            return Some((instance, instance.attribute("url")?));
        }

        let source = sampler.child("source")?;
        self.image_of_surface(shader, source.text())
            .or(Some((source, source.text())))
    }

    fn image_of_surface(
        &self,
        shader: CommonShader<'a>,
        sid: &'a str,
    ) -> Option<ImageReference<'a>> {
        let surface = self.parameter(shader, sid)?.child("surface")?;
        Some((surface, surface.child("init_from")?.text()))
    }

    fn find_image(&self, root: Element<'a>, id: &str) -> Option<Element<'a>> {
        self.library.find(root, id, &["image"]).or_else(|| {
            let mut images = root
                .child("library_images")?
                .children()
                .take(MOST_IMAGES_SEARCHED);
            images.find(|image| image.attribute("name") == Some(id))
        })
    }

    fn image(&mut self, element: Element<'a>) -> Result<Option<ImageId>> {
        if let Some(&id) = self.images.get(&element) {
            return Ok(id);
        }

        let is_holder = |inner: &Element| {
            matches!(inner.name(), "init_from" | "ref" | "hex" | "data") && !inner.text().is_empty()
        };
        let mut warnings = Warnings::default();

        let id = match element.descendants().find(is_holder) {
            Some(holder) => Some(self.image_in(holder, element.label(), &mut warnings)?),
            None => {
                warnings.add(WarningKind::MissingTexture, element.line(), || {
                    format!(
                        "texture skipped: the image {} names no file",
                        abridged(element.label())
                    )
                });
                None
            }
        };

        self.load
            .warnings
            .merge(warnings, &self.library.document(element).name);
        self.images.insert(element, id);
        Ok(id)
    }

    /// The image that an element holds or names.
    fn image_in(
        &mut self,
        holder: Element<'a>,
        name: &str,
        warnings: &mut Warnings,
    ) -> Result<ImageId> {
        let embedded = match holder.name() {
            "hex" | "data" => Some(from_hex(holder.text())),
            _ => data_uri(holder.text()),
        };
        if let Some(bytes) = embedded {
            return self
                .load
                .embedded_image(name, bytes, holder.line(), warnings);
        }

        let document = self.library.document(holder);
        let written = Written {
            bytes: holder.text().as_bytes(),
            decoded_from: self.load.scene.files[document.file].encoding,
        };
        self.load.image(written, &document.path, holder.line())
    }
}

fn sampler_of(sampler: Element) -> Sampler {
    let word = |name: &'static str| sampler.child(name).map_or("", Element::text);
    let wrap = |axis: &'static str| match word(axis) {
        "MIRROR" | "MIRROR_ONCE" => Wrap::Mirror,
        "CLAMP" | "BORDER" | "NONE" => Wrap::Clamp,
        _ => Wrap::Repeat,
    };

    // Exporters write LINEAR without a thought for mipmaps, so only NEAREST is taken as meant.
    let is_nearest = |name: &'static str| word(name).starts_with("NEAREST");
    Sampler {
        wrap: [wrap("wrap_s"), wrap("wrap_t")],
        magnification: is_nearest("magfilter").then_some(Filter::Nearest),
        minification: is_nearest("minfilter").then_some(Minification {
            texels: Filter::Nearest,
            mipmaps: Some(Filter::Linear),
        }),
    }
}

/// COLLADA has no texture transform, so the exporters of Maya and 3ds Max write Maya's into an `<extra>`.
fn place(map: &mut Map, extra: Element) {
    let setting = |name: &str| extra.descendants().find(|inner| inner.name() == name);
    let number = |name: &str, absent: f32| {
        setting(name)
            .and_then(Element::value)
            .map_or(absent, |value| value as f32)
    };
    let switch = |name: &str| {
        setting(name)
            .map(|switch| switch.text() == "1" || switch.text().eq_ignore_ascii_case("true"))
    };

    let repeat = Vec2::new(number("repeatU", 1.0), number("repeatV", 1.0));
    let offset = Vec2::new(number("offsetU", 0.0), number("offsetV", 0.0));
    if repeat.x != 0.0 && repeat.y != 0.0 {
        map.uv_from_texcoord = Affine2::from_scale_angle_translation(repeat, 0.0, offset);
    }

    // The rotation is about the middle of the image.
    let degrees = number("rotateUV", 0.0);
    if degrees != 0.0 {
        let middle = Affine2::from_translation(Vec2::splat(0.5));
        map.uv_from_texcoord = middle
            * Affine2::from_angle(degrees.to_radians())
            * middle.inverse()
            * map.uv_from_texcoord;
    }

    for (wrap, axis) in map.sampler.wrap.iter_mut().zip(["U", "V"]) {
        if switch(&format!("mirror{axis}")) == Some(true) {
            *wrap = Wrap::Mirror;
        } else if switch(&format!("wrap{axis}")) == Some(false) {
            *wrap = Wrap::Clamp;
        }
    }
}

fn from_hex(text: &str) -> Result<Vec<u8>> {
    let mut digits: Vec<u8> = text
        .bytes()
        .filter(|digit| !digit.is_ascii_whitespace())
        .collect();
    // Half a byte at the end is of no use, and does no harm.
    digits.truncate(digits.len() / 2 * 2);

    hex::decode(digits).map_err(|_| Error::new(ErrorKind::Malformed, "its data is not hexadecimal"))
}
