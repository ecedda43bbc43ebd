//! `--format`, dumps, gzip and files as arguments.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::files::{A, B, on};
use crate::{User, finish, pipe, run};

const UUID: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

/// The IDs that are read, with `@a` and `@b` for those two.
#[track_caller]
fn read(file: &str, options: &str) -> String {
    let output = on(file, &format!("convert --to decimal --layout twitter {options}")).ends(0, "");
    output.out.replace(A, "@a").replace(B, "@b").replace('\n', " ").trim().into()
}

#[test]
fn a_named_format_is_read_without_guessing() {
    assert_eq!(read("@a\r\n\r\n\"@b\"\r\n", "--format lines"), "@a @b");
    on("id\n@a\n", "audit --format lines").ends(1, "line 1");
    on("@a\n\nThat is all.\n", "audit --format lines").ends(1, "line 3");

    assert_eq!(read("\"a\nb\",ID\n\"x\n1,@b\",@a\nTotal,7\n,\n", "--format csv"), "@a 7");
    assert_eq!(read("@a,@b\n", "--format csv --column 2"), "@b");
    assert_eq!(read("n;post\n1;@a\n", "--format csv --column 2 --delimiter ;"), "@a");
    assert_eq!(read("post\n@a\n", "--format csv"), "@a");
    on("Orders\nid,n\n@a,1\n", "audit --format csv --column id").ends(1, "no column \"id\"");
    on("id;n\n@a;1\n", "audit --format csv").ends(1, "give --delimiter");
    on("id,n\n@a,1\n(1 row)\n", "audit --format csv").ends(1, "line 3");
    on("id,n\n@a,1,@b,2\n", "audit --format csv").ends(1, "line 2");

    assert_eq!(read("[@a, @b]", "--format json"), "@a @b");
    assert_eq!(read("{\"id\": @a}\n{\"id\": @b}\n", "--format json"), "@a @b");
    on("{\"post_id\": @a}", "audit --format json").ends(1, "one of these: \"post_id\"");
    assert_eq!(read("\"@a\"\n@b\n", "--format json"), "@a @b");
    on("id\n7\n8\n", "audit --format json").ends(1, "line 1");
    on("[@a]\n@b\n", "audit --format json").ends(1, "outside the brackets");

    for options in ["--format scan --column 1", "--format json --delimiter ,", "--kind uuid"] {
        assert_eq!(run(&format!("audit {options}")).code, 2);
    }
}

#[test]
fn several_rows_or_a_list_on_a_line_are_refused_and_the_advice_works() {
    for file in [
        "LOCK TABLES t WRITE;\nINSERT INTO t VALUES ('x',@a,0),('y',@b,1),('z',@a,2);\n",
        "\"@a\",\"@b\",\"@a\"\n",
        "@a @b @a",
    ] {
        for options in ["", "--column 1", "--column 2"] {
            on(file, &format!("audit {options}")).ends(1, "--format scan").lacks("--column");
        }
        assert_eq!(read(file, "--format scan"), "@a @b @a");
    }
    let with_parents = "INSERT INTO t VALUES\n(@a,'x',@b),\n(@b,'y',@b),\n(@a,'z',@b);\n";
    on(with_parents, "audit").ends(1, "it is SQL; --format scan");
    on("INSERT INTO t VALUES (@a,'x');\n", "audit --column 2").ends(1, "it is SQL");
    assert_eq!(read(with_parents, "--column 1"), "@a @b @a");
}

#[test]
fn bytes_are_not_taken_for_ids() {
    let bytes = "1,127,34,226,121,176,124,195,152,196,220,12,12,7,57,143";
    let buffer = format!("{{\"id\": {{\"type\": \"Buffer\", \"data\": [{bytes}]}}}}");
    let file = format!("[{buffer},{buffer}]").replace(',', ",\n");
    assert_eq!(pipe(&file, "convert --to uuid --column id.data").out, format!("{UUID}\n{UUID}\n"));
    pipe(format!("{{\"id\": [{bytes}]}}"), "audit").ends(1, "the bytes of one ID");
    pipe("{\"id\": [1,127,34,-30,121,-80,124,-61]}", "audit").ends(1, "the bytes of one ID");
    assert_eq!(read("[3,1,2,4,5,6,7,3]", ""), "3 1 2 4 5 6 7 3");
    assert_eq!(read("[200,1,2,4,5,6,7,3]", "--format json"), "200 1 2 4 5 6 7 3");
}

#[test]
fn a_named_column_is_that_column_however_empty() {
    let table = |header: &str, empty: &str, full: &str| {
        format!("{header}{}{full}\n", format!("{empty}\n").repeat(60))
    };
    for (column, file) in [
        ("user_id", table("id,user_id,note\n", "@a,,a b", "@a,@b,c")),
        ("user_id", table("n,user_id,order_id\n", "1,,@a,", "2,@b,@a,")),
        ("1", "https://shop.example/orders/@b?a=1;\n;@a\n".into()),
        ("3", table("", "@a\t12:30:45:59\t\\N", "@a\ttea\t@b")),
        ("user_id", table(" id | user_id\n--+--\n", " @a | ", " @a | @b")),
        (
            "user_id",
            table(
                "at                 user_id               order_id\n",
                "2026-01-01 12:00                         @a",
                "2026-01-01 12:00   @b   @a",
            ),
        ),
    ] {
        assert_eq!(read(&file, &format!("--column {column}")), "@b", "{file}");
    }
}

#[test]
fn a_nul_in_another_column_is_no_matter() {
    assert_eq!(read("id,note\n@a,x\0y\n", ""), "@a");
}

#[test]
fn an_encoding_that_is_not_marked_or_not_read_is_named() {
    let text = format!("\r\n{A}\r\n");
    let utf16 = |to: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to).collect::<Vec<_>>();
    let utf32 = |mark: &str| {
        let marked = mark.chars().chain(text.chars());
        marked.flat_map(|c| u32::from(c).to_le_bytes()).collect::<Vec<_>>()
    };
    for file in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), utf32(""), utf32("\u{feff}")] {
        for words in ["audit", "audit --format scan", "decode", "decode --format lines"] {
            pipe(&file, words).ends(1, "UTF-32, or UTF-16 without a byte order mark");
        }
    }
}

#[test]
fn scan_takes_ids_and_leaves_dates_and_counts() {
    let log = "2024-07-11 00:33:58.120 [pid 48213] at=1720658038145 us=1720658038145123 key '@a'\n\
        20240711003358 20240711003358120 load 0.19351626716913377 sent 12345678901234 bytes\n\
        \x1b[32m@b\x1b[0m GET /?q=a%20@a&next=%2F@b.json backup_1720658038145\n\
        507f1f77bc1724551110457561089abc 9223372036854775807 ORD@a\n";
    assert_eq!(read(log, "--format scan"), "@a @b @a @b @a");
    on(log, "audit --format scan --layout twitter")
        .ends(1, "IDs taken: 5; lines read: 4; long numbers left out: 8, the first on line 1")
        .lacks("likely two");
    on("key @a\n", "audit --format scan --epoch 2200-01-01").ends(1, "check --layout");
    assert_eq!(read(&format!("{}@b", "(@a,'é'),".repeat(60_000)), "--format scan").len(), 180_002);
}

#[test]
fn scan_and_links_find_every_form() {
    let user = User::new();
    let with_key = |words: &str, input: &str| {
        let key = "000102030405060708090a0b0c0d0e0f";
        finish(user.command(words).env("RIMEID_KEY", key), input.as_bytes())
    };
    let masked = with_key(&format!("convert {A} --to masked --prefix line_item"), "").out;
    let forms = [
        (masked.trim(), A),
        ("order_0000000000d8k", "13587"),
        ("user_01fwhe4ydgfk1shh6w1g60eecf", UUID),
        ("01FWHE4YDGFK1SHH6W1G60EECF", "01FWHE4YDGFK1SHH6W1G60EECF"),
        (UUID, UUID),
        ("0x017F22E279B07CC398C4DC0C0C07398F", UUID),
    ];
    let page =
        forms.map(|(text, _)| format!("<a href=\"https://shop.example/x/{text}?a=1\">")).concat();
    let ids = |words, input: &str| -> Vec<_> {
        with_key(words, input).ends(0, "").objects().iter().map(|it| it["id"].clone()).collect()
    };
    assert_eq!(ids("decode --json --format scan", &page), forms.map(|(_, id)| id));
    assert_eq!(ids("decode --json --format scan --kind uuid", &page), [UUID; 3]);
    for (text, id) in forms {
        assert_eq!(ids("decode --json", &format!("https://shop.example/x/{text}/edit")), [id]);
    }
    pipe(&page, "decode --format scan").ends(1, "it is masked");
    on("https://shop.example/orders/@a/items/@b", "decode").ends(1, "this URL has 2 IDs");
    run("decode https://bsky.app/profile/ann/post/3kf2wq7hxyz2a").ends(1, "no ID in this URL");
    assert_eq!(read("https://cdn.discordapp.com/attachments/@a/@b/x.png", ""), "@b");
}

#[test]
fn a_dump_is_read_by_its_copy_lines() {
    let start = "--\n-- PostgreSQL database dump\n--\n\nCREATE TABLE t (\n    user_id bigint\n);\n";
    let orders =
        "COPY public.orders (id, \"Note\", user_id) FROM stdin;\n@a\t\"x\t\\N\n@b\ty\t@a\n\\.\n";
    let users =
        "COPY public.\"Users\" (id) FROM stdin;\n@a\n\\.\nSELECT pg_catalog.setval('s', @b);\n";
    let (one, two) = (format!("{start}{orders}"), format!("{start}{orders}{users}"));
    assert_eq!([read(&one, ""), read(&one, "--column user_id")], ["@a @b", "@a"]);
    on(&one, "audit --column item").ends(1, "no column \"item\"");
    on(&one.replace("\\.\n", ""), "audit").ends(1, "cut short");
    on(&format!("{one}INSERT INTO t VALUES (@a);\n"), "audit").ends(1, "--format scan");
    for options in ["", "--column id", "--column items.id"] {
        let words =
            "tables public.orders, public.Users; choose one as in --column \"public.orders.id\"";
        assert_eq!(on(&two, &format!("audit {options}")).ends(1, words).out, "");
    }
    assert_eq!(read(&two, "--column public.orders.id"), "@a @b");
    assert_eq!(read(&two, "--column users.id"), "@a");
}

#[test]
fn every_command_takes_files_and_unpacks_gzip() {
    let packed = |text: String| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let (user, joined) =
        (User::new(), [format!("id\n{A}\n"), format!("{B}\n")].map(packed).concat());
    for (name, bytes) in [
        ("ids.gz", &joined[..]),
        ("cut.gz", &joined[..joined.len() - 9]),
        ("7", b"8"),
        ("bad", b"x"),
    ] {
        std::fs::write(user.0.path().join(name), bytes).unwrap();
    }
    user.run("audit ids.gz").ends(0, "").shows("2 (snowflake)");
    assert_eq!(user.run("audit cut.gz").ends(1, "cut.gz: cannot read it").out, "");
    assert_eq!(user.run("convert --to decimal ids.gz ./7").out, format!("{A}\n{B}\n8\n"));
    assert_eq!(user.run("convert --to decimal 7").out, "7\n");
    user.run("decode ids.gz bad").ends(1, "bad, line 1").shows(B);
    user.run("decode lost.csv").ends(1, "lost.csv: cannot open it");
}

#[test]
fn a_heading_of_several_words_is_one_column() {
    let left = "Post ID              Reply to             Parent ID\n\
                @a  @b  @a\n\
                @b  @b  @a\n";
    let right = format!(
        "{:>19}  {:>19}  {:>19}\n@a  @b  @a\n@b  @b  @a\n",
        "Post ID", "Reply to", "Parent ID"
    );
    let centred = format!(
        "{:^19}  {:^19}  {:^19}\n@a  @b  @a\n@b  @b  @a\n",
        "Post ID", "Reply to", "Parent ID"
    );
    for file in [left, &right, &centred] {
        for (column, ids) in [(1, "@a @b"), (2, "@b @b"), (3, "@a @a")] {
            assert_eq!(read(file, &format!("--column {column}")), ids, "{file}");
        }
        on(file, "audit --column 4").ends(1, "no column");
    }
    let mut by_name = User::new().command("convert --to decimal --column");
    let file = left.replace("@a", A).replace("@b", B);
    let found = finish(by_name.current_dir(".").arg("reply to"), file.as_bytes());
    assert_eq!(found.out, format!("{B}\n{B}\n"));

    assert_eq!(read("Order no  Parent\n12345678  7\n12345679  8\n", "--column 2"), "7 8");
    assert_eq!(read("Name       Post\nAnn Smith  @a\nBo Li      @b\n", "--column 2"), "@a @b");
    // The second word may head a column that is empty.
    let unclear = "Item no  Post                 Parent\n7        @a  @b\n8        @a  @b\n";
    on(unclear, "audit --column 3").ends(1, "may be one heading or two");
    assert_eq!(read(unclear, "--column parent"), "@b @b");
}

#[test]
fn a_refusal_of_text_with_ids_in_it_names_the_scan() {
    for (file, options) in [
        ("story,posts\ns1,@a\t@b\ns2,@a\n", "--column posts"),
        ("E:\\saved\\@a_1.jpg\nE:\\saved\\@b_1.jpg\nE:\\saved\\@a_2.jpg\n", ""),
        ("id,n\n@a,1\n@b,1,@a\n", "--format csv"),
        ("{\"id\": \"@a @b\"}\n{\"id\": @a}\n", ""),
        ("{\"id\": @a}\n{\"id\": @b}\n{\"id\": @a\n", ""),
        ("-[ RECORD 1 ]\nid | @a\nto | @b\nby | @a\n", ""),
    ] {
        on(file, &format!("audit --layout twitter {options}")).ends(1, "--format scan");
        assert_eq!(read(file, "--format scan"), "@a @b @a");
    }
    on("@a\nnonsense\n@b\n", "audit").ends(1, "line 2").lacks("--format scan");
}

#[test]
fn the_only_path_with_ids_is_read_whatever_its_name() {
    let links = r#"{"id": "likes", "items": ["https://a.example/s/@a", "https://a.example/s/@b"]}"#;
    assert_eq!(read(links, ""), "@a @b");
    on(r#"{"id": 7, "items": [@a, @b]}"#, "audit").ends(1, "--column \"id\" or \"items\"");
}
