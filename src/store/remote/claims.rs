//! The node ids that `rimeid sql` has given to the database that the store is in.
//!
//! Such a claim is a function, so it outlives a restore or a loss of the records' table. A read that
//! finds its node id free or leased sets it aside again, before any lease can act on what was read.

use super::request::{Request, Row, Server};
use crate::store::record::node::{self, NodeRecord, State};
use crate::store::{Name, StoreError, Swap};

struct Claim {
    node: u64,
    /// The layout's, as a record has it.
    shape: Name,
}

/// Corrects `records`, which were read from `namespace`: all that it has, or the one under `only`.
pub(super) fn restore(
    server: &(impl Server + ?Sized),
    namespace: &Name,
    only: Option<&Name>,
    records: &mut Vec<Row>,
) -> Result<(), StoreError> {
    if only.is_some_and(|key| node::node_of(key).is_none()) {
        return Ok(());
    }
    for Claim { node, shape } in claims(server, namespace)? {
        let key = node::key(node);
        let text = records.iter().find(|row| row.key == key.as_str()).map(|row| &*row.value);
        // No lease takes a record that is damaged, or closed for a move.
        let old = text.map(|text| NodeRecord::read(text, node, shape.as_str())).transpose();
        let Ok(old) = old else { continue };
        if only.is_some_and(|only| *only != key) || old.as_ref().is_some_and(NodeRecord::is_endless)
        {
            continue;
        }
        let new = NodeRecord::after(old.as_ref(), State::SetAside).write(node, shape.as_str());
        // Whether or not this is written, the reader must not see a free node id. The next tries again.
        let _ = server.write(namespace, &[Swap { key: &key, expected: text, new: &new }]);
        records.retain(|row| row.key != key.as_str());
        records.push(Row::new(key.as_str(), new));
    }
    Ok(())
}

/// Refuses swaps that would free a claimed node id, which the next read would only set aside again.
pub(super) fn check_none_is_freed(
    server: &(impl Server + ?Sized),
    namespace: &Name,
    swaps: &[Swap<'_>],
) -> Result<(), StoreError> {
    let frees = |swap: &&Swap<'_>| {
        swap.expected.is_some_and(node::has_no_end) && !node::has_no_end(swap.new)
    };
    if !swaps.iter().any(|swap| frees(&swap)) {
        return Ok(());
    }
    for Claim { node, shape } in claims(server, namespace)? {
        let swap = swaps.iter().filter(frees).find(|swap| *swap.key == node::key(node));
        let old = swap.and_then(|swap| NodeRecord::read(swap.expected?, node, shape.as_str()).ok());
        if old.is_some_and(|old| old.state == State::SetAside) {
            return Err(server.blame(StoreError::permanent(format_args!(
                "this database's next_id() has the node id {node}; first give it another with \
                 `rimeid sql --claim`, or drop its functions"
            ))));
        }
    }
    Ok(())
}

fn claims(server: &(impl Server + ?Sized), namespace: &Name) -> Result<Vec<Claim>, StoreError> {
    if !server.may_have_claims() {
        return Ok(Vec::new());
    }
    let rows = server.ask(Request::Claims)?.into_iter().filter(|row| row.key == namespace.as_str());
    let parse = |row: Row| {
        let (node, shape) = row.value.split_once(' ')?;
        Some(Claim { node: node.parse().ok()?, shape: shape.parse().ok()? })
    };
    Ok(rows.filter_map(parse).collect())
}
