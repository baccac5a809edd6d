//! The formats that are read, and what each is known by.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Obj,
    Collada,
    Stl,
    Ply,
    Gltf,
    Fbx,
    ThreeMf,
    Urdf,
    Sdf,
}

pub struct FormatFacts {
    pub format: Format,
    /// The name in `info --json`.
    pub id: &'static str,
    pub label: &'static str,
    /// These tell a model in a folder or an archive. A file that is opened is told by its content.
    pub extensions: &'static [&'static str],
    /// Bytes that only such a file starts with.
    pub signatures: &'static [&'static [u8]],
    /// The name of its root element, if it is XML.
    pub xml_root: Option<&'static str>,
}

pub const FORMATS: &[FormatFacts] = &[
    FormatFacts {
        format: Format::Obj,
        id: "obj",
        label: "OBJ",
        extensions: &["obj"],
        signatures: &[],
        xml_root: None,
    },
    FormatFacts {
        format: Format::Collada,
        id: "collada",
        label: "COLLADA",
        extensions: &["dae", "zae", "kmz"],
        signatures: &[],
        xml_root: Some("collada"),
    },
    FormatFacts {
        format: Format::Stl,
        id: "stl",
        label: "STL",
        extensions: &["stl"],
        signatures: &[],
        xml_root: None,
    },
    FormatFacts {
        format: Format::Ply,
        id: "ply",
        label: "PLY",
        extensions: &["ply"],
        signatures: &[],
        xml_root: None,
    },
    FormatFacts {
        format: Format::Gltf,
        id: "gltf",
        label: "glTF",
        extensions: &["gltf", "glb", "vrm"],
        signatures: &[b"glTF"],
        xml_root: None,
    },
    FormatFacts {
        format: Format::Fbx,
        id: "fbx",
        label: "FBX",
        extensions: &["fbx"],
        signatures: &[b"Kaydara FBX", b"; FBX"],
        xml_root: None,
    },
    FormatFacts {
        format: Format::ThreeMf,
        id: "3mf",
        label: "3MF",
        extensions: &["3mf"],
        signatures: &[],
        xml_root: None,
    },
    FormatFacts {
        format: Format::Urdf,
        id: "urdf",
        label: "URDF",
        extensions: &["urdf", "xacro"],
        signatures: &[],
        xml_root: Some("robot"),
    },
    FormatFacts {
        format: Format::Sdf,
        id: "sdf",
        label: "SDF",
        extensions: &["sdf", "world"],
        signatures: &[],
        xml_root: Some("sdf"),
    },
];

impl Format {
    fn facts(self) -> &'static FormatFacts {
        let row = FORMATS.iter().find(|facts| facts.format == self);
        row.expect("every format has a row")
    }

    pub fn id(self) -> &'static str {
        self.facts().id
    }

    pub fn label(self) -> &'static str {
        self.facts().label
    }
}

/// The extensions of all formats.
pub fn model_extensions() -> Vec<&'static str> {
    FORMATS
        .iter()
        .flat_map(|facts| facts.extensions)
        .copied()
        .collect()
}

/// The formats as a sentence lists them, with "and" or "or" before the last.
pub fn listed_formats(conjunction: &str) -> String {
    let labels: Vec<&str> = FORMATS.iter().map(|facts| facts.label).collect();
    let (others, last) = labels.split_at(labels.len() - 1);
    format!("{} {conjunction} {}", others.join(", "), last[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project_file(path: &str) -> String {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        std::fs::read_to_string(root.join(path)).unwrap()
    }

    #[test]
    fn every_extension_has_a_mime_type_that_the_desktop_gives_us() {
        let database = project_file("packaging/linux/meshlens.xml");
        let entries = ["desktop", "thumbnailer"]
            .map(|kind| project_file(&format!("packaging/linux/meshlens.{kind}")));

        for extension in model_extensions() {
            let glob = format!("<glob pattern=\"*.{extension}\"");
            let mut types = database.split("<mime-type type=\"");
            let definition = types.find(|text| text.contains(&glob)).expect(extension);
            let (name, _) = definition.split_once('"').unwrap();

            for entry in &entries {
                assert!(entry.contains(&format!("{name};")), "{name}");
            }
        }
    }

    #[test]
    fn every_format_is_fuzzed() {
        let script = project_file("fuzz/run");
        let (_, rest) = script.split_once("set -- ").unwrap();
        let parsers: Vec<&str> = rest.lines().next().unwrap().split(' ').collect();

        for format in FORMATS {
            assert!(parsers.contains(&format.extensions[0]), "{}", format.label);
        }
    }
}
