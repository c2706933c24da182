"""Finds the binaries of a Rust submission, and creates its build command."""

import posixpath
import re
import shlex
import tomllib
from typing import Any

from engines.api import Game
from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.build_spec import BuildSpec, Candidate, Files, LaunchSpec
from orchestrator.submissions.languages.source_text import decode_source
from orchestrator.submissions.paths import list_parent_directories

_MAIN_PATTERN = re.compile(rb"^(?:pub )?fn main ?\(", re.MULTILINE)
_NON_BINARY_PATTERN = re.compile(r"(^|/)((tests|examples|benches|target|vendor)/|build\.rs$)")
_TARGET_DIRECTORY = '"$TMPDIR"/target'


class RustSources:
    def __init__(self, game: Game[Any], files: Files) -> None:
        self.files = files
        self.roles = tuple(role.name for role in game.roles)

    def find_candidates(self) -> list[Candidate]:
        return [
            Candidate("rust", name, name, self.roles, (posixpath.basename(name),))
            for name, content in self.files.items()
            if name.endswith(".rs")
            and not _NON_BINARY_PATTERN.search(name)
            and _MAIN_PATTERN.search(content)
        ]

    def create_build_spec(self, selected: dict[str, Candidate]) -> BuildSpec:
        main_files = sorted({candidate.file for candidate in selected.values()})
        programs = {file: f"./.tourney/player{index}" for index, file in enumerate(main_files)}
        commands = [self._create_command(file, program) for file, program in programs.items()]
        has_package = any(map(self._find_cargo_manifest, main_files))
        return BuildSpec(
            "rust",
            {role: LaunchSpec((programs[candidate.file],)) for role, candidate in selected.items()},
            " && ".join(["mkdir -p .tourney", *commands]),
            tools=("cargo", "rustc") if has_package else ("rustc",),
        )

    def _find_cargo_manifest(self, main_file: str) -> str | None:
        directories = reversed(["", *list_parent_directories(main_file)])
        paths = (posixpath.join(directory, "Cargo.toml") for directory in directories)
        return next((path for path in paths if path in self.files), None)

    def _create_command(self, main_file: str, program: str) -> str:
        manifest = self._find_cargo_manifest(main_file)
        if manifest is None:
            options = ["-O", "--edition", "2024", "--crate-name", "player", "-o", program]
            return shlex.join(["rustc", *options, f"./{main_file}"])
        binary = shlex.quote(self._get_binary_name(manifest, main_file))
        directory = shlex.quote(posixpath.dirname(f"./{manifest}"))
        return (
            f"(cd {directory} && cargo build --release --offline --bin {binary} "
            f"--target-dir {_TARGET_DIRECTORY}) && "
            f"mv {_TARGET_DIRECTORY}/release/{binary} {program}"
        )

    def _get_binary_name(self, manifest: str, main_file: str) -> str:
        """Return the name of the target that Cargo builds from `main_file`."""
        path = main_file.removeprefix(manifest.removesuffix("Cargo.toml"))
        try:
            document = tomllib.loads(decode_source(self.files[manifest]))
            for target in document.get("bin", []):
                if posixpath.normpath(target.get("path", "")) == path:
                    return str(target["name"])
            if path == "src/main.rs":
                return str(document["package"]["name"])
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise InvalidSubmissionError(
                f"{manifest} is not a valid Cargo manifest: {error}"
            ) from None
        return posixpath.basename(path.removesuffix("/main.rs")).removesuffix(".rs")
