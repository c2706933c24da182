"""Finds the files that Maven, Gradle and IDEs put on the class path of a Java program."""

import posixpath
import re

from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.languages.java_parser import JavaFile, find_class_root
from orchestrator.submissions.languages.source_text import is_test_path
from orchestrator.submissions.paths import list_parent_directories

_STAGING_DIRECTORY = ".tourney/resources"
_RESOURCE_API_PATTERN = re.compile(rb"get(?:System)?Resource|ResourceBundle|ServiceLoader")
_RESOURCE_DIRECTORY_NAMES = {"res", "resource", "resources"}
_CODE_SUFFIXES = (".java", ".class", ".jar")


def locate_resources(files: Files, sources: list[JavaFile]) -> tuple[list[str], Files]:
    """Return the class path directories with the resources of `sources`, and the files to add."""
    if not any(_RESOURCE_API_PATTERN.search(source.content) for source in sources):
        return [], {}
    resources = [name for name in files if not name.endswith(_CODE_SUFFIXES)]
    parents = {parent for name in resources for parent in list_parent_directories(name)}
    directories = {
        parent
        for parent in parents
        if posixpath.basename(parent) in _RESOURCE_DIRECTORY_NAMES and not is_test_path(parent)
    }
    packages_by_directory = {}
    for source in sources:
        directory, package = posixpath.dirname(source.file), source.package.replace(".", "/")
        if not package or f"/{directory}".endswith(f"/{package}"):
            directories.add(find_class_root(source.file, source.content).removeprefix("./"))
        else:  # the package's directories were removed as wrappers, or never existed
            packages_by_directory[directory] = package
    staged = {
        f"{_STAGING_DIRECTORY}/{packages_by_directory[directory]}/{file_name}": files[name]
        for name in resources
        for directory, file_name in [posixpath.split(name)]
        if directory in packages_by_directory
    }
    # Source directories precede those of a build's output, which may hold stale copies.
    class_path = sorted(
        (name for name in directories & parents if ":" not in name),
        key=lambda name: ("src" not in name.split("/"), name),
    )
    return [*class_path, *([_STAGING_DIRECTORY] if staged else [])], staged
