"""A small wrapper of agy that passes the audit: python wrapper.py PROMPT [SECONDS]"""

import json
import subprocess
import sys
from tempfile import TemporaryFile


class AgyError(Exception):
    """agy gave no whole answer."""


def ask(prompt: str, seconds: int = 600) -> str:
    command = ["agy", f"--print={prompt}", "--output-format=json", f"--print-timeout={seconds}s"]
    # Files, since a child of agy can keep a pipe open after agy has gone.
    with TemporaryFile("w+", encoding="utf-8") as out, TemporaryFile("w+", encoding="utf-8") as err:
        try:
            # --print-timeout does not cover start-up or exit, so there is a timer of our own as well.
            done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, timeout=seconds * 2)
        except subprocess.TimeoutExpired as expired:
            raise AgyError("agy hung") from expired
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read(), err.read().strip()
    if done.returncode != 0 or "print timeout after" in stderr:
        raise AgyError(stderr or f"agy exited with {done.returncode}")
    result = json.loads(stdout)
    if result["status"] != "SUCCESS" or result.get("denied_actions") or not result["response"].strip():
        raise AgyError(stderr or "agy gave no answer")
    return str(result["response"]).strip()


if __name__ == "__main__":
    try:
        print(json.dumps({"ok": True, "text": ask(sys.argv[1], *map(int, sys.argv[2:]))}))
    except AgyError as error:
        print(json.dumps({"ok": False, "error": str(error)}))
