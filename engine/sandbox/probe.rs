//! Choosing a method. None is trusted until it has been seen to work.

use super::method::Method;
use super::policy::{Access, Policy};
use crate::files::temporary_folder;
use crate::model::error::{Result, ensure};
use crate::model::sandbox::Choice;
use crate::process::{Launch, Purpose};

const SCRIPT: &str = r#"read -r line <hidden/decoy; echo "read: $line" >inside/result; echo x >outside/result; exit 0"#;

pub fn first_that_works(choice: Choice) -> Method {
    let mut failures = Vec::new();
    for method in candidates(choice) {
        match probe(&method) {
            Ok(()) => return method,
            Err(error) => failures.push(format!("{} failed ({})", method.name(), error.message())),
        }
    }
    if failures.is_empty() {
        failures.push("the chosen method is not installed".into());
    }
    Method::Unavailable(failures.join(", and "))
}

/// The best comes first.
fn candidates(choice: Choice) -> Vec<Method> {
    let bubblewrap = || which::which("bwrap").ok().map(Method::Bubblewrap);
    let landlock = |at_most: u8| Method::Landlock { version: landlock_version().min(at_most) };
    match choice {
        Choice::Auto if cfg!(target_os = "macos") => vec![Method::Seatbelt],
        Choice::Auto => {
            [Some(Method::Namespaces), bubblewrap(), Some(landlock(u8::MAX))].into_iter().flatten().collect()
        }
        Choice::Namespaces => vec![Method::Namespaces],
        Choice::Bubblewrap => bubblewrap().into_iter().collect(),
        Choice::Landlock { at_most } => vec![landlock(at_most)],
        Choice::Seatbelt => vec![Method::Seatbelt],
        Choice::Off => vec![Method::Off],
    }
}

#[cfg(target_os = "linux")]
use super::landlock::version as landlock_version;

#[cfg(not(target_os = "linux"))]
fn landlock_version() -> u8 {
    0
}

/// A write inside must succeed. A write outside must fail, and so must a read of what is hidden.
fn probe(method: &Method) -> Result<()> {
    if !method.confines() {
        return Ok(());
    }
    let temporary = temporary_folder()?;
    let root = temporary.path();
    let mut policy = Policy::strict();
    policy.set(root, Access::Read);
    for (name, access) in [("inside", Access::Write), ("outside", Access::Read), ("hidden", Access::Hidden)] {
        std::fs::create_dir(root.join(name))?;
        policy.set(root.join(name), access);
    }
    std::fs::write(root.join("hidden/decoy"), "decoy\n")?;

    let launch = Launch::new(Purpose::Foreground, "/bin/sh").args(["-c", SCRIPT]).in_folder(root);
    let output = method.confine(launch, &policy)?.launch.command().output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    let result = std::fs::read_to_string(root.join("inside/result")).unwrap_or_default();
    ensure!(!result.is_empty(), "it refused a write that it should allow");
    ensure!(result == "read: \n", "it let a hidden file be read");
    ensure!(!root.join("outside/result").exists(), "it allowed a write that it should refuse");
    Ok(())
}
