"""Loads, looks up and changes customers, on every engine that can, taking turns in one run."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bench import report
from bench.engines import DuckDb, Engine, SandurEngine, Step, start_engines
from bench.story import PATIENCE_SECONDS, Record, Records, Story, Workload

# How many times faster than the fastest peer Sandur aims to be.
TARGETS = {
    Workload(Step.UPDATE): 10,
    Workload(Step.DELETE): 10,
    Workload(Step.UPDATE, on_sparks_table=True): 5,
    Workload(Step.DELETE, on_sparks_table=True): 5,
    Workload(Step.UPDATE_ALL): 4,
    Workload(Step.DELETE_ON_READ): 3,
    Workload(Step.LOAD): 1.3,
    Workload(Step.LOOKUP): 5,
}
MOST_OVER_FLOOR = 1.5
MOST_OVER_SIZE = 1.1


def print_workload(workload: Workload, records: dict[Engine, Record]) -> None:
    report.table(
        f"{str(workload)[0].upper()}{str(workload)[1:]}:",
        ["Engine", "Format", "ms", "runs", "floor ms", "peak MiB", "MiB written", "codec"],
        (
            [
                *(engine.name, engine.format, report.milliseconds(record.seconds)),
                *(str(len(record.seconds)), report.milliseconds(record.floor_seconds)),
                *map(report.mebibytes, (record.peak_bytes, median(record.bytes_written))),
                ", ".join(sorted(record.codecs)),
            ]
            for engine, record in records.items()
        ),
    )


def peers_in(records: dict[Engine, Record]) -> dict[Engine, Record]:
    return {e: record for e, record in records.items() if not isinstance(e, SandurEngine)}


def print_targets(records: Records, ours: list[Engine]) -> None:
    def speed(workload: Workload, target: float) -> list[str]:
        times = {engine: median(record.seconds) for engine, record in records[workload].items()}
        best = min(peers_in(records[workload]), key=times.__getitem__)
        ratios = (report.at_least(times[best] / times[engine], target) for engine in ours)
        return [f"{workload}: {target}x the fastest", f"{best.name} ({best.format})", *ratios]

    def floor(workload: Workload) -> list[str]:
        ratios = (
            median(record.seconds) / median(record.floor_seconds)
            for record in map(records[workload].__getitem__, ours)
        )
        cells = (report.at_most(ratio, MOST_OVER_FLOOR) for ratio in ratios)
        return [f"{workload}: within {MOST_OVER_FLOOR}x the floor", "", *cells]

    def size(load: Record) -> str:
        peers = peers_in(records[Workload(Step.LOAD)]).values()
        least = min(median(peer.bytes_written) for peer in peers if peer.codecs == load.codecs)
        return report.at_most(median(load.bytes_written) / least, MOST_OVER_SIZE)

    sizes = [size(records[Workload(Step.LOAD)][engine]) for engine in ours]
    report.table(
        "Targets, against peers on any format. The peers are warm, so judge warm Sandur.",
        ["Target", "Peer", *(f"{engine.name} ({engine.format})" for engine in ours)],
        [
            *(speed(workload, target) for workload, target in TARGETS.items()),
            *(floor(Workload(step)) for step in (Step.UPDATE, Step.DELETE)),
            [f"load: within {MOST_OVER_SIZE}x the size", "smallest at that codec", *sizes],
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench customer", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sandur-bench-")))
        engines = [*start_engines(root, stack), DuckDb(root / "duckdb")]
        Story(engines, max(options.rows // 20, 100), 1, root).on_own_tables()  # A warm-up.
        story = Story(engines, options.rows, options.rounds, root)
        story.on_own_tables()
        story.on_sparks_tables()

    peers = ["pyspark", "pyiceberg", "deltalake", "pysail", "duckdb"]
    report.heading(f"{options.rows:,} customers", peers)
    print(
        "Times are the median (least-most) after a warm-up. An engine that took over\n"
        f"{PATIENCE_SECONDS} s ran once. Only Sandur fsyncs. Cold times include start and exit.\n"
        "The floor is the time to copy and fsync the files that the statement replaced.\n"
        "Every answer was right, and so was every row after the copy-on-write changes."
    )
    for workload, records in story.records.items():
        print_workload(workload, records)
    print_targets(story.records, [e for e in engines if isinstance(e, SandurEngine)])


if __name__ == "__main__":
    main()
