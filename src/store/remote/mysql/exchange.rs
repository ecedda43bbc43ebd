//! One request on one connection, whether that is the store's own or a pool's.

use sqlx::error::DatabaseError;
use sqlx::mysql::{MySqlDatabaseError, MySqlRow};
use sqlx::{AssertSqlSafe, Error, MySqlConnection, Row as _};

use super::durability::{
    self, IS_IN_A_CLUSTER, IS_WAITING, SEMI_SYNC, SEMI_SYNC_REPLICAS, UNACKNOWLEDGED,
};
use super::sql::{self, Envelope, SYNC_WAIT};
use super::variables::{Variables, show_settings, show_status};
use crate::store::StoreError;
use crate::store::bridge::Deadline;
use crate::store::remote::request::{Request, Row};
use crate::store::remote::sql::sqlx_failure::explain;

const NO_TABLE: u16 = 1146;
const IN_A_TRANSACTION: u16 = 1568;

/// After an error the connection must be closed.
pub(crate) async fn run(
    connection: &mut MySqlConnection,
    request: &Request,
    holder: i64,
    deadline: Deadline,
) -> Result<Vec<Row>, StoreError> {
    let (envelope, mut server) = preflight(connection, holder).await?;
    match request {
        Request::Durability => {
            let question = show_settings(&durability::SETTINGS) + &show_status(&durability::STATUS);
            add_variables(&mut server, &ask(connection, question).await?);
            let mut rows = transact(connection, &envelope, request, deadline).await?;
            rows.extend(durability::findings(&server));
            Ok(rows)
        }
        // `KILL QUERY` ends a commit's wait for a replica, and MariaDB reports a plain success. Only
        // its count of such commits shows it. A server that has stopped waiting altogether counts
        // every commit, and that is for `durability` to report.
        Request::Write { .. } if server.is_on(SEMI_SYNC) => {
            add_variables(&mut server, &ask(connection, show_status(&[UNACKNOWLEDGED])).await?);
            let before = server.number(UNACKNOWLEDGED);
            let rows = transact(connection, &envelope, request, deadline).await?;
            let question = show_status(&[UNACKNOWLEDGED, IS_WAITING, SEMI_SYNC_REPLICAS]);
            add_variables(&mut server, &ask(connection, question).await?);
            if server.number(UNACKNOWLEDGED) != before && durability::commits_wait(&server) {
                return Err(StoreError::transient(
                    "a commit's wait for a semi-synchronous replica was cut short, so a failover \
                     may lose the write; bring the replica back",
                ));
            }
            Ok(rows)
        }
        _ => transact(connection, &envelope, request, deadline).await,
    }
}

/// Without the table a read or an update finds nothing, and an insert creates it.
async fn transact(
    connection: &mut MySqlConnection,
    envelope: &Envelope,
    request: &Request,
    deadline: Deadline,
) -> Result<Vec<Row>, StoreError> {
    let inserts = matches!(request, Request::Write { swaps, .. } if swaps.iter().any(|swap| swap.expected.is_none()));
    let mut attempt = async |prelude| {
        let answer = send(connection, envelope.message(prelude, request, deadline.left())).await;
        if let Err(Error::Database(_)) = answer {
            // The first error explains more, unless the connection is to be used again.
            let cleaned = send(connection, envelope.clean_up()).await;
            if lacks_table(&answer) {
                cleaned?;
            }
        }
        answer
    };
    let rows = match attempt("").await {
        answer if !lacks_table(&answer) => answer,
        _ if inserts => attempt(sql::CREATE).await,
        _ => Ok(Vec::new()),
    };
    let rows = rows.map_err(|error| explain(error, refusal))?;
    Ok(rows.iter().map(|row| Row { key: text(row, 0), value: text(row, 1) }).collect())
}

/// The connection's database, which is empty if it has none.
pub(crate) async fn database(connection: &mut MySqlConnection) -> Result<String, StoreError> {
    let rows = ask(connection, "SELECT DATABASE() LIMIT 1".into()).await?;
    Ok(rows.first().map(|row| text(row, 0)).unwrap_or_default())
}

/// Only MariaDB has a variable for this. But both servers refuse to set the next transaction's
/// isolation inside one, and leave that one as it is. If the answer is no, [`run`] must follow, so
/// that the next transaction is the store's.
pub(crate) async fn is_in_a_transaction(
    connection: &mut MySqlConnection,
) -> Result<bool, StoreError> {
    match send(connection, sql::ISOLATION.into()).await {
        Ok(_) => Ok(false),
        Err(Error::Database(said)) if number(&*said) == IN_A_TRANSACTION => Ok(true),
        Err(error) => Err(explain(error, refusal)),
    }
}

async fn preflight(
    connection: &mut MySqlConnection,
    holder: i64,
) -> Result<(Envelope, Variables), StoreError> {
    let unreadable = || StoreError::permanent("the server does not show its settings");
    let rows = ask(connection, sql::preflight(holder)).await?;
    let (found, variables) = rows.split_first().ok_or_else(unreadable)?;
    let mut server = Variables::default();
    add_variables(&mut server, variables);
    let is_in_a_cluster = server.is_on(IS_IN_A_CLUSTER);

    // A replica's reads can be stale, and it lets an administrator write.
    if !["0", "OFF"].contains(&&*text(found, 0)) || server.is_on(sql::INNODB_READ_ONLY) {
        return Err(StoreError::transient("the server is read_only; give the primary's address"));
    }
    let has_earlier_request = if is_in_a_cluster {
        !ask(connection, sql::earlier_requests(holder)).await?.is_empty()
    } else {
        !text(found, 1).is_empty()
    };
    if has_earlier_request {
        return Err(StoreError::transient(
            "an earlier request of this process is still running on the server, most likely waiting \
             for its disk or a replica",
        ));
    }

    let mut own = Vec::new();
    for (column, name) in (2..).zip(sql::borrowed_settings()) {
        own.push((name, text(found, column).parse().map_err(|_| unreadable())?));
    }
    if is_in_a_cluster {
        own.extend(server.number(SYNC_WAIT).map(|value| (SYNC_WAIT, value)));
    }
    Ok((Envelope { holder, own, is_in_a_cluster }, server))
}

fn add_variables(server: &mut Variables, rows: &[MySqlRow]) {
    for row in rows {
        server.add(text(row, 0), text(row, 1));
    }
}

async fn ask(
    connection: &mut MySqlConnection,
    message: String,
) -> Result<Vec<MySqlRow>, StoreError> {
    send(connection, message).await.map_err(|error| explain(error, refusal))
}

async fn send(connection: &mut MySqlConnection, message: String) -> Result<Vec<MySqlRow>, Error> {
    sqlx::raw_sql(AssertSqlSafe(message)).fetch_all(connection).await
}

/// Without prepared statements a value of any type comes as text. `NULL` is taken as empty.
fn text(row: &MySqlRow, column: usize) -> String {
    String::from_utf8_lossy(row.try_get_unchecked(column).unwrap_or_default()).into_owned()
}

fn lacks_table<T>(answer: &Result<T, Error>) -> bool {
    matches!(answer, Err(Error::Database(said)) if number(&**said) == NO_TABLE)
}

fn number(said: &dyn DatabaseError) -> u16 {
    said.try_downcast_ref().map_or(0, MySqlDatabaseError::number)
}

/// What the server said, by whether a retry can help.
pub(crate) fn refusal(said: &dyn DatabaseError) -> StoreError {
    refusal_of(number(said), &said.code().unwrap_or_default(), said.message())
}

fn refusal_of(number: u16, state: &str, message: &str) -> StoreError {
    match (number, state.get(..2).unwrap_or_default()) {
        (1205, _) => StoreError::transient(format_args!(
            "{message}; another client holds a lock on the table"
        )),
        // Too many connections, a server that became read-only, and a query that was killed.
        (1040 | 1203 | 1226 | 1290 | 1836 | 1317 | 1927, _) => StoreError::transient(message),
        // A host that may not connect, a locked account or an expired password, and a lack of TLS.
        (1130 | 1251 | 3118 | 4151 | 1820 | 1862 | 3159, _) => StoreError::permanent(message),
        // By the SQLSTATE's class: a lost connection or a shutdown, and a deadlock.
        (_, "08" | "40") => StoreError::transient(message),
        // A refused login, and a missing database, privilege or column.
        (_, "28" | "3D" | "42") => StoreError::permanent(message),
        _ => StoreError::new(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::error::StoreErrorKind::*;
    use crate::store::error::assert_is;

    #[test]
    fn a_refusal_says_whether_to_try_again() {
        for (number, state, kind) in [
            (1205, "HY000", Transient),
            (1226, "42000", Transient),
            (1130, "HY000", Permanent),
            (1213, "40001", Transient),
            (1142, "42000", Permanent),
            (1105, "HY000", Unknown),
        ] {
            assert_is(&refusal_of(number, state, "why"), kind, "why");
        }
    }
}
