submissions: submissions

tournaments:
  tour:
    game: .
    params:
      towns: {files: instances/*.txt}
    repeats: auto
