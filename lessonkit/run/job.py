"""One run of one page, followed from the build's side: its outcomes, its time limit and its end."""

import signal
import socket
import threading
import time
from collections.abc import Callable

from lessonkit.common.dependencies import World
from lessonkit.common.protocol import Assignment, Message
from lessonkit.model import Error, Outcome, Page, Run
from lessonkit.run.checkpoints import Checkpoint
from lessonkit.run.launcher import Connection
from lessonkit.run.preloading import needs_of
from lessonkit.run.settings import Settings
from lessonkit.run.transcript import Transcript, without_builders_paths


class Job:
    def __init__(self, page: Page, settings: Settings, world: World) -> None:
        self.page, self.settings, self.needs = page, settings, needs_of(page, settings.root)
        # Until it has finished, its modules are all that it is known to rely on. It may be stuck in one of them.
        self.run = Run(facts=[world.fact("code", str(path)) for path in self.needs.local])
        self.started: float | None = None  # when the page's own code began
        self.cancelled = False
        self.over = threading.Event()
        self._connection: Connection | None = None
        self._step_began: float | None = None
        self._stopped_because: str | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if self._connection:
            self._connection.hang_up()

    def check_the_time(self) -> None:
        if self._step_began and time.monotonic() - self._step_began > self.settings.timeout:
            self._stop(f"timed out: still running after {self.settings.timeout:g} s (the `timeout` setting)")

    def follow(self, connection: Connection, keep: Callable[[Checkpoint], None] | None) -> bool:
        """Have the page run the steps that have no outcome yet. False if it must start again, with no preloading."""
        self._connection = connection
        if self.cancelled:
            connection.hang_up()
        page, run, settings = self.page, self.run, self.settings
        steps, folder = page.steps[len(run.outcomes) :], str((settings.root / page.path).parent)
        assignment = Assignment(steps, folder, settings.memory * 10**6, bool(keep), self.needs.asks_times)
        transcript, ending, since = Transcript(), "", 0.0
        last = Message("exit")
        for message in connection.converse(assignment):
            if isinstance(message, Message) and message.kind == "exit":
                last = message
                break
            if self._stopped_because or ending:
                continue
            match message:
                case bytes(item) | Message("output", output=item) if item:
                    transcript.add(item)
                case Message("ready"):
                    self.started = self._step_began = since = time.monotonic()
                    connection.preloading_relied_on += message.facts
                case Message("clear"):
                    transcript.clear(wait=bool(message.number))
                case Message("frame"):
                    transcript.begin_frame()
                case Message("outcome", outcome=Outcome() as outcome):
                    outcome.outputs = transcript.outputs()
                    run.outcomes.append(without_builders_paths(outcome, settings.root))
                    transcript, self._step_began = Transcript(), time.monotonic()
                case Message("checkpoint", run=Run() as so_far) if keep and connection.nursery:
                    server = socket.socket(fileno=socket.recv_fds(connection.nursery, 1, 1)[1][0])
                    so_far.outcomes, seconds, since = list(run.outcomes), time.monotonic() - since, time.monotonic()
                    done = page.steps[: len(run.outcomes)]
                    keep(Checkpoint(page.path, done, so_far, server, seconds, message.number))
                case Message("done" | "restart"):
                    ending, self._step_began = message.kind, None
                    if message.run:
                        run.facts, run.written, run.unseen = message.run.facts, message.run.written, message.run.unseen
            if transcript.excess:
                self._stop(transcript.excess)
        if not ending:
            printed = "" if transcript.excess else "".join(o.forms.get("text/plain", "") for o in transcript.outputs())
            self.fail(self._stopped_because or self._cause_of_death(last), printed + connection.last_words())
        connection.close()
        return ending != "restart"

    def fail(self, message: str, printed: str = "") -> None:
        """Blame the step that was running, or the last one if the page went wrong on its way out."""
        if last := "\n".join(line[:200] for line in printed.strip().splitlines()[-5:]):
            message += f"\nits last output was:\n{last}"
        outcome = without_builders_paths(Outcome(error=Error(message)), self.settings.root)
        self.run.outcomes[len(self.page.steps) - 1 :] = []
        self.run.outcomes.append(outcome)
        if self._connection:
            self._connection.hang_up()

    def _stop(self, reason: str) -> None:
        self._stopped_because = self._stopped_because or reason
        assert self._connection
        self._connection.hang_up()

    def _cause_of_death(self, ending: Message) -> str:
        if ending.too_big:
            return f"out of memory: the page used more than {self.settings.memory} MB (the `memory` setting)"
        if not self.started:
            return "the process for this page could not start"
        if ending.number is None:
            return "the process running this page was killed"
        how = f"exit status {ending.number}" if ending.number >= 0 else signal.strsignal(-ending.number)
        return f"the process running this page crashed ({how})"
