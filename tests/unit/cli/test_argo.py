"""`check --gitops` and `fix --gitops` on Argo CD's objects, with the real helm and kustomize."""

import json
from pathlib import Path

import pytest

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
    assert (ran.code, ran.out) == (1, "") and "two/app.yaml uses base/web.yaml too" in ran.err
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
