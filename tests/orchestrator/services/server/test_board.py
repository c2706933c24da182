"""The board's schedule, its fit and its queue, with synthetic results."""

import random
from collections import Counter

import pytest
from msgspec.structs import replace

from orchestrator.model.results import GameResult, GroupResult
from orchestrator.model.schedule import Entrant
from orchestrator.model.server import ActiveSubmission
from orchestrator.services.sandbox_selection import list_hidden_paths
from orchestrator.services.server import board_view
from orchestrator.services.server.board_plan import BoardInputs, BoardPlan
from orchestrator.services.server.context import (
    ACTIVE_SNAPSHOT,
    BOARD_SNAPSHOT,
    ServerContext,
    is_public,
)
from orchestrator.services.server.fair_queue import SHARED_LANE, FairQueue
from orchestrator.services.server.slow_groups import GroupTimings
from tests.harness.server import write_server_course
from tests.harness.tournaments import parse_course

GROUPS = ["a", "b", "c", "d"]


@pytest.fixture
def context(tmp_path):
    return ServerContext(write_server_course(tmp_path, GROUPS))


@pytest.fixture
def create_plan(context):
    """Return a factory of plans that share their stored results."""
    course = context.course

    def create_plan(stored_results=None, slow_groups=(), **submissions):
        entrants = {g: Entrant(g, submissions.get(g, g), ("friend",)) for g in GROUPS}
        inputs = BoardInputs(entrants, {}, {}, GROUPS, frozenset(slow_groups), "none", "")
        return BoardPlan(
            course, course.tournaments[0], inputs, "seed", lambda _: stored_results or {}
        )

    return create_plan


def play_jobs(plan, is_selected=lambda job: True):
    """Return noisy results by game id. The noise depends on the deal and the submission."""
    return {
        job.game.id: GameResult(
            "",
            1,
            {},
            [
                GroupResult(
                    g,
                    "friend",
                    1,
                    random.Random(job.game.key + s.encode()).random(),
                    {},
                    "ok",
                    0,
                    0,
                )
                for g, s in job.list_submissions()
            ],
        )
        for job in plan.iter_jobs()
        if is_selected(job)
    }


def test_fit_board_ignores_order_of_games(create_plan):
    results = play_jobs(create_plan())
    shuffled = dict(random.Random(1).sample(list(results.items()), len(results)))
    board = create_plan(results).fit_board()
    assert all(row.rank_best for row in board.tables[0].rows)
    assert create_plan(shuffled).fit_board() == board


def test_fit_board_ignores_late_result_of_replaced_version(create_plan):
    old_results = play_jobs(create_plan())
    plan = create_plan(a="new")
    for game_id, result in old_results.items():
        plan.add_result(game_id, result)
    assert not plan.fit_board().tables
    assert all("a" in job.game.groups for job in plan.iter_jobs())
    new_results = play_jobs(create_plan(a="new"))
    expected = create_plan(new_results, a="new").fit_board()
    assert create_plan(old_results | new_results, a="new").fit_board() == expected


def test_resubmission_of_same_code_draws_no_new_games(create_plan):
    results = play_jobs(create_plan())
    expected = create_plan(results).fit_board()
    plan = create_plan(results | play_jobs(create_plan(a="other")))
    assert not list(plan.iter_jobs())
    assert plan.fit_board() == expected


def test_slow_group_does_not_delay_other_groups(create_plan):
    plan, timings = create_plan(), GroupTimings()
    timings.add_game(plan.configurations[0].configuration, {"a": 0.2, "b": 0.1, "c": 0.3, "d": 9})
    slow_groups = timings.find_slow_groups("final", plan.inputs.entrants)
    assert slow_groups == {"d"}
    fast_results = play_jobs(create_plan(slow_groups=slow_groups), lambda job: not job.is_slow)
    board = create_plan(fast_results, slow_groups).fit_board()
    assert ({row.group for row in board.tables[0].rows}, board.slow_groups) == (set("abc"), ["d"])
    all_results = play_jobs(create_plan(slow_groups=slow_groups))
    assert create_plan(all_results, slow_groups).fit_board() == create_plan(all_results).fit_board()


def take_batch(queue):
    return queue.take_batch() if queue.peek_memory_mb() is not None else None


def test_fair_queue_shares_time_and_leaves_a_worker_to_fast_groups(create_plan):
    queue, jobs = FairQueue(), list(create_plan(slow_groups="d").iter_jobs())
    queue.replace_jobs(jobs, shared_weight=3)
    queue.update_priorities(worker_count=1)
    seconds_by_lane = Counter()
    while seconds_by_lane.total() < 24:
        batch = take_batch(queue)
        is_slow = "d" in batch.games[0].groups
        seconds_by_lane[is_slow] += (seconds := 3 if is_slow else len(batch.games))
        queue.complete_games(batch, len(batch.games), seconds)
    assert seconds_by_lane == {True: 6, False: 18}

    queue.update_priorities(worker_count=2)
    slow_jobs = [replace(j, lane=("slow", j.game.id)) for j in jobs if j.lane != SHARED_LANE]
    queue.replace_jobs(slow_jobs, shared_weight=3)
    assert take_batch(queue) and not take_batch(queue)


def test_fair_queue_leaves_a_worker_after_slow_requested_games(create_plan):
    queue, jobs = FairQueue(), list(create_plan().iter_jobs())
    queue.replace_jobs([replace(job, lane=index % 2) for index, job in enumerate(jobs)], 1)
    queue.update_priorities(worker_count=2)
    for batch in take_batch(queue), take_batch(queue):
        queue.complete_games(batch, 1, seconds=60)
    assert take_batch(queue) and not take_batch(queue)


def test_fair_queue_pauses_board_for_checks(create_plan, context):
    queue = FairQueue()
    queue.replace_jobs(create_plan().iter_jobs(), shared_weight=4)
    assert not context.state.has_urgent_uploads(15)
    columns = {"filename": "", "directory_name": "", "byte_count": 0, "began_at": 0}
    context.state.add_upload(game="skittles", group="a", **columns)
    queue.is_board_paused = context.state.has_urgent_uploads(15)
    assert not take_batch(queue)


def test_public_boards_hide_replaced_version_and_stay_frozen(create_plan, context):
    def list_public_groups():
        return {
            row.group for row in board_view.read_public_boards(context).boards[0].tables[0].rows
        }

    active = {group: ActiveSubmission(group, 1) for group in GROUPS}
    board = create_plan(play_jobs(create_plan())).fit_board()
    context.games.write_snapshot(BOARD_SNAPSHOT, {"final": board})
    context.games.write_snapshot(ACTIVE_SNAPSHOT, {"skittles": active})
    board_view.set_board_frozen(context, True)
    active["a"] = ActiveSubmission("new", 2)
    context.games.write_snapshot(ACTIVE_SNAPSHOT, {"skittles": active})
    assert list_public_groups() == set("abcd")
    board_view.set_board_frozen(context, False)
    assert list_public_groups() == set("bcd")


def test_instance_files_and_server_state_are_private_by_default(tmp_path):
    (tmp_path / "a.txt").write_text("secret")
    entry = "game: PUZZLE, params: {board: a.txt}"
    course = parse_course(
        tmp_path, f"tournaments: {{a: {{{entry}}}, b: {{{entry}, public: true}}}}"
    )
    assert list(map(is_public, course.tournaments)) == [False, True]
    assert course.server_directory.resolve() in list_hidden_paths([], course)
