//! The names of the rows that the headline and the targets are made of.

pub const GLOBAL: &str = "rimeid Global";
pub const ANCHORED: &str = "rimeid Global, anchored";
pub const COARSE: &str = "rimeid Global, coarse";
pub const HANDLE: &str = "rimeid Global, coarse, local()";
pub const UUID: &str = "rimeid UUIDv7";
pub const WRITE: &str = "rimeid, writing base 32";
pub const READ: &str = "rimeid, reading base 32";

pub const DIRECT: &str = "ferroid atomic, DirectClock";
pub const CACHED: &str = "ferroid atomic, CachedClock";
pub const BASIC: &str = "ferroid basic, CachedClock";
pub const SNOWFLAKE_ME: &str = "snowflake_me";
pub const NOW_V7: &str = "uuid now_v7";
pub const FAST_V7: &str = "fast-uuid-v7, weak random bits";
pub const FERROID_WRITE: &str = "ferroid, writing base 32";
pub const FERROID_READ: &str = "ferroid, reading base 32";

pub const TSC_AND_CAS: &str = "floor: TSC read and CAS";
pub const SHARED_CAS: &str = "floor: CAS on shared memory";
pub const WALL_AND_CAS: &str = "floor: wall clock and CAS on shared memory";
