"""Time fisher-grader and its peers side by side, and check their marks. Needs Linux and pip.

python3 benchmarks/run.py                    everything: about twenty minutes on two cores
python3 benchmarks/run.py commands large     only those parts
"""

import argparse
import platform
import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path

from classes import ROOT
from machine import median_of
from ours import Figures, Ours
from peers import CORES, PEERS, STACK
from questions import Student

PARTS = ("peers", "commands", "large")
LARGE_CLASS = 2000


def against_peers(
    ours: Ours, environments: Path, work: Path, students: list[Student], names: list[str]
) -> None:
    """We run before, between and after the peers, so that a drift in the machine's speed favours no one."""
    peers = {name: PEERS[name](environments, work) for name in names}
    one = students[1]
    cold = {name: median_of(partial(peer.time, [one]), 3) for name, peer in peers.items()}
    cold["fisher-grader"] = median_of(partial(ours.cold_check, one))

    classes = {}
    six, course = [ours.six_questions(students)], [ours.whole_course(students)]
    for name, peer in peers.items():
        classes[name] = peer.time(students)
        six.append(ours.six_questions(students))
        course.append(ours.whole_course(students))
    classes["fisher-grader"] = statistics.median(six)
    classes["fisher-grader, on the whole course"] = statistics.median(course)

    for title, figures in ((f"A class of {len(students)}", classes), ("One notebook, from cold", cold)):
        table(title, figures, best_peer=min(figures[name] for name in peers))


def table(title: str, figures: Figures, best_peer: float = 0) -> None:
    print(f"\n| {title} | Time |{' Against the fastest peer |' if best_peer else ''}")
    print("| --- " * (3 if best_peer else 2) + "|")
    for name, seconds in figures.items():
        time = f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
        print(f"| {name} | {time} |{f' {best_peer / seconds:.1f}× |' if best_peer else ''}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument(
        "--notebooks", type=int, default=200, help="the size of the class that the peers grade"
    )
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    parts = options.parts or PARTS
    if not set(parts) <= set(PARTS) or options.notebooks < 2:
        parser.error(f"the parts are {', '.join(PARTS)}, and a class has at least 2 notebooks")

    environments = ROOT / "benchmarks/.environments"
    work = Path(tempfile.mkdtemp(prefix="benchmark-"))  # It is kept, with its logs, if a run fails.
    ours = Ours(environments, work, "fisher-grader", [*STACK, "nbclient"])
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}")
    if "peers" in parts:
        against_peers(
            ours, environments, work, [Student(number) for number in range(options.notebooks)], options.peers
        )
    if "commands" in parts:
        table("Command", ours.commands() | ours.watch() | ours.python())
    if "large" in parts:
        figures, memory_mb = ours.large_class([Student(number) for number in range(LARGE_CLASS)])
        table(f"A class of {LARGE_CLASS:,}", figures)
        print(f"| Peak memory of all processes together | {memory_mb:.0f} MB |")
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
