//! Files as other tools write them. In each, `@a` and `@b` stand for two IDs.

use serde_json::{Value, json};

use crate::{Output, pipe};

pub const A: &str = "1724551110457561089";
pub const B: &str = "1724551143672258566";

pub fn on(file: &str, words: &str) -> Output {
    pipe(file.replace("@a", A).replace("@b", B), words)
}

fn audit(file: &str, options: &str) -> Value {
    let output = on(file, &format!("audit --json --layout twitter {options}"));
    output.objects().pop().unwrap_or_else(|| panic!("{}in:\n{file}", output.err))
}

/// Every command finds `@a`, `@b` and `@a`, and that many empty cells.
#[track_caller]
fn assert_reads(files: &[(&str, &str, u64)]) {
    for (options, file, empty) in files {
        let found = audit(file, options);
        let found = json!(["count", "duplicates", "invalid", "empty"].map(|key| &found[key]));
        assert_eq!(found, json!([3, 1, 0, empty]), "{file}");
        let converted = on(file, &format!("convert --to decimal {options}"));
        assert_eq!((converted.code, converted.out), (0, format!("{A}\n{B}\n{A}\n")), "{file}");
        assert_eq!(on(file, &format!("decode --json {options}")).objects().len(), 3, "{file}");
    }
}

#[test]
fn json_is_read_in_any_shape() {
    assert_reads(&[
        ("", "[@a, \"@b\", @a]", 0),
        ("", "[\n  @a,\n  @b,\n  @a,\n]\n", 0),
        (
            "",
            r#"[{"ID": @a, "to": @b}, {"ID": @b, "x": NaN}, {"ID": @a, "y": -Infinity}, {"ID": null}, {}]"#,
            2,
        ),
        (
            "",
            "data.part0 = [\n {\n  \"post\" : {\n \"id\" : \"@a\", \"n\" : [\"0\"] } }, {\"post\": {\"id\": \"@b\"}}];\ndata.part1 = [{\"post\": {\"id\": @a}}]",
            0,
        ),
        (
            "",
            r#"const posts = {"id": "all", "items": [{"id": "https://h.example/statuses/@a/x"}, {"id": @b}, {"id": @a}]};"#,
            0,
        ),
        (
            "",
            "{\"id\": @a}\n{\"id\": @b, \"s\": \"\\ud83d \\\" [\"},\r\n\u{feff}{\"id\": @a.0}\n(3 rows)",
            0,
        ),
        ("", "{\n \"id\": @a\n}\n{\n \"id\": @b\n}{\"id\": @a}", 0),
        ("", r#"{"id": {"0": @a, "1": @b, "2": @a}, "n": {"0": 1, "1": 2, "2": 3}}"#, 0),
        ("", r#"[{"id": {"$numberLong": "@a"}}, {"ID": 5, "id": @b}, {"id": @a, "Id": 6}]"#, 0),
        (
            "--column a.b",
            "{\"a.b\": @a}\n{\"a\": [[{\"b\": @b}], {\"b\": [@a]}]}\n{\"a\": null}",
            1,
        ),
        ("--column data.2", r#"{"data": [[1, @a], [2, @b], [3, @a]]}"#, 0),
        ("--column 1", "[@a, 7]\n[@b, 8]\n[@a, 9]\n", 0),
        ("--column .", "[[@a, @b], [@a]]", 0),
    ]);
    assert_eq!(audit("[]", "")["count"], 0);
}

#[test]
fn json_that_is_unclear_or_damaged_says_so() {
    let export =
        r#"{"id": @a, "posts": [{"id": @a, "by": {"id": @b}}, {"id": @b, "by": {"id": @b}}]}"#;
    on(export, "audit").ends(1, r#"one of these: "posts.by.id", "posts.id", "id""#);
    on(export, "audit --column post.id").ends(1, r#"nothing is at the path "post.id"; give"#);
    on(export, "audit --column posts.by").ends(1, "a longer path");
    on(r#"[{"at": 1700000000000, "n": 1}]"#, "audit").ends(1, "read as times");
    on("[[@a, 1], [2, @b]]", "audit").ends(1, "--column takes only one of");
    assert_eq!(
        on("[\n{\"id\": @a},\n{\"id\": 172455", "audit").ends(1, "line 3").ends(1, "cut short").out,
        ""
    );
    on("[{\"id\": @a},\n{\"id\": @a}]\n@b\n", "audit").ends(1, "outside the brackets");
    let found = audit("{\"id\": @a}\n{\"id\": 1724551\n{\"id\": @a}\noops\n", "");
    assert_eq!(json!(["count", "duplicates", "invalid"].map(|key| &found[key])), json!([2, 1, 2]));
    on(&format!("{{\"id\": @a, \"x\": {}", "[".repeat(1 << 21)), "audit --column id")
        .ends(1, "limit of 100");
}

#[test]
fn one_long_line_of_json_is_read_whole() {
    let post = format!(r#"{{"text": "{}", "id": @a}},"#, "é\\n".repeat(100));
    let file = format!(
        r#"{{"posts": [{} {{"blob": "{}", "id": @b}}]}}"#,
        post.repeat(5000),
        "é\\\"".repeat(1 << 19)
    );
    let found = audit(&file, "");
    assert_eq!([&found["count"], &found["duplicates"]], [5001, 4999]);
}

#[test]
fn an_id_is_found_behind_a_value_that_fills_the_first_mib() {
    let file = format!(r#"[{{"image": "{}", "id": @a}}, {{"id": @b}}]"#, "a".repeat(2 << 20));
    assert_eq!(audit(&file, "")["count"], 2);
    on(&file.replace("\"id\"", "\"key\""), "audit").ends(1, "give --column the path");
}

#[test]
fn exported_tables_are_read() {
    assert_reads(&[
        ("--column 1", "@a,0.25\n@b,1\n,3\n@a,1\n", 1),
        ("--column 2", "Posts of May\n1\t@a\n2\t\\N\n3\t@b\n4\t@a\n\\.\n", 1),
        ("--column 2", "n;key\n1;@a\n2;@b\n3;@a\n", 0),
        ("--column 1", "0,1\nx,@a\ny,@b\nz,@a\n", 0),
        ("--column 1", "post\n@a\n@b\n@a\n", 0),
        ("--column 2", "x\u{1}@a\ny\u{1}@b\nz\u{1}@a\n", 0),
        ("--column 2", "      2 @a\n     11 @b\n      1 @a\n", 0),
        ("--delimiter !", "n!id\n1!@a\n2!@b\n3!@a\n", 0),
        ("", "sep=;\nid;n\n=\"@a\";1\n'@b;2\nNULL;3\n@a.0;4\n", 1),
        ("", ",0\n0,@a\n1,@b\n2,@a\n", 0),
        ("", "0\n@a\n\"\"\n@b\n@a\n", 1),
        ("", "\"n\" \"id\"\n\"1\" \"a b\" @a\n\"2\" \"c\" NA\n\"3\" \"d\" @b\n\"4\" \"e\" @a\n", 1),
        ("", "id,n\n1,@a,5\n2,@b,6\n3,@a,7\n", 0),
        ("", "who,id,n\na,@a,1\na,@b,1\nSubtotal,2,2\nTotal,@a,1\nGrand Total,,3\n", 0),
        ("", "who,id\na,@a\nb,@b\nc,@a\nTotal,5173653364587380744\n\nPrinted in,2026\n", 0),
        ("", "id,n\n@a,1\n@b,2\nMade by the reporting tool,\nid,n\n@a,3\nSource: the archive\n", 0),
        ("", "Posts to delete\n\n# the old ones\n@a\n@b\n@a\n\nThat is all.\n", 0),
    ]);
}

#[test]
fn printed_tables_are_read() {
    assert_reads(&[
        // pandas, and R.
        (
            "",
            "   who                   id  n\n0  A B  @a  1\n1       @b  2\n2    C                 <NA>  3\n3    李  @a  4\n\n[4 rows x 3 columns]",
            1,
        ),
        ("", "0    @a\n1    @b\n2    @a\nName: id, dtype: int64", 0),
        ("", "> ids\n[1] \"@a\" \"@b\"\n[3] NA \"@a\"\n", 1),
        (
            "",
            "# A tibble: 3 × 2\n  id                      n\n  <chr>               <int>\n1 @a     1\n2 @b     2\n3 @a     3\n",
            0,
        ),
        // Polars, DuckDB and ClickHouse.
        (
            "",
            "shape: (3, 2)\n┌───┬───┐\n│ id ┆ n │\n│ --- ┆ --- │\n│ i64 ┆ i64 │\n╞═══╪═══╡\n│ @a ┆ 1 │\n│ @b ┆ 2 │\n│ @a ┆ 3 │\n└───┴───┘",
            0,
        ),
        (
            "--column 1",
            "┌──┬──┐\n│ id │ n │\n│ int64 │ int32 │\n├──┼──┤\n│ @a │ 1 │\n│ @b │ 2 │\n│ @a │ 3 │\n├──┴──┤\n│ 3 rows  2 columns │\n└──┘",
            0,
        ),
        (
            "",
            "   ┌──id─┬─n─┐\n1. │ @a │ 1 │\n2. │ @b │ 2 │\n3. │ @a │ 3 │\n   └─────┴───┘\n3 rows in set. Elapsed: 0.001 sec.",
            0,
        ),
        // SQL*Plus, sqlcmd, Stata and Markdown.
        (
            "",
            "SQL> select id, n from t;\n\n                 ID     N\n------------------- -----\n@a     1\n@b     2\n\n                 ID     N\n------------------- -----\n@a     3\n\n3 rows selected.\n\nSQL> exit 0\n",
            0,
        ),
        (
            "",
            "id                   who\n-------------------- ---\n @a a b\n @b c\n @a d\n\n(3 rows affected)\n",
            0,
        ),
        (
            "",
            "     +-------------------------+\n     |                  id   n |\n     |-------------------------|\n  1. | @a   1 |\n  2. | @b   2 |\n  3. | @a   3 |\n     +-------------------------+\n",
            0,
        ),
        (
            "",
            "Here they are:\n\n| n | **id** |\n|--:|:--|\n| 1 | `@a` |\n| 2 | `@b` |\n| 3 | `@a` |\n\nAsk if you need more.\n",
            0,
        ),
    ]);
}

#[test]
fn a_table_that_lacks_rows_or_has_bad_ones_never_passes() {
    for (file, words) in [
        (
            "                     id\n0   @a\n..                  ...\n99  @b\n",
            "rows were left out",
        ),
        (
            "+--+--+\n|id|n|\n+--+--+\n|@a|1|\n+--+--+\nonly showing top 1 row\n",
            "rows were left out",
        ),
        ("id,n\n17245511104575...,1\n", "cut short for display"),
        ("id,n\n@a,1\nconnection lost\n@b,2\n", "line 3"),
        ("@a\nnot an ID\n", "line 2"),
        ("id,n\n@a,1\n\nsee also @b\n", "line 4"),
        ("post\n@a\n", "give --column 1"),
        ("@a 1\n@b 2\n", "or give its number"),
        ("post,reply\n@a,\n@b,@a\n", "several columns"),
        ("id,id\n@a,@b\n", "the number of one"),
    ] {
        on(file, "audit --layout twitter").ends(1, words);
    }
    on("id\n@a\n", "decode --column id ids.csv").ends(1, "ids.csv: cannot open it");
}

#[test]
fn a_float_is_read_only_if_it_lost_no_digit() {
    for (float, by) in [
        ("1.7245511436721585e+18", "float"),
        ("1724551143672258560.0", "float"),
        ("1.724551143672258560e+18", "float"),
        ("\"1,72455E+18\"", "spreadsheet"),
        ("1.23457E+11", "spreadsheet"),
    ] {
        let found = audit(&format!("id,to\n@a,\n@b,{float}\n"), "--column to");
        let found = json!(["count", "empty", "invalid", "rounded_by"].map(|key| &found[key]));
        assert_eq!(found, json!([0, 1, 1, by]), "{float}");
    }
    let whole = on("12345678901.0\n1.724551110457561089e+18\n@b.00\n", "convert --to decimal");
    assert_eq!(whole.ends(0, "").out, format!("12345678901\n{A}\n{B}\n"));
    on("1.5\n", "audit").ends(1, "fraction");
}

#[test]
fn a_delimiter_is_one_sign_or_a_tab() {
    on("a,b\tid\n1,2\t@a\n", "audit --delimiter tab").ends(0, "");
    on("n!id\n1!@a\n", "audit --delimiter !").ends(0, "");
    for bad in ["a", "\"", ";;"] {
        on("", &format!("audit --delimiter {bad}")).ends(2, "one ASCII character");
    }
}
