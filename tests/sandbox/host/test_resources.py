import os

import pytest

from sandbox.host import resources

JOB = "slurm/job_7"
# As under Slurm, the limits belong to an ancestor of the process's cgroup.
CGROUP_V2 = {
    "membership": f"0::/{JOB}/step_0",
    f"{JOB}/memory.max": "1073741824",
    f"{JOB}/cpu.max": "150000 100000",
    f"{JOB}/step_0/memory.max": "max",
    f"{JOB}/step_0/cpu.max": "max 100000",
}
CGROUP_V1 = {
    "membership": f"4:memory:/{JOB}/step_0\n3:cpu,cpuacct:/{JOB}\n0::/",
    f"memory/{JOB}/memory.limit_in_bytes": "1073741824",
    f"memory/{JOB}/step_0/memory.limit_in_bytes": "9223372036854771712",
    f"cpu/{JOB}/cpu.cfs_quota_us": "150000",
    f"cpu/{JOB}/cpu.cfs_period_us": "100000",
    "cpu/cpu.cfs_quota_us": "-1",
    "cpu/cpu.cfs_period_us": "100000",
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [(CGROUP_V2, (2, 1 << 30)), (CGROUP_V1, (2, 1 << 30)), ({"membership": "0::/"}, (3, None))],
)
def test_resources_are_those_of_the_job(tmp_path, monkeypatch, files, expected):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "_MEMBERSHIP_FILE", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {4, 5, 9})
    assert (resources.count_cores(), resources.read_memory_limit()) == expected
