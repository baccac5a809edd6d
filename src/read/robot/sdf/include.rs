//! `<include>`: finds a model's file, and places the model in it.

use std::path::PathBuf;

use super::{Sdf, Within, has_model_axes};
use crate::diagnostic::{ErrorKind, Result, WarningKind, fail};
use crate::read::robot::description::plain_uri;
use crate::read::robot::folder::{MODEL_CONFIG, USUAL_MODEL_FILE, newest_version};
use crate::read::robot::reader::Document;
use crate::read::robot::xacro;
use crate::read::robot::xml::{Element, Field};

/// An estimate of the memory that each copy of a model takes, for the budget.
const BYTES_PER_FILE_BYTE: usize = 4;

impl Sdf<'_, '_, '_> {
    /// A model that cannot be had is a warning.
    pub(super) fn include(&mut self, include: &Element, within: &Within) -> Result<()> {
        let Some(uri) = include.child_content("uri") else {
            self.reader.warn(
                WarningKind::MissingModel,
                include.at,
                "<include> skipped: it has no <uri>",
            );
            return Ok(());
        };

        let (identity, document) = match self.open_model(uri) {
            Ok(opened) => opened,
            Err(cause) if matches!(cause.kind(), ErrorKind::OverLimit | ErrorKind::Cancelled) => {
                return Err(self.reader.located(cause, uri.at));
            }
            Err(cause) => {
                let message = match cause.kind() {
                    ErrorKind::NotFound | ErrorKind::MissingPackage => cause.message().to_owned(),
                    _ => format!("model {} is left out: {cause}", uri.text),
                };
                self.reader.warn(WarningKind::MissingModel, uri.at, message);
                return Ok(());
            }
        };
        self.reader
            .load
            .budget
            .charge(document.bytes, BYTES_PER_FILE_BYTE)?;

        let within = Within {
            has_model_axes: has_model_axes(&document.root),
            ..within.clone()
        };
        let is_merged = include.attribute("merge").is_some_and(Field::is_true);

        self.open_files.push(identity);
        match document.root.child("model") {
            Some(model) => self.add_model(model, Some(include), &within, is_merged)?,
            None if document.root.child("light").is_some() => {}
            None => self.reader.warn(
                WarningKind::NotShown,
                uri.at,
                format!("{} holds no <model>", uri.text),
            ),
        }
        self.open_files.pop();
        Ok(())
    }

    /// The identity and the content of a model's file.
    fn open_model(&mut self, uri: Field) -> Result<(PathBuf, Document)> {
        let name = plain_uri(uri.text);
        let Some(path) = self.model_file(name, uri)? else {
            return Err(self.reader.not_found("model", name, uri.at));
        };

        let identity = self.reader.load.files.identity(&path);
        if self.open_files.contains(&identity) {
            fail!(Malformed, "it would include itself in a cycle");
        }

        let written = self.reader.include(&path)?;
        if written.root.name != "sdf" {
            fail!(
                Unsupported,
                "only SDF can be included, and {} is not that",
                path.display()
            );
        }
        let root = xacro::expanded(self.reader, written.root)?;
        Ok((identity, Document { root, ..written }))
    }

    /// A name leads to the file itself, or to a folder whose model.config names it.
    fn model_file(&mut self, name: &str, uri: Field) -> Result<Option<PathBuf>> {
        let files = self.reader.load.files;
        let Some(place) = files.locate(name, self.reader.path_of(uri.at)) else {
            return Ok(None);
        };
        if let Some(file) = files.existing(&place) {
            return Ok(Some(file));
        }

        let config_path = place.join(MODEL_CONFIG);
        files.depend_on(&config_path);
        let config = match files.existing(&config_path) {
            Some(path) => Some(self.reader.include(&path)?.root),
            None => None,
        };

        let file_name = config
            .as_deref()
            .and_then(newest_version)
            .unwrap_or(USUAL_MODEL_FILE);
        let path = files
            .locate(file_name, &config_path)
            .inspect(|path| files.depend_on(path));
        Ok(path.and_then(|path| files.existing(&path)))
    }
}
