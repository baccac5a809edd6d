//! Opens a COLLADA file in its encoding, and the files that it refers to.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use foldhash::HashMap;
use quick_xml::events::Event;

use super::tree::{Span, Tree};
use super::xml;
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings, fail, shortened};
use crate::limits;
use crate::read::Load;
use crate::read::files::Input;
use crate::read::spelling::Written;
use crate::scene::FileId;
use crate::text;
use crate::text::encoding::XmlText;

const MOST_NAME_CHARACTERS: usize = 300;

pub struct Document {
    pub tree: Tree,
    pub path: PathBuf,
    pub name: String,
    pub file: FileId,
    /// The number of the document that each file name in a reference leads to.
    pub links: HashMap<String, usize>,
}

/// The elements that may refer into another file, with the attribute that does.
const LINKING: [(&str, &str); 13] = [
    ("instance_geometry", "url"),
    ("instance_controller", "url"),
    ("instance_node", "url"),
    ("instance_effect", "url"),
    ("instance_image", "url"),
    ("instance_camera", "url"),
    ("instance_light", "url"),
    ("instance_visual_scene", "url"),
    ("instance_material", "target"),
    ("skin", "source"),
    ("morph", "source"),
    ("input", "source"),
    ("accessor", "source"),
];

/// The file that a reference names, if any, and the id. An id may itself hold a `#`.
pub fn split_reference(url: &str) -> (&str, &str) {
    match url.strip_prefix('#') {
        Some(id) => ("", id),
        None => url
            .split_once('#')
            .filter(|(file, _)| file.contains(['.', '/']))
            .unwrap_or(("", url)),
    }
}

/// The model's own document, then those that references lead to.
pub fn read_all(load: &mut Load, input: Input) -> Result<Vec<Document>> {
    let own = read_one(load, input, &load.model.clone(), 0)?;
    let mut opened = Opened {
        documents: vec![own],
        numbers: HashMap::from_iter([(load.files.identity(&load.model), Some(0))]),
    };

    // Following the links of one document may append others.
    let mut next = 0;
    while next < opened.documents.len() {
        opened.follow_links(load, next)?;
        next += 1;
    }
    Ok(opened.documents)
}

/// The documents that are read so far.
struct Opened {
    documents: Vec<Document>,
    /// The number of each file's document, by the file's identity. `None` if it could not be read.
    numbers: HashMap<PathBuf, Option<usize>>,
}

impl Opened {
    /// Reads the files that a document refers to, and fills in its `links`.
    fn follow_links(&mut self, load: &mut Load, number: usize) -> Result<()> {
        let document = &self.documents[number];
        let path = document.path.clone();
        let decoded_from = load.scene.files[document.file].encoding;

        let mut warnings = Warnings::default();
        for LinkedFile { name, line } in linked_files(&document.tree)? {
            let written = Written {
                bytes: name.as_bytes(),
                decoded_from,
            };
            let outcome = match load.files.find(written, &path, &load.model) {
                Some(found) if !written.is_web_address() => self.read_once(load, &found.path),
                _ => Err(Error::new(ErrorKind::NotFound, "not found")),
            };
            limits::LINKED_FILES.check(self.numbers.len() - 1)?;
            load.job.check()?;

            match outcome {
                Ok(Some(linked)) => {
                    self.documents[number].links.insert(name, linked);
                }
                Ok(None) => {}
                Err(cause) if load.budget.is_spent() => return Err(cause),
                Err(cause) => warnings.add_about(WarningKind::MissingModel, &name, line, || {
                    format!(
                        "linked file {} is left out: {}",
                        shortened(&name, MOST_NAME_CHARACTERS),
                        cause.message()
                    )
                }),
            }
        }

        load.warnings.merge(warnings, &self.documents[number].name);
        Ok(())
    }

    /// The number of a file's document, which is read on first use. `None` if that has failed before.
    fn read_once(&mut self, load: &mut Load, path: &Path) -> Result<Option<usize>> {
        let identity = load.files.identity(path);
        if let Some(&known) = self.numbers.get(&identity) {
            return Ok(known);
        }

        // This entry stays if reading fails, so that the file is not tried again.
        self.numbers.insert(identity.clone(), None);
        let number = self.documents.len();
        let input = load.open(path)?;
        self.documents.push(read_one(load, input, path, number)?);
        self.numbers.insert(identity, Some(number));
        Ok(Some(number))
    }
}

struct LinkedFile {
    name: String,
    /// The line of the first reference found to it.
    line: u32,
}

/// Each file that a document's references name.
fn linked_files(tree: &Tree) -> Result<Vec<LinkedFile>> {
    let mut files: Vec<LinkedFile> = Vec::new();
    if !may_link_files(tree) {
        return Ok(files);
    }

    for (name, attribute) in LINKING {
        for element in tree.all(name) {
            let (file, _) = split_reference(element.attribute(attribute).unwrap_or_default());
            if !file.is_empty() && !files.iter().any(|known| known.name == file) {
                files.push(LinkedFile {
                    name: file.to_owned(),
                    line: element.line(),
                });
                limits::LINKED_FILES.check(files.len())?;
            }
        }
    }
    Ok(files)
}

/// A quick test that spares most documents the search: their references all start with `#`.
fn may_link_files(tree: &Tree) -> bool {
    let is_linking = |name: &str| LINKING.iter().any(|&(_, attribute)| attribute == name);
    let may_link: Vec<bool> = tree
        .names
        .iter()
        .map(|name| is_linking(&name.text))
        .collect();
    let is_local = |value: Span| tree.strings.as_bytes().get(value.start as usize) == Some(&b'#');

    tree.attributes
        .iter()
        .any(|&(name, value)| may_link[name as usize] && !is_local(value))
}

fn read_one(load: &mut Load, input: Input, path: &Path, number: usize) -> Result<Document> {
    let head = input.head_text();
    if !text::trim(&head).iter().take(8).any(|&byte| byte == b'<') {
        fail!(Unsupported, "it is not a COLLADA file");
    }

    let declared = declared_code_page(&head);
    let mut source = XmlText::new(input.text(), declared);
    let mut warnings = Warnings::default();
    let parsed = xml::parse(&mut source, load.chunk_bytes(), load.budget, &mut warnings)?;
    let tree = Tree { number, ..parsed };

    // Exporters declare UTF-8, then write names in the code page of their machine.
    let fault = "the text is not in the encoding that it declares";
    match source.encoding {
        Some(guessed) if guessed != UTF_8 && declared.is_none() => {
            warnings.add(WarningKind::WrongEncoding, 1, || {
                format!("{fault}; it is read as {}", guessed.name())
            });
        }
        Some(_) if tree.strings.contains(char::REPLACEMENT_CHARACTER) => {
            warnings.add(WarningKind::WrongEncoding, 1, || {
                format!("{fault}; some letters of its names are lost")
            });
        }
        _ => {}
    }

    let file = load.add_source_file(path, source.encoding);
    let name = load.scene.files[file].name.clone();
    load.warnings.merge(warnings, &name);

    let document = Document {
        tree,
        path: path.to_owned(),
        name,
        file,
        links: HashMap::default(),
    };
    mention_images(load, &document);
    Ok(document)
}

/// The encoding in the XML declaration, unless that is one of Unicode's.
fn declared_code_page(head: &[u8]) -> Option<&'static Encoding> {
    let mut reader = quick_xml::Reader::from_reader(text::trim(head));
    let Ok(Event::Decl(declaration)) = reader.read_event() else {
        return None;
    };

    let label = declaration.encoding()?.ok()?;
    Encoding::for_label_no_replacement(label.as_bytes())
        .filter(|declared| declared.output_encoding() != UTF_8)
}

/// Notes the file of every image, whether a material uses it or not.
fn mention_images(load: &Load, document: &Document) {
    let decoded_from = load.scene.files[document.file].encoding;
    let holders = document
        .tree
        .all("image")
        .flat_map(|image| image.descendants())
        .filter(|inner| matches!(inner.name(), "init_from" | "ref"));

    for holder in holders {
        let written = Written {
            bytes: holder.text().as_bytes(),
            decoded_from,
        };
        load.files.find_unused(written, &document.path, &load.model);
    }
}
