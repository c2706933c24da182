"""Build a copy of the submission, and write the result to stdout as a tar archive."""

import os
import shutil
import subprocess
import sys
import tarfile


def run_build_job(command: str, scratch_directory: str) -> int:
    build_root = f"{scratch_directory}/build"
    for directory, _, names in os.walk("."):
        os.makedirs(f"{build_root}/{directory}", exist_ok=True)
        for name in names:
            # Set the mode at creation: the seccomp filter makes chmod a no-op.
            os.close(os.open(f"{build_root}/{directory}/{name}", os.O_CREAT, 0o755))
            shutil.copyfile(f"{directory}/{name}", f"{build_root}/{directory}/{name}")
    os.chdir(build_root)
    result = subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL, stdout=sys.stderr)
    if result.returncode:
        return result.returncode if result.returncode > 0 else 128 - result.returncode
    with open(1, "wb", closefd=False) as stdout, tarfile.open(fileobj=stdout, mode="w|") as archive:
        for directory, _, names in os.walk("."):
            for name in names:
                path = os.path.normpath(f"{directory}/{name}")
                if os.path.isfile(path):
                    member = tarfile.TarInfo(path)
                    member.size = os.path.getsize(path)
                    with open(path, "rb") as file:
                        archive.addfile(member, file)
    return 0
