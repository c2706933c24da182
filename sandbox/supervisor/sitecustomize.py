"""Prepare a Python player that a `run:` command starts. Python imports this module at startup."""

import os

if "TOURNEY_SEED" in os.environ:
    from sandbox.supervisor import name_collisions, seeding, single_process

    seeding.patch_default_seed()
    seeding.seed_generators(int(os.environ["TOURNEY_SEED"]))
    single_process.install_patches()
    if "sandbox" in name_collisions.find_colliding_paths(["."]):
        name_collisions.unload_sandbox_package()
