"""Whether stalltop names the cause of an incident, and leaves its twin and look-alikes alone."""
import collections

import loads
from common import table
from known_causes import CAUSES, INCIDENTS, LIMITS, LOOK_ALIKES, ORIGINS
from watching import CPU, MEMORY, VERDICT_WITHIN_S, History, Watcher, seconds, selected, target

INTERVAL_S = 2
RIGHT_SHARE, LARGE_LOSS = 0.9, 0.5
# An incident that loses less than this on the machine at hand has tested nothing.
LEAST_LOSS = 0.15
ALL_CLEAR, OTHER, NONE, HEALTHY = "ok or cpu?", "other", "none", "healthy"

Result = collections.namedtuple("Result", "case loss answers")


def watch(load):
    """The load's row in each refresh of a new stalltop, and the cost of its work meanwhile."""
    with load() as running:
        with Watcher() as watcher:
            history = History(running.name, watcher.started,
                              [watcher.next() for _ in range(VERDICT_WITHIN_S // INTERVAL_S)])
        cost = running.finish()
    if not history.median("cpu_pct"):
        raise SystemExit(f"stalltop shows no busy program named {running.name}")
    return [refresh.row(running.name) for refresh in history.refreshes], cost


def verdict_of(row):
    verdict = row.get("verdict")
    named = {MEMORY: "memory", CPU: ALL_CLEAR, "ok": ALL_CLEAR, None: NONE, "unclear": NONE}
    return named.get(verdict, verdict if verdict in CAUSES else OTHER)


def answer_to(case, row):
    """A limit stands beside the verdict, so it is the answer only where a limit is the cause."""
    return case.cause in LIMITS and row.get("limited_by") or verdict_of(row)


def accusation(rows, true_limit):
    """The first cause that any refresh names, or else what the last one says."""
    said = [each for row in rows for each in (row.get("limited_by"), verdict_of(row))]
    return next((each for each in said if each in CAUSES and each != true_limit), said[-1])


def describe(rows):
    """The refreshes in order, without repeats."""
    texts = [" + ".join(filter(None, (row.get("verdict") or NONE, row.get("limited_by"))))
             for row in rows]
    return ", then ".join(text for text, last in zip(texts, [None, *texts]) if text != last)


def seconds_to_cause(result):
    """The end of the first interval from which every answer is right."""
    return next((INTERVAL_S * (first + 1) for first in range(len(result.answers))
                 if set(result.answers[first:]) == {result.case.cause}), None)


def is_right(result):
    return result.answers[-1] == result.case.cause


def is_cleared_wrongly(result):
    return result.loss >= LARGE_LOSS and ALL_CLEAR in result.answers


def mark(text, is_good):
    return text if is_good else f"**{text}**"


def incidents(cases, healthy):
    row = table("Incident", "In", "Cause", "Loss", "stalltop says", "Right after", "Of its twin")
    for case in cases:
        with loads.kept_servers:
            (rows, cost), (twin_rows, twin_cost) = watch(case.load), watch(case.twin)
        # A limit adds no CPU time to the work. It makes the work wait.
        loss = 1 - (twin_cost.elapsed_s / cost.elapsed_s if case.cause in LIMITS
                    else twin_cost.cpu_s / cost.cpu_s)
        result = Result(case, loss, [answer_to(case, each) for each in rows])
        said = healthy[f"{case.name}'s twin"] = accusation(twin_rows, case.twin_limit)
        row(case.name + " (held out)" * case.held_out, case.origin, case.cause,
            mark(f"{100 * loss:.0f}%", loss >= LEAST_LOSS),
            mark(describe(rows), is_right(result) and not is_cleared_wrongly(result)),
            seconds(seconds_to_cause(result)), mark(describe(twin_rows), said not in CAUSES))
        yield result


def look_alikes(cases, healthy):
    row = table("Look-alike", "Resembles", "stalltop says")
    for case in cases:
        rows, _ = watch(case.load)
        said = healthy[case.name] = accusation(rows, case.true_limit)
        row(case.name + " (held out)" * case.held_out, case.resembles,
            mark(describe(rows), said not in CAUSES))


def confusion(results, healthy):
    counts = collections.Counter((result.case.cause, result.answers[-1]) for result in results)
    counts.update((HEALTHY, said) for said in healthy.values())
    answers = [*CAUSES, ALL_CLEAR, OTHER, NONE]
    row = table("Truth, and stalltop's answer", *answers)
    for truth in *CAUSES, HEALTHY:
        row(truth, *(counts[truth, answer] or "" for answer in answers))


def right_of(results):
    return f"{sum(map(is_right, results))} of {len(results)}"


def groups(results):
    table("Right: held out", "The others", *(f"In a {origin}" for origin in ORIGINS))(
        *(right_of([each for each in results if each.case.held_out == is_held])
          for is_held in (True, False)),
        *(right_of([each for each in results if each.case.origin == origin]) for origin in ORIGINS))


def targets(results, healthy):
    row = table("Target", "Result", "Exceptions", "")

    def report(name, text, total, exceptions, allowed_share=0):
        row(text, f"{total - len(exceptions)} of {total}", ", ".join(exceptions),
            target(name, len(exceptions) <= round(allowed_share * total, 6)))

    def names(condition):
        return [result.case.name for result in results if condition(result)]

    report("right causes", f"{RIGHT_SHARE:.0%} get the right cause within {VERDICT_WITHIN_S} s",
           len(results), names(lambda result: not is_right(result)), 1 - RIGHT_SHARE)
    report("no accusation", "No twin or look-alike is accused", len(healthy),
           [name for name, said in healthy.items() if said in CAUSES])
    report("no false all-clear", "None that loses half of its time gets `ok` or `cpu?`",
           len(names(lambda result: result.loss >= LARGE_LOSS)), names(is_cleared_wrongly))
    if weak := names(lambda result: result.loss < LEAST_LOSS):
        print(f"\nThese lost under {LEAST_LOSS:.0%} here, but still count: {', '.join(weak)}")


def main():
    results, healthy = [], {}
    if cases := [case for case in INCIDENTS if selected(case.name)]:
        results = list(incidents(cases, healthy))
    if cases := [case for case in LOOK_ALIKES if selected(case.name)]:
        look_alikes(cases, healthy)
    if healthy:
        confusion(results, healthy)
        groups(results)
        targets(results, healthy)
