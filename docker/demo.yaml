# The settings of the demo profile.
rules:
  - preset: publishers
