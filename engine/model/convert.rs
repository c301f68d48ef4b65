//! Copying values between the model's types and their twins at the engine's edges.
//!
//! The step interface and the run store each have types of their own, since those are promises to users. If the
//! model changes, a conversion stops compiling, and neither promise is broken by accident.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub trait Convert<To> {
    fn convert(self) -> To;
}

macro_rules! same_on_both_sides {
    ($($plain:ty),*) => {
        $(impl Convert<$plain> for $plain {
            fn convert(self) -> $plain {
                self
            }
        })*
    };
}

same_on_both_sides!(bool, u8, u32, u64, usize, i32, f64, String, PathBuf, Duration, (String, String), [String; 2]);

impl<From: Convert<To>, To> Convert<Option<To>> for Option<From> {
    fn convert(self) -> Option<To> {
        self.map(Convert::convert)
    }
}

impl<From: Convert<To>, To> Convert<Vec<To>> for Vec<From> {
    fn convert(self) -> Vec<To> {
        self.into_iter().map(Convert::convert).collect()
    }
}

impl<From: Convert<To>, To> Convert<Arc<[To]>> for Vec<From> {
    fn convert(self) -> Arc<[To]> {
        self.into_iter().map(Convert::convert).collect()
    }
}

impl<From: Convert<To> + Clone, To> Convert<Vec<To>> for Arc<[From]> {
    fn convert(self) -> Vec<To> {
        self.iter().cloned().map(Convert::convert).collect()
    }
}

impl<From: Convert<To>, To> Convert<Result<To, String>> for Result<From, String> {
    fn convert(self) -> Result<To, String> {
        self.map(Convert::convert)
    }
}

impl<Value> Convert<Self> for BTreeMap<String, Value> {
    fn convert(self) -> Self {
        self
    }
}

/// Converts both ways between two structs that have these fields.
macro_rules! same_fields {
    ($one:ty, $other:ty, [$($field:ident),* $(,)?]) => {
        $crate::model::convert::same_fields!($one => $other, $($field),*);
        $crate::model::convert::same_fields!($other => $one, $($field),*);
    };
    ($from:ty => $to:ty, $($field:ident),*) => {
        impl $crate::model::convert::Convert<$to> for $from {
            fn convert(self) -> $to {
                type To = $to;
                To { $($field: self.$field.convert()),* }
            }
        }
    };
}

/// Converts both ways between two enums that have these variants, which hold nothing.
macro_rules! same_variants {
    ($one:ty, $other:ty, [$($variant:ident),* $(,)?]) => {
        $crate::model::convert::same_variants!($one => $other, $($variant),*);
        $crate::model::convert::same_variants!($other => $one, $($variant),*);
    };
    ($from:ty => $to:ty, $($variant:ident),*) => {
        impl $crate::model::convert::Convert<$to> for $from {
            fn convert(self) -> $to {
                match self {
                    $(Self::$variant => <$to>::$variant),*
                }
            }
        }
    };
}

pub(crate) use {same_fields, same_variants};
