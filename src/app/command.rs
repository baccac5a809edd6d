//! What is asked of the state, and what it asks of the window in turn.

use std::ops::Range;
use std::path::PathBuf;

use glam::{DVec2, DVec3};

use super::action::Action;
use super::settings::Settings;
use super::shot::PictureOptions;
use super::state::RobotMarks;
use super::state::{Gauge, Sight};
use crate::diagnostic::Error;
use crate::inspect::health::Defect;
use crate::inspect::outline::{Item, Query};
use crate::inspect::words::Unit;
use crate::math::Axis;
use crate::scene::Buffers;
use crate::scene::animation::Parameter;
use crate::scene::robot::ShownGeometry;
use crate::view::{Lighting, Section};

/// A request to change the state.
///
/// Positions and offsets in the picture are measured from its middle, in halves of its height, with y up.
#[derive(Clone, Debug)]
pub enum Command {
    Do(Action),
    /// Models to show, or textures for the one that is shown.
    Open(Vec<PathBuf>),
    FilesChanged,
    Hover(bool),
    SetBuffers(Buffers),
    SetVisualScene(usize),
    Ask(Purpose),
    /// Asks for a path in the window itself, or changes what is typed there.
    Prompt(Purpose, String),
    Chosen(Purpose, Vec<PathBuf>),

    /// Shows the gallery of a folder above the shown model or folder.
    ReturnTo(PathBuf),
    /// These index the entries of the gallery.
    OpenEntry(usize),
    PointAtEntry(usize),
    SetEntriesInSight(Range<usize>),

    /// The picture's size in pixels, and the pixels per point.
    Viewport([u32; 2], f32),
    Grab(DVec2),
    Orbit(DVec2),
    Pan(DVec2),
    Zoom(DVec2, f64),
    /// A step to the right, up and back, each in seconds of walking.
    Stride(DVec3),
    SetPivot(DVec2),
    SetUp(Axis),
    LookThrough(usize),
    SetSection(Section),
    /// Whether the next click on a face puts the section there.
    AlignSection(bool),
    SetGauge(Gauge),
    /// What a file without a unit is taken to be in.
    AssumeUnit(Unit),
    /// In the file's units.
    SetMinWall(f64),
    SetSight(Sight),
    /// Frames the place where two models lie farthest apart.
    ShowFarthest,
    EndComparison,
    SetCreaseAngle(u8),
    SetTexcoordSet(usize),
    SetSimplifiedShare(f64),
    SetLighting(Lighting),
    SetPictureOptions(PictureOptions),

    Click(DVec2),
    /// Adds the part at a place to the selection, or takes it out.
    ToggleSelectedAt(DVec2),
    /// Selects the part at a place for a menu, unless it is selected already.
    AimAt(DVec2),
    Select(Item),
    ToggleSelected(Item),
    /// Selects the rows of the outline up to this one.
    SelectRange(Item),
    ToggleHidden(Item),
    ShowFinding(Defect),
    ShowWarning(usize),
    ShowFault(usize),
    CloseCard,
    SetQuery(Query),

    Seek(f64),
    SetClip(Option<usize>),
    SetSpeed(f64),
    SetLooping(bool),

    /// An index into the robot's joints, and a value in radians or metres.
    SetJoint(usize, f64),
    /// Takes hold of the link at a place, for `PullLink` to move.
    HoldLink(DVec2),
    PullLink(DVec2),
    ReleaseLink,
    SetGeometry(ShownGeometry),
    SetRobotMarks(RobotMarks),
    SetMorphWeight(Parameter, f64),

    /// The drag or the typing has ended, so the next edit is a new step to undo.
    EndGesture,

    SetNarrow(bool),
    SetTab(Tab),
    SetSettings(Settings),
    Dismiss,

    /// The upload of the newly loaded model has finished or failed.
    Uploaded(Result<(), Error>),
    /// The driver would take too long for any frame of the model itself.
    TooHeavy,
    Drawn(FrameStats),
    /// How far the picture that is being drawn has come.
    Capturing(f32),
    Captured(image::RgbaImage),
    CaptureFailed(Error),
    Fail(Error),
}

/// What a path is wanted for.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Open,
    OpenFolder,
    Compare,
    Export {
        is_all: bool,
    },
    ExportSimplified,
    Picture,
    Environment,
    /// A replacement for the missing image of this name.
    Texture(String),
    /// The folder of the package of this name.
    Package(String),
}

impl Purpose {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open a model",
            Self::OpenFolder => "Open a folder of models",
            Self::Compare => "Choose the model to compare with",
            Self::Export { .. } | Self::ExportSimplified => {
                "Export as GLB, glTF, OBJ, STL, PLY or MuJoCo XML"
            }
            Self::Picture => "Save the picture as PNG",
            Self::Environment => "Choose an .hdr or .exr panorama",
            Self::Texture(_) => "Choose the texture",
            Self::Package(_) => "Choose the package's folder",
        }
    }

    pub fn writes(&self) -> bool {
        matches!(
            self,
            Self::Export { .. } | Self::ExportSimplified | Self::Picture
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Stats,
    Joints,
    Rig,
    Outline,
    Materials,
    Health,
    Compare,
    Document,
    View,
}

/// What it cost to draw the picture once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameStats {
    pub seconds: f64,
    pub draw_calls: usize,
    pub is_simplified: bool,
}

/// What the state asks the window to do.
#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Opens a native dialog that starts at a path.
    Ask(Purpose, PathBuf),
    CopyPicture(image::RgbaImage),
    CopyText(String),
    FullScreen(bool),
    Quit,
}
