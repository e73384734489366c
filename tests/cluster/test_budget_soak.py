"""Random work in four namespaces that share a budget. SOAK_STEPS sets how much.

The test keeps its own books, from watches and from what it has done. Every workload's pod takes
one CPU. Services and Jobs are in different namespaces, as within one they compete as in any quota.
"""

import os
import random
import re
import time
from collections import Counter

import pytest

from resource_policy.api import names
from resource_policy.api.quantity import parse_amounts
from tests.lab import objects
from tests.lab.api import path
from tests.lab.budgets import CPU, Watch, cpus, refusal, retry_now, used
from tests.lab.kubelet import mark_ready
from tests.lab.processes import eventually

STEPS = int(os.environ.get("SOAK_STEPS", "100"))
SEED = int(os.environ.get("SOAK_SEED", "1"))
STORAGE, GI = "requests.storage", 2**30
TOTAL = {CPU: 20, STORAGE: 40 * GI}
RESERVED, MAX, HOLD = 4, 9, 120


class Soak:
    def __init__(self, lab):
        self.lab, self.api, self.rng = lab, lab.api, random.Random(SEED)
        self.team = [lab.namespace(team="ml") for _ in range(4)]
        self.services, self.batch = self.team[:2], self.team[2:]
        self.pods, self.peak, self.tally = {}, 0, Counter()
        self.claims, self.wanted = {}, {}
        self.level = Counter()
        """By namespace and workload, the most pods that it has had and still wants."""
        self.gone = []
        """The bare pods that were deleted: when, where, and their CPUs."""
        self.up, self.number = True, 0
        self.operator = lab.start(gate=True)
        members = [
            {"names": [self.team[0]], "reserved": {CPU: RESERVED}},
            {"names": [self.team[3]], "max": {CPU: MAX}},
        ]
        lab.budget(TOTAL, members=members)

    def see(self, pod, exists):
        metadata = pod["metadata"]
        if (home := metadata["namespace"]) not in self.team:
            return
        key, app = (home, metadata["name"]), metadata.get("labels", {}).get("app")
        pods = dict(self.pods)  # The main thread reads it meanwhile.
        if exists and pod["status"]["phase"] != "Succeeded" and "deletionTimestamp" not in metadata:
            pods[key] = app, int(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"])
        else:
            pods.pop(key, None)
        self.pods, self.peak = pods, max(self.peak, sum(cpu for _, cpu in pods.values()))
        self.level[home, app] = max(self.level[home, app], self.count(home, app))

    def named(self, home, app):
        return sorted(n for (h, n), (a, _) in self.pods.items() if (h, a) == (home, app))

    def count(self, home, app):
        return len(self.named(home, app))

    def takes(self, key):
        """At most: with every room that may still be held or reserved."""
        found = {home: used(self.api, home, key) for home in self.team}
        if key != CPU:
            return found, found
        held = Counter()
        for (home, _), (_, cpu) in self.pods.items():
            held[home] += cpu
        found = {home: max(found[home], held[home]) for home in found}  # A recount can miss a pod.
        for (home, app), wanted in self.wanted.items():
            held[home] += max(0, min(self.level[home, app], wanted) - self.count(home, app))
        for when, home, cpu in self.gone:
            held[home] += cpu * (time.monotonic() - when < HOLD + 1)
        most = {home: max(found[home], held[home]) if self.up else found[home] for home in found}
        return found, most | {self.team[0]: max(most[self.team[0]], RESERVED)}

    def fits(self, home, key, amount):
        own, most = self.takes(key)
        others = sum(n for name, n in most.items() if name != home)
        capped = key == CPU and home == self.team[3] and own[home] + amount > MAX
        return not capped and own[home] + amount + others <= TOTAL[key]

    def ask(self, manifest, key, amount):
        home = manifest["metadata"]["namespace"]
        fitted = self.fits(home, key, amount)
        words = refusal(self.api, manifest)
        if words and fitted and not re.search(rf"requested: \S*{key}=", words):
            # The server charged it together with a controller's request, and refused both.
            self.tally["refused for another request"] += 1
            words = refusal(self.api, manifest)
        # A controller can take the room in between.
        assert not (words and fitted and self.fits(home, key, amount)), self.state(home)
        self.tally["refused" if words else "admitted", self.up] += 1
        return not words

    def settle(self, home, pods, app=None):
        """Until its services have that many pods, all running."""
        patience = time.monotonic() + 3

        def arrived():
            mark_ready(self.api, home)
            retry_now(self.api, home)
            if time.monotonic() > patience:
                self.have_it_counted_again()
            found = sum(self.count(home, name) for name in ([app] if app else ("web", "db")))
            assert found >= pods, self.state(home)
            return True

        eventually(arrived, timeout=20, interval=0.02)

    def have_it_counted_again(self):
        """Any quota stays charged for a pod whose creation failed, until a pod there ends."""
        for home in self.team:
            if used(self.api, home) > sum(n for (h, _), (_, n) in self.pods.items() if h == home):
                self.tally["recounts"] += 1
                self.api.create(objects.pod(home, name := self.name("empty"), cpus(0)))
                self.succeed(home, name)

    def state(self, home):
        """For the message of a failure."""
        said = [entry for entry in self.operator.logs() if entry.get("namespace") == home]
        counts = Counter((name, app) for (name, _), (app, _) in self.pods.items())
        return f"{home}: has {counts}, wants {self.wanted}, takes {self.takes(CPU)}; {said[-2:]}"

    def name(self, prefix):
        self.number += 1
        return f"{prefix}-{self.number}"

    def apply(self, home, app, replicas):
        kind = "Deployment" if app == "web" else "StatefulSet"
        manifest = objects.workload(kind, home, app, cpus(1), replicas=replicas)
        manifest["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0
        self.api.apply(manifest)
        self.wanted[home, app] = replicas

    def scale(self):
        home, app = self.rng.choice(self.services), self.rng.choice(["web", "db"])
        replicas = self.rng.randint(0, 5)
        self.apply(home, app, replicas)

        def scaled():
            mark_ready(self.api, home)
            retry_now(self.api, home)
            count = self.count(home, app)
            done = count == replicas or (count < replicas and not self.fits(home, CPU, 1))
            assert done, self.state(home)
            return True

        eventually(scaled, timeout=20, interval=0.02)
        self.level[home, app] = min(self.level[home, app], replicas)

    def roll_out(self):
        """With no surge, so that each old pod's room is up for grabs."""
        home = self.rng.choice(self.services)
        old, before = set(self.named(home, "web")), self.count(home, "web") + self.count(home, "db")
        if not old or len(old) < self.wanted[home, "web"]:
            return
        strategy = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "100%"}}
        template = {"metadata": {"annotations": {"version": self.name("v")}}}
        change = {"spec": {"template": template, "strategy": strategy}}
        self.api.patch("deployments", home, "web", change)
        eventually(lambda: mark_ready(self.api, home) or old.isdisjoint(self.named(home, "web")))
        self.comes_back(home, before)

    def drain(self):
        home = self.rng.choice(self.services)
        running = [*self.named(home, "web"), *self.named(home, "db")]
        uids = {self.api.get("pods", home, name)["metadata"]["uid"] for name in running}
        for name in running:
            self.api.raw("DELETE", path("pods", home, name), {"gracePeriodSeconds": 0})
        eventually(
            lambda: uids.isdisjoint(p["metadata"]["uid"] for p in self.api.list("pods", home))
        )
        self.comes_back(home, len(running))

    def comes_back(self, home, pods):
        for _ in range(2):
            self.bare_pod(1)
        if self.peak <= TOTAL[CPU] and self.up:
            self.settle(home, pods)
            self.tally["came back"] += pods

    def bare_pod(self, cpu=None):
        home, cpu = self.rng.choice(self.batch), cpu or self.rng.randint(1, 6)
        name = self.name("bare")
        if self.ask(objects.pod(home, name, cpus(cpu)), CPU, cpu):
            eventually(lambda: (home, name) in self.pods, interval=0.005)

    def end_bare_pods(self):
        home = self.rng.choice(self.batch)
        for name in self.named(home, None):
            if self.rng.random() < 0.03:
                self.gone.append((time.monotonic(), home, self.pods[home, name][1]))
                self.api.delete("pods", home, name)
            else:
                self.succeed(home, name)
        eventually(lambda: not self.named(home, None), interval=0.005)

    def succeed(self, home, name):
        self.api.patch("pods", home, f"{name}/status", {"status": {"phase": "Succeeded"}})

    def queue_job(self):
        home, name = self.rng.choice(self.batch), self.name("job")
        if sum(app.startswith("job") for _, app in self.wanted) < 6:
            self.api.create(objects.workload("Job", home, name, cpus(1)))
            self.wanted[home, name] = 1

    def end_job(self):
        if not (jobs := sorted(key for key in self.wanted if key[1].startswith("job"))):
            return
        home, name = self.rng.choice(jobs)
        if (pods := self.named(home, name)) and self.rng.random() < 0.2:
            self.succeed(home, pods[0])
            eventually(lambda: "completionTime" in self.api.get("jobs", home, name)["status"])
        self.api.delete("jobs", home, name)
        eventually(lambda: not self.named(home, name), interval=0.005)
        del self.wanted[home, name]

    def claim(self):
        home, name, size = self.rng.choice(self.team), self.name("data"), self.rng.randint(1, 15)
        if self.ask(objects.claim(home, name, f"{size}Gi"), STORAGE, size * GI):
            self.claims[home, name] = size * GI
            self.tally["storage over"] += sum(self.claims.values()) > TOTAL[STORAGE]

    def drop_claim(self):
        if self.claims:
            home, name = key = self.rng.choice(sorted(self.claims))
            self.api.patch("persistentvolumeclaims", home, name, {"metadata": {"finalizers": None}})
            self.api.delete("persistentvolumeclaims", home, name)
            del self.claims[key]

    def step(self):
        weights = {
            self.scale: 4,
            self.roll_out: 1,
            self.drain: 2,
            self.queue_job: 2,
            self.end_job: 2,
            self.bare_pod: 4,
            self.end_bare_pods: 4,
            self.claim: 2,
            self.drop_claim: 1,
        }
        (action,) = self.rng.choices(list(weights), list(weights.values()))
        self.tally[action.__name__] += 1
        action()

    def stop_or_start(self):
        if self.up:
            self.operator.process.kill()
        else:
            self.operator = self.lab.start(gate=True).wait_for_gate()
        self.up = not self.up

    def converge(self):
        """With less to run, all of it runs, and the total holds again."""
        for home, app in [key for key in self.wanted if key[1].startswith("job")]:
            self.api.delete("jobs", home, app)
        for home in self.batch:
            for name in self.named(home, None):
                self.succeed(home, name)
        self.operator.process.kill()  # It forgets the room of bare pods.
        self.lab.start(gate=True).wait_for_gate()
        for home in self.services:
            for app in ("web", "db"):
                self.apply(home, app, 4)
        for home in self.services:
            for app in ("web", "db"):
                self.settle(home, 4, app)

        def only_those_run():
            for home in self.services:
                mark_ready(self.api, home)
                retry_now(self.api, home)
            assert sum(cpu for _, cpu in self.pods.values()) == 16, self.state(self.team[0])
            self.have_it_counted_again()
            charged = {home: used(self.api, home) for home in self.team}
            assert sum(charged.values()) <= 16, charged  # A recount can miss a pod.
            return True

        eventually(only_those_run, interval=0.5)
        assert refusal(self.api, objects.pod(self.team[2], "too-large", cpus(5)))
        eventually(lambda: not refusal(self.api, objects.pod(self.team[2], "last", cpus(4))), 5)
        for home in self.team:
            quota = self.api.get("resourcequotas", home, names.QUOTA)
            assert parse_amounts(quota["spec"]["hard"])[STORAGE] == TOTAL[STORAGE] * 1000


@pytest.mark.parametrize("kills", [False, True], ids=["steady", "killed"])
def test_random_work_keeps_to_the_total_and_gets_what_fits(lab, kills):
    soak = Soak(lab)
    with Watch(lab.api, "pods", soak.see):
        for _ in range(STEPS):
            if kills and soak.rng.random() < (0.03 if soak.up else 0.1):
                soak.stop_or_start()
                soak.peak = TOTAL[CPU] + 1  # Held room is lost, and the total may have been passed.
            soak.step()
            assert kills or (soak.peak <= TOTAL[CPU] and not soak.tally["storage over"])
        print(soak.tally)
        assert soak.tally["refused", True] and soak.tally["admitted", not kills]
        soak.converge()
