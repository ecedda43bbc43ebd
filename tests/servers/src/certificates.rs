//! A private authority, through the `openssl` command.

use std::process::Command;

use tempfile::TempDir;

use crate::process::run;

/// `ca.pem`, and `cert.pem` with `key.pem`, which serve both a server on loopback and a client.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn generate() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let new = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let leaf = "-subj /O=rimeid -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca-key.pem \
            -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:localhost";
        for rest in ["-subj /CN=authority -keyout ca-key.pem -out ca.pem", leaf] {
            let words = new.split(' ').chain(rest.split_whitespace());
            run(Command::new("openssl").args(words).current_dir(&folder));
        }
        Self(folder)
    }

    pub fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }
}
