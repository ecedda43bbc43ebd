//! The checks that every store passes.

use std::thread;

use super::{Name, Store, StoreError};

const THREADS: usize = 4;
const ROUNDS: usize = 10;

/// Checks that `store` keeps the contract of [`Store`], as far as one process can see; it cannot
/// see durability. It writes to `namespace`, which must be empty, and to one with `-x` appended.
///
/// ```
/// use rimeid::store::{Memory, check_conformance};
///
/// check_conformance(&Memory::new(), &"scratch".parse()?)?;
/// # Ok::<(), rimeid::Error>(())
/// ```
///
/// # Errors
///
/// Names the first rule that was broken, or the request that failed.
pub fn check_conformance(store: &dyn Store, namespace: &Name) -> Result<(), StoreError> {
    let (a, ab) = (Name::trusted("a"), Name::trusted("a-b"));
    let swap = |key, expected, new| store.compare_and_swap(namespace, key, expected, new);
    let holds = |key, record| Ok::<_, StoreError>(store.get(namespace, key)?.as_deref() == record);

    rule(store.list(namespace)?.is_empty(), "an unused namespace lists nothing")?;
    rule(holds(&a, None)?, "a missing record reads as none")?;
    rule(!swap(&a, Some(""), "1")?, "a missing record matches no value")?;
    rule(swap(&a, None, "1")? && holds(&a, Some("1"))?, "a new record reads back")?;
    rule(!swap(&a, None, "2")?, "a record is created only once")?;
    rule(!swap(&a, Some("1 "), "2")?, "only the exact value matches")?;
    rule(holds(&a, Some("1"))?, "a refused swap changes nothing")?;
    rule(swap(&a, Some("1"), "x='y' é")? && holds(&a, Some("x='y' é"))?, "any line reads back")?;

    let other = format!("{namespace}-x").parse().map_err(StoreError::new)?;
    rule(store.compare_and_swap(&other, &a, None, "3")?, "namespaces are separate")?;
    rule(swap(&ab, None, "4")?, "keys are separate")?;
    let mut listed = store.list(namespace)?;
    listed.sort();
    rule(listed == [(a, "x='y' é".into()), (ab, "4".into())], "a list holds its namespace, whole")?;

    store.now()?;
    (0..ROUNDS).try_for_each(|round| race(store, namespace, round))
}

/// Several threads try the same swap at once; in round 0 they create the record.
fn race(store: &dyn Store, namespace: &Name, round: usize) -> Result<(), StoreError> {
    let key = &Name::trusted("race");
    let old = &store.get(namespace, key)?;
    let outcomes = thread::scope(|scope| {
        let start = |racer| {
            let new = format!("{round}.{racer}");
            scope.spawn(move || {
                Ok(store.compare_and_swap(namespace, key, old.as_deref(), &new)?.then_some(new))
            })
        };
        let racers: Vec<_> = (0..THREADS).map(start).collect();
        let panicked = |_| Err(StoreError::new("the store panicked"));
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap_or_else(panicked))
            .collect::<Result<Vec<_>, _>>()
    })?;
    let winners: Vec<String> = outcomes.into_iter().flatten().collect();
    rule(winners.len() == 1, "of several racing swaps exactly one succeeds")?;
    rule(store.get(namespace, key)?.as_ref() == winners.first(), "the winner's record is kept")
}

fn rule(holds: bool, rule: &str) -> Result<(), StoreError> {
    holds.then_some(()).ok_or_else(|| StoreError::new(format!("the store breaks a rule: {rule}")))
}
