"""Takes `end_turn` for success. It fails `agy-conform audit -- python3 examples/acp/careless.py {prompt}`."""

import sys

from connection import ask

turn = ask(sys.argv[1])
sys.stdout.buffer.write("".join(turn.chunks()).encode())
sys.exit(0 if turn.stop_reason == "end_turn" else 1)
