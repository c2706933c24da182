"""Print the seconds per agent step of kaggle-environments' `rps`, at its default length."""

import statistics
import time

import kaggle_environments


def measure_step_seconds() -> float:
    environment = kaggle_environments.make("rps")
    start_time = time.perf_counter()
    environment.run([lambda observation, configuration: 0, lambda observation, configuration: 1])
    return (time.perf_counter() - start_time) / (2 * (len(environment.steps) - 1))


print(statistics.median(measure_step_seconds() for _ in range(5)))
