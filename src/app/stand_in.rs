//! A simplified copy that is opened in place of a model that is too large for the memory or for the GPU.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Error, Result, Warning, WarningKind, thousands};
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::memory::{self, MEGABYTE};
use crate::read::spill::Spilled;
use crate::read::{Disk, Options};
use crate::render::Prepared;
use crate::scene::Scene;
use crate::simplify::preview::{self, Allotment};
use crate::simplify::{self, BYTES_PER_TRIANGLE};

/// What a stand-in stands for.
#[derive(Clone)]
pub struct Original {
    pub triangles: u64,
    pub points: u64,
    /// Why it cannot be shown itself.
    pub cause: Error,
}

impl Original {
    pub fn size_text(&self) -> String {
        match self.triangles {
            0 => format!("{} points", thousands(self.points)),
            triangles => format!("{} triangles", thousands(triangles)),
        }
    }

    /// Puts among a stand-in's warnings what it is.
    fn mark(&self, stand_in: &mut Scene) {
        let message = format!(
            "a simplified copy stands in for its {}: {}",
            self.size_text(),
            self.cause.message()
        );
        let warning = Warning::new(WarningKind::NotShown, self.cause.file(), 0, message);
        stand_in.warnings.insert(0, warning);
    }
}

/// Simplifies a file without holding it in memory. `None` if its format cannot be read that way.
pub fn from_disk(
    disk: &Arc<Disk>,
    file: &Path,
    options: &Options,
    cause: &Error,
    job: &Job,
) -> Result<Option<(Scene, Original)>> {
    job.restart();
    memory::release_unused();
    let Some(mut spilled) = Spilled::read(disk, file, options, job)? else {
        return Ok(None);
    };

    // The result gets a third of the memory. The caches take a little more, and the window needs the rest.
    let chosen = options
        .max_memory_megabytes
        .map(|megabytes| megabytes.saturating_mul(MEGABYTE));
    let bytes = chosen.unwrap_or(u64::MAX).min(memory::allowance().bytes) / 3;
    let affordable = (bytes / BYTES_PER_TRIANGLE).max(Allotment::MOVING.triangles);
    let most = Allotment::STAND_IN;

    let (shape, materials) = if spilled.triangles > 0 {
        let simplified =
            simplify::simplify(spilled.stream()?, |_| most.triangles.min(affordable), job)?;
        (simplified.shape, simplified.materials)
    } else {
        (
            spilled.thinned_cloud(most.points.min(4 * affordable), job)?,
            vec![None],
        )
    };

    let original = Original {
        triangles: spilled.triangles,
        points: spilled.positions,
        cause: cause.clone(),
    };
    let mut scene = spilled.scene;
    scene.place(shape, materials);
    original.mark(&mut scene);
    Ok((!scene.instances.is_empty()).then_some((scene, original)))
}

/// Simplifies a model that is in memory.
pub fn from_memory(
    prepared: &Prepared,
    stats: &Stats,
    cause: Error,
    job: &Job,
) -> Result<(Scene, Original)> {
    let Prepared { scene, pose, .. } = prepared;
    let instances: Vec<_> = scene.instance_ids().collect();
    let original = Original {
        triangles: stats.drawn_triangles,
        points: stats.drawn_points,
        cause,
    };

    let mut copy = preview::light_copy(scene, pose, &instances, Allotment::STAND_IN, job)?;
    copy.warnings = scene.warnings.clone();
    original.mark(&mut copy);
    Ok((copy, original))
}
