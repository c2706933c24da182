from orchestrator.config.course import load_course
from orchestrator.services.isolation import recheck_run_sandbox, select_run_sandbox
from orchestrator.services.run_scope import RunOptions, resolve_run_scope
from orchestrator.services.validation import validate_submissions
from sandbox.backends.selection import get_option_value
from tests.harness import course

TOURNAMENTS = {"t": {"game": "skittles", "params": {"players": 3, "packet": 10}, "repeats": 1}}


def test_recheck_run_sandbox_requires_namespaces_after_example_changes(tmp_path):
    example_course = load_course(course.write_course(tmp_path, TOURNAMENTS, sandbox="native"))
    scope = resolve_run_scope(example_course, RunOptions(), None)
    sandbox = select_run_sandbox(scope)
    assert get_option_value(sandbox.backend) == "native-insecure"
    with (tmp_path / "submissions/skittles/taster/player.py").open("a") as stream:
        stream.write("# edited\n")
    validation = validate_submissions(example_course, scope.active_tournaments, sandbox.backend)
    assert get_option_value(recheck_run_sandbox(scope, sandbox, validation).backend) == "native"
