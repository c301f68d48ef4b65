//! Ending processes that would outlive tidegate.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::Mutex;

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::{Launch, Purpose};
use crate::util::paths;
use crate::util::sync::Locked;

/// Each line adds (+) or revokes (-) a will. The pipe closes however tidegate dies, even by `kill -9`.
const WATCHDOG: &str = r#"trap '' HUP INT TERM
while IFS= read -r line; do
    will=${line#?}
    case $line:$wills in
        +*) wills=$wills$will ;;
        "$line:"*"$will"*) wills=${wills%%"$will"*}${wills#*"$will"} ;;
    esac
done
eval "$wills""#;

struct Watch {
    watchdog: Option<Child>,
    spared: Vec<Pid>,
}

static WATCH: Mutex<Watch> = Mutex::new(Watch { watchdog: None, spared: Vec::new() });

/// Something to be done if tidegate dies while this is held.
pub struct OnDeath(String);

impl OnDeath {
    /// A negative id is a group's.
    pub fn kill(id: i32) -> Self {
        Self::new(format!("kill -s KILL -- {id};"))
    }

    pub fn remove(file: &Path) -> Self {
        Self::new(format!("rm -f -- {};", paths::shell_word(&file.to_string_lossy())))
    }

    /// The watchdog has no environment, so this brings what git needs.
    pub fn run_tidegate(folder: &Path, arguments: &str) -> Self {
        let word = |text: &std::ffi::OsStr| paths::shell_word(&text.to_string_lossy());
        let [path, home] = ["PATH", "HOME"].map(|name| word(&std::env::var_os(name).unwrap_or_default()));
        let program = word(std::env::current_exe().unwrap_or_default().as_os_str());
        Self::new(format!("PATH={path} HOME={home} {program} -C {} {arguments};", word(folder.as_os_str())))
    }

    fn new(command: String) -> Self {
        // The watchdog reads lines.
        let command = if command.contains('\n') { String::new() } else { command };
        prepare();
        tell('+', &command);
        Self(command)
    }
}

impl Drop for OnDeath {
    fn drop(&mut self) {
        tell('-', &self.0);
    }
}

pub(super) fn prepare() {
    let mut watch = WATCH.locked();
    if watch.watchdog.is_none() {
        // A daemon that a command leaves behind then becomes our child, where `end_all` finds it.
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        let mut shell =
            Launch::new(Purpose::Watchdog, "/bin/sh").args(["-c", WATCHDOG]).in_folder(Path::new("/")).command();
        watch.watchdog = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
    }
}

/// For a child that is meant to outlive this process.
pub fn spare(child: u32) {
    WATCH.locked().spared.push(Pid::from_raw(child as i32));
}

fn tell(sign: char, will: &str) {
    let (mut watch, line) = (WATCH.locked(), format!("{sign}{will}\n"));
    if let Some(pipe) = watch.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
        let _ = pipe.write_all(line.as_bytes());
    }
}

/// Kills all that commands and agents left running. Call it when none is meant to be.
pub fn end_all() {
    let Some(mut watchdog) = WATCH.locked().watchdog.take() else { return };
    let _ = watchdog.wait();
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => break,
            Ok(_) => {}
            Err(_) => return,
        }
    }
    let all = descendants(Pid::this());
    let spared: Vec<Pid> =
        WATCH.locked().spared.iter().flat_map(|it| descendants(*it).into_iter().chain([*it])).collect();
    for orphan in all.into_iter().filter(|orphan| !spared.contains(orphan)) {
        let _ = kill(orphan, Signal::SIGKILL);
    }
}

/// Kills what a dead run started that had left its process group. It finds none where there is no `/proc`.
pub fn end_marked(variable: &str, value: &str) {
    let mark = format!("{variable}={value}");
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        let pid = entry.file_name().to_str().and_then(|name| name.parse().ok()).map(Pid::from_raw);
        let is_marked = environment.split(|byte| *byte == 0).any(|setting| setting == mark.as_bytes());
        let _ = pid.filter(|pid| is_marked && *pid != Pid::this()).map(|pid| kill(pid, Signal::SIGKILL));
    }
}

/// Empty where there is no `/proc`.
pub fn descendants(root: Pid) -> Vec<Pid> {
    let with_parent = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        Some((Pid::from_raw(pid), Pid::from_raw(parent)))
    };
    let all: Vec<(Pid, Pid)> =
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let (mut found, mut parents) = (Vec::new(), vec![root]);
    while let Some(parent) = parents.pop() {
        let children = all.iter().filter(|it| it.1 == parent).map(|it| it.0);
        found.extend(children.clone());
        parents.extend(children);
    }
    found
}
