//! Keeps the library mapped when its class loader is collected.

fn main() {
    // Its threads and its handlers of `fork` and `exit` would outlive `dlclose`.
    if !matches!(std::env::var("CARGO_CFG_TARGET_OS").as_deref(), Ok("windows" | "macos")) {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
