# Wedding Gossip as the course ran it: each group alone, each pair, all but one, and all.
submissions: ../../submissions

tournaments:
  gossip:
    game: gossip
    params: {turns: [10, 30, 60, 120, 180, 360, 1024, 1440]}
    groups_per_game: [1, 2, all-1, all]
    rotate: false
    repeats: auto
    max_games: 48  # per configuration: at least 8 deals for six groups
