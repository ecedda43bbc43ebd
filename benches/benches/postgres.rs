//! PostgreSQL's insert rate and index size for each kind of primary key.
//!
//! `cargo bench -p rimeid-bench --bench postgres [ROWS]` starts a server of its own, with default
//! settings. The keys are made beforehand and sent with `COPY`, so the index is what differs.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use rimeid::store::Memory;
use rimeid::{Clock, Generator, Tickets};
use rimeid_servers::Postgres;
use uuid::Uuid;

const ROUNDS: usize = 3;

/// A name, a column type, and a row's key.
type Kind<'a> = (&'a str, &'a str, &'a dyn Fn(usize) -> String);

fn main() {
    let rows = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(3_000_000_usize);
    // Two generators take turns, as two instances of a service would.
    let store = Memory::new();
    let tickets = [(); 2].map(|()| Tickets::builder(store.clone()).build().unwrap());
    let snowflakes = [1, 2].map(|node| Generator::new(node).unwrap());
    let uuids = [(); 2].map(|()| rimeid::uuid::Generator::new(Clock::tsc()).unwrap());
    let ulids = [(); 2].map(|()| rimeid::ulid::Generator::new(Clock::tsc()).unwrap());
    let kinds: [Kind; 6] = [
        ("auto-increment", "bigint", &|row| (row + 1).to_string()),
        ("tickets", "bigint", &|row| tickets[row % 2].next_id().unwrap().to_string()),
        ("Snowflake", "bigint", &|row| snowflakes[row % 2].next_id().unwrap().to_string()),
        ("UUIDv7", "uuid", &|row| uuids[row % 2].next_id().unwrap().to_string()),
        ("ULID", "uuid", &|row| Uuid::from_u128(ulids[row % 2].next_id().unwrap().0).to_string()),
        ("UUIDv4", "uuid", &|_| Uuid::new_v4().to_string()),
    ];
    let files = kinds.map(|(_, _, key)| {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(String::from_iter((0..rows).map(|row| key(row) + "\n")).as_bytes()).unwrap();
        // psql may run as another user.
        file.as_file().set_permissions(Permissions::from_mode(0o644)).unwrap();
        file
    });

    let server = Postgres::start(None);
    let mut results = kinds.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (((_, column, _), file), results) in kinds.iter().zip(&files).zip(&mut results) {
            server.psql(&format!(
                "DROP TABLE IF EXISTS t; CREATE TABLE t (id {column} PRIMARY KEY); CHECKPOINT"
            ));
            let start = Instant::now();
            server.psql(&format!("\\copy t FROM '{}'", file.path().display()));
            let seconds = start.elapsed().as_secs_f64();
            let size = server.psql("COPY (SELECT pg_relation_size('t_pkey')) TO STDOUT");
            results.push((rows as f64 / seconds, size.trim().parse::<f64>().unwrap()));
        }
    }
    println!("| Key | Thousand rows a second | Index, MB |\n|---|--:|--:|");
    for ((name, ..), mut results) in kinds.into_iter().zip(results) {
        results.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (rate, size) = results[ROUNDS / 2];
        println!("| {name} | {:.0} | {:.0} |", rate / 1e3, size / 1e6);
    }
}
