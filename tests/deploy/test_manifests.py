"""Nothing here starts a container: it checks the files against their tools' schemas and against notesieve itself."""

import json
import os
import re
import subprocess

import kubernetes_validate
import pytest
import typer
import yaml

from benchmarks.worker_process import ROOT
from notesieve.cli import app
from notesieve.shared.sources import load_settings
from tests.support.review import program

DEPLOY = ROOT / "deploy"
KUBERNETES = "1.32"


def assert_notesieve_accepts(arguments, environment):
    command = typer.main.get_command(app).commands[arguments[0]]
    command.make_context(arguments[0], arguments[1:])
    load_settings(environment={name: str(value) for name, value in environment.items()})


def test_compose_publishes_only_on_loopback_and_gives_notesieve_settings_that_it_knows():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    for service in services.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        mounted = (volume.partition(":")[0] for volume in service.get("volumes", ()))
        assert all((DEPLOY / path).exists() for path in mounted if path.startswith("."))
        if service["image"].startswith("notesieve"):
            assert_notesieve_accepts(service.get("command", ["worker"]), service["environment"])


def test_compose_builds_the_image_once_and_never_pulls_one_of_that_name():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    ours = {name: service for name, service in services.items() if service["image"].startswith("notesieve")}
    (builder,) = (name for name, service in ours.items() if "build" in service)
    assert all(service["pull_policy"] == "never" for service in ours.values())
    assert all(builder in service["depends_on"] for name, service in ours.items() if name != builder)


@pytest.mark.parametrize(
    ("torch", "arguments"),
    [
        (None, "-r light.txt"),
        ("cuda", "-r pyproject.toml"),
        ("cpu", "-r pyproject.toml --torch-backend cpu"),
        ("cu128", "-r pyproject.toml --torch-backend cu128"),
    ],
)
def test_the_image_is_light_unless_a_build_of_torch_is_named(torch, arguments):
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    default, step = re.search(r"^ARG TORCH=(\w+)\nRUN (.*?esac)", dockerfile, re.MULTILINE | re.DOTALL).groups()
    ran = subprocess.check_output(["sh", "-c", f'TORCH={torch or default}; uv() {{ echo "$@"; }}; {step}'], text=True)
    assert ran == f"pip install {arguments}\n"


def test_the_image_looks_for_the_driver_where_gke_mounts_it():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert "/usr/local/nvidia/lib64" in re.search(r"LD_LIBRARY_PATH=(\S+)", last_stage)[1].split(":")


def test_docker_compose_accepts_the_file_only_with_a_password():
    def config(password):
        command = [program("docker-compose", needed_in_ci=False), "config", "--format", "json"]
        return subprocess.run(command, cwd=DEPLOY, env=os.environ | {"STACK_PASSWORD": password}, capture_output=True)

    assert set(json.loads(config("long enough to pass").stdout)["services"]) >= {"kafka", "worker", "feed", "grafana"}
    assert b"set STACK_PASSWORD" in config("").stderr


@pytest.mark.parametrize(("base", "components"), [("base", []), ("gpu", ["autoscale", "sink"])])
def test_an_overlay_builds_into_valid_resources_whose_commands_notesieve_accepts(base, components, tmp_path):
    def relative(name):
        return os.path.relpath(DEPLOY / "kubernetes" / name, tmp_path)

    overlay = {"resources": [relative(base)], "components": [*map(relative, components)]}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay))
    built = subprocess.check_output([program("kubectl", needed_in_ci=False), "kustomize", tmp_path])
    resources = list(yaml.safe_load_all(built))
    by_kind = {resource["kind"]: resource for resource in resources}
    for resource in resources:
        if resource["kind"] != "ScaledObject":  # its schema comes with KEDA
            kubernetes_validate.validate(resource, KUBERNETES, strict=True)
    workloads = [(each["kind"], each["spec"]) for each in resources if each["kind"] in ("StatefulSet", "Deployment")]
    assert len(workloads) == 2 + ("sink" in components)
    for kind, spec in workloads:
        (container,) = spec["template"]["spec"]["containers"]
        assert spec["template"]["spec"]["volumes"][0]["configMap"]["name"] == by_kind["ConfigMap"]["metadata"]["name"]
        assert_notesieve_accepts(
            container["args"], {each["name"]: each.get("value", 1) for each in container.get("env", ())}
        )
        assert container["image"] == ("notesieve:cuda" if (base, kind) == ("gpu", "StatefulSet") else "notesieve:cpu")
    assert ("replicas" in by_kind["StatefulSet"]["spec"]) != ("ScaledObject" in by_kind)


def test_the_cluster_s_settings_load_and_take_the_login_from_the_mounted_secret(tmp_path):
    for name in ("username", "password"):
        (tmp_path / name).write_text(f"the {name}\n")
    settings = (DEPLOY / "kubernetes" / "base" / "notesieve.toml").read_text()
    (tmp_path / "settings.toml").write_text(settings.replace("/run/secrets/kafka", str(tmp_path)))
    assert load_settings(config=tmp_path / "settings.toml", environment={}).kafka["sasl.password"] == "the password"
