"""Running stalltop and reading what it prints."""
import json

from .wait import wait_for

INTERVAL_S = 0.4


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


class Report(dict):
    """One refresh of `--format json`."""

    @classmethod
    def parse(cls, line):
        return cls(json.loads(line, parse_constant=_refuse))

    def find(self, **wanted):
        """The rows that have the given values, as in find(name="burn")."""
        return [row for row in self["rows"]
                if all(key in row and row[key] == value for key, value in wanted.items())]

    def row(self, **wanted):
        rows = self.find(**wanted)
        assert len(rows) == 1, f"{len(rows)} rows have {wanted}: {self}"
        return rows[0]

    def column(self, key):
        return [row[key] for row in self["rows"]]


class Stream:
    """A stalltop that goes on printing JSON while a test changes the world."""

    def __init__(self, process, patience_s):
        self.process = process
        self._patience_s = patience_s
        self._taken = 0

    def _lines(self):
        return self.process.output().split("\n")[:-1]

    def next(self):
        wait_for(lambda: len(self._lines()) > self._taken, "a refresh", self._patience_s)
        self._taken += 1
        return Report.parse(self._lines()[self._taken - 1])

    def until(self, condition):
        """The first report, of those not yet taken, that meets the condition."""
        seen = []

        def met():
            seen.append(self.next())
            return condition(seen[-1])

        wait_for(met, lambda: f"another report than {seen[-1]!s:.2000}", self._patience_s)
        return seen[-1]


class Stalltop:
    """Every method takes user=UID, env={...} and under=[a command that execs its arguments]."""

    def __init__(self, machine, interval_s=INTERVAL_S):
        self.machine = machine
        self.path = machine.program("stalltop")
        # What `auto` chooses depends on whatever else the machine is doing.
        self._batch = ["-b", "-d", interval_s, "--engine", "task"]
        self._streams = []

    def run(self, *args, under=(), **how):
        """Gives returncode, stdout and stderr, whatever they are."""
        return self.machine.run([*under, self.path, *args], **how)

    def output(self, *args, under=(), **how):
        """The standard output of a run that must succeed."""
        return self.machine.output([*under, self.path, *args], **how)

    def batch(self, *args, refreshes=1, **how):
        """The output of `-b -n REFRESHES` at a short interval, which a -d in args overrides."""
        return self.output(*self._batch, "-n", refreshes, *args, **how)

    def reports(self, *args, refreshes, **how):
        text = self.batch("--format", "json", *args, refreshes=refreshes, **how)
        return [Report.parse(line) for line in text.split("\n")[:-1]]

    def report(self, *args, **how):
        (report,) = self.reports(*args, refreshes=1, **how)
        return report

    def stream(self, *args, under=(), **how):
        argv = [*under, self.path, *self._batch, "--format", "json", *args]
        self._streams.append(Stream(self.machine.start(argv, **how), self.machine.patience_s))
        return self._streams[-1]

    def close(self):
        for stream in self._streams:
            stream.process.stop()
