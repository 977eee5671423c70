import re
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import jsonschema
import pytest
import yaml
from packaging.requirements import Requirement
from ray.autoscaler._private.util import prepare_config, validate_config

ROOT = Path(__file__).parents[2]


@pytest.fixture
def config():
    """With Ray's defaults filled in, since those are what would expose the dashboard."""
    return prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))


def test_rays_schema_accepts_it(config):
    validate_config(config)
    with pytest.raises(jsonschema.ValidationError):
        validate_config({**config, "max_wrokers": 1})


def test_it_is_closed_and_installs_a_ray_that_the_package_accepts(config):
    assert config["auth_mode"] == "token"
    assert re.findall(r"--dashboard-host=(\S+)", " ".join(config["head_start_ray_commands"])) == ["127.0.0.1"]
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (ray,) = (need for need in map(Requirement, dependencies) if need.name == "ray")
    for node in ("head", "worker"):
        setup = " ".join(config[f"{node}_setup_commands"])
        assert re.search(r"ray\[default\]==([\d.]+)", setup)[1] in ray.specifier and "shotgun_dist-*.whl" in setup


def test_the_heads_role_can_start_the_workers(config):
    made = yaml.safe_load((ROOT / "jobs" / "aws-roles.yaml").read_text())["Resources"]
    profiles = {
        each["Properties"].get("InstanceProfileName"): each["Properties"].get("Roles") for each in made.values()
    }
    head, worker = (config["available_node_types"][node]["node_config"] for node in ("head", "worker"))
    head_role, worker_role = (profiles[node["IamInstanceProfile"]["Name"]][0]["Ref"] for node in (head, worker))
    (policy,) = made[head_role]["Properties"]["Policies"]
    allowed = {rule["Action"]: rule["Resource"] for rule in policy["PolicyDocument"]["Statement"]}
    assert allowed["iam:PassRole"] == {"Fn::GetAtt": [worker_role, "Arn"]}
    image = worker["ImageId"].replace("resolve:ssm:", f"arn:aws:ssm:{config['provider']['region']}::parameter")
    assert fnmatch(image, allowed["ssm:GetParameters"])
