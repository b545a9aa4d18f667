"""Playing games.

`tracks` has the kernels, and `threads` shares the games out among them. `strides` plays
several turns at once, and `counts` draws a tally without playing. `logs` notes every move, and
`learners` learn as they play.
"""
