//! PostgreSQL, with a password and, if asked, TLS or a replica.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::home::Home;
use crate::process::{Process, attempt, free_port, run, wait_until};
use crate::{Certificates, fake_time, shift_clock};

pub struct Postgres {
    server: Option<Process>,
    home: Home,
    port: u16,
    tls: bool,
    has_own_clock: bool,
}

impl Postgres {
    pub fn start(tls: Option<&Certificates>) -> Self {
        let mut this = Self::unstarted(tls.is_some());
        this.initdb();
        if let Some(tls) = tls {
            for (from, to) in [("cert.pem", "server.crt"), ("key.pem", "server.key")] {
                this.write(to, &fs::read_to_string(tls.path(from)).unwrap());
            }
        }
        this.restart();
        this
    }

    /// A streaming replica of this server. It is synchronous once `synchronous_standby_names` is `*`.
    pub fn replica(&self) -> Self {
        let mut replica = Self::unstarted(self.tls);
        let options = "-N -D data -R -c fast -d".split(' ');
        run(replica.program("pg_basebackup").args(options).arg(self.url()));
        replica.restart();
        replica
    }

    /// Moves its data to a new cluster with `pg_upgrade`.
    pub fn upgrade(&mut self) {
        if let Some(server) = self.server.take() {
            server.end(libc::SIGINT);
        }
        fs::rename(self.home.path("data"), self.home.path("old")).unwrap();
        self.initdb();
        let mut upgrade = self.program("pg_upgrade");
        let programs = Path::new(upgrade.get_program()).with_file_name("");
        upgrade.args("-N -d old -D data -U app -b".split(' ')).arg(programs);
        run(upgrade.env("PGPASSWORD", "hunter2"));
        self.restart();
    }

    fn initdb(&self) {
        self.home.write("password", "hunter2");
        run(self.program("initdb").args("-N -D data -U app -A md5 --pwfile password".split(' ')));
    }

    fn unstarted(tls: bool) -> Self {
        Self { server: None, home: Home::new(), port: free_port(), tls, has_own_clock: false }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The folder of its Unix socket.
    pub fn socket_folder(&self) -> String {
        self.home.path("").display().to_string()
    }

    pub fn url(&self) -> String {
        url(self.port)
    }

    /// What `psql` prints for `sql`.
    pub fn psql(&self, sql: &str) -> String {
        run(self.program("psql").args(["-X", &self.url(), "-c", sql]))
    }

    /// Runs `script` as a file. It gives the rows that it selects, or its first error.
    pub fn script(&self, script: &str) -> Result<String, String> {
        self.script_through(&self.url(), script)
    }

    /// The same at `url`, which is a pooler or another of its databases.
    pub fn script_through(&self, url: &str, script: &str) -> Result<String, String> {
        attempt(&mut self.psql_on(url, script))
    }

    /// The warnings and notices that `script` gets. It must succeed.
    pub fn warnings(&self, url: &str, script: &str) -> String {
        let output = self.psql_on(url, script).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{said}");
        said
    }

    /// Runs `script` until the process is dropped.
    pub fn start_script(&self, script: &str) -> Process {
        Process::start_quietly(&mut self.psql_on(&self.url(), script))
    }

    fn psql_on(&self, url: &str, script: &str) -> Command {
        let (file, mut psql) = (format!("{}.sql", free_port()), self.program("psql"));
        self.home.write(&file, script);
        psql.args(["-XAtq", "-vON_ERROR_STOP=1", url, "-f", &file]);
        psql
    }

    /// Makes a database, and gives its URL. `options` are those of `CREATE DATABASE`.
    pub fn database(&self, name: &str, options: &str) -> String {
        self.psql(&format!("CREATE DATABASE {name} {options}"));
        format!("{}{name}", self.url().trim_end_matches("postgres"))
    }

    /// What `pg_dump` prints for the database at `url`.
    pub fn dump(&self, url: &str, options: &[&str]) -> String {
        run(self.program("pg_dump").args(options).arg(url))
    }

    /// The one value that `sql` selects.
    pub fn value(&self, sql: &str) -> String {
        self.value_through(&self.url(), sql)
    }

    /// The same, through a pooler at `url`.
    pub fn value_through(&self, url: &str, sql: &str) -> String {
        run(self.program("psql").args(["-XAt", url, "-c", sql])).trim().into()
    }

    /// Runs `sql` in a transaction that stays open until the process is dropped.
    pub fn hold(&self, sql: &str) -> Process {
        let mut psql = self.program("psql");
        let psql = Process::start_quietly(psql.args(["-X", &self.url()]).stdin(Stdio::piped()));
        writeln!(psql.0.stdin.as_ref().unwrap(), "BEGIN; {sql}; SELECT 'held';").unwrap();
        let held = "SELECT count(*) FROM pg_stat_activity WHERE query = 'SELECT ''held'';'";
        wait_until("the transaction was open", || self.value(held) != "0");
        psql
    }

    /// Changes a setting of the whole server, and waits until new sessions have it.
    pub fn set(&self, name: &str, value: &str) {
        self.psql(&format!("ALTER SYSTEM SET {name} = '{value}'"));
        self.psql("SELECT pg_reload_conf()");
        wait_until("the setting took effect", || self.value(&format!("SHOW {name}")) == value);
    }

    /// Writes a file of the data folder, such as `pg_hba.conf`.
    pub fn write(&self, file: &str, text: &str) {
        self.home.write(&format!("data/{file}"), text);
    }

    /// How many connections it has received since it last started.
    pub fn connections(&self) -> usize {
        fs::read_to_string(self.home.path("log")).unwrap().matches("connection received").count()
    }

    /// Sets the offset of the wall clock as the server sees it. The first call restarts it.
    pub fn shift_clock(&mut self, seconds: f64) {
        shift_clock(&self.home.path("clock"), seconds).unwrap();
        if !std::mem::replace(&mut self.has_own_clock, true) {
            self.restart();
        }
    }

    /// The folder with all that it has stored.
    pub fn data(&self) -> std::path::PathBuf {
        self.home.path("data")
    }

    /// Stops it without a checkpoint, as a crash would.
    pub fn crash(&mut self) {
        self.server.take().map(|server| server.end(libc::SIGQUIT));
    }

    pub fn restart(&mut self) {
        self.crash();
        let (port, tls) = (self.port, self.tls);
        let options = format!("-D data -h 127.0.0.1 -p {port} -c ssl={tls} -c log_connections=on");
        let mut server = self.program("postgres");
        server.args(options.split(' ')).args(["-c", "lc_messages=C", "-k", &self.socket_folder()]);
        server.stdout(Stdio::null()).stderr(File::create(self.home.path("log")).unwrap());
        if self.has_own_clock {
            fake_time(&mut server, &self.home.path("clock")).unwrap();
        }
        self.server = Some(Process::start(&mut server));
        wait_until("PostgreSQL answered", || {
            attempt(self.program("pg_isready").args(["-d", &self.url()])).is_ok()
        });
    }

    /// Debian keeps the server's programs out of the path.
    fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        self.home.program(name, versions.map(|version| version.path().join("bin")))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

pub(crate) fn url(port: u16) -> String {
    format!("postgres://app:hunter2@127.0.0.1:{port}/postgres")
}
