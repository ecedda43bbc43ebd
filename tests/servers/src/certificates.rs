//! A private authority, through the `openssl` command.

use std::process::Command;

use tempfile::TempDir;

use crate::process::run;

const SIGNED: &str = "-CA ca.pem -CAkey ca-key.pem -addext basicConstraints=CA:FALSE";

/// `ca.pem`, and `cert.pem` with `key.pem`, which serve both a server on loopback and a client.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn generate() -> Self {
        Self::generate_for("IP:127.0.0.1,DNS:localhost")
    }

    /// With only these alternative names.
    pub fn generate_for(names: &str) -> Self {
        let this = Self(tempfile::tempdir().unwrap());
        this.make("-subj /CN=authority -keyout ca-key.pem -out ca.pem");
        this.make(&format!(
            "-subj /O=rimeid -keyout key.pem -out cert.pem {SIGNED} \
             -addext subjectAltName={names}"
        ));
        this
    }

    /// The paths of a new certificate with this common name, and of its key.
    pub fn client(&self, name: &str) -> [String; 2] {
        self.make(&format!("-subj /CN={name} -keyout {name}.key -out {name}.pem {SIGNED}"));
        ["pem", "key"].map(|end| self.path(&format!("{name}.{end}")))
    }

    fn make(&self, options: &str) {
        let new = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let words = new.split(' ').chain(options.split_whitespace());
        run(Command::new("openssl").args(words).current_dir(&self.0));
    }

    pub fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }
}
