//! The engine under a front that, unlike print mode, approves calls and goes on after a cancellation.

use serde_json::{Value, json};
use std::time::Duration;
use tempfile::TempDir;

use super::*;
use crate::abort::Abort;
use crate::clock::{Cancellation, Clock};
use crate::conversation::{Content, Conversation, Step};
use crate::home::Home;
use crate::mcp::Hub;
use crate::model::ScriptedModel;
use crate::permission::{Action, Policy, Request};
use crate::release::Release;
use crate::tools::{McpServers, Toolbox};

#[derive(Default)]
struct TestFront {
    approves: bool,
    /// Cancels the turn as soon as it sees text.
    cancels_at_text: bool,
    cancellation: Option<Cancellation>,
    asked: Vec<Request>,
}

impl Front for TestFront {
    fn cancellation(&mut self) -> Cancellation {
        self.cancellation
            .insert(Cancellation::for_this_thread())
            .clone()
    }

    fn show(&mut self, step: &Step, _: &str) {
        if self.cancels_at_text && matches!(step.content, Content::Reply(_)) {
            self.cancellation.as_ref().unwrap().cancel();
        }
    }

    fn approves(&mut self, request: &Request) -> bool {
        self.asked.push(request.clone());
        self.approves
    }

    fn show_waiting(&mut self, _: usize, _: Option<Duration>) {}
}

/// A throw-away folder, and the services that its agents share.
struct Fixture {
    root: TempDir,
    clock: Clock,
    model: ScriptedModel,
    hub: Hub,
}

impl Fixture {
    fn playing(replies: Value) -> Self {
        let root = TempDir::new().unwrap();
        let model =
            ScriptedModel::new(serde_json::from_value(replies).unwrap(), root.path().into());
        Self {
            root,
            clock: Clock::new(false),
            model,
            hub: Hub::default(),
        }
    }

    fn agent(&self, resumed: Option<String>) -> Agent {
        let home = Home::locate(self.root.path().join("gemini"), "");
        let conversation = Conversation::open(&home, resumed).unwrap();
        let toolbox = Toolbox {
            release: Release::default(),
            home,
            folder: self.root.path().into(),
            schema: None,
            selection: None,
        };
        Agent::new(conversation, toolbox, Policy::default())
    }

    fn turn(&self, agent: &mut Agent, front: &mut TestFront) -> TurnOutcome {
        let services = Services {
            clock: &self.clock,
            model: &self.model,
            servers: McpServers::of(&self.hub),
        };
        agent.run_turn("hi", None, services, front)
    }
}

#[rstest::rstest]
fn the_front_decides_what_the_rules_leave_open(#[values(true, false)] approves: bool) {
    let fixture = Fixture::playing(json!([{"write": "a.txt", "content": "made"}]));
    let file = fixture.root.path().join("a.txt");
    let mut front = TestFront {
        approves,
        ..TestFront::default()
    };
    let outcome = fixture.turn(&mut fixture.agent(None), &mut front);
    assert_eq!(front.asked, [Request::write_file(&file)]);
    assert_eq!(file.exists(), approves);
    assert_eq!(
        matches!(outcome.stop, Some(Stop::Denied(Action::WriteFile))),
        !approves
    );
}

#[test]
fn a_cancellation_ends_one_turn_only() {
    let fixture = Fixture::playing(json!([{"say": "Well", "then": "hang"}, {"say": "Again"}]));
    let mut agent = fixture.agent(None);
    let mut front = TestFront {
        cancels_at_text: true,
        ..TestFront::default()
    };
    let cancelled = fixture.turn(&mut agent, &mut front);
    assert!(
        matches!(cancelled.stop, Some(Stop::Aborted(Abort::Cancelled))),
        "{cancelled:?}"
    );

    front.cancels_at_text = false;
    let next = fixture.turn(&mut agent, &mut front);
    assert!(next.stop.is_none(), "{next:?}");
    assert_eq!(next.response, "Again\n");
}

#[test]
fn agents_on_one_model_keep_their_own_place_in_its_script() {
    let fixture = Fixture::playing(json!([{"say": "1"}, {"say": "2"}, {"say": "3"}]));
    let mut agents = [fixture.agent(None), fixture.agent(None)];
    let answers = [0, 0, 1, 0, 1].map(|which| {
        fixture
            .turn(&mut agents[which], &mut TestFront::default())
            .response
    });
    assert_eq!(answers, ["1\n", "2\n", "1\n", "3\n", "2\n"]);
}

#[test]
fn the_stored_log_gives_the_same_request_again() {
    let fixture = Fixture::playing(json!([
        {"say": "Cut", "then": "max-tokens"},
        {"write": "a.txt", "content": "사과"},
        {"call": "no_such_tool"},
        {"ask": "Go on?"},
        {"read": "a.txt"},
        {"echo": "result"},
    ]));
    let mut first = fixture.agent(None);
    let outcome = fixture.turn(
        &mut first,
        &mut TestFront {
            approves: true,
            ..TestFront::default()
        },
    );
    assert_eq!(outcome.response, "Cut\n사과\n");

    let mut resumed = fixture.agent(Some(first.conversation().id.clone()));
    resumed.conversation.load_history().unwrap();
    let contents = &first.conversation().request.body()["contents"];
    // The prompt, the complaint, four calls with their responses, and the answer.
    assert_eq!(contents.as_array().unwrap().len(), 11);
    assert_eq!(&resumed.conversation().request.body()["contents"], contents);
}
