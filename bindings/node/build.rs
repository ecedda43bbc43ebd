//! Links the addon as Node loads it. It is never unloaded, since its threads would outlive that.

fn main() {
    napi_build::setup();
}
