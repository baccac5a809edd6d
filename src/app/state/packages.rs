//! Asks for the folder of a package that a robot needs, and remembers the answer.

use std::path::Path;

use super::{Notice, Reason, State};
use crate::diagnostic::{Error, ErrorKind};

impl State {
    /// The package whose folder the notice asks for.
    pub(super) fn asked_package(&self) -> Option<&str> {
        match &self.notice {
            Some(Notice::Failure(error)) => error.missing_package(),
            _ => None,
        }
    }

    /// Asks for the first package that the shown robot lacks, other than those that were asked for before.
    pub(super) fn ask_for_package(&mut self, asked_before: &[String]) {
        let Some(shown) = &self.shown else { return };
        let mut missing = shown.loaded.missing_packages().iter();
        let Some(name) = missing.find(|name| !asked_before.contains(name)) else {
            return;
        };

        let message = match self.settings.package_folders.get(name) {
            Some(folder) => format!(
                "package {name} is not in {}, so parts are missing",
                folder.display()
            ),
            None => format!("package {name} is not found, so parts are missing"),
        };
        let error = Error::new(ErrorKind::MissingPackage, message).about(name);
        self.notice = Some(Notice::Failure(error.in_file(shown.loaded.source.name())));
    }

    /// The missing package that a folder is named after.
    pub(super) fn missing_package_in(&self, folder: &Path) -> Option<String> {
        let of_shown = self
            .shown
            .iter()
            .flat_map(|shown| shown.loaded.missing_packages());
        let mut missing = self
            .asked_package()
            .into_iter()
            .chain(of_shown.map(String::as_str));
        missing
            .find(|name| folder.file_name() == Some(name.as_ref()))
            .map(str::to_owned)
    }

    pub(super) fn supply_package(&mut self, name: String, chosen: &Path) {
        // The user may have chosen the folder that holds the package.
        let inner = chosen.join(&name);
        let holds_package = inner.is_dir() && !chosen.join("package.xml").is_file();
        let folder = if holds_package { &inner } else { chosen };

        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        if folder.to_str().is_none() {
            let cause =
                "a folder whose name is not Unicode cannot be remembered; give it with --package";
            return self.fail(Error::new(ErrorKind::Settings, cause).in_file(folder.display()));
        }

        // A robot that did not open for want of the package is not the model that is shown.
        let shown_files = self.shown.as_ref().map(|shown| &shown.loaded.source.files);
        let has_failed =
            self.asked_package() == Some(&name) && shown_files != Some(&self.requested.files);

        self.settings.package_folders.insert(name, folder);
        if has_failed {
            self.start(self.requested.clone(), Reason::Opened);
        } else {
            self.reload(Reason::Adjusted, |_| {});
        }
    }
}
