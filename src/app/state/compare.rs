//! Comparing the shown model with a second file, or with the version before a reload.

use std::path::PathBuf;
use std::sync::Arc;

use glam::DVec3;

use super::{Reason, State};
use crate::app::command::Tab;
use crate::app::heat_map::HeatMap;
use crate::app::loading::{self, OpenRequest};
use crate::app::shown::Shown;
use crate::app::task::{Derived, Task, Workers};
use crate::diagnostic::Result;
use crate::inspect::diff::{self, Diff, Farthest};
use crate::inspect::measure;
use crate::inspect::words::Ruler;
use crate::job::Job;
use crate::math::Bounds;
use crate::render::Prepared;
use crate::scene::pose::Overrides;
use crate::scene::{ImageId, Node, Scene};
use crate::view::Overlay;

/// The farthest point is framed with this share of the models' radius around it, or with twice its distance.
const FRAME_MARGIN: f64 = 0.15;

/// Which of the two models is in sight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sight {
    This,
    Other,
    /// This one solid, and the other translucent.
    Both,
    /// The other one solid, and this one translucent.
    BothSwapped,
    /// This one, coloured by its distance from the other.
    Distance,
    OtherDistance,
}

impl Sight {
    fn map_index(self) -> Option<usize> {
        [Self::Distance, Self::OtherDistance]
            .iter()
            .position(|&sight| sight == self)
    }
}

pub struct Comparison {
    pub other_name: String,
    /// If so, the changes lead from the other model to the shown one. Else they lead to the other, as in `diff`.
    pub is_with_previous: bool,
    pub sight: Sight,
    /// The joints and morphs as they were set before, to be given back at the end.
    set_by_hand: Overrides,
    reading: Option<Task<Arc<Scene>>>,
    other: Option<Arc<Scene>>,
    placed: Derived<(), PlacedOther>,
    outcome: Derived<(), Outcome>,
    /// On the shown model, and on the other.
    distance_maps: [Derived<Ruler, HeatMap>; 2],
}

/// The other model in the axes and unit of the shown one.
struct PlacedOther {
    prepared: Arc<Prepared>,
    bounds: Bounds,
}

pub struct Outcome {
    pub diff: Diff,
    /// In the axes and unit of the shown model.
    pub farthest: Option<Farthest>,
}

impl PlacedOther {
    fn new(other: &Scene, shown: &Scene) -> Self {
        let root = Node {
            parent_from_node: diff::conversion(other, shown),
            ..Node::default()
        };
        let mut scene = Scene {
            is_indexed: other.is_indexed,
            ..Scene::default()
        };
        let subtree = scene.adopt(other.clone());
        scene.attach(&subtree, root);

        // It is drawn with the textures of the shown model, so it keeps only the maps whose images that has too.
        let in_shown = |image: ImageId| {
            let found = other.images[image].found.as_ref()?;
            let mut images = shown.images.iter().map(|image| image.found.as_ref());
            images.position(|own| own.is_some_and(|own| own.data == found.data))
        };
        for material in &mut scene.materials {
            material.maps.retain_mut(|map| {
                in_shown(map.image)
                    .inspect(|&index| map.image = ImageId(index as u32))
                    .is_some()
            });
        }
        scene.images = shown.images.clone();

        let prepared = Prepared::at_rest(scene);
        let instances: Vec<_> = prepared.scene.instance_ids().collect();
        Self {
            bounds: measure::bounds(&prepared.scene, &prepared.pose, &instances),
            prepared,
        }
    }
}

impl Outcome {
    fn new(old: &Scene, new: &Scene, shown: &Scene, job: &Job) -> Result<Self> {
        let diff = Diff::new(old, new, job)?;
        let shown_from_old = diff::conversion(old, shown);
        let farthest = diff.farthest.map(|farthest| Farthest {
            distance: shown_from_old
                .transform_vector3(DVec3::X * farthest.distance)
                .length(),
            point: shown_from_old.transform_point3(farthest.point),
        });
        Ok(Self { diff, farthest })
    }
}

impl Comparison {
    fn new(other_name: String, sight: Sight) -> Self {
        Self {
            other_name,
            is_with_previous: false,
            sight,
            set_by_hand: Overrides::new(),
            reading: None,
            other: None,
            placed: Derived::default(),
            outcome: Derived::default(),
            distance_maps: Default::default(),
        }
    }

    pub fn outcome(&self) -> Option<&Result<Outcome>> {
        self.outcome.outcome(&())
    }

    pub fn farthest(&self) -> Option<Farthest> {
        self.outcome.get(&())?.farthest
    }

    /// How far reading or comparing has come, while that is under way.
    pub fn progress(&self) -> Option<f32> {
        self.reading
            .as_ref()
            .map(Task::fraction)
            .or(self.outcome.progress())
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    /// The map that is in sight.
    pub fn distance_map(&self) -> Option<&HeatMap> {
        self.distance_maps[self.sight.map_index()?].latest()
    }

    /// `None` if no map is to be in sight, and else its outcome so far.
    pub fn distance_map_outcome(&self, ruler: Ruler) -> Option<Option<&Result<HeatMap>>> {
        Some(self.distance_maps[self.sight.map_index()?].outcome(&ruler))
    }

    fn work(&mut self, shown: &Arc<Scene>, ruler: Ruler, workers: &Workers) {
        let Some(other) = &self.other else { return };
        let both = || (shown.clone(), other.clone());

        self.placed.update((), || {
            let (shown, other) = both();
            workers.start(move |_| Ok(PlacedOther::new(&other, &shown)))
        });

        let is_other_old = self.is_with_previous;
        self.outcome.update((), || {
            let (shown, other) = both();
            workers.start(move |job| match is_other_old {
                true => Outcome::new(&other, &shown, &shown, job),
                false => Outcome::new(&shown, &other, &shown, job),
            })
        });

        if let Some(index) = self.sight.map_index()
            && let Some((placed, outcome)) = self.placed.get(&()).zip(self.outcome.get(&()))
        {
            let farthest = outcome.farthest.map_or(0.0, |farthest| farthest.distance);
            self.distance_maps[index].update(ruler, || {
                let mut models = [shown.clone(), placed.prepared.scene.clone()];
                models.rotate_left(index);
                let [colored, reference] = models;
                workers.start(move |job| {
                    HeatMap::of_distance(&colored, &reference, farthest, ruler, job)
                })
            });
        }
    }
}

impl State {
    pub(super) fn compare_with_files(&mut self, files: Vec<PathBuf>) {
        let source = OpenRequest {
            files,
            options: self.options.clone(),
        };
        let name = source.name();
        let package_folders = self.settings.package_folders.clone();
        let reading = self.workers.start(move |job| {
            let loaded = loading::load(source, &package_folders, Arc::default(), job)?;
            Ok(loaded.prepared.scene.clone())
        });

        self.begin_comparison(Comparison {
            reading: Some(reading),
            ..Comparison::new(name, Sight::Both)
        });
    }

    pub(super) fn compare_with_previous(&mut self) {
        self.begin_comparison(Comparison {
            is_with_previous: true,
            other: self.previous_version.clone(),
            ..Comparison::new("The version before".to_owned(), Sight::Distance)
        });
    }

    /// Models are compared at rest.
    fn begin_comparison(&mut self, mut comparison: Comparison) {
        comparison.set_by_hand = match (self.comparison.take(), &self.shown) {
            (Some(earlier), _) => earlier.set_by_hand,
            (None, Some(shown)) => shown.pose.overrides.clone(),
            (None, None) => Overrides::new(),
        };
        self.return_to_rest();
        self.print.shows_thickness = false;
        self.comparison = Some(comparison);
        self.open_tab(Tab::Compare);
    }

    pub(super) fn end_comparison(&mut self) {
        if self.tab == Tab::Compare {
            self.tab = Tab::default();
        }
        let Some(comparison) = self.comparison.take() else {
            return;
        };

        if self.playback.bounds.is_none() && !self.is_posed() {
            self.return_to_rest();
            if !comparison.set_by_hand.is_empty() {
                self.pose_by_hand(comparison.set_by_hand);
            }
        }
    }

    pub(super) fn set_sight(&mut self, sight: Sight) {
        if let Some(comparison) = &mut self.comparison {
            comparison.sight = sight;
            self.print.shows_thickness &= sight == Sight::This;
        }
    }

    pub(super) fn show_farthest(&mut self) {
        if let Some(farthest) = self.comparison.as_ref().and_then(Comparison::farthest) {
            let margin = (self.view.bounds.radius() * FRAME_MARGIN).max(2.0 * farthest.distance);
            self.frame(&Bounds::around([farthest.point]).grown(margin));
        }
    }

    /// A comparison outlasts a reload and is made again. Another model ends it.
    pub(super) fn carry_over_comparison(&mut self, before: Option<&Shown>, reason: Reason) {
        let Some(before) = before else {
            self.previous_version = None;
            self.comparison = None;
            return;
        };
        if reason != Reason::Adjusted {
            self.previous_version = Some(before.scene().clone());
        }

        let Some(shown) = &self.shown else { return };

        // A robot's visuals cannot be compared with the collision shapes of its earlier version.
        let geometry = |shown: &Shown| shown.loaded.source.options.robot.geometry;
        if geometry(before) != geometry(shown) {
            self.previous_version = None;
            return self.end_comparison();
        }

        if let Some(comparison) = &mut self.comparison {
            let count = |shown: &Shown| shown.scene().animation.parameters.len();
            if count(before) != count(shown) {
                comparison.set_by_hand.clear();
            }

            comparison.placed = Derived::default();
            comparison.outcome = Derived::default();
            comparison.distance_maps = Default::default();
            if comparison.is_with_previous {
                comparison.other = self.previous_version.clone();
            }
        }
    }

    pub(super) fn follow_comparison(&mut self) {
        let ruler = self.ruler();
        if let (Some(comparison), Some(shown)) = (&mut self.comparison, &self.shown) {
            match comparison.reading.as_ref().and_then(Task::poll) {
                Some(Ok(other)) => {
                    comparison.reading = None;
                    comparison.other = Some(other);
                }
                Some(Err(error)) => {
                    self.end_comparison();
                    return self.fail(error);
                }
                None => {}
            }
            comparison.work(shown.scene(), ruler, &self.workers);
        }

        // The camera clips whatever lies outside the view's bounds.
        if let Some((placed, _)) = self.placed_other()
            && !self.view.bounds.contains(&placed.bounds)
        {
            self.set_bounds(self.view.bounds.union(placed.bounds));
            self.stay_fitted();
        }

        let sight = self.placed_other().map(|(_, sight)| sight);
        self.keep_overlay(Overlay::Other, self.other_in_place().is_some());
        self.keep_overlay(Overlay::OtherHeat, sight == Some(Sight::OtherDistance));
        self.keep_overlay(
            Overlay::Ghost,
            matches!(sight, Some(Sight::Both | Sight::BothSwapped)),
        );
    }

    fn placed_other(&self) -> Option<(&PlacedOther, Sight)> {
        let comparison = self.comparison.as_ref()?;
        Some((comparison.placed.get(&())?, comparison.sight))
    }

    /// The other model, if it is drawn in place of the shown one.
    pub(super) fn other_in_place(&self) -> Option<&Arc<Prepared>> {
        let (placed, sight) = self.placed_other()?;
        matches!(
            sight,
            Sight::Other | Sight::BothSwapped | Sight::OtherDistance
        )
        .then_some(&placed.prepared)
    }

    pub(super) fn comparison_overlays(&self) -> Vec<(Overlay, &Arc<Prepared>)> {
        let Some(((placed, sight), shown)) = self.placed_other().zip(self.shown.as_ref()) else {
            return Vec::new();
        };

        // The other model stays on the GPU while it is out of sight, so that flipping between the two is immediate.
        let other = &placed.prepared;
        match sight {
            Sight::Both => vec![(Overlay::Ghost, other)],
            Sight::BothSwapped => vec![
                (Overlay::Other, other),
                (Overlay::Ghost, &shown.loaded.prepared),
            ],
            Sight::OtherDistance
                if let Some(map) = self.comparison.as_ref().and_then(Comparison::distance_map) =>
            {
                vec![(Overlay::Other, other), (Overlay::OtherHeat, &map.prepared)]
            }
            _ => vec![(Overlay::Other, other)],
        }
    }
}
