package io.ringstream.cli.console;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;

/** A text table with a header row and aligned columns. */
public final class Table {
    private static final Pattern CONTROL_CHARACTER = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");
    private static final Pattern ZERO_WIDTH = Pattern.compile("[\\p{Mn}\\p{Me}\\p{Cf}]");
    /** The main code point ranges with a display width of two: Chinese, Japanese, Korean and emoji. */
    private static final Pattern DOUBLE_WIDTH = Pattern.compile(
            "[\\x{2E80}-\\x{A4CF}\\x{AC00}-\\x{D7A3}\\x{F900}-\\x{FAFF}\\x{FF01}-\\x{FF60}\\x{1F300}-\\x{1FAFF}\\x{20000}-\\x{3FFFD}]");

    private final List<List<String>> rows = new ArrayList<>();
    private final BitSet rightAligned = new BitSet();
    private final int[] columnWidths;

    /**
     * Creates a table without data rows.
     *
     * @param headers one header per column
     */
    public Table(String... headers) {
        columnWidths = new int[headers.length];
        addRow((Object[]) headers);
    }

    /**
     * Right-aligns columns.
     *
     * @param columns zero-based column indexes
     * @return this table
     */
    public Table alignRight(int... columns) {
        Arrays.stream(columns).forEach(rightAligned::set);
        return this;
    }

    /**
     * Appends a row.
     *
     * @param cells one value per column, converted with {@code toString()}
     * @return this table
     * @throws IllegalArgumentException if the cell count differs from the column count
     */
    public Table addRow(Object... cells) {
        if (cells.length != columnWidths.length) {
            throw new IllegalArgumentException(cells.length + " cells for " + columnWidths.length + " columns");
        }
        List<String> row =
                Arrays.stream(cells).map(cell -> sanitize(cell.toString())).toList();
        Arrays.setAll(columnWidths, column -> Math.max(columnWidths[column], computeDisplayWidth(row.get(column))));
        rows.add(row);
        return this;
    }

    /**
     * Prints the header and all rows, without flushing.
     *
     * @param out the destination
     */
    public void print(PrintWriter out) {
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < columnWidths.length; column++) {
                String cell = row.get(column);
                String padding = " ".repeat(columnWidths[column] - computeDisplayWidth(cell));
                line.append(rightAligned.get(column) ? padding + cell : cell + padding)
                        .append("  ");
            }
            out.println(line.toString().stripTrailing());
        }
    }

    /**
     * Replaces control characters and line separators with spaces, so that user data cannot inject line breaks or
     * terminal escape sequences.
     *
     * @param text any text
     * @return text that is safe to print on one line
     */
    public static String sanitize(String text) {
        return CONTROL_CHARACTER.matcher(text).replaceAll(" ");
    }

    private static int computeDisplayWidth(String cell) {
        String visibleText = ZERO_WIDTH.matcher(cell).replaceAll("");
        return visibleText.codePointCount(0, visibleText.length())
                + (int) DOUBLE_WIDTH.matcher(visibleText).results().count();
    }
}
