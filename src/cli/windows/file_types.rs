//! `meshlens register`: tells Explorer which files this program opens. All of it lies in the user's own registry.

use windows_registry::{CLASSES_ROOT, CURRENT_USER, Key};
use windows_sys::Win32::UI::Shell::{SHCNE_ASSOCCHANGED, SHCNF_IDLIST, SHChangeNotify};

use crate::cli::{Status, console};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::scene::format::FORMATS;

const CLASSES: &str = r"Software\Classes";
/// These two list meshlens in the settings, under "Default apps".
const APPLICATIONS: &str = r"Software\RegisteredApplications";
const CAPABILITIES: &str = r"Software\meshlens\Capabilities";
const OWN_KEY: &str = r"Software\meshlens";
/// The name of a key's default value.
const DEFAULT: &str = "";

#[derive(clap::Args)]
pub struct Arguments {
    /// Take the file types away again
    #[arg(long)]
    remove: bool,
}

struct FileType {
    /// With its dot.
    extension: String,
    /// The key that says how to open it, which Windows calls a ProgID.
    class: String,
    description: String,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let program = std::env::current_exe()?.display().to_string();

    let (outcome, verb) = if arguments.remove {
        (unregister(), "no longer opens")
    } else {
        (register(&program), "now opens")
    };
    notify_explorer();
    outcome.map_err(|cause| {
        let message = format!("the registry cannot be written: {cause}");
        Error::new(ErrorKind::Io, message)
    })?;

    let extensions: Vec<String> = file_types().map(|kind| kind.extension).collect();
    console::print(&format!("meshlens {verb} {}\n", extensions.join(" ")))
}

fn file_types() -> impl Iterator<Item = FileType> {
    FORMATS.iter().flat_map(|format| {
        format.extensions.iter().map(|extension| FileType {
            extension: format!(".{extension}"),
            class: format!("meshlens.{extension}"),
            description: format!("{} model", format.label),
        })
    })
}

fn register(program: &str) -> windows_registry::Result<()> {
    let classes = CURRENT_USER.create(CLASSES)?;
    let capabilities = CURRENT_USER.create(CAPABILITIES)?;
    let associations = capabilities.create("FileAssociations")?;

    for kind in file_types() {
        let class = classes.create(&kind.class)?;
        class.set_string(DEFAULT, &kind.description)?;
        let icon = class.create("DefaultIcon")?;
        icon.set_string(DEFAULT, format!("{program},0"))?;
        let command = class.create(r"shell\open\command")?;
        command.set_string(DEFAULT, format!("\"{program}\" \"%1\""))?;

        // A type that another program opens stays with it, and meshlens is offered under "Open with".
        let is_free = default_class(CLASSES_ROOT, &kind).is_none()
            && default_class(&classes, &kind).is_none();
        let extension = classes.create(&kind.extension)?;
        if is_free {
            extension.set_string(DEFAULT, &kind.class)?;
        }
        let offers = extension.create("OpenWithProgids")?;
        offers.set_string(&kind.class, "")?;

        associations.set_string(&kind.extension, &kind.class)?;
    }

    capabilities.set_string("ApplicationName", "meshlens")?;
    capabilities.set_string("ApplicationDescription", env!("CARGO_PKG_DESCRIPTION"))?;
    let applications = CURRENT_USER.create(APPLICATIONS)?;
    applications.set_string("meshlens", CAPABILITIES)
}

/// The key of an extension stays, since other programs share it.
fn unregister() -> windows_registry::Result<()> {
    let classes = CURRENT_USER.create(CLASSES)?;

    for kind in file_types() {
        if default_class(&classes, &kind).as_ref() == Some(&kind.class) {
            remove_value(&classes, &kind.extension, DEFAULT)?;
        }
        let offers = format!(r"{}\OpenWithProgids", kind.extension);
        remove_value(&classes, &offers, &kind.class)?;
        remove_tree(&classes, &kind.class)?;
    }

    remove_value(CURRENT_USER, APPLICATIONS, "meshlens")?;
    remove_tree(CURRENT_USER, OWN_KEY)
}

fn default_class(classes: &Key, kind: &FileType) -> Option<String> {
    let extension = classes.open(&kind.extension).ok()?;
    let class = extension.get_string(DEFAULT).ok()?;
    Some(class).filter(|class| !class.is_empty())
}

/// Does nothing if the value is not there.
fn remove_value(parent: &Key, path: &str, name: &str) -> windows_registry::Result<()> {
    if parent.open(path).and_then(|key| key.get_type(name)).is_ok() {
        parent.create(path)?.remove_value(name)?;
    }
    Ok(())
}

/// Does nothing if the key is not there.
fn remove_tree(parent: &Key, path: &str) -> windows_registry::Result<()> {
    if parent.open(path).is_ok() {
        parent.remove_tree(path)?;
    }
    Ok(())
}

/// Without this, Explorer shows the old icons until the user signs in again.
#[allow(unsafe_code, reason = "std does not wrap this system call")]
fn notify_explorer() {
    let no_item = std::ptr::null();
    // SAFETY: this event takes no items, and both must be null.
    unsafe { SHChangeNotify(SHCNE_ASSOCCHANGED as i32, SHCNF_IDLIST, no_item, no_item) };
}
