// Derives values from a report, and formats them. An unknown value is null.

/** Null if any of the values is. */
export const sumValues = values =>
  values.reduce((sum, value) => (sum == null || value == null ? null : sum + value), 0);

export const findMax = values => values.reduce((max, value) => Math.max(max, value ?? 0), 0);

export const isUnreachable = report => report.health === 'unreachable';

/** Every group, with its stream's name and a unique key. */
export const listGroups = report => report.data.streams.flatMap(stream =>
  stream.groups.map(group => ({...group, stream: stream.name, key: JSON.stringify([stream.name, group.name])})));

export const computeTotalRate = report =>
  (isUnreachable(report) ? null : sumValues(report.data.streams.flatMap(stream => stream.rates)));

export const computeTotalLag = report =>
  (isUnreachable(report) ? null : sumValues(listGroups(report).map(group => group.lag)));

/** 0 if `name` equals `filter`, 1 if it does but for case, 2 for a prefix, 3 for a substring, otherwise Infinity. */
export function rankMatch(name, filter) {
  if (name === filter) return 0;
  const index = name.toLowerCase().indexOf(filter.toLowerCase());
  if (index < 0) return Infinity;
  if (index > 0) return 3;
  return name.length === filter.length ? 1 : 2;
}

/** Counts are exact. Only a fraction, such as a rate, is rounded. */
export const formatNumber = value =>
  (value == null ? 'unknown' : value.toLocaleString('en', {maximumFractionDigits: value < 10 ? 1 : 0}));

export const formatCount = (value, noun) => `${formatNumber(value)} ${noun}${value === 1 ? '' : 's'}`;

export function formatBytes(value) {
  const power = Math.floor(Math.log2(Math.max(1, value)) / 10);
  return `${formatNumber(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

export function formatDuration(millis) {
  const seconds = Math.floor(millis / 1000);
  return seconds < 120 ? `${seconds} s` : `${formatNumber(Math.floor(seconds / 60))} min`;
}

export const formatTime = epochMillis => new Date(epochMillis).toLocaleTimeString('en-GB');
