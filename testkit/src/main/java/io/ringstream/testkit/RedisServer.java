package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A Redis or Valkey process on a loopback port, which a test can kill, pause and restart. Persistence is off by
 * default. The process and its working directory are removed even if this JVM is killed. Thread-safe. Does not require
 * JUnit.
 */
public final class RedisServer implements AutoCloseable {
    private static final Duration START_TIMEOUT = Duration.ofSeconds(60);
    private static final int START_POLL_MILLIS = 5;

    private final ReservedPort port;
    private final ManagedProcessDirectory directory;
    private final Path binary;
    private final List<String> options;
    private final @Nullable String password;
    private final @Nullable String sentinelConfiguration;
    private final RedisCommands commands;
    private volatile boolean paused;

    private RedisServer(Path binary, List<String> options, @Nullable String sentinelConfiguration) throws IOException {
        this.binary = binary;
        this.sentinelConfiguration = sentinelConfiguration;
        this.options = List.copyOf(options);
        this.password = findPassword(options);
        this.port = ReservedPort.reserve();
        this.directory = new ManagedProcessDirectory();
        this.commands = new RedisCommands(port.getAddress(), password);
    }

    /**
     * Starts a server and waits until it replies to commands.
     *
     * @param options one command-line argument per element, such as {@code "--maxmemory", "8mb"}
     * @return the running server
     * @throws IllegalArgumentException if {@link RedisServer.Builder#options} rejects {@code options}
     * @throws IllegalStateException if no executable is found, or the server exits during startup or does not reply
     *     within 60 s
     * @throws UncheckedIOException if no port is free or the process cannot be started
     */
    public static RedisServer start(String... options) {
        return builder().options(options).start();
    }

    /**
     * Creates a builder.
     *
     * @return a builder with no options
     */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns the URI that a client connects to.
     *
     * @return {@code redis://127.0.0.1:port}, including the percent-encoded password if there is one
     */
    public String uri() {
        return "redis://" + formatUserInfo(password) + address();
    }

    /**
     * Returns the listening address as text.
     *
     * @return {@code 127.0.0.1:port}
     */
    public String address() {
        return ReservedPort.HOST + ":" + port();
    }

    /**
     * Returns the listening address.
     *
     * @return the loopback address and {@link #port}
     */
    public InetSocketAddress socketAddress() {
        return port.getAddress();
    }

    /**
     * Returns the listening port.
     *
     * @return the TCP port, which does not change on a restart
     */
    public int port() {
        return socketAddress().getPort();
    }

    /**
     * Returns the server's executable.
     *
     * @return an absolute path
     */
    public Path binary() {
        return binary;
    }

    /**
     * Returns the server's working directory.
     *
     * @return the directory that contains {@code server.log} and any snapshot or append-only file
     */
    public Path folder() {
        return directory.getPath();
    }

    /**
     * Tests whether the process exists.
     *
     * @return true if the process is running or paused
     */
    public boolean isAlive() {
        return directory.getLiveProcess() != null;
    }

    /**
     * Returns the id of the current process.
     *
     * @return the process id, which changes on a restart
     * @throws IllegalStateException if the server is not running
     */
    public long pid() {
        return requireProcess().pid();
    }

    /**
     * Runs one command on a new connection.
     *
     * @param command the name and arguments, such as {@code "CONFIG", "SET", "maxmemory", "1mb"}
     * @return the reply as text: an integer in decimal, nil as the empty string, and an array with one element per line
     * @throws IllegalArgumentException if {@code command} is empty
     * @throws IllegalStateException if the server replies with an error, is not running, or does not reply within 10 s
     */
    public String call(String... command) {
        return String.join("\n", callForList(command));
    }

    /**
     * Runs one command whose reply is an array, on a new connection.
     *
     * @param command the name and arguments
     * @return the elements as text, with nested arrays flattened
     * @throws IllegalArgumentException if {@code command} is empty
     * @throws IllegalStateException if the server replies with an error, is not running, or does not reply within 10 s
     */
    public List<String> callForList(String... command) {
        return commands.call(command);
    }

    /** Sends SIGKILL and waits for the process to exit. Does nothing if it has already exited. */
    public synchronized void kill() {
        directory.killProcess();
        paused = false;
    }

    /**
     * Pauses the process with SIGSTOP. Connections stay open and the kernel accepts new ones, but no command gets a
     * reply.
     *
     * @throws IllegalStateException if the server is not running
     * @throws UncheckedIOException if the signal cannot be sent
     */
    public synchronized void freeze() {
        runUnchecked(() -> ManagedProcessDirectory.sendSignal(requireProcess(), "STOP"));
        paused = true;
    }

    /**
     * Resumes the process with SIGCONT.
     *
     * @throws IllegalStateException if the server is not running
     * @throws UncheckedIOException if the signal cannot be sent
     */
    public synchronized void thaw() {
        runUnchecked(() -> ManagedProcessDirectory.sendSignal(requireProcess(), "CONT"));
        paused = false;
    }

    /**
     * Kills the server if it is running, and starts it with the same port and working directory. Only persisted data is
     * retained.
     *
     * @throws IllegalStateException if the server is closed, exits during startup or does not reply within 60 s
     * @throws UncheckedIOException if the process cannot be started
     */
    public synchronized void restart() {
        kill();
        runUnchecked(this::startAndAwaitReady);
    }

    /**
     * Restarts the server like {@link #restart}, but first deletes the contents of its working directory.
     *
     * @throws IllegalStateException if the server is closed, exits during startup or does not reply within 60 s
     * @throws UncheckedIOException if a file cannot be deleted or the process cannot be started
     */
    public synchronized void restartEmpty() {
        kill();
        runUnchecked(directory::deleteContents);
        runUnchecked(this::startAndAwaitReady);
    }

    /** Kills the process, deletes its working directory and releases its port. Idempotent. */
    @Override
    public synchronized void close() {
        try (port) {
            runUnchecked(directory::close);
        }
    }

    @Override
    public String toString() {
        return address();
    }

    /** Returns true if the process is running and is not paused. */
    boolean isResponsive() {
        return !paused && isAlive();
    }

    /** Pipelines commands on one new connection, and returns each reply as {@link #callForList} does. */
    List<List<String>> callPipelined(List<List<String>> pipeline) {
        return commands.callPipelined(pipeline);
    }

    /** Returns the part of a URI between the scheme and the host, which is empty if {@code password} is null. */
    static String formatUserInfo(@Nullable String password) {
        return password == null ? "" : ":" + URLEncoder.encode(password, UTF_8).replace("+", "%20") + "@";
    }

    private Process requireProcess() {
        Process process = directory.getLiveProcess();
        if (process == null) {
            throw new IllegalStateException("The server at " + this + " is not running");
        }
        return process;
    }

    private void startAndAwaitReady() throws IOException {
        List<String> command = new ArrayList<>(List.of(binary.toString()));
        if (sentinelConfiguration != null) {
            // Sentinel stores its state in this file, so a restart must not overwrite it.
            Path configurationFile = folder().resolve("sentinel.conf");
            if (Files.notExists(configurationFile)) {
                Files.writeString(configurationFile, sentinelConfiguration);
            }
            command.addAll(List.of(configurationFile.toString(), "--sentinel"));
        }
        command.addAll(List.of("--port", Integer.toString(port()), "--bind", ReservedPort.HOST));
        command.addAll(List.of("--save", ""));
        command.addAll(options);
        Process process = directory.startProcess(command);
        long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
        try {
            while (!process.waitFor(START_POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                if (commands.isReady()) {
                    return;
                }
                if (System.nanoTime() - deadline > 0) {
                    throw createStartException("did not reply within " + START_TIMEOUT.toSeconds() + " s");
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while starting the server at " + this, e);
        }
        throw createStartException("exited with status " + process.exitValue() + " during startup");
    }

    private IllegalStateException createStartException(String problem) throws IOException {
        String output = directory.readLog().strip();
        return new IllegalStateException(binary + " at " + this + " " + problem + ":\n"
                + (password == null ? output : output.replace(password, "***")));
    }

    private static @Nullable String findPassword(List<String> options) {
        int valueIndex = options.lastIndexOf("--requirepass") + 1;
        return valueIndex == 0
                        || valueIndex == options.size()
                        || options.get(valueIndex).isEmpty()
                ? null
                : options.get(valueIndex);
    }

    private static void runUnchecked(IoAction action) {
        try {
            action.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private interface IoAction {
        void run() throws IOException;
    }

    /** Configures a server. One builder can start any number of servers. */
    public static final class Builder {
        /** Overriding one of these options would make the server unreachable or prevent its cleanup. */
        private static final Set<String> RESERVED_OPTIONS = Set.of("--port", "--dir", "--daemonize");

        private final List<String> options = new ArrayList<>();
        private @Nullable Path binary;
        private @Nullable String sentinelConfiguration;

        private Builder() {}

        /**
         * Sets the executable. The default comes from {@code REDIS_SERVER}, or otherwise from {@code PATH}.
         *
         * @param binary the path of a Redis or Valkey server executable
         * @return this builder
         */
        public Builder binary(Path binary) {
            this.binary = binary.toAbsolutePath();
            return this;
        }

        /**
         * Adds command-line options.
         *
         * @param arguments one command-line argument per element, such as {@code "--maxmemory", "8mb"}
         * @return this builder
         * @throws IllegalArgumentException if the first element is not an option name, or an element is {@code --port},
         *     {@code --dir} or {@code --daemonize}
         */
        public Builder options(String... arguments) {
            if (arguments.length > 0 && !arguments[0].matches("--\\S+")) {
                throw new IllegalArgumentException(
                        "Pass one argument per element, starting with an option name: \"--maxmemory\", \"8mb\"");
            }
            for (String argument : arguments) {
                if (RESERVED_OPTIONS.contains(argument.toLowerCase(Locale.ROOT))) {
                    throw new IllegalArgumentException(argument + " is set by RedisServer and cannot be changed");
                }
            }
            options.addAll(List.of(arguments));
            return this;
        }

        /**
         * Requires a password for the default user.
         *
         * @param password the value of {@code --requirepass}
         * @return this builder
         */
        public Builder password(String password) {
            return options("--requirepass", password);
        }

        /**
         * Syncs every write to an append-only file before the reply, so that {@link RedisServer#restart} loses no data.
         *
         * @return this builder
         */
        public Builder appendOnly() {
            return options("--appendonly", "yes", "--appendfsync", "always");
        }

        /**
         * Starts a server and waits until it replies to commands.
         *
         * @return the running server
         * @throws IllegalStateException if no executable is found, or the server exits during startup or does not reply
         *     within 60 s
         * @throws UncheckedIOException if no port is free or the process cannot be started
         */
        public RedisServer start() {
            return start(RedisBinaries.fromEnvironment(), 0);
        }

        /** Starts the process in Sentinel mode, with {@code configuration} as the initial content of its file. */
        Builder sentinel(String configuration) {
            this.sentinelConfiguration = configuration;
            return this;
        }

        RedisServer start(RedisBinaries binaries, int serverIndex) {
            RedisServer server;
            try {
                server = new RedisServer(
                        binary == null ? binaries.selectBinary(serverIndex) : binary, options, sentinelConfiguration);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            try {
                server.restart();
                return server;
            } catch (RuntimeException e) {
                server.close();
                throw e;
            }
        }
    }
}
