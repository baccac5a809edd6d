//! Opens what a model consists of, on disk, in an archive or in memory. Only regular files are ever opened.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Cursor, Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use encoding_rs::Encoding;
use foldhash::HashMap;
use zip::CompressionMethod;

use super::disk::{Disk, Listing, folded};
use super::packages::Packages;
use super::positional;
use crate::diagnostic::{Error, ErrorKind, Result, fail};
use crate::job::{Job, lock};
use crate::limits::{self, Budget, Limit};
use crate::scene::SourceFile;
use crate::scene::image::ImageData;
use crate::text::encoding::{self, Stream, XmlText};

const HEAD_BYTES: u64 = 64 << 10;
/// Reading a larger file whole is worth sharing among threads.
const LARGE_FILE_BYTES: u64 = 4 << 20;
/// Folders further above an archive's entry are not indexed, since each costs a copy of its path.
const MOST_INDEXED_FOLDERS: usize = 32;
/// The signature of gzip, and its number for Deflate.
const GZIP_START: [u8; 3] = [0x1f, 0x8b, 8];
/// The budget is charged after each step of unpacking.
const UNPACK_STEP_BYTES: u64 = 1 << 20;

/// An open file, with its start at hand for telling the format.
pub struct Input<'a> {
    pub head: Vec<u8>,
    pub size: u64,
    rest: Box<dyn Read + Send + 'a>,
    /// A large file on disk that is read as it stands, and so can be read by offset too.
    plain: Option<(File, &'a Job)>,
}

impl<'a> Input<'a> {
    fn new(mut source: Box<dyn Read + Send + 'a>, size: u64) -> Result<Self> {
        let mut head = Vec::new();
        source.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self {
            head,
            size,
            rest: source,
            plain: None,
        })
    }

    /// The file as it is on disk, even if it is packed.
    pub fn start_of(file: &'a File) -> Result<Self> {
        Self::new(Box::new(file), file.metadata()?.len())
    }

    pub fn bytes(self) -> impl Read + Send + 'a {
        Cursor::new(self.head).chain(self.rest)
    }

    /// The content without a byte order mark, and as UTF-8 if it was UTF-16.
    pub fn text(self) -> Stream<'a> {
        let head = self.head.clone();
        encoding::narrowed(self.bytes(), &head)
    }

    /// The text as a reader saw it, given the encoding that its [`SourceFile`] records.
    pub fn text_in(self, encoding: Option<&'static Encoding>) -> Stream<'a> {
        match encoding {
            Some(_) => Box::new(XmlText::new(self.text(), encoding)),
            None => self.text(),
        }
    }

    /// The start of [`Input::text`].
    pub fn head_text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        // Reading from memory cannot fail.
        _ = encoding::narrowed(&self.head[..], &self.head).read_to_end(&mut text);
        text
    }

    pub fn read_all(self, budget: &Budget) -> Result<Vec<u8>> {
        budget.charge(self.size as usize, 1)?;
        if let Some((file, job)) = &self.plain {
            return positional::read_whole(file, self.size as usize, job);
        }

        let mut bytes = Vec::with_capacity(self.size as usize);
        self.bytes().read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The whole of a text that may be UTF-16 or start with a byte order mark.
    pub fn read_text(self, budget: &Budget) -> Result<Vec<u8>> {
        budget.charge(self.size as usize, 2)?;
        let mut text = Vec::new();
        self.text().read_to_end(&mut text)?;
        Ok(text)
    }
}

trait Packed: Read + Seek + Send {}
impl<T: Read + Seek + Send> Packed for T {}

struct Archive {
    file: SourceFile,
    entries: BTreeMap<PathBuf, usize>,
    limit: Limit,
    unpacker: Mutex<Unpacker>,
}

struct Unpacker {
    zip: zip::ZipArchive<Box<dyn Packed>>,
    /// The bytes unpacked so far, over all entries.
    unpacked: usize,
}

impl Archive {
    /// Hands `read` an entry's bytes as they are unpacked, and the size that the entry states.
    fn with_entry<T>(
        &self,
        number: usize,
        job: &Job,
        read: impl FnOnce(&mut (dyn Read + Send), u64) -> Result<T>,
    ) -> Result<T> {
        let Unpacker { zip, unpacked } = &mut *lock(&self.unpacker);
        let entry = zip.by_index(number).map_err(|cause| {
            Error::new(ErrorKind::Malformed, format!("cannot be unpacked: {cause}"))
        })?;

        let method = entry.compression();
        if method != CompressionMethod::Stored && method != CompressionMethod::Deflated {
            fail!(
                Unsupported,
                "it is packed by a method that meshlens does not read; it reads Deflate"
            );
        }

        let stated_size = entry.size().min(self.limit.most);
        let mut source = Unpacking {
            packed: entry,
            limit: self.limit,
            unpacked,
            job,
        };
        read(&mut source, stated_size)
    }
}

/// A compressed stream, whose stated size is not to be trusted. It fails at its limit, or once the job is cancelled.
struct Unpacking<'a, R> {
    packed: R,
    limit: Limit,
    unpacked: &'a mut usize,
    job: &'a Job,
}

impl<R: Read> Unpacking<'_, R> {
    fn step(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let outcome = self.packed.read(buffer);
        self.job.check()?;
        let count = outcome.map_err(|cause| {
            Error::new(
                ErrorKind::Malformed,
                format!("the archive is damaged or truncated ({cause})"),
            )
        })?;

        *self.unpacked += count;
        self.limit.check(*self.unpacked)?;
        Ok(count)
    }
}

impl<R: Read> Read for Unpacking<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.step(buffer).map_err(std::io::Error::other)
    }
}

/// The number of each file of an archive, by its path. Folders and paths that leave the archive are left out.
fn index_entries(zip: &zip::ZipArchive<Box<dyn Packed>>) -> BTreeMap<PathBuf, usize> {
    let code_page = encoding::detect(zip.file_names_raw());

    let mut entries = BTreeMap::new();
    for (number, name) in zip.file_names_raw().enumerate() {
        let name = encoding::decode(name, code_page).replace('\\', "/");
        if !name.ends_with('/')
            && let Some(path) = inside(Path::new(&name))
        {
            entries.insert(path, number);
        }
    }
    entries
}

enum Root {
    Disk,
    Memory(BTreeMap<PathBuf, Arc<[u8]>>),
    Zip(Box<Archive>),
}

/// Finds the entries of an archive, or files in memory, by their folded names.
#[derive(Default)]
struct NameIndex {
    listings: HashMap<PathBuf, Listing>,
    /// The first entry of each name, in whatever folder.
    anywhere: HashMap<String, PathBuf>,
}

pub struct Files {
    pub packages: Packages,
    root: Root,
    disk: Arc<Disk>,
    names: OnceLock<NameIndex>,
    dependencies: Mutex<BTreeSet<PathBuf>>,
}

impl Files {
    fn new(root: Root, disk: Arc<Disk>) -> Self {
        Self {
            packages: Packages::default(),
            root,
            disk,
            names: OnceLock::new(),
            dependencies: Mutex::default(),
        }
    }

    pub fn on(disk: &Arc<Disk>) -> Self {
        Self::new(Root::Disk, disk.clone())
    }

    /// The files on disk, even if these are in an archive or in memory.
    pub fn outside(&self) -> Self {
        Self::on(&self.disk)
    }

    pub fn in_memory(files: &[(&str, &[u8])]) -> Self {
        let files = files
            .iter()
            .map(|&(name, bytes)| (name.into(), bytes.into()));
        Self::new(Root::Memory(files.collect()), Arc::default())
    }

    /// The files inside the zip archive at `path`, which `input` has open.
    pub fn open_archive(&self, path: &Path, input: Input, budget: &Budget) -> Result<Self> {
        let size = self.size(path)?;
        let packed: Box<dyn Packed> = match self.root {
            Root::Disk if input.size == size => {
                Box::new(std::io::BufReader::new(File::open(path)?))
            }
            _ => Box::new(Cursor::new(input.read_all(budget)?)),
        };
        let zip = zip::ZipArchive::new(packed).map_err(|cause| {
            Error::new(
                ErrorKind::Malformed,
                format!("the zip archive is damaged or truncated ({cause})"),
            )
        })?;

        let archive = Archive {
            file: self.describe(path),
            entries: index_entries(&zip),
            limit: limits::unpacked_bytes(size),
            unpacker: Mutex::new(Unpacker { zip, unpacked: 0 }),
        };
        Ok(Self {
            dependencies: Mutex::new(lock(&self.dependencies).clone()),
            ..Self::new(Root::Zip(Box::new(archive)), self.disk.clone())
        })
    }

    /// Every file of an archive or in memory; none of a disk.
    pub fn entries(&self) -> Box<dyn Iterator<Item = &PathBuf> + '_> {
        match &self.root {
            Root::Disk => Box::new(std::iter::empty()),
            Root::Memory(files) => Box::new(files.keys()),
            Root::Zip(archive) => Box::new(archive.entries.keys()),
        }
    }

    pub fn describe(&self, path: &Path) -> SourceFile {
        let name = path.display().to_string();
        match &self.root {
            Root::Disk => SourceFile {
                name,
                path: Some(path.to_owned()),
                ..SourceFile::default()
            },
            Root::Memory(_) => SourceFile {
                name,
                ..SourceFile::default()
            },
            Root::Zip(archive) => SourceFile {
                name: format!("{}/{name}", archive.file.name),
                entry: Some(path.to_owned()),
                ..archive.file.clone()
            },
        }
    }

    /// The plainest spelling of `path`, if a regular file is there.
    pub fn existing(&self, path: &Path) -> Option<PathBuf> {
        match &self.root {
            Root::Disk if names_windows_device(path) => None,
            Root::Disk => path.is_file().then(|| {
                path.components()
                    .filter(|part| *part != Component::CurDir)
                    .collect()
            }),
            Root::Memory(files) => inside(path).filter(|path| files.contains_key(path)),
            Root::Zip(archive) => inside(path).filter(|path| archive.entries.contains_key(path)),
        }
    }

    pub fn is_link(&self, path: &Path) -> bool {
        matches!(self.root, Root::Disk) && path.is_symlink()
    }

    /// A path that is the same for every way of reaching one file.
    pub fn identity(&self, path: &Path) -> PathBuf {
        match self.root {
            Root::Disk => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            _ => path.to_owned(),
        }
    }

    /// A spelling of a path whose ancestors reach the root.
    pub fn rooted(&self, path: &Path) -> PathBuf {
        match (&self.root, path.parent(), path.file_name()) {
            (Root::Disk, Some(folder), Some(name)) => {
                self.identity(&Path::new(".").join(folder)).join(name)
            }
            _ => path.to_owned(),
        }
    }

    /// The folders directly inside one, sorted by name.
    pub fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        if let Root::Disk = self.root {
            return self.disk.subfolders(folder);
        }

        let listings = &self.names().listings;
        let names = listings.get(folder).into_iter().flat_map(Listing::values);
        let mut folders: Vec<PathBuf> = names
            .map(|name| folder.join(name))
            .filter(|path| listings.contains_key(path))
            .collect();
        folders.sort();
        folders
    }

    /// The entry of a folder that has this name in any letter case or Unicode form.
    pub fn entry_like(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        if let Root::Disk = self.root {
            return self.disk.entry_like(folder, name);
        }

        let listing = self.names().listings.get(&inside(folder)?)?;
        listing.get(&folded(name)).cloned()
    }

    /// An entry of this name in any folder of an archive.
    pub fn entry_anywhere(&self, name: &OsStr) -> Option<PathBuf> {
        self.names().anywhere.get(&folded(name)).cloned()
    }

    fn names(&self) -> &NameIndex {
        self.names.get_or_init(|| {
            let mut index = NameIndex::default();

            for entry in self.entries() {
                let name = folded(entry.file_name().unwrap_or_default());
                index.anywhere.entry(name).or_insert_with(|| entry.clone());

                for path in entry.ancestors().take(MOST_INDEXED_FOLDERS) {
                    if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
                        let listing = index.listings.entry(folder.to_owned()).or_default();
                        listing.insert(folded(name), name.to_owned());
                    }
                }
            }
            index
        })
    }

    pub fn size(&self, path: &Path) -> Result<u64> {
        match &self.root {
            Root::Disk => match fs::metadata(path)? {
                found if found.is_file() => Ok(found.len()),
                found if found.is_dir() => fail!(Unsupported, "this is a folder, not a model file"),
                _ => fail!(
                    Unsupported,
                    "this is a device or a pipe, not a regular file"
                ),
            },
            Root::Memory(files) => Ok(files.get(path).map_or(0, |bytes| bytes.len() as u64)),
            Root::Zip(_) => Ok(0),
        }
    }

    /// Opens a file, unpacked if it is gzipped. Reading it is the job's progress.
    pub fn open<'a>(&self, path: &Path, job: &'a Job, budget: &Budget) -> Result<Input<'a>> {
        self.depend_on(path);
        self.peek(path, job, budget)
    }

    /// As [`Self::open`], for a file that the model does not depend on.
    pub fn peek<'a>(&self, path: &Path, job: &'a Job, budget: &Budget) -> Result<Input<'a>> {
        let watched = |source: Box<dyn Read + Send>, size: u64| {
            // The extra sixth keeps part of the progress bar for building the shapes.
            job.expect(size + size / 6);
            Input::new(Box::new(job.watch(source)), size)
        };

        let input = match &self.root {
            Root::Disk => {
                // Read no more than the stated size: files under /proc state none, and may block.
                let size = self.size(path)?;
                let file = File::open(path)?;
                let plain = if size > LARGE_FILE_BYTES {
                    Some((file.try_clone()?, job))
                } else {
                    None
                };
                Input {
                    plain,
                    ..watched(Box::new(file.take(size)), size)?
                }
            }
            _ => {
                let bytes = self.read_held(path, job, budget)?;
                let size = bytes.len() as u64;
                watched(Box::new(Cursor::new(bytes)), size)?
            }
        };
        if !input.head.starts_with(&GZIP_START) {
            return Ok(input);
        }

        let limit = limits::unpacked_bytes(input.size);
        let source = Unpacking {
            packed: flate2::read::MultiGzDecoder::new(input.bytes()),
            limit,
            unpacked: &mut 0,
            job,
        };
        let bytes = read_under_budget(source, budget)?;
        let size = bytes.len() as u64;
        watched(Box::new(Cursor::new(bytes)), size)
    }

    /// Hands `read` an open file. An archive's entry is unpacked as it is read, and no other can be opened meanwhile.
    #[cfg(feature = "3mf")]
    pub fn stream<T>(
        &self,
        path: &Path,
        job: &Job,
        budget: &Budget,
        read: impl FnOnce(Input) -> Result<T>,
    ) -> Result<T> {
        if let Root::Zip(archive) = &self.root
            && let Some(&number) = archive.entries.get(path)
        {
            return archive.with_entry(number, job, |source, size| {
                job.expect(size);
                read(Input::new(Box::new(job.watch(source)), size)?)
            });
        }

        read(self.open(path, job, budget)?)
    }

    /// Whether these are the files of an archive that lies in another. Their lines cannot be looked up later.
    #[cfg(feature = "3mf")]
    pub fn is_nested_archive(&self) -> bool {
        matches!(&self.root, Root::Zip(archive) if archive.file.entry.is_some())
    }

    pub fn image_data(&self, path: &Path, job: &Job, budget: &Budget) -> Result<ImageData> {
        match self.root {
            Root::Disk if self.size(path)? == 0 => fail!(Empty, "the file is empty"),
            Root::Disk => Ok(ImageData::File(path.to_owned())),
            _ => self.read_held(path, job, budget).map(ImageData::Bytes),
        }
    }

    /// The bytes of a file that is in memory or in an archive.
    fn read_held(&self, path: &Path, job: &Job, budget: &Budget) -> Result<Arc<[u8]>> {
        match &self.root {
            Root::Memory(files) if let Some(bytes) = files.get(path) => Ok(bytes.clone()),
            Root::Zip(archive) if let Some(&number) = archive.entries.get(path) => {
                let bytes = archive
                    .with_entry(number, job, |source, _| read_under_budget(source, budget))?;
                Ok(bytes.into())
            }
            _ => fail!(NotFound, "no such file"),
        }
    }

    /// Notes a path on disk whose change or arrival should reload the model. Call it before the file is read.
    pub fn depend_on(&self, path: &Path) {
        if let Root::Disk = self.root {
            self.disk.depend_on(path);
            lock(&self.dependencies).insert(path.to_owned());
        }
    }

    /// Notes a path on disk that the model names without using it.
    pub fn mention(&self, path: PathBuf) {
        if let Root::Disk = self.root {
            self.disk.mention(path);
        }
    }

    pub fn dependencies(&self) -> Vec<PathBuf> {
        lock(&self.dependencies).iter().cloned().collect()
    }
}

/// Reads a stream of unknown length to its end.
fn read_under_budget(mut source: impl Read, budget: &Budget) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let count = source
            .by_ref()
            .take(UNPACK_STEP_BYTES)
            .read_to_end(&mut bytes)?;
        if count == 0 {
            return Ok(bytes);
        }
        budget.charge(count, 2)?;
    }
}

/// A path within an archive, without `.` and `..`. `None` if it would leave the archive.
///
/// It has forward slashes on every system, as the archive itself has.
fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop()?,
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    Some(plain.join(OsStr::new("/")).into())
}

/// Windows opens a device for these names in any folder and with any extension.
fn names_windows_device(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_ascii_uppercase();
    let stem = name.split(['.', ':']).next().unwrap_or_default().trim_end();

    let is_port = stem.len() == 4
        && (stem.starts_with("COM") || stem.starts_with("LPT"))
        && stem.ends_with(|c: char| c.is_ascii_digit());
    cfg!(windows) && (is_port || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem))
}
