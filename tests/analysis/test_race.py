"""`race`, against a plain iteration, the same game as a `Game`, and published figures."""

import pickle
import random
from collections import defaultdict
from functools import cache, partial
from itertools import product

import numpy as np
import pytest
from helpers import right, wins_fit_the_shares
from reference import best_of_turn, shared_among_leaders
from sample_games import (
    as_sold,
    busche_and_neller,
    farkle,
    from_a_table,
    holds_at,
    keep_pace,
    one_throw,
    pig,
    pig_to,
    small_turn,
    two_dice_pig,
)

import dicelab as dl
from dicelab.analysis.multiplayer import as_turn
from dicelab.articles import beside_published

BOX = dl.ShutTheBox(one_die="low_sum")


def to_six_places(*shares):
    return pytest.approx(shares, abs=5e-7)


def by_iteration(rules, goal, players, score, finish, opening, fixed):
    """shares(totals, seat, left), where `left` turns remain once somebody has reached the goal.

    A fixed seat is "last" or "first", for that move of its rivals; a function of the totals that
    gives one of those; or "optimal".
    """
    shares_if_free = fixed and by_iteration(rules, goal, players, score, finish, opening, {})

    def extreme(place, over_rolls):
        if isinstance(place, dl.End):
            return place.score
        return over_rolls(max(extreme(p, over_rolls) for p in to) for _, to in rules[place])

    def on_offer(targets):
        return [place for place in targets if extreme(place, max) >= opening] or targets

    opening_rules = [[(weight, on_offer(to)) for weight, to in rolls] for rolls in rules]

    def play(totals, seat, left):
        following = (seat + 1) % players
        if score == "penalty" and totals[seat] >= goal:
            return shares(totals, following)
        is_opening = opening and totals[seat] == 0
        own_rules = opening_rules if is_opening else rules

        def banked(end):
            return 0 if is_opening and end.score < opening else max(totals[seat] + end.score, 0)

        def after(end, shares=shares):
            total = min(banked(end), past) if score == "penalty" else banked(end)
            later = (*totals[:seat], total, *totals[seat + 1 :])
            if left is not None:
                return shares(later, following, left - 1)
            if score == "points" and total >= goal:
                rest = {"at once": 0, "round": players - 1 - seat, "last turn": players - 1}
                return shares(later, following, rest[finish])
            return shares(later, following)

        given = fixed.get(seat) if left is None else None
        if given in (None, "optimal"):
            wants = partial(after, shares=shares_if_free) if given else after
            both = best_of_turn(own_rules, lambda end: np.append(wants(end), after(end)), seat)
            return both[players:]

        name = given(totals[seat:] + totals[:seat]) if callable(given) else given
        stops_at_the_goal = score == "points" and (finish == "at once" or not callable(given))

        def for_points(place):
            if isinstance(place, dl.End):
                return min(banked(place), past) if finish == "at once" else banked(place)
            weights = sum(weight for weight, _ in own_rules[place])
            return sum(w * max(map(for_points, to)) for w, to in own_rules[place]) / weights

        def habit(targets):
            places = range(len(targets))
            own = places[-1] if name == "last" else 0
            if is_opening and targets[own] not in (offered := on_offer(targets)):
                own = targets.index(max(offered, key=lambda place: round(for_points(place), 9)))
            sure = [n for n in places if totals[seat] + extreme(targets[n], min) >= goal]
            return sure[0] if stops_at_the_goal and sure and own not in sure else own

        return best_of_turn(rules, after, seat, habit)

    @cache
    def last_turns(totals, seat, left):
        return play(totals, seat, left) if left else shared_among_leaders(totals)

    def shares(totals, seat, left=None):
        is_in = np.array(totals) < goal
        if score == "penalty" and is_in.sum() == 1:
            return 1.0 * is_in
        return known[totals, seat] if left is None else last_turns(totals, seat, left)

    ends = [p for rolls in rules for _, to in rolls for p in to if isinstance(p, dl.End)]
    unit = np.gcd.reduce([end.score for end in ends]).item()
    past = unit * -(-goal // unit)
    each = range(0, past + (score == "penalty"), unit)
    standings = [t for t in product(each, repeat=players) if sorted(t)[1] < goal]
    known = defaultdict(lambda: np.full(players, 1 / players))
    # Without losses, each set of totals can be finished before the next. With them, go round all.
    standings.sort(key=sum, reverse=True)
    for some in [standings] if min(end.score for end in ends) < 0 else zip(standings):
        for _ in range(2000):
            change = 0
            for totals, seat in product(some, reversed(range(players))):
                before, known[totals, seat] = known[totals, seat], play(totals, seat, None)
                change = max(change, abs(known[totals, seat] - before).max())
            if change < 1e-14:
                break
        else:
            raise ArithmeticError("The players keep changing their minds.")
    return shares


def first_move(position, roll, moves):
    return moves[0]


def last_move(position, roll, moves):
    return moves[-1]


def last_if_behind(totals):
    return "last" if totals[0] < totals[1] else "first"


SEATS = {
    "last": last_move,
    "optimal": "optimal",
    last_if_behind: lambda totals: last_move if totals[0] < totals[1] else first_move,
}


def random_race(seed):
    """The turn's rules, and the arguments of `race`, with the seats as the reference has them."""
    rng = random.Random(seed)
    players, goal = [(2, 11), (3, 7), (4, 4)][seed % 3]
    score = "penalty" if seed % 4 == 3 else "points"
    finish = ["at once", "round", "last turn", "at once"][seed % 4]
    opening = rng.choice([0, 3]) if score == "points" else 0
    fixed = {seat: rng.choice(list(SEATS)) for seat in range(players) if rng.random() < 0.4}
    can_lose = (players, score, finish) == (2, "points", "at once")
    rules, turn = small_turn(seed, scores=[-4 if can_lose else 0, 0, 2, 4, 6])
    settings = goal, players, score, finish, opening
    raced = dl.race(turn, *settings, {seat: SEATS[given] for seat, given in fixed.items()})
    return rules, (*settings, fixed), pickle.loads(pickle.dumps(raced))


# With the seed 31, the three players' replies go round in a circle. From 48 on, points can be lost.
@pytest.mark.parametrize("seed", [*range(31), *range(32, 48), *range(48, 240, 12)])
def test_a_race_equals_a_plain_iteration_in_every_standing(seed):
    rules, settings, raced = random_race(seed)
    goal, players, score, finish, *_ = settings
    shares = by_iteration(rules, *settings)
    assert raced.regret == 0
    assert raced.shares == pytest.approx(shares((0,) * players, 0), abs=1e-9)

    rng = random.Random(seed)
    unit = np.gcd.reduce([end.score for end in raced.rules.ends]).item()
    past = unit * -(-goal // unit)  # the first total that reaches the goal
    for seat, *totals in product(range(players), *[range(0, past + 1, unit)] * players):
        order = [totals[(seat + n) % players] for n in range(players)]
        playing = order.index(past) if past in order else None
        left = None
        if score == "points" and playing is not None:
            left = {"at once": 0, "round": -seat % players, "last turn": playing}[finish]
            if left > playing:
                continue  # no race stands so
        elif min(totals) == past:
            continue
        expected = shares(tuple(totals), seat, left)
        assert raced.shares_at(totals, seat) == pytest.approx(expected, abs=1e-9)
        is_on = left != 0 and totals[seat] < goal and (left or sorted(totals)[1] < goal)
        if is_on and rng.random() < 0.3:
            assert raced.value_at(0, totals, seat) == pytest.approx(expected[seat], abs=1e-9)


@pytest.mark.parametrize("seed", range(48))
def test_played_games_are_won_as_the_shares_say(seed):
    *_, raced = random_race(seed)
    assert wins_fit_the_shares(raced, dl.play(raced, games=20_000, seed=seed))


@pytest.mark.parametrize("seed", range(15))
def test_a_race_for_two_equals_the_same_game_written_as_a_game(seed):
    rules, turn = small_turn(seed, scores=[0, 0, [0, -3, -12][seed % 3], 1, 2, 5])

    def leads_to(place, who, mine, theirs):
        if not isinstance(place, dl.End):
            return who, mine, theirs, place
        total = max(mine + place.score, 0)
        return dl.End(who == 0) if total >= 12 else (1 - who, theirs, total, 0)

    def moves(position, roll):
        *standing, here = position
        return {n: leads_to(place, *standing) for n, place in enumerate(rules[here][roll][1])}

    def dice(position):
        return {roll: weight for roll, (weight, _) in enumerate(rules[position[3]])}

    whole = dl.Game((0, 0, 0, 0), dice, moves, lambda position: position[0])
    assert dl.race(turn, 12, score="points").shares[0] == pytest.approx(
        dl.evaluate(whole), rel=1e-9
    )


def test_pigs_advice_is_that_of_the_whole_game_and_other_functions_can_use_it():
    raced, whole = dl.race(pig_to(30), 30), dl.solve(pig(30))
    advice = raced.advise(8, 4, totals=(20, 6), seat=1).set_index("Move").Value
    assert advice.to_dict() == pytest.approx(
        (1 - whole.advise((1, 6, 20, 8), 4).set_index("Move").Value).to_dict()
    )
    best = pickle.loads(pickle.dumps(raced.turn((0, 0))))
    rule = dl.thresholds(best.rules, "hold", lambda total, roll: total + roll, None, best.objective)
    assert rule.value + rule.cost == pytest.approx(raced.shares[0])
    assert dl.mistakes(best.rules, best.strategy, best.objective).empty


def test_the_box_to_45():
    assert dl.race(BOX, 45).shares == to_six_places(0.401894, 0.598106)
    low = dict.fromkeys(range(3), "sum")
    assert dl.race(BOX, 45, 3, fixed=low).shares == to_six_places(0.249929, 0.318414, 0.431657)
    del low[2]
    assert dl.race(BOX, 45, fixed=low).shares == to_six_places(0.401744, 0.598256)


def test_pig_for_two():
    def hold_at_20(total, roll, moves):
        return "hold" if total + roll >= 20 else "roll"

    def first_seat(**options):
        return dl.race(pig_to(100), 100, **options).shares[0]

    assert len(beside_published("Pig", {"optimal": first_seat()})) == 1
    finishes = first_seat(finish="round"), first_seat(finish="last turn")
    assert finishes == to_six_places(0.456781, 0.528082)
    held = first_seat(fixed={0: hold_at_20, 1: hold_at_20}), first_seat(fixed={1: hold_at_20})
    assert held == to_six_places(0.534698, 0.587368)  # Neller's Nifty assignment has 0.5347


def test_pig_for_three():
    assert dl.race(pig_to(25), 25, 3).shares == to_six_places(0.456439, 0.319673, 0.223888)
    assert dl.race(pig_to(50), 50, 3).shares == to_six_places(0.380617, 0.329983, 0.289400)


@pytest.mark.slow
def test_three_who_cannot_settle_are_told_what_is_left_to_gain():
    raced = dl.race(pig_to(100), 100, 3)
    assert raced.shares == to_six_places(0.365594, 0.331856, 0.302551)
    # Ask afresh, in every standing, what the mover could get.
    course, turn = raced._course, raced.rules
    scores = np.array([end.score for end in turn.ends])
    most = 0
    for mine in range(100):
        payoffs = course.shares[0, :, :, np.minimum(mine + scores, 100), -1].reshape(-1, 10_000).T
        gain = dl.solve_many(turn, payoffs).values - course.shares[0, mine, :, :100, 0].ravel()
        most = max(most, gain.max())
    assert 0 < raced.regret == pytest.approx(most, rel=1e-6) and most < 5e-5


@pytest.mark.slow
def test_the_box_to_45_for_three():
    assert dl.race(BOX, 45, 3).shares == to_six_places(0.250150, 0.318457, 0.431393)


@pytest.mark.slow
def test_farkle_by_busche_and_nellers_rules():
    turn = farkle(busche_and_neller)
    raced = dl.race(turn, 10_000)
    against_a_habit = dl.race(turn, 10_000, fixed={1: "points"}).shares[0]
    ours = dl.evaluate(turn), raced.shares[0], raced.shares_at((0, 200))[0], against_a_habit
    assert ours == to_six_places(446.571440, 0.536953, 0.504002, 0.564293)


@pytest.mark.slow
def test_farkle_as_it_is_sold():
    turn = farkle(as_sold)
    raced = dl.race(turn, 10_000, finish="last turn", opening=500)
    assert (dl.evaluate(turn), raced.shares[0]) == to_six_places(542.063170, 0.528845)


@pytest.mark.parametrize(
    ("goal", "options", "share"),
    [
        (100, {}, 0.530593),
        (100, {"finish": "round"}, 0.456420),
        (100, {"finish": "last turn"}, 0.527952),
        (20, {"finish": "round"}, 0.410393),
        (50, {"finish": "round"}, 0.441157),
        (100, {"fixed": {0: holds_at(20), 1: "optimal"}}, 0.491658),
        (100, {"fixed": {0: "optimal", 1: holds_at(20)}}, 0.571498),
        (100, {"fixed": {0: keep_pace, 1: "optimal"}}, 0.525833),
        (100, {"fixed": {0: "optimal", 1: keep_pace}}, 0.535053),
        (100, {"fixed": {0: keep_pace, 1: holds_at(20)}}, 0.577969),
        (30, {"opening": 10}, 0.567915),
        (100, {"opening": 20, "fixed": {0: holds_at(10), 1: holds_at(20)}}, 0.378408),
    ],
)
def test_pig_as_people_play_it(goal, options, share):
    assert dl.race(pig_to, goal, **options).shares[:1] == to_six_places(share)


def test_a_trailer_can_pass_a_leader_who_is_beyond_the_goal():
    raced = dl.race(pig_to, 100, finish="last turn")
    assert raced.shares_at((105, 0), seat=1)[1:] == to_six_places(0.007781)
    assert raced.rules == pig_to(400)


def test_the_cap_stops_doubling_once_the_shares_stay_put():
    raced = dl.race(pig_to, 10, finish="last turn")
    cap = max(end.score for end in raced.rules.ends)
    assert dl.evaluate(raced.rules, objective=lambda end: end.score == cap) > 1e-6
    uncapped = dl.race(pig_to(1000), 10, finish="last turn")
    assert raced.shares == pytest.approx(uncapped.shares, abs=1e-9)


@pytest.mark.slow
def test_farkle_with_a_last_turn_and_with_an_opening():
    up_to = partial(farkle, busche_and_neller)
    raced = dl.race(up_to, 2000, finish="last turn")
    assert (raced.shares[0], raced.shares_at((2100, 0), 1)[1]) == to_six_places(0.566513, 0.029389)
    assert raced.advise((3, 1900, True), None, (2100, 0), 1).Move[0] == "throw"
    assert dl.race(up_to, 2000, opening=750).regret == 0


def test_two_dice_pig():
    raced = dl.race(partial(two_dice_pig, loss=100), 100)
    assert raced.shares[0] == pytest.approx(0.519558894, abs=1e-9)
    assert dl.race(partial(two_dice_pig, loss=10), 50).shares[:1] == to_six_places(0.540910)


def test_a_long_race_with_losses_is_right_though_each_sweep_changes_little():
    # One seat needs six 1s in a row, and the other three 2s. Half of all turns lose everything.
    def moves(step, roll):
        return {"ones": 1, "twos": 2} if step == 0 else dl.End(False, step if roll else -6)

    turn = dl.Game(0, lambda step: [0, 1] if step else [None], moves, objective="points")
    raced = dl.race(turn, 6, fixed={0: first_move, 1: last_move})

    def whole_moves(position, roll):
        who, *totals = position
        totals[who] = totals[who] + 1 + who if roll else 0
        return dl.End(who == 0) if totals[who] >= 6 else (1 - who, *totals)

    assert raced.shares[0] == right(dl.evaluate(dl.Game((0, 0, 0), [0, 1], whole_moves)))


def test_two_players_shares_are_right_to_nine_digits_in_every_standing():
    raced, whole = dl.race(pig_to, 50), dl.solve(pig(50))
    for mine, theirs in product([0, *range(2, 50)], repeat=2):
        assert raced.shares_at((mine, theirs))[0] == right(whole.value_at((0, mine, theirs, 0)))


def test_a_player_on_0_is_not_offered_a_move_that_gives_up_the_opening():
    raced = dl.race(pig_to, 100, opening=7, fixed={1: holds_at(4)})
    for seat in 0, 1:
        assert raced.advise(0, 5, (0, 0), seat).Move.tolist() == ["roll"]
        assert len(raced.advise(2, 5, (0, 0), seat)) == len(raced.advise(0, 5, (9, 9), seat)) == 2
    assert raced.turn((0, 0), 1).strategy(0, 5) == "roll"
    assert raced.turn((9, 9), 1).strategy(0, 5) == "hold"


def test_only_a_seat_that_sees_the_totals_may_go_on_past_the_goal():
    def move_at_the_goal(seat, finish):
        raced = dl.race(pig_to(40), 10, finish=finish, fixed={0: seat})
        return raced.turn((6, 0)).strategy(0, 5)

    assert move_at_the_goal(holds_at(20), "last turn") == "hold"
    assert move_at_the_goal(lambda totals: holds_at(20), "at once") == "hold"
    assert move_at_the_goal(lambda totals, limit=20, _=0: holds_at(limit), "last turn") == "roll"


def test_a_strategy_is_read_once_and_its_odds_are_kept_once():
    asked = []

    def at_8(total, roll, moves):
        asked.append(total)
        return holds_at(8)(total, roll, moves)

    plain = dl.race(pig_to, 12, fixed={0: at_8})
    once = len(asked)
    cached = dl.race(pig_to, 12, fixed={0: lambda totals: at_8})
    assert len(asked) == 2 * once
    afresh = dl.race(pig_to, 12, fixed={0: lambda totals: holds_at.__wrapped__(8 + totals[1] // 6)})
    assert len(afresh._habits[0].odds) == 2
    assert afresh.shares == dl.race(pig_to, 12, fixed={0: lambda t: holds_at(8 + t[1] // 6)}).shares
    assert plain.shares == cached.shares


def test_a_result_names_its_rules():
    said = repr(dl.race(pig_to, 12, finish="round", opening=5, fixed={1: first_move}))
    assert "goal=12" in said and "finish='round', opening=5, fixed={1: 'first_move'}" in said


def test_the_rows_of_played_games_follow_on_from_one_another():
    raced = dl.race(partial(two_dice_pig, loss=10), 30, opening=9)
    log = dl.play(raced, games=300)
    assert log.equals(dl.play(raced, games=300)) and not log.equals(
        dl.play(raced, games=300, seed=2)
    )
    assert log.Game.unique().tolist() == list(range(1, 301))
    for _, game in log.groupby("Game"):
        totals = [0, 0]
        for number, (turn, rows) in enumerate(game.groupby("Turn")):
            assert (turn, {*rows.Seat}, {*rows.Totals}) == (number + 1, {number % 2}, {(*totals,)})
            assert max(totals) < 30 and rows.Rolls.tolist() == list(range(1, len(rows) + 1))
            assert rows.Position.tolist() == [0, *rows.After[:-1]]
            score = rows.Score.iloc[-1]
            assert totals[number % 2] or not 0 < score < 9
            totals[number % 2] = max(totals[number % 2] + score, 0)
        assert totals[number % 2] >= 30 and {*game.Winners} == {(number % 2,)}


def test_a_game_of_pig_lasts_as_long_as_it_should():
    turns = dl.play(dl.race(pig_to, 100), games=30_000).groupby("Game").Turn.last()
    assert turns.mean() == pytest.approx(19.251, abs=5 * turns.sem())


@pytest.mark.parametrize("seed", [1, 5, 7, 66])
def test_no_standing_is_left_with_anything_to_gain(seed):
    _, turn = small_turn(seed, scores=[0, 0, 0, 1, 2, 5])
    raced = dl.race(turn, 30, score="points")
    assert raced.regret == 0
    for totals in product(range(30), repeat=2):
        assert raced.value_at(0, totals) == pytest.approx(raced.shares_at(totals)[0], abs=1e-11)


def test_three_players_settle_by_replying_one_at_a_time():
    _, turn = small_turn(359, scores=[0, 0, 0, 1, 2, 5])
    assert dl.race(turn, 10, 3, "points").regret == 0


def test_where_replies_circle_more_patience_never_leaves_more_to_regret(monkeypatch):
    _, turn = small_turn(194, scores=[0, 0, 0, 1, 2, 5])
    regrets = []
    for patience in range(4, 10):
        monkeypatch.setattr("dicelab.engines.races.rings.PATIENCE", patience)
        regrets.append(dl.race(turn, 10, 3, "points").regret)
    assert min(regrets) > 0 and regrets == pytest.approx(sorted(regrets, reverse=True))


def test_rolls_that_offer_the_same_moves_in_another_order_break_a_tie_otherwise():
    ends = dl.End(False, 1), dl.End(False, 2)
    game = dl.Game(0, [1, -1], lambda _, roll: dict(enumerate(ends[::roll])), objective="points")
    assert as_turn(game, np.arange(2)).best_chances(np.ones((1, 2))).tolist() == [[0.5, 0.5]]


def test_moves_that_differ_only_by_rounding_tie_and_the_first_is_taken():
    rolls = [(weight, dl.End(False, score)) for score, weight in enumerate([3, 7, 11, 13, 17])]
    rules = {"choose": {"a": "a", "b": "b"}, "a": rolls, "b": rolls[::-1]}
    raced = dl.race(from_a_table(rules, "points"), 8)
    assert {raced.turn(t).strategy("choose") for t in product(range(8), repeat=2)} == {"a"}


def may_pass():
    moves = {"pass": dl.End(False, 0), "score": dl.End(False, 1)}
    return dl.Game(0, [None], lambda *_: moves, objective="points")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.race(one_throw(-1, 2), 10, 3), "lost only between two players"),
        (lambda: dl.race(one_throw(-1, 2), 10, finish="round"), "that ends at once"),
        (lambda: dl.race(one_throw(-1, 2), 10, score="penalty"), "in a race for points"),
        (lambda: dl.race(one_throw(-50, 1), 50), "lose points so often"),
        (lambda: dl.race(lambda: pig_to(9), 9), r"a function of \(cap\)"),
        (lambda: dl.race(pig_to, 9, fixed={1: "pionts"}), "Did you mean 'points'"),
        (lambda: dl.race(lambda cap: cap, 9), "A turn is a ShutTheBox"),
        (lambda: dl.race(pig_to, 9, fixed={0: dl.solve(pig_to(8)).strategy}), "another cap"),
        (lambda: dl.race(pig_to, 9, fixed={0: dl.solve(pig_to(9))}), r"pass its \.strategy"),
        (lambda: dl.race(pig_to, 9, fixed={0: lambda totals: 20}), r"totals \(0, 0\).*strategy 20"),
        (lambda: dl.race(pig_to, 9, fixed={0: lambda totals: "optimal"}), "for a whole game"),
        (lambda: dl.race(pig_to, 9, fixed={0: lambda t: holds_at(random.randint(2, 9))}), "random"),
        (
            lambda: dl.race(may_pass(), 3, fixed={1: lambda t: first_move if t[0] else "points"}),
            "ever",
        ),
        (lambda: dl.race(pig_to, 30).shares_at({0: 3, 1: 20}), "totals is a list"),
        (lambda: dl.play(dl.race(pig_to, 9), "random"), "plays as it was solved"),
        (lambda: dl.play(dl.race(pig_to, 9), games=10**9), "20,000,000 rows"),
        (lambda: dl.race(one_throw(0), 10), "nobody need ever score"),
        (lambda: dl.race(may_pass(), 10), "nobody need ever score"),
        (lambda: dl.race(may_pass(), 10, 3, "penalty", fixed={0: "worst"}), "nobody need ever"),
        (lambda: dl.race(one_throw(1, 2), 10, opening=3), "let a turn reach the opening"),
        (lambda: dl.race(one_throw(1, 2), 10, opening=11), "opening must be from 0 to 10"),
        (lambda: dl.race(BOX, 45, finish="round"), "for a race for points"),
        (lambda: dl.race(pig_to(9), 9, finish="last"), "Did you mean 'last turn'"),
        (lambda: dl.race(pig_to(100), 100, 4), "10 minutes.*Lower the goal"),
        (lambda: dl.race(one_throw(1, 2), 10_000), "2 GB.*Lower the goal"),
        (lambda: dl.race(one_throw(1, 10**30), 10**30, 8), "Lower the goal"),
        (lambda: dl.race(one_throw(50, 100), 500).shares_at((0, 20)), "a multiple of 50"),
        (lambda: dl.race(pig_to(9), 9).shares_at((0,)), "each of the 2 seats"),
        (lambda: dl.race(pig_to(9), 9).turn((0, 9)), "no turn to play"),
        (lambda: dl.race(pig_to(9), 9, finish="round").turn((0, 9), 1), "No race has"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_one_seat_that_must_score_is_enough_to_end_a_race_for_points():
    assert dl.race(may_pass(), 3, fixed={1: "points"}).shares == (1, 0)
