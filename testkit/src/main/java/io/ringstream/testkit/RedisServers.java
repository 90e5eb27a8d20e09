package io.ringstream.testkit;

import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * A set of servers that are closed together, with try-with-resources or as a {@code @RegisterExtension} field. If
 * {@code REDIS_SERVER} lists several executables, the servers use them round-robin. Requires JUnit Jupiter on the class
 * path.
 */
public final class RedisServers extends TestResource implements Iterable<RedisServer> {
    private final List<RedisServer> servers = new CopyOnWriteArrayList<>();
    private final RedisBinaries binaries;
    private final RedisServer.Builder template;
    private boolean closed;

    RedisServers(RedisBinaries binaries, RedisServer.Builder template) {
        this.binaries = binaries;
        this.template = template;
    }

    /**
     * Starts servers with the same command-line options.
     *
     * @param count the number of servers
     * @param options one command-line argument per element, such as {@code "--maxmemory", "8mb"}
     * @return the running servers
     * @throws IllegalArgumentException if {@code count} is negative, or {@link RedisServer.Builder#options} rejects
     *     {@code options}
     * @throws IllegalStateException if a server fails to start
     */
    public static RedisServers start(int count, String... options) {
        return start(count, RedisServer.builder().options(options));
    }

    /**
     * Starts servers from a builder. If one fails to start, the others are closed.
     *
     * @param count the number of servers
     * @param template the configuration of these servers and of those that {@link #add()} starts
     * @return the running servers
     * @throws IllegalArgumentException if {@code count} is negative
     * @throws IllegalStateException if a server fails to start
     */
    public static RedisServers start(int count, RedisServer.Builder template) {
        if (count < 0) {
            throw new IllegalArgumentException("count must not be negative, but is " + count);
        }
        RedisServers serverSet = new RedisServers(RedisBinaries.fromEnvironment(), template);
        try {
            for (int i = 0; i < count; i++) {
                serverSet.add();
            }
            return serverSet;
        } catch (RuntimeException e) {
            serverSet.close();
            throw e;
        }
    }

    /**
     * Starts another server with the set's initial configuration.
     *
     * @return the running server
     * @throws IllegalStateException if the set is closed or the server fails to start
     */
    public RedisServer add() {
        return add(template);
    }

    /**
     * Starts another server, without the set's initial configuration.
     *
     * @param options one command-line argument per element, such as {@code "--maxmemory", "8mb"}
     * @return the running server
     * @throws IllegalStateException if the set is closed or the server fails to start
     * @throws IllegalArgumentException if {@link RedisServer.Builder#options} rejects {@code options}
     */
    public RedisServer add(String... options) {
        return add(RedisServer.builder().options(options));
    }

    /**
     * Starts another server from a builder.
     *
     * @param builder the server's configuration
     * @return the running server
     * @throws IllegalStateException if the set is closed or the server fails to start
     */
    public synchronized RedisServer add(RedisServer.Builder builder) {
        if (closed) {
            throw new IllegalStateException("The set of servers is closed");
        }
        RedisServer server = builder.start(binaries, servers.size());
        servers.add(server);
        return server;
    }

    /**
     * Returns one server.
     *
     * @param index the server's index in start order, from 0
     * @return the server, whether or not it is running
     * @throws IndexOutOfBoundsException if {@code index} is negative or not less than {@link #size}
     */
    public RedisServer get(int index) {
        return servers.get(index);
    }

    /**
     * Returns the server count.
     *
     * @return the number of servers, including those that are not running
     */
    public int size() {
        return servers.size();
    }

    /**
     * Returns the URIs of all servers, including those that are not running.
     *
     * @return each server's {@link RedisServer#uri}, in start order
     */
    public String[] uris() {
        return stream().map(RedisServer::uri).toArray(String[]::new);
    }

    /**
     * Streams the servers.
     *
     * @return all servers, in start order
     */
    public Stream<RedisServer> stream() {
        return servers.stream();
    }

    @Override
    public Iterator<RedisServer> iterator() {
        return servers.iterator();
    }

    /** Closes all servers. Idempotent. */
    @Override
    public synchronized void close() {
        closed = true;
        servers.forEach(RedisServer::close);
    }
}
