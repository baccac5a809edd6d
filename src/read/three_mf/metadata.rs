//! What a model part says about itself before its resources: its metadata, and the extensions that it declares.

use quick_xml::events::{BytesStart, Event};

use super::scan::Element;

/// The metadata that the core specification names, each with its label. Slicers keep their settings under other names.
const LABELS: [(&str, &str); 8] = [
    ("Application", "generator"),
    ("Copyright", "copyright"),
    ("LicenseTerms", "licence"),
    ("Title", "title"),
    ("Designer", "designer"),
    ("Description", "description"),
    ("CreationDate", "created"),
    ("ModificationDate", "modified"),
];

/// In the namespace of the core and of each extension, this comes before the name.
const NAMESPACE_STEM: &str = "/3dmanufacturing/";

/// Labels and texts from the start of a part. It stops quietly at a fault, which reading the part reports.
pub fn entries(head: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(head);
    let mut reader = quick_xml::Reader::from_str(&text);
    let mut entries = Vec::new();
    let mut extensions = String::new();

    loop {
        let tag = match reader.read_event() {
            Ok(Event::Start(tag)) => tag,
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => continue,
        };

        let element = Element::new(&tag);
        match element.name.as_str() {
            "model" => extensions = declared_extensions(&tag),
            "metadata" => {
                let Ok(content) = reader.read_text(tag.name()) else {
                    break;
                };
                let name = element.text("name");
                if let Some((_, label)) = LABELS.iter().find(|(known, _)| Some(*known) == name) {
                    entries.push((label.to_string(), plain_text(&content.into_inner())));
                }
            }
            _ => break,
        }
    }

    entries.push(("extensions".to_owned(), extensions));
    entries
}

fn declared_extensions(model: &BytesStart) -> String {
    let mut names = Vec::new();
    for attribute in model.attributes().with_checks(false).map_while(Result::ok) {
        if attribute.key.as_ref().starts_with("xmlns:")
            && let Some((_, rest)) = attribute.value.split_once(NAMESPACE_STEM)
            && let Some((name, _date)) = rest.split_once('/')
            && name != "core"
        {
            names.push(name.to_owned());
        }
    }
    names.join(", ")
}

fn plain_text(content: &str) -> String {
    let section = content.trim().strip_prefix("<![CDATA[");
    if let Some(literal) = section.and_then(|rest| rest.strip_suffix("]]>")) {
        return literal.to_owned();
    }

    let unescaped = quick_xml::escape::unescape(content);
    unescaped.unwrap_or(content.into()).into_owned()
}
