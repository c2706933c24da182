import os
import subprocess
from pathlib import Path

import pytest

from sandbox.backends.selection import get_option_value, select_backend
from sandbox.host import runtime, toolchains
from sandbox.instances.pool import InstancePool
from sandbox.instances.program import Program
from sandbox.session.build_session import run_build


@pytest.fixture
def install_tool(tmp_path, monkeypatch):
    """Yield a function that puts an executable first on PATH, below a temporary home."""

    def create_executable(name):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755)
        monkeypatch.setenv("PATH", str(path.parent), os.pathsep)
        return path

    monkeypatch.setenv("HOME", str(tmp_path))
    cached_functions = toolchains.find_tools, toolchains.create_wrapper_scripts
    for function in cached_functions:
        function.cache_clear()
    yield create_executable
    for function in cached_functions:
        function.cache_clear()


def test_find_tools_follows_path_order_and_skips_shims(install_tool):
    module_compiler = install_tool("modules/gcc/bin/gcc")
    install_tool("pyenv/shims/gcc")
    (ccache := install_tool("cache/ccache")).with_name("gcc").symlink_to(ccache)
    assert toolchains.find_tools()["gcc"] == module_compiler


@pytest.mark.parametrize("prefix", [".", ".local"])
def test_list_runtime_paths_excludes_other_files_of_home(install_tool, tmp_path, prefix):
    tool = install_tool(f"{prefix}/bin/go")
    install_tool(f"{prefix}/bin/grade.sh")
    install_tool(f"{prefix}/lib/solutions.py")
    paths = map(Path, runtime.list_runtime_paths([]))
    assert [path for path in paths if path.is_relative_to(tmp_path)] == [tool]


def test_build_runs_tool_that_finds_library_by_origin(harness, install_tool, tmp_path):
    tool = install_tool("conda/bin/lua")
    (tmp_path / "conda/lib").mkdir()
    (tmp_path / "conda/credentials").touch()
    (tmp_path / "library.c").write_text("int get_status(void) { return 0; }")
    (tmp_path / "main.c").write_text("int get_status(void); int main() { return get_status(); }")
    script = "gcc -shared library.c -o conda/lib/libstatus.so"
    script += f" && gcc main.c -Lconda/lib -lstatus '-Wl,-rpath,$ORIGIN/../lib' -o {tool}"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    command = f"lua && test ! -e {tmp_path}/conda/credentials && echo > succeeded"
    with InstancePool(select_backend(get_option_value(harness.pool.backend), None)[0]) as pool:
        assert b"succeeded" in run_build(pool, Program({}), command)
