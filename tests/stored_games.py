"""The games behind the results in tests/stored. Do not change their rules."""

from itertools import combinations

import dicelab as dl

COLOURS = "red", "green", "blue", "gold"


def golf(strokes_left, roll):
    if roll >= strokes_left:
        return dl.End(True, roll - strokes_left)
    return {"drive": dl.Gain(strokes_left - roll, 1), "give up": dl.End(False, strokes_left / 2)}


def colours(position, roll):
    """Take one of the two colours thrown, and have them all within five throws."""
    wanted, throws = position
    takes = {frozenset([colour]): wanted - {colour} for colour in sorted(wanted & roll)}
    if frozenset() in takes.values():
        return dl.WIN
    if throws == 1:
        return dl.LOSS
    return {take: (left, throws - 1) for take, left in takes.items()} or (wanted, throws - 1)


def games():
    pairs = {frozenset(pair): n for n, pair in enumerate(combinations(COLOURS, 2), 1)}
    return {
        "box": dl.ShutTheBox(5, dice=1),
        "orchard": dl.Orchard(2, 2, 2),
        "golf": dl.Game(7, range(1, 5), golf, objective="penalty"),
        "colours": dl.Game((frozenset(COLOURS), 5), pairs, colours),
    }


def turn_of_pig(total, roll):
    if roll == 1:
        return dl.End(False, 0)
    hold = dl.End(True, total + roll)
    return {"hold": hold, "roll": total + roll} if total + roll < 24 else hold


def nim(position, roll):
    who, left = position
    after = {take: (1 - who, left - take) for take in range(1, roll + 1) if take < left}
    return dl.End(who == 0) if roll >= left else after or (1 - who, left)


def _table(rows):
    return rows.to_csv(float_format="%.9g") if len(rows) < 4 else _table(rows.iloc[[0, 1, -1]])


def _solution(best):
    game = best.rules
    start = game.position(game.table.start)
    attained = dl.evaluate(game, best.strategy, best.objective)
    return [
        best.aim,
        *map(float, (best.value, best.value_at(start), attained, best.values().max())),
    ]


def _culling(culled):
    value = dl.evaluate(culled.rules, culled.strategy)
    uses = culled.tally.Occurrences.sum()
    further = dl.boost(culled.rules, dl.cull_round(culled.tally), 900).Occurrences.sum()
    return [culled.aim, culled.games, _table(culled.rounds), value, int(uses), bool(further > uses)]


def _match(match):
    chasing = match.turn([3] * (match.players - 1))
    return [
        *(match.players, match.score, *match.shares),
        *(match.value_at((1, 2, 4)), match.value_at((1, 2, 4), [2]), chasing.value),
        _table(match.advise((1, 2, 3, 4), 4, [3])[["Move", "Value"]]),
    ]


def _match_of_turns(match):
    readings = [match.players, match.rounds, match.score, *match.shares]
    for scores in [], [4], [4, 0]:
        readings += [match.value_at(3, scores), _table(match.advise(3, 4, scores))]
    return readings


def _race(race):
    game = race.rules
    start = game.position(game.table.start)
    readings = [race.goal, race.players, race.score, race.finish, race.regret, *race.shares]
    for seat in range(race.players):
        totals = [(0, 6, 3)[(place - seat) % 3] for place in range(race.players)]
        readings += [*race.shares_at(totals, seat), race.value_at(start, totals, seat)]
        readings += [
            _table(race.advise(start, 4, totals, seat)),
            *_solution(race.turn(totals, seat)),
        ]
    return readings


# For each kind of result in tests/stored/pickles_*: what a user can read from one. Each release's
# own answers are in the readings.json beside its pickles.
READ = {
    "game": lambda game: [game.describe().split()[0], dl.evaluate(game)],
    "solution": _solution,
    "strategy": lambda one: [one.name, dl.evaluate(one.rules, one), len(one.rows())],
    "simulation": lambda one: [one.aim, one.wins, one.win_rate, one.mean, one.sd, *one.interval],
    "culling": _culling,
    "learning": lambda one: [one.aim, one.method, one.games, dl.evaluate(one.rules, one.strategy)],
    "card": lambda card: [card.rule, str(card.lines), dl.evaluate(card.rules, card.strategy)],
    "many": lambda many: [*many.values, *many.chances[-1]],
    "match": _match,
    "match_of_turns": _match_of_turns,
    "race": _race,
    "rule": lambda rule: [rule.aim, *rule.limits, rule.value, rule.cost, str(rule).split()[1]],
    "frame": lambda rows: [len(rows), _table(rows.select_dtypes("number")), *map(str, rows.attrs)],
    "series": lambda series: [len(series), float(series.sum()), *map(str, series.attrs)],
}
