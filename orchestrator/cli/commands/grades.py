"""`tourney grades`: writes the grades, and prints what staff should check."""

from pathlib import Path

from orchestrator.cli.commands.integrity import print_integrity_notice
from orchestrator.console import print_result, print_status
from orchestrator.formatting import format_single_line
from orchestrator.services.grading import GradingOptions, write_grades


def run_grades(results_directory: Path, options: GradingOptions) -> None:
    result = write_grades(results_directory, options)
    for warning in result.warnings:
        print_status(f"Warning: {format_single_line(warning)}.")
    print_integrity_notice(results_directory, result.integrity_finding_count)
    weights = ", ".join(f"{name} (weight {weight:g})" for name, weight in result.weights.items())
    print_result(format_single_line(f"Graded {weights}"))
    if result.late_groups:
        print_result(format_single_line(f"Late, with no penalty: {', '.join(result.late_groups)}"))
    print_result(f"Wrote {result.grades_path}: {result.row_count:,} rows")
    if result.gradebook:
        print_result(f"Wrote {options.output_path}: {result.gradebook.filled_count:,} cells filled")
