//! What a failure means for a retry, in words that hold no credentials.

use std::error::Error;
use std::{io, iter};

use http::StatusCode;
use kube::config::KubeconfigError;
use serde_json::Value;

use crate::store::StoreError;

/// An answer that is not the one asked for.
pub(super) fn of_answer(status: StatusCode, body: &Value) -> StoreError {
    // Only the API server's own words are quoted. A stranger might echo the token that it was sent.
    let message = body["message"].as_str().filter(|_| body["kind"] == "Status");
    let said = format!("HTTP {status}: {}", message.unwrap_or("not an answer of an API server"));
    let advise = |advice| StoreError::permanent(format!("{said}; {advice}"));
    match status.as_u16() {
        401 => advise("the token or certificate is wrong, or has expired"),
        403 if said.contains("cannot") => {
            advise("rimeid's docs/stores/kubernetes.md has the Role to bind to this user")
        }
        404 if body["details"]["kind"] == "namespaces" => advise("create that namespace first"),
        // A 410 is for a list whose snapshot was compacted between two pages.
        408 | 409 | 410 | 429 | 500.. => StoreError::transient(said),
        _ => StoreError::permanent(said),
    }
}

/// A failure to get any answer.
pub(super) fn of_client(error: &(dyn Error + 'static)) -> StoreError {
    let causes = || iter::successors(Some(error), |&cause| next_cause(cause));
    if let Some(why) = causes().find_map(<dyn Error>::downcast_ref::<rustls::Error>) {
        return StoreError::permanent(format!("TLS failed: {why}"));
    }
    let cause = causes().last().unwrap_or(error);
    match cause.downcast_ref::<io::Error>() {
        Some(why) => StoreError::from_io(io::Error::new(why.kind(), why.to_string())),
        None => StoreError::transient(cause),
    }
}

/// `source` passes over the error that an `io::Error` wraps.
fn next_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

pub(super) fn of_kubeconfig(error: KubeconfigError) -> String {
    match error {
        // The parser quotes the lines around a mistake, which can hold a token.
        KubeconfigError::Parse(why) => {
            let line = why.location().map(|at| format!(" at line {}", at.line()));
            format!("the kubeconfig is malformed{}", line.unwrap_or_default())
        }
        KubeconfigError::LoadContext(name) => format!("the kubeconfig has no context {name:?}"),
        KubeconfigError::CurrentContextNotSet => {
            "the kubeconfig has no current context; add context=NAME to the URL's options".into()
        }
        other => format!("the kubeconfig cannot be used: {other}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::store::error::StoreErrorKind::*;
    use crate::store::error::assert_is;

    #[test]
    fn an_answer_says_what_to_do_and_whether_to_try_again() {
        for (status, message, about, kind, end) in [
            (401, "Unauthorized", "", Permanent, "or has expired"),
            (403, "ann cannot get leases", "", Permanent, "to bind to this user"),
            (403, "exceeded quota", "", Permanent, "exceeded quota"),
            (404, "not found", "namespaces", Permanent, "create that namespace first"),
            (404, "not found", "leases", Permanent, "not found"),
            (503, "shutting down", "", Transient, "shutting down"),
        ] {
            let body =
                json!({ "kind": "Status", "message": message, "details": { "kind": about } });
            let error = of_answer(StatusCode::from_u16(status).unwrap(), &body);
            assert_is(&error, kind, message);
            assert!(error.to_string().ends_with(end), "{error}");
        }
    }

    #[test]
    fn a_failure_is_judged_by_its_cause() {
        let causes: [(Box<dyn Error + Send + Sync>, _, _); 3] = [
            (io::Error::from(io::ErrorKind::ConnectionRefused).into(), NoAnswer, "refused"),
            ("it was cancelled".into(), Transient, "cancelled"),
            (io::Error::other(rustls::Error::DecryptError).into(), Permanent, "TLS failed"),
        ];
        for (cause, kind, words) in causes {
            assert_is(&of_client(&*cause), kind, words);
        }
    }
}
