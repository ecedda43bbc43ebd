//! Putting IDs together and taking them apart, their text forms, and
//! masking beside a UUID's text.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use rimeid::masked::{Keys, Masked};
use rimeid::{Encoding, Id, Layout};

const RAW: u64 = 1_541_815_603_606_036_480;

fn parts(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("parts");
    let id: Id = Id::from_u64(RAW).unwrap();
    let given = (id.tick(), id.node(), id.sequence());
    group.bench_function("encode", |b| {
        b.iter(|| {
            let (tick, node, sequence) = black_box(given);
            <Id>::from_parts(tick, node, sequence).unwrap()
        });
    });
    group.bench_function("decode", |b| {
        b.iter(|| {
            let id = black_box(id);
            (id.unix_ms(), id.node(), id.sequence())
        });
    });
    group.bench_function("decode, layout at run time", |b| {
        b.iter(|| black_box(&Layout::DEFAULT).decode(black_box(RAW)).unwrap());
    });
}

fn text(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("text");
    let id: Id = Id::from_u64(RAW).unwrap();
    // A macro, so that each form is a constant, as it is in a caller's code.
    macro_rules! forms {
        ($($form:expr),*) => {$(
            let text = id.to_text($form);
            group.bench_function(format!("encode {}", $form), |b| {
                b.iter(|| _ = black_box(black_box(id).to_text($form).as_str()));
            });
            group.bench_function(format!("decode {}", $form), |b| {
                b.iter(|| <Id>::from_text(black_box(&text), $form).unwrap());
            });
        )*};
    }
    forms!(Encoding::Decimal, Encoding::Hex, Encoding::Base32, Encoding::Base62);
}

rimeid::scheme!(Order = Layout::DEFAULT);
rimeid::prefix!(Order = "order");

fn masked(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("masked");
    let id = Id::<Order>::from_u64(RAW).unwrap();
    let (new, old) = ([1; 16], [2; 16]);
    Keys::new(&new).also_read(&old).unwrap().install().unwrap();
    group.bench_function("mask", |b| {
        b.iter(|| _ = black_box(Masked::new(black_box(id)).unwrap().to_text().as_str()));
    });
    for (name, key) in [("unmask", new), ("unmask, second key", old)] {
        let text = Keys::new(&key).mask(id).to_text();
        group.bench_function(name, |b| {
            b.iter(|| black_box(text.as_str()).parse::<Masked<Order>>().unwrap().id());
        });
    }
    let uuid = uuid::Uuid::from_u64_pair(RAW, RAW);
    let text = uuid.to_string();
    group.bench_function("write a UUID, uuid", |b| {
        b.iter(|| _ = black_box(black_box(uuid).hyphenated().encode_lower(&mut [0; 36])));
    });
    group.bench_function("read a UUID, uuid", |b| {
        b.iter(|| uuid::Uuid::try_parse(black_box(&text)).unwrap());
    });
}

criterion_group!(benches, parts, text, masked);
criterion_main!(benches);
