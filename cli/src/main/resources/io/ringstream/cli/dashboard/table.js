// A table that is filtered, then sorted, then limited, so that the limit never hides the first rows of an order.

import {createHtml, createNote} from './dom.js';
import {formatNumber, isUnreachable, rankMatch} from './values.js';

const MAX_ROWS = 200;
const collator = new Intl.Collator('en', {numeric: true});

/** An unknown value comes last in both directions. */
function compareValues(a, b, descending) {
  if (a == null || b == null) return (a == null) - (b == null);
  return (typeof a === 'string' ? collator.compare(a, b) : a - b) * (descending ? -1 : 1);
}

export class Table {
  #definition;
  #sortColumn = null;
  #reversed = false;

  /**
   * @param definition.listRows returns a report's rows in the default order, worst first
   * @param definition.getSearchTexts returns the texts of a row that the filter applies to
   * @param definition.getStreamName if present, returns the stream that a click on a row selects
   * @param definition.showAllIfNoMatch whether a filter that matches no row is ignored
   * @param definition.columns each has `renderCell` and, if sortable, `heading` and `getSortValue`. The first click
   *   on a heading sorts in descending order, unless the column has `ascending`
   */
  constructor(definition) {
    this.#definition = {maxRows: MAX_ROWS, ...definition};
  }

  /** Cycles through the column's order, its reverse, and the default order. */
  toggleSort(columnIndex) {
    const column = this.#definition.columns[columnIndex];
    const isCurrent = column === this.#sortColumn;
    this.#sortColumn = isCurrent && this.#reversed ? null : column;
    this.#reversed = isCurrent && !this.#reversed;
  }

  render(view) {
    const {listRows, emptyText, showAllIfNoMatch, columns, maxRows} = this.#definition;
    const allRows = listRows(view.report);
    if (allRows.length === 0) return createNote(isUnreachable(view.report) ? 'Unknown' : emptyText);
    const matchingRows = this.#filterRows(allRows, view.filter);
    if (matchingRows.length === 0 && !showAllIfNoMatch) return createNote('Nothing matches the filter.');
    const rows = this.#sortRows(matchingRows.length === 0 ? allRows : matchingRows);
    return [
      createHtml('table', {},
        createHtml('thead', {}, createHtml('tr', {}, columns.map((column, i) => this.#renderHeading(column, i)))),
        createHtml('tbody', {}, rows.slice(0, maxRows).map(row => this.#renderRow(row, view)))),
      rows.length > maxRows && createNote(`${formatNumber(rows.length - maxRows)} more. Sort or filter to find them.`),
    ];
  }

  get #descending() {
    return Boolean(this.#sortColumn.ascending) === this.#reversed;
  }

  /** Exact matches come first: no longer filter could separate them from the rest. */
  #filterRows(rows, filter) {
    if (filter === '') return rows;
    const {exact = [], partial = []} = Object.groupBy(rows, row => {
      const rank = Math.min(...this.#definition.getSearchTexts(row).map(text => rankMatch(text, filter)));
      if (rank === Infinity) return 'none';
      return rank <= 1 ? 'exact' : 'partial';
    });
    return [...exact, ...partial];
  }

  /** The sort is stable, so rows with equal values stay in the default order. */
  #sortRows(rows) {
    if (!this.#sortColumn) return rows;
    const {getSortValue} = this.#sortColumn;
    return rows.toSorted((a, b) => compareValues(getSortValue(a), getSortValue(b), this.#descending));
  }

  #renderHeading(column, index) {
    const direction = column === this.#sortColumn && (this.#descending ? 'descending' : 'ascending');
    return createHtml('th', {class: column.className, 'aria-sort': direction},
      column.heading
        && createHtml('button', {'data-column': index, title: `Sort by ${column.heading}`}, column.heading));
  }

  #renderRow(row, view) {
    const streamName = this.#definition.getStreamName?.(row);
    const attributes = streamName == null
      ? {}
      : {'data-stream': streamName, tabindex: 0, 'aria-current': streamName === view.streamName};
    return createHtml('tr', attributes, this.#definition.columns.map(column =>
      createHtml('td', {class: column.className}, column.renderCell(row, view))));
  }
}
