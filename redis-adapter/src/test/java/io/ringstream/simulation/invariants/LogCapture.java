package io.ringstream.simulation.invariants;

import io.ringstream.simulation.runtime.EventScheduler;
import java.io.PrintStream;

/** Redirects the current thread's log to the trace, and reports each logged unexpected failure as a violation. */
public final class LogCapture implements AutoCloseable {
    private static final int MAX_REPORT_LINES = 6;
    private static final ThreadLocal<LogCapture> CURRENT = new ThreadLocal<>();

    /**
     * The logger prints messages as strings and stack trace lines as objects. Output of other threads passes through.
     */
    private static final class CapturingStream extends PrintStream {
        CapturingStream(PrintStream original) {
            super(original, true);
        }

        @Override
        public void println(String line) {
            if (CURRENT.get() == null) {
                super.println(line);
            } else {
                CURRENT.get().onLogLine(line);
            }
        }

        @Override
        public void println(Object line) {
            if (CURRENT.get() == null) {
                super.println(line);
            } else {
                CURRENT.get().onStackTraceLine(line);
            }
        }
    }

    private final EventScheduler scheduler;
    private String failureReport;

    public LogCapture(EventScheduler scheduler) {
        this.scheduler = scheduler;
        CURRENT.set(this);
        synchronized (LogCapture.class) {
            if (!(System.err instanceof CapturingStream)) {
                System.setErr(new CapturingStream(System.err));
            }
        }
    }

    @Override
    public void close() {
        CURRENT.remove();
    }

    private void onLogLine(String line) {
        scheduler.trace(() -> "log " + line.substring(line.indexOf(']') + 1).strip());
        failureReport = line.contains("Unexpected failure") ? "an exception in the protocol:" : null;
    }

    private void onStackTraceLine(Object line) {
        if (failureReport != null) {
            failureReport += "\n" + line;
            if (failureReport.lines().count() >= MAX_REPORT_LINES) {
                scheduler.reportViolation(failureReport);
            }
        }
    }
}
