//! The `meshlens render` command that repeats what the window shows.

use std::fmt::Display;
use std::path::Path;

use clap::ValueEnum;

use super::shown::Shown;
use super::state::State;
use crate::environment::Origin;
use crate::view::{Overlay, Shading, ToneMap, View};

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn flag(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.0.push(format!("--{name}"));
        }
    }

    /// With `=`, a value may start with a dash.
    fn option(&mut self, name: &str, value: impl Display) {
        self.0
            .push(format!("--{name}={}", quoted(&value.to_string())));
    }

    fn unless_default<T: Display + PartialEq>(&mut self, name: &str, value: T, default: T) {
        if value != default {
            self.option(name, value);
        }
    }
}

/// One word for the shell, whatever it holds.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./,:".contains(c);

    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\"\""))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path)
        .as_deref()
        .unwrap_or(path)
        .display()
        .to_string()
}

fn name_of(choice: impl ValueEnum) -> String {
    choice
        .to_possible_value()
        .map(|value| value.get_name().to_owned())
        .unwrap_or_default()
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub fn render_command(state: &State, shown: &Shown, file: &Path) -> String {
    let [width, height] = state.viewport;
    let mut words = Words::default();

    words.option("size", format!("{width}x{height}"));
    add_camera(&mut words, state, shown);
    add_light(&mut words, &state.view);
    add_display(&mut words, &state.view);

    if let Some(moment) = shown.pose.moment {
        words.option("time", moment.seconds);
        if let Some(clip) = moment.clip {
            words.option("clip", &shown.scene().animation.clips[clip].name);
        }
    }

    let options = &shown.loaded.source.options;
    if let Some(scene) = options.visual_scene {
        words.option("scene", scene + 1);
    }
    for folder in &options.supplied_textures {
        words.option("textures", absolute(folder));
    }
    for (name, value) in super::robot::flags(shown) {
        words.option(name, value);
    }
    for (name, folder) in &options.packages {
        words.option("package", format!("{name}={}", absolute(folder)));
    }

    words.option(
        "quality",
        if state.settings.refine_at_rest {
            "fine"
        } else {
            "draft"
        },
    );
    format!(
        "meshlens render {} -o picture.png {}",
        quoted(&absolute(file)),
        words.0.join(" ")
    )
}

fn add_camera(words: &mut Words, state: &State, shown: &Shown) {
    let view = &state.view;
    let scene = shown.scene();
    words.unless_default("up", view.up.name(), scene.up_axis.name());

    if let Some(camera) = state.navigation.through {
        return words.option("camera", &scene.cameras[camera].name);
    }

    let camera = view.camera;
    let [width, height] = state.viewport.map(f64::from);
    let fitted = camera.fitted(&shown.measures().bounds, width / height);
    let [yaw, pitch] = camera.angles(view.up).to_array().map(f64::to_degrees);

    words.option("angle", format!("{yaw:.3},{pitch:.3}"));
    words.unless_default("zoom", (fitted.distance / camera.distance) as f32, 1.0);
    words.flag("ortho", camera.is_orthographic);

    if camera.pivot != fitted.pivot {
        let [x, y, z] = camera.pivot.to_array();
        words.option("target", format!("{x},{y},{z}"));
    }
}

fn add_light(words: &mut Words, view: &View) {
    let lighting = &view.lighting;

    match lighting.environment().origin {
        Origin::Studio => {}
        Origin::Even(color) => words.option("environment", hex(color)),
        Origin::File(ref path) => words.option("environment", absolute(path)),
    }
    words.unless_default("turn-environment", lighting.turn_degrees, 0.0);
    words.unless_default("exposure", lighting.exposure_stops, 0.0);
    words.unless_default(
        "tone-map",
        name_of(lighting.tone_map),
        name_of(ToneMap::default()),
    );
    words.flag("backdrop", lighting.shows_backdrop);
    words.flag("file-lights", view.uses_file_lights);
}

fn add_display(words: &mut Words, view: &View) {
    words.unless_default(
        "shading",
        name_of(view.shading),
        name_of(Shading::default()),
    );
    words.unless_default("texcoord-set", view.texcoord_set, 0);
    words.unless_default(
        "point-size",
        view.point_size * view.pixel_scale,
        View::default().point_size,
    );
    words.flag("grid", view.grid.is_some());
    words.flag("double-sided", view.switches.shows_back_faces);
    words.flag("ignore-texture-alpha", view.switches.ignores_texture_alpha);
    words.flag(
        "multiply-vertex-colors",
        view.switches.multiplies_vertex_colors,
    );

    if let Some(color) = view.background {
        words.option("background", hex(color));
    }
    if let Some(width) = view.point_width {
        words.option("point-width", width);
    }
    if let Some(section) = view.section {
        let sign = if section.is_flipped { "-" } else { "" };
        words.option(
            "section",
            format!("{sign}{}:{}", section.axis.name(), section.share),
        );
    }

    for &overlay in &view.overlays {
        match overlay {
            Overlay::Edges => words.flag("edges", true),
            Overlay::NormalLines => words.flag("normal-lines", true),
            Overlay::Seams => words.flag("seams", true),
            Overlay::Skeleton => words.flag("skeleton", true),
            Overlay::Smoothed(degrees) => words.option("smooth", degrees),
            _ => {}
        }
    }
}
