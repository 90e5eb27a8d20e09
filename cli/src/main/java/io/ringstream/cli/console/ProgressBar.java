package io.ringstream.cli.console;

import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;

/**
 * A progress bar. On an interactive terminal it redraws one line; otherwise it prints a line at most every five
 * seconds. Thread-safe.
 */
public final class ProgressBar implements AutoCloseable {
    private static final int BAR_WIDTH = 24;

    private final PrintWriter err;
    private final boolean interactive;
    private final String label;
    private final long intervalNanos;
    private long nextDrawNanos = System.nanoTime();
    private String currentLine = "";
    private String drawnLine = "";

    ProgressBar(PrintWriter err, boolean interactive, String label) {
        this.err = err;
        this.interactive = interactive;
        this.label = Table.sanitize(label);
        this.intervalNanos = TimeUnit.MILLISECONDS.toNanos(interactive ? 100 : 5000);
    }

    /**
     * Updates the progress, with both counts as the detail text.
     *
     * @param completed the completed units of work
     * @param total the total units of work
     */
    public void update(long completed, long total) {
        update(completed, total, completed + " of " + total);
    }

    /**
     * Updates the progress. Drawing is rate-limited.
     *
     * @param completed the completed units of work
     * @param total the total units of work
     * @param detail the text after the percentage
     */
    public synchronized void update(long completed, long total, String detail) {
        double fraction = completed >= total ? 1 : (double) Math.max(0, completed) / total;
        int filledWidth = (int) (fraction * BAR_WIDTH);
        currentLine = label + " [" + "#".repeat(filledWidth) + "-".repeat(BAR_WIDTH - filledWidth) + "] "
                + (int) (fraction * 100) + "% " + detail;
        if (System.nanoTime() - nextDrawNanos >= 0) {
            nextDrawNanos = System.nanoTime() + intervalNanos;
            draw();
        }
    }

    /** Draws the last update, and terminates the line. */
    @Override
    public synchronized void close() {
        draw();
        if (interactive && !drawnLine.isEmpty()) {
            err.println();
        }
    }

    private void draw() {
        if (!currentLine.equals(drawnLine)) {
            drawnLine = currentLine;
            err.print(interactive ? "\r" + Table.sanitize(drawnLine) + "\033[K" : Table.sanitize(drawnLine) + "\n");
            err.flush();
        }
    }
}
