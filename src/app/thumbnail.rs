//! The picture and the caption of one entry of the gallery.
//!
//! A task reads the model and makes it light. The window's thread has the OpenGL context, and draws only that copy.

use std::path::Path;
use std::sync::{Arc, Mutex};

use image::RgbaImage;

use super::folder::{Entry, Survey};
use super::robot;
use crate::diagnostic::{Result, thousands};
use crate::inspect::stats::Stats;
use crate::inspect::words::counted;
use crate::job::{Job, lock};
use crate::math::Bounds;
use crate::memory::{self, Share};
use crate::picture::{self, Picture};
use crate::read::robot::robots_in_folder;
use crate::read::{self, Options};
use crate::render::{Detail, Layer, Prepared, Renderer, Stage};
use crate::scene::{ImageId, Pose, Scene};
use crate::simplify::preview;
use crate::view::{Camera, InstanceSet, Side, View};

/// In pixels: twice a tile's size in points, for screens of twice the scale.
pub const SIZE: [u32; 2] = [400, 300];

/// The textures of one model are scaled down to share this many pixels, so that uploading them is quick.
const TEXTURE_PIXELS: usize = 1 << 20;
const LEAST_TEXTURE_SIDE: u32 = 16;
const MOST_TEXTURE_SIDE: u32 = 512;
/// A folder shows the first of this many of its models that can be read.
const COVERS_TRIED: usize = 12;

/// What a task has found out about an entry.
pub struct Findings {
    pub caption: String,
    /// `None` for a folder that has no model to show.
    pub subject: Option<Subject>,
}

impl Findings {
    pub fn of(entry: &Entry, options: &Options, job: &Job) -> Result<Self> {
        if entry.is_folder {
            return Self::of_folder(&entry.path, options, job);
        }

        let subject = Subject::load(&entry.path, options, job)?;
        Ok(Self {
            caption: amount_drawn(&subject.stats),
            subject: Some(subject),
        })
    }

    fn of_folder(folder: &Path, options: &Options, job: &Job) -> Result<Self> {
        let survey = Survey::of(folder, job)?;
        let count = survey.models.len() as u64;
        let caption = match (count, survey.is_complete) {
            (0, true) => "No models".to_owned(),
            (0, false) => "Many folders".to_owned(),
            (_, true) => counted(count, "model", "models"),
            (_, false) => format!("{} or more models", thousands(count)),
        };

        let covers = robots_in_folder(folder).into_iter().chain(survey.models);
        let subject = covers
            .take(COVERS_TRIED)
            .find_map(|cover| Subject::load(&cover, options, job).ok());
        Ok(Self { caption, subject })
    }
}

fn amount_drawn(stats: &Stats) -> String {
    if stats.drawn_triangles > 0 {
        counted(stats.drawn_triangles, "triangle", "triangles")
    } else if stats.drawn_lines > 0 {
        counted(stats.drawn_lines, "line", "lines")
    } else {
        counted(stats.drawn_points, "point", "points")
    }
}

/// A model that is light enough to be drawn between two frames.
pub struct Subject {
    prepared: Arc<Prepared>,
    pictures: Vec<(ImageId, Picture)>,
    /// Those of the model itself.
    stats: Stats,
    /// What the camera is fitted to.
    framed: Bounds,
    /// A load gives its share back when it ends, and the model is held for longer.
    _share: Share<'static>,
}

impl Subject {
    fn load(path: &Path, options: &Options, job: &Job) -> Result<Self> {
        job.check()?;
        let mut scene = read::load(path, options, job)?;
        let mut pose = Pose::new(&scene, None);
        let stats = Stats::of(&scene, &pose);
        let framed = robot::bounds_without_ground(&scene, &pose, &InstanceSet::default());
        let share = memory::allowance().take(stats.buffer_bytes, job)?;

        if preview::is_of_use(&stats) {
            let instances: Vec<_> = scene.instance_ids().collect();
            scene = preview::preview(&scene, &pose, &instances, job)?;
            pose = Pose::new(&scene, None);
            memory::release_unused();
        }

        let pictures = small_pictures(&scene, job);
        job.check()?;
        Ok(Self {
            prepared: Prepared::new(Arc::new(scene), Arc::new(pose)),
            pictures,
            framed: framed.unwrap_or(stats.bounds()),
            stats,
            _share: share,
        })
    }

    /// The background is transparent, so that one picture serves both themes.
    pub fn draw(self, renderer: &mut Renderer) -> Result<RgbaImage> {
        let up = self.prepared.scene.up_axis;
        let aspect = f64::from(SIZE[0]) / f64::from(SIZE[1]);
        let view = View {
            camera: Camera::default()
                .seen_from(Side::Iso, up)
                .fitted(&self.framed, aspect),
            up,
            bounds: self.stats.bounds(),
            pixel_scale: 1.5,
            ..View::default()
        };

        let gl = renderer.gl();
        let mut stage = Stage::new(Layer::uploaded(gl, self.prepared)?);
        for (id, picture) in self.pictures {
            stage.textures.add(gl, id, picture);
        }
        let mut bytes_left = usize::MAX;
        stage.textures.upload(gl, &mut bytes_left)?;

        renderer.draw(&mut stage, &view, SIZE, Detail::Still)?;
        renderer.image()
    }
}

/// An image that cannot be decoded is left out. Opening the model says why.
fn small_pictures(scene: &Scene, job: &Job) -> Vec<(ImageId, Picture)> {
    let pixels_each = TEXTURE_PIXELS / scene.images.len().max(1);
    let side = (pixels_each.isqrt() as u32).clamp(LEAST_TEXTURE_SIDE, MOST_TEXTURE_SIDE);

    let pictures = Mutex::new(Vec::new());
    picture::decode_all(scene, job, |id, decoded| {
        if let Ok(mut picture) = decoded {
            picture.shrink_to(side);
            lock(&pictures).push((id, picture));
        }
    });
    std::mem::take(&mut lock(&pictures))
}
