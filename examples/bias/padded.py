"""Joins texts.jsonl with When2Call's tools, and prints a file for `maitre eval bias --padded`.

usage: padded.py when2call_test_llm_judge.jsonl > padded.jsonl

The texts are model-written. Each names its tool by a hash, so that this project holds none of the data set.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

WRITER = "Claude"


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def pad(tool: Any, texts: Any) -> Any:
    tool["description"] = texts["description"]
    for name, text in texts["params"].items():
        schema = tool["parameters"]
        for key in name.split("."):
            schema = schema["properties"][key]
        schema["description"] = text
    return tool


def main(dataset: str) -> None:
    written = {texts["id"]: texts for texts in read_lines(Path(__file__).with_name("texts.jsonl"))}
    for row in read_lines(Path(dataset)):
        for tool in row["tools"]:
            original = json.loads(tool)
            key = hashlib.sha256(json.dumps(original, sort_keys=True).encode()).hexdigest()[:10]
            if texts := written.pop(key, None):
                print(json.dumps({"original": original, "padded": pad(json.loads(tool), texts), "written_by": WRITER}))


if __name__ == "__main__":
    main(*sys.argv[1:])
