# Map that Set at the course's sizes: each guesser against each other group's adversary.
submissions: ../../submissions

tournaments:
  mapset:
    game: mapset
    params: {n: [2, 3, 5, 10, 20, 100], rounds: 200}
    repeats: auto
