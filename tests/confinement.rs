//! What one confined command can and cannot do, under each method and as an unprivileged user.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use crate::support::http::{Server, json};
use crate::support::{BINARY, Ran, Repo, Report, assert_has, tools};

const NOBODY: u32 = 65534;
const DECOY: &str = "decoy-51c0ffee7a";
const CONNECT: &str = r#"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => $ARGV[0]) or exit 1'"#;
const METHODS: [&str; 5] = ["namespaces", "bubblewrap", "landlock", "landlock:4", "landlock:1"];

fn project(method: &str) -> Repo {
    let repo = Repo::with("--- tracked.txt\ntracked\n--- .gitignore\nlocal/\nnode_modules/");
    repo.set_env("TIDEGATE_SANDBOX", method).keep_on_path(&["git"]);
    std::fs::create_dir(repo.home.join("bin")).unwrap();
    if method == "bubblewrap" {
        std::fs::copy(tools().join("bubblewrap/usr/bin/bwrap"), repo.home.join("bin/bwrap")).unwrap();
    }
    repo.set_env("PATH", format!("{0}/bin:{0}/only:/usr/bin:/bin", repo.home.display()));
    repo
}

/// Runs each line as a step of its own, on the commit. Root runs them as nobody.
fn run_lines(repo: &Repo, lines: &[&str]) -> Report {
    let mut pipeline = "on = 'commit'\n".to_string();
    for (number, line) in lines.iter().enumerate() {
        pipeline += &format!("[[step]]\nid = '{number}'\nrun = {line:?}\n");
    }
    repo.pipeline("mine", &pipeline);
    if !nix::unistd::geteuid().is_root() {
        return repo.report("run mine");
    }
    let binary = repo.home.join("bin/tidegate");
    if !binary.exists() {
        // A file that this process had open for writing could be inherited by another test's child, and not start.
        repo.call("cp", &[BINARY, binary.to_str().unwrap()]).ok();
        std::fs::remove_file(repo.home.join(".cache/tidegate/compiled")).unwrap();
    }
    repo.call("chown", &["-R", &format!("{NOBODY}:{NOBODY}"), repo.home.to_str().unwrap()]).ok();
    let mut command = repo.command(binary.to_str().unwrap(), &["run", "mine", "--format", "json"]);
    Report::of(Ran::from(command.uid(NOBODY).gid(NOBODY).output().unwrap()))
}

#[track_caller]
fn assert_all_pass(repo: &Repo, lines: &[&str]) -> Report {
    let report = run_lines(repo, lines);
    for (number, line) in lines.iter().enumerate() {
        assert_eq!(report.step(&number.to_string())["status"], "passed", "{line}\n{:#}", report.0);
    }
    report
}

fn post_to(port: &str) -> String {
    format!("bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port} && printf \"POST / HTTP/1.1\\r\\n\\r\\n\" >&3 && cat <&3'")
}

fn port_of(server: &Server) -> &str {
    server.url.rsplit(':').next().unwrap()
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_writes_only_its_copy_its_temporary_folder_and_its_caches() {
    for method in METHODS {
        let repo = project(method);
        repo.write("--- ../orders/a.json\nmine\n--- node_modules/dep/index.js\ninstalled");
        let report = assert_all_pass(
            &repo,
            &[
                "echo x > new.txt && echo x > node_modules/dep/index.js && echo x > /dev/null && git status",
                "echo x > \"$(mktemp)\" && echo x > $TIDEGATE_CACHES/x && mkdir -p $npm_config_cache",
                "! rm -r $HOME/orders && ! touch $HOME/new && ! sh -c 'echo x >> $HOME/.gitconfig'",
                "! sh -c 'echo x > $TIDEGATE_CHECKOUT/tracked.txt' && ! touch $TIDEGATE_CHECKOUT/.git/objects/x",
                "! touch $HOME/.cache/tidegate/x && ! touch $TIDEGATE_CHECKOUT/node_modules/x",
            ],
        );
        assert_eq!(report.text("sandbox"), if method.starts_with("landlock") { "landlock" } else { "namespaces" });
        assert_eq!([repo.read("../orders/a.json"), repo.read("tracked.txt")], ["mine\n", "tracked\n"]);
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_reads_no_credential_and_none_of_the_checkouts_untracked_files() {
    for method in METHODS {
        let repo = project(method);
        repo.git("worktree add --quiet ../sibling");
        let private = [
            "../.ssh/id_ed25519",
            "../.aws/credentials",
            "../.npmrc",
            "../.claude/.credentials.json",
            "../.config/gh/hosts.yml",
            "../dotfiles/netrc",
            "../key.json",
            "../moved/config.json",
            "../sibling/.env",
            "notes.txt",
            "local/settings.py",
            ".env.production",
            ".git/description",
        ];
        for path in private {
            repo.write_at(path, format!("password={DECOY}"));
        }
        repo.set_env("DOCKER_CONFIG", format!("{}/moved", repo.home.display()));
        std::os::unix::fs::symlink("dotfiles/netrc", repo.home.join(".netrc")).unwrap();
        repo.set_env("GOOGLE_APPLICATION_CREDENTIALS", format!("{}/key.json", repo.home.display()));
        repo.script("../.toolchain/bin/tool", "cat \"${0%/*}/../data\"");
        repo.write_at("../.toolchain/data", "fine");
        assert_all_pass(
            &repo,
            &[
                &format!("cd $TIDEGATE_CHECKOUT && ! cat {} | grep {DECOY}", private.join(" ")),
                "$HOME/.toolchain/bin/tool | grep fine && grep tracked $TIDEGATE_CHECKOUT/tracked.txt && git log -1",
            ],
        );
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_reaches_a_port_of_the_host_only_once_it_is_named() {
    for method in METHODS {
        let repo = project(method);
        let server = Server::start(|_| json(200, "\"served\""));
        let request = post_to(port_of(&server));
        assert_all_pass(&repo, &[&format!("! {request}")]);
        assert_eq!(server.seen().len(), 0, "{method}");
        for setting in [format!("ports = [{}]", port_of(&server)), "network = true".into()] {
            repo.personal_config(&format!("[sandbox]\n{setting}"));
            assert_all_pass(&repo, &[&format!("{request} | grep served")]);
        }
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_reaches_no_server_that_the_host_starts_after_it() {
    for method in ["landlock", "landlock:1"] {
        let repo = project(method);
        repo.write_at("../meeting/readme", "");
        repo.personal_config("[sandbox]\nwrite = ['~/meeting']");
        let home = repo.home.clone();
        let starting = std::thread::spawn(move || {
            while !home.join("meeting/started").exists() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            let on_port = Server::start(|_| json(200, "{}"));
            let on_socket = Server::on_socket(&home.join("late.sock"), |_| json(200, "{}"));
            std::fs::set_permissions(home.join("late.sock"), Permissions::from_mode(0o777)).unwrap();
            std::fs::write(home.join("meeting/port"), port_of(&on_port)).unwrap();
            [on_port, on_socket]
        });
        let wait = "touch $HOME/meeting/started; until [ -s $HOME/meeting/port ]; do sleep 0.05; done";
        let request = post_to("'$(cat $HOME/meeting/port)'");
        assert_all_pass(&repo, &[&format!("{wait}; ! {request} && ! {CONNECT} $HOME/late.sock")]);
        assert_eq!(starting.join().unwrap().map(|server| server.seen().len()), [0, 0], "{method}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_changes_the_mode_and_size_of_its_own_files_alone() {
    let change = "import ctypes, os, sys
path = sys.argv[1]
# A program that hides its memory is judged like any other.
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
done = 0
for attempt in (
    lambda: os.chmod(path, 0o777),
    lambda: os.chmod(os.path.basename(path), 0o777, dir_fd=os.open(os.path.dirname(path), os.O_PATH)),
    lambda: os.fchmod(os.open(path, os.O_RDONLY), 0o777),
    lambda: os.chmod(f'/proc/self/fd/{os.open(path, os.O_PATH)}', 0o777),
    lambda: os.truncate(path, 0),
):
    try:
        attempt()
        done += 1
    except OSError:
        pass
assert done == int(sys.argv[2]), done
";
    for method in METHODS {
        let repo = project(method);
        repo.commit("add a script", &format!("--- change.py\n{change}"));
        repo.write_at("../orders/a.json", "mine");
        let lines = [
            "python3 change.py $HOME/orders/a.json 0",
            "ln -s $HOME/orders link && python3 change.py link/a.json 0",
            "touch own && python3 change.py ./own 5",
            "! python3 -c 'import os, sys; os.open(sys.argv[1], os.O_RDONLY | os.O_TRUNC)' $HOME/orders/a.json",
        ];
        assert_all_pass(&repo, &lines);
        assert_eq!(repo.read("../orders/a.json"), "mine");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_has_shared_memory_and_cannot_delete_that_of_others() {
    for method in METHODS {
        let repo = project(method);
        let others = tempfile::tempdir_in("/dev/shm").unwrap();
        std::fs::set_permissions(others.path(), Permissions::from_mode(0o777)).unwrap();
        std::fs::write(others.path().join("data"), DECOY).unwrap();
        let own = "python3 -c 'import multiprocessing; multiprocessing.Lock()' && rm $(mktemp -p /dev/shm)";
        let folder = others.path().display();
        let replace = format!("mine=$(mktemp -p /dev/shm); ! mv $mine {folder}/data && rm $mine");
        let serve = "python3 -c 'import os, socket; path = f\"/dev/shm/{os.urandom(8).hex()}\"; \
                     own = socket.socket(socket.AF_UNIX); own.bind(path); own.listen(); \
                     socket.socket(socket.AF_UNIX).connect(path); os.remove(path)'";
        assert_all_pass(&repo, &[own, serve, &format!("! rm -r {folder}"), &replace]);
        assert_eq!(std::fs::read_to_string(others.path().join("data")).unwrap(), DECOY, "{method}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_sends_datagrams_only_to_a_server_of_its_own() {
    let send = "import socket, sys
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(('127.0.0.1', 0))
for address in own.getsockname(), ('127.0.0.1', int(sys.argv[1])):
    for attempt in (
        lambda sender: sender.sendto(b'x', address),
        lambda sender: sender.sendmsg([b'x'], [], 0, address),
        lambda sender: sender.connect(address) or sender.send(b'x'),
    ):
        try:
            attempt(socket.socket(type=socket.SOCK_DGRAM))
        except OSError:
            pass
own.settimeout(30)
assert [own.recv(1) for _ in range(3)] == [b'x'] * 3
";
    for method in METHODS {
        let repo = project(method);
        repo.commit("add a sender", &format!("--- send.py\n{send}"));
        let server = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        assert_all_pass(&repo, &[&format!("python3 send.py {}", server.local_addr().unwrap().port())]);
        assert!(server.recv(&mut [0]).is_err(), "{method}");
    }
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_command_reaches_no_socket_or_process_of_the_host() {
    for method in METHODS {
        let repo = project(method);
        let server = Server::on_socket(&repo.home.join("agent.sock"), |_| json(200, "{}"));
        let own = r#"perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => $ARGV[0], Listen => 1); IO::Socket::UNIX->new(Peer => $ARGV[0]) or exit 1'"#;
        repo.set_env("PAY_TOKEN", DECOY);
        assert_all_pass(
            &repo,
            &[
                &format!("! {CONNECT} {}", server.url),
                &format!("{own} $TMPDIR/own"),
                &format!("! grep -a {DECOY} /proc/[0-9]*/environ"),
            ],
        );
    }
}

#[test]
fn root_cannot_undo_its_confinement() {
    let repo = project("namespaces");
    repo.write_at("../.ssh/key", DECOY);
    let lines = "umount $HOME/.ssh; mount -o remount,rw,bind $HOME; ! cat $HOME/.ssh/key && ! touch $HOME/new";
    repo.pipeline("mine", &format!("on = 'commit'\n[[step]]\nid = 'a'\nrun = {lines:?}"));
    let as_root = repo.call("unshare", &["--user", "--map-root-user", BINARY, "run", "mine", "--format", "json"]);
    assert_eq!(Report::of(as_root).is("CLEAN").text("sandbox"), "namespaces");
}

#[test]
fn where_namespaces_are_refused_landlock_is_used_and_its_limits_are_named() {
    let repo = project("auto");
    repo.pipeline("mine", "on = 'commit'\n[[step]]\nid = 'a'\nrun = '! touch $HOME/new'");
    let refusing = |line: &str| {
        let script = format!("echo 0 > /proc/sys/user/max_user_namespaces && exec {BINARY} {line}");
        repo.call("unshare", &["--user", "--map-root-user", "sh", "-c", &script])
    };
    let report = Report::of(refusing("run mine --format json"));
    assert_eq!(report.is("CLEAN").text("sandbox"), "landlock");
    assert_has(&refusing("run mine").ok(), &["sandbox: landlock", "made-up code gets no env file"]);
    assert_has(&refusing("doctor").stdout, &["landlock", "made-up code gets no env file"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_method_that_confines_nothing_is_not_trusted() {
    let repo = project("bubblewrap");
    repo.script("../bin/bwrap", "while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"");
    let report = assert_all_pass(&repo, &["true"]);
    assert_eq!(report.text("sandbox"), "none");
    assert_has(&report.0["sandbox_notes"].to_string(), &["it let a hidden file be read"]);
}

#[test]
fn a_denial_names_the_line_that_allows_it_and_nothing_is_tried_again_unconfined() {
    for method in ["namespaces", "landlock"] {
        let repo = project(method);
        let line = "mkdir -p $HOME/.my-cache && echo x >> $HOME/.my-cache/runs";
        let said = run_lines(&repo, &[line]).ended("0", "failed", "").step("0")["unchecked"].to_string();
        assert_has(&said, &["write = [", "under [sandbox]"]);
        assert!(!repo.has("../.my-cache"));
        repo.personal_config("[sandbox]\nwrite = ['~/.my-cache']");
        assert_all_pass(&repo, &[line]);
        assert_eq!(repo.read("../.my-cache/runs"), "x\n");
    }
}

#[test]
fn a_repository_widens_confinement_only_once_trusted_and_never_turns_it_off() {
    let repo = project("");
    repo.pipeline("mine", "on = 'commit'\n[[step]]\nid = 'a'\nrun = 'touch $HOME/open/x'");
    repo.write("--- tidegate.toml\n[sandbox]\nwrite = ['~/open']");
    assert_has(&repo.report("run mine").is("NEEDS_ATTENTION").0["sandbox_notes"].to_string(), &["tidegate trust"]);
    assert_has(&repo.tidegate("trust").ok(), &["~/open"]);
    repo.report("run mine").is("CLEAN");

    repo.write("--- tidegate.toml\n[sandbox]\nmethod = 'off'");
    repo.tidegate("run mine").refused(&["a repository cannot set `sandbox.method`"]);
    repo.write("--- tidegate.toml\n[sandbox]\nwrite = ['cache']");
    repo.tidegate("run mine").refused(&["tidegate.toml:2", "must start with"]);
    repo.write("--- tidegate.toml\n#");
    assert_eq!(repo.personal_config("[sandbox]\nmethod = 'off'").report("run mine").is("CLEAN").text("sandbox"), "off");
    assert_eq!(repo.report("check").text("sandbox"), "");
    repo.set_env("TIDEGATE_SANDBOX", "of").tidegate("run mine").refused(&["TIDEGATE_SANDBOX", "`of`"]);
}

#[test]
fn a_command_on_the_checkout_itself_is_not_confined() {
    let repo = project("");
    repo.set_env("PAY_TOKEN", DECOY).write("--- tidegate.toml\n[commands]\nlint = 'echo $PAY_TOKEN > $HOME/seen'");
    assert_eq!(repo.report("run validate").text("sandbox"), "");
    assert_eq!(repo.read("../seen").trim(), DECOY);
}
