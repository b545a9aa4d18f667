// Undo, redo, and keeping both games through a reload. Every change is a new Game on a list.

import { newGame, replay } from "./play.js";
import { GAMES, readRules } from "./rules.js";

/**
 * @typedef {import("./play.js").Game} Game
 * @typedef {{games: Game[], now: number}} History
 */

const REMEMBERED = 300;

export class Store {
  /** @param {string} key */
  constructor(key) {
    this.key = key;
    this.shown = "box";
    /** @type {Record<string, History>} */
    this.histories = {};
    for (const game of Object.keys(GAMES)) this.histories[game] = { games: [newGame(readRules({ game }))], now: 0 };
  }

  get history() {
    return this.histories[this.shown];
  }

  get game() {
    return this.history.games[this.history.now];
  }

  /** @param {Game} game */
  push(game) {
    replay(game); // whatever is wrong with it is found before anything changes
    this.shown = game.rules.game;
    if (JSON.stringify(game) === JSON.stringify(this.game)) return;
    const games = [...this.history.games.slice(0, this.history.now + 1), game].slice(-REMEMBERED);
    this.histories[this.shown] = { games, now: games.length - 1 };
  }

  /** @param {number} by  -1 for undo, and 1 for redo */
  can(by) {
    return this.history.now + by in this.history.games;
  }

  /** A damaged entry further back is dropped when it is met. @param {number} by */
  go(by) {
    if (!this.can(by)) return;
    const { games, now } = this.history;
    try {
      checkGame(games[now + by], this.shown);
    } catch {
      this.histories[this.shown] = { games: [games[now]], now: 0 };
      throw new Error("The rest of the stored game was damaged, and has been dropped.");
    }
    this.history.now += by;
  }

  save() {
    try {
      localStorage.setItem(this.key, JSON.stringify({ shown: this.shown, histories: this.histories }));
    } catch {
      return false;
    }
    return true;
  }

  /** Whether what was stored, if anything, could be read. */
  load() {
    let text;
    try {
      text = localStorage.getItem(this.key);
    } catch {
      return true; // `save` will tell
    }
    if (text === null) return true;
    try {
      const { shown, histories } = JSON.parse(text);
      for (const game of Object.keys(GAMES)) {
        const { games, now } = histories[game];
        if (!Array.isArray(games) || !Number.isInteger(now)) return false;
        checkGame(games[now], game);
      }
      if (!Object.keys(GAMES).includes(shown)) return false;
      Object.assign(this, { shown, histories });
    } catch {
      return false;
    }
    return true;
  }
}

/** @param {Game} game @param {string} kind */
function checkGame(game, kind) {
  const { rules, start } = newGame(readRules(game.rules));
  const { left, raven, scores } = game.start;
  const within = (/** @type {number} */ n, /** @type {number} */ most) => Number.isInteger(n) && n >= 0 && n <= most;
  const sound =
    rules.game === kind &&
    JSON.stringify(rules) === JSON.stringify(game.rules) &&
    left.length === start.left.length &&
    left.every((n, i) => within(n, start.left[i])) &&
    within(raven, start.raven) &&
    scores.length < (rules.aim === "match" ? rules.players : 1) &&
    scores.every((score) => within(score, Infinity));
  if (!sound) throw new Error("Not a game.");
  replay(game);
}
