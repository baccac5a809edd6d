//! The model in the window, with its pose and all that is worked out about it in the background.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use image::RgbaImage;

use super::command::Frame;
use super::loading::Loaded;
use super::task::{Derived, Task, Workers};
use crate::diagnostic::{Error, Result};
use crate::inspect::health::Report;
use crate::inspect::measure;
use crate::inspect::stats::Stats;
use crate::inspect::words::Ruler;
use crate::math::Bounds;
use crate::picture::{self, Picture};
use crate::render::Prepared;
use crate::scene::animation::Moment;
use crate::scene::{ImageId, InstanceId, Pose, Scene};
use crate::simplify::preview;
use crate::view::{InstanceSet, Overlay, View};

/// A frame that takes longer makes a drag feel heavy.
const SLOW_FRAME_SECONDS: f64 = 0.04;
/// A larger model is checked only when the report is asked for, since that takes about 100 bytes a triangle.
const TRIANGLES_CHECKED_UNASKED: u64 = 3_000_000;
const THUMBNAIL_SIDE: u32 = 96;

#[derive(Clone, Copy, Debug)]
pub struct Measures {
    pub bounds: Bounds,
    pub area: f64,
    pub volume: Option<f64>,
    /// Whether the health report was there to tell the volume.
    is_checked: bool,
}

pub struct Preview {
    pub prepared: Arc<Prepared>,
    pub triangles: u64,
}

type Decoded = (ImageId, Result<(Picture, RgbaImage)>);

/// The instances, their moment, and whether the health report was there to tell a volume.
type Measured = (InstanceSet, Option<Moment>, bool);

pub struct Shown {
    pub loaded: Loaded,
    pub pose: Arc<Pose>,
    /// The counts before the last change on disk.
    pub earlier_stats: Option<Stats>,
    /// The last frame at full detail.
    pub frame: Option<Frame>,
    pub thumbnails: BTreeMap<ImageId, Result<Arc<RgbaImage>>>,
    /// Decoded, for the GPU to take.
    pub pictures: Vec<(ImageId, Picture)>,
    decoding: (Task<()>, Receiver<Decoded>),
    health: Derived<(), Arc<Report>>,
    whole: Derived<Measured, Measures>,
    selection: Derived<Measured, Measures>,
    preview: Derived<(InstanceSet, Option<Moment>), Preview>,
    /// By `slot_of`.
    overlays: [Derived<Overlay, Arc<Prepared>>; 4],
}

impl Shown {
    pub fn new(loaded: Loaded, workers: &Workers) -> Self {
        let (scene, its_workers, (sender, decoded)) = (
            loaded.prepared.scene.clone(),
            workers.clone(),
            mpsc::channel(),
        );
        let decoding = workers.start(move |job| {
            picture::decode_all(&scene, job, |id, picture| {
                let with_thumbnail = |picture: Picture| {
                    let thumbnail = picture.thumbnail(THUMBNAIL_SIDE);
                    (picture, thumbnail)
                };
                _ = sender.send((id, picture.map(with_thumbnail)));
                its_workers.wake();
            });
            Ok(())
        });
        Self {
            pose: loaded.prepared.pose.clone(),
            loaded,
            earlier_stats: None,
            frame: None,
            thumbnails: BTreeMap::new(),
            pictures: Vec::new(),
            decoding: (decoding, decoded),
            health: Derived::default(),
            whole: Derived::default(),
            selection: Derived::default(),
            preview: Derived::default(),
            overlays: Default::default(),
        }
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.loaded.prepared.scene
    }

    /// Takes in the images that are decoded by now, and returns why some could not be.
    pub fn collect_pictures(&mut self) -> Vec<Error> {
        let mut failures = Vec::new();
        for (id, decoded) in self.decoding.1.try_iter() {
            let thumbnail = decoded.map(|(picture, thumbnail)| {
                self.pictures.push((id, picture));
                Arc::new(thumbnail)
            });
            self.thumbnails.insert(
                id,
                thumbnail.inspect_err(|cause| failures.push(cause.clone())),
            );
        }
        failures
    }

    pub fn images_left(&self) -> usize {
        self.scene()
            .images
            .iter()
            .filter(|image| image.found.is_some())
            .count()
            - self.thumbnails.len()
    }

    pub fn damaged_images(&self) -> impl Iterator<Item = &Error> {
        self.thumbnails
            .values()
            .filter_map(|thumbnail| thumbnail.as_ref().err())
    }

    pub fn health_failure(&self) -> Option<&Error> {
        self.health.outcome(&())?.as_ref().err()
    }

    /// The volume of the model or the selection, or why there is none.
    pub fn volume_text(&self, measures: &Measures, ruler: Ruler) -> String {
        let unknown = match self.health() {
            None => "see Health",
            Some(_) if !measures.is_checked => "…",
            Some(_) => "not watertight",
        };
        measures
            .volume
            .map_or_else(|| unknown.to_owned(), |volume| ruler.show(volume, 3))
    }

    pub fn missing_images(&self) -> impl Iterator<Item = &str> {
        self.scene()
            .images
            .iter()
            .filter(|image| image.found.is_none())
            .map(|image| image.written.as_str())
    }

    pub fn health(&self) -> Option<&Report> {
        self.health.get(&()).map(|report| &**report)
    }

    pub fn measures(&self) -> Measures {
        let stats = &self.loaded.stats;
        self.whole.latest().copied().unwrap_or(Measures {
            bounds: stats.bounds(),
            area: stats.area,
            volume: None,
            is_checked: false,
        })
    }

    pub fn selection_measures(&self) -> Option<&Measures> {
        self.selection.latest()
    }

    pub fn is_slow(&self) -> bool {
        preview::is_of_use(&self.loaded.stats)
            && self
                .frame
                .is_some_and(|frame| frame.seconds > SLOW_FRAME_SECONDS)
    }

    pub fn preview(&self, view: &View) -> Option<&Preview> {
        self.preview.get(&(view.hidden.clone(), self.pose.moment))
    }

    /// The scene that shows an overlay; for smoothing, the last one until that for a new angle is ready.
    pub fn overlay(&self, overlay: Overlay) -> Option<&Arc<Prepared>> {
        self.overlays[slot_of(overlay)?].latest()
    }

    /// Starts the work that the view needs and has not got.
    pub fn work(
        &mut self,
        view: &View,
        wants_preview: bool,
        wants_health: bool,
        workers: &Workers,
    ) {
        let inputs = (self.scene().clone(), self.pose.clone());
        for (slot, overlay) in view
            .overlays
            .iter()
            .filter_map(|&overlay| Some((slot_of(overlay)?, overlay)))
        {
            let (scene, pose) = inputs.clone();
            self.overlays[slot].update(overlay, || {
                workers.start(move |_| Ok(Prepared::at_rest(overlay.derive(&scene, &pose))))
            });
        }
        let wants_preview = wants_preview && self.is_slow();
        let preview_key = (view.hidden.clone(), self.pose.moment);
        if wants_preview {
            let ((scene, pose), view) = (inputs.clone(), view.clone());
            self.preview.update(preview_key.clone(), || {
                workers.start(move |job| {
                    let prepared = Prepared::at_rest(preview::preview(
                        &scene,
                        &pose,
                        &view.shown(&scene),
                        job,
                    )?);
                    Ok(Preview {
                        triangles: Stats::of(&prepared.scene, &prepared.pose).drawn_triangles,
                        prepared,
                    })
                })
            });
        }
        // The picture comes first.
        let is_calm = self.frame.is_some()
            && self.images_left() == 0
            && (!wants_preview || self.preview.outcome(&preview_key).is_some());
        if wants_health || is_calm && self.loaded.stats.triangles <= TRIANGLES_CHECKED_UNASKED {
            let scene = inputs.0.clone();
            self.health.update((), || {
                workers.start(move |job| Report::new(&scene, job).map(Arc::new))
            });
        }
        let report = self.health.get(&());
        let measure = |derived: &mut Derived<Measured, Measures>, chosen: InstanceSet| {
            let ((scene, pose), report) = (inputs.clone(), report.cloned());
            derived.update((chosen.clone(), pose.moment, report.is_some()), || {
                workers.start(move |_| {
                    let ids: Vec<InstanceId> = if chosen.is_empty() {
                        scene.instance_ids().collect()
                    } else {
                        chosen.iter().collect()
                    };
                    Ok(Measures {
                        bounds: measure::bounds(&scene, &pose, &ids),
                        area: measure::area(&scene, &pose, &ids),
                        is_checked: report.is_some(),
                        volume: report.and_then(|report| report.volume(&scene, &pose, &ids)),
                    })
                })
            });
        };
        if report.is_some() || self.pose.moment.is_some() {
            measure(&mut self.whole, InstanceSet::default());
        }
        if view.selected.is_empty() {
            self.selection = Derived::default();
        } else {
            measure(&mut self.selection, view.selected.clone());
        }
    }
}

/// Those that take long enough to be made in the background.
fn slot_of(overlay: Overlay) -> Option<usize> {
    match overlay {
        Overlay::Edges => Some(0),
        Overlay::NormalLines => Some(1),
        Overlay::Seams => Some(2),
        Overlay::Smoothed(_) => Some(3),
        Overlay::Skeleton | Overlay::Picked | Overlay::Flagged => None,
    }
}
