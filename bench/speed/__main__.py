"""Measure Deskhand's speed and cost, beside two agent frameworks and alone."""

import argparse
import asyncio
import gc
import json
import os
import platform
import signal
import sys
import tempfile
import time
from pathlib import Path

from bench.speed import alone, compared, report, systems, workload
from bench.speed.compared import Figures

# Each measure, its usual size, and what that counts.
MEASURES = {
    "wait": (compared.wait, 165, "first messages"),
    "cost": (compared.cost, 5, "conversations"),
    "throughput": (compared.throughput, 400, "turns"),
    "own": (alone.own, 300, "follow-ups"),
    "burst": (alone.burst, 1000, "threads"),
    "long-thread": (alone.long_thread, 300, "turns"),
    "stored": (alone.stored, 1_000_000, "messages"),
    "start": (alone.start, 3, "runs"),
}


async def measure(data: Path, sizes: dict[str, int], names: tuple[str, ...]) -> Figures:
    began = time.monotonic()
    # As for Ctrl-C, so that Postgres and the systems are stopped.
    asyncio.get_running_loop().add_signal_handler(
        signal.SIGTERM, signal.raise_signal, signal.SIGINT
    )
    results: Figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        print("Reading the documents. The first run also embeds them.", file=sys.stderr)
        async with systems.prepared(data, Path(scratch), names) as bench:
            for name, size in sizes.items():
                take, _, unit = MEASURES[name]
                print(
                    f"[{time.monotonic() - began:3.0f} s] {name}: {size:,} {unit}", file=sys.stderr
                )
                # This process is also the local Slack. Collecting what earlier measures left
                # behind would stall it, and the stall would count against the system.
                gc.collect()
                gc.freeze()
                results[name] = await take(bench, size)
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return {
        **report.ratios(results),
        "measures": results,
        "sizes": sizes,
        "machine": f"{machine}, Python {platform.python_version()}",
        "seconds": time.monotonic() - began,
    }


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.speed", description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder that holds {', '.join(workload.SETS)}")
    parser.add_argument("--only", choices=MEASURES, help="take one measure, and print it as JSON")
    parser.add_argument("--size", type=int, help="with --only: how many messages, turns or runs")
    parser.add_argument("--no-peers", action="store_true", help="with --only: run Deskhand alone")
    parser.add_argument("--docs", action="store_true", help="put the results in docs/speed.md")
    given = parser.parse_args()
    if missing := [name for name in workload.SETS if not (given.data / name).is_dir()]:
        parser.error(f"{given.data} lacks {', '.join(missing)}. docs/speed.md describes them.")
    if given.docs if given.only else given.size is not None or given.no_peers:
        parser.error("--size and --no-peers need --only, and --docs needs the whole run.")
    if given.size is not None and given.size < (10 if given.only == "stored" else 2):
        parser.error("--size is too small to measure anything.")
    compares = given.only in (None, "wait", "cost", "throughput") and not given.no_peers
    if compares and not systems.PEERS_PYTHON.exists():
        parser.error("the peers are not installed. Run this through `make bench`.")
    return given


def main() -> None:
    given = arguments()
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    systems.OUT.mkdir(exist_ok=True)
    sizes = {name: size for name, (_, size, _) in MEASURES.items()}
    if given.only:
        sizes = {given.only: given.size or sizes[given.only]}
    names = (systems.DESKHAND,) if given.no_peers else systems.EVERY_SYSTEM
    try:
        results = asyncio.run(measure(given.data.resolve(), sizes, names))
    except* systems.Failed as failures:
        sys.exit("\n".join(map(str, failures.exceptions)))
    text = json.dumps(results, indent=2)
    if given.only:
        print(text)
        return
    (systems.OUT / "results.json").write_text(text)
    (systems.OUT / "results.md").write_text(report.markdown(results), "utf-8")
    (systems.OUT / report.CHART).write_text(report.chart(results), "utf-8")
    if given.docs:
        report.write_docs(results, systems.ROOT / "docs" / "speed.md")
    print(report.markdown(results))


if __name__ == "__main__":
    main()
