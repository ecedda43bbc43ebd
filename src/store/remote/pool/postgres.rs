//! A request on a pool of connections to PostgreSQL.

use sqlx::error::DatabaseError;
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Error, PgConnection, PgPool, Postgres, Row as _};

use super::loan::{IN_A_TRANSACTION, Loan, Search};
use crate::store::StoreError;
use crate::store::bridge::Deadline;
use crate::store::remote::request::{Request, Row};
use crate::store::remote::sql::postgres::{self, EARLIER_WRITE, LOCK_TIMEOUT, NO_TABLE, Query};
use crate::store::remote::sql::sqlx_failure::explain;

/// What any statement gets inside a transaction that has failed.
const IN_FAILED_TRANSACTION: &str = "25P02";

pub(super) async fn run(
    pool: &PgPool,
    request: &Request,
    holder: i64,
    deadline: Deadline,
) -> Result<Vec<Row>, StoreError> {
    let query = Query::new(request);
    let mut loan = borrow(pool, deadline).await?;
    let answer = exchange(loan.connection(), request, &query, holder, deadline).await;
    let is_sound = match code(&answer).as_deref() {
        Some(EARLIER_WRITE) => {
            send(loan.connection(), postgres::cancel_write(holder)).await.is_ok()
        }
        Some(LOCK_TIMEOUT) => true,
        // A new connection has the better chance, as when the primary has become a replica.
        _ => answer.is_ok(),
    };
    if is_sound {
        loan.give_back();
    }
    answer.map_err(|error| explain(error, refusal))
}

async fn borrow(pool: &PgPool, deadline: Deadline) -> Result<Loan<Postgres>, StoreError> {
    let mut search = Search::new(pool, deadline, refusal);
    loop {
        let mut loan = search.borrow().await?;
        if !is_in_a_transaction(loan.connection()).await? {
            return Ok(loan);
        }
        search.pass_over(loan, IN_A_TRANSACTION);
    }
}

/// sqlx knows only of the transactions that it began. The two times are equal if this very message
/// began the transaction, and only with the simple protocol, where a statement is one message.
///
/// This is no part of the request's own message, whose failure would abort such a transaction.
async fn is_in_a_transaction(connection: &mut PgConnection) -> Result<bool, StoreError> {
    let question = "SELECT '', '' WHERE transaction_timestamp() <> statement_timestamp()";
    let answer = send(connection, question.into()).await;
    if code(&answer).as_deref() == Some(IN_FAILED_TRANSACTION) {
        return Ok(true);
    }
    Ok(!answer.map_err(|error| explain(error, refusal))?.is_empty())
}

/// Without the table an insert creates it.
async fn exchange(
    connection: &mut PgConnection,
    request: &Request,
    query: &Query,
    holder: i64,
    deadline: Deadline,
) -> Result<Vec<Row>, Error> {
    let message = |query: &Query| query.message(holder, deadline.left());
    let mut answer = send(connection, message(query)).await;
    if let Some(rows) = code(&answer).and_then(|code| query.answer_for(&code)) {
        return Ok(rows);
    }
    if code(&answer).as_deref() == Some(NO_TABLE) {
        answer = send(connection, message(&query.with_table())).await;
    }
    let rows = answer?;
    // A commit whose wait for a replica is cancelled succeeds with a warning, which sqlx does not
    // pass on. So a write counts only after a second wait.
    if let Request::Write { namespace, swaps } = request
        && let Some(made) =
            swaps.iter().find(|swap| rows.iter().any(|row| row.key == swap.key.as_str()))
    {
        send(connection, message(&Query::replication_barrier(namespace, &made.key))).await?;
    }
    Ok(rows)
}

async fn send(connection: &mut PgConnection, message: String) -> Result<Vec<Row>, Error> {
    let rows = sqlx::raw_sql(AssertSqlSafe(message)).fetch_all(connection).await?;
    let read = |row: &PgRow| Ok(Row { key: row.try_get(0)?, value: row.try_get(1)? });
    rows.iter().filter(|row| row.len() == 2).map(read).collect()
}

fn code(answer: &Result<Vec<Row>, Error>) -> Option<String> {
    Some(answer.as_ref().err()?.as_database_error()?.code()?.into_owned())
}

fn refusal(said: &dyn DatabaseError) -> StoreError {
    postgres::refusal(&said.code().unwrap_or_default(), said.message())
}
