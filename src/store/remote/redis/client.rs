//! Taking each request to the server that must answer it.
//!
//! The `redis` crate's own cluster client sends a command again when its answer is lost, which would
//! report a swap that was made as refused. So this follows redirects, and repeats nothing else.

use std::sync::Arc;

use redis::cmd;
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use super::cluster::{self, Redirect};
use super::commands;
use super::connect::{Link, Mode, explain};
use super::discovery::Discovery;
use crate::store::StoreError;
use crate::store::remote::request::{Request, Row};

/// Members that disagree on who has a slot pass a request back and forth.
const MAX_REDIRECTS: usize = 5;

#[derive(Clone)]
pub(super) struct Client {
    discovery: Arc<Discovery>,
    /// To the server that answered last.
    link: Arc<Mutex<Link>>,
}

impl Client {
    pub(super) async fn connect(discovery: Arc<Discovery>) -> Result<Self, StoreError> {
        let link = Arc::new(Mutex::new(Arc::clone(&discovery).connect().await?));
        Ok(Self { discovery, link })
    }

    pub(super) async fn run(self, request: Request) -> Result<Vec<Row>, StoreError> {
        let (url, mut link) = (&self.discovery.url, self.link.lock().await);
        if link.mode == Mode::Cluster && matches!(request, Request::Durability) {
            return self.findings_of_each_primary(&mut link).await;
        }
        for _ in 0..=MAX_REDIRECTS {
            let error = match commands::run(&mut link.connection, &request).await {
                Ok(rows) => return Ok(rows),
                Err(error) => error,
            };
            let Some(Redirect { to, needs_asking }) = Redirect::of(&error, &link.endpoint) else {
                return Err(explain(error));
            };
            *link = Link::open(url, &to, &url.login).await.map_err(|error| error.at(to))?;
            if needs_asking {
                cmd("ASKING").exec_async(&mut link.connection).await.map_err(explain)?;
            }
        }
        Err(StoreError::transient(
            "the cluster's members disagree on which of them has the records",
        ))
    }

    /// Any primary may have a namespace, now or after its slot has moved.
    async fn findings_of_each_primary(&self, link: &mut Link) -> Result<Vec<Row>, StoreError> {
        let members = cluster::members(&mut link.connection, &link.endpoint).await?;
        self.discovery.remember(&members);
        let mut asked = JoinSet::new();
        for primary in members.into_iter().filter(|member| member.is_primary) {
            let discovery = Arc::clone(&self.discovery);
            asked.spawn(async move {
                let (url, at) = (&discovery.url, &primary.endpoint);
                let findings = async {
                    let mut link = Link::open(url, at, &url.login).await?;
                    commands::run(&mut link.connection, &Request::Durability).await.map_err(explain)
                };
                findings.await.map_err(|error| error.at(at))
            });
        }
        let answers: Result<Vec<_>, _> = asked.join_all().await.into_iter().collect();
        let mut findings: Vec<Row> = answers?.into_iter().flatten().collect();
        findings.sort();
        findings.dedup();
        Ok(findings)
    }
}
