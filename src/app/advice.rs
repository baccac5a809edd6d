//! An error as the window words it: its cause as a sentence, and what the user can do next.

use crate::diagnostic::{Error, ErrorKind, printable};

/// The cause, with a capital and a full stop.
pub fn cause(error: &Error) -> String {
    let mut sentence = printable(error.message().trim());

    // A name keeps its spelling, whether it is ours or one from a file, such as `base_link`.
    let first_word = sentence.split([' ', ':', ',']).next().unwrap_or_default();
    let is_plain_word = first_word.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_plain_word
        && first_word != "meshlens"
        && let Some(initial) = sentence.get_mut(..1)
    {
        initial.make_ascii_uppercase();
    }

    if !sentence.ends_with(['.', '?', '…']) {
        sentence.push('.');
    }
    sentence
}

pub fn next_step(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::NotFound => "It may have been moved or renamed. Open it from where it is now.",
        ErrorKind::Io => "Check the path, its permissions and the disk, and try again.",
        ErrorKind::Unsupported => "Get a copy in a format that meshlens reads, and open that.",
        ErrorKind::Malformed => {
            "The file seems damaged or incomplete. Export or download it again."
        }
        ErrorKind::Empty => "Check which parts were selected for the export, and export again.",
        ErrorKind::OverLimit => {
            "Split the model into smaller files, or export it with less detail."
        }
        ErrorKind::Cancelled => "Start it again when you are ready.",
        ErrorKind::Graphics => {
            "Try a smaller model or picture. If that fails too, update the graphics driver."
        }
        ErrorKind::Usage => "Choose another file or name, and try again.",
        ErrorKind::UnknownJoint => "The Joints tab has the names of this robot's joints.",
        ErrorKind::MissingPackage => "Locate the package's folder, and meshlens will remember it.",
        ErrorKind::Settings => "You can carry on. Check your choices in the Options tab.",
        ErrorKind::Internal => "Please report this, with the file if you can share it.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_becomes_a_sentence_and_names_keep_their_spelling() {
        for (message, sentence) in [
            ("the file is empty", "The file is empty."),
            ("base_link has no parent", "base_link has no parent."),
            ("meshlens cannot tell.", "meshlens cannot tell."),
            ("écrou is missing", "écrou is missing."),
        ] {
            assert_eq!(cause(&Error::new(ErrorKind::Usage, message)), sentence);
        }
    }
}
