//! Which store a location means.

mod connection_string;
mod unexpanded;

use std::sync::Arc;

use self::connection_string::is_connection_string;
use super::{Directory, Store};
use crate::error::Error;

/// The store at `location`: a directory's path, `postgres://...`, `mysql://...`, `redis://...`,
/// `rediss://...`, `etcd://...`, `etcds://...` or `k8s://NAMESPACE`. It is not contacted yet.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let url = folder.path().to_str().unwrap();
/// let lease = rimeid::Lease::new(rimeid::store::open(url)?); // a folder, or postgres://...
/// let ids = rimeid::Generator::builder().lease(lease).build()?;
/// # Ok::<(), rimeid::Error>(())
/// ```
///
/// # Errors
///
/// If the URL is malformed, or its kind of store is unknown or not compiled in. A driver's connection
/// string, such as `Server=db;Database=orders`, is refused too, and so is a new folder's path that
/// needed a shell, such as `~/ids` or `$HOME/ids`. No error repeats a password.
pub fn open(location: &str) -> Result<Arc<dyn Store>, Error> {
    let refuse = |problem: &str| Err(Error::setting("store", problem));
    let scheme = location.split_once(':').map(|(scheme, _)| scheme.trim().to_ascii_lowercase());
    match scheme.as_deref() {
        #[cfg(feature = "postgres-no-provider")]
        Some("postgres" | "postgresql") => Ok(Arc::new(super::Postgres::new(location)?)),
        #[cfg(not(feature = "postgres-no-provider"))]
        Some("postgres" | "postgresql") => refuse("this needs rimeid's `postgres` feature"),
        #[cfg(feature = "mysql-no-provider")]
        Some("mysql" | "mariadb") => Ok(Arc::new(super::MySql::new(location)?)),
        #[cfg(not(feature = "mysql-no-provider"))]
        Some("mysql" | "mariadb") => refuse("this needs rimeid's `mysql` feature"),
        #[cfg(feature = "redis-no-provider")]
        Some("redis" | "rediss") => Ok(Arc::new(super::Redis::new(location)?)),
        #[cfg(not(feature = "redis-no-provider"))]
        Some("redis" | "rediss") => refuse("this needs rimeid's `redis` feature"),
        #[cfg(feature = "etcd")]
        Some("etcd" | "etcds") => Ok(Arc::new(super::Etcd::new(location)?)),
        #[cfg(not(feature = "etcd"))]
        Some("etcd" | "etcds") => refuse("this needs rimeid's `etcd` feature"),
        #[cfg(feature = "kubernetes-no-provider")]
        Some("k8s") => Ok(Arc::new(super::Kubernetes::new(location)?)),
        #[cfg(not(feature = "kubernetes-no-provider"))]
        Some("k8s") => refuse("this needs rimeid's `kubernetes` feature"),
        _ if !is_path(location) => refuse(WHAT_TO_GIVE),
        _ if is_connection_string(location) => refuse(&format!(
            "this looks like a driver's connection string; {WHAT_TO_GIVE}. If it is a folder, \
             write ./ in front"
        )),
        _ => match unexpanded::left_in(location) {
            Some(left) => refuse(&format!(
                "this path has {left}; write it out in full, or if that is its name, make the \
                 folder first"
            )),
            None => Ok(Arc::new(Directory::new(location))),
        },
    }
}

const WHAT_TO_GIVE: &str = "give a directory's path, or a URL that starts postgres://, mysql://, \
    redis://, rediss://, etcd://, etcds:// or k8s://";

const SCHEMES: [&str; 9] =
    ["postgres", "postgresql", "mysql", "mariadb", "redis", "rediss", "etcd", "etcds", "k8s"];

/// Taken as a path, a mistyped URL would quietly give each machine a store of its own.
fn is_path(location: &str) -> bool {
    let has_scheme = location.split_once(':').is_some_and(|(word, rest)| {
        let is_drive = word.len() == 1 && (cfg!(windows) || rest.starts_with(['/', '\\']));
        !word.contains(['/', '\\']) && !is_drive
    });
    let location = location.to_ascii_lowercase();
    let lacks_colon =
        location.split_once("//").is_some_and(|(word, _)| SCHEMES.contains(&word.trim()));
    let has_settings = location.contains('=') && location.contains(' ');
    !(location.trim().is_empty()
        || location.contains("://")
        || has_scheme
        || lacks_colon
        || has_settings)
}
