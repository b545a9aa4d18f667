# How do the box, the number of games and alpha change what the culling finds?
#   dicelab sweep examples/grid.yml
study: 3_culling
parameters:
  tiles: [9, 10]
  games: [1e5, 5e6]
  alpha: [0.01, 0.05]
  boosts: [[50, 500, 1000]] # one value, which is itself a list
