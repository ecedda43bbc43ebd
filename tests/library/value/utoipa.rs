//! The OpenAPI description that utoipa's derives give, beside the JSON that serde writes.

use regex_lite::Regex;
use rimeid::masked::{Keys, Masked};
use rimeid::prefixed::Prefixed;
use rimeid::scheme::{Discord, Dynamic};
use rimeid::{Id, typeid::TypeId};
use serde::Serialize;
use serde_json::{Value, json, to_value};
use utoipa::{IntoParams, OpenApi, ToSchema};

use crate::support::in_own_process;

mod schemes {
    rimeid::scheme!(pub Order);
    rimeid::prefix!(Order = "order");
    rimeid::scheme!(pub User);
    rimeid::prefix!(User = "user");
}

type OrderCode = Prefixed<schemes::Order>;
type UserCode = Prefixed<schemes::User>;

/// It has the name of a scheme.
#[derive(Serialize, ToSchema)]
struct Order {
    plain: Id,
    typed: Id<schemes::Order>,
    widest: Id<Dynamic>,
    #[schema(inline)]
    inline: Id<schemes::Order>,
    optional: Option<Id<Discord>>,
    list: Vec<Id>,
    prefixed: Prefixed<schemes::Order>,
    order_code: OrderCode,
    user_code: UserCode,
    type_id: TypeId<schemes::User>,
    bare: Masked,
    #[serde(with = "rimeid::serde::masked")]
    #[schema(value_type = Masked<schemes::Order>)]
    masked: Id<schemes::Order>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code)]
struct Page {
    #[param(inline)]
    after: Id,
}

#[utoipa::path(
    get,
    path = "/users/{user}/orders/{order}",
    params(("user" = inline(UserCode), Path), ("order" = Id<schemes::Order>, Path), Page),
    responses((status = 200, body = Order)),
)]
#[expect(dead_code)]
fn get_order() {}

#[derive(OpenApi)]
#[openapi(paths(get_order))]
struct Api;

/// Whether `value` is valid by the parts of JSON Schema that these types use.
fn admits(api: &Value, schema: &Value, value: &Value) -> bool {
    if let Some(name) = schema["$ref"].as_str() {
        return admits(api, api.pointer(&name[1..]).expect(name), value);
    }
    if let Some(choices) = schema["oneOf"].as_array() {
        return choices.iter().filter(|choice| admits(api, choice, value)).count() == 1;
    }
    match (schema["type"].as_str().unwrap(), value) {
        ("null", Value::Null) => true,
        ("array", Value::Array(all)) => all.iter().all(|item| admits(api, &schema["items"], item)),
        ("string", Value::String(text)) => {
            Regex::new(schema["pattern"].as_str().unwrap()).unwrap().is_match(text)
        }
        _ => false,
    }
}

fn order(raw: u64) -> Order {
    let (plain, typed) = (Id::from_u64(raw).unwrap(), Id::from_u64(raw).unwrap());
    Order {
        plain,
        typed,
        widest: Id::from_u64(!raw).unwrap(),
        inline: typed,
        optional: (raw != 0).then(|| Id::from_u64(raw).unwrap()),
        list: vec![plain],
        prefixed: typed.into(),
        order_code: typed.into(),
        user_code: Id::from_u64(raw).unwrap().into(),
        type_id: uuid::Uuid::from_u64_pair(!raw, raw).into(),
        bare: plain.into(),
        masked: typed,
    }
}

#[test]
fn each_fields_schema_admits_what_serde_writes_and_no_other_form() {
    let test = || {
        "000102030405060708090a0b0c0d0e0f".parse::<Keys>().unwrap().install().unwrap();
        let api = to_value(Api::openapi()).unwrap();
        let fields = &api["components"]["schemas"]["Order"]["properties"];
        for raw in [0, 175_928_847_299_117_063, u64::MAX >> 1] {
            for (name, value) in to_value(order(raw)).unwrap().as_object().unwrap() {
                assert!(admits(&api, &fields[name], value), "{name}: {value}");
                assert!(!admits(&api, &fields[name], &json!(raw)), "{name}");
            }
        }
        let written = to_value(order(1)).unwrap();
        let forms = ["plain", "order_code", "user_code", "type_id", "bare", "masked"];
        for name in forms {
            let admitted = forms.iter().filter(|it| admits(&api, &fields[name], &written[it]));
            assert_eq!(admitted.collect::<Vec<_>>(), [&name]);
        }
    };
    in_own_process(|_| (), test);
}

#[test]
fn ids_are_parameters_of_a_path_or_a_query() {
    let api = to_value(Api::openapi()).unwrap();
    let all = &api["paths"]["/users/{user}/orders/{order}"]["get"]["parameters"];
    let expected = [("path", "user_0000000000d8k"), ("path", "13587"), ("query", "13587")];
    for (index, (place, text)) in expected.into_iter().enumerate() {
        assert_eq!(all[index]["in"], place);
        assert!(admits(&api, &all[index]["schema"], &json!(text)), "{}", all[index]);
        assert!(!admits(&api, &all[index]["schema"], &json!("order_0000000000d8k")));
    }
}
