//! One model part: its objects, its properties and its build. Ids count only within their part.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use glam::{DAffine3, DVec3};

use super::properties::Properties;
use super::scan::{self, Element, Item, ScannedChunk, Triangle};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings, quoted, shortened};
use crate::limits::{self, Budget};
use crate::read::Load;
use crate::read::files::Input;
use crate::scene::FileId;
use crate::text::chunks::{self, Chunker};

const UNITS: [(&str, f64); 6] = [
    ("micron", 1e-6),
    ("millimeter", 0.001),
    ("centimeter", 0.01),
    ("inch", 0.0254),
    ("foot", 0.3048),
    ("meter", 1.0),
];

/// The elements of other extensions that change how a model looks, each with its name in a warning.
const NOT_SHOWN: [(&str, &str); 6] = [
    ("beamlattice", "beam lattices"),
    ("booleanshape", "boolean shapes"),
    ("displacementmesh", "displacements"),
    ("levelset", "level sets"),
    ("slicestack", "slices"),
    ("volumedata", "volume data"),
];

/// The memory charged for a vertex or a triangle, in a list that may be half empty.
const MESH_ITEM_BYTES: usize = 48;

/// The memory charged for any other element, and for each byte of its attributes.
const ELEMENT_BYTES: usize = 64;
const BYTES_PER_VALUE_BYTE: usize = 4;

/// A build's `<item>` or an object's `<component>`.
pub struct Placement {
    pub object: u32,
    /// The part that has the object, if that is another.
    pub part: Option<String>,
    pub parent_from_object: DAffine3,
    pub line: u32,
}

#[derive(Default)]
pub struct Object {
    pub name: String,
    /// The property of triangles that name none: a group's id, and an index in it.
    pub group: u32,
    pub property: u32,
    pub vertices: Vec<DVec3>,
    /// Each with its line.
    pub triangles: Vec<(u32, Triangle)>,
    pub components: Vec<Placement>,
}

#[derive(Default)]
pub struct ModelPart {
    pub path: PathBuf,
    pub file: FileId,
    pub unit_meters: Option<f64>,
    pub objects: HashMap<u32, Object>,
    pub properties: Properties,
    pub build: Vec<Placement>,
}

impl ModelPart {
    pub fn open(load: &mut Load, path: &Path) -> Result<Self> {
        let Load {
            files, job, budget, ..
        } = *load;
        let part = files.stream(path, job, budget, |input| Self::read(load, path, input));
        part.map_err(|error| error.in_file(files.describe(path).name))
    }

    pub fn read(load: &mut Load, path: &Path, input: Input) -> Result<Self> {
        if path == load.model {
            load.about = super::metadata::entries(&input.head_text());
        }

        let mut reader = PartReader {
            part: Self {
                path: path.to_owned(),
                ..Self::default()
            },
            budget: load.budget,
            warnings: Warnings::default(),
            open_object: None,
            first_line: 1,
            is_complete: false,
        };

        let chunker = Chunker::new(input.text(), scan::before_last_tag, load.chunk_bytes());
        chunks::scan_in_parallel(chunker, scan::scan, |_, chunk| reader.take_chunk(chunk))?;
        if !reader.is_complete {
            let error = Error::new(
                ErrorKind::Malformed,
                "truncated XML: the file ends before </model>",
            );
            return Err(error.at(reader.first_line));
        }

        load.warnings
            .merge(reader.warnings, &load.files.describe(path).name);
        Ok(Self {
            file: load.add_source_file(path, None),
            ..reader.part
        })
    }
}

/// Takes the scanned chunks of a part in their order.
struct PartReader<'a> {
    part: ModelPart,
    budget: &'a Budget,
    warnings: Warnings,
    /// With its id.
    open_object: Option<(u32, Object)>,
    /// The line on which the next chunk starts.
    first_line: u32,
    is_complete: bool,
}

impl PartReader<'_> {
    fn take_chunk(&mut self, chunk: &mut ScannedChunk) -> Result<()> {
        if !chunk.is_utf_8 {
            self.warnings.add(WarningKind::WrongEncoding, 0, || {
                "the text is not UTF-8, so some names are garbled".into()
            });
        }

        self.budget.charge(chunk.items.len(), MESH_ITEM_BYTES)?;
        for (line_ends, item) in chunk.items.drain(..) {
            let line = self.first_line.saturating_add(line_ends);
            self.take_item(item, line).map_err(|error| error.at(line))?;
        }

        self.first_line = self.first_line.saturating_add(chunk.line_ends);
        Ok(())
    }

    fn take_item(&mut self, item: Item, line: u32) -> Result<()> {
        match (item, &mut self.open_object) {
            (Item::Vertex(point), Some((_, object))) => object.vertices.push(point),
            (Item::Triangle(triangle), Some((_, object))) => {
                object.triangles.push((line, triangle))
            }
            // Slices have vertices too, outside any object.
            (Item::Vertex(_) | Item::Triangle(_), None) => {}
            (Item::Start(element), _) => self.take_element(&element, line)?,
            (Item::ObjectEnd, _) => self.close_object()?,
            (Item::ModelEnd, _) => {
                self.close_object()?;
                self.is_complete = true;
            }
            (Item::Fault(cause), _) => {
                let message = format!("malformed or truncated XML: {}", shortened(&cause, 200));
                return Err(Error::new(ErrorKind::Malformed, message));
            }
        }
        Ok(())
    }

    fn take_element(&mut self, element: &Element, line: u32) -> Result<()> {
        self.budget.charge(
            1,
            ELEMENT_BYTES + BYTES_PER_VALUE_BYTE * element.value_bytes(),
        )?;

        match element.name.as_str() {
            "model" => self.part.unit_meters = self.unit(element, line),
            "object" => self.open(element, line)?,
            "component" => {
                let component = self.placement(element, line);
                if let Some((_, object)) = &mut self.open_object {
                    object.components.push(component);
                }
            }
            "item" => {
                let item = self.placement(element, line);
                self.part.build.push(item);
            }
            name if let Some((_, what)) = NOT_SHOWN.iter().find(|(own, _)| *own == name) => {
                self.warnings
                    .add_about(WarningKind::NotShown, what, line, || {
                        format!("{what} are not shown")
                    });
            }
            _ => self.part.properties.take(element, line, &mut self.warnings),
        }
        Ok(())
    }

    fn unit(&mut self, model: &Element, line: u32) -> Option<f64> {
        let written = model.text("unit")?;
        let unit = UNITS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(written.trim()));

        if unit.is_none() {
            self.warnings.add(WarningKind::UnitOrAxis, line, || {
                format!(
                    "{} is not a unit of 3MF, and is ignored",
                    quoted(written.as_bytes())
                )
            });
        }
        unit.map(|&(_, meters)| meters)
    }

    fn open(&mut self, element: &Element, line: u32) -> Result<()> {
        self.close_object()?;
        self.budget.charge(1, 2 * size_of::<Object>())?;

        let id = element.index("id");
        if self.part.objects.contains_key(&id) {
            self.warnings.add(WarningKind::BadMesh, line, || {
                format!("object skipped: an earlier one has its id, {id}")
            });
            return Ok(());
        }

        let object = Object {
            name: element
                .text("name")
                .map_or_else(|| format!("object {id}"), |name| shortened(name, 300)),
            group: element.index("pid"),
            property: element.index("pindex"),
            ..Object::default()
        };
        self.open_object = Some((id, object));
        Ok(())
    }

    fn close_object(&mut self) -> Result<()> {
        if let Some((id, object)) = self.open_object.take() {
            limits::ELEMENTS.check(object.vertices.len().max(3 * object.triangles.len()))?;
            self.part.objects.insert(id, object);
        }
        Ok(())
    }

    fn placement(&mut self, element: &Element, line: u32) -> Placement {
        // The rows of 3MF act on row vectors, so they are our columns.
        let parent_from_object = match element.floats("transform").as_deref() {
            Some([]) => DAffine3::IDENTITY,
            Some(numbers) if numbers.len() == 12 => DAffine3::from_cols_slice(numbers),
            _ => {
                self.warnings.add(WarningKind::BadTransform, line, || {
                    "transform ignored: it is not twelve finite numbers".into()
                });
                DAffine3::IDENTITY
            }
        };

        Placement {
            object: element.index("objectid"),
            part: element
                .text("path")
                .filter(|path| !path.is_empty())
                .map(str::to_owned),
            parent_from_object,
            line,
        }
    }
}
