// The rows and columns of each table. The default order puts the worst row first.

import {getColourClass, renderBar} from './charts.js';
import {createBadge, createHtml, renderName} from './dom.js';
import {Table} from './table.js';
import {findMax, formatBytes, formatNumber, formatTime, listGroups, sumValues} from './values.js';

// Each state has its badge's class, and a rank that is highest for the worst state.
const NODE_STATES = {
  down: {className: 'bad', rank: 2},
  draining: {className: 'warn', rank: 1},
  up: {className: 'good', rank: 0},
};
const GROUP_STATES = {
  stalled: {className: 'bad', rank: 4},
  unknown: {className: 'plain', rank: 3},
  'no consumer': {className: 'warn', rank: 2},
  consuming: {className: 'good', rank: 1},
  idle: {className: 'plain', rank: 0},
};
const AGENT_STATES = {
  'ring-mismatch': {className: 'warn', rank: 3},
  'missing-peers': {className: 'warn', rank: 2},
  converging: {className: 'plain', rank: 1},
  'in-sync': {className: 'good', rank: 0},
};
const SEVERITIES = {
  critical: {className: 'bad', rank: 3},
  warning: {className: 'warn', rank: 2},
  cleared: {className: 'good', rank: 1},
  info: {className: 'plain', rank: 0},
};

const renderDetail = content => createHtml('span', {class: 'detail'}, content);
const renderNumber = value => (value == null ? renderDetail('unknown') : formatNumber(value));

const createNameColumn = (heading, getName, renderCell = row => renderName(getName(row))) =>
  ({heading, className: 'name', ascending: true, getSortValue: getName, renderCell});

const createNumberColumn = (heading, getValue, className = '') =>
  ({heading, className: `number ${className}`, getSortValue: getValue, renderCell: row => renderNumber(getValue(row))});

const createStateColumn = (heading, states, getState, getLabel = getState) => ({
  heading,
  className: 'state',
  getSortValue: row => states[getState(row)].rank,
  renderCell: row => createBadge(states[getState(row)].className, getLabel(row)),
});

const createChartColumn = renderCell => ({className: 'chart optional', renderCell});

function listNodeRows(report) {
  const rows = report.data.nodes.map((node, index) => ({
    ...node,
    colourClass: getColourClass(report, index),
    usedRatio: node.maxBytes ? node.usedBytes / node.maxBytes : 0,
    rate: 0,
  }));
  report.data.streams.forEach(stream => stream.chains.forEach((chain, partition) =>
    chain.filter(index => index >= 0).forEach(index => {
      rows[index].rate = sumValues([rows[index].rate, stream.rates[partition]]);
    })));
  const maxRate = findMax(rows.map(row => row.rate));
  const getHighRatio = row => (row.memoryHigh ? row.usedRatio : 0);
  return rows.map(row => ({...row, rateRatio: row.rate / maxRate})).sort((a, b) =>
    (b.state === 'down') - (a.state === 'down')
      || getHighRatio(b) - getHighRatio(a)
      || NODE_STATES[b.state].rank - NODE_STATES[a.state].rank);
}

const nodes = new Table({
  listRows: listNodeRows,
  getSearchTexts: row => [row.address, row.primary ?? '', row.zone, row.state],
  showAllIfNoMatch: true,
  emptyText: 'No nodes.',
  columns: [
    createNameColumn('Address', row => row.address, row => [
      createHtml('i', {class: `swatch ${row.colourClass}`}),
      renderName(row.address),
      row.primary != null && row.primary !== row.address && [' ', renderDetail(renderName(`on ${row.primary}`))],
      row.zone !== '' && [' ', renderDetail(renderName(row.zone))],
      row.weight !== 1 && [' ', renderDetail(`weight ${row.weight}`)]]),
    createStateColumn('State', NODE_STATES, row => row.state),
    createNumberColumn('Heads', row => row.heads, 'optional'),
    createNumberColumn('Replicas', row => row.copies, 'optional'),
    createNumberColumn('Writes/s', row => row.rate, 'optional'),
    createChartColumn(row => renderBar(row.rateRatio, row.colourClass)),
    {
      heading: 'Memory',
      className: 'number memory',
      // By the used fraction of maxmemory. Nodes without a limit follow, by their used bytes.
      getSortValue: row => (row.usedBytes === 0 ? null : row.usedRatio || -1 / row.usedBytes),
      renderCell: row => (row.usedBytes === 0 ? renderNumber(null) : [
        createHtml('span', {class: row.memoryHigh && 'bad'}, formatBytes(row.usedBytes)),
        ' ',
        renderDetail(row.maxBytes ? `of ${formatBytes(row.maxBytes)}` : 'no limit')]),
    },
    createChartColumn(row => row.usedRatio > 0 && renderBar(row.usedRatio, row.memoryHigh ? 'bad' : 'plain')),
  ],
});

function getGroupState(group) {
  if (group.stalls > 0) return 'stalled';
  if (group.lag == null) return 'unknown';
  if (group.consumers > 0) return 'consuming';
  return group.lag > 0 ? 'no consumer' : 'idle';
}

const groups = new Table({
  listRows: report => listGroups(report).sort((a, b) =>
    (b.stalls > 0) - (a.stalls > 0) || (b.lag == null) - (a.lag == null) || b.lag - a.lag),
  getSearchTexts: row => [row.name, row.stream],
  getStreamName: row => row.stream,
  emptyText: 'No groups yet.',
  columns: [
    createNameColumn('Group', row => row.name),
    createNameColumn('Stream', row => row.stream),
    createStateColumn('State', GROUP_STATES, getGroupState,
      row => (row.stalls > 0 ? `${formatNumber(row.stalls)} stalled` : getGroupState(row))),
    createNumberColumn('Consumers', row => (row.lag == null ? null : row.consumers), 'optional'),
    createNumberColumn('Lag', row => row.lag, 'lag'),
    createChartColumn((row, view) => view.history.renderSparkline(row.key)),
  ],
});

const streams = new Table({
  listRows: report => report.data.streams
    .map(stream => ({...stream, storedCount: sumValues(stream.stored), rate: sumValues(stream.rates)}))
    .sort((a, b) => (b.storedCount == null) - (a.storedCount == null)),
  getSearchTexts: row => [row.name],
  getStreamName: row => row.name,
  emptyText: 'No streams yet.',
  columns: [
    createNameColumn('Name', row => row.name),
    createNumberColumn('Partitions', row => row.chains.length, 'optional'),
    createNumberColumn('Stored', row => row.storedCount),
    createNumberColumn('Writes/s', row => row.rate),
  ],
});

const agents = new Table({
  listRows: report => report.data.agents.toSorted((a, b) => AGENT_STATES[b.state].rank - AGENT_STATES[a.state].rank),
  getSearchTexts: row => [row.address, row.id],
  showAllIfNoMatch: true,
  emptyText: 'No agent is running, so there is no failover or repair.',
  columns: [
    createNameColumn('Address', row => row.address, row => createHtml('bdi', {title: `Agent ${row.id}`}, row.address)),
    createNumberColumn('Epoch', row => row.epoch, 'optional'),
    {
      ...createNumberColumn('Peers', row => row.members),
      ascending: true,
      renderCell: (row, {report: {data}}) =>
        `${Math.min(row.members, data.agents.length) - 1} of ${data.agents.length - 1}`,
    },
    createStateColumn('State', AGENT_STATES, row => row.state, row => row.state.replace('-', ' ')),
  ],
});

// The report lists events newest first, and limits their number.
const changes = new Table({
  listRows: report => report.data.events.toSorted((a, b) => (a.severity === 'info') - (b.severity === 'info')),
  getSearchTexts: row => [row.text],
  maxRows: Infinity,
  emptyText: 'None yet.',
  columns: [
    {
      heading: 'Time',
      className: 'time',
      getSortValue: row => row.sequence,
      renderCell: row => createHtml('time', {title: new Date(row.at)}, formatTime(row.at)),
    },
    createStateColumn('Severity', SEVERITIES, row => row.severity),
    createNameColumn('Change', row => row.text, row => row.text),
  ],
});

/** By the id of the element that each is rendered into. */
export const tables = {nodes, groups, streams, agents, changes};
