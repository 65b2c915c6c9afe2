#!/usr/bin/env python3
"""usage: tests/bench/chart.py <docs/reference/performance.md >docs/reference/performance.svg

Draws the first table of the page: our median time and the peer's, for each row that takes under 100 ms.
"""
import html
import itertools
import sys
from typing import Iterable, Iterator, NamedTuple

WIDTH, LABELS, ROW, BAR, TOP = 860, 400, 36, 13, 34
LONGEST_MS = 100
OURS, PEER = "#1f6feb", "#8b949e"


class Race(NamedTuple):
    work: str
    peer: str
    ours_ms: float
    peer_ms: float


def read_races(lines: Iterable[str]) -> Iterator[Race]:
    table = itertools.takewhile(lambda line: line.startswith("|"),
                                itertools.dropwhile(lambda line: not line.startswith("|---"), lines))
    for line in itertools.islice(table, 1, None):
        work, peer, ours, theirs = (cell.strip().replace("`", "") for cell in line.split("|")[1:5])
        yield Race(work, peer, float(ours.split()[0]), float(theirs.split()[0]))


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{html.escape(content)}</text>'


def bar(y: int, length: float, colour: str, label: str) -> str:
    return (f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
            + text(LABELS + length + 6, y + BAR - 2, label))


def main() -> None:
    races = [race for race in read_races(sys.stdin) if race.ours_ms < LONGEST_MS]
    scale = (WIDTH - LABELS - 170) / max(max(race.ours_ms, race.peer_ms) for race in races)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{TOP + ROW * len(races)}" '
          'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>')
    print(text(LABELS, 20, "From the call to the exit; shorter is better"))
    for y, race in zip(itertools.count(TOP, ROW), races):
        print(text(LABELS - 8, y + BAR + 4, race.work, "end"))
        print(bar(y, race.ours_ms * scale, OURS, "agent-runc"))
        print(bar(y + BAR + 1, race.peer_ms * scale, PEER, race.peer))
    print("</svg>")


if __name__ == "__main__":
    main()
