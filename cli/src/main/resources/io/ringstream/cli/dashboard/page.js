// Fetches the report every second, renders it, and handles input.

import {MetricHistory} from './charts.js';
import {createHtml, updateContent} from './dom.js';
import {findBestMatch, renderRing} from './ring.js';
import {markOffline, renderProblems, renderTiles, updateHeader} from './summary.js';
import {tables} from './tables.js';
import {computeTotalLag, computeTotalRate, listGroups} from './values.js';

const POLL_INTERVAL_MILLIS = 1000;
const FETCH_TIMEOUT_MILLIS = 5000;

const filterInput = document.getElementById('filter');
const streamSelect = document.getElementById('stream');
const history = new MetricHistory();
let report = null;
let receivedAtMillis = 0;
let offline = false;
// The stream that was clicked or chosen since the filter last changed.
let selectedStreamName = null;
let displayedStreamName = null;

function refreshHeader() {
  if (!report) return;
  const current = offline ? markOffline(report) : report;
  updateHeader(current, report.ageMillis + performance.now() - receivedAtMillis);
  updateContent('problems', renderProblems(current.problems));
}

function refreshRing(filter) {
  const {streams} = report.data;
  const findStream = name => streams.find(stream => stream.name === name);
  const stream = findStream(selectedStreamName) ?? findBestMatch(streams, filter)
    ?? findStream(displayedStreamName) ?? streams[0];
  displayedStreamName = stream?.name ?? displayedStreamName;
  updateContent('stream', streams.map(({name}) => createHtml('option', {value: name}, name)));
  if (streamSelect.value !== stream?.name) streamSelect.value = stream?.name;
  streamSelect.hidden = !stream;
  updateContent('ring', renderRing(report, stream));
}

function refreshPage() {
  if (!report) return;
  const filter = filterInput.value.trim();
  refreshHeader();
  updateContent('tiles', renderTiles(report, history));
  const {epoch, ringChecksum} = report.data;
  updateContent('epoch', epoch != null && `epoch ${epoch} · ring ${ringChecksum}`);
  refreshRing(filter);
  const view = {report, history, filter, streamName: displayedStreamName};
  Object.entries(tables).forEach(([id, table]) => updateContent(id, table.render(view)));
}

function selectStream(name) {
  selectedStreamName = name;
  refreshPage();
}

function handleTableAction(id, target) {
  const heading = target.closest('[data-column]');
  const row = target.closest('[data-stream]');
  if (heading) {
    tables[id].toggleSort(Number(heading.dataset.column));
    refreshPage();
    document.getElementById(id).scrollTop = 0;
  } else if (row) {
    selectStream(row.dataset.stream);
    const card = streamSelect.closest('.card');
    const {top, bottom} = card.getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) card.scrollIntoView({block: 'nearest'});
  }
}

async function pollReport() {
  const latest = await fetch('report.json', {signal: AbortSignal.timeout(FETCH_TIMEOUT_MILLIS)})
    .then(response => response.json())
    .catch(() => null);
  setTimeout(pollReport, POLL_INTERVAL_MILLIS);
  offline = latest == null;
  if (latest) {
    if (latest.data.at !== report?.data.at) {
      history.addValues([
        ['writes', computeTotalRate(latest)],
        ['lag', computeTotalLag(latest)],
        ...listGroups(latest).map(group => [group.key, group.lag]),
      ]);
    }
    report = latest;
    receivedAtMillis = performance.now();
  }
  refreshPage();
}

filterInput.addEventListener('input', () => selectStream(null));
streamSelect.addEventListener('change', () => selectStream(streamSelect.value));
Object.keys(tables).forEach(id => {
  const container = document.getElementById(id);
  container.addEventListener('click', event => handleTableAction(id, event.target));
  container.addEventListener('keydown', event => {
    if (event.key === 'Enter' && event.target.matches('tr')) handleTableAction(id, event.target);
  });
});
// The age keeps counting while a request is in flight.
setInterval(refreshHeader, POLL_INTERVAL_MILLIS);
pollReport();
