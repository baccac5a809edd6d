//! Enters the images that materials name into the scene, each once, and warns of those that cannot be had.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use foldhash::HashMap;

use super::Load;
use super::files::Files;
use super::search::{self, Found};
use crate::diagnostic::{Result, Warnings, shortened};
use crate::picture;
use crate::scene::material::{FoundImage, ImageData};
use crate::scene::{Image, ImageId};
use crate::text::encoding;

#[derive(Default)]
pub struct Known {
    by_name: HashMap<(PathBuf, Vec<u8>), ImageId>,
    by_path: HashMap<PathBuf, ImageId>,
    /// A KML's new names for its model's images, and the KML's path, which they are relative to.
    pub aliases: HashMap<Vec<u8>, (String, PathBuf)>,
    /// The code page in which a file's name was found, which tells that of the model's other names.
    pub code_page: Option<&'static Encoding>,
}

impl Load<'_> {
    /// The image that a line of the file `named_in` names.
    pub(super) fn image(&mut self, written: &[u8], named_in: &Path, line: u32) -> Result<ImageId> {
        let key = (
            named_in.parent().unwrap_or(named_in).to_owned(),
            written.to_vec(),
        );
        if let Some(&id) = self.images.by_name.get(&key) {
            return Ok(id);
        }
        self.job.check()?;
        let aliased = self
            .images
            .aliases
            .get(written)
            .and_then(|(target, kml)| self.files.find(target.as_bytes(), kml, &self.model));
        let found = match aliased {
            Some(found) => Some(Found {
                rule: "under the name that the KML gives it",
                ..found
            }),
            None if search::is_web_address(written) => None,
            None => self.files.find(written, named_in, &self.model),
        };
        self.images.code_page = self
            .images
            .code_page
            .or(found.as_ref().and_then(|found| found.code_page));
        let name = self.images.code_page.map_or_else(
            || encoding::readable(written),
            |code_page| encoding::name(written, code_page),
        );
        let name = shortened(&name, 300);
        let mut warnings = Warnings::default();
        let id = match found {
            Some(found) => self.image_in(self.files, found, name, line, &mut warnings)?,
            None => self.missing_image(written, name, named_in, line, &mut warnings)?,
        };
        self.warnings
            .merge(warnings, &self.files.describe(named_in).name);
        self.images.by_name.insert(key, id);
        Ok(id)
    }

    fn missing_image(
        &mut self,
        written: &[u8],
        name: String,
        named_in: &Path,
        line: u32,
        warnings: &mut Warnings,
    ) -> Result<ImageId> {
        let disk = Files::on_disk();
        let replacement = self
            .options
            .replaced_textures
            .iter()
            .rfind(|(missing, _)| *missing == name)
            .and_then(|(_, path)| disk.existing(path));
        if let Some(path) =
            replacement.or_else(|| disk.find_supplied(written, &self.options.supplied_textures))
        {
            self.files.depend_on(&path);
            return self.image_in(
                &disk,
                Found {
                    path,
                    rule: "among the files that you supplied",
                    code_page: None,
                },
                name,
                line,
                warnings,
            );
        }
        let home = self
            .files
            .describe(
                named_in
                    .parent()
                    .filter(|home| *home != Path::new(""))
                    .unwrap_or(Path::new(".")),
            )
            .name;
        let folders = search::TEXTURE_FOLDERS.join(", ");
        warnings.add_about(&name, line, || match search::is_web_address(written) {
            true => format!("texture {name} is on the web, and nothing is ever fetched"),
            false => format!(
                "texture {name} not found; looked for it in {home}, and from there in {folders}"
            ),
        });
        Ok(ImageId::push(
            &mut self.scene.images,
            Image {
                written: name,
                found: None,
            },
        ))
    }

    fn image_in(
        &mut self,
        files: &Files,
        found: Found,
        name: String,
        line: u32,
        warnings: &mut Warnings,
    ) -> Result<ImageId> {
        let identity = files.identity(&found.path);
        if let Some(&id) = self.images.by_path.get(&identity) {
            return Ok(id);
        }
        let data = files.image_data(&found.path, self.job, self.budget);
        let id = self.add_image(
            name,
            found.path.display().to_string(),
            found.rule,
            data,
            line,
            warnings,
        )?;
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
        self.add_image(
            name.to_owned(),
            name.to_owned(),
            "embedded in the model",
            bytes.map(|bytes| ImageData::Bytes(bytes.into())),
            line,
            warnings,
        )
    }

    fn add_image(
        &mut self,
        written: String,
        path: String,
        rule: &'static str,
        data: Result<ImageData>,
        line: u32,
        warnings: &mut Warnings,
    ) -> Result<ImageId> {
        let found = match data.and_then(|data| {
            Ok(FoundImage {
                path,
                rule,
                size: picture::probe(&data)?,
                data,
            })
        }) {
            Ok(found) => Some(found),
            Err(cause) if self.budget.is_spent() => return Err(cause),
            Err(cause) => {
                warnings.add_about(&written, line, || {
                    format!("texture {written} cannot be read: {}", cause.message())
                });
                None
            }
        };
        Ok(ImageId::push(
            &mut self.scene.images,
            Image { written, found },
        ))
    }
}
