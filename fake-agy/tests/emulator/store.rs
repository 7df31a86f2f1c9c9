//! The databases of conversations: their schema, and what parallel runs and kills leave in them.

use std::io::{BufRead, BufReader};
use std::process::Child;

use rusqlite::Connection;
use sha2::{Digest, Sha256};

use crate::bench::{Bench, EVENTS, JSON, finish};

fn open(bench: &Bench, name: &str) -> Connection {
    let database = Connection::open(bench.path("home/.gemini/antigravity-cli").join(name)).unwrap();
    assert_eq!(
        column::<String>(&database, "PRAGMA integrity_check"),
        ["ok"]
    );
    database
}

fn column<T: rusqlite::types::FromSql>(database: &Connection, query: &str) -> Vec<T> {
    let mut statement = database.prepare(query).unwrap();
    let rows = statement.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

fn new_conversation(bench: &Bench) -> String {
    let result = bench.run(&JSON).result();
    result["conversation_id"].as_str().unwrap().into()
}

fn resume(bench: &Bench, id: &str) -> Child {
    bench.start(&[&JSON[..], &["--conversation", id]].concat())
}

#[test]
fn the_schema_has_the_fingerprint_by_which_readers_know_it() {
    let bench = Bench::new();
    let id = new_conversation(&bench);
    let database = open(&bench, &format!("conversations/{id}.db"));
    let statements: Vec<String> = column(
        &database,
        "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY type, name",
    );
    let version: Vec<u32> = column(&database, "PRAGMA user_version");
    let digest = Sha256::digest(format!("{}\n{}\n", statements.join("\n"), version[0]));
    let fingerprint: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(
        fingerprint,
        "1ca98426f561fe73223c8620a238405030fdb3014444d970e1300a6009f72f43"
    );
}

#[test]
fn processes_on_one_conversation_take_turns() {
    let bench = Bench::new();
    let id = new_conversation(&bench);
    let children: Vec<_> = (0..20).map(|_| resume(&bench, &id)).collect();
    let mut turns = Vec::new();
    for child in children {
        turns.push(finish(child).result()["num_turns"].as_u64().unwrap());
    }
    turns.sort_unstable();
    assert_eq!(turns, Vec::from_iter(2..=21));

    let database = open(&bench, &format!("conversations/{id}.db"));
    let indexes: Vec<u32> = column(&database, "SELECT idx FROM steps ORDER BY idx");
    assert_eq!(indexes, Vec::from_iter(0..indexes.len() as u32));
    let prompts: Vec<u32> = column(&database, "SELECT count(*) FROM steps WHERE step_type = 14");
    assert_eq!(prompts, [21]);
}

#[test]
fn parallel_first_starts_each_get_a_summary() {
    let bench = Bench::new();
    let children: Vec<_> = (0..30).map(|_| bench.start(&JSON)).collect();
    let mut ids = Vec::new();
    for child in children {
        let result = finish(child).result();
        ids.push(result["conversation_id"].as_str().unwrap().to_owned());
    }
    ids.sort();
    let summaries = open(&bench, "conversation_summaries.db");
    let query = "SELECT conversation_id FROM conversation_summaries ORDER BY conversation_id";
    assert_eq!(column::<String>(&summaries, query), ids);
}

#[test]
fn a_conversation_that_was_killed_in_a_turn_is_whole_and_goes_on() {
    let bench = Bench::script(
        "[[step]]\ntimes = 1\nmodel = [{ hang = true }]\n[[step]]\nmodel = [{ say = 'Back.' }]",
    );
    let mut child = bench.start(&EVENTS);
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let prompted = lines
        .map(Result::unwrap)
        .find(|line| line.contains("user_input"));
    child.kill().unwrap();
    child.wait().unwrap();

    let event: serde_json::Value = serde_json::from_str(&prompted.unwrap()).unwrap();
    let id = event["step_update"]["conversation_id"].as_str().unwrap();
    let result = finish(resume(&bench, id)).result();
    assert_eq!(result["conversation_id"], id);
    assert_eq!(result["response"], "Back.\n");
    let database = open(&bench, &format!("conversations/{id}.db"));
    let prompts: Vec<u32> = column(&database, "SELECT count(*) FROM steps WHERE step_type = 14");
    assert_eq!(prompts, [2]);
}
