//! Finds somewhere to print. Windows gives a windowed program no console, even when a console has started it.
#![allow(unsafe_code, reason = "std does not wrap these system calls")]

use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Console::{
    ATTACH_PARENT_PROCESS, AttachConsole, GetStdHandle, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE,
    SetStdHandle,
};

use crate::diagnostic::Error;

/// Joins the console of the program that started this one, if it has one. Redirected streams stay as they are.
pub fn attach() {
    // SAFETY: no call takes a pointer, and each handle that is set is one that this process was given.
    unsafe {
        let redirected: Vec<_> = [STD_OUTPUT_HANDLE, STD_ERROR_HANDLE]
            .into_iter()
            .map(|stream| (stream, GetStdHandle(stream)))
            .filter(|&(_, handle)| matches!(GetFileType(handle), FILE_TYPE_DISK | FILE_TYPE_PIPE))
            .collect();

        // This may point every stream at the console.
        AttachConsole(ATTACH_PARENT_PROCESS);

        for (stream, handle) in redirected {
            SetStdHandle(stream, handle);
        }
    }
}

/// Shows an error in a message box if standard error leads nowhere, as after a double-click.
pub fn show_if_unseen(error: &Error) {
    if std::io::stderr().as_raw_handle().is_null() {
        rfd::MessageDialog::new()
            .set_level(rfd::MessageLevel::Error)
            .set_title("meshlens")
            .set_description(error.to_string())
            .show();
    }
}
