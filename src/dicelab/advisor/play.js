// A game as it is played. All that is stored is its rules, its start, its steps and what is in
// hand. All that is shown is replayed from those.
//
// Under best play every position has a value. A roll moves it, which is luck. A move can only keep
// it or give some away. So the result is the opening value, plus the luck, less the moves' cost.

import { layBox, scoreOf, solveBox, solveMatch, solveOrchard, sum, ties, tilesOf } from "./solver.js";

/**
 * @typedef {import("./rules.js").Rules} Rules
 * @typedef {{left: number[], raven: number, scores: number[], stuck?: boolean}} Position
 *   `left` is the fruit on each tree, or 1 for each open tile.
 * @typedef {{roll?: number | string, dice?: number, move?: number[], set?: Position}} Step
 *   A move lists its tiles or trees by index; a roll without one waits for it. Or a position is set up.
 * @typedef {{dice?: number, picked?: number[]}} Hand  The dice chosen, or a move that is half made.
 * @typedef {{rules: Rules, start: Position, steps: Step[], hand?: Hand}} Game
 * @typedef {{move: number[], next: Position, value: number, cost: number}} Option
 * @typedef {{dice: number, value: number, cost: number}} Throw
 * @typedef {{seat: number, before: number, after: number, roll: number | string, move: number[], luck: number, cost: number,
 *   better: number[] | null, betterDice: number, setUp: boolean}} Turn
 * @typedef {object} Engine  Values are for the player whose turn it is, and higher is better.
 * @property {(at: Position) => number} value
 * @property {(at: Position) => boolean} won
 * @property {(at: Position) => boolean} over
 * @property {(at: Position) => Throw[]} throws  the best first
 * @property {(dice: number) => (number | string)[]} rolls
 * @property {(at: Position, roll: number | string) => Option[]} options  the best first
 */

/** @type {(left: number[]) => number} */
export const maskOf = (left) => sum(left.map((open, index) => open << index));

/** @type {(left: number[], move: number[]) => number[]} */
export const without = (left, move) => left.map((n, i) => n - move.filter((m) => m === i).length);

/** @type {(from: number, to: number) => number[]} */
export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);

/** @param {Rules} rules @returns {Game} */
export function newGame(rules) {
  const left = rules.game === "box" ? Array(rules.tiles).fill(1) : Array(rules.trees).fill(rules.fruit);
  return { rules, start: { left, raven: rules.raven ?? 0, scores: [] }, steps: [] };
}

/** @template {{value: number}} T @param {T[]} rivals @returns {(T & {cost: number})[]} */
function ranked(rivals) {
  const best = Math.max(...rivals.map((rival) => rival.value));
  const costed = rivals.map((rival) => ({ ...rival, cost: ties(rival.value, best) ? 0 : best - rival.value }));
  return costed.sort((a, b) => a.cost - b.cost);
}

/** @param {Rules} rules @returns {Engine} */
function boxEngine(rules) {
  const box = layBox(rules);
  const low = (/** @type {string} */ score) => Float64Array.from(box.won, (_, mask) => -scoreOf(mask, score));
  const payAfter =
    rules.aim === "match"
      ? solveMatch(box, rules.players, rules.score)
      : () => (rules.aim === "win" ? Float64Array.from(box.won) : low(rules.score));
  const turn = remembered((/** @type {number[]} */ scores) => {
    const pay = payAfter(scores);
    return { pay, value: solveBox(box, pay) };
  });
  const consolation = remembered(() => solveBox(box, low(rules.aim === "win" ? "sum" : rules.score)));

  /** @type {Engine} */
  const engine = {
    value: (at) => turn(at.scores)[at.stuck ? "pay" : "value"][maskOf(at.left)],
    won: (at) => Boolean(box.won[maskOf(at.left)]),
    over: (at) => Boolean(at.stuck) || engine.won(at),
    rolls: (dice) => range(dice, dice * rules.sides),
    throws(at) {
      const open = maskOf(at.left);
      const allowed = [box.mayOne[open] * 1, box.mayAll[open] * rules.dice].filter(Boolean);
      /** @type {(dice: number, roll: number) => number} */
      const part = (dice, roll) => (dice === 1 ? box.one : box.all)[roll] * engine.options(at, roll)[0].value;
      const worth = (/** @type {number} */ dice) => sum(range(dice, dice * rules.sides).map((t) => part(dice, t)));
      return ranked(allowed.map((dice) => ({ dice, value: allowed.length > 1 ? worth(dice) : engine.value(at) })));
    },
    options(at, roll) {
      const open = maskOf(at.left);
      const legal = box.sets[+roll].filter((shut) => (open & shut) === shut);
      // Where nothing can be won any more, the moves still come in the order of a low score.
      if (legal.every((shut) => !turn(at.scores).value[open ^ shut])) {
        legal.sort((a, b) => consolation(0)[open ^ b] - consolation(0)[open ^ a]);
      }
      const moves = legal.length ? legal.map((shut) => tilesOf(shut).map((tile) => tile - 1)) : [[]];
      const nexts = moves.map((move) => ({ move, next: { ...at, left: without(at.left, move), stuck: !move.length } }));
      return ranked(nexts.map((one) => ({ ...one, value: engine.value(one.next) })));
    },
  };
  return engine;
}

/** @param {Rules} rules @returns {Engine} */
function orchardEngine(rules) {
  const chance = solveOrchard(rules);
  /** @type {(left: number[], picks: number, from: number) => number[][]} */
  const baskets = (left, picks, from) =>
    picks
      ? range(from, rules.trees - 1).flatMap((tree) =>
          left[tree] ? baskets(without(left, [tree]), picks - 1, tree).map((rest) => [tree, ...rest]) : [],
        )
      : [[]];

  /** @type {Engine} */
  const engine = {
    value: (at) => chance(at.left, at.raven),
    won: (at) => !sum(at.left),
    over: (at) => !at.raven || engine.won(at),
    rolls: () => [...range(0, rules.trees - 1), "basket", "raven"],
    throws: (at) => [{ dice: 1, value: engine.value(at), cost: 0 }],
    options(at, roll) {
      const colour = typeof roll === "number" && at.left[roll] ? [roll] : [];
      const moves = roll === "basket" ? baskets(at.left, Math.min(rules.picks, sum(at.left)), 0) : [colour];
      const raven = at.raven - +(roll === "raven");
      const nexts = moves.map((move) => ({ move, next: { ...at, left: without(at.left, move), raven } }));
      return ranked(nexts.map((one) => ({ ...one, value: engine.value(one.next) })));
    },
  };
  return engine;
}

/** Keeps the last few answers. @template K, V @param {(key: K) => V} work @returns {(key: K) => V} */
function remembered(work) {
  const answers = new Map();
  return (key) => {
    const text = JSON.stringify(key);
    if (!answers.has(text)) answers.set(text, work(key));
    if (answers.size > 10) answers.delete(answers.keys().next().value);
    return answers.get(text);
  };
}

export const engineFor = remembered((/** @type {Rules} */ rules) =>
  rules.game === "box" ? boxEngine(rules) : orchardEngine(rules),
);

/** Where a game has got to. A step that the rules do not allow is an error. @param {Game} game */
export function replay({ rules, start, steps, hand = {} }) {
  const engine = engineFor(rules);
  /** @type {Turn[]} */
  let turns = [];
  let at = start;
  let setUpFor = -1; // a seat
  for (const step of steps) {
    if (step.set) {
      at = step.set;
      setUpFor = at.scores.length;
      turns = turns.filter(({ seat }) => seat < at.scores.length); // this player begins afresh
      continue;
    }
    const { roll = NaN, move } = step;
    const throws = engine.over(at) ? [] : engine.throws(at);
    const thrown = throws.find(({ dice }) => dice === step.dice);
    if (!thrown || !engine.rolls(thrown.dice).includes(roll)) throw new Error("An impossible roll.");
    if (!move && step === steps.at(-1)) break;
    const options = engine.options(at, roll);
    const made = options.find((option) => `${option.move}` === `${move}`);
    if (!made) throw new Error("An illegal move.");
    turns.push({
      seat: at.scores.length,
      before: engine.value(at),
      after: made.value,
      roll,
      move: made.move,
      luck: options[0].value - thrown.value,
      cost: thrown.cost + made.cost,
      better: made.cost ? options[0].move : null,
      betterDice: thrown.cost ? throws[0].dice : 0,
      setUp: setUpFor === at.scores.length,
    });
    at = made.next;
    if (at.stuck && rules.aim === "match" && at.scores.length + 1 < rules.players) {
      at = { ...newGame(rules).start, scores: [...at.scores, scoreOf(maskOf(at.left), rules.score)] };
    }
  }
  const last = steps.at(-1);
  const waiting = last && !last.move && !last.set ? last : null;
  const { picked = [] } = hand;
  const throws = engine.over(at) ? [] : engine.throws(at);
  const thrown = throws.find(({ dice }) => dice === (waiting ?? hand).dice) ?? throws[0];
  const options = waiting ? completions(engine.options(at, waiting.roll ?? NaN), picked) : [];
  if (picked.length && !options.length) throw new Error("An illegal move.");
  const { value } = options[0] ?? thrown ?? { value: engine.value(at) };
  return { rules, engine, at, turns, waiting, picked, throws, dice: thrown?.dice, options, value };
}

/** The moves that begin with what is `picked`, each with its `rest`, ranked anew. @param {Option[]} options @param {number[]} picked */
function completions(options, picked) {
  const rests = options.map((option) => {
    const rest = [...option.move];
    for (const piece of picked) if (rest.includes(piece)) rest.splice(rest.indexOf(piece), 1);
    return { ...option, rest };
  });
  return ranked(rests.filter(({ move, rest }) => rest.length + picked.length === move.length));
}

/** Whether a stored game, which may be damaged in any way, is one under these rules. @param {Game} game @param {Rules} rules */
export function isSound(game, rules) {
  const { start } = newGame(rules);
  const within = (/** @type {number} */ n, /** @type {number} */ most) => Number.isInteger(n) && n >= 0 && n <= most;
  const fits = (/** @type {Position} */ { left, raven, scores }) =>
    left.length === start.left.length &&
    left.every((n, i) => within(n, start.left[i])) &&
    within(raven, start.raven) &&
    scores.length < (rules.aim === "match" ? rules.players : 1) &&
    scores.every((score) => within(score, Infinity));
  try {
    const positions = [game.start, ...game.steps.flatMap(({ set }) => set ?? [])];
    return JSON.stringify(game.rules) === JSON.stringify(rules) && positions.every(fits) && Boolean(replay(game));
  } catch {
    return false;
  }
}
