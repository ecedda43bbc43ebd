//! A store's URL; PostgreSQL's has its own reader. The password stays out of whatever is shown.
#![no_main]

#[path = "../../src/store/remote/url/mod.rs"]
mod url;

#[allow(dead_code)]
#[path = "../../src/store"]
mod store {
    pub mod password;
}

libfuzzer_sys::fuzz_target!(|parts: [&str; 4]| {
    let [scheme, user, password, rest] = parts;
    let text = format!("{scheme}://{user}:{password}hunter2@{rest}");
    // The fuzzer may copy the password to other places.
    if let Ok(url) = url::Url::parse(&text, 1)
        && !parts.concat().contains("hunter")
        && !rest.contains('%')
    {
        let hosts = url.endpoints.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        assert!(!hosts.is_empty() && !format!("{hosts}/{}", url.path).contains("hunter2"));
        let again = url::Url::parse(&format!("etcd://{hosts}"), 2);
        assert_eq!(again.map(|again| again.endpoints), Ok(url.endpoints));

        // An `@` in an option never chooses the host.
        let separator = if text.rsplit('@').next().unwrap().contains('?') { '&' } else { '?' };
        assert!(url::Url::parse(&format!("{text}{separator}cacert=/ca@corp"), 1).is_err());
    }
});
