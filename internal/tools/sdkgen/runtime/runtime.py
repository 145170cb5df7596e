"""Calls go to one maitre process, which starts with the first of them and ends with the script."""

import atexit
import contextlib
import enum
import json
import os
import subprocess
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, Final, TypeVar

# maitre, and the arguments that give it the config and profile of these wrappers.
COMMAND: list[str] = ["maitre"]

T = TypeVar("T")


class ToolError(Exception):
    """The tool reported an error, or maitre refused the call."""

    def __init__(self, tool: str, message: str) -> None:
        super().__init__(f"{tool}: {message}")
        self.tool = tool


class Unset(enum.Enum):
    """The default of a parameter for which None is a value."""

    UNSET = "UNSET"


UNSET: Final = Unset.UNSET


def optional(value: T | None) -> T | Unset:
    """Leave an argument out if it is None."""
    return UNSET if value is None else value


def call(tool: str, arguments: Mapping[str, object] | None = None) -> Any:
    """Call a tool by its name in the menu. Give its structured result if there is one, else its text."""
    return _request("call", tool, arguments or {})


def typed_call(tool: str, arguments: Mapping[str, object] | None = None, _type: list[T] | None = None) -> T:
    """Like call, with the result type that the wrapper declares. _type is there because mypy wants T in a parameter."""
    result: T = call(tool, arguments)
    return result


def call_raw(tool: str, arguments: Mapping[str, object] | None = None) -> Any:
    """Give the whole result of tools/call, images included. A tool's own error is in it, as isError."""
    return _request("call_raw", tool, arguments or {})


@atexit.register
def close() -> None:
    """Stop maitre and its servers now. A later call starts them again."""
    with _lock:
        connection = _connections.pop(os.getpid(), None)
    if connection:
        connection.close()


class _Connection:
    def __init__(self) -> None:
        program = COMMAND[0] if os.path.exists(COMMAND[0]) else "maitre"
        try:
            self.process = subprocess.Popen([program, *COMMAND[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise RuntimeError(f'cannot start maitre ({error}); put it on PATH, or run "maitre sdk" again') from error
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout
        self.lock = threading.Lock()  # covers what follows, and writing
        self.last_id = 0
        self.waiting: dict[int, Future[Any]] = {}
        self.ended = ""
        self.reader = threading.Thread(target=self.read_replies, daemon=True)
        self.reader.start()

    def ask(self, method: str, params: Mapping[str, object]) -> Any:
        reply: Future[Any] = Future()
        with self.lock:
            if self.ended:
                raise RuntimeError(self.ended)
            self.last_id += 1
            request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
            line = json.dumps(request, allow_nan=False).encode() + b"\n"
            self.waiting[self.last_id] = reply
            with contextlib.suppress(OSError, ValueError):  # the reader says why
                self.requests.write(line)
                self.requests.flush()
        return reply.result()

    def read_replies(self) -> None:
        why = ""
        try:
            for line in self.replies:
                reply = json.loads(line.decode(errors="replace"))
                self.waiting.pop(reply["id"]).set_result(reply)
        except (ValueError, KeyError, RecursionError) as error:
            why = f"cannot read a reply from maitre: {error!r}"
            self.process.terminate()
        self.replies.close()
        status = self.process.wait()
        with self.lock:
            self.ended = why or f"maitre stopped (status {status}); see its message on stderr"
            for unanswered in self.waiting.values():
                unanswered.set_exception(RuntimeError(self.ended))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.requests.close()
        self.reader.join()


_lock = threading.Lock()
_connections: dict[int, _Connection] = {}  # by process id: a forked child needs its own


def _request(method: str, tool: str, arguments: Mapping[str, object]) -> Any:
    with _lock:
        connection = _connections.get(os.getpid())
        if connection is None or connection.ended:
            connection = _connections[os.getpid()] = _Connection()
    given = {name: value for name, value in arguments.items() if value is not UNSET}
    reply = connection.ask(method, {"name": tool, "arguments": given})
    if "error" in reply:
        raise ToolError(tool, reply["error"]["message"])
    return reply["result"]
