//! The HTTP client's promises to all its callers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use testmend::forge::http::{ErrorKind, Request};

use crate::support::git_server::{GitServer, HttpResponse};
use crate::support::mock_forge::error;

/// Gives `answers` in turn, and then the last again. Also counts the calls.
fn serve(answers: Vec<HttpResponse>) -> (Arc<GitServer>, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    (
        GitServer::with_api(move |_, _| answers[counted.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone()),
        calls,
    )
}

#[test]
fn a_post_is_repeated_only_when_the_server_did_nothing() {
    let at_once = |response: HttpResponse| response.with_header("Retry-After", "0");
    let cases = [
        (at_once(error(502, "Bad")), 1, 4),
        (at_once(error(429, "Slow")), 4, 4),
        (at_once(error(403, "Abuse")), 4, 4),
        (error(403, "No"), 1, 1),
    ];
    for (answer, posts, gets) in cases {
        let (server, calls) = serve(vec![answer.clone()]);
        assert_eq!(Request::post(server.address()).send().unwrap_err().status, Some(answer.status));
        assert_eq!(calls.swap(0, Ordering::SeqCst), posts);
        Request::get(server.address()).send().unwrap_err();
        assert_eq!(calls.load(Ordering::SeqCst), gets);
    }
}

#[test]
fn it_waits_as_long_as_it_is_told_within_reason() {
    let (server, _) = serve(vec![error(429, "Slow").with_header("Retry-After", "1"), HttpResponse::new(200, "fine")]);
    let start = Instant::now();
    assert_eq!(Request::get(server.address()).send().unwrap().text(), "fine");
    assert!(start.elapsed() >= Duration::from_secs(1));

    let reset = (jiff::Timestamp::now().as_second() + 3000).to_string();
    let exhausted = error(403, "API rate limit exceeded").with_header("X-RateLimit-Remaining", "0");
    let (server, calls) = serve(vec![exhausted.with_header("X-RateLimit-Reset", reset)]);
    let error = Request::get(format!("{}/hook/s3cret", server.address())).send().unwrap_err();
    assert_eq!((error.kind, calls.load(Ordering::SeqCst)), (ErrorKind::RateLimited, 1));
    assert_eq!(error.to_string(), "127.0.0.1 answered 403: API rate limit exceeded");
}

#[test]
fn no_credential_follows_a_redirect_to_another_server() {
    let elsewhere = GitServer::with_api(|_, http| HttpResponse::new(200, format!("{:?}", http.token())));
    let (server, _) = serve(vec![HttpResponse::new(307, "").with_header("Location", elsewhere.address())]);
    let secret = "token".into();
    assert_eq!(Request::get(server.address()).credential("private-token", &secret).send().unwrap().text(), "None");
    assert_eq!(Request::post(server.address()).bearer(&secret).send().unwrap_err().status, Some(307));
}

#[test]
fn a_long_body_is_refused_or_cut_to_its_end() {
    let (server, _) = serve(vec![HttpResponse::new(200, "x".repeat(100_000) + "the end")]);
    assert!(Request::get(server.address()).max_bytes(1000).send().unwrap_err().message.contains("exceeds 1000 bytes"));
    assert_eq!(Request::get(server.address()).last_bytes(7).send().unwrap().text(), "the end");
}

#[test]
fn a_slow_body_is_not_fetched_again_and_does_not_condemn_its_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let request = Request::get(format!("http://{}", listener.local_addr().unwrap()));
    let server = std::thread::spawn(move || {
        ["half", "complete"].map(|body| {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\n{body}").unwrap();
            stream
        })
    });
    assert_eq!(request.clone().timeout(Duration::from_secs(3)).send().unwrap_err().kind, ErrorKind::Final);
    assert_eq!(request.send().unwrap().text(), "complete");
    server.join().unwrap();
}
