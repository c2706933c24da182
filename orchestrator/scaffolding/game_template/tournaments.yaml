# `tourney run` plays every game of this file that has no result yet.
submissions: submissions  # contains GAME/GROUP

tournaments:
  "game_template":
    game: .  # the game's directory, relative to this file
    params: {players: 2, cards: [5, 13]}
    repeats: auto
