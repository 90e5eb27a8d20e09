// One stream's partitions in a circle, grouped by head: a band for each replica, and a spoke for the write rate.

import {getColourClass} from './charts.js';
import {createHtml, createNote, createSvg, renderName} from './dom.js';
import {findMax, formatCount, formatNumber, isUnreachable, rankMatch, sumValues} from './values.js';

const HEAD_RADIUS = {inner: 124, outer: 152};
const FOLLOWER_WIDTH = 11;
const SPOKE = {innerRadius: 157, maxLength: 36};

/** A stream matches by its name or, slightly worse, by a group's. Of equal matches, the shortest name wins. */
export function findBestMatch(streams, filter) {
  const rankStream = stream => stream.groups.reduce(
    (rank, group) => Math.min(rank, rankMatch(group.name, filter) + 1.5), rankMatch(stream.name, filter));
  return streams.map(stream => ({stream, rank: rankStream(stream)}))
    .filter(({rank}) => filter !== '' && rank < Infinity)
    .sort((a, b) => a.rank - b.rank || a.stream.name.length - b.stream.name.length)[0]?.stream;
}

/** `start` and `end` are fractions of a full turn. */
function renderSector(innerRadius, outerRadius, start, end, className) {
  const formatPoint = (radius, turn) =>
    `${(radius * Math.sin(2 * Math.PI * turn)).toFixed(2)} ${(-radius * Math.cos(2 * Math.PI * turn)).toFixed(2)}`;
  const largeArc = end - start > 0.5 ? 1 : 0;
  return createSvg('path', {
    class: className,
    d: `M${formatPoint(outerRadius, start)}`
      + `A${outerRadius} ${outerRadius} 0 ${largeArc} 1 ${formatPoint(outerRadius, end)}`
      + `L${formatPoint(innerRadius, end)}`
      + `A${innerRadius} ${innerRadius} 0 ${largeArc} 0 ${formatPoint(innerRadius, start)}Z`,
  });
}

function renderPartition(report, stream, index, start, end, maxRate) {
  const [head, ...followers] = stream.chains[index];
  const rate = stream.rates[index];
  const headColour = getColourClass(report, head);
  const chain = stream.chains[index].map(node => report.data.nodes[node]?.address ?? 'a new node').join(' → ');
  return createSvg('g', {class: 'partition'},
    createSvg('title', {},
      `Partition ${index}\n${chain}\nStored: ${formatNumber(stream.stored[index])}\nWrites/s: ${formatNumber(rate)}`),
    renderSector(HEAD_RADIUS.inner, HEAD_RADIUS.outer, start, end, headColour),
    followers.map((node, i) => {
      const outerRadius = HEAD_RADIUS.inner - 3 - i * (FOLLOWER_WIDTH + 3);
      return renderSector(outerRadius - FOLLOWER_WIDTH, outerRadius, start, end, getColourClass(report, node));
    }),
    rate > 0 && renderSector(
      SPOKE.innerRadius, SPOKE.innerRadius + 1 + (SPOKE.maxLength * rate) / maxRate, start, end, `spoke ${headColour}`));
}

export function renderRing(report, stream) {
  if (!stream) return createNote(isUnreachable(report) ? 'Unknown' : 'The ring appears with the first stream.');
  const {chains} = stream;
  const order = [...chains.keys()].sort((a, b) => chains[a][0] - chains[b][0] || chains[a][1] - chains[b][1] || a - b);
  const heads = [...new Set(order.map(index => chains[index][0]))];
  const gap = Math.min(0.012, 0.15 / heads.length);
  const width = (1 - gap * heads.length) / chains.length;
  const margin = chains.length > 256 ? 0 : Math.min(0.001, 0.08 * width);
  const maxRate = findMax(stream.rates);
  return [
    createSvg('svg', {viewBox: '-200 -200 400 400', role: 'img', 'aria-label': 'The partitions, by their nodes'},
      order.map((index, position) => {
        const start = position * width + (heads.indexOf(chains[index][0]) + 0.5) * gap;
        return renderPartition(report, stream, index, start + margin, start + width - margin, maxRate);
      }),
      createSvg('text', {class: 'value', y: 0}, formatNumber(sumValues(stream.rates))),
      createSvg('text', {y: 22}, 'records a second'),
      createSvg('text', {y: 40}, `in ${formatCount(chains.length, 'partition')}`)),
    createHtml('p', {class: 'caption'}, renderName(stream.name)),
    createHtml('p', {class: 'legend'}, 'From the outside in: writes, head node, follower'),
  ];
}
