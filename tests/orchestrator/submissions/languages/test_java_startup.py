"""Tests that a Java seat uses its class-data archive, and does not depend on it."""

import subprocess

from engines import catalog
from orchestrator.submissions.detection import detect_build_spec

SOURCE = b"""public class Main {
    public static void main(String[] args) throws Exception { System.out.print(System.in.read()); }
}"""


def test_java_startup_archive_is_optional(tmp_path):
    spec = detect_build_spec(catalog.load("gossip"), {"Main.java": SOURCE})
    for name, content in spec.extra.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    subprocess.run(spec.build, shell=True, cwd=tmp_path, check=True)
    java, *arguments = (part.replace("{heap_mb}", "384") for part in spec.launch["guest"].argv)

    def run_seat(*flags):
        return subprocess.check_output([java, *flags, *arguments], cwd=tmp_path, input=b"a")

    assert b"shared objects file (top)" in run_seat("-Xlog:class+load")
    archive_path = tmp_path / ".tourney/startup.jsa"
    other_jdk_archive = archive_path.read_bytes().replace(b"Server VM", b"Other  VM")
    assert other_jdk_archive != archive_path.read_bytes()
    archive_path.unlink()
    assert run_seat() == b"97"
    archive_path.write_bytes(other_jdk_archive)
    assert run_seat() == b"97"
