"""Connecting to a cluster with the user's own credentials, and showing how far a command is."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from resource_policy.cli.render.terminal import say
from resource_policy.kube.client.credentials import Credentials
from resource_policy.kube.client.requests import Client
from resource_policy.kube.load.cluster import Cluster

_ITEMS_A_LINE = 25


@contextmanager
def connect(credentials: Credentials, timeout: float) -> Iterator[Cluster]:
    """Progress goes to stderr: a spinner on a terminal, else a line now and then."""
    client = Client(credentials, timeout, patient=True)
    client.headers()  # Before the spinner, as a plugin may prompt.
    columns = (SpinnerColumn(), TextColumn("{task.description}"), BarColumn())
    spinner = Progress(*columns, console=Console(stderr=True), transient=True)
    task, interactive = spinner.add_task("Connecting", total=None), sys.stderr.isatty()

    def progress(words: str, worth_a_line: bool) -> None:
        spinner.update(task, description=words)
        if worth_a_line and not interactive:
            say(words, error=True)

    def track(names: Sequence[str], words: str, noun: str = "namespaces") -> Iterator[str]:
        bar = spinner.add_task(words, total=len(names))
        for done, name in enumerate(names):
            line = f"{words}: {done:,} of {len(names):,} {noun}"
            spinner.update(bar, completed=done, description=line)
            if done and not (interactive or done % max(_ITEMS_A_LINE, len(names) // 20)):
                say(line, error=True)
            yield name

    with spinner if interactive else nullcontext():
        yield Cluster(client, progress, track)
