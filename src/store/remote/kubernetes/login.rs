//! From a cluster's settings to a client that is logged in.
//!
//! The client is put together from kube's layers, since kube's ready-made one would run a credential
//! plugin for each connection.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper_util::client::legacy;
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::client::middleware::AuthLayer;
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};

use super::{failure, tls};
use crate::store::StoreError;

/// A failed request does not have a plugin run again sooner than this.
const PLUGIN_REST: Duration = Duration::from_secs(60);

/// Reads the token's file afresh for each client, so the token can rotate.
///
/// A credential plugin can take seconds, so what it gave is kept. kube runs it again when its token
/// is about to expire.
pub(super) struct Login {
    config: Config,
    /// Only ever tried, since a child of `fork` may inherit it locked.
    from_plugin: Mutex<Option<(Arc<AuthLayer>, Instant)>>,
}

impl Login {
    pub(super) fn new(config: Config) -> Self {
        Self { config, from_plugin: Mutex::default() }
    }

    /// It blocks while a plugin runs. On the bridge's one thread, that keeps a plugin that hangs
    /// from being started over and over.
    pub(super) fn client(&self) -> Result<Client, StoreError> {
        let connector = tls::connector(&self.config).map_err(StoreError::permanent)?;
        let credentials = self.credentials()?;
        let service = ServiceBuilder::new()
            .layer(self.config.base_uri_layer())
            .option_layer(credentials.as_deref())
            .layer(self.config.extra_headers_layer().map_err(failure::of_client)?)
            .map_err(BoxError::from)
            .service(legacy::Client::builder(TokioExecutor::new()).build(connector));
        Ok(Client::new(service, &self.config.default_namespace))
    }

    /// Takes note of a failed request, for which a plugin's token may be to blame.
    pub(super) fn expire_cached_token(&self) {
        if let Ok(mut kept) = self.from_plugin.try_lock() {
            kept.take_if(|(_, made)| made.elapsed() >= PLUGIN_REST);
        }
    }

    fn credentials(&self) -> Result<Option<Arc<AuthLayer>>, StoreError> {
        if let Some((kept, _)) = self.from_plugin.try_lock().ok().and_then(|kept| kept.clone()) {
            return Ok(Some(kept));
        }
        let credentials = self.config.auth_layer().map_err(failure::of_client)?.map(Arc::new);
        if self.config.auth_info.exec.is_none() {
            return Ok(credentials);
        }
        let token = credentials.ok_or_else(|| {
            StoreError::permanent(
                "the kubeconfig's credential plugin gave no token, and rimeid takes no certificate \
                 from one",
            )
        })?;
        if let Ok(mut kept) = self.from_plugin.try_lock() {
            *kept = Some((Arc::clone(&token), Instant::now()));
        }
        Ok(Some(token))
    }
}
