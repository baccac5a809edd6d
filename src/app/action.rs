//! What can be done with one key or click. This table feeds the shortcuts, the menus, the search box and the help sheet.

use egui::{Key, KeyboardShortcut, Modifiers};

use crate::view::{Overlay, Shading, Side};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Open,
    OpenFolder,
    OpenByPath,
    Browse,
    Reload,
    PreviousModel,
    NextModel,
    ExportAll,
    ExportVisible,
    SavePicture,
    SavePictureAs,
    CopyPicture,
    CopyCommand,
    Close,
    Quit,
    Fit,
    LookFrom(Side),
    Orthographic,
    NextUpAxis,
    Walk,
    Shade(Shading),
    Show(Overlay),
    Smooth,
    Grid,
    Origin,
    FileLights,
    BackFaces,
    IgnoreTextureAlpha,
    MultiplyVertexColors,
    UvLayout,
    Simplify,
    Section,
    Measure,
    Thickness,
    Compare,
    CompareWithPrevious,
    FrameSelection,
    Isolate,
    HideSelection,
    ShowSelection,
    HideMatches,
    ShowAll,
    ShowInOutline,
    UnfoldAll,
    FoldAll,
    Undo,
    Redo,
    RestPose,
    Cancel,
    Play,
    StepBack,
    StepForward,
    Search,
    Panel,
    Interface,
    FullScreen,
    DarkTheme,
    Help,
}

pub struct ActionEntry {
    pub action: Action,
    pub label: &'static str,
    pub keys: &'static [KeyboardShortcut],
}

pub struct ActionGroup {
    pub title: &'static str,
    pub entries: &'static [ActionEntry],
}

/// Takes a title, then for each action its label and its shortcuts.
macro_rules! group {
    ($title:literal: $($action:expr, $label:literal $(, $modifiers:ident $key:ident)*;)*) => {
        ActionGroup {
            title: $title,
            entries: &[$(ActionEntry {
                action: $action,
                label: $label,
                keys: &[$(KeyboardShortcut::new($modifiers, Key::$key)),*],
            }),*],
        }
    };
}

const BARE: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);

pub const OPENING: ActionGroup = group! { "Open":
    Action::Open, "Open…", CTRL O;
    Action::OpenFolder, "Open folder…", CTRL_SHIFT O;
    Action::OpenByPath, "Open by path…", CTRL L;
    Action::Reload, "Reload", BARE R, BARE F5;
    Action::Browse, "Folder as thumbnails", BARE Backspace;
    Action::PreviousModel, "Previous in folder", BARE ArrowLeft, BARE ArrowUp;
    Action::NextModel, "Next in folder", BARE ArrowRight, BARE ArrowDown;
};
pub const SAVING: ActionGroup = group! { "Save":
    Action::ExportAll, "Export…", CTRL E;
    Action::ExportVisible, "Export visible…", CTRL_SHIFT E;
    Action::Simplify, "Simplify…", SHIFT S;
    Action::SavePicture, "Save picture", BARE F12;
    Action::SavePictureAs, "Save picture as…", CTRL F12;
    Action::CopyPicture, "Copy picture", SHIFT F12;
    Action::CopyCommand, "Copy the render command";
};
pub const CLOSING: ActionGroup = group! { "Close":
    Action::Close, "Close model", CTRL W;
    Action::Quit, "Quit", CTRL Q;
};
pub const SIDES: ActionGroup = group! { "Views":
    Action::LookFrom(Side::Front), "Front", BARE Num1;
    Action::LookFrom(Side::Back), "Back", CTRL Num1;
    Action::LookFrom(Side::Right), "Right", BARE Num3;
    Action::LookFrom(Side::Left), "Left", CTRL Num3;
    Action::LookFrom(Side::Top), "Top", BARE Num7;
    Action::LookFrom(Side::Bottom), "Bottom", CTRL Num7;
    Action::LookFrom(Side::Iso), "Three-quarter", BARE Num9;
};
pub const CAMERA: ActionGroup = group! { "Camera":
    Action::Fit, "Fit", BARE F, BARE Home;
    Action::Orthographic, "Orthographic", BARE Num5;
    Action::NextUpAxis, "Next up axis", BARE U;
    Action::Walk, "Walk", SHIFT F;
};
pub const WINDOW: ActionGroup = group! { "Window":
    Action::Search, "Search…", CTRL K, CTRL F;
    Action::Panel, "Side panel", CTRL B;
    Action::Interface, "Toolbar and panel", BARE Tab;
    Action::FullScreen, "Full screen", BARE F11;
    Action::DarkTheme, "Dark theme", BARE T;
    Action::Help, "Help", BARE H, BARE F1;
};
pub const SHADINGS: ActionGroup = group! { "Shading":
    Action::Shade(Shading::Lit), "Shaded", BARE Z;
    Action::Shade(Shading::Unlit), "Unlit", SHIFT Z;
    Action::Shade(Shading::Wireframe), "Wireframe", BARE W;
    Action::Shade(Shading::Outline), "Sharp edges", SHIFT W;
    Action::Shade(Shading::Points), "Points", BARE V;
    Action::Shade(Shading::Normals), "Normals as colour", SHIFT N;
    Action::Shade(Shading::UvChecker), "UV checker", SHIFT U;
    Action::Shade(Shading::BackFaces), "Back faces in red", BARE B;
    Action::Shade(Shading::Parts), "Colour per part", BARE P;
};
pub const INPUTS: ActionGroup = group! { "One input alone":
    Action::Shade(Shading::MappedNormals), "Mapped normals";
    Action::Shade(Shading::Roughness), "Roughness";
    Action::Shade(Shading::Metallic), "Metallic";
    Action::Shade(Shading::Emission), "Emission";
    Action::Shade(Shading::Occlusion), "Occlusion";
};

pub const SWITCHES: ActionGroup = group! { "Overrule materials":
    Action::BackFaces, "Show both sides of all faces";
    Action::IgnoreTextureAlpha, "Ignore the alpha of textures";
    Action::MultiplyVertexColors, "Multiply textures by vertex colours";
};

pub const OVERLAYS: ActionGroup = group! { "Show":
    Action::Show(Overlay::Edges), "Edges", BARE E;
    Action::Show(Overlay::NormalLines), "Normals as lines", BARE N;
    Action::Show(Overlay::Seams), "Seams", SHIFT E;
    Action::Smooth, "Smoothed normals", BARE S;
    Action::Show(Overlay::Skeleton), "Skeleton", BARE K;
    Action::Grid, "Grid", BARE G;
    Action::Origin, "Origin", BARE O;
    Action::FileLights, "The file's lights", BARE L;
};
pub const TOOLS: ActionGroup = group! { "Inspect":
    Action::Section, "Section", BARE C;
    Action::Measure, "Measure", BARE M;
    Action::Thickness, "Wall thickness", SHIFT T;
    Action::Compare, "Compare with…", CTRL D;
    Action::CompareWithPrevious, "Compare with last version", BARE D;
    Action::UvLayout, "UV layout", CTRL U;
    Action::RestPose, "Pose as written", BARE Num0;
};
pub const HISTORY: ActionGroup = group! { "Edit":
    Action::Undo, "Undo", CTRL Z;
    Action::Redo, "Redo", CTRL_SHIFT Z, CTRL Y;
};
pub const SELECTION: ActionGroup = group! { "Selection":
    Action::FrameSelection, "Frame selection", BARE Period;
    Action::Isolate, "Isolate", BARE Slash;
    Action::HideSelection, "Hide", BARE X, BARE Delete;
    Action::ShowSelection, "Unhide";
    Action::ShowAll, "Show all", SHIFT X;
    Action::Cancel, "Cancel or deselect", BARE Escape;
};
pub const OUTLINE: ActionGroup = group! { "Outline":
    Action::ShowInOutline, "Show in the outline";
    Action::HideMatches, "Hide all matches";
    Action::UnfoldAll, "Unfold all";
    Action::FoldAll, "Fold all";
};
pub const ANIMATION: ActionGroup = group! { "Animation":
    Action::Play, "Play or pause", BARE Space;
    Action::StepBack, "Step back", BARE OpenBracket;
    Action::StepForward, "Step forward", BARE CloseBracket;
};

pub const GROUPS: &[ActionGroup] = &[
    OPENING, SAVING, CLOSING, HISTORY, SELECTION, OUTLINE, SIDES, CAMERA, WINDOW, SHADINGS, INPUTS,
    SWITCHES, OVERLAYS, TOOLS, ANIMATION,
];

fn entries() -> impl Iterator<Item = &'static ActionEntry> {
    GROUPS.iter().flat_map(|group| group.entries)
}

impl Action {
    fn entry(self) -> Option<&'static ActionEntry> {
        entries().find(|entry| entry.action == self)
    }

    pub fn label(self) -> &'static str {
        self.entry().map_or("", |entry| entry.label)
    }

    pub fn keys(self) -> &'static [KeyboardShortcut] {
        self.entry().map_or(&[], |entry| entry.keys)
    }

    pub fn of_key(key: Key, held: Modifiers) -> Option<Self> {
        if let Some(action) = Self::bound_to(key, held) {
            return Some(action);
        }
        if key.symbol_or_name().starts_with(char::is_alphabetic) {
            return None;
        }

        // On many layouts, a digit or a sign can only be typed with Shift.
        let without_shift = Modifiers {
            shift: false,
            ..held
        };
        Self::bound_to(key, without_shift)
    }

    fn bound_to(key: Key, held: Modifiers) -> Option<Self> {
        let is_pressed = |shortcut: &KeyboardShortcut| {
            shortcut.logical_key == key && held.matches_exact(shortcut.modifiers)
        };
        let entry = entries().find(|entry| entry.keys.iter().any(is_pressed))?;
        Some(entry.action)
    }

    /// Whether the action repeats while its key is held.
    pub fn repeats(self) -> bool {
        matches!(
            self,
            Self::PreviousModel
                | Self::NextModel
                | Self::StepBack
                | Self::StepForward
                | Self::Undo
                | Self::Redo
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_leads_to_its_own_action() {
        for entry in entries() {
            for shortcut in entry.keys {
                assert_eq!(
                    Action::of_key(shortcut.logical_key, shortcut.modifiers),
                    Some(entry.action)
                );
            }
        }
        assert_eq!(Action::of_key(Key::Slash, SHIFT), Some(Action::Isolate));
        assert_eq!(Action::of_key(Key::G, SHIFT), None);
    }
}
