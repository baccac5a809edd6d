//! What a model file says about itself: the program that wrote it, whose it is, and which extensions it uses.

use std::ffi::OsStr;
use std::path::Path;

use super::{Format, Scene};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct About {
    pub format: Format,
    /// Each is a label and its text, in the order of the file.
    pub entries: Vec<(String, String)>,
}

impl About {
    /// The text of the first entry with this label.
    pub fn get(&self, label: &str) -> Option<&str> {
        let mut entries = self.entries.iter();
        let (_, text) = entries.find(|(own, _)| own.eq_ignore_ascii_case(label))?;
        Some(text)
    }
}

impl Scene {
    /// The files that were opened, without those that they link: each one's name without folders, and what it says.
    pub fn opened_files(&self) -> impl Iterator<Item = (&OsStr, &About)> {
        self.files.iter().filter_map(|file| {
            let about = file.about.as_ref()?;

            // The part inside a 3MF has the same name in every package.
            let path = match &file.path {
                Some(package) if about.format == Format::ThreeMf => package,
                _ => Path::new(&file.name),
            };
            Some((path.file_name().unwrap_or_default(), about))
        })
    }

    pub fn copyright(&self) -> Option<&str> {
        self.opened_files()
            .find_map(|(_, about)| about.get("copyright"))
    }
}
