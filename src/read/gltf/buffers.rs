//! The bytes behind buffer views: from the GLB, from files, from `data:` URIs, or out of a decoder.

use std::borrow::Cow;

use foldhash::HashSet;

use super::data::{item, subslice};
use crate::diagnostic::{Error, Result, fail, shortened};
use crate::gltf::schema::{BufferView, Root};
use crate::limits;
use crate::read::Load;
use crate::read::paths::data_uri;

/// A buffer that cannot be loaded is an error only for what uses it.
pub struct Buffers<'a>(Vec<Result<Cow<'a, [u8]>>>);

/// Decodes one kind of compression into new buffers, and points the JSON at them.
type Decoder = fn(&mut Root, &mut Buffers, &Load) -> Result<()>;

const DECODERS: &[Decoder] = &[
    #[cfg(feature = "meshopt-compression")]
    super::meshopt::decode_views,
    #[cfg(feature = "draco")]
    super::draco::decode_primitives,
];

impl<'a> Buffers<'a> {
    /// Loads a file's buffers. The JSON comes back as that of a file without compression.
    pub fn load(mut root: Root, binary: &'a [u8], load: &Load) -> Result<(Root, Self)> {
        let mut buffers = Self::as_stored(&root, binary, load)?;
        for decode in DECODERS {
            decode(&mut root, &mut buffers, load)?;
        }
        Ok((root, buffers))
    }

    fn as_stored(root: &Root, binary: &'a [u8], load: &Load) -> Result<Self> {
        let uris = root.buffers.iter().map(|buffer| buffer.uri.as_deref());
        let linked = uris
            .clone()
            .flatten()
            .filter(|uri| !uri.starts_with("data:"));
        limits::LINKED_FILES.check(linked.count())?;

        let mut counted_files = HashSet::default();
        let mut read_file = |uri: &str| {
            let Some(found) = load.files.find(uri.into(), &load.model, &load.model) else {
                fail!(NotFound, "its buffer {} was not found", shortened(uri, 300));
            };

            // A file raises the memory limit only once, however many buffers name it.
            if counted_files.insert(load.files.identity(&found.path)) {
                load.budget.add_file(load.files.size(&found.path)?);
            }
            load.open(&found.path)?.read_all(load.budget)
        };

        let buffers = uris.map(|uri| match uri {
            Some(uri) => data_uri(uri)
                .unwrap_or_else(|| read_file(uri))
                .map(Cow::Owned),
            None => Ok(Cow::Borrowed(binary)),
        });
        Ok(Self(buffers.collect()))
    }

    /// The bytes of the buffer view that has this index.
    pub fn view(&self, index: usize, view: &BufferView) -> Result<&[u8]> {
        let buffer = item(&self.0, view.buffer, "buffer")?;
        let buffer = buffer.as_ref().map_err(Error::clone)?;

        let Some(bytes) = subslice(buffer, view.byte_offset, view.byte_length) else {
            fail!(
                NotFound,
                "buffer view {index} reaches beyond its buffer, which may be truncated"
            );
        };
        Ok(bytes)
    }

    /// Adds decoded bytes as a buffer, and returns a view of all of them.
    #[cfg(any(feature = "draco", feature = "meshopt-compression"))]
    pub fn add(&mut self, bytes: Vec<u8>) -> BufferView {
        let view = BufferView {
            buffer: self.0.len(),
            byte_length: bytes.len(),
            ..BufferView::default()
        };
        self.0.push(Ok(Cow::Owned(bytes)));
        view
    }
}
