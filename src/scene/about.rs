//! What a model file says about itself: the program that wrote it, whose it is, and which extensions it uses.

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
    /// The names of the files that were opened, without those that they link, each with what it says about itself.
    pub fn opened_files(&self) -> impl Iterator<Item = (&str, &About)> + Clone {
        let files = self.files.iter();
        files.filter_map(|file| Some((file.name.as_str(), file.about.as_ref()?)))
    }

    pub fn copyright(&self) -> Option<&str> {
        self.opened_files()
            .find_map(|(_, about)| about.get("copyright"))
    }
}
