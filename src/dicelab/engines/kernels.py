"""The compiled loops that play games one by one.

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
from dicelab.table import Array

LOST, WON = 0, 4
BLOCK = 1024
SPRINT = 4  # turns between two sweeps for finished games, when only wins are counted
u64 = np.uint64
ONE, HALF, LOW_HALF = u64(1), u64(32), u64(2**32 - 1)


@kernel
def lay_track(
    first_exit: Array, target: Array, chance: Array, won: Array, skip_forced: bool
) -> tuple[Array, Array, Array]:
    """The track, each position's place on it, and the move behind each place in a slot."""
    size = 8 + len(won) + 3 * np.count_nonzero(chance)
    track, move_at = np.zeros(size, np.uint32), np.full(size, -1, np.int32)
    place = (won * WON).astype(np.uint32)
    widest = np.diff(first_exit).max()
    moves, height = np.empty(widest, np.int64), np.empty(widest)
    short, tall = np.empty(widest, np.int64), np.empty(widest, np.int64)
    for end in LOST, WON:
        track[end], track[end + 2 : end + 4] = 1, end
    end = 8
    for position in range(len(won)):
        n = 0
        for move in range(first_exit[position], first_exit[position + 1]):
            if chance[move] > 0:
                moves[n] = move
                n += 1
        if n == 0:
            continue
        if n == 1 and skip_forced:
            place[position] = place[target[moves[0]]]
            continue
        place[position], track[end] = end, n
        shorts = talls = 0
        for slot in range(n):
            at = end + 1 + 3 * slot
            track[at + 1] = track[at + 2] = place[target[moves[slot]]]
            move_at[at + 1] = move_at[at + 2] = moves[slot]
            height[slot] = n * chance[moves[slot]]
            if height[slot] < 1:
                short[shorts], shorts = slot, shorts + 1
            else:
                tall[talls], talls = slot, talls + 1
        while shorts and talls:  # Vose's method: fill each short slot up from a tall one
            slot, donor = short[shorts - 1], tall[talls - 1]
            at = end + 1 + 3 * slot
            track[at] = int(height[slot] * 2**32)
            track[at + 2], move_at[at + 2] = place[target[moves[donor]]], moves[donor]
            height[donor] = (height[donor] + height[slot]) - 1
            if height[donor] < 1:
                short[shorts - 1], talls = donor, talls - 1
            else:
                shorts -= 1
        end += 1 + 3 * n
    return track[:end], place, move_at[:end]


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
def count_wins(track: Array, start: int, games: int, state: Array) -> int:
    places, words = np.empty(BLOCK, np.uint32), np.empty(BLOCK // 2, np.uint64)
    draws = words.view(np.uint32)
    wins = 0
    for first in range(0, games, BLOCK):
        playing = min(BLOCK, games - first)
        places[:] = start
        while playing:
            for _ in range(SPRINT):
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
    track: Array, starts: Array, state: Array, depth: int, counts: Array, results: Array
) -> None:
    """Play a game from each of `starts`, for at most `depth` moves.

    `results` gets each game's LOST or WON, and `counts[at, won]` grows for every turn taken.
    """
    block = max(1, min(BLOCK, 2**22 // (depth + 1)))  # bounds the trail when games are very long
    games, words = np.empty(block, np.uint32), np.empty(BLOCK // 2, np.uint64)
    trail_at, trail_game = np.empty(block * depth, np.uint32), np.empty(block * depth, np.uint32)
    draws = words.view(np.uint32)
    for first in range(0, len(starts), block):
        places = results[first : first + block]
        kept = turns = u64(0)
        for game in range(len(places)):
            places[game], games[kept] = starts[first + game], game
            kept += u64(places[game] > WON)
        while kept:
            playing, kept = np.int64(kept), u64(0)
            fill(state, words[: (playing + 1) // 2])
            for i in range(playing):
                mover = games[i]
                at = _turn(track, places[mover], draws[i])
                trail_at[turns], trail_game[turns] = at, mover
                turns += ONE
                places[mover], games[kept] = track[at], mover
                kept += u64(places[mover] > WON)
        for turn in range(np.int64(turns)):
            counts[trail_at[turn], u64(places[trail_game[turn]] == WON)] += 1
