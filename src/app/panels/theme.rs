//! Colours, type sizes and spacing.

use egui::style::WidgetVisuals;
use egui::{
    Color32, CornerRadius, FontId, Shadow, Stroke, Style, TextStyle, Theme, Ui, Visuals, vec2,
};

use crate::app::shot::TAPE_COLOR;
use crate::math::Axis;

pub const TOOL_COLOR: Color32 = Color32::from_rgb(TAPE_COLOR[0], TAPE_COLOR[1], TAPE_COLOR[2]);

pub fn axis_color(axis: Axis) -> Color32 {
    match axis {
        Axis::X => Color32::from_rgb(235, 90, 95),
        Axis::Y => Color32::from_rgb(120, 195, 70),
        Axis::Z => Color32::from_rgb(80, 150, 245),
    }
}

pub fn success_color(ui: &Ui) -> Color32 {
    if ui.visuals().dark_mode {
        Color32::from_rgb(120, 205, 140)
    } else {
        Color32::from_rgb(20, 125, 60)
    }
}

/// What a model's thumbnail stands on. In the light theme it is dark enough for a white model to show.
pub fn model_tile_color(ui: &Ui) -> Color32 {
    if ui.visuals().dark_mode {
        Color32::from_rgb(41, 44, 51)
    } else {
        Color32::from_rgb(204, 211, 223)
    }
}

/// The tab and the body of a folder's tile.
pub fn folder_tile_colors(ui: &Ui) -> [Color32; 2] {
    if ui.visuals().dark_mode {
        [
            Color32::from_rgb(66, 92, 134),
            Color32::from_rgb(45, 58, 81),
        ]
    } else {
        [
            Color32::from_rgb(128, 166, 224),
            Color32::from_rgb(186, 207, 240),
        ]
    }
}

pub fn install(context: &egui::Context) {
    for theme in [Theme::Dark, Theme::Light] {
        context.style_mut_of(theme, |style| adjust(style, theme == Theme::Dark));
    }
}

pub fn choose(ui: &mut Ui, is_dark: bool) {
    let theme = Theme::from_dark_mode(is_dark);
    ui.ctx().set_theme(theme);
    ui.set_style(ui.ctx().style_of(theme));
}

fn adjust(style: &mut Style, is_dark: bool) {
    style.text_styles = [
        (TextStyle::Small, FontId::proportional(11.5)),
        (TextStyle::Body, FontId::proportional(13.5)),
        (TextStyle::Button, FontId::proportional(13.5)),
        (TextStyle::Heading, FontId::proportional(18.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]
    .into();

    style.spacing.item_spacing = vec2(6.0, 4.0);
    style.spacing.button_padding = vec2(8.0, 3.0);
    style.spacing.interact_size.y = 22.0;
    style.spacing.slider_rail_height = 4.0;
    style.spacing.scroll.dormant_handle_opacity = 0.35;
    style.spacing.scroll.floating_allocated_width = 8.0;

    style.interaction.selectable_labels = false;
    style.visuals.slider_trailing_fill = true;

    // Nothing fades or blinks, since each step of that would redraw the whole window.
    style.animation_time = 0.0;
    style.visuals.text_cursor.blink = false;

    set_colors(&mut style.visuals, is_dark);
    set_window_frames(&mut style.visuals, is_dark);
}

fn set_colors(visuals: &mut Visuals, is_dark: bool) {
    let color = |dark: u32, light: u32| {
        let rgb = if is_dark { dark } else { light };
        let [_, red, green, blue] = rgb.to_be_bytes();
        Color32::from_rgb(red, green, blue)
    };

    // Backgrounds.
    visuals.panel_fill = color(0x1c1e23, 0xf7f8fa);
    visuals.window_fill = color(0x202329, 0xffffff);
    visuals.extreme_bg_color = color(0x131418, 0xe9ebf0);
    visuals.faint_bg_color = color(0x262930, 0xeceef3);
    visuals.selection.bg_fill = color(0x2f5694, 0xc6dbfc);

    // Text.
    let text = color(0xd9dce3, 0x1f232b);
    let strong = color(0xffffff, 0x000000);
    visuals.widgets.noninteractive.fg_stroke.color = text;
    visuals.weak_text_color = Some(color(0x979dab, 0x5d6473));
    visuals.warn_fg_color = color(0xf2bf5e, 0x935d00);
    visuals.error_fg_color = color(0xff8a85, 0xc02a26);
    visuals.hyperlink_color = color(0x86b6ff, 0x1659c4);
    visuals.selection.stroke = Stroke::new(1.0, color(0xffffff, 0x0b3a85));

    // Borders and separators.
    let line = Stroke::new(1.0, color(0x33363e, 0xd5d8df));
    visuals.window_stroke = line;
    visuals.widgets.noninteractive.bg_stroke = line;

    // Buttons and other controls, in each of their states.
    let widgets = &mut visuals.widgets;
    set_control(&mut widgets.inactive, color(0x33373f, 0xe0e3ea), text);
    set_control(&mut widgets.hovered, color(0x40454f, 0xd3d7e0), strong);
    set_control(&mut widgets.active, color(0x4a505c, 0xc5cad6), strong);
    set_control(&mut widgets.open, color(0x33373f, 0xe0e3ea), strong);
}

fn set_control(control: &mut WidgetVisuals, fill: Color32, text: Color32) {
    control.bg_fill = fill;
    control.weak_bg_fill = fill;
    control.fg_stroke.color = text;
    control.bg_stroke = Stroke::NONE;
    control.corner_radius = CornerRadius::same(5);
    control.expansion = 0.0;
}

fn set_window_frames(visuals: &mut Visuals, is_dark: bool) {
    visuals.window_corner_radius = CornerRadius::same(8);
    visuals.menu_corner_radius = CornerRadius::same(6);

    let shadow = Shadow {
        offset: [0, 3],
        blur: 12,
        spread: 0,
        color: Color32::from_black_alpha(if is_dark { 80 } else { 30 }),
    };
    visuals.window_shadow = shadow;
    visuals.popup_shadow = shadow;
}
