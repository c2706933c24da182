"""Records shared by all layers: schedules, game ids and results. No I/O."""
