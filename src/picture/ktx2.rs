//! KTX2 with Basis Universal content. `basisu` allocates what the header states, so the header is checked first.

use std::io::{Read, Seek, SeekFrom};

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::RgbaImage;

use super::damaged;
use crate::diagnostic::{Result, fail};

/// UASTC, the larger of the two codecs, stores a block of 4 by 4 texels in 16 bytes.
const BLOCK_SIDE: u32 = 4;
const BLOCK_BYTES: u64 = 16;

/// The header and the index, up to the entry of the largest mipmap level.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    signature: [u8; 12],
    /// 0 for Basis Universal, which is no format of Vulkan's.
    vulkan_format: u32,
    type_size: u32,
    width: u32,
    height: u32,
    depth: u32,
    layers: u32,
    faces: u32,
    levels: u32,
    supercompression: u32,
    metadata_index: [u64; 4],
    level_offset: u64,
    level_bytes: u64,
    level_unpacked_bytes: u64,
}

/// The size of an image whose largest level is all there, and no larger than its texels need.
pub fn size(mut source: impl Read + Seek) -> Result<[u32; 2]> {
    let mut bytes = [0; size_of::<Header>()];
    source
        .read_exact(&mut bytes)
        .map_err(|_| damaged("it is cut short"))?;
    let header: Header = bytemuck::pod_read_unaligned(&bytes);

    if header.vulkan_format != 0 {
        fail!(
            Unsupported,
            "it is KTX2 in a GPU's own format; meshlens reads ETC1S and UASTC"
        );
    }
    if [header.depth, header.layers, header.faces]
        .iter()
        .any(|&count| u32::from_le(count) > 1)
    {
        fail!(Unsupported, "it is a volume, an array or a cube map");
    }

    let level_end =
        u64::from_le(header.level_offset).saturating_add(u64::from_le(header.level_bytes));
    if level_end > source.seek(SeekFrom::End(0))? {
        return Err(damaged("it is cut short"));
    }

    let size = [header.width, header.height].map(u32::from_le);
    let [columns, rows] = size.map(|side| u64::from(side.div_ceil(BLOCK_SIDE)));
    if u64::from_le(header.level_unpacked_bytes) / BLOCK_BYTES > columns * rows {
        return Err(damaged("it states more data than its texels need"));
    }

    Ok(size)
}

/// Decodes the largest level.
pub fn decode(mut source: impl Read) -> Result<RgbaImage> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;

    let unreadable = |cause| match cause {
        basisu::Error::Truncated => damaged("it is cut short"),
        basisu::Error::InvalidData | basisu::Error::InvalidImageOrLevel => damaged("it is damaged"),
        _ => damaged("it is a kind of KTX2 that meshlens does not read"),
    };
    let transcoder = Transcoder::new(&bytes).map_err(unreadable)?;
    let texels = transcoder
        .transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE)
        .map_err(unreadable)?;

    let (width, height) = transcoder.base_dimensions();
    RgbaImage::from_raw(width, height, texels).ok_or_else(|| damaged("it is damaged"))
}
