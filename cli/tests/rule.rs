//! No ID is passed over in silence: known IDs, written in many shapes, all come back or the file is
//! refused.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rimeid::ulid::Ulid;
use rimeid::uuid::Uuid;
use rimeid::{Layout, Prefix, prefixed};

use super::parser;
use crate::input::id::Value;
use crate::input::{self, Format, LookAhead, Search};

/// The start of a file, a row with `@` for its ID, what parts two rows on a line, the end, and the
/// `--column` that someone would give.
type Shape = [&'static str; 5];

const SHAPES: [Shape; 24] = [
    ["", "@", ",", "", "1"],
    ["", "@", " ", "", "1"],
    ["", "\"@\"", ",", "", "1"],
    ["order_id\n", "@", ";", "", "order_id"],
    ["", "@,tea,3", ",", "", "1"],
    ["", "tea\t@", "\t", "", "2"],
    ["id,item\n", "@,tea", ",", "", "id"],
    ["id,item\n", "@,tea", "", "", "1"],
    ["item;id\n", "count;@", ";", "", "id"],
    ["Orders\n\nitem,id\n", "Total,@", ",", "\nThat is all.", "id"],
    [" id | n\n----+---\n", " @ | 1", " |", "(2 rows)", "id"],
    ["n   id\n", "1   @", "   ", "", "id"],
    ["", "[1] @", " ", "", "2"],
    ["", "12:00:01 INFO made @ in 3 ms", " ", "", "4"],
    ["", "https://shop.example/orders/@", "/", "", "1"],
    ["", "order-@", "-", "", "1"],
    ["INSERT INTO t VALUES\n", "('tea',@,3),", "", ";", "2"],
    ["", "INSERT INTO t VALUES ('tea', @, 3);", " ", "", "2"],
    ["COPY t (id, item) FROM stdin;\n", "@\ttea", "\t", "\\.", "id"],
    ["", "{\"id\": \"@\", \"n\": 1}", "", "", "id"],
    ["[\n", "{\"id\": \"@\"},", " ", "]", "id"],
    ["{\"ids\": [\n", "\"@\",", "", "]}", "ids"],
    ["{\n", "\"@\": 1,", " ", "}", "."],
    ["<ul>\n", "<li id=\"@\">tea</li>", "", "</ul>", "1"],
];

/// Lines in which one more ID stands apart from the rows.
const STRAYS: [&str; 7] =
    ["@", "# see @", "-- from @ on", "Last: @", "Total: @", "1 id @", "Time: 3 ms for @"];

fn spelt(kind: u8, number: u64) -> (String, Value) {
    let raw = 1_724_551_110_457_561_089 + number * 33_214_697_477;
    let wide = 0x018b_cfe5_6800_7abc_8def_0123_4567_89ab + (u128::from(number) << 80);
    match kind {
        0 => (Uuid::from_u128(wide).to_string(), Value::Uuid(Uuid::from_u128(wide))),
        1 => (format!("{}", Ulid(wide)), Value::Ulid(Ulid(wide))),
        2 => {
            let text = prefixed::encode(&Prefix::new("order").unwrap(), raw);
            (text.to_string(), Value::Number(raw, None))
        }
        _ => (raw.to_string(), Value::Number(raw, None)),
    }
}

/// `None` if the file or any row of it is refused.
fn read(file: &str, format: Option<Format>, column: Option<&str>) -> Option<Vec<Value>> {
    let (parser, look_ahead) = (&parser(), LookAhead::Full);
    let search = Search {
        parser,
        format,
        column,
        delimiter: None,
        look_ahead,
        echo: &|_, _, _| Ok(()),
        layout: &Layout::TWITTER,
        is_wanted: |_| true,
    };
    let mut found = Vec::new();
    let read = input::read(file.as_bytes(), &search, &mut |_, row| {
        found.extend(row.map_err(|invalid| invalid.why)?.map(|id| id.value));
        Ok(())
    });
    read.ok().map(|_| found)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(23),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn all_ids_come_back_or_the_file_is_refused(
        [start, row, between, end, column] in select(&SHAPES),
        kind in 0..5_u8,
        numbers in prop::collection::vec(0..20_u64, 2..12),
        // Lines that have equally few rows each make a table with more columns.
        on_a_line in select(&[1, 1, 6, 12]),
        stray in prop::option::of((select(&STRAYS), any::<bool>())),
        line_end in select(&["\n", "\r\n"]),
    ) {
        let (texts, mut ids): (Vec<_>, Vec<_>) = numbers.iter().map(|n| spelt(kind, *n)).unzip();
        let rows: Vec<_> = texts.iter().map(|id| row.replace('@', id)).collect();
        let lines: Vec<_> = rows.chunks(on_a_line).map(|rows| rows.join(between)).collect();
        let mut file = format!("{start}{}\n{end}\n", lines.join("\n"));
        if let Some((line, is_first)) = stray {
            let (text, id) = spelt(kind, 99);
            file.insert_str(if is_first { 0 } else { file.len() }, &(line.replace('@', &text) + "\n"));
            ids.insert(if is_first { 0 } else { ids.len() }, id);
        }
        let file = file.replace('\n', line_end);

        for column in [None, Some(column)] {
            let found = read(&file, None, column);
            prop_assert!(found.as_ref().is_none_or(|found| *found == ids), "{column:?}\n{file}{found:?}");
        }
        let scanned = read(&file, Some(Format::Scan), None);
        prop_assert_eq!(scanned, Some(ids), "{}", file);
    }
}

#[test]
fn most_shapes_are_read_when_each_row_has_its_own_line() {
    let (texts, ids): (Vec<_>, Vec<_>) = (0..3).map(|number| spelt(3, number)).unzip();
    let is_refused = |[start, row, _, end, column]: &&Shape| {
        let rows: String = texts.iter().map(|id| row.replace('@', id) + "\n").collect();
        read(&format!("{start}{rows}{end}"), None, Some(column)).as_ref() != Some(&ids)
    };
    let refused: Vec<_> = SHAPES.iter().filter(is_refused).map(|shape| shape[1]).collect();
    assert_eq!(refused, ["\"@\": 1,"]);
}
