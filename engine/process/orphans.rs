//! Ending processes that would outlive tidegate.

use std::ffi::OsStr;
use std::fs::DirEntry;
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

/// A shell that keeps a list of cleanup commands, and runs them when its input ends. Each line adds (+) or removes (-)
/// one. The pipe closes however tidegate dies, even by `kill -9`.
const WATCHDOG: &str = r#"trap '' HUP INT TERM
while IFS= read -r line; do
    cleanup=${line#?}
    case $line:$pending in
        +*) pending=$pending$cleanup ;;
        "$line:"*"$cleanup"*) pending=${pending%%"$cleanup"*}${pending#*"$cleanup"} ;;
    esac
done
eval "$pending""#;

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
        let word = |text: &OsStr| paths::shell_word(&text.to_string_lossy());
        let [path, home] = ["PATH", "HOME"].map(|name| word(&std::env::var_os(name).unwrap_or_default()));
        let program = word(std::env::current_exe().unwrap_or_default().as_os_str());
        Self::new(format!("PATH={path} HOME={home} {program} -C {} {arguments};", word(folder.as_os_str())))
    }

    fn new(command: String) -> Self {
        // The watchdog reads lines.
        let command = if command.contains('\n') { String::new() } else { command };
        prepare();
        tell_watchdog('+', &command);
        Self(command)
    }
}

impl Drop for OnDeath {
    fn drop(&mut self) {
        tell_watchdog('-', &self.0);
    }
}

/// Starts the watchdog, unless it is running.
pub fn prepare() {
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

fn tell_watchdog(sign: char, cleanup: &str) {
    let line = format!("{sign}{cleanup}\n");
    let mut watch = WATCH.locked();
    if let Some(pipe) = watch.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
        let _ = pipe.write_all(line.as_bytes());
    }
}

/// Kills all that commands and agents left running. Call it when none is meant to be.
pub fn end_all() {
    let Some(mut watchdog) = WATCH.locked().watchdog.take() else { return };
    // Waiting closes its input.
    let _ = watchdog.wait();
    if !has_living_children() {
        return;
    }
    let all = descendants(Pid::this());
    let mut spared = Vec::new();
    for &child in &WATCH.locked().spared {
        spared.push(child);
        spared.extend(descendants(child));
    }
    for orphan in all {
        if !spared.contains(&orphan) {
            let _ = kill(orphan, Signal::SIGKILL);
        }
    }
}

/// It reaps those that have ended. This is far quicker than reading `/proc`.
fn has_living_children() -> bool {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

/// Kills what a dead run started that had left its process group. It finds none where there is no `/proc`.
pub fn end_marked(variable: &str, value: &str) {
    let mark = format!("{variable}={value}");
    for Process { id, .. } in all_processes() {
        let environment = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
        let is_marked = environment.split(|byte| *byte == 0).any(|setting| setting == mark.as_bytes());
        if is_marked && id != Pid::this() {
            let _ = kill(id, Signal::SIGKILL);
        }
    }
}

#[derive(PartialEq)]
struct Process {
    id: Pid,
    parent: Pid,
}

fn all_processes() -> Vec<Process> {
    match std::fs::read_dir("/proc") {
        Ok(entries) => entries.flatten().filter_map(read_process).collect(),
        Err(_) => listed_by_ps(),
    }
}

/// For macOS, which has no `/proc`.
fn listed_by_ps() -> Vec<Process> {
    let ps = Launch::new(Purpose::Foreground, "ps").args(["-A", "-o", "pid=", "-o", "ppid="]).command().output();
    let mut processes = Vec::new();
    for line in String::from_utf8_lossy(&ps.map(|output| output.stdout).unwrap_or_default()).lines() {
        let ids: Vec<i32> = line.split_whitespace().filter_map(|id| id.parse().ok()).collect();
        if let [id, parent] = ids[..] {
            processes.push(Process { id: Pid::from_raw(id), parent: Pid::from_raw(parent) });
        }
    }
    processes
}

/// None for an entry of `/proc` that is not a process.
fn read_process(entry: DirEntry) -> Option<Process> {
    let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
    // It reads `ID (NAME) STATE PARENT …`, and the name may hold any character.
    let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
    let (_, after_name) = stat.rsplit_once(") ")?;
    let parent = after_name.split(' ').nth(1)?.parse().ok()?;
    Some(Process { id, parent: Pid::from_raw(parent) })
}

pub fn descendants(root: Pid) -> Vec<Pid> {
    let all = all_processes();
    let mut found = Vec::new();
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        for child in all.iter().filter(|process| process.parent == parent) {
            found.push(child.id);
            parents.push(child.id);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_lists_this_process_with_its_parent() {
        assert!(listed_by_ps().contains(&Process { id: Pid::this(), parent: Pid::parent() }));
    }
}
