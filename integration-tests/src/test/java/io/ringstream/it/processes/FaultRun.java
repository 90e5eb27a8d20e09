package io.ringstream.it.processes;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.testkit.Child;
import io.ringstream.testkit.History;
import io.ringstream.testkit.HistoryCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * The processes of one run, with a directory for their logs and shared history. The directory is kept only after a
 * failure.
 */
final class FaultRun {
    /** Longer than the maximum rejoin delay of a flapping node. */
    private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

    private static final List<String> JVM_OPTIONS =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m", "-XX:+ExitOnOutOfMemoryError");

    final Path directory;
    final History history;
    final HistoryCheck check;
    private final ConcurrentLinkedQueue<Child> processes = new ConcurrentLinkedQueue<>();
    private final AtomicInteger processCount = new AtomicInteger();

    private FaultRun() throws IOException {
        directory = Files.createTempDirectory("ringstream-fault-run-");
        history = new History(getHistoryFile());
        check = new HistoryCheck(getHistoryFile());
    }

    static void run(String title, ThrowingConsumer<FaultRun> body) throws IOException {
        FaultRun faultRun = new FaultRun();
        try (faultRun.history;
                faultRun.check) {
            try {
                faultRun.log(title + ", with logs in " + faultRun.directory);
                body.accept(faultRun);
            } finally {
                faultRun.processes.forEach(Child::kill);
            }
        } catch (Throwable failure) {
            throw new AssertionError(
                    title + " failed: " + failure.getMessage() + "\nThe logs and the history are in "
                            + faultRun.directory,
                    failure);
        }
        try (Stream<Path> files = Files.list(faultRun.directory)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
        }
        Files.delete(faultRun.directory);
    }

    /** Starts an application with {@code commandPrefix} before its command, and waits until it has connected. */
    ApplicationProcess start(String role, Application.Mode mode, String nodes, List<String> commandPrefix) {
        return start(role, mode, nodes, commandPrefix, UnaryOperator.identity());
    }

    /** Starts an application whose class path is the result of applying {@code classPath} to this JVM's. */
    ApplicationProcess start(
            String role,
            Application.Mode mode,
            String nodes,
            List<String> commandPrefix,
            UnaryOperator<String> classPath) {
        String name = role + processCount.incrementAndGet();
        List<String> command = new ArrayList<>(commandPrefix);
        command.addAll(Child.buildJavaCommand(
                JVM_OPTIONS, Application.class, name, getHistoryFile().toString(), mode.name(), nodes));
        int classPathIndex = command.indexOf("-cp") + 1;
        command.set(classPathIndex, classPath.apply(command.get(classPathIndex)));
        Child process = Child.start(directory.resolve(name + ".log"), command);
        processes.add(process);
        return new ApplicationProcess(name, process, process.readLine());
    }

    void log(String text) {
        history.addComment(text);
        System.out.println(LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.MILLIS) + " " + text);
    }

    <T> void waitUntil(String description, Callable<T> supplier, Predicate<T> predicate) {
        var lastValue = new AtomicReference<T>();
        try {
            await().pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(200))
                    .atMost(WAIT_TIMEOUT)
                    .until(supplier, value -> {
                        lastValue.set(value);
                        return predicate.test(value);
                    });
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(
                    "timed out after " + WAIT_TIMEOUT.toSeconds() + " s waiting for " + description
                            + "; the last value was " + lastValue,
                    e);
        }
    }

    void awaitFullReplication(ApplicationProcess observer) {
        waitUntil(
                "every node to be up with nothing under-replicated",
                () -> observer.request("status"),
                Application.FULLY_REPLICATED::equals);
    }

    /** Waits until {@code groups} have no lag, and asserts every guarantee. The producers must have stopped. */
    void verify(ApplicationProcess observer, String... groups) {
        for (String group : groups) {
            waitUntil(
                    "group " + group + " to have no lag",
                    () -> observer.requestNumber("lag " + group),
                    lag -> lag == 0);
            log(check.ledger().report(group).toString());
        }
        check.assertClean(groups);
        assertInvariants();
    }

    /** Asserts the invariants that hold at all times and are cheap to check. */
    void assertInvariants() {
        check.assertNoUnexpectedRedelivery();
        assertEquals(
                0,
                check.countFailedPublishes(),
                "publishes failed although every fault was shorter than the publish timeout");
    }

    private Path getHistoryFile() {
        return directory.resolve("history.txt");
    }
}
