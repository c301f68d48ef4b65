//! Enforcing a policy with macOS's Seatbelt. In a profile, the last rule that matches decides.

use std::ffi::OsString;

use super::policy::{Access, Policy, Rule};

const START: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (regex #"^/dev/(ttys|fd/)"))
(deny signal)
(allow signal (target same-sandbox))
(deny network-outbound (remote unix-socket))
"#;
const WITH_NETWORK: &str = "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))\n";
const WITHOUT_NETWORK: &str = r#"(deny network-outbound (remote ip))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// The program and its arguments are to follow.
pub fn command_line(policy: &Policy) -> Vec<OsString> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut profile = format!("{START}{}", if policy.network { WITH_NETWORK } else { WITHOUT_NETWORK });
    for (number, Rule { path, access }) in policy.rules().into_iter().enumerate() {
        // As a parameter, a path is never read as a part of the profile.
        let mut parameter = OsString::from(format!("-DPATH{number}="));
        parameter.push(path);
        words.push(parameter);
        let place = format!("(subpath (param \"PATH{number}\"))");
        profile += &match access {
            Access::Hidden => format!("(deny file-read-data file-write* {place})\n"),
            Access::Read => format!("(allow file-read-data {place})\n(deny file-write* {place})\n"),
            Access::Write => format!(
                "(allow file-read-data file-write* {place})\n(allow network-outbound (remote unix-socket {place}))\n"
            ),
        };
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_a_parameter_and_an_inner_rule_comes_later() {
        let words = command_line(&Policy::example(&[("/a\")/b", Access::Write), ("/a\")", Access::Hidden)]));
        assert_eq!(words[1..3], ["-DPATH0=/a\")", "-DPATH1=/a\")/b"]);
        let profile = words[4].to_str().unwrap();
        let hiding = profile.find(r#"(deny file-read-data file-write* (subpath (param "PATH0")))"#).unwrap();
        let opening = profile.find(r#"(allow file-read-data file-write* (subpath (param "PATH1")))"#).unwrap();
        assert!(hiding < opening && !profile.contains("/a"));
    }
}
