# Skittles on the course's grid: 4 player counts x 2 tastes x 8 packets.
submissions: ../../submissions

tournaments:
  skittles:
    game: skittles
    params:
      - &common {players: [2, 3, 5, 7], taste_mean: [0.01, 0.5], packet: 1000, colors: 20}
      - {<<: *common, packet: 100, colors: 3}
      - {<<: *common, packet: 20, colors: [2, 4, 20]}
      - {<<: *common, packet: 2, colors: 4}
      - {<<: *common, packet: 40, colors: 20}
      - {<<: *common, packet: 50, colors: 1}
    repeats: auto
