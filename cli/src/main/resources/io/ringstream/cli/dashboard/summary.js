// The header, the problem list and the tiles.

import {createBadge, createHtml, updateContent} from './dom.js';
import {
  computeTotalLag, computeTotalRate, formatCount, formatDuration, formatNumber, formatTime, isUnreachable,
} from './values.js';

const HEALTH_LABELS = {
  healthy: 'Healthy',
  degraded: 'Degraded',
  unresponsive: 'Not responding',
  unreachable: 'Unreachable',
  offline: 'Out of date',
};

/** The report as it applies while the dashboard's own server does not respond. */
export const markOffline = report => ({
  ...report,
  health: 'offline',
  problems: [{
    critical: true,
    message: `the 'ringstream dashboard' command does not respond; this page is as of ${formatTime(report.data.at)}`,
  }, ...report.problems],
});

const getProblemClass = problem => (problem.critical ? 'bad' : 'warn');

export function updateHeader({health, problems, data}, ageMillis) {
  const [worst] = problems;
  const className = worst ? getProblemClass(worst) : 'good';
  document.title = `${HEALTH_LABELS[health]} · ${data.cluster} · Ringstream`;
  document.body.classList.toggle('stale', health === 'offline' || health === 'unresponsive');
  updateContent('summary',
    createHtml('span', {class: 'cluster'}, data.cluster),
    createBadge(className, HEALTH_LABELS[health]),
    // The advice after a semicolon is left to the problem list.
    worst && createHtml('strong', {class: `headline ${className}`}, worst.message.replace(/; [^;]*$/, '')),
    createHtml('span', {class: 'detail age'}, `updated ${formatDuration(ageMillis)} ago`));
}

export function renderProblems(problems) {
  return problems.length > 0 && [
    createHtml('h2', {class: getProblemClass(problems[0])}, formatCount(problems.length, 'problem')),
    createHtml('ul', {}, problems.map(problem => createHtml('li', {'data-critical': problem.critical}, problem.message))),
  ];
}

function renderTile(label, value, description, {problem, sparkline} = {}) {
  const className = value == null ? 'plain' : problem && getProblemClass(problem);
  return createHtml('div', {class: 'card tile'},
    createHtml('h2', {}, label),
    createHtml('strong', {class: className}, value ?? 'unknown'),
    sparkline,
    createHtml('p', {}, description));
}

function describeAgents(agents) {
  const countAgents = (...states) => agents.filter(agent => states.includes(agent.state)).length;
  const mismatchCount = countAgents('ring-mismatch', 'missing-peers');
  if (mismatchCount > 0) return `running, ${mismatchCount} out of sync`;
  if (countAgents('converging') > 0) return 'running, converging';
  return agents.length > 0 ? 'running, in sync' : 'running';
}

/** A tile is coloured only by a listed problem, so it never raises an alarm that the header does not. */
export function renderTiles(report, history) {
  const {nodes, agents, underReplicated} = report.data;
  const findProblem = (...kinds) => report.problems.find(problem => kinds.includes(problem.kind));
  const formatKnown = value => (isUnreachable(report) || value == null ? null : formatNumber(value));
  const liveCount = nodes.filter(node => node.state !== 'down').length;
  return [
    renderTile('Nodes', nodes.length > 0 ? `${liveCount} of ${nodes.length}` : null, 'in service',
      {problem: findProblem('node-down')}),
    renderTile('Agents', formatKnown(agents.length), describeAgents(agents),
      {problem: findProblem('no-agent', 'agent-mismatch')}),
    renderTile('Under-replicated', formatKnown(underReplicated), 'partitions',
      {problem: findProblem('under-replicated')}),
    renderTile('Writes', formatKnown(computeTotalRate(report)), 'records a second',
      {sparkline: history.renderSparkline('writes')}),
    renderTile('Lag', formatKnown(computeTotalLag(report)), 'records, in all groups',
      {sparkline: history.renderSparkline('lag')}),
  ];
}
