// Bars, sparklines and the colours of nodes.

import {createSvg} from './dom.js';
import {findMax} from './values.js';

const COLOUR_COUNT = 10;
const HISTORY_LENGTH = 60;

export const getColourClass = (report, nodeIndex) =>
  ((report.data.nodes[nodeIndex]?.state ?? 'down') === 'down' ? 'down' : `colour${nodeIndex % COLOUR_COUNT}`);

export function renderBar(ratio, className) {
  return createSvg('svg', {class: `bar ${className}`, 'aria-hidden': true},
    createSvg('rect', {class: 'track', width: '100%', height: '100%'}),
    createSvg('rect', {width: `${Math.min(100, 100 * (ratio || 0))}%`, height: '100%'}));
}

/** The recent values of named metrics, since this tab was opened. */
export class MetricHistory {
  #series = new Map();

  /** Takes [name, value] pairs, and discards the metrics that are not among them. */
  addValues(values) {
    this.#series = new Map(values.map(([name, value]) =>
      [name, [...(this.#series.get(name) ?? []), value].slice(-HISTORY_LENGTH)]));
  }

  /** The axis starts at 0. An unknown value leaves a gap. */
  renderSparkline(name) {
    const values = this.#series.get(name) ?? [];
    const max = findMax(values) || 1;
    const step = 100 / Math.max(1, values.length - 1);
    const path = values.map((value, i) =>
      (value == null ? '' : `${values[i - 1] == null ? 'M' : 'L'}${i * step} ${22 - (20 * value) / max}`));
    return createSvg('svg',
      {class: 'sparkline', viewBox: '0 0 100 24', preserveAspectRatio: 'none', 'aria-hidden': true},
      createSvg('path', {d: path.join('')}));
  }
}
