"""The example adapter, made to misbehave: python fake.py HOW [ROWS] [PID_FILE]

It misbehaves on tables of ROWS rows; 7+ means 7 or more, 0 every table, and -1 at hello.
"""

import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/adapters/adapter.py"))
HOSTILE = "<script>alert(1)</script> & [bold]\x1b[31m\x00\ud800\uffff ]]>"


def misbehave(how, reply):
    if how == "crash":
        sys.exit("out of cheese")
    if how == "hang":
        time.sleep(600)
    if how == "noise":
        print("Loading...")
    if how == "flood":
        while True:
            sys.stdout.write("x" * 2**20)
    if how == "chatter":
        sys.stderr.write("x" * 2**20)
    return {
        "other-id": {**reply, "id": -1},
        "error": {"id": reply.get("id"), "error": HOSTILE},
        "unsupported": {"id": reply.get("id"), "unsupported": "not today"},
        "cycle": {**reply, "tree": {"nodes": [{"split": SPLIT, "left": 0, "right": 0}]}},
        "no-tree": {"id": reply.get("id")},
    }.get(how, reply)


SPLIT = {"column": 0, "op": "<=", "threshold": 0.5}

if __name__ == "__main__":
    how, rows = sys.argv[1], int(sys.argv[2].rstrip("+"))
    sizes = range(rows, sys.maxsize if rows == 0 or "+" in sys.argv[2] else rows + 1)
    if sys.argv[3:]:
        child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
        with open(sys.argv[3], "a") as pids:
            print(os.getpid(), child.pid, file=pids)
    for line in sys.stdin:
        request = json.loads(line)
        reply = EXAMPLE["reply"](request)
        if (len(request["y"]) if "y" in request else -1) in sizes:
            reply = misbehave(how, reply)
        print(json.dumps(reply), flush=True)
