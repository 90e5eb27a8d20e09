package io.ringstream.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Captures the log lines of one test. Threads inherit the capture, which excludes concurrent tests. */
public final class LogCapture {
    private static final InheritableThreadLocal<LogCapture> CURRENT = new InheritableThreadLocal<>();

    static {
        System.setErr(new PrintStream(System.err, true, UTF_8) {
            @Override
            public void println(String line) {
                LogCapture log = CURRENT.get();
                if (log != null) {
                    log.lines.add(line);
                }
                super.println(log == null ? line : log.testName + " " + line);
            }
        });
    }

    private final String testName;
    private final List<String> lines = new CopyOnWriteArrayList<>();

    private LogCapture(String testName) {
        this.testName = testName;
    }

    /** Starts capturing from the current thread and from the threads that it starts afterwards. */
    static LogCapture start(String testName) {
        var log = new LogCapture(testName);
        CURRENT.set(log);
        return log;
    }

    public List<String> getLines() {
        return List.copyOf(lines);
    }

    public List<String> findLines(String text) {
        return lines.stream().filter(line -> line.contains(text)).toList();
    }

    @Override
    public String toString() {
        return String.join("\n", lines);
    }
}
