"""The steps that use a workspace: workspace.py annotate|audit|train WORKSPACE PIPELINE ARGUMENT...

A step runs with no shell, so it cannot test for a file. And Ctrl+C would end its whole workflow.
"""

import os
import signal
import sys
import threading
from pathlib import Path

from spacy_wsd.cli import main


def stop_on_enter() -> None:
    if os.read(sys.stdin.fileno(), 1024):
        signal.raise_signal(signal.SIGINT)


def command(step: str, workspace: str, output: str, *arguments: str) -> list[str]:
    """The arguments for `spacy-wsd`. `output` is the pipeline's folder."""
    is_new = not Path(workspace).exists()
    if step == "annotate":
        return ["teach", workspace, *arguments, "-o", output]
    if step == "audit" and is_new:
        return ["teach", workspace, *arguments, "--audit", output]
    if step == "audit":
        print(f"Resuming {workspace}, with its own pipeline. For a new audit, set --vars.audit.")
        return ["teach", workspace]
    if is_new:
        return ["train", *arguments, "-o", output]
    print(f"Training from {workspace} alone. `annotate` adds notes, senses and cues to it.")
    return ["train", workspace, "-o", output]


if __name__ == "__main__":
    sys.argv[1:] = command(*sys.argv[1:])
    if sys.argv[1] == "teach":
        print("When the expert is done, press Enter here to go on to the next step.", flush=True)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=stop_on_enter, daemon=True).start()
    main()
