//! Enters the images that materials name into the scene, each once, and warns of those that cannot be had.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Load;
use super::files::Files;
use super::search::{self, Found};
use super::spelling::Written;
use super::udim::TiledName;
use crate::diagnostic::{Result, WarningKind, Warnings, shortened};
use crate::picture;
use crate::scene::image::{FoundImage, ImageData};
use crate::scene::{Image, ImageId};
use crate::text::encoding;

const LONGEST_SHOWN_NAME: usize = 300;

#[derive(Default)]
pub struct Known {
    /// By the folder of the file that names them, and that name.
    by_name: HashMap<(PathBuf, Vec<u8>), ImageId>,
    by_path: HashMap<PathBuf, ImageId>,
    /// By the name that the model writes.
    pub aliases: HashMap<Vec<u8>, Alias>,
    /// The images that stand for a set of UDIM tiles, until the tiles are looked up.
    pub tiled: HashMap<ImageId, TiledName>,
}

/// A KML's new name for an image of its model.
#[derive(Clone)]
pub struct Alias {
    pub name: String,
    /// The path that the name is relative to.
    pub kml: PathBuf,
}

/// An image as it is named, for messages.
struct Naming<'a> {
    name: String,
    named_in: String,
    line: u32,
    warnings: &'a mut Warnings,
}

impl Naming<'_> {
    fn into_image(self, found: Option<FoundImage>) -> Image {
        Image {
            written: self.name,
            named_in: self.named_in,
            line: self.line,
            found,
        }
    }
}

impl Load<'_> {
    /// The image that a line of the file `named_in` names.
    pub(super) fn image(
        &mut self,
        written: Written,
        named_in: &Path,
        line: u32,
    ) -> Result<ImageId> {
        let folder = named_in.parent().unwrap_or(named_in);
        let key = (folder.to_owned(), written.bytes.to_vec());
        if let Some(&id) = self.images.by_name.get(&key) {
            return Ok(id);
        }
        self.job.check()?;

        let mut warnings = Warnings::default();
        let mut naming = Naming {
            name: shortened(&encoding::readable(written.bytes), LONGEST_SHOWN_NAME),
            named_in: self.files.describe(named_in).name,
            line,
            warnings: &mut warnings,
        };

        let id = if let Some(tiled) = TiledName::new(written, named_in, line) {
            let id = ImageId::push(&mut self.scene.images, naming.into_image(None));
            self.images.tiled.insert(id, tiled);
            id
        } else if let Some(found) = self.find_image(written, named_in) {
            self.image_in(self.files, found, naming)?
        } else if let Some(found) = self.supplied_image(written, &naming.name) {
            self.image_in(&self.files.outside(), found, naming)?
        } else if let Some(found) = self.converted_image(written, named_in) {
            let Naming { name, warnings, .. } = &mut naming;
            warnings.add_about(WarningKind::SubstitutedTexture, name, line, || {
                format!("texture {name} not found; {} is used", found.path.display())
            });
            self.image_in(self.files, found, naming)?
        } else {
            self.missing_image(written, folder, naming)
        };

        self.warnings
            .merge(warnings, &self.files.describe(named_in).name);
        self.images.by_name.insert(key, id);
        Ok(id)
    }

    fn find_image(&self, written: Written, named_in: &Path) -> Option<Found> {
        if let Some(alias) = self.images.aliases.get(written.bytes)
            && let Some(found) =
                self.files
                    .find(alias.name.as_str().into(), &alias.kml, &self.model)
        {
            return Some(Found {
                rule: "under the name that the KML gives it",
                ..found
            });
        }

        if written.is_web_address() {
            return None;
        }
        self.files.find(written, named_in, &self.model)
    }

    fn converted_image(&self, written: Written, named_in: &Path) -> Option<Found> {
        if written.is_web_address() {
            return None;
        }
        self.files.find_with_other_extension(
            written,
            &picture::IMAGE_EXTENSIONS,
            named_in,
            &self.model,
        )
    }

    fn supplied_image(&self, written: Written, name: &str) -> Option<Found> {
        let disk = self.files.outside();
        let replacement = self
            .options
            .replaced_textures
            .iter()
            .rfind(|(missing, _)| missing == name);

        let path = replacement
            .and_then(|(_, path)| disk.existing(path))
            .or_else(|| disk.find_supplied(written, &self.options.supplied_textures))?;
        disk.depend_on(&path);

        Some(Found {
            path,
            rule: "among the files that you supplied",
            is_fallback: true,
        })
    }

    fn missing_image(&mut self, written: Written, folder: &Path, naming: Naming) -> ImageId {
        let name = naming.name.clone();

        naming
            .warnings
            .add_about(WarningKind::MissingTexture, &name, naming.line, || {
                if written.is_web_address() {
                    return format!("texture {name} is on the web, and nothing is ever fetched");
                }
                let folder = if folder == "" { Path::new(".") } else { folder };
                let home = self.files.describe(folder).name;
                let others = search::TEXTURE_FOLDERS.join(", ");
                format!(
                    "texture {name} not found; looked for it in {home}, and from there in {others}"
                )
            });

        ImageId::push(&mut self.scene.images, naming.into_image(None))
    }

    fn image_in(&mut self, files: &Files, found: Found, naming: Naming) -> Result<ImageId> {
        let identity = files.identity(&found.path);
        if let Some(&id) = self.images.by_path.get(&identity) {
            return Ok(id);
        }

        let data = files.image_data(&found.path, self.job, self.budget);
        let id = self.add_image(found, data, naming)?;
        self.images.by_path.insert(identity, id);
        Ok(id)
    }

    /// An image whose bytes stand in the model file itself.
    pub(super) fn embedded_image(
        &mut self,
        name: &str,
        bytes: Result<Vec<u8>>,
        line: u32,
        warnings: &mut Warnings,
    ) -> Result<ImageId> {
        self.budget.charge(bytes.as_ref().map_or(0, Vec::len), 1)?;

        let found = Found {
            path: name.into(),
            rule: "embedded in the model",
            is_fallback: false,
        };
        let data = bytes.map(|bytes| ImageData::Bytes(bytes.into()));
        self.add_image(
            found,
            data,
            Naming {
                name: name.to_owned(),
                named_in: self.files.describe(&self.model).name,
                line,
                warnings,
            },
        )
    }

    fn add_image(
        &mut self,
        found: Found,
        data: Result<ImageData>,
        naming: Naming,
    ) -> Result<ImageId> {
        let probed = data.and_then(|data| {
            Ok(FoundImage {
                path: found.path.display().to_string(),
                rule: found.rule,
                is_fallback: found.is_fallback,
                size: picture::probe(&data)?,
                data,
            })
        });

        let written = naming.name.clone();
        let found = match probed {
            Ok(found) => Some(found),
            Err(cause) if self.budget.is_spent() => return Err(cause),
            Err(cause) => {
                naming.warnings.add_about(
                    WarningKind::UnreadableTexture,
                    &written,
                    naming.line,
                    || format!("texture {written} cannot be read: {}", cause.message()),
                );
                None
            }
        };

        Ok(ImageId::push(
            &mut self.scene.images,
            naming.into_image(found),
        ))
    }
}
