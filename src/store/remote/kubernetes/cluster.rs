//! Which cluster `k8s://NAMESPACE?kubeconfig=FILE&context=NAME` means.
//!
//! Two processes that take one URL for two clusters can repeat IDs. So there is one place to look,
//! with no fallback if that fails, and no choice is left to a kubeconfig's current context.

use std::collections::HashSet;
use std::{env, path};

use http::HeaderValue;
use kube::Config;
use kube::config::{AuthInfo, Kubeconfig};
use secrecy::ExposeSecret;

use super::failure;
use crate::store::remote::url::parts::{decode, halves, pairs};

pub(super) struct Cluster {
    pub(super) namespace: String,
    pub(super) config: Config,
}

impl Cluster {
    pub(super) fn find(url: &str) -> Result<Self, String> {
        let KubernetesUrl { namespace, kubeconfig, context } = KubernetesUrl::parse(url)?;
        let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
        let wants_kubeconfig = kubeconfig.is_some() || context.is_some() || is_set("KUBECONFIG");
        let config = if is_set("KUBERNETES_SERVICE_HOST") && !wants_kubeconfig {
            Config::incluster().map_err(|why| {
                format!(
                    "the pod's service account cannot be read ({why}); check that \
                     automountServiceAccountToken is not false"
                )
            })?
        } else {
            // The files that it names are read later, perhaps from another working directory.
            let kubeconfig = kubeconfig.map(|file| path::absolute(&file).unwrap_or(file.into()));
            let file = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from);
            choose(file.map_err(failure::of_kubeconfig)?, context)?
        };
        Ok(Self { namespace, config: checked(config)? })
    }

    /// The server's URL, without any password in it.
    pub(super) fn address(&self) -> String {
        let url = &self.config.cluster_url;
        let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default());
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{host}{port}{}", url.path().trim_end_matches('/'))
    }
}

fn choose(mut file: Kubeconfig, context: Option<String>) -> Result<Config, String> {
    let clusters = file.clusters.iter().filter_map(|named| named.cluster.as_ref());
    let servers = clusters.map(|cluster| &cluster.server).collect::<HashSet<_>>().len();
    if servers > 1 && context.is_none() {
        let names = file.contexts.iter().map(|named| &*named.name).collect::<Vec<_>>().join(", ");
        return Err(format!(
            "the kubeconfig has {servers} clusters, and its current context may differ between \
             machines; add context=NAME to the URL's options, with one of: {names}"
        ));
    }
    file.current_context = context.or(file.current_context);
    if has_proxy(&file) == Some(true) {
        return Err("the kubeconfig's cluster has a proxy-url, and rimeid uses no proxy".into());
    }
    Config::try_from(file).map_err(failure::of_kubeconfig)
}

fn checked(mut config: Config) -> Result<Config, &'static str> {
    match (config.cluster_url.scheme_str(), config.cluster_url.host()) {
        (Some("https"), Some(_)) => {}
        // This is for `kubectl proxy`. Credentials are never sent in the clear.
        (Some("http"), Some(_)) => config.auth_info = AuthInfo::default(),
        _ => return Err("the kubeconfig's server must start with https://"),
    }
    if config.accept_invalid_certs {
        return Err("the kubeconfig has insecure-skip-tls-verify; give its certificate-authority");
    }
    let token = config.auth_info.token.as_ref();
    if token.is_some_and(|token| HeaderValue::from_str(token.expose_secret()).is_err()) {
        return Err("the kubeconfig's token has a line break or another control character in it");
    }
    Ok(config)
}

fn has_proxy(file: &Kubeconfig) -> Option<bool> {
    let current = file.current_context.as_ref()?;
    let context = file.contexts.iter().find(|named| named.name == *current)?.context.as_ref()?;
    let cluster = file.clusters.iter().find(|named| named.name == context.cluster)?;
    Some(!cluster.cluster.as_ref()?.proxy_url.as_ref()?.is_empty())
}

struct KubernetesUrl {
    namespace: String,
    kubeconfig: Option<String>,
    context: Option<String>,
}

impl KubernetesUrl {
    /// An error never quotes the text, in case a token was put in it.
    fn parse(text: &str) -> Result<Self, &'static str> {
        const SHAPE: &str = "write k8s://NAMESPACE, where a Kubernetes namespace is 1 to 63 \
                             lower-case letters, digits or `-`, with no `-` first or last";
        const OPTIONS: &str =
            "a k8s URL's options are kubeconfig and context, each given once and with a value";
        let parts = text.split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("k8s"));
        let (_, rest) = parts.ok_or(SHAPE)?;
        // There is no login, so an `@` belongs to an option, as in `context=ann@corp`.
        let (namespace, query) = halves(rest, '?');
        let namespace = namespace.trim_end_matches('/');
        if !is_dns_label(namespace) {
            return Err(SHAPE);
        }
        let mut url = Self { namespace: namespace.into(), kubeconfig: None, context: None };
        for (name, value) in pairs(query).map(|pair| halves(pair, '=')) {
            let slot = match name {
                "kubeconfig" => &mut url.kubeconfig,
                "context" => &mut url.context,
                _ => return Err(OPTIONS),
            };
            if value.is_empty() || slot.replace(decode(value)?).is_some() {
                return Err(OPTIONS);
            }
        }
        Ok(url)
    }
}

fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches('-') == text
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
