//! The other files that xacro reads: includes, and YAML.

use std::path::{Path, PathBuf};

use super::scope::{Property, ScopeId};
use super::value::Value;
use super::{Context, Expander, required, yaml};
use crate::diagnostic::Result;
use crate::read::robot::description::plain_uri;
use crate::read::robot::xml::{Element, Field};
use crate::scene::Place;

/// An estimate of the memory that parsed YAML takes.
const BYTES_PER_YAML_BYTE: usize = 32;

impl Expander<'_, '_, '_> {
    pub(super) fn include(
        &mut self,
        element: &Element,
        mut scope: ScopeId,
        out: &mut Element,
    ) -> Result<()> {
        let name = self.text_of(required(element, "filename")?, scope)?;
        let name = plain_uri(&name);

        let paths = if name.contains('*') {
            self.matching_files(name, element.at)
        } else {
            match self.exact_file(name, element.at) {
                Some(path) => vec![path],
                None if element.attribute("optional").is_some_and(Field::is_true) => Vec::new(),
                None => return Err(self.reader.not_found("included file", name, element.at)),
            }
        };

        if let Some(namespace) = element.attribute("ns") {
            let namespace = self.text_of(namespace, scope)?;
            let inner = self.scopes.add(scope);
            self.scopes[inner].is_namespace = true;
            self.scopes[scope]
                .properties
                .insert(namespace, Property::Known(Value::Namespace(inner)));
            scope = inner;
        }

        for path in paths {
            let document = self.reader.include(&path)?;
            self.expand_content(&document.root, scope, out)?;
        }
        Ok(())
    }

    pub(super) fn load_yaml(&mut self, name: &str, context: Context) -> Result<Value> {
        let name = plain_uri(name);
        let Some(path) = self.exact_file(name, context.at) else {
            return Err(self.reader.not_found("YAML file", name, context.at));
        };
        if let Some(known) = self.yaml_files.get(&path) {
            return Ok(known.clone());
        }

        let text = self.reader.read_text(&path)?;
        self.spend(text.len().saturating_mul(BYTES_PER_YAML_BYTE))?;

        let file = self.reader.load.files.describe(&path).name;
        let value = yaml::parse(&text, &mut |expression| {
            self.evaluate_text(expression, context)
        })
        .map_err(|error| error.in_file(file))?;
        self.yaml_files.insert(path, value.clone());
        Ok(value)
    }

    /// A name is relative to the file that has it, or else to the description. Nothing is guessed, since a file of
    /// the same name elsewhere would describe another robot.
    fn exact_file(&self, name: &str, at: Place) -> Option<PathBuf> {
        let files = self.reader.load.files;
        [self.reader.path_of(at), &self.reader.load.model]
            .into_iter()
            .find_map(|named_in| {
                let path = files.locate(name, named_in)?;
                files.depend_on(&path);
                files.existing(&path)
            })
    }

    /// The files that fit a name with `*` in its last part.
    fn matching_files(&self, name: &str, at: Place) -> Vec<PathBuf> {
        let files = self.reader.load.files;
        let pattern = files
            .locate(name, self.reader.path_of(at))
            .unwrap_or_default();
        let last_part = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };

        let mut paths = files.files_in(pattern.parent().unwrap_or(&pattern));
        paths.retain(|path| fits(&last_part(path), &last_part(&pattern)));
        paths
    }
}

fn fits(name: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split('*');
    let first = pieces.next().unwrap_or_default();
    let last = pieces.next_back().unwrap_or_default();

    let middle = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    let after_pieces = middle
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)));
    after_pieces.is_some()
}
