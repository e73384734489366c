"""A real Prometheus that holds days of made-up usage, loaded through its remote-write API."""

import struct
import time
from dataclasses import dataclass
from itertools import accumulate

import urllib3

from tests.lab import binaries
from tests.lab.processes import eventually, free_port

CPU, MEMORY = "container_cpu_usage_seconds_total", "container_memory_working_set_bytes"
MINUTE, HOUR, DAY, MIB = 60, 3600, 86400, 2**20
_BATCH = 50 * MINUTE  # Prometheus refuses what is an hour older than its newest sample.


@dataclass
class Series:
    labels: dict
    value: object
    """A number, or a function of how many seconds ago."""
    since: float = 9 * DAY
    until: float = 0
    counter: bool = False
    """Whether `value` is the rate of a counter."""

    def points(self, step):
        ages = range(int(self.since) // step * step, int(self.until) - 1, -step)
        values = map(self.value, ages) if callable(self.value) else [self.value] * len(ages)
        return ages, list(accumulate(v * step for v in values) if self.counter else values)


def series(metric, value, since=9 * DAY, until=0, **labels):
    return Series({"__name__": metric, **labels}, value, since, until, metric.endswith("_total"))


def used(namespace, pod, cores, mebibytes, since=9 * DAY, until=0, container="app", **labels):
    labels |= {"namespace": namespace, "pod": pod, "container": container}
    size = (lambda age: mebibytes(age) * MIB) if callable(mebibytes) else mebibytes * MIB
    return [
        series(CPU, cores, since, until, **labels),
        series(MEMORY, size, since, until, **labels),
    ]


def owner(namespace, kind, name, owner_kind, owner_name, since=9 * DAY, until=0):
    """As kube-state-metrics has it."""
    label = {"Pod": "pod", "ReplicaSet": "replicaset", "Job": "job_name"}[kind]
    labels = {label: name, "owner_kind": owner_kind, "owner_name": owner_name}
    return series(f"kube_{kind.lower()}_owner", 1, since, until, namespace=namespace, **labels)


class Store:
    def __init__(self, cluster, every, *flags, step=2 * MINUTE):
        port = free_port()
        self.url, folder = f"http://127.0.0.1:{port}", cluster.folder / f"history-{port}"
        folder.mkdir()
        (folder / "config.yaml").touch()
        self.process = cluster.spawn(
            folder.name,
            binaries.prometheus(),
            f"--config.file={folder}/config.yaml",
            f"--storage.tsdb.path={folder}/data",
            "--storage.tsdb.retention.time=1y",
            # Cutting a block for every two hours would take longer than the loading.
            "--storage.tsdb.min-block-duration=2d",
            "--web.enable-remote-write-receiver",
            f"--web.listen-address=127.0.0.1:{port}",
            *flags,
        )
        eventually(lambda: "ready to receive" in self.process.output())
        load(f"{self.url}/api/v1/write", every, step)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()

    def queries(self):
        lines = urllib3.request("GET", f"{self.url}/metrics").data.decode().splitlines()
        counted = "prometheus_http_requests_total{"
        return sum(int(n.split()[-1]) for n in lines if n.startswith(counted) and "/query" in n)


def load(url, every, step):
    now, batches, stamps = int(time.time()), {}, {}
    for one in every:
        pairs = sorted(one.labels.items())
        labels = b"".join(
            _field(1, _field(1, k.encode()) + _field(2, v.encode())) for k, v in pairs
        )
        samples = {}
        for age, value in zip(*one.points(step), strict=True):
            stamp = stamps.get(age) or stamps.setdefault(age, _varint((now - age) * 1000))
            # A Sample of 16 bytes: a double, and a time that takes 6.
            samples.setdefault(age // _BATCH, []).append(
                struct.pack("<3sdc6s", b"\x12\x10\x09", value, b"\x10", stamp)
            )
        for batch, own in samples.items():
            batches.setdefault(batch, []).append(_field(1, labels + b"".join(own)))
    for batch in sorted(batches, reverse=True):
        data = b"".join(batches.pop(batch))
        # Snappy, as one literal.
        body = _varint(len(data)) + struct.pack("<BI", 63 << 2, len(data) - 1) + data
        response = urllib3.request("POST", url, body=body, headers={"Content-Encoding": "snappy"})
        assert response.status == 204, response.data


def _field(number, data):
    return bytes([number << 3 | 2]) + _varint(len(data)) + data


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
