"""The kernels that play games one by one.

A strategy and the dice together give each position one distribution over its moves. `lay_track`
stores these as Walker alias tables in a single array, the track, so that a turn is one random
draw and one look-up. A position's entry is

    n, then n slots of (cut, place if below the cut, place otherwise)

where a place is the index of an entry. The first two entries, LOST and WON, lead to themselves.

Games advance together, a block at a time. Their look-ups do not depend on one another, so the
processor overlaps them, and finished games drop out without a branch to mispredict. Indices are
unsigned throughout, which spares numba's test for negative ones.
"""

import numpy as np

from dicelab.jit import kernel
from dicelab.progress import Watch
from dicelab.table import Array

LOST, WON = 0, 4
BLOCK = 1024
u64 = np.uint64
ONE, HALF, LOW_HALF = u64(1), u64(32), u64(2**32 - 1)


@kernel
def lay_track(
    first_exit: Array, target: Array, chance: Array, won: Array, merge: bool
) -> tuple[Array, Array, Array]:
    """The track, each position's place on it, and (unless merged) the move behind each place.

    If only the result matters, `merge` skips forced moves, and lets positions whose entries come
    out the same share one. That changes no chance, and keeps a big game in the processor's cache.
    It needs every move to lead to a lower number.
    """
    size = 8 + len(won) + 3 * np.count_nonzero(chance)
    track = np.zeros(size, np.uint32)
    move_at = np.full(size, -1, np.int32)
    place = (won * WON).astype(np.uint32)
    known = np.zeros(2 * len(won), np.uint32)
    widest = np.diff(first_exit).max()
    moves = np.empty(widest, np.int64)
    height = np.empty(widest)
    stacks = np.empty((2, widest), np.int64)
    for end in LOST, WON:
        track[end] = 1
        track[end + 2 : end + 4] = end
    end = 8
    if not merge:  # a loop needs its places known ahead
        for position in range(len(won)):
            n = 0
            for move in range(first_exit[position], first_exit[position + 1]):
                n += chance[move] > 0
            if n:
                place[position] = end
                end += 1 + 3 * n
    end = 8
    for position in range(len(won)):
        n = 0
        for move in range(first_exit[position], first_exit[position + 1]):
            if chance[move] > 0:
                i = n
                n += 1
                # To merge, sort by next place, so that alike entries are equal.
                while merge and i and place[target[moves[i - 1]]] > place[target[move]]:
                    moves[i] = moves[i - 1]
                    i -= 1
                moves[i] = move
        if n == 1 and merge:
            place[position] = place[target[moves[0]]]
        elif n:
            _write_slots(track[end + 1 :], move_at[end + 1 :], moves[:n], chance, height, stacks)
            track[end] = n
            length = 1 + 3 * n
            for slot in range(end + 1, end + length, 3):
                for at in slot + 1, slot + 2:
                    track[at] = place[target[move_at[at]]]
            place[position] = _first_copy(track, end, length, known) if merge else end
            end += length * (place[position] == end)
    return track[:end], place, move_at[:end]


@kernel
def _write_slots(
    cuts: Array, move_at: Array, moves: Array, chance: Array, height: Array, stacks: Array
) -> None:
    """Vose's method: give each move a slot, and fill each short slot up from a tall one."""
    short = stacks[0]
    tall = stacks[1]
    shorts = 0
    talls = 0
    for slot, move in enumerate(moves):
        cuts[3 * slot] = 0
        move_at[3 * slot + 1] = move
        move_at[3 * slot + 2] = move
        height[slot] = len(moves) * chance[move]
        if height[slot] < 1:
            short[shorts] = slot
            shorts += 1
        else:
            tall[talls] = slot
            talls += 1
    while shorts and talls:
        slot = short[shorts - 1]
        donor = tall[talls - 1]
        cuts[3 * slot] = int(height[slot] * 2**32)
        move_at[3 * slot + 2] = moves[donor]
        height[donor] = (height[donor] + height[slot]) - 1
        if height[donor] < 1:
            short[shorts - 1] = donor
            talls -= 1
        else:
            shorts -= 1


@kernel
def _first_copy(track: Array, place: int, length: int, known: Array) -> int:
    """The place of the first entry equal to this one. `known` is a hash table of places."""
    bucket = 0
    for word in track[place : place + length]:
        bucket = (bucket * 1_000_003 + word) % 2_147_483_647
    while known[bucket % len(known)]:
        other = np.int64(known[bucket % len(known)])
        same = 0
        while same < length and track[other + same] == track[place + same]:
            same += 1
        if same == length:
            return int(other)
        bucket += 1
    known[bucket % len(known)] = place
    return place


def new_state(seed: np.random.SeedSequence) -> Array:
    """Four words of state for each of the generators that `fill` runs side by side."""
    return np.random.SFC64(seed).random_raw((4, BLOCK // 2))


@kernel
def fill(state: Array, words: Array) -> None:
    """One random word from each generator: Chris Doty-Humphrey's SFC64, as in NumPy.

    Separate generators, rather than one in a row, let the compiler use vector instructions.
    """
    a, b, c, counter = state[0], state[1], state[2], state[3]
    for i in range(len(words)):
        words[i] = word = a[i] + b[i] + counter[i]
        a[i] = b[i] ^ (b[i] >> u64(11))
        b[i] = c[i] + (c[i] << u64(3))
        c[i] = ((c[i] << u64(24)) | (c[i] >> u64(40))) + word
        counter[i] += ONE


@kernel
def _turn(track: Array, place: int, draw: int) -> np.uint64:
    """Where on the track the next place is stored, for 32 random bits."""
    scaled = u64(draw) * u64(track[place])  # the high half picks a slot, the low half its side
    slot = u64(place) + ONE + u64(3) * (scaled >> HALF)
    return slot + ONE + u64((scaled & LOW_HALF) >= track[slot])


@kernel
def count_wins(
    track: Array, start: int, games: int, state: Array, sprint: int, watch: Watch
) -> int:
    """Finished games are swept out after every `sprint` look-ups. Setting `watch.stop` ends it."""
    places = np.empty(BLOCK, np.uint32)
    words = np.empty(BLOCK // 2, np.uint64)
    draws = words.view(np.uint32)
    wins = 0
    for first in range(0, games, BLOCK):
        playing = min(BLOCK, games - first)
        places[:] = start
        while playing and not watch.stop:
            for _ in range(sprint):
                fill(state, words[: (playing + 1) // 2])
                for i in range(playing):
                    places[i] = track[_turn(track, places[i], draws[i])]
            kept = u64(0)
            for i in range(playing):
                places[kept] = place = places[i]
                kept += u64(place > WON)
                wins += place == WON
            playing = int(np.int64(kept))
    return wins


@kernel
def count_uses(
    track: Array,
    starts: Array,
    state: Array,
    depth: int,
    counts: Array,
    results: Array,
    watch: Watch,
) -> None:
    """Play a game from each of `starts`, for at most `depth` moves.

    `results` gets each game's LOST or WON, and `counts[at, won]` grows for every turn taken.
    """
    block = max(1, min(BLOCK, 2**22 // (depth + 1)))  # bounds the trail when games are very long
    games = np.empty(block, np.uint32)
    words = np.empty(BLOCK // 2, np.uint64)
    trail_at = np.empty(block * depth, np.uint32)
    trail_game = np.empty(block * depth, np.uint32)
    draws = words.view(np.uint32)
    for first in range(0, len(starts), block):
        places = results[first : first + block]
        kept = turns = u64(0)
        for game in range(len(places)):
            places[game] = starts[first + game]
            games[kept] = game
            kept += u64(places[game] > WON)
        while kept and not watch.stop:
            playing = np.int64(kept)
            kept = u64(0)
            fill(state, words[: (playing + 1) // 2])
            for i in range(playing):
                mover = games[i]
                at = _turn(track, places[mover], draws[i])
                trail_at[turns], trail_game[turns] = at, mover
                turns += ONE
                places[mover] = track[at]
                games[kept] = mover
                kept += u64(places[mover] > WON)
        for turn in range(np.int64(turns)):
            counts[trail_at[turn], u64(places[trail_game[turn]] == WON)] += 1


@kernel
def note_turns(
    track: Array, start: int, games: int, state: Array, trail: Array, watch: Watch
) -> int:
    """Fill `trail` with the turns of one game after another, and return how many there were."""
    words = np.empty(BLOCK // 2, np.uint64)
    draws = words.view(np.uint32)
    place = start
    for turn in range(len(trail)):
        if place <= WON:
            place = start
            watch.done += 1
        if watch.done == games or start <= WON or watch.stop:
            return turn
        if turn % BLOCK == 0:
            fill(state, words)
        trail[turn] = _turn(track, place, draws[turn % BLOCK])
        place = track[trail[turn]]
    return len(trail)


@kernel
def _wasted(patience: float, draw: int) -> float:
    """The wasted rolls before one that counts: a geometric number, from 32 random bits."""
    return np.floor(-patience * np.log((draw + 0.5) / 2**32)) if patience else 0.0


@kernel
def add_scores(
    track: Array,
    score: Array,
    patience: Array,
    start: int,
    state: Array,
    results: Array,
    watch: Watch,
) -> int:
    """Fill `results` with the totals of so many games, and return how many of them were won.

    A turn scores `score[at]`, and also one for each wasted roll where `patience[place]` is set.
    """
    places = np.empty(BLOCK, np.uint32)
    totals = np.empty(BLOCK)
    words = np.empty(BLOCK // 2, np.uint64)
    draws = words.view(np.uint32)
    wasteful = patience.any()
    finished = u64(0)
    wins = 0
    for first in range(0, len(results), BLOCK):
        playing = min(BLOCK, len(results) - first)
        places[:] = start
        totals[:] = 0
        while playing and not watch.stop:
            for _ in range(2):  # turns between two sweeps for finished games
                if wasteful:
                    fill(state, words[: (playing + 1) // 2])
                    for i in range(playing):
                        totals[i] += _wasted(patience[places[i]], draws[i])
                fill(state, words[: (playing + 1) // 2])
                for i in range(playing):
                    at = _turn(track, places[i], draws[i])
                    places[i] = track[at]
                    totals[i] += score[at]
            kept = u64(0)
            for i in range(playing):
                # The total goes into both lists, and only the right one moves on.
                places[kept] = place = places[i]
                totals[kept] = results[finished] = totals[i]
                kept += u64(place > WON)
                finished += u64(place <= WON)
                wins += place == WON
            playing = int(np.int64(kept))
    return wins


@kernel
def tally_scores(
    track: Array,
    score: Array,
    patience: Array,
    start: int,
    row_at: Array,
    openings: Array,
    state: Array,
    moments: tuple[Array, Array, Array],
    watch: Watch,
) -> None:
    """Credit each row that a game uses with all that is scored from its first use on.

    A game opens with the turn at `openings[game]`; or, if that is 0, at the place `start`.
    """
    uses, mean, squares = moments
    last_game = np.full(len(uses), -1)
    path = np.empty(len(uses) + 1, np.int64)  # this game's rows from 1 on, each of them once
    since = np.zeros(len(uses) + 1)  # what was scored from each of them until the next
    words = np.empty(BLOCK // 2, np.uint64)
    draws = words.view(np.uint32)
    drawn = BLOCK
    for game in range(len(openings)):
        at = np.int64(openings[game])
        place = start
        length = 0
        while (at or place > WON) and not watch.stop:
            if not at:
                if drawn == BLOCK:
                    fill(state, words)
                    drawn = 0
                since[length] += _wasted(patience[place], draws[drawn])
                at = np.int64(_turn(track, place, draws[drawn + 1]))
                drawn += 2
            if last_game[row_at[at]] != game:
                last_game[row_at[at]] = game
                length += 1
                path[length] = row_at[at]
                since[length] = 0
            since[length] += score[at]
            place = track[at]
            at = np.int64(0)
        total = 0.0
        for step in range(length, 0, -1):  # Welford's running mean and sum of squares
            total += since[step]
            row = path[step]
            uses[row] += 1
            surprise = total - mean[row]
            mean[row] += surprise / uses[row]
            squares[row] += surprise * (total - mean[row])
