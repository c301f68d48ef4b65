//! Which way of confining commands the user has chosen, and which one a run used.

use std::str::FromStr;

use super::error::{Error, Result, failure};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Choice {
    #[default]
    Auto,
    Namespaces,
    Bubblewrap,
    Landlock {
        /// The newest version of Landlock to use.
        at_most: u8,
    },
    Seatbelt,
    Off,
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.trim();
        if let Some(Ok(at_most)) = name.strip_prefix("landlock:").map(str::parse) {
            return Ok(Self::Landlock { at_most });
        }
        match name {
            "auto" => Ok(Self::Auto),
            "namespaces" => Ok(Self::Namespaces),
            "bubblewrap" => Ok(Self::Bubblewrap),
            "landlock" => Ok(Self::Landlock { at_most: u8::MAX }),
            "seatbelt" => Ok(Self::Seatbelt),
            "off" => Ok(Self::Off),
            _ => Err(failure!("`{name}` is no method of confinement")
                .hint("use auto, namespaces, bubblewrap, landlock, landlock:VERSION, seatbelt or off")),
        }
    }
}

#[derive(Clone)]
pub struct Confinement {
    pub method: String,
    /// What it does not cover, what it refused, and settings that it did not follow.
    pub notes: Vec<String>,
}
