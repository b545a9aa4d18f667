// Undo, redo, and keeping both games through a reload. Every change is a new Game on a list.
// Tabs share what is stored, and each set of rules keeps its latest game there.

import { newGame, replay } from "./play.js";
import { FIELDS, GAMES, readRules, toLink } from "./rules.js";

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
    /** @type {string | null} What was last read or written, to notice another tab's changes. */
    this.text = null;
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
    const games = [...this.history.games.slice(0, this.history.now + 1), game];
    if (games.length > REMEMBERED) {
      const links = games.map(linkOf);
      games.splice(Math.max(links.findIndex((link, i) => links.includes(link, i + 1)), 0), 1);
    }
    this.histories[this.shown] = { games, now: games.length - 1 };
  }

  /** Go on with the latest game under these rules, or begin one. @param {import("./rules.js").Rules} rules */
  adopt(rules) {
    const { games, now } = this.histories[rules.game];
    const latestFirst = [...games.slice(0, now + 1).reverse(), ...games.slice(now + 1).reverse()];
    this.push(latestFirst.find((game) => linkOf(game) === toLink(rules) && isSound(game, rules.game)) ?? newGame(rules));
  }

  /** @param {number} by  -1 for undo, and 1 for redo */
  can(by) {
    return this.history.now + by in this.history.games;
  }

  /** A damaged entry further back is dropped when it is met. @param {number} by */
  go(by) {
    if (!this.can(by)) return;
    const { games, now } = this.history;
    if (!isSound(games[now + by], this.shown)) {
      this.histories[this.shown] = { games: [games[now]], now: 0 };
      throw new Error("The rest of the stored game was damaged, and has been dropped.");
    }
    this.history.now += by;
  }

  save() {
    const text = JSON.stringify({ shown: this.shown, histories: this.histories });
    try {
      localStorage.setItem(this.key, text);
    } catch {
      return false;
    }
    this.text = text;
    return true;
  }

  /** @returns {"nothing new" | "read" | "damaged"} */
  load() {
    try {
      if (this.text === localStorage.getItem(this.key)) return "nothing new";
      this.text = localStorage.getItem(this.key);
    } catch {
      return "nothing new"; // `save` will tell
    }
    try {
      const { shown, histories } = JSON.parse(this.text ?? "");
      for (const game of Object.keys(GAMES)) {
        const { games, now } = histories[game];
        if (!Array.isArray(games) || !Number.isInteger(now) || !isSound(games[now], game)) return "damaged";
      }
      if (!Object.keys(GAMES).includes(shown)) return "damaged";
      Object.assign(this, { shown, histories });
    } catch {
      return "damaged";
    }
    return "read";
  }

  /** Take in what other tabs have stored, keeping to our rules. Whether that changed the game on show. */
  catchUp() {
    const before = this.game;
    if (this.load() !== "read") return false;
    const { games } = this.histories[before.rules.game];
    if (games.some((game) => linkOf(game) === linkOf(before))) this.adopt(before.rules);
    else this.push(before);
    return JSON.stringify(before) !== JSON.stringify(this.game);
  }
}

/** Any entry may be damaged. @type {(game: Game) => string} */
const linkOf = (game) => (FIELDS[game?.rules?.game] ? toLink(game.rules) : "");

/** @param {Game} game @param {string} kind */
function isSound(game, kind) {
  const within = (/** @type {number} */ n, /** @type {number} */ most) => Number.isInteger(n) && n >= 0 && n <= most;
  try {
    const { rules, start } = newGame(readRules(game.rules));
    const fits = (/** @type {import("./play.js").Position} */ { left, raven, scores }) =>
      left.length === start.left.length &&
      left.every((n, i) => within(n, start.left[i])) &&
      within(raven, start.raven) &&
      scores.length < (rules.aim === "match" ? rules.players : 1) &&
      scores.every((score) => within(score, Infinity));
    const positions = [game.start, ...game.steps.flatMap(({ set }) => set ?? [])];
    const isAsRead = rules.game === kind && JSON.stringify(rules) === JSON.stringify(game.rules);
    return isAsRead && positions.every(fits) && Boolean(replay(game));
  } catch {
    return false;
  }
}
