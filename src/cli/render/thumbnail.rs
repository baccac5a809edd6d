//! `meshlens render --thumbnail`. GNOME shows a thumbnailer the one file, and none of those that it names.

use std::path::Path;

use image::RgbaImage;

use super::Arguments;
use super::studio::{PosedModel, Studio};
use crate::cli::batch::Loader;
use crate::cli::{Status, offscreen};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind};
use crate::job::Job;
use crate::scene::robot::ShownGeometry;
use crate::write::output::Output;
use crate::{picture, read};

const USUAL_SIZE: [u32; 2] = [256, 256];
/// A stored picture with a shorter side than this is an icon or a placeholder.
const LEAST_STORED_SIDE: u32 = 64;

pub fn run(file: &Path, arguments: &Arguments, mut loader: Loader) -> Result<Status> {
    let size = arguments.size.unwrap_or(USUAL_SIZE);
    loader.disk.mention(file.to_owned());

    let picture = match stored_picture(file, size, &loader) {
        Some(picture) => picture,
        None => {
            let model = whole_model(file, arguments, &mut loader)?;
            let lighting = arguments.lighting(&loader)?;
            Studio::new(&mut offscreen::open()?, model, arguments, &lighting, size)?.still()?
        }
    };
    loader.commit(Output::png(&picture, &arguments.output)?)
}

/// The picture that the file holds of itself. It needs no OpenGL, and a slicer's shows the colours of the print.
fn stored_picture(file: &Path, [width, height]: [u32; 2], loader: &Loader) -> Option<RgbaImage> {
    let job = Job::default();
    let data = read::stored_thumbnail(file, &loader.options, &job)?;
    let mut picture = picture::decode(&data, &job).ok()?;

    if picture.pixels.width().min(picture.pixels.height()) < LEAST_STORED_SIDE {
        return None;
    }
    picture.shrink_to(width.min(height));
    Some(picture.pixels)
}

/// A robot without its meshes is a few stray wheels. Its collision shapes often need no other file, and show all of it.
fn whole_model(file: &Path, arguments: &Arguments, loader: &mut Loader) -> Result<PosedModel> {
    let first = load_whole(file, arguments, loader);
    let may_be_robot = first.as_ref().is_err_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::NotFound | ErrorKind::MissingPackage | ErrorKind::Empty
        )
    });
    if !may_be_robot {
        return first;
    }

    loader.options.robot.geometry = Some(ShownGeometry::Collision);
    load_whole(file, arguments, loader).or(first)
}

fn load_whole(file: &Path, arguments: &Arguments, loader: &Loader) -> Result<PosedModel> {
    let model = PosedModel::load(file, arguments, loader)?;

    let scene = &model.prepared.scene;
    let mut kinds = scene.warnings.iter().map(|warning| warning.kind());
    if scene.robot.is_some() && kinds.any(|kind| kind == WarningKind::MissingModel) {
        let message = "parts of the robot are missing, so a thumbnail would mislead";
        return Err(Error::new(ErrorKind::NotFound, message).in_file(file.display()));
    }
    Ok(model)
}
