"""How a job and its worker talk: three pipes, which are the worker's standard streams when it starts.

- The lifeline (0) brings the assignment as one line of JSON. When it closes, for whatever reason, the page is killed.
- The text pipe (1) takes all that the page prints. Being a pipe, it stops a flood at the write.
- The message pipe (2) takes lines of JSON. Each is announced by a MARK in the text, which keeps the two in order.
"""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from lessonkit.model import Fact, Outcome, Output, Run, Step

MARK = b"\x00\xff\xfelessonkit\xfe\xff\x00"
BLOCK_NAME = re.compile(r"<block (\d+)>")
TEXT_LIMIT = 1_000_000  # bytes that one block may print
IMAGE_LIMIT = 50_000_000


def encode(record: Any) -> bytes:
    """By `json`, which unlike msgspec takes lone surrogates."""
    return json.dumps(record, default=lambda part: sorted(part) if isinstance(part, set) else vars(part)).encode()


def decode[T](content: bytes, kind: type[T]) -> T:
    return msgspec.convert(json.loads(content), kind)


@dataclass
class Assignment:
    steps: list[Step]
    folder: str
    memory: int  # bytes
    checkpoints: bool
    asks_times: bool  # whether the author's code mentions the time of a file


@dataclass
class Message:
    kind: str  # "ready", "output", "clear", "frame", "outcome", "checkpoint", "restart", "done" or "exit"
    output: Output | None = None
    outcome: Outcome | None = None
    run: Run | None = None  # what the page relied on, without its outcomes
    facts: list[Fact] = field(default_factory=list)  # at "ready": what was relied on before the page began
    number: int | None = None  # a checkpoint's size, or an exit status
    too_big: bool = False


class Channel:
    """The worker's end. It keeps its own copies of the pipes, so a page may do as it likes with its streams."""

    def __init__(self) -> None:
        self.text, self.messages = os.dup(1), os.dup(2)

    def send(self, message: Message) -> None:
        line = memoryview(encode(message) + b"\n")
        os.write(self.text, MARK)
        while line:
            line = line[os.write(self.messages, line) :]

    def close(self) -> None:
        os.close(self.text)
        os.close(self.messages)
