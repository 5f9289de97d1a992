"""A Ray cluster of two nodes on loopback, with usage reporting and the dashboard off."""

import os
import secrets
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tools.harness.process import LOOPBACK, child

NODES = 2
# For the cluster and its drivers, before they import Ray.
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this keeps Ray on loopback under Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(),
}


def module_folder() -> Path:
    """Where the build leaves the Python package."""
    return Path(os.environ["SANDUR_BUILD"], "python")


@dataclass(frozen=True)
class RayCluster:
    address: str
    pid: int

    def processes(self) -> dict[int, str]:
        """The title of each of its processes."""
        found: dict[int, str] = {}
        pending = [self.pid]
        for pid in pending:
            with suppress(OSError):
                found[pid] = Path(f"/proc/{pid}/cmdline").read_text()
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    pending += map(int, children.read_text().split())
        return found

    def busy_workers(self) -> list[int]:
        return [pid for pid, title in self.processes().items() if "ray::sandur_task" in title]


@contextmanager
def ray_cluster(cpus_per_node: int) -> Iterator[RayCluster]:
    search_path = os.pathsep.join(map(str, [module_folder(), Path(__file__).resolve().parents[2]]))
    command = [sys.executable, "-m", __name__, str(cpus_per_node)]
    with child(command, {**ENVIRONMENT, "PYTHONPATH": search_path}) as cluster:
        yield RayCluster(cluster.wait_for_output(r"Listening on (\S+)\n")[1], cluster.process.pid)


def main() -> None:
    # Without this file in its home, a head asks the clouds' metadata servers where it is.
    Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ["HOME"] = os.environ["RAY_TMPDIR"] = os.getcwd()
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for _ in range(NODES):
        cluster.add_node(
            num_cpus=int(sys.argv[1]),
            num_gpus=0,
            node_ip_address=LOOPBACK,
            include_dashboard=False,
            object_store_memory=256 * 2**20,
        )
    print(f"Listening on {cluster.address}", flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
