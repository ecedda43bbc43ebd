//! Finding a server to talk to: the URL's own, a member of its cluster, or the primary that its
//! Sentinels name.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use redis::cmd;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::cluster::{self, Member};
use super::connect::{Link, Mode, explain};
use super::url::{Login, RedisUrl, Sentinel};
use crate::store::StoreError;
use crate::store::remote::failover;
use crate::store::remote::url::Endpoint;

/// How long one address may be silent before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);

pub(super) struct Discovery {
    pub(super) url: RedisUrl,
    /// The cluster as it was last seen, for when the URL's members are down. It is only ever tried
    /// for, since a child of `fork` may find it locked for good.
    members: Mutex<Vec<Member>>,
}

impl Discovery {
    pub(super) fn new(url: RedisUrl) -> Self {
        Self { url, members: Mutex::default() }
    }

    pub(super) fn remember(&self, members: &[Member]) {
        if let Ok(mut known) = self.members.try_lock() {
            *known = members.into();
        }
    }

    /// Connects by way of the first address that works.
    pub(super) async fn connect(self: Arc<Self>) -> Result<Link, StoreError> {
        let mut addresses = self.url.endpoints.clone();
        let others = self.known().into_iter().map(|member| member.endpoint);
        addresses.extend(others.filter(|other| !self.url.endpoints.contains(other)));
        let is_alone = addresses.len() == 1;
        let (mut waiting, mut trying, mut errors) = (addresses.into_iter(), JoinSet::new(), vec![]);
        loop {
            if let Some(address) = waiting.next() {
                let this = Arc::clone(&self);
                trying.spawn(async move {
                    let link = this.enter_at(&address).await;
                    link.map_err(|error| if is_alone { error } else { error.at(address) })
                });
            }
            match timeout(HEAD_START, trying.join_next()).await {
                Ok(Some(Ok(Ok(link)))) => return Ok(link),
                Ok(Some(Ok(Err(error)))) => errors.push(error),
                Ok(Some(Err(_))) => errors.push(StoreError::new("the client panicked")),
                Ok(None) => return Err(failover::of_all(&errors)),
                Err(_) => {}
            }
        }
    }

    fn known(&self) -> Vec<Member> {
        self.members.try_lock().map(|known| known.clone()).unwrap_or_default()
    }

    async fn enter_at(&self, address: &Endpoint) -> Result<Link, StoreError> {
        let url = &self.url;
        if let Some(sentinel) = &url.sentinel {
            let primary = self.ask_sentinel(address, sentinel).await?;
            let link = async { Link::open(url, &primary, &url.login).await?.select(url).await };
            return link.await.map_err(|error| error.at(format_args!("its primary {primary}")));
        }
        let mut link = Link::open(url, address, &url.login).await?;
        if !url.endpoints.contains(address) {
            // The address may have passed to another cluster since.
            let (theirs, ours) =
                (cluster::members(&mut link.connection, address).await?, self.known());
            if !theirs.iter().any(|member| ours.iter().any(|known| known.id == member.id)) {
                return Err(StoreError::no_answer("it is no longer a member of the cluster"));
            }
        }
        if link.mode == Mode::Cluster && cluster::is_down(&mut link.connection).await {
            return Err(StoreError::no_answer("it says that the cluster is down"));
        }
        // Two servers that stand alone would be two stores.
        if matches!(link.mode, Mode::Primary | Mode::Replica) && url.endpoints.len() > 1 {
            return Err(StoreError::permanent(
                "the URL names several servers, and this one is neither in a cluster nor a Sentinel",
            ));
        }
        link.select(url).await
    }

    /// Sentinels that want a login and are given none of their own get the primary's.
    async fn ask_sentinel(
        &self,
        address: &Endpoint,
        Sentinel { master, login }: &Sentinel,
    ) -> Result<Endpoint, StoreError> {
        let open = async |login: &Login| Link::open(&self.url, address, login).await;
        let mut link = match open(login).await {
            Err(error) if error == Link::needs_a_password() => open(&self.url.login).await?,
            link => link?,
        };
        if link.mode != Mode::Sentinel {
            return Err(StoreError::permanent(
                "the option master is for the address of a Sentinel",
            ));
        }
        let mut question = cmd("SENTINEL");
        question.arg("GET-MASTER-ADDR-BY-NAME").arg(master);
        let primary: Option<(String, u16)> =
            question.query_async(&mut link.connection).await.map_err(explain)?;
        let unknown = || StoreError::permanent("the Sentinel watches no master of that name");
        primary.map(|(host, port)| Endpoint { host, port }).ok_or_else(unknown)
    }
}
