"""Runs CLIPS programs, and gives each expression's result and the CPU time spent inside the engine."""

import json
import sys
import time
from pathlib import Path

import clips


def run(program):
    engine = clips.Environment()
    for construct in program["build"]:
        engine.build(construct)
    engine.reset()
    outcomes = []
    for expression in program["eval"]:
        started = time.process_time()
        result = engine.eval(expression)
        outcomes.append({"seconds": time.process_time() - started, "result": result})
    return outcomes


programs = json.loads(Path(sys.argv[1]).read_text())
json.dump([run(program) for program in programs], sys.stdout, default=str)
