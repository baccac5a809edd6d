//! Reads an OBJ into temporary files.

use super::assemble::MaterialUses;
use super::scan::{self, Chunk, Event};
use super::{materials, scan_file};
use crate::build::Primitive;
use crate::diagnostic::{Result, Warnings};
use crate::read::Load;
use crate::read::files::Input;
use crate::read::spill::{Filled, SpilledRun, Store};

struct Spiller {
    store: Store,
    uses: MaterialUses,
    warnings: Warnings,
    lines: u32,
}

pub(in crate::read) fn spill(load: &mut Load, input: Input, store: Store) -> Result<Filled> {
    let mut spiller = Spiller {
        store,
        uses: MaterialUses::default(),
        warnings: Warnings::default(),
        lines: 0,
    };
    scan_file(load, input, |chunk| spiller.commit(chunk))?;
    load.warnings.merge(spiller.warnings, "");

    let census = spiller.store.take_census(load)?;
    let resolved = materials::resolve(load, &spiller.uses, &census.materials, std::iter::empty())?;
    Ok(Filled {
        store: spiller.store,
        census,
        materials: resolved.materials,
    })
}

impl Spiller {
    fn commit(&mut self, chunk: &mut Chunk) -> Result<()> {
        self.add_faces(chunk)?;

        let painted = chunk
            .painted
            .iter()
            .map(|&[red, green, blue]| [red, green, blue, u8::MAX]);
        self.store.add_colors(painted)?;
        self.store.add_written_colors(&chunk.colors)?;
        self.store.add_positions(chunk.exact_positions())?;
        self.store.add_texcoords(&chunk.texcoords)?;

        let warnings = std::mem::take(&mut chunk.warnings);
        self.warnings.merge_shifted(warnings, "", self.lines);
        self.lines = self.lines.saturating_add(chunk.lines);
        Ok(())
    }

    /// The chunk's vertices must not have been added yet, since its relative indices count from before them.
    fn add_faces(&mut self, chunk: &mut Chunk) -> Result<()> {
        let positions_before = self.store.position_count() as u32;
        let texcoords_before = self.store.texcoord_count() as u32;
        let resolved = |&key: &u32| {
            let [position, texcoord, _] = chunk.keys[key as usize];
            [
                scan::resolve(position, positions_before),
                scan::resolve(texcoord, texcoords_before),
            ]
        };

        let mut corners = chunk.corners.iter().map(resolved);
        for (line, event) in chunk.events.drain(..) {
            let line = line.saturating_add(self.lines);
            let Event::Elements(elements) = event else {
                self.uses.note(event, line);
                continue;
            };

            let count = elements.count as usize * elements.corners_each as usize;
            let own: Vec<[u32; 2]> = corners.by_ref().take(count).collect();
            if elements.primitive != Primitive::Polygon {
                Store::leave_out(&mut self.warnings, line, elements.count);
                continue;
            }

            let run = SpilledRun {
                faces: elements.count,
                corners_each: elements.corners_each,
                material: self.uses.current(),
                line,
                line_step: elements.line_step,
            };
            self.store.add_faces(run, &own)?;
        }
        Ok(())
    }
}
