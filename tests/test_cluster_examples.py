"""The Slurm script against stand-ins for its programs, and the KubeRay manifest."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from orchestrator.cli import tourney

CHECKOUT = Path(__file__).parents[1]
EXAMPLES = CHECKOUT / "examples/clusters"
GUIDE_VARIABLES = dict(
    re.findall(r"export (RAY_\w+)=(\w+)", (CHECKOUT / "docs/staff.md").read_text())
)
STAND_INS = {
    "srun": 'env >"environment-$$"; echo "$@" >"step-$$"',
    "ray": "until ls step-*; do sleep 0.05; done",
    "tourney": 'echo "$@" >command; exit 2',
}


@pytest.mark.parametrize("node_count", [1, 3])
def test_slurm_script_starts_each_node_with_the_guide_settings(tmp_path, node_count):
    from ray.scripts.scripts import start

    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": str(node_count), "SLURMD_NODENAME": "n1"}
    job |= {"SLURM_CPUS_PER_TASK": "8", "SLURM_MEM_PER_NODE": "4096"}
    environment = job | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = ["bash", EXAMPLES / "tourney.sbatch", "--only", "t"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, timeout=60)
    assert result.returncode == 2, result.stderr

    name, *arguments = (tmp_path / "command").read_text().split()
    run = tourney.commands[name].make_context(name, arguments).params
    assert run["only"] == ("t",)
    started_count, tokens = 0, set()
    for path in tmp_path.glob("step-*"):
        srun_options, ray_options = path.read_text().split(" ray start ")
        node = start.make_context("start", shlex.split(ray_options)).params
        assert (node["num_cpus"], node["memory"], node["block"]) == (8, 3 << 30, True)
        assert run["address"].endswith(f":{node['port']}" if node["head"] else node["address"])
        started_count += int(re.search(r"--nodes=(\d+)", srun_options)[1])
        text = path.with_name(path.name.replace("step", "environment")).read_text()
        variables = dict(re.findall(r"^(RAY_\w+)=(\w+)", text, re.MULTILINE))
        tokens.add(variables.pop("RAY_AUTH_TOKEN"))
        assert variables == GUIDE_VARIABLES
    assert (started_count, len(tokens)) == (node_count, 1)


def test_kuberay_manifest_has_the_guide_settings_and_no_worker_volume():
    claim, cluster = yaml.safe_load_all((EXAMPLES / "kuberay.yaml").read_text())
    spec = cluster["spec"]
    groups = spec["headGroupSpec"], *spec["workerGroupSpecs"]
    head, worker = (group["template"]["spec"] for group in groups)
    for pod in head, worker:
        variables = {each["name"]: each["value"] for each in pod["containers"][0]["env"]}
        assert variables | {"RAY_AUTH_MODE": spec["authOptions"]["mode"]} == GUIDE_VARIABLES
    assert head["volumes"][0]["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    assert "volumes" not in worker
