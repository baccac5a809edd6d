//! What the parts of the robot reader share: the description's files, its numbers, and faults with their file and line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use glam::DVec3;

use super::xml::{self, Element, Field};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings, quoted, shortened};
use crate::limits;
use crate::read::Load;
use crate::read::files::Input;
use crate::read::packages::split_uri;
use crate::read::spelling::Written;
use crate::scene::{FileId, Place};
use crate::text::{encoding, number};

/// SDF writes this for a joint without limits. No real length, angle or mass comes near it.
pub const UNLIMITED: f64 = 1e16;

const MOST_MESSAGE_CHARACTERS: usize = 600;

/// A parsed file.
#[derive(Clone)]
pub struct Document {
    pub root: Rc<Element>,
    pub bytes: usize,
}

pub struct Reader<'r, 'a> {
    pub load: &'r mut Load<'a>,
    /// Those that something needed and that were not found.
    pub missing_packages: BTreeSet<String>,
    paths: HashMap<FileId, PathBuf>,
    /// By the identity of the file.
    documents: HashMap<PathBuf, Document>,
    includes: usize,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(load: &'r mut Load<'a>) -> Self {
        Self {
            load,
            missing_packages: BTreeSet::new(),
            paths: HashMap::default(),
            documents: HashMap::default(),
            includes: 0,
        }
    }

    /// The file that some text was read from.
    pub fn path_of(&self, at: Place) -> &Path {
        &self.paths[&at.file]
    }

    pub fn parse(&mut self, input: Input, path: &Path) -> Result<Document> {
        let text = encoding::readable(&input.read_text(self.load.budget)?);
        let file = self.load.add_source_file(path, None);
        self.paths.insert(file, path.to_owned());

        let root = xml::parse(&text, file, self.load.budget)
            .map_err(|error| error.in_file(&self.load.scene.files[file].name))?;
        Ok(Document {
            root: Rc::new(root),
            bytes: text.len(),
        })
    }

    /// An XML file that the description includes. It is parsed once, however often that happens.
    pub fn include(&mut self, path: &Path) -> Result<Document> {
        self.includes += 1;
        limits::ROBOT_INCLUDES.check(self.includes)?;

        let identity = self.load.files.identity(path);
        if let Some(known) = self.documents.get(&identity) {
            return Ok(known.clone());
        }

        let document = self.parse(self.load.open(path)?, path)?;
        self.documents.insert(identity, document.clone());
        Ok(document)
    }

    pub fn read_text(&self, path: &Path) -> Result<String> {
        let bytes = self.load.open(path)?.read_text(self.load.budget)?;
        Ok(encoding::readable(&bytes))
    }

    /// The file that a name stands for, by all the rules of the search.
    pub fn find(&self, name: &str, at: Place) -> Option<PathBuf> {
        let written = Written::from(name);
        if written.is_web_address() {
            return None;
        }
        let found = self
            .load
            .files
            .find(written, self.path_of(at), &self.load.model)?;
        Some(found.path)
    }

    /// The package that a name leads into, if that package is not found. It is noted as missing.
    pub fn note_missing_package(&mut self, name: &str, at: Place) -> Option<String> {
        let (package, _) = split_uri(name.as_bytes())?;
        if self
            .load
            .files
            .package_folder(package, self.path_of(at))
            .is_some()
        {
            return None;
        }
        self.missing_packages.insert(package.to_owned());
        Some(package.to_owned())
    }

    /// The error for a file that a description names and that is not there. `what` is a noun such as "mesh".
    pub fn not_found(&mut self, what: &str, name: &str, at: Place) -> Error {
        let error = match self.note_missing_package(name, at) {
            Some(package) => {
                let advice = format!("--package {package}=FOLDER says where its package lies");
                Error::new(
                    ErrorKind::MissingPackage,
                    format!("{what} {name} not found; {advice}"),
                )
                .about(&package)
            }
            None if Written::from(name).is_web_address() => Error::new(
                ErrorKind::NotFound,
                format!("{what} {name} is on the web, and nothing is ever fetched"),
            ),
            None => Error::new(ErrorKind::NotFound, format!("{what} {name} not found")),
        };
        self.located(error, at)
    }

    /// Names a file and line in an error that names no file yet.
    pub fn located(&self, error: Error, at: Place) -> Error {
        if !error.file().is_empty() {
            return error;
        }
        error
            .in_file(&self.load.scene.files[at.file].name)
            .at(at.spot.line())
    }

    /// Only equal warnings fold, such as those from each use of one macro.
    pub fn warn(&mut self, kind: WarningKind, at: Place, message: impl AsRef<str>) {
        let message = shortened(message.as_ref(), MOST_MESSAGE_CHARACTERS);
        let mut warnings = Warnings::default();
        warnings.add_about(kind, &message, at.spot.line(), || message.clone());
        self.load
            .warnings
            .merge(warnings, &self.load.scene.files[at.file].name);
    }

    /// The `N` numbers of a field. If it holds anything else, that is a warning.
    pub fn numbers<const N: usize>(&mut self, field: Option<Field>) -> Option<[f64; N]> {
        let field = field?;
        let numbers = parse_numbers(field.text)
            .filter(|numbers| numbers.iter().all(|number| number.abs() < UNLIMITED))
            .and_then(|numbers| numbers.try_into().ok());

        if numbers.is_none() {
            let wanted = if N == 1 {
                "a number".to_owned()
            } else {
                format!("{N} numbers")
            };
            self.warn_of_number(field, &wanted);
        }
        numbers
    }

    pub fn number(&mut self, field: Option<Field>) -> Option<f64> {
        self.numbers(field).map(|[number]| number)
    }

    pub fn vector(&mut self, field: Option<Field>) -> Option<DVec3> {
        self.numbers(field).map(DVec3::from_array)
    }

    /// A joint's limit. One that is endless is none.
    pub fn limit(&mut self, field: Option<Field>) -> Option<f64> {
        match parse_numbers(field?.text).as_deref() {
            Some([limit]) if limit.abs() >= UNLIMITED => None,
            _ => self.number(field),
        }
    }

    /// Red, green, blue and opacity. The opacity may be left out.
    pub fn color(&mut self, field: Option<Field>) -> Option<[f32; 4]> {
        let field = field?;
        let color = parse_color(field.text);
        if color.is_none() {
            self.warn_of_number(field, "3 or 4 numbers");
        }
        color
    }

    fn warn_of_number(&mut self, field: Field, wanted: &str) {
        let found = quoted(field.text.as_bytes());
        let message = format!(
            "{} is ignored: it should be {wanted}, but is {found}",
            field.name
        );
        self.warn(WarningKind::BadNumber, field.at, message);
    }
}

/// `None` if any word is not a number.
pub fn parse_numbers(text: &str) -> Option<Vec<f64>> {
    let parse = |word: &str| word.parse().ok().or_else(|| number::float(word.as_bytes()));
    text.split_whitespace().map(parse).collect()
}

pub fn parse_color(text: &str) -> Option<[f32; 4]> {
    let color = match parse_numbers(text)?[..] {
        [red, green, blue] => [red, green, blue, 1.0],
        [red, green, blue, opacity] => [red, green, blue, opacity],
        _ => return None,
    };
    Some(color.map(|number| number as f32))
}
