//! One subagent, as the agent that started it sees it: idle, or at work on a thread of its own.
//!
//! That thread borrows the services of the parent's turn, so a subagent works only while that turn lasts.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Scope};
use std::time::Duration;

use super::agent::{Agent, Services};
use super::front::Front;
use super::inbox::Inbox;
use super::outcome::Stop;
use crate::abort::Abort;
use crate::clock::Cancellation;
use crate::conversation::Step;
use crate::permission::Request;

type Job = Box<dyn FnOnce(Services) + Send>;

/// Starts a job on a thread that ends before the turn returns.
pub(super) type Launcher<'a> = dyn Fn(Job) -> io::Result<()> + 'a;

pub(super) fn launcher<'scope>(
    scope: &'scope Scope<'scope, '_>,
    services: Services<'scope>,
) -> impl Fn(Job) -> io::Result<()> {
    move |job| {
        let started = thread::Builder::new().spawn_scoped(scope, move || job(services));
        started.map(drop).map_err(|error| {
            io::Error::other(format!("cannot start a thread for a subagent: {error}"))
        })
    }
}

/// What a subagent knows of the agent that started it.
pub(super) struct Parent {
    pub inbox: Inbox,
    /// Whether the subagent has sent it a message in its present turn.
    pub has_report: bool,
}

pub(super) struct Subagent {
    pub id: String,
    pub type_name: String,
    pub role: String,
    pub inbox: Inbox,
    /// When it was started, by the shared clock.
    pub since: f64,
    /// The failure of the model that ended its latest turn.
    pub error: Option<String>,
    /// `None` while it works.
    agent: Option<Box<Agent>>,
    work: Option<Work>,
}

struct Work {
    cancellation: Cancellation,
    ending: Receiver<Ending>,
    /// What has come through `ending`.
    ended: Option<Ending>,
}

/// Gives the agent back, with what stopped its turn.
type Ending = (Box<Agent>, Option<Stop>);

impl Subagent {
    pub fn new(agent: Agent, type_name: String, role: String, since: f64) -> Self {
        Self {
            id: agent.conversation.id.clone(),
            type_name,
            role,
            inbox: agent.inbox.clone(),
            since,
            error: None,
            agent: Some(Box::new(agent)),
            work: None,
        }
    }

    pub fn is_working(&self) -> bool {
        self.work.is_some()
    }

    /// Starts a turn, if it is idle and has a message.
    pub fn wake(&mut self, launch: &Launcher) -> io::Result<()> {
        let Some(mut agent) = self.agent.take_if(|_| self.inbox.has_message()) else {
            return Ok(());
        };
        self.error = None;
        let (send_cancellation, cancellation) = mpsc::channel();
        let (send_ending, ending) = mpsc::channel();
        launch(Box::new(move |services| {
            let mut front = Unattended(Cancellation::for_this_thread());
            let _ = send_cancellation.send(front.0.clone());
            let stop = agent.answer_parent(services, &mut front);
            let parent = agent.parent.as_ref().map(|parent| parent.inbox.clone());
            let _ = send_ending.send((agent, stop));
            if let Some(inbox) = parent {
                inbox.wake_reader();
            }
        }))?;
        self.work = Some(Work {
            cancellation: cancellation.recv().map_err(io::Error::other)?,
            ending,
            ended: None,
        });
        Ok(())
    }

    /// Whether its turn is over, and [`collect`](Self::collect) has yet to see that.
    pub fn has_ended(&mut self) -> bool {
        let Some(work) = &mut self.work else {
            return false;
        };
        work.ended = work.ended.take().or_else(|| work.ending.try_recv().ok());
        work.ended.is_some()
    }

    /// Makes it idle if its turn is over, and returns what stopped that turn.
    pub fn collect(&mut self) -> Option<Stop> {
        if !self.has_ended() {
            return None;
        }
        let (agent, stop) = self.work.take()?.ended?;
        self.agent = Some(agent);
        stop
    }

    /// Ends its turn and its background tasks, and waits for that. Returns what stopped the turn.
    pub fn interrupt(&mut self, services: Services) -> Option<Stop> {
        let work = self.work.take()?;
        work.cancellation.cancel();
        let (mut agent, stop) = work.ended.or_else(|| work.ending.recv().ok())?;
        agent.kill_tasks(services.clock);
        self.agent = Some(agent);
        stop
    }
}

impl Agent {
    /// A subagent's turn. If it sends no report, its parent gets its last answer.
    fn answer_parent(&mut self, services: Services, front: &mut Unattended) -> Option<Stop> {
        let message = self.inbox.take()?.text;
        let stop = self.run_turn(&message, None, services, front).stop;
        let parent = self.parent.as_mut()?;
        let has_report = std::mem::take(&mut parent.has_report);
        if !has_report && !matches!(stop, Some(Stop::Aborted(_) | Stop::ModelFailed(_))) {
            let id = &self.conversation.id;
            let answer = self.conversation.request.latest_answer();
            parent.inbox.post_about(
                id,
                &format!(
                    "Subagent {id} has gone idle. This was the subagent's most recent response: {answer}"
                ),
            );
        }
        stop
    }
}

/// Whether the fake itself could not go on in a subagent, which ends the whole run.
pub(super) fn is_fatal(stop: &Stop) -> bool {
    matches!(
        stop,
        Stop::Aborted(Abort::NotEmulated(_) | Abort::Machine(_))
    )
}

/// A subagent's steps are shown to nobody, and nobody approves its calls.
struct Unattended(Cancellation);

impl Front for Unattended {
    fn cancellation(&mut self) -> Cancellation {
        self.0.clone()
    }

    fn show(&mut self, _: &Step, _: &str) {}

    fn approves(&mut self, _: &Request) -> bool {
        false
    }

    fn show_waiting(&mut self, _: usize, _: Option<Duration>) {}
}
