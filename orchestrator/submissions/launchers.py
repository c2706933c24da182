"""Rejects a `run` command that starts the player as a child process, which a seat cannot do."""

import posixpath
import re

from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.diagnosis import read_start_script
from orchestrator.submissions.languages.source_text import decode_source

_SHELLS = {"sh", "bash", "dash", "zsh"}
_NODE_LAUNCHERS = {"npm", "npx", "yarn", "pnpm"}
_JAVA_REMEDY = "Remove `build` and `run` from submission.yaml: Java sources are compiled directly."
_PYTHON_REMEDY = "Start Python directly, as in `run: python3 player.py`."
_REMEDIES = {
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew"), _JAVA_REMEDY),
    **dict.fromkeys(("uv", "poetry", "pipenv", "conda"), _PYTHON_REMEDY),
    "cargo": "Remove `build` and `run` from submission.yaml: a Cargo project is detected.",
    "make": "In submission.yaml, write:\n  build: make\n  run: ./YOUR_PROGRAM",
    "go": "In submission.yaml, write:\n  build: go build -o player\n  run: ./player",
}
_SHEBANG_PATTERN = re.compile(rb"#![^\n]{0,100}\b(?:ba|da|z)?sh\b")
_COMPILER_PATTERN = re.compile(r"(?:make|javac|gcc|g\+\+|cc|rustc|cargo build)(?:\s|$)")
_PROGRAM_PATTERN = re.compile(r"(?:exec\s++)?((?:(?:python[\d.]*+|java|node)\s|\./).*+)")
# After one of these, a line may be unreachable, conditional or data.
_CONTROL_FLOW_PATTERN = re.compile(r"^(?:exec|if|case|while|until|for|function)\b|\(\)|<<")
_SUBSTITUTION_PATTERN = re.compile(r"\$\((?!\()|`")


def check_single_process(files: Files, argv: list[str]) -> None:
    """Raise `InvalidSubmissionError` if `argv` is certain to require a second process."""
    program = posixpath.basename(argv[0])
    script_path = posixpath.normpath(argv[1] if program in _SHELLS and argv[1:] else argv[0])
    script = files.get(script_path, b"")
    is_submitted = posixpath.normpath(argv[0]) in files and program not in ("mvnw", "gradlew")
    if program in _NODE_LAUNCHERS and not is_submitted:
        command = read_start_script(files, argv[-1]) or "node YOUR_PLAYER.js"
        remedy: str | None = f"In submission.yaml, write:\n  run: {command:.200}"
    elif program in _REMEDIES and not is_submitted:
        remedy = _REMEDIES[program]
    elif program in _SHELLS or _SHEBANG_PATTERN.match(script):
        program, remedy = script_path, _suggest_script_replacement(decode_source(script))
    else:
        return
    if remedy:
        raise InvalidSubmissionError(
            f"a seat is one process, but `{program}` starts another. {remedy}"
        )


def _suggest_script_replacement(script: str) -> str | None:
    """Return what to write instead of the shell `script`, or None if it may not fork."""
    lines = [line.strip() for line in script.splitlines() if not line.lstrip().startswith("#")]
    for line in lines:
        if _SUBSTITUTION_PATTERN.search(line) and "'" not in line:
            break
        if _CONTROL_FLOW_PATTERN.search(line):
            return None
        if _COMPILER_PATTERN.match(line) or _PROGRAM_PATTERN.match(line):
            break
    else:
        return None
    commands = [match[1] for line in lines if (match := _PROGRAM_PATTERN.match(line))]
    command = re.sub(r'\s++"?\$[@*]"?$', "", commands[-1][:200]) if commands else "YOUR_PROGRAM"
    build = " && ".join(filter(_COMPILER_PATTERN.match, lines))
    build_line = f"\n  build: {build:.400}" if build else ""
    return f"In submission.yaml, write:{build_line}\n  run: {command}"
