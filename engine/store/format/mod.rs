//! What the store holds, as JSON.
//!
//! These types are the stored format, and every released tidegate's runs must stay readable. So a name here
//! never changes, and a new field has a default. The model is free to change: only the conversions follow it.

mod events;
mod findings;
mod outcomes;
mod requests;

use crate::model::convert::Convert;
use crate::model::error::Result;
use crate::model::events::Stamped;
use crate::model::outcome::StepOutcome;
use crate::model::state::Status;

/// Defines a stored struct, and converts it to and from the model's struct that has the same fields.
macro_rules! stored_struct {
    ($model:ty => $name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty,)* }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $($(#[$attribute])* $field: $kind,)*
        }
        crate::model::convert::same_fields!($name, $model, [$($field),*]);
    };
}

/// The same, for an enum whose variants hold nothing.
macro_rules! stored_enum {
    ($model:ty => $(#[$attribute:meta])* $name:ident { $($variant:ident),* }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        pub enum $name {
            $($variant),*
        }
        crate::model::convert::same_variants!($name, $model, [$($variant),*]);
    };
}

use {stored_enum, stored_struct};

stored_enum!(Status => #[serde(rename_all = "SCREAMING_SNAKE_CASE")] RunStatus {
    Clean, NeedsAttention, Incomplete, Error, Aborted, Parked, Running
});

pub fn write_event(event: &Stamped) -> Result<String> {
    let stored: events::Stamped = event.clone().convert();
    Ok(serde_json::to_string(&stored)?)
}

pub fn read_event(json: &str) -> Result<Stamped> {
    Ok(serde_json::from_str::<events::Stamped>(json)?.convert())
}

pub fn write_outcome(outcome: &StepOutcome) -> Result<String> {
    let stored: outcomes::StepOutcome = outcome.clone().convert();
    Ok(serde_json::to_string(&stored)?)
}

pub fn read_outcome(json: &str) -> Result<StepOutcome> {
    Ok(serde_json::from_str::<outcomes::StepOutcome>(json)?.convert())
}

pub fn write_status(status: Status) -> Result<String> {
    let stored: RunStatus = status.convert();
    Ok(serde_json::from_value(serde_json::to_value(stored)?)?)
}

pub fn read_status(name: &str) -> Result<Status> {
    Ok(serde_json::from_value::<RunStatus>(name.into())?.convert())
}
