"""`tourney doctor`: play a known-good player of each language in each sandbox."""

from orchestrator.console import print_result
from orchestrator.formatting import indent_text
from orchestrator.services import diagnostics
from sandbox.backends.names import BackendName


def run_doctor(image: str | None, sandbox: str | None = None) -> bool:
    """Print the host's status. Return whether the sandbox that `auto` selects has no fault."""
    print_result(f"{diagnostics.describe_host()}\n")
    isolating_statuses = []
    for name in [BackendName(sandbox)] if sandbox else diagnostics.list_backend_names(image):
        status = diagnostics.probe_backend(name, image, is_requested=bool(sandbox))
        print_result(f"{name}: {_summarize_status(status)}\n{indent_text(status.details)}")
        if status.working_languages and name != BackendName.NONE:
            print_result(indent_text(f"Plays: {', '.join(status.working_languages)}."))
        for error_message in status.errors:
            print_result(indent_text(error_message))
        if status.is_isolating:
            isolating_statuses.append(status)
    if not image:
        print_result()
        for probe in diagnostics.list_missing_toolchains():
            print_result(
                f"{probe.language}: {probe.tools[0]} not found; "
                f"on Debian, install {probe.debian_package}"
            )
        print_result(f"Python packages: {', '.join(diagnostics.list_python_packages())}")
    if ray_error := diagnostics.describe_missing_ray():
        print_result(ray_error)
    return bool(isolating_statuses) and not isolating_statuses[0].errors


def _summarize_status(status: diagnostics.BackendStatus) -> str:
    if not status.is_available:
        return "does not work"
    return "has faults" if status.errors else "works"
