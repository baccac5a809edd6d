//! The model in the window, with its pose and all that is worked out about it in the background.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use image::RgbaImage;

use super::command::FrameStats;
use super::heat_map::{HeatMap, Quantity};
use super::loading::Loaded;
use super::origin_marker::OriginMarker;
use super::print_check::PrintCheck;
use super::robot::{self, RobotFault};
use super::task::{Derived, Task, Workers};
use super::uv_layout::{self, UvLayout};
use crate::diagnostic::{Error, Result, Warning};
use crate::inspect::health::Report;
use crate::inspect::measure;
use crate::inspect::stats::{FileCounts, Stats};
use crate::inspect::words::Ruler;
use crate::job::Job;
use crate::math::Bounds;
use crate::picture::{self, Picture};
use crate::render::Prepared;
use crate::scene::pose::Revision;
use crate::scene::robot::Robot;
use crate::scene::{Image, ImageId, InstanceId, Pose, Scene};
use crate::simplify::{self, preview};
use crate::view::{InstanceSet, Overlay, View};

/// A frame that takes longer makes a drag feel heavy.
const SLOW_FRAME_SECONDS: f64 = 0.04;
/// A larger model is checked only when the report is asked for, since that takes about 100 bytes a triangle.
const TRIANGLES_CHECKED_UNASKED: u64 = 3_000_000;
const THUMBNAIL_SIDE: u32 = 96;
/// The number of overlays that have a slot in [`slot_of`].
const OVERLAY_SLOTS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Measures {
    pub bounds: Bounds,
    pub area: f64,
    pub volume: Option<f64>,
    /// Whether the health report, which the volume needs, was ready.
    is_checked: bool,
}

impl Measures {
    fn of(scene: &Scene, pose: &Pose, ids: &[InstanceId], report: Option<&Report>) -> Self {
        Self {
            bounds: measure::bounds(scene, pose, ids),
            area: measure::area(scene, pose, ids),
            volume: report.and_then(|report| report.volume(scene, pose, ids)),
            is_checked: report.is_some(),
        }
    }
}

/// What [`Measures`] depend on.
#[derive(PartialEq)]
struct MeasuresKey {
    instances: InstanceSet,
    pose: Revision,
    is_checked: bool,
}

/// The simplified copy that is drawn while the camera moves.
pub struct Preview {
    pub prepared: Arc<Prepared>,
    pub triangles: u64,
    pub points: u64,
}

impl Preview {
    fn build(scene: &Scene, pose: &Pose, view: &View, job: &Job) -> Result<Self> {
        let simplified = preview::preview(scene, pose, &view.shown(scene), job)?;
        let prepared = Prepared::at_rest(simplified);
        let stats = Stats::of(&prepared.scene, &prepared.pose);
        Ok(Self {
            prepared,
            triangles: stats.drawn_triangles,
            points: stats.drawn_points,
        })
    }
}

/// The model as the user is simplifying it.
pub struct SimplifiedCopy {
    pub prepared: Arc<Prepared>,
    pub triangles: u64,
    /// How far it lies from the model at most.
    pub deviation: f64,
}

impl SimplifiedCopy {
    fn build(scene: &Scene, target: u64, job: &Job) -> Result<Self> {
        let prepared = Prepared::at_rest(simplify::collapse(scene, target, job)?);

        Ok(Self {
            triangles: Stats::of(&prepared.scene, &prepared.pose).drawn_triangles,
            deviation: simplify::deviation(scene, &prepared.scene),
            prepared,
        })
    }
}

/// What a [`Preview`] depends on.
#[derive(PartialEq)]
struct PreviewKey {
    hidden: InstanceSet,
    pose: Revision,
}

struct DecodedImage {
    picture: Picture,
    thumbnail: RgbaImage,
    warning: Option<Warning>,
}

fn unreadable(image: &Image, cause: &Error) -> Error {
    let path = image
        .found
        .as_ref()
        .map_or(&image.written, |found| &found.path);
    Error::new(
        cause.kind(),
        format!("image cannot be read: {}", cause.message()),
    )
    .in_file(path)
}

/// Decodes a scene's images in the background.
struct ImageDecoding {
    /// Dropping the task cancels the work.
    _task: Task<()>,
    results: Receiver<(ImageId, Result<DecodedImage>)>,
}

impl ImageDecoding {
    fn start(scene: Arc<Scene>, workers: &Workers) -> Self {
        let (sender, results) = mpsc::channel();
        let waker = workers.clone();

        let task = workers.start(move |job| {
            picture::decode_all(&scene, job, |id, picture| {
                let warning = picture::warning_for(&scene, id, &picture);
                let decoded = match picture {
                    Ok(picture) => Ok(DecodedImage {
                        thumbnail: picture.thumbnail(THUMBNAIL_SIDE),
                        picture,
                        warning,
                    }),
                    Err(cause) => Err(unreadable(&scene.images[id], &cause)),
                };
                _ = sender.send((id, decoded));
                waker.wake();
            });
            Ok(())
        });
        Self {
            _task: task,
            results,
        }
    }
}

pub struct Shown {
    pub loaded: Loaded,
    pub pose: Arc<Pose>,
    /// The counts before the last change on disk.
    pub earlier_stats: Option<Stats>,
    /// The last frame at full detail.
    pub frame: Option<FrameStats>,
    /// Whether only the simplified copy is ever drawn.
    pub is_too_heavy: bool,
    pub thumbnails: BTreeMap<ImageId, Result<Arc<RgbaImage>>>,
    pub texture_bytes: BTreeMap<ImageId, u64>,
    /// Empty unless several files are open.
    pub file_counts: Vec<FileCounts>,
    /// Decoded images that wait for their upload.
    pub pictures: Vec<(ImageId, Picture)>,
    /// What decoding has found in the images that can be used.
    pub image_warnings: Vec<Warning>,
    pub print: PrintCheck,
    pub origin_marker: OriginMarker,
    decoding: ImageDecoding,
    health: Derived<(), Arc<Report>>,
    robot_faults: Derived<(), Vec<RobotFault>>,
    whole: Derived<MeasuresKey, Measures>,
    selection: Derived<MeasuresKey, Measures>,
    preview: Derived<PreviewKey, Preview>,
    /// By the share of the triangles that it keeps.
    simplified: Derived<f64, SimplifiedCopy>,
    heat_map: Derived<Quantity, HeatMap>,
    /// By the selection and the texcoord set.
    uv_layout: Derived<(InstanceSet, usize), Arc<UvLayout>>,
    /// Indexed by [`slot_of`].
    overlays: [Derived<Overlay, Arc<Prepared>>; OVERLAY_SLOTS],
}

impl Shown {
    pub fn new(loaded: Loaded, workers: &Workers) -> Self {
        let decoding = ImageDecoding::start(loaded.prepared.scene.clone(), workers);
        Self {
            pose: loaded.prepared.pose.clone(),
            texture_bytes: picture::texture_bytes(&loaded.prepared.scene),
            file_counts: FileCounts::of_each(&loaded.prepared.scene),
            loaded,
            earlier_stats: None,
            frame: None,
            is_too_heavy: false,
            thumbnails: BTreeMap::new(),
            pictures: Vec::new(),
            image_warnings: Vec::new(),
            decoding,
            print: PrintCheck::default(),
            origin_marker: OriginMarker::default(),
            health: Derived::default(),
            robot_faults: Derived::default(),
            whole: Derived::default(),
            selection: Derived::default(),
            preview: Derived::default(),
            simplified: Derived::default(),
            heat_map: Derived::default(),
            uv_layout: Derived::default(),
            overlays: Default::default(),
        }
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.loaded.prepared.scene
    }

    pub fn robot(&self) -> Option<&Robot> {
        self.scene().robot.as_ref()
    }

    /// `None` until the Health tab has asked for them and they are ready.
    pub fn robot_faults(&self) -> Option<&[RobotFault]> {
        self.robot_faults.latest().map(Vec::as_slice)
    }

    pub fn update_robot_faults(&mut self, workers: &Workers) {
        let scene = self.scene().clone();
        let source = &self.loaded.source;
        self.robot_faults.update((), || {
            let source = source.clone();
            workers.start(move |job| Ok(robot::faults(&scene, source, job)))
        });
    }

    /// Takes in the images that are decoded by now, and returns why some could not be.
    pub fn collect_pictures(&mut self) -> Vec<Error> {
        let mut failures = Vec::new();
        for (id, decoded) in self.decoding.results.try_iter() {
            match decoded {
                Ok(DecodedImage {
                    picture,
                    thumbnail,
                    warning,
                }) => {
                    self.image_warnings.extend(warning);
                    self.pictures.push((id, picture));
                    self.thumbnails.insert(id, Ok(Arc::new(thumbnail)));
                }
                Err(cause) => {
                    failures.push(cause.clone());
                    self.thumbnails.insert(id, Err(cause));
                }
            }
        }
        failures
    }

    /// How many images are still being decoded.
    pub fn images_left(&self) -> usize {
        let images = self.scene().images.iter();
        let found = images.filter(|image| image.found.is_some()).count();
        found - self.thumbnails.len()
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
        if let Some(volume) = measures.volume {
            return ruler.show(volume, 3);
        }

        let reason = match self.health() {
            _ if measures.area == 0.0 => "no faces",
            None => "see Health",
            Some(_) if !measures.is_checked => "…",
            Some(_) => "not watertight",
        };
        reason.to_owned()
    }

    pub fn missing_images(&self) -> impl Iterator<Item = &str> {
        self.scene()
            .images
            .iter()
            .filter(|image| image.found.is_none())
            .map(|image| image.written.as_str())
    }

    /// With the findings of the check for printing, once that has been made.
    pub fn health(&self) -> Option<&Report> {
        let report = self.print.report().or(self.health.get(&()))?;
        Some(report)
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

    /// Whether the model draws slowly, and a simplified copy would help.
    pub fn is_slow(&self) -> bool {
        preview::is_of_use(&self.loaded.stats)
            && self
                .frame
                .is_some_and(|frame| frame.seconds > SLOW_FRAME_SECONDS)
    }

    pub fn preview(&self, view: &View) -> Option<&Preview> {
        self.preview.get(&self.preview_key(view))
    }

    fn preview_key(&self, view: &View) -> PreviewKey {
        PreviewKey {
            hidden: view.hidden.clone(),
            pose: self.pose.revision,
        }
    }

    /// The scene that shows an overlay. After a change of the crease angle, the old one stays until the new is ready.
    pub fn overlay(&self, overlay: Overlay) -> Option<&Arc<Prepared>> {
        match overlay {
            Overlay::Simplified => Some(&self.simplified()?.prepared),
            _ => self.overlays[slot_of(overlay)?].latest(),
        }
    }

    /// Takes in finished background work, and starts what the view still needs.
    pub fn work(
        &mut self,
        view: &View,
        wants_preview: bool,
        wants_health: bool,
        workers: &Workers,
    ) {
        self.update_overlays(view, workers);

        let mut awaits_preview = false;
        if self.is_too_heavy || wants_preview && self.is_slow() {
            self.update_preview(view, workers);
            awaits_preview = self.preview.outcome(&self.preview_key(view)).is_none();
        }

        // A check that nobody asked for waits until the picture is complete.
        let is_idle = self.frame.is_some() && self.images_left() == 0 && !awaits_preview;
        let is_small = self.loaded.stats.triangles <= TRIANGLES_CHECKED_UNASKED;
        if wants_health || (is_idle && is_small) {
            self.update_health(workers);
        }
    }

    /// The last copy that was finished, which may be for an earlier share.
    pub fn simplified(&self) -> Option<&SimplifiedCopy> {
        self.simplified.latest()
    }

    pub fn simplified_outcome(&self, share: f64) -> Option<&Result<SimplifiedCopy>> {
        self.simplified.outcome(&share)
    }

    pub fn update_simplified(&mut self, share: Option<f64>, workers: &Workers) {
        let Some(share) = share else {
            self.simplified = Derived::default();
            return;
        };

        let scene = self.scene().clone();
        let target = (self.loaded.stats.drawn_triangles as f64 * share).ceil() as u64;
        self.simplified.update(share, || {
            workers.start(move |job| SimplifiedCopy::build(&scene, target, job))
        });
    }

    /// The last map that was finished, which may be of an earlier quantity.
    pub fn heat_map(&self) -> Option<&HeatMap> {
        self.heat_map.latest()
    }

    pub fn update_heat_map(&mut self, quantity: Option<Quantity>, workers: &Workers) {
        let Some(quantity) = quantity else {
            self.heat_map = Derived::default();
            return;
        };

        let scene = self.scene().clone();
        self.heat_map.update(quantity, || {
            workers.start(move |_| Ok(HeatMap::of(quantity, &scene)))
        });
    }

    pub fn uv_layout(&self) -> Option<&Arc<UvLayout>> {
        self.uv_layout.latest()
    }

    /// With nothing selected, it is that of the whole model.
    pub fn update_uv_layout(&mut self, view: &View, workers: &Workers) {
        let scene = self.scene().clone();
        let selected = view.selected.clone();
        let set = view.texcoord_set;

        self.uv_layout.update((selected.clone(), set), || {
            workers.start(move |job| {
                let instances: Vec<InstanceId> = if selected.is_empty() {
                    scene.instance_ids().collect()
                } else {
                    selected.iter().collect()
                };
                uv_layout::draw(&scene, &instances, set, job).map(Arc::new)
            })
        });
    }

    /// About how far apart the points of a cloud lie, taking them to cover half of their box.
    pub fn point_spacing(&self) -> f64 {
        let stats = &self.loaded.stats;
        let size = stats.bounds().size();
        let area = size.x * size.y + size.y * size.z + size.z * size.x;

        (area / stats.drawn_points.max(1) as f64).sqrt()
    }

    fn update_overlays(&mut self, view: &View, workers: &Workers) {
        for &overlay in &view.overlays {
            let Some(slot) = slot_of(overlay) else {
                continue;
            };
            let scene = self.scene().clone();
            let pose = self.pose.clone();
            self.overlays[slot].update(overlay, || {
                workers.start(move |_| Ok(Prepared::at_rest(overlay.derive(&scene, &pose))))
            });
        }
    }

    fn update_preview(&mut self, view: &View, workers: &Workers) {
        let key = self.preview_key(view);
        let scene = self.scene().clone();
        let pose = self.pose.clone();
        let view = view.clone();
        self.preview.update(key, || {
            workers.start(move |job| Preview::build(&scene, &pose, &view, job))
        });
    }

    fn update_health(&mut self, workers: &Workers) {
        let scene = self.scene().clone();
        self.health.update((), || {
            workers.start(move |job| Report::new(&scene, job).map(Arc::new))
        });
    }

    pub fn update_measures(&mut self, view: &View, workers: &Workers) {
        let report = self.health.get(&());

        // An empty set of instances stands for the whole model.
        let update = |measures: &mut Derived<MeasuresKey, Measures>, instances: InstanceSet| {
            let key = MeasuresKey {
                instances: instances.clone(),
                pose: self.pose.revision,
                is_checked: report.is_some(),
            };
            let scene = self.loaded.prepared.scene.clone();
            let pose = self.pose.clone();
            let report = report.cloned();

            let work = move |_: &Job| {
                let ids: Vec<InstanceId> = if instances.is_empty() {
                    scene.instance_ids().collect()
                } else {
                    instances.iter().collect()
                };
                Ok(Measures::of(&scene, &pose, &ids, report.as_deref()))
            };
            measures.update(key, || workers.start(work));
        };

        // At rest and without a report, the stats from loading already say all that is known.
        if report.is_some() || self.pose.revision != self.loaded.prepared.pose.revision {
            update(&mut self.whole, InstanceSet::default());
        }

        if view.selected.is_empty() {
            self.selection = Derived::default();
        } else {
            update(&mut self.selection, view.selected.clone());
        }
    }
}

/// Only the overlays that take long enough to be made in the background have a slot.
fn slot_of(overlay: Overlay) -> Option<usize> {
    match overlay {
        Overlay::Edges => Some(0),
        Overlay::NormalLines => Some(1),
        Overlay::Seams => Some(2),
        Overlay::Smoothed(_) => Some(3),
        _ => None,
    }
}
