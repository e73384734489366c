"""`check --gitops` and `fix --gitops` on Argo CD's objects, with the real helm and kustomize."""

import json
from pathlib import Path

import pytest
import yaml

from tests.commands import cli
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
URL = "https://git.invalid/platform/fleet"


def application(name, destination=(), **source):
    spec = {
        "source": {"repoURL": URL} | source,
        "destination": {"namespace": "shop"} | dict(destination),
    }
    return manifest("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def application_set(*generators, name="{{name}}", **spec):
    template = application(name, path="charts/web", helm={"valuesObject": asks("{{size}}")})
    spec = {
        "generators": list(generators),
        "template": {k: template[k] for k in ("metadata", "spec")},
    } | spec
    return manifest("argoproj.io/v1alpha1", "ApplicationSet", "set", "argocd", spec=spec)


def test_an_app_of_apps_is_mended_where_each_value_lives(repository):
    repository("argo")
    assert places("bootstrap") == {
        "text": "applications/inline.yaml:12",
        "renamed": "applications/inline.yaml:32",
        "inflated": "apps/inflated/values.yaml:1",
        "worker": "apps/plain/worker.yaml:12",
        "wrapper": "apps/wrapper/values.yaml:2",
        "red": "tenants/red.yaml:1",
        "blue": "tenants/blue.yaml:1",
    }
    assert mended("bootstrap") == [
        "applications/inline.yaml",
        "apps/inflated/values.yaml",
        "apps/plain/worker.yaml",
        "apps/wrapper/values.yaml",
        "tenants/blue.yaml",
        "tenants/red.yaml",
    ]
    names = (
        "shop/text",
        "shop/renamed",
        "red/red",
        "blue/blue",
        "wrapper/wrapper",
        "inflated/inflated",
        "plain/worker",
    )
    amounts = (f"{amount}Mi" for amount in (10, 30, 40, 50, 60, 70, 80))
    assert memory("bootstrap") == {
        n: (amount, amount) for n, amount in zip(names, amounts, strict=True)
    }
    assert not [*Path("apps").rglob("charts")]


def test_helm_charts_of_an_overlay_are_mended_in_their_values(repository):
    repository("argo")
    before, flags = tree(), (*POLICY, "-k", "apps/inflated", "--build-option", "--enable-helm")
    assert "apps/inflated/values.yaml:1 (resources)" in cli("check", *flags).out
    assert cli("fix", *flags, "--write").code == cli("check", *flags).code == 0
    assert changed_since(before) == ["apps/inflated/values.yaml"]
    with Path("apps/inflated/kustomization.yaml").open("a") as file:
        file.write("resources: [../plain/worker.yaml]\n")
    assert "is not in or below apps/inflated" in cli("check", *flags).err


def test_a_chart_of_applications_and_a_dependency_in_the_repository():
    write("root/Chart.yaml", {"apiVersion": "v2", "name": "root", "version": "1.0.0"})
    write(
        "root/templates/app.yaml",
        application("{{ .Release.Name }}-shop", path="shop", helm={"valueFiles": ["prod.yaml"]}),
    )
    needs = [
        {"name": "web", "version": "1.0.0", "repository": "file://../charts/web", "alias": "front"}
    ]
    write(
        "shop/Chart.yaml",
        {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": needs},
    )
    write("shop/values.yaml", {"front": asks("1Mi")})
    write("shop/prod.yaml", {"front": asks("2Mi")})
    assert mended("root") == ["shop/prod.yaml"]
    assert memory("root") == {"shop/root-shop": ("2Mi", "2Mi")}


def test_a_folder_is_read_as_its_settings_say():
    for name in ("a", "skip", "deep/b"):
        write(f"apps/{name}.yaml", deployment(name[-1]))
    write("root/flat.yaml", application("flat", path="apps"))
    write(
        "root/deep.yaml",
        application(
            "deep",
            {"namespace": "x"},
            path="apps",
            directory={"recurse": True, "exclude": "{skip,none}.yaml"},
        ),
    )
    assert memory("root").keys() == {"shop/a", "shop/p", "x/a", "x/b"}


def test_an_object_with_no_kind_is_told_in_its_own_file():
    write("root.yaml", application("shop", path="apps"))
    write("apps/a.yaml", manifest("v1", "Service", "web", "shop"))
    write("apps/b.yaml", {"apiVersion": "v1", "metadata": {"name": "web", "namespace": "shop"}})
    ran = run("check", "root.yaml")
    assert ran.code == 2 and "apps/b.yaml:1: as rendered, kind: is required" in ran.err


def test_a_kustomization_that_another_application_shares_is_patched_in_the_application():
    write("base/kustomization.yaml", {"resources": ["web.yaml"]})
    write("base/web.yaml", deployment("web"))
    write("one/app.yaml", application("one", path="base", kustomize={"namePrefix": "one-"}))
    write("two/app.yaml", application("two", path="base"))
    assert mended("two") == ["two/app.yaml"]
    assert mended("one") == ["one/app.yaml"]
    assert memory("one") == {"shop/one-web": ("100Mi", "100Mi")}


def test_a_shared_folder_of_plain_files_is_left_until_all_its_users_are_given():
    write("base/web.yaml", deployment("web"))
    for name in ("one", "two"):
        write(f"{name}/app.yaml", application(name, path="base"))
    ran = run("fix", "one")
    assert (ran.code, ran.out) == (1, "") and "two/app.yaml may use base/web.yaml too" in ran.err
    assert mended("one", "two") == ["base/web.yaml"]


def test_git_files_a_matrix_a_selector_and_destinations():
    for name, size in (("a", "1Mi"), ("b", "2Mi")):
        write(f"sizes/{name}/it.json", json.dumps({"size": size}))
    files = {
        "git": {
            "repoURL": URL,
            "files": [{"path": "sizes/**/it.json"}],
            "values": {"of": "{{path.basename}}"},
        }
    }
    listed = {"list": {"elements": [{"to": to} for to in ("east", "west", "old")]}}
    others = {"matchExpressions": [{"key": "to", "operator": "NotIn", "values": ["old"]}]}
    made = application_set(
        {"matrix": {"generators": [listed, files]}, "selector": others}, name="{{to}}-{{values.of}}"
    )
    made["spec"]["template"]["spec"]["destination"]["name"] = "{{to}}"
    write("root/set.yaml", made)
    assert memory("root") == {
        f"{to}/shop/{to}-{name}": (size, None)
        for to in ("east", "west")
        for name, size in (("a", "1Mi"), ("b", "2Mi"))
    }
    ran = run("fix", "root")
    assert (ran.code, ran.out) == (1, "")


@pytest.mark.parametrize(
    ("unfollowed", "told"),
    [
        (application_set({"clusters": {}}), "its clusters generator needs a cluster"),
        (
            application("x", path="charts/web", repoURL="https://git.invalid/other"),
            "another repository",
        ),
        (application("x", path="charts/web", plugin={"name": "p"}), "a plugin"),
        (
            application("x", path="charts/web", helm={"valueFiles": ["secrets://s.yaml"]}),
            "were left out",
        ),
        (
            application_set({"list": {"elements": [{}]}}, name="{{ slugify .x }}", goTemplate=True),
            "slugify",
        ),
    ],
)
def test_what_can_not_be_followed_is_named(unfollowed, told):
    Path(".git/config").write_text(f'[remote "origin"]\n\turl = {URL}.git\n')
    write("root/apps.yaml", unfollowed, application("web", path="charts/web"))
    (note,) = not_followed(report := checked("root"))
    assert told in note and report["summary"]["releases"] == {"judged": 1, "total": 2}


def test_an_application_that_manages_itself_is_no_cycle():
    write("root/root.yaml", application("root", path="root"))
    write("root/web.yaml", deployment("web"))
    for entry in ("root", "root/root.yaml"):
        assert not not_followed(checked(entry)) and memory(entry).keys() == {"shop/web"}


def test_the_labels_of_a_namespace_that_it_makes_are_known():
    made = application("web", path="charts/web", helm={"valuesObject": asks("1Mi")})
    made["spec"]["syncPolicy"] = {"managedNamespaceMetadata": {"labels": {"tier": "a"}}}
    write("root/web.yaml", made)
    write(
        "policy.yaml", (CASES / "policy.yaml").read_text().replace("{}", "{matchLabels: {tier: a}}")
    )
    assert cli("fix", "-f", "policy.yaml", "--gitops", "root", "--write").code == 0
    assert memory("root") == {"shop/web": ("1Mi", "1Mi")}


CHART = {"apiVersion": "v2", "name": "it", "version": "1.0.0"}


def set_of(generator, **source):
    template = {key: application("x", **source)[key] for key in ("metadata", "spec")}
    return application_set(generator, template=template)


def templated(path):
    text = yaml.safe_dump(application("x", path="PATH")).replace("PATH", path)
    return f"{{{{- range .Values.apps }}}}\n{text}{{{{- end }}}}\n"


@pytest.mark.parametrize(
    "others",
    [
        {"dev/set.yaml": set_of({"list": {"elements": [{"dir": "charts/web"}]}}, path="{{dir}}")},
        {
            "dev/set.yaml": set_of(
                {"git": {"repoURL": URL, "directories": [{"path": "charts/*"}]}}, path="{{path}}"
            )
        },
        {".hidden/app.yaml": application("x", path="charts/web")},
        {"dev/Chart.yaml": CHART, "dev/templates/app.yaml": templated("charts/{{ . }}")},
        {
            "dev/Chart.yaml": CHART,
            "dev/templates/app.yaml": templated("{{ . }}"),
            "dev/values.yaml": {"apps": ["charts/web"]},
        },
        {
            "dev/app.yaml": application("x", path="wrapper"),
            "wrapper/Chart.yaml": CHART
            | {"dependencies": [{"name": "web", "repository": "file://../charts/web"}]},
        },
    ],
)
def test_the_values_of_a_chart_that_something_else_may_use_are_not_edited(others):
    write("charts/web/values.yaml", asks("1Mi"))
    write("prod/app.yaml", application("web", path="charts/web"))
    for file, content in others.items():
        write(file, content)
    assert mended("prod") == ["prod/app.yaml"]


@pytest.mark.parametrize("way", ["overlay", "link", "values"])
def test_a_file_of_the_entry_point_or_of_values_can_be_shared_too(way):
    write("prod/web.yaml", deployment("web"))
    if way == "overlay":
        write("dev/kustomization.yaml", {"resources": ["../prod/web.yaml"]})
    elif way == "link":
        Path("dev").mkdir()
        Path("dev/web.yaml").symlink_to("../prod/web.yaml")
    else:
        helm, folders = {"valueFiles": ["common.yaml"]}, [{"path": "charts/*"}]
        write("charts/web/common.yaml", asks("1Mi"))
        write("prod/web.yaml", "# @generated\n", application("web", path="charts/web", helm=helm))
        write(
            "dev/set.yaml",
            set_of({"git": {"repoURL": URL, "directories": folders}}, path="{{path}}", helm=helm),
        )
    ran = run("fix", "prod")
    assert (ran.code, ran.out) == (1, "")


def test_settings_that_say_nothing_leave_a_kustomization_one():
    write("app/kustomization.yaml", {"resources": ["web.yaml"], "namePrefix": "x-"})
    write("app/web.yaml", deployment("web"))
    write("root.yaml", application("web", path="app", directory={"recurse": False}))
    assert memory("root.yaml").keys() == {"shop/x-web"}


def test_a_root_that_changes_itself_is_followed_as_it_becomes():
    write("root.yaml", application("root", path="apps"))
    write("apps/root.yaml", application("root", path="apps", directory={"recurse": True}))
    write("apps/deep/web.yaml", deployment("web"))
    assert memory("root.yaml").keys() == {"shop/web"}


@pytest.mark.parametrize(
    ("files", "told"),
    [
        (
            {
                "root/x.yaml": set_of(
                    {"git": {"repoURL": URL, "directories": [{"path": "charts/none-*"}]}}
                )
            },
            "makes no Application",
        ),
        ({"root/x.yaml": application("x", path="charts")}, "no objects at all"),
        ({"root/x/Chart.yaml": CHART}, "nothing deploys the chart root/x"),
        (
            {
                "root/x.yaml": {
                    "apiVersion": "v1",
                    "kind": "List",
                    "items": [application("x", path="charts/web")],
                }
            },
            "in a List",
        ),
        (
            {
                "root/x.yaml": application("x", path="x"),
                "x/kustomization.yaml": {"helmChartInflationGenerator": []},
            },
            "use helmCharts",
        ),
        (
            {
                "root/x.yaml": application(
                    "x",
                    path="charts/web",
                    helm={"valueFiles": ["https://me:hidden@values.invalid/v.yaml"]},
                )
            },
            "https://values.invalid",
        ),
    ],
)
def test_what_gives_nothing_to_judge_does_not_pass_in_silence(files, told):
    for file, content in (files | {"root/web.yaml": application("web", path="charts/web")}).items():
        write(file, content)
    assert told in " ".join(not_followed(checked("root")))


def test_another_address_is_taken_for_this_repository_only_with_a_warning():
    Path(".git/config").write_text('[remote "origin"]\n\turl = https://git.invalid/fork\n')
    write("root.yaml", application("web", path="charts/web"))
    assert (
        "git.invalid/platform/fleet was taken for this repository" in run("check", "root.yaml").out
    )
