//! A kubeconfig's `exec` credential plugin.
//!
//! No error quotes its arguments, variables or output, any of which can be a secret.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use kube::config::ExecConfig;
use secrecy::SecretString;
use serde_json::{Value, json};

use crate::store::StoreError;

/// A token is replaced this long before it expires.
const MARGIN: Duration = Duration::from_secs(60);

/// What a plugin gave.
#[derive(Clone)]
pub(super) struct Token {
    pub(super) secret: SecretString,
    pub(super) made: Instant,
    expires: Option<SystemTime>,
}

impl Token {
    pub(super) fn is_fresh(&self) -> bool {
        self.expires.is_none_or(|expires| SystemTime::now() + MARGIN < expires)
    }
}

/// Runs the plugin to its end.
pub(super) fn run(plugin: &ExecConfig) -> Result<Token, StoreError> {
    let failed = |what: &str| StoreError::new(format!("the kubeconfig's credential plugin {what}"));
    let mut command =
        Command::new(plugin.command.as_ref().ok_or_else(|| failed("has no command"))?);
    let variables = plugin.env.iter().flatten();
    command.args(plugin.args.iter().flatten());
    command.envs(variables.filter_map(|entry| entry.get("name").zip(entry.get("value"))));
    // Standard input is the application's, and nobody may be there to answer a prompt.
    let mut spec = json!({ "interactive": false });
    if plugin.provide_cluster_info {
        spec["cluster"] = json!(plugin.cluster);
    }
    let request =
        json!({ "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec });
    command.env("KUBERNETES_EXEC_INFO", request.to_string()).stdin(Stdio::null());

    let output = command.output().map_err(|why| failed(&format!("cannot be started: {why}")))?;
    if !output.status.success() {
        return Err(failed(&format!("failed with {}", output.status)));
    }
    let unusable = || failed("gave no credentials that can be used; try it with kubectl");
    // kubectl takes YAML here, of which JSON is a part.
    let answer: Value = serde_saphyr::from_slice(&output.stdout).map_err(|_| unusable())?;
    let status = answer.get("status").ok_or_else(unusable)?;
    let secret = status["token"].as_str().ok_or_else(|| {
        StoreError::permanent(
            "the kubeconfig's credential plugin gave no token, and rimeid takes no certificate from \
             one",
        )
    })?;
    let expiry =
        status["expirationTimestamp"].as_str().map(str::parse::<k8s_openapi::jiff::Timestamp>);
    let expires = expiry.transpose().map_err(|_| unusable())?;
    let expires = expires.map(|time| {
        SystemTime::UNIX_EPOCH + Duration::from_secs(time.as_second().try_into().unwrap_or(0))
    });
    Ok(Token { secret: secret.into(), made: Instant::now(), expires })
}
