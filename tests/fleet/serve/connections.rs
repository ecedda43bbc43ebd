//! Clients that are slow, idle or many.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use rimeid_servers::wait_until;

use super::{Server, ids_in, next_reply, status_and_body, until_closed};

const POST: &str = "POST /ids HTTP/1.1\r\nhost: ids\r\n\r\n";

#[test]
fn slow_and_oversized_clients_are_cut_off_while_others_are_served() {
    let server = Server::start(&[]);
    let post = "POST /ids?count=10000 HTTP/1.1\r\nhost: ids\r\n";
    // An empty line after a request does not begin another.
    let mut idle = server.send(POST);
    next_reply(&mut idle).unwrap();
    idle.write_all(b"\r\n").unwrap();
    let mut deaf = server.send(&format!("{post}\r\n").repeat(300));
    let clients = [
        (server.send(post), "408"),
        (server.send(&format!("{post}transfer-encoding: chunked\r\n\r\nx\r\n")), "400"),
        (server.send(&format!("{post}content-length: 2\r\n\r\n{{")), "408"),
        (server.send(&format!("{post}content-length: 99999999999\r\n\r\n")), "413"),
        (server.send(&format!("{post}x: {}\r\n\r\n", "x".repeat(40_000))), "431"),
    ];
    assert_eq!(server.ids("?count=2").len(), 2);
    for (socket, status) in clients {
        assert_eq!(status_and_body(&until_closed(socket)).0.to_string(), status);
    }
    wait_until("the client that did not read was cut off", || deaf.write(b"\r\n").is_err());
    idle.write_all(POST.as_bytes()).unwrap();
    assert!(next_reply(&mut idle).unwrap().starts_with("HTTP/1.1 200"));
}

#[test]
fn what_is_not_http_gets_a_reply_like_any_other() {
    let server = Server::start(&[]);
    let many = "x: y\r\n".repeat(200);
    for (request, status) in [
        ("POST /ids HTTP/1.1", 400),
        ("POST /ids HTTP/1.1\r\nhost: a\r\nhost: a", 400),
        ("POST /ids HTTP/1.0\r\nhost: a\r\nhost: b", 400),
        ("POST /ids HTTP/1.1\r\nhost: a b", 400),
        ("POST /ids HTTP/1.0", 200),
        ("POST /ids HTTP/1.1\r\nhost: [::1]:80\r\nconnection: close", 200),
        ("POST /ids HTTP/1.1\r\nhost: a\r\ncontent-length: x", 400),
        ("hello", 400),
        (&format!("POST /ids HTTP/1.1\r\n{many}host: a"), 431),
    ] {
        let reply = until_closed(server.send(&format!("{request}\r\n\r\n")));
        assert_eq!(status_and_body(&reply).0, status, "{request}");
    }
    // The replies before it stay whole, with a body or without.
    let heads = "HEAD /nothing HTTP/1.1\r\nhost: a\r\n\r\n".repeat(2);
    for (before, count) in [(POST.repeat(3), 3), (heads, 2)] {
        let replies = until_closed(server.send(&format!("{before}hello\r\n\r\n")));
        let (earlier, last) = replies.split_at(replies.find("HTTP/1.1 400").unwrap());
        assert_eq!((earlier.matches("no-store").count(), status_and_body(last).0), (count, 400));
    }
}

#[test]
fn an_idle_connection_is_closed_without_a_word() {
    let server = Server::start(&["--idle-timeout=1s"]);
    let (silent, mut served) = (server.send(""), server.send(POST));
    next_reply(&mut served).unwrap();
    assert_eq!([silent, served].map(until_closed), ["", ""]);
}

#[test]
fn a_client_that_half_closes_is_answered() {
    // At four IDs a tick, the reply is not ready before the close is seen.
    let server = Server::start(&["--layout", "time:41,node:10,sequence:2"]);
    let socket = server.send("POST /ids?count=400 HTTP/1.1\r\nhost: ids\r\n\r\n");
    socket.shutdown(Shutdown::Write).unwrap();
    assert_eq!(ids_in(until_closed(socket).split_once("\r\n\r\n").unwrap().1).len(), 400);
}

#[test]
fn more_idle_clients_than_files_shut_out_neither_others_nor_the_store() {
    let server = Server::start_after("ulimit -n 256", &["--idle-timeout=1h"]);
    let _clients: Vec<_> = (0..300).map(|_| server.send("")).collect();
    // The first ticket needs files for the store.
    assert_eq!(server.ids("?kind=ticket"), ["1"]);
    assert_eq!(server.ask("GET /ready"), (200, "{\"ready\":true}\n".into()));
    assert!(server.has_said("connections is reached") && !server.has_said("Too many open files"));
}

#[test]
fn clients_that_are_never_idle_are_told_to_make_room() {
    let server = Server::start_after("ulimit -n 32", &[]);
    let was_told = AtomicBool::new(false);
    let keep_busy = |mut socket: TcpStream| {
        wait_until("a client was told", || {
            let reply = socket.write_all(POST.as_bytes()).and_then(|()| next_reply(&mut socket));
            match reply {
                Ok(reply) => _ = was_told.fetch_or(reply.contains("connection: close"), Relaxed),
                // On a loaded machine, this thread may have been idle after all.
                Err(_) => socket = server.send(""),
            }
            was_told.load(Relaxed)
        });
    };
    thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| keep_busy(server.send("")));
        }
        assert_eq!(server.ask("GET /ready").0, 200);
    });
}

#[test]
fn the_memory_of_large_replies_is_given_back() {
    let server = Server::start(&[]);
    let request = format!("POST /ids?count=10000&form=prefixed&prefix={} HTTP/1.1", "p".repeat(63));
    // Together they reserve more than there is, whether or not they are read.
    for round in 0..60 {
        let mut socket =
            server.send(&format!("{request}\r\nhost: ids\r\nconnection: close\r\n\r\n"));
        let mut status = [0; 12];
        socket.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
        if round % 2 == 0 {
            until_closed(socket);
        }
    }
}
