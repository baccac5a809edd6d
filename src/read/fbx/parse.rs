//! Runs ufbx on a file's bytes, under the load's limits.

use ufbx::{
    AllocatorOpts, CoordinateAxes, CoordinateAxis, ErrorType, LoadOpts, ProgressResult, SceneRoot,
};

use super::threads;
use crate::diagnostic::{Result, WarningKind, fail, shortened, thousands};
use crate::limits::{self, Budget};
use crate::read::Load;
use crate::read::files::Input;
use crate::text;

/// A smaller file is parsed before threads would have started.
pub const PARALLEL_BYTES: usize = 1 << 20;

/// Cameras and lights are turned to look along -Z, as the scene's do.
const LOOKING_ALONG_NEGATIVE_Z: CoordinateAxes = CoordinateAxes {
    right: CoordinateAxis::PositiveX,
    up: CoordinateAxis::PositiveY,
    front: CoordinateAxis::PositiveZ,
};

pub fn parse(input: Input, load: &mut Load) -> Result<SceneRoot> {
    let is_binary = input.head.starts_with(b"Kaydara");
    let bytes = if is_binary {
        input.read_all(load.budget)?
    } else {
        input.read_text(load.budget)?
    };

    if !is_binary && !ends_after_section(&bytes) {
        load.warnings.add(WarningKind::Truncated, 0, || {
            "the file ends inside a section: it may be truncated".into()
        });
    }

    let job = load.job;
    job.expect(bytes.len() as u64);
    let mut reported = 0;
    let mut report = |progress: &ufbx::Progress| {
        let step = progress.bytes_read.saturating_sub(reported);
        reported += step;
        match job.advance(step) {
            Ok(()) => ProgressResult::Continue,
            Err(_) => ProgressResult::Cancel,
        }
    };

    let mut options = LoadOpts {
        temp_allocator: allocator(load.budget),
        result_allocator: allocator(load.budget),
        node_depth_limit: limits::DEPTH.most as u32,
        progress_cb: ufbx::ProgressCb::Mut(&mut report),
        file_format: ufbx::FileFormat::Fbx,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        target_camera_axes: LOOKING_ALONG_NEGATIVE_Z,
        target_light_axes: LOOKING_ALONG_NEGATIVE_Z,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        skip_mesh_parts: true,
        ..LoadOpts::default()
    };
    if is_binary && bytes.len() >= PARALLEL_BYTES {
        options.thread_opts.pool = threads::pool();
    }

    let file = match ufbx::load_memory(&bytes, options) {
        Ok(file) => file,
        Err(cause) => return failure(&cause, load),
    };
    load.budget.charge(file.metadata.result_memory_used, 1)?;
    Ok(file)
}

/// Whether the last statement of a text is a brace that is not indented. ufbx takes any end for the end of all sections.
fn ends_after_section(bytes: &[u8]) -> bool {
    let mut lines_from_end = bytes.rsplit(|&byte| text::is_line_end(byte));
    let last = lines_from_end.find(|line| !matches!(text::trim(line), [] | [b';', ..]));
    last.is_some_and(|line| !text::is_space(line[0]) && text::trim(line).ends_with(b"}"))
}

/// ufbx counts its working memory apart from its result, so each gets half of what is left.
pub fn allocator(budget: &Budget) -> AllocatorOpts {
    AllocatorOpts {
        // To ufbx, 0 is no limit.
        memory_limit: (budget.left() / 2).max(1),
        ..AllocatorOpts::default()
    }
}

/// Fails with ufbx's error, in our words.
pub fn failure<T>(cause: &ufbx::Error, load: &Load) -> Result<T> {
    load.job.check()?;

    match cause.type_ {
        ErrorType::MemoryLimit | ErrorType::AllocationLimit | ErrorType::OutOfMemory => {
            load.budget.refuse()
        }
        ErrorType::NodeDepthLimit => fail!(
            OverLimit,
            "over the limit of {} levels of nesting",
            thousands(limits::DEPTH.most)
        ),
        ErrorType::TruncatedFile | ErrorType::Io => fail!(Malformed, "the FBX is truncated"),
        ErrorType::UnsupportedVersion => fail!(
            Unsupported,
            "this version of FBX cannot be read; export it as FBX 2020 or older"
        ),
        ErrorType::Unknown => fail!(Malformed, "the FBX is damaged or truncated"),
        _ => fail!(
            Malformed,
            "the FBX is damaged ({})",
            shortened(&cause.description, 200)
        ),
    }
}
