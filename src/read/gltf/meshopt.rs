//! `EXT_meshopt_compression` and `KHR_meshopt_compression`: buffer views that meshoptimizer has packed.
//!
//! The library checks the packed bytes itself, but strides and counts only by assertions. So those are checked here.

use bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::buffers::Buffers;
use crate::diagnostic::{Result, fail, shortened};
use crate::gltf::schema::{BufferView, MeshoptStream, Root};
use crate::limits::{self, Budget};
use crate::read::Load;

const WORD_BYTES: usize = size_of::<u32>();
const LONGEST_STRIDE: usize = 256;

pub fn decode_views(root: &mut Root, buffers: &mut Buffers, load: &Load) -> Result<()> {
    let Load { job, budget, .. } = *load;

    let decode_view = |(index, view): (usize, &BufferView)| {
        let extensions = &view.extensions;
        let stream = extensions
            .meshopt
            .as_ref()
            .or(extensions.older_meshopt.as_ref())?;

        let decoded = job
            .check()
            .and_then(|()| decode(index, stream, buffers, budget));
        Some(decoded.map(|bytes| (index, bytes)))
    };
    let decoded: Vec<_> = root
        .buffer_views
        .par_iter()
        .enumerate()
        .filter_map(decode_view)
        .collect();

    for outcome in decoded {
        let (index, bytes) = outcome?;
        let view = &mut root.buffer_views[index];
        *view = BufferView {
            byte_stride: view.byte_stride,
            ..buffers.add(bytes)
        };
    }
    Ok(())
}

fn decode(
    index: usize,
    stream: &MeshoptStream,
    buffers: &Buffers,
    budget: &Budget,
) -> Result<Vec<u8>> {
    let stored = BufferView {
        buffer: stream.buffer,
        byte_offset: stream.byte_offset,
        byte_length: stream.byte_length,
        ..BufferView::default()
    };
    let packed = buffers.view(index, &stored)?;

    // The items are decoded into an aligned array, and then copied.
    let MeshoptStream {
        count,
        byte_stride: stride,
        ..
    } = *stream;
    limits::ELEMENTS.check(count)?;
    budget.charge(2 * count, stride)?;

    let bytes = match (stream.mode.as_str(), stride) {
        ("ATTRIBUTES", _) => match decode_vertices(packed, count, stride) {
            Some(mut words) => {
                undo_filter(&stream.filter, stride, &mut words)?;
                Some(bytes_of(words))
            }
            None => None,
        },
        ("TRIANGLES", 2) if count.is_multiple_of(3) => {
            meshopt::decode_index_buffer::<u16>(packed, count)
                .ok()
                .map(bytes_of)
        }
        ("TRIANGLES", 4) if count.is_multiple_of(3) => {
            meshopt::decode_index_buffer::<u32>(packed, count)
                .ok()
                .map(bytes_of)
        }
        ("INDICES", 2) => meshopt::decode_index_sequence::<u16>(packed, count)
            .ok()
            .map(bytes_of),
        ("INDICES", 4) => meshopt::decode_index_sequence::<u32>(packed, count)
            .ok()
            .map(bytes_of),
        _ => None,
    };

    let Some(bytes) = bytes else {
        fail!(
            Malformed,
            "the meshopt data of buffer view {index} is damaged or truncated"
        );
    };
    Ok(bytes)
}

fn bytes_of<T: bytemuck::Pod>(items: Vec<T>) -> Vec<u8> {
    bytemuck::cast_slice(&items).to_vec()
}

/// Returns `None` if the bytes are damaged, or the codec has no such stride.
#[allow(
    unsafe_code,
    reason = "the safe wrapper takes the stride as a type, and a file chooses among 64"
)]
fn decode_vertices(packed: &[u8], count: usize, stride: usize) -> Option<Vec<u32>> {
    if !(WORD_BYTES..=LONGEST_STRIDE).contains(&stride) || !stride.is_multiple_of(WORD_BYTES) {
        return None;
    }
    let mut words = vec![0_u32; count.checked_mul(stride)? / WORD_BYTES];

    // SAFETY: `words` has room for `count` items of `stride` bytes, the stride is one that the codec takes, and the
    // decoder reads no more of `packed` than its length.
    let status = unsafe {
        meshopt::ffi::meshopt_decodeVertexBuffer(
            words.as_mut_ptr().cast(),
            count,
            stride,
            packed.as_ptr(),
            packed.len(),
        )
    };
    (status == 0).then_some(words)
}

fn undo_filter(filter: &str, stride: usize, words: &mut [u32]) -> Result<()> {
    match (filter, stride) {
        _ if words.is_empty() => {}
        ("" | "NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => fail!(
            Malformed,
            "meshopt has no filter \"{}\" for a stride of {stride} bytes",
            shortened(filter, 20)
        ),
    }
    Ok(())
}
