//! A request on a pool of connections to MySQL or MariaDB.

use std::sync::{Arc, OnceLock};

use sqlx::{MySql, MySqlConnection, MySqlPool};

use super::loan::{IN_A_TRANSACTION, Loan, Search};
use crate::store::StoreError;
use crate::store::bridge::Deadline;
use crate::store::remote::mysql::exchange;
use crate::store::remote::request::{Request, Row, grade};

/// Another database has another table, in which every node id would look free.
const IN_ANOTHER_DATABASE: &str = "the pool lent a connection that is in another database than the \
    store's; find the code that leaves a USE behind, or give the store a pool of its own";

#[derive(Clone)]
pub(super) struct Pool {
    connections: MySqlPool,
    /// The database of the first connection that was lent. The pool's options need not name it,
    /// since `after_connect` can choose it.
    database: Arc<OnceLock<String>>,
}

impl Pool {
    pub(super) fn new(connections: MySqlPool) -> Self {
        Self { connections, database: Arc::default() }
    }

    pub(super) async fn run(
        &self,
        request: &Request,
        holder: i64,
        deadline: Deadline,
    ) -> Result<Vec<Row>, StoreError> {
        let mut loan = self.borrow(deadline).await?;
        let mut rows = exchange::run(loan.connection(), request, holder, deadline).await?;
        loan.give_back();
        if matches!(request, Request::Durability) && self.has_left_its_database() {
            let why = "the store's connection was in another database than the pool's options \
                name, and other processes may not use the same one";
            rows.push(Row::new(grade::UNKNOWN, why));
        }
        Ok(rows)
    }

    async fn borrow(&self, deadline: Deadline) -> Result<Loan<MySql>, StoreError> {
        let mut search = Search::new(&self.connections, deadline, exchange::refusal);
        loop {
            let mut loan = search.borrow().await?;
            match self.fault_of(loan.connection()).await? {
                Some(fault) => search.pass_over(loan, fault),
                None => return Ok(loan),
            }
        }
    }

    async fn fault_of(
        &self,
        connection: &mut MySqlConnection,
    ) -> Result<Option<&'static str>, StoreError> {
        let database = exchange::database(connection).await?;
        if !database.is_empty() && *self.database.get_or_init(|| database.clone()) != database {
            return Ok(Some(IN_ANOTHER_DATABASE));
        }
        Ok(exchange::is_in_a_transaction(connection).await?.then_some(IN_A_TRANSACTION))
    }

    fn has_left_its_database(&self) -> bool {
        let options = self.connections.connect_options();
        let both = options.get_database().zip(self.database.get());
        both.is_some_and(|(named, used)| !named.eq_ignore_ascii_case(used))
    }
}
