# `tourney run` plays every game of this file that has no result yet.
# With `repeats: auto`, a configuration stops once its ranks are settled, or at `max_games`.
# `max_games` and `rotate` suit the four example groups: remove them for a real class.
submissions: submissions

tournaments:
  gossip:
    game: gossip
    params: {turns: [30, 120]}
    rotate: false
    repeats: auto
    max_games: 20

  skittles:
    game: skittles
    params:
      - {players: [3, 5], packet: 100, colors: 5}
      - {players: 4, packet: 40, colors: 10}
    repeats: auto
    max_games: 600

  mapset:
    game: mapset
    params: {n: [5, 20], rounds: 30}
    repeats: auto
    max_games: 500
