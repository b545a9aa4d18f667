study: 1_game_space
parameters:
  tiles: [4, 5]
  max_score_to_win: 0
