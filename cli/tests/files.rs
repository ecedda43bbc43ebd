//! What is made of each line of a file. `@a` and `@b` stand for two long IDs.

use std::io::{self, Read};

use rimeid::Layout;

use super::parser;
use crate::input::id::Value;
use crate::input::{self, LookAhead, Search};

const IDS: [(&str, &str); 2] = [("@a", "1724551110457561089"), ("@b", "1724551143672258566")];

/// Each row as `LINE:ID`, with `-` for an empty cell and `!` for a bad one, and all that was said.
fn read(source: impl Read, column: &str, look_ahead: LookAhead) -> (String, String) {
    let column = Some(column).filter(|name| !name.is_empty());
    let search = Search {
        parser: &parser(),
        format: None,
        column,
        delimiter: None,
        look_ahead,
        echo: &|_, _, _| Ok(()),
        layout: &Layout::TWITTER,
        is_wanted: |_| true,
    };
    let (mut rows, mut said) = (Vec::new(), Vec::new());
    let outcome = input::read(source, &search, &mut |line, row| {
        let row = match row.map(|id| id.map(|id| id.value)) {
            Ok(Some(Value::Number(raw, _))) => raw.to_string(),
            Ok(Some(wide)) => format!("{wide:?}"),
            Ok(None) => "-".into(),
            Err(invalid) => (said.push(invalid.why), "!".into()).1,
        };
        rows.push(
            IDS.iter().fold(format!("{line}:{row}"), |row, (mark, id)| row.replace(id, mark)),
        );
        Ok(())
    });
    said.extend(outcome.unwrap_or_else(|why| vec![why]));
    (rows.join(" "), said.join("\n"))
}

fn filled(file: &str) -> String {
    IDS.iter().fold(file.into(), |file, (mark, id)| file.replace(mark, id))
}

/// Each case is the column, the file, its rows, and words that are said of it. `$` is their end.
#[track_caller]
fn assert_reads(cases: &[(&str, &str, &str, &str)]) {
    for (column, file, rows, words) in cases {
        let (found, said) = read(filled(file).as_bytes(), column, LookAhead::Full);
        let is_said = format!("{said}$").contains(words) && said.is_empty() == words.is_empty();
        assert!(found == *rows && is_said, "{file:.300}\ngave {found:.300}\nand {said:.300}");
    }
}

const LEFT_OUT: &str = "taken for text or a total, and left out";
const NO_DIGIT: &str = "is not a decimal digit";

#[test]
fn a_column_is_found_by_its_number() {
    assert_reads(&[
        ("1", "@a | 2 | \n", "1:@a", ""),
        ("1", "@b | 2 | 1\n", "1:@b", ""),
        ("1", "1. | @a | 5 |\n", "1:@a", ""),
        ("1", "1700000000000\nlost\n@b\n", "1:1700000000000 2:! 3:@b", NO_DIGIT),
        ("1", "| @a |\n", "1:@a", ""),
        ("1", "7\n8\n", "1:7 2:8", ""),
        ("2", "@a\n@b\n", "", "no column \"2\""),
        ("2", "2,1\n@a,ann\n", "2:@a", ""),
        ("1", "n,1\n@a,7\n", "2:@a", ""),
        ("1", "@a,1\n7,@b\n", "1:@a 2:7", ""),
        ("2", "0,1\nann,@a\n", "2:@a", ""),
        ("2", "ann,NA\nbob,@a\n", "1:- 2:@a", ""),
        ("2", "ann,1st\nbob,@a\n", "1:! 2:@a", NO_DIGIT),
        ("2", "ann,'7'\nbob,@a\n", "1:7 2:@a", ""),
        ("1", "who,id,n\n,7\n", "2:-", ""),
        ("1", "0\n1 @a\n@a\n", "2:! 3:@a", NO_DIGIT),
        ("1", "0\n1 @b\n", "1:0 2:!", NO_DIGIT),
        ("1", "ann,@a\nid\n@b\n", "", "line 1 has an ID, but the header is below it"),
    ]);
}

#[test]
fn a_column_is_found_by_its_name_or_after_row_numbers() {
    assert_reads(&[
        ("id", "\n", "", ""),
        ("id", "id  n\nlost  1\n", "", "no column \"id\""),
        ("", "id,@a\n7,8\n", "", "several columns"),
        ("", "@a\n@b;\n1.72455E+18\n", "1:@a 2:@b 3:!", "a float"),
        ("id", "1 @b\n", "", "no column \"id\""),
        ("id", "the id is lost\nand so on\n", "", "no column \"id\""),
        ("", "order_ID\n@a\n", "2:@a", ""),
        ("", "orderID\n@a\n", "2:@a", ""),
        ("", "id\nlost,\n", "2:!", NO_DIGIT),
        ("", "7\nid id\n7\n", "1:7 2:! 3:7", NO_DIGIT),
        ("", "id,n\n1,7,5\n", "2:!", "has 2 cells in a row, and this one 3"),
        ("", "id,n\n1700000000000,@a,5\n", "2:1700000000000", ""),
        ("", "1,8\n1,@b\nann,7\n", "", "several columns"),
        ("", "1,@a\n1,@b\n", "", "several columns"),
        ("", "note,n,id\n2,ann\n", "", LEFT_OUT),
        ("", "1700000000000,1\nid,n\n", "", "line 1 has an ID"),
    ]);
}

#[test]
fn in_an_aligned_table_the_id_is_what_stands_below_the_name() {
    assert_reads(&[
        ("", "id  note\n7   a b\n", "2:7", ""),
        ("", "note  id\n李李    7\nann\n", "2:7 3:-", ""),
        ("", "who  id\n1    @a\n1,100\n", "2:@a 3:-", ""),
        ("", "who  id   n\nann  @a\nbob    100\nx    7\n", "2:@a 3:- 4:7", ""),
        ("", "   | id  n   |\n1. | 7   a b |\n", "2:7", ""),
        ("", "who id\nwho id\nann 7\nann 7\n", "3:7 4:7", ""),
    ]);
}

#[test]
fn text_around_the_rows_is_left_out_with_a_note() {
    assert_reads(&[
        ("", "@a\n-- old ones\n", "1:@a", "line 2 was taken"),
        ("", "Old ones:\n@a\nNew ones:\n@b\n", "2:@a 4:@b", "2 lines were taken"),
        ("", "@a\nTotal: 2\n", "1:@a", LEFT_OUT),
        ("", "who,id\nann,@a\nEast Total,7\n", "2:@a", LEFT_OUT),
        ("", "who,id\nann,7\nbob,8\nGrand Total,15\n", "2:7 3:8", LEFT_OUT),
        ("", "who,id\nann,7\ncount,7\n", "2:7 3:7", ""),
        ("", "who,id\nann,@a\nTotal,@a\n", "2:@a 3:@a", ""),
        ("", "@a\ndtype: int64\n", "1:@a", ""),
        ("", "id | note\n@a | two +\n | lines\n | \n@b | one\n", "2:@a 5:@b", ""),
        ("", "note | id\ntwo +| @a\nlines |\none | NULL\n", "2:@a 4:-", ""),
        ("", "note | id\ntwo↵| @a\nlines |\n", "2:@a", ""),
        ("", "id,n\n@a,1 +\n,2\n", "2:@a 3:-", ""),
        ("", "   | n | id |\n1. | 5 | @a |\n10. | 6 | @b |\n", "2:@a 3:@b", ""),
    ]);
}

#[test]
fn what_may_be_a_row_is_never_left_out() {
    assert_reads(&[
        ("", "@a\n\n2026\n", "1:@a 3:2026", ""),
        ("", "Total\n1\n@a\n", "1:! 2:1 3:@a", "if this line is a header, give --column 1"),
        ("", "id\n<long words>\n", "2:!", NO_DIGIT),
        ("", "id\n8\n\n7\nnot known\n", "2:8 4:7 5:!", NO_DIGIT),
        ("", "id,n\nnot known,7\n", "2:!", NO_DIGIT),
        ("", "id,n\n@a,\n@a\n", "2:@a 3:!", "and this one 1"),
        ("", "n,id\n1,@a\n2,@b,3\n", "2:@a 3:!", "and this one 3"),
        ("2", "ann NA\nbob @a\n", "1:- 2:@a", ""),
        ("", "no such IDs\n", "1:!", NO_DIGIT),
        ("", "[] x\n", "1:!", NO_DIGIT),
        ("", "[1] @a\nlost\n\n@b\n", "1:@a 2:! 4:@b", NO_DIGIT),
        ("2", "8 1\n\nPage 2\n", "1:1", LEFT_OUT),
        ("", "1 note\n@a a b\n", "1:1 2:@a", ""),
        ("", "n,id,note\n1,@a,\"open\n2,@b,x\"\n", "", "line 3 looks like a row"),
        ("", "id,note\n@a,\"open\n\"@b\",x\n", "2:@a", ""),
    ]);
    for file in ["1 7\n", "@a\nlost\n"] {
        assert!(!read(filled(file).as_bytes(), "", LookAhead::Full).1.contains("header"));
    }
}

#[test]
fn json_is_told_from_text_that_has_brackets() {
    assert_reads(&[
        ("", "@a\n[@b]\n", "1:@a 2:@b", ""),
        ("", "Export 2\n{\"id\": @a}\n", "2:@a", ""),
        ("", "{draft}\n{\"id\": @a}\n", "2:@a", ""),
        ("", "see [1]\n{\"id\": @a}\n", "2:@a", ""),
        ("", "[@a, @b]\n(1 row)\n", "1:@a 1:@b", ""),
        ("", "{\"id\": @a}\nThat is all.\n", "1:@a", ""),
        ("", "{\"id\": @a}\n{} 123456789012\n", "1:@a 2:-", ""),
        ("", "{\"id\": @a}\n{} @b\n", "1:@a 2:!", "outside the brackets"),
    ]);
}

#[test]
fn a_path_is_guessed_only_where_it_is_plain() {
    assert_reads(&[
        ("", "[@a]\n[@b]\n", "1:@a 2:@b", "those at the path \"1\""),
        ("", "{\"post\": @a}", "1:@a", "those at the path \"post\""),
        ("", "[[7]]", "", "no path is named id or has long IDs; give --column one of these: \"1\""),
        ("", "{\"a\": @a, \"b\": @b, \"c\": 7, \"d\": []}", "", "\"a\", \"b\"$"),
        ("", "{\"n\": 7; \"id\": @a}", "", "is not JSON"),
        ("", "{\"ID\": \"x\", \"id\": @a}", "1:@a", ""),
        ("id", "{\"ID\": 7, \"Id\": @b}", "1:7 1:@b", ""),
        ("", "{\"id\": @a}\n{\"ID\": [@b]}\n{\"ID\": {\"$numberLong\": @a}}", "1:@a 2:@b 3:@a", ""),
        ("", "{\"id\": @a}\n{\"ID\": [@b, @a]}", "1:@a 2:!", "not at the path"),
        ("id", "[{\"id\": @a, \"id\": @a}, @b]", "1:@a 1:@a 1:!", "not at the path"),
        ("id", "{\"id\": @a}\n{\"n\": 1}\n{}", "1:@a 2:- 3:-", ""),
        (
            "id",
            "{\"id\": @a}\n{\"id\": [7, @b], }}\n{\"id\": [7, @b]; }",
            "1:@a 2:! 3:!",
            "not JSON",
        ),
        ("id", r#"{"s": "\ud83d", "id": ["\uD83D", @a]}"#, "1:! 1:@a", NO_DIGIT),
    ]);
}

#[test]
fn json_past_its_limits_is_still_read_or_refused_by_name() {
    let long = |unit: &str| format!("{{\"{}\": 1, \"id\": @a}}", unit.repeat(40_000));
    let keys: String = (0..1001).map(|key| format!("\"k{key}\": 1, ")).collect();
    assert_reads(&[
        ("", &long("aé€"), "1:@a", ""),
        ("", &long("€"), "1:@a", ""),
        ("", &long("\\n"), "1:@a", ""),
        ("", &format!("{{\"n\": {}, \"id\": @a}}", "1".repeat(70_000)), "1:@a", ""),
        ("", &format!("{{{keys}\"id\": @a}}"), "1:@a", ""),
    ]);
    let blob = format!("\"blob\": \"{}\"", "x".repeat(1 << 20));
    assert_reads(&[
        ("", &format!("[{{\"id\": @a, {blob}}}, {{\"id\": @b}}]"), "1:@a 1:@b", ""),
        ("", &format!("{{\"id\": @a, {blob}}}\n{{\"id\": @b}}"), "1:@a 2:@b", ""),
        ("", &format!("{{\"id\": @a, {blob}}}"), "1:@a", ""),
        ("", &format!("{{\"id\": @a, {blob}, \"posts\": [@b]}}"), "1:@a", "others lie further in"),
    ]);
}

/// Gives these pieces one by one, and then an error.
struct Pipe<'a>(std::slice::Iter<'a, &'a str>);

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.next() {
            Some(&"") => Err(io::ErrorKind::Interrupted.into()),
            Some(piece) => filled(piece).as_bytes().read(buffer),
            None => Err(io::Error::other("it hung up")),
        }
    }
}

#[test]
fn rows_flow_as_soon_as_the_file_is_seen_to_be_a_list() {
    // The first four bytes are read apart, and the next three.
    let before_the_end = |look_ahead, pieces: &[&str]| {
        let (rows, said) = read(b"     ".chain(Pipe(pieces.iter())), "", look_ahead);
        assert_eq!(said, "cannot read it: it hung up");
        rows
    };
    assert_eq!(before_the_end(LookAhead::Nothing, &["7\n", "", "8\r", "\n9\n"]), "1:7 2:8 3:9");
    assert_eq!(before_the_end(LookAhead::UntilAnId, &["7\n", "8\n"]), "");
    assert_eq!(before_the_end(LookAhead::UntilAnId, &["7\n", "@a\n"]), "1:7 2:@a");
    assert_eq!(before_the_end(LookAhead::Full, &["@a\n"]), "");
    for (file, rows) in [("17\n18\n", "1:17 2:18"), ("0\n18\n19\n", ""), ("\n17\n18\n", "")] {
        assert_eq!(read(file.as_bytes().chain(Pipe([].iter())), "", LookAhead::UntilAnId).0, rows);
    }
}

#[test]
fn limits_are_exact_and_named() {
    const MIB: usize = 1 << 20;
    let line = |len: usize| format!("{}@a", " ".repeat(len - 19));
    let remarks = |count| format!("id,n\n@a,1\n{}", "some words\n".repeat(count));
    let wide = |fill: &str, lines| (fill.repeat(1023) + "\n").repeat(lines);
    let cells = ",".repeat(40);
    assert_reads(&[
        ("", &line(MIB), "1:@a", ""),
        ("", &format!("{}x\n@a", " ".repeat(MIB)), "", "line 1 is longer than the limit of 1 MiB"),
        ("", &format!("id,n\n@a,{}\n", "x".repeat(1000)), "2:@a", ""),
        ("", &format!("@a\n{}{}", wide(" ", 1024), line(MIB + 1)), "1:@a", "limit of 1 MiB"),
        ("", &format!("id,n\n@a,\"{}\"\n", wide("x", 1025)), "", "opens on line 2"),
        ("", &format!("id,n\n@a,\"{}\"\n", wide("x", 1023)), "2:@a", ""),
        ("", &format!("{cells}id\n{cells}@a\n"), "2:@a", ""),
        ("", &remarks(50), "2:@a", "50 lines were taken for text or totals, and left out"),
    ]);
    assert_eq!(
        read(filled(&remarks(51)).as_bytes(), "", LookAhead::Full).0.matches('!').count(),
        51
    );
}
