"""The record of a submission's `submission.yaml`."""

from msgspec import Struct


class SubmissionManifest(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of `submission.yaml`. `overrides` in `tournaments.yaml` accepts the same keys."""

    run: str | list[str] | None = None
    build: str | None = None
    entry: str | dict[str, str] | None = None  # a dict maps each role to its entry point
    roles: str | list[str] | None = None

    def get_entry(self, role: str) -> str | None:
        return self.entry.get(role) if isinstance(self.entry, dict) else self.entry
