import httpx
import pytest

from sakura.infers.supervisor import State
from sakura.infers.vllm.check import check_installation
from tests.deploy.files import (
    SECONDS_TO_STOP,
    image_variables,
    instructions,
    loaded,
    manifests,
    rendered_manifests,
    repeated_defaults,
    server_with_key,
    tool,
)
from tests.support.programs import venv_python

pytestmark = pytest.mark.program


@pytest.fixture
def deployment():
    (found,) = manifests("Deployment")
    return found["spec"]


@pytest.fixture
def pod(deployment):
    return deployment["template"]["spec"]


@pytest.fixture
def container(pod):
    (found,) = pod["containers"]
    return found


@pytest.fixture
def settings(pod, container, tmp_path, monkeypatch):
    """What the server reads in the pod: the mounted file, the variables and the arguments."""
    maps = {item["metadata"]["name"]: item["data"] for item in manifests("ConfigMap")}
    words = container["args"]
    for path, volume in mounts(pod).items():
        if "configMap" in volume:
            for name, text in maps[volume["configMap"]["name"]].items():
                (tmp_path / name).write_text(text, encoding="utf-8")
            words = [word.replace(path, str(tmp_path)) for word in words]
    variables = image_variables("vllm")
    for source in container["envFrom"]:
        variables |= maps[source["configMapRef"]["name"]]
    variables |= {entry["name"]: entry.get("value", "from the secret") for entry in container["env"]}
    return loaded(words, variables, monkeypatch)


def mounts(pod):
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    return {mount["mountPath"]: volumes[mount["name"]] for mount in pod["containers"][0]["volumeMounts"]}


def passes(probe, port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}{probe['httpGet']['path']}", trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_every_object_is_checked_against_its_schema(tmp_path):
    """An unknown kind is only a warning to the validator, so the passes are counted."""
    (path := tmp_path / "all.yaml").write_text(rendered_manifests(), encoding="utf-8")
    report = tool("kubernetes-validate", "--strict", path)
    assert report.count(" passed for resource ") == len(manifests()) > 0, report


def test_the_service_and_the_probes_reach_the_server(deployment, container, settings):
    (service,) = manifests("Service")
    labels = deployment["template"]["metadata"]["labels"].items()
    for selector in (service["spec"]["selector"], deployment["selector"]["matchLabels"]):
        assert selector
        assert selector.items() <= labels
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    targets = [port["targetPort"] for port in service["spec"]["ports"]]
    targets += [probe["httpGet"]["port"] for name, probe in container.items() if name.endswith("Probe")]
    assert {ports.get(target, target) for target in targets} == {settings.address[1]}


def test_the_settings_load_and_repeat_no_default(settings):
    assert {"vllm", "drain_timeout", "engine_args", "api_key", "port"} <= settings.model_fields_set
    assert repeated_defaults(settings) == set()


def test_vllm_knows_the_engine_options(settings, monkeypatch):
    (package,) = venv_python(".venv-vllm").parents[1].glob("lib/*/site-packages/vllm")
    monkeypatch.setattr("sakura.infers.vllm.source.package_folder", lambda: package)
    assert check_installation(settings) == []


def test_the_pod_waits_for_a_key_that_is_not_in_the_repository(container):
    (key,) = [entry for entry in container["env"] if entry["name"] == "SAKURA_API_KEY"]
    assert not key["valueFrom"]["secretKeyRef"].get("optional")
    assert manifests("Secret") == []


def test_one_pod_at_a_time_writes_to_the_volume(deployment, pod, settings):
    assert (deployment["replicas"], deployment["strategy"]["type"]) == (1, "Recreate")
    (claim,) = manifests("PersistentVolumeClaim")
    (path,) = instructions("VOLUME")
    assert settings.data_folder.is_relative_to(path)
    assert mounts(pod)[path]["persistentVolumeClaim"] == {"claimName": claim["metadata"]["name"]}
    assert str(pod["securityContext"]["fsGroup"]) == instructions("USER")[-1].partition(":")[2]


def test_there_is_room_to_write_beside_the_read_only_root(pod):
    assert "emptyDir" in mounts(pod)["/tmp"]
    assert mounts(pod)["/dev/shm"]["emptyDir"]["medium"] == "Memory"


def test_there_is_time_to_start_and_to_stop(deployment, pod, container, settings):
    start = container["startupProbe"]
    assert deployment["progressDeadlineSeconds"] > start["periodSeconds"] * start["failureThreshold"]
    _, pause = container["lifecycle"]["preStop"]["exec"]["command"]
    assert pod["terminationGracePeriodSeconds"] >= int(pause) + settings.drain_timeout + SECONDS_TO_STOP


def test_only_a_ready_pod_gets_requests_and_only_a_failed_one_is_killed(container):
    probes = {name: container[f"{name}Probe"] for name in ("startup", "readiness", "liveness")}
    passing = {name: set() for name in probes}
    with server_with_key() as (engine, port):
        for engine.state in State:
            for name, probe in probes.items():
                if passes(probe, port):
                    passing[name].add(engine.state)
    assert passing == {"startup": {State.READY}, "readiness": {State.READY}, "liveness": set(State) - {State.FAILED}}
    assert not any(passes(probe, port) for probe in probes.values())
