"""Reads a submission's `submission.yaml`, and merges keys from outside the archive into it."""

import msgspec
import yaml

from orchestrator.config.yaml_converter import read_yaml
from orchestrator.errors import InvalidSubmissionError, UserError
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.submissions.build_spec import MANIFEST_PATTERN, Files


def read_manifest(files: Files) -> SubmissionManifest:
    names = list(filter(MANIFEST_PATTERN.fullmatch, files))
    if len(names) > 1:
        raise InvalidSubmissionError(f"found both {names[0]} and {names[1]}: remove one")
    try:
        return (
            read_yaml(files[names[0]], names[0], SubmissionManifest)
            if names
            else SubmissionManifest()
        )
    except UserError as error:
        raise InvalidSubmissionError(str(error)) from None


def apply_overrides(files: Files, overrides: SubmissionManifest) -> Files:
    """Return `files` with the keys that `overrides` sets written into `submission.yaml`.

    `entry` and `run` replace each other, and either replaces a manifest that cannot be parsed.
    Overrides that change nothing leave the files, and so the submission hash, unchanged.
    """
    values = _get_values(overrides)
    if not values:
        return files
    try:
        original = _get_values(read_manifest(files))
    except InvalidSubmissionError:
        if overrides.entry is None and overrides.run is None:
            raise
        original = {}
    merged = dict(original)
    if overrides.run is not None:
        merged.pop("entry", None)
    if overrides.entry is not None and merged.pop("run", None) is not None:
        merged.pop("build", None)
    merged |= values
    if merged == original:
        return files
    other_files = {
        name: data for name, data in files.items() if not MANIFEST_PATTERN.fullmatch(name)
    }
    return dict(sorted({**other_files, "submission.yaml": yaml.safe_dump(merged).encode()}.items()))


def _get_values(manifest: SubmissionManifest) -> dict[str, object]:
    values = msgspec.structs.asdict(manifest)
    return {key: value for key, value in values.items() if value is not None}
