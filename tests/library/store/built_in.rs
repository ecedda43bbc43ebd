//! The stores that need no server, and how a location picks a store.

use std::sync::atomic::Ordering::SeqCst;

use rimeid::Lease;
use rimeid::store::{self, Memory, Name, Store, StoreError, Swap, check_conformance};

use crate::support::*;

#[test]
fn memory_conforms() {
    check_conformance(&Box::new(Memory::new()), &name("scratch")).unwrap();
}

#[test]
fn a_directory_conforms_twice_over() {
    let folder = tempfile::tempdir().unwrap();
    let store = store::open(folder.path().join("new/store").to_str().unwrap()).unwrap();
    check_conformance(&store, &name("scratch")).unwrap();
    check_conformance(&store, &name("scratch")).unwrap();
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    RacyCreate,
    RacyUpdate,
    RacyBatch,
    IgnoresCase,
    IgnoresTrailingSpace,
    CountsChangedRows,
    ReversesBatch,
    AnswersNoBatch,
    ListsNothing,
    MissingIsEmpty,
    ReadsStale,
}

/// A store in memory with one flaw, and no pause that would make a race easier to see.
struct Flawed(Flaw, Memory);

impl Flawed {
    fn swap(&self, space: &Name, swap: &Swap<'_>, is_racy: bool) -> Result<bool, StoreError> {
        let seen = |text: &str| match self.0 {
            Flaw::IgnoresCase => text.to_lowercase(),
            Flaw::IgnoresTrailingSpace => text.trim_end().into(),
            _ => text.into(),
        };
        let mut found = self.1.get(space, swap.key)?;
        let expected =
            swap.expected.filter(|text| self.0 != Flaw::MissingIsEmpty || !text.is_empty());
        if found.as_deref().map(seen) != expected.map(seen)
            || self.0 == Flaw::CountsChangedRows && swap.expected == Some(swap.new)
        {
            return Ok(false);
        }
        while !self.1.compare_and_swap(space, swap.key, found.as_deref(), swap.new)? {
            if !is_racy {
                return Ok(false);
            }
            found = self.1.get(space, swap.key)?;
        }
        Ok(true)
    }
}

impl Store for Flawed {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        let is_stale = self.0 == Flaw::ReadsStale && key.as_str().ends_with("value");
        Ok(self.1.get(namespace, key)?.filter(|_| !is_stale))
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        if self.0 == Flaw::ListsNothing { Ok(Vec::new()) } else { self.1.list(namespace) }
    }

    fn compare_and_swap(
        &self,
        space: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        let racy = if expected.is_none() { Flaw::RacyCreate } else { Flaw::RacyUpdate };
        self.swap(space, &Swap { key, expected, new }, self.0 == racy)
    }

    fn compare_and_swap_each(&self, space: &Name, swaps: &[Swap]) -> Vec<Result<bool, StoreError>> {
        if self.0 == Flaw::AnswersNoBatch {
            return Vec::new();
        }
        let outcomes = swaps.iter().map(|swap| self.swap(space, swap, self.0 == Flaw::RacyBatch));
        if self.0 == Flaw::ReversesBatch { outcomes.rev().collect() } else { outcomes.collect() }
    }
}

#[test]
fn the_suite_catches_each_flaw() {
    for (flaw, rule) in [
        (Flaw::ListsNothing, "a list holds its namespace"),
        (Flaw::MissingIsEmpty, "a missing record matches no value"),
        (Flaw::ReadsStale, "a new record reads back"),
        (Flaw::RacyCreate, "exactly one succeeds"),
        (Flaw::RacyUpdate, "exactly one succeeds"),
        (Flaw::RacyBatch, "exactly one succeeds"),
        (Flaw::IgnoresCase, "case counts"),
        (Flaw::IgnoresTrailingSpace, "a trailing space counts"),
        (Flaw::CountsChangedRows, "to the same value"),
        (Flaw::ReversesBatch, "in their order"),
    ] {
        // A race needs two cores at once, which a busy machine may not give to one run.
        let run = |_| check_conformance(&Flawed(flaw, Memory::new()), &name("scratch"));
        assert_says((0..10).try_for_each(run), rule);
    }
}

#[test]
fn a_lease_refuses_a_store_that_does_not_answer_each_swap() {
    let lease = Lease::new(Flawed(Flaw::AnswersNoBatch, Memory::new())).node_count(2);
    assert_says(tiny(&clock()).lease(lease).build_sharded(), "one outcome for each swap");
}

#[test]
fn a_name_is_safe_as_a_path() {
    for bad in ["", "..", "../up", "a/b", ".hidden", "Upper", "end.", "é", &"n".repeat(101)] {
        assert_says(bad.parse::<Name>(), "1 to 100 lower-case letters");
    }
}

#[test]
fn a_mistyped_url_is_not_taken_for_a_folder() {
    for location in [
        "",
        "mongodb://host",
        "redis//host",
        "postgress://u:hunter2@host",
        "etcd:/host",
        "postgres//app:hunter2@db/orders",
        "etcd//host",
        "/app:hunter2@db",
        "host=db password=hunter2",
        "password=hunter2",
        "host=db user=app",
        "db:5432",
        "x:5432",
        "etcd3:/host",
        "app:/hunter2@db",
    ] {
        let refusal = store::open(location).err().unwrap();
        assert!(!format!("{refusal} {refusal:?}").contains("hunter2"));
    }
    for path in
        ["ids", "./a:b", "/home/ann@corp/ids", "//server/ann@corp", r"C:\ids", "a//b", "a=b", "a b"]
    {
        assert!(store::open(path).is_ok(), "{path}");
    }
}

#[test]
fn a_connection_string_is_not_taken_for_a_folder() {
    for location in [
        "Server=db;Database=orders;Uid=app;Pwd=hunter2",
        "\"Pwd=hunter2\"",
        r"Server=db\SQLEXPRESS;Trusted_Connection=yes",
        "Driver={/opt/libmyodbc.so};PWD={hunter2}",
        "DSN=orders",
        "AccountName=app;AccountKey=hun/ter2==",
        "Catalog=orders;Credential=hunter2",
        "jdbc:sqlserver://db;user=app;password=hunter2",
        "jdbc:oracle:thin:app/hunter2@db",
        "dbname=orders",
        "host=/run/postgresql",
        "host=db\tuser=app",
        "cache:6379,password=hunter2",
        "cache,ssl=true,abortConnect=false",
        "/run/redis.sock?passwd=hunter2",
        "app:hunter2@tcp(db:3306)/orders",
        "app@tcp(db)/orders",
        "app@unix(/run/mysql.sock)/orders",
        "app@/orders",
        "app@db/orders",
        "localhost/orders",
        "127.0.0.1/0",
        "pgsql:host=db;pwd=hunter2",
        "mysql:host=db;pwd=hunter2",
        "app/hunter2@orders",
        "app/hunter2@db:1521/orders",
        "app/hunter2@//db/orders",
        "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db)))",
    ] {
        let refusal = store::open(location).err().expect(location);
        assert!(!format!("{refusal} {refusal:?}").contains("ter2"), "{refusal}");
    }
    for path in [
        "/data/env=prod/ids",
        "/data/host=web1;zone=a",
        "/data/pwd=1",
        "/ann@corp",
        "env=prod",
        "env=prod,zone=a/ids",
        "host=web1/ids",
        "./host=web1",
        "./ann@corp/ids",
        "@scope/ids",
        "home/ann@corp/ids",
        "modules/@ids",
        // The tests run in the crate's root, so this folder exists.
        "tests/ids@2",
    ] {
        assert!(store::open(path).is_ok(), "{path}");
    }
}

#[test]
fn a_path_that_needed_a_shell_is_refused_unless_the_folder_is_there() {
    for (location, cause) in [
        ("~/ids", "a ~"),
        ("~ann/ids", "a ~"),
        ("$HOME/ids", "a variable"),
        ("/srv/app-${STAGE}/ids", "a variable"),
        ("$(STATE)/ids", "a variable"),
        (r"%LOCALAPPDATA%\ids", "a variable"),
        ("\"/var/lib/ids\"", "quotes"),
        ("'/var/lib/ids'", "quotes"),
        (" /var/lib/ids", "a space"),
        ("/var/lib/ids\r", "a line break"),
    ] {
        let said = store::open(location).err().expect(location).to_string();
        assert!(said.contains(cause), "{said}");
    }
    for path in ["./~/ids", "ids~", "/srv/c$/ids", "/srv/100%/ids", "/home/o'neil/ids"] {
        assert!(store::open(path).is_ok(), "{path}");
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("$HOME");
    assert!(store::open(path.to_str().unwrap()).is_err());
    std::fs::create_dir(&path).unwrap();
    assert!(store::open(path.to_str().unwrap()).is_ok());
}

#[test]
fn a_url_reaches_its_kind_of_store_or_names_the_feature() {
    for (scheme, feature, is_built) in [
        ("postgres", "postgres", cfg!(feature = "postgres-no-provider")),
        ("PostgreSQL", "postgres", cfg!(feature = "postgres-no-provider")),
        ("mysql", "mysql", cfg!(feature = "mysql-no-provider")),
        ("mariadb", "mysql", cfg!(feature = "mysql-no-provider")),
        ("redis", "redis", cfg!(feature = "redis-no-provider")),
        ("etcd", "etcd", cfg!(feature = "etcd")),
        ("k8s", "kubernetes", cfg!(feature = "kubernetes-no-provider")),
    ] {
        // Each kind refuses this address in its own words, before it looks for a server.
        let said = store::open(&format!("{scheme}://host:port")).err().unwrap().to_string();
        assert!(!said.contains("a directory's path"), "{said}");
        assert_eq!(said.contains(&format!("needs rimeid's `{feature}` feature")), !is_built);
    }
}

#[cfg(all(feature = "postgres", feature = "etcd"))]
#[test]
fn a_silent_server_times_out_and_no_password_shows() {
    use rimeid::store::{Etcd, Postgres};

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let postgres = Postgres::new(&format!("postgres://app:hunter2@{address}/db")).unwrap();
    let etcd = Etcd::new(&format!("etcd://app:hunter2@{address}")).unwrap();
    let (postgres, etcd) = (postgres.timeout(ms(100)), etcd.timeout(ms(100)));
    for shown in [
        format!("{postgres:?} {:?}", postgres.now().unwrap_err()),
        format!("{etcd:?} {:?}", etcd.now().unwrap_err()),
    ] {
        assert!(shown.contains(&address.to_string()) && !shown.contains("hunter2"), "{shown}");
    }
    for url in [
        "postgres://app:hun/ter2@host/db",
        "etcd://app:hunter2@host:port",
        "etcd://a:hunter2@h?x=1",
        "postgres://app@host/db&password=hunter2",
        "postgres://app@host/db?sslpassword=hunter2",
    ] {
        assert!(!format!("{:?}", store::open(url).err().unwrap()).contains("ter2"));
    }
}

#[cfg(all(feature = "postgres", feature = "mysql", feature = "etcd"))]
#[test]
fn a_longer_time_out_than_the_default_is_waited_out() {
    use rimeid::store::{Etcd, MySql, Postgres};

    type Open = fn(String) -> Box<dyn Store>;
    let stores: [Open; 3] = [
        |at| Box::new(Postgres::new(&format!("postgres://app@{at}")).unwrap().timeout(DAY)),
        |at| Box::new(MySql::new(&format!("mysql://app@{at}/db")).unwrap().timeout(DAY)),
        |at| Box::new(Etcd::new(&format!("etcd://{at}")).unwrap().timeout(DAY)),
    ];
    let calls = stores.map(|open| {
        let slow = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let store = open(slow.local_addr().unwrap().to_string());
        (std::thread::spawn(move || store.now()), slow)
    });
    std::thread::sleep(ms(4000));
    assert!(calls.iter().all(|(call, _)| !call.is_finished()));
}

#[test]
fn several_swaps_each_stand_alone_and_a_store_that_is_down_is_asked_once() {
    let link = FaultyStore::on(&Memory::new());
    let keys: Vec<Name> = (0..100).map(|key| key.to_string().parse().unwrap()).collect();
    let swaps: Vec<_> = keys.iter().map(|key| Swap { key, expected: None, new: "1" }).collect();
    link.compare_and_swap(&keys[0], &keys[40], None, "taken").unwrap();
    let outcomes = link.compare_and_swap_each(&keys[0], &swaps);
    assert_eq!(outcomes, (0..100).map(|key| Ok(key != 40)).collect::<Vec<_>>());

    link.lost_requests.store(1000, SeqCst);
    let outcomes = link.compare_and_swap_each(&keys[1], &swaps);
    assert_eq!(outcomes, vec![Err(StoreError::new("no answer")); 100]);
    assert_eq!(link.lost_requests.load(SeqCst), 1000 - 32);
}

#[test]
fn an_errors_message_is_one_bounded_line_of_text() {
    let said = StoreError::permanent("é\x1b[2J\r\n\u{9b}\u{202e}C:\\ids").to_string();
    assert_eq!(said, r"é\u{1b}[2J\r\n\u{9b}\u{202e}C:\ids");
    assert_eq!(StoreError::new(&said).to_string(), said);
    assert_eq!(StoreError::no_answer("é".repeat(5000)).to_string(), "é".repeat(500) + "...");
}
