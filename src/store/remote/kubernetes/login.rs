//! From a cluster's settings to a client that is logged in.
//!
//! kube has a client too, but it turns on tokio's signal driver. Every runtime then reads one
//! process-wide descriptor, whose number a daemon may have closed or given to a socket of its own.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::BodyExt;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use kube::Config;
use kube::config::{AuthInfo, ExecConfig};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};

use super::plugin::{self, Token};
use super::{failure, tls};
use crate::store::StoreError;

/// A failed request does not have a plugin run again sooner than this.
const PLUGIN_REST: Duration = Duration::from_secs(60);

/// Reads the token's file afresh for each request, so the token can rotate.
///
/// A credential plugin can take seconds, so what it gave is kept until it is about to expire.
pub(super) struct Login {
    config: Config,
    /// Only ever tried, since a child of `fork` may inherit it locked.
    from_plugin: Mutex<Option<Token>>,
}

/// Connections to the API server, on the runtime that first uses them.
#[derive(Clone)]
pub(super) struct Client {
    http: legacy::Client<HttpsConnector<HttpConnector>, String>,
    login: Arc<Login>,
}

impl Client {
    /// Sends a request whose URI is a path. It blocks while a plugin runs. On the bridge's one thread,
    /// that keeps a plugin that hangs from being started over and over.
    pub(super) async fn send(
        &self,
        mut request: Request<String>,
    ) -> Result<Response<Vec<u8>>, StoreError> {
        let server = self.login.config.cluster_url.to_string();
        let url = format!("{}{}", server.trim_end_matches('/'), request.uri());
        *request.uri_mut() = url.parse().map_err(StoreError::permanent)?;
        request.headers_mut().extend(self.login.headers()?);
        let response = self.http.request(request).await.map_err(|why| failure::of_client(&why))?;
        let (head, body) = response.into_parts();
        let body = body.collect().await.map_err(|why| failure::of_client(&why))?;
        Ok(Response::from_parts(head, body.to_bytes().into()))
    }
}

impl Login {
    pub(super) fn new(config: Config) -> Self {
        Self { config, from_plugin: Mutex::default() }
    }

    pub(super) fn client(self: Arc<Self>) -> Result<Client, StoreError> {
        let connector = tls::connector(&self.config).map_err(StoreError::permanent)?;
        let http = legacy::Client::builder(TokioExecutor::new()).build(connector);
        Ok(Client { http, login: self })
    }

    /// Takes note of a failed request, for which a plugin's token may be to blame.
    pub(super) fn expire_cached_token(&self) {
        if let Ok(mut kept) = self.from_plugin.try_lock() {
            kept.take_if(|token| token.made.elapsed() >= PLUGIN_REST);
        }
    }

    fn headers(&self) -> Result<HeaderMap, StoreError> {
        let credentials = self.authorization()?.map(|value| (AUTHORIZATION.to_string(), value));
        let header = |(name, value): (String, String)| {
            let (name, mut value) =
                (HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?);
            value.set_sensitive(true);
            Some((name, value))
        };
        let all = credentials.into_iter().chain(impersonation(&self.config.auth_info));
        all.map(header).collect::<Option<_>>().ok_or_else(|| {
            StoreError::permanent("the login has a line break or another control character in it")
        })
    }

    fn authorization(&self) -> Result<Option<String>, StoreError> {
        let token = match &self.config.auth_info {
            AuthInfo { auth_provider: Some(provider), .. } => {
                let token = provider.config.get("id-token").ok_or_else(|| {
                    StoreError::permanent(
                        "the kubeconfig's auth-provider has no id-token; use an exec plugin",
                    )
                })?;
                token.as_str().into()
            }
            AuthInfo { username: Some(name), password: Some(password), .. } => {
                let pair = BASE64_STANDARD.encode(format!("{name}:{}", password.expose_secret()));
                return Ok(Some(format!("Basic {pair}")));
            }
            AuthInfo { token: Some(token), .. } => token.clone(),
            AuthInfo { token_file: Some(file), .. } => fs::read_to_string(file)
                .map_err(|why| {
                    StoreError::new(format!("the token in {file} cannot be read: {why}"))
                })?
                .into(),
            AuthInfo { exec: Some(plugin), .. } => self.token_from(plugin)?,
            _ => return Ok(None),
        };
        Ok(Some(format!("Bearer {}", token.expose_secret().trim())))
    }

    fn token_from(&self, plugin: &ExecConfig) -> Result<SecretString, StoreError> {
        let kept = self.from_plugin.try_lock().ok().and_then(|kept| kept.clone());
        let token = kept.filter(Token::is_fresh).map_or_else(|| plugin::run(plugin), Ok)?;
        if let Ok(mut kept) = self.from_plugin.try_lock() {
            *kept = Some(token.clone());
        }
        Ok(token.secret)
    }
}

/// The headers for a kubeconfig's `as`, `as-uid`, `as-groups` and `as-user-extra`.
fn impersonation(user: &AuthInfo) -> impl Iterator<Item = (String, String)> {
    let plain = (user.impersonate.iter().map(|name| ("user", name)))
        .chain(user.impersonate_uid.iter().map(|uid| ("uid", uid)))
        .chain(user.impersonate_groups.iter().flatten().map(|group| ("group", group)))
        .map(|(name, value)| (format!("impersonate-{name}"), value.clone()));
    let extra = user.impersonate_user_extra.iter().flatten().flat_map(|(key, values)| {
        let name = format!("impersonate-extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
        values.iter().map(move |value| (name.clone(), value.clone()))
    });
    plain.chain(extra)
}
