"""Drive `run` and `publish` in this process, with a stub for Ray and the games."""

import random

import yaml
from msgspec.msgpack import encode

from orchestrator.cli.commands.publish import run_publish
from orchestrator.cli.commands.run import run_tournaments
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.hashing import hash_value
from orchestrator.model.results import GameResult, GroupResult
from orchestrator.model.stored_game import EncodedGame, GameProvenance
from orchestrator.services.run_scope import RunOptions
from tests.harness import course

VALID_MANIFEST = "run: sh -c 'while read -r line; do echo {}; done'"
INVALID_MANIFEST = "run: []"
WEEK = {"game": "skittles", "groups_per_game": 2, "repeats": 6}
GAMES_PER_WEEK = 3 * 2 * 6  # line-ups, rotations and deals


def write_submission(course_directory, name, manifest=VALID_MANIFEST):
    """Write the submission `name`, a path relative to the submissions directory."""
    directory = course_directory / "submissions" / name
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "submission.yaml").write_text(manifest)


def create_encoded_game(configuration, game):
    """Return a stored game whose scores depend only on its id."""
    rng = random.Random(game.id)
    group_results = [
        GroupResult(group, "friend", 1, rng.random(), {"enjoyment": rng.random()}, "ok", 0, 0.1)
        for group in game.groups
    ]
    entrants = [configuration.entrants[group] for group in game.groups]
    provenance = GameProvenance(
        configuration.tournament,
        configuration.name,
        hash_value(configuration.setup),
        game,
        entrants,
    )
    result = GameResult("host", 0.1, {}, group_results)
    return EncodedGame(game.id, encode(result), encode(provenance), encode([]), b"", [])


class CourseDriver:
    """A Skittles course with the valid groups a, b and c, and the invalid group d."""

    def __init__(self, directory, capsys):
        self.directory, self.results_directory = directory, directory / "results"
        self.capsys = capsys
        self.tournaments = {"week1": dict(WEEK)}
        self.settings = {"sandbox": "none", "preload": [], "tournaments": self.tournaments}
        self.max_deal_count = None  # `store_games` stops after this many deals
        for group in "abc":
            self.add_submission(group)
        self.add_submission("d", INVALID_MANIFEST)

    def store_games(self, cluster, store, queue, progress, *_):
        """Store a result for each scheduled game. This replaces `play_games`."""
        schedule = store.read_schedule()
        for configuration in (aggregator.configuration for aggregator in progress.aggregators):
            sequence = GameSequence(schedule.get_seed(configuration.tournament), configuration)
            store.add_games(
                [
                    create_encoded_game(configuration, game)
                    for repeat in range(configuration.repeats)[: self.max_deal_count]
                    for game in sequence.list_games_for_deal(repeat)
                ]
            )

    def add_submission(self, group, manifest=VALID_MANIFEST):
        write_submission(self.directory, f"skittles/{group}", manifest)

    def update_submission(self, group):
        self.add_submission(group, f"{VALID_MANIFEST}\n# version 2")

    def write_course_file(self):
        path = self.directory / "tournaments.yaml"
        path.write_text(yaml.safe_dump(self.settings, sort_keys=False))
        return path

    def run_course(self, dry_run=False, **options):
        """Run the command, and return its stdout and stderr."""
        assert run_tournaments(self.write_course_file(), RunOptions(**options), dry_run)
        return "".join(self.capsys.readouterr())

    def publish_results(self):
        run_publish(self.results_directory)
        return "".join(self.capsys.readouterr())

    def read_rows(self, tournament, file_name="games.csv"):
        rows = course.read_csv_rows(self.results_directory, file_name)
        return [row for row in rows if row["tournament"] == tournament]

    def read_game_ids(self, tournament):
        return {row["game_id"] for row in self.read_rows(tournament)}

    def read_tables(self, tournament):
        return self.read_rows(tournament), self.read_rows(tournament, "standings.csv")

    def read_output_files(self):
        paths = [*self.results_directory.glob("*.csv"), *self.results_directory.rglob("*.html")]
        return {path: path.read_bytes() for path in paths}
