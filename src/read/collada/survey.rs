//! What a `<mesh>` holds as the file writes it: its primitives, the arrays that they name, and the counts of both.

use foldhash::HashSet;

use super::library::{ArrayAccessor, Library};
use super::tree::Element;
use crate::diagnostic::Warnings;
use crate::scene::SourceCounts;

const PRIMITIVES: [&str; 7] = [
    "triangles",
    "polylist",
    "polygons",
    "tristrips",
    "trifans",
    "lines",
    "linestrips",
];

pub struct MeshSurvey<'a, 'b> {
    library: &'b Library<'a>,
    /// A source that several inputs name counts once.
    pub counts: SourceCounts,
    /// The array of each input that was counted, by the input's number, rising.
    arrays: Vec<(u32, ArrayAccessor<'a>)>,
}

impl<'a, 'b> MeshSurvey<'a, 'b> {
    pub fn of(library: &'b Library<'a>, mesh: Element<'a>) -> Self {
        let inputs = mesh
            .children()
            .filter(|child| child.name() != "source")
            .flat_map(|child| child.children_named("input"));

        let mut counts = SourceCounts::default();
        let mut arrays = Vec::new();
        let mut seen = HashSet::default();
        for input in inputs {
            let (count, width) = match input.attribute("semantic") {
                Some("POSITION") => (&mut counts.positions, 3),
                Some("NORMAL") => (&mut counts.normals, 3),
                Some("TEXCOORD") => (&mut counts.texcoords, 2),
                _ => continue,
            };
            if let Some(url) = input.attribute("source")
                && let Some(source) = library.find(mesh, url, &["source"])
                && seen.insert(source)
            {
                let array = library.accessor(source, width);
                *count += array.written_len as u64;
                arrays.push((input.number, array));
            }
        }

        for primitive in primitives(mesh) {
            counts.faces += face_count(primitive) as u64;
        }
        Self {
            library,
            counts,
            arrays,
        }
    }

    /// The array that one of the mesh's inputs names. Warns if there is none.
    pub fn array(
        &self,
        input: Element<'a>,
        usual_width: usize,
        warnings: &mut Warnings,
    ) -> Option<ArrayAccessor<'a>> {
        let counted = self
            .arrays
            .binary_search_by_key(&input.number, |&(number, _)| number);
        if let Ok(place) = counted {
            return Some(self.arrays[place].1);
        }

        let source = self
            .library
            .follow(input, "source", &["source"], warnings)?;
        Some(self.library.accessor(source, usual_width))
    }
}

pub fn primitives(mesh: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    mesh.children()
        .filter(|child| PRIMITIVES.contains(&child.name()))
}

pub fn texcoord_inputs(primitive: Element<'_>) -> impl Iterator<Item = Element<'_>> + Clone {
    primitive
        .children_named("input")
        .filter(|input| input.attribute("semantic") == Some("TEXCOORD"))
}

/// The indices that make one corner: the highest offset plus one.
pub fn corner_width(primitive: Element) -> usize {
    primitive
        .children_named("input")
        .map(|input| input.count("offset").unwrap_or(0))
        .max()
        .unwrap_or(0)
        + 1
}

pub fn positions_of<'a>(
    library: &Library<'a>,
    mesh: Element<'a>,
    warnings: &mut Warnings,
) -> Option<ArrayAccessor<'a>> {
    let source = library.input_source(mesh.child("vertices")?, "POSITION", warnings)?;
    Some(library.accessor(source, 3))
}

fn face_count(primitive: Element) -> usize {
    let width = corner_width(primitive);
    let corners = primitive
        .children_named("p")
        .map(|list| list.indices().len() / width);
    match primitive.name() {
        "polylist" if let Some(sizes) = primitive.child("vcount") => sizes.indices().len(),
        "triangles" | "polylist" => corners.sum::<usize>() / 3,
        "polygons" => corners.count() + primitive.children_named("ph").count(),
        "tristrips" | "trifans" => corners.map(|count| count.saturating_sub(2)).sum(),
        _ => 0,
    }
}
