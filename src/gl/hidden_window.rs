//! A window that is never shown, since Windows gives a modern context only to a window.
//!
//! winit cannot make it: its windows need an event loop, of which a process gets one, on its main thread.

use std::io;
use std::num::NonZeroIsize;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HINSTANCE, HWND};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    CS_OWNDC, CreateWindowExW, DefWindowProcW, DestroyWindow, RegisterClassW, WNDCLASSW,
    WS_CLIPCHILDREN, WS_CLIPSIBLINGS, WS_POPUP,
};
use winit::raw_window_handle::{RawWindowHandle, Win32WindowHandle};

pub struct HiddenWindow {
    window: HWND,
    module: HINSTANCE,
}

impl HiddenWindow {
    pub fn new() -> io::Result<Self> {
        // SAFETY: a null name asks for the program itself.
        let module = unsafe { GetModuleHandleW(null()) };

        let class = WNDCLASSW {
            style: CS_OWNDC,
            lpfnWndProc: Some(DefWindowProcW),
            hInstance: module,
            lpszClassName: windows_sys::w!("meshlens hidden window"),
            ..WNDCLASSW::default()
        };
        // SAFETY: the name is static. The call fails once the class exists, which does no harm.
        unsafe { RegisterClassW(&raw const class) };

        // SAFETY: the class's name is static, and every other pointer may be null.
        let window = unsafe {
            CreateWindowExW(
                0,
                class.lpszClassName,
                null(),
                WS_POPUP | WS_CLIPCHILDREN | WS_CLIPSIBLINGS,
                0,
                0,
                1,
                1,
                null_mut(),
                null_mut(),
                module,
                null(),
            )
        };
        if window.is_null() {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { window, module })
    }

    pub fn handle(&self) -> RawWindowHandle {
        let window = NonZeroIsize::new(self.window as isize).expect("`new` refuses a null window");

        let mut handle = Win32WindowHandle::new(window);
        handle.hinstance = NonZeroIsize::new(self.module as isize);
        handle.into()
    }
}

impl Drop for HiddenWindow {
    fn drop(&mut self) {
        // SAFETY: this thread made the window, since the type is not `Send`, and nothing else destroys it.
        unsafe { DestroyWindow(self.window) };
    }
}
