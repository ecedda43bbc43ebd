//! The server's generators.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use metrics::Counter;
use rimeid::scheme::Dynamic;
use rimeid::{Config, Encoding, Error, Generator, Health, Tickets};
use tokio::time::timeout;

use super::ALARMS;
use super::id_list::IdList;
use super::query::Order;
use super::reply::Refusal;
use crate::alarms::{is_grave, with_cause};
use crate::args::kind::Kind;
use crate::args::store::ChosenStore;
use crate::commands::uuid4;

/// What the log puts in front of the tickets' problems.
const TICKETS: &str = "tickets: ";
/// How long a request waits for another's attempt to start the tickets, once one has failed.
const RETRY_WAIT: Duration = Duration::from_millis(250);

pub struct Issuer {
    pub snowflakes: Generator<Dynamic>,
    /// Made when first asked for, since that starts a counter in the store.
    tickets: OnceLock<&'static Tickets>,
    /// Held during an attempt to make them.
    starting: tokio::sync::Mutex<()>,
    /// When the last attempt to make them failed, and why.
    failed_start: Mutex<Option<(Instant, Error)>>,
    encoding: Encoding,
    chosen: ChosenStore,
    config: Config,
    /// One for each kind.
    issued: Vec<Counter>,
}

impl Issuer {
    pub fn new(
        snowflakes: Generator<Dynamic>,
        encoding: Encoding,
        chosen: ChosenStore,
        config: Config,
    ) -> Self {
        metrics::describe_counter!("rimeid_served_ids_total", "IDs that were put in a reply.");
        let names = Kind::value_variants().iter().filter_map(Kind::to_possible_value);
        let issued = names
            .map(|kind| metrics::counter!("rimeid_served_ids_total", "kind" => kind.get_name().to_owned()))
            .collect();
        let (tickets, starting, failed_start) = Default::default();
        Self { snowflakes, tickets, starting, failed_start, encoding, chosen, config, issued }
    }

    /// The tickets, once some have been asked for.
    pub fn tickets(&self) -> Option<&Tickets> {
        self.tickets.get().copied()
    }

    /// The most severe thing that is wrong, given the generator's `health`. An alarm that IDs may have
    /// repeated stays for good.
    pub fn problem(&self, health: Health) -> Option<Error> {
        let all: Vec<_> =
            [Some(health), self.tickets().map(Tickets::health)].into_iter().flatten().collect();
        let problems = all.iter().filter_map(|health| health.problem.as_ref());
        let alarms = all.iter().filter_map(|health| health.alarm.as_ref());
        let grave = problems.clone().chain(alarms).find(|problem| is_grave(problem));
        grave.or(problems.into_iter().next()).cloned()
    }

    /// Why a request for IDs of this kind failed.
    fn refusal(&self, kind: Kind, error: &Error) -> Refusal {
        let cause = match (kind, self.tickets()) {
            (Kind::Ticket, Some(tickets)) => with_cause(error, || tickets.health()),
            (Kind::Snowflake, _) => with_cause(error, || self.snowflakes.health()),
            _ => error.to_string(),
        };
        Refusal::unavailable(error.name(), cause)
    }

    /// New IDs, as the body of a reply.
    pub async fn json(&self, order: &Order<'_>) -> Result<Vec<u8>, Refusal> {
        let (mut list, count) = (IdList::new(order, self.encoding), order.count);
        let refuse = |error| self.refusal(order.kind, &error);
        match order.kind {
            Kind::Snowflake => {
                for _ in 0..count {
                    list.push_number(
                        self.snowflakes.next_id_async().await.map_err(refuse)?.to_u64(),
                    );
                }
            }
            Kind::Ticket => {
                let tickets = Box::pin(self.started_tickets()).await.map_err(refuse)?;
                for _ in 0..count {
                    list.push_number(tickets.next_id_async().await.map_err(refuse)?);
                }
            }
            Kind::Uuid7 => {
                for _ in 0..count {
                    list.push_uuid(rimeid::uuid::next_id().map_err(refuse)?);
                }
            }
            Kind::Uuid4 => {
                for id in uuid4::draw(count).map_err(|why| Refusal::unavailable("system", why))? {
                    list.push_uuid(id);
                }
            }
            Kind::Ulid => {
                for _ in 0..count {
                    list.push_ulid(rimeid::ulid::next_id().map_err(refuse)?);
                }
            }
        }
        self.issued[order.kind as usize].increment(count as u64);
        Ok(list.finish())
    }

    /// One request at a time tries to start them. Those that have waited behind it take its failure
    /// for their own, or each would wait for a frozen store in turn.
    async fn started_tickets(&self) -> Result<&Tickets, Error> {
        if let Some(tickets) = self.tickets() {
            return Ok(tickets);
        }
        let failed_start = || self.failed_start.lock().unwrap_or_else(PoisonError::into_inner);
        let (asked, earlier) = (Instant::now(), failed_start().clone());
        let _starting = match earlier {
            None => self.starting.lock().await,
            Some((_, error)) => timeout(RETRY_WAIT, self.starting.lock()).await.or(Err(error))?,
        };
        if let Some(tickets) = self.tickets() {
            return Ok(tickets);
        }
        if let Some((_, error)) = failed_start().clone().filter(|(when, _)| *when > asked) {
            return Err(error);
        }
        let started = self.start_tickets().await;
        let tickets =
            started.inspect_err(|why| *failed_start() = Some((Instant::now(), why.clone())))?;
        Ok(self.tickets.get_or_init(|| tickets))
    }

    async fn start_tickets(&self) -> Result<&'static Tickets, Error> {
        let (chosen, config) = (self.chosen.clone(), self.config.clone());
        let start = tokio::task::spawn_blocking(move || {
            chosen.start_tickets(config.tickets(Arc::clone(&chosen.store))?.report_as("tickets"))
        });
        let started = start.await.unwrap_or(Err(Error::Closed));
        let tickets = started.inspect_err(|error| ALARMS.tell_once(TICKETS, error))?;
        // They live as long as the issuer does.
        let tickets: &Tickets = Box::leak(Box::new(tickets));
        ALARMS.add(TICKETS, || tickets.health());
        Ok(tickets)
    }
}
