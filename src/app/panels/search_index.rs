//! All that the search box can find, and how well each matches what is typed.

use egui::Ui;

use super::{TABS, view, widgets};
use crate::app::action::{self, Action};
use crate::app::command::{Command, Purpose, Tab};
use crate::app::settings::Settings;
use crate::app::state::{RobotMarks, State};
use crate::inspect::words::Unit;
use crate::math::Axis;
use crate::scene::Buffers;
use crate::view::{Overlay, Shading};

/// What other programs call an action.
const SYNONYMS: [(Action, &str); 17] = [
    (Action::Open, "load import file"),
    (Action::ExportAll, "convert glb gltf obj stl ply"),
    (Action::Simplify, "decimate reduce lod"),
    (Action::SavePicture, "screenshot image png"),
    (Action::SavePictureAs, "screenshot render image png"),
    (Action::Quit, "exit"),
    (Action::Fit, "zoom frame reset"),
    (Action::Orthographic, "perspective projection"),
    (Action::Walk, "fly first person"),
    (Action::DarkTheme, "light mode"),
    (Action::Help, "keys shortcuts about version"),
    (Action::Section, "cut clip slice plane"),
    (Action::Measure, "distance ruler angle radius"),
    (Action::Compare, "diff"),
    (Action::RestPose, "reset joints rest bind"),
    (Action::Show(Overlay::Skeleton), "bones armature"),
    (Action::Shade(Shading::Parts), "color"),
];

/// Controls that take more than a click. Choosing one opens its tab.
const CONTROLS: [(&str, Tab); 9] = [
    ("Crease angle", Tab::View),
    ("Exposure", Tab::View),
    ("Turn the light", Tab::View),
    ("Soften highlights", Tab::View),
    ("Background", Tab::View),
    ("Point size", Tab::View),
    ("Visual or collision geometry", Tab::Joints),
    ("Check for printing", Tab::Health),
    ("Warnings", Tab::Health),
];

type RobotMark = fn(&mut RobotMarks) -> &mut bool;

const ROBOT_MARKS: [(&str, RobotMark); 4] = [
    ("Link frames", |marks| &mut marks.link_frames),
    ("Joint axes", |marks| &mut marks.joint_axes),
    ("Centres of mass", |marks| &mut marks.centers_of_mass),
    ("Inertia boxes", |marks| &mut marks.inertia_boxes),
];

pub struct Entry {
    pub label: String,
    /// Its group of actions, or the tab that has it.
    pub group: &'static str,
    pub key: String,
    pub is_on: bool,
    pub is_enabled: bool,
    pub command: Command,
    synonyms: &'static str,
}

/// How well an entry matches, from best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    WholeLabel,
    StartOfLabel,
    StartsOfWords,
    GroupOrSynonyms,
    InsideWords,
}

impl Entry {
    fn new(label: impl Into<String>, group: &'static str, command: Command) -> Self {
        Self {
            label: label.into(),
            group,
            key: String::new(),
            is_on: false,
            is_enabled: true,
            command,
            synonyms: "",
        }
    }

    fn checked(self, is_on: bool) -> Self {
        Self { is_on, ..self }
    }

    /// `typed` is in lower case. Its words may come in any order.
    fn matches(&self, typed: &str) -> Option<Match> {
        let label = self.label.to_lowercase();
        let all = format!("{label} {} {}", self.group.to_lowercase(), self.synonyms);
        let starts_words_of = |text: &str| {
            let starts_one = |start| text.split(' ').any(|word| word.starts_with(start));
            typed.split_whitespace().all(starts_one)
        };

        if label == typed {
            Some(Match::WholeLabel)
        } else if label.starts_with(typed) {
            Some(Match::StartOfLabel)
        } else if starts_words_of(&label) {
            Some(Match::StartsOfWords)
        } else if starts_words_of(&all) {
            Some(Match::GroupOrSynonyms)
        } else {
            let is_inside = typed.split_whitespace().all(|word| label.contains(word));
            is_inside.then_some(Match::InsideWords)
        }
    }
}

/// The entries that match, best first. Those that cannot be used now come last.
pub fn find(ui: &Ui, state: &State, typed: &str) -> Vec<Entry> {
    let mut entries = actions(ui, state);
    entries.extend(tabs(state));
    entries.extend(settings(&state.settings));
    entries.extend(model_options(state));
    entries.extend(state.settings.recent_files.iter().map(|file| {
        let open = Command::Open(vec![file.clone()]);
        Entry::new(widgets::file_name(file), "Recent", open)
    }));

    let typed = typed.trim().to_lowercase();
    let mut found: Vec<(Match, Entry)> = entries
        .into_iter()
        .filter_map(|entry| Some((entry.matches(&typed)?, entry)))
        .collect();
    found.sort_by(|(a, _), (b, _)| a.cmp(b));
    found.sort_by_key(|(_, entry)| !entry.is_enabled);
    found.into_iter().map(|(_, entry)| entry).collect()
}

fn actions(ui: &Ui, state: &State) -> Vec<Entry> {
    let mut entries = Vec::new();
    for group in action::GROUPS {
        let actions = group.entries.iter().map(|entry| entry.action);
        for action in actions.filter(|&action| action != Action::Search) {
            let synonyms = SYNONYMS.iter().find(|(known, _)| *known == action);
            entries.push(Entry {
                key: widgets::key_text(ui, action),
                is_on: state.is_on(action) == Some(true),
                is_enabled: state.can(action),
                synonyms: synonyms.map_or("", |(_, words)| words),
                ..Entry::new(action.label(), group.title, Command::Do(action))
            });
        }
    }
    entries
}

fn tabs(state: &State) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (tab, title) in TABS.into_iter().filter(|(tab, _)| state.has_tab(*tab)) {
        entries.push(Entry::new(title, "Tab", Command::SetTab(tab)));

        for (label, _) in CONTROLS.into_iter().filter(|(_, own)| *own == tab) {
            entries.push(Entry::new(label, title, Command::SetTab(tab)));
        }
    }
    entries
}

fn settings(current: &Settings) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (label, switch) in view::SWITCHES {
        let mut settings = current.clone();
        let is_on = *switch(&mut settings);
        *switch(&mut settings) = !is_on;
        entries.push(Entry::new(label, "Settings", Command::SetSettings(settings)).checked(is_on));
    }

    for unit in Unit::ALL {
        let label = format!("Units: {}", unit.name());
        let command = Command::SetSettings(Settings {
            unit,
            ..current.clone()
        });
        entries.push(Entry::new(label, "Settings", command).checked(unit == current.unit));
    }
    entries
}

fn model_options(state: &State) -> Vec<Entry> {
    let Some(shown) = &state.shown else {
        return Vec::new();
    };
    let mut entries = Vec::new();

    for axis in Axis::ALL {
        let label = format!("Up axis: {}", axis.name());
        let entry = Entry::new(label, "Options", Command::SetUp(axis));
        entries.push(entry.checked(axis == state.view.up));
    }
    entries.push(Entry {
        synonyms: "hdri panorama light",
        ..Entry::new(
            "Environment…",
            "Options",
            Command::Ask(Purpose::Environment),
        )
    });

    for (label, buffers) in [
        ("Indexed buffers", Buffers::Indexed),
        ("Flat buffers", Buffers::Flat),
    ] {
        let is_current = (buffers == Buffers::Indexed) == shown.scene().is_indexed;
        entries.push(Entry::new(label, "Stats", Command::SetBuffers(buffers)).checked(is_current));
    }

    if shown.robot().is_some() {
        for (label, mark) in ROBOT_MARKS {
            let mut marks = state.robot_marks;
            let is_on = *mark(&mut marks);
            *mark(&mut marks) = !is_on;
            entries.push(Entry::new(label, "Joints", Command::SetRobotMarks(marks)).checked(is_on));
        }
    }
    entries
}
