//! IDs as keys and columns of sea-orm's entities, in tables that it makes from them.

use rimeid::{Id, masked::Masked, prefixed::Prefixed};
use rimeid_servers::Postgres;
use sea_orm::entity::prelude::*;
use sea_orm::sea_query::ValueType;
use sea_orm::{Database, IntoActiveModel, QueryOrder, Schema, Set, TryFromU64};

rimeid::scheme!(pub User);
rimeid::prefix!(User = "user");

mod user {
    use super::*;

    #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
    #[sea_orm(table_name = "users")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Id<User>,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

mod order {
    use super::*;

    #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
    #[sea_orm(table_name = "orders")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Id,
        pub buyer: Id<User>,
        pub parent: Option<Id>,
        pub seller: Prefixed<User>,
        pub courier: Option<Masked<User>>,
        pub items: Vec<Id>,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {
        #[sea_orm(belongs_to = "user::Entity", from = "Column::Buyer", to = "user::Column::Id")]
        Buyer,
    }

    impl Related<user::Entity> for Entity {
        fn to() -> RelationDef {
            Relation::Buyer.def()
        }
    }

    impl ActiveModelBehavior for ActiveModel {}
}

fn id<S: rimeid::Scheme>(raw: i64) -> Id<S> {
    raw.try_into().unwrap()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn keys_relations_and_filters() -> Result<(), DbErr> {
    use order::{Column, Entity as Orders};

    let server = Postgres::start(None);
    let db = &Database::connect(server.url()).await?;
    let schema = Schema::new(db.get_database_backend());
    db.execute(&schema.create_table_from_entity(user::Entity)).await?;
    db.execute(&schema.create_table_from_entity(Orders)).await?;

    let buyer = user::ActiveModel { id: Set(id(i64::MAX)) }.insert(db).await?;
    let first = order::Model {
        id: id(1),
        buyer: buyer.id,
        parent: None,
        seller: id(7).into(),
        courier: None,
        items: vec![],
    };
    let second = order::Model {
        id: id(2),
        parent: Some(first.id),
        courier: Some(id(8).into()),
        items: vec![id(3), id(i64::MAX)],
        ..first.clone()
    };
    let insert = |order: &order::Model| Orders::insert(order.clone().into_active_model()).exec(db);
    assert_eq!(insert(&first).await?.last_insert_id, first.id);
    insert(&second).await?;
    let stored =
        "SELECT concat_ws(' ', pg_typeof(id), buyer, seller, courier) FROM orders WHERE id = 2";
    assert_eq!(server.value(stored), format!("bigint {} 7 8", i64::MAX));
    let stray = insert(&order::Model { id: id(3), buyer: id(9), ..first.clone() }).await;
    assert!(matches!(stray.unwrap_err().sql_err(), Some(SqlErr::ForeignKeyConstraintViolation(_))));

    let joined = Orders::find_by_id(second.id).find_also_related(user::Entity).one(db).await?;
    assert_eq!(joined, Some((second.clone(), Some(buyer.clone()))));
    assert_eq!(vec![first.clone()].load_one(user::Entity, db).await?, [Some(buyer)]);
    for (filter, expected) in [
        (Column::Parent.is_null(), vec![&first]),
        (Column::Parent.eq(first.id), vec![&second]),
        (Column::Id.gt(first.id), vec![&second]),
        (Column::Id.is_in([first.id, second.id]), vec![&first, &second]),
        (Column::Seller.eq(first.seller), vec![&first, &second]),
        (Column::Courier.eq(second.courier), vec![&second]),
    ] {
        let found = Orders::find().filter(filter).order_by_asc(Column::Id).all(db).await?;
        assert_eq!(found.iter().collect::<Vec<_>>(), expected);
    }

    let mut changed = second.into_active_model();
    changed.parent = Set(None);
    assert_eq!(changed.update(db).await?.parent, None);

    for damage in ["parent = -1", "parent = NULL, items = '{-1}'"] {
        server.psql(&format!("UPDATE orders SET {damage}"));
        let error = Orders::find().all(db).await.unwrap_err().to_string();
        assert!(error.contains("negative"), "{error}");
    }
    Ok(())
}

#[test]
fn a_value_outside_the_layout_is_refused() {
    assert_eq!(<Id as ValueType>::try_from(7_i64.into()).ok(), Some(id(7)));
    assert!(<Id as ValueType>::try_from((-7_i64).into()).is_err());
    assert_eq!(<Id>::try_from_u64(7), Ok(id(7)));
    assert!(<Id>::try_from_u64(1 << 63).is_err());
}
