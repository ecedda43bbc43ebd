//! Each way to call, beside a bare TSC read. The sequence is too wide to fill.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rimeid::scheme::Dynamic;
use rimeid::store::Memory;
use rimeid::{Builder, Clock, Generator, Global, Id, Lease, Tickets};

fn on_node(node: u64) -> Builder<Dynamic> {
    Generator::builder().layout(rimeid_bench::wide_layout()).node(node)
}

fn single(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("one ID");
    let clock = quanta::Clock::new();
    group.bench_function("floor: TSC read", |b| b.iter(|| clock.raw()));

    let ids = on_node(1).build().unwrap();
    group.bench_function("next_id", |b| b.iter(|| ids.next_id().unwrap()));
    group.bench_function("try_next_id", |b| b.iter(|| ids.try_next_id().unwrap()));
    let ids = on_node(2).lease(Lease::new(Memory::new())).build().unwrap();
    group.bench_function("leased", |b| b.iter(|| ids.next_id().unwrap()));
    let ids = on_node(3).clock(Clock::system()).build().unwrap();
    group.bench_function("system clock", |b| b.iter(|| ids.next_id().unwrap()));
    let ids = on_node(4).build_sharded().unwrap();
    group.bench_function("sharded", |b| b.iter(|| ids.next_id().unwrap()));

    static COARSE: Global<Generator<Dynamic>> = Global::new();
    let ids = COARSE.init(on_node(5).clock(Clock::coarse()).build().unwrap()).unwrap();
    group.bench_function("coarse", |b| b.iter(|| ids.next_id().unwrap()));
    let mut local = ids.local();
    group.bench_function("handle", |b| b.iter(|| local.next_id().unwrap()));
    group.bench_function("handle in a static", |b| b.iter(|| COARSE.next_local_id().unwrap()));

    let tickets = Tickets::builder(Memory::new()).build().unwrap();
    group.bench_function("ticket", |b| b.iter(|| tickets.next_id().unwrap()));
    group.bench_function("UUIDv7", |b| b.iter(|| rimeid::uuid::next_id().unwrap()));
    group.bench_function("ULID", |b| b.iter(|| rimeid::ulid::next_id().unwrap()));
}

fn batches(criterion: &mut Criterion) {
    const LEN: usize = 1024;
    let mut group = criterion.benchmark_group("1024 IDs");
    group.throughput(Throughput::Elements(LEN as u64));
    let mut numbers = [0_u64; LEN];
    group.bench_function("floor: counting loop", |b| {
        b.iter(|| {
            let first = black_box(0);
            let numbers = black_box(&mut numbers[..]).iter_mut().enumerate();
            numbers.for_each(|(index, number)| *number = first + index as u64);
        });
    });
    let (ids, mut buffer) = (on_node(6).build().unwrap(), [Id::default(); LEN]);
    group.bench_function("fill", |b| b.iter(|| ids.fill(black_box(&mut buffer[..])).unwrap()));
    group.finish();

    // A larger block would fill even this sequence.
    criterion.bench_function("reserve(64)", |b| b.iter(|| ids.reserve(black_box(64)).unwrap()));
}

criterion_group!(benches, single, batches);
criterion_main!(benches);
