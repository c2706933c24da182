"""No infrastructure fault loses or duplicates a game, changes a score or leaks a resource."""

import os
import random
import signal

import pytest

from tests.harness import course, fault_injection


@pytest.mark.usefixtures("docker")
def test_run_with_faults_matches_the_baseline_scores(tmp_path, subtests):
    course_file, expected = fault_injection.run_baseline(tmp_path)
    for fault in *fault_injection.FAULTS, fault_injection.send_interrupt:
        with subtests.test(fault.__name__):
            if fault is fault_injection.fill_disk and os.geteuid():
                pytest.skip("mounting a file system requires root")
            output_directory, rng = tmp_path / fault.__name__, random.Random(2)
            scores = fault_injection.run_with_fault(course_file, output_directory, fault, rng)
            assert scores == expected


def test_run_leaves_no_busy_native_seat_after_sigkill(tmp_path):
    course_file = course.write_course(
        tmp_path,
        {"t": {"game": "skittles", "groups": ["busy"]}},
        sandbox="native",
        limits={"move_seconds": 0},
    )
    (tmp_path / "submissions/skittles/busy.py").write_text(
        "from engines.skittles.player import Friend\n"
        "class Busy(Friend):\n"
        "    def eat(self, request):\n"
        "        while True: pass\n"
    )
    run = course.RunProcess(course_file, tmp_path / "results", "--workers", "1")
    run.wait_until(lambda: "games to play" in run.output)
    run.wait_until(lambda: sum("supervisor" in title for _, title in run.iter_processes()) >= 7)
    run.process.kill()
    run.wait_for_exit(-signal.SIGKILL)
    assert run.find_leaks(with_docker=False) == []


def test_run_passes_its_priority_to_workers(tmp_path):
    course_file = course.write_course(tmp_path, fault_injection.TOURNAMENTS, sandbox="native")
    run = course.RunProcess(course_file, tmp_path / "results", "--workers", "1")
    try:
        run.wait_until(lambda: fault_injection.count_stored_games(tmp_path / "results"))
        priorities = [os.getpriority(os.PRIO_PROCESS, pid) for pid in run.list_worker_pids()]
        assert priorities == [os.nice(0)]
    finally:
        run.process.kill()
