//! The ways in which a layer is drawn.

use glam::Vec4;

use crate::view::{Overlay, View};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Model,
    /// In one sRGB colour with alpha, unlit.
    Overlay {
        color: Vec4,
        point_size: f32,
        shows_through: bool,
    },
}

impl Style {
    pub fn of(overlay: Overlay, view: &View) -> Self {
        let on_faces = |color: [f32; 4], point_size: f32| Self::Overlay {
            color: color.into(),
            point_size,
            shows_through: false,
        };
        let on_top = |color: [f32; 4], point_size: f32| Self::Overlay {
            color: color.into(),
            point_size,
            shows_through: true,
        };

        match overlay {
            Overlay::Smoothed(_) | Overlay::Simplified | Overlay::Heat => Self::Model,
            Overlay::Edges => on_faces([0.05, 0.06, 0.08, 0.7], 1.0),
            Overlay::NormalLines => on_faces([0.15, 0.65, 1.0, 0.95], 1.0),
            Overlay::Seams => on_faces([1.0, 0.15, 0.65, 0.99], view.point_size + 3.0),
            Overlay::Skeleton => on_top([0.2, 1.0, 0.5, 0.99], 6.0),
            Overlay::Picked => on_top([1.0, 1.0, 1.0, 0.99], 5.0),
            Overlay::Flagged => on_top([1.0, 0.2, 0.25, 0.99], 6.0),
        }
    }
}

/// Which parts of a layer are drawn, and what they leave in the target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Solid,
    /// From far to near, blended.
    Translucent,
    /// The depth of solid triangles, from both sides.
    Shadow,
    /// What is solid and lit, as surfaces to be lit later.
    Surfaces,
    /// What is solid and not lit.
    Unlit,
    /// In each pixel, the farthest translucent fragment that lies before a depth. The first depth is that of the solids.
    Peel {
        is_first: bool,
    },
    /// All translucent fragments that are left before that depth.
    Unpeeled,
    /// The normals of solid faces.
    Faces,
    /// Wherever the selected instances are.
    Selection,
}

impl Phase {
    pub fn is_translucent(self) -> bool {
        matches!(self, Self::Translucent | Self::Peel { .. } | Self::Unpeeled)
    }

    /// Whether the material matters beyond its alpha.
    pub fn has_color(self) -> bool {
        !matches!(self, Self::Shadow | Self::Faces | Self::Selection)
    }
}

/// One of several equal parts of some drawing, so that no single call takes long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    pub index: usize,
    pub count: usize,
}

impl Slice {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| Self { index, count })
    }

    pub fn is_first(self) -> bool {
        self.index == 0
    }

    /// Its share of `0..total`.
    pub fn of(self, total: usize) -> std::ops::Range<usize> {
        total * self.index / self.count..total * (self.index + 1) / self.count
    }
}
