//! The header is kept in the repository, so that installing needs no cbindgen.

#[test]
fn the_header_is_what_cbindgen_makes() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_file(format!("{folder}/cbindgen.toml")).unwrap();
    let version = concat!(
        "\n// The release that this header belongs to.\n#define RIMEID_VERSION \"",
        env!("CARGO_PKG_VERSION"),
        "\""
    );
    let builder = cbindgen::Builder::new().with_config(config).with_after_include(version);
    let header = builder.with_src(format!("{folder}/src/lib.rs")).generate().unwrap();
    let has_changed = header.write_to_file(format!("{folder}/include/rimeid.h"));
    assert!(!has_changed, "include/rimeid.h was out of date, and has been written anew");
}
