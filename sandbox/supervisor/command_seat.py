"""Replace a confined process with the command of its seat."""

import os
import signal
import sys

from sandbox.control_protocol import Job
from sandbox.limits import DEFAULT_STACK_BYTES, MB

# The JVM ignores TMPDIR and HOME. Without a depth limit, one stack trace can fill the log.
_JVM_OPTIONS = "-Djava.io.tmpdir={0}", "-Duser.home={0}", "-XX:MaxJavaStackTraceDepth=40"
# The launcher reads only -Xss, for the main thread. The JVM applies the last option to the others.
_JVM_THREAD_STACK_OPTION = "-XX:ThreadStackSize=2048"


def exec_command(job: Job, seed: int, scratch_directory: str) -> int:
    """Return an exit status only if `job.argv` cannot be executed."""
    # `putenv` is enough before `exec`, and touches fewer inherited pages than `os.environ`.
    os.putenv("TOURNEY_SEED", str(seed))
    for signal_number in signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT:
        signal.signal(signal_number, signal.SIG_DFL)
    program, *arguments = job.argv
    # Without /proc, the dynamic linker takes $ORIGIN from here.
    if program.startswith("/"):
        os.putenv("LD_ORIGIN_PATH", os.path.dirname(os.path.realpath(program)))
    elif "/" in program:
        os.putenv("LD_ORIGIN_PATH", f"{os.getcwd()}/{program.rpartition('/')[0]}")
    if program == "java":
        if job.stack_bytes:
            arguments[:0] = f"-Xss{job.stack_bytes // MB}m", _JVM_THREAD_STACK_OPTION
        arguments[:0] = [option.format(scratch_directory) for option in _JVM_OPTIONS]
    elif job.stack_bytes <= DEFAULT_STACK_BYTES:  # it may be a script that ends with `exec java`
        os.putenv("JAVA_TOOL_OPTIONS", " ".join(_JVM_OPTIONS).format(scratch_directory))
    try:
        os.execvp(program, [program, *arguments])
    except OSError as error:
        print(f"Cannot run {program}: {error.strerror}.", file=sys.stderr)
        if os.path.isfile(program):
            print(
                f"Write ./{program.removeprefix('./')}, and start a script with a #! line that "
                "names an installed program and does not end in CRLF.",
                file=sys.stderr,
            )
        return 127
