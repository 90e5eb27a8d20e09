package io.ringstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import io.ringstream.cli.console.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Runs a command on a background thread with standard input open. Closing interrupts the thread, which simulates
 * SIGTERM.
 */
public final class BackgroundCommand implements AutoCloseable {
    private final Pipe input = Pipe.open();
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final CompletableFuture<Integer> exitStatus = new CompletableFuture<>();
    private final Thread thread;

    public BackgroundCommand(String... args) throws IOException {
        var terminal = new Terminal(Channels.newInputStream(input.source()), out, err, Map.of(), false);
        thread = new Thread(() -> exitStatus.complete(Main.run(terminal, args)));
        thread.start();
    }

    public void writeInput(String text) throws IOException {
        input.sink().write(ByteBuffer.wrap(text.getBytes(UTF_8)));
    }

    /** Waits for at least {@code count} complete lines on standard output, and returns all complete lines. */
    public List<String> awaitLines(int count) {
        return await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(20))
                .failFast(() -> {
                    if (exitStatus.isDone() && getCompleteLines().size() < count) {
                        throw new AssertionError("The command exited early: " + awaitExit());
                    }
                })
                .until(this::getCompleteLines, lines -> lines.size() >= count);
    }

    public String getErr() {
        return err.toString(UTF_8);
    }

    public CommandResult awaitExit() {
        return new CommandResult(exitStatus.orTimeout(90, SECONDS).join(), out.toString(UTF_8), err.toString(UTF_8));
    }

    public CommandResult stop() {
        thread.interrupt();
        return awaitExit();
    }

    @Override
    public void close() throws IOException {
        stop();
        input.sink().close();
        input.source().close();
    }

    private List<String> getCompleteLines() {
        String text = out.toString(UTF_8);
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }
}
