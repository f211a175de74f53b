"""Processes for stalltop to look at. Each method returns once its process is at work."""

# A test stops its workloads; this only bounds those of a test run that was killed.
LIFETIME_S = 300


class Workloads:
    """Every method takes user=UID. A process has pid, output(), signal(), wait() and stop()."""

    def __init__(self, machine):
        self._machine = machine
        self._processes = []

    def start(self, *argv, **how):
        """Any command. This alone does not wait."""
        self._processes.append(self._machine.start(argv, **how))
        return self._processes[-1]

    def _ready(self, program, *args, **how):
        process = self.start(*self._machine.yielding, self._machine.program(program), *args, **how)
        self._machine.wait_for(lambda: "ready" in process.output(), f"{program} to be ready")
        return process

    def burn(self, *names, **how):
        """A process with one spinning thread per name. The first name is the process's."""
        return self._ready("burn", "-r", LIFETIME_S, *names, **how)

    def kernel(self, name, size="16K", **how):
        """One of the loops that `kernels list` names."""
        return self._ready("kernels", name, size, LIFETIME_S, **how)

    def incident(self, kind, **how):
        """One of the loads of tests/workloads/incidents.c. Its processes are named `kind`."""
        return self._ready("incidents", kind, LIFETIME_S, **how)

    def sharing(self, kind, layout, *place, **how):
        """Two workers of tests/workloads/sharing.c, which are named `sharing`."""
        return self._ready("sharing", kind, layout, LIFETIME_S, *place, **how)

    def workers(self, model, *options, **how):
        """Work divided among threads or processes, with the options of workloads/workers.c."""
        return self._ready("workers", *options, model, LIFETIME_S, **how)

    def crowd(self, processes, threads_each, busy, **how):
        return self._ready("crowd", processes, threads_each, busy, **how)

    def tasks(self, pattern, *args, **how):
        """One of the patterns of tests/workloads/tasks.c."""
        return self._ready("tasks", pattern, *args, **how)

    def close(self):
        for process in self._processes:
            process.stop()
