submissions: submissions

tournaments:
  tricks:
    game: .
    params: {ranks: 13}
    repeats: auto
