"""Reads the turn's updates too. It passes `agy-conform audit -- python3 examples/acp/careful.py {prompt}`."""

import sys

from connection import AcpError, Turn, ask

WARNING: str = "\n⚠ "


def answer_of(turn: Turn) -> str:
    if turn.stop_reason != "end_turn":
        raise AcpError(f"the turn stopped as {turn.stop_reason}")
    chunks = turn.chunks()
    # Before 1.5.13 a retry warns too, but then the answer follows.
    if chunks and chunks[-1].startswith(WARNING):
        raise AcpError(chunks[-1].removeprefix(WARNING))
    # A call that was denied, or blocked by a hook, is work that was not done.
    calls = [update for update in turn.updates if update["sessionUpdate"] == "tool_call_update"]
    if calls and calls[-1]["status"] == "failed":
        raise AcpError(f"the last tool failed: {calls[-1]['title']}")
    answer = "".join(chunk for chunk in chunks if not chunk.startswith(WARNING))
    if not answer.strip():
        raise AcpError("there is no answer")
    return answer


try:
    sys.stdout.buffer.write(answer_of(ask(sys.argv[1])).encode())
except AcpError as error:
    sys.exit(f"error: {error}")
