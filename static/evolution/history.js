// The client of a run's feed (see evolution/web/feed.py), and functions on its points.
import { connect } from "../site/socket.js";
import { tryFetch } from "./dom.js";
import { OTHER_SPECIES } from "./species_colour.js";

const parsePoints = (fields, rows) =>
  rows.map((row) => Object.fromEntries(fields.map((field, index) => [field, row[index]])));

/** Return the index of the last item whose `key` is at most `value`, or -1. */
export const findFloorIndex = (items, key, value) => items.findLastIndex((item) => item[key] <= value);

/** Return whether NEAT made this generation. */
export const isSpeciating = (point) => point.species_count > 0 && point.threshold !== null;

/** Return whether an evolution strategy made this generation, alone or while NEAT is paused. */
export const isRefining = (point) => point.species_count === 1 && point.threshold === null;

/** Return the set of all living species' IDs, including those merged into OTHER_SPECIES. */
export function getSpeciesIds(point) {
  const ids = new Set([...point.species_sizes.map(([id]) => id), ...point.other_species]);
  ids.delete(OTHER_SPECIES);
  return ids;
}

/** Fetch generations `first` to `last`, or return null. `speciesId`, if given, is never merged. */
export async function fetchPoints(url, first, last, speciesId = "") {
  const query = new URLSearchParams({ first, last, species: speciesId });
  const data = await tryFetch(`${url}?${query}`, (response) => response.json());
  return data && parsePoints(data.fields, data.points);
}

/** A run's downsampled history, kept up to date over a websocket. */
export class RunHistory {
  points = [];
  championGenerations = [];
  panels = {};
  status = "";
  /** Why the history is not being updated. Empty while it is. */
  connectionError = "";
  #message = "";
  #fields;
  #frameId;

  /** `onChange(history)` is called at most once per frame, and never in a hidden tab. */
  constructor(runId, onChange) {
    const scheduleChange = () => {
      cancelAnimationFrame(this.#frameId);
      this.#frameId = requestAnimationFrame(() => onChange(this));
    };
    connect(() => `/ws/runs/${runId}/`, {
      onMessage: (message) => {
        if (message.type === "error") this.connectionError = message.message;
        else this.#applyMessage(message);
        scheduleChange();
      },
      onState: (state) => {
        if (state !== "lost") return;
        this.connectionError = "Connection lost. Reconnecting; nothing will be missed.";
        scheduleChange();
      },
    });
  }

  get isActive() {
    return this.status === "running" || this.status === "queued";
  }

  /** The text of a chart that has no points. */
  get emptyText() {
    if (this.connectionError) return this.connectionError;
    return `${this.#message} ${this.isActive ? "The first generation will appear here." : "No generation is stored."}`;
  }

  #applyMessage({ type, fields, status, message, points, dropped, champions, dropped_champions, panels }) {
    if (type === "history") {
      this.#fields = fields;
      this.points = [];
      this.championGenerations = [];
    }
    if (points.length || dropped.length) {
      const droppedNumbers = new Set(dropped);
      const kept = this.points.filter((point) => !droppedNumbers.has(point.number));
      this.points = kept.concat(parsePoints(this.#fields, points));
    }
    this.championGenerations = this.championGenerations
      .filter((generation) => !dropped_champions.includes(generation))
      .concat(champions);
    Object.assign(this.panels, panels);
    this.status = status;
    this.#message = message;
    this.connectionError = "";
  }
}
