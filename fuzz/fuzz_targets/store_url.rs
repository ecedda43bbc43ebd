//! An etcd URL; PostgreSQL's is read by its driver. The password stays out of whatever is shown.
#![no_main]

#[allow(dead_code)]
#[path = "../../src/store/etcd/url.rs"]
mod url;

libfuzzer_sys::fuzz_target!(|parts: [&str; 4]| {
    let [scheme, user, password, rest] = parts;
    let text = format!("{scheme}://{user}:{password}hunter2@{rest}");
    // The fuzzer may copy the password to other places.
    if let Ok(url) = url::Url::parse(&text)
        && !parts.concat().contains("hunter")
    {
        assert!(!url.endpoints.is_empty() && !url.endpoints.concat().contains("hunter2"));
        let again = url::Url::parse(&format!("etcd://{}", url.endpoints.join(",")));
        assert_eq!(again.map(|again| again.endpoints), Ok(url.endpoints));
    }
});
