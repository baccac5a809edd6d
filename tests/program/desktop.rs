//! The real window on an X server of its own, with a user's hands and eyes. It needs Xvfb and xdotool.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{self, ConnectionExt, EventMask};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Desktop {
    viewer: Process,
    log: Receiver<String>,
    window: u32,
    connection: RustConnection,
    display: String,
    _server: Process,
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Desktop {
    /// Opens the viewer on some files, with `home` as the home folder, and waits for the model.
    pub fn open(home: &Path, files: &[&Path]) -> Self {
        let mut server = Command::new("Xvfb");
        server
            .args([
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-screen",
                "0",
                "900x640x24",
            ])
            .stdout(Stdio::piped());
        let mut server = Process(
            server
                .stderr(Stdio::null())
                .spawn()
                .expect("Xvfb is missing; scripts/test installs it"),
        );
        let display = format!(
            ":{}",
            BufReader::new(server.0.stdout.take().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap()
        );
        let connection = x11rb::connect(Some(&display)).unwrap().0;
        let mut viewer = Command::new(crate::PROGRAM);
        viewer
            .arg("--verbose")
            .args(files)
            .env("DISPLAY", &display)
            .env("HOME", home)
            .env_remove("XDG_CONFIG_HOME");
        let mut viewer = Process(viewer.stderr(Stdio::piped()).spawn().unwrap());
        let ((sender, log), errors) = (mpsc::channel(), viewer.0.stderr.take().unwrap());
        std::thread::spawn(move || {
            BufReader::new(errors)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let mut desktop = Self {
            viewer,
            log,
            window: 0,
            connection,
            display,
            _server: server,
        };
        desktop.expect("Showing");
        desktop.window = desktop
            .xdotool("search --sync --onlyvisible --class meshlens")
            .trim()
            .parse()
            .unwrap();
        desktop.xdotool("windowfocus --sync WINDOW mousemove --window WINDOW 250 300");
        desktop
    }

    /// Runs xdotool, with the viewer's window for the word WINDOW.
    pub fn xdotool(&self, line: &str) -> String {
        let line = line.replace("WINDOW", &self.window.to_string());
        let output = Command::new("xdotool")
            .args(line.split(' '))
            .env("DISPLAY", &self.display)
            .output();
        let output = output.expect("xdotool is missing; scripts/test installs it");
        assert!(output.status.success(), "xdotool {line}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The next line of the log that holds some text.
    pub fn expect(&self, text: &str) -> String {
        let mut passed = Vec::new();
        loop {
            match self.log.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(text) => return line,
                Ok(line) => passed.push(line),
                Err(_) => panic!("the log never said {text:?}, only {passed:#?}"),
            }
        }
    }

    pub fn expect_title(&self, title: &str) {
        wait_until(title, || {
            self.xdotool("getwindowname WINDOW").trim() == title
        });
    }

    /// The pixels around the middle of the model, four bytes each: blue, green, red and one unused.
    pub fn look(&self) -> Vec<u8> {
        let image = self.connection.get_image(
            xproto::ImageFormat::Z_PIXMAP,
            self.window,
            150,
            220,
            200,
            200,
            u32::MAX,
        );
        image.unwrap().reply().unwrap().data
    }

    /// Drops files as a file manager does, by the XDND protocol.
    pub fn drop_files(&self, files: &[PathBuf]) {
        self.drag(files, false);
    }

    /// Drags files over the window and off it, faster than it can ask for their names.
    pub fn brush_past(&self, files: &[PathBuf]) {
        self.drag(files, true);
    }

    fn drag(&self, files: &[PathBuf], leaves: bool) {
        let x = &self.connection;
        let atom = |name: &str| {
            x.intern_atom(false, name.as_bytes())
                .unwrap()
                .reply()
                .unwrap()
                .atom
        };
        let (source, uri_list) = (x.generate_id().unwrap(), atom("text/uri-list"));
        x.create_window(
            0,
            source,
            x.setup().roots[0].root,
            0,
            0,
            1,
            1,
            0,
            xproto::WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )
        .unwrap();
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME)
            .unwrap();
        let send = |name: &str, [a, b, c, d]: [u32; 4]| {
            let message =
                xproto::ClientMessageEvent::new(32, self.window, atom(name), [source, a, b, c, d]);
            x.send_event(false, self.window, EventMask::NO_EVENT, message)
                .unwrap()
                .check()
                .unwrap();
        };
        send("XdndEnter", [5 << 24, uri_list, 0, 0]);
        send("XdndPosition", [0, 0, 0, atom("XdndActionCopy")]);
        if leaves {
            send("XdndLeave", [0; 4]);
        }
        wait_until("the drop has ended", || {
            while let Some(event) = x.poll_for_event().unwrap() {
                match event {
                    Event::SelectionRequest(xproto::SelectionRequestEvent {
                        time,
                        requestor,
                        selection,
                        target,
                        property,
                        ..
                    }) => {
                        let uris: String = files
                            .iter()
                            .map(|file| format!("file://{}\r\n", file.display()))
                            .collect();
                        x.change_property8(
                            xproto::PropMode::REPLACE,
                            requestor,
                            property,
                            uri_list,
                            uris.as_bytes(),
                        )
                        .unwrap();
                        let response_type = xproto::SELECTION_NOTIFY_EVENT;
                        let answer = xproto::SelectionNotifyEvent {
                            response_type,
                            sequence: 0,
                            time,
                            requestor,
                            selection,
                            target,
                            property,
                        };
                        x.send_event(false, requestor, EventMask::NO_EVENT, answer)
                            .unwrap();
                        if leaves {
                            x.flush().unwrap();
                            return true;
                        }
                        send("XdndDrop", [0; 4]);
                    }
                    Event::ClientMessage(message) if message.type_ == atom("XdndFinished") => {
                        return true;
                    }
                    _ => {}
                }
            }
            false
        });
    }

    /// A number of the viewer's /proc status, such as `VmRSS` in kilobytes.
    pub fn status(&self, field: &str) -> u64 {
        let text = std::fs::read_to_string(format!("/proc/{}/status", self.viewer.0.id())).unwrap();
        let line = text
            .lines()
            .find_map(|line| line.strip_prefix(field))
            .unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// Waits until the event loop has slept for a while without waking.
    pub fn wait_for_rest(&self) {
        wait_until("the window rests", || {
            let wakes = || {
                self.status("voluntary_ctxt_switches") + self.status("nonvoluntary_ctxt_switches")
            };
            let before = wakes();
            std::thread::sleep(Duration::from_millis(900));
            wakes() == before
        });
    }

    /// Lets the viewer map only this much more memory.
    pub fn cap_memory(&self, spare_megabytes: u64) {
        let most = (self.status("VmSize") << 10) + (spare_megabytes << 20);
        let arguments = [
            format!("--pid={}", self.viewer.0.id()),
            format!("--as={most}:"),
        ];
        assert!(
            Command::new("prlimit")
                .args(arguments)
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn quit(mut self) {
        self.xdotool("key ctrl+q");
        wait_until("the viewer has ended", || {
            self.viewer.0.try_wait().unwrap().is_some()
        });
        assert!(self.viewer.0.wait().unwrap().success());
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.log.try_iter().for_each(|line| eprintln!("{line}"));
        }
    }
}
