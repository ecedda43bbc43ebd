//! Prints IDs from the generator in the environment until one fails, for `tests/one_node.rs`.

fn main() -> Result<(), rimeid::Error> {
    let ids = rimeid::Builder::from_env()?.build()?;
    loop {
        println!("{}", ids.next_id()?.to_u64());
    }
}
