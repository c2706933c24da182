from sandbox.instances.copy_plan import create_copy_plan
from sandbox.instances.program import WorkingDirectory
from sandbox.limits import COPIED_ENTRIES, GROUP_SCRATCH_BYTES, MB


def test_create_copy_plan_links_large_files_and_empties_large_logs():
    sizes = {"a.txt": 1, "model.bin": 50 * MB, "logs/bot.log": 50 * MB, ".tourney/player0": 1}
    plan = create_copy_plan(sizes, WorkingDirectory(), 2)
    assert plan.files == [("a.txt", 1), ("logs/bot.log", 0)]
    assert plan.links == [".tourney", "model.bin"]


def test_create_copy_plan_prefers_directories_of_the_player():
    sizes = {f"{name}/{index}": 1 for name in ("a", "z/code") for index in range(200)}
    plan = create_copy_plan(sizes, WorkingDirectory("z/code", ("z/code/0",)), 2)
    assert (plan.directories, plan.links) == (["z", "z/code"], ["a"])
    assert plan.working_directory == "z/code"


def test_create_copy_plan_aliases_neither_existing_names_nor_modules():
    sizes = dict.fromkeys(["a.txt", "code/a.txt", "code/b.txt", "code/random.py"], 1)
    plan = create_copy_plan(sizes, WorkingDirectory("", ("code/random.py",)), 2)
    assert plan.aliases == [("b.txt", "code/b.txt")]


def test_create_copy_plan_fits_scratch_space_of_group():
    sizes = {f"{index}.bin": 4097 * index for index in range(COPIED_ENTRIES)}
    plan = create_copy_plan(sizes, WorkingDirectory(), 90)
    seat_bytes = sum(size for _, size in plan.files) + 4096 * len(sizes)
    assert 0 < 90 * seat_bytes < GROUP_SCRATCH_BYTES * 3 // 4


def test_create_copy_plan_resolves_only_unique_spellings_inside_submission():
    sizes = dict.fromkeys(["data/w", "ab", "AB", "mod.py"], 1)
    spellings = "Data", "data\\W", "Ab", "Mod.py", "..\\ab", "\\data\\w"
    plan = create_copy_plan(sizes, WorkingDirectory(spellings=spellings), 2)
    assert plan.aliases == [("Data", "data"), ("data\\W", "data/w")]
