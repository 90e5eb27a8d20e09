package io.ringstream.cli.ring;

import java.util.List;
import java.util.Locale;

/** Builds an SVG document from basic shapes. It does not escape text, so callers must not pass user input. */
final class SvgBuilder {
    static final String FOREGROUND_COLOUR = "#222222";

    /** The first seven colours are from the Okabe-Ito palette, which is safe for colour blindness. */
    private static final List<String> PALETTE = List.of(
            "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#332288", "#882255",
            "#999999");

    private static final int GOLDEN_ANGLE = 137;

    private final StringBuilder elements = new StringBuilder();

    static String getNodeColour(int node) {
        return node < PALETTE.size() ? PALETTE.get(node) : "hsl(" + node * GOLDEN_ANGLE % 360 + ",45%,45%)";
    }

    /** {@code anchor} is the SVG {@code text-anchor}: start, middle or end. */
    @SuppressWarnings("AnnotateFormatMethod") // error_prone_annotations is not a dependency
    void addText(double x, double y, String anchor, String format, Object... values) {
        appendElement(
                "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>",
                x, y, anchor, String.format(Locale.ROOT, format, values));
    }

    void addHeading(double x, double y, String text) {
        appendElement("<text x='%.1f' y='%.1f' font-size='16' font-weight='bold'>%s</text>", x, y, text);
    }

    void addRectangle(double x, double y, double width, double height, String colour, double opacity) {
        appendElement(
                "<rect x='%.2f' y='%.1f' width='%.2f' height='%.1f' fill='%s' opacity='%.2f'/>",
                x, y, width, height, colour, opacity);
    }

    void addDashedLine(double x, double y, double width) {
        appendElement("<path d='M%.1f %.1fh%.1f' stroke='%s' stroke-dasharray='3 3'/>", x, y, width, FOREGROUND_COLOUR);
    }

    /** Returns the path of an arc of at most half a turn. Angles are in turns, clockwise from the top. */
    static String formatArc(double x, double y, double radius, double fromTurn, double toTurn) {
        double from = 2 * Math.PI * fromTurn;
        double to = 2 * Math.PI * toTurn;
        return String.format(
                Locale.ROOT,
                "M%.1f %.1fA%.0f %.0f 0 0 1 %.1f %.1f",
                x + radius * StrictMath.sin(from),
                y - radius * StrictMath.cos(from),
                radius,
                radius,
                x + radius * StrictMath.sin(to),
                y - radius * StrictMath.cos(to));
    }

    void addPath(CharSequence path, String colour, int width) {
        appendElement("<path d='%s' fill='none' stroke='%s' stroke-width='%d'/>", path, colour, width);
    }

    String buildDocument(int width, int height, String title) {
        return String.format(Locale.ROOT, """
                <svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' \
                font-family='sans-serif' font-size='12' fill='%3$s'>
                <title>%4$s</title>
                <rect width='100%%' height='100%%' fill='white'/>
                %5$s</svg>
                """, width, height, FOREGROUND_COLOUR, title, elements);
    }

    @SuppressWarnings("AnnotateFormatMethod") // error_prone_annotations is not a dependency
    private void appendElement(String format, Object... values) {
        elements.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
