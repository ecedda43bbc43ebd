//! MariaDB, with a password and, if asked, TLS. If `RIMEID_TEST_MYSQLD` names MySQL's server, that
//! runs in its place.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Certificates;
use crate::home::Home;
use crate::process::{Process, attempt, free_port, run, wait_until};

const OPTIONS: [&str; 3] =
    ["--loose-innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--skip-name-resolve"];

pub struct MariaDb {
    server: Option<Process>,
    home: Home,
    port: u16,
    tls: bool,
    /// MySQL's server, if that runs in MariaDB's place.
    mysqld: Option<String>,
}

impl MariaDb {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    pub fn start_with(tls: Option<&Certificates>) -> Self {
        Self::install(tls, env::var("RIMEID_TEST_MYSQLD").ok())
    }

    /// For a test of what MySQL lacks, whatever `RIMEID_TEST_MYSQLD` says.
    pub fn start_never_mysql() -> Self {
        Self::install(None, None)
    }

    fn install(tls: Option<&Certificates>, mysqld: Option<String>) -> Self {
        let (home, port) = (Home::new(), free_port());
        let mut this = Self { server: None, home, port, tls: tls.is_some(), mysqld };
        let (installer, options) = match this.mysqld.clone() {
            Some(mysqld) => (mysqld, &["--initialize-insecure"][..]),
            None => (
                "mariadb-install-db".into(),
                &["--auth-root-authentication-method=normal", "--skip-test-db"][..],
            ),
        };
        run(this.on_the_data(&installer).args(options));
        for (tls, file) in
            tls.iter().flat_map(|tls| ["ca.pem", "cert.pem", "key.pem"].map(|file| (tls, file)))
        {
            this.home.write(file, &fs::read_to_string(tls.path(file)).unwrap());
        }
        this.restart();
        this.as_root(
            "CREATE DATABASE test; CREATE USER app IDENTIFIED BY 'hunter2'; \
             GRANT ALL ON test.* TO app",
        )
        .unwrap();
        this
    }

    pub fn url(&self) -> String {
        format!("mysql://app:hunter2@127.0.0.1:{}/test", self.port)
    }

    /// Whether this is MariaDB, and not MySQL in its place.
    pub fn is_mariadb(&self) -> bool {
        self.mysqld.is_none()
    }

    /// A replica of what this server logs, which needs MariaDB with its binary log on.
    pub fn replica(&self) -> Self {
        let replica = Self::start_never_mysql();
        self.sql("GRANT REPLICATION SLAVE ON *.* TO app");
        replica.sql(&format!(
            "SET GLOBAL server_id = {}; SET GLOBAL rpl_semi_sync_slave_enabled = ON; \
             CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {}, MASTER_USER = 'app', \
             MASTER_PASSWORD = 'hunter2'; START SLAVE",
            replica.port, self.port
        ));
        replica
    }

    /// Restarts it as the only member of a Galera cluster.
    pub fn restart_as_a_cluster(&mut self, options: &[&str]) {
        let listen = format!("gmcast.listen_addr=tcp://127.0.0.1:{}", free_port());
        let cluster = [
            "--wsrep-on",
            "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
            "--wsrep-cluster-address=gcomm://",
            "--wsrep-node-address=127.0.0.1",
            &format!("--wsrep-provider-options=gcache.size=8M;{listen}"),
            "--binlog-format=ROW",
        ];
        self.restart_with(&[&cluster, options].concat());
    }

    pub fn socket(&self) -> String {
        self.home.path("socket").display().to_string()
    }

    /// What `sql` selects as the administrator, with tabs between the columns.
    pub fn sql(&self, sql: &str) -> String {
        self.as_root(&format!("USE test; SET sql_log_bin = 0; {sql}")).unwrap().trim().into()
    }

    /// Runs `sql` in a transaction that stays open until the process is dropped.
    pub fn hold(&self, sql: &str) -> Process {
        let is_held = || self.sql("SELECT IS_FREE_LOCK('held')") == "0";
        wait_until("the last transaction had ended", || !is_held());
        let client = Process::start_quietly(self.client().arg("test").stdin(Stdio::piped()));
        let mut input = client.0.stdin.as_ref().unwrap();
        writeln!(input, "SET sql_log_bin = 0; BEGIN; {sql}; DO GET_LOCK('held', 0);").unwrap();
        wait_until("the transaction was open", is_held);
        client
    }

    pub fn crash(&mut self) {
        self.server = None;
    }

    pub fn shut_down(&mut self) {
        self.server.take().map(|server| server.end(libc::SIGTERM));
    }

    pub fn restart(&mut self) {
        self.restart_with(&[]);
    }

    pub fn restart_with(&mut self, options: &[&str]) {
        self.crash();
        let mut server = self.on_the_data(self.mysqld.as_deref().unwrap_or("mariadbd"));
        server.args(["--bind-address=127.0.0.1", "--loose-mysqlx=OFF"]).args(options);
        server.args([format!("--port={}", self.port), format!("--socket={}", self.socket())]);
        if self.tls {
            server.args(["ca", "cert", "key"].map(|name| {
                format!("--ssl-{name}={}", self.home.path(&format!("{name}.pem")).display())
            }));
        }
        self.server = Some(Process::start_quietly(&mut server));
        wait_until("MariaDB answered", || self.as_root("DO 0").is_ok());
    }

    fn as_root(&self, sql: &str) -> Result<String, String> {
        attempt(self.client().args(["-e", sql]))
    }

    fn client(&self) -> Command {
        let mut client = Command::new("mariadb");
        client.args(["--no-defaults", "-NB", "-uroot", "-S", &self.socket()]);
        client
    }

    fn on_the_data(&self, program: &str) -> Command {
        let mut command = self.home.program(program, [PathBuf::from("/usr/sbin")].into_iter());
        let data = format!("--datadir={}", self.home.path("data").display());
        // A server that starts deletes the temporary tables that it finds, another server's too.
        let temporary = format!("--tmpdir={}", self.home.path("").display());
        command.args(["--no-defaults", &data, &temporary]).args(OPTIONS);
        command
    }
}
