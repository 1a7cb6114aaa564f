"""Processor time for each notebook of a class, by the process that spends it.

    python benchmarks/shares.py [STUDENTS]

Run it where fisher-grader is installed. The command and the server are the serial part: one of each serves
any number of cores. Start-up is left out: the clocks are read a quarter of the way in, and near the end.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import classes
import psutil
from questions import Student

SERIAL = ("the command", "the server")


def processor_seconds(command: psutil.Process) -> Counter[str]:
    seconds: Counter[str] = Counter()

    def add(process: psutil.Process, role: str, of_children: str) -> None:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds[role] += times.user + times.system
            seconds[of_children] += times.children_user + times.children_system

    add(command, "the command", "judging workers")
    for child in command.children():
        if "fisher_grader.execution.server" not in child.cmdline():
            add(child, "judging workers", "judging workers")
            continue
        add(child, "the server", "students' processes")
        for forker in child.children():
            add(forker, "forkers", "students' processes")
    return seconds


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        submissions = classes.six_questions(folder / "class", [Student(number) for number in range(size)])
        arguments = [
            submissions,
            "--out",
            folder / "out",
            "--assignment",
            classes.ROOT / "benchmarks/assignment",
        ]
        readings = []
        with subprocess.Popen(
            [sys.executable, "-m", "fisher_grader", "grade", *arguments], stdout=subprocess.DEVNULL
        ) as run:
            for goal in (size // 4, size - 10):
                while (done := len(list(folder.glob("out/results/*.json")))) < goal and run.poll() is None:
                    time.sleep(0.03)
                readings.append((done, processor_seconds(psutil.Process(run.pid))))
    (first, before), (last, after) = readings
    each_ms = {role: 1000 * (after[role] - before[role]) / (last - first) for role in after}
    for role, ms in each_ms.items():
        print(f"{role:20} {ms:6.1f} ms")
    total, slowest = sum(each_ms.values()), max(each_ms[role] for role in SERIAL)
    print(f"{'in all':20} {total:6.1f} ms, of which {sum(map(each_ms.get, SERIAL)) / total:.0%} is serial")
    print(f"With cores to spare, the limit is {1000 / slowest:.0f} notebooks a second.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
