"""One prompt to `agy acp`. It denies every permission request, and cancels after ACP_SECONDS (default 300)."""

import json
import os
import queue
import subprocess
import threading
import time
from dataclasses import dataclass, field
from typing import Any

Frame = dict[str, Any]

CANCEL_SECONDS: float = 2


class AcpError(Exception):
    pass


@dataclass
class Turn:
    stop_reason: str = ""
    updates: list[Frame] = field(default_factory=list)

    def chunks(self) -> list[str]:
        return [update["content"]["text"] for update in self.updates if update["sessionUpdate"] == "agent_message_chunk"]


class Connection:
    def __init__(self) -> None:
        self.agy: subprocess.Popen[bytes] = subprocess.Popen(
            ["agy", "acp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.lines: queue.Queue[bytes] = queue.Queue()
        self.deadline: float = time.monotonic() + float(os.environ.get("ACP_SECONDS", "300"))
        self.request_count: int = 0
        self.turn: Turn = Turn()
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        # A file object would keep Python from exiting while a child of agy holds the pipe.
        rest = b""
        while data := os.read(self.agy.stdout.fileno(), 1 << 16):
            *lines, rest = (rest + data).split(b"\n")
            for line in filter(None, lines):
                self.lines.put(line)
        self.lines.put(b"")

    def send(self, **frame: Any) -> None:
        self.agy.stdin.write(json.dumps({"jsonrpc": "2.0", **frame}).encode() + b"\n")
        self.agy.stdin.flush()

    def call(self, method: str, **params: Any) -> Frame:
        self.request_count += 1
        self.send(id=self.request_count, method=method, params=params)
        return self.await_reply()

    def await_reply(self) -> Frame:
        while line := self.lines.get(timeout=max(0, self.deadline - time.monotonic())):
            frame = json.loads(line)
            if frame.get("method") == "session/update":
                self.turn.updates.append(frame["params"]["update"])
            elif frame.get("method") == "session/request_permission":
                self.send(id=frame["id"], result={"outcome": {"outcome": "selected", "optionId": "deny"}})
            elif "error" in frame:
                raise AcpError(frame["error"]["message"])
            elif frame.get("id") == self.request_count:
                return frame["result"]
        raise AcpError("agy ended without a reply")

    def prompt(self, text: str) -> Turn:
        self.call("initialize", protocolVersion=1)
        session = self.call("session/new", cwd=os.getcwd(), mcpServers=[])["sessionId"]
        try:
            reply = self.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}])
        except queue.Empty:
            self.send(method="session/cancel", params={"sessionId": session})
            self.deadline = time.monotonic() + CANCEL_SECONDS
            reply = self.await_reply()
        self.turn.stop_reason = reply["stopReason"]
        return self.turn

    def close(self) -> None:
        try:
            self.agy.stdin.close()
            self.agy.wait(CANCEL_SECONDS)
        except (OSError, subprocess.TimeoutExpired):
            self.agy.kill()


def ask(text: str) -> Turn:
    connection = Connection()
    try:
        return connection.prompt(text)
    except (queue.Empty, OSError) as error:
        raise AcpError("agy does not answer") from error
    finally:
        connection.close()
