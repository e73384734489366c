"""`check --gitops` and `fix --gitops` on Flux's objects, with the real helm and kustomize."""

import base64
import os
import pty
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from resource_policy.files.sources.gitops.variables import Variables
from tests.commands import cli
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.operator import COMMAND
from tests.unit.cli.gitops import (
    CASES,
    POLICY,
    asks,
    changed_since,
    checked,
    deployment,
    manifest,
    memory,
    mended,
    not_followed,
    places,
    run,
    tree,
    write,
)

pytestmark = pytest.mark.usefixtures("repository")
PRODUCTION, STAGING = "clusters/production", "clusters/staging"
OURS = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
SEALED = "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]"


def sync(name, path, **spec):
    spec = {"path": path, "sourceRef": OURS} | spec
    return manifest(
        "kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec
    )


def release(name="web", chart=(), **spec):
    wanted = {"chart": "./charts/web", "sourceRef": OURS} | dict(chart)
    return manifest(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        name,
        "shop",
        spec={"chart": {"spec": wanted}} | spec,
    )


def source(kind, name, **spec):
    return manifest("source.toolkit.fluxcd.io/v1", kind, name, "shop", spec=spec)


def holder(kind, name, namespace="shop", **data):
    return manifest("v1", kind, name, namespace, data=data)


def app(*documents, **spec):
    write("cluster/apps.yaml", sync("apps", "./apps", **spec))
    write("apps/app.yaml", *documents)


def built(folder):
    return subprocess.run(
        ["kustomize", "build", folder], capture_output=True, check=True, text=True
    ).stdout


def test_two_clusters_that_need_the_same_get_it_in_their_bases(repository):
    repository("flux")
    before = {name: built(f"apps/{name}") for name in ("production", "staging")}
    assert places(PRODUCTION) == {
        "edge-proxy": "infrastructure/proxy.yaml:12",
        "web": "apps/production/web.yaml:6",
        "cache": "apps/base/cache-values.yaml:1",
        "worker": "apps/base/worker.yaml:12",
    }
    assert checked(PRODUCTION, STAGING)["summary"]["releases"] == {"judged": 6, "total": 6}
    assert mended(PRODUCTION, STAGING) == [
        "apps/base/cache-values.yaml",
        "apps/base/web.yaml",
        "apps/base/worker.yaml",
        "apps/production/web.yaml",
        "infrastructure/proxy.yaml",
    ]
    sizes = {"edge/edge-proxy": "64Mi", "shop/cache": "1Gi", "shop/worker": "200Mi"}
    assert memory(PRODUCTION, STAGING) == {
        f"{cluster}/{name}": (amount, amount)
        for cluster, web in ((PRODUCTION, "2Gi"), (STAGING, "300Mi"))
        for name, amount in (sizes | {"shop/web": web}).items()
    }
    assert (
        "memory: 64Mi # Measured.\n      limits:\n" in Path("infrastructure/proxy.yaml").read_text()
    )
    for name, old in before.items():
        lines = {
            line.strip() for line in {*built(f"apps/{name}").splitlines()} ^ {*old.splitlines()}
        }
        assert all(line.startswith(("limits:", "memory:", "name: cache-values-")) for line in lines)


def test_a_cluster_that_is_not_given_stays_as_it_is(repository):
    repository("flux")
    staging = memory(STAGING)
    assert mended(PRODUCTION) == [
        "apps/production/kustomization.yaml",
        "apps/production/web.yaml",
        "clusters/production/infrastructure.yaml",
    ]
    assert memory(STAGING) == staging
    assert places(STAGING)["web"] == "apps/base/web.yaml:11"


def test_each_cluster_has_its_own_rules_and_one_that_passes_is_not_changed(repository):
    repository("flux")
    shutil.copy(CASES / "policy.yaml", PRODUCTION)
    staging, flags = memory(STAGING), ("--gitops", PRODUCTION, "--gitops", STAGING)
    report = cli("check", *flags, "-o", "json").json
    assert {(w["cluster"], bool(w["findings"])) for w in report["workloads"]} == {
        (PRODUCTION, True),
        (STAGING, False),
    }
    assert cli("fix", *flags, "--write").code == cli("check", *flags).code == 0
    assert memory(STAGING) == staging


def test_a_chart_is_pulled_once_for_each_version_and_never_into_the_tree(repository, chart_server):
    repository("flux")
    before = tree()
    for _ in "ab":
        checked(PRODUCTION, STAGING)
    packages = sorted(path for path in chart_server.asked if path.endswith(".tgz"))
    # What a range comes to has to be asked each time.
    assert packages == ["/web-1.0.0.tgz", "/web-1.2.0.tgz", "/web-1.2.0.tgz"]
    chart_server.asked.clear()
    report = checked(PRODUCTION, flags=("--charts", chart_server.folder))
    assert (report["summary"]["releases"]["judged"], chart_server.asked, tree()) == (3, [], before)


def test_values_apply_in_flux_s_order():
    def values(amount):
        return {"values.yaml": yaml.safe_dump(asks(amount))}

    one, two = ({"kind": kind, "name": "v"} for kind in ("ConfigMap", "Secret"))
    single = {
        "kind": "ConfigMap",
        "name": "v",
        "valuesKey": "size",
        "targetPath": "resources.requests.memory",
    }
    secret = base64.b64encode(values("2Mi")["values.yaml"].encode()).decode()
    files = {"valuesFiles": ["charts/web/values.yaml", "./charts/web/values-large.yaml"]}
    app(
        holder("ConfigMap", "v", size="5Mi", **values("1Mi")),
        holder("Secret", "v", **{"values.yaml": secret}),
        release("files", files),
        release("map", files, valuesFrom=[one]),
        release("secret", valuesFrom=[one, two]),
        release("inline", valuesFrom=[one], values=asks("3Mi")),
        release("path", valuesFrom=[single], values=asks("3Mi")),
    )
    expected = {"files": "4Gi", "map": "1Mi", "secret": "2Mi", "inline": "3Mi", "path": "5Mi"}
    assert memory("cluster") == {
        f"shop/{name}": (amount, None) for name, amount in expected.items()
    }
    mended("cluster")
    assert memory("cluster") == {
        f"shop/{name}": (amount, amount) for name, amount in expected.items()
    }


def test_values_in_a_config_map_are_changed_in_its_text():
    text = (
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v, namespace: shop}\ndata:\n "
        " values.yaml: |\n"
    )
    app(release(valuesFrom=[{"kind": "ConfigMap", "name": "v"}]))
    write("apps/values.yaml", f"{text}    resources:\n      requests: {{memory: 1Gi}}\n")
    assert places("cluster") == {"web": "apps/values.yaml:6"}
    assert mended("cluster") == ["apps/values.yaml"]


def test_names_tests_components_patches_and_post_renderers():
    operation = {
        "op": "replace",
        "path": "/spec/template/spec/containers/0/resources/requests/memory",
    }

    def patches(name, amount):
        return [
            {
                "target": {"kind": "Deployment", "name": name},
                "patch": yaml.safe_dump([operation | {"value": amount}]),
            }
        ]

    write(
        "extra/kustomization.yaml",
        {"kind": "Component", "resources": ["more.yaml"]}
        | {"apiVersion": "kustomize.config.k8s.io/v1alpha1"},
    )
    write("extra/more.yaml", deployment("more"))
    app(
        release("a" * 60, values=asks("1Mi"), targetNamespace="far"),
        release(
            "x",
            values=asks("1Mi"),
            releaseName="own",
            test={"enable": True},
            postRenderers=[{"kustomize": {"patches": patches("own", "7Mi")}}],
        ),
        components=["../extra"],
        patches=patches("more", "9Mi"),
    )
    assert memory("cluster") == {
        f"far/far-{'a' * 36}-fa0aa53dd3f4": ("1Mi", None),
        "shop/own": ("7Mi", None),
        "shop/own-test": ("16Mi", "16Mi"),
        "default/more": ("9Mi", None),
    }
    mended("cluster")


def test_a_value_that_a_variable_sets_is_changed_in_the_variable():
    worker = deployment("worker", "${SIZE:=1Gi}")
    worker["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"memory": "2Gi"}
    app(worker, postBuild={"substitute": {"OTHER": "x"}})
    assert mended("cluster") == ["cluster/apps.yaml"]
    assert "SIZE" in Path("cluster/apps.yaml").read_text()
    plain = cli("fix", *POLICY, "-f", "apps", "--write")
    assert plain.code == 1 and "${SIZE:=1Gi} sets that value" in plain.err


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("${A} $A $${A} ${B} ${B:=d} ${A:-d} ${B:=${A}}", "a.b-c $A ${A}  d a.b-c a.b-c"),
        ("${A^^} ${A^} ${A:2} ${A:0:1} ${#A}", "A.B-C A.b-c b-c a 5"),
        ("${A/./-} ${A#*.} ${A%-*} ${A##*[.-]}", "a-b-c b-c a.b c"),
        ("${SEALED:=d} ${SEALED^^}", "d ${SEALED}"),
        ("    kustomize.toolkit.fluxcd.io/substitute: disabled\n${A}", None),
    ],
)
def test_substitution(text, result):
    assert Variables({"A": "a.b-c", "SEALED": None}, whole=True).applied(text) == (result or text)
    assert Variables({}, whole=True).applied(text) == text


@pytest.mark.parametrize(
    ("documents", "told"),
    [
        (
            [
                holder("Secret", "s", **{"values.yaml": SEALED}),
                release("x", values=asks("1Mi"), valuesFrom=[{"kind": "Secret", "name": "s"}]),
            ],
            'Secret "s" were left out, as it is encrypted',
        ),
        (
            [release("x", values=asks("1Mi"), valuesFrom=[{"kind": "ConfigMap", "name": "s"}])],
            "it is not in the repository",
        ),
        (
            [
                source("GitRepository", "g", url="https://git.invalid/other"),
                release("x", {"sourceRef": {"kind": "GitRepository", "name": "g"}}),
            ],
            "another repository, git.invalid/other",
        ),
        (
            [release("x", {"chart": "web", "sourceRef": {"kind": "HelmRepository", "name": "h"}})],
            'its HelmRepository "h" is not in',
        ),
        (
            [
                source("HelmRepository", "h", url="SERVER"),
                release(
                    "x",
                    {
                        "chart": "web",
                        "version": "9.0.0",
                        "sourceRef": {"kind": "HelmRepository", "name": "h"},
                    },
                ),
            ],
            "web 9.0.0 is not at hand",
        ),
    ],
)
def test_what_can_not_be_followed_is_named_and_left_alone(chart_server, documents, told):
    texts = (yaml.safe_dump(one).replace("SERVER", chart_server.url) for one in documents)
    app(*texts)
    write("apps/web.yaml", release(values=asks("1Gi")))
    (note,) = not_followed(report := checked("cluster"))
    assert told in note and "HelmRelease/shop/x" in note
    assert report["summary"]["releases"] == {"judged": 1, "total": 2}
    before = tree()
    assert "1 of 2 releases judged" in run("fix", "cluster", flags=["--write"]).err
    assert changed_since(before) == ["apps/web.yaml"]
    assert run("check", "cluster", flags=("--fail-on", "warning")).code == 1


def test_an_encrypted_variable_or_password_stops_nothing():
    password = {"kind": "Secret", "name": "s", "valuesKey": "HOST", "targetPath": "auth.password"}
    app(
        release(values=asks("1Gi") | {"host": "${HOST}"}, valuesFrom=[password]),
        holder("Secret", "s", HOST=SEALED),
        postBuild={"substituteFrom": [{"kind": "Secret", "name": "s"}]},
    )
    write("cluster/secret.yaml", holder("Secret", "s", "flux-system", HOST=SEALED))
    assert "${HOST} is encrypted" in " ".join(not_followed(checked("cluster")))
    assert mended("cluster") == ["apps/app.yaml"]


def test_a_chart_reference_is_found_at_hand_by_name_and_version(chart_server):
    def by_reference(name, kind):
        spec = {"chartRef": {"kind": kind, "name": name}, "values": asks("1Mi")}
        return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shop", spec=spec)

    app(
        source(
            "OCIRepository",
            "oci",
            url="oci://registry.invalid/charts/web",
            ref={"semver": ">= 1.1, < 2"},
        ),
        source("HelmChart", "chart", chart="charts/web", sourceRef=OURS),
        by_reference("oci", "OCIRepository"),
        by_reference("chart", "HelmChart"),
    )
    assert memory("cluster", flags=("--charts", chart_server.folder)).keys() == {
        "shop/oci",
        "shop/chart",
    }


def test_a_cycle_ends_with_its_way():
    write("cluster/a.yaml", sync("a", "./b"))
    write("b/b.yaml", sync("b", "./cluster"), deployment("web"))
    (note,) = not_followed(report := checked("cluster"))
    assert "cycle" in note and "flux-system/a -> Kustomization/flux-system/b -> " in note
    assert len(report["workloads"]) == 1
    write("charts/web/templates/again.yaml", release("{{ .Release.Name }}x"))
    write("b/b.yaml", release())
    assert "again and again" in not_followed(checked("cluster"))[0]


@pytest.mark.parametrize(
    "way", ["path", "resource", "absolute", "link", "chart", "template", "values", "plugin"]
)
def test_nothing_outside_the_repository_is_read(tmp_path, way):
    write(outside := tmp_path / "outside/it.yaml", deployment("private"))
    shutil.copytree("charts/web", tmp_path / "outside/chart")
    app(
        {
            "path": sync("x", "../outside"),
            "chart": release("x", {"chart": "../outside/chart"}),
            "values": release("x", {"valuesFiles": ["../outside/it.yaml"]}),
        }.get(way, release())
    )
    if way in ("resource", "absolute"):
        write(
            "apps/kustomization.yaml",
            {"resources": ["../../outside/it.yaml" if way == "resource" else str(outside)]},
        )
    if way == "plugin":
        write("apps/kustomization.yaml", {"resources": ["app.yaml"], "transformers": ["t.yaml"]})
        write("apps/t.yaml", manifest("builtin", "PatchTransformer", "t", path=str(outside)))
    if way in ("link", "template"):
        Path("apps/it.yaml" if way == "link" else "charts/web/templates/it.yaml").symlink_to(
            outside
        )
    ran = run("check", "cluster")
    assert ran.code == 2 and "leads outside the repository" in ran.err
    assert "private" not in ran.out + ran.err


@pytest.mark.parametrize(
    ("broken", "told"),
    [
        (sync("x", "./absent"), 'there is no "./absent"'),
        (sync("x", ["apps"]), "Expected `str`, got `array` at `.path` in its spec"),
        (
            release("x", values={"resources": {"limits": None}, "goMemoryLimit": True}),
            "helm can't render it",
        ),
        (release("x") | {"kind": "helmrelease"}, 'did you mean "HelmRelease"?'),
        (source("HelmRepositry", "x", url="oci://x.invalid"), 'did you mean "HelmRepository"?'),
        (release("x") | {"spec": {}}, "neither spec.chart nor spec.chartRef"),
    ],
)
def test_a_mistake_is_told_at_its_object_and_the_rest_is_judged(broken, told):
    app(broken)
    write("apps/web.yaml", release(values=asks("1Gi")))
    ran = run("check", "cluster")
    assert ran.code == 2 and "apps/app.yaml:1: " in ran.err and told in ran.err
    assert "shop/Deployment/web breaks" in ran.out
    assert run("check", "cluster", flags=("--exclude", "apps/app.yaml")).code == 1


def test_a_path_that_the_locale_can_not_spell_is_an_error():
    write("cluster/apps.yaml", sync("apps", "./caf\u00e9"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [COMMAND, "check", *POLICY, "--gitops", "cluster"]
    ran = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, text=True)
    assert ran.returncode == 2 and "use a UTF-8 locale" in ran.stderr
    assert "Traceback" not in ran.stderr


def test_a_release_whose_file_is_excluded_is_named():
    app(release(values=asks("1Gi")))
    write("apps/kustomization.yaml", {"resources": ["app.yaml"]})
    ran = run("check", "cluster", flags=("--exclude", "apps/app.yaml"))
    assert ran.code == 0 and "--exclude leaves out apps/app.yaml" in ran.out


def test_files_that_a_hook_adds_are_read_once(repository):
    repository("flux")
    more = (
        "apps/production/web.yaml",
        "apps/base/worker.yaml",
        "charts/web/templates/deployment.yaml",
    )
    assert checked(PRODUCTION, flags=more) == checked(PRODUCTION)


def test_a_quota_counts_each_cluster_by_itself(repository):
    repository("flux")
    write("quota.yaml", objects.quota("edge", "q", {"requests.memory": "100Mi"}))
    report = checked(PRODUCTION, STAGING, flags=("-f", "quota.yaml"))
    assert [line["cluster"] for line in report["quotas"]] == [PRODUCTION, STAGING]
    assert "128Mi" not in str(report["quotas"])


def test_the_patches_of_the_beta_versions_and_common_labels_apply():
    patch = {
        key: deployment("web", "9Mi")[key] for key in ("apiVersion", "kind", "metadata", "spec")
    }
    operation = {"op": "replace", "path": "/spec/values/resources/requests/memory", "value": "8Mi"}
    app(
        release(
            values=asks("1Mi"), postRenderers=[{"kustomize": {"patchesStrategicMerge": [patch]}}]
        ),
        release("x", values=asks("1Mi"), valuesFrom=[{"kind": "ConfigMap", "name": "empty"}]),
        holder("ConfigMap", "empty", **{"values.yaml": ""}),
        objects.namespace("shop"),
        patchesJson6902=[{"target": {"name": "x"}, "patch": [operation]}],
        commonMetadata={"labels": {"tier": "a"}},
    )
    assert memory("cluster") == {"shop/web": ("9Mi", None), "shop/x": ("8Mi", None)}
    write(
        "policy.yaml", (CASES / "policy.yaml").read_text().replace("{}", "{matchLabels: {tier: a}}")
    )
    assert cli("check", "-f", "policy.yaml", "--gitops", "cluster").code == 1


def test_hidden_files_count_and_two_kubeconfigs_of_one_name_are_two_clusters():
    write("apps/.hidden/.web.yaml", deployment("web"))
    remote = sync("apps", "./apps", kubeConfig={"secretRef": {"name": "config"}})
    write(
        "cluster/apps.yaml",
        *(remote | {"metadata": {"name": "apps", "namespace": n}} for n in "ab"),
    )
    assert memory("cluster").keys() == {"a/config/default/web", "b/config/default/web"}


def test_an_amount_in_an_encrypted_variable_leaves_only_its_release_unjudged():
    app(
        release("x", values=asks("${SIZE}")),
        release(values=asks("1Gi")),
        postBuild={"substituteFrom": [{"kind": "Secret", "name": "s"}]},
    )
    write("cluster/secret.yaml", holder("Secret", "s", "flux-system", SIZE=SEALED))
    report = checked("cluster")
    assert (report["errors"], report["summary"]["releases"]) == ([], {"judged": 1, "total": 2})
    assert "a variable that is unknown" in not_followed(report)[-1]


def test_a_file_that_sops_has_signed_is_not_edited_and_no_password_is_printed():
    password = {"kind": "Secret", "name": "s", "valuesKey": "p", "targetPath": "password"}
    secret = holder("Secret", "s", p=base64.b64encode(b"abc,hidden").decode())
    write("cluster/web.yaml", release(values=asks("1Gi")) | {"sops": {"mac": SEALED}})
    assert "signed by SOPS" in run("fix", "cluster").err
    write("cluster/x.yaml", release("x", valuesFrom=[password]), secret)
    ran = run("check", "cluster")
    assert "password" in ran.err and "hidden" not in ran.out + ran.err


def test_a_rule_that_one_cluster_deploys_counts_in_all_if_it_is_given():
    write(
        "a/range.yaml",
        objects.limit_range("default", "r", objects.container_limits(max={"memory": "1Mi"})),
    )
    write("b/web.yaml", deployment("web"))
    assert cli("check", "-f", "a/range.yaml", "--gitops", "a", "--gitops", "b").code == 1


@pytest.mark.parametrize("by", ["tag", "semver", "digest", "repository"])
def test_a_chart_is_pulled_from_an_oci_registry(chart_server, by):
    url = chart_server.url.replace("http", "oci") + "/charts"
    if by == "repository":
        wanted = {
            "chart": "web",
            "version": "1.2.0",
            "sourceRef": {"kind": "HelmRepository", "name": "r"},
        }
        app(
            source("HelmRepository", "r", url=url, type="oci", insecure=True), release(chart=wanted)
        )
    else:
        ref = {by: {"tag": "1.2.0", "semver": "1.x", "digest": chart_server.digest}[by]}
        spec = {"chartRef": {"kind": "OCIRepository", "name": "r"}}
        app(
            source("OCIRepository", "r", url=f"{url}/web", ref=ref, insecure=True),
            release() | {"spec": spec},
        )
    report = checked("cluster")
    assert (not_followed(report), report["summary"]["workloads"]) == ([], 1)


def test_the_hook_s_command_shows_progress_on_a_terminal(repository):
    repository("flux")
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (hook,) = (one for one in hooks if not one.get("pass_filenames", True))
    ours, theirs = pty.openpty()
    command = [COMMAND, *hook["entry"].split()[1:], *POLICY, "--gitops", PRODUCTION]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # The terminal ends with the process.
            while part := os.read(ours, 65536):
                shown += part
        assert b"3 of 3 releases judged" in process.stdout.read()
    os.close(ours)
    assert process.returncode == 1 and b"Fetching and building" in shown
