//! What differs between two models: how far apart their surfaces lie, and which named things have changed.

mod clips;
pub mod distance_map;
mod hausdorff;
mod materials;
mod nodes;
mod robots;
mod surface;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use glam::DAffine3;
use rayon::prelude::*;

use super::near::NOISE_SHARE;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::math::Bounds;
use crate::memory;
use crate::scene::Scene;
pub use hausdorff::Farthest;
use hausdorff::Interest;
use surface::Surface;
use surface::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    Node,
    Material,
    Clip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Added,
    Removed,
    Changed,
}

impl What {
    /// Its name in JSON, which never changes.
    pub fn id(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::Material => "material",
            Self::Clip => "clip",
        }
    }
}

impl How {
    /// Its name in JSON, which never changes.
    pub fn id(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Added => "Added",
            Self::Removed => "Removed",
            Self::Changed => "Changed",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub what: What,
    pub name: String,
    pub how: How,
    /// What about it has changed, in a word or two each.
    pub details: Vec<String>,
}

impl Change {
    pub fn shown_name(&self) -> &str {
        if self.name.is_empty() {
            "(no name)"
        } else {
            &self.name
        }
    }
}

/// Lengths and points are in the old model's axes and unit.
#[derive(Debug)]
pub struct Diff {
    /// The point of either surface that is farthest from the other. `None` if they are within rounding noise.
    pub farthest: Option<Farthest>,
    pub old_bounds: Bounds,
    pub new_bounds: Bounds,
    /// Nodes, materials and clips, each by name.
    pub changes: Vec<Change>,
}

/// The two models.
struct Pair<'a> {
    old: Version<'a>,
    new: Version<'a>,
    /// Around both.
    bounds: Bounds,
    /// A shorter distance is no difference.
    noise: f64,
    compares_materials: bool,
    job: &'a Job,
}

impl Diff {
    pub fn new(old: &Scene, new: &Scene, job: &Job) -> Result<Self> {
        Self::of(old, new, true, job)
    }

    /// For models whose materials could not be read.
    pub fn without_materials(old: &Scene, new: &Scene, job: &Job) -> Result<Self> {
        Self::of(old, new, false, job)
    }

    fn of(old: &Scene, new: &Scene, compares_materials: bool, job: &Job) -> Result<Self> {
        let mut pair = Pair {
            new: Version::new(new, conversion(new, old)),
            old: Version::new(old, DAffine3::IDENTITY),
            bounds: Bounds::EMPTY,
            noise: 0.0,
            compares_materials,
            job,
        };
        let old_bounds = pair.old.whole().bounds;
        let new_bounds = pair.new.whole().bounds;
        pair.bounds = old_bounds.union(new_bounds);
        pair.noise = 2.0 * old_bounds.radius().max(new_bounds.radius()) * NOISE_SHARE;

        let old_surface = pair.old.whole();
        let new_surface = pair.new.whole();
        let bytes = old_surface.tree_bytes() + new_surface.tree_bytes();
        let _share = memory::allowance().take(bytes, job)?;
        let farthest = pair.farthest(&old_surface, &new_surface, f64::INFINITY)?;

        let mut changes = nodes::changes(&pair, farthest.is_some())?;
        if compares_materials {
            changes.extend(materials::changes(&pair)?);
        }
        changes.extend(clips::changes(&pair)?);

        Ok(Self {
            farthest,
            old_bounds,
            new_bounds,
            changes,
        })
    }

    pub fn distance(&self) -> f64 {
        self.farthest.map_or(0.0, |farthest| farthest.distance)
    }

    pub fn is_same(&self) -> bool {
        self.farthest.is_none() && self.changes.is_empty()
    }
}

/// Takes one model into the axes and unit of another. Unless both declare an axis it is not turned, and so for the unit.
pub fn conversion(from: &Scene, to: &Scene) -> DAffine3 {
    let converted = from.converted_to(to);
    if to.declares_up_axis {
        return converted;
    }
    DAffine3::from_scale(glam::DVec3::splat(converted.matrix3.x_axis.length()))
}

impl Pair<'_> {
    /// `None` if the surfaces are within the noise. Beyond `enough`, any point that far off will do.
    fn farthest(&self, old: &Surface, new: &Surface, enough: f64) -> Result<Option<Farthest>> {
        if old.is_copy_of(new) {
            return Ok(None);
        }

        let (old, new) = rayon::join(|| old.tree(), || new.tree());
        let interest = Interest {
            least: self.noise.max(f64::MIN_POSITIVE),
            enough,
        };
        let farthest = hausdorff::between(&old, &new, interest, self.job)?;
        Ok((farthest.distance > self.noise).then_some(farthest))
    }

    /// Some traits are kept only by some formats, and losing them in a conversion is no change.
    fn has_one_format(&self) -> bool {
        self.old.scene.format == self.new.scene.format
    }
}

/// Matches things by name. `differences` says how two of one name differ.
fn match_by_name<T: Sync>(
    what: What,
    old: &BTreeMap<&str, T>,
    new: &BTreeMap<&str, T>,
    differences: impl Fn(&T, &T) -> Result<Vec<String>> + Sync,
) -> Result<Vec<Change>> {
    let names: BTreeSet<&str> = old.keys().chain(new.keys()).copied().collect();

    let change_of = |name: &str| {
        let (how, details) = match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) => (How::Changed, differences(old, new)?),
            (Some(_), None) => (How::Removed, Vec::new()),
            (None, _) => (How::Added, Vec::new()),
        };
        let is_change = how != How::Changed || !details.is_empty();
        Ok(is_change.then(|| Change {
            what,
            name: name.to_owned(),
            how,
            details,
        }))
    };
    let changes: Vec<Option<Change>> = names
        .into_par_iter()
        .map(change_of)
        .collect::<Result<_>>()?;
    Ok(changes.into_iter().flatten().collect())
}

/// The names of the traits that differ.
fn differing<const N: usize>(traits: [(&str, bool); N]) -> Vec<String> {
    let different = traits.into_iter().filter(|(_, differs)| *differs);
    different.map(|(name, _)| name.to_owned()).collect()
}
