//! The triangles of boxes, cylinders and the other shapes that a description gives by their size.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::RangeInclusive;

use glam::{DQuat, DVec2, DVec3};

use crate::build::{self, Draft, FaceRun};
use crate::diagnostic::Result;
use crate::math::narrow;
use crate::read::Load;
use crate::scene::source_map::Trail;
use crate::scene::{Place, Shape, SourceCounts};

/// The sides of a circle. A multiple of 4, so that the bounds are exact; a sphere's area is 0.4% short.
const SEGMENTS: i32 = 48;
const QUARTER: i32 = SEGMENTS / 4;

/// An estimate of memory, for the budget.
const BYTES_PER_CORNER: usize = 12;

/// Each is centred on its origin, and the round ones run along Z.
#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Box {
        size: DVec3,
    },
    Cylinder {
        radius: f64,
        length: f64,
    },
    Cone {
        radius: f64,
        length: f64,
    },
    /// The length leaves out the two caps.
    Capsule {
        radius: f64,
        length: f64,
    },
    Ellipsoid {
        radii: DVec3,
    },
    /// The normal has unit length.
    Plane {
        normal: DVec3,
        size: DVec2,
    },
    /// An outline in the XY plane, raised from Z = 0 and so not centred.
    Prism {
        outline: Vec<DVec2>,
        height: f64,
    },
}

#[derive(Clone, Copy)]
struct Corner {
    position: DVec3,
    normal: DVec3,
    texcoord: DVec2,
}

/// A point of the outline that is turned about Z. X is the distance from that axis, and Y the height.
#[derive(Clone, Copy)]
struct Ring {
    position: DVec2,
    normal: DVec2,
}

struct Faces {
    draft: Draft,
    line: u32,
    count: u32,
}

impl Primitive {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Box { .. } => "box",
            Self::Cylinder { .. } => "cylinder",
            Self::Cone { .. } => "cone",
            Self::Capsule { .. } => "capsule",
            Self::Ellipsoid { radii } if *radii == DVec3::splat(radii.x) => "sphere",
            Self::Ellipsoid { .. } => "ellipsoid",
            Self::Plane { .. } => "plane",
            Self::Prism { .. } => "polyline",
        }
    }

    /// All its faces lead back to the line `at`.
    pub fn shape(&self, load: &mut Load, at: Place) -> Result<Option<Shape>> {
        let draft = Draft {
            name: self.name().to_owned(),
            ..Draft::default()
        };
        let mut faces = Faces {
            draft,
            line: at.spot.line(),
            count: 0,
        };
        self.add_faces(&mut faces);

        let corners = faces.draft.geometry.positions.len();
        load.budget.charge(corners, BYTES_PER_CORNER)?;
        load.scene.source += SourceCounts {
            faces: faces.count.into(),
            ..SourceCounts::default()
        };

        let why_unusable = |_| "its size is not finite".to_owned();
        let mut shape = faces.draft.finish(
            load.scene.is_indexed,
            load.budget,
            &mut load.warnings,
            &why_unusable,
        )?;
        if let Some(shape) = &mut shape {
            shape.source.file = at.file;
        }
        Ok(shape)
    }

    /// A negative size would turn the shape inside out, so its sign is dropped.
    fn add_faces(&self, faces: &mut Faces) {
        match *self {
            Self::Box { size } => faces.add_box(size.abs() / 2.0),
            Self::Cylinder { radius, length } => {
                faces.add_frustum(radius.abs(), radius.abs(), length.abs())
            }
            Self::Cone { radius, length } => faces.add_frustum(radius.abs(), 0.0, length.abs()),
            Self::Capsule { radius, length } => {
                let lower = arc(-QUARTER..=0, radius.abs(), -length.abs() / 2.0);
                let upper = arc(0..=QUARTER, radius.abs(), length.abs() / 2.0);
                faces.add_revolution(&[lower, upper].concat(), DVec3::ONE);
            }
            Self::Ellipsoid { radii } => {
                faces.add_revolution(&arc(-QUARTER..=QUARTER, 1.0, 0.0), radii.abs())
            }
            Self::Plane { normal, size } => {
                let turn = DQuat::from_rotation_arc(DVec3::Z, normal);
                let half = size.abs() / 2.0;
                faces.add_rectangle(
                    DVec3::ZERO,
                    turn * DVec3::X * half.x,
                    turn * DVec3::Y * half.y,
                );
            }
            Self::Prism {
                ref outline,
                height,
            } => faces.add_prism(outline, height.abs()),
        }
    }
}

/// The rings of a sphere whose centre lies at `height`, by their steps from its equator.
fn arc(steps: RangeInclusive<i32>, radius: f64, height: f64) -> Vec<Ring> {
    let ring = |step: i32| {
        // The cosine of a right angle is not quite 0, which would leave a hole at the pole.
        let normal = match step.abs() {
            QUARTER => DVec2::new(0.0, step.signum().into()),
            _ => DVec2::from_angle(FRAC_PI_2 * f64::from(step) / f64::from(QUARTER)),
        };
        Ring {
            position: normal * radius + DVec2::Y * height,
            normal,
        }
    };
    steps.map(ring).collect()
}

impl Faces {
    fn add(&mut self, corners: &[Corner]) {
        let geometry = &mut self.draft.geometry;
        for corner in corners {
            geometry.positions.push(narrow(corner.position));
            geometry
                .normals
                .push(narrow(corner.normal.normalize_or_zero()));
            geometry
                .texcoords
                .push(corner.texcoord.as_vec2().to_array());
        }

        self.draft.push_run(FaceRun {
            primitive: build::Primitive::Polygon,
            corners_each: corners.len() as u32,
            faces: 1,
            slot: 0,
            trail: Trail::on_line(self.line, self.count),
        });
        self.count += 1;
    }

    /// `right` and `up` lead from its centre to its edges.
    fn add_rectangle(&mut self, center: DVec3, right: DVec3, up: DVec3) {
        let corner = |texcoord: DVec2| {
            let offset = texcoord * 2.0 - 1.0;
            Corner {
                position: center + right * offset.x + up * offset.y,
                normal: right.cross(up),
                texcoord,
            }
        };
        self.add(&[DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(corner));
    }

    fn add_box(&mut self, half: DVec3) {
        for out in [
            DVec3::X,
            DVec3::Y,
            DVec3::Z,
            DVec3::NEG_X,
            DVec3::NEG_Y,
            DVec3::NEG_Z,
        ] {
            let up = if out.z == 0.0 { DVec3::Z } else { DVec3::Y };
            self.add_rectangle(out * half, up.cross(out) * half, up * half);
        }
    }

    fn add_frustum(&mut self, bottom_radius: f64, top_radius: f64, length: f64) {
        let bottom = DVec2::new(bottom_radius, -length / 2.0);
        let top = DVec2::new(top_radius, length / 2.0);

        for ends in [
            [bottom.with_x(0.0), bottom],
            [bottom, top],
            [top, top.with_x(0.0)],
        ] {
            let normal = (ends[0] - ends[1]).perp();
            self.add_revolution(&ends.map(|position| Ring { position, normal }), DVec3::ONE);
        }
    }

    /// Turns an outline that runs from bottom to top about Z, and then scales it.
    fn add_revolution(&mut self, rings: &[Ring], scale: DVec3) {
        let corner = |ring: usize, segment: i32| {
            let Ring { position, normal } = rings[ring];
            let is_cap = rings.iter().all(|other| other.position.y == position.y);

            // The last segment ends on the very points on which the first one starts.
            let outward =
                DVec2::from_angle(TAU * f64::from(segment % SEGMENTS) / f64::from(SEGMENTS));

            // An image is wrapped around the sides, and lies flat on a cap.
            let texcoord = if is_cap {
                (outward * position.x).normalize_or_zero() / 2.0 + 0.5
            } else {
                let around = f64::from(segment) / f64::from(SEGMENTS);
                DVec2::new(around, ring as f64 / (rings.len() - 1) as f64)
            };
            Corner {
                position: (outward * position.x).extend(position.y) * scale,
                normal: (outward * normal.x).extend(normal.y) / scale,
                texcoord,
            }
        };

        for upper in 1..rings.len() {
            let lower = upper - 1;
            let is_band = rings[lower].position != rings[upper].position;
            let is_pole = |ring: usize| rings[ring].position.x == 0.0;

            for left in 0..SEGMENTS {
                let right = left + 1;
                if is_band && !is_pole(lower) {
                    self.add(&[
                        corner(lower, left),
                        corner(lower, right),
                        corner(upper, right),
                    ]);
                }
                if is_band && !is_pole(upper) {
                    self.add(&[
                        corner(lower, left),
                        corner(upper, right),
                        corner(upper, left),
                    ]);
                }
            }
        }
    }

    fn add_prism(&mut self, outline: &[DVec2], height: f64) {
        let edges = |points: &[DVec2]| -> Vec<[DVec2; 2]> {
            (0..points.len())
                .map(|n| [points[n], points[(n + 1) % points.len()]])
                .collect()
        };

        let mut points = outline.to_vec();
        let twice_area: f64 = edges(&points)
            .iter()
            .map(|[from, to]| from.perp_dot(*to))
            .sum();
        if twice_area < 0.0 {
            points.reverse();
        }

        let corner = |point: DVec2, z: f64, normal: DVec3| Corner {
            position: point.extend(z),
            normal,
            texcoord: point,
        };
        for [from, to] in edges(&points) {
            let normal = (from - to).perp().extend(0.0);
            self.add(
                &[(from, 0.0), (to, 0.0), (to, height), (from, height)]
                    .map(|(point, z)| corner(point, z, normal)),
            );
        }

        let top: Vec<Corner> = points
            .iter()
            .map(|&point| corner(point, height, DVec3::Z))
            .collect();
        let bottom: Vec<Corner> = points
            .iter()
            .rev()
            .map(|&point| corner(point, 0.0, DVec3::NEG_Z))
            .collect();
        self.add(&top);
        self.add(&bottom);
    }
}
