//! `rimeid serve`

mod activity;
mod bare_refusal;
mod connections;
mod http;
mod id_list;
mod issuer;
mod listener;
mod query;
mod reply;
mod routes;

use std::env;
use std::pin::pin;
use std::time::Duration;

use metrics_exporter_prometheus::PrometheusBuilder;
use rimeid::Error;
use rimeid::masked::Keys;
use tokio::sync::Notify;

use self::issuer::Issuer;
use self::listener::Listener;
use self::routes::Service;
use crate::alarms::{self, Alarms};
use crate::args::files;
use crate::args::lease::{LeaseOptions, length, note_if_quarantined};
use crate::args::options::{ClockOption, EncodingOption, LayoutOptions, SpreadOption, config};
use crate::args::store::{ChosenStore, StoreOptions};
use crate::failure::{Failure, Outcome};
use crate::input::id::Parser;
use crate::{output, signals};

static ALARMS: Alarms = Alarms::new();

/// Issue IDs over HTTP, from a leased node id
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid serve --store postgres://app@db/orders
  curl -X POST 'localhost:8080/ids?count=3'

POST /ids?count=N&kind=K gives {\"ids\": [\"...\"]}, and with &form=prefixed|masked|typeid&prefix=P also
\"texts\". GET /decode?id=TEXT, /live, /ready, /metrics and /openapi.json are there too.
There is no TLS and no login: with RIMEID_KEY set, whoever can connect can unmask any ID.")]
pub struct Args {
    /// Where to listen: HOST:PORT, or unix:PATH for a Unix socket
    #[arg(long, env = "RIMEID_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    /// How long an idle connection is kept; make it longer than a load balancer's
    #[arg(long, env = "RIMEID_IDLE_TIMEOUT", value_name = "LENGTH", default_value = "75s")]
    #[arg(value_parser = idle_timeout)]
    idle_timeout: Duration,
    #[command(flatten)]
    spread: SpreadOption,
    #[command(flatten)]
    clock: ClockOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    lease: LeaseOptions,
}

pub fn run(args: &Args) -> Outcome {
    static STOP: Notify = Notify::const_new();
    signals::on_stop(|| STOP.notify_one())?;
    output::show_times();
    tokio::runtime::Runtime::new().map_err(Failure::runtime)?.block_on(serve(args, &STOP))
}

async fn serve(args: &Args, stop: &Notify) -> Outcome {
    let config = config(&[&args.layout, &args.store, &args.lease, &args.clock])?;
    let chosen = ChosenStore::open(&config)?;
    let builder = chosen.builder(&config)?.spread(args.spread.get());
    let (layout, period) = (config.layout()?, alarms::period(&config)?);
    let parser = Parser { encoding: args.encoding.get(), keys: keys()? };
    let listener = Listener::bind(&args.listen).await?;
    let address = listener.address()?;
    if !listener.is_local() {
        // Two containers would each pick from a default folder of their own.
        if chosen.is_default() && config.node()?.is_none() {
            return Err(Failure::usage(
                "beyond loopback, a server needs a node id that no other machine picks; give all \
                 of them one --store or RIMEID_STORE, or each its own --node",
            ));
        }
        let more = if parser.keys.is_ok() { " and can unmask any" } else { "" };
        output::warn(format!(
            "this is not a loopback address, and whoever can reach it gets IDs{more}"
        ));
    }
    let metrics = PrometheusBuilder::new().install_recorder().map_err(Failure::runtime)?;
    // It lives as long as the process, and so a request need not count references to it.
    let service: &Service = Box::leak(Box::new(Service::new(parser, layout)));
    let router = routes::router(service, metrics);
    let mut serving =
        pin!(connections::serve(listener, router, args.idle_timeout, stop.notified()));

    note_if_quarantined(&config)?;
    let snowflakes = tokio::select! {
        built = builder.build_async() => built?,
        () = &mut serving => return Ok(()),
    };
    chosen.warn_if_default();
    let fingerprint = snowflakes.health().fingerprint;
    let fingerprint = fingerprint.map_or("unknown".into(), |it| it.to_string());
    output::note(format!("the namespace's fingerprint is {fingerprint}"));
    output::note(format!("node id {} is listening on {address}", snowflakes.node()));

    let _ = service.issuer.set(Issuer::new(snowflakes, args.encoding.get(), chosen, config));
    let issuer = service.issuer.wait().await;
    ALARMS.add("", || issuer.snowflakes.health());
    // It serves on after an alarm: stopping would not take back the IDs that were issued.
    ALARMS.watch(period, || {})?;
    serving.await;
    // This blocks, since no request is left to serve.
    ALARMS.close(Some(&issuer.snowflakes), issuer.tickets());
    ALARMS.verdict(Ok(())).inspect_err(|_| {
        output::error("IDs may have repeated while this server ran; its log has the cause");
    })
}

/// The masking keys, or that there are none. A malformed one must not wait for a request to show it.
fn keys() -> Outcome<Result<Keys, Error>> {
    match files::keys() {
        Err(malformed) if env::var_os("RIMEID_KEY").is_some() => Err(malformed.into()),
        keys => Ok(keys),
    }
}

fn idle_timeout(text: &str) -> Result<Duration, &'static str> {
    match length(text)? {
        Duration::ZERO => Err("it must be longer than 0"),
        length => Ok(length),
    }
}
