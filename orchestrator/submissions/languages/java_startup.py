"""JVM options that reduce the CPU time of a short-lived seat."""

import shlex
from collections.abc import Sequence

_ARCHIVE_PATH = ".tourney/startup.jsa"

STARTUP_FLAGS = (
    # The JVM ignores an archive that is missing or is from another JDK, but would log to stdout.
    f"-XX:SharedArchiveFile={_ARCHIVE_PATH}",
    "-Xlog:cds*=off",
    # Compile methods after 5 to 30 times the default number of calls. Hot loops reach the first
    # compiler at the default threshold, and both compilers stay enabled.
    "-XX:Tier3InvocationThreshold=2000",
    "-XX:Tier3MinInvocationThreshold=1000",
    "-XX:Tier3CompileThreshold=10000",
    "-XX:Tier4InvocationThreshold=150000",
    "-XX:Tier4MinInvocationThreshold=20000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=400000",
)


def format_archive_command(jvm_flags: Sequence[str]) -> str:
    """Return the shell command that archives the JDK classes which a JVM loads with `jvm_flags`.

    `--add-opens` otherwise generates lambda classes at every start. No submitted code runs. The
    command always succeeds, because JDKs before 13 have no dynamic archives.
    """
    argv = "java", *jvm_flags, "-Xmx64m", f"-XX:ArchiveClassesAtExit={_ARCHIVE_PATH}", "-version"
    return f"({shlex.join(argv)} >/dev/null 2>&1 || true)"
