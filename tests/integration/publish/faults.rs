//! A kill or a server error at each remote step.

use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::scene::*;
use crate::support::git_server::HttpResponse;
use crate::support::mock_forge::{KINDS, Kind, error};

#[derive(Clone, Copy, Debug)]
enum Fault {
    /// The step takes effect, and the run dies before it hears so.
    Kill,
    /// The step takes effect, but its answer is a 502.
    LostAnswer,
    /// The step and all later ones get a 503.
    Outage,
}

fn run(scene: &Scene) -> Invocation<'_> {
    scene.run("pr", &[BUY]).with(&["--reviewers", "qa"])
}

/// Whether each request of an undisturbed run changes anything.
fn steps(kind: Kind) -> Vec<bool> {
    let scene = Scene::on(kind);
    run(&scene).go();
    scene.forge.take_log().iter().map(|http| http.is_write()).collect()
}

fn survives(kind: Kind, fault: Fault, step: usize) {
    let scene = Scene::on(kind);
    let (child, seen) = (Arc::new(Mutex::new(None::<Child>)), AtomicUsize::new(0));
    let victim = child.clone();
    scene.forge.intercept(move |_, answer| match (fault, seen.fetch_add(1, Ordering::SeqCst)) {
        (Fault::Outage, now) if now >= step => error(503, "Down for maintenance").with_header("Retry-After", "0"),
        (_, now) if now == step => {
            answer();
            if let (Fault::Kill, Some(child)) = (fault, &mut *victim.lock().unwrap()) {
                child.kill().unwrap();
            }
            HttpResponse::new(502, "Bad gateway").with_header("Retry-After", "0")
        }
        _ => answer(),
    });
    let mut command = run(&scene).command();
    let mut slot = child.lock().unwrap();
    let mut output =
        slot.insert(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()).stdout.take().unwrap();
    drop(slot);
    let said = std::io::read_to_string(&mut output).unwrap();
    let code = child.lock().unwrap().as_mut().unwrap().wait().unwrap().code();
    let case = format!("{kind:?}, {fault:?} at step {step}: {said}");
    match fault {
        Fault::Kill => assert_eq!(code, None, "{case}"),
        Fault::LostAnswer => assert_eq!((code, scene.forge.requests().len()), (Some(0), 1), "{case}"),
        Fault::Outage => assert!(code == Some(2) || scene.forge.requests().len() == 1, "{case}"),
    }

    scene.forge.stop_intercepting();
    run(&scene).go();
    let [request] = &scene.forge.requests()[..] else { panic!("{case}") };
    assert_eq!((scene.heal_branches(), request.reviewers.len()), (vec![request.branch.clone()], 1), "{case}");
    let ledger = scene.ledger();
    let [batch] = &ledger["batches"].as_array().unwrap()[..] else { panic!("{case}") };
    assert_eq!(
        (&batch["request"]["number"], batch["published_at"].as_array().unwrap().len()),
        (&1.into(), 1),
        "{case}"
    );
}

/// A few at a time, since much of each case is waiting out a backoff.
fn survive_all(cases: Vec<(Kind, Fault, usize)>) {
    let queue = Mutex::new(cases);
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| std::iter::from_fn(next).for_each(|(kind, fault, step)| survives(kind, fault, step)));
        }
    });
}

/// A fault between two writes leaves the same remote as one at the write before it.
#[test]
fn a_fault_at_each_write_then_a_clean_run_gives_one_request() {
    let mut cases = Vec::new();
    for kind in KINDS {
        let writes = steps(kind).into_iter().enumerate().filter(|(_, is_write)| *is_write).map(|(step, _)| step);
        let faults = if kind == Kind::GitHub {
            &[Fault::Kill, Fault::LostAnswer, Fault::Outage][..]
        } else {
            &[Fault::LostAnswer]
        };
        cases.extend(writes.flat_map(|step| faults.iter().map(move |fault| (kind, *fault, step))));
    }
    survive_all(cases);
}

#[test]
#[ignore = "takes minutes: cargo test --test integration publish::faults -- --ignored"]
fn a_fault_at_every_request_then_a_clean_run_gives_one_request() {
    let faults = [Fault::Kill, Fault::LostAnswer, Fault::Outage];
    let cases = KINDS.into_iter().flat_map(|kind| itertools::iproduct!([kind], faults, 0..steps(kind).len()));
    let cases: Vec<_> = cases.collect();
    println!("{} cases", cases.len());
    survive_all(cases);
}

#[test]
fn a_push_that_a_hook_rejects_is_a_failure_and_takes_no_room() {
    let scene = Scene::github();
    scene.forge.hook("case $1 in refs/heads/*) echo 'GH013: Repository rule violations found' >&2; exit 1;; esac");
    for mode in ["commit", "pr"] {
        let ran =
            scene.run(mode, &[BUY]).exits(2).says("hook declined").says("GH013: Repository rule violations found");
        assert!(ran.delivery().is_null() && ran.summary.contains("GH013"));
    }
    assert_eq!(scene.ledger()["batches"], serde_json::json!([]));
}

#[test]
fn the_providers_error_is_shown_without_the_token_and_a_post_is_checked_before_it_is_repeated() {
    let scene = Scene::on(Kind::GitLab);
    scene.forge.intercept(|http, answer| match http.method == "POST" && !http.is_git() {
        true => error(500, &format!("Gitaly is away, dear {}", http.token().unwrap())),
        false => answer(),
    });
    let ran = scene.run("mr", &[BUY]).exits(2).says("answered 500: Gitaly is away, dear ***");
    assert!(!format!("{:?}{}", ran.finished, ran.summary).contains(crate::support::git_server::WRITE_TOKEN));
    let calls = scene.forge.take_log().into_iter().filter(|http| http.path.ends_with("/merge_requests"));
    assert_eq!(calls.map(|http| http.method).collect::<Vec<_>>(), ["GET", "POST", "GET", "POST", "GET", "POST", "GET"]);
    assert!(scene.by_hand(&["status"]).stdout.contains("Gitaly is away, dear ***"));
}

#[test]
fn a_commit_that_the_ledger_never_heard_of_is_found_by_the_next_run() {
    let scene = Scene::github();
    let pushes = AtomicUsize::new(0);
    scene.forge.intercept(move |http, answer| match pushes.load(Ordering::SeqCst) {
        0 => (pushes.fetch_add(http.pushes("refs/heads/main").into(), Ordering::SeqCst), answer()).1,
        _ => error(403, "The token has expired"),
    });
    scene.run("commit", &[BUY]).go().says("The next run will complete the ledger");
    scene.forge.stop_intercepting();
    scene.check_out("main");
    scene.run("commit", &[]).go();
    assert_eq!(scene.ledger()["batches"][0]["state"], "merged");
}

#[test]
fn without_a_scratch_folder_nothing_is_published_and_the_summary_says_why() {
    let scene = Scene::github();
    let ran = scene.run("pr", &[BUY]).set("TMPDIR", "/dev/full").exits(2);
    assert!(
        ran.summary.contains("set TMPDIR to a writable folder") && ran.patch.contains("buy-now"),
        "{}",
        ran.summary
    );
}
