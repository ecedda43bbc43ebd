//! Two instances on one database, of which one is killed under load.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use rimeid::store::Postgres as Store;
use rimeid::{Id, Layout, Lease};
use rimeid_servers::{Postgres, Process, free_port, wait_until};
use serde_json::Value;

fn start(database: &Postgres) -> (Process, String) {
    let address = format!("127.0.0.1:{}", free_port());
    let mut command = Command::new(env!("CARGO_BIN_EXE_orders"));
    let process =
        Process::start(command.env("DATABASE_URL", database.url()).env("LISTEN", &address));
    wait_until("it was ready", || get(&address, "ready").is_ok());
    (process, address)
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

fn get(address: &str, path: &str) -> Result<String, ureq::Error> {
    agent().get(format!("http://{address}/{path}")).call()?.body_mut().read_to_string()
}

fn id_of(order: &Value) -> Id {
    order["id"].as_str().unwrap().parse().unwrap()
}

/// `None` once the instance is gone. A duplicate key would show as an error status.
fn create(address: &str) -> Option<Id> {
    let request = agent().post(format!("http://{address}/orders")).content_type("application/json");
    match request.send(r#"{"item": "tea"}"#).and_then(|mut reply| reply.body_mut().read_to_string())
    {
        Ok(order) => Some(id_of(&serde_json::from_str(&order).unwrap())),
        Err(ureq::Error::StatusCode(status)) => panic!("an order failed with status {status}"),
        Err(_) => None,
    }
}

fn page_through(address: &str, filter: &str) -> Vec<Id> {
    let mut all: Vec<Id> = Vec::new();
    loop {
        let before = all.last().map(|id| format!("&before={id}")).unwrap_or_default();
        let page = get(address, &format!("orders?limit=37{before}{filter}")).unwrap();
        match &serde_json::from_str::<Vec<Value>>(&page).unwrap()[..] {
            [] => return all,
            orders => all.extend(orders.iter().map(id_of)),
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_key_repeats_and_no_page_skips_or_repeats_a_row() {
    let mut database = Postgres::start(None);
    let ((doomed, first), (survivor, second)) = (start(&database), start(&database));
    let created = Mutex::new(BTreeSet::new());
    let so_far = || created.lock().unwrap().clone();
    let load = |address: &str| {
        while let Some(id) = create(address) {
            assert!(created.lock().unwrap().insert(id));
        }
    };
    let page_while_it_grows = || {
        let goal = so_far().len() + 300;
        wait_until("more orders came", || so_far().len() > goal);
        let (committed, paged) = (so_far(), page_through(&second, ""));
        assert!(paged.is_sorted_by(|a, b| a > b), "a row was repeated");
        assert!(committed.is_subset(&paged.into_iter().collect()), "a row was skipped");
    };
    thread::scope(|scope| {
        for address in [&first, &first, &second, &second] {
            scope.spawn(|| load(address));
        }
        page_while_it_grows();
        doomed.end(libc::SIGKILL);
        let (successor, third) = start(&database);
        scope.spawn(move || load(&third));
        page_while_it_grows();
        assert!(successor.end(libc::SIGTERM).success() && survivor.end(libc::SIGINT).success());
    });

    // The killed instance's node id stayed reserved, and the other two were given back.
    let holders =
        Lease::new(Store::new(&database.url()).unwrap()).holders(&Layout::DEFAULT).unwrap();
    assert_eq!(holders.iter().filter(|holder| !holder.released).count(), 1);

    let (_last, address) = start(&database);
    let all = page_through(&address, "");
    assert!(so_far().iter().all(|id| all.contains(id)));
    let [from, to] = [all[400], all[100]].map(Id::unix_ms);
    let [since, until] =
        [from, to].map(|time| jiff::Timestamp::from_millisecond(time as i64).unwrap());
    let within: Vec<_> = all.into_iter().filter(|id| (from..to).contains(&id.unix_ms())).collect();
    assert_eq!(page_through(&address, &format!("&from={since}&to={until}")), within);

    let metric = |name: &str| get(&address, "metrics").unwrap().contains(&format!("\n{name}{{"));
    assert!(metric("rimeid_lease_left_seconds") && !metric("rimeid_problem"));
    database.crash();
    wait_until("the problem was shown", || metric("rimeid_problem"));
    wait_until("the probe failed", || get(&address, "ready").is_err());
}
