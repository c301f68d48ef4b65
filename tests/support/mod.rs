//! Throwaway repositories, and the binary run on them with nothing inherited.

pub mod forge;
pub mod http;
#[cfg(target_os = "linux")]
pub mod model;
pub mod registry;
mod report;
pub mod shop;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use report::Report;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tidegate");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// Where `scripts/test` installed the real tools.
pub fn tools() -> PathBuf {
    std::env::var_os("TIDEGATE_TOOLS").expect("this test needs real tools: run it with scripts/test").into()
}

pub fn npm_bin() -> PathBuf {
    tools().join("npm/node_modules/.bin")
}

/// A component from tests/steps, which `scripts/test` builds.
pub fn test_step(name: &str) -> Vec<u8> {
    std::fs::read(tools().join(format!("test-steps/{name}.wasm"))).unwrap()
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout.trim_end().into()
    }

    /// It was refused, with all of these in the message.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) {
        assert_eq!(self.code, 2, "{}{}", self.stdout, self.stderr);
        assert_has(&self.stderr, parts);
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// A line for `Repo::agent` that answers a review with these findings.
pub fn review(findings: &str) -> String {
    format!("if [ $TIDEGATE_ROLE = review ]; then echo '{{\"findings\": [{findings}]}}'; exit; fi\n")
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn is_alive(pid: &str) -> bool {
    assert!(pid.trim().parse::<u32>().is_ok(), "`{pid}` is no process id");
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.first().is_some_and(|state| *state != b'Z')
}

/// A repository at `home/shop`, with a HOME of its own.
pub struct Repo {
    pub home: PathBuf,
    pub root: PathBuf,
    env: RefCell<BTreeMap<String, String>>,
    _folder: Option<tempfile::TempDir>,
}

impl Repo {
    pub fn empty() -> Self {
        Self::init(&[])
    }

    pub fn init(flags: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("tidegate-test-").tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let rustup =
            std::env::var("RUSTUP_HOME").unwrap_or_else(|_| format!("{}/.rustup", std::env::var("HOME").unwrap()));
        let env = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", &std::env::var("PATH").unwrap()),
            ("RUSTUP_HOME", &rustup),
            ("TIDEGATE_COPIES", &format!("{}/copies", home.display())),
            ("LANG", "C.UTF-8"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("npm_config_offline", "true"),
            ("npm_config_update_notifier", "false"),
        ];
        let env = RefCell::new(env.map(|(name, value)| (name.into(), value.into())).into());
        let repo = Self { root: home.join("shop"), home, env, _folder: Some(folder) };
        repo.write_at(
            "../.gitconfig",
            "[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        // Compiling the steps once serves all tests; all else in the cache is each test's own.
        let compiled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        std::fs::create_dir_all(&compiled).unwrap();
        std::fs::create_dir_all(repo.home.join(".cache/tidegate")).unwrap();
        std::os::unix::fs::symlink(compiled, repo.home.join(".cache/tidegate/compiled")).unwrap();
        repo.call("git", &[&["init", "--quiet"], flags].concat()).ok();
        repo
    }

    /// With a first commit of these files.
    pub fn with(files: &str) -> Self {
        let repo = Self::empty();
        repo.commit("feat: start", files);
        repo
    }

    /// The same home, from another folder.
    pub fn at(&self, path: impl AsRef<Path>) -> Self {
        Self { home: self.home.clone(), root: self.root.join(path), env: self.env.clone(), _folder: None }
    }

    pub fn set_env(&self, name: &str, value: impl Into<String>) -> &Self {
        self.env.borrow_mut().insert(name.into(), value.into());
        self
    }

    /// For commands that tell a test what they saw by writing under HOME.
    pub fn unconfined(&self) -> &Self {
        self.set_env("TIDEGATE_SANDBOX", "off")
    }

    /// Writes the personal configuration file.
    pub fn personal_config(&self, text: &str) -> &Self {
        self.write_at("../.config/tidegate/config.toml", text);
        self
    }

    pub fn put_on_path(&self, folder: &Path) -> &Self {
        let path = format!("{}:{}", folder.display(), self.env.borrow()["PATH"]);
        self.set_env("PATH", path)
    }

    /// Gives the checkout these of the installed JavaScript tools, as a package manager would.
    pub fn install_node_tools(&self, tools_folder: &str, packages: &[&str]) -> &Self {
        let installed = tools().join(tools_folder).join("node_modules");
        std::fs::create_dir_all(self.root.join("node_modules")).unwrap();
        for name in [".bin"].iter().chain(packages) {
            std::os::unix::fs::symlink(installed.join(name), self.root.join("node_modules").join(name)).unwrap();
        }
        self.write_at(".git/info/exclude", "node_modules\n");
        self
    }

    /// Lets scripts and other tools find the binary under test.
    pub fn with_tidegate_on_path(self) -> Self {
        self.put_on_path(Path::new(BINARY).parent().unwrap());
        self
    }

    /// Runs a shell line on a terminal, with these keys typed. Gives what the terminal showed.
    pub fn on_terminal(&self, keys: &str, line: &str) -> String {
        self.call("sh", &["-c", r#"printf "$0" | script -qec "$1" /dev/null"#, keys, line]).ok()
    }

    /// Leaves only these programs on `PATH`.
    pub fn keep_on_path(&self, programs: &[&str]) -> &Self {
        let folder = self.home.join("only");
        std::fs::create_dir_all(&folder).unwrap();
        for program in programs {
            std::os::unix::fs::symlink(which::which(program).unwrap(), folder.join(program)).unwrap();
        }
        self.set_env("PATH", folder.to_str().unwrap())
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).env_clear().envs(self.env.borrow().iter()).stdin(Stdio::null());
        command
    }

    pub fn call(&self, program: &str, arguments: &[&str]) -> Ran {
        self.command(program, arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.call("git", &shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>()).ok()
    }

    pub fn tidegate(&self, line: &str) -> Ran {
        self.call(BINARY, &shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn report(&self, line: &str) -> Report {
        Report::of(self.tidegate(&format!("{line} --format json")))
    }

    /// Commits files, and checks that commit.
    #[track_caller]
    pub fn check(&self, message: &str, files: &str) -> Report {
        self.commit(message, files);
        self.report("check")
    }

    /// Commits files, and runs the post-commit gate on that commit.
    #[track_caller]
    pub fn gate(&self, message: &str, files: &str) -> Report {
        self.commit(message, files);
        self.report("run post-commit")
    }

    /// `--- PATH` starts a file, and one with no content is deleted. Gives the paths.
    pub fn write(&self, files: &str) -> Vec<String> {
        let write = |file: &str| {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            match content.trim().is_empty() {
                true => std::fs::remove_file(self.root.join(path)).unwrap(),
                false => self.write_at(path, format!("{}\n", content.trim_end())),
            }
            path.to_string()
        };
        format!("\n{files}").split("\n--- ").skip(1).map(write).collect()
    }

    pub fn write_at(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.root.join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }

    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        self.write_at(path, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.root.join(path), PermissionsExt::from_mode(0o755)).unwrap();
        self.root.join(path).canonicalize().unwrap()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        let bytes = std::fs::read(self.root.join(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
        String::from_utf8_lossy(&bytes).into()
    }

    /// Empty if there is no such file, as for one that a test is waiting for.
    pub fn read_if_there(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    #[track_caller]
    pub fn commit(&self, message: &str, files: &str) -> String {
        let paths = self.write(files);
        let add = ["--literal-pathspecs", "add", "--"].into_iter().chain(paths.iter().map(String::as_str));
        self.call("git", &add.collect::<Vec<_>>()).ok();
        self.call("git", &["commit", "--quiet", "--message", message]).ok();
        self.git("rev-parse HEAD")
    }

    /// Starts tidegate, and does not wait for it.
    pub fn spawn(&self, line: &str) -> std::process::Child {
        let words = shlex::split(line).unwrap();
        let mut command = self.command(BINARY, &words.iter().map(String::as_str).collect::<Vec<_>>());
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Makes a bare `origin` of what is committed, and switches to a new branch, `topic`.
    pub fn start_topic(&self) -> Self {
        self.git("clone --quiet --bare . ../origin.git");
        self.git(&format!("remote add origin {}/origin.git", self.home.display()));
        self.git("switch --quiet --create topic");
        self.at("../origin.git")
    }

    /// Commits files on one of origin's branches, from another clone.
    pub fn someone_pushes(&self, branch: &str, files: &str) -> String {
        let folder = tempfile::tempdir_in(&self.home).unwrap().keep();
        self.git(&format!("clone --quiet --branch {branch} ../origin.git {}", folder.display()));
        let commit = self.at(&folder).commit("docs: theirs", files);
        self.at(&folder).git("push --quiet");
        commit
    }

    pub fn prompts(&self, role: &str) -> usize {
        let names = std::fs::read_dir(self.home.join("prompts")).unwrap();
        names.filter(|it| it.as_ref().unwrap().file_name().to_str().unwrap().starts_with(role)).count()
    }

    pub fn pipeline(&self, name: &str, text: &str) {
        self.write_at(&format!(".tidegate/pipelines/{name}.toml"), text);
    }

    /// Configures a shell script as the agent, which keeps no prompts and so can be confined.
    pub fn confined_agent(&self, body: &str, more_config: &str) {
        let script = self.script("../agent", &format!("cat >/dev/null\n{body}"));
        self.commit("chore: configure", &format!("--- tidegate.toml\n[agent]\ncommand = [{script:?}]\n{more_config}"));
    }

    /// The same with confinement off. It has `$attempt`, and finds the prompt in the file `$prompt`.
    pub fn agent(&self, body: &str, more_config: &str) {
        self.unconfined();
        let prelude = r#"attempt=$(($(ls "$HOME/prompts" | grep -c "^$TIDEGATE_ROLE") + 1)); prompt=$HOME/prompt-$$; tee "$prompt" >$HOME/prompts/$TIDEGATE_ROLE-$attempt"#;
        std::fs::create_dir_all(self.home.join("prompts")).unwrap();
        let script = self.script("../agent", &format!("{prelude}\n{body}"));
        self.commit("chore: configure", &format!("--- tidegate.toml\n[agent]\ncommand = [{script:?}]\n{more_config}"));
    }

    /// A line for `agent` that writes these files when it is asked for one of the roles.
    pub fn writes(&self, roles: &str, files: &str) -> String {
        // By its name, a confined agent may read it.
        let folder = tempfile::TempDir::with_prefix_in(".agent.", &self.home).unwrap().keep();
        self.at(&folder).write(files);
        format!("case $TIDEGATE_ROLE in {roles}) cp -R {}/. . ;; esac\n", folder.display())
    }

    #[track_caller]
    pub fn prompt(&self, role: &str, attempt: u32) -> String {
        self.read(&format!("../prompts/{role}-{attempt}"))
    }

    /// A file as the gate's branch has it.
    #[track_caller]
    pub fn delivered(&self, report: &Report, path: &str) -> String {
        self.git(&format!("show '{}:{path}'", report.text("branch"))) + "\n"
    }

    /// The text of each of the last run's logs.
    pub fn logs(&self) -> Vec<String> {
        let listed = self.tidegate("logs").ok();
        let logs = std::fs::read_dir(listed.trim_end().rsplit(" are in ").next().unwrap()).unwrap();
        logs.map(|log| std::fs::read_to_string(log.unwrap().path()).unwrap()).collect()
    }

    /// All that the user could lose.
    pub fn state(&self) -> String {
        let files = self
            .git("ls-files --cached --others")
            .lines()
            .map(|path| format!("{path}: {}", self.read_if_there(path)))
            .collect::<String>();
        [files, self.git("rev-parse HEAD"), self.git("ls-files --stage"), self.git("stash list")].concat()
    }
}
