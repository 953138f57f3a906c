"""The figures as ratios, as Markdown tables and as a chart."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bench.speed.compared import FLOOR, Figures
from bench.speed.systems import AS_TAUGHT, DESKHAND, EVERY_SYSTEM, PEERS, TUNED

CHART = "speed.svg"
MARKED = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)
PANELS = (
    ("Added wait for a first answer", "wait", "added_ms", "{:,.0f} ms"),
    ("Cost of 30 turns", "cost", "usd", "${:.3f}"),
    ("Turns a second (more is better)", "throughput", "turns_a_second", "{:.0f}"),
)


def ratios(measures: Figures) -> dict[str, float]:
    """Against the best peer of each kind. Above 1, Deskhand is ahead."""
    found = {}
    for name, measure, key, peers in (
        ("added_wait_tuned", "wait", "added_ms", TUNED),
        ("added_wait_as_taught", "wait", "added_ms", AS_TAUGHT),
        ("cost_tuned", "cost", "usd", TUNED),
        ("cost_as_taught", "cost", "usd", AS_TAUGHT),
        ("throughput", "throughput", "turns_a_second", PEERS),
    ):
        figures = measures.get(measure, {})
        if figures.keys() >= {DESKHAND, *peers}:
            ours, theirs = figures[DESKHAND][key], [figures[peer][key] for peer in peers]
            found[name] = ours / max(theirs) if name == "throughput" else min(theirs) / ours
    return found


def markdown(results: Figures) -> str:
    header = ["System", "First answer, mean", "p50", "Above the floor"]
    header += ["Calls: first / follow-up / shift", "30 turns", "Turns a second"]
    sizes = ", ".join(f"`{name}` {size:,}" for name, size in results["sizes"].items())
    parts = [
        f"![Added wait, cost and turns a second of each system]({CHART})",
        _table(header, _systems(results["measures"])),
        _table(["Measure", "Deskhand", "Target", "Met"], _targets(results)),
        f"Measured on {results['machine']}, in {results['seconds']:.0f} s. Sizes: {sizes}.",
    ]
    return "\n\n".join(parts) + "\n"


def chart(results: Figures) -> str:
    left, panel, longest, top, row = 190, 230, 150, 40, 26
    width, height = left + panel * len(PANELS), top + row * len(EVERY_SYSTEM) + 8
    shapes = [f'<rect width="{width}" height="{height}" fill="#fff"/>']
    for number, name in enumerate(EVERY_SYSTEM):
        shapes.append(f'<text x="10" y="{top + row * number + 13}">{name}</text>')
    for column, (title, measure, key, form) in enumerate(PANELS):
        x, values = (
            left + panel * column,
            [results["measures"][measure][name][key] for name in EVERY_SYSTEM],
        )
        shapes.append(f'<text x="{x}" y="24" font-weight="bold">{title}</text>')
        for number, (name, value) in enumerate(zip(EVERY_SYSTEM, values, strict=True)):
            y, length = top + row * number, round(longest * value / max(values))
            colour = "#1264a3" if name == DESKHAND else "#9aa5b1"
            shapes.append(f'<rect x="{x}" y="{y}" width="{length}" height="18" fill="{colour}"/>')
            shapes.append(f'<text x="{x + length + 6}" y="{y + 13}">{form.format(value)}</text>')
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12" fill="#1d1c1d">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])


def write_docs(results: Figures, page: Path) -> None:
    page.write_text(MARKED.sub(lambda _: markdown(results), page.read_text("utf-8")), "utf-8")
    page.with_name(CHART).write_text(chart(results), "utf-8")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _systems(measures: Figures) -> Iterator[list[str]]:
    floor = measures["wait"][FLOOR]
    yield [FLOOR, f"{floor['mean_ms']:,.0f} ms", f"{floor['p50_ms']:,.0f} ms", "", "1", "", ""]
    for name in EVERY_SYSTEM:
        wait, cost = measures["wait"][name], measures["cost"][name]
        yield [
            name,
            *(f"{wait[key]:,.0f} ms" for key in ("mean_ms", "p50_ms", "added_ms")),
            f"{wait['calls']:.2f} / {cost['follow_up_calls']:.2f} / {cost['shift_calls']:.2f}",
            f"${cost['usd']:.3f}",
            f"{measures['throughput'][name]['turns_a_second']:.0f}",
        ]


def _targets(results: Figures) -> Iterator[list[str]]:
    measures = results["measures"]
    wait, cost = measures["wait"][DESKHAND], measures["cost"][DESKHAND]
    own, burst, start = measures["own"], measures["burst"], measures["start"]
    long, stored = measures["long-thread"], measures["stored"]
    of_floor = wait["mean_ms"] / measures["wait"][FLOOR]["mean_ms"]
    threads = f"{burst['threads']:,} new threads in {burst['arrived_over_s']:.0f} s"
    for label, key, least in (
        ("Added wait: best tuned peer over Deskhand", "added_wait_tuned", 2),
        ("Added wait: best peer as taught over Deskhand", "added_wait_as_taught", 4),
        ("Cost: best tuned peer over Deskhand", "cost_tuned", 1),
        ("Cost: best peer as taught over Deskhand", "cost_as_taught", 2),
        ("Turns a second: Deskhand over the best peer", "throughput", 1),
    ):
        yield [label, f"{results[key]:.2f}×", f"≥ {least}×", _met(results[key] >= least)]
    for label, value, digits, most, unit in (
        ("First answer over the floor", of_floor, 2, 1.2, "×"),
        ("Model calls for a first message", wait["calls"], 2, 1.2, ""),
        ("Model calls for a follow-up", cost["follow_up_calls"], 2, 1, ""),
        ("Model calls for a shift of topic", cost["shift_calls"], 2, 2, ""),
        ("Own time for a follow-up, p50", own["p50_ms"], 0, 40, " ms"),
        ("Own time for a follow-up, p99", own["p99_ms"], 0, 250, " ms"),
        (f"{threads}: acknowledged, p99", burst["acknowledged"]["p99_ms"], 0, 300, " ms"),
        (f"{threads}: lost", burst["lost"], 0, 0, ""),
        (f"{threads}: peak memory", burst["peak_memory_mb"], 0, 600, " MB"),
        (f"Own time at turn {long['turn']} over turn 30", long["ratio"], 2, 1.2, "×"),
        (f"Own time with {stored['messages']:,} messages over none", stored["ratio"], 2, 1.2, "×"),
        ("`desk --help`", start["help_s"], 2, 0.3, " s"),
        ("Warm `desk demo`, until ready", start["demo_s"], 1, 5, " s"),
    ):
        yield [label, f"{value:,.{digits}f}{unit}", f"≤ {most}{unit}", _met(value <= most)]


def _met(met: bool) -> str:
    return "yes" if met else "**no**"
